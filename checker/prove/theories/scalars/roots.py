"""Square roots."""

import math
from fractions import Fraction
from itertools import combinations
from typing import override

from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.terms import Term
from checker.prove.core.atoms import get_argument
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import prove_square_nonnegative
from checker.prove.core.theory import Phase, Theory

MAX_COMPARED_ROOTS = 4
_APPROXIMATION_SCALE = 10**4  # the root of a number is approximated to this fraction


class RootTheory(Theory):
    """The square and the sign of a root, rational bounds on the root of a number, and monotonicity."""

    operators = ("sqrt",)
    required_lemmas = ("sqrt_monotone",)
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        branch.add_derived(instantiate_axiom("square_root", atom.args), generation)
        radicand = get_argument(atom)
        if radicand.op == "number" and radicand.data > 0:
            branch.add_derived(_prove_rational_bounds(branch, atom, Fraction(radicand.data)), generation + 1)

    @override
    def propagate(self, branch: Branch) -> None:
        for first, second in combinations(branch.get_closed_atoms("sqrt")[:MAX_COMPARED_ROOTS], 2):
            if self.applied_rules.add_if_new("compare", first, second):
                branch.add_derived(prove_square_nonnegative(first - second), branch.get_generation(first, second) + 1)
                for smaller, larger in ((first, second), (second, first)):
                    lemma = self.cite_lemma(branch, "sqrt_monotone", *smaller.args, *larger.args)
                    branch.add_derived(lemma, branch.get_generation(first, second), splittable=False)


def _prove_rational_bounds(branch: Branch, root: Term, radicand: Fraction) -> list[Proof]:
    """Returns (r - q)² >= 0 and r (r - q)² >= 0 for r = `root` and a nearby rational q. They bound r on both sides."""
    numerator, denominator = radicand.as_integer_ratio()
    approximation = Fraction(
        math.isqrt(numerator * denominator * _APPROXIMATION_SCALE**2), denominator * _APPROXIMATION_SCALE
    )
    if not (nonnegative := branch.signs.prove_literal("ge", {(root,): 1})):
        return []
    error = root - approximation
    return [prove_square_nonnegative(error), combine_facts([(1, [nonnegative], (error,))], [])]
