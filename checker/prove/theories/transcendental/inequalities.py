"""The inequalities of exp and log. They are numerous, so only the analytic stages add them."""

from functools import partial
from itertools import permutations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import ONE, ZERO, Term, make_number, make_op
from checker.logic.polynomials import get_atoms, has_integer_atoms
from checker.prove.core.atoms import abstract_argument, collect_atoms, get_argument, get_exponent, sort_by_coefficient
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, get_polynomial
from checker.prove.core.formulas import get_left_side, is_scalar_literal
from checker.prove.core.theory import Phase, Theory
from checker.prove.theories.transcendental.logarithms import FEW_LOGARITHMS, find_integer_factor
from checker.prove.theories.transcendental.numerals import prove_exp_bounds, prove_log_bounds

MAX_COMPARED_EXPONENTIALS = 6

# Only the first lemma of each operator is cited, unless the strategy is speculative.
_BOUND_LEMMAS = {
    "exp": ("exp_below_quadratic", "exp_above_quadratic", "exp_below_square", "exp_strictly_above_tangent"),
    "log": ("log_above_quadratic", "log_above_square", "log_strictly_below_tangent"),
}


class ExpLogInequalityTheory(Theory):
    """Tangents, chords, quadratic and rational bounds, and exp or log applied to both sides of a literal."""

    operators = ("exp", "log")
    required_lemmas = (
        *_BOUND_LEMMAS["exp"],
        *_BOUND_LEMMAS["log"],
        *("exp_tangent", "exp_monotone", "exp_chord"),
        *("log_tangent", "log_monotone", "log_strictly_monotone", "log_at_most", "log_at_least"),
    )
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        if not branch.analytic:
            return
        logarithms = branch.get_relevant_atoms("log")
        atoms = [
            atom for operator in ("log", "exp") for atom in branch.get_closed_atoms(operator, include_derived=True)
        ]
        for atom in atoms:
            is_relevant = atom in branch.active_atoms and branch.atoms[atom] < branch.round_number
            if is_relevant and self.applied_rules.add_if_new("bound", atom):
                self._bound_atom(branch, atom)
        self._merge_goal_exponentials(branch)
        if logarithms or (branch.get_relevant_atoms("pow") and branch.get_relevant_atoms("exp")):
            self._take_logarithms(branch)
        self._compare_exponentials(branch, logarithms)
        if _needs_exponentials(branch):
            self._exponentiate_goal(branch)

    def _bound_atom(self, branch: Branch, atom: Term) -> None:
        """Adds the bounds on the exponential or logarithm `atom` that do not involve other atoms."""
        argument, generation = get_argument(atom), branch.atoms[atom]
        speculative = branch.strategy.speculative_instances
        is_derived = atom in branch.derived_atoms
        if argument.op == "number":
            branch.add_derived(self._bound_constant(branch, atom), generation)
        elif atom.op == "exp":
            tangents = [
                instantiate_axiom("exp_taylor", [argument, ONE]),
                self.cite_lemma(branch, "exp_tangent", ZERO, argument),
            ]
            branch.add_derived(tangents, generation)
            if speculative and not is_derived:
                branch.add_derived(instantiate_axiom("exp_taylor", [argument, make_number(3)]), generation + 1)
        elif not is_derived or (
            argument.op not in ("exp", "pow") and len(branch.atoms_by_head["log"]) <= FEW_LOGARITHMS
        ):
            branch.add_derived(self.cite_lemma(branch, "log_tangent", argument), generation)
        if atom.op == "log" and (not is_derived or argument.op == "symbol") and _needs_exponentials(branch):
            branch.add_derived(instantiate_axiom("logarithm", [argument]), generation)
        if not is_derived and argument.op != "number":
            generation, names = branch.atoms[atom] + 1, _BOUND_LEMMAS[atom.op]
            for name in names if speculative else names[:1]:
                branch.add_derived(self.cite_lemma(branch, name, argument), generation, splittable=speculative)

    def _bound_constant(self, branch: Branch, atom: Term) -> list[Proof]:
        """Returns rational bounds on `atom`, the exponential of a number or a logarithm that is not decomposed."""
        value = get_argument(atom).data
        if atom.op == "exp":
            return prove_exp_bounds(branch.signs, value)
        if value <= 0 or find_integer_factor(value):
            return []
        return prove_log_bounds(branch.signs, value, partial(self.cite_lemma, branch))

    def _merge_goal_exponentials(self, branch: Branch) -> None:
        """Adds exp(a) exp(b) = exp(a + b) for each such product in the main goal literal."""
        for monomial in get_polynomial(branch.goal_literals[0]) if branch.goal_literals else ():
            exponents = [get_argument(atom) for atom in monomial if atom.op == "exp"]
            if len(exponents) == 2 and self.applied_rules.add_if_new("merge", *exponents):
                branch.add_fact(instantiate_axiom("exp_add", exponents), 0)

    def _take_logarithms(self, branch: Branch) -> None:
        """Derives log(a) >= log(b) from a >= b > 0, for two monomials with a power, exponential or logged factor."""
        logged = set(map(get_argument, branch.get_closed_atoms("log", include_derived=True)))
        for fact, generation in list(branch.literals.items()):
            if not is_scalar_literal(fact.conclusion, "ge", "gt", "eq") or ("logarithm", fact) in self.applied_rules:
                continue
            polynomial = get_polynomial(fact)
            if len(polynomial) != 2 or has_integer_atoms(polynomial) or not fact.conclusion.symbols:
                continue
            atoms = get_atoms(polynomial)
            if not any(
                atom in logged or (atom.op in ("exp", "pow") and generation < branch.round_number) for atom in atoms
            ):
                continue
            if any(atom.op == "log" or atom in branch.derived_atoms for atom in atoms):
                continue
            (lower, lower_weight), (upper, upper_weight) = sort_by_coefficient(polynomial)
            smaller, larger = make_polynomial_term({lower: -lower_weight}), make_polynomial_term({upper: upper_weight})
            if lower_weight < 0 < upper_weight and branch.signs.prove_literal("gt", expand_term(smaller)):
                self.applied_rules.add(("logarithm", fact))
                if fact.conclusion.op == "eq":
                    function = abstract_argument(make_op("log", smaller), 0, REAL)
                    branch.add_derived(apply_congruence(larger, smaller, function, fact), generation)
                else:
                    name = "log_strictly_monotone" if fact.conclusion.op == "gt" else "log_monotone"
                    branch.add_derived(self.cite_lemma(branch, name, smaller, larger), generation)

    def _compare_exponentials(self, branch: Branch, logarithms: list[Term]) -> None:
        """Adds tangents, monotonicity and chords for pairs of relevant exponentials, or those of `logarithms`."""
        relevant = branch.get_relevant_atoms("exp")
        atoms = [
            atom
            for atom in branch.get_closed_atoms("exp", include_derived=True)
            if atom in relevant or get_argument(atom) in logarithms
        ]
        for first, second in permutations(branch.sort_by_generation(atoms)[:MAX_COMPARED_EXPONENTIALS], 2):
            if not self.applied_rules.add_if_new("compare", first, second):
                continue
            left, right, generation = get_argument(first), get_argument(second), branch.get_generation(first, second)
            if not left.op == right.op == "log" or not _has_logarithm_lemmas(branch):
                branch.add_derived(self.cite_lemma(branch, "exp_tangent", left, right), generation + 1)
                splittable = branch.strategy.speculative_instances and generation == 0
                branch.add_derived(self.cite_lemma(branch, "exp_monotone", left, right), generation, splittable)
            if ratio := next(
                (atom for atom in get_atoms(expand_term(left)) if normalize_term(atom * right) is left), None
            ):
                branch.add_derived(self.cite_lemma(branch, "exp_chord", ratio, right), generation + 1, splittable=False)

    def _exponentiate_goal(self, branch: Branch) -> None:
        """Adds exp(p) >= 1 + p for each goal literal whose polynomial p has a logarithm as a term."""
        for fact in branch.goal_literals:
            has_logarithm = any(len(monomial) == 1 and monomial[0].op == "log" for monomial in get_polynomial(fact))
            if has_logarithm and self.applied_rules.add_if_new("exponentiate", fact):
                branch.add_derived(instantiate_axiom("exp_taylor", [get_left_side(fact.conclusion), ONE]), 0)


def _has_logarithm_lemmas(branch: Branch) -> bool:
    """Returns False while the library's own lemmas about logarithms are being proved."""
    return "log_concave" in branch.context.lemmas


def _needs_exponentials(branch: Branch) -> bool:
    """Returns whether logarithms should be related to exponentials, and not only to each other."""
    atoms = (atom for fact in branch.goal_literals for atom in collect_atoms(fact.conclusion))
    has_exponential = any(atom.op == "exp" or (atom.op == "pow" and get_exponent(atom).sort != INT) for atom in atoms)
    return has_exponential or not _has_logarithm_lemmas(branch) or branch.strategy.exhaustive
