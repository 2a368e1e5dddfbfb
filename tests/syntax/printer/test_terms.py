from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.kernel.normal import normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import BOOL, INT, MATRIX, REAL, VECTOR, Arrow
from checker.kernel.terms import (
    IDENTITY,
    ZERO_VECTOR,
    Signature,
    abstract_symbols,
    iter_subterms,
    make_between,
    make_number,
    make_op,
    make_symbol,
    make_term,
    quantify_symbols,
)
from checker.syntax import show
from checker.theories.probability import OUTCOME, make_almost_sure, make_expectation

ALL_SYMBOLS_FORMULA = (
    r"a + b + c + L + eta + alpha + w_0 + theta^* + \bar y + strongly_small + n + m + T + r + V(n) + s(n) + p(n, m)"
    r" + f(x + y + z + u^* + \mathbf{v} + \hat{mu} + w(n) + A B grad f(x) + grad h(n, x) + proj(C, x) + proj(K(n), x))"
    " + h(n, g(n)) + X = 0 and x in C and x in K(n)"
)


class TermGenerator:
    """Random well-sorted terms over the fixture's symbols."""

    def __init__(self, random, pool):
        self.random, self.pool, self.bound_variables, self.allows_random = random, pool, [], False

    def make_term(self, sort, depth):
        choose = self.random.choice
        if sort == REAL and self.random.random() < 0.15:
            sort = INT
        functions = [term for term in self.pool if isinstance(term.sort, Arrow) and term.sort.result == sort]
        functions = [term for term in functions if self.allows_random or term.op == "lambda" or term.name not in "Xg"]
        if sort == BOOL:
            return self.make_formula(depth, functions)
        if depth <= 0 or self.random.random() < 0.1:
            constants = {
                INT: [make_number(0), make_number(1), make_number(12)],
                REAL: [make_number(Fraction(5, 4))],
                VECTOR: [ZERO_VECTOR],
                MATRIX: [IDENTITY],
            }
            return choose(
                [term for term in self.pool + self.bound_variables * 3 if term.sort == sort] + constants[sort]
            )

        def make_operand(other=sort):
            return self.make_term(other, depth - 1)

        scalar = INT if sort == INT else REAL
        builders = [
            lambda: make_op("add", make_operand(), make_operand(), -make_operand()),
            lambda: make_operand() + make_operand(),
            lambda: -make_operand(),
            lambda: make_operand(scalar) * make_operand(),
            lambda: make_op("mul", make_operand(scalar), make_operand(scalar), make_operand()),
            lambda: make_op("if", self.make_comparison(depth - 1), make_operand(), make_operand()),
            lambda: self.make_big_operator("sum", sort, depth),
            *[lambda: self.make_application(choose(functions), depth)] * (2 * bool(functions)),
        ]
        builders += {
            INT: [lambda: make_op(choose(["floor", "ceil"]), make_operand(REAL))],
            REAL: [
                lambda: make_operand() / make_operand(),
                lambda: make_op("pow", make_operand(), make_operand()),
                lambda: make_op("pow", make_operand(), 2),
                lambda: make_op(choose(["sqrt", "exp", "log", "abs", "abs"]), make_operand()),
                lambda: make_op("mul", make_op("abs", make_operand()), make_operand(), make_op("abs", make_operand())),
                lambda: make_op(choose(["min", "max"]), make_operand(), make_operand()),
                lambda: make_op("inner", make_operand(VECTOR), make_operand(VECTOR)),
                lambda: make_op("norm", make_operand(VECTOR)),
                lambda: self.make_big_operator(choose(["prod", "least", "greatest"]), sort, depth),
                lambda: self.make_mean(depth),
            ],
            VECTOR: [
                lambda: make_operand(MATRIX) * make_operand(),
                lambda: make_operand() / make_operand(REAL),
                lambda: make_operand() * make_operand(REAL),
            ],
            MATRIX: [lambda: make_operand() * make_operand(), lambda: make_op("transpose", make_operand())],
        }[sort]
        return choose(builders)()

    def make_application(self, function, depth):
        random = function.op == "symbol" and function.name in "Xg"
        sorts = function.sort.parameters[: -1 if random else None]
        return function(*(self.make_term(INT if s == "nat" else s, depth - 1) for s in sorts), *[OUTCOME] * random)

    def make_under_binder(self, sort, body):
        """Return a variable of `sort`, whose name may shadow another, and the result of `body` for it."""
        variable = make_symbol(
            f"{self.random.choice(['k', 'n', 'x', 'V', 'beta'])}#{len(self.bound_variables) + 2}", sort
        )
        self.bound_variables.append(variable)
        found = body(variable)
        return self.bound_variables.pop(), found

    def make_big_operator(self, op, sort, depth):
        ends = self.make_term(INT, depth - 2), self.make_term(INT, depth - 2)
        index, body = self.make_under_binder(INT, lambda _: self.make_term(sort, depth - 1))
        return make_op(op, *ends, abstract_symbols([index], body))

    def make_mean(self, depth):
        outer, self.allows_random = self.allows_random, True
        body, self.allows_random = self.make_term(REAL, depth - 1), outer
        return make_expectation(body) if OUTCOME in body.symbols else body

    def make_comparison(self, depth):
        return make_op(self.random.choice(RELATIONS), self.make_term(REAL, depth), self.make_term(REAL, depth))

    def make_formula(self, depth, functions):
        choose = self.random.choice

        def make_subformula():
            return self.make_term(BOOL, depth - 1)

        def make_quantified(op):
            sort, lo, hi = choose([INT, INT, REAL, VECTOR]), self.make_term(INT, 1), self.make_term(INT, 1)
            link = "implies" if op == "forall" else "and"
            variable, body = self.make_under_binder(
                sort,
                lambda v: (
                    make_op(link, make_between(lo, v, hi), make_subformula()) if sort == INT else make_subformula()
                ),
            )
            return quantify_symbols(op, [variable], body)

        builders = [
            lambda: self.make_comparison(depth),
            lambda: self.make_comparison(depth),
            lambda: make_op(
                choose(["eq", "ne"]), *(self.make_term(sort, depth) for sort in [choose([VECTOR, MATRIX])] * 2)
            ),
            lambda: self.make_application(choose(functions), depth),
            lambda: make_op(choose(["and", "or", "implies", "iff"]), make_subformula(), make_subformula()),
            lambda: make_op("not", make_subformula()),
            lambda: make_quantified(choose(["forall", "exists"])),
        ]
        return choose(builders[: 4 if depth < 2 else None])()

    def make_statement(self):
        if self.random.random() < 0.9:
            return self.make_term(BOOL, 3)
        self.allows_random = True
        formula = self.make_comparison(3)
        return make_almost_sure(formula) if OUTCOME in formula.symbols else formula


def erase_bound_names(term):
    """Return `term` without the names of its bound variables."""
    data = Signature(term.data.sorts, (), term.data.title) if term.op == "lambda" else term.data
    return make_term(term.op, tuple(map(erase_bound_names, term.args)), data)


@pytest.fixture(scope="module")
def pool(reader):
    found = iter_subterms(reader.parse_formula(ALL_SYMBOLS_FORMULA))
    return [
        term for term in found if term.op == "symbol" and term.name[0] != "#" or term.op == "lambda" and term.data.title
    ]


@pytest.mark.parametrize("spelling", ["ascii", "unicode", "latex"])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32))
def test_printed_term_parses_back(reader, pool, spelling, seed):
    term = TermGenerator(Random(seed), pool).make_statement()
    text = show(term, spelling)
    assert erase_bound_names(reader.parse_formula(text)) is erase_bound_names(term), text


@pytest.mark.parametrize(
    ("text", "ascii_", "unicode", "latex"),
    [
        ("a/2 ||x||^2 <= alpha", None, "a/2 ‖x‖² ≤ α", r"\frac{a}{2} \, \lVert x \rVert^{2} \le \alpha"),
        ("0 <= a < 0.5", None, "0 ≤ a < 0.5", r"0 \le a < 0.5"),
        ("smooth(f, L)", None, None, r"\mathrm{smooth}(f, L)"),
        ("E[g(n)] = grad f(x)", None, "𝔼[g(n)] = ∇f(x)", r"\mathbb{E}\left[g(n)\right] = \nabla f(x)"),
        ("forall u, v in C: u != v", None, "∀ u, v ∈ C: u ≠ v", r"\forall u, v \in C :\; u \neq v"),
    ],
)
def test_prints_each_spelling(reader, text, ascii_, unicode, latex):
    term = reader.parse_formula(text)
    assert [show(term, s) for s in ("ascii", "unicode", "latex")] == [ascii_ or text, unicode or text, latex]


@pytest.mark.parametrize(
    ("text", "printed"),
    [("a - b - b", "a − 2 b"), ("a a", "a²"), ("a (1/b)", "a/b"), ("-<x, x>/2", "−‖x‖²/2"), ("-1/3", "−1/3")],
)
def test_prettifies_normal_forms(reader, text, printed):
    assert show(normalize_term(reader.parse_formula(f"{text} = c").args[0])) == printed


def test_unfolds_definitions_on_request(reader):
    term = reader.parse_formula("V(n + 1) <= 2 r")
    assert show(term, "ascii") == "V(n + 1) <= 2 r"
    assert show(term, "ascii", unfold=True) == "||w(n + 1) - x||^2 <= 2 (a + b)"
