"""Each test runs one theory, and checks a fact that it derives and a similar one that it must not derive."""

from checker.prove.theories.transcendental.exponentials import ExponentialTheory
from checker.prove.theories.transcendental.inequalities import ExpLogInequalityTheory
from checker.prove.theories.transcendental.integer_powers import IntegerPowerTheory
from checker.prove.theories.transcendental.logarithms import LogarithmTheory
from checker.prove.theories.transcendental.real_powers import RealPowerTheory
from tests.support.prover import has_fact, parse_formula, saturate_branch


class TestIntegerPowerTheory:
    def test_proves_power_positive_only_for_positive_base(self):
        assert has_fact(saturate_branch([IntegerPowerTheory], "a > 0", "n >= 0", goal="a^n <= c"), "a^n > 0")
        assert not has_fact(saturate_branch([IntegerPowerTheory], "a >= 0", "n >= 0", goal="a^n <= c"), "a^n > 0")

    def test_relates_consecutive_powers_only_where_defined(self):
        goal, law = "a^(n + 1) <= a^n", "a^(n + 1) = a a^n"
        assert has_fact(saturate_branch([IntegerPowerTheory], "n >= 0", goal=goal), law)
        assert not has_fact(saturate_branch([IntegerPowerTheory], goal=goal), law)


class TestRealPowerTheory:
    def test_uses_logarithm_only_for_positive_base(self):
        law = "a^x = exp(x log(a))"
        assert has_fact(saturate_branch([RealPowerTheory], "a > 0", goal="a^x <= c"), law)
        assert not has_fact(saturate_branch([RealPowerTheory], "a >= 0", goal="a^x <= c"), law)

    def test_orders_powers_only_for_positive_exponent(self):
        bases, goal = ["0 <= a", "a <= b"], "a^x + b^x <= c"
        assert has_fact(saturate_branch([RealPowerTheory], *bases, "x > 0", goal=goal), "a^x <= b^x")
        assert not has_fact(saturate_branch([RealPowerTheory], *bases, goal=goal), "a^x <= b^x")


class TestLogarithmTheory:
    def test_splits_only_product_of_positive_factors(self):
        goal, law = "log(x y) <= c", "log(x y) = log(x) + log(y)"
        assert has_fact(saturate_branch([LogarithmTheory], "x > 0", "y > 0", goal=goal), law)
        assert not has_fact(saturate_branch([LogarithmTheory], "x < 0", "y < 0", goal=goal), law)

    def test_orders_logarithms_only_in_analytic_stage(self):
        for analytic in (True, False):
            branch = saturate_branch(
                [LogarithmTheory], "0 < x", "x <= y", goal="log(x) + log(y) <= c", analytic=analytic
            )
            assert has_fact(branch, "log(x) <= log(y)") == analytic

    def test_proves_sign_only_from_bound_on_argument(self):
        for assumption, is_proved in (("x >= 1", True), ("x > 0", False)):
            signs = saturate_branch([LogarithmTheory], assumption, goal="a <= b").signs
            assert bool(signs.prove_formula(parse_formula("log(x) >= 0"))) == is_proved


class TestExponentialTheory:
    def test_multiplies_only_dependent_exponentials(self):
        branch = saturate_branch([ExponentialTheory], goal="exp(x + y) + exp(a) <= exp(x) + exp(y)")
        assert has_fact(branch, "exp(x + y) = exp(x) exp(y)")
        assert len(branch.get_equalities()) == 1

    def test_inverts_only_logarithm_of_positive_term(self):
        assert has_fact(saturate_branch([ExponentialTheory], "x > 0", goal="exp(log(x)) <= c"), "exp(log(x)) = x")
        assert not has_fact(saturate_branch([ExponentialTheory], goal="exp(log(x)) <= c"), "exp(log(x)) = x")


class TestExpLogInequalityTheory:
    def test_adds_tangent_only_in_analytic_stage(self):
        for analytic in (True, False):
            branch = saturate_branch([ExpLogInequalityTheory], goal="exp(x) <= c", analytic=analytic)
            assert has_fact(branch, "exp(x) >= 1 + x") == analytic

    def test_bounds_constants_tightly(self):
        theories = [ExpLogInequalityTheory, ExponentialTheory]
        signs = saturate_branch(theories, goal="exp(1) + log(2) <= c", analytic=True).signs
        for claim in ("exp(1) > 2.71828", "exp(1) < 2.71829", "log(2) > 0.69314", "log(2) < 0.69315"):
            assert signs.prove_formula(parse_formula(claim)), claim
        assert not signs.prove_formula(parse_formula("exp(1) > 2.71829"))
