from fractions import Fraction
from itertools import product
from math import sumprod

import pytest

from checker.evaluate import Evaluator, make_witness
from checker.kernel.errors import RuleError
from checker.kernel.operators import OPERATORS
from checker.kernel.sorts import MATRIX, VECTOR
from checker.kernel.terms import TRUE, make_op
from checker.refute.constraints import collect_symbols
from checker.refute.templates.cells import CELLS, collect_cells
from checker.refute.templates.grounding import ground_constraints
from checker.refute.templates.rotation_invariance import (
    cap_dimensions,
    make_orthonormal_point,
    make_rotation_constraints,
)
from checker.solvers.budget import WorkBudget
from tests.support.refuter import get_symbol, iter_templates, parse_constraints

ROTATION = ((Fraction(3, 5), Fraction(-4, 5)), (Fraction(4, 5), Fraction(3, 5)))
VALUES = {"n": 1, "a": Fraction(1, 4), "u": (5, 12), "v": (-3, 4), "A": ((1, 2), (7, -3))}
MAX_OPERAND_COUNT = 3


def rotate_value(value, sort):
    """Returns R v for a vector, R A Rᵀ for a matrix, and any other `value` unchanged."""
    if sort == VECTOR:
        return tuple(sumprod(row, value) for row in ROTATION)
    if sort == MATRIX:
        columns = zip(*[rotate_value(row, VECTOR) for row in value], strict=True)
        return tuple(zip(*[rotate_value(column, VECTOR) for column in columns], strict=True))
    return value


def iter_array_terms(operands):
    """Yields each well-sorted application of an operator to `operands` that takes or returns a vector or a matrix."""
    for operator, count in product(OPERATORS, range(MAX_OPERAND_COUNT + 1)):
        for arguments in product(operands, repeat=count):
            try:
                term = make_op(operator, *arguments)
            except RuleError:
                continue
            if any(part.sort in (VECTOR, MATRIX) for part in (term, *arguments)):
                yield term


def ground_first_template(text, dimension):
    """Returns the first template of the formula `text` in this `dimension`, and its cells."""
    constraints = parse_constraints(text)
    template = next(iter_templates(constraints, range(dimension, dimension + 1)))
    return template, collect_cells(ground_constraints(constraints, template, WorkBudget(100_000)))


def test_every_operator_but_basis_commutes_with_rotation():
    values = {get_symbol(name): value for name, value in VALUES.items()}
    original = Evaluator(make_witness(2, values))
    rotated = Evaluator(make_witness(2, {symbol: rotate_value(value, symbol.sort) for symbol, value in values.items()}))
    terms = list(iter_array_terms([*values, TRUE]))
    assert {"inner", "norm", "transpose", "mul", "identity"} <= {term.op for term in terms}
    assert [
        term.op
        for term in terms
        if rotated.compute_value(term) != rotate_value(original.compute_value(term), term.sort)
    ] == ["basis"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 0", 1),
        ("<u, v> > 0", 2),
        ("<u, A u> > 0", 8),
        ("f(u) > 0", 8),
        ("exists p in vector: <u, p> > 0", 8),
    ],
)
def test_caps_dimension_at_vector_count(text, expected):
    constraints = parse_constraints(text)
    assert max(cap_dimensions(range(1, 9), collect_symbols(constraints), constraints)) == expected


def test_rotation_makes_vectors_triangular():
    template, cells = ground_first_template("<u, v> + <v, w> > 0", 3)
    zeroed_cells = [CELLS[constraint.args[0]] for constraint in make_rotation_constraints(template, cells)]
    assert [(cell.source.name, *cell.component) for cell in zeroed_cells] == [("u", 1), ("u", 2), ("v", 2)]


def test_family_prevents_rotation():
    assert make_rotation_constraints(*ground_first_template("f(u) > 0", 3)) == []


def test_orthonormal_point_puts_each_vector_on_its_own_axis():
    _, cells = ground_first_template("<u, v> > 0", 3)
    nonzero_cells = [CELLS[cell] for cell, value in zip(cells, make_orthonormal_point(cells, 3), strict=True) if value]
    assert sorted((cell.source.name, *cell.component) for cell in nonzero_cells) == [("u", 0), ("v", 1)]
