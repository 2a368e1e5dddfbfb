from itertools import islice
from random import Random

import pytest

from checker.evaluate import evaluate_term, make_witness
from checker.kernel.errors import RuleError
from checker.kernel.sorts import REAL, VECTOR
from checker.refute.templates.assembly import assemble_witness
from checker.refute.templates.cells import collect_cells, is_breakpoint, make_cell, make_family_lambda
from checker.refute.templates.families import Family
from checker.refute.templates.grounding import ground_constraints
from checker.refute.templates.quantifiers import remove_quantifiers
from checker.solvers.budget import WorkBudget
from tests.support.refuter import get_symbol, iter_templates, parse_constraints, parse_formula, parse_query


@pytest.mark.parametrize(
    "text",
    [
        "<u, A v> > ||u||^2",
        "n >= 2 and sum(s(k) for k in 1..n) > prod(t(k) for k in 1..n)",
        "f(u) > <grad f(v), u> + 1",
        "g(a) > g(b) + h(g(a))",
    ],
)
def test_assembled_witness_agrees_with_ground_constraints(text):
    constraints = parse_constraints(text)
    random, outcomes = Random(0), set()
    for template in islice(iter_templates(constraints), 6):
        grounded = ground_constraints(constraints, template, WorkBudget(100_000))
        for _ in range(20):
            solution = {cell: random.randint(-3, 3) for cell in collect_cells(grounded)}
            is_solution = all(evaluate_term(formula, make_witness(1, solution)) for formula in grounded)
            outcomes.add(is_solution)
            if is_solution:
                witness = assemble_witness(template, solution)
                assert all(evaluate_term(constraint, witness) for constraint in constraints)
    assert outcomes == {False, True}


def test_table_has_equal_values_at_equal_arguments():
    constraints = parse_constraints("g(a) > g(b)")
    template = next(template for template in iter_templates(constraints) if Family.TABLE in template.families.values())
    inequality, congruence = ground_constraints(constraints, template, WorkBudget(100_000))
    left, right = inequality.args
    solution = dict.fromkeys(collect_cells([inequality]), 0) | {left: 1, right: 0}
    assert evaluate_term(inequality, make_witness(1, solution))
    assert not evaluate_term(congruence, make_witness(1, solution))


def test_false_constraint_excludes_template():
    constraints = parse_constraints("a > 0", "1 > 2")
    assert ground_constraints(constraints, next(iter_templates(constraints)), WorkBudget(100_000)) is None


def test_memoised_grounding_costs_same_work():
    constraints = parse_constraints("<u, v> > 12345")
    budgets = [WorkBudget(100_000), WorkBudget(100_000)]
    for budget in budgets:
        ground_constraints(constraints, next(iter_templates(constraints)), budget)
    assert budgets[0].spent == budgets[1].spent > 0


def test_negation_moves_into_comparisons():
    assert remove_quantifiers(parse_formula("a < 1 and not b = 2"), False) is parse_formula("a >= 1 or b = 2")


def test_quantifier_removal_raises_on_unknown_operator():
    with pytest.raises(RuleError, match="iff"):
        remove_quantifiers(parse_formula("a > 0 iff b > 0"), True)


def test_only_set_coefficients_are_breakpoints():
    coefficients = make_family_lambda(get_symbol("C"), Family.BALL, frozendict({"": 1})).symbols
    cells = {coefficient.sort.result: make_cell(coefficient, (), ()) for coefficient in coefficients}
    assert is_breakpoint(cells[VECTOR]) and not is_breakpoint(cells[REAL])
    [declared] = parse_query("let endpoint : real\nstep true").symbols
    assert not is_breakpoint(make_cell(declared, (), ()))
