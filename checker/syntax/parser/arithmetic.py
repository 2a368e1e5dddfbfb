"""Parses sums, products and bars."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from checker.kernel.errors import KernelError
from checker.kernel.sorts import INT, SCALARS, get_spaces, is_matrix, is_vector
from checker.kernel.terms import FALSE, TRUE, Term, make_op
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import BRACKETS, SET_OPERATOR_KINDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_BAR_PAIRINGS, MAX_NESTING
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import Operands, RowVector, Value, describe_value, has_root_operator
from checker.syntax.parser.coordinates import match_plain_norm, select_coordinate
from checker.syntax.parser.ellipsis import expand_operands
from checker.syntax.parser.names import Script
from checker.syntax.parser.operands import OperandParser
from checker.syntax.printer.terms import show
from checker.syntax.scope import Scope
from checker.theories.counting import make_factorial

MAX_EXPRESSION_DEPTH = 2 * MAX_NESTING
_BAR_STROKES = {"|": 1, r"\lvert": 1, "‖": 2, r"\lVert": 2}
_MULTIPLICATION_KINDS = ("*", "·")
PRODUCT_KINDS = (*_MULTIPLICATION_KINDS, "/", "⊙")
_PREFIX_FUNCTION_NAMES = ("E", r"\mathbb{E}", "log", "ln", "exp")  # each ends the bare argument of another


@dataclass
class _BarPairing:
    """One attempt at pairing the bars of an expression. All integers are token positions."""

    flipped: frozenset[int] = frozenset()  # the bars that take their second reading
    choice_points: list[int] = field(default_factory=list)  # the bars that have a second reading
    doubtful_closers: list[int] = field(default_factory=list)  # read as closing, although an operand follows
    last_reopener: int = -1  # the last `|` that opened directly after an operand


class TrailingFactor(NamedTuple):
    """The last factor or divisor of a product. `start` is the position of its operator, or else of its first token."""

    start: int
    value: Value


class ArithmeticParser(OperandParser):
    """A bar does not say whether it opens or closes. It closes when it can; on failure, the parser backtracks."""

    def __init__(self, tokens: Sequence[Token], scope: Scope) -> None:
        super().__init__(tokens, scope)
        self.nesting_depth = 0
        self.furthest_position = 0  # of an operand; after an error, it shows how much could be parsed
        self.operator_index = ""  # the index of the big operator whose first product is being parsed
        self.trailing_factor: TrailingFactor | None = None  # of the last product, if that had several factors
        # The products that a big operator has parsed and left out of its body: value and end, by start position.
        self.lookahead_products: dict[int, tuple[Value, int]] = {}
        self._pairing = _BarPairing()
        self._is_in_side = False

    @abstractmethod
    def parse_builtin(self, token: Token, scripts: list[Script]) -> Value:
        """Return the value of `token`, a command or an undeclared word, after which `scripts` have been consumed."""

    @abstractmethod
    def parse_condition(self) -> Term:
        """Return the condition of an `if`."""

    @abstractmethod
    def parse_literal(self) -> Value | None:
        """Return the set, the vector or the matrix that is listed here, or None if these brackets are a group."""

    @abstractmethod
    def parse_magnitude(self, value: Value, token: Token, is_norm: bool) -> Value:
        """Return the norm of `value` if `is_norm`, and else its absolute value, with the scripts here applied."""

    def parse_side(self) -> Value:
        """Return the expression here, under the one pairing of its bars that is well sorted."""
        if self._is_in_side:
            return self.parse_expression()
        start = self.position
        errors: list[ReadError] = []
        pending = [_BarPairing()]
        while pending and len(errors) < MAX_BAR_PAIRINGS:
            pairing = pending.pop(0)
            try:
                value = self._parse_with_pairing(start, pairing)
            except FatalReadError:
                raise
            except ReadError as error:
                errors.append(error)
                last_flipped = max(pairing.flipped, default=-1)
                latest_choices = pairing.choice_points[:-MAX_BAR_PAIRINGS:-1]
                pending += [_BarPairing(pairing.flipped | {bar}) for bar in latest_choices if bar > last_flipped]
            else:
                self._check_unique_pairing(start, pairing, value)
                return value
        raise errors[0]

    def _parse_with_pairing(self, start: int, pairing: _BarPairing) -> Value:
        """Return the expression at `start` under `pairing`. Only the position changes, also if parsing fails."""
        saved_state = self.scope, self.open_bar, self.nesting_depth, self.is_in_condition, self.operator_index
        self.position, self._pairing, self._is_in_side = start, pairing, True
        self.lookahead_products = {}
        try:
            return self.parse_expression()
        finally:
            self._pairing, self._is_in_side = _BarPairing(), False
            self.scope, self.open_bar, self.nesting_depth, self.is_in_condition, self.operator_index = saved_state

    def _check_unique_pairing(self, start: int, pairing: _BarPairing, value: Value) -> None:
        """Raise if the expression from `start` to here, which is `value` under `pairing`, has a second pairing."""
        end = self.position
        bars = [bar for bar in pairing.doubtful_closers if bar < pairing.last_reopener]
        for bar in bars[:MAX_BAR_PAIRINGS]:
            try:
                alternative = self._parse_with_pairing(start, _BarPairing(pairing.flipped | {bar}))
            except ReadError:
                continue
            if self.position == end and isinstance(value, Term) and isinstance(alternative, Term):
                first, second = (show(reading, "ascii", brackets=True) for reading in (value, alternative))
                raise make_ambiguity_error(first, second, self.tokens[bar].location)
        self.position = end

    def parse_expression(self) -> Value:
        outer_index, self.operator_index = self.operator_index, ""
        summands = [self.parse_summand()]
        gaps = []
        while self.kind in ("+", "-"):
            if self.kind == "+" and self.next_kind == "…":
                gaps.append(len(summands))
                self.position += 2
                if self.kind != "+":
                    raise self.make_unexpected_error("`+` and the last term")
            summands.append(self.parse_summand())
        self.operator_index = outer_index
        value = algebra.add_summands(self._expand_ellipses("sum", summands, gaps))
        return self.parse_set_expression(value) if self.kind in SET_OPERATOR_KINDS else value

    def _expand_ellipses(self, operator: str, operands: Operands, gaps: list[int]) -> Operands:
        """Return `operands` with the elided run before each of the `gaps` replaced by a big `operator`."""
        return expand_operands(operator, operands, gaps, self.scope.get_assumptions()) if gaps else operands

    def parse_summand(self) -> tuple[Token, Value]:
        """Return the sign here, or else the first token, and the product that follows."""
        sign = self.token
        self.accept_token("+", "-")
        return sign, self.parse_product()

    def parse_product(self) -> Value:
        """Return the product here. A `/` divides all that precedes it by one factor."""
        start = self.position
        if start in self.lookahead_products:
            value, self.position = self.lookahead_products.pop(start)
            return value
        first_token = self.token.with_kind("word") if self.kind == "-" else self.token  # this sign is no operator
        factors = [(first_token, self.parse_factor())]
        gaps: list[int] = []
        trailing_factor = None
        while True:
            token, factor_start = self.token, self.position
            operand_start = factor_start + 1 if token.kind in _MULTIPLICATION_KINDS else factor_start
            if token.kind == "/":
                numerator = algebra.multiply_factors(self._expand_ellipses("prod", factors, gaps))
                self.position += 1
                divisor = self.parse_factor()
                factors, gaps = [(token, algebra.divide_values(numerator, divisor, token))], []
                trailing_factor = TrailingFactor(factor_start, divisor)
                if self._may_extend_divisor() and self._is_juxtaposed():
                    factors.append(self._parse_factor_after_divisor(start, factor_start))
            elif self.accept_token("⊙"):
                factors, gaps = (
                    [(token, self._parse_coordinate_product(self._expand_ellipses("prod", factors, gaps)))],
                    [],
                )
            elif self._rebinds_index(operand_start):
                break
            elif self.tokens[operand_start].kind == "…" and not gaps:
                gaps.append(len(factors))
                self.position = operand_start + 1
                self.accept_token(*_MULTIPLICATION_KINDS)
                factors.append((token, self.parse_factor()))
            elif self.accept_token(*_MULTIPLICATION_KINDS) or self._is_juxtaposed():
                _, previous = factors[-1]
                trailing_factor = TrailingFactor(factor_start, self.parse_factor())
                self._check_coordinate(previous, trailing_factor)
                factors.append((token, trailing_factor.value))
            else:
                break
        self.trailing_factor = trailing_factor
        return algebra.multiply_factors(self._expand_ellipses("prod", factors, gaps))

    def _parse_coordinate_product(self, factors: Operands) -> Value:
        """Return the product by coordinates of `factors` and the factor here, whose sign has been consumed."""
        token = self.previous_token
        if sum(value.sort not in SCALARS for _, value in factors) > 1:
            raise FatalReadError(f"this is ambiguous: add brackets to the left of `{token.raw}`", token.location)
        return algebra.multiply_coordinates(algebra.multiply_factors(factors), self.parse_factor(), token)

    def _may_extend_divisor(self) -> bool:
        """Return whether the token here touches the divisor in print. A document's spaces do not print.

        There a space still ends the divisor before anything but a plain name, as in `L/2 \\|x\\|^2` and `1/2 f(x)`.
        """
        if not self.token.has_leading_space:
            return True
        entry = self.scope.get(self.token.text) if self.token.is_tex and self.kind == "word" else None
        return entry is not None and all(parameter.is_index for parameter in entry.declared_sort.parameters)

    def parse_bare_argument(self, token: Token) -> Value:
        """Return the one factor after `token`. Raise if the next factor or divisor may belong to it too."""
        start = self.position
        argument = self.parse_factor()
        end = self.position
        if self.may_extend_argument(token):
            self.accept_token("/")
            self.parse_factor()
            head, tail = self.get_written_text(start, end), self.get_written_text(end, self.position)
            raise make_ambiguity_error(f"{token.raw}({head}) {tail}", f"{token.raw}({head} {tail})", token.location)
        return argument

    def has_next_factor(self) -> bool:
        """Return whether the product continues here."""
        return self.kind in PRODUCT_KINDS or self.is_operand_start(self.position) and not self.get_closing_bar_width()

    def may_extend_argument(self, token: Token) -> bool:
        """Return whether what follows may be part of a bare argument. In a document, spaces do not end it."""
        is_touching = token.is_tex or not self.token.has_leading_space
        if self.kind == "/":
            return is_touching
        if self.kind in ("word", "number", "("):
            return is_touching and self.token.text not in _PREFIX_FUNCTION_NAMES
        if not token.is_tex:
            return False
        if self.kind in ("|", "‖"):
            return not self.get_closing_bar_width()
        if self.kind == "command":
            return self.token.text in ("sqrt", "frac")
        return self.kind in ("⟨", r"\lvert", r"\lVert")

    def _parse_factor_after_divisor(self, start: int, slash: int) -> tuple[Token, Value]:
        """Return the factor that touches the divisor, in the product at `start` whose `/` is at `slash`.

        Raise if it is a scalar, which may be part of the divisor, as in `1/2L`.
        """
        token, divisor_end = self.token, self.position
        factor = self.parse_factor()
        if factor.sort in SCALARS:
            numerator, divisor = self.get_written_text(start, slash), self.get_written_text(slash + 1, divisor_end)
            rest = self.get_written_text(divisor_end, self.position)
            readings = f"({numerator}/{divisor}) {rest}", f"{numerator}/({divisor} {rest})"
            raise make_ambiguity_error(*readings, self.tokens[slash].location)
        return token, factor

    def _check_coordinate(self, previous: Value, factor: TrailingFactor) -> None:
        """Raise if `factor`, which ends here, may select a coordinate of the `previous` factor, as in `x[1]`."""
        opener = self.tokens[factor.start]
        if opener.kind not in ("[", "(") or factor.value.sort not in SCALARS:
            return
        if not isinstance(previous, RowVector) and not get_spaces(previous.sort):
            return
        end = self.get_group_end(factor.start)
        content = self.get_written_text(factor.start, end)
        index = self.tokens[factor.start + 1].text
        entry = self.scope.get(index)
        is_single_index = end == factor.start + 3 and (index.isdigit() or entry and entry.declared_sort.is_index)
        is_touching = not opener.has_leading_space or opener.is_tex and factor.value.sort == INT
        is_positive_part = has_root_operator(factor.value, "max") and self.position > end
        if is_touching and (is_single_index or opener.kind == "[" and not is_positive_part):
            raise FatalReadError(
                f"`{content}` after {describe_value(previous)} may select a coordinate, which is written `x[i]` or "
                "`A[i, j]` and needs a dimension; for a product, write the scalar first",
                opener.location,
            )

    def _rebinds_index(self, start: int) -> bool:
        """Return whether a big operator over `operator_index` is at `start`. It ends the body of the previous one."""
        if not self.operator_index or self.tokens[start].kind != "command":
            return False
        return self.has_index(start, self.operator_index)

    def _is_juxtaposed(self) -> bool:
        """Return whether another factor follows with no operator."""
        token, previous = self.token, self.previous_token
        if token.kind == previous.kind == "number" and self.tokens[self.position - 2].kind not in ("^", "_", "/"):
            raise ReadError(f"an operator is missing between `{previous.raw}` and `{token.raw}`", token.location)
        if token.kind not in ("|", "‖"):
            return self.is_operand_start(self.position)
        closer_width = self.get_closing_bar_width()
        if not closer_width:
            if token.kind == "|":
                self._pairing.last_reopener = self.position
            return True
        following_kind = self.tokens[self.position + closer_width].kind
        if not self.is_operand_start(self.position + closer_width) and following_kind != "-":
            return False
        if self._choose_second_reading():
            return True
        if self.open_bar == "|" and following_kind not in ("|", "-"):
            self._pairing.doubtful_closers.append(self.position)
        return False

    def _choose_second_reading(self) -> bool:
        """Record that the bar here has two readings, and return whether the current pairing takes the second."""
        if self.position not in self._pairing.choice_points[-1:]:
            self._pairing.choice_points.append(self.position)
        return self.position in self._pairing.flipped

    def _is_double_bar(self) -> bool:
        return self.kind == self.next_kind == "|" and not self.tokens[self.position + 1].has_leading_space

    def get_closing_bar_width(self) -> int:
        """Return the number of tokens here that would close the open bar, or 0 if there are none."""
        if self.open_bar and self.kind == self.open_bar:
            return 1
        return 2 if self.open_bar == "‖" and self._is_double_bar() else 0

    def _parse_bars(self) -> Value:
        """Return the norm or the absolute value whose undirected bar opens here."""
        opener, outer_bar, start = self.token, self.open_bar, self.position
        is_double = self._is_double_bar()
        self.position += 1
        # `||` opens a norm, or else two absolute values. Its second bar is the choice point.
        if is_double and not self._choose_second_reading():
            self.position += 1
        opener_width = self.position - start
        is_norm = opener_width == 2 or opener.kind == "‖"
        self.open_bar = "‖" if is_norm else "|"
        if self.kind == "+":
            raise self.make_unexpected_error("an expression")
        value = None if self.find_token(self.position, "|", "‖") is None else self.parse_expression()
        closer_width = self.get_closing_bar_width()
        if value is None or not closer_width:
            raise ReadError(f"this `{opener.raw * opener_width}` is never closed", opener.location)
        if not is_norm and has_root_operator(value, "abs") and self.tokens[start + 1].kind == "|":
            raise ReadError("a norm needs a vector", opener.location)
        self.position, self.open_bar = self.position + closer_width, outer_bar
        self._check_triple_bar(start, value)
        return self.parse_magnitude(value, opener, is_norm)

    def _check_triple_bar(self, start: int, content: Value) -> None:
        """Raise if the bars that open at `start` around `content` print as `|||u|||`, which is another norm."""
        if not match_plain_norm(content):
            return
        stroke_count, index = 0, start
        while (token := self.tokens[index]).kind in _BAR_STROKES:
            if not token.is_tex and (token.kind != "|" or index > start and token.has_leading_space):
                break
            stroke_count += _BAR_STROKES[token.kind]
            index += 1
        if stroke_count >= 3:
            raise FatalReadError("the norm `|||x|||` is not known", self.tokens[start].location)

    def parse_factor(self) -> Value:
        token = self.token
        self.nesting_depth += 1
        self.furthest_position = max(self.furthest_position, self.position)
        try:
            if self.nesting_depth > MAX_EXPRESSION_DEPTH:
                raise FatalReadError(f"an expression is nested more than {MAX_EXPRESSION_DEPTH} deep", token.location)
            value = self._parse_operand()
            return self._parse_suffixes(value) if self.kind in ("[", "!") else value
        except KernelError as error:
            raise FatalReadError(str(error), token.location) from None
        finally:
            self.nesting_depth -= 1

    def _parse_suffixes(self, value: Value) -> Value:
        """Return `value` under the coordinate brackets and the factorial sign here."""
        token = self.token
        if self._is_coordinate_bracket(value):
            value = self.parse_postfix(select_coordinate(value, self.parse_enclosed(self.parse_value_list), token))
        if not self.accept_token("!"):
            return value
        return self.parse_postfix(make_factorial(algebra.coerce_to_sort(value, INT, "the operand of `!`", token)))

    def _is_coordinate_bracket(self, value: Value) -> bool:
        """Return whether the bracket here selects a coordinate of `value`. `A[x + y]` and `x[a]_+` are products."""
        if self.kind != "[" or not get_spaces(value.sort) or self.token.raw.startswith(r"\begin"):
            return False
        if self.token.has_leading_space and not (self.token.is_tex and self.is_integer_group(self.position)):
            return False
        if is_matrix(value.sort):
            return self.find_token(self.position + 1, ",") is not None and self.next_kind != "["
        end = self.get_group_end(self.position)
        is_positive_part = self.join_texts(end, end + 3).startswith(("_+", "^+", "_{+", "^{+"))
        return is_vector(value.sort) and any(get_spaces(value.sort)) and not is_positive_part

    def _is_eigenvalue(self, token: Token, other_scripts: list[Script]) -> bool:
        """Return whether `token` is a declared `lambda` that stands in `lambda_min(A)`, by its `other_scripts`."""
        return token.text == "lambda" and any(script.text in ("min", "max") for script in other_scripts)

    def _parse_operand(self) -> Value:
        """Return the operand here, by the kind of its first token."""
        token, start = self.token, self.position
        if self.accept_token("word", "command"):
            scripts = self.parse_scripts()
            if token.kind == "word" and (resolved := self.resolve_name(token, scripts)):
                entry, other_scripts = resolved
                if not self._is_eigenvalue(token, other_scripts):
                    return self.parse_application(token, entry, other_scripts)
            return self.parse_builtin(token, scripts)
        if token.kind == "number":
            return self.parse_postfix(self.parse_numeral())
        if token.kind in ("|", "‖"):
            return self._parse_bars()
        if token.kind in (r"\lvert", r"\lVert"):
            content = self.parse_enclosed(self.parse_expression)
            self._check_triple_bar(start, content)
            return self.parse_magnitude(content, token, is_norm=token.kind == r"\lVert")
        if token.kind in ("[", "{", r"\{", "∅") and (literal := self.parse_literal()):
            return self.parse_postfix(literal)
        if token.kind in BRACKETS:
            return self.parse_postfix(self.parse_bracketed())
        if self.accept_token("-"):
            return algebra.negate_value(self.parse_factor(), token)
        if self.accept_token("true", "false"):
            return TRUE if token.kind == "true" else FALSE
        if token.kind == "if":
            return self._parse_conditional()
        if token.kind == "*" and self.previous_token.kind in ("^", "_"):
            raise ReadError("no name with this star is declared", token.location)
        if token.kind == "<":
            raise ReadError("this `<` is never closed: an inner product is `<a, b>`", token.location)
        raise self.make_unexpected_error("an expression")

    def _parse_conditional(self) -> Term:
        """Return the `if c then a else b` here."""
        if_token = self.take_token()
        condition = self.parse_condition()
        self.expect_token("then")
        first = self.parse_expression()
        else_token = self.expect_token("else")
        branches = algebra.coerce_to_common_sort([first, self.parse_expression()], [if_token, else_token])
        return make_op("if", condition, *branches)
