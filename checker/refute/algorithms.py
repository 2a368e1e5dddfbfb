"""The interface of an algorithm that a `run` statement can name. The search knows no particular one."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple, Protocol

from checker.evaluate import Witness, make_witness
from checker.evaluate.witness import get_result_sort
from checker.kernel.sorts import Arrow, Sort, get_spaces, rename_spaces
from checker.kernel.terms import Rational, Term

ANY = "any"  # the setting of an option that varies from run to run
type Setting = str | Rational


class RunError(ValueError):
    """A `run` statement that is not valid for its algorithm."""


class Table(NamedTuple):
    """A table that describes a run. Each cell of `rows` is a value in ASCII, or a list of them for a vector."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]


class Instance(Hashable, Protocol):
    """One run: the whole input of the algorithm, which determines its outputs."""

    @property
    def dimension(self) -> int: ...

    def get_output_dimension(self, name: str) -> int:
        """Returns the dimension of the vectors of the output `name`."""

    def get_output(self, name: str) -> Any:
        """Returns the output `name`: a number, a vector as a tuple, or a sequence as a dict by index."""

    def iter_shrunk_runs(self) -> Iterable[Instance]:
        """Returns simpler runs with the same settings, the largest reduction first. Repeated shrinking terminates."""

    def build_tables(self) -> tuple[Table, ...]:
        """Returns the tables that a report shows for this run."""


def erase_spaces(sort: Sort) -> Sort:
    """Returns `sort` with the plain space in place of those of its values. Outputs have such sorts."""
    spaces = get_spaces(sort.result if isinstance(sort, Arrow) else sort)
    return rename_spaces(sort, frozendict.fromkeys(spaces, ""))


def make_run_witness(instance: Instance, ties: Mapping[Term, str]) -> Witness:
    """Returns the witness that gives each symbol of `ties` its output in `instance`, and each space their dimension.

    Raises `RunError` if two outputs of different dimensions are tied to vectors of one space.
    """
    outputs: dict[str, str] = {}  # one for each space
    for symbol, name in ties.items():
        for space in get_spaces(get_result_sort(symbol)):
            other = outputs.setdefault(space, name)
            if instance.get_output_dimension(other) != instance.get_output_dimension(name):
                raise RunError(f"`{other}` and `{name}` differ in dimension, but are tied to vectors of one space")
    dimensions = {space: instance.get_output_dimension(name) for space, name in outputs.items()}
    values = {symbol: instance.get_output(name) for symbol, name in ties.items()}
    return make_witness(dimensions.pop("", instance.dimension), values, dimensions=dimensions)


class Algorithm(Protocol):
    """A generator of runs."""

    @property
    def outputs(self) -> Mapping[str, Sort]:
        """The sort of each output, by name."""

    def generate_instances(self, settings: Mapping[str, Setting], random: Random) -> Iterator[Instance]:
        """Returns an infinite iterator of runs with `settings`, drawn with `random`, the most informative first.

        Raises `RunError`, before any run is drawn, for an unknown option or value.
        """
