"""Changes of variables: a proof on a cell holds at any values in it, such as a root or a logarithm of a variable."""

from collections.abc import Callable, Mapping

from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, ZERO, Term, abstract_symbols, make_op, substitute_symbols
from checker.logic.destructors import get_disjuncts
from checker.logic.traversal import find_subterms, replace_subterms
from checker.prove.core.atoms import get_argument
from checker.prove.core.derived_rules import (
    apply_congruence,
    generalize_proof,
    prove_implication,
    resolve_clause,
    split_conjunction,
)
from checker.prove.core.formulas import match_linear
from checker.prove.quantifiers.lemma_instantiation import instantiate_fact
from checker.prove.tactics.calculus.cells import SIDES, Bound, Cell, Interval
from checker.prove.tactics.calculus.goals import Goal, InequalityProver, assume_bounds, conclude_literal, evaluate_at

type Refuter = Callable[[Term], Proof | None]


def instantiate_cell(
    proof: Proof, cell: Cell, values: Mapping[Term, Term], literal: Term, refute: Refuter
) -> Proof | None:
    """Returns a proof of `literal`, which is the conclusion of `proof` with `values` for the variables of `cell`.

    `refute` must refute the negation of each bound of `cell` at those values; otherwise the result is None.
    """
    bounds = [bound.proof.conclusion for interval in cell.intervals for bound in assume_bounds(interval, *SIDES)]
    proof = prove_implication([bound for bound in bounds if bound in proof.hypotheses], proof)
    for variable, value in values.items():
        if variable in proof.conclusion.symbols:
            proof = instantiate_fact(generalize_proof(variable, proof), [value])
    disjuncts, refutations = get_disjuncts(proof.conclusion), {}
    if literal not in disjuncts:
        return None
    for disjunct in disjuncts:
        if disjunct is not literal:
            if not (refutation := refute(disjunct)):
                return None
            refutations[disjunct] = refutation
    return resolve_clause(proof, refutations)


def change_variable(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` in a new variable: a root or a logarithm inside one of its exponentials; or None.

    The operand of that atom must be linear in the variable of `interval`. A root inside a logarithm counts too.
    """
    variable = interval.variable
    atoms = (
        atom
        for outer in find_subterms(goal.term, "exp", "log")
        for atom in find_subterms(get_argument(outer), "sqrt", "log" if outer.op == "exp" else "sqrt")
    )
    atom = next((atom for atom in atoms if match_linear(get_argument(atom), variable)), None)
    if not atom or not (form := match_linear(get_argument(atom), variable)):
        return None
    axiom = instantiate_axiom("square_root" if atom.op == "sqrt" else "logarithm", atom.args)
    if not (laws := prover.discharge_clause(axiom, goal.cell)):
        return None
    image = Interval(prover.context.make_fresh_symbol("s", REAL), Bound(ZERO, False) if atom.op == "sqrt" else None)
    for side in SIDES:
        if bound := interval.get_bound(side):
            operand = make_polynomial_term(evaluate_at(get_argument(atom), variable, bound.value))
            if atom.op == "sqrt" or operand is not ZERO:
                image_bound = Bound(normalize_term(make_op(atom.op, operand)), bound.strict)
                image = image.replace_bound(side if form.slope > 0 else -side, image_bound)
    inverse = image.variable * image.variable if atom.op == "sqrt" else make_op("exp", image.variable)
    preimage = normalize_term((inverse - make_polynomial_term(form.offset)) / form.slope)
    context = replace_subterms(goal.term, {atom: image.variable})
    result = prover.prove_inequality(
        evaluate_at(context, variable, preimage), goal.strict, goal.cell.replace_interval(image)
    )
    if not result or not result.proof.conclusion.args:
        return None
    values = {image.variable: atom}
    literal = normalize_term(substitute_symbols(result.proof.conclusion, values))
    instance = instantiate_cell(
        result.proof, Cell((image,)), values, literal, lambda formula: prover.refute_literal(formula, goal.cell)
    )
    if not instance:
        return None
    *_, inversion = split_conjunction(laws)
    function = substitute_symbols(abstract_symbols([variable], context), values)
    equality = combine_facts([], [(inversion, ONE / form.slope)])
    congruence = apply_congruence(substitute_symbols(preimage, values), variable, function, equality)
    return conclude_literal(goal.formula, [(1, [instance], ())], [(congruence, -ONE)])
