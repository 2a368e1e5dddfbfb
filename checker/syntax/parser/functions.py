"""Parses the built-in constants and functions. A declared name hides one, but never its LaTeX or Unicode sign.

Each `token` is the function's name or sign, after which its `scripts` have been consumed.
"""

from itertools import pairwise
from typing import override

from checker.kernel.sorts import BOOL, INT, REAL
from checker.kernel.terms import Term, make_op
from checker.syntax.builtin_functions import BUILTIN_FUNCTIONS
from checker.syntax.errors import ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import BIG_OPERATORS_BY_NAME, BRACKETS, RELATION_OPERATORS, SET_OPERATOR_KINDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import EULER_NUMBER, Value, coerce_to_sort
from checker.syntax.parser.applications import apply_to_point, make_companion, record_gradient_position
from checker.syntax.parser.big_operators import ARGUMENT_OPENERS, BigOperatorParser
from checker.syntax.parser.decorations import find_entry, iterate_fallback_names
from checker.syntax.parser.names import Script, reject_scripts
from checker.syntax.parser.notions import derivatives, finite_sets, norms
from checker.syntax.parser.notions.arrays import parse_array_literal
from checker.syntax.parser.notions.registry import READERS
from checker.theories.counting import make_binomial
from checker.theories.sets import SET

PROJECTION_NAMES = ("prod", "P", r"\mathcal{P}", "pi")  # when the subscript is a set
_INDICATOR_NAMES = ("I", r"\mathbb{I}")  # when an event follows


class FunctionParser(BigOperatorParser):
    @override
    def parse_builtin(self, token: Token, scripts: list[Script]) -> Value:
        for name in iterate_fallback_names(token.text):
            if (value := self._parse_named_builtin(token, name, scripts)) is not None:
                return value
        raise self.make_undeclared_error(token, scripts)

    @override
    def parse_literal(self) -> Value | None:
        if finite_sets.is_set_literal(self):
            return finite_sets.parse_set_operand(self)
        return parse_array_literal(self) if self.kind == "[" else None

    @override
    def parse_set_expression(self, first: Value | None = None) -> Value:
        first = first or finite_sets.parse_set_operand(self)
        return finite_sets.parse_set_operations(self, first) if self.kind in SET_OPERATOR_KINDS else first

    @override
    def parse_magnitude(self, value: Value, token: Token, is_norm: bool) -> Value:
        return norms.parse_magnitude(self, value, token, is_norm)

    def _parse_named_builtin(self, token: Token, name: str, scripts: list[Script]) -> Value | None:
        """Return the value of the built-in `name`, or None if there is none of that name that takes `scripts`."""
        is_command = token.kind == "command"
        if name == "indicator" and is_command or name in _INDICATOR_NAMES and self._has_event(scripts):
            return self._parse_indicator(token, scripts)
        if name in ("proj", "Proj", "Pi") or name in PROJECTION_NAMES and self._is_set_script(scripts):
            return self._parse_projection(token, scripts)
        if name in BIG_OPERATORS_BY_NAME or name == "Sigma" and scripts:
            return self.parse_big_operator(token, BIG_OPERATORS_BY_NAME.get(name, "sum"), scripts)
        if name in READERS and (value := READERS[name](self, token, scripts)) is not None:
            return value
        if name == "e" and all(script.text != "⊤" for script in scripts):  # `e^\top` is a vector of ones
            return self.apply_scripts(EULER_NUMBER, scripts)
        if name in ("abs", "norm"):
            reject_scripts(name, scripts)
            return self.parse_magnitude(self._parse_argument(token), token, is_norm=name == "norm")
        if name in BUILTIN_FUNCTIONS:
            return self._parse_function_call(token, name, scripts)
        if name == "frac" and is_command and not scripts:
            return self._parse_fraction(token)
        if name == "binom" and is_command and not scripts:
            arguments = [
                coerce_to_sort(self._parse_tex_argument(), INT, f"an argument of `{token.raw}`", token)
                for _ in range(2)
            ]
            return self.parse_postfix(make_binomial(*arguments))
        if name == "grad":
            return self._parse_gradient(token, scripts)
        if name == "cos" and not scripts:
            return self.parse_postfix(self._parse_cosine(token))
        if name in ("arg", "argmin", "argmax"):
            raise ReadError("`argmin` is read only as the whole right side of `x = ...` or `x in ...`", token.location)
        return None

    def _parse_function_call(self, token: Token, name: str, scripts: list[Script]) -> Value:
        """Return the value of the row `name` of BUILTIN_FUNCTIONS. `scripts` may hold a power, and a base for `log`."""
        function = BUILTIN_FUNCTIONS[name]
        start = self.position
        is_delimited = self.kind in ARGUMENT_OPENERS or token.raw == r"\sqrt"
        arguments = self._parse_call_arguments(token, len(function.parameter_sorts))
        if name in ("log", "ln") and token.is_tex and is_delimited and self.kind == "^":
            argument = self.get_written_text(start, self.position)
            power = self.get_written_text(self.position, self.get_group_end(self.position + 1))
            readings = f"({token.raw}{argument}){power}", f"{token.raw}({argument}{power})"
            raise make_ambiguity_error(*readings, token.location)
        pairs = zip(arguments, function.parameter_sorts, strict=True)
        term = function.make_term(*(coerce_to_sort(*pair, f"the argument of `{name}`", token) for pair in pairs))
        if name == "log" and scripts and scripts[0].is_subscript:
            subscript, *scripts = scripts
            base = self.parse_script_content(subscript, self.parse_expression)
            term /= make_op("log", coerce_to_sort(base, REAL, "the base of a logarithm", token))
        reject_scripts(name, [script for script in scripts if not script.text.isdigit()])
        value = self.apply_scripts(term, scripts, is_trailing=False)
        return self.parse_postfix(value) if is_delimited else value

    def _parse_call_arguments(self, token: Token, arity: int) -> list[Value]:
        """Return the `arity` arguments here. Several need brackets."""
        if arity == 1:
            return [self._parse_argument(token)]
        arguments = self.parse_enclosed(self.parse_value_list) if self.kind in ARGUMENT_OPENERS else []
        if len(arguments) != arity:
            raise ReadError(f"`{token.text}` takes {arity} arguments, not {len(arguments)}", token.location)
        return arguments

    def _parse_argument(self, token: Token) -> Value:
        """Return the one argument here, with or without brackets."""
        if token.raw == r"\sqrt" and self.kind == "[":
            raise ReadError("only square roots are known: write a power, as in `x^(1/3)`", token.location)
        if token.raw == r"\sqrt" and self.kind != "(":
            return self._parse_tex_argument()
        if self.kind in ARGUMENT_OPENERS:
            return self.parse_enclosed(self.parse_expression)
        return self.parse_bare_argument(token)

    def _parse_tex_argument(self) -> Value:
        """Return the argument of a TeX command: a group, or one character."""
        if self.kind == "{":
            return self.parse_enclosed(self.parse_expression)
        if self.kind != "word" and not (self.kind == "number" and len(self.token.text) == 1):
            raise self.make_unexpected_error("an argument in braces")
        token = self.take_token()
        return self.parse_script_content(Script(token, self.position - 1, self.position, ""), self.parse_expression)

    def _parse_fraction(self, token: Token) -> Value:
        """Return the value of `\\frac`. `\\frac{dy}{dx}` is a derivative, even if `d` is declared."""
        if derivative := derivatives.parse_leibniz_fraction(self, token):
            return derivative
        return self.parse_postfix(algebra.divide_values(self._parse_tex_argument(), self._parse_tex_argument(), token))

    def _has_event(self, scripts: list[Script]) -> bool:
        """Return whether the first of the `scripts`, or else the group here, holds a relation or a defined event."""
        if scripts:
            start, end = scripts[0].start, scripts[0].end
        else:
            start, end = self.position, self.get_group_end(self.position)
        for index in (start, start + 1):
            entry = self.scope.get(self.tokens[index].text) if index < end else None
            if entry and entry.declared_sort.result == BOOL:
                return True
        return any(token.kind in (*RELATION_OPERATORS, "in", "notin") for token in self.tokens[start + 1 : end])

    def _parse_indicator(self, token: Token, scripts: list[Script]) -> Value:
        """Return 1 where the event in `scripts`, or in the brackets here, holds, and 0 elsewhere."""
        if len(scripts) > 1 or not self._has_event(scripts):
            raise ReadError("an indicator needs its event, as in `\\mathbb{1}[a > 0]`", token.location)
        if scripts:
            return make_op("if", self.parse_script_content(scripts[0], self.parse_condition), 1, 0)
        return make_op("if", self.parse_enclosed(self.parse_condition), 1, 0)

    def _parse_gradient(self, token: Token, scripts: list[Script]) -> Value:
        """Return the gradient of the function here, at its arguments. `scripts` transpose it or name its variable."""
        if len(scripts) == 1 and scripts[0].is_superscript and scripts[0].text in ("T", "⊤"):
            return algebra.transpose_value(derivatives.parse_function_derivative(self, token), token)
        if self._is_gradient_variable(scripts):
            return derivatives.parse_function_derivative(self, token)
        return derivatives.parse_operator(self, token, scripts)

    def _is_gradient_variable(self, scripts: list[Script]) -> bool:
        """Return whether `scripts` is a subscript that names the vector argument of the declared function here.

        `\\nabla_x f(x_k)` is the gradient at x_k, but `\\nabla_x f(A x)` is not the gradient at A x.
        """
        if len(scripts) != 1 or not scripts[0].is_subscript:
            return False
        start = self.position
        try:
            entry = derivatives.find_function(self)
            self.accept_token("word")
            self.parse_scripts()
            if self.kind != "(" or not entry or not entry.has_gradient:
                return False
            separators = [at for at in self.iterate_level(self.position + 1) if self.tokens[at].kind in (",", ";")]
            bounds = [self.position, *separators, self.closer_positions[self.position]]
            first_position = len(entry.declared_sort.parameters) - len(separators) - 1
            positions = []
            for position, (before, after) in enumerate(pairwise(bounds), first_position):
                self.position = before + 2
                self.parse_scripts()
                is_named = self.tokens[before + 1].text == scripts[0].text and self.position == after
                if is_named and position in entry.vector_positions:
                    positions.append(position)
            if len(positions) == 1:
                record_gradient_position(self.scope, entry.term, positions[0], scripts[0].mark)
            return len(positions) == 1
        finally:
            self.position = start

    def _is_set_script(self, scripts: list[Script]) -> bool:
        """Return whether `scripts` is one script that names a set."""
        entry = find_entry(self.scope, scripts[0].text) if len(scripts) == 1 else None
        return entry is not None and bool(algebra.get_member_sort(entry.declared_sort.kernel_sort))

    def _parse_projection(self, token: Token, scripts: list[Script]) -> Value:
        """Return the value of `proj(C, x)` or `\\Pi_C(x)`."""
        subscripts = [script for script in scripts if script.is_subscript]
        arguments = [self.parse_script_content(subscript, self.parse_expression) for subscript in subscripts]
        if self.kind in BRACKETS:
            arguments += self.parse_enclosed(self.parse_value_list)
        if len(arguments) != 2 or subscripts != scripts:
            raise ReadError("a projection is written `proj(C, x)` or `\\Pi_C(x)`", token.location)
        region, point = arguments
        member_sort = algebra.get_member_sort(region.sort)
        target = coerce_to_sort(region, region.sort if member_sort else SET, "the target of a projection", token)
        vector = coerce_to_sort(point, str(member_sort), "a projected point", token)
        return self.parse_postfix(apply_to_point(make_companion(target, token), vector))

    def _parse_cosine(self, token: Token) -> Term:
        """Return the cosine of the angle between the two vectors here, with or without `\\angle` before them."""
        if self.kind in ARGUMENT_OPENERS and self.tokens[self.position + 1].text == "angle":
            return self.parse_enclosed(lambda: self._parse_cosine(token))
        if self.token.text == "angle":
            self.position += 1
        arguments = self.parse_enclosed(self.parse_value_list) if self.kind in (*ARGUMENT_OPENERS, "⟨") else []
        if len(arguments) != 2:
            raise ReadError("`cos` is known only of the angle between two vectors: write `cos(a, b)`", token.location)
        first, second = (algebra.coerce_to_vector(side, "each argument of `cos`", token) for side in arguments)
        inner_product = algebra.make_inner_product(first, second, token)
        left, right = inner_product.args
        return inner_product / (make_op("norm", left) * make_op("norm", right))
