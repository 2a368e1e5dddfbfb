"""Expands macros and dispatches the commands that have the same effect in text and in formulas."""

import re
from collections.abc import Callable, Mapping, Sequence

from checker.documents.tex import names
from checker.documents.tex.macros import (
    NO_VALUE,
    Builtin,
    Macro,
    MacroTable,
    Parameter,
    ParameterKind,
    Uncertain,
    Undefined,
    is_uncertain_flag,
)
from checker.documents.tex.tokens import (
    MAX_DOCUMENT_TOKENS,
    DocumentLimitError,
    TexToken,
    TokenStream,
    get_significant_texts,
)
from checker.syntax.errors import FatalReadError, ReadError

MAX_DEPTH = 100  # of macros in macros, and of files in files
MAX_EXPANSION_TOKENS = 100_000  # from one use of a macro
MAX_NESTED_EXPANSIONS = 40  # of commands that expand their own arguments; this bounds Python's recursion

UNKNOWN_CONDITIONAL = "unknown conditional"  # the key of the handler for any other name of this form:
_CONDITIONAL_NAME = re.compile(r"\\(if(?!f$)|@if|If[A-Z])")

type Handler = Callable[[MacroProcessor, TexToken, TokenStream], None]
type Argument = list[TexToken] | None

# The result of these depends on state that is not modelled, so a token list that contains one is not fully expanded.
_UNMODELLED_EXPANDABLES = names.make_commands(
    "the number arabic roman Roman alph Alph romannumeral jobname string meaning detokenize today value"
)


class UndecidedError(ReadError):
    """The effect of `token` is not known. It is that of one of `branches`, which have been consumed."""

    def __init__(self, message: str, token: TexToken, branches: Sequence[Sequence[TexToken]] = ()) -> None:
        super().__init__(message, token.location)
        self.token, self.branches = token, branches


class MacroProcessor:
    """Holds the macro table. `expandables` and `commands` implement the built-in commands, by name."""

    def __init__(self, expandables: Mapping[str, Handler], commands: Mapping[str, Handler]) -> None:
        self.table = MacroTable()
        self.expandables, self.commands = expandables, commands
        self.is_math_mode = False
        self.packages: set[str] = set()  # every package and class that may have been loaded
        self.unread_packages: list[str] = []  # those that may define any name
        self._token_count = 0
        self._expansion_start = 0  # `_token_count` when the outermost macro in progress was called
        self._nesting = 0

    def count_tokens(self, count: int, token: TexToken) -> None:
        """Adds `count` to the document's size. Raises DocumentLimitError at `token` past the limit."""
        self._token_count += count
        if self._token_count > MAX_DOCUMENT_TOKENS:
            raise DocumentLimitError(
                f"with its macros and files this document has more than {MAX_DOCUMENT_TOKENS:,} tokens", token.location
            )

    def is_package_loaded(self, package: str) -> bool | None:
        """Returns whether `package` is loaded, or None if that is not known."""
        marker = self.table.meanings.get(f"\\ver@{package}")
        if marker is not None:
            return None if isinstance(marker, Uncertain) else True
        may_be_implied = package in names.STANDARD_PACKAGES and not self.packages <= names.LEAF_PACKAGES
        return None if self.unread_packages or may_be_implied else False

    def is_defined(self, name: str) -> bool | None:
        """Returns whether the command `name` is defined, or None if that is not known."""
        meaning = self.table.meanings.get(name)
        if isinstance(meaning, Uncertain):
            is_always_defined = meaning.candidates and not any(
                candidate is None or isinstance(candidate, Undefined) for candidate in meaning.candidates
            )
            return True if is_always_defined else None
        if meaning is not None:
            return not isinstance(meaning, Undefined)
        if "undefined" in name.lower() and name not in self.expandables:
            return False
        if name in names.OTHER_ENGINE_PRIMITIVES:
            return None
        if name in names.PDFTEX_PRIMITIVES and self.packages & names.UNICODE_ENGINE_PACKAGES:
            return None
        if name in names.KERNEL_COMMANDS or not name[1:2].replace("@", "a").isalpha() or name[0] != "\\":
            return True
        states = [self.is_package_loaded(package) for package, own in names.PACKAGE_COMMANDS.items() if name in own]
        if True in states:
            return True
        has_package_prefix = any(name.startswith(package[:4], 1) for package in self.packages)
        is_implemented = name in self.expandables or name in self.commands
        if self.unread_packages or "@" in name or has_package_prefix or is_implemented:
            return None
        return None if None in states and name != r"\chapter" else False

    def execute_token(self, token: TexToken, stream: TokenStream) -> bool:
        """Expands or runs `token`, which has been read from `stream`. Returns False if it has no effect here."""
        if self.expand_once(token, stream):
            return True
        meaning = self.table.get_meaning(token)
        handler = self.commands.get(token.text if meaning is None else type(meaning).__name__)
        if handler:
            handler(self, token, stream)
        return handler is not None

    def expand_once(self, token: TexToken, stream: TokenStream) -> bool:
        """Replaces `token` and its arguments by their expansion. Returns False if it is not expandable."""
        match self.table.get_meaning(token):
            case Macro() as macro:
                self.call_macro(macro, token, stream)
            case Builtin(name):
                stream.push([token.copy_with_text(name, True)])
            case Uncertain() as meaning if is_uncertain_flag(meaning):
                self.expandables[UNKNOWN_CONDITIONAL](self, token, stream)
            case Uncertain() as meaning if not token.text.startswith(r"\if") or _has_macro(meaning):
                raise self._make_uncertain_error(meaning, token, stream)
            case None | Uncertain() if handler := self._find_expandable(token):
                if self._nesting >= MAX_NESTED_EXPANSIONS:
                    raise FatalReadError(f"expansions nest more than {MAX_NESTED_EXPANSIONS} deep", token.location)
                self._nesting += 1
                try:
                    handler(self, token, stream)
                finally:
                    self._nesting -= 1
            case _:
                return False
        return True

    def _find_expandable(self, token: TexToken) -> Handler | None:
        """Returns the handler of `token`, or None if it is not an expandable built-in command."""
        if token.text in self.expandables or token.text in self.commands:
            return self.expandables.get(token.text)
        return self.expandables[UNKNOWN_CONDITIONAL] if _CONDITIONAL_NAME.match(token.text) else None

    def read_expanded_token(self, stream: TokenStream, skips_spaces: bool = True) -> TexToken | None:
        """Returns the next unexpandable token of `stream`."""
        while token := stream.pop():
            if skips_spaces and token.is_blank and not token.is_directive:
                continue
            if not token.is_command:
                return token
            if not isinstance(self.table.get_meaning(token), Builtin):
                drop_space_after(token, stream)
            if not self.expand_once(token, stream):
                return token
        return None

    def expand_fully(self, tokens: Sequence[TexToken]) -> list[TexToken]:
        """Returns `tokens` expanded as by `\\edef`. Raises ReadError if the result is not known."""
        stream, result = TokenStream(tokens), []
        while token := stream.pop():
            meaning = self.table.get_meaning(token)
            if token.text in (r"\noexpand", r"\protect"):
                result.append(stream.read_token(token))
            elif token.text == r"\unexpanded":
                if opener := self.read_expanded_token(stream):
                    stream.push([opener])
                result += stream.read_argument(token)
            elif (
                not token.is_command
                or isinstance(meaning, Macro)
                and meaning.is_protected
                or isinstance(meaning, Builtin)
                and meaning.name not in self.expandables
            ):
                result.append(token)
            else:
                if isinstance(meaning, Macro):
                    drop_space_after(token, stream)
                if self.expand_once(token, stream):
                    continue
                if token.text in _UNMODELLED_EXPANDABLES:
                    raise UndecidedError(f"the value of `{token.text}` is not known", token)
                result.append(token)
        return result

    def expand_to_text(self, tokens: Sequence[TexToken]) -> str:
        """Returns the text that `tokens` expand to. Raises UndecidedError if a command remains."""
        expanded = self.expand_fully(tokens)
        for token in expanded:
            if token.is_control_word:
                raise UndecidedError(f"the value of `{token.text}` is not known", token)
        return "".join(get_significant_texts(expanded))

    def read_name(self, caller: TexToken, stream: TokenStream) -> str:
        """Returns the text that the next argument of `caller` expands to."""
        return self.expand_to_text(stream.read_argument(caller)).strip()

    def call_macro(self, macro: Macro, token: TexToken, stream: TokenStream) -> None:
        """Replaces the arguments of `macro`, called by `token`, by its body, which takes the location of `token`."""
        self._check_limits(token, stream)
        self.table.used_macros[token.text] = macro
        arguments = self.read_arguments(macro, token, stream)
        if macro.end_code is not None:
            end_code = self._substitute_arguments(macro.end_code, macro, arguments, token)
            self.table.set_meaning(f"\\end{token.text[1:]}", Macro((), end_code, keeps_locations=True))
        stream.push(self._substitute_arguments(macro.body, macro, arguments, token))

    def _check_limits(self, token: TexToken, stream: TokenStream) -> None:
        """Raises FatalReadError, and discards the expansion in progress, if `token` is part of a runaway."""
        if not token.depth:
            self._expansion_start = self._token_count
        if token.depth >= MAX_DEPTH or self._token_count - self._expansion_start > MAX_EXPANSION_TOKENS:
            stream.pending = [pending for pending in stream.pending if not pending.depth]
            limit = f"{MAX_DEPTH} deep" if token.depth >= MAX_DEPTH else f"to more than {MAX_EXPANSION_TOKENS:,} tokens"
            raise FatalReadError(
                f"macros expand {limit} here, at `{token.text}`; is a definition recursive?", token.location
            )

    def read_arguments(self, macro: Macro, token: TexToken, stream: TokenStream) -> list[Argument]:
        """Returns the arguments of `macro`, called by `token`, with None for each that is omitted."""
        if macro.prefix or macro.parameters and macro.parameters[0].kind is ParameterKind.DELIMITED:
            drop_space_after(token, stream)
        if not all(map(stream.accept, macro.prefix)):
            raise ReadError(f"the use of `{token.text}` does not match its definition", token.location)
        if macro.is_paired_delimiter and not stream.accept("*"):
            stream.read_optional_argument(token)
        return [self._read_argument(parameter, token, stream) for parameter in macro.parameters]

    def _read_argument(self, parameter: Parameter, token: TexToken, stream: TokenStream) -> Argument:
        match parameter.kind:
            case ParameterKind.MANDATORY:
                return stream.read_argument(token)
            case ParameterKind.DELIMITED:
                return _strip_outer_braces(stream.read_until(parameter.closer, token))
            case ParameterKind.FLAG:
                return token.synthesize_tokens(r"\BooleanTrue" if stream.accept(parameter.opener) else r"\BooleanFalse")
            case ParameterKind.SCRIPT:
                return stream.read_argument(token) if stream.accept(parameter.opener) else None
            case ParameterKind.OPTIONAL:
                return _read_bracketed(parameter, token, stream) if stream.accept(parameter.opener) else None
            case ParameterKind.BODY:
                environment = (token.text[1:], *self.table.get_environments())[-1]
                body = stream.read_environment_body(environment, token)
                self.table.set_meaning(r"\BODY", Macro((), body, keeps_locations=True))
                return body

    def _substitute_arguments(
        self, body: Sequence[TexToken], macro: Macro, arguments: Sequence[Argument], caller: TexToken
    ) -> list[TexToken]:
        """Returns `body`, a part of `macro`, with its parameters replaced by `arguments`."""
        self.count_tokens(len(body) + 1, caller)
        if macro.keeps_locations:
            return list(body)
        is_internal = bool(body) and body[0].is_from_package
        result: list[TexToken] = []

        def append_copy(token: TexToken, text: str) -> None:
            origin = token if text[0] == "%" else caller  # a directive is parsed from its own source text
            copy = TexToken(text, origin.page, origin.offset, caller.depth + 1, token.is_fixed)
            copy.is_internal = is_internal
            result.append(copy)

        follows_hash = False
        for token in body:
            text = token.text
            if follows_hash and text in "123456789":  # `##1`, in a definition inside the body
                result[-1].text += text
            elif text[0] != "#" or not text[1:].isdigit() or int(text[1]) > len(arguments):
                append_copy(token, "#" if text == "##" else text)
            elif (argument := arguments[int(text[1]) - 1]) is not None:
                self.count_tokens(len(argument), caller)
                result += argument
            elif (default := macro.parameters[int(text[1]) - 1].default) is None:
                append_copy(token, NO_VALUE)
            else:
                self.count_tokens(len(default), caller)
                for default_token in default:
                    append_copy(default_token, default_token.text)
            follows_hash = text == "##"
        return result

    def _make_uncertain_error(self, meaning: Uncertain, token: TexToken, stream: TokenStream) -> UndecidedError:
        """Consumes the arguments of `token`, and returns an error whose branches are its possible expansions."""
        message = (
            f"the meaning of `{token.text}` is not known: {meaning.reason}; "
            f"define it in a comment, as in `% stepcheck: \\def{token.text}{{...}}`"
        )
        macros = [candidate for candidate in meaning.candidates if isinstance(candidate, Macro)]
        if not macros:
            groups = [part for group in stream.read_groups(token) for part in enclose_in_braces(group, token)]
            return UndecidedError(message, token, [[token.copy_with_text(token.text, True), *groups], []])
        self._check_limits(token, stream)
        widest = max(macros, key=lambda macro: len(macro.parameters))
        arguments = self.read_arguments(widest, token, stream)
        unused = [part for argument in arguments if argument for part in enclose_in_braces(argument, token)]
        branches = []
        for candidate in meaning.candidates:
            if not isinstance(candidate, Macro):
                name = candidate.name if isinstance(candidate, Builtin) else token.text
                branches.append([token.copy_with_text(name, True), *unused])
            elif len(candidate.parameters) == len(arguments):
                branches.append(self._substitute_arguments(candidate.body, candidate, arguments, token))
            else:
                branches.append(self._substitute_arguments(candidate.body, candidate, [], token) + unused)
        return UndecidedError(message, token, branches)


def _has_macro(meaning: Uncertain) -> bool:
    return any(isinstance(candidate, Macro) for candidate in meaning.candidates)


def enclose_in_braces(tokens: Sequence[TexToken], origin: TexToken) -> list[TexToken]:
    """Returns `tokens` between braces that have the location of `origin`."""
    return [origin.copy_with_text("{"), *tokens, origin.copy_with_text("}")]


def drop_space_after(token: TexToken, stream: TokenStream) -> None:
    """Consumes the space that directly follows the control word `token` in its source, as TeX's lexer does."""
    if token.is_control_word and (following := stream.pop()):
        is_adjacent = following.depth == token.depth and following.page is token.page
        if following.text != " " or not is_adjacent:
            stream.push([following])


def _strip_outer_braces(tokens: list[TexToken]) -> list[TexToken]:
    """Returns the contents of `tokens` if they are a single brace group, and otherwise `tokens`."""
    depth = 0
    for index, token in enumerate(tokens):
        depth += (token.text == "{") - (token.text == "}")
        if not depth:
            return tokens[1:-1] if 0 < index == len(tokens) - 1 else tokens
    return tokens


def _read_bracketed(parameter: Parameter, caller: TexToken, stream: TokenStream) -> list[TexToken]:
    """Returns the rest of an optional argument whose opener has been consumed. Parentheses nest."""
    tokens = stream.read_until(parameter.closer, caller)
    while parameter.opener == "(" and sum((token.text == "(") - (token.text == ")") for token in tokens) > 0:
        tokens += [caller.copy_with_text(")"), *stream.read_until(parameter.closer, caller)]
    return tokens if parameter.opener == "{" else _strip_outer_braces(tokens)
