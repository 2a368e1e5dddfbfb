"""The commands that load files, packages and classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from checker.documents.tex import names
from checker.documents.tex.conditionals import make_undecided_error
from checker.documents.tex.encodings import get_codec_name
from checker.documents.tex.macros import Macro, Uncertain
from checker.documents.tex.names import make_commands
from checker.documents.tex.packages import get_package_definitions
from checker.documents.tex.processor import MAX_DEPTH, Handler, MacroProcessor
from checker.documents.tex.project import GENERATED_SUFFIXES, Project
from checker.documents.tex.tokens import (
    DIRECTIVE_PREFIX,
    END_OF_FILE,
    DocumentLimitError,
    TexToken,
    TokenStream,
    UnreadTextError,
    join_tokens,
    tokenize_tex,
)
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.tokens import SourceText

_IMPORT_COMMANDS = make_commands("import subimport inputfrom subinputfrom includefrom subincludefrom")
_SUBFILE_COMMANDS = make_commands("subfile subfileinclude")
TEXT_LOAD_COMMANDS = make_commands("input include InputIfFileExists") | _IMPORT_COMMANDS | _SUBFILE_COMMANDS
_PACKAGE_COMMANDS = make_commands("usepackage RequirePackage RequirePackageWithOptions")
_CLASS_COMMANDS = make_commands("documentclass documentstyle LoadClass LoadClassWithOptions")
_INCLUDED_FILES = r"\@partlist"
_DISPLAY_OPENERS = (r"\[", "$$", r"\begin{equation", r"\begin{align")


class OpenFile(NamedTuple):
    page: SourceText
    directories: tuple[Path, ...]  # searched first, as `\import` and `\subfile` arrange
    options: tuple[str, ...] = ()  # of a package or class
    group_name: str = ""  # of the group that ends with the file


def run_definitions(processor: MacroProcessor, source: str) -> None:
    """Runs the built-in definitions `source`. A command that the document has defined keeps its meaning."""
    previous = dict(processor.table.meanings)
    stream = TokenStream(tokenize_tex(SourceText(source, SourceLocation("<built-in>", 1, 1))))
    while token := stream.pop():
        if token.is_command:
            processor.execute_token(token, stream)
    for name, meaning in previous.items():
        if processor.table.meanings.get(name) is not meaning:
            processor.table.set_meaning(name, meaning)


class FileLoader:
    """Inserts the files of `project` into the token stream. Each is followed by END_OF_FILE."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.open_files: list[OpenFile] = []
        self.is_reading_macros = False  # whether the files are read only for their definitions
        self._class_options: list[str] = []
        self._passed_options: dict[str, list[str]] = defaultdict(list)
        self._option_code: dict[tuple[str, str], list[TexToken]] = {}  # by file and option
        self._deferred_code: list[TexToken] = []

    def get_commands(self) -> dict[str, Handler]:
        """Returns the handlers of the commands that this loader implements."""
        return {
            **dict.fromkeys(make_commands("input include") | _SUBFILE_COMMANDS, self._run_input),
            **dict.fromkeys(_IMPORT_COMMANDS, self._run_import),
            **dict.fromkeys(_PACKAGE_COMMANDS | _CLASS_COMMANDS, self._run_package_load),
            **dict.fromkeys(make_commands("IfFileExists InputIfFileExists"), self._run_existence_test),
            **dict.fromkeys(make_commands("PassOptionsToPackage PassOptionsToClass"), self._pass_options),
            **dict.fromkeys(make_commands("ProcessOptions ExecuteOptions"), self._process_options),
            **dict.fromkeys(make_commands("AtBeginDocument AtEndPreamble AfterEndPreamble"), self._defer_code),
            r"\DeclareOption": self._declare_option,
            r"\includeonly": self._restrict_includes,
            r"\inputencoding": self._set_encoding,
            END_OF_FILE: self._close_file,
        }

    def take_deferred_code(self) -> list[TexToken]:
        """Returns and clears the code that runs at `\\begin{document}`."""
        code, self._deferred_code = self._deferred_code, []
        return code

    def _defer_code(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        code = stream.read_argument(token)
        has_preamble = bool(processor.packages) and "document" not in processor.table.get_environments()
        if has_preamble and not processor.table.is_in_branch:
            self._deferred_code += code
        else:
            stream.push(code)

    def _set_encoding(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        self.project.encoding = get_codec_name(processor.read_name(token, stream))

    def _restrict_includes(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        included = [name.removesuffix(".tex") for name in _split_names(processor.read_name(token, stream))]
        processor.table.set_meaning(_INCLUDED_FILES, Macro(prefix=tuple(included)), is_global=True)

    def _get_directories(self) -> tuple[Path, ...]:
        return self.open_files[-1].directories if self.open_files else ()

    def _find_path(self, name: str, suffix: str, token: TexToken) -> Path | None:
        return self.project.find_path(name, suffix, token.page.start.file, self._get_directories())

    def _read_file_name(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> str:
        """Returns the expanded file name after `token`, which is in braces or ends at a space."""
        try:
            if stream.peek_text() == "{":
                return processor.read_name(token, stream).replace('"', "")
            name = stream.read_token(token)
            stream.push([name])
            tokens = []
            while following := processor.read_expanded_token(stream, skips_spaces=False):
                if following.text[0] in " \\%}":
                    stream.push([following])
                    break
                tokens.append(following)
            return join_tokens(tokens).replace('"', "") or name.text
        except DocumentLimitError:
            raise
        except ReadError as error:
            if token.is_from_package:
                raise
            raise UnreadTextError(
                f"the file name of `{token.text}` is not known: {error.message}", token.location
            ) from None

    def _run_input(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        name = self._read_file_name(processor, token, stream)
        included = processor.table.meanings.get(_INCLUDED_FILES) if token.text.endswith("include") else None
        if isinstance(included, Uncertain):
            load = token.synthesize_tokens(f"\\input{{{name}}}")
            raise make_undecided_error(token, [load, []])
        if isinstance(included, Macro) and name.removesuffix(".tex") not in included.prefix:
            return
        path = self._find_path(name, ".tex", token)
        if path is None:
            self._report_missing_file(processor, name, token)
        elif token.text in _SUBFILE_COMMANDS:
            self.open_file(processor, path, token, stream, (path.parent, *self._get_directories()), is_grouped=True)
        else:
            self.open_file(processor, path, token, stream, self._get_directories())

    def _run_import(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        stream.accept("*")
        directory, name = (self._read_file_name(processor, token, stream) for _ in range(2))
        directories = self._get_directories()
        relative_to = directories if token.text.startswith(r"\sub") else ()
        full_name = str(Path(directory, name))
        if path := self.project.find_path(full_name, ".tex", token.page.start.file, relative_to):
            base = path.parents[min(max(len(Path(name).parts), 1), len(path.parents)) - 1]
            self.open_file(processor, path, token, stream, (base, *directories))
        else:
            self._report_missing_file(processor, full_name, token)

    def _report_missing_file(self, processor: MacroProcessor, name: str, token: TexToken) -> None:
        """Raises UnreadTextError, unless the file `name` belongs to the TeX distribution."""
        stem, suffix = Path(name).stem, Path(name).suffix
        if "/" not in name and stem in names.DISTRIBUTION_FILES:
            return
        if "/" not in name and (token.is_from_package or suffix in (".sty", ".def", ".clo", ".cfg")):
            processor.unread_packages.append(name)
            return
        is_figure = suffix in (*GENERATED_SUFFIXES, ".tikz")
        raise UnreadTextError(f"there is no TeX source `{name}` to read", token.location, not is_figure)

    def _run_existence_test(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        """Runs `\\IfFileExists` or `\\InputIfFileExists`. A package that is not local may be installed."""
        name = self._read_file_name(processor, token, stream)
        if_present, if_absent = stream.read_argument(token), stream.read_argument(token)
        path = self._find_path(name, ".tex", token)
        if path is None and Path(name).suffix in (".sty", ".cls", ".def", ".fd"):
            raise make_undecided_error(token, [if_present, if_absent])
        if path and token.text == r"\InputIfFileExists" and path.suffix != ".cfg":
            if_present += token.synthesize_tokens(f"\\input{{{name}}}")
        stream.push(if_present if path else if_absent)

    def _run_package_load(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        option_tokens = stream.read_optional_argument(token) or []
        option_text = join_tokens(option_tokens)
        with suppress(ReadError):  # an option may hold any command
            option_text = processor.expand_to_text(option_tokens)
        options = _split_names(option_text)
        packages = _split_names(self._read_file_name(processor, token, stream))
        if token.text == r"\documentclass" and "document" in processor.table.get_environments():
            _skip_preamble(stream)
        elif token.text == r"\documentclass" and packages == ["subfiles"] and options:
            self._load_main_preamble(processor, options[0], token, stream)
        elif len(packages) > 1:
            loads = (f"{token.text}[{','.join(options)}]{{{package}}}" for package in packages)
            stream.push(token.synthesize_tokens("".join(loads)))
        elif packages:
            if token.text == r"\documentclass":
                self._class_options = options
            self._load_package(processor, packages[0], options, token, stream)

    def _load_package(
        self, processor: MacroProcessor, name: str, options: list[str], token: TexToken, stream: TokenStream
    ) -> None:
        """Loads the package or class `name` from its local file, or else from the built-in definitions."""
        package = name.rpartition("/")[2]
        if isinstance(processor.table.meanings.get(f"\\ver@{package}"), Macro):
            return
        options = [*self._passed_options[package], *options, *self._class_options]
        _register_package(processor, package, options)
        definitions = get_package_definitions(package, options)
        path = self._find_path(name, ".cls" if token.text in _CLASS_COMMANDS else ".sty", token)
        if path and package not in names.IMPLEMENTED_PACKAGES:
            self.open_file(processor, path, token, stream, self._get_directories(), options=options)
        elif path or definitions:
            run_definitions(processor, definitions)
        elif name != package:
            processor.unread_packages.append(name)
            raise UnreadTextError(f"there is no TeX source for the local package `{name}`", token.location, False)
        elif package not in names.STANDARD_PACKAGES:
            processor.unread_packages.append(name)

    def _load_main_preamble(self, processor: MacroProcessor, name: str, token: TexToken, stream: TokenStream) -> None:
        """Loads the preamble of the main file `name`, for a subfile that is checked alone."""
        path = self._find_path(name, ".tex", token)
        if path is None:
            raise UnreadTextError(f"there is no TeX source `{name}` to read", token.location)
        self.open_file(processor, path, token, stream, (path.parent,), is_preamble_only=True)

    def _pass_options(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        options, package = stream.read_argument_text(token), stream.read_argument_text(token)
        self._passed_options[package] += _split_names(options)

    def _declare_option(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        option = "*" if stream.accept("*") else stream.read_argument_text(token)
        self._option_code[token.page.start.file, option] = stream.read_argument(token)

    def _process_options(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        """Runs the code of the selected options, in the order of their declaration."""
        if token.text == r"\ExecuteOptions":
            selected: Sequence[str] = _split_names(stream.read_argument_text(token))
        else:
            stream.accept("*")
            selected = self.open_files[-1].options if self.open_files else ()
        for (file, option), code in reversed(self._option_code.items()):
            if file == token.page.start.file and option in selected:
                processor.count_tokens(len(code), token)
                stream.push(code)

    def open_file(
        self,
        processor: MacroProcessor,
        path: Path,
        token: TexToken,
        stream: TokenStream,
        directories: tuple[Path, ...] = (),
        options: Sequence[str] = (),
        is_grouped: bool = False,
        is_preamble_only: bool = False,
    ) -> None:
        """Inserts the tokens of `path`, which `token` loads, into `stream`. Raises UnreadTextError if it cannot."""
        is_main = self.project.is_main_file(path)
        if is_main and self.is_reading_macros:  # what follows the document defines nothing for it
            stream.clear()
            return
        try:
            page = self.project.read_source(path)
        except ReadError as error:
            raise UnreadTextError(error.message, error.location or token.location) from None
        if is_main or any(file.page is page for file in self.open_files):
            raise UnreadTextError(f"{page.start.file} loads itself", token.location, hides_statements=False)
        if len(self.open_files) >= MAX_DEPTH:
            raise UnreadTextError(f"files are loaded more than {MAX_DEPTH} deep", token.location)
        if path.suffix in GENERATED_SUFFIXES and not _may_hold_statements(page.text):
            return
        processor.count_tokens(len(page.text) + 1, token)
        self.open_files.append(OpenFile(page, directories, tuple(options), r"\begingroup" if is_grouped else ""))
        if is_grouped:
            processor.table.open_group(r"\begingroup")
        tokens = _tokenize_preamble(page) if is_preamble_only else tokenize_tex(page)
        stream.insert(chain(tokens, [TexToken(END_OF_FILE, token.page, token.offset, 0, True)]))

    def _close_file(self, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
        if self.open_files and (group_name := self.open_files.pop().group_name):
            processor.table.close_group(group_name)


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _may_hold_statements(text: str) -> bool:
    return DIRECTIVE_PREFIX.search(text) is not None or any(opener in text for opener in _DISPLAY_OPENERS)


def _register_package(processor: MacroProcessor, package: str, options: Sequence[str]) -> None:
    """Records that `package`, with `options`, and the packages that it requires are loaded."""
    processor.packages.add(package)
    processor.table.set_meaning(f"\\ver@{package}", Macro(prefix=tuple(options)), is_global=True)
    for required in names.IMPLIED_PACKAGES.get(package, ()):
        _register_package(processor, required, ())


def _read_preamble(stream: TokenStream) -> Iterator[TexToken]:
    """Yields the tokens of `stream` before `\\begin{document}` or the end of the file, which stay in it."""
    while token := stream.pop():
        following = []
        if token.text == r"\begin":
            following = [part for _ in "{document}" if (part := stream.pop())]
            stream.push(following)
        if token.text == END_OF_FILE or join_tokens(following) == "{document}":
            stream.push([token])
            return
        yield token


def _tokenize_preamble(page: SourceText) -> Iterator[TexToken]:
    return _read_preamble(TokenStream(tokenize_tex(page)))


def _skip_preamble(stream: TokenStream) -> None:
    """Discards the preamble of a loaded document, as the subfiles and standalone packages do, except its directives."""
    stream.push([token for token in _read_preamble(stream) if token.is_directive])
