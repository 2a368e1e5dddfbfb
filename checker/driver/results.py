"""The results of a check: immutable data, which every report format reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from checker.certificate.evidence import JsonObject
from checker.evaluate import Witness
from checker.kernel.replay import Derivation
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.statements import Claim, Let, Module, Origin, Statement
from checker.kernel.terms import Term
from checker.repair.suggestion import Repair
from checker.syntax import Error, Source
lazy from checker.certificate.description import ValueText

type Verdict = Literal["vacuous", "undefined", "proved", "refuted", "conditional", "unknown"]
type Consistency = Literal["consistent", "contradictory", "undetermined"]


@dataclass(frozen=True)
class Problem(Error):
    """An input error or an alarm. `line` is 0 if it concerns the whole file."""

    @classmethod
    def from_location(cls, location: Origin | Error, message: str) -> Self:
        return cls(location.file, location.line, location.column, message, location.cell)

    def to_json(self) -> JsonObject:
        """Returns the object that represents this problem in the JSON report."""
        return {"file": self.file, "line": self.line, "column": self.column, "message": self.message, "cell": self.cell}


@dataclass(frozen=True)
class Table:
    """The data set or the updates of a run of an algorithm, or the outcomes of a probability space."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[ValueText, ...], ...]

    def to_json(self) -> JsonObject:
        """Returns the object that represents this table in the JSON report."""
        return {"title": self.title, "columns": self.columns, "rows": self.rows}


@dataclass(frozen=True)
class Example:
    """Exact values that the evaluator confirmed.

    `broken` is the claim, or the side condition, that is false at them, and `sides` has its sides with their values.
    `decimals` approximates each side that is hard to compare in exact form.
    `proofs` prove the assumptions with unbounded quantifiers, at these values. `tables` describe a run.
    `outcome_rows` has the weights, partitions, random values and random sides by name, each at every outcome.
    """

    values: Mapping[str, ValueText]
    broken: Term | None = None
    sides: tuple[tuple[Term, ValueText], ...] = ()
    decimals: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    witness: Witness | None = field(default=None, repr=False)
    proofs: tuple[Derivation, ...] = field(default=(), repr=False)
    outcome_rows: Mapping[str, Sequence[ValueText]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class StepResult:
    """The result of one link of a step or, unless `obligation.is_step`, of the side conditions of a premise.

    `derivation` proves `obligation.goal`: unconditionally if the verdict is `proved`, and otherwise from the failed
    steps in `follows_from`. `near_miss` meets only the instances that were tried, and is not a counterexample.
    `contradiction` is a minimal inconsistent set of assumptions, from which `contradiction_proof` derives `false`.
    `note` reports timeouts and internal errors. `errors` locate the ambiguous statements that left it `unknown`.
    """

    obligation: Obligation = field(repr=False)
    verdict: Verdict
    passed: bool
    certified: bool = False
    engine: str = ""
    derivation: Derivation | None = field(default=None, repr=False)
    follows_from: tuple[Obligation, ...] = field(default=(), repr=False)
    counterexample: Example | None = None
    near_miss: Example | None = None
    contradiction: tuple[Fact, ...] = field(default=(), repr=False)
    contradiction_proof: Derivation | None = field(default=None, repr=False)
    repairs: tuple[Repair, ...] = ()
    tried: tuple[str, ...] = ()
    note: str = ""
    seconds: float = 0.0
    cached: bool = False
    errors: tuple[Problem, ...] = field(default=(), repr=False)

    @property
    def origin(self) -> Origin:
        return self.obligation.origin

    @property
    def file(self) -> str:
        return self.origin.file

    @property
    def line(self) -> int:
        return self.origin.line

    @property
    def label(self) -> str:
        return self.origin.label

    @property
    def theorem(self) -> str:
        return self.obligation.theorem

    @property
    def formula(self) -> Term:
        return self.obligation.formula

    @property
    def shown(self) -> bool:
        """Whether the step is a `show`, which is a conclusion of its theorem."""
        return isinstance(self.obligation.statement, Claim) and self.obligation.statement.shown

    @property
    def uses(self) -> tuple[Fact, ...]:
        """The facts that the proof depends on."""
        return self.derivation.uses if self.derivation else ()


@dataclass(frozen=True, eq=False)
class TheoremResult:
    """`steps` are in source order: every link, and each assumption or block whose side conditions are not proved.

    `lets` and `assumptions` include those outside the theorem, and `assumptions` includes the implicit ones, of kind
    `sort`. `example` meets them all, and `empty_ranges` is true if it does so only on an empty range.
    `contradiction` derives `false` from a minimal subset of them, which is its `uses`.
    `unmet_runs` is true if the theorem has a `run` statement, and no run was found that meets its assumptions.
    """

    name: str
    title: str
    origin: Origin
    body: tuple[Statement, ...] = field(repr=False)
    lets: tuple[Let, ...] = field(repr=False)
    assumptions: tuple[Fact, ...] = field(repr=False)
    unused: tuple[Fact, ...] = field(repr=False)
    steps: tuple[StepResult, ...]
    consistency: Consistency
    example: Example | None = None
    example_at: Obligation | None = field(default=None, repr=False)  # the step whose assumptions `example` meets
    empty_ranges: bool = False
    unmet_runs: bool = False
    contradiction: Derivation | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class FileResult:
    """`texts` and `hashes` (SHA-256) are by path, for this file and the files that it reads.

    `displays` counts the displays of a document by category, as `Source.displays` does.
    """

    path: str
    texts: Mapping[str, str] = field(repr=False)
    hashes: Mapping[str, str] = field(repr=False)
    module: Module = field(repr=False)
    theorems: tuple[TheoremResult, ...]
    displays: Mapping[str, int] = field(default_factory=dict)
    source: Source = field(kw_only=True, repr=False)


@dataclass(frozen=True, eq=False)
class Results:
    """`decided_steps` has every decided obligation, each after its dependencies.

    In addition to `steps`, those are the proved side conditions, and the lemmas of used files and of the library.
    `only` has the selection patterns. `alarms` locate proved steps that a run violates: each is a bug in stepcheck.
    """

    files: tuple[FileResult, ...]
    errors: tuple[Problem, ...] = ()
    decided_steps: Mapping[Obligation, StepResult] = field(default_factory=dict, repr=False)
    alarms: tuple[Problem, ...] = ()
    seconds: float = 0.0
    require_certified: bool = False
    only: tuple[str, ...] = ()
    certificate: str = ""  # the path, if one was written

    @property
    def theorems(self) -> tuple[TheoremResult, ...]:
        return tuple(theorem for file in self.files for theorem in file.theorems)

    @property
    def steps(self) -> tuple[StepResult, ...]:
        return tuple(step for theorem in self.theorems for step in theorem.steps)

    @property
    def passed(self) -> bool:
        return not self.errors and not self.alarms and all(step.passed for step in self.steps)

    @property
    def status(self) -> int:
        """The exit status of `stepcheck check`."""
        if self.errors:
            return 2
        return 0 if self.passed else 1
