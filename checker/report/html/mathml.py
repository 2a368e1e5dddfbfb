"""Renders a layout tree as MathML Core."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple, override

from markupsafe import Markup

from checker.escapes import escape_control_characters
from checker.kernel.operators import RELATIONS
from checker.kernel.terms import Term
from checker.syntax.lexer.spelling import GREEK_LETTERS
from checker.syntax.printer.layout import (
    Application,
    BigOperator,
    BuiltinCall,
    CommaList,
    Fraction,
    Identifier,
    InfixChain,
    Layout,
    Operand,
    Power,
    Precedence,
    Renderer,
    Subscripted,
    Template,
    get_base_operand,
)
from checker.syntax.printer.layout_builder import build_layout
from checker.syntax.printer.names import find_font_character, is_snake_case_name

_MAX_UNBROKEN_ELEMENTS = 24  # a line may break inside brackets that hold more
_BREAKING_OPERATORS = frozendict(
    {"eq": "=", "ne": "≠", "lt": "<", "le": "≤", "gt": ">", "ge": "≥", "plus": "+", "minus": "−"}
    | {"and": "∧", "or": "∨", "implies": "⟹", "iff": "⟺"}
)
_OTHER_OPERATORS = frozendict(
    {"in": "∈", "arrow": "→", "maps_to": "↦", "times": "×", "comma": ",", "not": "¬", "given": "∣", "such_that": "∶"}
)
_KEYWORD_OPERATORS = frozendict({"for": "for", "if_clause": "if"})
_PRIMES = frozendict(prime="′", double_prime="″")
_BIG_OPERATORS = frozendict(sum="∑", prod="∏", min="min", max="max")
_CONSTANTS = frozendict(zero_vector="𝟎", identity="I", shadowed_identity="𝕀", infinity="∞", dual="∗")
_LETTERS = frozendict(
    GREEK_LETTERS
    | {"epsilon": "ϵ", "varepsilon": "ε", "phi": "ϕ", "varphi": "φ", "vartheta": "ϑ", "varrho": "ϱ"}
    | {"varsigma": "ς", "varpi": "ϖ", "varkappa": "ϰ", "nabla": "∇"}
)
_ACCENTS = frozendict(bar="¯", hat="ˆ", tilde="˜", vec="→", dot="˙", check="ˇ", underline="_")
_NAME_SIGNS = frozendict({"*": "∗", "'": "′", "-": "−"})
_NAME_SCRIPT = re.compile(r"([_^]|(?='))(?:\{(.*?)\}(?=[_^']|$)|('|[^_^']+))")
_STYLED_NAME = re.compile(r"\\(\w+)\{(.*)\}")
_NAME_PART = re.compile(r"\\\w+\{(?:[^{}]|\{[^{}]*\})*\}|[0-9]+|[^\W_]+|.")
_THIN_SPACE_EM, _WIDE_SPACE_EM = 0.12, 0.45


class _Element(NamedTuple):
    """One MathML element. `is_tall` says that it holds a fraction or limits, so that brackets around it stretch."""

    xml: str
    is_tall: bool = False
    allows_break: bool = False  # before it
    is_relation: bool = False


type _Elements = list[_Element]


@lru_cache(maxsize=4096)
def render_mathml(term: Term, continued: bool = False) -> Markup:
    """Return `term` as MathML. A `continued` relation omits its left side, as the later links of a chain do."""
    elements = _MathmlRenderer().render_layout(build_layout(term))
    if continued:
        elements = elements[next((index for index, element in enumerate(elements) if element.is_relation), 0) :]
    first, *rest = elements
    # Browsers break lines only between `math` elements.
    pieces = [f"</math><math>{element.xml}" if element.allows_break else element.xml for element in rest]
    return Markup(f"<math>{first.xml}{''.join(pieces)}</math>")


class _MathmlRenderer(Renderer[_Elements]):
    stacks_fractions = True
    prefix_operators = frozenset(_BIG_OPERATORS)

    @override
    def is_prefix(self, operator: BigOperator) -> bool:
        return True

    def render_row(self, layout: Layout) -> _Element:
        """Return `layout` as a single element."""
        return _make_row(self.render_layout(layout))

    @override
    def render_identifier(self, name: str) -> _Elements:
        return [_make_name(name)]

    @override
    def render_numeral(self, digits: str) -> _Elements:
        return [_make_leaf("mn", digits)]

    @override
    def render_template(self, template: Template) -> _Elements:
        comma, dots = _make_operator("comma"), _make_upright("…")
        match template.key, [self.render_layout(part) for part in template.parts]:
            case "true" | "false", []:
                return [_make_keyword(template.key)]
            case key, [] if key in _CONSTANTS:
                return [_make_leaf("mi", _CONSTANTS[key])]
            case "negative", [operand]:
                return [_make_leaf("mo", "−", ' form="prefix"'), *operand]
            case "not", [operand]:
                return [_make_operator("not"), *operand]
            case "gradient" | "shadowed_gradient", [function]:
                return [_make_upright("∇"), *function]
            case "hessian", [function]:
                return [_attach_scripts(_make_upright("∇"), [], [_make_leaf("mn", "2")]), *function]
            case key, [function] if key in _PRIMES:
                return [_attach_scripts(_make_row(function), [], [_make_upright(_PRIMES[key])])]
            case "coordinate", [array, indices]:
                return [_make_row([*array, *_make_fenced("[", indices, "]")])]
            case "group" | "sort_group", [content]:
                return _make_fenced("(", content, ")")
            case "forall" | "exists", [binders, body]:
                sign = _make_upright("∀" if template.key == "forall" else "∃")
                return [sign, *binders, _make_upright(":"), _make_space(_WIDE_SPACE_EM), *body]
            case "range" | "range_set", [lower, upper]:
                return _make_fenced("{", [*lower, comma, dots, comma, *upper], "}")
            case "unbounded_range", [lower]:
                return _make_fenced("{", [*lower, comma, dots], "}")
            case "if", [condition, first, second]:
                return [_make_keyword("if"), *condition, _make_keyword("then"), *first, _make_keyword("else"), *second]
            case "random_sort", [sort]:
                return [_make_upright("random"), _make_space(_WIDE_SPACE_EM), *sort]
        raise ValueError(f"the MathML printer has no notation for `{template.key}`")

    @override
    def render_infix_chain(self, chain: InfixChain) -> _Elements:
        elements = self.render_layout(chain.first)
        for operator, operand in chain.rest:
            elements += [_make_operator(operator), *self.render_layout(operand)]
        return elements

    @override
    def render_comma_list(self, comma_list: CommaList) -> _Elements:
        elements: _Elements = []
        for item in comma_list.items:
            if elements:
                elements.append(_make_operator("comma"))
            elements += self.render_layout(item)
        return elements

    @override
    def render_product(self, factors: list[Layout]) -> _Elements:
        elements: _Elements = []
        for factor in map(self.render_layout, factors):
            if elements:
                starts_with_digit = factor[0].xml.startswith(("<mn>", "<msup><mn>"))
                elements.append(_make_operator("times") if starts_with_digit else _make_space(_THIN_SPACE_EM))
            elements += factor
        return elements

    @override
    def render_fraction(self, fraction: Fraction) -> _Elements:
        numerator, denominator = (self.render_row(part.content) for part in (fraction.numerator, fraction.denominator))
        return [_Element(f"<mfrac>{numerator.xml}{denominator.xml}</mfrac>", is_tall=True)]

    @override
    def render_power(self, power: Power) -> _Elements:
        if power.exponent is None:
            exponent = _make_upright("⊤")
        else:
            exponent = self.render_row(Operand(power.exponent, Precedence.SUM))
        if isinstance(power.base, Identifier) and "^" not in power.base.name:
            return [_make_name(power.base.name, exponent)]
        if isinstance(power.base, Subscripted):
            return [
                _attach_scripts(self.render_row(power.base.base), [self.render_row(power.base.subscript)], [exponent])
            ]
        return [_attach_scripts(self.render_row(get_base_operand(power)), [], [exponent])]

    @override
    def render_subscripted(self, subscripted: Subscripted) -> _Elements:
        return [_attach_scripts(self.render_row(subscripted.base), [self.render_row(subscripted.subscript)], [])]

    @override
    def render_big_operator(self, operator: BigOperator) -> _Elements:
        sign = _make_leaf("mo", _BIG_OPERATORS[operator.name], ' movablelimits="true" lspace="0.1em" rspace="0.15em"')
        binder = InfixChain(operator.index, (("eq" if operator.upper else "in", operator.lower),), Precedence.RELATION)
        subscript = CommaList((binder, operator.condition)) if operator.condition else binder
        scripts = "".join(self.render_row(script).xml for script in (subscript, operator.upper) if script)
        tag = "munderover" if operator.upper else "munder"
        limits = f"<{tag}>{sign.xml}{scripts}</{tag}>"
        return [_Element(limits, is_tall=True), *self.render_layout(operator.body)]

    @override
    def render_application(self, application: Application) -> _Elements:
        arguments = _make_fenced("(", self.render_layout(application.arguments), ")")
        return [*self.render_layout(application.function), *arguments]

    @override
    def render_builtin_call(self, call: BuiltinCall) -> _Elements:
        arguments = self.render_layout(call.arguments)
        if call.notation.name == "sqrt":
            radicand = _make_row(arguments)
            return [_Element(f"<msqrt>{radicand.xml}</msqrt>", radicand.is_tall)]
        opener, closer = call.notation.unicode or (f"{call.notation.name}(", ")")
        name, bracket = opener[:-1], opener[-1]
        fenced = _make_fenced(bracket, arguments, closer)
        stem, _, subscript = name.partition("_")
        if len(stem) == 1 and subscript:
            return [_attach_scripts(_make_leaf("mi", stem), [_make_upright(subscript)], []), *fenced]
        return [_make_upright(name), *fenced] if name else fenced


def _make_leaf(tag: str, text: str, attributes: str = "") -> _Element:
    """Return the element `tag` with `attributes` around `text`, which is escaped."""
    return _Element(f"<{tag}{attributes}>{escape(escape_control_characters(text))}</{tag}>")


def _make_upright(text: str) -> _Element:
    return _make_leaf("mi", text, ' mathvariant="normal"')


def _make_keyword(word: str) -> _Element:
    return _make_leaf("mtext", f"\xa0{word}\xa0")


def _make_space(width_em: float) -> _Element:
    return _Element(f'<mspace width="{width_em}em"></mspace>')


def _make_operator(key: str) -> _Element:
    """Return the operator `key`. Raise ValueError if it has no notation."""
    if key in _BREAKING_OPERATORS:
        leaf = _make_leaf("mo", _BREAKING_OPERATORS[key], ' form="infix" stretchy="false"')
        return leaf._replace(allows_break=True, is_relation=key in RELATIONS)
    if key in _KEYWORD_OPERATORS:
        return _make_keyword(_KEYWORD_OPERATORS[key])
    if key in _OTHER_OPERATORS:
        return _make_leaf("mo", _OTHER_OPERATORS[key], ' stretchy="false"')
    raise ValueError(f"the MathML printer has no notation for `{key}`")


def _make_row(elements: Sequence[_Element]) -> _Element:
    """Return `elements` as one element, inside which no line breaks."""
    xml = elements[0].xml if len(elements) == 1 else f"<mrow>{''.join(element.xml for element in elements)}</mrow>"
    return _Element(xml, any(element.is_tall for element in elements))


def _make_fenced(opener: str, content: _Elements, closer: str) -> _Elements:
    """Return `content` between the brackets `opener` and `closer`: one element, unless it is long enough to break."""
    is_breakable = len(content) > _MAX_UNBROKEN_ELEMENTS
    stretchy = "true" if any(element.is_tall for element in content) and not is_breakable else "false"
    attributes = f' stretchy="{stretchy}" symmetric="true" lspace="0" rspace="0"'
    left, right = (_make_leaf("mo", bracket, attributes) for bracket in (opener, closer))
    if is_breakable:
        return [left, *(element._replace(is_relation=False) for element in content), right]
    return [_make_row([left, *content, right])]


def _attach_scripts(base: _Element, subscripts: _Elements, superscripts: _Elements) -> _Element:
    """Return `base` with its `subscripts` and `superscripts`; either list may be empty."""
    scripts = "".join(_make_row(row).xml for row in (subscripts, superscripts) if row)
    if not scripts:
        return base
    tag = "msubsup" if subscripts and superscripts else "msub" if subscripts else "msup"
    return _Element(f"<{tag}>{base.xml}{scripts}</{tag}>", base.is_tall)


def _make_name(name: str, exponent: _Element | None = None) -> _Element:
    """Return the declared `name` with its own scripts, and then the `exponent`, if any."""
    subscripts: _Elements = []
    superscripts: _Elements = []
    if is_snake_case_name(name):
        base = _make_upright(name)
    else:
        stem = re.split("[_^']", name)[0]
        base = _make_name_part(stem)
        for mark, braced, bare in _NAME_SCRIPT.findall(name, len(stem)):
            scripts = subscripts if mark == "_" else superscripts
            scripts += map(_make_name_part, _NAME_PART.findall(braced or bare))
    if exponent:
        superscripts.append(exponent)
    return _attach_scripts(base, subscripts, superscripts)


def _make_name_part(text: str) -> _Element:
    """Return `text`, a part of a name without scripts: a word, a number, a sign, or a font or accent around a word."""
    styled = _STYLED_NAME.fullmatch(text)
    if styled is None:
        if text in _NAME_SIGNS:
            return _make_upright(_NAME_SIGNS[text])
        return _make_leaf("mn" if text.isdigit() else "mi", _LETTERS.get(text, text))
    style, content = styled.groups()
    if style in _ACCENTS:
        tag, attribute = ("munder", "accentunder") if style == "underline" else ("mover", "accent")
        accent = _make_leaf("mo", _ACCENTS[style], ' stretchy="false"')
        return _Element(f'<{tag} {attribute}="true">{_make_name_part(content).xml}{accent.xml}</{tag}>')
    letter = _LETTERS.get(content, content)
    if character := find_font_character(style, letter):
        return _make_leaf("mi", character)
    if style == "mathbf":
        return _make_leaf("mi", letter, ' class="bold"')
    return _make_row([_make_upright(style), _make_name_part(content)])
