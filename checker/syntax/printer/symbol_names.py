"""Chooses a distinct printed name for each free and bound symbol of a term."""

from collections.abc import Iterable, Sequence
from itertools import count

from checker.kernel.sorts import INT, OUTCOME_SORT, Arrow, Sort, is_vector
from checker.kernel.terms import Term, make_symbol
from checker.logic.binders import open_parameters
from checker.logic.traversal import find_subterms
from checker.syntax.lexer.spelling import GREEK_VARIANTS
from checker.syntax.spaces import list_space_names
from checker.theories.companions import is_companion_name, match_companion_name
from checker.theories.finite_sets import is_bound_name
from checker.theories.names import add_suffix, get_base_name, has_suffix, is_internal_name, strip_suffix
from checker.theories.probability import OUTCOME

# The letters for a bound variable that has no name, as in a normal form.
_FUNCTION_LETTERS = "fgh"
_VECTOR_LETTERS = "xyzuv"
_LETTERS_BY_SORT = frozendict[Sort, Sequence[str]]({INT: "kjilm", OUTCOME_SORT: ["omega"]})
_OTHER_LETTERS = "tsrab"


def is_implicit_name(name: str) -> bool:
    """Return whether `name` is that of a gradient, a projection or the bound of a finite set, which go unwritten."""
    return is_companion_name(name) or is_bound_name(name)


class SymbolNames:
    """The printed names within one term. A name that is already in use gets primes."""

    def __init__(self, term: Term, merges_greek_variants: bool) -> None:
        """Name the free symbols of `term`. With `merges_greek_variants`, `varphi` is `phi` if that is unused."""
        self._used_names: set[str] = set()
        for part in find_subterms(term, "lambda", "basis", "identity"):
            # A bound variable must not look like a symbol in a dimension.
            self._used_names.update(word for space in list_space_names(part.sort) for word in space.split())
            if part.op == "lambda":
                self._used_names.add(part.data.title)
        self._names = {OUTCOME: get_base_name(OUTCOME.name)}
        names_by_sort: dict[Sort, set[str]] = {}
        # Of the symbols that share a name, the innermost has the largest suffix, and keeps the name.
        free_symbols = term.symbols - self._names.keys()
        for free in sorted(free_symbols, key=lambda free: (len(free.name), free.name, free.key), reverse=True):
            if not is_companion_name(free.name):
                same_sort_names = names_by_sort.setdefault(free.sort, set())
                self._names[free] = self._reserve_name(strip_suffix(free.name), same_sort_names)
                same_sort_names.add(self._names[free])
        if merges_greek_variants:
            for free, name in self._names.items():
                plain_name = name.removeprefix("var")
                if name.partition("_")[0] in GREEK_VARIANTS and not self.is_used(plain_name):
                    self._names[free] = self._reserve_name(plain_name, self._used_names)

    def is_used(self, name: str) -> bool:
        """Return whether a symbol or a definition is printed as `name`, which then shadows a built-in."""
        return name in self._used_names

    def get_name(self, variable: Term) -> str:
        """Return the printed name of the symbol `variable`."""
        return self._names.get(variable) or strip_suffix(variable.name)

    def get_owner_name(self, owner_name: str) -> str:
        """Return the printed name of the function or set whose symbol is called `owner_name`."""
        return next((name for owner, name in self._names.items() if owner.name == owner_name), strip_suffix(owner_name))

    def open_binder(self, binder: Term) -> tuple[list[Term], Term]:
        """Return a newly named symbol for each parameter of `binder`, and the body at those symbols."""
        return open_parameters(binder, self._make_variable)

    def release_names(self, variables: Iterable[Term]) -> None:
        """Free the names of the bound `variables` at the end of their scope."""
        for variable in variables:
            if variable in self._names:
                self._used_names.discard(self._names.pop(variable))

    def _reserve_name(self, name: str, conflicting_names: set[str]) -> str:
        """Return `name` with enough primes to be outside `conflicting_names`, and mark it as used."""
        while name in conflicting_names:
            name += "'"
        self._used_names.add(name)
        return name

    def _make_variable(self, name: str, sort: Sort) -> Term:
        """Return the symbol for a parameter with the recorded `name`, which may be empty, and `sort`."""
        if companion := match_companion_name(name):
            base_name = strip_suffix(companion.owner_name)
            for owner in reversed(self._names):
                if has_suffix(owner.name) and strip_suffix(owner.name) == base_name:
                    return make_symbol(companion.replace_owner(owner.name), sort)
            return make_symbol(name, sort)
        if not name or is_internal_name(name):
            default = _VECTOR_LETTERS if is_vector(sort) else _OTHER_LETTERS
            letters = _FUNCTION_LETTERS if isinstance(sort, Arrow) else _LETTERS_BY_SORT.get(sort, default)
            name = next((letter for letter in letters if not self.is_used(letter)), letters[0])
        name = self._reserve_name(strip_suffix(name), self._used_names)
        candidates = (make_symbol(add_suffix(name, f"-{number}"), sort) for number in count())
        variable = next(candidate for candidate in candidates if candidate not in self._names)
        self._names[variable] = name
        return variable
