"""Rewrites an inner product one step towards its normal form.

The right operand is decomposed, and its matrices move to the left. Then the operands are swapped, until it is an atom.
"""

from collections.abc import Callable

from checker.export.lean.normalization.rewriting import EqualityProver, Rewrite
from checker.export.lean.proof_terms import make_application, make_congruence
from checker.export.lean.shapes import expand_boxed, get_shape, normalize_boxed
from checker.kernel.operators import EXPECTATIONS, LINEAR_BINDERS
from checker.kernel.terms import ZERO, Term, make_lambda, make_op, shift_indices
from checker.logic.destructors import get_body

# By shape: the suffix of the theorems that move a linear form inside it.
_LINEAR_KINDS = frozendict(
    {kind: kind for kind in ("add", "sub", "neg", "smul", "zero", "sum", "mask")} | dict.fromkeys(EXPECTATIONS, "mean")
)


def rewrite_inner_product(prover: EqualityProver, product: Term) -> Rewrite:
    """Returns the next rewrite of the inner product `product`, which is not an atom."""
    left, right = product.args
    swap = Rewrite("inner_comm", make_op("inner", right, left))
    if _has_sum(left) and _has_sum(right):  # the kernel nests two sums in the order of their normal forms
        normal_operands = normalize_boxed(left), normalize_boxed(right)
        if product.args != normal_operands:
            return prover.replace_operands(product, *normal_operands)
        if right.op in LINEAR_BINDERS and (left.op not in LINEAR_BINDERS or left.key < right.key):
            return swap
    kind, operands = get_shape(right)
    if kind in _LINEAR_KINDS:
        result = _distribute_linear_form(
            right, lambda operand, depth: make_op("inner", shift_indices(left, depth), operand)
        )
        return Rewrite(f"inner_{_LINEAR_KINDS[kind]}", result)
    if kind == "act":
        return _rewrite_bilinear_form(prover, left, *operands)
    if rewrite := prover.simplify_term(right):
        return rewrite.apply_in_context(make_op("inner", left, rewrite.result))
    return swap


def _rewrite_bilinear_form(prover: EqualityProver, left: Term, matrix: Term, right: Term) -> Rewrite:
    """Returns the next rewrite of the inner product of `left` with `matrix * right`."""

    def lift_rewrite(rewrite: Rewrite) -> Rewrite:
        proof = make_congruence(make_congruence(rewrite.proof, "rfl")) if rewrite.proof else ""
        return Rewrite(proof, make_op("inner", left, rewrite.result * right))

    def apply_form(operand: Term, depth: int) -> Term:
        return make_op("inner", shift_indices(left, depth), operand * shift_indices(right, depth))

    # The sums of the matrix are outermost in the normal form.
    if _has_sum(matrix) and _has_sum(right) and matrix is not (normal := normalize_boxed(matrix)):
        return lift_rewrite(Rewrite(prover.prove_equal(matrix, normal, matrix.sort), normal))
    match get_shape(matrix):
        case kind, _ if kind in _LINEAR_KINDS:
            return Rewrite(f"act_{_LINEAR_KINDS[kind]}", _distribute_linear_form(matrix, apply_form))
        case "identity", _:
            return Rewrite("act_identity", make_op("inner", left, right))
        case "compose", (outer, inner):
            return Rewrite("act_mul", make_op("inner", left, outer * (inner * right)))
        case "transpose", (operand,):
            return Rewrite("act_transpose", make_op("inner", operand * left, right))
        case "outer", (column, row):
            return Rewrite("act_outer", make_op("inner", row, right) * make_op("inner", left, column))
        case "inverse", (operand,):
            transposed = make_op("transpose", operand)
            normal = normalize_boxed(transposed)
            proof = make_application("act_inverse", prover.prove_equal(transposed, normal, matrix.sort))
            return Rewrite(proof, make_op("inner", make_op("inverse", normal) * left, right))
    if rewrite := prover.simplify_term(matrix):
        return lift_rewrite(rewrite)
    return Rewrite("act_move", make_op("inner", make_op("transpose", matrix) * left, right))


def _has_sum(term: Term) -> bool:
    """Returns whether the vector or matrix factor of a monomial of `term` is a sum over a range or an expectation."""
    return any(monomial[-1].op in LINEAR_BINDERS for monomial in expand_boxed(term))


def _distribute_linear_form(term: Term, apply_form: Callable[[Term, int], Term]) -> Term:
    """Returns the value of a linear form at `term`, in terms of its values at the operands of `term`.

    `apply_form(operand, depth)` is the value at an `operand` that is under `depth` more binders than `term`.
    """
    kind, operands = get_shape(term)
    match kind, operands:
        case "zero", _:
            return ZERO
        case "smul", (scalar, operand):
            return scalar * apply_form(operand, 0)
        case "mask", (test, operand):
            return make_op("if", test, 1, 0) * apply_form(operand, 0)
        case _, (*others, function) if kind in LINEAR_BINDERS:
            return make_op(kind, *others, make_lambda(apply_form(get_body(function), 1), *function.data.sorts))
        case "sub", (minuend, subtrahend):
            return apply_form(minuend, 0) - apply_form(subtrahend, 0)
    return make_op(kind, *(apply_form(operand, 0) for operand in operands))
