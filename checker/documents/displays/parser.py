"""Parses the rows of a display into chains, with their connectors, qualifiers, reasons and comments."""

import re
from collections.abc import Sequence
from dataclasses import replace

from checker.documents.displays.chains import (
    CONSEQUENCE_ROLES,
    CONTEXT_ROW,
    QUALIFIER_ROLES,
    Chain,
    Connector,
    Placement,
    Qualifier,
    Reason,
)
from checker.documents.displays.continuation import Continuation, classify_row_start, select_continued_chain
from checker.documents.displays.lexicon import REFERENCE, Role
from checker.documents.displays.markers import NoteKind
from checker.documents.displays.names import NameTable
from checker.documents.displays.qualifiers import MODIFIER_ROLES, TERMINATOR_ROLES, read_items
from checker.documents.displays.remarks import (
    Position,
    find_remark_end,
    format_word_doubt,
    get_role_at,
    read_remark,
    skip_separators,
)
from checker.documents.displays.rows import Row, RowNote
from checker.documents.displays.scanning import (
    ARROW_KINDS,
    INFIX_KINDS,
    count_open_brackets,
    find_relations,
    format_tokens,
    get_words,
    has_relation,
    iter_top_level,
    join_formulas,
    make_error_token,
    remove_spacing,
    strip_tokens,
)
from checker.documents.displays.segments import LABEL, SEPARATOR_ROLES, Segment, split_segments
from checker.documents.displays.shapes import get_bounded_name, is_operand, is_range, split_links
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS
from checker.syntax.source import Comment

_CONNECTIVE_ROLES = CONSEQUENCE_ROLES | {Role.AND, Role.OR, Role.ARROW}
_MAX_SUBJECTS = 9  # chains whose names a trailing list of binders may bind
_LIST_ROLES = SEPARATOR_ROLES | {Role.FORMULA, Role.AND, Role.OR}


class DisplayParser:
    """Collects the `chains` and `comments` of one display.

    `previous` is the last chain of the display before, which a first row that starts with a relation continues.
    """

    def __init__(self, names: NameTable, environment: str, is_assumption: bool, previous: Chain | None) -> None:
        self.names = names
        self.environment = environment
        self.is_assumption = is_assumption
        self.previous = previous
        self.chains: list[Chain] = []
        self.comments: list[Comment] = []
        self.rows: Sequence[Row] = ()
        self.row_index = 0
        self.row_chains: list[Chain] = []  # those that the current row starts or continues
        self.open_chains: list[Chain] = []  # those of the last row that had any
        self.depth = 0  # brackets that the last chain has left open
        self.is_derived = False
        self.aligned_qualifier_row: int | None = None  # the last row of the form `\text{where } c &= ...`
        self.upcoming = self._make_chain()  # collects what stands before the next chain
        self.last_segment: Segment | None = None

    def _make_chain(self) -> Chain:
        return Chain([], Connector(), self.row_index, self.row_index)

    @property
    def current(self) -> Chain | None:
        """The chain to which a qualifier or a remark at this point belongs."""
        return next(reversed(self.row_chains or self.open_chains), None)

    def parse_rows(self, rows: Sequence[Row]) -> None:
        """Parses `rows`. What cannot be read becomes an error token in the chain that it concerns."""
        self.rows = [row for row in rows if strip_tokens(row.tokens) or row.labels or row.notes]
        for index, row in enumerate(self.rows):
            self.row_index = index
            self._parse_row(row)
        upcoming = self.upcoming
        if upcoming.qualifiers or upcoming.connector.role in (Role.OR, Role.ARROW):
            token = upcoming.connector.token or upcoming.qualifiers[0].tokens[0]
            self._add_error(token, f"no formula follows `{token.raw}` in this display")
        if upcoming.tokens:
            self.chains.append(upcoming)

    def _parse_row(self, row: Row) -> None:
        tokens = strip_tokens(row.tokens)
        if len(self.rows) > 1 and all(token.kind in ("…", "gap", "column", "space") for token in tokens):
            if self.current and self.current.tokens:
                self.current.labels.setdefault(self.current.tokens[-1].offset, []).extend(row.labels)
            if self.current and tokens and self.is_assumption:
                self.current.doubts.append("the rows that the dots stand for are not assumed; state them with `for`")
        else:
            if self.depth and tokens and tokens[0].kind in RELATION_KINDS | ARROW_KINDS:
                self._abandon_open_bracket()
            segments = split_segments(row.tokens, self.depth)
            self.upcoming.connector.has_stop |= row.is_nested
            if row.is_intertext:
                self._read_intertext(segments)
            else:
                self._parse_segments(segments, Position.RUNNING)
        for note in row.notes:
            self._read_note(note)
        if self.row_chains and not (row.is_nested and self.open_chains):
            self.open_chains = self.row_chains
        self.row_chains = []
        self.upcoming.connector.is_row_break = True
        self.upcoming.connector.is_wide = self.upcoming.connector.is_column = False

    def _abandon_open_bracket(self) -> None:
        """Replaces the side of the current chain whose bracket is never closed by an error token."""
        assert self.current
        tokens = self.current.tokens
        *_, opener = iter_top_level(tokens)
        error = make_error_token(tokens[opener], f"this `{tokens[opener].raw}` is never closed")
        tokens[max(find_relations(tokens), default=-1) + 1 :] = [error]
        self.depth = 0

    def _parse_segments(self, segments: Sequence[Segment], position: Position) -> None:
        index = 0
        while index < len(segments):
            self.last_segment = segments[index - 1] if index else None
            index = self._read_segment(segments, index, position)

    def _read_segment(self, segments: Sequence[Segment], index: int, position: Position) -> int:
        """Reads the segment at `index` with those that it governs, and returns the index after them."""
        segment, connector = segments[index], self.upcoming.connector
        match segment.role:
            case Role.COMMA:
                connector.has_comma = True
            case Role.STOP:
                connector.has_stop = True
            case Role.GAP | Role.COLUMN:
                connector.is_wide = True
                connector.is_column |= segment.role is Role.COLUMN
            case Role.COLON:
                self._read_colon(segment.tokens[0])
            case Role.EITHER:
                connector.is_either = True
            case Role.FILLER:
                pass
            case Role.SUPPOSE if self.is_assumption:
                pass
            case role if role in _CONNECTIVE_ROLES:
                self._read_connective(segment)
            case Role.OTHERWISE | Role.IN_EXPECTATION:
                self._read_adverb(segment)
            case role if role in QUALIFIER_ROLES:
                return self._read_qualifier(segments, index, position)
            case Role.EQUALITY_CASE:
                return self._read_equality_case(segments, index, position)
            case Role.ASIDE:
                self._read_aside(segment.children, False)
            case Role.FORMULA if not self._starts_remark(segments, index, position):
                self._read_formula(segment)
            case _:
                return self._read_remark(segments, index, position)
        return index + 1

    def _starts_remark(self, segments: Sequence[Segment], index: int, position: Position) -> bool:
        """Returns whether the formula at `index` is the subject of some words, as in "f is convex"."""
        tokens = segments[index].tokens
        if position is Position.MARGIN and not segments[index].is_relation:
            return True
        awaits_operand = self.depth or (self.current and self.current.tokens[-1].kind in INFIX_KINDS)
        return get_role_at(segments, index + 1) in MODIFIER_ROLES and is_operand(tokens) and not awaits_operand

    def _read_colon(self, token: Token) -> None:
        """Reads a colon. A formula before it may be the case in which the next one holds."""
        if self.row_chains and not self.upcoming.qualifiers and self.upcoming.connector.role is None:
            self._add_doubt(token, "the formula before `:` may be a condition; write `\\text{if}` before it", True)

    def _read_connective(self, segment: Segment) -> None:
        connector, role, token = self.upcoming.connector, segment.role, segment.tokens[0]
        if role is Role.ARROW and not self.row_chains and not self.upcoming.qualifiers:
            role = Role.THEREFORE if token.kind == "implies" else Role.EQUIVALENTLY
        if role in CONSEQUENCE_ROLES and self.upcoming.qualifiers:
            return  # it ends a condition, as "then" does
        if connector.role is Role.OR and role in CONSEQUENCE_ROLES:
            role = Role.EQUIVALENTLY
        if connector.role in (None, Role.AND, Role.OR) or connector.role is Role.WORDS:
            connector.role, connector.token = role, token
        elif role is Role.ARROW:
            self._add_error(token, f"no formula stands before `{token.raw}`")

    def _read_adverb(self, segment: Segment) -> None:
        """Reads "otherwise" or "in expectation", before or after its formula."""
        if self.row_chains and self.upcoming.connector.role is None and not self.upcoming.connector.has_stop:
            self.row_chains[-1].qualifiers.append(Qualifier(segment.role, segment.tokens, self.row_index))
        else:
            self.upcoming.qualifiers.append(Qualifier(segment.role, segment.tokens, self.row_index, Placement.BEFORE))

    def _read_equality_case(self, segments: Sequence[Segment], index: int, position: Position) -> int:
        """Reads "with equality iff C" as a reason about the last link, and returns the index after it."""
        phrase, chain = segments[index].tokens[0], self.current
        found = read_items(segments, index + 1, Role.IF, self.names, set())
        link = split_links(chain.tokens)[-1] if chain else []
        relations = find_relations(link)
        if chain is None or found is None or len(relations) != 1:
            return self._read_remark(segments, index, position)
        link[relations[0]] = link[relations[0]].with_kind("=")
        arrow = phrase.with_kind("iff" if phrase.text.endswith(("iff", "only if", "only when")) else "implies")
        chain.reasons.append(Reason([*join_formulas(found.items, "and"), arrow, *link], False))
        return found.end

    def _read_formula(self, segment: Segment) -> None:
        """Adds the formula `segment` to the chain that it continues, or starts a chain with it."""
        tokens = segment.tokens
        try:
            chain, doubt = self._find_continuation(segment)
        except ReadError as error:
            chain, doubt, tokens = None, "", [make_error_token(tokens[0], error.message), *tokens]
        if doubt:
            self._add_doubt(tokens[0], doubt, chain is None)
        upcoming = self.upcoming
        if chain is None:
            chain = upcoming
            chain.first_row, chain.indent = self.row_index, segment.indent
            self.is_derived |= chain.connector.role in CONSEQUENCE_ROLES and bool(self.chains)
            chain.is_derived = self.is_derived
            self.chains.append(chain)
        else:
            chain.qualifiers += upcoming.qualifiers
            chain.reasons += upcoming.reasons
            chain.doubts += upcoming.doubts
            tokens = [*tokens, *upcoming.tokens]
            if chain.tokens[-1].kind == tokens[0].kind and tokens[0].kind in INFIX_KINDS:
                chain.tokens.pop()  # a sign that is repeated across the break
        chain.tokens += tokens
        chain.last_row = self.row_index
        chain.anchors |= segment.anchors
        if labels := self.rows[self.row_index].labels:
            chain.labels |= {token.offset: labels for token in tokens}
        self.depth = count_open_brackets(tokens, self.depth)
        self.row_chains = [*(other for other in self.row_chains if other is not chain), chain]
        self.upcoming = self._make_chain()

    def _find_continuation(self, segment: Segment) -> Continuation:
        """Returns the chain that `segment` continues, if any. Raises ReadError if that cannot be told."""
        connector, first = self.upcoming.connector, segment.tokens[0]
        candidates = self.row_chains or self.open_chains
        if self.depth:
            return Continuation(self.current)
        if first.kind in RELATION_KINDS and connector.role in (Role.AND, Role.OR, Role.ARROW):
            raise ReadError(f"`{first.raw}` has no left side here")
        if not candidates:
            return Continuation(self._resume_previous_display() if first.kind in RELATION_KINDS else None)
        if unfinished := [chain for chain in candidates if chain.tokens[-1].kind in INFIX_KINDS]:
            return Continuation(unfinished[-1] if connector.role is None else None)
        if first.kind in RELATION_KINDS and self.row_chains:
            if connector.has_comma and not has_relation(self.row_chains[-1].tokens):
                raise ReadError(f"a comma stands between `{first.raw}` and its left side")
            beside = [chain for chain in self.open_chains if chain.anchors & segment.anchors]
            follows_word = self.last_segment is not None and self.last_segment.role in MODIFIER_ROLES
            doubt = f"the words before `{first.raw}` may be its left side" if follows_word else ""
            return Continuation(beside[-1] if beside else self.row_chains[-1], doubt)
        if first.kind in RELATION_KINDS and self.aligned_qualifier_row == self.row_index - 1:
            raise ReadError("this may continue the chain or the formula after its condition word; use two displays")
        if first.kind in RELATION_KINDS:
            return Continuation(select_continued_chain(segment, candidates, self.chains))
        if self.row_chains:
            follows_aside = self.last_segment is not None and not connector.has_comma and connector.role is None
            continues = follows_aside and first.kind in INFIX_KINDS and (first.kind != "-" or not segment.is_relation)
            return Continuation(self.row_chains[-1] if continues else None)
        if self.upcoming.qualifiers or self.rows[self.row_index].is_nested:
            return Continuation(None)
        following = self.rows[self.row_index + 1 : self.row_index + 2]
        continues = any(token.kind in RELATION_KINDS for row in following for token in strip_tokens(row.tokens)[:1])
        continuation = classify_row_start(segment, candidates[0], connector, self.environment, continues)
        if continuation.chain:
            return Continuation(select_continued_chain(replace(segment, anchors=set()), candidates, ()))
        return continuation

    def _resume_previous_display(self) -> Chain | None:
        """Returns a new chain that holds the last side of the display before, if there is one."""
        if self.previous is None or not (relations := find_relations(self.previous.tokens)):
            return None
        chain = self._make_chain()
        chain.tokens = self.previous.tokens[relations[-1] + 1 :]
        chain.first_row = CONTEXT_ROW
        chain.qualifiers = [replace(qualifier, row=CONTEXT_ROW) for qualifier in self.previous.qualifiers]
        chain.doubts = list(self.previous.doubts)
        self.chains.append(chain)
        return chain if chain.tokens else None

    def _read_qualifier(self, segments: Sequence[Segment], index: int, position: Position) -> int:
        """Reads the word at `index` and the conditions or binders after it."""
        role, chain = segments[index].role, self.current
        role = Role.WHERE if role is Role.SUCH_THAT else role
        is_prefix = position is Position.RUNNING and self._is_prefix(segments, index)
        words = {word for other in self.chains[-_MAX_SUBJECTS:] for word in get_words(other.tokens)}
        found = read_items(segments, index + 1, role, self.names, None if is_prefix else words)
        if found is None:
            return self._read_remark(segments, index, position)
        is_own_row = not is_prefix and not self.row_chains
        placement = Placement.BEFORE if is_prefix else Placement.OWN_ROW if is_own_row else Placement.AFTER
        qualifiers = [
            Qualifier(role, item, self.row_index, placement, is_list_item=item_index >= found.shared_count)
            for item_index, item in enumerate(found.items)
        ]
        end = found.end
        is_condition = role in (Role.IF, Role.UNLESS) or (role is Role.FOR and not any(map(is_range, found.items)))
        follows_connective = self.upcoming.connector.role is not None and not (chain and chain.qualifiers)
        if (
            is_condition
            and not is_prefix
            and (follows_connective or get_role_at(segments, index - 1) in MODIFIER_ROLES)
        ):
            # In "which is tight if C" and "also for C", the formula may hold without C.
            qualifiers = [replace(qualifier, is_tentative=True) for qualifier in qualifiers]
        if is_prefix or chain is None:
            self.upcoming.qualifiers += qualifiers
            if role is Role.FOR_SOME and get_role_at(segments, skip_separators(segments, end)) is Role.SUCH_THAT:
                return skip_separators(segments, end) + 1
            return end
        if is_own_row and segments[end - 1].anchors:
            self.aligned_qualifier_row = self.row_index
        is_between_rows = is_own_row and self.row_index + 1 < len(self.rows)
        if is_between_rows and role in (Role.IF, Role.UNLESS) and segments[-1].role not in (Role.STOP, Role.COMMA):
            qualifiers = [replace(qualifier, is_tentative=True) for qualifier in qualifiers]  # it may govern either row
            self.upcoming.qualifiers += [replace(qualifier, placement=Placement.BEFORE) for qualifier in qualifiers]
        if role is Role.WHERE and get_role_at(segments, skip_separators(segments, end)) is Role.REASON:
            asserted = [item for item in found.items if self.names.is_readable(item)]  # "where A since B" claims A
            chain.reasons += [Reason(item, False) for item in asserted]
            qualifiers = [qualifier for qualifier in qualifiers if qualifier.tokens not in asserted]
        chain.qualifiers += qualifiers
        self.upcoming.connector = Connector()
        if found.uncertain_item:
            text = format_tokens(found.uncertain_item)
            advice = f"`{text}` may be one more condition, or a formula of its own; set it in another row"
            self._add_doubt(found.uncertain_item[0], advice, True)
        return end

    def _is_prefix(self, segments: Sequence[Segment], index: int) -> bool:
        """Returns whether the qualifier that starts at `index` stands before the formula that it governs."""
        rest = segments[skip_separators(segments, index + 1) + 1 :]
        connector = self.upcoming.connector
        if not self.chains or self.upcoming.qualifiers and not self.upcoming.qualifiers[-1].is_tentative:
            return True
        clause = next((segment.role for segment in rest if segment.role not in _LIST_ROLES - {Role.COLON}), None)
        if clause is Role.THEN or (clause in TERMINATOR_ROLES and not self.row_chains):
            return True
        subjects = [segment for segment in rest if segment.is_relation]
        has_subject = any(segment.anchors or get_bounded_name(segment.tokens) is None for segment in subjects)
        if connector.role is not None or connector.has_stop:
            return has_subject or (bool(subjects) and segments[index].role is not Role.FOR_ALL)
        return has_subject and not self.row_chains and segments[index].role is not Role.WHERE

    def _read_aside(self, segments: Sequence[Segment], is_tentative: bool) -> None:
        """Reads what stands in brackets, or on a relation if `is_tentative`: bare conditions, or words."""
        chain = self.row_chains[-1] if self.row_chains else self.current
        if chain and not is_tentative and (link := _match_further_link(segments, chain)):
            chain.reasons.append(Reason(link, False))
            return
        if chain and all(segment.role in _LIST_ROLES for segment in segments) and any(s.is_relation for s in segments):
            words = get_words(token for segment in segments for token in segment.tokens)
            found = read_items(segments, 0, Role.WHERE, self.names, words)
            if found and skip_separators(segments, found.end) == len(segments):
                chain.qualifiers += [
                    Qualifier(Role.ASIDE, item, self.row_index, is_tentative=is_tentative) for item in found.items
                ]
                return
        connector, start = replace(self.upcoming.connector), skip_separators(segments, 0)
        if start < len(segments) and segments[start].is_relation:
            start = self._read_remark(segments, start, Position.MARGIN)
        count = len(self.chains)
        self._parse_segments(segments[start:], Position.MARGIN)
        if len(self.chains) == count:
            self.upcoming.connector = connector

    def _read_note(self, note: RowNote) -> None:
        """Reads a note that is set on a relation or a term of the current row, or in its margin."""
        tokens = strip_tokens(note.tokens)
        chain = self.row_chains[0] if self.row_chains else self.current
        if not tokens or chain is None:
            return
        has_words = any(token.kind == "prose" for token in tokens)
        first, *rest = split_segments(tokens) or [Segment(Role.WORDS, tokens)]
        is_justified = get_role_at(rest, skip_separators(rest, 0)) in (Role.REASON, Role.ASIDE)
        formula = first.tokens if is_justified else remove_spacing(tokens)
        if note.kind is NoteKind.TERM and has_relation(formula) and (is_justified or not has_words):
            subject = remove_spacing(note.subject) if formula[0].kind in RELATION_KINDS else []
            chain.reasons.append(Reason([*subject, *formula], True))
        if note.kind is not NoteKind.TERM and (has_words or has_relation(formula) or tokens[0].raw == "?"):
            row_chains, self.row_chains = self.row_chains, [chain]
            self._read_aside(split_segments(tokens), True)
            self.row_chains = row_chains
        elif not all(map(LABEL.fullmatch, re.findall(r"[^(),! ]+", format_tokens(tokens)))):
            self.comments.append(Comment(tokens[0].location, format_tokens(tokens)))

    def _read_intertext(self, segments: Sequence[Segment]) -> None:
        """Reads prose between two rows. Only a connective or a qualifier that is all of it has an effect."""
        content = [segment for segment in segments if segment.role not in SEPARATOR_ROLES]
        roles = [segment.role for segment in content]
        if set(roles) <= _CONNECTIVE_ROLES or (roles[0] in QUALIFIER_ROLES and set(roles[1:]) <= _LIST_ROLES):
            self._parse_segments(segments, Position.RUNNING)
            return
        self._read_remark(segments, skip_separators(segments, 0), Position.INTERTEXT)
        if consequence := next((segment for segment in content if segment.role in CONSEQUENCE_ROLES), None):
            self._read_connective(consequence)

    def _read_remark(self, segments: Sequence[Segment], start: int, position: Position) -> int:
        """Reads the words from `start` as a comment, with the effects that `read_remark` gives them."""
        connector, token = self.upcoming.connector, segments[start].tokens[0]
        is_beside = connector.is_column or (connector.is_wide and len(self.rows) > 1)
        if position is Position.RUNNING and self.row_chains and is_beside and connector.role is None:
            position = Position.MARGIN
        end = find_remark_end(segments, start, position, not self.row_chains)
        following = next((segment for segment in segments[end:] if segment.is_relation), None)
        is_connective = following is not None and following.tokens[0].kind not in RELATION_KINDS
        is_title = not self.row_chains and Role.COLON in (part.role for part in segments[max(end - 2, start) : end])
        position = Position.MARGIN if is_title and position is Position.RUNNING else position
        remark = read_remark(segments[start:end], position, self.names, self.is_assumption, is_connective)
        if any(part.role not in SEPARATOR_ROLES and part.tokens[0].text != REFERENCE for part in segments[start:end]):
            self.comments.append(Comment(token.location, remark.text))
        precedes_chain = is_connective or position is Position.INTERTEXT
        owner = self.upcoming if is_connective and not self.row_chains else self.current or self.upcoming
        owner.reasons += remark.reasons
        is_unknown_connective = is_connective and segments[start].role is not Role.REASON and not is_title
        is_unknown_connective &= get_role_at(segments, end) not in CONSEQUENCE_ROLES
        is_unknown_connective &= connector.role not in CONSEQUENCE_ROLES
        if remark.error:
            owner.tokens.append(make_error_token(token, remark.error))
        elif remark.doubt and self.row_chains and not precedes_chain and not self._may_qualify_chain(segments[start]):
            owner.token_doubts[owner.tokens[-1].offset] = remark.doubt
        elif remark.doubt or is_unknown_connective:
            self._add_doubt(token, remark.doubt or format_word_doubt(remark.text), precedes_chain)
        if is_connective and connector.role is None:
            connector.role, connector.token = Role.WORDS, token
        return end

    def _may_qualify_chain(self, first: Segment) -> bool:
        """Returns whether a remark that starts with `first` may restrict more than the link beside it."""
        is_inner_row = self.row_index + 1 < len(self.rows)
        is_local = is_inner_row and first.role in (Role.WORDS, Role.TITLE, Role.FORMULA)
        return first.role is not Role.REASON and not is_local

    def _add_doubt(self, token: Token, advice: str, precedes_chain: bool) -> None:
        """Records that the current chain, and the next if `precedes_chain`, may mean something else at `token`.

        An assumption must not be read as stronger than it may be, so there it is an error.
        """
        if self.is_assumption and not self.is_derived:
            self._add_error(token, f"this assumption is ambiguous: {advice}")
            return
        if self.current:
            self.current.doubts.append(advice)
        if precedes_chain or not self.current:
            self.upcoming.doubts.append(advice)

    def _add_error(self, token: Token, message: str) -> None:
        (self.current or self.upcoming).tokens.append(make_error_token(token, message))


def _match_further_link(aside: Sequence[Segment], chain: Chain) -> list[Token] | None:
    """Returns the link from the last side of `chain` that `aside` states, as "(which is $\\le c$)" does."""
    relations = find_relations(chain.tokens)
    if len(aside) != 1 or not aside[0].is_relation or not relations:
        return None
    tokens = aside[0].tokens
    start = find_relations(tokens)[0]
    if format_tokens(tokens[:start]) not in ("", "which is"):
        return None
    return [*chain.tokens[relations[-1] + 1 :], *tokens[start:]]
