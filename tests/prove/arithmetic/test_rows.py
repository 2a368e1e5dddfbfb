from fractions import Fraction

from checker.kernel.normal import expand_term
from checker.kernel.sorts import MATRIX, REAL, VECTOR
from checker.kernel.terms import make_op, make_symbol
from checker.prove.arithmetic.columns import ColumnGenerator
from checker.prove.arithmetic.dense import compute_denominator
from checker.prove.arithmetic.parametric import DimensionAnalysis

x, y, z = (make_symbol(name, REAL) for name in "xyz")
u, v = make_symbol("u", VECTOR), make_symbol("v", VECTOR)


def test_proportional_literals_share_one_primitive_row(make_system):
    system = make_system(make_op("gt", x * Fraction(2, 3), y * 4), make_op("gt", x, y * 6))
    [row] = system.rows
    assert row.polynomial == {system.ring.pack_atom(x): 1, system.ring.pack_atom(y): -6}
    assert (row.scale, system.goal_rows) == (Fraction(3, 2), [row])


def test_multiplier_divides_only_by_nonzero_variable(make_system):
    system = make_system(make_op("lt", x, 0), make_op("ge", y, 0), make_op("gt", z, x))
    get_sign = system.outer_scope.get_sign
    packed_x, packed_y, packed_z = map(system.ring.pack_atom, (x, y, z))
    assert get_sign(-packed_x) == (-1, True)
    assert get_sign(packed_x + packed_y) == (-1, False)
    assert get_sign(2 * packed_z) == (1, False)
    assert get_sign(packed_z).sign == 0
    assert get_sign(-packed_y) is None


def test_denominator_is_positive(make_system):
    system = make_system(make_op("gt", z / x + z / y, 1), make_op("gt", x, 0), make_op("lt", y, 0))
    assert compute_denominator(system.goal_rows[0]) == system.ring.pack_atom(x) + 2 * system.ring.pack_atom(y)


def test_matrix_equality_is_projected_onto_inner_products(make_system):
    left, right = make_symbol("A", MATRIX), make_symbol("B", MATRIX)
    system = make_system(make_op("gt", make_op("inner", u, left * v), 0), make_op("eq", left, right))
    [projection] = [row for row in system.rows if row.relation == "eq"]
    assert expand_term(projection.fact.conclusion.args[0]) == expand_term(make_op("inner", u, (left - right) * v))


def test_inner_product_bounds_need_both_norms_and_are_added_once(make_system):
    product = make_op("gt", make_op("inner", u, v), 1)
    system = make_system(product)
    assert system.add_inner_product_bounds(system.outer_scope, u, v) == []
    system = make_system(product, make_op("le", make_op("inner", u, u) + make_op("inner", v, v), 1))
    assert len(system.add_inner_product_bounds(system.outer_scope, u, v)) == 2
    assert system.add_inner_product_bounds(system.outer_scope, u, v) == []


def test_column_requires_multiplier_of_known_sign(make_system):
    system = make_system(make_op("gt", y, z), make_op("lt", x, 0))
    generator = ColumnGenerator(system, max_factors=2)
    rows = tuple(system.goal_rows)
    packed_x, packed_y, packed_z = map(system.ring.pack_atom, (x, y, z))
    for multiplier in (packed_x, packed_y, packed_x):
        generator.add_column(rows, multiplier, None)
    [column] = [column for column in generator.columns if column.rows == rows and column.multiplier]
    assert column.polynomial == {packed_x + packed_y: -1, packed_x + packed_z: 1}
    assert column.is_strict and not column.is_free


def test_monomials_of_one_row_have_same_dimension(make_system):
    system = make_system(make_op("le", x * y, 1))
    compute_dimension = DimensionAnalysis(system.ring, system.rows).compute_dimension
    packed_x, packed_y = map(system.ring.pack_atom, (x, y))
    assert compute_dimension(packed_x) == compute_dimension(-packed_y)
    assert compute_dimension(packed_x) != compute_dimension(packed_y)
