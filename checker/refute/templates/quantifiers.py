"""Puts a ground formula in negation normal form, and approximates the quantifiers over reals that remain in it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product

from checker.evaluate import Evaluator, Witness, scalars
from checker.evaluate.evaluator import Value
from checker.evaluate.scalars import Scalar, Truth
from checker.kernel.errors import RuleError
from checker.kernel.normal import expand_term, make_literal, negate_formula, normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.polynomials import get_monomial_key, get_term_key, scale_polynomial
from checker.kernel.sorts import REAL
from checker.kernel.terms import FALSE, TRUE, Term, make_term
from checker.logic.binders import open_binder
from checker.logic.destructors import QUANTIFIERS, get_body, get_operands
from checker.refute.templates.cells import is_breakpoint

MAX_SAMPLES = 49  # of the tuples of points for nested quantifiers
SAMPLE_EVALUATION_LIMIT = 40_000
SAMPLE_POINTS: tuple[Scalar, ...] = (0, 1, -1, Fraction(1, 2), Fraction(-1, 10_000), 10_000, -10_000)
_NEGATED_RELATIONS = frozendict(eq="ne", ne="eq", lt="ge", ge="lt", le="gt", gt="le")


def join_formulas(is_conjunction: bool, formulas: Sequence[Term]) -> Term:
    """Returns the conjunction or disjunction of `formulas`, flattened, and without constants or duplicates."""
    operator = "and" if is_conjunction else "or"
    operands = [operand for formula in formulas for operand in get_operands(formula, operator)]
    truths: list[Truth] = [operand is TRUE if operand in (TRUE, FALSE) else operand for operand in operands]
    return scalars.make_value_term(scalars.combine_truths(is_conjunction, truths))


@cache
def remove_quantifiers(formula: Term, is_positive: bool) -> Term:
    """Returns `formula`, or its negation unless `is_positive`, as comparisons under `and` and `or`.

    An existential quantifier is skolemised. A universal one is instantiated at sample points, which weakens it.
    """
    operator = formula.op
    if operator in RELATIONS:
        return formula if is_positive else make_term(_NEGATED_RELATIONS[operator], formula.args)
    if operator in ("and", "or"):
        operands = [remove_quantifiers(operand, is_positive) for operand in formula.args]
        return join_formulas((operator == "and") == is_positive, operands)
    if operator == "not":
        return remove_quantifiers(formula.args[0], not is_positive)
    if operator in ("true", "false"):
        return TRUE if (formula is TRUE) == is_positive else FALSE
    if operator not in QUANTIFIERS:
        raise RuleError("grounding", "a comparison, `and`, `or`, `not`, a constant or a quantifier", operator)
    if (operator == "exists") == is_positive:
        _, body = open_binder(formula, f"some {formula.key}")
        return remove_quantifiers(body, is_positive)
    instances = _sample_instances(normalize_term(formula) if is_positive else negate_formula(formula))
    return join_formulas(True, [_scale_comparisons(remove_quantifiers(instance, True)) for instance in instances])


def _sample_instances(universal: Term) -> Iterator[Term]:
    """Yields normalised instances of the formula `universal`: around its breakpoints, or else at `SAMPLE_POINTS`."""
    variable_count, body = 0, universal
    while body.op == "forall":
        variable_count, body = variable_count + 1, get_body(body)
    breakpoints = sorted(filter(is_breakpoint, universal.symbols), key=get_term_key)
    neighbours = [point + offset for point in breakpoints for offset in (-1, 1)]
    points: Sequence[Scalar] = [*breakpoints, *neighbours] or SAMPLE_POINTS
    samples: Iterable[Sequence[Scalar]]
    if len(points) ** variable_count <= MAX_SAMPLES:
        samples = product(points, repeat=variable_count)
    else:
        generator = random.Random(0)
        diagonal = [[point] * variable_count for point in points]
        samples = diagonal + [generator.choices(points, k=variable_count) for _ in range(MAX_SAMPLES)]
    evaluator = _SymbolicEvaluator(Witness(1, {}), SAMPLE_EVALUATION_LIMIT)
    for sample in samples:
        yield normalize_term(scalars.make_value_term(evaluator.compute_value(body, tuple(sample))))


class _SymbolicEvaluator(Evaluator):
    """An evaluator in which each symbol is its own value, and no symbolic formula is decided."""

    def resolve_symbol(self, name: Term, *arguments: Value) -> Value:
        return name

    def drop_valid_conjuncts(self, truth: Truth) -> Truth:
        return truth


@cache
def _scale_comparisons(formula: Term) -> Term:
    """Returns `formula` with the leading coefficient of each normalised comparison scaled to 1 or -1.

    Instances often differ only by a positive factor, and then become duplicates.
    """
    if formula.op in ("and", "or"):
        return join_formulas(formula.op == "and", [_scale_comparisons(operand) for operand in formula.args])
    if formula.op not in ("eq", "ne", "gt", "ge"):
        return formula
    left, right = formula.args
    if right.data != 0 or not (polynomial := expand_term(left)):
        return formula
    leading_coefficient = Fraction(polynomial[max(polynomial, key=get_monomial_key)])
    return make_literal(formula.op, scale_polynomial(polynomial, 1 / abs(leading_coefficient)), REAL)
