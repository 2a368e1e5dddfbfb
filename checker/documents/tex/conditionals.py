"""The conditionals of TeX, LaTeX, ifthen and etoolbox. A test is true, false or undecided (None)."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from checker.documents.tex.macros import (
    FALSE,
    NO_VALUE,
    TRUE,
    Builtin,
    Macro,
    Meaning,
    Uncertain,
    Undefined,
    describe_location,
    is_same_meaning,
    is_uncertain_flag,
)
from checker.documents.tex.names import make_commands
from checker.documents.tex.processor import (
    UNKNOWN_CONDITIONAL,
    Handler,
    MacroProcessor,
    UndecidedError,
    drop_space_after,
    enclose_in_braces,
)
from checker.documents.tex.registers import COMPARISONS, NumberScanner
from checker.documents.tex.tokens import (
    END_OF_FILE,
    DocumentLimitError,
    TexToken,
    TokenStream,
    UnreadTextError,
    get_significant_texts,
    join_tokens,
)
from checker.syntax.errors import ReadError

type Test = Callable[[MacroProcessor, TexToken, TokenStream], bool | None]

TOGGLE_PREFIX = r"\etb@tgl@"
_MAX_TEST_NESTING = 20
_NAMING_COMMANDS = make_commands("newif let def gdef ifx ifdefined newcommand renewcommand providecommand string")
_UNDECIDED_PRIMITIVES = make_commands("ifhmode ifvmode ifinner ifvoid ifhbox ifvbox ifeof iffontchar ifcat ifpdf")


class ConstructedToken(TexToken):
    """The result of `\\csname`, which means `\\relax` if it is undefined."""

    __slots__ = ()


def make_undecided_error(token: TexToken, branches: Sequence[Sequence[TexToken]]) -> UndecidedError:
    """Returns the error for the conditional `token`, which selects one of `branches`."""
    return UndecidedError(f"the conditional {describe_location(token)} cannot be decided", token, branches)


def _evaluate_test(test: Test, processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Returns the result of `test`, or None if it raises ReadError."""
    try:
        return test(processor, token, stream)
    except DocumentLimitError:
        raise
    except ReadError:
        return None


def _negate_value(value: bool | None) -> bool | None:
    return None if value is None else not value


def _get_flag(processor: MacroProcessor, name: str) -> bool | None:
    """Returns the value of the flag or toggle whose command is `name`."""
    meaning = processor.table.meanings.get(name)
    return {TRUE: True, FALSE: False}.get(meaning) if isinstance(meaning, Builtin) else None


def _resolve_meaning(processor: MacroProcessor, token: TexToken) -> Meaning | None:
    """Returns the meaning that `\\ifx` compares, or None if it is not known."""
    meaning = processor.table.get_meaning(token)
    if meaning is not None:
        return None if isinstance(meaning, Uncertain) else meaning
    if token.text in (r"\empty", r"\@empty"):
        return Macro()
    is_defined = token.is_fixed or processor.is_defined(token.text)
    if is_defined is None:
        return None
    if is_defined:
        return Builtin(token.text)
    return Builtin(r"\relax") if isinstance(token, ConstructedToken) else Undefined()


def _compare_meanings(processor: MacroProcessor, first: TexToken, second: TexToken) -> bool | None:
    if first.text == second.text:
        return True
    left, right = _resolve_meaning(processor, first), _resolve_meaning(processor, second)
    return None if left is None or right is None else is_same_meaning(left, right)


def _test_ifx(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    first = stream.read_token(token)
    drop_space_after(first, stream)
    second = stream.pop()
    return _compare_meanings(processor, first, second) if second else None


def _test_characters(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\if`, for which all unexpandable commands are equal."""
    codes = []
    for is_first in (True, False):
        operand = processor.read_expanded_token(stream, skips_spaces=is_first)
        if operand and operand.text == r"\detokenize":
            stream.push([token.copy_with_text(character) for character in join_tokens(stream.read_argument(token))])
            operand = stream.pop()
        if not operand or operand.is_command and operand.text != r"\relax":
            return None
        codes.append(operand.text)
    return codes[0] == codes[1]


def _test_csname(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return processor.is_defined("\\" + processor.expand_to_text(stream.read_until([r"\endcsname"], token)).strip())


_PRIMITIVE_TESTS: dict[str, Test] = {
    r"\iftrue": lambda *_: True,
    r"\iffalse": lambda *_: False,
    r"\ifmmode": lambda processor, *_: processor.is_math_mode,
    r"\if": _test_characters,
    r"\ifx": _test_ifx,
    r"\ifdefined": lambda processor, token, stream: processor.is_defined(stream.read_token(token).text),
    r"\ifcsname": _test_csname,
    r"\ifnum": lambda *context: NumberScanner(*context).read_comparison(is_length=False),
    r"\ifdim": lambda *context: NumberScanner(*context).read_comparison(is_length=True),
    r"\ifodd": lambda *context: NumberScanner(*context).read_integer() % 2 == 1,
    **dict.fromkeys(_UNDECIDED_PRIMITIVES, lambda *_: None),
}


def _has_group_arguments(token: TexToken, stream: TokenStream) -> bool:
    """Returns whether two brace groups follow `token`. Consumes nothing."""
    if stream.peek_text() != "{":
        return False
    try:
        first = stream.read_argument(token)
    except DocumentLimitError:
        raise
    except ReadError:
        return False
    has_second = stream.peek_text() == "{"
    stream.backtrack(enclose_in_braces(first, token), token)
    return has_second


def _get_builtin_name(processor: MacroProcessor, token: TexToken) -> str:
    """Returns the name of the built-in command that `token` stands for, or "" if it is a macro."""
    match processor.table.get_meaning(token):
        case None:
            return r"\fi" if token.text == r"\repeat" else token.text
        case Builtin(name):
            return name
        case meaning if is_uncertain_flag(meaning):
            return r"\iftrue"
        case _:
            return ""


def _read_branches(
    processor: MacroProcessor, token: TexToken, stream: TokenStream, only_first: bool
) -> tuple[list[list[TexToken]], list[str]]:
    """Consumes the branches of the conditional `token`, and returns them with the command that ends each."""
    consumed: list[TexToken] = []
    branches: list[list[TexToken]] = [[]]
    terminators = []
    depth, previous = 0, ""
    while current := stream.pop():
        consumed.append(current)
        if current.text == END_OF_FILE:
            break
        name = _get_builtin_name(processor, current) if current.is_command else ""
        if not depth and name in (r"\or", r"\else", r"\fi"):
            terminators.append(name)
            if only_first or name == r"\fi":
                processor.count_tokens(len(consumed), token)
                return branches, terminators
            branches.append([])
            continue
        branches[-1].append(current)
        if name == r"\fi":
            depth -= 1
        elif name in _PRIMITIVE_TESTS or name == r"\ifcase":
            depth += previous != r"\newif"
        elif name.startswith(r"\if") and name != r"\iff" and name not in processor.expandables:
            depth += previous not in _NAMING_COMMANDS and not _has_group_arguments(current, stream)
        if not current.is_blank and current.text != "{":
            previous = current.text
    stream.backtrack(consumed, token)
    raise UnreadTextError(f"this `{token.text}` has no matching `\\fi`", token.location)


def _select_branch(processor: MacroProcessor, token: TexToken, stream: TokenStream, index: int | None) -> None:
    """Skips to branch `index` of the conditional `token`, or raises UndecidedError if `index` is None.

    No stack of open conditionals is needed: an `\\else` that is expanded always ends a branch that was taken.
    """
    if index is None:
        branches, terminators = _read_branches(processor, token, stream, only_first=False)
        if r"\else" not in terminators:
            branches.append([])
        raise make_undecided_error(token, _append_arguments(branches, token, stream))
    while index:
        _, (terminator,) = _read_branches(processor, token, stream, only_first=True)
        index = index - 1 if terminator == r"\or" else 0


def _append_arguments(branches: list[list[TexToken]], token: TexToken, stream: TokenStream) -> list[list[TexToken]]:
    """Returns `branches`, with the groups after `\\fi` appended if a branch ends in `\\expandafter\\macro`."""
    has_tail_call = [get_significant_texts(branch)[-2:-1] == (r"\expandafter",) for branch in branches]
    if not any(has_tail_call):
        return branches
    arguments = [part for group in stream.read_groups(token) for part in enclose_in_braces(group, token)]
    for branch, is_tail_call in zip(branches, has_tail_call, strict=True):
        if is_tail_call:
            del branch[max(index for index, part in enumerate(branch) if part.text == r"\expandafter")]
    return [branch + arguments for branch in branches]


def _expand_primitive(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands a conditional that ends in `\\fi`, with an optional `\\unless` before it."""
    is_negated = token.text == r"\unless"
    if is_negated:
        token = stream.read_token(token)
    test = _PRIMITIVE_TESTS.get(_get_builtin_name(processor, token))
    is_uncertain = isinstance(processor.table.get_meaning(token), Uncertain)
    value = _evaluate_test(test, processor, token, stream) if test and not is_uncertain else None
    _select_branch(processor, token, stream, None if value is None else int(value == is_negated))


def _expand_case(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    _select_branch(processor, token, stream, NumberScanner(processor, token, stream).find_value(is_length=False))


def _expand_unknown(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands an unknown `\\if...`, which takes its branches as arguments if two groups follow it."""
    is_flag = is_uncertain_flag(processor.table.get_meaning(token))
    if is_flag or token.text.startswith(r"\if") and not _has_group_arguments(token, stream):
        with suppress(UnreadTextError):  # without a `\fi`, it is a macro
            _select_branch(processor, token, stream, None)
    stream.accept("*")
    raise make_undecided_error(token, [*stream.read_groups(token), []])


def _expand_loop(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Raises UndecidedError for the body of `\\loop`, `\\whiledo` or `\\foreach`, whose iterations are not counted."""
    if token.text == r"\loop":
        body = [*stream.read_until([r"\repeat"], token), token.copy_with_text(r"\fi", True)]
    elif token.text == r"\whiledo":
        _, body = stream.read_argument(token), stream.read_argument(token)
    else:
        variables = [part for part in stream.read_until("in", token) if part.is_control_word]
        stream.read_argument(token)
        body = [part for variable in variables for part in token.synthesize_tokens(f"\\chardef{variable.text}=0 ")]
        body = enclose_in_braces([*body, *stream.read_argument(token)], token)
    raise UndecidedError(f"the loop {describe_location(token)} is not followed", token, [body, []])


def _skip_remaining_branches(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    _read_branches(processor, token, stream, only_first=False)


class _ExpressionEvaluator:
    """Evaluates a test of `\\ifthenelse` or `\\ifboolexpr`. In both, `and` and `or` associate to the left."""

    def __init__(self, processor: MacroProcessor, caller: TexToken, tokens: Sequence[TexToken]) -> None:
        self.processor, self.caller, self.stream = processor, caller, TokenStream(tokens)

    def accept_word(self, word: str) -> bool:
        """Consumes the operator `word`, in the spelling of either package, if it comes next."""
        if self.stream.accept(f"\\{word}") or self.stream.accept(f"\\{word.upper()}"):
            return True
        return self.caller.text == r"\ifboolexpr" and all(map(self.stream.accept, word))

    def evaluate_all(self) -> bool | None:
        value = self.evaluate_expression(0)
        return None if self.stream.peek_text() else value

    def evaluate_expression(self, nesting: int) -> bool | None:
        value = self.evaluate_operand(nesting)
        while (is_conjunction := self.accept_word("and")) or self.accept_word("or"):
            operands = (value, self.evaluate_operand(nesting))
            absorbing = not is_conjunction
            value = absorbing if absorbing in operands else None if None in operands else is_conjunction
        return value

    def evaluate_operand(self, nesting: int) -> bool | None:
        processor, stream = self.processor, self.stream
        if nesting > _MAX_TEST_NESTING:
            raise make_undecided_error(self.caller, [])
        if self.accept_word("not"):
            return _negate_value(self.evaluate_operand(nesting + 1))
        if self.accept_word("("):
            value = self.evaluate_expression(nesting + 1)
            return value if self.accept_word(")") else None
        if self.accept_word("bool") or stream.accept(r"\boolean"):
            return _test_boolean(processor, self.caller, stream)
        if self.accept_word("togl"):
            return _test_toggle(processor, self.caller, stream)
        token = stream.read_token(self.caller)
        if token.text in _IFTHEN_TESTS:
            count, test = _IFTHEN_TESTS[token.text]
            return _evaluate_test(test, processor, token, _take_arguments(count, token, stream))
        if not isinstance(processor.table.get_meaning(token), Macro) or not processor.expand_once(token, stream):
            stream.push([token])
            return NumberScanner(processor, self.caller, stream).read_comparison(is_length=False)
        return self.evaluate_operand(nesting + 1)


def _take_arguments(count: int, token: TexToken, stream: TokenStream) -> TokenStream:
    """Consumes `count` arguments of `token`, and returns a stream of them, so that a test cannot read further."""
    return TokenStream([part for _ in range(count) for part in enclose_in_braces(stream.read_argument(token), token)])


def _test_expression(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return _ExpressionEvaluator(processor, token, stream.read_argument(token)).evaluate_all()


def _test_boolean(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    name = processor.read_name(token, stream)
    constants = {"true": True, "false": False, "mmode": processor.is_math_mode}
    return constants.get(name, _get_flag(processor, f"\\if{name}"))


def _test_toggle(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return _get_flag(processor, TOGGLE_PREFIX + processor.read_name(token, stream))


def _test_expanded_equality(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\equal`. It is undecided if an operand has a command that may be an unread macro."""
    left, right = (get_significant_texts(processor.expand_fully(stream.read_argument(token))) for _ in range(2))
    if left == right:
        return True
    is_exact = all(processor.is_defined(text) for text in left + right if text[0] == "\\")
    is_nonempty = any(text[0] != "\\" for text in left + right) and not (left and right)
    return False if is_exact or is_nonempty else None


def _test_string_equality(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return get_significant_texts(stream.read_argument(token)) == get_significant_texts(stream.read_argument(token))


def _read_command(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> TexToken:
    """Returns the command in the next argument. `\\ifcs...` and `\\@ifundefined` take it without a backslash."""
    if token.text.startswith((r"\ifcs", r"\@ifundefined")):
        return token.copy_with_text("\\" + processor.read_name(token, stream))
    return TokenStream(stream.read_argument(token)).read_token(token)


def _test_defined(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return processor.is_defined(_read_command(processor, token, stream).text)


def _test_undefined(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\@ifundefined`, for which `\\relax` counts as undefined."""
    name = _read_command(processor, token, stream).text
    return is_same_meaning(processor.table.meanings.get(name), Builtin(r"\relax")) or _negate_value(
        processor.is_defined(name)
    )


def _test_macro_text(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\ifdefstring` and `\\ifdefempty`."""
    meaning = _resolve_meaning(processor, _read_command(processor, token, stream))
    expected = stream.read_argument(token) if token.text.endswith("string") else []
    if meaning is None:
        return None
    return isinstance(meaning, Macro) and get_significant_texts(meaning.body) == get_significant_texts(expected)


def _test_numbers(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\ifnumcomp`, `\\ifnumequal`, `\\ifnumless` and `\\ifnumgreater`."""
    left = _make_scanner(processor, token, stream).read_expression()
    relation = {"equal": "=", "less": "<", "greater": ">"}.get(token.text.removeprefix(r"\ifnum"))
    compare = COMPARISONS.get(relation or stream.read_argument_text(token))
    return compare(left, _make_scanner(processor, token, stream).read_expression()) if compare else None


def _make_scanner(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> NumberScanner:
    """Returns a scanner of the next argument of `token`."""
    return NumberScanner(processor, token, TokenStream(stream.read_argument(token)))


def _test_option(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    """Evaluates `\\@ifpackagewith`."""
    marker = processor.table.meanings.get(f"\\ver@{processor.read_name(token, stream)}")
    if not isinstance(marker, Macro):
        return None
    return {option.strip() for option in processor.read_name(token, stream).split(",")} <= set(marker.prefix)


def _test_blank(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool:
    return not stream.read_argument_text(token)


def _test_value(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool:
    return stream.read_argument_text(token) != NO_VALUE


def _test_xparse_flag(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return {r"\BooleanTrue": True, r"\BooleanFalse": False}.get(stream.read_argument_text(token))


def _test_package(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> bool | None:
    return processor.is_package_loaded(processor.read_name(token, stream))


def _negate_test(test: Test) -> Test:
    return lambda *context: _negate_value(test(*context))


# Each entry is the number of arguments of a test, and the function that evaluates them.
_IFTHEN_TESTS: dict[str, tuple[int, Test]] = {
    r"\equal": (2, _test_expanded_equality),
    r"\isempty": (1, _test_blank),
    r"\isundefined": (1, _negate_test(_test_defined)),
    r"\isodd": (1, lambda *context: _make_scanner(*context).read_integer() % 2 == 1),
    r"\lengthtest": (1, lambda *context: _make_scanner(*context).read_comparison(is_length=True)),
}
_MACRO_TESTS: dict[str, tuple[int, Test]] = {
    **dict.fromkeys(make_commands("ifthenelse ifboolexpr"), (1, _test_expression)),
    **dict.fromkeys(make_commands("ifdef ifcsdef"), (1, _test_defined)),
    **dict.fromkeys(make_commands("ifundef ifcsundef @ifundefined"), (1, _test_undefined)),
    **dict.fromkeys(make_commands("ifdefempty ifcsempty"), (1, _test_macro_text)),
    **dict.fromkeys(make_commands("ifdefstring ifcsstring"), (2, _test_macro_text)),
    **dict.fromkeys(make_commands("ifnumequal ifnumless ifnumgreater"), (2, _test_numbers)),
    **dict.fromkeys(make_commands("@ifpackageloaded @ifclassloaded"), (1, _test_package)),
    **dict.fromkeys(make_commands("@ifpackagewith @ifclasswith"), (2, _test_option)),
    **dict.fromkeys(make_commands("ifstrempty ifblank @ifmtarg"), (1, _test_blank)),
    r"\notblank": (1, _negate_test(_test_blank)),
    r"\ifnumcomp": (3, _test_numbers),
    r"\ifstrequal": (2, _test_string_equality),
    r"\IfStrEq": (2, _test_expanded_equality),
    r"\ifbool": (1, _test_boolean),
    r"\notbool": (1, _negate_test(_test_boolean)),
    r"\iftoggle": (1, _test_toggle),
    r"\nottoggle": (1, _negate_test(_test_toggle)),
    r"\@ifpackagelater": (2, lambda *_: None),
}
# These have the suffix TF, T or F, which lists their branches.
_SUFFIXED_TESTS: dict[str, Test] = {
    r"\IfBoolean": _test_xparse_flag,
    r"\IfValue": _test_value,
    r"\IfNoValue": _negate_test(_test_value),
    r"\IfBlank": _test_blank,
    r"\IfPackageLoaded": _test_package,
    r"\IfClassLoaded": _test_package,
}


def _expand_macro_test(
    count: int, test: Test, suffix: str, processor: MacroProcessor, token: TexToken, stream: TokenStream
) -> None:
    """Expands a conditional that takes `count` arguments for `test`, and then the branches listed in `suffix`."""
    operands = _take_arguments(count, token, stream)
    given = {letter: stream.read_argument(token) for letter in suffix}
    value = _evaluate_test(test, processor, token, operands)
    if value is None:
        raise make_undecided_error(token, [given.get("T", []), given.get("F", [])])
    stream.push(given.get("T" if value else "F", []))


def _expand_lookahead(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands `\\@ifnextchar`, and `\\@ifstar`, which consumes the star."""
    expected = "*" if token.text == r"\@ifstar" else stream.read_argument_text(token)
    if_present, if_absent = stream.read_argument(token), stream.read_argument(token)
    if token.text == r"\@ifstar":
        is_present = stream.accept("*")
    else:
        is_present = stream.peek_text() == ("{" if expected == r"\bgroup" else expected)
    stream.push(if_present if is_present else if_absent)


EXPANDABLES: dict[str, Handler] = {
    **dict.fromkeys([*_PRIMITIVE_TESTS, r"\unless"], _expand_primitive),
    **dict.fromkeys([r"\else", r"\or"], _skip_remaining_branches),
    **dict.fromkeys([r"\@ifstar", r"\@ifnextchar"], _expand_lookahead),
    r"\fi": lambda *_: None,
    r"\ifcase": _expand_case,
    UNKNOWN_CONDITIONAL: _expand_unknown,
    **dict.fromkeys(make_commands("loop whiledo foreach"), _expand_loop),
    **{name: partial(_expand_macro_test, count, test, "TF") for name, (count, test) in _MACRO_TESTS.items()},
    **{
        name + suffix: partial(_expand_macro_test, 1, test, suffix)
        for name, test in _SUFFIXED_TESTS.items()
        for suffix in ("TF", "T", "F")
    },
}
