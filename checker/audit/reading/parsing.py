"""Parses the tokens of one formula under a table of sorts."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from checker.kernel.errors import KernelError
from checker.kernel.terms import Term
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.tokens import SourceText, Token, tokenize
from checker.syntax.loader import load_standard_definitions
from checker.syntax.parser.clauses import validate_term
from checker.syntax.parser.formulas import FormulaParser
from checker.syntax.scope import NAT_SORT, DeclaredSort, Scope, ScopeEntry

type NameKey = tuple[str, bool]  # a name, and whether it has an index: papers use both x and x_k
type SortTable = dict[NameKey, DeclaredSort]
type IndexRanges = Mapping[str, tuple[Term, Term]]  # the limits of each index, for a sum that states none


class ParseResult(NamedTuple):
    """A `formula` or its `error`, and a `score` from 0 to 1 for how much was readable.

    `has_truncated_sum` is set if a sum could take more of the terms after it.
    """

    formula: Term | None
    error: ReadError | None = None
    score: float = 1
    has_truncated_sum: bool = False


def make_scope(declared_sorts: Mapping[NameKey, DeclaredSort], has_norm: bool = False) -> Scope:
    """Returns a scope that declares `declared_sorts`, and with `has_norm` an arbitrary norm."""
    scope = Scope(Scope(allows_overloading=True).import_definitions(load_standard_definitions()), has_norm=has_norm)
    for (name, _), declared_sort in declared_sorts.items():
        scope.declare_symbol(name, declared_sort)
    return scope


def parse_formula(
    tokens: Sequence[Token], scope: Scope, ranges: IndexRanges, is_assumption: bool = False, extends_sums: bool = False
) -> ParseResult:
    """Returns the formula `tokens` in `scope`, or its error. With `extends_sums`, a sum takes every term after it."""
    if limit_symbols := {symbol for limits in ranges.values() for limit in limits for symbol in limit.symbols}:
        scope = Scope(scope)  # the parser requires each to be declared, under any name
        scope.entries.update({f"#{symbol.name}": ScopeEntry(symbol, NAT_SORT) for symbol in limit_symbols})
    try:
        parser = FormulaParser(tokens, scope)
    except ReadError as error:
        return ParseResult(None, error, 0)
    parser.index_ranges = {name: {limits} for name, limits in ranges.items()}
    parser.is_assumption, parser.extends_sums = is_assumption, extends_sums
    try:
        formula = parser.parse_proposition(parser.parse_formula, "a step")
        parser.expect_end()
        return ParseResult(validate_term(formula), has_truncated_sum=parser.has_truncated_sum)
    except ReadError as error:
        return ParseResult(None, error, parser.furthest_position / parser.token_count / 2)
    except KernelError as error:
        return ParseResult(None, ReadError(str(error)), 0)


def tokenize_text(text: str, location: SourceLocation) -> list[Token]:
    """Returns the tokens of `text`, a formula in the language of proof files that stands for words at `location`."""
    return tokenize(SourceText(text, location))


def fill_template(template: str, **entries: ScopeEntry) -> Term | None:
    """Returns the formula `template` with each name of `entries` for that entry, or None if it is ill-sorted."""
    return _fill_template(template, tuple((name, entry._replace(overload=None)) for name, entry in entries.items()))


@lru_cache(maxsize=4096)
def _fill_template(template: str, entries: tuple[tuple[str, ScopeEntry], ...]) -> Term | None:
    scope = make_scope({})
    scope.entries.update(entries)
    # A bound name must not capture a symbol of the document, so each is declared once here.
    for entry in dict(entries).values():
        if entry.term.name not in scope.entries:
            scope.entries[entry.term.name] = entry
    scope = Scope(scope)
    scope.allows_overloading = False
    return parse_formula(tokenize_text(template, SourceLocation("", 1, 1)), scope, {}, is_assumption=True).formula


def get_plain_sort(sort: DeclaredSort) -> DeclaredSort:
    """Returns `sort` without its dimensions, and not random."""
    return DeclaredSort(sort.result.partition("(")[0], tuple(map(get_plain_sort, sort.parameters)))
