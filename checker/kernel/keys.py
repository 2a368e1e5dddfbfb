"""`Term.key`: a hash that orders terms identically in every process and release.

The order fixes normal forms, and certificates refer to the parts of normal forms by index. The hashed text is therefore
part of the certificate format. It resembles Python's `repr`, but depends on no Python name and must never change.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import blake2b
from typing import Any

from checker.kernel.sorts import SCALARS, Arrow, Sort

_DIGEST_BYTES = 7
_NON_SCALAR_OFFSET = 1 << (8 * _DIGEST_BYTES)


def compute_key(op: str, data: Any, operand_keys: Iterable[int], sort: Sort) -> int:
    """Returns the key of the term with this `op`, `data`, `operand_keys` and `sort`. Scalars precede other sorts."""
    text = format_key_text(op, data, operand_keys)
    digest = int.from_bytes(blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest())
    return digest if sort in SCALARS else digest + _NON_SCALAR_OFFSET


def format_key_text(op: str, data: Any, operand_keys: Iterable[int]) -> str:
    """Returns the ASCII text that is hashed for the term with this `op`, `data` and `operand_keys`."""
    return _format_tuple([ascii(op), _format_data(op, data), *map(str, operand_keys)])


def _format_data(op: str, data: Any) -> str:
    """Returns the text of the `data` of a term whose operator is `op`."""
    if data is None:
        return "None"
    if type(data) is str:
        return ascii(data)
    if op == "number":
        return str(data.numerator) if data.denominator == 1 else f"Fraction({data.numerator}, {data.denominator})"
    if op == "lambda":
        sorts, names, title = data
        sorts_text = _format_tuple([_format_sort(sort) for sort in sorts])
        names_text = _format_tuple([ascii(name) for name in names])
        return f"Signature(sorts={sorts_text}, names={names_text}, title={title!a})"
    name_or_index, sort = data
    return _format_tuple([ascii(name_or_index), _format_sort(sort)])


@cache
def _format_sort(sort: Sort) -> str:
    if not isinstance(sort, Arrow):
        return ascii(sort)
    parameters_text = _format_tuple([_format_sort(parameter) for parameter in sort.parameters])
    return f"Arrow(parameters={parameters_text}, result={_format_sort(sort.result)})"


def _format_tuple(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
