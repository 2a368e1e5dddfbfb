"""Witnesses: closed values for symbols, as kernel terms, and their JSON encoding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from checker.codec import Decoder, Encoder
from checker.evaluate import scalars
from checker.kernel.errors import KernelError
from checker.kernel.sorts import (
    BOOL,
    INT,
    OUTCOME_SORT,
    REAL,
    Arrow,
    Sort,
    get_carrier_sort,
    get_spaces,
    is_subsort,
    make_matrix_sort,
    make_vector_sort,
)
from checker.kernel.terms import FALSE, TRUE, Rational, Term, make_lambda, make_number, make_symbol, make_zero

MAX_DIMENSION = 4096
MAX_OUTCOMES = 4096
MAX_TERMS = 500_000
LIST_SYMBOL_NAME = "#list"  # applied to numbers it is a vector, and applied to vectors the matrix with those rows
# The bijection between the outcomes of a witness and the integers from 1.
OUTCOME_AT = make_symbol("#outcome_at", Arrow((INT,), OUTCOME_SORT))
OUTCOME_INDEX = make_symbol("#outcome_index", Arrow((OUTCOME_SORT,), INT))
INDEX_SORTS = (INT, OUTCOME_SORT)  # of the parameters by which entries are keyed

type Index = tuple[int, ...]
_JSON_KEYS = ("dimension", "condition", "terms", "values")
_OPTIONAL_SHAPES = frozendict(dimensions=[(str, int)], weights=[Fraction])  # by JSON key
_VALUES_SHAPE = ([(Term, Term)], [(Term, [Fraction], Term)])  # (symbol, value) and (symbol, index, value)


class InvalidWitnessError(KernelError):
    """A witness that is malformed, or that does not answer its query."""


@dataclass(frozen=True)
class Witness:
    """`values` for symbols. A space has its entry in `dimensions`, or else this `dimension`.

    The outcomes are 1, 2, ..., with the probabilities `weights`. If that is empty, there is one outcome.

    The value of a function is a lambda. It may mention symbols whose values are closed; that of a sequence may also
    call any function, and itself at lower indices. `entries` overrides a function at some values of its integer
    and outcome parameters: with a plain value if it has no others, and otherwise with another lambda.
    `condition` is the index of the side condition of the claim that fails, or None if the claim itself fails.
    """

    dimension: int
    values: Mapping[Term, Term]
    entries: Mapping[Term, Mapping[Index, Term]] = field(default_factory=dict)
    condition: int | None = None
    dimensions: Mapping[str, int] = field(default_factory=dict)
    weights: tuple[Rational, ...] = ()

    def __post_init__(self) -> None:
        for dimension in (self.dimension, *self.dimensions.values()):
            if type(dimension) is not int or not 1 <= dimension <= MAX_DIMENSION:
                raise InvalidWitnessError(f"the dimension must be an integer from 1 to {MAX_DIMENSION}")
        if self.weights and (len(self.weights) > MAX_OUTCOMES or min(self.weights) <= 0 or sum(self.weights) != 1):
            raise InvalidWitnessError(f"the weights must be at most {MAX_OUTCOMES} positive numbers whose sum is 1")
        if self.condition is not None and (type(self.condition) is not int or self.condition < 0):
            raise InvalidWitnessError("the index of a side condition must be a non-negative integer")
        for name, value in self.values.items():
            is_closed_or_lambda = value.op == "lambda" or not get_free_symbols(value)
            if name.op != "symbol" or not _is_value_of_sort(value, name.sort) or not is_closed_or_lambda:
                raise InvalidWitnessError(f"`{name}` needs a closed value of its sort")
        if not all(map(is_sequence, self.recursive_symbols)):
            raise InvalidWitnessError("only a sequence may be given in terms of a function that is not closed")
        for name, table in self.entries.items():
            self._check_entries(name, table)

    def _check_entries(self, name: Term, table: Mapping[Index, Term]) -> None:
        """Raises `InvalidWitnessError` unless `table` is a valid override of the function symbol `name`."""
        if name not in self.values or not isinstance(name.sort, Arrow):
            raise InvalidWitnessError(f"`{name}` has entries, but is not a function with a value")
        index_count = len(get_index_positions(name.sort))
        entry_sort = name.sort.result if index_count == len(name.sort.parameters) else name.sort
        for index, value in table.items():
            is_valid_index = len(index) == index_count and all(type(component) is int for component in index)
            if not is_valid_index or not _is_value_of_sort(value, entry_sort) or get_free_symbols(value):
                raise InvalidWitnessError(f"an entry of `{name}` needs integer indices and a closed value of its sort")

    def get_dimension(self, space: str) -> int:
        return self.dimensions.get(space, self.dimension)

    @property
    def recursive_symbols(self) -> list[Term]:
        """The symbols whose lambdas call one that mentions a symbol. At one index, each may call those before it."""
        open_symbols = {name for name, value in self.values.items() if get_free_symbols(value)}
        return [name for name, value in self.values.items() if not open_symbols.isdisjoint(value.symbols)]


def _is_value_of_sort(value: Term, sort: Sort) -> bool:
    """Returns whether `value` has `sort` and no loose index, and is a lambda exactly if `sort` is a function's."""
    return not value.loose and is_subsort(value.sort, sort) and (value.op == "lambda") == isinstance(sort, Arrow)


def get_free_symbols(value: Term) -> list[Term]:
    """Returns the symbols of `value`, without the built-in ones."""
    return [name for name in value.symbols if not is_builtin_symbol(name)]


def is_builtin_symbol(name: Term) -> bool:
    """Returns whether the symbol `name` serves to write values, and has one meaning in every witness."""
    return name.name == LIST_SYMBOL_NAME or name is OUTCOME_AT or name is OUTCOME_INDEX


def get_index_positions(sort: Arrow) -> list[int]:
    """Returns the indices of the `int`, `nat` and outcome parameters of `sort`."""
    return [index for index, parameter in enumerate(sort.parameters) if get_carrier_sort(parameter) in INDEX_SORTS]


def is_sequence(name: Term) -> bool:
    """Returns whether the symbol `name` is a function whose first parameter is an integer."""
    return isinstance(name.sort, Arrow) and INT in map(get_carrier_sort, name.sort.parameters[:1])


def get_result_sort(term: Term) -> Sort:
    """Returns the result sort of `term` if it is a function, and otherwise its sort."""
    return term.sort.result if isinstance(term.sort, Arrow) else term.sort


def make_constructor_sort(sort: Sort, length: int) -> Arrow:
    """Returns the sort of the function from `length` coordinates or rows to a vector or matrix of this `sort`."""
    _, *columns = get_spaces(sort)
    return Arrow((make_vector_sort(*columns) if columns else REAL,) * length, sort)


def make_value_literal(value: Any, sort: Sort = REAL) -> Term:
    """Returns the term of `value`: a number, a truth, a vector (a tuple or list) or a matrix (one of rows).

    `sort` gives the spaces of an array, which are otherwise plain, or says that an integer is an outcome.
    """
    if not isinstance(value, tuple | list):
        return OUTCOME_AT(make_number(value)) if sort == OUTCOME_SORT else scalars.make_value_term(value)
    if not get_spaces(sort):
        sort = make_matrix_sort("", "") if isinstance(value[0], tuple | list) else make_vector_sort("")
    constructor_sort = make_constructor_sort(sort, len(value))
    components = map(make_value_literal, value, constructor_sort.parameters, strict=True)
    return make_symbol(LIST_SYMBOL_NAME, constructor_sort)(*components)


def make_default_value(sort: Sort) -> Term:
    """Returns zero, true or the first outcome, as `sort` says, or that constant function. A finite set is empty."""
    if isinstance(sort, Arrow):
        is_finite_set = sort.result == BOOL and sort.parameters[-1:] == (INT,)
        return make_lambda(FALSE if is_finite_set else make_default_value(sort.result), *sort.parameters)
    if sort == OUTCOME_SORT:
        return make_value_literal(1, sort)
    return TRUE if sort == BOOL else make_zero(sort)


def make_witness(dimension: int, data: Mapping[Term, Any], **fields: Any) -> Witness:
    """Returns the witness with this `dimension` and further `fields` that gives each symbol its value in `data`.

    A value is what `make_value_literal` takes; that of a sequence is a dict by index, and is zero at other indices.
    """
    values, entry_tables = {}, {}
    for name, value in data.items():
        if isinstance(value, Mapping):
            values[name] = make_default_value(name.sort)
            entry_tables[name] = {
                index if isinstance(index, tuple) else (index,): make_value_literal(entry, get_result_sort(name))
                for index, entry in value.items()
            }
        else:
            values[name] = make_value_literal(value, name.sort)
    return Witness(dimension, values, entry_tables, **fields)


def encode_witness(witness: Witness) -> dict[str, Any]:
    """Returns the JSON data of `witness`. It has `dimensions` and `weights` only where they are not empty."""
    encoder = Encoder()
    entry_rows = [(name, index, value) for name, table in witness.entries.items() for index, value in table.items()]
    values = encoder.encode_value(_VALUES_SHAPE, (witness.values.items(), entry_rows))
    data = {"dimension": witness.dimension, "condition": witness.condition, "terms": encoder.terms, "values": values}
    optional = {"dimensions": sorted(witness.dimensions.items()), "weights": witness.weights}
    return data | {key: encoder.encode_value(_OPTIONAL_SHAPES[key], items) for key, items in optional.items() if items}


def decode_witness(data: Any) -> Witness:
    """Returns the witness that `data` encodes. Raises `InvalidWitnessError` on all invalid data."""
    if type(data) is not dict or data.keys() - _OPTIONAL_SHAPES.keys() != set(_JSON_KEYS):
        raise InvalidWitnessError(f"a witness must be an object with the keys {', '.join(_JSON_KEYS)}")
    if type(data["terms"]) is list and len(data["terms"]) > MAX_TERMS:
        raise InvalidWitnessError(f"a witness has more than {MAX_TERMS} terms")
    try:
        decoder = Decoder(data["terms"])
        values, entry_rows = decoder.decode_value(_VALUES_SHAPE, data["values"])
        dimensions, weights = (
            decoder.decode_value(shape, data.get(key, [])) for key, shape in _OPTIONAL_SHAPES.items()
        )
    except KernelError as error:
        raise InvalidWitnessError(f"a witness is damaged: {error}") from error
    entry_tables: dict[Term, dict[Index, Term]] = {}
    for name, index, value in entry_rows:
        entry_tables.setdefault(name, {})[index] = value
    return Witness(data["dimension"], dict(values), entry_tables, data["condition"], dict(dimensions), tuple(weights))
