"""The parser's table of built-in functions. The printer's is in `checker.syntax.printer.functions`.

A row makes `name(...)`, `\\name` and `\\operatorname{name}` call the function, unless a declaration hides the name.
Functions with a syntax of their own, such as `norm`, `cos` and `min`, are in `checker.syntax.parser.functions`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from checker.kernel.sorts import INT, REAL, Sort
from checker.kernel.terms import Term, make_op
from checker.theories.counting import make_binomial, make_factorial
from checker.theories.sign import make_sign


class BuiltinFunction(NamedTuple):
    """`make_term` returns the function's value at arguments of the `parameter_sorts`."""

    make_term: Callable[..., Term]
    parameter_sorts: tuple[Sort, ...] = (REAL,)


BUILTIN_FUNCTIONS = frozendict(
    sqrt=BuiltinFunction(partial(make_op, "sqrt")),
    exp=BuiltinFunction(partial(make_op, "exp")),
    log=BuiltinFunction(partial(make_op, "log")),
    ln=BuiltinFunction(partial(make_op, "log")),
    floor=BuiltinFunction(partial(make_op, "floor")),
    ceil=BuiltinFunction(partial(make_op, "ceil")),
    sign=BuiltinFunction(make_sign),
    sgn=BuiltinFunction(make_sign),
    factorial=BuiltinFunction(make_factorial, (INT,)),
    binomial=BuiltinFunction(make_binomial, (INT, INT)),
)
