"""Scans the text of a LaTeX document for formulas, comments and headings, expanding macros as TeX does.

Each branch of an undecided conditional is scanned, but its formulas and comments become errors, and the commands that
it defines become uncertain. So the conditional is reported exactly if it affects what is checked.
"""

from collections.abc import Iterable, Iterator, Sequence

from checker.documents.items import Boundary, DirectiveComment, Formula, Item, ScanError
from checker.documents.tex import conditionals, definitions, names, primitives, registers
from checker.documents.tex.directives import read_directive_comment
from checker.documents.tex.environments import (
    END_OF_ENVIRONMENT,
    begin_environment,
    end_environment,
    is_environment_defined,
    read_environment_name,
)
from checker.documents.tex.formulas import (
    BOX_COMMANDS,
    CLOSERS,
    INLINE_OPENERS,
    FormulaScanner,
    accept_second_dollar,
    skip_box_arguments,
)
from checker.documents.tex.lines import Placement, PrintedLine
from checker.documents.tex.loader import TEXT_LOAD_COMMANDS, FileLoader
from checker.documents.tex.macros import Meaning, Uncertain
from checker.documents.tex.names import make_commands
from checker.documents.tex.processor import MacroProcessor, UndecidedError, enclose_in_braces
from checker.documents.tex.project import Project
from checker.documents.tex.prose import HiddenMathDetector, has_relation
from checker.documents.tex.rewriting import RewriteRules
from checker.documents.tex.tokens import (
    PACKAGE_SUFFIXES,
    PARAGRAPH,
    DocumentLimitError,
    TexToken,
    TokenStream,
    UnreadTextError,
)
from checker.syntax.errors import ReadError

MAX_BRANCH_DEPTH = 50  # of undecided conditionals
_MAX_UNROLLED_TESTS = 5
_HEADINGS = (r"\chapter", r"\section", r"\subsection", r"\subsubsection")
# The arguments of these are keys, options or code, and do not print as text.
_STRIKING_COMMANDS = make_commands("sout xout")
_VALUE_FOLLOWERS = frozenset([*"^*/+,;:=)]}&", r"\\"])  # a command before one of these opens no display
_NON_PRINTING_COMMANDS = make_commands(
    "label ref eqref pageref cref Cref autoref cite citep citet index includegraphics hypersetup tikzset pgfplotsset "
    "lstset tcbset captionsetup setlist newcolumntype vspace hspace SI si num ce typeout message PackageWarning "
    "PackageError ClassWarning ClassError titleformat titlespacing phantom hphantom vphantom"
)
_SIZED_ENVIRONMENTS = ("adjustbox", "minipage")
_MIXED_LINE_MESSAGE = "this formula shares a centred line with text; write it as a display, or put `skip` before it"


class TexInterpreter:
    """One scan of a document. The consumer of its items may add macros and rules between them."""

    def __init__(self, project: Project) -> None:
        self.project, self.rules = project, RewriteRules()
        self._loader = FileLoader(project)
        self._processor = MacroProcessor(
            conditionals.EXPANDABLES | primitives.EXPANDABLES | registers.EXPANDABLES,
            definitions.COMMANDS | registers.COMMANDS | self._loader.get_commands(),
        )
        self.macros = self._processor.table
        self.prose: list[str] = []  # the text since the last formula
        self._stream = TokenStream(())
        self._detector = HiddenMathDetector()
        self._undecided: list[UndecidedError] = []  # the conditionals whose branches are being scanned
        self._has_ended_file = False  # whether such a branch has ended its file
        self._last_source_token: TexToken | None = None
        self._unknown_command: TexToken | None = None  # the one whose arguments may follow
        self._line = PrintedLine()

    def scan_tokens(self, tokens: Iterable[TexToken]) -> Iterator[Item]:
        """Yields the items of the text `tokens`."""
        try:
            yield from self._scan_stream(TokenStream(tokens))
        except DocumentLimitError as error:
            assert self._last_source_token
            yield ScanError(error, self._last_source_token, is_fatal=True)

    def scan_formula(self, opener: TexToken, environment: str, tokens: list[TexToken]) -> Iterator[Item]:
        """Yields the items of a Markdown formula: `tokens`, between `opener` and the closer of `environment`."""
        closer = opener.synthesize_tokens(environment if "$" in environment else f"\\end{{{environment}}}")
        self._stream = TokenStream([*(token for token in tokens if token.text != PARAGRAPH), *closer])
        self._last_source_token = opener
        yield from self._scan_formula(opener, environment, is_latex=False)

    def expand_macros(self, tokens: Sequence[TexToken]) -> list[TexToken]:
        """Returns the `tokens` of a directive with its macros expanded, after running its definitions."""
        stream, result = TokenStream(tokens), []
        self.macros.is_global = True  # a directive applies from its line on, whatever group it is in
        try:
            while token := stream.pop():
                if (
                    token.text in TEXT_LOAD_COMMANDS
                    or not token.is_command
                    or not self._processor.execute_token(token, stream)
                ):
                    result.append(token)
        finally:
            self.macros.is_global = False
        return result

    def load_macros(self, name: str, caller: TexToken) -> None:
        """Runs the definitions of the TeX source `name`, up to where it loads the document. `caller` requests it."""
        path = self.project.find_path(name, ".tex", caller.page.start.file)
        if not path:
            raise ReadError(f"there is no TeX source `{name}` to take macros from")
        loader, table = self._loader, self.macros
        state = self.prose, table.groups, loader.open_files, self._last_source_token, self._processor.is_math_mode
        self.prose, table.groups, loader.open_files, loader.is_reading_macros = [], [], [], True
        self._processor.is_math_mode = False
        try:
            stream = TokenStream(())
            loader.open_file(self._processor, path, caller, stream)
            items = [*self._scan_stream(stream), *self._scan_stream(TokenStream(loader.take_deferred_code()))]
        finally:
            self.prose, table.groups, loader.open_files, self._last_source_token, self._processor.is_math_mode = state
            loader.is_reading_macros = False
        for item in items:
            if isinstance(item, ScanError) and item.is_fatal:
                raise item.error

    def _scan_stream(self, stream: TokenStream) -> Iterator[Item]:
        """Yields the items of `stream`, and an item for each error other than DocumentLimitError."""
        outer, self._stream = self._stream, stream
        try:
            while token := stream.pop():
                if not token.is_command and token.text[0] not in "%${}&":
                    self._add_text(token)
                    continue
                if not token.depth:
                    self._last_source_token = token
                try:
                    yield from self._process_token(token)
                except DocumentLimitError:
                    raise
                except UndecidedError as error:
                    yield from self._scan_branches(error)
                except ReadError as error:
                    yield from self._report_error(error, token)
            yield from self._report_hidden_math()
        finally:
            self._stream = outer

    def _report_error(self, error: ReadError, token: TexToken) -> Iterator[Item]:
        """Yields `error`, raised at `token`, unless it comes from the layout code of a class or package."""
        is_package_conditional = token.is_from_package and token.text.startswith((r"\if", r"\else", r"\or"))
        if isinstance(error, UnreadTextError) and not is_package_conditional:
            is_optional = self._loader.is_reading_macros and "document" in self.macros.get_environments()
            yield ScanError(error, token, not is_optional, error.hides_statements)
        elif not token.is_from_package and not self._undecided:
            yield ScanError(error, token)

    def _scan_branches(self, error: UndecidedError) -> Iterator[Item]:
        """Yields the items of each branch of `error`, and merges their assignments."""
        if self._is_package_loop(error):
            return
        if len(self._undecided) >= MAX_BRANCH_DEPTH:
            message = f"undecided conditionals are nested more than {MAX_BRANCH_DEPTH} deep"
            if not error.token.is_from_package:
                yield ScanError(ReadError(message), error.token, is_fatal=True)
            return
        outcomes: list[dict[str, Meaning | None]] = []
        self._undecided.append(error)
        for branch in error.branches:
            with self.macros.isolate_branch(outcomes):
                yield from self._scan_stream(TokenStream(branch))
        self._undecided.pop()
        self.macros.merge_branches(outcomes, error.message)
        if isinstance(self.macros.get_meaning(error.token), Uncertain):  # it may have opened a formula
            self._add_unknown_command(error.token)
        has_ended_file, self._has_ended_file = self._has_ended_file, False
        if has_ended_file and not error.token.is_from_package:  # in a package, this is an include guard
            rest = self._stream.read_rest_of_file()
            if rest:
                yield from self._scan_branches(UndecidedError(error.message, error.token, [rest, []]))
            self._has_ended_file = bool(self._undecided) and not self._stream.peek_text()

    def _is_package_loop(self, error: UndecidedError) -> bool:
        """Returns whether `error` is the exit test of a recursive macro in a package, which would never be decided."""
        if (
            not error.token.is_from_package
            or sum(outer.location == error.location for outer in self._undecided) < _MAX_UNROLLED_TESTS
        ):
            return False
        return all(token.is_from_package for branch in error.branches for token in branch)

    def _end_file(self) -> None:
        """Discards the rest of the current file."""
        self._stream.read_rest_of_file()
        self._has_ended_file = bool(self._undecided) and not self._stream.peek_text()

    def _add_text(self, token: TexToken) -> None:
        self.prose.append(token.text)
        self._detector.add_token(token)
        if token.text != " ":
            self._line.is_empty = False
            if token.text in ".,;:" or token.text.isalpha() and len(self.prose) > 1 and self.prose[-2] in " }":
                self._unknown_command = None

    def _process_token(self, token: TexToken) -> Iterator[Item]:
        text, stream = token.text, self._stream
        if text[0] == "%":
            if comment := read_directive_comment(token, stream):
                yield from self._report_hidden_math(ends_segment=False)
                yield from self._emit_comment(comment, token)
        elif token.is_command and self._processor.execute_token(token, stream):
            if text in TEXT_LOAD_COMMANDS:
                yield Boundary(token)
            self._unknown_command = None
        elif text in ("{", "}", "&", r"\begingroup", r"\endgroup", r"\bgroup", r"\egroup"):
            self._process_group_token(token)
        elif text in CLOSERS:
            yield from self._scan_formula(token, "$$" if text == "$" and accept_second_dollar(stream) else text)
        elif text == r"\ensuremath":
            stream.push([*stream.read_argument(token), token.copy_with_text(r"\)", True)])
            yield from self._scan_formula(token, r"\(")
        elif text[1:] in names.DISPLAY_ENVIRONMENTS and not self._is_unknown_argument(token):  # `\equation ...`
            yield from self._scan_formula(token, text[1:])
        elif text == r"\begin":
            yield from self._begin_environment(token, read_environment_name(self._processor, token, stream))
        elif text == r"\end":
            yield from self._report_hidden_math()
            end_environment(self._processor, read_environment_name(self._processor, token, stream), token, stream)
        elif text.startswith(END_OF_ENVIRONMENT):
            yield from self._close_environment(token, text.removeprefix(END_OF_ENVIRONMENT))
        elif text in _HEADINGS and not token.is_from_package:
            stream.accept("*")
            stream.read_optional_argument(token)
            yield from self._report_hidden_math()
            yield Boundary(token, stream.read_argument_text(token), _HEADINGS.index(text) + 1)
        elif text == PARAGRAPH:
            yield from self._end_paragraph()
        elif text == r"\endinput":
            self._end_file()
        else:
            self._process_text_command(token)

    def _is_unknown_argument(self, token: TexToken) -> bool:
        """Returns whether the source token `token` may be the argument of an unknown command, such as a patch."""
        return (
            not token.depth
            and not token.is_fixed
            and (self._unknown_command is not None or self._stream.peek_text() == "}")
        )

    def _process_group_token(self, token: TexToken) -> None:
        table = self.macros
        self._detector.add_token(token)
        if token.text in ("{", r"\bgroup"):
            table.open_group("{", self._unknown_command)
            self._unknown_command = None
        elif token.text in ("}", r"\egroup"):
            group = table.close_group("{")
            self._unknown_command = group.command if group else None
        elif token.text == r"\begingroup":
            table.open_group(token.text)
        elif token.text == r"\endgroup":
            table.close_group(r"\begingroup")
        else:
            self._add_text(token)
            if table.groups and table.groups[-1].name.startswith(("tabular", "longtable")):
                table.restart_group()

    def _process_text_command(self, token: TexToken) -> None:
        """Handles a command that prints text or changes the layout."""
        text, stream = token.text, self._stream
        self.prose.append(f"{text} ")
        self._unknown_command = None
        self._line.add_command(text)
        if text in BOX_COMMANDS:
            skip_box_arguments(token, stream)
        elif text in _STRIKING_COMMANDS and stream.peek_text() == "{":
            self._skip_struck_text(token)
        elif text in _NON_PRINTING_COMMANDS:
            self.prose.append(self._read_first_argument(token))
        elif token.is_control_word and text not in names.KNOWN_COMMANDS and text not in names.RELATION_COMMANDS:
            self._add_unknown_command(token)
        else:
            self._detector.add_token(token)

    def _skip_struck_text(self, token: TexToken) -> None:
        """Consumes the argument that `token` strikes out, unless it holds an annotation."""
        argument = self._stream.read_argument(token)
        if any(inner.is_directive for inner in argument):
            self._stream.push(enclose_in_braces(argument, token))

    def _read_first_argument(self, token: TexToken) -> str:
        """Consumes the star and options of `token`, and returns the text of the brace group after them, if any."""
        self._stream.accept("*")
        while self._stream.read_optional_argument(token) is not None:
            pass
        return self._stream.read_argument_text(token) if self._stream.peek_text() == "{" else ""

    def _add_unknown_command(self, token: TexToken) -> None:
        self._unknown_command = token
        is_in_prose = names.NON_PROSE_ENVIRONMENTS.isdisjoint(self.macros.get_environments())
        if is_in_prose or self._detector.is_display_delimiter(token):
            self._detector.add_unknown(token)
        elif names.NON_PROSE_COMMAND.fullmatch(token.text) or token.text.startswith(r"\begin{"):
            self._detector.end_segment()
        else:
            self._detector.add_unknown(token, is_in_prose=False)
            if self._stream.peek_text() in _VALUE_FOLLOWERS:
                self._detector.end_segment()

    def _end_paragraph(self) -> Iterator[Item]:
        yield from self._report_hidden_math()
        self.prose.append("\n\n")
        self._line, self._unknown_command = PrintedLine(), None

    def _report_hidden_math(self, ends_segment: bool = True) -> Iterator[Item]:
        """Yields an unreadable display if the text since the last break holds hidden mathematics."""
        if found := self._detector.take_math(ends_segment):
            suspect, tokens = found
            if suspect.text.startswith(r"\begin{"):
                example = f"\\newenvironment{suspect.text.removeprefix(r'\begin')}{{\\[}}{{\\]}}"
            else:
                example = f"\\def{suspect.text}{{...}}"
            error = ReadError(
                f"`{suspect.text}` is not known, and mathematics follows it outside a formula; define it in a comment, "
                f'as in `% stepcheck: {example}`, or load its definition with `% stepcheck: macros "FILE"`',
                suspect.location,
            )
            if not suspect.page.start.file.endswith(PACKAGE_SUFFIXES):
                yield Formula(tokens, suspect, "$$", "", self.macros.get_environments(), error)

    def _begin_environment(self, token: TexToken, name: str) -> Iterator[Item]:
        if name in names.DISPLAY_ENVIRONMENTS or name == "math":
            yield from self._scan_formula(token, name)
            return
        is_in_unknown = self._detector.suspect is not None and name in names.MATRIX_ENVIRONMENTS
        if not is_in_unknown:
            yield from self._end_paragraph()
        if name == "document":
            self._stream.push(self._loader.take_deferred_code())
            self.macros.groups = [
                group for group in self.macros.groups if group.is_environment or self._loader.open_files
            ]
        begin_environment(self._processor, name, token, self._stream)
        if name in _SIZED_ENVIRONMENTS and not is_environment_defined(self._processor, name):
            self._read_first_argument(token)
        if name not in names.TEXT_ENVIRONMENTS and not is_environment_defined(self._processor, name):
            self._add_unknown_command(token.copy_with_text(f"\\begin{{{name}}}"))

    def _close_environment(self, token: TexToken, name: str) -> Iterator[Item]:
        yield from self._end_paragraph()
        if name != "document":
            self.macros.close_group(name)
            if "proof" in name.lower():
                yield Boundary(token)
        elif self._undecided or self._loader.is_reading_macros:
            self._end_file()
        elif self.macros.get_environments().count(name) > 1:  # the end of a subfile
            self.macros.close_group(name)
            self._end_file()
        else:
            self._stream.clear()

    def _emit_comment(self, comment: DirectiveComment, token: TexToken) -> Iterator[Item]:
        """Yields `comment`, which is at `token`. In an undecided branch, yields an empty comment and an error."""
        if not self._undecided:
            yield comment
            return
        message = f"this `stepcheck:` comment may not apply: {self._undecided[-1].message}"
        yield DirectiveComment([])
        yield ScanError(ReadError(message, token.location), token, is_fatal=True, hides_statements=True)

    def _scan_formula(self, opener: TexToken, environment: str, is_latex: bool = True) -> Iterator[Item]:
        """Yields the comments inside the formula that `opener` starts, and then the formula."""
        yield from self._report_hidden_math(ends_segment=environment not in INLINE_OPENERS)
        start = self._last_source_token or opener
        preceding_text, self.prose = "".join(self.prose), []
        environments = self.macros.get_environments()
        scanner = FormulaScanner(self._processor, self.rules, self._stream, environment, has_groups=is_latex)
        has_comments = False
        for comment in scanner.scan_body(opener):
            has_comments = True
            yield from self._emit_comment(comment, opener)
        error, is_inline = scanner.error, environment in INLINE_OPENERS
        if is_inline:
            placement = (
                self._line.get_placement(scanner.tokens, environments, self._stream) if is_latex else Placement.INLINE
            )
            environment = "$" if placement is Placement.INLINE else "$$"
            if placement is Placement.MIXED:
                error = error or ReadError(_MIXED_LINE_MESSAGE, start.location)
        self._line.is_empty, self._unknown_command = not is_inline, None
        if self._undecided:
            error = ReadError(f"this formula may not print: {self._undecided[-1].message}", start.location)
        if isinstance(scanner.error, UnreadTextError) and scanner.error.hides_statements and not opener.is_from_package:
            yield ScanError(scanner.error, opener, is_fatal=True, hides_statements=True)
        elif scanner.has_overrun and scanner.error and has_comments:  # its theorem may have ended inside it
            yield ScanError(scanner.error, opener, is_fatal=True)
        elif scanner.has_overrun and scanner.error and environment == "$" and is_latex:
            yield from self._report_error(scanner.error, opener)
        is_symbol = (opener.is_internal or opener.text == r"\ensuremath") and not has_relation(scanner.tokens)
        if environment == "$" and is_symbol:  # part of the text, to which no directive applies
            self.prose.append(preceding_text)
        else:
            yield Formula(scanner.tokens, start, environment, preceding_text, environments, error)
