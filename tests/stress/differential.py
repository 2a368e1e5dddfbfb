"""Checks stepcheck's verdicts on generated theorems against the oracle.

Run `python -m tests.stress.differential FIRST_SEED COUNT [TIMEOUT]` from the root. It exits 1 if a verdict is wrong.
"""

import json
import random
import re
import sys
from collections import Counter
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import batched

from checker import check_text
from checker.report import render_report
from tests.stress.oracle_parser import DIMENSIONED_SORTS, bind_names, parse_text
from tests.support.oracle import (
    DomainError,
    Function,
    PrecisionError,
    RandomVariable,
    approximate_sqrt,
    make_array,
    multiply_values,
)
from tests.support.random_models import draw_value, make_model
from tests.support.random_theorems import generate_theorems, is_random_sort

SEEDS_PER_FILE = 100
MAX_DRAWS = 120  # attempts to satisfy the assumptions of one step
MAX_MODELS = 20  # of the assumptions of one step
RESTART_INTERVAL = 15  # in draws
OUTCOME_WEIGHTS = [(1,), (1, 1), (1, 2), (1, 1, 3), (1, 2, 2, 4)]
FILTRATION_LENGTH = 3  # a drawn filtration is constant from this index on
BOUNDARY_TOLERANCE = Fraction(1, 10**100)
QUANTIFIED_NAMES = {"real": "t", "vector": "z"}  # the variables that laws.txt quantifies over
BREGMAN_DIVERGENCE = "f(z) - f(y) - <grad f(y), z - y>"
FOR_ALL_PAIRS = "forall y in vector: forall z in vector:"
# The parameters and the body of each built-in property, in terms of the only function `f` and set `C`.
PROPERTIES = {
    "convex": (["F"], f"{FOR_ALL_PAIRS} {BREGMAN_DIVERGENCE} >= 0"),
    "strongly_convex": (["F", "L"], f"{FOR_ALL_PAIRS} {BREGMAN_DIVERGENCE} >= L / 2 ||z - y||^2"),
    "smooth": (["F", "L"], f"{FOR_ALL_PAIRS} abs({BREGMAN_DIVERGENCE}) <= L / 2 ||z - y||^2"),
    "lipschitz": (["F", "L"], "forall y in vector: ||grad f(y)|| <= L"),
    # The last part follows from the others. It makes the samples exact, as the minors of A are among its instances.
    "psd": (["A"], f"A^T = A and {FOR_ALL_PAIRS} <y, A y> >= 0 and <y, A z>^2 <= <y, A y> <z, A z>"),
    "closed_convex": (
        ["F"],
        "forall y in vector: proj(C, y) in C and "
        "forall z in vector: z in C implies <y - proj(C, y), z - proj(C, y)> <= 0",
    ),
}
UNSIZED_SORTS = (*DIMENSIONED_SORTS, "finset")  # whose values do not show the dimension of plain vectors
COMPANION_SORTS = {"grad f": (("vector",), "vector"), "proj C": (("vector",), "vector")}


def parse_sort(declared):
    """Returns the oracle's sort for the text `declared`: a word, or a function's (parameters, result)."""
    if declared == "filtration":
        return ("nat",), "real"  # a label of the outcome's cell
    *parameters, result = re.split(r", (?!d\))| -> ", declared.removeprefix("random "))
    if result == "set":
        return ("vector",), "bool"
    return (tuple(parameters), result) if parameters else result


class ParsedTheorem:
    """The formulas of a generated `theorem` as the oracle's trees, and models for them."""

    def __init__(self, theorem):
        self.theorem, self._trees = theorem, {}
        self.sorts = {name: parse_sort(declared) for name, declared in theorem.sorts.items()} | COMPANION_SORTS
        self.definitions = {}
        for name, (parameters, text) in PROPERTIES.items():
            if name in str(theorem):
                body = parse_text(text, {"f": (("vector",), "real"), "A": "matrix", **COMPANION_SORTS})
                self._add_definition(name, (("any",) * len(parameters), "bool"), parameters, body)
        for name, (declared, text) in theorem.definitions.items():
            parameters = ["h"] if "->" in declared else []
            self._add_definition(name, parse_sort(declared), parameters, self._get_tree(text))

    def _add_definition(self, name, sort, parameters, body):
        self.sorts[name] = sort
        self.definitions[name] = bind_names(parameters, sort[0], body) if parameters else body

    def _get_tree(self, text):
        if text not in self._trees:
            self._trees[text] = parse_text(text, self.sorts, self.definitions)
        return self._trees[text]

    def _is_random(self, name):
        return is_random_sort(self.theorem.sorts.get(name, ""))

    def get_truth(self, model, text):
        """Returns True, False or "undefined" for the formula `text` in `model`; None if the oracle cannot decide."""
        model.depends_on_samples = False
        try:
            return model.is_true_at_every_outcome(self._get_tree(text))
        except DomainError:
            return "undefined"
        except PrecisionError:
            return None

    def iter_models(self, rng, assumptions):
        """Yields models of `assumptions`, drawn from `rng`. After a failure, it redraws one symbol of that formula."""
        model, model_count = None, 0
        for attempt in range(MAX_DRAWS):
            if model is None or attempt % RESTART_INTERVAL == 0:
                model = self._draw_model(rng)
            failed = next((formula for formula in assumptions if self.get_truth(model, formula) is not True), None)
            if failed is None:
                yield model
                model, model_count = None, model_count + 1
                if model_count == MAX_MODELS:
                    return
            elif names := [name for name in re.findall(r"\w+", failed) if name in self.theorem.sorts]:
                self._draw_symbol(rng, model, rng.choice(names))

    def _draw_model(self, rng):
        """Returns a model with a value from `rng` for every symbol."""
        model = make_model({}, rng.choice((1, 2)), weights=rng.choice(OUTCOME_WEIGHTS))
        if not any(map(self._is_random, self.theorem.sorts)):
            model.weights = [1]
        model.values["d"] = Fraction(model.dimension)
        for name in self.theorem.sorts:
            self._draw_symbol(rng, model, name)
        return model

    def _draw_symbol(self, rng, model, name):
        """Sets `name` in `model`. `f` is an isotropic quadratic and `C` a ball, so samples decide their properties."""
        centre, size = draw_value(rng, "vector", model.dimension), draw_value(rng, "real", 1)
        make_vector_function = partial(Function, ("vector",))

        def compute_quadratic(point):
            return size * multiply_values(point, point) / 2 + multiply_values(centre, point)

        def compute_relative_distance(point):
            return approximate_sqrt(multiply_values(point - centre, point - centre)) / (abs(size) + 1)

        def is_in_ball(point):
            return compute_relative_distance(point) < 1 + BOUNDARY_TOLERANCE

        def project_point(point):
            return centre + (point - centre) / max(compute_relative_distance(point), 1)

        if name == "f":
            model.values["f"] = make_vector_function(compute_quadratic)
            model.values["grad f"] = make_vector_function(lambda point: size * point + centre)
        elif name == "F":
            model.values["F"] = RandomVariable([_draw_history(rng) for _ in model.weights])
        elif self.sorts[name] == "finset":
            model.values[name] = frozenset(map(Fraction, rng.sample(range(4), rng.randint(0, 3))))
        elif name == "C":
            model.values["C"] = make_vector_function(is_in_ball)
            model.values["proj C"] = make_vector_function(project_point)
        elif name != "d":
            values = [draw_value(rng, self.sorts[name], model.dimension) for _ in model.weights]
            model.values[name] = RandomVariable(values) if self._is_random(name) else values[0]

    def build_reported_model(self, counterexample):
        """Returns the model that the `counterexample` of a JSON report describes."""
        counterexample = dict(counterexample)
        weights = list(map(Fraction, counterexample.pop("P(outcome)", [1])))
        partitions = {key: counterexample.pop(key) for key in list(counterexample) if key.startswith("F(")}
        outcomes = {name: value if self._is_random(name) else [value] for name, value in counterexample.items()}
        plain_values = [values for name, values in outcomes.items() if self.sorts.get(name) not in UNSIZED_SORTS]
        dimension = max((_get_dimension(value) for values in plain_values for value in values), default=1)
        model = make_model({}, dimension, weights=weights, dimensions={"d": int(counterexample.get("d", 1))})
        model.values["F"] = RandomVariable([_build_history(partitions, index + 1) for index in range(len(weights))])
        equations = {}
        for key, reported in counterexample.items():
            left_side = re.sub(r"(\w+) in C", r"C(\1)", key).replace("proj(C, ", "proj C(")
            name, *parameters = re.split(r"\(|, ", left_side.rstrip(")"))
            if self.sorts.get(name) == "finset":
                model.values[name] = frozenset(map(Fraction, re.findall(r"\d+", reported)))
            elif parameters:
                equations.setdefault(name, []).append((parameters, reported))
            else:
                values = [model.evaluate_tree(parse_text(_format_value(value), {})) for value in outcomes[key]]
                model.values[name] = RandomVariable(values) if self._is_random(name) else values[0]
        for name in equations:
            model.values[name] = self._build_function(model, self.sorts[name], equations[name])
        get_standard_samples = model.get_samples

        def get_samples(sort):
            """Returns the standard samples of `sort`, and the reported value of the claim's quantified variable."""
            variable = QUANTIFIED_NAMES.get(sort)
            reported_samples = [model.values[variable]] if variable in model.values else []
            return get_standard_samples(sort) + reported_samples

        model.get_samples = get_samples
        return model

    def _build_function(self, model, sort, equations):
        """Returns the function of `sort` in `model` that follows the first matching of `equations`, or else is zero.

        An equation is a list of parameter names or indices, and the reported value.
        """
        parameter_sorts, result_sort = sort
        default = make_array([0] * model.dimension) if result_sort == "vector" else Fraction(0)

        def apply_equations(*arguments):
            for patterns, reported in equations:
                pairs = zip(patterns, arguments, strict=True)
                if all(pattern[0].isalpha() or int(pattern) == argument for pattern, argument in pairs):
                    sorts = self.sorts | dict(zip(patterns, parameter_sorts, strict=True))
                    [body] = bind_names(patterns, parameter_sorts, parse_text(_format_value(reported), sorts)).args
                    result = model.evaluate_tree(body, arguments)
                    return result if result_sort == "bool" else default + result  # broadcasts a reported `0`
            return default

        return Function(parameter_sorts, apply_equations)


def _draw_history(rng):
    """Returns a filtration at one outcome: the label at an index has the coin flips up to that index."""
    flips = [rng.random() < 0.4 for _ in range(FILTRATION_LENGTH)]
    return Function(
        ("nat",), lambda index: Fraction(sum(flip << bit for bit, flip in enumerate(flips) if bit <= index))
    )


def _build_history(partitions, outcome):
    """Returns the filtration with the reported `partitions` at `outcome`. A key's first number is its first index."""
    starts = sorted((int((re.findall(r"\d+", key) or [0])[0]), text) for key, text in partitions.items())

    def get_label(index):
        text = [text for start, text in starts if start <= index][-1]
        cells = [list(map(int, cell.split(", "))) for cell in re.findall(r"\{([\d, ]+)\}", text)]
        return Fraction(next(min(cell) for cell in cells if outcome in cell))

    return Function(("nat",), get_label)


def _format_value(value):
    """Returns the reported `value`, a string or nested lists of strings, as one string."""
    return value if isinstance(value, str) else f"[{', '.join(map(_format_value, value))}]"


def _get_dimension(value):
    """Returns the length of the vectors in the reported `value`; 1 if it has none."""
    if isinstance(value, list):
        return len(value)
    row = re.search(r"\[([^\[\]]*)\]", value)
    return row[1].count(",") + 1 if row else 1


def check_verdict(theorem, line, step):
    """Returns "confirmed", "untested" or the fault, for the JSON `step` that reports on `line` of `theorem`."""
    rng = random.Random(line.text)
    match step["verdict"]:
        case "vacuous":
            model = next(theorem.iter_models(rng, line.assumptions), None)
            return f"the assumptions hold at {model.values}" if model else "confirmed"
        case "proved":
            return _check_proved(theorem, line, rng)
        case "refuted":
            return _check_counterexample(theorem, line, step["counterexample"], [False, "undefined"])
        case "undefined":
            return _check_counterexample(theorem, line, step["counterexample"], ["undefined"])
    return "untested"


def _check_proved(theorem, line, rng):
    """Returns the outcome of evaluating `line` of `theorem` in models of its premises, drawn from `rng`."""
    outcome = "untested"
    for model in theorem.iter_models(rng, line.premises):
        truth = theorem.get_truth(model, line.formula)
        if truth == "undefined" or (truth is False and not model.depends_on_samples):
            return f"the claim is {truth} at {model.values}"
        if truth:
            outcome = "confirmed"
    return outcome


def _check_counterexample(theorem, line, counterexample, expected_truths):
    """Returns the outcome for `counterexample`: it must satisfy the premises, and give `line` an expected truth."""
    model, outcome = theorem.build_reported_model(counterexample), "confirmed"
    for formula, expected in [*((premise, [True]) for premise in line.premises), (line.formula, expected_truths)]:
        truth = theorem.get_truth(model, formula)
        if truth is None or (truth not in expected and model.depends_on_samples):
            outcome = "untested"
        elif truth not in expected:
            return f"`{formula}` is {truth} at {counterexample}"
    return outcome


def check_generated_theorems(seeds, timeout):
    """Returns the count of each (verdict, outcome) for `seeds` at this `timeout` per step, and each fault as text."""
    theorems = [theorem for seed in seeds for theorem in generate_theorems(seed)]
    lines = [(parsed, line) for parsed in map(ParsedTheorem, theorems) for line in parsed.theorem.lines]
    text = "".join(f"{theorem}\n" for theorem in theorems)
    report = json.loads(render_report("json", check_text(text, timeout=timeout, jobs=1, cache=False)))
    counts, faults = Counter(), []

    def add_fault(location, message):
        parsed, line = lines[location["line"] - 1]
        faults.append(f"{parsed.theorem}\n# at `{line.text.strip()}`: {message}\n")

    for error in report["errors"]:
        add_fault(error, f"parse error: {error['message']}")
    for step in report["steps"]:
        outcome = check_verdict(*lines[step["line"] - 1], step)
        if "internal error" in step.get("note", ""):
            outcome = step["note"]
        if outcome not in ("confirmed", "untested"):
            add_fault(step, f"{step['verdict']}, but {outcome}")
            outcome = "faulty"
        counts[step["verdict"], outcome] += 1
    return counts, faults


def main(first_seed, seed_count, timeout=0.1):
    """Prints the faults and counts for `seed_count` seeds from `first_seed`. Returns the exit status."""
    for module_name in ("z3", "sympy", "scipy.sparse", "highspy", "clarabel", "checker.prove", "checker.refute"):
        import_module(module_name)  # once, and not again in each worker that replaces one that timed out
    total_counts, fault_count = Counter(), 0
    for seeds in batched(range(first_seed, first_seed + seed_count), SEEDS_PER_FILE, strict=False):
        counts, faults = check_generated_theorems(seeds, timeout)
        total_counts += counts
        fault_count += len(faults)
        print(*faults, f"# seeds {first_seed} to {seeds[-1]}: {fault_count} faults", sep="\n", flush=True)
    for (verdict, outcome), count in sorted(total_counts.items()):
        print(f"# {verdict}, {outcome}: {count}")
    return int(fault_count > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3]), *map(float, sys.argv[3:])))
