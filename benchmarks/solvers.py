"""Compares stepcheck with bare z3 and cvc5 in one run, and prints the tables of docs/benchmarks.md.

stepcheck is timed as a whole command, with no cache. Each solver gets each step already encoded, with its m vectors as
lower-triangular coordinates in R^m, which is exact for every dimension; only the solving is timed.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import cvc5
import z3

from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import VECTOR
from checker.solvers.smtlib import format_numeral
from checker.syntax import Loader

ROOT = Path(__file__).parents[1]
DEFAULT_STEPS_PATH = ROOT / "tests/cases/single_steps/steps.proof"
CLASSICAL_PROOFS = [
    *(f"optimization/{name}" for name in ("gd_convex", "gronwall", "kaczmarz", "least_squares")),
    *(f"optimization/{name}" for name in ("nesterov", "proximal_point", "sgd_one_step", "subgradient")),
    *(f"online_learning/{name}" for name in ("hedge", "margin_perceptron")),
    *(f"online_learning/{name}" for name in ("online_gradient_descent", "perceptron_labels")),
]
SMT_FUNCTIONS = {"eq": "=", "ne": "distinct", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "implies": "=>"}
SMT_FUNCTIONS |= {"add": "+", "neg": "-", "mul": "*", "div": "/", "and": "and", "or": "or", "not": "not"}
VERDICTS_BY_STATUS = {"unsat": "proved", "sat": "refuted"}


class Measurement(NamedTuple):
    """One tool's verdict on each step, and its totals."""

    name: str
    verdicts: list[str]
    certified_count: int
    seconds: float


class BaselineEncoding:
    """A quantifier-free `obligation` as SMT-LIB `text`, which is unsatisfiable if the step is true.

    This is the direct encoding that a user of a bare solver would write. It does not use the product's encoder, so
    that a change to the product cannot move the baseline. A vector is encoded as a list of coordinates.
    """

    def __init__(self, obligation):
        self._commands = ["(set-logic QF_NRA)"]
        self._encodings = {}
        vector_count = 0
        for binding in obligation.bindings:
            for symbol in binding.symbols:
                if symbol.sort == VECTOR:
                    vector_count += 1
                    self._encodings[symbol] = [self._declare_constant() for _ in range(vector_count)]
                else:
                    self._encodings[symbol] = self._declare_constant()
        formulas = [self._encode_term(fact.formula) for fact in obligation.facts]
        formulas.append(f"(not {self._encode_term(obligation.formula)})")
        self.text = "\n".join([*self._commands, *(f"(assert {formula})" for formula in formulas)])

    def _declare_constant(self):
        """Declare a new real constant, and return its name."""
        name = f"x{len(self._commands)}"
        self._commands.append(f"(declare-const {name} Real)")
        return name

    def _declare_square_root(self, radicand):
        """Declare a constant for the square root of the expression `radicand`, and return its name."""
        name = self._declare_constant()
        self._commands.append(f"(assert (and (>= {name} 0.0) (= (* {name} {name}) {radicand})))")
        return name

    def _encode_inner_product(self, left, right):
        pairs = zip(self._encode_term(left), self._encode_term(right), strict=False)
        return f"(+ 0.0 0.0 {' '.join(f'(* {first} {second})' for first, second in pairs)})"

    def _encode_term(self, term):
        """Return the expression, or for a vector the list of expressions, for `term`."""
        if term not in self._encodings:
            self._encodings[term] = self._encode_operation(term)
        return self._encodings[term]

    def _encode_operation(self, term):
        """Return the encoding of `term`, which is not a symbol."""
        match term.op, *term.args:
            case ("number",):
                return format_numeral(term.data)
            case ("zero",):
                return ["0.0"]
            case "inner", left, right:
                return self._encode_inner_product(left, right)
            case "norm", vector:
                return self._declare_square_root(self._encode_inner_product(vector, vector))
            case "sqrt", radicand:
                return self._declare_square_root(self._encode_term(radicand))
            case "abs", operand:
                value = self._encode_term(operand)
                return f"(ite (>= {value} 0.0) {value} (- {value}))"
            case "min" | "max", left, right:
                operands = f"{self._encode_term(left)} {self._encode_term(right)}"
                return f"(ite ({'<' if term.op == 'min' else '>'} {operands}) {operands})"
            case "pow", base, exponent:
                if base.op == "norm" and exponent.data % 2 == 0:
                    [vector] = base.args
                    factors = [self._encode_inner_product(vector, vector)] * (exponent.data // 2)
                else:
                    factors = [self._encode_term(base)] * exponent.data
                return f"(* 1.0 1.0 {' '.join(factors)})"
        if any(argument.sort == VECTOR for argument in term.args):
            return self._encode_componentwise(term)
        return f"({SMT_FUNCTIONS[term.op]} {' '.join(map(self._encode_term, term.args))})"

    def _encode_componentwise(self, term):
        """Return the encoding of `term`, which is a linear combination or a comparison of vectors."""
        operands = [self._encode_term(argument) for argument in term.args]
        dimension = max(len(operand) for operand in operands if isinstance(operand, list))
        vectors = [operand if isinstance(operand, list) else [operand] * dimension for operand in operands]
        components = [
            f"({SMT_FUNCTIONS[term.op]} {' '.join(entries)})" for entries in zip_longest(*vectors, fillvalue="0.0")
        ]
        if term.sort == VECTOR:
            return components
        return f"({'and true' if term.op == 'eq' else 'or false'} {' '.join(components)})"


def run_z3(text):
    """Return z3's status for the SMT-LIB `text`."""
    solver = z3.SolverFor("QF_NRA")
    solver.from_string(text)
    return str(solver.check())


def run_cvc5(text):
    """Return cvc5's status for the SMT-LIB `text`."""
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "step")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    return str(solver.checkSat())


def time_solver(run_solver, text):
    """Return `run_solver(text)` and its duration in seconds."""
    start_time = time.perf_counter()
    return run_solver(text), time.perf_counter() - start_time


def time_solver_in_process(run_solver, text, timeout_seconds):
    """Return `time_solver(run_solver, text)` from a child process that is terminated after `timeout_seconds`.

    A solver can overrun its own time limit.
    """
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(time_solver, (run_solver, text)).get(timeout_seconds)
        except multiprocessing.TimeoutError:
            return "unknown", timeout_seconds


def time_stepcheck(*arguments):
    """Return the steps that `stepcheck check` reports with `arguments`, and its duration in seconds."""
    command = [sys.executable, "-m", "checker", "check", *map(str, arguments), "--no-cache", "--format", "json"]
    start_time = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start_time
    if process.returncode not in (0, 1):
        sys.exit(process.stderr + process.stdout)
    return json.loads(process.stdout)["steps"], seconds


def measure_stepcheck(name, *arguments):
    """Return the `Measurement`, called `name`, of `stepcheck check` with `arguments`."""
    steps, seconds = time_stepcheck(*arguments)
    return Measurement(name, [step["verdict"] for step in steps], sum(step["certified"] for step in steps), seconds)


def measure_solver(name, run_solver, obligations, timeout_seconds):
    """Return the `Measurement`, called `name`, of `run_solver` with `timeout_seconds` for each of `obligations`."""
    results = [time_solver_in_process(run_solver, BaselineEncoding(step).text, timeout_seconds) for step in obligations]
    verdicts = [VERDICTS_BY_STATUS.get(status, "unknown") for status, _ in results]
    return Measurement(name, verdicts, 0, sum(seconds for _, seconds in results))


def print_table(header, rows):
    """Print a Markdown table with `header` and `rows`."""
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |")
    print()


def benchmark_single_steps(path, timeout_seconds):
    """Print each tool's results on the steps in `path`. A bare solver gets `timeout_seconds` for each step."""
    obligations = generate_obligations(Loader(()).load(path).module).obligations
    steps = [obligation for obligation in obligations if obligation.is_step]
    truth_values = [not step.origin.expect for step in steps]
    measurements = [
        measure_stepcheck("stepcheck", path),
        measure_stepcheck("stepcheck, `--jobs 1`", path, "--jobs", 1),
        baseline := measure_solver(f"z3 {version('z3-solver')}", run_z3, steps, timeout_seconds),
        measure_solver(f"cvc5 {version('cvc5')}", run_cvc5, steps, timeout_seconds),
    ]
    rows = []
    for name, verdicts, certified_count, seconds in measurements:
        outcomes = list(zip(truth_values, verdicts, strict=True))
        correct_counts = [outcomes.count((True, "proved")), certified_count, outcomes.count((False, "refuted"))]
        wrong_count = outcomes.count((True, "refuted")) + outcomes.count((False, "proved"))
        rows.append([name, *correct_counts, wrong_count, f"{seconds:.1f} s", f"{seconds / baseline.seconds:.2f}"])
    proved_title = f"proved, of {truth_values.count(True)} true"
    refuted_title = f"refuted, of {truth_values.count(False)} false"
    print_table(["", proved_title, "certified", refuted_title, "wrong", "time", "time / z3's"], rows)


def benchmark_whole_proofs():
    """Print stepcheck's results on groups of files in proofs/."""
    groups = {f"`{path.relative_to(ROOT)}`": [path] for path in sorted(ROOT.glob("proofs/perceptron/*.proof"))}
    groups["twelve classical proofs"] = [ROOT / f"proofs/{name}.proof" for name in CLASSICAL_PROOFS]
    groups["all of `proofs/`"] = [ROOT / "proofs"]
    rows = []
    for name, paths in groups.items():
        steps, seconds = time_stepcheck(*paths)
        counts = [sum(step[key] for step in steps) for key in ("passed", "certified")]
        rows.append([name, len(steps), *counts, f"{seconds:.2f} s"])
    print_table(["", "links", "passed", "certified", "time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="?", type=Path, default=DEFAULT_STEPS_PATH, help="a file of one-step theorems")
    parser.add_argument("--seconds", type=float, default=5, help="a bare solver's timeout for each step")
    parser.add_argument("--steps-only", action="store_true", help="omit the whole proofs")
    arguments = parser.parse_args()
    benchmark_single_steps(arguments.steps, arguments.seconds)
    if not arguments.steps_only:
        benchmark_whole_proofs()


if __name__ == "__main__":
    main()
