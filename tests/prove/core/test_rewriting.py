import pytest

from checker.kernel.normal import expand_term
from tests.support.prover import make_branch, parse_formula, parse_term


@pytest.mark.parametrize(
    ("assumption", "term", "is_zero"),
    [
        ("x = a + b", "x^2 - a x - b x", True),
        ("u = 2 v", "<u, w> - 2 <v, w>", True),
        ("x > 0", "x (1/x) - 1", True),
        ("x >= 0", "x (1/x) - 1", False),
        ("x = a + b", "x - a", False),
    ],
)
def test_rewrites_to_zero(assumption, term, is_zero):
    proof = make_branch([], assumption).get_rewriter().prove_zero(expand_term(parse_term(term)))
    assert (proof and proof.conclusion) is (parse_formula(f"{term} = 0") if is_zero else None)
