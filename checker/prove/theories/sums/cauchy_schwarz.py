"""The Cauchy-Schwarz inequality for sums."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product
from typing import override

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Monomial, Polynomial, get_term_key, make_polynomial_term
from checker.kernel.sorts import is_vector
from checker.kernel.terms import Term, make_op
from checker.logic.polynomials import remove_factors
from checker.prove.core.atoms import get_monomial_root, has_factors, is_squared_norm
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import Theory

MAX_PAIRED_SUMS = 10


class SumCauchySchwarzTheory(Theory):
    """(Σ p a b)² <= Σ p a² Σ p b², and ‖Σ p v‖² <= Σ p Σ p ‖v‖². Only under a speculative strategy."""

    operators = ("sum",)
    required_lemmas = ("sum_cauchy_schwarz", "sum_cauchy_schwarz_vectors", "sum_mean_square")

    @override
    def export_from_scope(self, scope: SummationScope) -> None:
        if scope.outer.strategy.speculative_instances:
            sums = _index_sums(scope)
            self._bound_mixed_sums(scope, sums)
            self._bound_mean_squares(scope, sums)
            self._bound_sums_of_roots(scope, sums)

    def _bound_mixed_sums(self, scope: SummationScope, sums: dict[Monomial, Term]) -> None:
        """Adds the inequality for each Σ p a², Σ p b² and Σ p a b among `sums`."""
        for first, second in combinations(list(sums)[:MAX_PAIRED_SUMS], 2):
            for weight, left, right in _factor_weighted_squares(first, second):
                has_vectors = is_vector(left.sort)
                mixed = expand_term(
                    make_polynomial_term({weight: 1}) * (make_op("inner", left, right) if has_vectors else left * right)
                )
                if mixed.keys() <= sums.keys() and self.applied_rules.add_if_new(
                    "mixed", sums[first], sums[second], left, right
                ):
                    name = "sum_cauchy_schwarz_vectors" if has_vectors else "sum_cauchy_schwarz"
                    self._add_lemma(scope, name, {weight: 1}, expand_term(left), expand_term(right))

    def _bound_mean_squares(self, scope: SummationScope, sums: dict[Monomial, Term]) -> None:
        """Adds the inequality for each Σ p ‖v‖² and Σ p among `sums`."""
        for summand, atom in sums.items():
            if not (squared_norm := next(filter(is_squared_norm, summand), None)):
                continue
            scalars = remove_factors(summand, squared_norm)
            for weight in [weight for weight in sums if has_factors(scalars, weight)]:
                factor = get_monomial_root(remove_factors(scalars, *weight))
                if factor is not None and self.applied_rules.add_if_new("mean square", atom, weight):
                    self._add_lemma(scope, "sum_mean_square", {weight: 1}, {(*factor, squared_norm.args[0]): 1})

    def _bound_sums_of_roots(self, scope: SummationScope, sums: dict[Monomial, Term]) -> None:
        """Adds (Σ ‖v‖)² <= n Σ ‖v‖² for each Σ ‖v‖ among `sums` whose Σ ‖v‖² is split into several of `sums`."""
        for summand, atom in sums.items():
            if len(summand) == 1 and summand[0].op == "norm":
                square = expand_term(make_op("inner", *summand[0].args * 2))
                if len(square) > 1 and square.keys() <= sums.keys() and self.applied_rules.add_if_new("root", atom):
                    self._add_lemma(scope, "sum_cauchy_schwarz", {(): 1}, {(): 1}, {summand: 1})

    def _add_lemma(self, scope: SummationScope, name: str, *summands: Polynomial) -> None:
        """Adds the conclusion of the lemma `name`, for the range of `scope` and the functions `summands`."""
        lemma = self.cite_lemma(scope.outer, name, *scope.limits, *map(scope.abstract_index, summands))
        scope.outer.add_derived(scope.apply_lemma(lemma), 1)


def _index_sums(scope: SummationScope) -> dict[Monomial, Term]:
    """Returns the sums of `scope` by their summand; also with a factor as the square of its root, if that is in use."""
    sums = {
        next(iter(summand)): atom
        for atom in scope.get_outer_atoms("sum")
        if len(summand := scope.expand_summand(atom)) == 1
    }
    for monomial, atom in list(sums.items()):
        for factor in monomial:
            root = make_op("norm", factor.args[0]) if is_squared_norm(factor) else make_op("sqrt", factor)
            if root in scope.inner.atoms:
                sums[tuple(sorted((*remove_factors(monomial, factor), root, root), key=get_term_key))] = atom
    return sums


def _factor_weighted_squares(first: Monomial, second: Monomial) -> Iterator[tuple[Monomial, Term, Term]]:
    """Yields each (p, a, b) with `first` = p a² and `second` = p b², where a and b are both scalars or both vectors."""
    # Each option is a scalar cofactor and the vector, if any, of each side.
    options: list[tuple[Monomial, Monomial, Monomial, Monomial]] = [(first, (), second, ())]
    for left, right in product(filter(is_squared_norm, first), filter(is_squared_norm, second)):
        if left.args[0].sort != right.args[0].sort:
            continue
        options.append((remove_factors(first, left), left.args[:1], remove_factors(second, right), right.args[:1]))
    for left_scalars, left_vector, right_scalars, right_vector in options:
        weight = tuple(sorted((Counter(left_scalars) & Counter(right_scalars)).elements(), key=get_term_key))
        left_root = get_monomial_root(remove_factors(left_scalars, *weight))
        right_root = get_monomial_root(remove_factors(right_scalars, *weight))
        if left_root is not None and right_root is not None:
            yield (
                weight,
                make_polynomial_term({left_root + left_vector: 1}),
                make_polynomial_term({right_root + right_vector: 1}),
            )
