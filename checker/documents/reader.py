"""Applies a document's `stepcheck:` comments to its formulas, in source order."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from checker.documents.annotations import Annotation, match_annotation, parse_read_rule, split_statements
from checker.documents.displays import Chain, NameTable, make_statements, parse_display
from checker.documents.displays.chains import Qualifier
from checker.documents.displays.rows import tokenize_statement
from checker.documents.items import Directive, DirectiveComment, Formula, Item, ScanError
from checker.documents.sentences import (
    MAX_SENTENCE_FORMULAS,
    Context,
    has_conclusion,
    read_context,
    read_introduction,
    read_statement,
)
from checker.documents.statements import StatementWriter
from checker.documents.tex.interpreter import TexInterpreter
from checker.documents.tex.tokens import TexToken, join_tokens
from checker.syntax.builder import STEP_KEYWORDS, Builder
from checker.syntax.errors import ReadError
from checker.syntax.lexer.layout import BLOCK_KEYWORDS, StatementTokens
from checker.syntax.lexer.tokens import Token
from checker.syntax.source import Comment, DisplayCounts

_NEW_NAME = re.compile(r"[\s&]*([A-Za-z]{2,})([^=<>]{0,30}?(:=|\\coloneq|\\triangleq|\\doteq))?")
_NEW_NAME_TOKEN_COUNT = 60
_OTHER_SUBJECT = re.compile(r"\b(terms?|side|part|factor|summand|numerator|denominator|LHS|RHS)\b")


class DocumentReader:
    """Reads the items of one document into `builder`. `interpreter` takes the rules and macros of its comments."""

    def __init__(self, builder: Builder, interpreter: TexInterpreter) -> None:
        self.builder = builder
        self.interpreter = interpreter
        self.is_annotated = False
        self.comments: list[Comment] = []
        self._annotations: deque[Annotation] = deque()  # those whose formula is yet to come
        self._skip_count = 0
        self._display_counts = Counter[str]()
        self._last_chain: Chain | None = None  # for a display that starts with a relation
        self._inline_formulas = deque[Formula](maxlen=MAX_SENTENCE_FORMULAS)  # those just before, with no annotation
        self._introduction: list[Qualifier] = []  # of the next formula

    @property
    def is_in_theorem(self) -> bool:
        return len(self.builder.frames) > 1

    @property
    def displays(self) -> DisplayCounts:
        return DisplayCounts(**self._display_counts)

    def read_items(self, items: Iterable[Item]) -> None:
        """Reads `items`. A formula waits for those after it, which may complete its sentence."""
        formulas = deque[Formula]()
        for item in items:
            is_formula = isinstance(item, Formula)
            if isinstance(item, Formula) and (item.error or any(token.text != " " for token in item.tokens)):
                formulas.append(item)  # a blank one held only definitions
            self._read_formulas(formulas, MAX_SENTENCE_FORMULAS if is_formula else 0)
            if isinstance(item, DirectiveComment):
                self.is_annotated = True
                self._read_comment(item.lines)
            elif isinstance(item, ScanError):
                self._report_scan_error(item)
        self._read_formulas(formulas, 0)
        self._end_block()

    def _read_formulas(self, formulas: deque[Formula], lookahead: int) -> None:
        """Reads and removes the first of `formulas` until at most `lookahead` are left."""
        while len(formulas) > lookahead:
            for _ in range(self._read_formula(list(formulas))):
                formulas.popleft()

    def _report_scan_error(self, item: ScanError) -> None:
        if item.is_fatal or self.is_in_theorem:
            self.builder.errors.append(item.error.to_error(item.token.location))
            self.builder.frame.is_incomplete |= item.hides_statements

    def _end_block(self) -> None:
        """Reports the annotations that no formula has followed."""
        while self._annotations:
            keyword = self._annotations.popleft().keyword
            error = ReadError(f"no formula follows this `{keyword.raw}`")
            self.builder.report_error(error.to_error(keyword.location), "step")
        self._skip_count, self._last_chain, self._introduction = 0, None, []
        self._inline_formulas.clear()

    def _read_comment(self, lines: Sequence[Directive]) -> None:
        """Reads one comment. A block ends at `end`, or with the lines of the comment that are indented under it."""
        indented_blocks: list[tuple[int, int]] = []  # the indentation of each, and the depth outside it
        statements = split_statements(lines)
        for index, (tokens, indent) in enumerate(statements):
            while indented_blocks and indent <= indented_blocks[-1][0]:
                self.builder.close_blocks(indented_blocks.pop()[1])
            depth = len(self.builder.frames) - 1
            keyword = join_tokens(tokens).split()[0]
            try:
                self._read_directive(keyword, tokens)
            except ReadError as error:
                self.builder.report_error(error.to_error(tokens[0].location), keyword)
            has_body = any(following.indent > indent for following in statements[index + 1 : index + 2])
            if keyword in ("for", "suppose") and has_body and len(self.builder.frames) - 1 > depth:
                indented_blocks.append((indent, depth))
        if indented_blocks:
            self.builder.close_blocks(indented_blocks[0][1])

    def _read_directive(self, keyword: str, tex_tokens: list[TexToken]) -> None:
        """Reads one statement of a comment, which starts with `keyword`."""
        text = join_tokens(tex_tokens).strip()
        if keyword in ("end", "skip") and text != keyword:
            raise ReadError(f"`{keyword}` stands alone; a remark follows `#`")
        if keyword == "read":
            self.interpreter.rules.add_rule(*parse_read_rule(tex_tokens))
        elif keyword == "macros":
            if not (match := re.fullmatch(r'macros\s+["“](.*)["”]', text)):
                raise ReadError("`macros` takes a file's name in quotes")
            self.interpreter.load_macros(match[1], tex_tokens[0])
        elif keyword == "skip":
            self._skip_count += 1
        elif keyword == "end":
            if not self.is_in_theorem:
                raise ReadError("this `end` closes nothing")
            self._end_block()
            self.builder.close_blocks(len(self.builder.frames) - 2)
        elif expanded := self.interpreter.expand_macros(tex_tokens):
            self._read_statement(tokenize_statement(expanded, NameTable(self.builder.frame.scope)))

    def _read_statement(self, tokens: list[Token]) -> None:
        """Reads a statement of the language, which may be an annotation."""
        if not tokens:
            return
        if tokens[0].raw == "theorem":
            self._end_block()
            self.builder.close_blocks(0)
        if annotation := match_annotation(tokens):
            self._annotations.append(annotation)
        elif tokens[0].raw in BLOCK_KEYWORDS and tokens[-1].kind != ":":
            self.builder.read_statement(StatementTokens([*tokens, tokens[-1].with_kind(":")]))
        else:
            self.builder.read_statement(StatementTokens(tokens))

    def _read_formula(self, formulas: Sequence[Formula]) -> int:
        """Checks, skips or passes over the first of the consecutive `formulas`, and returns how many it has read."""
        formula, count = formulas[0], 1
        if formula.is_display and self._skip_count:
            self._skip_count, self._last_chain = self._skip_count - 1, None
            self._display_counts["skipped"] += 1
        elif self._annotations or (formula.is_display and self.is_in_theorem):
            count = self._read_sentence(formulas if len(self._annotations) < 2 else formulas[:1])
        elif formula.is_display:
            self._display_counts["outside"] += 1
        else:
            self._inline_formulas.append(formula)
            return count
        self._inline_formulas.clear()
        return count

    def _read_sentence(self, formulas: Sequence[Formula]) -> int:
        """Applies the next annotation to the start of `formulas`, and returns how many of them it has read."""
        opener = formulas[0].opener
        implicit_step = Annotation(Token("word", "step", "step", opener.page, opener.offset, True))
        annotation = self._annotations[0] if self._annotations else implicit_step
        keyword = annotation.keyword.raw
        is_assumption = keyword not in STEP_KEYWORDS
        names = NameTable(self.builder.frame.scope, _find_new_words(formulas[0], keyword), annotation.bound_names)
        introduction, count = read_introduction(formulas, names, is_assumption, bool(self._introduction))
        if count:
            self._introduction += introduction
            return count
        if self._annotations:
            self._annotations.popleft()
        formula, count = read_statement(formulas, names)
        context = Context([])
        if keyword != "define":
            context = read_context(formula, self._inline_formulas, formulas[count:], names, is_assumption)
        context.qualifiers[:0], self._introduction = self._introduction, []
        is_read = self._check_formula(formula, annotation, names, context)
        self._display_counts["checked" if is_read else "unread"] += formula.is_display
        if not is_assumption and has_conclusion([formula, *formulas[count:]], names):
            binders = [clause for clause in annotation.clauses if clause[0].kind == "for"]
            self._annotations.append(replace(implicit_step, clauses=binders))
            self._introduction = [qualifier for qualifier in context.qualifiers if not qualifier.is_contextual]
        return count

    def _check_formula(self, formula: Formula, annotation: Annotation, names: NameTable, context: Context) -> bool:
        """Adds the statements of `formula` under `annotation`, and returns whether all were added."""
        keyword = annotation.keyword.raw
        errors, first_error = self.builder.errors, len(self.builder.errors)
        try:
            self._write_formula(formula, annotation, names, context)
        except ReadError as error:
            self._last_chain = None
            self.builder.report_error(error.to_error(formula.opener.location), keyword)
        if keyword not in STEP_KEYWORDS and self.builder.frame.is_incomplete:
            suffix = "; the steps below, which may depend on this, are not checked"
            errors[first_error:] = [replace(error, message=error.message + suffix) for error in errors[first_error:]]
        return len(errors) == first_error and not self.builder.frame.is_incomplete

    def _write_formula(self, formula: Formula, annotation: Annotation, names: NameTable, context: Context) -> None:
        """Parses `formula` and writes its statements. Raises ReadError if it has none."""
        if annotation.label in self.builder.frame.labels:
            message = f"the label `{annotation.label}` is already used in this theorem"
            raise ReadError(message, annotation.keyword.location)
        previous = self._last_chain
        if previous and _OTHER_SUBJECT.search(formula.preceding_text):
            doubt = "the display starts with a relation, and the text may give it another left side than the last one"
            previous = replace(previous, doubts=[doubt])
        is_assumption = annotation.keyword.raw not in STEP_KEYWORDS
        if context.doubt and is_assumption:
            raise ReadError(f"this assumption is ambiguous: {context.doubt}")
        display = parse_display(formula, names, is_assumption, previous, context.qualifiers)
        for chain in display.chains if context.doubt else ():
            chain.doubts.append(context.doubt)
        if not display.chains:
            raise ReadError("this holds no formula; `skip` passes over a display")
        writer = StatementWriter(self.builder, annotation, formula.environment, names)
        writer.write_statements(
            statement for chain in display.chains for statement in make_statements(chain, names, is_assumption)
        )
        self.comments += sorted({*display.comments, *writer.comments})
        self._last_chain = display.chains[-1]


def _find_new_words(formula: Formula, keyword: str) -> list[str]:
    """Returns the letters that start `formula` if it is a definition, since they are then one name."""
    match = _NEW_NAME.match(join_tokens(formula.tokens[:_NEW_NAME_TOKEN_COUNT]))
    return [match[1]] if match and (keyword == "define" or match[2]) else []
