"""Sorts as they are declared, and the names in scope."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self

from checker.kernel.sorts import (
    BOOL,
    INT,
    NAT,
    OUTCOME_SORT,
    REAL,
    VECTOR,
    Arrow,
    Sort,
    get_carrier_sort,
    is_vector,
    rename_spaces,
)
from checker.kernel.terms import Term, make_op, make_symbol, quantify_symbols
from checker.syntax.lexer.tokens import Token
from checker.syntax.spaces import get_space, is_shapeless, list_space_names, move_to_space
from checker.theories.derivatives import find_variable_position
from checker.theories.finite_sets import make_bound_symbol, make_finiteness_assumption
from checker.theories.gradients import make_gradient_symbol
from checker.theories.names import add_suffix, is_internal_name
from checker.theories.norms import make_norm_symbols
from checker.theories.probability import (
    OUTCOME,
    make_filtration_assumption,
    make_sigma_algebra,
    make_sigma_algebra_assumption,
)
from checker.theories.sets import make_projection_symbol
from checker.theories.spaces import Space

SET_SORT_NAME = "set"
FINITE_SET_SORT_NAME = "finset"
SIGMA_ALGEBRA_SORT_NAME = "sigma_algebra"
FILTRATION_SORT_NAME = "filtration"


def make_set_sort(space_name: str) -> str:
    """Return the declared sort of the sets of vectors in the space `space_name`."""
    return f"{SET_SORT_NAME}({space_name})" if space_name else SET_SORT_NAME


class DeclaredSort(NamedTuple):
    """A sort as it is written. The kernel has no `set`, no `random`, and no `nat` result."""

    result: str
    parameters: tuple[DeclaredSort, ...] = ()
    is_random: bool = False

    @property
    def kernel_sort(self) -> Sort:
        """A set has one more parameter, its member, and a random value has one more, the outcome."""
        parameter_sorts = [parameter.parameter_sort for parameter in self.parameters]
        result = get_carrier_sort(self.result)
        if self.member_sort:
            parameter_sorts.append(self.member_sort)
            result = BOOL
        if self.is_sigma_algebra:
            parameter_sorts += [OUTCOME_SORT, OUTCOME_SORT]
            result = BOOL
        if self.is_random:
            parameter_sorts.append(OUTCOME_SORT)
        return Arrow(tuple(parameter_sorts), result) if parameter_sorts else result

    @property
    def parameter_sort(self) -> Sort:
        """The kernel sort of a parameter that is declared with this sort; there `nat` is kept."""
        return NAT if self == NAT_SORT else self.kernel_sort

    @property
    def is_index(self) -> bool:
        return self in (NAT_SORT, INT_SORT)

    @property
    def is_indexed(self) -> bool:
        return bool(self.parameters) and self.parameters[0].is_index

    @property
    def is_vector_set(self) -> bool:
        """Whether the values, after the parameters, are sets of vectors."""
        return self.result.startswith(SET_SORT_NAME)

    @property
    def member_sort(self) -> str | None:
        """The sort of the members, if the values are sets."""
        if self.is_vector_set:
            return VECTOR + self.result.removeprefix(SET_SORT_NAME)
        return INT if self.result == FINITE_SET_SORT_NAME else None

    def move_to_space(self, space_name: str) -> DeclaredSort:
        """Return this sort with the space `space_name` in place of the plain one."""
        result = rename_spaces(self.result, frozendict({"": space_name}))
        parameters = tuple(parameter.move_to_space(space_name) for parameter in self.parameters)
        return DeclaredSort(
            make_set_sort(space_name) if result == SET_SORT_NAME else str(result), parameters, self.is_random
        )

    @property
    def is_sigma_algebra(self) -> bool:
        """Whether the values, after the parameters, are sigma-algebras."""
        return self.result in (SIGMA_ALGEBRA_SORT_NAME, FILTRATION_SORT_NAME)

    def __str__(self) -> str:
        result = f"random {self.result}" if self.is_random else self.result
        if not self.parameters or self == FILTRATION_SORT:
            return result
        parameters = (f"({parameter})" if parameter.parameters else str(parameter) for parameter in self.parameters)
        return f"{', '.join(parameters)} -> {result}"


NAT_SORT, INT_SORT = DeclaredSort(NAT), DeclaredSort(INT)
FINITE_SET_SORT = DeclaredSort(FINITE_SET_SORT_NAME)
FILTRATION_SORT = DeclaredSort(FILTRATION_SORT_NAME, (NAT_SORT,))


class ScopeEntry(NamedTuple):
    """What a name stands for: `term` is a declared symbol, or the lambda of a definition."""

    term: Term
    declared_sort: DeclaredSort
    usage_error: str = ""  # why the name cannot be used
    overload: ScopeEntry | None = None  # the earlier entry, of a name with two arities, or of `x` beside `x_k`
    # The indices of a definition's parameters that are under `E`, `exists` or a connective, and take no random value.
    nonrandom_parameters: frozenset[int] = frozenset()
    is_obtained: bool = False  # whether `obtain` introduced it, so that its value is not arbitrary
    event: ScopeEntry | None = None  # a defined relation between random values, as it reads at one outcome

    @property
    def companions(self) -> list[Term]:
        """The gradient, the projection or the bound that is declared with this one, if any."""
        if self.term.op != "symbol":
            return []
        if self.declared_sort.result == FINITE_SET_SORT_NAME:
            return [make_bound_symbol(self.term)]
        if self.declared_sort.is_vector_set:
            return [make_projection_symbol(self.term)]
        return [make_gradient_symbol(self.term)] if self.has_gradient else []

    def find_companions(self, term: Term) -> list[Term]:
        """Return those that `term` mentions of `companions` and, for a function of a real, of its derivative."""
        has_derivative = self.term.op == "symbol" and find_variable_position(self.term) is not None
        companions = [make_gradient_symbol(self.term)] if has_derivative else self.companions
        return [companion for companion in companions if companion in term.symbols]

    @property
    def has_gradient(self) -> bool:
        """Whether this is a declared real function of a vector."""
        return self.term.op == "symbol" and self.declared_sort.result == REAL and bool(self.vector_positions)

    @property
    def vector_positions(self) -> list[int]:
        """The indices of the parameters that are vectors."""
        return [index for index, each in enumerate(self.declared_sort.parameters) if is_vector(each.kernel_sort)]

    @property
    def gradient(self) -> ScopeEntry:
        symbol = make_gradient_symbol(self.term)
        assert isinstance(symbol.sort, Arrow)
        return ScopeEntry(symbol, self.declared_sort._replace(result=str(symbol.sort.result)))

    @property
    def unindexed(self) -> ScopeEntry:
        """Of `x` and `x_k`, the entry of `x`. A name that is not overloaded has only this entry."""
        return self.overload if self.overload and self.declared_sort.is_indexed else self

    @property
    def guards(self) -> list[Term]:
        """The formulas that the declared sort implies and the kernel sort does not, such as `0 <= n` for a `nat`."""
        declared = self.declared_sort
        if declared == FILTRATION_SORT:
            return [make_filtration_assumption(self.term)]
        if declared.result == FINITE_SET_SORT_NAME:
            return [make_finiteness_assumption(self.term)]
        if declared.result not in (NAT, SIGMA_ALGEBRA_SORT_NAME):
            return []
        parameter_sorts = [parameter.parameter_sort for parameter in declared.parameters]
        names = (name for name in (f"k{number or ''}" for number in count()) if name != self.term.name)
        arguments = [make_symbol(next(names), get_carrier_sort(sort)) for sort in parameter_sorts]
        if declared.is_random:
            parameter_sorts.append(OUTCOME_SORT)
            arguments.append(OUTCOME)
        if declared.result == NAT:
            formula = make_op("le", 0, self.term(*arguments) if arguments else self.term)
        else:
            member = make_sigma_algebra(self.term, *arguments) if arguments else self.term
            formula = make_sigma_algebra_assumption(member)
        for argument, sort in reversed(list(zip(arguments, parameter_sorts, strict=True))):
            if sort == NAT:
                formula = make_op("implies", make_op("le", 0, argument), formula)
            formula = quantify_symbols("forall", [argument], formula)
        return [formula]


@dataclass(eq=False)
class Scope:
    """The names of one block or binder. If it `allows_overloading`, as in a document, `x` and `x_k` may both exist."""

    parent: Scope | None = None
    allows_overloading: bool = False
    entries: dict[str, ScopeEntry] = field(default_factory=dict)
    assumptions: list[Term] = field(default_factory=list)  # the hypotheses and binder guards that hold in this scope
    named_extrema: dict[Term, Term] = field(default_factory=dict)  # the assumed value of a `min` or `max`, by its key
    multiletter_words: set[str] = field(default_factory=set)  # in the names, such as `opt` in `w_opt`
    first_uses: dict[str, Token] = field(default_factory=dict)  # of each name, in a document's formulas
    is_theorem: bool = False
    has_norm: bool = False  # whether this scope itself has a `let ||.|| : norm`
    has_euclidean_space: bool = False  # whether a theorem has declared a dimension as `\mathbb{R}^d`
    binder_ranges: dict[str, set[tuple[Term, Term]]] = field(default_factory=dict)  # in a theorem, by index name
    index_range: tuple[Term, Term] | None = None  # of the indices that this scope binds
    distributions: list[str] = field(default_factory=list)  # that the subscripts of `E` name in a theorem
    # For a function of several vectors that this scope declares, the index of the parameter of its gradient.
    gradient_positions: dict[Term, int] = field(default_factory=dict)
    _overloaded_names: set[str] = field(default_factory=set)
    _is_imported: bool = False

    def __post_init__(self) -> None:
        if self.parent:
            self.allows_overloading = self.parent.allows_overloading

    def import_definitions(self, definitions: dict[str, ScopeEntry]) -> Self:
        """Add another file's `definitions`, and return this scope. A symbol that shadows one needs no suffix."""
        self.entries.update(definitions)
        self._is_imported = True
        return self

    def iterate_scopes(self) -> Iterator[Scope]:
        """Yield this scope, and then each enclosing one."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def theorem_scope(self) -> Scope:
        """The scope of the enclosing theorem, or else the outermost one."""
        return next(scope for scope in self.iterate_scopes() if scope.is_theorem or not scope.parent)

    def iterate_entries(self) -> Iterator[ScopeEntry]:
        """Yield the entries of this scope and of the enclosing ones, with their overloads, shadowed or not."""
        entries = [entry for scope in self.iterate_scopes() for entry in scope.entries.values()]
        overloads = [entry.overload for entry in entries if entry.overload]
        yield from {entry.term: entry for entry in (*overloads, *entries)}.values()

    def has_symbols(self, terms: Iterable[Term]) -> bool:
        """Return whether this scope or an enclosing one declares each symbol of `terms`, internal ones aside."""
        declared = {symbol for entry in self.iterate_entries() for symbol in (entry.term, *entry.companions)}
        return all(symbol in declared or is_internal_name(symbol.name) for term in terms for symbol in term.symbols)

    def collect_space_names(self) -> set[str]:
        """Return the names of the spaces of the declared symbols."""
        symbols = (entry.term for entry in self.iterate_entries() if entry.term.op == "symbol")
        return {name for symbol in symbols for name in list_space_names(symbol.sort)}

    def find_sole_space(self) -> Space | None:
        """Return the space with a dimension to which all the declared vectors and matrices belong, or None."""
        names = self.collect_space_names()
        return get_space(names.pop()) if len(names) == 1 else None

    def move_to_sole_space(self, term: Term) -> Term:
        """Return `term` in the one space in use if it is shapeless, as `I` is, and otherwise unchanged."""
        space = self.find_sole_space() if is_shapeless(term) else None
        return move_to_space(term, space.name) if space else term

    def find_norm_scope(self) -> Scope | None:
        """Return the innermost scope that declares a norm, or None."""
        return next((scope for scope in self.iterate_scopes() if scope.has_norm), None)

    def get_norm_symbols(self, space_name: str) -> tuple[Term, Term]:
        """Return the norm that this scope declares on the space `space_name`, and its dual."""
        return make_norm_symbols(space_name, f"{sum(scope.has_norm for scope in self.iterate_scopes())}:{space_name}")

    def find_declaring_scope(self, name: str) -> Scope | None:
        """Return the innermost scope that has an entry for `name`, or None."""
        scope: Scope | None = self
        while scope and name not in scope.entries:
            scope = scope.parent
        return scope

    def get(self, name: str) -> ScopeEntry | None:
        """Return the innermost entry for `name`, or None."""
        scope = self.find_declaring_scope(name)
        return scope.entries[name] if scope else None

    def list_entries(self, name: str) -> list[ScopeEntry]:
        """Return the innermost entry for `name`, and then those that it shadows."""
        return [scope.entries[name] for scope in self.iterate_scopes() if name in scope.entries]

    def list_names(self) -> list[str]:
        return [name for scope in self.iterate_scopes() for name in scope.entries]

    def get_assumptions(self) -> list[Term]:
        """Return the hypotheses and binder guards of this scope and of the enclosing ones."""
        return [formula for scope in self.iterate_scopes() for formula in scope.assumptions]

    def is_constrained(self, entry: ScopeEntry) -> bool:
        """Return whether `entry` is a definition, or a symbol that a hypothesis or a binder guard mentions."""
        return entry.term.op == "lambda" or any(entry.term in formula.symbols for formula in self.get_assumptions())

    def has_random_symbol(self) -> bool:
        """Return whether this scope or an enclosing one declares a random value."""
        return any(entry.declared_sort.is_random for entry in self.iterate_entries())

    def has_conflict(self, name: str, sort: DeclaredSort) -> bool:
        """Return whether this scope itself declares `name` in a way that excludes a declaration with `sort`."""
        entry = self.entries.get(name)
        return entry is not None and (self._find_overload(name, sort) is not entry or name in self._overloaded_names)

    def add_entry(self, name: str, entry: ScopeEntry) -> ScopeEntry:
        """Bind `name` to `entry`, and return that entry with its overload."""
        self.multiletter_words.update(re.findall("[A-Za-z]{2,}[0-9]*", name))
        if name in self.entries:
            self._overloaded_names.add(name)
        self.entries[name] = entry._replace(overload=self._find_overload(name, entry.declared_sort))
        return self.entries[name]

    def declare_symbol(self, name: str, sort: DeclaredSort) -> ScopeEntry:
        """Bind `name` to a symbol of `sort` that differs from each one that it shadows, and return its entry."""
        shadowed_count = sum(
            2 if name in scope._overloaded_names else 1
            for scope in self.iterate_scopes()
            if name in scope.entries and not scope._is_imported
        )
        symbol_name = add_suffix(name, shadowed_count + 1) if shadowed_count else name
        return self.add_entry(name, ScopeEntry(make_symbol(symbol_name, sort.kernel_sort), sort))

    def _find_overload(self, name: str, sort: DeclaredSort) -> ScopeEntry | None:
        """Return the entry for `name` that stays visible beside a new one with `sort`, or None."""
        scope = self.find_declaring_scope(name)
        if scope is None or scope is not self and not self.allows_overloading:
            return None
        entry = scope.entries[name]
        if self.allows_overloading and entry.declared_sort.is_indexed != sort.is_indexed:
            return entry
        arities = len(entry.declared_sort.parameters), len(sort.parameters)
        if all(arities) and len(set(arities)) == 2 and not scope._is_imported and not entry.overload:
            return entry
        return entry.overload if self.allows_overloading else None
