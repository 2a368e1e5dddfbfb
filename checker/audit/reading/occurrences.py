"""The formulas of a document, each with its sentence, its section and the block that it stands in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from checker.audit.reading.cues import SENTENCE_END, Cue, get_cue, has_open_supposition
from checker.documents.items import Boundary, Formula, Item
from checker.documents.tex.prose import has_relation
from checker.documents.tex.tokens import TexToken, join_tokens
from checker.syntax.errors import SourceLocation

_MAX_SENTENCE_LENGTH = 600
_MAX_QUOTED_TOKENS = 80  # of each formula in the text of a sentence
_MAX_SECTION_LEVEL = 3  # a deeper heading ends no section
_MAX_HEADER_LENGTH = 150  # of the text that may name the result which a proof proves


class BlockKind(Enum):
    TEXT = auto()
    STATEMENT = auto()  # of a theorem or a lemma
    PROOF = auto()
    DEFINITION = auto()
    ASSUMPTION = auto()  # or an algorithm
    ASIDE = auto()  # an example, a remark or an exercise


_ENVIRONMENT_KINDS = {
    BlockKind.PROOF: r".*proof|pf\b|beweis|preuve",
    BlockKind.STATEMENT: r"(my|re)?(thm|theo|lem|prop|cor|claim|fact|satz|conj|statable)",
    BlockKind.DEFINITION: r"(my)?def",
    BlockKind.ASSUMPTION: r"ass(um|m|\b)|asm|hypo|algo|condition",
    BlockKind.ASIDE: r"(my)?(rem|rmk|exa|ex\b|exer|footnote|figure|bem|beisp)",
}
# Markdown has no environments, so the first word of a paragraph or a heading stands for one.
_HEADWORD_KINDS = {
    BlockKind.PROOF: "Proof|证明|Beweis|Доказательство",
    BlockKind.STATEMENT: "Theorem|Lemma|Proposition|Corollary|Claim|定理|引理|Теорема|Лемма",
    BlockKind.DEFINITION: "Definition",
    BlockKind.ASSUMPTION: "Assumption",
    BlockKind.ASIDE: "Example|Remark|Exercise",
}
_HEADWORD = re.compile(
    r"\n[ >*#_-]{0,12}(?:<\w+>|\\(?:text\w+|noindent|paragraph|emph|bf|it|underline) )*[*\[]*(?:"
    + "|".join(f"(?P<{kind.name}>{words})" for kind, words in _HEADWORD_KINDS.items())
    + r")(?![a-z])(?![ ~]*(\\\w*ref \S+|[\d.]*\d) +[a-z])"
)
_LINE_START = re.compile(r"(\n|\\\\)[\s>*-]*$")
_LINE_END = re.compile(r"[ .,;]*(\n|\\\\|$)")
_FINAL_PERIOD = re.compile(r"(?<!\\right)\.\W*(\\(end|label|nonumber|tag|q).*)?$")
_EXERCISE_TITLE = re.compile(r"(?i)\W*(problem|exercise|question|example)\b")
_PROOF_PART_TITLE = re.compile(r"(?i)\W*+\d*+\W*+(step|part|case|combin|putting|conclu|upper|lower|inequality)")
_LABEL = re.compile(r"\\\w*label\s*\{([^{}]+)\}")
_REFERENCE = re.compile(r"\\\w*ref\s*\{([^{}]+)\}")


@dataclass(eq=False)
class Block:
    """A run of occurrences from `start` to `end`, both inclusive, of one `kind`.

    A statement and its proof are each other's `partner`. A proof `is_matched_by_guess` if it neither follows its
    statement nor names it. `environments` is empty for a block that a word opens.
    """

    kind: BlockKind
    start: int
    end: int
    environments: tuple[str, ...] = ()
    labels: set[str] = field(default_factory=set)
    partner: Block | None = None
    is_matched_by_guess: bool = False


@dataclass(eq=False)
class Section:
    """The occurrences from `start` to `end`. `next_heading` is None at the end of the document."""

    title: str
    start: int
    end: int
    next_heading: TexToken | None = None

    @property
    def is_exercise(self) -> bool:
        return _EXERCISE_TITLE.match(self.title) is not None


@dataclass(eq=False)
class Sentence:
    """The `text` of a sentence, with its formulas between dollar signs, and its `occurrences`."""

    text: str = ""
    occurrences: list[Occurrence] = field(default_factory=list)


@dataclass(eq=False)
class Occurrence:
    """The formula at `index` of the document. `lead` is the prose of its `sentence` before it, and `span` its text."""

    formula: Formula
    index: int
    sentence: Sentence
    span: tuple[int, int]
    lead: str
    block: Block
    section: Section
    is_set_apart: bool  # a display, or a relation alone on its line
    following_text: str  # up to the next formula

    @cached_property
    def cue(self) -> Cue:
        return get_cue(self.lead)

    @property
    def location(self) -> SourceLocation:
        return self.formula.opener.location


def collect_occurrences(items: Sequence[Item]) -> list[Occurrence]:
    """Returns an occurrence for each formula of `items` that is not blank."""
    collector = _OccurrenceCollector()
    formulas = [item for item in items if isinstance(item, Formula)]
    following_texts = iter([*(formula.preceding_text or " " for formula in formulas[1:]), ""])
    for item in items:
        if isinstance(item, Formula):
            collector.add_formula(item, next(following_texts))
        elif isinstance(item, Boundary):
            collector.add_boundary(item)
    return collector.occurrences


def _get_environment_kind(name: str) -> BlockKind | None:
    return next((kind for kind, pattern in _ENVIRONMENT_KINDS.items() if re.match(pattern, name.lower())), None)


class _OccurrenceCollector:
    """Fills `occurrences`, one formula or boundary at a time."""

    def __init__(self) -> None:
        self.occurrences: list[Occurrence] = []
        self._section = Section("", 0, 0)
        self._blocks = [Block(BlockKind.TEXT, 0, 0)]  # the open ones, outermost first
        self._statements: list[Block] = []
        self._sentence, self._lead = Sentence(), ""
        self._skipped_text = ""  # before blank formulas
        self._last_heading: TexToken | None = None  # if no formula has followed it
        self._proof_level = 0  # of the heading of the current proof

    def _end_sentence(self) -> None:
        self._sentence, self._lead = Sentence(), ""

    def add_boundary(self, boundary: Boundary) -> None:
        """Ends the section at the heading `boundary`, unless it only divides a proof."""
        title, index = boundary.title, len(self.occurrences)
        if not boundary.level:
            return
        is_minor = boundary.level > _MAX_SECTION_LEVEL and not _HEADWORD.match(f"\n{title}")
        if is_minor or 0 < self._proof_level < boundary.level or _PROOF_PART_TITLE.match(title):
            return
        is_proof = re.search(r"(?i)\bproof\b|证明", title) is not None
        self._proof_level, self._last_heading = boundary.level if is_proof else 0, boundary.token
        del self._blocks[1:]
        if not (is_proof and self._statements and self._statements[-1].end >= self._section.start):
            self._section.next_heading = boundary.token
            self._section = Section(title, index, index)
        if is_proof:
            self._open_block(BlockKind.PROOF, (), title)
        elif re.search(r"(?i)\b(theorem|lemma|proposition)\W*\d*\W*$", title):
            self._open_block(BlockKind.STATEMENT, (), title)

    def add_formula(self, formula: Formula, following_text: str) -> None:
        """Adds `formula`. `following_text` is the prose up to the next formula."""
        text, self._skipped_text = self._skipped_text + formula.preceding_text, ""
        if not formula.error and all(token.is_blank for token in formula.tokens):
            self._skipped_text = text
            return
        previous_block = self.occurrences[-1].block if self.occurrences else None
        self._update_environments(formula)
        heading, self._last_heading = self._last_heading, None
        if heading and heading.page is formula.opener.page:  # `text` may start before it
            self._update_headword(f"\n{heading.page.text[heading.offset : formula.opener.offset].replace('{', ' ')}")
        else:
            self._update_headword(text if self.occurrences else f"\n{text}")
        self._add_prose(text, starts_block=self._blocks[-1] is not previous_block)
        is_alone = _LINE_END.match(f"{following_text}$") and _LINE_START.search(text[-20:])
        is_set_apart = formula.is_display or bool(
            (is_alone or text.isspace() and "\n" in text)
            and (_is_long(formula) or following_text.isspace() and has_relation(formula.tokens))
        )
        has_period = _FINAL_PERIOD.search(join_tokens(formula.tokens[-12:])) is not None
        sentence, start, index = self._sentence, len(self._sentence.text), len(self.occurrences)
        sentence.text += f"${join_tokens(formula.tokens[:_MAX_QUOTED_TOKENS]).strip()}$"
        occurrence = Occurrence(
            formula,
            index,
            sentence,
            (start, len(sentence.text)),
            self._lead,
            self._blocks[-1],
            self._section,
            is_set_apart,
            "" if has_period else following_text,
        )
        sentence.occurrences.append(occurrence)
        self.occurrences.append(occurrence)
        self._section.end = index
        for block in self._blocks:
            block.end = index
        self._lead = "" if is_set_apart else f"{self._lead}$"
        if has_period or len(sentence.text) > 10 * _MAX_SENTENCE_LENGTH:
            self._end_sentence()

    def _add_prose(self, text: str, starts_block: bool) -> None:
        """Adds `text` to the sentences. With `starts_block`, its last paragraph starts a new one."""
        first, *rest = SENTENCE_END.split(text)
        if starts_block and not rest:
            first, _, last = text.rstrip().rpartition("\n\n")
            rest = [last]
        self._sentence.text += first[:_MAX_SENTENCE_LENGTH]
        self._lead += first
        if rest:
            self._end_sentence()
            # "Define the update as follows." still introduces the display after it.
            is_introduced = len(rest) > 1 and not rest[-1].strip() and re.search(r"(?i)follow|below", rest[-2])
            self._sentence.text = rest[-1][-_MAX_SENTENCE_LENGTH:]
            self._lead = rest[-2] if is_introduced else self._sentence.text
        self._lead = self._lead[-_MAX_SENTENCE_LENGTH:]

    def _get_source_gap(self, formula: Formula) -> str:
        """Returns the source text between the start of the previous formula and `formula`."""
        opener = formula.opener
        previous = self.occurrences[-1].formula.opener if self.occurrences else None
        return opener.page.text[previous.offset if previous and previous.page is opener.page else 0 : opener.offset]

    def _update_environments(self, formula: Formula) -> None:
        """Closes the blocks whose environments end before `formula`, and opens those that start."""
        environments, gap = formula.enclosing_environments, self._get_source_gap(formula)
        for depth, block in enumerate(self._blocks):
            own = block.environments
            has_ended = own and f"\\end{{{own[-1]}}}" in gap and not self._has_nested_copy(depth)
            if own != environments[: len(own)] or has_ended:
                del self._blocks[depth:]
                break
        for depth in range(max(len(block.environments) for block in self._blocks), len(environments)):
            if kind := _get_environment_kind(environments[depth]):
                header = gap.rpartition(f"\\begin{{{environments[depth]}}}")[2]
                if not self._blocks[-1].environments and kind is not BlockKind.ASIDE:
                    self._close_word_block(keeps_proof=True)
                self._open_block(kind, environments[: depth + 1], header)
        for block in self._blocks:
            block.labels.update(_LABEL.findall(gap.rpartition("\\begin")[2]) if block.environments else ())

    def _has_nested_copy(self, depth: int) -> bool:
        """Returns whether a block inside the one at `depth` is an environment of the same name."""
        name = self._blocks[depth].environments[-1:]
        return any(block.environments[-1:] == name for block in self._blocks[depth + 1 :])

    def _close_word_block(self, keeps_proof: bool = False) -> None:
        """Closes the innermost block if a word opened it; with `keeps_proof`, not the proof under a heading."""
        block = self._blocks[-1]
        is_kept = keeps_proof and block.kind is BlockKind.PROOF and self._proof_level
        if len(self._blocks) > 1 and not block.environments and not is_kept:
            self._blocks.pop()

    def _update_headword(self, text: str) -> None:
        """Opens the block that a word of `text` starts, or closes the one that a new paragraph ends."""
        block = self._blocks[-1]
        if block.environments:
            return
        if matches := list(_HEADWORD.finditer(text)):
            kind = next(kind for kind in _HEADWORD_KINDS if matches[-1][kind.name])
            if kind is not block.kind or block.end >= block.start:
                self._close_word_block()
                self._open_block(kind, (), text[matches[-1].start() :])
        elif block.kind is BlockKind.PROOF:
            if re.search(r"∎|□|■|Q\.?E\.?D", text):
                self._close_word_block()
        elif self._is_complete(block) and re.search(r"\n\s*\n[^a-z]*[A-Z]", text) and block.kind is not BlockKind.ASIDE:
            self._close_word_block()

    def _is_complete(self, block: Block) -> bool:
        """Returns whether `block` has a relation that is not a supposition."""
        if block.kind is BlockKind.TEXT:
            return False
        return any(
            _is_long(item.formula) and (block.kind is not BlockKind.STATEMENT or not has_open_supposition(item.lead))
            for item in self.occurrences[block.start :]
        )

    def _open_block(self, kind: BlockKind, environments: tuple[str, ...], header: str) -> None:
        """Opens a block of `kind` at the next formula. `header` is its source up to there."""
        index = len(self.occurrences)
        block = Block(kind, index, index - 1, environments, set(_LABEL.findall(header)))
        if kind is BlockKind.STATEMENT:
            self._statements.append(block)
        elif kind is BlockKind.PROOF:
            self._match_statement(block, header[:_MAX_HEADER_LENGTH])
        self._blocks.append(block)

    def _match_statement(self, proof: Block, header: str) -> None:
        """Makes `proof` the partner of the statement that its `header` names, or else of the last one without one."""
        title = header.partition("]")[0] if header.lstrip().startswith("[") or not proof.environments else ""
        labels = set(_REFERENCE.findall(title))
        unproved = [block for block in self._statements if not block.partner and block not in self._blocks]
        named = [block for block in unproved if block.labels & labels]
        if statement := next(reversed(named or unproved), None):
            proof.is_matched_by_guess = not named and statement.end < self._section.start
            proof.partner, statement.partner = statement, proof


def _is_long(formula: Formula) -> bool:
    """Returns whether `formula` is a relation that is more than a bound on a name, or continues a chain."""
    return has_relation(formula.tokens) and (formula.is_display or len(formula.tokens) > 12 or _starts_link(formula))


def _starts_link(formula: Formula) -> bool:
    return has_relation([token for token in formula.tokens if not token.is_blank][:1])
