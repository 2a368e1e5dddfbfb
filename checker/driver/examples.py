"""Converts confirmed witnesses to the `Example`s that reports print."""

from contextlib import suppress
from typing import Any

from checker import evaluate
from checker.certificate.evidence import (
    COUNTEREXAMPLE,
    ConfirmedWitness,
    JsonObject,
    build_question,
    decode_field,
    decode_value,
)
from checker.driver.results import Example, Table
from checker.kernel.errors import KernelError
from checker.kernel.scopes import Obligation
lazy from checker.certificate.description import ValueText, describe_witness


def build_example(confirmed: ConfirmedWitness) -> Example:
    """Returns the printable form of `confirmed`."""
    description = describe_witness(confirmed.question, confirmed.witness)
    return Example(
        values=description.values,
        broken=description.broken,
        sides=description.sides,
        decimals=description.decimals,
        tables=_decode_tables(confirmed.data),
        witness=confirmed.witness,
        proofs=confirmed.proofs,
        outcome_rows=description.outcome_rows,
    )


def build_near_miss(obligation: Obligation, witness_data: JsonObject) -> Example:
    """Returns the printable form of `witness_data`, which is an unconfirmed counterexample to `obligation`."""
    question = build_question(obligation, COUNTEREXAMPLE)
    return build_example(ConfirmedWitness(question, evaluate.decode_witness(witness_data), (), {}))


def _decode_tables(data: JsonObject) -> tuple[Table, ...]:
    """Returns the tables of a run in `data`. They only illustrate the values, so invalid ones are ignored."""
    with suppress(KernelError):
        tables = decode_field(data, "tables", [(str, [str], [list])])
        if all(len(row) == len(columns) for _, columns, rows in tables for row in rows):
            return tuple(
                Table(title, columns, tuple(tuple(map(_decode_cell, row)) for row in rows))
                for title, columns, rows in tables
            )
    return ()


def _decode_cell(cell: Any) -> ValueText:
    return cell if type(cell) is str else list(decode_value([str], cell, "table cell"))
