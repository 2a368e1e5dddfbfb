"""Random well-sorted kernel terms, with every operator, and arguments for each axiom."""

import os
from fractions import Fraction

from checker.kernel.axioms import AXIOMS
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import (
    BOOL,
    INT,
    MATRIX,
    NAT,
    OUTCOME_SORT,
    REAL,
    VECTOR,
    Arrow,
    get_carrier_sort,
    make_matrix_sort,
    make_vector_sort,
)
from checker.kernel.terms import (
    FALSE,
    IDENTITY,
    TRUE,
    ZERO_VECTOR,
    abstract_symbols,
    join_terms,
    make_bound_variable,
    make_number,
    make_op,
    make_symbol,
    make_term,
    make_zero,
)
from tests.support.random_models import OTHER_SPACE

STRESS_SCALE = int(os.environ.get("STRESS_SCALE", "1"))  # multiplies the number of trials
# Samples miss the witnesses of these axioms, so tests/kernel/test_derivatives.py and test_witness_axioms.py test them.
WITNESS_AXIOMS = ("mean_value", "nonsingular", "rayleigh", "quadratic_remainder")
SAMPLED_AXIOMS = [name for name in AXIOMS if name not in WITNESS_AXIOMS]
OTHER_VECTOR, RECTANGLE = make_vector_sort(OTHER_SPACE), make_matrix_sort(OTHER_SPACE, "")
VALUE_SORTS = [REAL, INT, VECTOR, MATRIX, OTHER_VECTOR, RECTANGLE]
SORTS = {
    **dict.fromkeys("st", REAL),
    **dict.fromkeys("mn", INT),
    **dict.fromkeys("uv", VECTOR),
    **dict.fromkeys("AB", MATRIX),
    "p": BOOL,
    "a": Arrow((NAT,), REAL),
    "b": Arrow((INT, INT), REAL),
    "c": Arrow((REAL,), INT),
    "f": Arrow((VECTOR,), REAL),
    "w": Arrow((NAT,), VECTOR),
    "M": Arrow((INT,), MATRIX),
    "C": Arrow((VECTOR,), BOOL),
    "y": OTHER_VECTOR,
    "R": RECTANGLE,
    **dict.fromkeys("oq", OUTCOME_SORT),
    "X": Arrow((OUTCOME_SORT,), REAL),
    "N": Arrow((OUTCOME_SORT,), INT),
    "V": Arrow((OUTCOME_SORT,), VECTOR),
    "z": Arrow((OUTCOME_SORT,), OTHER_VECTOR),
    "S": Arrow((INT,), RECTANGLE),
}
SYMBOLS = [make_symbol(name, sort) for name, sort in SORTS.items()]
SYMBOLS_BY_NAME = dict(zip(SORTS, SYMBOLS, strict=True))
CONSTANTS = {
    INT: [make_number(integer) for integer in (0, 1, 2, 3, -1, -2)],
    REAL: [make_number(Fraction(text)) for text in ("1/2", "-1/2", "9/4", "0", "1", "2", "-1", "4")],
    VECTOR: [ZERO_VECTOR],
    MATRIX: [IDENTITY],
    OTHER_VECTOR: [make_zero(OTHER_VECTOR), make_term("basis", (make_number(1),), OTHER_SPACE)],
    RECTANGLE: [make_zero(RECTANGLE)],
    BOOL: [TRUE, FALSE],
}
ELEMENTARY_OPERATORS = [
    *((op, arity) for op in ("add", "mul") for arity in (2, 3)),
    *((op, 1) for op in ("neg", "exp", "log", "sqrt")),
    ("div", 2),
]
# For each sort, the operators that have it, with the sorts of their operands. Repeated rows are drawn more often.
OPERATOR_SIGNATURES = {
    REAL: [
        *((op, REAL, REAL) for op in ("add", "add", "mul", "mul", "div", "div", "pow", "min", "max")),
        *((op, REAL) for op in ("neg", "abs", "sqrt", "exp", "log")),
        *[("pow", REAL, INT), ("inner", VECTOR, VECTOR)] * 2,
        ("norm", VECTOR),
        ("inner", OTHER_VECTOR, OTHER_VECTOR),
        ("rayleigh", MATRIX),
    ],
    INT: [
        *((op, INT, INT) for op in ("add", "mul", "min", "max")),
        *((op, REAL) for op in ("floor", "ceil", "whole")),
        ("neg", INT),
    ],
    VECTOR: [
        ("add", VECTOR, VECTOR),
        ("mul", REAL, VECTOR),
        ("div", VECTOR, REAL),
        *[("mul", MATRIX, VECTOR)] * 2,
        ("basis", INT),
        ("transposed_product", RECTANGLE, OTHER_VECTOR),
    ],
    OTHER_VECTOR: [("add", OTHER_VECTOR, OTHER_VECTOR), ("mul", REAL, OTHER_VECTOR), ("mul", RECTANGLE, VECTOR)],
    RECTANGLE: [("add", RECTANGLE, RECTANGLE), ("mul", RECTANGLE, MATRIX), ("outer", OTHER_VECTOR, VECTOR)],
    MATRIX: [
        ("add", MATRIX, MATRIX),
        ("mul", MATRIX, REAL),
        ("mul", MATRIX, MATRIX),
        ("transpose", MATRIX),
        ("inverse", MATRIX),
        ("outer", VECTOR, VECTOR),
        ("transposed_product", RECTANGLE, RECTANGLE),
    ],
    BOOL: [
        *((op, REAL, REAL) for op in RELATIONS),
        *((op, INT, INT) for op in RELATIONS),
        *((op, sort, sort) for op in ("eq", "ne") for sort in (VECTOR, MATRIX)),
        *((op, BOOL, BOOL) for op in ("and", "or", "implies", "iff") * 2),
        *[("not", BOOL)] * 2,
        ("has_dimension", INT),
    ],
}


# The upper ends of the intervals of [0, 1) that select each form of term; the rest selects an operator.
CONSTANT_CUTOFF, SYMBOL_CUTOFF, APPLICATION_CUTOFF = 0.06, 0.17, 0.28
REDEX_CUTOFF, BINDER_CUTOFF, CONDITIONAL_CUTOFF = 0.32, 0.5, 0.56
EXPECTATION_PROBABILITY = 0.35  # of a binder
INTEGER_AS_REAL_PROBABILITY = 0.1
BOUND_VARIABLE_WEIGHT = 3  # relative to a declared symbol


class TermGenerator:
    """Draws terms over `SYMBOLS` from `rng`."""

    def __init__(self, rng):
        self.rng = rng
        self.scope = list(SYMBOLS)

    def draw_term(self, sort, depth):
        """Returns a term of `sort` or a subsort. At `depth` 0 it is a leaf or an application; below 0, a leaf."""
        rng = self.rng
        if isinstance(sort, Arrow):
            return self.draw_lambda(sort.parameters, sort.result, depth)
        if sort == OUTCOME_SORT:
            return rng.choice([name for name in self.scope if name.sort == sort])
        if sort == REAL and rng.random() < INTEGER_AS_REAL_PROBABILITY:
            sort = INT
        selector = rng.random() if depth > 0 else rng.random() / 4
        if selector < CONSTANT_CUTOFF:
            return rng.choice(CONSTANTS[sort])
        if selector < SYMBOL_CUTOFF or depth < 0:
            return rng.choice([name for name in self.scope if name.sort == sort])
        if selector < APPLICATION_CUTOFF:
            functions = [name for name in self.scope if isinstance(name.sort, Arrow) and name.sort.result == sort]
            return self._draw_application(rng.choice(functions), depth)
        if selector < REDEX_CUTOFF:
            parameters = rng.choices([INT, NAT, REAL, VECTOR, SORTS["a"]], k=rng.randint(1, 2))
            return self._draw_application(self.draw_lambda(parameters, sort, depth - 1), depth)
        if selector < BINDER_CUTOFF:
            return self._draw_binder(sort, depth - 1)
        if selector < CONDITIONAL_CUTOFF and sort != BOOL:
            op, *operand_sorts = rng.choice([("if", BOOL, sort, sort), ("mask", BOOL, sort), ("require", BOOL, sort)])
        else:
            op, *operand_sorts = rng.choice(OPERATOR_SIGNATURES[sort])
        operands = [self.draw_term(operand_sort, depth - 1) for operand_sort in operand_sorts]
        if op == "transposed_product":
            return make_op("transpose", operands[0]) * operands[1]
        return make_op(op, *operands)

    def draw_sources(self, maximum=2):
        """Returns up to `maximum` events, which generate a partition."""
        return [self.draw_event() for _ in range(self.rng.randint(0, maximum))]

    def make_partition(self, sources):
        """Returns the relation that no function in `sources` distinguishes two outcomes."""
        outcomes = [make_symbol(name, OUTCOME_SORT) for name in ("first", "second")]
        agreements = [make_op("iff", *map(source, outcomes)) for source in sources]
        return abstract_symbols(outcomes, join_terms("and", agreements, TRUE))

    def draw_event(self):
        """Returns a formula about one of the declared random values, as a function of an outcome."""
        outcome = make_symbol("event", OUTCOME_SORT)
        value = self.rng.choice([name for name in SYMBOLS if name.name in "XN"])(outcome)
        return abstract_symbols([outcome], make_op("gt", value, self.draw_term(INT, -1)))

    def draw_lambda(self, parameters, result, depth):
        """Returns a lambda with the sorts `parameters`, whose body has the sort `result` and this `depth`."""
        outer_scope = self.scope
        variables = [
            make_symbol(f"x{index}", get_carrier_sort(sort)) for index, sort in enumerate(parameters, len(outer_scope))
        ]
        self.scope = outer_scope + variables * BOUND_VARIABLE_WEIGHT
        body = self.draw_term(result, depth)
        self.scope = outer_scope
        return abstract_symbols(variables, body, sorts=parameters)

    def draw_index(self):
        """Returns an integer term with a small value."""
        if self.rng.random() < 0.6:
            return self.draw_term(INT, -1) + self.rng.randint(-1, 2)
        return self.rng.choice(CONSTANTS[INT])

    def _draw_application(self, function, depth):
        return function(*[self.draw_term(get_carrier_sort(sort), depth - 1) for sort in function.sort.parameters])

    def _draw_binder(self, sort, depth):
        """Returns a quantifier or a big operator of `sort`, whose body has this `depth`."""
        rng = self.rng
        if sort == BOOL:
            op = rng.choice(["forall", "exists"])
            return make_op(op, self.draw_lambda([rng.choice([INT, REAL, VECTOR, OUTCOME_SORT])], BOOL, depth))
        if sort != INT and rng.random() < EXPECTATION_PROBABILITY:
            function = self.draw_lambda([OUTCOME_SORT], sort, depth)
            if rng.random() < 0.5:
                return make_op("expectation", function)
            partition = self.make_partition(self.draw_sources())
            return make_op("conditional_expectation", partition, self.draw_term(OUTCOME_SORT, 0), function)
        op = rng.choice(["sum", "sum", "prod", "least", "greatest"]) if sort in (REAL, INT) else "sum"
        return make_op(op, self.draw_index(), self.draw_index(), self.draw_lambda([INT], sort, depth))

    def draw_elementary_function(self, depth, operators=ELEMENTARY_OPERATORS):
        """Returns a term in the bound real variable 0, nested up to `depth`, with `operators` and their arities."""
        if not depth or self.rng.random() < 0.15:
            return make_bound_variable(0, REAL) if self.rng.random() < 0.6 else self.draw_term(REAL, 0)
        op, arity = self.rng.choice(operators)
        return make_op(op, *(self.draw_elementary_function(depth - 1, operators) for _ in range(arity)))

    def draw_axiom_arguments(self, name):
        """Returns terms at which the axiom `name` can be instantiated."""
        rng, draw_term = self.rng, self.draw_term
        match name:
            case "congruence":
                sort = rng.choice(VALUE_SORTS)
                context = self.draw_lambda([sort], rng.choice([*VALUE_SORTS, BOOL]), 1)
                return [draw_term(sort, 0), draw_term(sort, 0), context]
            case "induction":
                return [self.draw_index(), self.draw_lambda([INT], BOOL, 1)]
            case "discrete":
                return [draw_term(INT, 2)]
            case "floor" | "inverse" | "square_root" | "logarithm" | "trichotomy":
                return [draw_term(REAL, 1)]
            case "maximum" | "power_real" | "exp_add":
                return [draw_term(REAL, 1), draw_term(REAL, 1)]
            case "norm" | "definite":
                return [draw_term(VECTOR, 1)]
            case "dimension":
                return []
            case "extensional":
                return [draw_term(rng.choice([MATRIX, RECTANGLE]), 1)]
            case "inverse_unique":
                matrix = draw_term(MATRIX, 1)
                return [matrix, rng.choice([make_op("inverse", matrix), draw_term(MATRIX, 0)])]
            case "coordinates":
                return [
                    make_number(rng.randint(0, 3)),
                    rng.choice([IDENTITY, make_op("transpose", draw_term(RECTANGLE, 0))]),
                ]
            case "expectation_sign" | "expectation_measurable" | "tower" | "null_set":
                return self._draw_expectation_arguments(name)
            case "conditional":
                sort = rng.choice(VALUE_SORTS)
                return [draw_term(BOOL, 1), draw_term(sort, 1), draw_term(sort, 1)]
            case "greatest_bounds" | "greatest_attained" | "prod_empty" | "prod_last":
                return [self.draw_index(), self.draw_index(), self.draw_lambda([INT], rng.choice([REAL, INT]), 1)]
            case "sum_empty" | "sum_last":
                return [self.draw_index(), self.draw_index(), self.draw_lambda([INT], rng.choice(VALUE_SORTS), 1)]
            case "power_zero":  # each clause of its premise is false in some trials while the other is true
                exponents = [make_number(0), draw_term(REAL, 1), draw_term(REAL, 1)]
                return [rng.choice([make_number(0), draw_term(REAL, 0)]), rng.choice(exponents)]
            case "power_next":
                return [draw_term(REAL, 0), self.draw_index()]
            case "exp_taylor":
                return [draw_term(REAL, 1), make_number(rng.choice([1, 3, 5, 7]))]
        raise ValueError(f"no arguments are defined for the axiom `{name}`")

    def _draw_expectation_arguments(self, name):
        """Returns terms for the axiom `name` about expectations. Some relations are no partitions, or not nested."""
        rng, outcome = self.rng, self.draw_term(OUTCOME_SORT, 0)
        sources, function = self.draw_sources(), self.draw_lambda([OUTCOME_SORT], REAL, rng.randint(0, 1))
        if rng.random() < 0.5:
            function = abstract_symbols([outcome], make_op("max", SYMBOLS_BY_NAME["X"](outcome), 0))
        partition = self.make_partition(sources)
        if rng.random() < 0.3:
            partition = self.draw_lambda([OUTCOME_SORT, OUTCOME_SORT], BOOL, 1)
        finer = self.make_partition(rng.choice([sources, []]) + self.draw_sources())
        return {
            "expectation_sign": [partition, outcome, function],
            "expectation_measurable": [partition, outcome, SYMBOLS_BY_NAME["q"], function],
            "tower": [partition, finer, outcome, function],
            "null_set": [function],
        }[name]
