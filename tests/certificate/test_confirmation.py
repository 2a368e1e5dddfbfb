"""A title or the name of a space is printed only if it is true."""

import pytest

from checker.certificate.confirmation import choose_space_names, unfold_unconfirmed
from checker.kernel.sorts import INT
from checker.kernel.statements import Assume, Let, Module
from checker.kernel.terms import make_number, make_op, make_symbol
from checker.syntax import Loader, show
from checker.theories.coordinates import make_coordinate
from checker.theories.notions import make_notion
from checker.theories.spaces import Space

DIMENSION = make_symbol("d", INT)
SPACE = Space("d", DIMENSION)
VECTOR = make_symbol("x", "vector(d)")
DECLARATIONS = """
let d, k : nat
let x : vector(d)
let A : matrix(d, d)
let X, Y : random real
let F : filtration
"""


def format_unconfirmed(term, spaces=frozendict(d=SPACE)):
    return show(unfold_unconfirmed(term, spaces), "ascii", exact=True)


@pytest.mark.parametrize(
    "text",
    [
        "x[k] + A[1, k] <= ||x||_1 + ||x||_inf + ||A||_F^2 + trace(A^(-1)) + lambda_min(A)",
        "measurable(X, F(k)) and independent(X, Y | F(k))",
        "Var(X | F(k)) <= Cov(X, Y) + E[X | Y > 0]",
        "diff(||x||^2, x[k]) = 0",
    ],
)
def test_keeps_true_notion(text):
    formula = Loader(()).load_text(f"{DECLARATIONS}step ({text}) and true").module.body[-1].formula.args[0]
    assert format_unconfirmed(formula) == text


@pytest.mark.parametrize("title", ["norm_1", "trace", "measurable", "entry", "set_sum", "hessian", "unheard_of"])
def test_unfolds_forged_title(title):
    assert format_unconfirmed(make_notion(title, lambda vector: make_op("norm", vector), VECTOR)) == "||x||"


def test_unfolds_coordinate_whose_range_is_not_the_dimension():
    index = make_number(3)
    forged = make_coordinate(Space("d", make_number(7)), VECTOR, index)
    assert format_unconfirmed(forged) == "require(1 <= 3 <= 7, <x, basis(d, 3)>)"
    assert format_unconfirmed(make_coordinate(SPACE, VECTOR, index), {}).startswith("require(1 <= 3 <= d")


@pytest.mark.parametrize(
    ("spaces", "is_renamed"),
    [([SPACE], False), ([], True), ([Space("d", DIMENSION + 1)], True), ([SPACE, Space("d", make_number(2))], True)],
)
def test_renames_space_unless_its_name_is_its_dimension(spaces, is_renamed):
    module = Module("example", (Let(DIMENSION), Let(VECTOR), *(Assume(space.make_assumption()) for space in spaces)))
    assert choose_space_names(module) == ({"d": "«space 1»"} if is_renamed else {})
