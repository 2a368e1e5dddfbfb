"""Instantiates universal facts at the points of a method, with the interpolation inequality for smooth functions."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import BOOL, INT, Sort, get_spaces, is_vector
from checker.kernel.terms import Term, make_op, make_symbol, substitute_spaces
from checker.logic.destructors import get_bound_sort
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    combine_linearly,
    discharge_premises,
    generalize_proof,
    get_polynomial,
    is_constant_fact,
    refute_by_negation,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side, get_placeholder, open_universal
from checker.prove.rates.domain import ParameterDomain
from checker.refute.rates.tangents import (
    BASE,
    TARGET,
    TangentGap,
    collect_points,
    get_applications,
    get_function,
    match_tangent_gap,
)
from checker.theories.gradients import make_gradient_symbol

MAX_ITERATIONS = 6  # of a recurrence that is unrolled from a literal index
_INSTANCE_WORK = 15


def get_vector_universals(branch: Branch) -> list[Proof]:
    return [fact for fact in branch.universals if is_vector(get_bound_sort(fact.conclusion))]


def unroll_recurrences(branch: Branch, goal: Term) -> None:
    """Adds to `branch` its facts about all integers, at the indices that precede those in `goal`, and at those."""
    arguments = [argument for term in get_applications(goal) for argument in term.args[1:] if argument.sort == INT]
    indices = dict.fromkeys(arguments)
    for index in arguments:
        offset = expand_term(index).get((), 0)
        if offset <= MAX_ITERATIONS:
            indices |= dict.fromkeys(normalize_term(index - distance) for distance in range(1, int(offset) + 1))
    for universal in list(branch.universals):
        if get_bound_sort(universal.conclusion) == INT:
            for index in indices:
                instance = discharge_premises(instantiate_cached(universal, index), branch.signs.refute_formula)
                # A recurrence at the last index would only define a further point.
                if instance and all(
                    argument in indices
                    for term in get_applications(instance.conclusion)
                    if is_vector(term.sort)
                    for argument in term.args[1:]
                    if argument.sort == INT
                ):
                    branch.add_fact(instance, 1)


class _TangentBound(NamedTuple):
    """`proof` bounds f(target) - f(base) - <∇f(base), target - base> by `curvature`/2 ‖target - base‖²."""

    curvature: Term
    proof: Proof  # for all base and target

    def instantiate_at(self, base: Term, target: Term) -> Proof:
        return instantiate_cached(instantiate_cached(self.proof, base), target)


def _make_point_symbols(sort: Sort) -> tuple[Term, Term]:
    """Returns the counterparts of BASE and TARGET of the vector `sort`."""
    return make_symbol(BASE.name, sort), make_symbol(TARGET.name, sort)


def _generalize_pair(proof: Proof, sort: Sort) -> Proof:
    base, target = _make_point_symbols(sort)
    return generalize_proof(base, generalize_proof(target, proof))


def _match_gap_in_space(term: Term, sort: Sort) -> TangentGap | None:
    """Like `match_tangent_gap`, for the points of the vector `sort`, whose space is swapped with the plain one."""
    [space] = get_spaces(sort)
    names = frozendict({space: "", "": space})
    if not (gap := match_tangent_gap(substitute_spaces(term, names))):
        return None
    weights = {substitute_spaces(key, names): substitute_spaces(value, names) for key, value in gap.weights.items()}
    return TangentGap(weights, substitute_spaces(gap.curvature, names))


def _match_tangent_bound(universal: Proof) -> Iterator[tuple[Term, int, _TangentBound]]:
    """Yields a function, 1 for a lower or -1 for an upper bound, and the bound, for each one that `universal` has."""
    sort = get_bound_sort(universal.conclusion)
    for first, second in permutations(_make_point_symbols(sort)):
        inner = instantiate_cached(universal, first)
        if inner.conclusion.op != "forall" or get_bound_sort(inner.conclusion) != sort:
            return
        for part in split_conjunction(instantiate_cached(inner, second)):
            gap = _match_gap_in_space(get_left_side(part.conclusion), sort) if part.conclusion.op == "ge" else None
            if gap and len(gap.weights) == 1:
                [(function, weight)] = gap.weights.items()
                if weight.op == "number":
                    scaled = combine_linearly((1 / abs(Fraction(weight.data)), part))
                    bound = _TangentBound(normalize_term(-gap.curvature / weight), _generalize_pair(scaled, sort))
                    yield function, 1 if weight.data > 0 else -1, bound


class InstanceCollector:
    """Instantiates the facts of `branch` about all vectors, at the points at which its facts apply their functions."""

    def __init__(self, branch: Branch, domain: ParameterDomain) -> None:
        self._branch, self._domain = branch, domain
        self._universals = get_vector_universals(branch)
        self._bounds: dict[tuple[Term, int], _TangentBound] = {}  # by function, and 1 if lower or -1 if upper
        literals = [fact.conclusion for fact in branch.literals]
        universals = [fact.conclusion for fact in self._universals]
        self._points = collect_points(literals, universals)
        applications = get_applications(*literals, *universals)
        self._values = [term for term in applications if is_vector(term.sort) and not term.loose]

    def collect_instances(self) -> list[Proof]:
        """Returns the instances that are literals, and those of clauses whose premises are known."""
        instances = [fact for universal in self._interpolate() for fact in self._instantiate(universal)]
        known = {fact.conclusion: fact for fact in (*self._branch.literals, *instances)}

        def refute_premise(formula: Term) -> Proof | None:
            negation = known.get(normalize_term(make_op("not", formula)))
            return refute_by_negation(formula, negation) if negation else None

        conclusions = [discharge_premises(fact, refute_premise) for fact in instances]
        return [
            literal
            for fact in filter(None, conclusions)
            for instance in self._instantiate(fact)
            if (literal := discharge_premises(instance, refute_premise))
        ]

    def _instantiate(self, fact: Proof) -> Iterator[Proof]:
        """Yields the conjuncts of `fact`, with each leading quantifier over vectors instantiated at its points."""
        for part in split_conjunction(fact):
            if part.conclusion.op != "forall":
                yield part
            elif is_vector(get_bound_sort(part.conclusion)):
                for point in self._get_points(part.conclusion):
                    self._domain.budget.spend(_INSTANCE_WORK)
                    yield from self._instantiate(instantiate_cached(part, point))
                    if minimum := self._instantiate_at_minimum(part, point):
                        yield minimum

    def _get_points(self, universal: Term) -> list[Term]:
        """Returns the points of the functions that `universal` applies to its variable; all points if it has none."""
        variable = get_placeholder(universal)
        uses = [term for term in get_applications(open_universal(universal)) if variable in term.args[1:]]
        functions = list(map(get_function, uses)) or list(self._points)
        points = [point for function in functions for point in self._points.get(function, ())]
        if any(term.sort == BOOL for term in uses):  # a projection is a member of its set
            points += self._values
        return [point for point in dict.fromkeys(points) if point.sort == variable.sort]

    def _interpolate(self) -> list[Proof]:
        """Returns the universal facts, with the tangent bounds of each smooth function replaced by a stronger fact."""
        bounds = self._bounds
        functions: dict[Proof, Term] = {}
        for universal in self._universals:
            for function, sign, bound in _match_tangent_bound(universal):
                functions[universal] = function
                other = bounds.get((function, sign))
                if not other or self._domain.prove_inequality("ge", (bound.curvature - other.curvature) * sign):
                    bounds[function, sign] = bound
        upper_bounds = {function: bound for (function, sign), bound in bounds.items() if sign < 0}
        interpolations = {
            function: proofs
            for function, upper in upper_bounds.items()
            if (function, 1) in bounds and (proofs := self._prove_interpolation(function, bounds[function, 1], upper))
        }
        others = [universal for universal in self._universals if functions.get(universal) not in interpolations]
        return [*(proof for proofs in interpolations.values() for proof in proofs), *others]

    def _prove_interpolation(self, function: Term, lower: _TangentBound, upper: _TangentBound) -> list[Proof]:
        """Returns the interpolation conditions of `function`: `lower` and `upper` at the point where they are closest.

        If their curvatures are equal, the gradient is affine.
        """
        gradient, gap = make_gradient_symbol(function), upper.curvature - lower.curvature
        sort = get_bound_sort(lower.proof.conclusion)
        base, target = _make_point_symbols(sort)
        excess = gradient(target) - gradient(base) - lower.curvature * (target - base)

        def add_bounds_at(point: Term) -> Proof:
            return combine_linearly((1, lower.instantiate_at(base, point)), (1, upper.instantiate_at(target, point)))

        if self._domain.assume_inequality(gap):
            inequality = self._domain.normalize_fact(add_bounds_at(target - excess / gap))
            return [_generalize_pair(inequality, sort)] if inequality else []
        total = combine_linearly((1, add_bounds_at(target - excess)), (1, upper.instantiate_at(base, target)))
        equality = self._domain.prove_zero_vector(excess, total, self._domain.field.unit)
        return [_generalize_pair(equality, sort), lower.proof, upper.proof] if equality else []

    def _instantiate_at_minimum(self, universal: Proof, point: Term) -> Proof | None:
        """Returns the strongest consequence of `universal`, which bounds a function, and its tangent bound at `point`.

        Their sum is a quadratic in the variable, and is instantiated at its minimum. For example, a lower bound on a
        smooth function applies after a gradient step. If the minimum must be `point`, the result is that equality.
        """
        _, target = _make_point_symbols(point.sort)
        instance = instantiate_cached(universal, target)
        if instance.conclusion.op != "ge":
            return None
        calls = [term for term in get_applications(instance.conclusion) if target in term.symbols]
        weight = Fraction(get_polynomial(instance).get(tuple(calls), 0) if len(calls) == 1 else 0)
        if not weight or not (bound := self._bounds.get((get_function(calls[0]), -1 if weight > 0 else 1))):
            return None
        if get_bound_sort(bound.proof.conclusion) != point.sort:
            return None
        total = combine_linearly((1, instance), (abs(weight), bound.instantiate_at(point, target)))
        if is_constant_fact(total):
            return None
        square, remainder = split_by_atom(get_polynomial(total), make_op("inner", target, target))
        curvature = make_polynomial_term(square) * 2
        if not (positive := self._domain.prove_inequality("gt", curvature * 2)):
            return None
        slope = curvature * point  # the gradient of the quadratic at `point`
        for atom in get_atoms(remainder):
            if atom.op == "inner" and target in atom.args:
                [other] = (operand for operand in atom.args if operand is not target)
                slope += make_polynomial_term(split_by_atom(remainder, atom)[0]) * other
        minimum = instantiate_cached(generalize_proof(target, total), point - slope / curvature)
        if is_constant_fact(minimum):
            return None
        if is_constant_fact(positive):
            minimum = combine_linearly((normalize_term(curvature * 2).data, minimum))
        else:
            minimum = combine_facts([(1, [minimum, positive], ())], [])
        return self._domain.prove_zero_vector(slope, minimum, self._domain.field.unit) or minimum
