"""Builds obligations and branches from proof text, and runs the prover on them."""

from dataclasses import replace
from functools import cache

from checker.driver.library import load_standard_library
from checker.driver.sources import LoadedFile, SourceReader
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.replay import verify_derivation
from checker.kernel.rules import assume_formula
from checker.kernel.terms import make_op
from checker.prove import EFFORT_LEVELS, find_proof
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, Task
from checker.prove.core.saturation import saturate_round, saturate_scopes
from checker.prove.core.strategies import Strategy
from checker.prove.core.theory import TheorySet
from checker.prove.tactics.search import decompose_negated_goal

DECLARATIONS = """\
let a, b, c, x, y : real
let m, n : int
let u, v, w : vector
let A, B : matrix
let f, g : int -> real
let h : real -> real
let P : vector -> vector
"""
TEST_STRATEGY = Strategy("test", work_limit=50_000, fact_count=30, round_count=2, column_limit=120, split_depth=3)


@cache
def load_obligations(path):
    """Returns the obligations of the proof file at `path`."""
    loaded, *_ = SourceReader(load_standard_library()).read_paths([path])
    assert isinstance(loaded, LoadedFile), loaded
    return loaded.obligations


@cache
def parse_last_step(text):
    """Returns the last obligation of the proof `text`, which may use the symbols of DECLARATIONS."""
    loaded, *_ = SourceReader(load_standard_library()).read_text(DECLARATIONS + text, "test.proof")
    assert isinstance(loaded, LoadedFile), loaded
    return loaded.obligations[-1]


def parse_formula(text):
    """Returns the normal form of the formula `text`."""
    return normalize_term(parse_last_step(f"step {text}").formula)


def parse_term(text):
    """Returns the normal form of the value `text`."""
    return normalize_term(parse_last_step(f"step {text} = {text}").formula.args[0])


def prove_step(step, efforts=EFFORT_LEVELS[:2]):
    """Returns the first successful attempt at the obligation `step`, after the kernel has accepted it, or None."""
    for effort in efforts:
        attempt = find_proof(step.goal, step.facts, step.lemmas, step.origin.hints, effort)
        if attempt.derivation:
            verify_derivation(step, attempt.derivation, step.goal)
            return attempt
    return None


def make_branch(theories, *assumptions, goal=None, **strategy_options):
    """Returns a branch with only `theories`, the formulas `assumptions` and the negation of the formula `goal`."""
    step = parse_last_step(f"step {goal or '0 = 1'}")
    task = Task(normalize_term(step.formula), step.formula, lemmas=step.lemmas)
    context = ProverContext(task, replace(TEST_STRATEGY, **strategy_options))
    branch = Branch(context, TheorySet(tuple(theories)))
    branch.add_facts([assume_formula(parse_formula(text)) for text in assumptions], 1)
    if goal:
        negated_goal = assume_formula(negate_formula(task.goal))
        while negated_goal.conclusion.op == "and":
            negated_goal = decompose_negated_goal(branch, negated_goal)
        branch.add_fact(negated_goal, 0)
        branch.set_goal_literals(negated_goal)
    return branch


def saturate_branch(theories, *assumptions, goal, analytic=False, scopes=False, **strategy_options):
    """Returns the branch of `make_branch` after its first round, optionally with analytic rules and `scopes`."""
    branch = make_branch(theories, *assumptions, goal=goal, **strategy_options)
    if analytic:
        branch.enable_analytic_rules()
    saturate_round(branch, 1)
    if scopes:
        saturate_scopes(branch)
    return branch


def has_fact(branch, text):
    """Returns whether `branch` has the formula `text` as a fact. An equality may have its sides exchanged."""
    formula = parse_formula(text)
    variants = [formula]
    if formula.op == "eq":
        variants.append(normalize_term(make_op("eq", *formula.args[::-1])))
    return any(variant in branch.signs.facts for variant in variants)


def get_cited_lemmas(branch):
    """Returns the names of the library lemmas that the search on `branch` has instantiated."""
    return {lemma.theorem for lemma in branch.context.cited_lemmas.values()}
