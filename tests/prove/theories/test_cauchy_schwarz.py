"""Cauchy-Schwarz for a sum of norms whose squares the normal form splits into several sums."""

from tests.support.prover import parse_last_step, prove_step

CLAIM = """\
let p, q : int -> vector
assume n >= 1
step sum(||p(k) - q(k)|| for k in 1..n)^2 <= {} sum(||p(k) - q(k)||^2 for k in 1..n)"""


def test_bounds_sum_of_distances_only_with_term_count():
    assert prove_step(parse_last_step(CLAIM.format("n")))
    assert not prove_step(parse_last_step(CLAIM.format("")))
