"""The constant pi. A proof knows only its bounds, and the evaluator uses its true value, whatever a witness says."""

from fractions import Fraction

from checker.kernel.sorts import REAL
from checker.kernel.terms import make_number, make_op, make_symbol
from checker.theories.names import add_suffix

PI = make_symbol(add_suffix("pi", "constant"), REAL)
PI_BOUNDS = make_op("and", make_op("gt", PI, Fraction("3.14159265")), make_op("lt", PI, Fraction("3.14159266")))
PI_ESTIMATE = {PI: make_number(Fraction(104348, 33215))}  # a substitution that satisfies the bounds
