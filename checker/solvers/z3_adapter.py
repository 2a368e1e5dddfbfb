"""The z3 adapter. A result depends on the query alone: not on earlier queries, global parameters or machine load."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

lazy import z3

from checker.cpu_limit import interrupt_after_cpu_time
from checker.solvers.smtlib import Script
from checker.solvers.z3_parameters import use_default_parameters

APPROXIMATION_DIGITS = 20


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


class Limits(NamedTuple):
    """`resource_units` is z3's deterministic `rlimit`. `cpu_seconds` bounds the work that z3 does not count."""

    resource_units: int
    cpu_seconds: float


class AlgebraicNumber(NamedTuple):
    """The irrational root near `approximation` of the polynomial with `coefficients`, lowest degree first."""

    coefficients: tuple[Fraction, ...]
    approximation: Fraction


class Result(NamedTuple):
    """`resource_units` is the work used, or the limit if the status is UNKNOWN.

    If the status is SAT, `model` has values by constant name. It may omit a constant whose value can be 0.
    """

    status: Status
    resource_units: int
    model: Mapping[str, Fraction | AlgebraicNumber] = frozendict()


def check_satisfiability(script: Script, tactics: Sequence[str], limits: Limits, logic: str | None = None) -> Result:
    """Return the result of applying the named `tactics`, in sequence and within `limits`, to `script`.

    `logic` is the SMT-LIB logic for which the `smt` tactic is configured; by default z3 infers it.
    """
    with use_default_parameters():
        # Each query has its own context, which only this thread uses: z3 allows another thread only to interrupt it.
        context = z3.Context()
        solver = _make_solver(context, tactics)
        # With `ctrl_c`, z3 would replace the SIGINT handler, and report Ctrl-C as `unknown`.
        solver.set(rlimit=limits.resource_units, ctrl_c=False)
        if logic:
            solver.set(logic=logic)
        solver.from_string(script.text)
        status = Status.UNKNOWN
        # Some tactics raise an exception when they reach a limit.
        with interrupt_after_cpu_time(limits.cpu_seconds, context.interrupt) as expired, suppress(z3.Z3Exception):
            status = Status(str(solver.check()))
        if status is Status.UNKNOWN or expired.is_set():  # an interrupted context may be unable to build its model
            return Result(Status.UNKNOWN, limits.resource_units)
        used_units = int(solver.statistics().get_key_value("rlimit count"))
        if status is Status.UNSAT:
            return Result(status, used_units)
        return Result(status, used_units, _read_model(solver.model(), script.constant_names))


def _make_solver(context: Any, tactics: Sequence[str]) -> Any:
    """Return a solver in `context` that applies the named `tactics` in sequence."""
    tactic = z3.Then(*tactics, ctx=context) if len(tactics) > 1 else z3.Tactic(tactics[0], context)
    return tactic.solver()


def _read_model(model: Any, names: Container[str]) -> dict[str, Fraction | AlgebraicNumber]:
    """Return the values that `model` has for `names`. Calls the C API, to avoid a wrapper object for each value."""
    context = model.ctx.ref()
    values: dict[str, Fraction | AlgebraicNumber] = {}
    for index in range(z3.Z3_model_get_num_consts(context, model.model)):
        declaration = z3.Z3_model_get_const_decl(context, model.model, index)
        name = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, declaration))
        if name not in names:  # a model also lists the script's `define-fun` names
            continue
        value = z3.Z3_model_get_const_interp(context, model.model, declaration)
        if z3.Z3_is_algebraic_number(context, value):
            root = z3.AlgebraicNumRef(value, model.ctx)
            coefficients = tuple(Fraction(coefficient.as_string()) for coefficient in root.poly())
            values[name] = AlgebraicNumber(coefficients, Fraction(root.approx(APPROXIMATION_DIGITS).as_string()))
        else:
            values[name] = Fraction(z3.Z3_get_numeral_string(context, value))
    return values
