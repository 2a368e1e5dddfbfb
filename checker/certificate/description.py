"""Describes a witness for reports and transcripts: its values as strings in the language's ASCII syntax."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from checker.certificate.values import ValuePrinter
from checker.certificate.values import ValueText as ValueText
from checker.certificate.values import format_value_text as format_value_text
from checker.evaluate import (
    Evaluator,
    ModelQuery,
    Real,
    UndecidedError,
    UndefinedError,
    Witness,
    evaluate_term,
    get_target_formula,
    open_universals,
)
from checker.evaluate.intervals import compute_enclosure
from checker.evaluate.scalars import make_value_term
from checker.evaluate.witness import make_value_literal
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import SizeLimitError
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import FALSE, Term, substitute_symbols
from checker.logic.destructors import is_symbol_application
from checker.logic.quantifiers import find_unbounded_symbols

WEIGHT_NAME = "P(outcome)"
MAX_ROW_NAME_LENGTH = 24  # a side with a longer text is named by its position
DECIMAL_PRECISIONS = (4, 6, 9, 12, 20, 40)
MIN_ROUNDED_DENOMINATOR = 100  # a fraction with a smaller denominator is easy to compare without a decimal


@dataclass(frozen=True)
class Description:
    """`values` has each symbol, and the values of the claim's bound variables. An entry that is not listed is 0.

    An unused gradient or projection is omitted.
    `broken` is the part of the claim, or the side condition, that is false; None for an example. `sides` has its two
    sides with their values, or the point of a set membership. `decimals` approximates each side that needs it.
    `outcome_rows` has the weights, partitions, random values and random sides by name, each at every outcome.
    """

    values: dict[str, ValueText]
    broken: Term | None = None
    sides: tuple[tuple[Term, ValueText], ...] = ()
    decimals: tuple[str, ...] = ()
    outcome_rows: Mapping[str, Sequence[ValueText]] = frozendict()


def describe_witness(question: ModelQuery, witness: Witness) -> Description:
    """Returns the description of `witness`, which answers `question`."""
    bound_symbols, instance = open_universals(get_target_formula(question, witness.condition))
    evaluator = Evaluator(witness)
    bounded_assumptions = [formula for formula in question.assumptions if not find_unbounded_symbols(formula)]
    for formula in (*bounded_assumptions, instance):
        _record_lookups(evaluator, formula)
    printer = ValuePrinter(evaluator, question, bound_symbols)
    values = dict(entry for declared in printer.renaming for entry in printer.format_symbol(declared))
    if len(witness.weights) > 1:
        values[WEIGHT_NAME] = list(map(str, witness.weights))
    if question.claim is FALSE:
        return Description(values, outcome_rows=_tabulate_outcomes(printer, evaluator, ()))
    broken = _find_false_part(instance, evaluator)
    sides = _get_sides(broken)
    description = Description(
        values, printer.rename_symbols(broken), outcome_rows=_tabulate_outcomes(printer, evaluator, sides)
    )
    with suppress(UndecidedError, UndefinedError, SizeLimitError):
        side_values = [evaluate_term(side, evaluator) for side in sides]
        labelled = zip(map(printer.rename_symbols, sides), map(printer.format_value, side_values), strict=True)
        return replace(description, sides=tuple(labelled), decimals=_format_decimals(side_values))
    return description


def _tabulate_outcomes(
    printer: ValuePrinter, evaluator: Evaluator, sides: Sequence[Term]
) -> dict[str, Sequence[ValueText]]:
    """Returns the rows of `Description.outcome_rows`. Those of `sides` that depend on one outcome come last."""
    if not evaluator.witness.weights:
        return {}
    rows = {WEIGHT_NAME: list(map(str, evaluator.witness.weights)), **printer.outcome_rows}
    outcomes = [make_value_literal(index, OUTCOME_SORT) for index in evaluator.outcomes]
    for side, position in zip(sides, ("left side", "right side"), strict=False):
        variables = [symbol for symbol in side.symbols if symbol.sort == OUTCOME_SORT]
        if len(variables) == 1:
            with suppress(UndecidedError, UndefinedError, SizeLimitError):
                instances = [substitute_symbols(side, {variables[0]: outcome}) for outcome in outcomes]
                row = [printer.format_value(evaluate_term(instance, evaluator)) for instance in instances]
                text = printer.format_term(side)
                rows.setdefault(text if len(text) <= MAX_ROW_NAME_LENGTH else position, row)
    return rows


def _record_lookups(evaluator: Evaluator, formula: Term) -> None:
    """Evaluates `formula`, so that `evaluator` records the function entries that it depends on."""
    with suppress(UndecidedError, SizeLimitError):
        for part in (*get_side_conditions(formula), formula):
            if evaluator.compute_value(part) is False:
                return


def _get_sides(formula: Term) -> tuple[Term, ...]:
    """Returns the two sides of a comparison or the point of a membership, for `formula` or its negation."""
    atom = formula.args[0] if formula.op == "not" else formula
    if atom.op in RELATIONS:
        return atom.args
    return atom.args[-1:] if is_symbol_application(atom) else ()


def _format_decimals(values: Sequence[Any]) -> tuple[str, ...]:
    """Returns `values` rounded to enough digits to differ, if one is irrational or a long fraction; otherwise ""."""

    def round_value(value: Any, digits: int) -> str:
        bounds = (
            None if isinstance(value, tuple) else compute_enclosure(make_value_term(value), 2 * DECIMAL_PRECISIONS[-1])
        )
        if not bounds:
            return ""
        lower, upper = (f"{bound:.{digits}g}" for bound in bounds)
        return lower if lower == upper else ""

    def are_distinct(digits: int) -> bool:
        return len({Decimal(round_value(value, digits) or 0) for value in values}) == len(values)

    digits = next(filter(are_distinct, DECIMAL_PRECISIONS), DECIMAL_PRECISIONS[0])
    needs_decimals = any(
        isinstance(value, Real) or (isinstance(value, Fraction) and value.denominator >= MIN_ROUNDED_DENOMINATOR)
        for value in values
    )
    return tuple(
        round_value(value, digits) if needs_decimals and not isinstance(value, int) else "" for value in values
    )


def _find_false_part(formula: Term, evaluator: Evaluator) -> Term:
    """Returns the innermost conjunct or conclusion that makes `formula` false under `evaluator`."""
    with suppress(UndecidedError, SizeLimitError):
        if formula.op == "implies":
            return _find_false_part(formula.args[1], evaluator)
        if formula.op == "and":
            for conjunct in formula.args:
                if evaluator.compute_value(conjunct) is False:
                    return _find_false_part(conjunct, evaluator)
    return formula
