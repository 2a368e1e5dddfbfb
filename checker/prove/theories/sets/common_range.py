"""Brings sums or products over different ranges to one range, -h..h, in which they are compared term by term."""

from collections.abc import Iterable, Sequence
from itertools import permutations

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Multiple, Proof, combine_facts
from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, Term, abstract_symbols, apply_lambda, make_between, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts
from checker.logic.offsets import get_constant_offset
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import collect_atoms, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import (
    combine_linearly,
    discharge_premises,
    refute_by_negation,
    refute_existential,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side, match_linear
from checker.prove.theories.sets.cases import CaseProver, enter_index_scope, prove_by_signs, refute_by_cases
from checker.prove.theories.sets.membership import add_membership_facts, has_membership

MAX_POINTS = 3
PLACEHOLDER = make_symbol("#k", INT)  # stands for the index of a term

type WeightedSums = dict[Term, Polynomial]  # each sum with its coefficient


class CommonRange:
    """A range -h..h, for a fresh h, that contains given limits and points. No search sees h or its bounds."""

    def __init__(self, branch: Branch, atoms: Iterable[Term], points: Sequence[Term]) -> None:
        """The range contains those of the sums or products `atoms`, and the integers `points`."""
        self._branch, self._witnesses = branch, branch.fork()
        ranges = [*map(get_limits, atoms), *((point, point) for point in points)]
        first, *others = dict.fromkeys(normalize_term(limit) for lower, upper in ranges for limit in (-lower, upper))
        bounds: list[Proof] = []
        self.radius = first
        for limit in others or [first + 1]:
            existence = branch.context.cite_lemma("common_bound", self.radius, limit)
            assert existence
            above_radius, above_limit = split_conjunction(self._witnesses.name_witness(existence))
            bounds = [combine_linearly((1, bound), (1, above_radius)) for bound in bounds] or [above_radius]
            bounds.append(above_limit)
            self.radius = self._witnesses.witnesses[-1].name
        self._bounds = {negate_formula(bound.conclusion): bound for bound in bounds}

    def cite_lemma(self, name: str, *values: Term, prove_case: CaseProver = prove_by_signs) -> Proof | None:
        """Returns the conclusion of the lemma `name` at `values`, or None if `prove_case` fails on its terms."""

        def refute_disjunct(disjunct: Term) -> Proof | None:
            if disjunct in self._bounds:
                return refute_by_negation(disjunct, self._bounds[disjunct])
            if disjunct.op != "exists":
                return None
            scope = enter_index_scope(self._branch)
            index = scope.scope_indices[-1]
            *_, violation = get_conjuncts(normalize_term(instantiate_binder(disjunct, index)))
            if self.radius in violation.symbols:
                return None
            refutation = refute_by_cases(scope, violation, prove_case)
            return refutation and refute_existential(disjunct, index, refutation)

        lemma = self._branch.context.cite_lemma(name, *values)
        return lemma and discharge_premises(lemma, refute_disjunct)

    def cite_over_range(self, name: str, *values: Term, prove_case: CaseProver = prove_by_signs) -> Proof | None:
        """Like `cite_lemma`, for a lemma whose first variables are the limits of this range."""
        return self.cite_lemma(name, -self.radius, self.radius, *values, prove_case=prove_case)

    def widen_atom(self, atom: Term) -> tuple[Term, Proof]:
        """Returns a term at PLACEHOLDER, and a proof that its sum or product over this range is `atom`."""
        lower, upper, function = atom.args
        is_in_range, term = make_between(lower, PLACEHOLDER, upper), apply_lambda(function, PLACEHOLDER)
        equality = self.cite_lemma(f"{atom.op}_widen", lower, upper, self.radius, function)
        assert equality
        return make_op("mask", is_in_range, term) if atom.op == "sum" else make_op("if", is_in_range, term, 1), equality

    def remove_point(self, operator: str, term: Term, point: Term) -> tuple[Term, Proof]:
        """Returns `term` with a neutral value at `point`, and how the two sums or products over this range relate."""
        is_other = make_op("ne", PLACEHOLDER, point)
        equality = self.cite_over_range(f"{operator}_remove", point, abstract_index(term))
        assert equality
        return make_op("mask", is_other, term) if operator == "sum" else make_op("if", is_other, term, 1), equality

    def discharge_radius(self, proof: Proof) -> Proof:
        """Returns `proof`, whose conclusion does not have h, without its hypotheses about h."""
        return self._witnesses.discharge_witnesses(proof)


def abstract_index(term: Term) -> Term:
    """Returns `term` as a function of PLACEHOLDER."""
    return abstract_symbols([PLACEHOLDER], term)


def compare_sums(
    branch: Branch,
    relation: str,
    sums: WeightedSums,
    points: Sequence[Term] = (),
    prove_case: CaseProver = prove_by_signs,
) -> Proof | None:
    """Returns that the total of `sums`, less its terms at `points`, has the `relation` (ge or eq) to 0; or None.

    `prove_case` proves that of the term at any other index, in each case of its memberships.
    """
    common = CommonRange(branch, sums, points)
    terms: list[Term] = []
    multiples: list[Multiple] = []
    for atom, coefficient in sums.items():
        term, equality = common.widen_atom(atom)
        terms.append(make_polynomial_term(coefficient) * term)
        multiples.append((equality, make_polynomial_term(coefficient)))
    summand = normalize_term(make_op("add", 0, *terms))
    for point in points:
        summand, equality = common.remove_point("sum", summand, point)
        multiples.append((equality, ONE))
    name = "sum_zero" if relation == "eq" else "sum_nonnegative"
    total = common.cite_over_range(name, abstract_index(summand), prove_case=prove_case)
    if not total or total.conclusion.op != relation:
        return None
    multiples = [(equality, factor) for equality, factor in multiples if equality.conclusion.op == "eq"]
    if relation == "eq":
        return common.discharge_radius(combine_facts([], [(total, ONE), *multiples]))
    return common.discharge_radius(combine_facts([(1, [total], ())], multiples))


def find_points(branch: Branch, atoms: Sequence[Term]) -> list[Term]:
    """Returns the single indices at which the sets of the sums or products `atoms` may differ.

    They are the listed members, in `atoms` or in the facts about their sets, and the limits that exceed another by 1.
    """
    scope = enter_index_scope(branch)
    index = scope.scope_indices[-1]
    terms = [normalize_term(instantiate_binder(atom, index)) for atom in atoms]
    tests = [atom.args[0] for term in terms for atom in collect_atoms(term) if atom.op == "if" and not atom.loose]
    add_membership_facts(scope, tests)
    formulas = [*tests, *(fact for fact in scope.signs.facts if index in fact.symbols and has_membership(fact))]
    literals = [literal for formula in formulas for literal in find_subterms(formula, "eq", "ne")]
    points = [point for literal in literals if (point := solve_for_index(literal, index))]
    for (lower, upper), (other_lower, other_upper) in permutations(dict.fromkeys(map(get_limits, atoms)), 2):
        points += [upper] * (get_constant_offset(upper, other_upper) == 1)
        points += [lower] * (get_constant_offset(other_lower, lower) == 1 and upper is other_upper)
    return list(dict.fromkeys(points))[:MAX_POINTS]


def solve_for_index(literal: Term, index: Term) -> Term | None:
    """Returns the integer with which the normal `literal` compares `index`, or None."""
    form = match_linear(get_left_side(literal), index)
    value = make_polynomial_term(scale_polynomial(form.offset, -form.slope)) if form and form.slope in (1, -1) else None
    return value if value and value.sort == INT else None
