"""Powers whose exponents are sums."""

from itertools import permutations
from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, make_number, make_op
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import abstract_argument, get_base, get_exponent
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence
from checker.prove.core.formulas import get_left_side
from checker.prove.core.theory import Phase, Theory

MAX_POWERS = 4


class ExponentSumTheory(Theory):
    """a^S' = a^S a^t, where an equality says that the sum S' is the sum S plus its last term t."""

    operators = ("pow",)
    required_lemmas = ("power_add",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        powers = [
            atom
            for atom in branch.get_closed_atoms("pow")
            if get_exponent(atom).sort == INT and has_operator(get_exponent(atom), "sum")
        ]
        for larger, smaller in permutations(powers[:MAX_POWERS], 2):
            if get_base(larger) is get_base(smaller) and (larger, smaller) not in self.applied_rules:
                self._relate_powers(branch, larger, smaller)

    def _relate_powers(self, branch: Branch, larger: Term, smaller: Term) -> None:
        """Adds `larger` as `smaller` times a power, if an equality removes the sums between their exponents."""
        base, start, end = get_base(larger), get_exponent(smaller), get_exponent(larger)
        for equality in branch.get_equalities(lambda sort: sort == INT):
            for sign in (1, -1):
                increment = normalize_term(end - start - get_left_side(equality.conclusion) * sign)
                if has_operator(increment, "sum") or not branch.signs.prove_formula(
                    normalize_term(make_op("ge", increment, 0))
                ):
                    continue
                self.applied_rules.add((larger, smaller))
                oriented = combine_facts([], [(equality, make_number(sign))])
                facts: list[Proof | None] = [
                    apply_congruence(end, start + increment, abstract_argument(larger, 1, INT), oriented),
                    self.cite_lemma(branch, "power_add", base, start, increment),
                ]
                branch.add_derived(facts, branch.get_generation(larger, smaller))
                return
