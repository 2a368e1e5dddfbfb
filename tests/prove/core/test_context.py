import pytest

from checker.kernel.errors import KernelError, SizeLimitError
from tests.support.prover import make_branch, parse_formula, parse_term


@pytest.fixture
def context():
    return make_branch([], work_limit=1000).context


def test_cites_lemma_at_values(context):
    assert context.cite_lemma("exp_positive", parse_term("x + 1")).conclusion is parse_formula("exp(x + 1) > 0")


@pytest.mark.parametrize(("name", "value"), [("exp_positive", "u"), ("no_such_lemma", "x")])
def test_skips_lemma_that_does_not_fit(context, name, value):
    assert context.cite_lemma(name, parse_term(value)) is None


def test_subsearch_keeps_reserve(context):
    def spend_forever():
        while True:
            context.budget.spend(1)

    assert context.run_subsearch("loop", 0.25, spend_forever) is None
    assert context.budget.remaining == 749


def test_subsearch_catches_only_size_limits(context):
    def raise_error(error_type):
        raise error_type("message")

    assert context.run_subsearch("size", 0.5, lambda: raise_error(SizeLimitError)) is None
    with pytest.raises(KernelError):
        context.run_subsearch("bug", 0.5, lambda: raise_error(KernelError))
    assert context.budget.remaining == 1000
