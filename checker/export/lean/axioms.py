"""Translates each kernel axiom to the theorem of the prelude that states it."""

from collections.abc import Sequence
from math import factorial
from typing import NamedTuple

from checker.export.lean.derivatives import translate_derivative
from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.proof_terms import make_zero_equation
from checker.export.lean.shapes import box_term, get_parameter_sorts, is_box
from checker.kernel.axioms import AXIOMS, state_mean_value_theorem
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, REAL, Arrow, Sort, get_spaces, is_vector
from checker.kernel.terms import ONE, ZERO, Term, make_op, make_zero
from checker.logic.destructors import get_body
from checker.logic.traversal import Rewrite, rewrite_top_down


class AxiomTheorem(NamedTuple):
    """`template` is the Lean proof, with a field for each argument, and the named ones of `translate_axiom`.

    `sorts` is None if they depend on the last argument. An element is None if it is that of its argument.
    """

    template: str
    sorts: tuple[Sort | None, ...] | None = None


_RANGE_SORTS = (INT, INT, Arrow((INT,), REAL))
_RANGE_ARGUMENTS = "(lo := {}) (hi := {}) (f := {})"
_MEAN_PREFIXES = ("Probability.", "vector_", "matrix_")  # by the number of spaces of the value
# By the name of the axiom in certificates.
AXIOM_THEOREMS = frozendict(
    {
        "congruence": AxiomTheorem("axiom_congruence {} {} {}"),
        "induction": AxiomTheorem("axiom_induction {} {}", (INT, Arrow((INT,), BOOL))),
        "trichotomy": AxiomTheorem("axiom_trichotomy {}", (REAL,)),
        "discrete": AxiomTheorem("axiom_discrete {}", (INT,)),
        "floor": AxiomTheorem("Floor.bounds {}", (REAL,)),
        "inverse": AxiomTheorem("axiom_inverse {}", (REAL,)),
        "square_root": AxiomTheorem("Sqrt.root {}", (REAL,)),
        "norm": AxiomTheorem("norm_root {}", (None,)),
        "definite": AxiomTheorem("Space.definite {}", (None,)),
        "dimension": AxiomTheorem("Space.dimension (𝕍 := 𝕍)", ()),
        "extensional": AxiomTheorem("axiom_extensional {} {zero}", (None,)),
        "inverse_unique": AxiomTheorem("axiom_inverse_unique {} {}", (None, None)),
        "coordinates": AxiomTheorem("axiom_coordinates {} {}", (INT, None)),
        "nonsingular": AxiomTheorem("RankNullity.alternative {} {}", (INT, None)),
        "rayleigh": AxiomTheorem("Rayleigh.attained {} {}", (INT, None)),
        "expectation_sign": AxiomTheorem("Probability.sign {} {} {}"),
        "expectation_measurable": AxiomTheorem("{mean}measurable {} {} {} {}"),
        "tower": AxiomTheorem("{mean}tower {} {} {} {}"),
        "conditional": AxiomTheorem("axiom_conditional {} {} {}"),
        "maximum": AxiomTheorem("axiom_maximum {} {}", (REAL, REAL)),
        "greatest_bounds": AxiomTheorem("axiom_greatest_bounds {} {} {}", _RANGE_SORTS),
        "greatest_attained": AxiomTheorem("axiom_greatest_attained {} {} {}", _RANGE_SORTS),
        "sum_empty": AxiomTheorem("axiom_sum_empty {} {} {} {zero}"),
        "sum_last": AxiomTheorem(f"sum_last {_RANGE_ARGUMENTS}"),
        "prod_empty": AxiomTheorem(f"prod_empty {_RANGE_ARGUMENTS}", _RANGE_SORTS),
        "prod_last": AxiomTheorem(f"prod_last {_RANGE_ARGUMENTS}", _RANGE_SORTS),
        "power_next": AxiomTheorem("axiom_power_next {} {}", (REAL, INT)),
        "power_real": AxiomTheorem("Power.positive {} {}", (REAL, REAL)),
        "power_zero": AxiomTheorem("Power.vanishing {} {}", (REAL, REAL)),
        "exp_add": AxiomTheorem("Exp.homomorphism {} {}", (REAL, REAL)),
        "exp_taylor": AxiomTheorem("Exp.above {} {} rfl", (REAL, INT)),
        "logarithm": AxiomTheorem("Exp.logarithm {}", (REAL,)),
        "mean_value": AxiomTheorem("MeanValue.witness {} {} {}", (REAL, REAL, Arrow((REAL,), REAL))),
    }
)


def translate_axiom(lemmas: LemmaTable, name: str, terms: Sequence[Term]) -> tuple[Term, str]:
    """Returns the instance of the axiom `name` at `terms` as Lean states it, and its proof, printed by `lemmas`."""
    if name not in AXIOM_THEOREMS:
        raise TranslationError(f"axiom `{name}` has no Lean translation")
    template, declared_sorts = AXIOM_THEOREMS[name]
    if declared_sorts is None:
        sorts = _infer_argument_sorts(name, terms)
    else:
        sorts = tuple(sort or term.sort for sort, term in zip(declared_sorts, terms, strict=True))
    values = list(map(box_term, terms, sorts, strict=True))
    arguments = list(map(lemmas.format_argument, values, sorts, strict=True))
    if name == "exp_taylor":
        value, degree = values[0], terms[1].data
        series = [make_op("pow", value, exponent) / factorial(exponent) for exponent in range(1, degree + 1)]
        return make_op(
            "ge", make_op("exp", value), make_op("add", ONE, *series)
        ), f"({template.format(arguments[0], degree)})"
    if name == "mean_value":
        derivative, derivation = translate_derivative(lemmas, get_body(terms[-1]))
        lower, upper, function = values
        formula = state_mean_value_theorem(lower, upper, function, derivative)
        return formula, f"({template.format(*arguments[:2], derivation)})"
    if name == "congruence":
        left, _, context = terms
        if context(left).sort == BOOL:
            template = "axiom_leibniz {} {} {}"
    value_sort = sorts[-1].result if sorts and isinstance(sorts[-1], Arrow) else sorts[-1] if sorts else REAL
    fields = {"zero": make_zero_equation(value_sort), "mean": _MEAN_PREFIXES[len(get_spaces(value_sort))]}
    return _simplify_zero_vectors(AXIOMS[name](*values), name), f"({template.format(*arguments, **fields)})"


def _simplify_zero_vectors(formula: Term, name: str) -> Term:
    """Returns the instance `formula` of the axiom `name` with 0 in place of its `v * 0`, as Lean states it."""

    def replace_product(term: Term, _: Rewrite) -> Term | None:
        if is_box(term):
            return term
        return make_zero(term.sort) if term.op == "mul" and term.args[-1] is ZERO and is_vector(term.sort) else None

    return rewrite_top_down(formula, replace_product) if name in ("extensional", "nonsingular") else formula


def _infer_argument_sorts(name: str, terms: Sequence[Term]) -> tuple[Sort, ...]:
    """Returns the sorts at which the polymorphic axiom `name` takes `terms`. An integer value counts as a scalar."""
    last_sort = terms[-1].sort
    if not isinstance(last_sort, Arrow):
        value_sort = REAL if last_sort == INT else last_sort
        return BOOL, value_sort, value_sort
    function_sort = Arrow(last_sort.parameters, REAL if last_sort.result == INT else last_sort.result)
    if last_sort.parameters == (OUTCOME_SORT,) and name != "congruence":
        return *(PARTITION if isinstance(term.sort, Arrow) else OUTCOME_SORT for term in terms[:-1]), function_sort
    argument_sort = get_parameter_sorts(last_sort)[0] if name == "congruence" else INT
    return argument_sort, argument_sort, function_sort
