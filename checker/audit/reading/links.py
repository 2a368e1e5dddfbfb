"""The links of a document: each relation between two sides, with its reading and its part in the argument."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from checker.audit.reading.notation import has_guessed_notation, simplify_notation
from checker.audit.reading.occurrences import Occurrence
from checker.audit.reading.parsing import IndexRanges
from checker.documents.displays import Chain, NameTable, Purpose, Reading, make_statements, parse_display
from checker.documents.displays.lexicon import Role as WordRole
from checker.documents.displays.readings import is_binder
from checker.documents.displays.scanning import find_relations, format_tokens, has_relation, iter_top_level
from checker.documents.displays.shapes import is_equation, split_links
from checker.documents.displays.words import ASSIGNMENT_ARROWS
from checker.kernel.terms import Term
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.spelling import GREEK_LETTERS
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import Scope

_CONDITION_ROLES = (WordRole.IF, WordRole.FOR, WordRole.WHERE, WordRole.ASIDE, WordRole.SUCH_THAT)
_APPROXIMATION = re.compile(r"\\(approx|simeq|sim|propto|lesssim|gtrsim|asymp|ll|gg)|[≈∼∝≲≳]")
_GREEK_NAME = re.compile(rf"(?<![\\A-Za-z])(var)?({'|'.join(GREEK_LETTERS)})(?![A-Za-z])")
_ASYMPTOTIC_NAME = re.compile(r"(\\\w+\{)*(O|o|Theta|Omega)\}*")


class Role(Enum):
    """The part that a link has in the argument."""

    DEFINITION = auto()  # or an update rule
    HYPOTHESIS = auto()
    QUOTED = auto()  # the statement of a result that has no proof
    PROPERTY = auto()  # defines a property, which is not thereby assumed
    MENTION = auto()  # neither claimed nor assumed
    CLAIM = auto()
    CONCLUSION = auto()  # a claim that is checked after its proof


PREMISE_ROLES = (Role.DEFINITION, Role.HYPOTHESIS, Role.QUOTED)
CLAIM_ROLES = (Role.CLAIM, Role.CONCLUSION)


class Alternative(NamedTuple):
    """Another `formula` that a link may mean, and the `condition` on the reading under which it does."""

    formula: Term
    condition: str


@dataclass(eq=False)
class Link:
    """One relation of `occurrence`: `tokens`, which are read in `scope`, under the `for` clauses `binders`.

    It has a `formula` or an `error`. `previous` is the link before it in its chain. As a fact it says
    `general_formula`, which holds for all `variables`, and is visible up to the occurrence at the index `end`, or until
    a premise with the same `key` replaces it. It is checked with the facts that are visible at the index `position`.
    """

    occurrence: Occurrence
    tokens: list[Token]
    relation: Token
    binders: list[Token] = field(default_factory=list)
    previous: Link | None = None
    following: Link | None = None
    is_aside: bool = False  # a reason or a definition beside a chain, or a property in prose
    is_derived: bool = False  # it follows "therefore" inside its display
    is_condition: bool = False  # of the links of its display
    premise_reading: Reading | None = None  # with its conditions, under the weaker reading
    is_assignment: bool = False  # it overwrites a name, and so is no fact
    has_extremum: bool = False  # a symbol stands for a `min`, at the present values of the other symbols
    is_ambiguous: bool = False
    is_doubtful: bool = False  # it is taken for a hypothesis, but no word says that it is one
    formula: Term | None = None
    error: ReadError | None = None
    scope: Scope | None = None
    ranges: IndexRanges = field(default_factory=dict)
    alternatives: list[Alternative] = field(default_factory=list)
    is_opaque: bool = False
    role: Role = Role.MENTION
    general_formula: Term | None = None
    variables: frozenset[Term] = frozenset()
    subject: Term | None = None  # the symbol that it defines
    key: Hashable = None
    position: float = 0
    end: int = 0
    parts: tuple[Link, ...] = ()  # the links of the chain whose two ends it relates
    description: str = ""  # the words that state it, if it is no formula of the document

    @property
    def location(self) -> SourceLocation:
        return self.relation.location

    @property
    def text(self) -> str:
        """Its source, with the macros expanded."""
        return format_source(self.tokens)

    @property
    def is_reported(self) -> bool:
        """Whether it is a link of a display, and so gets a verdict."""
        return self.occurrence.is_set_apart and not self.is_aside

    @property
    def is_in_chain(self) -> bool:
        return self.previous is not None or self.following is not None


def format_source(tokens: Sequence[Token]) -> str:
    """Returns `tokens` as LaTeX. The lexer has moved each font and accent into the text of its name."""
    decorated = [
        replace(token, raw=_GREEK_NAME.sub(r"\\\g<0>", token.text))
        if token.kind == "word" and "{" in token.text and "|" not in token.text and "Δ" not in token.text
        else token
        for token in tokens
    ]
    for index in find_relations(decorated):
        decorated[index : index + 2] = [
            replace(token, has_leading_space=True) for token in decorated[index : index + 2]
        ]
    return format_tokens(decorated)


def get_chain(link: Link) -> list[Link]:
    """Returns all the links of the chain of `link`."""
    while link.previous:
        link = link.previous
    chain = [link]
    while following := chain[-1].following:
        chain.append(following)
    return chain


def summarize_chain(last: Link) -> Link | None:
    """Returns the unparsed claim between the two ends of the chain of `last`, or None if it has no direction."""
    parts = get_chain(last)
    first, kinds = parts[0], {link.relation.kind for link in parts}
    directions = {kind[0] for kind in kinds - {"=", ":=", "=:"}}
    indices = [find_relations(link.tokens) for link in (first, last)]
    if len(directions) > 1 or not directions <= {"<", ">"} or any(len(each) != 1 for each in indices):
        return None
    kind = min(kinds - {"=", ":=", "=:"}, key=len, default="=")
    relation = next((link.relation for link in parts if link.relation.kind == kind), first.relation.with_kind("="))
    tokens = [*first.tokens[: indices[0][0]], relation, *last.tokens[indices[1][0] + 1 :]]
    summary = Link(last.occurrence, tokens, last.relation, last.binders, is_aside=True, role=Role.CLAIM)
    summary.parts, summary.position, summary.end = tuple(parts), last.position, last.end
    return summary


def make_existence_premise(link: Link, fact: Term) -> Link:
    """Returns the premise `fact`, which defines an extremum that `link` mentions. No text says that it exists."""
    premise = Link(link.occurrence, link.tokens, link.relation, is_aside=True, role=Role.HYPOTHESIS, is_doubtful=True)
    premise.formula = premise.general_formula = premise.key = fact
    premise.position, premise.end = min(link.position, link.occurrence.index) - 0.25, link.end
    premise.is_opaque, premise.description = True, "the extremum exists"
    return premise


def split_occurrence(occurrence: Occurrence, names: NameTable, previous: Chain | None) -> tuple[list[Link], Chain]:
    """Returns the unparsed links of `occurrence`, and its last chain. Raises ReadError if it has no formula.

    `previous` is the chain that a leading relation continues.
    """
    chains = parse_display(occurrence.formula, names, previous=previous).chains
    if not chains:
        raise ReadError("it has no relation")
    return [link for chain in chains for link in _split_chain(occurrence, chain, names)], chains[-1]


def _split_chain(occurrence: Occurrence, chain: Chain, names: NameTable) -> list[Link]:
    """Returns the links of `chain`, after those of the definitions, the conditions and the reasons beside it."""
    definitions = [item for item in chain.qualifiers if item.role is WordRole.WHERE and is_equation(item.tokens)]
    chain = replace(chain, qualifiers=[item for item in chain.qualifiers if item not in definitions])
    conditions = [
        item for item in chain.qualifiers if item.role in _CONDITION_ROLES and not is_binder(item, chain, names)
    ]
    asides = [Link(occurrence, item.tokens, item.tokens[0], is_aside=True) for item in (*definitions, *conditions)]
    for aside, item in zip(asides[len(definitions) :], conditions, strict=True):
        aside.is_derived = item.role is WordRole.ASIDE and chain.is_multiline
        aside.is_condition = not aside.is_derived
    offsets = {chain.tokens[index].offset for index in find_relations(chain.tokens)}
    premise_readings: dict[int, Reading] = {}
    for statement in make_statements(chain, names, False) if conditions or chain.qualifiers else ():
        reading = statement.alternative or statement.reading
        for tokens in split_links(reading.formula):
            relation = next(_find_link_relations(tokens, offsets), tokens[0])
            premise_readings.setdefault(relation.offset, Reading(simplify_notation(tokens), reading.binders))
    links: list[Link] = []
    unconditional = replace(chain, qualifiers=[item for item in chain.qualifiers if item not in conditions])
    for statement in make_statements(unconditional, names, False):
        reading = statement.reading
        if statement.purpose in (Purpose.QUOTED_REASON, Purpose.BARE_REASON):
            asides.append(Link(occurrence, reading.formula, reading.formula[0], reading.binders, is_aside=True))
            asides[-1].is_derived = True
        elif statement.purpose is not Purpose.COMMENT:
            for tokens in split_links(reading.formula):
                relation = next(_find_link_relations(tokens, offsets), tokens[0])
                link = Link(
                    occurrence, simplify_notation(tokens), relation, reading.binders, links[-1] if links else None
                )
                link.premise_reading, link.is_ambiguous = premise_readings.get(relation.offset), bool(statement.advice)
                link.is_ambiguous |= has_guessed_notation(link.tokens)
                link.is_derived = chain.is_derived
                _replace_assignment_arrow(link)
                if link.previous:
                    link.previous.following = link
                links.append(link)
    return [*asides, *links]


def _replace_assignment_arrow(link: Link) -> None:
    """Makes an equation of `link` if it has the form `w \\gets w - g`, and records that it is an assignment."""
    arrows = [index for index in iter_top_level(link.tokens) if link.tokens[index].raw in ASSIGNMENT_ARROWS]
    if len(arrows) == 1 and not has_relation(link.tokens):
        link.relation = link.tokens[arrows[0]] = link.tokens[arrows[0]].with_kind("=")
        link.is_assignment = True


def _find_link_relations(tokens: Sequence[Token], offsets: set[int]) -> Iterator[Token]:
    """Yields the relations of `tokens`: first those of its chain, which are at `offsets`."""
    yield from (token for token in tokens if token.offset in offsets and has_relation([token]))
    yield from (token for token in tokens if has_relation([token]))


def find_lexical_error(tokens: Sequence[Token]) -> ReadError | None:
    """Returns why no sorts and no atoms could make the link `tokens` readable, or None."""
    top_level = set(iter_top_level(tokens))
    for index, (token, following) in enumerate(zip(tokens, [*tokens[1:], tokens[-1]], strict=True)):
        if index in top_level and _APPROXIMATION.fullmatch(token.raw):
            return ReadError(f"`{token.raw}` is no exact relation", token.location)
        if _ASYMPTOTIC_NAME.fullmatch(token.text) and following.kind == "(" and tokens[index - 1].kind not in "_^":
            return ReadError("it has asymptotic notation", token.location)
        if token.kind == "error":
            return ReadError(token.text, token.location)
    if not any(has_relation([token]) for token in tokens) or len(tokens) > 1 and not _has_top_relation(tokens):
        return ReadError("it has no relation")
    return None


def _has_top_relation(tokens: Sequence[Token]) -> bool:
    return has_relation(tokens) or any(token.kind in ("implies", "iff", "and", "or") for token in tokens)
