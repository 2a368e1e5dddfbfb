"""Numbers, dimensions, counters and lengths. Only the registers that the document allocates have known values."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

from checker.documents.tex.macros import Macro, Register, Uncertain
from checker.documents.tex.names import make_commands
from checker.documents.tex.processor import Handler, MacroProcessor, UndecidedError, drop_space_after
from checker.documents.tex.tokens import DocumentLimitError, TexToken, TokenStream, join_tokens
from checker.syntax.errors import ReadError

MAX_INTEGER = 2**31 - 1  # TeX's own limit
_MAX_DIGITS = 20
_MAX_NESTING = 20
_POINT = 65536  # scaled points
_POINTS_PER_UNIT = {
    "pt": Fraction(1),
    "sp": Fraction(1, _POINT),
    "pc": Fraction(12),
    "in": Fraction(7227, 100),
    "bp": Fraction(7227, 7200),
    "cm": Fraction(7227, 254),
    "mm": Fraction(7227, 2540),
}
_CONSTANTS = {r"\z@": 0, r"\@ne": 1, r"\tw@": 2, r"\thr@@": 3, r"\m@ne": -1}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


class NumberScanner:
    """Reads numeric operands of `caller` from `stream`. Raises UndecidedError if a value is not known."""

    def __init__(self, processor: MacroProcessor, caller: TexToken, stream: TokenStream) -> None:
        self.processor, self.caller, self.stream = processor, caller, stream
        self.nesting = 0

    def make_error(self) -> UndecidedError:
        return UndecidedError(f"an operand of `{self.caller.text}` has no known value", self.caller)

    def read_token(self) -> TexToken:
        if token := self.processor.read_expanded_token(self.stream):
            return token
        raise self.make_error()

    def accept_any(self, texts: Sequence[str]) -> str:
        """Consumes and returns the next expanded token if it is one of `texts`, and otherwise returns ""."""
        token = self.processor.read_expanded_token(self.stream)
        if token and token.text in texts:
            return token.text
        self.stream.push([token] if token else [])
        return ""

    def read_sign(self) -> int:
        sign = 1
        while text := self.accept_any(("+", "-")):
            sign *= -1 if text == "-" else 1
        return sign

    def read_digits(self, characters: str) -> str:
        """Returns the longest run of `characters`, and consumes one space after it."""
        digits = ""
        while token := self.stream.pop():
            if token.text in characters:
                digits += token.text
            elif token.text in EXPANDABLES or isinstance(self.processor.table.get_meaning(token), Macro):
                drop_space_after(token, self.stream)
                self.processor.expand_once(token, self.stream)
            else:
                self.stream.push([] if token.text == " " else [token])
                break
        if len(digits) > _MAX_DIGITS or digits.count(".") > 1 or not digits.strip("."):
            raise self.make_error()
        return digits

    def read_integer(self) -> int:
        """Returns the value of a TeX number."""
        sign, token = self.read_sign(), self.read_token()
        if token.text in "0123456789":
            self.stream.push([token])
            return sign * int(self.read_digits("0123456789"))
        if token.text == "`":
            return sign * ord(self.stream.read_token(self.caller).text[-1])
        if token.text == r"\numexpr":
            value = self.read_expression()
            self.accept_any([r"\relax"])
            return sign * value
        if token.text in _CONSTANTS:
            return sign * _CONSTANTS[token.text]
        if token.text == r"\value":
            return sign * self.get_value(f"\\c@{self.processor.read_name(token, self.stream)}")
        if not token.is_command or token.text == r"\relax":
            self.stream.push([token])
        return sign * self.get_value(token.text)

    def get_value(self, name: str) -> int:
        register = self.processor.table.meanings.get(name)
        if not isinstance(register, Register) or register.value is None:
            raise self.make_error()
        return register.value

    def read_expression(self) -> int:
        """Returns the value of an integer expression, as `\\numexpr` computes it."""
        self.nesting += 1
        if self.nesting > _MAX_NESTING:
            raise self.make_error()
        value = self._read_product()
        while sign := self.accept_any(("+", "-")):
            value += self._read_product() if sign == "+" else -self._read_product()
        self.nesting -= 1
        return value

    def _read_product(self) -> int:
        value = self._read_factor()
        while symbol := self.accept_any(("*", "/")):
            factor = self._read_factor()
            if symbol == "/" and not factor or abs(value) > MAX_INTEGER:
                raise self.make_error()
            if symbol == "*":
                value *= factor
            else:  # rounds half away from zero
                quotient = Fraction(value, factor)
                value = int(quotient + Fraction(1 if quotient > 0 else -1, 2))
        return value

    def _read_factor(self) -> int:
        if not self.accept_any(["("]):
            return self.read_integer()
        value = self.read_expression()
        self.accept_any([")"])
        return value

    def read_dimension(self) -> int:
        """Returns the value of a TeX dimension in scaled points."""
        sign, token = self.read_sign(), self.read_token()
        if token.is_command:
            return 0 if token.text == r"\z@" else sign * self.get_value(token.text)
        self.stream.push([token])
        factor = Fraction(self.read_digits("0123456789."))
        token = self.read_token()
        if token.is_command:
            return sign * int(factor * (_POINT if token.text == r"\p@" else self.get_value(token.text)))
        unit = _POINTS_PER_UNIT.get(token.text + self.read_token().text)
        if unit is None:
            raise self.make_error()
        return sign * int(round(factor * _POINT) * unit)

    def read_comparison(self, is_length: bool) -> bool:
        """Returns the truth value of `A < B`, `A = B` or `A > B`, for dimensions if `is_length`."""
        read_operand = self.read_dimension if is_length else self.read_integer
        left = read_operand()
        if not (relation := self.accept_any(list(COMPARISONS))):
            raise self.make_error()
        return COMPARISONS[relation](left, read_operand())

    def find_value(self, is_length: bool) -> int | None:
        """Returns the next dimension or number, or None if its value is not known."""
        try:
            return self.read_dimension() if is_length else self.read_integer()
        except DocumentLimitError:
            raise
        except ReadError:
            return None


def _allocate_register(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    is_length = token.text != r"\newcount"
    processor.table.set_meaning(stream.read_argument_text(token), Register(0, is_length), is_global=True)


def _allocate_counter(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\newcounter`. A counter that another one resets is not tracked."""
    name = processor.read_name(token, stream)
    if stream.read_optional_argument(token) is None:
        processor.table.set_meaning(f"\\c@{name}", Register(0), is_global=True)
        body = token.synthesize_tokens(f"\\arabic{{{name}}}")
        processor.table.set_meaning(f"\\the{name}", Macro((), body), is_global=True)


def _untrack_counter(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs a command after which LaTeX changes a counter implicitly."""
    stream.accept("*")
    processor.table.set_meaning(f"\\c@{stream.read_argument_text(token)}", None, is_global=True)


def _update_register(processor: MacroProcessor, name: str, value: int | None, command: str) -> None:
    """Sets the register `name` to `value`, or adds `value`, as `command` does. Counters are global."""
    register = processor.table.meanings.get(name)
    if not isinstance(register, Register):
        return
    if value is not None and not command.startswith(r"\set"):
        value = None if register.value is None else register.value + value
    if value is not None and abs(value) > MAX_INTEGER:
        value = None
    processor.table.set_meaning(name, register._replace(value=value), is_global=command.endswith("counter"))


def _run_latex_assignment(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\setcounter`, `\\addtolength`, `\\stepcounter` and the like."""
    is_length = not token.text.endswith("counter")
    name = stream.read_argument_text(token) if is_length else f"\\c@{processor.read_name(token, stream)}"
    value: int | None = 1
    if "step" not in token.text:
        operand = TokenStream(stream.read_argument(token))
        value = NumberScanner(processor, token, operand).find_value(is_length)
        if operand.peek_text() or token.text.startswith(r"\setto"):
            value = None
    _update_register(processor, name, value, token.text)


def _assign_register(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\register = value`. A register that is an operand of another command stays unchanged."""
    register = processor.table.meanings[token.text]
    assert isinstance(register, Register)
    if stream.accept("=") or stream.peek_text().isdigit() or stream.peek_text() in _CONSTANTS:
        value = NumberScanner(processor, token, stream).find_value(register.is_length)
        _update_register(processor, token.text, value, r"\set")
    elif processor.is_math_mode:
        raise ReadError(f"`{token.text}` is a register, not a value; write `\\the{token.text}`", token.location)


def _run_arithmetic(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Runs `\\advance`. The result of `\\multiply` and `\\divide` is not computed."""
    name = stream.read_token(token).text
    register = processor.table.meanings.get(name)
    if stream.accept("b"):
        stream.accept("y")
    if isinstance(register, Register):
        value = NumberScanner(processor, token, stream).find_value(register.is_length)
        _update_register(processor, name, value if token.text == r"\advance" else None, token.text)


def _expand_number(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands `\\the`, `\\number` or `\\arabic` to decimal digits."""
    scanner = NumberScanner(processor, token, stream)
    if token.text == r"\arabic":
        value = scanner.get_value(f"\\c@{join_tokens(stream.read_argument(token))}")
    else:
        register = processor.table.meanings.get(stream.peek_text())
        if isinstance(register, Uncertain) or isinstance(register, Register) and register.is_length:
            stream.read_token(token)
            raise scanner.make_error()
        value = scanner.read_integer()
    stream.push(token.synthesize_tokens(str(value)))


EXPANDABLES: dict[str, Handler] = dict.fromkeys(make_commands("the number arabic"), _expand_number)
COMMANDS: dict[str, Handler] = {
    Register.__name__: _assign_register,
    r"\newcounter": _allocate_counter,
    **dict.fromkeys(make_commands("newcount newlength newdimen"), _allocate_register),
    **dict.fromkeys(make_commands("numberwithin counterwithin usecounter @addtoreset"), _untrack_counter),
    **dict.fromkeys(make_commands("advance multiply divide"), _run_arithmetic),
    **dict.fromkeys(
        make_commands(
            "setcounter addtocounter stepcounter refstepcounter setlength addtolength settowidth settoheight"
        ),
        _run_latex_assignment,
    ),
}
