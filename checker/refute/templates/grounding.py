"""Grounding: under a template, a constraint becomes a quantifier-free formula in scalar unknowns."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import combinations, compress
from typing import NamedTuple

from checker.evaluate import Evaluator, UndecidedError, matrices, probability, scalars
from checker.evaluate.derivatives import iter_lines, try_unfolding
from checker.evaluate.evaluator import Environment, Value
from checker.evaluate.scalars import Scalar, Truth
from checker.evaluate.witness import get_index_positions, get_result_sort, is_builtin_symbol
from checker.kernel.errors import RuleError, SizeLimitError
from checker.kernel.normal import normalize_term
from checker.kernel.operators import BIG_OPERATORS
from checker.kernel.sorts import BOOL, OUTCOME_SORT, PARTITION, REAL, Arrow
from checker.kernel.terms import (
    FALSE,
    ONE,
    TRUE,
    Term,
    abstract_symbols,
    make_bound_variable,
    make_op,
    make_symbol,
    shift_indices,
)
from checker.logic.destructors import QUANTIFIERS, get_body, get_conjuncts, get_head
from checker.logic.traversal import find_subterms, has_operator
from checker.refute.constraints import (
    ATOMIC_NOTIONS,
    IMPLICIT_NOTIONS,
    find_endless_symbols,
    find_named_spaces,
    has_continuous_quantifier,
    has_notion,
    is_finite_set,
    is_random_symbol,
)
from checker.refute.templates.cells import (
    CELLS,
    COEFFICIENTS,
    Component,
    collect_cells,
    find_nested_unknowns,
    get_argument_dimensions,
    make_cell,
    make_family_lambda,
)
from checker.refute.templates.families import CORNER_FAMILIES, Family
from checker.refute.templates.quantifiers import join_formulas, remove_quantifiers
from checker.refute.templates.template import BLOCK_SIZE, ModelTemplate
from checker.refute.templates.trees import BRANCH_PROBABILITY, Entry, Tree, are_independent, make_labels
from checker.solvers.budget import WorkBudget
from checker.theories.companions import get_owner
from checker.theories.notions import match_notion
from checker.theories.probability import FILTRATION

# The limit on the evaluator's operations for one constraint.
BASE_EVALUATION_LIMIT = 40_000
EVALUATION_LIMIT_PER_FIXED_COORDINATE = 50

# The work that is charged for one constraint.
CONSTRAINT_WORK = 30
OPERATION_WORK = 5
SAMPLED_QUANTIFIER_WORK = 3000
MAX_OVERDRAFT = 20_000  # of the budget, to finish a template that has been started

# The instances of an unbounded integer quantifier.
FIRST_SAMPLED_INDEX = -2  # if it has no lower limit
DISTANT_INDEX = 1000

_OFFSET = make_symbol("?offset", REAL)


class _Grounding(NamedTuple):
    """A ground `formula`, and the `work` that computing it costs."""

    formula: Term
    work: int


_GROUNDING_CACHE: dict[Hashable, _Grounding] = {}


def ground_constraints(constraints: Sequence[Term], template: ModelTemplate, budget: WorkBudget) -> list[Term] | None:
    """Returns comparisons and disjunctions in scalar unknowns that approximate `constraints` under `template`.

    Returns None if a constraint is false or cannot be evaluated, or if `budget` is overdrawn by `MAX_OVERDRAFT`.
    """
    fixed = template.fixed
    cache = {} if fixed.entries else _GROUNDING_CACHE  # fixed entries are not part of the key
    template_key = (
        fixed.dimension,
        template.eventually_constant,
        tuple(template.recurrences),
        template.horizon,
        template.set_bound,
        template.has_sparse_matrices,
    )
    formulas: list[Term] = template.tree.make_constraints() if template.tree else []
    # Those with no continuous quantifier come first, since they are cheap and may already exclude the template.
    # Most trees are excluded by the goal, which is last.
    ordered = sorted(constraints[::-1] if template.tree else constraints, key=has_continuous_quantifier)
    for constraint in ordered:
        symbol_choices = frozenset(
            (symbol, fixed.values.get(symbol), template.families.get(get_owner(symbol)))
            for symbol in constraint.symbols
        )
        dimensions = tuple(map(fixed.get_dimension, sorted(find_named_spaces(constraint))))
        tree = template.tree if template.tree and any(map(is_random_symbol, constraint.symbols)) else None
        key = constraint, template_key, symbol_choices, dimensions, tree
        if key not in cache:
            cache[key] = _ground_constraint(constraint, template)
        formula, work = cache[key]
        budget.charge_once(key, work)
        if formula is FALSE or budget.remaining < -MAX_OVERDRAFT:
            return None
        if formula is not TRUE:
            formulas += get_conjuncts(formula)
    return list(dict.fromkeys([*formulas, *_make_congruence_constraints(formulas)]))


def _ground_constraint(constraint: Term, template: ModelTemplate) -> _Grounding:
    """Returns the grounding of `constraint` under `template`. Its formula is `false` if a limit is exceeded."""
    evaluator = GroundingEvaluator(template, constraint)
    evaluation_limit = evaluator.remaining_work
    try:
        formula = scalars.make_value_term(evaluator.compute_value(constraint))
        quantifier_free = remove_quantifiers(formula, True)
    except UndecidedError, SizeLimitError:
        return _Grounding(FALSE, OPERATION_WORK * (evaluation_limit - evaluator.remaining_work))
    work = CONSTRAINT_WORK + OPERATION_WORK * (evaluation_limit - evaluator.remaining_work)
    if has_continuous_quantifier(constraint):
        work += SAMPLED_QUANTIFIER_WORK * len(list(find_subterms(formula, *QUANTIFIERS)))
    return _Grounding(quantifier_free, work)


def _make_congruence_constraints(formulas: Sequence[Term]) -> Iterator[Term]:
    """Yields Ackermann's constraints for the cells of `formulas`: a table has equal values at equal arguments."""
    groups: dict[tuple[Term, Component], list[Term]] = {}
    for unknown in collect_cells(formulas):
        source, arguments, component = CELLS[unknown]
        if (
            isinstance(source.sort, Arrow)
            and source is not BRANCH_PROBABILITY
            and len(get_index_positions(source.sort)) < len(arguments)
        ):
            groups.setdefault((source, component), []).append(unknown)
    for group in groups.values():
        group.sort(key=lambda unknown: len(find_nested_unknowns(unknown)))
        for inner, outer in combinations(group, 2):
            pairs = zip(
                scalars.get_entries(CELLS[inner].arguments), scalars.get_entries(CELLS[outer].arguments), strict=True
            )
            arguments_differ = scalars.combine_truths(
                False, [scalars.compare_scalars("ne", left, right) for left, right in pairs]
            )
            if arguments_differ is not True:
                yield join_formulas(False, [scalars.make_value_term(arguments_differ), make_op("eq", outer, inner)])


class GroundingEvaluator(Evaluator):
    """Evaluates `constraint` with a cell for each number that `template` leaves open.

    Unbounded ranges and unknown indices are only approximated. `confirm_witness` rejects the errors that result.
    """

    def __init__(self, template: ModelTemplate, constraint: Term) -> None:
        fixed = template.fixed
        coordinate_count = sum(map(len, fixed.entries.values())) * fixed.dimension
        super().__init__(fixed, BASE_EVALUATION_LIMIT + EVALUATION_LIMIT_PER_FIXED_COORDINATE * coordinate_count)
        self.is_assumed = constraint.op not in ("not", "exists")  # the goal has one of these forms
        self._template = template
        self._tree = template.tree or Tree()
        if template.tree:
            self.weights = list(map(_multiply_factors, template.tree.factors))
        self._enclosing_index: int | None = None  # the current value of the innermost unbounded quantifier
        # A recurrence, an independent family or a big operator would have to be unrolled up to the distant index.
        self._samples_distant_index = (
            bool(template.eventually_constant or template.families)
            and not template.recurrences
            and not has_notion(constraint, "independent")
            and bool(find_endless_symbols(constraint))
            and not has_operator(constraint, *BIG_OPERATORS)
        )

    def can_square_sides(self, positive: Truth) -> bool:
        return positive is not False

    def drop_valid_conjuncts(self, truth: Truth) -> Truth:
        if isinstance(truth, Term) and any(symbol in CELLS for symbol in truth.symbols):
            return truth
        return super().drop_valid_conjuncts(truth)

    def resolve_symbol(self, name: Term, *arguments: Value) -> Value:
        """Returns the value of the symbol `name` at `arguments`: fixed, the formula of its family, or cells."""
        template = self._template
        if name in template.fixed.values or is_builtin_symbol(name):
            return super().resolve_symbol(name, *arguments)
        if not isinstance(name.sort, Arrow):
            return 1 if name.sort == OUTCOME_SORT else self._make_cells(name, ())
        family = template.get_family(name)
        if family is not Family.TABLE:
            return self.compute_value(make_family_lambda(name, family, get_argument_dimensions(name, template.fixed)))(
                *arguments
            )
        for position in get_index_positions(name.sort):
            if isinstance(arguments[position], Term):
                return self._select_entry(name, arguments, position)
        sequence = COEFFICIENTS[name].function if name in COEFFICIENTS else name
        if sequence in template.eventually_constant:
            arguments = (min(arguments[0], template.horizon), *arguments[1:])
        if is_finite_set(name):
            return self._test_membership(name, arguments)
        if is_random_symbol(name):
            outcome_count = 2 if name.sort in (FILTRATION, PARTITION) else 1
            return self.resolve_random_entry((name, arguments[:-outcome_count]), arguments[-outcome_count:])
        return self._make_cells(name, arguments)

    def _make_cells(self, name: Term, arguments: tuple[Value, ...]) -> Value:
        """Returns the unknown value of the symbol `name` at `arguments`."""

        def get_entry(component: Component) -> Scalar:
            is_zero = self._template.has_sparse_matrices and len(set(component)) > 1 and max(component) >= BLOCK_SIZE
            return 0 if is_zero else make_cell(name, arguments, component)

        return self.build_value(get_result_sort(name), get_entry)

    def _test_membership(self, finite_set: Term, arguments: tuple[Value, ...]) -> Truth:
        """Returns `finite_set` at `arguments`: a member has a positive cell. A sequence is eventually constant."""
        *indices, member = arguments
        if not 0 <= member <= self._template.set_bound:
            return False
        indices[:1] = [min(index, self._template.horizon) for index in indices[:1]]
        return make_op("gt", make_cell(finite_set, (*indices, member), ()), 0)

    def resolve_random_entry(self, entry: Entry, outcomes: Sequence[int]) -> Value:
        """Returns the random value `entry` at one of `outcomes`, or the sigma-algebra `entry` at two."""
        (name, arguments), labels = entry, self._tree.get_labels(entry)
        if labels is None:
            return self._make_cells(name, (*arguments, *outcomes))
        blocks = [labels[outcome - 1] for outcome in outcomes]
        if len(blocks) > 1:
            return blocks[0] == blocks[1]
        if entry in self._tree.ranges:
            return self._tree.get_integer(entry, *outcomes)
        return self._make_cells(name, (*arguments, labels.index(*blocks) + 1))

    def compute_mean(self, tests: Sequence[Truth], function: Callable[[int], Value]) -> Value:
        """Returns the mean of `function` where `tests` hold, without the factors that all those weights share."""
        if not isinstance(self.weights[0], Term) or any(isinstance(test, Term) for test in tests):
            return super().compute_mean(tests, function)
        columns = zip(*compress(self._tree.factors, tests), strict=True)
        is_varying = [len(set(column)) > 1 for column in columns]
        weights = [_multiply_factors(compress(row, is_varying)) for row in self._tree.factors]
        total = scalars.make_value_term(scalars.add_scalars(compress(weights, tests)))
        return probability.compute_mean(weights, tests, function, is_normalised=normalize_term(total) is ONE)

    def decide_notion(self, formula: Term, environment: Environment) -> Truth | None:
        """Returns a short formula for the notion `formula`, or None if its definition is to be evaluated."""
        notion = match_notion(formula)
        if not notion or notion.name not in ATOMIC_NOTIONS:
            return None
        if notion.name in IMPLICIT_NOTIONS:
            return True
        operands = [self.compute_value(argument, environment) for argument in notion.arguments]
        if notion.name == "invertible":
            return scalars.compare_scalars("ne", matrices.compute_determinant(operands[0], self.charge_operations), 0)
        if notion.name == "measurable":
            return scalars.combine_truths(True, self._iter_refinement_truths(*operands))
        relations = [probability.tabulate_partition(operand, len(self.weights)) for operand in operands]
        # Independence for distinct values of the cells remains where some are equal, except in the condition.
        labels = [make_labels(tuple(truth is True for truth in row) for row in relation) for relation in relations]
        if are_independent(self._tree.generic_weights, *labels):
            ties = [
                truth for index, row in enumerate(relations[-1]) for truth in row[:index] if isinstance(truth, Term)
            ]
            if self.is_assumed or not ties:
                return scalars.negate_truth(scalars.combine_truths(False, ties))
        self.charge_operations(len(self.weights) ** 3)
        return probability.decide_independence(self.weights, *relations)

    def _iter_refinement_truths(self, coarse: probability.Partition, fine: probability.Partition) -> Iterator[Truth]:
        """Yields truths that say that `fine` refines `coarse`. An outcome is compared until its cell is known."""
        for second in self.outcomes:
            for first in range(1, second):
                if (premise := fine(first, second)) is not False:
                    yield scalars.combine_truths(False, [scalars.negate_truth(premise), coarse(second, first)])
                if premise is True:
                    break

    def decide_differentiability(self, formula: Term, environment: Environment) -> Truth:
        """Returns sufficient conditions for `formula`. A family has its derivative, except at a corner."""
        if formula.op == "has_derivative":
            family = self._template.get_family(get_head(get_body(formula.args[0])))
            if family not in CORNER_FAMILIES:
                return family is not Family.UNRELATED_GRADIENT
            derivative = formula.args[1]  # it is affine, except for a jump at 0
            point = self.build_value(get_result_sort(derivative), lambda _: 1)
            variable = make_bound_variable(0, get_result_sort(derivative))
            slope = shift_indices(derivative, 1)
            has_no_jump = make_op("eq", slope(variable) + slope(-variable), slope(variable * 0) * 2)
            is_smooth: Truth = self.compute_value(has_no_jump, (*environment, point))
            return is_smooth
        unfolded = try_unfolding(formula)
        truth: Truth = self.compute_value(unfolded, environment)
        if not has_operator(unfolded, "has_derivative"):
            return truth
        # A function with a corner is differentiable elsewhere.
        function, point = (self.compute_value(operand, environment) for operand in formula.args)
        conditions = []
        for line in iter_lines(function, point, _OFFSET):
            for entry in scalars.get_entries(line):
                restriction = abstract_symbols([_OFFSET], scalars.make_value_term(entry))
                conditions.append(normalize_term(try_unfolding(make_op("differentiable", restriction, 0))))
        return scalars.combine_truths(False, [truth, join_formulas(True, conditions)])

    def _select_entry(self, function: Term, arguments: tuple[Value, ...], position: int) -> Value:
        """Returns `function` at `arguments`, by cases on the unknown index at `position`; 0 outside 0..horizon."""
        sort = get_result_sort(function)
        result = False if sort == BOOL else self.build_value(sort, lambda _: 0)
        for index in range(self._template.horizon + 1):
            get_entry = partial(self.resolve_symbol, function, *arguments[:position], index, *arguments[position + 1 :])
            result = _select_or_default(scalars.compare_scalars("eq", arguments[position], index), get_entry, result)
        return result

    def evaluate_big_operator(self, term: Term, lower: Value, upper: Value, body: Callable[[Scalar], Value]) -> Value:
        """Returns the big operator `term` of `body`. An unknown `lower` is taken as >= 0, and `upper` as <= horizon."""
        if not isinstance(lower, Term) and not isinstance(upper, Term):
            return super().evaluate_big_operator(term, lower, upper, body)
        combine: Callable[[Scalar, Scalar], Scalar]
        match term.op:
            case "sum":
                neutral, combine = (
                    self.build_value(term.sort, lambda _: 0),
                    lambda left, right: scalars.add_scalars([left, right]),
                )
            case "prod":
                neutral, combine = 1, scalars.multiply_scalars
            case "least":
                neutral, combine = body(lower), partial(scalars.apply_scalar_function, "min")
            case "greatest":
                neutral, combine = body(lower), partial(scalars.apply_scalar_function, "max")
            case _:
                raise RuleError("grounding", "a known big operator", term.op)
        first_index = 0 if isinstance(lower, Term) else lower
        last_index = self._template.horizon if isinstance(upper, Term) else upper
        operands = []
        for index in range(first_index, last_index + 1):
            bounds = [scalars.compare_scalars("le", lower, index), scalars.compare_scalars("le", index, upper)]
            operands.append(_select_or_default(scalars.combine_truths(True, bounds), partial(body, index), neutral))
        return reduce(partial(scalars.map_entries, combine), operands, neutral)

    def iter_unbounded_instances(self, holds: Callable[[Scalar], Truth], lower: int | None) -> Iterator[Truth]:
        """Yields `holds` at the indices from `lower` to just past the horizon, and at a distant index.

        An inner quantifier also gets the successor of the enclosing index, as "there is a later entry" requires.
        """
        enclosing_index = self._enclosing_index
        first_index = FIRST_SAMPLED_INDEX if lower is None else lower
        indices = list(range(first_index, max(first_index, self._template.horizon) + 2))
        if self._samples_distant_index:
            indices.append(DISTANT_INDEX)
        if enclosing_index is not None:
            indices.append(enclosing_index + 1)
        for index in dict.fromkeys(indices):
            self._enclosing_index = index
            try:
                truth = holds(index)
            finally:
                self._enclosing_index = enclosing_index
            yield truth


def _multiply_factors(factors: Iterable[Scalar]) -> Scalar:
    return reduce(scalars.multiply_scalars, [1, *factors])


def _select_or_default(condition: Truth, get_value: Callable[[], Value], default: Value) -> Value:
    """Returns `get_value()` where the possibly symbolic `condition` holds, and `default` elsewhere."""
    return scalars.select_branch(condition, get_value, lambda: default)
