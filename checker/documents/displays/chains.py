"""The parts into which a display is parsed: chains of relations, and what connects and qualifies them."""

from dataclasses import dataclass, field
from enum import Enum, auto

from checker.documents.displays.lexicon import Role
from checker.syntax.lexer.tokens import Token

CONTEXT_ROW = -1  # the row index of what stands outside the display
CONSEQUENCE_ROLES = frozenset([Role.THEREFORE, Role.EQUIVALENTLY, Role.THEN])
QUANTIFIER_ROLES = frozenset([Role.FOR, Role.FOR_ALL, Role.FOR_SOME])
QUALIFIER_ROLES = QUANTIFIER_ROLES | {Role.IF, Role.UNLESS, Role.WHERE, Role.SUCH_THAT}


class Placement(Enum):
    """Where a qualifier stands, relative to its chain."""

    AFTER = auto()
    BEFORE = auto()
    OWN_ROW = auto()  # after it, with no formula in the same row


@dataclass(frozen=True, eq=False)
class Qualifier:
    """A condition or a binder. `role` is that of the word that introduces it, or `Role.ASIDE` if there is none.

    One that `is_tentative` may or may not apply to its chain. A list item is one after the first behind the same word.
    One that `is_contextual` comes from the sentence around the formula, and one that `is_inherited` from another chain.
    """

    role: Role
    tokens: list[Token]
    row: int
    placement: Placement = Placement.AFTER
    is_tentative: bool = False
    is_list_item: bool = False
    is_contextual: bool = False
    is_inherited: bool = False


@dataclass
class Connector:
    """What stands between a chain and the one before it. `role` and `token` are those of the connecting word."""

    role: Role | None = None
    token: Token | None = None
    has_comma: bool = False
    has_stop: bool = False
    is_wide: bool = False
    is_column: bool = False
    is_row_break: bool = False
    is_either: bool = False

    @property
    def separation(self) -> tuple[bool, ...]:
        """A key that is greater for a connector that sets two chains further apart."""
        return self.has_stop, self.is_row_break, self.is_wide, self.has_comma

    @property
    def is_tight_comma(self) -> bool:
        return self.has_comma and self.role is None and not (self.is_wide or self.is_row_break or self.has_stop)


@dataclass(frozen=True)
class Reason:
    """A formula in the justification of a row. If `is_quotation`, a word such as "by" says that it is one."""

    tokens: list[Token]
    is_quotation: bool


@dataclass(eq=False)
class Chain:
    """One formula, which may continue over several rows.

    `labels` has the labels of the row of each token, by the token's offset. Each of `doubts` says why the formula may
    mean less, or more, than is read, and `token_doubts` says so of single links, by the offset of their last token.
    A chain `is_derived` if it follows a word or an arrow that means "therefore".
    """

    tokens: list[Token]
    connector: Connector
    first_row: int
    last_row: int
    anchors: set[int] = field(default_factory=set)
    indent: tuple[int, int] = (0, 0)
    labels: dict[int, list[str]] = field(default_factory=dict)
    token_doubts: dict[int, str] = field(default_factory=dict)
    qualifiers: list[Qualifier] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    is_derived: bool = False

    @property
    def is_multiline(self) -> bool:
        return self.last_row > self.first_row
