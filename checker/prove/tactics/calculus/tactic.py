"""Reduces a goal of the search to an inequality between real variables on a cell, and proves that by calculus."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice

from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Monomial, make_polynomial_term
from checker.kernel.rules import (
    Proof,
    assume_formula,
    discharge_negation,
    eliminate_disjunction,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.sorts import REAL
from checker.kernel.terms import (
    FALSE,
    ONE,
    ZERO,
    Term,
    join_terms,
    make_number,
    make_op,
    make_symbol,
)
from checker.logic.destructors import get_body, get_conjuncts
from checker.logic.polynomials import get_atoms, remove_factors
from checker.logic.traversal import find_subterms
from checker.prove.core.branch import Branch
from checker.prove.core.context import Task
from checker.prove.core.derived_rules import (
    combine_linearly,
    get_polynomial,
)
from checker.prove.core.formulas import INEQUALITIES, get_left_side, is_scalar_literal, match_linear
from checker.prove.core.saturation import saturate_round
from checker.prove.tactics.calculus.cells import SIDES, Bound, Cell, Interval
from checker.prove.tactics.calculus.goals import InequalityProver
from checker.prove.tactics.calculus.methods import select_methods
from checker.prove.tactics.calculus.variables import Refuter, instantiate_cell
from checker.prove.tactics.search import ProofSearch, decompose_negated_goal

MAX_VARIABLES = 6
_INTERPRETED_OPERATORS = ("exp", "log", "sqrt", "pow", "div", "max")
_MAX_ABSTRACTIONS = 3
_MAX_BOUND_CANDIDATES = 12
_MAX_DISEQUALITIES = 2
_MAX_CHAINED_FACTS = 3
_RECENT_FACT_COUNT = 3
# The first of these ranges on which an inequality holds at the samples is tried, if no fact states a sufficient one.
_COMMON_RANGES = (
    *((None, upper) for upper in (3, 2, 1)),
    (-1, None),
    (-1, 1),
    (Fraction(-1, 2), None),
    (None, Fraction(1, 2)),
    (Fraction(-1, 2), Fraction(1, 2)),
    (0, None),
    *((0, upper) for upper in (3, 2, 1, Fraction(1, 2))),
    (None, 0),
)
_DERIVED_BOUNDS_SHARE = 0.3
_CELL_SHARE = 0.8  # of the remaining work


class Abstraction:
    """Replaces by real variables the product `factors`, if it is not empty, and then every uninterpreted atom."""

    def __init__(self, factors: Monomial = ()) -> None:
        self._factors = factors
        self.variables: dict[Term, Term] = {}  # by the terms that they stand for

    @property
    def values(self) -> dict[Term, Term]:
        return {variable: value for value, variable in self.variables.items()}

    def abstract_term(self, term: Term) -> Term:
        """Returns the normal scalar `term` over the variables, and adds those that it needs."""
        summands = []
        for monomial, coefficient in expand_term(term).items():
            factors, remaining = [make_number(coefficient)], monomial
            while self._factors and Counter(self._factors) <= Counter(remaining):
                factors.append(self._get_variable(make_polynomial_term({self._factors: 1})))
                remaining = remove_factors(remaining, *self._factors)
            for atom in remaining:
                if atom.op in _INTERPRETED_OPERATORS:
                    factors.append(make_op(atom.op, *map(self.abstract_term, atom.args)))
                else:
                    factors.append(self._get_variable(atom))
            summands.append(join_terms("mul", factors, ONE))
        return normalize_term(join_terms("add", summands, ZERO))

    def abstract_fact(self, fact: Proof) -> Term | None:
        """Returns the left side of the literal `fact` over the existing variables, or None if it needs others."""
        known = dict(self.variables)
        term = self.abstract_term(get_left_side(fact.conclusion))
        has_new_variable = len(self.variables) > len(known)
        self.variables = known
        return None if has_new_variable else term

    def _get_variable(self, value: Term) -> Term:
        return self.variables.setdefault(value, make_symbol(f"x#{len(self.variables)}", REAL))


def is_calculus_task(task: Task) -> bool:
    """Returns whether the goal of `task` is a scalar inequality, and it or a cited or recent fact is transcendental."""
    conclusion = _get_conclusion(task.goal)
    if not is_scalar_literal(conclusion, *INEQUALITIES):
        return False
    labels = task.hinted_labels
    facts = [fact for fact in task.facts if fact.origin.label in labels] + list(task.facts[-_RECENT_FACT_COUNT:])
    literals = [conclusion]
    for fact in facts:
        with suppress(SizeLimitError):  # the search ignores such a fact
            literals += get_conjuncts(normalize_term(fact.formula))
    return any(
        is_scalar_literal(literal, "eq", *INEQUALITIES) and _has_transcendental_atom(get_left_side(literal))
        for literal in literals
    )


def _get_conclusion(goal: Term) -> Term:
    """Returns the normal `goal` without its universal quantifiers and premises. It may have loose indices."""
    while goal.op in ("forall", "or"):
        goal = get_body(goal.args[0]) if goal.op == "forall" else goal.args[-1]
    return goal


def _has_transcendental_atom(term: Term) -> bool:
    """Returns whether `term` has exp, log or a power that is not inside an uninterpreted atom."""
    atoms = [atom for atom in get_atoms(expand_term(term)) if atom.op in _INTERPRETED_OPERATORS]
    return any(atom.op in ("exp", "log", "pow") or any(map(_has_transcendental_atom, atom.args)) for atom in atoms)


def prove_by_calculus(search: ProofSearch, branch: Branch, goal: Term) -> Proof | None:
    """Returns a proof of `goal`, an inequality under quantifiers and premises, from bounds in `branch`; or None."""
    branch, negated_goal = branch.fork(), assume_formula(negate_formula(goal))
    while negated_goal.conclusion.op in ("exists", "and"):
        negated_goal = decompose_negated_goal(branch, negated_goal)
    if negated_goal.conclusion.op not in INEQUALITIES:
        return None
    literal, sign_branch = negate_formula(negated_goal.conclusion), branch.fork()
    sign_branch.restrict_to_signs()
    sign_branch.focus_on_goal(literal)
    saturate_round(sign_branch, 1)
    inequalities = _chain_with_facts(sign_branch, negated_goal)
    refutations = (_refute_inequality(sign_branch, inequality) for inequality in inequalities)
    if refutation := sign_branch.refutation or next(filter(None, refutations), None):
        return discharge_negation(goal, branch.discharge_witnesses(sign_branch.discharge_witnesses(refutation)))
    derive = partial(_prove_with_derived_bounds, search, branch, literal)
    proof = branch.context.run_subsearch(None, _DERIVED_BOUNDS_SHARE, derive)
    return proof and discharge_negation(goal, branch.discharge_witnesses(resolve_opposites(proof, negated_goal)))


def refute_summand(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation by calculus of the negated goal of a termwise comparison, or None."""
    if not (branch.scope_indices or branch.scope_outcomes) or not branch.goal_literals:
        return None
    negated_goal = branch.goal_literals[0]
    if negated_goal.conclusion.op not in INEQUALITIES or not branch.applied_rules.add_if_new("calculus", negated_goal):
        return None
    return _refute_inequality(branch, negated_goal)


def _chain_with_facts(branch: Branch, inequality: Proof) -> Iterator[Proof]:
    """Yields `inequality`, and then its sums with multiples of facts of `branch` that cancel one of its monomials."""
    yield inequality
    polynomial, lemmas = get_polynomial(inequality), branch.context.cited_lemmas.keys()
    chained = []
    for fact in sorted(branch.literals, key=branch.literals.__getitem__):
        if not is_scalar_literal(fact.conclusion, "eq", *INEQUALITIES) or fact.hypotheses <= lemmas:
            continue
        other = get_polynomial(fact)
        if len(other) - (() in other) < 2:  # a numeric bound, which the cell has
            continue
        weights = (
            -Fraction(polynomial[monomial], other[monomial])
            for monomial in other
            if monomial and monomial in polynomial
        )
        if weight := next((weight for weight in weights if weight > 0 or fact.conclusion.op == "eq"), None):
            chained.append((weight, fact))
    for weighted_fact in chained[:_MAX_CHAINED_FACTS]:
        yield combine_linearly((1, inequality), weighted_fact)


def _refute_inequality(branch: Branch, inequality: Proof) -> Proof | None:
    """Returns a proof of false from `inequality` if calculus proves its negation, and otherwise None."""
    literal = negate_formula(inequality.conclusion)
    if literal.op not in INEQUALITIES or not _has_transcendental_atom(get_left_side(literal)):
        return None
    disequalities = [fact for fact in branch.signs.disequalities if fact.conclusion.symbols <= literal.symbols]
    proof = _prove_literal(branch, literal, disequalities[:_MAX_DISEQUALITIES])
    return resolve_opposites(proof, inequality) if proof and proof.conclusion is not FALSE else proof


def _prove_literal(branch: Branch, literal: Term, disequalities: list[Proof]) -> Proof | None:
    """Returns a proof of the inequality `literal`, directly or by the two signs of each of `disequalities`; or None."""
    left_side = get_left_side(literal)
    for abstraction, term in islice(_find_abstractions(left_side), _MAX_ABSTRACTIONS):
        for cell in _find_cells(branch, abstraction):
            search = partial(_prove_on_cell, branch, literal, abstraction, term, cell, branch.signs.refute_formula)
            if proof := branch.context.run_subsearch(
                f"calculus in {len(cell.intervals)} variables", _CELL_SHARE, search
            ):
                return proof
    if not disequalities:
        return None
    disequality, *others = disequalities
    trichotomy = instantiate_axiom("trichotomy", [get_left_side(disequality.conclusion)])
    *signs, is_zero = map(assume_formula, trichotomy.conclusion.args)
    cases = []
    for sign in signs:
        case = branch.fork()
        case.add_fact(sign, 0)
        case.propagate_clauses()
        if not (proof := case.refutation or _prove_literal(case, literal, others)):
            return None
        cases.append(proof)
    return eliminate_disjunction(trichotomy, [*cases, resolve_opposites(is_zero, disequality)])


def _find_abstractions(term: Term) -> Iterator[tuple[Abstraction, Term]]:
    """Yields abstractions of `term`, with their results. Those of a product come first, if they save a variable."""
    plain = Abstraction()
    plain_term = plain.abstract_term(term)
    arguments = [expand_term(atom.args[0]) for atom in find_subterms(term, "exp", "log", "pow") if not atom.loose]
    products = dict.fromkeys(monomial for argument in arguments for monomial in argument if len(monomial) > 1)
    for factors in products:
        abstraction = Abstraction(factors)
        abstract_term = abstraction.abstract_term(term)
        if len(abstraction.variables) < min(len(plain.variables), MAX_VARIABLES + 1):
            yield abstraction, abstract_term
    if len(plain.variables) <= MAX_VARIABLES:
        yield plain, plain_term


def _find_cells(branch: Branch, abstraction: Abstraction) -> Iterator[Cell]:
    """Yields cells that contain the values of `abstraction`: a box, and then those where variables bound others."""
    facts = [fact for fact in branch.literals if is_scalar_literal(fact.conclusion, *INEQUALITIES)]
    box = [_find_numeric_interval(branch, facts, *item) for item in abstraction.values.items()]
    relations = [
        (term, fact.conclusion.op == "gt")
        for fact in facts
        if not fact.hypotheses <= branch.context.cited_lemmas.keys() and (term := abstraction.abstract_fact(fact))
    ]
    cells = [Cell(tuple(box))]
    for order in (box, box[::-1]):
        intervals: list[Interval] = []
        for interval in order:
            earlier = {other.variable for other in intervals}
            bounded = interval
            for term, strict in relations:
                if form := match_linear(term, interval.variable):
                    value = normalize_term(make_polynomial_term(form.offset) / -form.slope)
                    if value.op != "number" and value.symbols <= earlier:
                        bounded = bounded.replace_bound(1 if form.slope > 0 else -1, Bound(value, strict))
            intervals.append(bounded)
        if intervals != order:
            cells.append(Cell(tuple(intervals)))
    yield from dict.fromkeys(cells)


def _find_numeric_interval(branch: Branch, facts: list[Proof], variable: Term, value: Term) -> Interval:
    """Returns the range of `variable` by the tightest numbers that the signs of `branch` show to bound `value`."""
    candidates = dict.fromkeys(map(Fraction, (0, 1, -1)))
    for polynomial in (get_polynomial(fact) for fact in facts if not fact.conclusion.symbols.isdisjoint(value.symbols)):
        if len(polynomial) == 2 and () in polynomial:
            [slope] = [coefficient for monomial, coefficient in polynomial.items() if monomial]
            candidates |= dict.fromkeys([Fraction(polynomial[()], slope), -Fraction(polynomial[()], slope)])
    interval, numbers = Interval(variable), sorted(islice(candidates, _MAX_BOUND_CANDIDATES))
    for side in SIDES:
        bounds = (Bound(make_number(number), strict) for number in numbers[::-side] for strict in (True, False))
        for bound in bounds:
            if branch.signs.prove_literal("gt" if bound.strict else "ge", expand_term((value - bound.value) * side)):
                interval = interval.replace_bound(side, bound)
                break
    return interval


def _prove_on_cell(
    branch: Branch, literal: Term, abstraction: Abstraction, term: Term, cell: Cell, refute: Refuter
) -> Proof | None:
    """Returns a proof of `literal`, which `abstraction` turns into `term`, from a proof on `cell`; or None.

    `refute` must show that the values of `abstraction` are in `cell`.
    """
    result = InequalityProver(branch, select_methods).prove_inequality(expand_term(term), literal.op == "gt", cell)
    return instantiate_cell(result.proof, cell, abstraction.values, literal, refute) if result else None


def _prove_with_derived_bounds(search: ProofSearch, branch: Branch, literal: Term) -> Proof | None:
    """Returns a proof of `literal` in one product, from bounds on that product that `search` proves; or None."""
    if not _has_transcendental_atom(get_left_side(literal)):
        return None
    for abstraction, term in islice(_find_abstractions(get_left_side(literal)), 1):
        if len(abstraction.variables) != 1:
            return None
        [(value, variable)] = abstraction.variables.items()
        if value.op != "mul":
            return None
        for lower, upper in _COMMON_RANGES:
            closed, opened = (
                Cell(
                    (
                        Interval(
                            variable,
                            *(None if end is None else Bound(make_number(end), strict) for end in (lower, upper)),
                        ),
                    )
                )
                for strict in (False, True)
            )
            if (
                closed.estimate_sign(expand_term(term)) == 1
                and closed.sample_polynomial(expand_term(term)).is_mostly_defined
            ):
                refute = partial(search.refute_formula, branch, split_depth=1)
                proofs = (_prove_on_cell(branch, literal, abstraction, term, cell, refute) for cell in (closed, opened))
                return next(filter(None, proofs), None)
    return None
