import logging

import pytest

from checker import refute
from checker.refute.templates.template import ModelTemplate
from tests.support.refuter import PERCEPTRON, parse_query

FALSE_STEP = "let f : vector -> real\nlet x : vector\nassume convex(f)\nstep f(x) >= 0"


def collect_trace(caplog, text, effort=0):
    """Returns the messages of a search at `effort` for one counterexample to the last step of `text`."""
    with caplog.at_level(logging.DEBUG, "checker.refute"):
        next(refute.find_counterexamples(parse_query(text), effort), None)
    assert {(record.name, record.levelno) for record in caplog.records} == {("checker.refute", logging.DEBUG)}
    return [message.strip() for message in caplog.messages]


def test_logs_template_method_and_work(caplog):
    messages = collect_trace(caplog, FALSE_STEP)
    assert messages[0] == "search at effort 0 for a counterexample"
    assert "template: dimension 1, f: quadratic" in messages
    assert any(message.startswith("random search: feasible point") for message in messages)
    assert messages[-1].startswith("witness confirmed (") and messages[-1].endswith(" work units spent)")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("let x : real\nstep x^2 >= 0", "no template remains"),
        (PERCEPTRON + "step ||w(n+1)||^2 <= n beta", "the work budget is exhausted"),
    ],
)
def test_logs_why_search_stopped(caplog, text, reason):
    assert collect_trace(caplog, text)[-1].startswith(f"stopped: {reason}")


def test_logs_z3_status(caplog):
    messages = collect_trace(caplog, "let x : real\nstep x^2 >= 0", effort=1)
    assert any(message.startswith("z3: unsat") for message in messages)


def test_formats_nothing_when_disabled(monkeypatch):
    monkeypatch.setattr(ModelTemplate, "__str__", lambda _: pytest.fail("a template was formatted"))
    assert any(refute.find_counterexamples(parse_query(FALSE_STEP)))


def test_trace_option_forwards_records(write_file, run_stepcheck):
    status, output = run_stepcheck("check", write_file("false.proof", FALSE_STEP), "--trace")
    assert status == 1
    assert "template: dimension 1, f: quadratic" in output
