"""Random terms over two spaces and a probability space, and arguments for the axioms about them."""

from checker.kernel.sorts import (
    INT,
    OUTCOME_SORT,
    PARTITION,
    REAL,
    Arrow,
    get_spaces,
    make_matrix_sort,
    make_vector_sort,
)
from checker.kernel.terms import (
    TRUE,
    abstract_symbols,
    make_identity,
    make_number,
    make_op,
    make_symbol,
    make_term,
    make_zero,
)
from checker.theories.notions import make_notion

THEORY_AXIOMS = (
    *("inverse_unique", "coordinates", "nonsingular", "rayleigh"),
    *("expectation_sign", "expectation_measurable", "tower"),
)
SPACES = ("d", "m + 1")
VECTORS = [make_vector_sort(space) for space in SPACES]
MATRICES = [make_matrix_sort(rows, columns) for rows in SPACES for columns in SPACES]
SQUARE_MATRIX, RECTANGULAR_MATRIX = MATRICES[:2]
VALUE_SORTS = [REAL, INT, *VECTORS, *MATRICES]


class TheoryGenerator:
    """Draws terms from `rng`. A leaf depends on a variable that is bound around it, if there is one."""

    def __init__(self, rng):
        self.rng = rng
        self.variables = []

    def draw_leaf(self, sort):
        name = f"{self.rng.choice('ab')}{VALUE_SORTS.index(sort)}"
        if not self.variables or self.rng.random() < 0.25:
            return make_symbol(name, sort)
        variable = self.rng.choice(self.variables)
        return make_symbol(f"{name}{variable.sort}", Arrow((variable.sort,), sort))(variable)

    def draw_lambda(self, parameter_sort, draw_body):
        self.variables.append(make_symbol(f"x{len(self.variables)}", parameter_sort))
        body = draw_body()
        return abstract_symbols([self.variables.pop()], body)

    def draw_outcome(self):
        return self.rng.choice([make_symbol("o", OUTCOME_SORT), *(v for v in self.variables if v.sort == OUTCOME_SORT)])

    def draw_partition(self):
        first, second = (make_symbol(name, OUTCOME_SORT) for name in "pq")
        value = make_symbol("X", Arrow((OUTCOME_SORT,), REAL))
        bodies = [TRUE, make_op("eq", value(first), value(second))]
        return self.rng.choice(
            [make_symbol("G", PARTITION), *(abstract_symbols([first, second], each) for each in bodies)]
        )

    def draw_formula(self, depth):
        sort = self.rng.choice([REAL, REAL, *VALUE_SORTS])
        operator = self.rng.choice(["eq", "ne"] if get_spaces(sort) else ["le", "eq"])
        return make_op(operator, self.draw_term(sort, depth), self.draw_term(sort, depth - 1))

    def draw_term(self, sort, depth):
        """Returns a term of `sort` that is nested up to `depth`."""
        if depth <= 0:
            return self.draw_leaf(sort)

        def draw_operand(operand_sort=sort):
            return self.draw_term(operand_sort, depth - 1)

        def draw_integrand():
            return self.draw_lambda(OUTCOME_SORT, draw_operand)

        builders = [
            lambda: draw_operand() + draw_operand(),
            lambda: make_op("mask", self.draw_formula(0), draw_operand()),
            lambda: make_op("require", self.draw_formula(0), draw_operand()),
            lambda: make_notion("double", lambda value: value + value, draw_operand()),
            lambda: make_op("sum", 1, self.draw_leaf(INT), self.draw_lambda(INT, draw_operand)),
        ]
        if sort != INT:
            builders += [
                lambda: draw_operand(REAL) * draw_operand(),
                lambda: make_op("expectation", draw_integrand()),
                lambda: make_op(
                    "conditional_expectation", self.draw_partition(), self.draw_outcome(), draw_integrand()
                ),
                *self._list_array_builders(sort, draw_operand) * 2,
            ]
        return self.rng.choice(builders)()

    def _list_array_builders(self, sort, draw_operand):
        """Returns the functions that draw a term of `sort` with an operator of vectors or matrices at its root."""
        middle = self.rng.choice(SPACES)
        vector = make_vector_sort(middle)
        match get_spaces(sort):
            case []:
                return [
                    *[lambda: make_op("inner", draw_operand(vector), draw_operand(vector))] * 2,
                    lambda: make_op("norm", draw_operand(vector)),
                    lambda: make_op("rayleigh", draw_operand(SQUARE_MATRIX)),
                    lambda: make_op("expectation", self.draw_lambda(OUTCOME_SORT, lambda: draw_operand(INT))),
                ]
            case [space]:
                return [
                    lambda: draw_operand(make_matrix_sort(space, middle)) * draw_operand(vector),
                    lambda: make_term("basis", (draw_operand(INT) + 1,), space),
                ]
        rows, columns = get_spaces(sort)
        return [
            lambda: draw_operand(make_matrix_sort(rows, middle)) * draw_operand(make_matrix_sort(middle, columns)),
            lambda: make_op("outer", draw_operand(make_vector_sort(rows)), draw_operand(make_vector_sort(columns))),
            lambda: make_op("transpose", draw_operand(make_matrix_sort(columns, rows))),
            lambda: make_op("inverse", draw_operand() + make_identity(rows)) if rows == columns else make_zero(sort),
        ]

    def draw_axiom_instances(self):
        """Yields the names of axioms with their arguments: each of `THEORY_AXIOMS`, and others in named spaces."""
        dimension, square = self.draw_leaf(INT) + 1, self.draw_term(SQUARE_MATRIX, 1)
        yield "inverse_unique", [square, self.draw_term(SQUARE_MATRIX, 1)]
        yield from ((name, [dimension, square]) for name in ("coordinates", "nonsingular", "rayleigh"))
        yield from ((name, [self.draw_term(VECTORS[1], 1)]) for name in ("norm", "definite"))
        for sort in (SQUARE_MATRIX, RECTANGULAR_MATRIX):
            yield "extensional", [self.draw_term(sort, 1)]
            summand = self.draw_lambda(INT, lambda sort=sort: self.draw_leaf(sort))
            yield from ((name, [make_number(1), dimension, summand]) for name in ("sum_empty", "sum_last"))
        outcomes = [make_symbol(name, OUTCOME_SORT) for name in ("o", "r")]
        for sort in (REAL, INT, VECTORS[0], RECTANGULAR_MATRIX):
            function = self.draw_lambda(OUTCOME_SORT, lambda sort=sort: self.draw_leaf(sort))
            if not get_spaces(sort):
                yield "expectation_sign", [self.draw_partition(), outcomes[0], function]
            yield "expectation_measurable", [self.draw_partition(), *outcomes, function]
            yield "tower", [self.draw_partition(), self.draw_partition(), outcomes[0], function]
