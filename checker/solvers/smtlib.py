"""The SMT-LIB encoder. z3 parses text much faster than its Python classes build terms.

Generated names depend only on the order of the calls, because variable names affect z3's run time and its models.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from checker.kernel.sorts import BOOL, INT
from checker.kernel.terms import Rational, Term, iter_subterms

MAX_EXPONENT = 64  # of the numerator and the denominator of an exponent, since powers are written as products

_FUNCTIONS = frozendict(
    {
        "add": "+",
        "mul": "*",
        "neg": "-",
        "eq": "=",
        "ne": "distinct",
        "lt": "<",
        "le": "<=",
        "gt": ">",
        "ge": ">=",
        "and": "and",
        "or": "or",
        "not": "not",
        "if": "ite",
    }
)
_MACROS = frozendict(
    abs="(ite (>= {0} 0.0) {0} (- {0}))",
    min="(ite (<= {0} {1}) {0} {1})",
    max="(ite (>= {0} {1}) {0} {1})",
    true="true",
    false="false",
)
# Operators whose result is an auxiliary constant, with the assertion that constrains it. Division by 0 gives 0.
_RESULT_CONSTRAINTS = frozendict(
    sqrt="(and (>= {result} 0.0) (or (< {0} 0.0) (= (* {result} {result}) {0})))",
    div="(or (and (= {1} 0.0) (= {result} 0.0)) (and (distinct {1} 0.0) (= (* {result} {1}) {0})))",
    floor="(and (<= {result} {0}) (< {0} (+ {result} 1.0)))",
    ceil="(and (>= {result} {0}) (> {0} (- {result} 1.0)))",
)


def format_numeral(value: Rational) -> str:
    """Return `value` as an SMT-LIB expression of sort Real."""
    magnitude = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        magnitude = f"(/ {magnitude} {value.denominator}.0)"
    return f"(- {magnitude})" if value < 0 else magnitude


def is_algebraic(formulas: Sequence[Term]) -> bool:
    """Return whether the scalar `formulas` have no exp, no log, and no power that `Script` cannot encode."""
    return not any(
        term.op in ("exp", "log") or (term.op == "pow" and not _is_small_numeral(term.args[1]))
        for term in iter_subterms(*formulas)
    )


def is_linear(formulas: Sequence[Term]) -> bool:
    """Return whether `formulas` have no root, power or quotient, and no product of two non-constant factors."""
    return not any(
        term.op in ("sqrt", "pow", "div") or (term.op == "mul" and sum(1 for arg in term.args if arg.symbols) > 1)
        for term in iter_subterms(*formulas)
    )


def _is_small_numeral(term: Term) -> bool:
    return term.op == "number" and max(abs(term.data.numerator), term.data.denominator) <= MAX_EXPONENT


def _format_application(function: str, arguments: Iterable[str]) -> str:
    return f"({function} {' '.join(arguments)})"


class Script:
    """Declarations and assertions of quantifier-free arithmetic.

    Every expression is Real or Bool: integer constants are cast, so that `/` is never integer division.
    `constant_names` has every declared name, and `symbol_names` maps each encoded symbol to one of them.
    """

    def __init__(self) -> None:
        self.symbol_names: dict[Term, str] = {}
        self.constant_names: set[str] = set()
        self.has_integers = False
        self._commands: list[str] = []
        self._expressions: dict[Term, str] = {}

    @property
    def text(self) -> str:
        return "\n".join(self._commands)

    def declare_constant(self, name: str, is_integer: bool = False) -> str:
        """Declare the constant `name`, and return its value as an expression of sort Real."""
        self.constant_names.add(name)
        self.has_integers |= is_integer
        self._commands.append(f"(declare-const {name} {'Int' if is_integer else 'Real'})")
        return f"(to_real {name})" if is_integer else name

    def declare_symbol(self, symbol: Term, name: str) -> str:
        """Declare the scalar `symbol` as the constant `name`, and return its expression.

        `assert_formula` declares the remaining symbols as x0, x1 and so on, with gaps.
        """
        self.symbol_names[symbol] = name
        self._expressions[symbol] = self.declare_constant(name, symbol.sort == INT)
        return self._expressions[symbol]

    def assert_formula(self, formula: Term) -> None:
        """Assert `formula`, which has only scalar symbols, no binder, and satisfies `is_algebraic`."""
        self._assert_expression(self._encode_term(formula))

    def assert_nonnegative(self, name: str) -> None:
        """Assert that the real constant `name` is at least 0."""
        self._assert_expression(f"(>= {name} 0.0)")

    def assert_linear(self, terms: Iterable[tuple[Rational, str]], relation: str, bound: Rational) -> None:
        """Assert that the sum of `terms`, pairs of a coefficient and a constant's name, has `relation` to `bound`."""
        products = [f"(* {format_numeral(coefficient)} {name})" for coefficient, name in terms]
        total = _format_application("+", ["0.0", *products])
        self._assert_expression(_format_application(_FUNCTIONS[relation], [total, format_numeral(bound)]))

    def _assert_expression(self, expression: str) -> None:
        self._commands.append(f"(assert {expression})")

    def _generate_name(self, prefix: str) -> str:
        return f"{prefix}{len(self._commands)}"

    def _encode_term(self, term: Term) -> str:
        """Return a short expression for `term`. A shared subterm is encoded once."""
        if term not in self._expressions:
            if term.op == "number":
                self._expressions[term] = format_numeral(term.data)
            elif term.op == "symbol":
                self.declare_symbol(term, self._generate_name("x"))
            else:
                self._expressions[term] = self._encode_operation(term)
        return self._expressions[term]

    def _encode_operation(self, term: Term) -> str:
        """Define or declare a name for the compound `term`, and return the expression that refers to it."""
        arguments = [self._encode_term(argument) for argument in term.args]
        if term.op == "pow":
            definition = self._encode_power(*term.args)
        elif term.op == "div" and term.args[1].op == "number" and term.args[1].data != 0:
            definition = _format_application("/", arguments)
        elif term.op in _RESULT_CONSTRAINTS:
            result = self.declare_constant(self._generate_name("x"), term.sort == INT)
            self._assert_expression(_RESULT_CONSTRAINTS[term.op].format(*arguments, result=result))
            return result
        elif term.op in _MACROS:
            definition = _MACROS[term.op].format(*arguments)
        elif term.op in _FUNCTIONS:
            definition = _format_application(_FUNCTIONS[term.op], arguments)
        else:
            raise ValueError(f"the operator `{term.op}` has no SMT-LIB encoding")
        name = self._generate_name("t")
        self._commands.append(f"(define-fun {name} () {'Bool' if term.sort == BOOL else 'Real'} {definition})")
        return name

    def _encode_power(self, base: Term, exponent: Term) -> str:
        """Return `base` to the numeral `exponent` as a product. A root of a non-positive base is unconstrained."""
        value = Fraction(exponent.data)
        factor = self._encode_term(base / base / base if value < 0 else base)
        if value.denominator > 1:
            root = self.declare_constant(self._generate_name("x"))
            power = _format_application("*", [root] * value.denominator)
            self._assert_expression(f"(or (<= {factor} 0.0) (and (> {root} 0.0) (= {power} {factor})))")
            factor = root
        return _format_application("*", ["1.0", "1.0", *[factor] * abs(value.numerator)])
