"""Each test runs one theory, and checks a fact that it derives and a similar one that it must not derive."""

from checker.prove.theories.sums.cauchy_schwarz import SumCauchySchwarzTheory
from checker.prove.theories.sums.ranges import RangeTheory
from checker.prove.theories.sums.telescoping import TelescopingTheory
from checker.prove.theories.sums.termwise import TermwiseTheory
from checker.prove.theories.transcendental.exponentials import ExponentialTheory
from tests.support.prover import get_cited_lemmas, has_fact, parse_formula, parse_term, saturate_branch

TOTAL = "sum(f(k) for k in 1..n)"


class TestRangeTheory:
    def test_evaluates_only_empty_range_to_zero(self):
        assert has_fact(saturate_branch([RangeTheory], "n < 1", goal=f"{TOTAL} <= c"), f"{TOTAL} = 0")
        assert not has_fact(saturate_branch([RangeTheory], "n <= 1", goal=f"{TOTAL} <= c"), f"{TOTAL} = 0")

    def test_splits_last_term_only_from_nonempty_range(self):
        longer = "sum(f(k) for k in 1..n+1)"
        goal, split = f"{longer} <= {TOTAL}", f"{longer} = {TOTAL} + f(n + 1)"
        assert has_fact(saturate_branch([RangeTheory], "n >= 0", goal=goal), split)
        assert not has_fact(saturate_branch([RangeTheory], goal=goal), split)

    def test_shifts_only_same_summand(self):
        shifted = "sum(f(k + 1) for k in 0..n-1)"
        assert has_fact(
            saturate_branch([RangeTheory], "n >= 1", goal=f"{shifted} <= 2 {TOTAL}"), f"{shifted} = {TOTAL}"
        )
        unrelated = saturate_branch([RangeTheory], "n >= 1", goal=f"sum(g(k + 1) for k in 0..n-1) <= {TOTAL}")
        assert get_cited_lemmas(unrelated) == set()


class TestTermwiseTheory:
    def test_proves_sum_positive_only_over_nonempty_range(self):
        total = "sum(f(k)^2 for k in 1..n)"
        signs = saturate_branch([TermwiseTheory], goal="x <= y").signs
        assert signs.prove_formula(parse_formula(f"{total} >= 0"))
        assert not signs.prove_formula(parse_formula(f"{TOTAL} >= 0"))
        for assumption, is_positive in (("n >= 1", True), ("n >= 0", False)):
            signs = saturate_branch([TermwiseTheory, ExponentialTheory], assumption, goal="x <= y").signs
            assert signs.get_atom_sign(parse_term("sum(exp(f(k)) for k in 1..n)")).strict == is_positive

    def test_bounds_only_term_inside_range(self):
        total = "sum(f(k)^2 for k in 1..n)"
        branch = saturate_branch([TermwiseTheory], "n >= 1", goal=f"f(1) + f(0) <= {total}", scopes=True)
        assert has_fact(branch, f"f(1)^2 <= {total}")
        assert not has_fact(branch, f"f(0)^2 <= {total}")


class TestTelescopingTheory:
    def test_sums_recurrence_only_over_its_range(self):
        recurrence, total = "forall k in 1..n: g(k + 1) <= g(k) + f(k)", f"g(n + 1) <= g(1) + {TOTAL}"
        options = {"goal": f"g(n + 1) <= {TOTAL}", "speculative_instances": True}
        assert has_fact(saturate_branch([TelescopingTheory], recurrence, "n >= 1", **options), total)
        shorter = recurrence.replace("1..n", "2..n")
        assert not has_fact(saturate_branch([TelescopingTheory], shorter, "n >= 1", **options), total)

    def test_unrolls_geometric_recurrence_only_for_nonnegative_ratio(self):
        recurrence, product = "forall k in 1..n: g(k + 1) <= a g(k)", "g(n + 1) <= g(1) prod(a for k in 1..n)"
        options = {"goal": "g(n + 1) <= c", "speculative_instances": True}
        assert has_fact(saturate_branch([TelescopingTheory], recurrence, "n >= 1", "a >= 0", **options), product)
        assert not has_fact(saturate_branch([TelescopingTheory], recurrence, "n >= 1", **options), product)


class TestSumCauchySchwarzTheory:
    def test_bounds_only_mixed_sum_in_use(self):
        squares = "sum(f(k)^2 for k in 1..n) sum(g(k)^2 for k in 1..n)"
        mixed, options = "sum(f(k) g(k) for k in 1..n)", {"scopes": True, "speculative_instances": True}
        branch = saturate_branch([SumCauchySchwarzTheory], goal=f"{mixed} <= {squares}", **options)
        assert has_fact(branch, f"{mixed}^2 <= {squares}")
        assert get_cited_lemmas(saturate_branch([SumCauchySchwarzTheory], goal=f"c <= {squares}", **options)) == set()
