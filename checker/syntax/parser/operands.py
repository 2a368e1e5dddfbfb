"""Parses operands: numerals, names with their arguments, brackets, norms and powers."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import takewhile

from checker.kernel.sorts import BOOL, INT, NAT, REAL, SCALARS, get_spaces, is_matrix, is_vector
from checker.kernel.terms import Term, make_number, make_op
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import BRACKETS, GREEK_LETTERS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_DIGITS
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import Value, coerce_to_sort, describe_value, has_root_operator
from checker.syntax.parser.applications import (
    PLACEHOLDER,
    apply_around_placeholder,
    apply_entry,
    instantiate_definition,
    record_gradient_position,
)
from checker.syntax.parser.coordinates import SLICE, select_coordinate
from checker.syntax.parser.differentiation import (
    differentiate_application,
    differentiate_primed,
    find_parameter_positions,
)
from checker.syntax.parser.names import BRACKETED_INDEX, Script, order_subscripts_first, reject_scripts
from checker.syntax.parser.sorts import SortParser
from checker.syntax.scope import FINITE_SET_SORT, DeclaredSort, Scope, ScopeEntry
from checker.theories.derivatives import find_variable_position
from checker.theories.gradients import match_gradient
from checker.theories.notions import match_notion
from checker.theories.probability import is_random, make_almost_sure

_INVERSE_TRANSPOSES = ("-T", "-⊤")
_POSITIVE_PART_ENDS = (")", "]", "}", r"\}", "⟩")  # `a_+` with no bracket may be a name
_DECORATIONS = ("*", "+", "'")  # superscripts that are part of a name, and no exponent
_EXPONENT_NOTATION = re.compile(r"[eE]([-+]?)(\d+)")


class OperandParser(SortParser):
    def __init__(self, tokens: Sequence[Token], scope: Scope) -> None:
        super().__init__(tokens, scope)
        self.is_in_condition = False  # of an `if`, or in an event, where a relation is evaluated at each outcome
        self.nonrandom_symbols: set[Term] = set()  # those used where a random value would change the meaning
        self.referenced_indices: set[Term] = set()  # the declared integers that the statement names

    @abstractmethod
    def parse_formula(self) -> Value:
        """Return the formula or expression here, with its `for` binders."""

    @abstractmethod
    def parse_factor(self) -> Value:
        """Return the operand here, with its scripts and any leading minus sign."""

    @abstractmethod
    def parse_set_expression(self, first: Value | None = None) -> Value:
        """Return the expression here, where a finite set is needed. `first` is its first operand, if that is parsed."""

    def parse_value_list(self) -> list[Value]:
        return self.parse_list(self.parse_formula)

    def is_operand_start(self, start: int) -> bool:
        kind = self.tokens[start].kind
        return kind in ("word", "number", "command", "|", "‖", "∅") or kind in BRACKETS

    def quantify_outcomes(self, formula: Term) -> Term:
        """Return `formula` as a claim about every outcome if it is random, except in a condition or an event."""
        if self.is_in_condition or not is_random(formula):
            return formula
        self.nonrandom_symbols |= formula.symbols
        return make_almost_sure(formula)

    def parse_pointwise[Result](self, parse_content: Callable[[], Result]) -> Result:
        """Return the result of `parse_content`, in which each relation is evaluated at one outcome."""
        saved_state = self.is_in_condition, self.open_bar
        self.is_in_condition, self.open_bar = True, ""
        try:
            return parse_content()
        finally:
            self.is_in_condition, self.open_bar = saved_state

    def parse_numeral(self) -> Term:
        """Return the number here. Raise at `1e-3` and at a mixed number, which may also be products."""
        is_script = self.previous_token.kind in ("^", "_")
        token = self.take_token()
        if len(token.text) > MAX_DIGITS:
            raise FatalReadError(f"a number has more than {MAX_DIGITS} digits", token.location)
        if self.token.text[:1] in "eE" and not self.token.has_leading_space:
            following = self.get_written_text(self.position, self.position + 3)
            if exponent := _EXPONENT_NOTATION.match(following):
                sign, digits = exponent.groups()
                readings = f"{token.text} * 10^({sign}{digits})", f"{token.text} e {sign or '*'} {digits}"
                raise make_ambiguity_error(*readings, token.location)
        if token.text.isdigit() and not is_script and (fraction := self._match_proper_fraction()):
            raise make_ambiguity_error(
                f"({token.text} + {fraction})", f"{token.text} \\cdot {fraction}", token.location
            )
        return make_number(int(token.text) if token.text.isdigit() else Fraction(token.text))

    def _match_proper_fraction(self) -> str | None:
        """Return the text of the `\\frac` here if it has two integer numerals and is less than 1, or None."""
        if self.kind != "command" or self.token.text != "frac":
            return None
        end = self.get_group_end(self.get_group_end(self.position + 1))
        parts = [token.text for token in self.tokens[self.position + 1 : end] if token.kind not in ("{", "}")]
        if len(parts) != 2 or not all(part.isdigit() and len(part) <= MAX_DIGITS for part in parts):
            return None
        numerator, denominator = map(int, parts)
        return self.get_written_text(self.position, end) if numerator < denominator else None

    def parse_application(self, token: Token, entry: ScopeEntry, scripts: list[Script], order: int = 0) -> Value:
        """Return the value of the name `token`, declared as `entry`, after which `scripts` have been consumed.

        Its arguments come from its subscripts, then from its superscripts, and then from brackets. For a
        definition, `order` is that of a derivative to take, besides its primes.
        """
        entry = self.select_overload(token, entry, scripts)
        if entry.usage_error:
            raise ReadError(entry.usage_error, token.location)
        if entry.event and self.is_in_condition:
            entry = entry.event
        if entry.declared_sort.is_index:
            self.referenced_indices.add(entry.term)
        if primes := self._find_derivative_primes(entry, scripts):
            order, scripts = order + len(primes), [script for script in scripts if script not in primes]
        if order and entry.term.op == "symbol":
            if order > 1:
                raise ReadError(f"`{token.text}` has a second derivative only if it is defined", token.location)
            entry, order = entry.gradient, 0
        arguments, other_scripts = self._parse_script_arguments(token, entry, scripts)
        arity, scripts_end = len(entry.declared_sort.parameters), self.position
        arguments, coordinates = _split_coordinates(entry, arguments)
        if len(arguments) + 1 == arity and self.kind in ("(", "["):
            self._check_function_power(token, entry, other_scripts)
        while len(arguments) < arity and self.kind in ("(", "["):
            arguments += self.parse_enclosed(
                partial(self._parse_arguments, entry.declared_sort.parameters[len(arguments) :])
            )
        self._record_gradient_position(token, entry, arguments, scripts_end)
        if PLACEHOLDER in arguments:
            reject_scripts(token.text, other_scripts)
            self._check_nonrandom_arguments(token, entry, arguments)
            return apply_around_placeholder(entry, arguments, token)
        term = apply_entry(instantiate_definition(entry, arguments, self.scope), arguments, token)
        self._check_nonrandom_arguments(token, entry, arguments)
        if order:
            term = differentiate_application(term, order, token)
        if coordinates:
            term = select_coordinate(term, coordinates, token)
        if get_spaces(term.sort) or coordinates:
            other_scripts = self._order_coordinate_scripts(term, other_scripts)
        if term.sort == BOOL:
            term = self.quantify_outcomes(term)
        if self.position == scripts_end:
            return self.apply_scripts(term, other_scripts)
        return self.parse_postfix(self.apply_scripts(term, other_scripts, is_trailing=False))

    def _record_gradient_position(
        self, token: Token, entry: ScopeEntry, arguments: list[Value], opener_position: int
    ) -> None:
        """Record the parameter of `entry` that its gradient refers to, if its `arguments` select one.

        That of a dot does, the missing last one, and in `grad f(x; z)` the one vector before the semicolon.
        """
        positions, arity = entry.vector_positions, len(entry.declared_sort.parameters)
        if len(positions) < 2 or entry.term.op != "symbol":
            return
        owner = match_gradient(entry.term)
        selected = [index for index in positions if index < len(arguments) and arguments[index] is PLACEHOLDER]
        if len(arguments) + 1 == arity:
            selected = [index for index in positions if index == len(arguments)]
        elif (
            owner
            and self.tokens[opener_position].kind == "("
            and (semicolon := self.find_token(opener_position + 1, ";"))
        ):
            later_count = self._count_items(semicolon + 1, self.token_count)
            selected = [index for index in positions if index < arity - later_count]
        if len(selected) == 1 and (owner or entry.has_gradient):
            record_gradient_position(self.scope, owner or entry.term, selected[0], token)

    def _find_derivative_primes(self, entry: ScopeEntry, scripts: list[Script]) -> list[Script]:
        """Return the primes among `scripts` if they differentiate `entry`. In `x'(t) y` a prime transposes."""
        primes = [script for script in scripts if script.text == "'"]
        if not primes or entry.has_gradient:
            return primes
        if entry.term.op == "symbol":
            return primes if find_variable_position(entry.term) is not None else []
        is_followed = self.tokens[self.get_group_end(self.position)].kind in ("word", "command", "(")
        if get_spaces(entry.declared_sort.result) and (is_followed or REAL not in entry.term.data.sorts):
            return []
        return primes if find_parameter_positions(entry.term) else []

    def _order_coordinate_scripts(self, term: Term, scripts: list[Script]) -> list[Script]:
        """Return `scripts` in the order in which they apply to `term`, an array or one of its coordinates."""
        if get_spaces(term.sort) and not any(script.is_subscript for script in scripts):
            return scripts
        for script in scripts:
            if script.is_superscript and (script.text in ("T", "⊤") or is_matrix(term.sort) and script.text != "2"):
                raise FatalReadError(
                    f"this is ambiguous: `^{{{script.text}}}` may apply to a coordinate, or before it; add brackets",
                    script.mark.location,
                )
        return order_subscripts_first(scripts)

    def _parse_arguments(self, parameters: Sequence[DeclaredSort]) -> list[Value]:
        """Return the arguments here for `parameters`. `;` separates them as a comma does."""
        arguments: list[Value] = []
        while not arguments or self.accept_token(",", ";"):
            is_set = FINITE_SET_SORT in parameters[len(arguments) : len(arguments) + 1]
            arguments.append(self.parse_set_expression() if is_set else self._parse_call_argument())
        return arguments

    def _parse_call_argument(self) -> Value:
        """Return the argument here, or PLACEHOLDER for the dot of `f(., z)`."""
        if self.kind in (".", "·") and self.next_kind in (",", ";", ")"):
            self.position += 1
            return PLACEHOLDER
        return self.parse_formula()

    def _parse_script_arguments(
        self, token: Token, entry: ScopeEntry, scripts: list[Script]
    ) -> tuple[list[Value], list[Script]]:
        """Return the arguments that `scripts` give to the name `token`, declared as `entry`, and the other scripts."""
        parameters = entry.declared_sort.parameters
        arguments: list[Value] = []
        other_scripts: list[Script] = []
        if len(parameters) == 1 and _get_named_spaces(entry):
            self._check_index_order(token, scripts)
        for script in order_subscripts_first(scripts):
            missing = parameters[len(arguments) :]
            if missing and (script.is_subscript or missing[0].is_index and self._is_index_superscript(script)):
                arguments += self.parse_indices(script, len(missing) + len(_get_named_spaces(entry)))
            elif script.is_braced and script.mark.is_tex and BRACKETED_INDEX.fullmatch(script.text):
                raise ReadError(f"`{token.text}` is not declared as a sequence with this index", script.mark.location)
            else:
                other_scripts.append(script)
        return arguments, sorted(other_scripts, key=lambda script: script.start)

    def _check_index_order(self, token: Token, scripts: list[Script]) -> None:
        """Raise if the sequence of vectors `token` has an index in each of two `scripts`, as in `x_i^{(k)}`."""
        subscript = next((script for script in scripts if script.is_subscript), None)
        for script in scripts if subscript and self._count_items(subscript.start, subscript.end) == 1 else ():
            if script.is_superscript and self.tokens[script.start].kind in ("word", "(") and script.text not in "Tt":
                raise FatalReadError(
                    f"this is ambiguous: either script of `{token.raw}` may select the coordinate; write both as "
                    f"subscripts, or add a rule such as `read {token.raw}_#1^{{(#2)}} as {token.raw}_{{#2,#1}}`",
                    script.mark.location,
                )

    def _is_index_superscript(self, script: Script) -> bool:
        """Return whether `script` indexes a sequence, as in `x^k`. In `x^T(k)` it transposes `x(k)`."""
        is_called = self.kind == "(" and not self.token.has_leading_space
        if is_called and script.text.removeprefix("-").isdigit():
            name = self.tokens[script.base_position].raw
            arguments = self.get_written_text(self.position, self.get_group_end(self.position))
            raise make_ambiguity_error(
                f"{name}{arguments}^{script.text}", f"{name}({script.text}) {arguments}", script.mark.location
            )
        if script.text == "T":
            return not is_called and bool(self.scope.get("T"))
        return script.text not in ("⊤", *_DECORATIONS)

    def parse_indices(self, script: Script, missing_count: int) -> list[Value]:
        """Return the indices in `script`, for a name that lacks `missing_count` arguments."""
        tokens = self.tokens[script.start : script.end]
        if missing_count > 1 and [token.kind for token in tokens] == ["word", "word"]:  # a_{ij}
            letters = [script._replace(start=start, end=start + 1) for start in (script.start, script.start + 1)]
            return [self.parse_script_content(letter, self.parse_expression) for letter in letters]
        if self.get_group_end(script.start) == script.end and tokens[0].kind in ("(", "["):
            script = script._replace(start=script.start + 1, end=script.end - 1)
        return self.parse_script_content(script, lambda: self.parse_list(self._parse_index))

    def _parse_coordinate_indices(self, script: Script, count: int) -> list[Value]:
        """Return the `count` indices of a coordinate in `script`. Two characters are two indices, as in `A_{12}`."""
        if count != 2 or len(script.text) != 2 or not script.text.isalnum() or self.scope.get(script.text):
            return self.parse_indices(script, count)
        entries = [self.scope.get(character) for character in script.text]
        if not all(entry or character.isdigit() for entry, character in zip(entries, script.text, strict=True)):
            return self.parse_indices(script, count)
        token = self.tokens[script.start]
        return [
            apply_entry(entry.unindexed, [], token) if entry else make_number(int(character))
            for entry, character in zip(entries, script.text, strict=True)
        ]

    def _parse_index(self) -> Value:
        """Return the index here, which may be a slice such as `1:T`."""
        value = self.parse_formula()
        if self.kind != ":":
            return value
        token = self.take_token()
        return SLICE(
            *(coerce_to_sort(end, INT, "the end of a range", token) for end in (value, self.parse_expression()))
        )

    def _check_function_power(self, token: Token, entry: ScopeEntry, scripts: list[Script]) -> None:
        """Raise if one of the `scripts` in `f^{-1}(x)` or `f^2(x)` may invert or iterate the function `entry`."""
        parameter, result = entry.declared_sort.parameters[-1], entry.declared_sort.result
        accepts_result = parameter.result == result or parameter.result == REAL and result in (INT, NAT)
        if parameter.parameters or not accepts_result:
            return
        for script in scripts:
            if script.is_superscript and script.text not in ("T", "⊤", "t", *_DECORATIONS):
                argument = self.get_written_text(self.position, self.get_group_end(self.position))
                alternative = "the inverse" if script.text == "-1" else "an iterate"
                raise FatalReadError(
                    f"this is ambiguous: it may mean `{token.raw}{argument}^{{{script.text}}}` or {alternative} of "
                    f"`{token.raw}`; write the former, or declare a name for the latter",
                    script.mark.location,
                )

    def _check_nonrandom_arguments(self, token: Token, entry: ScopeEntry, arguments: list[Value]) -> None:
        """Raise if one of the `arguments` is random or missing where the definition `entry` forbids that."""
        if entry.declared_sort.is_sigma_algebra:
            for term in map(algebra.get_term, arguments):
                if is_random(term):
                    raise ReadError(f"the index of `{token.text}` cannot be random", token.location)
                self.nonrandom_symbols |= term.symbols
        for index in entry.nonrandom_parameters:
            argument = arguments[index] if index < len(arguments) else None
            if not isinstance(argument, Term) or argument is PLACEHOLDER or is_random(argument):
                raise ReadError(
                    f"argument {index + 1} of `{token.text}` must be given and not random, as it is under `E` "
                    "or in a case split; or declare that parameter `random`",
                    token.location,
                )
            self.nonrandom_symbols |= argument.symbols

    def select_overload(self, token: Token, entry: ScopeEntry, scripts: list[Script]) -> ScopeEntry:
        """Return `entry` or its overload: the one that `token` means with `scripts` and what follows."""
        if not entry.overload:
            return entry
        if entry.declared_sort.is_indexed == entry.overload.declared_sort.is_indexed:  # two arities
            count = sum(self._count_items(script.start, script.end) for script in scripts if script.is_subscript)
            count += self._count_items(self.position + 1, self.token_count) if self.kind in ("(", "[") else 0
            shorter, longer = sorted((entry, entry.overload), key=lambda each: len(each.declared_sort.parameters))
            return longer if count > len(shorter.declared_sort.parameters) else shorter
        plain = entry.unindexed
        indexed = entry.overload if plain is entry else entry
        if any(script.is_subscript or script.is_braced and script.text.startswith(("(", "[")) for script in scripts):
            return indexed
        if plain_arity := len(plain.declared_sort.parameters):
            argument_count = self._count_items(self.position + 1, self.token_count) if self.kind == "(" else 1
            return indexed if argument_count == len(indexed.declared_sort.parameters) > plain_arity else plain
        has_index_argument = self.kind in ("(", "[") and self.is_integer_group(self.position)
        if is_vector(plain.declared_sort.result):
            has_index_script = any(script.text not in ("T", "⊤") for script in scripts)
            return indexed if has_index_argument or has_index_script else plain
        if not has_index_argument or self.token.has_leading_space:
            return plain
        if token.is_tex and token.text in GREEK_LETTERS:  # may be a step size times an iteration count
            index = self.get_written_text(self.position + 1, self.closer_positions[self.position])
            raise make_ambiguity_error(f"{token.raw}_{{{index}}}", f"{token.raw} \\cdot ({index})", token.location)
        return plain if scripts else indexed

    def _count_items(self, start: int, end: int) -> int:
        """Return the number of items that `,` and `;` separate from `start`, up to `end` or a closing bracket."""
        positions = takewhile(lambda index: index < end, self.iterate_level(start))
        return 1 + sum(self.tokens[index].kind in (",", ";") for index in positions)

    def is_integer_group(self, start: int) -> bool:
        """Return whether each declared name in the brackets that open at `start` has integer values."""
        words = (token.text for token in self.tokens[start : self.get_group_end(start)] if token.kind == "word")
        return all(entry.declared_sort.result in (NAT, INT) for entry in filter(None, map(self.scope.get, words)))

    def parse_postfix(self, value: Value) -> Value:
        """Return `value` with the scripts here applied. Of a matrix, a transpose precedes the choice of an entry."""
        scripts = self.parse_scripts()
        if is_matrix(value.sort) and any(script.is_subscript for script in scripts):
            transposes = [script for script in scripts if script.is_superscript and script.text in ("T", "⊤")]
            others = [script for script in scripts if script not in transposes]
            scripts = transposes + self._order_coordinate_scripts(algebra.get_term(value), others)
        return self.apply_scripts(value, scripts)

    def apply_scripts(self, value: Value, scripts: list[Script], is_trailing: bool = True) -> Value:
        """Return `value` under `scripts`: powers, transposes and the positive part.

        `is_trailing` says that nothing was consumed after the scripts, so that an exponent may continue here.
        """
        for script in scripts:
            mark = script.mark
            if script.text == "+" and self.tokens[script.base_position].kind in _POSITIVE_PART_ENDS:
                value = algebra.make_positive_part(value, mark)
            elif script.text == "'" and get_spaces(value.sort) and self.kind in ("word", "command", "("):
                value = algebra.transpose_value(value, mark)
            elif self._is_after_group(script) and (derivative := differentiate_primed(value, self.scope, mark)):
                value = derivative
            elif script.is_subscript and any(get_spaces(value.sort)) and script.text not in _DECORATIONS:
                value = select_coordinate(
                    value, self._parse_coordinate_indices(script, len(get_spaces(value.sort))), mark
                )
            elif script.is_subscript and script.text == "F" and self._is_matrix_inner_product(script, value):
                continue
            elif script.is_superscript and script.text in _INVERSE_TRANSPOSES and is_matrix(value.sort):
                value = algebra.transpose_value(algebra.raise_to_power(value, make_number(-1), mark), mark)
            elif not script.is_superscript or script.text in _DECORATIONS:
                noun = {"_": "subscript", "^": "superscript"}.get(mark.kind, "mark")
                raise ReadError(
                    f"{describe_value(value)} takes no {noun} `{script.text}`, and no such name is declared",
                    mark.location,
                )
            elif self._is_transpose(script, value):
                value = algebra.transpose_value(value, mark)
            elif is_trailing and self._is_open_exponent(script, scripts):
                self.position = script.start
                return algebra.raise_to_power(value, self.parse_factor(), mark)
            else:
                value = algebra.raise_to_power(value, self.parse_script_content(script, self.parse_expression), mark)
        if is_trailing and self.kind == "^":
            mark = self.take_token()
            value = algebra.raise_to_power(value, self.parse_factor(), mark)
        return value

    def _is_matrix_inner_product(self, script: Script, value: Value) -> bool:
        """Return whether `script` follows the brackets of `value`, an inner product of two matrices."""
        notion = match_notion(algebra.get_term(value))
        return self.tokens[script.base_position].kind == "⟩" and notion is not None and notion.name == "trace"

    def _is_after_group(self, script: Script) -> bool:
        """Return whether `script` is a prime after a closing bracket or a numeral. After a name it is part of that."""
        position = script.start - 1
        while self.tokens[position].kind in ("'", "^", "{"):
            position -= 1
        return script.text == "'" and self.tokens[position].kind in (")", "]", "number")

    def _is_transpose(self, script: Script, value: Value) -> bool:
        """Return whether the superscript `script` transposes `value`. A declared `t` or `T` may be an exponent."""
        match script.text:
            case "t":
                return value.sort not in SCALARS and not self.scope.get("t")
            case "T":  # an inner product is a 1 by 1 matrix
                return value.sort not in SCALARS or has_root_operator(value, "inner") and not self.scope.get("T")
        return script.text == "⊤"

    def _is_open_exponent(self, script: Script, scripts: list[Script]) -> bool:
        """Return whether `script`, one of `scripts`, may extend over what follows it, as in `a^b^c` and `2^f(x)`."""
        if script.is_braced or script.mark.is_tex:
            return False
        return self.position - script.end == sum(later.width for later in scripts if later.start > script.start)

    def parse_bracketed(self) -> Value:
        """Return the value in the brackets that open here: an inner product, a rounding, or a plain group."""
        opener = self.token
        if opener.kind == "⟨" or opener.is_tex and self._is_parenthesized_inner_product():
            left, right = self.parse_enclosed(self._parse_inner_product_sides)
            return algebra.make_inner_product(left, right, opener)
        value = self.parse_enclosed(self.parse_formula)
        if operator := {"⌊": "floor", "⌈": "ceil"}.get(opener.kind):
            return make_op(operator, coerce_to_sort(value, REAL, f"the argument of `{operator}`", opener))
        return value

    def _is_parenthesized_inner_product(self) -> bool:
        """Return whether `(u, v)` is here, other than after a name or in an equation between two pairs."""
        if not self._is_pair(self.position):
            return False
        if self.position > 0:
            return self.previous_token.kind != "word"
        end = self.get_group_end(self.position)
        return not (self.tokens[end].kind in ("=", ":=") and self._is_pair(end + 1))

    def _is_pair(self, start: int) -> bool:
        """Return whether parentheses open at `start` that hold a comma which belongs to no binder."""
        if self.tokens[start].kind != "(" or self.find_token(start + 1, ",") is None:
            return False
        return self.find_token(start + 1, "for", "forall", "exists") is None

    def _parse_inner_product_sides(self) -> tuple[Value, Value]:
        """Return the two sides of an inner product. A single bar may replace the comma."""
        separators = [index for index in self.iterate_level(self.position) if self.tokens[index].kind in ("|", ",")]
        if len(separators) == 1:
            [separator] = separators
            self.tokens[separator] = self.tokens[separator].with_kind(",")
        left = self.parse_expression()
        self.expect_token(",", "`,` in the inner product")
        return left, self.parse_expression()


def _get_named_spaces(entry: ScopeEntry) -> tuple[str, ...]:
    """Return the spaces of the values of `entry` if they have dimensions, and so coordinates."""
    return tuple(filter(None, get_spaces(entry.declared_sort.result)))


def _split_coordinates(entry: ScopeEntry, indices: list[Value]) -> tuple[list[Value], list[Value]]:
    """Return the `indices` that are arguments of `entry`, and those that select a coordinate, as in `w_{k,i}`."""
    arity = len(entry.declared_sort.parameters) if _get_named_spaces(entry) else len(indices)
    return indices[:arity], indices[arity:]
