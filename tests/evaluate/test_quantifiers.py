"""The evaluator's answers about all real numbers, against z3's."""

import random

import z3

from checker.evaluate import Evaluator, Witness
from checker.kernel.sorts import REAL
from checker.kernel.terms import make_number, make_op, make_symbol, quantify_symbols

NAMES = "xyz"


class FormulaGenerator:
    """Each method returns one random expression twice: as a kernel term, and as a z3 term."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = NAMES[: self.rng.choice([1, 2, 2, 3])]

    def draw_constant(self):
        value = self.rng.randint(-2, 2)
        return make_number(value), z3.RealVal(value)

    def draw_linear(self):
        term, z3_term = self.draw_constant()
        for name in self.names:
            coefficient, z3_coefficient = self.draw_constant()
            term, z3_term = term + coefficient * make_symbol(name, REAL), z3_term + z3_coefficient * z3.Real(name)
        return term, z3_term

    def draw_summand(self, is_piecewise):
        (a, p), (b, q), (c, r) = self.draw_linear(), self.draw_linear(), self.draw_linear()
        smooth = [(a * a, p * p)] * 4 + [(a * b, p * q), (a, p), self.draw_constant()]
        nonsmooth = [(make_op("abs", a), z3.Abs(p)), (make_op("max", a, b), z3.If(p > q, p, q))]
        nonsmooth += [(make_op("if", make_op("gt", c, 0), a * a, c * b), z3.If(r > 0, p * p, r * q))]
        return self.rng.choice(smooth + nonsmooth * 2 if is_piecewise else smooth)

    def draw_relation(self, sides, relations):
        (term, z3_term), op = sides, self.rng.choice(relations)
        return make_op(op, term, 0), getattr(z3_term, f"__{op}__")(0)

    def draw_formula(self):
        is_piecewise = self.rng.random() < 0.6
        terms, z3_terms = zip(*[self.draw_summand(is_piecewise) for _ in range(self.rng.randint(2, 3))], strict=True)
        term, z3_term = self.draw_relation(
            (make_op("add", *terms), z3.Sum(z3_terms)), ["ge"] * 4 + ["gt", "gt", "ne", "eq"]
        )
        for _ in range(self.rng.randint(0, 3) if is_piecewise else 0):
            guard, z3_guard = self.draw_relation(self.draw_linear(), ["ge", "gt", "le", "lt", "eq", "ne"])
            term, z3_term = make_op("implies", guard, term), z3.Implies(z3_guard, z3_term)
        return quantify_symbols("forall", [make_symbol(name, REAL) for name in self.names], term), z3_term


def test_decided_formulas_agree_with_z3():
    decided_counts = {True: 0, False: 0}
    for seed in range(250):
        formula, z3_term = FormulaGenerator(seed).draw_formula()
        truth = Evaluator(Witness(1, {})).compute_value(formula)
        if isinstance(truth, bool):
            solver = z3.Tactic("qfnra-nlsat").solver()
            assert solver.check(z3.Not(z3_term)) == (z3.unsat if truth else z3.sat), (seed, solver.reason_unknown())
            decided_counts[truth] += 1
    assert min(decided_counts.values()) >= 40
