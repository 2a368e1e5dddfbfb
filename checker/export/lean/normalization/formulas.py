"""Proves that a formula equals its normal form, as a proposition."""

from collections.abc import Sequence
from fractions import Fraction

from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.normalization.rewriting import EqualityProver, Rewrite
from checker.export.lean.printer import RELATION_OPERAND_PRECEDENCE
from checker.export.lean.proof_terms import (
    make_and_elimination,
    make_application,
    make_congruence,
    make_or_elimination,
    make_or_introduction,
    make_transitivity,
    make_zero_equation,
)
from checker.export.lean.shapes import box_term, expand_boxed, get_shape, normalize_boxed
from checker.kernel.operators import RELATIONS
from checker.kernel.polynomials import match_constant_polynomial
from checker.kernel.sorts import BOOL, INT, REAL, SCALARS, is_vector
from checker.kernel.terms import (
    FALSE,
    TRUE,
    Term,
    join_terms,
    make_lambda,
    make_number,
    make_op,
    make_symbol,
    make_zero,
)
from checker.logic.destructors import QUANTIFIERS, get_body, get_disjuncts, get_operands

_NEGATED_RELATIONS = frozendict(eq="ne", ne="eq", lt="ge", le="gt", gt="le", ge="lt")
_DUAL_OPERATORS = frozendict({"and": "or", "or": "and", "forall": "exists", "exists": "forall"})
_AS_GREATER = frozendict(lt="gt", le="ge")
_AS_LESS = frozendict(gt="lt", ge="le")

type _Path = list[tuple[int, int]]  # from the root: an operand's index, and the operand count


def prove_normalization(prover: EqualityProver, formula: Term) -> str:
    """Returns a proof that `formula` equals its normal form, which Lean infers from the proof and `formula`."""
    normal = normalize_boxed(formula)
    kind, operands = get_shape(formula)
    if formula is normal:
        return "rfl"
    if kind in RELATIONS:
        return prover.prove_reduction(formula)
    if kind in ("and", "or"):
        proof = make_congruence(*(prove_normalization(prover, operand) for operand in operands))
        left, right = map(normalize_boxed, operands)
        return make_transitivity(proof, _prove_flattening(prover.lemmas, kind, left, right, normal))
    if kind in QUANTIFIERS:
        body_proof = prove_normalization(prover, get_body(formula))
        proof = make_application(f"under_{kind}", *prover.lemmas.abstract_parameters(operands[0], body_proof))
        return make_transitivity(proof, f"constant_{kind}" if normal in (TRUE, FALSE) else "rfl")
    if rewrite := _rewrite_formula(prover, formula):
        return make_transitivity(rewrite.proof, prove_normalization(prover, rewrite.result))
    return "rfl"


def _rewrite_formula(prover: EqualityProver, formula: Term) -> Rewrite | None:
    """Returns a rewrite at the root of `formula` towards negation normal form, or None if there is none."""
    match formula.op, formula.args:
        case "implies", (premise, conclusion):
            return Rewrite("implies_or", make_op("or", make_op("not", premise), conclusion))
        case "iff", (left, right):
            return Rewrite(
                "iff_implies", make_op("and", make_op("implies", left, right), make_op("implies", right, left))
            )
        case "not", (operand,):
            return _rewrite_negation(prover, operand)
    return prover.simplify_term(formula)


def _rewrite_negation(prover: EqualityProver, formula: Term) -> Rewrite | None:
    """Returns a rewrite of `not formula` that moves the negation inwards, or None if there is none."""
    kind, operands = get_shape(formula)
    match kind:
        case "true":
            return Rewrite("not_true_eq_false", FALSE)
        case "false":
            return Rewrite("not_false_eq_true", TRUE)
        case "not":
            return Rewrite("negated_not", operands[0])
        case "and" | "or":
            negations = [make_op("not", operand) for operand in operands]
            return Rewrite(f"negated_{kind}", make_op(_DUAL_OPERATORS[kind], *negations))
        case "forall" | "exists":
            function = make_lambda(make_op("not", get_body(formula)), *operands[0].data.sorts)
            return Rewrite(f"negated_{kind}", make_op(_DUAL_OPERATORS[kind], function))
    if kind in RELATIONS:  # Lean defines a > b as b < a
        return Rewrite(f"negated_{_AS_LESS.get(kind, kind)}", make_op(_NEGATED_RELATIONS[kind], *operands))
    if rewrite := _rewrite_formula(prover, formula):
        return rewrite.apply_in_context(make_op("not", rewrite.result))
    return None


def prove_relation_normalization(prover: EqualityProver, relation: Term, normal: Term) -> str:
    """Returns a proof that `relation` equals its normal form `normal`, for a context in which Lean knows both."""
    operator, (left, right) = relation.op, relation.args
    if left.sort not in SCALARS:
        return _prove_array_relation(prover, relation, normal)
    if operator in _AS_GREATER:
        operator, left, right = _AS_GREATER[operator], right, left
    cast_proof = ""
    if left.sort == right.sort == INT:
        cast_proof = f"(relation_cast (𝕂 := 𝕂) .{operator})"
        left, right = box_term(left, INT), box_term(right, INT)
    difference = left - right
    if normal in (TRUE, FALSE):
        value = Fraction(match_constant_polynomial(expand_boxed(difference)) or 0)
        numerator, denominator = (box_term(make_number(integer), INT) for integer in value.as_integer_ratio())
        theorem = f"relation_scaled .{operator} (n := {value.numerator}) (d := {value.denominator})"
        proof = make_application(theorem, prover.prove_identity(difference * denominator, numerator, REAL))
        return make_transitivity(cast_proof, make_transitivity(proof, f"(eq_{normal.op} (by decide))"))
    theorem, side = "relation_move", normal.args[0]
    if side.sort == INT:
        theorem, side = "relation_integer", box_term(side, INT)
    proof = make_application(f"{theorem} .{operator}", prover.prove_identity(difference, side, REAL))
    return make_transitivity(cast_proof, proof)


def _prove_array_relation(prover: EqualityProver, relation: Term, normal: Term) -> str:
    """Returns a proof that `relation`, an `eq` or `ne` of vectors or matrices, equals its normal form `normal`."""
    left, right = relation.args
    is_decided = normal in (TRUE, FALSE)
    difference = make_zero(left.sort) if is_decided else normal.args[0]
    proof = prover.prove_equal(left - right, difference, left.sort)
    if is_vector(left.sort):
        proof = make_application("vector_move", proof)
    else:
        proof = make_application("matrix_move", proof, make_zero_equation(left.sort))
    proof = make_transitivity(proof, "(eq_self _)" if is_decided else "rfl")
    if relation.op == "eq":
        return proof
    return make_transitivity(make_application("under_ne", proof), "not_true_eq_false" if normal is FALSE else "rfl")


def _prove_flattening(lemmas: LemmaTable, operator: str, left: Term, right: Term, normal: Term) -> str:
    """Returns a proof that `left operator right` equals `normal`, the list of their distinct non-constant operands."""
    variables: dict[Term, Term] = {TRUE: TRUE, FALSE: FALSE}

    def abstract_operands(formula: Term) -> list[Term]:
        operands = get_operands(formula, operator)
        return [variables.setdefault(operand, make_symbol(f"#letter{len(variables)}", BOOL)) for operand in operands]

    left_operands, right_operands, flattened = map(abstract_operands, (left, right, normal))
    if len(left_operands) == 1 and left_operands + right_operands == flattened:
        return "rfl"
    nested = [join_terms(operator, left_operands, TRUE), *right_operands]
    statement = " = ".join(
        lemmas.format_term(join_terms(operator, side, TRUE), precedence=RELATION_OPERAND_PRECEDENCE)
        for side in (nested, flattened)
    )
    prove_entailment = _prove_conjunction if operator == "and" else _prove_disjunction
    forward, backward = prove_entailment(nested, flattened), prove_entailment(flattened, nested)
    return lemmas.declare_tautology(statement, f"propext ⟨fun h => {forward}, fun h => {backward}⟩")


def _find_paths(operator: str, operands: Sequence[Term]) -> dict[Term, _Path]:
    """Returns the path to each leaf of `operands`, through nested uses of `operator`."""
    paths: dict[Term, _Path] = {}
    for index, operand in enumerate(operands):
        inner_paths = _find_paths(operator, operand.args) if operand.op == operator else {operand: []}
        paths |= {leaf: [(index, len(operands)), *path] for leaf, path in inner_paths.items()}
    return paths


def _prove_conjunction(premises: Sequence[Term], goals: Sequence[Term]) -> str:
    """Returns a proof of the conjunction of `goals`, where `h` proves the conjunction of `premises`."""
    leaf_proofs = {TRUE: "True.intro"}
    for leaf, path in _find_paths("and", premises).items():
        leaf_proofs[leaf] = "h"
        for index, operand_count in path:
            leaf_proofs[leaf] = make_and_elimination(leaf_proofs[leaf], index, operand_count)
    if FALSE in leaf_proofs:
        return make_application("False.elim", leaf_proofs[FALSE])
    proofs = [_prove_conjunction(premises, goal.args) if goal.op == "and" else leaf_proofs[goal] for goal in goals]
    return proofs[0] if len(proofs) == 1 else f"⟨{', '.join(proofs)}⟩"


def _prove_disjunction(premises: Sequence[Term], goals: Sequence[Term]) -> str:
    """Returns a proof of the disjunction of `goals`, where `h` proves the disjunction of `premises`."""
    paths = _find_paths("or", goals)
    if TRUE in paths:
        leaf, proof = TRUE, "True.intro"
    elif len(premises) > 1:
        branches = [("h", _prove_disjunction(get_disjuncts(premise), goals)) for premise in premises]
        return make_or_elimination("h", branches)
    elif premises[0] is FALSE:
        return "(False.elim h)"
    else:
        leaf, proof = premises[0], "h"
    for index, operand_count in reversed(paths[leaf]):
        proof = make_or_introduction(proof, index, operand_count)
    return proof
