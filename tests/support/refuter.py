"""Builds queries and constraints from proof text, and runs the model search on them."""

from itertools import chain, islice

from checker import refute
from checker.certificate.description import describe_witness
from checker.evaluate import Witness, confirm_witness, make_model_query
from checker.kernel.scopes import generate_obligations
from checker.prove import find_proof
from checker.refute.constraints import split_conjuncts
from checker.refute.search.system import ConstraintSystem
from checker.refute.search.tape import Tape
from checker.refute.templates.enumeration import TemplateEnumerator
from checker.solvers.budget import WorkBudget
from checker.syntax import Loader

PERCEPTRON = """
let n : nat
let w, x : nat -> vector
let u : vector
let alpha, beta : real
assume alpha > 0 and w(1) = 0
assume w(k+1) = w(k) + x(k) and <w(k), x(k)> <= 0 for k in 1..n
assume <u, x(k)> >= alpha and ||x(k)||^2 <= beta for k in 1..n
"""
DECLARATIONS = """\
let a, b, c : real
let m, n : int
let u, v, w : vector
let A : matrix
let s, t : nat -> real
let f : vector -> real
let g, h : real -> real
let C : set
"""
MAX_CANDIDATES_PER_EFFORT = 4


def parse_queries(text):
    """Returns the query of each step of the proof `text`."""
    source = Loader(()).load_text(text, "test.proof")
    assert not source.errors
    obligations = generate_obligations(source.module).obligations
    return [make_model_query(obligation) for obligation in obligations if obligation.is_step]


def parse_query(text):
    """Returns the query of the last step of the proof `text`."""
    return parse_queries(text)[-1]


def parse_formula(text):
    """Returns the formula `text`, which may use the symbols of DECLARATIONS."""
    return parse_query(f"{DECLARATIONS}step {text}").claim


def parse_constraints(*texts):
    """Returns the conjuncts of the formulas `texts`."""
    return [conjunct for text in texts for conjunct in split_conjuncts(parse_formula(text))]


def get_symbol(name):
    """Returns the symbol of DECLARATIONS that is called `name`."""
    [symbol] = [symbol for symbol in parse_query(f"{DECLARATIONS}step true").symbols if symbol.name == name]
    return symbol


def compile_tape(*texts):
    """Returns the tape of the scalar formulas `texts`."""
    return Tape(ConstraintSystem(parse_constraints(*texts)))


def iter_templates(constraints, dimensions=range(1, 9), simple_only=False, work=100_000):
    """Returns an iterator of the templates for `constraints`, with no fixed values."""
    return iter(TemplateEnumerator(constraints, Witness(1, {}), dimensions, WorkBudget(work), simple_only))


def is_certified(formula):
    derivations = (find_proof(formula, (), effort=effort).derivation for effort in (0, 1))
    return any(derivation and not derivation.proof.uses_oracle for derivation in derivations)


def find_witness(query, search=refute.find_counterexamples, efforts=refute.EFFORTS):
    """Returns the first witness of `search` for `query` whose remaining formulas are certified, or None."""
    witnesses = chain.from_iterable(islice(search(query, effort), MAX_CANDIDATES_PER_EFFORT) for effort in efforts)
    return next((witness for witness in witnesses if all(map(is_certified, confirm_witness(query, witness)))), None)


def describe_last_step(text, search=refute.find_counterexamples):
    """Returns the description of the witness that `search` finds for the last step of the proof `text`."""
    query = parse_query(text)
    return describe_witness(query, find_witness(query, search))
