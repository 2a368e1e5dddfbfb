"""Reads a link that the parser rejects, under the conventions of papers. Such a reading may prove, but never refute.

Each rule takes the tokens of the link and the index of the error, and returns the rewritten tokens or None.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from checker.audit.reading.parsing import IndexRanges, parse_formula, tokenize_text
from checker.audit.reading.spans import get_atom_end, skip_scripts
from checker.documents.displays.scanning import add_brackets, find_relations
from checker.kernel.sorts import MATRIX, REAL, VECTOR
from checker.kernel.terms import Term, make_op, substitute_symbols
from checker.logic.traversal import has_operator
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.big_operators import EXTREMUM_SYMBOL, UnnamedExtremumError
from checker.syntax.scope import DeclaredSort, Scope
from checker.theories.companions import get_owner

type _Rule = Callable[[list[Token], int], list[Token] | None]

_MAX_REWRITES = 12  # of one link
_EXTREMUM_NAMES = frozendict({r"\sup": "max", r"\inf": "min"})


class LenientReading(NamedTuple):
    """A `formula`, the `scope` that declares its new names, and the `facts` that define its extrema."""

    formula: Term
    scope: Scope
    facts: list[Term]


class LenientParser:
    """Parses the links of one document, in which equal extrema are one symbol."""

    def __init__(self) -> None:
        self._extremum_names: dict[Term, str] = {}  # by the key of the extremum

    def parse_link(self, tokens: Sequence[Token], scope: Scope, ranges: IndexRanges) -> LenientReading | None:
        """Returns the reading of `tokens` after rewriting, in a child of `scope`; or None."""
        inner = Scope(scope)
        facts: list[Term] = []
        is_attained = not any(token.raw in _EXTREMUM_NAMES for token in tokens)
        current: list[Token] | None = [
            token.with_kind("command", _EXTREMUM_NAMES[token.raw]) if token.raw in _EXTREMUM_NAMES else token
            for token in tokens
        ]
        for _ in range(_MAX_REWRITES + 1):
            if not current:
                break
            # In `v = \sup ...` as a whole side, the parser would assert that the bound is attained.
            formula, error, *_ = parse_formula(current if is_attained else _bracket_sides(current), inner, ranges)
            if formula:
                is_misread = bool(facts) and has_operator(formula, "derivative") or not facts and not is_attained
                return None if is_misread else LenientReading(formula, inner, facts)
            if isinstance(error, UnnamedExtremumError):
                if not (fact := self._name_extremum(error, inner, is_attained)):
                    break
                facts.append(fact)
            else:
                current = _rewrite_tokens(current, error, inner) if error else None
        return None

    def _name_extremum(self, error: UnnamedExtremumError, scope: Scope, is_attained: bool) -> Term | None:
        """Declares in `scope` a real for the extremum of `error`, and returns what is known of it.

        Returns None if the extremum is no single number: it depends on a bound variable or on the outcome.
        """
        entries = [each for entry in scope.iterate_entries() for each in (entry, entry.overload) if each]
        constants = {symbol for entry in entries if not entry.declared_sort.is_random for symbol in entry.term.symbols}
        symbols = {get_owner(symbol) for symbol in error.key.symbols} - {EXTREMUM_SYMBOL}
        if error.key in scope.named_extrema or not symbols <= constants:
            return None
        default_name = f"{error.text[1:4]}{len(self._extremum_names) + 1}"
        symbol = scope.declare_symbol(self._extremum_names.setdefault(error.key, default_name), DeclaredSort(REAL)).term
        scope.named_extrema[error.key] = symbol
        fact = make_op("and", error.attainment, error.key) if is_attained else error.key
        return substitute_symbols(fact, {EXTREMUM_SYMBOL: symbol})


def _bracket_sides(tokens: list[Token]) -> list[Token]:
    """Returns the relation `tokens` with its last side in brackets."""
    start = max(find_relations(tokens), default=len(tokens)) + 1
    return [*tokens[:start], *add_brackets(tokens[start:])] if start < len(tokens) else tokens


def _rewrite_tokens(tokens: list[Token], error: ReadError, scope: Scope) -> list[Token] | None:
    """Returns `tokens` after the rule for `error`, or None if there is none. New names are declared in `scope`."""
    if "has a second derivative only if" in error.message:
        return _declare_hessian(tokens, scope)
    index = next((index for index, token in enumerate(tokens) if token.location == error.location), None)
    rule = next((rule for pattern, rule in _RULES.items() if re.match(pattern, error.message)), None)
    return rule(tokens, index) if rule and index is not None else None


def _declare_function(name: str, sort: DeclaredSort, origin: Token, scope: Scope) -> Token:
    """Declares `name` with `sort` in `scope`, and returns its token at the location of `origin`."""
    if name not in scope.entries:
        scope.declare_symbol(name, sort)
    return origin.with_kind("word", name)


def _declare_hessian(tokens: list[Token], scope: Scope) -> list[Token] | None:
    """Returns `tokens` with the first `\\nabla^2 f` as an arbitrary matrix-valued function, or None."""
    for start, token in enumerate(tokens):
        end = skip_scripts(tokens, start + 1)
        is_hessian = token.raw in (r"\nabla", "∇") and [
            item.text for item in tokens[start + 1 : end] if item.kind not in ("{", "}")
        ] == ["^", "2"]
        if not is_hessian or [item.kind for item in tokens[end : end + 2]] != ["word", "("]:
            continue
        entry = scope.get(tokens[end].text)
        if not entry or entry.declared_sort.is_random or len(entry.declared_sort.parameters) != 1:
            return None
        point = entry.declared_sort.parameters[0]
        if not point.result.startswith(VECTOR):
            return None
        space = point.result.removeprefix(VECTOR).strip("()")
        sort = DeclaredSort(DeclaredSort(MATRIX).move_to_space(space).result if space else MATRIX, (point,))
        return [*tokens[:start], _declare_function(f"∇²{tokens[end].text}", sort, token, scope), *tokens[end + 1 :]]
    return None


def _insert_dot(tokens: list[Token], index: int) -> list[Token] | None:
    """Returns `tokens` with the vector at `index` and the one before it as an inner product."""
    return [*tokens[:index], *tokenize_text(r"\cdot", tokens[0].location), *tokens[index:]] if index else None


def _replace_norm(tokens: list[Token], index: int) -> list[Token] | None:
    """Returns `tokens` with the norm of a real that starts at `index` as its absolute value."""
    end = get_atom_end(tokens, index)
    width = 2 if tokens[index].kind == "|" else 1
    if tokens[index].kind not in ("|", "‖", r"\lVert") or end - index <= 2 * width:
        return None
    left, right = tokens[index].with_kind(r"\lvert"), tokens[end - 1].with_kind(r"\rvert")
    return [*tokens[:index], left, *tokens[index + width : end - width], right, *tokens[end:]]


def _extend_logarithm(tokens: list[Token], index: int) -> list[Token] | None:
    """Returns `tokens` with `\\log 2d` at `index` as `\\log(2d)`. A constant factor would be written first."""
    kinds = [token.kind for token in tokens[index + 1 : index + 3]]
    if tokens[index].text not in ("log", "ln") or kinds != ["number", "word"]:
        return None
    end = index + 2
    while end < len(tokens) and tokens[end].kind == "word":
        end = skip_scripts(tokens, end + 1)
    if end < len(tokens) and tokens[end].kind in ("/", "("):
        return None
    return [*tokens[: index + 1], *add_brackets(tokens[index + 1 : end]), *tokens[end:]]


_RULES: frozendict[str, _Rule] = frozendict(
    {
        r"a vector\b.* cannot multiply a vector\b": _insert_dot,
        r"the argument of a norm must be a vector, not a real \(`.*<": _replace_norm,
        r"this is ambiguous: it may mean `\\?(log|ln)\(": _extend_logarithm,
    }
)
