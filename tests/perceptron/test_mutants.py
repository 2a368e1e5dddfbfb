"""No false variant of the two proofs is proved. What is false is decided by exact values, with no prover."""

from dataclasses import replace
from functools import cache
from itertools import chain

import pytest

from checker import refute
from checker.driver.library import load_standard_library
from checker.evaluate import UndefinedError, confirm_witness, evaluate_term, make_model_query
from checker.kernel.operators import RELATIONS
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import make_op, make_term
from checker.perceptron.bounds import BOUND_THEOREMS, get_proof_path
from checker.perceptron.runs import ALGORITHMS
from checker.prove import find_proof
from checker.refute.runs import RunSearch
from checker.syntax import Loader, show

EFFORT = 0
SOURCES = {
    name: Loader(load_standard_library().modules).load(get_proof_path(name))
    for name in (*BOUND_THEOREMS, "augmentation")
}
RUNS = {name: run for source in SOURCES.values() for name, run in source.runs.items()}
STEPS = [o for source in SOURCES.values() for o in generate_obligations(source.module).obligations if o.is_step]
BOUNDS = [o for o in STEPS if o.theorem in BOUND_THEOREMS and o.origin.label in ("(11)", "bound")]
# The distance bound is_true_at for a separator of any length; only `from_zero` needs the unit.
FROM_ZERO = next(o for o in STEPS if o.origin.label == "from_zero")
REQUIRED_ASSUMPTIONS = [
    (FROM_ZERO if fact.origin.label == "unit" else step, fact)
    for step in BOUNDS
    for fact in step.facts
    if fact.kind == "assumption"
]


def mutate_relation(formula, mutate):
    """Returns the copies of `formula` in which `mutate` replaces the last asserted relation."""
    if formula.op in RELATIONS:
        return mutate(formula.op, *formula.args)
    *kept, last = formula.args
    return [make_term(formula.op, (*kept, changed), formula.data) for changed in mutate_relation(last, mutate)]


def generate_sign_flips(term):
    if term.op == "add":
        yield from (
            make_term("add", (*term.args[:i], -a, *term.args[i + 1 :])) for i, a in reversed([*enumerate(term.args)])
        )
    yield -term


def flip_relation(op, left, right):
    if op == "ne":
        return [make_op("eq", left, right)]
    signs = [make_op(op, left, r) for r in generate_sign_flips(right)] + [
        make_op(op, x, right) for x in generate_sign_flips(left)
    ]
    return [*signs, make_op(op, right, left)]


def tighten_relation(op, left, right):
    """Returns stronger versions of the relation `left` `op` `right`, the weakest first."""
    if left.sort not in SCALARS:
        return [make_op("gt", make_op("norm", left - right), 1) if op == "ne" else make_op(op, left, right * 2)]
    strict = {"le": "lt", "ge": "gt"}.get(op, op)
    offset = 1 if op in ("ge", "gt") else -1
    return [make_op(strict, left, right), make_op(op, left, right + offset), make_op(op, left, right + 10 * offset)]


@cache
def get_run_search(theorem):
    run = RUNS[theorem]
    return RunSearch(ALGORITHMS, run.algorithm, run.options, run.bindings)


def find_counterexample(question, theorem=None):
    if theorem in RUNS:
        witnesses = (found.witness for found in get_run_search(theorem).find_violations(question))
    else:
        witnesses = chain(refute.find_counterexamples(question), refute.find_undefined_witnesses(question))
    return next((witness for witness in witnesses if not confirm_witness(question, witness)), None)


def is_true_at(formula, witness):
    try:
        return evaluate_term(formula, witness)
    except UndefinedError:
        return False


@pytest.mark.parametrize("mutate", [flip_relation, tighten_relation])
@pytest.mark.parametrize("step", STEPS, ids=lambda o: f"{o.theorem}:{o.origin.line}.{o.origin.link}")
def test_false_step_is_not_proved(step, mutate):
    mutants = (replace(step, formula=formula) for formula in mutate_relation(step.formula, mutate))
    mutant = next(
        m for m in mutants if m.formula is not step.formula and find_counterexample(make_model_query(m), step.theorem)
    )
    assert not find_proof(mutant.goal, step.facts, step.lemmas, step.origin.hints, EFFORT).derivation, show(
        mutant.formula
    )


@pytest.mark.parametrize(("step", "dropped"), REQUIRED_ASSUMPTIONS, ids=lambda x: x.origin.label)
def test_bound_is_not_proved_without_assumption(step, dropped):
    weakened = replace(step, facts=tuple(fact for fact in step.facts if fact is not dropped))
    witness = find_counterexample(make_model_query(weakened))
    assert witness, "the assumption is not needed"
    # The prover gets every earlier step that holds at these values: the most that it could soundly have.
    surviving = [fact for fact in weakened.facts if is_true_at(fact.formula, witness)]
    assert not find_proof(step.goal, surviving, step.lemmas, step.origin.hints, EFFORT).derivation


@pytest.mark.parametrize("step", BOUNDS, ids=lambda o: o.theorem)
def test_same_effort_proves_true_bound(step):
    assert find_proof(step.goal, step.facts, step.lemmas, step.origin.hints, EFFORT).derivation
