"""Powers with symbolic integer exponents."""

from itertools import combinations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import Term, make_op
from checker.logic.offsets import get_constant_offset
from checker.prove.core.atoms import (
    abstract_argument,
    get_argument,
    get_base,
    get_divisor,
    get_exponent,
    split_first_factor,
)
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, discharge_premises, split_conjunction
from checker.prove.core.theory import Phase, Theory

MAX_POWERS = 7  # that are decomposed and compared
MAX_EXPONENT_OFFSET = 6  # between two powers that are related by single multiplications

_SIGN_LEMMAS = ("power_positive", "power_nonnegative")
_BOUND_LEMMAS = ("power_nonnegative", "power_positive", "power_at_most_one", "power_at_least_one")


class IntegerPowerTheory(Theory):
    """The sign and bounds of a^n, the laws of exponents, and monotonicity in the base and in the exponent."""

    operators = ("pow",)
    required_lemmas = (
        *_BOUND_LEMMAS,
        *("bernoulli", "power_below_exp", "power_product", "power_inverse", "power_power", "power_add"),
        *("power_monotone", "power_ordered"),
    )
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if get_exponent(atom).sort != INT:
            return
        branch.add_derived(self.cite_lemma(branch, "bernoulli", *atom.args), generation + 1, splittable=False)
        generation = branch.atoms[atom]
        for name in _BOUND_LEMMAS:
            splittable = branch.strategy.speculative_instances and atom not in branch.derived_atoms
            branch.add_derived(self.cite_lemma(branch, name, *atom.args), generation, splittable)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        return self.prove_sign_by_lemmas(branch, atom, _SIGN_LEMMAS) if get_exponent(atom).sort == INT else None

    @override
    def propagate(self, branch: Branch) -> None:
        powers = [atom for atom in branch.get_closed_atoms("pow") if get_exponent(atom).sort == INT][:MAX_POWERS]
        as_exponentials = _needs_exponential_form(branch, powers)
        for atom in powers:
            if as_exponentials and self.applied_rules.add_if_new("exponential", atom):
                branch.add_fact(instantiate_axiom("power_real", atom.args), branch.atoms[atom], splittable=False)
            if (
                branch.analytic
                and branch.get_relevant_atoms("exp")
                and self.applied_rules.add_if_new("below exp", atom)
            ):
                lemma = self.cite_lemma(branch, "power_below_exp", *atom.args)
                branch.add_derived(lemma, branch.atoms[atom], splittable=False)
            if self.applied_rules.add_if_new("decompose", atom):
                self._decompose_base(branch, atom)
                self._decompose_exponent(branch, atom)
        for first, second in combinations(powers, 2):
            if self.applied_rules.add_if_new("compare", first, second):
                self._compare_powers(branch, first, second)

    def _decompose_base(self, branch: Branch, atom: Term) -> None:
        """Adds the law for `atom` if its base is a product, a root, an inverse or a power."""
        base, exponent = atom.args
        lemma = None
        if base.op == "mul":
            lemma = self.cite_lemma(branch, "power_product", *split_first_factor(base), exponent)
        elif base.op == "sqrt":
            lemma = self.cite_lemma(branch, "power_product", base, base, exponent)
        elif base.op == "div":
            lemma = self.cite_lemma(branch, "power_inverse", get_divisor(base), exponent)
        elif base.op == "pow" and get_exponent(base).sort == INT:
            lemma = self.cite_lemma(branch, "power_power", *base.args, exponent)
        branch.add_derived(lemma, branch.atoms[atom])
        if base.op == "sqrt" and (
            root := discharge_premises(instantiate_axiom("square_root", base.args), branch.signs.refute_formula)
        ):
            square = split_conjunction(root)[-1]
            if square.conclusion.op == "eq":
                equality = apply_congruence(base * base, get_argument(base), abstract_argument(atom, 0, REAL), square)
                branch.add_derived(equality, branch.atoms[atom])

    def _decompose_exponent(self, branch: Branch, atom: Term) -> None:
        """Adds the law for `atom` if its exponent has a small constant term, or is a sum of positive terms."""
        base, exponent = atom.args
        polynomial = expand_term(exponent)
        constant = int(polynomial.get((), 0))
        if constant:
            if abs(constant) <= MAX_EXPONENT_OFFSET and branch.strategy.speculative_instances:
                start = normalize_term(exponent - max(constant, 0))
                _add_successor_laws(branch, base, start, abs(constant), branch.atoms[atom])
        elif all(coefficient > 0 for coefficient in polynomial.values()) and sum(polynomial.values()) > 1:
            first = make_polynomial_term({next(iter(polynomial)): 1})
            branch.add_derived(self.cite_lemma(branch, "power_add", base, first, exponent - first), branch.atoms[atom])

    def _compare_powers(self, branch: Branch, first: Term, second: Term) -> None:
        """Relates the powers `first` and `second` if they share their exponent or their base."""
        generation = branch.get_generation(first, second)
        offset = get_constant_offset(get_exponent(first), get_exponent(second))
        for smaller, larger in ((first, second), (second, first)):
            (base, exponent), (other_base, other_exponent) = smaller.args, larger.args
            if exponent is other_exponent:
                branch.add_derived(self.cite_lemma(branch, "power_monotone", base, other_base, exponent), generation)
            elif base is other_base and offset is None:
                lemma = self.cite_lemma(branch, "power_ordered", base, exponent, other_exponent)
                branch.add_derived(lemma, generation, splittable=False)
                difference = normalize_term(other_exponent - exponent)
                speculates = branch.strategy.speculative_instances and not branch.is_auxiliary
                if speculates or make_op("pow", base, difference) in branch.atoms:
                    lemma = self.cite_lemma(branch, "power_add", base, exponent, difference)
                    branch.add_derived(lemma, generation, splittable=False)
        if get_base(first) is get_base(second) and offset is not None and abs(int(offset)) <= MAX_EXPONENT_OFFSET:
            base, exponent = (second if offset > 0 else first).args
            _add_successor_laws(branch, base, exponent, abs(int(offset)), generation)


def _needs_exponential_form(branch: Branch, powers: list[Term]) -> bool:
    """Returns whether `powers` should also be expressed by exp and log, in which unrelated powers are comparable."""
    if branch.get_closed_atoms("exp"):
        return True
    has_unrelated = any(
        get_base(first) is not get_base(second) and get_exponent(first) is not get_exponent(second)
        for first, second in combinations(powers, 2)
    )
    return branch.strategy.speculative_instances and (has_unrelated or bool(branch.get_relevant_atoms("log")))


def _add_successor_laws(branch: Branch, base: Term, exponent: Term, count: int, generation: int) -> None:
    """Adds a^(n + 1) = a a^n for a = `base` and `count` consecutive n, starting at `exponent`."""
    branch.add_derived([instantiate_axiom("power_next", [base, exponent + step]) for step in range(count)], generation)
