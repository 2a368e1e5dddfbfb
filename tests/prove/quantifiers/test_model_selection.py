from checker.kernel.normal import normalize_term
from checker.prove.core.context import Task
from checker.prove.quantifiers.model_selection import restrict_to_sufficient_facts
from tests.support.prover import parse_formula, parse_last_step, prove_step

ASSUMPTIONS = """\
assume sign: a > 0
assume unrelated: <u, w> = a + b
assume first: ||u|| <= a ||v||
assume weak: ||u|| <= 9 a ||w|| + ||v||^2
assume second: ||v|| <= ||w||
assume definition: c = 1 / a
"""


def select_labels(claim, *known):
    step = parse_last_step(f"{ASSUMPTIONS}step {claim}")
    task = Task(normalize_term(step.formula), step.formula, step.facts, step.lemmas, step.origin.hints)
    restricted = restrict_to_sufficient_facts(task, tuple(map(parse_formula, known)))
    return restricted and [fact.origin.label for fact in restricted.facts]


def test_selects_only_needed_facts():
    assert select_labels("||u|| <= a ||w||") == ["sign", "first", "second"]


def test_keeps_hinted_fact():
    assert select_labels("||u|| <= a ||w|| by weak") == ["sign", "first", "weak", "second"]


def test_selects_nothing_for_false_goal():
    assert select_labels("||u|| <= a ||w|| - 1") is None


def test_known_sign_replaces_definition():
    assert "definition" in select_labels("c ||v|| <= c ||w||")
    assert "definition" not in select_labels("c ||v|| <= c ||w||", "c > 0")


def test_instantiates_real_variable_by_written_form():
    text = """\
assume regret: sum(f(k) t - (f(k) t)^2 for k in 1..n) <= b    for t in [-1, 1]
assume |x - y| <= {}
step sum(f(k) (x - y) - (f(k) (x - y))^2 for k in 1..n) <= b    by regret"""
    assert prove_step(parse_last_step(text.format(1)))
    assert not prove_step(parse_last_step(text.format(2)), efforts=[0])
