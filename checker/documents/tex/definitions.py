"""The commands that define macros, environments, flags and toggles.

A definition that cannot be followed makes its command uncertain, so that no earlier meaning survives it.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from checker.documents.tex import names
from checker.documents.tex.conditionals import TOGGLE_PREFIX
from checker.documents.tex.macros import (
    FALSE,
    TRUE,
    Builtin,
    Macro,
    Meaning,
    Parameter,
    ParameterKind,
    Uncertain,
    Undefined,
    describe_location,
)
from checker.documents.tex.names import make_commands
from checker.documents.tex.processor import Handler, MacroProcessor, UndecidedError
from checker.documents.tex.tokens import (
    DocumentLimitError,
    TexToken,
    TokenStream,
    get_significant_texts,
    join_tokens,
)
from checker.syntax.errors import ReadError
from checker.syntax.lexer import spelling

type MeaningReader = Callable[[MacroProcessor, TexToken, TokenStream], Meaning | None]

HIDDEN_ENVIRONMENT = Builtin(r"\comment")  # the meaning of `\name` if the body of the environment does not print

# A redefinition of these changes only the layout, so the built-in meaning stays.
_LAYOUT_COMMANDS = names.make_commands(
    "\\ begin end par label tag ref eqref cite qed qedhere intertext footnote marginnote marginpar item caption "
    "tiny scriptsize footnotesize small normalsize large Large maketitle chapter section subsection subsubsection "
    "paragraph theequation document enddocument input include usepackage"
)
# These keep their built-in meaning if the new definition only wraps or retypesets it.
_RETYPESET_COMMANDS = names.make_commands("left right sqrt overbrace underbrace [ ] ( )")
_MATH_ENVIRONMENTS = names.DISPLAY_ENVIRONMENTS | names.MATRIX_ENVIRONMENTS
_VERBATIM_END_COMMANDS = make_commands("endcomment endverbatim endVerbatim endlstlisting")


def _is_retypesetting(processor: MacroProcessor, name: str, meaning: Meaning | None) -> bool:
    """Returns whether `meaning` is built from LaTeX's internals or from the built-in meaning of `name`."""
    if not isinstance(meaning, Macro):
        return False
    return any(
        "@" in token.text or token.text == r"\mathpalette" or processor.table.get_meaning(token) == Builtin(name)
        for token in meaning.body
    )


def assign_meaning(processor: MacroProcessor, name: str, meaning: Meaning | None, is_global: bool = False) -> None:
    """Assigns `meaning` to the command `name`, unless that only changes the layout of a built-in command."""
    if name[:1] != "\\" or name in _LAYOUT_COMMANDS:
        return
    may_be_retypeset = name in _RETYPESET_COMMANDS or name[1:].removeprefix("end") in _MATH_ENVIRONMENTS
    if not may_be_retypeset or not _is_retypesetting(processor, name, meaning):
        processor.table.set_meaning(name, meaning, is_global)


def _make_uncertain(token: TexToken, cause: str = "") -> Uncertain:
    reason = f"its definition by {describe_location(token)} cannot be followed"
    return Uncertain(f"{reason} ({cause})" if cause else reason)


def _read_defined_name(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> str:
    """Returns the command that `token` defines. `\\csdef` and the like take the name without its backslash."""
    if token.text.startswith((r"\cs", r"\@name")) or token.text.lower().endswith(("environment", "environ")):
        return "\\" + processor.read_name(token, stream)
    argument = TokenStream(stream.read_argument(token))
    name = argument.read_token(token)
    if name.text == r"\csname" and processor.expand_once(name, argument):
        name = argument.read_token(token)
    return name.text


def _run_definition(
    read_meaning: MeaningReader, processor: MacroProcessor, token: TexToken, stream: TokenStream
) -> None:
    """Reads the name that `token` defines, and assigns it the result of `read_meaning`."""
    stream.accept("*")
    name = _read_defined_name(processor, token, stream)
    try:
        meaning = read_meaning(processor, token, stream)
    except DocumentLimitError:
        raise
    except UndecidedError as error:
        meaning = _make_uncertain(token, f"`{error.token.text}` has no known value")
    except ReadError as error:
        meaning = _make_uncertain(token, error.message)
    is_environment = token.text.lower().endswith(("environment", "environ"))
    if "provide" in token.text.lower():
        previous = processor.table.meanings.get(name)
        if isinstance(previous, Uncertain) or processor.is_defined(name) or name in spelling.SYMBOL_KINDS:
            return
    if is_environment and isinstance(meaning, Macro):
        if any(end.text in _VERBATIM_END_COMMANDS for end in meaning.end_code or ()):
            meaning = HIDDEN_ENVIRONMENT
        elif not token.text.endswith("DocumentEnvironment"):
            assign_meaning(processor, f"\\end{name[1:]}", Macro((), meaning.end_code or ()))
            meaning = meaning._replace(end_code=None)
    is_global = token.text in _GLOBAL_DEFINITIONS
    assign_meaning(processor, name, meaning, is_global)


def _read_body(token: TexToken, stream: TokenStream) -> list[TexToken]:
    return _drop_comments(stream.read_argument(token))


def _drop_comments(tokens: Sequence[TexToken]) -> list[TexToken]:
    return [token for token in tokens if token.text[0] != "%" or token.is_directive]


def _read_primitive(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    """Reads the parameter text and the body of `\\def`, `\\edef` and the like."""
    parameter_text = get_significant_texts([token, *stream.read_until("{", token)])[1:]
    body = _drop_comments(stream.read_until("}", token))
    delimiters: list[list[str]] = [[]]
    for text in parameter_text:
        if text == "#":
            raise ReadError("a parameter is delimited by `{`")
        if text[0] == "#":
            delimiters.append([])
        else:
            delimiters[-1].append(text)
    prefix, *closers = delimiters
    parameters = [
        Parameter(ParameterKind.DELIMITED, "", tuple(closer)) if closer else Parameter() for closer in closers
    ]
    if token.text.endswith(("edef", "xdef")) and token.text != r"\@namedef":
        body = processor.expand_fully(body)
    return Macro(parameters, body, tuple(prefix))


def _get_current_meaning(processor: MacroProcessor, source: TexToken) -> Meaning:
    """Returns the meaning that `\\let` copies from `source`."""
    meaning = processor.table.get_meaning(source)
    if meaning is not None:
        return meaning
    if source.text in (r"\empty", r"\@empty"):
        return Macro()
    is_undefined = "undefined" in source.text.lower() and not processor.is_defined(source.text)
    return Undefined() if is_undefined else Builtin(source.text)


def _read_alias(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Meaning:
    stream.accept("=")
    source = stream.pop() if stream.peek_text() == "}" and not stream.accept(" ") else stream.read_token(token)
    return _get_current_meaning(processor, source or token)


def _read_copy(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Meaning:
    """Reads the source of `\\NewCommandCopy` and the like."""
    if token.text.endswith("cs"):
        return _get_current_meaning(processor, token.copy_with_text("\\" + processor.read_name(token, stream)))
    return _get_current_meaning(processor, TokenStream(stream.read_argument(token)).read_token(token))


def _read_latex_parameters(token: TexToken, stream: TokenStream) -> list[Parameter]:
    """Reads `[count][default]`."""
    count = join_tokens(stream.read_optional_argument(token) or []).strip() or "0"
    if not re.fullmatch("[0-9]", count):
        raise ReadError(f"expected 0 to 9 parameters, got `{count}`")
    parameters = [Parameter() for _ in range(int(count))]
    default = stream.read_optional_argument(token)
    if parameters and default is not None:
        parameters[0] = Parameter(ParameterKind.OPTIONAL, "[", ("]",), default)
    return parameters


def _read_latex_command(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    parameters = _read_latex_parameters(token, stream)
    is_protected = "robust" in token.text.lower() or any(p.kind is ParameterKind.OPTIONAL for p in parameters)
    return Macro(parameters, _read_body(token, stream), is_protected=is_protected)


def _read_latex_environment(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    return _read_latex_command(processor, token, stream)._replace(end_code=_read_body(token, stream))


def _read_collecting_environment(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    """Reads `\\NewEnviron`, whose code gets the body of the environment as `\\BODY`."""
    parameters = [*_read_latex_parameters(token, stream), Parameter(ParameterKind.BODY)]
    return Macro(parameters, _read_body(token, stream), end_code=stream.read_optional_argument(token))


def _parse_specification(specification: Sequence[TexToken], caller: TexToken) -> list[Parameter]:
    """Returns the parameters for an xparse argument `specification`."""
    stream, parameters = TokenStream(specification), []
    while stream.peek_text():
        letter = stream.read_token(caller).text
        match letter:
            case "+" | "!":
                pass
            case "m":
                parameters.append(Parameter())
            case "b":
                parameters.append(Parameter(ParameterKind.BODY))
            case "s" | "t":
                parameters.append(
                    Parameter(ParameterKind.FLAG, "*" if letter == "s" else stream.read_argument_text(caller))
                )
            case "u":
                parameters.append(
                    Parameter(
                        ParameterKind.DELIMITED, "", get_significant_texts(stream.read_argument(caller)) or (" ",)
                    )
                )
            case "e":
                parameters += [Parameter(ParameterKind.SCRIPT, mark.text) for mark in stream.read_argument(caller)]
            case "o" | "O" | "g" | "G" | "d" | "D" | "r" | "R":
                opener, closer = {"o": ("[", "]"), "g": ("{", "}")}.get(letter.lower()) or (
                    stream.read_token(caller).text,
                    stream.read_token(caller).text,
                )
                default = stream.read_argument(caller) if letter.isupper() else None
                parameters.append(Parameter(ParameterKind.OPTIONAL, opener, (closer,), default))
            case _:
                raise ReadError(f"the argument type `{letter}` is not supported")
    return parameters


def _read_document_command(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    """Reads an xparse command or environment."""
    specification, body = stream.read_argument(token), _read_body(token, stream)
    end_code = _read_body(token, stream) if token.text.endswith("Environment") else None
    is_protected = "Expandable" not in token.text
    return Macro(_parse_specification(specification, token), body, is_protected=is_protected, end_code=end_code)


def _read_operator(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    text = _read_body(token, stream)
    return Macro((), [*token.synthesize_tokens(r"\operatorname{"), *text, *token.synthesize_tokens("}")])


def _read_paired_delimiter(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> Macro:
    """Reads `\\DeclarePairedDelimiter`. The X form has a body, and XPP also code before and after the delimiters."""
    has_body, has_affixes = "X" in token.text, token.text.endswith("PP")
    parameters = _read_latex_parameters(token, stream) if has_body else [Parameter()]
    before = _read_body(token, stream) if has_affixes else []
    left, right = _read_body(token, stream), _read_body(token, stream)
    after = _read_body(token, stream) if has_affixes else []
    middle = _read_body(token, stream) if has_body else token.synthesize_tokens("#1")
    opening = [*token.synthesize_tokens(r"\left"), *left]
    closing = [*token.synthesize_tokens(r"\right"), *right]
    body = [*before, *opening, *middle, *closing, *after]
    return Macro(parameters, body, is_paired_delimiter=True, is_protected=True)


def _extend_macro(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\appto`, `\\preto` and the like, which add code to a macro."""
    name, code = _read_defined_name(processor, token, stream), _read_body(token, stream)
    if token.text.endswith("cmd"):
        stream.read_groups(token)
    macro = processor.table.meanings.get(name)
    if isinstance(macro, Macro):
        body = [*code, *macro.body] if "pre" in token.text else [*macro.body, *code]
        processor.count_tokens(len(body), token)
        assign_meaning(processor, name, macro._replace(body=body), token.text.startswith(r"\g"))
    elif name[1:] not in _MATH_ENVIRONMENTS:
        assign_meaning(processor, name, _make_uncertain(token))


def _run_opaque_definition(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs a definition whose result is not computed. The rest of its arguments does not print."""
    stream.accept("*")
    stream.read_optional_argument(token)
    name = _read_defined_name(processor, token, stream)
    while stream.read_optional_argument(token) is not None:
        pass
    stream.read_groups(token)
    is_glyph_change = token.text in _GLYPH_DEFINITIONS and name not in processor.table.meanings
    is_builtin = name in spelling.SYMBOL_KINDS or name in spelling.FONT_COMMANDS or name in names.KNOWN_COMMANDS
    if not (is_glyph_change and is_builtin) and name[1:] not in _MATH_ENVIRONMENTS:
        assign_meaning(processor, name, _make_uncertain(token))


def _run_expl3_definition(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Makes the command that `\\cs_set:Npn` or the like defines uncertain. The tokenizer ends the name at `_`."""
    signature = ""
    while (following := stream.pop()) and not following.is_command and following.text not in "{}":
        signature += following.text
    if following and re.fullmatch(r"_g?(set|new)\w*:N\w* ?", signature):
        assign_meaning(processor, following.text, _make_uncertain(token))
    elif following:
        stream.push([following])


def _run_with_prefix(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs the assignment after `\\global` or `\\long`."""
    was_global = processor.table.is_global
    is_global = token.text == r"\global"
    while (command := processor.read_expanded_token(stream)) and command.text in _PREFIXES:
        is_global |= command.text == r"\global"
    processor.table.is_global = is_global
    try:
        if command and not processor.execute_token(command, stream):
            stream.push([command])
    finally:
        processor.table.is_global = was_global


def _declare_flag(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\newif\\ifname`, `\\newboolean{name}` and the like."""
    name = stream.read_argument_text(token)[3:] if token.text == r"\newif" else processor.read_name(token, stream)
    flag = token.copy_with_text(f"\\if{name}")
    if "provide" in token.text and flag.text in processor.table.meanings:
        return
    processor.table.set_meaning(flag.text, FALSE)
    for value in ("true", "false"):
        body = [token.copy_with_text(r"\let", True), flag, token.copy_with_text(f"\\if{value}", True)]
        processor.table.set_meaning(f"\\{name}{value}", Macro((), body))


def _set_flag(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\setboolean`, `\\booltrue`, `\\newtoggle`, `\\toggletrue` and the like."""
    name = (TOGGLE_PREFIX if "toggle" in token.text else r"\if") + processor.read_name(token, stream)
    if "provide" in token.text and name in processor.table.meanings:
        return
    processor.table.set_meaning(name, _make_uncertain(token))  # stays if the value cannot be read
    if not token.text.startswith(r"\set"):
        processor.table.set_meaning(name, TRUE if token.text.endswith("true") else FALSE)
    elif (value := processor.read_name(token, stream).lower()) in ("true", "false"):
        processor.table.set_meaning(name, TRUE if value == "true" else FALSE)


def _undefine(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    assign_meaning(processor, _read_defined_name(processor, token, stream), Undefined())


def _declare_environment(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs a command that creates a hidden, a verbatim or a plain text environment."""
    stream.accept("*")
    stream.read_optional_argument(token)
    name = processor.read_name(token, stream)
    if token.text == r"\newtheorem":
        if shared_counter := stream.read_optional_argument(token):
            processor.table.set_meaning(f"\\c@{join_tokens(shared_counter)}", None, is_global=True)
    elif not token.text.endswith(("comment", "version")) or token.text == r"\specialcomment":
        while stream.read_optional_argument(token) is not None:
            pass
        stream.read_groups(token)
    processor.table.set_meaning(f"\\{name}", HIDDEN_ENVIRONMENT if token.text in _HIDING_DECLARATIONS else Macro())
    processor.table.set_meaning(f"\\end{name}", Macro())


def _expand_version_test(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\processifversion{name}{code}` as the environment `name`."""
    name, code = processor.read_name(token, stream), stream.read_argument(token)
    stream.push([*token.synthesize_tokens(f"\\begin{{{name}}}"), *code, *token.synthesize_tokens(f"\\end{{{name}}}")])


_PREFIXES = make_commands("global long outer protected")
_GLOBAL_DEFINITIONS = make_commands("gdef xdef csgdef csxdef protected@xdef")
_GLYPH_DEFINITIONS = make_commands(
    "DeclareMathSymbol DeclareMathDelimiter DeclareMathAccent DeclareMathAlphabet mathchardef"
)
_OPAQUE_DEFINITIONS = _GLYPH_DEFINITIONS | make_commands(
    "chardef futurelet patchcmd xpatchcmd eappto xappto pgfmathsetmacro pgfmathtruncatemacro newcommandx "
    "renewcommandx providecommandx newcommandtwoopt"
)
_HIDING_DECLARATIONS = make_commands(
    "excludecomment excludeversion lstnewenvironment DefineVerbatimEnvironment newtcblisting"
)
_TEXT_DECLARATIONS = make_commands(
    "includecomment specialcomment includeversion markversion newtheorem declaretheorem newtcolorbox newmdenv"
)
_XPARSE_VERBS = ("New", "Renew", "Provide", "Declare")
_READERS: dict[str, MeaningReader] = {
    **dict.fromkeys(
        _GLOBAL_DEFINITIONS | make_commands("def edef csdef csedef @namedef protected@edef"), _read_primitive
    ),
    **dict.fromkeys(
        make_commands(
            "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd providerobustcmd"
        ),
        _read_latex_command,
    ),
    **dict.fromkeys(
        make_commands("NewCommandCopy RenewCommandCopy DeclareCommandCopy LetLtxMacro cslet letcs csletcs"), _read_copy
    ),
    **dict.fromkeys(make_commands("newenvironment renewenvironment provideenvironment"), _read_latex_environment),
    **dict.fromkeys(make_commands("NewEnviron RenewEnviron"), _read_collecting_environment),
    **{
        f"\\{verb}{noun}": _read_document_command
        for verb in _XPARSE_VERBS
        for noun in ("DocumentCommand", "ExpandableDocumentCommand", "DocumentEnvironment")
    },
    **{f"\\DeclarePairedDelimiter{suffix}": _read_paired_delimiter for suffix in ("", "X", "XPP")},
    r"\DeclareMathOperator": _read_operator,
    r"\let": _read_alias,
}

DEFINITION_COMMANDS = frozenset(_READERS)
COMMANDS: dict[str, Handler] = {
    **{name: partial(_run_definition, reader) for name, reader in _READERS.items()},
    **dict.fromkeys(_PREFIXES, _run_with_prefix),
    **dict.fromkeys(_OPAQUE_DEFINITIONS, _run_opaque_definition),
    **dict.fromkeys(_HIDING_DECLARATIONS | _TEXT_DECLARATIONS, _declare_environment),
    **dict.fromkeys(make_commands("appto gappto preto gpreto apptocmd pretocmd csappto g@addto@macro"), _extend_macro),
    **dict.fromkeys(make_commands("newif newboolean provideboolean newbool providebool"), _declare_flag),
    **dict.fromkeys(
        make_commands("setboolean setbool booltrue boolfalse newtoggle providetoggle settoggle toggletrue togglefalse"),
        _set_flag,
    ),
    **dict.fromkeys(make_commands("undef csundef"), _undefine),
    r"\cs": _run_expl3_definition,
    r"\processifversion": _expand_version_test,
}
