"""The statements of `stepcheck:` comments: how they are split, and those that apply to the next formula."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from checker.documents.displays.scanning import find_top_level, iter_top_level
from checker.documents.items import Directive
from checker.documents.tex.definitions import DEFINITION_COMMANDS
from checker.documents.tex.tokens import ExpandedText, TexToken, join_tokens
from checker.syntax.errors import ReadError
from checker.syntax.lexer.spelling import GREEK_LETTERS, KEYWORDS, STATEMENT_KEYWORDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS

_FORMULA_KEYWORDS = ("assume", "define", "step", "show", "suppose")
_CLAUSE_KINDS = ("for", "by", "expect")
_STATEMENT_START = re.compile(
    rf"\s*(({'|'.join(keyword for keyword in STATEMENT_KEYWORDS if keyword != 'for')}|end|skip|read|macros)\b"
    rf"|for\b.*:\s*$|({'|'.join(map(re.escape, DEFINITION_COMMANDS))})(?![A-Za-z]))"
)
_READ_RULE = re.compile(r'\s*read\s+"?(\S.*?)"?\s+as(?:\s+"?(.*?)"?)?\s*')
_TEXT_COMMAND = re.compile(r"\\(text|mbox|mathrm|operatorname)")


@dataclass(frozen=True)
class Annotation:
    """A statement with no formula, which applies to the next formula of the document."""

    keyword: Token
    label: str = ""
    clauses: list[list[Token]] = field(default_factory=list)  # each starts with `for`, `by` or `expect`

    def get_clauses(self, *kinds: str) -> list[Token]:
        """Returns the tokens of the clauses of `kinds`."""
        return [token for clause in self.clauses if clause[0].kind in kinds for token in clause]

    @property
    def bound_names(self) -> set[str]:
        """The names that its `for` clauses bind."""
        tokens = self.get_clauses("for")
        return {
            token.text
            for previous, token in pairwise(tokens[index] for index in iter_top_level(tokens))
            if previous.kind in ("for", ",") and token.kind == "word"
        }


def match_annotation(tokens: Sequence[Token]) -> Annotation | None:
    """Returns the statement `tokens` as an annotation, or None if it is complete by itself."""
    keyword = tokens[0]
    if keyword.raw not in _FORMULA_KEYWORDS:
        return None
    label_end = _find_label_end(tokens)
    rest = tokens[label_end + 1 :]
    if rest and rest[-1].kind == ":" and (keyword.raw == "suppose" or len(rest) == 1):
        rest = rest[:-1]
    if rest and rest[0].kind not in _CLAUSE_KINDS:
        return None
    starts = [*find_top_level(rest, _CLAUSE_KINDS), len(rest)]
    label = "".join(token.raw for token in tokens[1:label_end])
    return Annotation(keyword, label, [list(rest[start:end]) for start, end in pairwise(starts)])


def _find_label_end(tokens: Sequence[Token]) -> int:
    """Returns the index of the colon after the label of the statement `tokens`, or 0 if it has no label."""
    colon = next(iter(find_top_level(tokens, [":"])), 0)
    label = tokens[1:colon]
    if not label or label[0].kind in _CLAUSE_KINDS:
        return 0
    if label[0].kind in ("(", "[") and tokens[0].raw != "suppose":
        return colon
    is_spaced = any(token.has_leading_space for token in label[1:])
    return 0 if is_spaced or any(token.kind in RELATION_KINDS or token.kind == "(" for token in label) else colon


def split_statements(lines: Sequence[Directive]) -> list[Directive]:
    """Returns the statements of `lines`. A `;` separates two, and a line with no keyword continues the one before."""
    statements = [Directive([], 0)]
    for tokens, indent in lines:
        if _STATEMENT_START.match(join_tokens(tokens)) or not statements[-1].tokens:
            statements.append(Directive([], indent))
        elif tokens:
            statements[-1].tokens.extend(tokens[0].synthesize_tokens(" "))
        depth, is_quoted = 0, False
        for token in tokens:
            if token.text == "#" and not is_quoted:
                break
            is_quoted ^= token.text in '"“”'
            depth += (token.text in "({") - (token.text in ")}")
            is_semicolon = token.text in ";；" and not is_quoted
            if is_semicolon and (depth <= 0 or _STATEMENT_START.match(token.page.text, token.offset + 1)):
                statements.append(Directive([], indent))
                depth = 0
            elif statements[-1].tokens or not token.text.isspace():
                statements[-1].tokens.append(token)
    return [statement for statement in statements if statement.tokens]


def parse_read_rule(tokens: Sequence[TexToken]) -> tuple[list[TexToken], list[TexToken]]:
    """Returns the pattern and the replacement of the statement `read TEXT as TEXT`."""
    source = ExpandedText(tokens, False)
    if not (match := _READ_RULE.fullmatch(source.text)):
        raise ReadError("a rewriting is `read TEXT as TEXT`")
    pattern, replacement = (
        [token for token, offset in zip(tokens, source.offsets, strict=False) if start <= offset < end]
        for start, end in (match.span(1), match.span(2))
    )
    if _TEXT_COMMAND.search(join_tokens(replacement)):
        return pattern, replacement
    return pattern, list(_protect_words(replacement))


def _protect_words(tokens: list[TexToken]) -> Iterator[TexToken]:
    """Yields `tokens` with words such as `eta` or `for` in `\\mathrm`, since in a formula they would be products."""
    for is_letter, group in groupby(tokens, lambda token: token.text.isalpha()):
        run = list(group)
        if is_letter and (join_tokens(run) in GREEK_LETTERS or join_tokens(run) in KEYWORDS):
            yield from (*run[0].synthesize_tokens(r"\mathrm{"), *run, *run[0].synthesize_tokens("}"))
        else:
            yield from run
