"""Random values as certificates of formats 1 and 2 state them: functions of an integer outcome in 1..OUTCOMES.

An expectation is a sum over the outcomes, weighted by WEIGHT. A formula about random values holds at every outcome.
"""

from checker.kernel.sorts import INT, REAL, Arrow
from checker.kernel.terms import ONE, Term, abstract_symbols, make_op, make_symbol
from checker.theories.ranges import make_range_forall

OUTCOMES = make_symbol("#outcomes", INT)
WEIGHT = make_symbol("#weight", Arrow((INT,), REAL))
OUTCOME = make_symbol("#outcome", INT)

# Declared, implicitly and in this order, where the first random value is declared.
PROBABILITY_SYMBOLS = (OUTCOMES, WEIGHT)


def make_almost_sure(formula: Term) -> Term:
    """Return the formula that says that `formula` holds at every value of OUTCOME."""
    return make_range_forall(OUTCOME, ONE, OUTCOMES, formula)


def make_expectation(value: Term) -> Term:
    """Return the expectation of `value` over OUTCOME."""
    return make_op("sum", 1, OUTCOMES, abstract_symbols([OUTCOME], WEIGHT(OUTCOME) * value))


# Assumed, implicitly, where the first random value is declared.
PROBABILITY_AXIOMS = (
    make_op("ge", OUTCOMES, 1),
    make_almost_sure(make_op("gt", WEIGHT(OUTCOME), 0)),
    make_op("eq", make_op("sum", 1, OUTCOMES, abstract_symbols([OUTCOME], WEIGHT(OUTCOME))), 1),
)
