"""Powers with real exponents."""

from fractions import Fraction
from itertools import combinations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, make_number, make_op
from checker.prove.core.atoms import get_base, get_exponent, is_squared_norm, split_first_factor
from checker.prove.core.branch import Branch
from checker.prove.core.theory import Citation, Phase, Theory

MAX_REAL_POWERS = 6  # that are compared in pairs
MAX_ROOT_DEGREE = 12  # the largest numerator or denominator of an exponent that is reduced to a root


class RealPowerTheory(Theory):
    """a^r = exp(r log a) for a > 0; and, if a may be 0, the laws of powers that also hold there."""

    operators = ("pow",)
    required_lemmas = (
        *("real_power_positive", "real_power_nonnegative", "real_power_one", "real_power_half"),
        *("real_power_product", "real_power_power", "real_power_add"),
        *("real_power_monotone", "real_power_strictly_monotone", "real_power_ordered"),
    )
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        base, exponent = atom.args
        if exponent.sort == INT:
            return
        branch.add_fact(instantiate_axiom("power_real", atom.args), generation)
        if _has_positive_base(branch, atom):
            return
        branch.add_derived(instantiate_axiom("power_zero", atom.args), generation, splittable=False)
        for name in ("real_power_nonnegative", "real_power_positive", "real_power_one"):
            branch.add_derived(self.cite_lemma(branch, name, base, exponent), generation, splittable=False)
        for name, values in [*_decompose_base(base, exponent), *_decompose_exponent(base, exponent)]:
            branch.add_derived(self.cite_lemma(branch, name, *values), generation)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        if get_exponent(atom).sort == INT:
            return None
        return self.prove_sign_by_lemmas(branch, atom, ("real_power_positive", "real_power_nonnegative"))

    @override
    def propagate(self, branch: Branch) -> None:
        powers = [atom for atom in branch.get_closed_atoms("pow") if get_exponent(atom).sort != INT][:MAX_REAL_POWERS]
        for pair in combinations(powers, 2):
            if not all(_has_positive_base(branch, atom) for atom in pair) and self.applied_rules.add_if_new(
                "compare", *pair
            ):
                generation = branch.get_generation(*pair)
                for smaller, larger in (pair, pair[::-1]):
                    self._compare_powers(branch, smaller, larger, generation)

    def _compare_powers(self, branch: Branch, smaller: Term, larger: Term, generation: int) -> None:
        """Adds when `smaller` <= `larger`, if the two powers share their exponent or their base."""
        (base, exponent), (other_base, other_exponent) = smaller.args, larger.args
        if exponent is other_exponent:
            for name in ("real_power_monotone", "real_power_strictly_monotone"):
                branch.add_derived(self.cite_lemma(branch, name, base, other_base, exponent), generation)
        elif base is other_base:
            difference = normalize_term(other_exponent - exponent)
            for name, value in (("real_power_ordered", other_exponent), ("real_power_add", difference)):
                branch.add_derived(self.cite_lemma(branch, name, base, exponent, value), generation, splittable=False)


def _has_positive_base(branch: Branch, power: Term) -> bool:
    """Returns whether the base of `power` is known to be positive. Then exp and log give all its laws."""
    return bool(branch.signs.prove_literal("gt", expand_term(get_base(power))))


def _decompose_base(base: Term, exponent: Term) -> list[Citation]:
    """Returns the laws for `base`^`exponent` if the base is a product, a power, a root or a squared norm."""
    if base.op == "mul":
        return [("real_power_product", (*split_first_factor(base), exponent))]
    if base.op == "pow":
        return [("real_power_power", (*base.args, exponent))]
    if base.op == "sqrt":
        return [
            ("real_power_half", base.args),
            ("real_power_power", (*base.args, make_number(Fraction(1, 2)), exponent)),
        ]
    if is_squared_norm(base):
        return [("real_power_power", (make_op("norm", base.args[0]), make_number(2), exponent))]
    return []


def _decompose_exponent(base: Term, exponent: Term) -> list[Citation]:
    """Returns the laws for `base`^`exponent` if the exponent is a sum of positive terms, or a small fraction p/q.

    For a fraction they say that base^(p/q) = root^p and root^q = base, where root = base^(1/q).
    """
    if exponent.op != "number":
        summands = expand_term(exponent)
        if len(summands) < 2 or any(coefficient < 0 for coefficient in summands.values()):
            return []
        first = make_polynomial_term(dict([next(iter(summands.items()))]))
        return [("real_power_add", (base, first, exponent - first))]
    numerator, denominator = exponent.data.as_integer_ratio()
    if numerator < 0 or max(numerator, denominator) > MAX_ROOT_DEGREE:
        return []
    unit = make_number(Fraction(1, denominator))
    if numerator > 1:
        return [("real_power_power", (base, unit, make_number(numerator)))]
    root_law = ("real_power_power", (base, unit, make_number(denominator)))
    return [("real_power_half", (base,)), root_law] if denominator == 2 else [root_law]
