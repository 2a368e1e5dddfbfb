"""Renders a layout tree as ASCII, Unicode or LaTeX."""

from abc import abstractmethod
from typing import NamedTuple, override

from checker.syntax.printer.functions import Delimiters
from checker.syntax.printer.layout import (
    Application,
    BigOperator,
    BuiltinCall,
    CommaList,
    Fraction,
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
from checker.syntax.printer.names import format_latex_name, format_unicode_name


class _Spellings(NamedTuple):
    ascii: str
    unicode: str
    latex: str


_NOTATION = frozendict(
    {
        # Infix operators.
        "eq": _Spellings("=", "=", "="),
        "ne": _Spellings("!=", "≠", r"\neq"),
        "lt": _Spellings("<", "<", "<"),
        "le": _Spellings("<=", "≤", r"\le"),
        "gt": _Spellings(">", ">", ">"),
        "ge": _Spellings(">=", "≥", r"\ge"),
        "in": _Spellings("in", "∈", r"\in"),
        "and": _Spellings("and", "∧", r"\land"),
        "or": _Spellings("or", "∨", r"\lor"),
        "implies": _Spellings("implies", "⟹", r"\implies"),
        "iff": _Spellings("iff", "⟺", r"\iff"),
        "plus": _Spellings("+", "+", "+"),
        "minus": _Spellings("-", "−", "-"),
        "arrow": _Spellings("->", "→", r"\to"),
        "maps_to": _Spellings("->", "↦", r"\mapsto"),
        "given": _Spellings("|", "|", r"\mid"),
        "such_that": _Spellings(":", ":", ":"),
        "for": _Spellings("for", "for", r"\text{ for }"),
        "if_clause": _Spellings("if", "if", r"\text{ if }"),
        # Separators of factors.
        "times": _Spellings(" * ", " × ", r" \times "),
        "juxtaposition": _Spellings(" ", " ", r" \, "),
        # Templates.
        "true": _Spellings("true", "true", r"\text{true}"),
        "false": _Spellings("false", "false", r"\text{false}"),
        "zero_vector": _Spellings(r"\mathbf{0}", "𝟎", r"\mathbf{0}"),
        "identity": _Spellings("I", "I", "I"),
        "shadowed_identity": _Spellings(r"\mathbb{I}", r"\mathbb{I}", r"\mathbb{I}"),
        "negative": _Spellings("-%s", "−%s", "-%s"),
        "not": _Spellings("not %s", "¬%s", r"\neg %s"),
        "forall": _Spellings("forall %s: %s", "∀ %s: %s", r"\forall %s :\; %s"),
        "exists": _Spellings("exists %s: %s", "∃ %s: %s", r"\exists %s :\; %s"),
        "range": _Spellings("%s..%s", "%s..%s", r"\{%s, \dots, %s\}"),
        "range_set": _Spellings("{%s..%s}", "{%s..%s}", r"\{%s, \dots, %s\}"),
        "unbounded_range": _Spellings("%s..", "%s..", r"\{%s, \dots\}"),
        "if": _Spellings(
            "if %s then %s else %s", "if %s then %s else %s", r"\text{if }%s \text{ then }%s \text{ else }%s"
        ),
        "group": _Spellings("(%s)", "(%s)", r"\left(%s\right)"),
        "sort_group": _Spellings("(%s)", "(%s)", "(%s)"),
        "random_sort": _Spellings("random %s", "random %s", r"\mathrm{random}\ %s"),
        "transpose": _Spellings("%s^T", "%sᵀ", r"%s^\top"),
        "gradient": _Spellings("grad %s", "∇%s", r"\nabla %s"),
        "prime": _Spellings("%s'", "%s′", "%s'"),
        "double_prime": _Spellings("%s''", "%s′′", "%s''"),
        "hessian": _Spellings("hessian %s", "∇²%s", r"\nabla^2 %s"),
        "coordinate": _Spellings("%s[%s]", "%s[%s]", "%s[%s]"),
        "infinity": _Spellings("inf", "∞", r"\infty"),
        "dual": _Spellings("*", "*", "*"),
        "shadowed_gradient": _Spellings(r"\nabla %s", "∇%s", r"\nabla %s"),
    }
)
_UNICODE_OPERATORS = frozendict(sum="∑", prod="∏")
_LATEX_OPERATOR_NAMES = frozenset(["exp", "log", "min", "max"])  # the functions that LaTeX has a command for
_TO_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNICODE_SUBSCRIPTS = frozendict({"_1": "₁", "_2": "₂"})


class TextRenderer(Renderer[str]):
    """What the three text spellings share. An instance renders one tree."""

    spelling: str
    stacks_fractions = False
    prefix_operators = frozenset[str]()

    def __init__(self) -> None:
        self._absolute_value_count = 0

    def get_notation(self, key: str) -> str:
        """Return this spelling's text for the operator or template `key`. Raise ValueError if there is none."""
        if key not in _NOTATION:
            raise ValueError(f"the {self.spelling} printer has no notation for `{key}`")
        notation: str = getattr(_NOTATION[key], self.spelling)
        return notation

    @abstractmethod
    def get_delimiters(self, call: BuiltinCall) -> Delimiters | None:
        """Return the text around the arguments of `call`, or None to print the function's name."""

    def format_function_name(self, name: str, is_shadowed: bool) -> str:
        """Return the built-in `name`; as a command if it `is_shadowed`, since no declaration hides a command."""
        return f"\\{name}" if is_shadowed else name

    @override
    def render_numeral(self, digits: str) -> str:
        return digits

    @override
    def render_template(self, template: Template) -> str:
        return self.get_notation(template.key) % tuple(map(self.render_layout, template.parts))

    @override
    def render_infix_chain(self, chain: InfixChain) -> str:
        parts = [self.render_layout(chain.first)]
        for operator, operand in chain.rest:
            parts += [self.get_notation(operator), self.render_layout(operand)]
        return " ".join(parts)

    @override
    def render_comma_list(self, comma_list: CommaList) -> str:
        return ", ".join(map(self.render_layout, comma_list.items))

    @override
    def render_product(self, factors: list[Layout]) -> str:
        parts: list[str] = []
        for factor in factors:
            earlier_count = self._absolute_value_count
            text = self.render_layout(factor)
            # Without an explicit operator, `|a| b |c|` has a second reading.
            reopens_bar = text.startswith("|") and 0 < earlier_count < self._absolute_value_count
            if parts:
                needs_operator = text[0].isdigit() or text[0] == "[" or reopens_bar
                parts.append(self.get_notation("times" if needs_operator else "juxtaposition"))
            parts.append(text)
        return "".join(parts)

    @override
    def render_fraction(self, fraction: Fraction) -> str:
        return f"{self.render_layout(fraction.numerator)}/{self.render_layout(fraction.denominator)}"

    @override
    def render_power(self, power: Power) -> str:
        base = self.render_layout(Operand(power.base, Precedence.ATOM))
        if power.exponent is None:
            return self.get_notation("transpose") % base
        return base + self.format_exponent(self.render_layout(Operand(power.exponent, Precedence.ATOM)))

    def format_exponent(self, exponent: str) -> str:
        """Return the text that raises a base to the rendered `exponent`."""
        is_one_token = exponent.isalnum() and exponent.isascii() or exponent.isalpha()
        return f"^{exponent}" if is_one_token or exponent.startswith("(") else f"^({exponent})"

    @override
    def render_subscripted(self, subscripted: Subscripted) -> str:
        return self.render_layout(subscripted.base) + self.format_subscript(self.render_layout(subscripted.subscript))

    def format_subscript(self, subscript: str) -> str:
        """Return the text that attaches the rendered `subscript` to a norm."""
        return f"_{subscript}" if len(subscript) == 1 or subscript.isalpha() else f"_{{{subscript}}}"

    @override
    def render_big_operator(self, operator: BigOperator) -> str:
        index, lower = map(self.render_layout, (operator.index, operator.lower))
        upper = self.render_layout(operator.upper) if operator.upper else ""
        if self.is_prefix(operator):
            subscript = f"{index}={lower}" if upper else f"{index} {self.get_notation('in')} {lower}"
            return f"{self.format_limits(operator.name, subscript, upper)} {self.render_layout(operator.body)}"
        name = self.format_function_name(operator.name, operator.is_shadowed)
        body = self.render_layout(Operand(operator.body.content, Precedence.SUM))
        if operator.condition:
            binder = f"{self.get_notation('for')} {index} {self.get_notation('in')} {lower}"
            return f"{name}({body} {binder} {self.get_notation('if_clause')} {self.render_layout(operator.condition)})"
        return f"{name}({body} for {index} in {lower}{upper and '..'}{upper})"

    def format_limits(self, name: str, subscript: str, superscript: str) -> str:
        """Return the sign of the prefix operator `name` with its scripts. `superscript` may be empty."""
        return f"\\{name}_{{{subscript}}}" + (superscript and f"^{{{superscript}}}")

    @override
    def render_application(self, application: Application) -> str:
        return f"{self.render_layout(application.function)}({self.render_layout(application.arguments)})"

    @override
    def render_builtin_call(self, call: BuiltinCall) -> str:
        if call.notation.name == "abs":
            self._absolute_value_count += 1
        arguments = self.render_layout(call.arguments)
        if delimiters := self.get_delimiters(call):
            opener, closer = delimiters
            return opener + arguments + closer
        return f"{self.format_function_name(call.notation.name, call.is_shadowed)}({arguments})"


class AsciiRenderer(TextRenderer):
    spelling = "ascii"

    @override
    def render_identifier(self, name: str) -> str:
        return name

    @override
    def get_delimiters(self, call: BuiltinCall) -> Delimiters | None:
        if call.nested_bars:
            return None
        if call.is_shadowed and call.notation.shadowed_ascii:
            return call.notation.shadowed_ascii
        return call.notation.ascii


class UnicodeRenderer(TextRenderer):
    spelling = "unicode"
    prefix_operators = frozenset(_UNICODE_OPERATORS)

    @override
    def render_identifier(self, name: str) -> str:
        return format_unicode_name(name)

    @override
    def get_delimiters(self, call: BuiltinCall) -> Delimiters | None:
        return None if call.notation.name in call.nested_bars else call.notation.unicode

    @override
    def format_exponent(self, exponent: str) -> str:
        if exponent.isascii() and exponent.isdigit():
            return exponent.translate(_TO_SUPERSCRIPT_DIGITS)
        return "⁻¹" if exponent == "(−1)" else super().format_exponent(exponent)

    @override
    def format_subscript(self, subscript: str) -> str:
        text = super().format_subscript(subscript)
        return _UNICODE_SUBSCRIPTS.get(text, text)

    @override
    def format_limits(self, name: str, subscript: str, superscript: str) -> str:
        script = f"^{{{superscript}}}" if len(superscript) > 1 else superscript and f"^{superscript}"
        return f"{_UNICODE_OPERATORS[name]}_{{{subscript}}}{script}"


class LatexRenderer(TextRenderer):
    spelling = "latex"
    stacks_fractions = True
    prefix_operators = frozenset(["sum", "prod", "min", "max"])

    @override
    def render_identifier(self, name: str) -> str:
        return format_latex_name(name)

    @override
    def get_delimiters(self, call: BuiltinCall) -> Delimiters | None:
        return call.notation.latex

    @override
    def format_function_name(self, name: str, is_shadowed: bool) -> str:
        if is_shadowed or name in _LATEX_OPERATOR_NAMES:
            return f"\\{name}"
        return "\\operatorname{" + name.replace("_", "\\_") + "}"

    @override
    def format_subscript(self, subscript: str) -> str:
        return f"_{{{subscript}}}"

    @override
    def render_fraction(self, fraction: Fraction) -> str:
        numerator = self.render_layout(fraction.numerator.content)
        return f"\\frac{{{numerator}}}{{{self.render_layout(fraction.denominator.content)}}}"

    @override
    def render_power(self, power: Power) -> str:
        base = self.render_layout(get_base_operand(power))
        if power.exponent is None:
            return self.get_notation("transpose") % base
        return f"{base}^{{{self.render_layout(Operand(power.exponent, Precedence.SUM))}}}"


RENDERERS = frozendict[str, type[TextRenderer]](ascii=AsciiRenderer, unicode=UnicodeRenderer, latex=LatexRenderer)
