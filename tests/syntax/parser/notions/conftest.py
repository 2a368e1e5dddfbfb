import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader


class Reader:
    """Reads statements after `declarations`."""

    def __init__(self, declarations):
        self.declarations = declarations

    def load_source(self, text):
        return Loader().load_text(f"{self.declarations}\n{text}")

    def get_steps(self, text):
        """Return the obligations of the steps in `text`, which must have no error."""
        source = self.load_source(text)
        assert not source.errors, source.errors[0].message
        return [obligation for obligation in generate_obligations(source.module).obligations if obligation.is_step]

    def parse_formula(self, formula, statements=""):
        return self.get_steps(f"{statements}\nstep {formula}")[-1].formula

    def have_same_meaning(self, first, second, statements=""):
        return len({normalize_term(self.parse_formula(formula, statements)) for formula in (first, second)}) == 1

    def get_error_message(self, text):
        """Return the message of the one error in `text`, which must be on its last line."""
        source = self.load_source(text)
        assert [error.line for error in source.errors] == [source.text.count("\n") + 1], source.errors
        return source.errors[0].message


@pytest.fixture
def notation(request):
    """A reader for the DECLARATIONS of the test module."""
    return Reader(request.module.DECLARATIONS)
