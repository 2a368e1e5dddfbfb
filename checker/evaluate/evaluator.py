"""The value of a term as written, under a witness.

A vector is a tuple of scalars, a matrix a tuple of rows, an outcome an integer from 1, and a function a callable. Under
a quantifier with no finite range, scalars are symbolic: kernel terms in unknown coordinates. As in the kernel, terms
are total here: a term is defined where its side conditions are true.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial, reduce
from typing import Any, NamedTuple

from checker.evaluate import derivatives, matrices, probability, scalars
from checker.evaluate.norms import has_norm_pair
from checker.evaluate.piecewise import is_valid
from checker.evaluate.quadratic import eliminate_quantifiers
from checker.evaluate.reals import Real, UndecidedError
from checker.evaluate.scalars import (
    Scalar,
    Truth,
    add_scalars,
    apply_scalar_function,
    combine_truths,
    compare_scalars,
    compute_dot_product,
    get_entries,
    map_entries,
    multiply_scalars,
    negate_truth,
    select_branch,
)
from checker.evaluate.witness import (
    INDEX_SORTS,
    OUTCOME_AT,
    OUTCOME_INDEX,
    Witness,
    get_index_positions,
    get_result_sort,
    is_builtin_symbol,
    make_constructor_sort,
)
from checker.kernel.errors import RuleError
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import BIG_OPERATORS, RELATIONS
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, REAL, SCALARS, Arrow, Sort, get_spaces
from checker.kernel.terms import INDEX, Term, abstract_symbols, apply_lambda, make_op, make_symbol, quantify_symbols
from checker.logic.destructors import get_body, get_bound_sort, get_conjuncts, get_guards, is_redex
from checker.theories.constants import PI
from checker.theories.norms import is_norm_symbol, match_norm_assumption
from checker.theories.probability import FILTRATION, make_filtration_assumption, match_independence

MAX_WORK = 2_000_000  # in operations on small numbers
MAX_RANGE = 20_000  # a longer range counts as unbounded
REAL_MONOMIAL_COST = 20  # the operations that one monomial of an irrational number counts as
BITS_PER_OPERATION = 64
TAIL_OFFSET = 3  # all indices from `max_entry_index` plus this offset are checked at once, symbolically
_RANDOM_REAL = Arrow((OUTCOME_SORT,), REAL)

type Value = Any
type Environment = tuple[Value, ...]  # the values of the bound variables, innermost last


class _RecursiveCall(NamedTuple):
    """The sequence element that is being computed: its index, and the `rank` of its sequence."""

    element_index: Scalar
    rank: int


class Evaluator:
    """Computes values under `witness`. Raises `UndecidedError` where it cannot, or after `work` operations."""

    def __init__(self, witness: Witness, work: int = MAX_WORK) -> None:
        self.witness = witness
        self.weights: Sequence[Scalar] = witness.weights or (1,)
        self.remaining_work = work
        self.cached_values: dict[Any, Value] = {}  # by closed term, or by closed lambda and arguments
        self.resolved_calls: dict[tuple[Term, tuple[Value, ...]], Value] = {}  # by function symbol and arguments
        # Beyond this index, every sequence follows its lambda.
        self.max_entry_index = max(_iter_entry_indices(witness), default=0)
        self._open_binder_count = 0
        self._recursion_ranks = {name: rank for rank, name in enumerate(witness.recursive_symbols)}
        self._index_limits: dict[Scalar, tuple[Scalar, Scalar]] = {}  # of the unknown index of each open big operator
        self._current_call: _RecursiveCall | None = None

    def charge_operations(self, count: int) -> None:
        """Subtracts `count` from `remaining_work`. Raises `UndecidedError` once that is negative."""
        self.remaining_work -= count
        if self.remaining_work < 0:
            raise UndecidedError("the evaluation exceeds its work limit")

    # Operators

    def compute_value(self, term: Term, environment: Environment = ()) -> Value:
        """Returns the value of `term`, whose loose indices refer to `environment`."""
        if term.op == "bound":
            return environment[-1 - term.data[0]]
        if term.op == "number":
            return term.data
        if term in self.cached_values:
            return self.cached_values[term]
        result = self._dispatch_operator(term, environment)
        cost = sum(map(_get_cost, get_entries(result))) if isinstance(result, tuple) else _get_cost(result)
        self.charge_operations(cost)
        if not term.loose:
            self.cached_values[term] = result
        return result

    def _dispatch_operator(self, term: Term, environment: Environment) -> Value:
        """Returns the value of `term` in `environment`. The operators named here do not evaluate all operands."""
        op, args = term.op, term.args
        match op:
            case "symbol" if isinstance(term.sort, Arrow):
                return partial(self.resolve_symbol, term)
            case "symbol":
                return self.resolve_symbol(term)
            case "lambda":
                return partial(self._call_lambda, term, environment if term.loose else None)
            case "and" | "or":
                return combine_truths(op == "and", (self.compute_value(operand, environment) for operand in args))
            case "implies":
                if _has_outcome_quantifier(args[0]):  # the conclusion is cheaper, as in a side condition
                    with suppress(UndecidedError):
                        if self.compute_value(args[1], environment) is True:
                            return True
                premise = self.compute_value(args[0], environment)
                if premise is False:
                    return True
                return combine_truths(False, [negate_truth(premise), self.compute_value(args[1], environment)])
            case "if":
                branches = [partial(self.compute_value, branch, environment) for branch in args[1:]]
                return select_branch(self.compute_value(args[0], environment), *branches)
            case "mask":
                get_value = partial(self.compute_value, args[1], environment)
                get_zero = partial(self.build_value, term.sort, lambda _: 0)
                return select_branch(self.compute_value(args[0], environment), get_value, get_zero)
            case "require":
                return self.compute_value(args[1], environment)
            case "derivative" | "tangent":
                return self.compute_value(derivatives.try_unfolding(term), environment)
            case "differentiable" | "has_derivative":
                return self.decide_differentiability(term, environment)
            case "apply" if args[0].op == "lambda" and term.sort == BOOL:
                truth = self.decide_notion(term, environment)
                if truth is not None:
                    return truth
                if any(argument.op == "lambda" for argument in args[1:]):  # it may bound the index of a quantifier
                    return self.compute_value(_reduce_redex(term), environment)
            case "forall":
                return self._evaluate_as_universal(term, environment)
            case "exists":
                return negate_truth(self._evaluate_as_universal(term, environment))
            case "pow" if args[0].op == "norm" and args[1].data == 2:
                norm, _ = args
                vector = self.compute_value(norm.args[0], environment)
                return compute_dot_product(vector, vector)
            case "pow" if args[1].op == "number" and args[1].data == 2 and self._inline_norm(args[0]) is not args[0]:
                factor, radicand = self._split_root(args[0], environment)
                return reduce(multiply_scalars, [factor, factor, radicand])
            case "le" | "ge" if self._open_binder_count:
                smaller, larger = args if op == "le" else reversed(args)
                truth = self._compare_squares(smaller, larger, environment)
                if truth is not None:
                    return truth
        return self._apply_operator(term, [self.compute_value(operand, environment) for operand in args])

    def _apply_operator(self, term: Term, operands: list[Value]) -> Value:
        """Returns the value of `term`, given the values `operands` of its operands."""
        op = term.op
        if op in RELATIONS:
            pairs = zip(*map(get_entries, operands), strict=True)
            return combine_truths(op != "ne", (compare_scalars(op, left, right) for left, right in pairs))
        if op in scalars.SCALAR_FUNCTIONS:
            return apply_scalar_function(op, *operands)
        if op in BIG_OPERATORS:
            return self.evaluate_big_operator(term, *operands)
        match op:
            case "apply":
                return operands[0](*operands[1:])
            case "add":
                return _add_values(*operands)
            case "mul":
                return reduce(lambda right, left: self._multiply_values(left, right), reversed(operands))
            case "neg":
                return self._multiply_values(-1, operands[0])
            case "div":
                dividend, divisor = operands
                return map_entries(lambda entry: scalars.divide_scalars(entry, divisor), dividend)
            case "whole":
                return apply_scalar_function("floor", *operands)
            case "inner":
                return compute_dot_product(*operands)
            case "norm" if len(operands[0]) == 1:
                return apply_scalar_function("abs", *operands[0])
            case "norm":
                return apply_scalar_function("sqrt", compute_dot_product(operands[0], operands[0]))
            case "transpose":
                return matrices.transpose_matrix(*operands)
            case "outer":
                left, right = operands
                return self.build_value(term.sort, lambda at: multiply_scalars(left[at[0]], right[at[1]]))
            case "inverse":
                return matrices.invert_matrix(operands[0], self.charge_operations)
            case "rayleigh":
                return matrices.compute_rayleigh_maximum(operands[0], self.charge_operations)
            case "basis":  # 0 at an index that is out of range
                tests = self.build_value(term.sort, lambda at: compare_scalars("eq", operands[0], at[0] + 1))
                return tuple([select_branch(test, lambda: 1, lambda: 0) for test in tests])
            case "has_dimension":
                return compare_scalars("eq", operands[0], self.witness.get_dimension(term.data or ""))
            case "expectation":
                return self.compute_mean([True] * len(self.weights), *operands)
            case "conditional_expectation":
                partition, outcome, function = operands
                if partition(outcome, outcome) is not True:
                    raise UndecidedError("an outcome is not known to lie in its own cell")
                return self.compute_mean([partition(outcome, other) for other in self.outcomes], function)
            case "zero":
                return self.build_value(term.sort, lambda _: 0)
            case "identity":
                return self.build_value(term.sort, lambda position: int(position[0] == position[1]))
            case "true" | "false":
                return op == "true"
            case "not":
                return negate_truth(operands[0])
            case "iff":
                left, right = operands
                return left is right or select_branch(left, lambda: right, lambda: negate_truth(right))
        raise RuleError("evaluator", "a known operator", op)

    def _multiply_values(self, left: Value, right: Value) -> Value:
        """Returns `left * right`, where one is a scalar or `left` is a matrix."""
        if not isinstance(left, tuple):
            return map_entries(partial(multiply_scalars, left), right)
        if not isinstance(right, tuple):
            return map_entries(partial(multiply_scalars, right), left)
        self.charge_operations(len(left) * len(get_entries(right)))
        if isinstance(right[0], tuple):
            return matrices.multiply_matrices(left, right)
        return tuple([compute_dot_product(row, right) for row in left])

    def build_value(self, sort: Sort, get_entry: Callable[[tuple[int, ...]], Scalar]) -> Value:
        """Returns the scalar, vector or matrix of this `sort` that has `get_entry(position)` at each position."""
        if sort in SCALARS:
            return get_entry(())
        match [range(self.witness.get_dimension(space)) for space in get_spaces(sort)]:
            case [rows, columns]:
                self.charge_operations(len(rows) * len(columns))
                return tuple([tuple([get_entry((row, column)) for column in columns]) for row in rows])
            case [indices]:
                return tuple([get_entry((index,)) for index in indices])
        raise UndecidedError("only numbers, vectors and matrices have coordinates")

    def _compare_squares(self, smaller: Term, larger: Term, environment: Environment) -> Truth | None:
        """Returns `smaller <= larger` without roots, if it reads ||u|| <= c or ||u|| <= c ||v||; otherwise None.

        A quantifier around the result can be eliminated.
        """
        if not _has_root(self._inline_norm(smaller)) or smaller.op in ("mul", "div"):
            return None
        factor, radicand = self._split_root(larger, environment)
        is_nonnegative = compare_scalars("ge", factor, 0)
        if not self.can_square_sides(is_nonnegative):
            return None
        smaller_factor, smaller_radicand = self._split_root(smaller, environment)
        if compare_scalars("ge", smaller_factor, 0) is not True:
            return None
        smaller_square = reduce(multiply_scalars, [smaller_factor, smaller_factor, smaller_radicand])
        larger_square = multiply_scalars(multiply_scalars(factor, factor), radicand)
        return combine_truths(True, [is_nonnegative, compare_scalars("le", smaller_square, larger_square)])

    def _split_root(self, term: Term, environment: Environment) -> tuple[Scalar, Scalar]:
        """Returns a factor and a radicand such that `term` is factor * sqrt(radicand) in `environment`."""
        term = self._inline_norm(term)
        if term.op in ("norm", "abs"):
            coordinates = get_entries(self.compute_value(term.args[0], environment))
            return 1, compute_dot_product(coordinates, coordinates)
        if term.op == "mul":
            factors, radicands = zip(*[self._split_root(operand, environment) for operand in term.args], strict=True)
            return reduce(multiply_scalars, factors), reduce(multiply_scalars, radicands)
        if term.op == "div":
            dividend, divisor = term.args
            factor, radicand = self._split_root(dividend, environment)
            return scalars.divide_scalars(factor, self.compute_value(divisor, environment)), radicand
        return self.compute_value(term, environment), 1

    def _inline_norm(self, term: Term) -> Term:
        """Returns the formula of the witness for `term` if that applies a declared norm, and otherwise `term`."""
        if term.op != "apply" or not is_norm_symbol(symbol := term.args[0]) or symbol in self.witness.entries:
            return term
        value = self.witness.values.get(symbol)
        return apply_lambda(value, *term.args[1:]) if value and not value.symbols else term

    def can_square_sides(self, positive: Truth) -> bool:
        """Returns whether an inequality may be squared, where `positive` says that its larger side is not negative."""
        return positive is True

    # Probability, declared norms and derivatives

    @property
    def outcomes(self) -> range:
        return range(1, len(self.weights) + 1)

    def compute_mean(self, tests: Sequence[Truth], function: Callable[[int], Value]) -> Value:
        """Returns the mean of `function` over the outcomes whose `tests` hold, of which one is true."""
        self.charge_operations(len(tests))
        return probability.compute_mean(self.weights, tests, function)

    def decide_notion(self, formula: Term, environment: Environment) -> Truth | None:
        """Returns the truth of the applied lambda `formula`, or None if its definition is to be evaluated."""
        outcome_count = len(self.weights)
        if norm_symbols := match_norm_assumption(formula):
            if has_norm_pair(self.witness, *norm_symbols):
                return True
            raise UndecidedError("the values of a declared norm and its dual are no known pair")
        if arguments := match_independence(formula):
            self.charge_operations(outcome_count**3)
            partitions = [self.compute_value(argument, environment) for argument in arguments]
            if not all(probability.compute_cells(partition, outcome_count) for partition in partitions):
                raise UndecidedError("an operand of `independent` is no partition")
            relations = [probability.tabulate_partition(partition, outcome_count) for partition in partitions]
            return probability.decide_independence(self.weights, *relations)
        symbol = formula.args[-1]
        if symbol.op == "symbol" and symbol.sort == FILTRATION and formula is make_filtration_assumption(symbol):

            def is_increasing(index: Scalar) -> Truth:
                self.charge_operations(outcome_count**2)
                coarse, fine = (partial(self.resolve_symbol, symbol, add_scalars([index, step])) for step in (0, 1))
                return probability.is_refinement(coarse, fine, outcome_count)

            return combine_truths(True, self.iter_unbounded_instances(is_increasing, 0))
        return None

    def decide_differentiability(self, formula: Term, environment: Environment) -> Truth:
        """Returns the truth of the `differentiable` or `has_derivative` `formula`. It is never symbolic."""
        evaluate_term = partial(self.compute_value, environment=environment)
        if formula.op == "differentiable":
            return derivatives.decide_differentiability(formula, evaluate_term, self.drop_valid_conjuncts)
        function, derivative = formula.args
        origin = self.build_value(get_result_sort(derivative), lambda _: 0)
        return derivatives.decide_derivative(
            evaluate_term(function), evaluate_term(derivative), origin, self.charge_operations
        )

    # Symbols and functions

    def _call_lambda(self, function: Term, environment: Environment | None, *arguments: Value) -> Value:
        """Returns the lambda `function` at `arguments`. Its `environment` is None if it is closed."""
        [body] = function.args
        if environment is not None:
            return self.compute_value(body, (*environment, *arguments))
        if (function, arguments) not in self.cached_values:
            self.cached_values[function, arguments] = self.compute_value(body, arguments)
        return self.cached_values[function, arguments]

    def resolve_symbol(self, name: Term, *arguments: Value) -> Value:
        """Returns the value of the symbol `name`; for a function, its value at `arguments`."""
        if name is PI:
            return Real({(PI,): 1})
        if is_builtin_symbol(name):
            return self._call_builtin(name, arguments)
        if name not in self.witness.values:
            raise UndecidedError(f"`{name}` has no value")
        if not isinstance(name.sort, Arrow):
            return self.compute_value(self.witness.values[name])
        if name in self._recursion_ranks and not self._is_well_founded_call(name, arguments[0]):
            raise UndecidedError(f"the recurrence of `{name}` is not well-founded")
        if (name, arguments) not in self.resolved_calls:
            self.resolved_calls[name, arguments] = self._call_function(name, name.sort, arguments)
        return self.resolved_calls[name, arguments]

    def _call_builtin(self, name: Term, arguments: tuple[Value, ...]) -> Value:
        """Returns the outcome, index, vector or matrix that the built-in symbol `name` gives at `arguments`."""
        if name is OUTCOME_AT or name is OUTCOME_INDEX:
            if arguments[0] not in self.outcomes:
                raise UndecidedError(f"an outcome is not an integer from 1 to {len(self.weights)}")
            return int(arguments[0])
        sort = get_result_sort(name)
        spaces = get_spaces(sort)
        dimension = self.witness.get_dimension(spaces[0] if spaces else "")
        if not spaces or name.sort != make_constructor_sort(sort, dimension):
            raise UndecidedError(f"a vector or a matrix does not have the dimension {dimension}")
        return arguments

    def _is_well_founded_call(self, name: Term, index: Scalar) -> bool:
        """Returns whether the recursive sequence `name` at `index` precedes the element being computed, if any."""
        if self._current_call is None:
            return True
        current_index, current_rank = self._current_call
        lower, upper = self._index_limits.get(index, (index, index))
        relation = "le" if self._recursion_ranks[name] < current_rank else "lt"
        return compare_scalars(relation, upper, current_index) is True and compare_scalars("ge", lower, 0) is True

    def _call_function(self, name: Term, sort: Arrow, arguments: tuple[Value, ...]) -> Value:
        """Returns the function symbol `name` of this `sort` at `arguments`: from its entries, or from its lambda."""

        def evaluate_entry(entry: Term) -> Value:
            return self.compute_value(entry)(*arguments) if entry.op == "lambda" else self.compute_value(entry)

        table = self.witness.entries.get(name, {})
        index = tuple(arguments[position] for position in get_index_positions(sort))
        if not any(isinstance(component, Term) for component in index):
            return evaluate_entry(table[index]) if index in table else self._call_definition(name, sort, arguments)
        self.charge_operations(len(table))
        tests = {
            key: combine_truths(True, map(partial(compare_scalars, "eq"), index, key, strict=False)) for key in table
        }
        result = self._call_definition(name, sort, arguments)
        for key, test in tests.items():
            result = select_branch(test, partial(evaluate_entry, table[key]), partial(lambda other: other, result))
        return result

    def _call_definition(self, name: Term, sort: Arrow, arguments: tuple[Value, ...]) -> Value:
        """Returns the lambda of the function symbol `name` of this `sort` at `arguments`, ignoring its entries."""
        definition = self.witness.values[name]
        if name not in self._recursion_ranks:
            return self.compute_value(definition)(*arguments)
        index, rank = arguments[0], self._recursion_ranks[name]
        if isinstance(index, Term) and expand_term(index).get((), 0) < self.max_entry_index + TAIL_OFFSET:
            return self._call_uninterpreted(rank, sort.result, arguments)
        outer_state = self._current_call, self.cached_values
        # An empty cache lets `resolve_symbol` check every nested call.
        self._current_call, self.cached_values = _RecursiveCall(index, rank), {}
        try:
            return self.compute_value(get_body(definition), arguments)
        finally:
            self._current_call, self.cached_values = outer_state

    def _call_uninterpreted(self, rank: int, result_sort: Sort, arguments: tuple[Value, ...]) -> Value:
        """Returns an uninterpreted function at `arguments`, in place of the recursive sequence of this `rank`.

        This ends the unfolding at a symbolic index: what holds for every function holds for that sequence.
        """
        operands = [normalize_term(scalars.make_value_term(entry)) for entry in get_entries(arguments)]
        sort = Arrow((REAL,) * len(operands), INT if result_sort == INT else REAL)
        return self.build_value(result_sort, lambda position: make_symbol(f"?{rank}{position}", sort)(*operands))

    # Binders

    @contextmanager
    def _bind_unknown(self, sort: Sort, prefix: str = "?") -> Iterator[Value]:
        """Yields a value of this `sort` whose coordinates are fresh unknowns, with names that start with `prefix`."""
        self._open_binder_count += 1
        stem, entry_sort = f"{prefix}x{self._open_binder_count}", INT if sort == INT else REAL
        try:
            yield self.build_value(
                sort, lambda position: make_symbol(".".join([stem, *map(str, position)]), entry_sort)
            )
        finally:
            self._open_binder_count -= 1

    def evaluate_big_operator(self, term: Term, lower: Value, upper: Value, body: Callable[[Scalar], Value]) -> Value:
        """Returns the value of the big operator `term`: the function `body` folded from `lower` to `upper`."""
        if isinstance(lower, Term) or isinstance(upper, Term):
            return self._build_symbolic_big_operator(term.op, lower, upper, body)
        self.charge_operations(max(upper - lower, 0))
        values = [body(index) for index in range(lower, upper + 1)]
        if term.op == "sum":
            return _add_values(self.build_value(term.sort, lambda _: 0), *values)
        if term.op == "prod":
            return reduce(multiply_scalars, [1, *values])
        if not values:
            raise UndecidedError(f"the range of `{term.op}` is empty")
        return reduce(partial(apply_scalar_function, "min" if term.op == "least" else "max"), values)

    def _build_symbolic_big_operator(
        self, op: str, lower: Value, upper: Value, body: Callable[[Scalar], Value]
    ) -> Value:
        """Returns `op` of `body` from `lower` to `upper` as a kernel term, in each coordinate."""
        with self._bind_unknown(INT) as index:
            self._index_limits[index] = lower, upper
            try:
                body_value = body(index)
            finally:
                del self._index_limits[index]

        def build_entry(entry: Scalar) -> Term:
            bound_entry = abstract_symbols([index], scalars.make_value_term(entry))
            return make_op(op, scalars.make_value_term(lower), scalars.make_value_term(upper), bound_entry)

        return map_entries(build_entry, body_value)

    def _evaluate_as_universal(self, formula: Term, environment: Environment) -> Truth:
        """Returns the truth of a `forall` `formula`, or that of the negation of an `exists`, in `environment`."""
        is_universal, body = formula.op == "forall", get_body(formula)
        sort = get_bound_sort(formula)
        if sort not in INDEX_SORTS:
            return self.drop_valid_conjuncts(self._eliminate_real_quantifiers(formula, is_universal, environment, []))

        def evaluate_instance(index: Scalar) -> Truth:
            self.charge_operations(1)
            truth: Truth = self.compute_value(body, (*environment, index))
            return truth if is_universal else negate_truth(truth)

        if sort == OUTCOME_SORT:
            return combine_truths(True, map(evaluate_instance, self.outcomes if (0, sort) in body.loose else [1]))
        lower, upper = self._find_index_bounds(body, is_universal, environment)
        if lower is not None and upper is not None and upper - lower <= MAX_RANGE:
            return combine_truths(True, map(evaluate_instance, range(lower, upper + 1)))
        return combine_truths(True, self.iter_unbounded_instances(evaluate_instance, lower))

    def iter_unbounded_instances(self, holds: Callable[[Scalar], Truth], lower: int | None) -> Iterator[Truth]:
        """Yields truths that together say that `holds` is true of every integer from `lower` on, or of all if None.

        The indices at which sequences have entries are evaluated singly, and each infinite tail symbolically.
        """
        tail_start = self.max_entry_index + TAIL_OFFSET
        yield from map(holds, range(1 - tail_start if lower is None else lower, tail_start))
        # Induction needs the index before the tail as its base case.
        use_induction = bool(self._recursion_ranks) and (lower is None or lower < tail_start)
        yield self._evaluate_tail(holds, tail_start if lower is None else max(tail_start, lower), 1, use_induction)
        if lower is None:
            yield self._evaluate_tail(holds, -tail_start, -1, False)

    def _evaluate_tail(
        self, holds: Callable[[Scalar], Truth], start: int, direction: int, use_induction: bool
    ) -> Truth:
        """Returns whether `holds(start + direction * n)` for all n >= 0; with `use_induction`, given the one before."""
        with self._bind_unknown(INT, scalars.NATURAL_PREFIX) as offset:
            truth = holds(add_scalars([start, multiply_scalars(direction, offset)]))
            truth = eliminate_quantifiers([], truth, self._evaluate_if_closed, self.charge_operations)
            truth = self.drop_valid_conjuncts(truth)
            if isinstance(truth, Term) and use_induction:
                induction_hypothesis = holds(add_scalars([start - 1, offset]))
                truth = combine_truths(False, [negate_truth(induction_hypothesis), truth])
            if isinstance(truth, Term):
                guarded = make_op("implies", make_op("ge", offset, 0), truth)
                truth = self.drop_valid_conjuncts(quantify_symbols("forall", [offset], guarded))
            return truth

    def _eliminate_real_quantifiers(
        self, formula: Term, is_universal: bool, environment: Environment, variables: list[Term]
    ) -> Truth:
        """Returns the truth of `formula`, negated unless `is_universal`, for all values of `variables`.

        The leading quantifiers of that kind over reals, vectors and matrices add their coordinates to `variables`.
        """
        if formula.op != ("forall" if is_universal else "exists") or get_bound_sort(formula) in INDEX_SORTS:
            truth = self.compute_value(formula, environment)
            body = truth if is_universal else negate_truth(truth)
            return eliminate_quantifiers(variables, body, self._evaluate_if_closed, self.charge_operations)
        with ExitStack() as stack:
            if get_bound_sort(formula) == _RANDOM_REAL:  # one unknown for each outcome
                coordinates = [stack.enter_context(self._bind_unknown(REAL)) for _ in self.outcomes]
                unknown: Value = dict(enumerate(coordinates, 1)).__getitem__
            else:
                unknown = stack.enter_context(self._bind_unknown(get_bound_sort(formula)))
                coordinates = get_entries(unknown)
            variables = [*variables, *map(scalars.make_value_term, coordinates)]
            return self._eliminate_real_quantifiers(get_body(formula), is_universal, (*environment, unknown), variables)

    def drop_valid_conjuncts(self, truth: Truth) -> Truth:
        """Returns `truth` without the conjuncts that `is_valid` proves for all values."""
        if not isinstance(truth, Term):
            return truth
        return combine_truths(
            True, [part for part in get_conjuncts(truth) if not is_valid(part, self.charge_operations)]
        )

    def _evaluate_if_closed(self, term: Term) -> Value:
        """Returns the value of `term`, or `term` itself if it has an unknown or is quantified."""
        return term if term.symbols or term.op in ("forall", "exists") else self.compute_value(term)

    def _find_index_bounds(
        self, body: Term, is_universal: bool, environment: Environment
    ) -> tuple[int | None, int | None]:
        """Returns the bounds, or None, outside which a guard of the quantifier over an integer with `body` is false."""
        lower_bounds: list[Any] = []
        upper_bounds: list[Any] = []
        for guard in [part for conjunct in get_guards(body, is_universal) for part in split_guard(conjunct)]:
            if guard.op not in ("le", "lt", "ge", "gt", "eq") or INDEX not in guard.args:
                continue
            left, right = guard.args
            other_side = right if left is INDEX else left
            if (0, INT) in other_side.loose:
                continue
            with suppress(UndecidedError):
                limit = self.compute_value(other_side, (*environment, None))
                if isinstance(limit, Term):
                    continue
                is_lower_bound = guard.op in (("ge", "gt") if left is INDEX else ("le", "lt"))
                if is_lower_bound or guard.op == "eq":
                    lower_bounds.append(apply_scalar_function("ceil", limit))
                if not is_lower_bound:
                    upper_bounds.append(apply_scalar_function("floor", limit))
        return max(lower_bounds, default=None), min(upper_bounds, default=None)


@cache
def _reduce_redex(redex: Term) -> Term:
    return apply_lambda(*redex.args)


@cache
def split_guard(guard: Term) -> tuple[Term, ...]:
    """Returns formulas whose conjunction is `guard`, with its definitions unfolded."""
    if is_redex(guard):
        return split_guard(_reduce_redex(guard))
    if guard.op != "and":
        return (guard,)
    return tuple(dict.fromkeys(part for conjunct in guard.args for part in split_guard(conjunct)))


@cache
def _has_outcome_quantifier(term: Term) -> bool:
    if term.op == "forall" and get_bound_sort(term) == OUTCOME_SORT:
        return True
    return any(map(_has_outcome_quantifier, term.args))


def _iter_entry_indices(witness: Witness) -> Iterator[int]:
    """Yields the absolute value of each integer, but no outcome, by which an entry of `witness` is keyed."""
    for name, table in witness.entries.items():
        assert isinstance(name.sort, Arrow)
        for key_position, position in enumerate(get_index_positions(name.sort)):
            if name.sort.parameters[position] != OUTCOME_SORT:
                yield from (abs(index[key_position]) for index in table)


def _has_root(term: Term) -> bool:
    """Returns whether `term` is a Euclidean norm or an absolute value, or a product or quotient with such a factor."""
    return term.op in ("norm", "abs") or (term.op in ("mul", "div") and any(map(_has_root, term.args)))


def _add_values(*values: Value) -> Value:
    """Returns the sum of `values`, which are all scalars, all vectors or all matrices."""
    return map_entries(lambda *summands: add_scalars(summands), *values)


def _get_cost(value: Value) -> int:
    """Returns the cost of one operation on the scalar, truth or function `value`, in operations on small numbers."""
    if isinstance(value, Real):
        return REAL_MONOMIAL_COST * len(value.polynomial)
    if isinstance(value, Term) or callable(value):
        return 1
    return int(1 + (value.numerator.bit_length() + value.denominator.bit_length()) // BITS_PER_OPERATION)
