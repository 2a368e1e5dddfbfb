"""Translates the kernel's differentiation to a derivation of the prelude's `Derivative`."""

from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import LemmaTable, check_length
from checker.export.lean.shapes import box_term, get_shape
from checker.kernel.derivatives import VARIABLE, Derivative
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, TRUE, ZERO, Term, make_op

_KINDS = ("neg", "add", "sub", "mul", "div", "exp", "log", "sqrt")  # each has a constructor of `Derivative`


def translate_derivative(lemmas: LemmaTable, term: Term) -> tuple[Derivative, str]:
    """Returns the derivative of `term` as Lean states it, with one condition, and its derivation.

    Raises `TranslationError` for a power that depends on the variable. The search never differentiates one.
    """
    if VARIABLE.data not in term.loose:
        return Derivative(ZERO, (TRUE,)), f"(Derivative.ofConstant {lemmas.format_argument(term, REAL)})"
    if term is VARIABLE:
        return Derivative(ONE, (TRUE,)), "(Derivative.ofVariable (𝕂 := 𝕂))"
    kind, operands = get_shape(term)
    if kind not in _KINDS:
        raise TranslationError(f"the derivative of operator `{term.op}` has no Lean translation")
    derivatives, derivations = zip(*(translate_derivative(lemmas, operand) for operand in operands), strict=True)
    values = [box_term(operand, REAL) for operand in operands]
    slopes = [box_term(derivative.value, REAL) for derivative in derivatives]
    conditions = [condition for derivative in derivatives for condition in derivative.conditions]
    match kind:
        case "neg" | "add":
            slope = make_op(kind, *slopes)
        case "sub":
            slope = slopes[0] - slopes[1]
        case "mul":
            slope = slopes[0] * values[1] + values[0] * slopes[1]
        case "div":
            slope = (slopes[0] - term * slopes[1]) / values[1]
            conditions.append(make_op("ne", values[1], 0))
        case "exp":
            slope = term * slopes[0]
        case _:
            slope = slopes[0] / (values[0] if kind == "log" else term * 2)
            conditions.append(make_op("gt", values[0], 0))
    condition = make_op("and", *conditions) if len(conditions) > 1 else conditions[0]
    return Derivative(slope, (condition,)), check_length(f"(Derivative.of{kind.title()} {' '.join(derivations)})")
