import pytest

from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader

DECLARATIONS = r"""
let a, b, c, L, eta, alpha, w_0, theta^*, \bar y, strongly_small : real
let n, m, T : nat
let x, y, z, u^*, \mathbf{v}, \hat{mu} : vector
let w : nat -> vector
let s : nat -> real
let p : nat, nat -> real
let f : vector -> real
let h : nat, vector -> real
let A, B : matrix
let C : set
let K : nat -> set
let X : random real
let g : nat -> random vector
define V(k : nat) = ||w(k) - x||^2
define r = a + b
"""


class StatementReader:
    """Reads statements after DECLARATIONS."""

    first_line = DECLARATIONS.count("\n") + 1

    def load_source(self, text):
        return Loader().load_text(DECLARATIONS + text)

    def get_links(self, text):
        """Return the obligations of the steps in `text`, which must have no error."""
        source = self.load_source(text)
        assert not source.errors, source.errors[0].message
        return [obligation for obligation in generate_obligations(source.module).obligations if obligation.is_step]

    def parse_formula(self, text):
        """Return the formula `text` as one term, even if it is a chain."""
        (link,) = self.get_links(f"step ({text}) and true")
        formula, _ = link.formula.args
        return formula

    def get_first_error(self, text):
        errors = self.load_source(text).errors
        assert errors, f"{text} was accepted"
        return errors[0]


@pytest.fixture(scope="session")
def reader():
    return StatementReader()
