"""The sign of a real number, defined by cases: 1, -1, or 0 at 0."""

from checker.kernel.terms import Term, make_op


def make_sign(value: Term) -> Term:
    """Returns the integer sign of the scalar `value`."""
    return make_op("if", make_op("gt", value, 0), 1, make_op("if", make_op("lt", value, 0), -1, 0))


def match_sign(term: Term) -> tuple[Term] | None:
    """Returns the argument of `term` if `make_sign` built it, and otherwise None."""
    match term:
        case Term(op="if", args=[Term(op="gt", args=[value, _]), _, _]) if term is make_sign(value):
            return (value,)
    return None
