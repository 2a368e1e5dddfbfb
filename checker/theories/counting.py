"""Factorials and binomial coefficients, which are products."""

from checker.kernel.sorts import INT
from checker.kernel.terms import Term, make_op
from checker.theories.notions import make_binder, make_notion


def make_factorial(count: Term) -> Term:
    """Returns the factorial of the integer `count`, which must not be negative."""

    def build_body(count: Term) -> Term:
        product = make_op("prod", 1, count, make_binder("i", INT, lambda index: index))
        return make_op("require", make_op("ge", count, 0), product)

    return make_notion("factorial", build_body, count)


def make_binomial(total: Term, count: Term) -> Term:
    """Returns the number of subsets of size `count` of a set of size `total`. Neither integer may be negative."""

    def build_body(total: Term, count: Term) -> Term:
        product = make_op("prod", 1, count, make_binder("i", INT, lambda index: (total - index + 1) / index))
        return make_op("require", make_op("and", make_op("ge", total, 0), make_op("ge", count, 0)), product)

    return make_notion("binomial", build_body, total, count)
