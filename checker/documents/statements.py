"""Passes the statements of one formula to the builder, under the annotation that applies to it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from checker.documents.annotations import Annotation
from checker.documents.displays import NameTable, Purpose, Reading, Statement
from checker.documents.displays.scanning import (
    LOGIC_KINDS,
    check_error_tokens,
    find_relations,
    find_top_level,
    format_tokens,
    join_formulas,
)
from checker.documents.displays.shapes import split_links
from checker.kernel.statements import Hint, Origin
from checker.syntax.builder import STEP_KEYWORDS, Builder, StatementDetails, get_link_origins
from checker.syntax.errors import ReadError
from checker.syntax.lexer.layout import StatementTokens
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.clauses import Link
from checker.syntax.source import Comment

_NUMBERED_ROW_ENVIRONMENTS = re.compile(r"(align|x*alignat|flalign|gather|eqnarray|IEEEeqnarray)\*?")
_REASON_ADVICE = (
    "it is the reason that a row gives, and does not follow from the assumptions; "
    "if it only quotes a general rule, use other letters or remove it with `read`"
)


class StatementWriter:
    """Writes the statements of one formula of `environment` into `builder`, and collects its further `comments`."""

    def __init__(self, builder: Builder, annotation: Annotation, environment: str, names: NameTable) -> None:
        self.builder = builder
        self.annotation = annotation
        self.names = names
        self.has_numbered_rows = _NUMBERED_ROW_ENVIRONMENTS.fullmatch(environment) is not None
        self.comments: list[Comment] = []
        self.link_index = 0  # of the next link, in a chain that is written link by link

    def write_statements(self, statements: Iterable[Statement]) -> None:
        """Writes `statements`. Those of a `suppose` become one hypothesis, since it opens one block."""
        keyword = self.annotation.keyword.raw
        if keyword == "suppose":
            statements = _merge_hypotheses(list(statements))
        for statement in statements:
            match statement.purpose:
                case Purpose.COMMENT:
                    self._add_comment(statement.reading.formula)
                case Purpose.QUOTED_REASON | Purpose.BARE_REASON:
                    self._write_reason(statement)
                case Purpose.DEFINITION:
                    self._write_definition(statement)
                case Purpose.ANNOTATED if keyword == "define":
                    self._write_definition(statement)
                case Purpose.ANNOTATED if keyword not in STEP_KEYWORDS:
                    self._write_statement(keyword, statement, self.annotation.get_clauses("for", "by", "expect"))
                case _:
                    self._write_chain(keyword if keyword in STEP_KEYWORDS else "step", statement)

    def _add_comment(self, tokens: Sequence[Token]) -> None:
        self.comments.append(Comment(tokens[0].location, format_tokens(tokens)))

    def _write_reason(self, statement: Statement) -> None:
        """Writes a reason as a step. One that quotes a rule in other letters, or in unknown notation, is a comment."""
        reading, binders = statement.reading, self.annotation.get_clauses("for")
        error = self.names.find_error([*reading.formula, *reading.binders, *binders])
        if error is None or (statement.purpose is Purpose.BARE_REASON and "is not declared" not in error.message):
            self._write_statement("step", replace(statement, advice=_REASON_ADVICE), binders)
        elif statement.purpose is Purpose.BARE_REASON:
            self._add_comment(reading.formula)

    def _write_definition(self, statement: Statement) -> None:
        """Writes a definition. In `r := a = b` the first link defines, and the others are steps."""
        tokens = statement.reading.formula
        relations = find_relations(tokens)
        end = relations[1] if len(relations) > 1 and not find_top_level(tokens, LOGIC_KINDS) else len(tokens)
        is_read = self._write_statement("define", replace(statement, reading=Reading(tokens[:end]), advice=""), [])
        if is_read and end < len(tokens):
            rest = replace(statement.reading, formula=tokens[relations[0] + 1 :])
            self._write_chain("step", replace(statement, reading=rest, alternative=None))

    def _write_chain(self, keyword: str, statement: Statement) -> None:
        """Writes a step. If it cannot be read as a whole, each link that can be is still checked."""
        errors, first_error = self.builder.errors, len(self.builder.errors)
        links = split_links(statement.reading.formula)
        if self._write_step(keyword, statement) or len(links) == 1:
            return
        for index, link in enumerate(links):
            reading, is_partial = replace(statement.reading, formula=link), index + 1 < len(links)
            self._write_step(keyword, replace(statement, reading=reading, is_partial=is_partial))
        errors[first_error:] = {(error.line, error.message): error for error in reversed(errors[first_error:])}.values()
        errors[first_error:] = sorted(errors[first_error:], key=lambda error: (error.line, error.column))

    def _write_step(self, keyword: str, statement: Statement) -> bool:
        """Writes a step with the clauses that apply to it, and returns whether it was readable."""
        kinds = ["for", "by"] if statement.is_partial else ["for", "by", "expect"]
        is_read = self._write_statement(keyword, statement, self.annotation.get_clauses(*kinds))
        self.link_index = self.link_index + 1 if statement.is_partial else 0
        return is_read

    def _write_statement(self, keyword: str, statement: Statement, clauses: list[Token]) -> bool:
        """Writes `statement` as one of `keyword`, followed by `clauses`, and returns whether it was readable."""
        origin = self.annotation.keyword
        head = Token("word", keyword, keyword, origin.source_text, origin.offset, True)

        def get_tokens(reading: Reading) -> list[Token]:
            tokens = [head, *reading.formula, *reading.binders, *clauses]
            return [*tokens, tokens[-1].with_kind(":")] if keyword == "suppose" else tokens

        location = statement.reading.formula[0].location
        try:
            check_error_tokens(get_tokens(statement.reading))
        except ReadError as error:
            self.builder.report_error(error.to_error(location), keyword)
            return False
        is_reason = statement.purpose in (Purpose.QUOTED_REASON, Purpose.BARE_REASON)
        labels = list(dict.fromkeys(label for row in statement.labels.values() for label in row))
        is_labelled = self.annotation.label and not is_reason
        details = StatementDetails(
            location,
            [self.annotation.label, *labels] if is_labelled else labels,
            lambda links, origin: self._get_origins(statement, labels, bool(is_labelled), links, origin),
            get_tokens(statement.alternative) if statement.alternative else None,
            statement.advice,
            is_reason,
        )
        return self.builder.read_statement(StatementTokens(get_tokens(statement.reading)), details)

    def _get_origins(
        self, statement: Statement, labels: list[str], is_labelled: bool, links: list[Link], origin: Origin
    ) -> list[Origin]:
        """Returns the origin of each of `links`, with the label of its row and the hints of the annotation."""
        shared_labels = labels if len(labels) == 1 and not self.has_numbered_rows else []
        origins = []
        for link, link_origin in zip(links, get_link_origins(links, origin), strict=True):
            row_labels = statement.labels.get(link.token.offset) or statement.labels.get(link.end.offset)
            label = self.annotation.label if is_labelled else next(iter(row_labels or shared_labels), "")
            hints = links[-1].hints
            if link.token.offset in statement.elisions:
                hints += (Hint("induction"),)
            origins.append(replace(link_origin, label=label, hints=hints, link=self.link_index))
        return origins


def _merge_hypotheses(statements: list[Statement]) -> list[Statement]:
    """Returns `statements` with the annotated ones as one conjunction, at the position of the last."""
    indices = [index for index, statement in enumerate(statements) if statement.purpose is Purpose.ANNOTATED]
    if len(indices) < 2:
        return statements
    parts = [statements[index] for index in indices]
    formula = join_formulas(([*part.reading.formula, *part.reading.binders] for part in parts), "and")
    advice = next((part.advice for part in parts if part.advice), "")
    labels = {offset: names for part in parts for offset, names in part.labels.items()}
    statements[indices[-1]] = Statement(Purpose.ANNOTATED, Reading(formula), advice=advice, labels=labels)
    return [statement for index, statement in enumerate(statements) if index not in indices[:-1]]
