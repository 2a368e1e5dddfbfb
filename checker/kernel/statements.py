"""The statements of a file, as the kernel receives them."""

from dataclasses import dataclass, field

from checker.kernel.terms import TRUE, Term


@dataclass(frozen=True)
class Hint:
    """A label or the name of a theorem or definition, with values for some of its symbols, by name.

    `induction on k` is Hint("induction", on="k"), and the `a = EXPR` of an obtain is Hint("", (("a", EXPR),)).
    A value may mention the step's own binders, as the symbols that they bind.
    """

    name: str
    values: tuple[tuple[str, Term], ...] = ()
    on: str = ""


@dataclass(frozen=True)
class Origin:
    """The source location and the annotations of a statement. Only `expect` affects the kernel."""

    file: str = ""
    line: int = 0
    column: int = 0
    cell: int | None = None
    label: str = ""
    hints: tuple[Hint, ...] = ()
    expect: str = ""
    link: int = 0  # the index of a claim in its chain
    remark: str = ""  # the comment above the statement


@dataclass(frozen=True, eq=False)
class Let:
    """An arbitrary object. `declared` is its sort as written; what `nat` adds to `int` is an implicit `Assume`."""

    symbol: Term
    origin: Origin = Origin()
    declared: str = ""


@dataclass(frozen=True, eq=False)
class Assume:
    """An assumption. An `implicit` one comes from a sort or a theory, and is not written in the source."""

    formula: Term
    origin: Origin = Origin()
    implicit: bool = False


@dataclass(frozen=True, eq=False)
class Claim:
    """One link of a step. A `shown` one becomes a lemma. With `expect` in its origin it never becomes a fact."""

    formula: Term
    origin: Origin = Origin()
    shown: bool = False


@dataclass(frozen=True, eq=False)
class Obtain:
    """Claims that `symbols` with `formula` exist, and declares them for the rest of the scope."""

    symbols: tuple[Term, ...]
    formula: Term
    origin: Origin = Origin()


@dataclass(frozen=True, eq=False)
class Block:
    """`for` has symbols and their ranges as its hypothesis; `suppose` has only a hypothesis."""

    body: tuple[Statement, ...]
    symbols: tuple[Term, ...] = ()
    hypothesis: Term = TRUE
    origin: Origin = Origin()


@dataclass(frozen=True, eq=False)
class Theorem:
    """A named scope. Only its shown claims are visible outside it, as lemmas."""

    name: str
    body: tuple[Statement, ...]
    title: str = ""
    origin: Origin = Origin()


type Statement = Let | Assume | Claim | Obtain | Block | Theorem


@dataclass(frozen=True, eq=False)
class Module:
    """One file. Steps outside any theorem form one called `name`. The shown claims of `uses` may be cited.

    `strict_powers` selects the side condition that powers have in a format 1 certificate: see `conditions.py`.
    """

    name: str
    body: tuple[Statement, ...]
    uses: tuple[Module, ...] = field(default=(), repr=False)
    strict_powers: bool = False
