"""Factorials and binomial coefficients, which the normal form leaves as products."""

from functools import cache
from itertools import permutations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT
from checker.kernel.terms import INDEX, ONE, ZERO, Term, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_operands
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import remove_factors, split_by_atom
from checker.prove.core.atoms import get_base
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises
from checker.prove.core.theory import Phase, Theory
from checker.prove.theories.sets.common_range import PLACEHOLDER
from checker.prove.theories.sets.membership import has_finite_sets
from checker.theories.counting import make_binomial

MAX_PAIRED_ATOMS = 6

# The recurrences that relate binomial(n, k) to another, by the offsets of its arguments; each with those of its own.
_RECURRENCES: frozendict[object, tuple[tuple[str, int, int], ...]] = frozendict(
    {
        (0, 1): (("binomial_next", 0, 0),),
        (1, 1): (("binomial_absorption", 0, 0), ("pascal", 0, 0)),
        (1, 0): (("pascal", 0, -1), ("binomial_next", 0, -1)),
    }
)


def match_factorial(atom: Term) -> Term | None:
    """Returns the n of the `atom` factorial(n), or None."""
    return atom.args[1] if atom.op == "prod" and atom.args[0] is ONE and get_body(atom) is INDEX else None


@cache
def match_binomial(atom: Term) -> tuple[Term, Term] | None:
    """Returns the n and the k of the `atom` binomial(n, k), or None."""
    if atom.op != "prod" or atom.args[0] is not ONE:
        return None
    index = make_symbol("#factor", INT)
    numerator, _ = split_by_atom(expand_term(instantiate_binder(atom, index)), make_op("div", 1, index))
    total, count = normalize_term(make_polynomial_term(numerator) + index - 1), atom.args[1]
    is_match = total.sort == INT and index not in total.symbols and normalize_term(make_binomial(total, count)) is atom
    return (total, count) if is_match else None


class CountingTheory(Theory):
    """Bounds and recurrences of factorials and binomial coefficients, and the sum of a row of the latter."""

    operators = ("prod",)
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if not has_finite_sets(branch.context):
            return
        if count := match_factorial(atom):
            self._add_lemma(branch, "factorial_bounds", generation, count)
        elif arguments := match_binomial(atom):
            for name in ("binomial_nonnegative", "binomial_at_least_one", "binomial_zero"):
                self._add_lemma(branch, name, generation, *arguments)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        arguments = match_binomial(atom) if has_finite_sets(branch.context) else None
        lemma = branch.context.cite_lemma("binomial_nonnegative", *arguments) if arguments else None
        return lemma and discharge_premises(lemma, branch.signs.refute_formula)

    @override
    def propagate(self, branch: Branch) -> None:
        if not has_finite_sets(branch.context):
            return
        products = [atom for atom in branch.get_closed_atoms("prod") if atom in branch.active_atoms]
        factorials = {atom: count for atom in products if (count := match_factorial(atom))}
        binomials = {atom: arguments for atom in products if (arguments := match_binomial(atom))}
        for first, second in permutations(list(factorials)[:MAX_PAIRED_ATOMS], 2):
            if branch.signs.prove_literal("ge", expand_term(factorials[second] - factorials[first])):
                self._add_lemma(branch, "factorial_monotone", 1, factorials[first], factorials[second])
        bases = list(map(get_base, branch.get_closed_atoms("pow")))
        for total, count in binomials.values():
            is_mirrored = (total, normalize_term(total - count)) in binomials.values()
            applies = {
                "binomial_symmetry": is_mirrored or get_constant_offset(total, count) is not None,
                "binomial_factorials": bool(factorials),
                "binomial_quotient": any(make_op("div", 1, atom) in branch.atoms for atom in factorials),
                "binomial_power": total in bases,
                "binomial_at_most_row": normalize_term(ONE + 1) in bases,
            }
            for name in filter(applies.__getitem__, applies):
                self._add_lemma(branch, name, 1, total, count)
        for (total, count), (other_total, other_count) in permutations(list(binomials.values())[:MAX_PAIRED_ATOMS], 2):
            offsets = get_constant_offset(other_total, total), get_constant_offset(other_count, count)
            for name, total_offset, count_offset in _RECURRENCES.get(offsets, ()):
                self._add_lemma(branch, name, 0, total + total_offset, count + count_offset)
        for atom in branch.get_closed_atoms("sum"):
            self._evaluate_row(branch, atom)

    def _evaluate_row(self, branch: Branch, atom: Term) -> None:
        """Adds the sum over k in 0..n of the summand of `atom`, if that is binomial(n, k) or binomial(n, k) x^k."""
        factors = get_operands(normalize_term(instantiate_binder(atom, PLACEHOLDER)), "mul")
        for binomial in factors:
            total, count = match_binomial(binomial) or (ZERO, ZERO)
            if count is not PLACEHOLDER or PLACEHOLDER in total.symbols:
                continue
            match remove_factors(factors, binomial):
                case () if self.applied_rules.add_if_new("row", total):
                    branch.add_facts([branch.context.cite_lemma("binomial_row", total)], 0)
                case [power] if power.op == "pow" and PLACEHOLDER not in get_base(power).symbols:
                    self._add_lemma(branch, "binomial_theorem", 0, total, get_base(power))

    def _add_lemma(self, branch: Branch, name: str, generation: int, *values: Term) -> None:
        """Adds the lemma `name` at `values`, once."""
        if self.applied_rules.add_if_new(name, *map(normalize_term, values)):
            branch.add_derived(branch.context.cite_lemma(name, *values), generation)
