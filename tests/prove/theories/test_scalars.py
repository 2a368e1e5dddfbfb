"""Each test runs one theory, and checks a fact that it derives and a similar one that it must not derive."""

from checker.prove.theories.scalars.conditionals import ConditionalTheory
from checker.prove.theories.scalars.congruence import CongruenceTheory
from checker.prove.theories.scalars.extrema import ExtremumTheory
from checker.prove.theories.scalars.floors import FloorTheory
from checker.prove.theories.scalars.integers import IntegerTheory
from checker.prove.theories.scalars.inverses import InverseTheory
from checker.prove.theories.scalars.roots import RootTheory
from checker.prove.theories.scalars.squares import SquareTheory
from checker.prove.theories.scalars.squaring import SquaringTheory
from checker.prove.theories.vectors.norms import NormTheory
from tests.support.prover import has_fact, parse_formula, saturate_branch


class TestInverseTheory:
    def test_cancels_only_nonzero_divisor(self):
        assert has_fact(saturate_branch([InverseTheory], "x > 0", goal="1/x <= y"), "x (1/x) = 1")
        assert not has_fact(saturate_branch([InverseTheory], "x >= 0", goal="1/x <= y"), "x (1/x) = 1")

    def test_bounds_only_inverse_of_integer(self):
        assert has_fact(saturate_branch([InverseTheory], "n >= 1", goal="1/n <= y"), "1/n <= 1")
        assert not has_fact(saturate_branch([InverseTheory], "x >= 1", goal="1/x <= y"), "1/x <= 1")


class TestExtremumTheory:
    def test_bounds_maximum_from_above_only_if_order_is_known(self):
        unordered = saturate_branch([ExtremumTheory], goal="max(a, b) <= c")
        assert has_fact(unordered, "max(a, b) >= a") and has_fact(unordered, "max(a, b) >= b")
        assert not has_fact(unordered, "max(a, b) <= a")
        assert has_fact(saturate_branch([ExtremumTheory], "a >= b", goal="max(a, b) <= c"), "max(a, b) <= a")

    def test_names_maximizer_only_in_nonempty_range(self):
        goal = "max(f(k) for k in 1..n) <= c"
        assert len(saturate_branch([ExtremumTheory], "n >= 1", goal=goal).witnesses) == 1
        assert saturate_branch([ExtremumTheory], goal=goal).witnesses == []


class TestConditionalTheory:
    def test_selects_value_only_if_condition_is_decided(self):
        value = "(if x > 0 then a else b)"
        assert has_fact(saturate_branch([ConditionalTheory], "x > 1", goal=f"{value} <= c"), f"{value} = a")
        assert not has_fact(saturate_branch([ConditionalTheory], "x >= 0", goal=f"{value} <= c"), f"{value} = a")


class TestFloorTheory:
    def test_bounds_only_top_level_floor(self):
        branch = saturate_branch([FloorTheory], goal="floor(x) <= h(floor(y))")
        assert has_fact(branch, "floor(x) <= x") and has_fact(branch, "x < floor(x) + 1")
        assert not has_fact(branch, "floor(y) <= y")


class TestIntegerTheory:
    def test_restates_goal_only_for_known_value(self):
        goal = "sum(f(k) for k in 1..n) <= c"
        fixed = saturate_branch([IntegerTheory], "n = 2", goal=goal)
        assert fixed.goal_literals[0].conclusion is parse_formula("f(1) + f(2) > c")
        assert len(saturate_branch([IntegerTheory], "n >= 2", goal=goal).goal_literals) == 1


class TestRootTheory:
    def test_squares_only_root_of_nonnegative_term(self):
        assert has_fact(saturate_branch([RootTheory], "x >= 0", goal="sqrt(x) <= y"), "sqrt(x)^2 = x")
        assert not has_fact(saturate_branch([RootTheory], goal="sqrt(x) <= y"), "sqrt(x)^2 = x")

    def test_orders_roots_as_their_radicands(self):
        branch = saturate_branch([RootTheory], "0 <= x", "x <= y", goal="sqrt(x) + sqrt(y) <= c")
        assert has_fact(branch, "sqrt(x) <= sqrt(y)")
        assert not has_fact(branch, "sqrt(y) <= sqrt(x)")


class TestSquaringTheory:
    def test_squares_only_nonnegative_sides(self):
        assert has_fact(saturate_branch([SquaringTheory], "0 <= x", "x <= y", goal="x^2 <= c"), "x^2 <= y^2")
        assert not has_fact(saturate_branch([SquaringTheory], "x <= y", goal="x^2 <= c"), "x^2 <= y^2")

    def test_keeps_square_of_root_of_negative_number(self):
        branch = saturate_branch([SquaringTheory], "0 <= sqrt(-1)", "sqrt(-1) <= x", goal="x <= y")
        assert has_fact(branch, "sqrt(-1)^2 <= x^2")

    def test_takes_root_only_of_nonnegative_bound(self):
        theories, squares = [NormTheory, SquaringTheory], "||u||^2 <= a^2"
        assert has_fact(saturate_branch(theories, squares, "a >= 0", goal="||u|| <= c"), "||u|| <= a")
        assert not has_fact(saturate_branch(theories, squares, goal="||u|| <= c"), "||u|| <= a")


class TestSquareTheory:
    def test_completes_only_square_of_right_sign(self):
        assert has_fact(saturate_branch([SquareTheory], goal="x^2 + y^2 + c >= 2 x y"), "(x - y)^2 >= 0")
        assert not has_fact(saturate_branch([SquareTheory], goal="x^2 + y^2 + c <= 2 x y"), "(x - y)^2 >= 0")

    def test_completes_no_square_in_vector_goal(self):
        assert len(saturate_branch([SquareTheory], goal="-||u - v||^2 w != 0").literals) == 1

    def test_cancels_only_nonnegative_factor(self):
        goal = "(a - b) (x - y) <= 0"
        assert has_fact(saturate_branch([SquareTheory], "a >= b", goal=goal), "x > y")
        assert not has_fact(saturate_branch([SquareTheory], goal=goal), "x > y")


class TestCongruenceTheory:
    def test_equates_only_atoms_with_equal_arguments(self):
        branch = saturate_branch([CongruenceTheory], "x = y", "a <= x", goal="h(x) + h(a) <= h(y)")
        assert has_fact(branch, "h(x) = h(y)")
        assert not has_fact(branch, "h(a) = h(x)")

    def test_evaluates_only_atom_of_constant_argument(self):
        assert has_fact(saturate_branch([CongruenceTheory], "x = 4", goal="sqrt(x) <= c"), "sqrt(x) = 2")
        assert not has_fact(saturate_branch([CongruenceTheory], "x = y", goal="sqrt(x) <= c"), "sqrt(x) = 2")
