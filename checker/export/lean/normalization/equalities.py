"""Proves that two terms with the same normal form are equal.

The ring structure of a scalar is reflected as data, and Lean's kernel compares the polynomials. Any other subterm that
is not an atom is rewritten at its root by one theorem of the prelude, in the way that `kernel.normal` expands it.
Vectors are equal if their inner products with every vector are, and matrices if their values at every vector are.
"""

from itertools import count
from typing import override

from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import Lemma, LemmaTable, check_length
from checker.export.lean.normalization.formulas import prove_normalization, prove_relation_normalization
from checker.export.lean.normalization.patterns import generalize_equality
from checker.export.lean.normalization.rewriting import EqualityProver, Rewrite
from checker.export.lean.normalization.scalars import rewrite_scalar
from checker.export.lean.printer import RELATION_OPERAND_PRECEDENCE
from checker.export.lean.proof_terms import make_application, make_congruence
from checker.export.lean.shapes import (
    CAST_OPERATORS,
    box_term,
    expand_boxed,
    get_operand_sorts,
    get_shape,
    is_atom,
    normalize_boxed,
    unbox_term,
    unfold_redex,
)
from checker.kernel.operators import RELATIONS, is_natural_literal
from checker.kernel.sorts import BOOL, INT, REAL, Arrow, Sort, get_spaces, is_matrix, make_vector_sort
from checker.kernel.terms import FALSE, TRUE, ZERO, Term, make_number, make_op, make_symbol
from checker.logic.destructors import get_body
from checker.logic.traversal import replace_arguments

_MINUS_ONE = make_number(-1)


class NormalFormProver(EqualityProver):
    """Declares each distinct equality once, in `lemmas`."""

    def __init__(self, lemmas: LemmaTable) -> None:
        self.lemmas = lemmas
        self._equality_lemmas: dict[tuple[Term, Term, Sort], Lemma] = {}
        self._rewrites: dict[Term, Rewrite] = {}

    @override
    def prove_equal(self, left: Term, right: Term, sort: Sort) -> str:
        if left is right or (not isinstance(sort, Arrow) and self.lemmas.are_printed_alike(left, right, sort)):
            return "rfl"
        if isinstance(sort, Arrow):
            body_proof = self.prove_equal(get_body(left), get_body(right), sort.result)
            *binders, proof = self.lemmas.abstract_parameters(left, body_proof)
            return make_application(*(f"funext {binder}" for binder in binders), proof)
        return self._instantiate_lemma(left, right, sort)

    @override
    def prove_reduction(self, formula: Term) -> str:
        return self._instantiate_lemma(formula, normalize_boxed(formula), BOOL)

    @override
    def prove_valid(self, formula: Term) -> str:
        return make_application("of_eq_true", self.prove_reduction(formula))

    def _instantiate_lemma(self, left: Term, right: Term, sort: Sort) -> str:
        """Returns a proof of `left = right` at `sort`, as the instance of a lemma that is declared if it is new."""
        is_compound_formula = sort == BOOL and (left.op not in RELATIONS or left is right)
        atoms: dict[Term, Term] = {}
        if not is_compound_formula:
            left, right, atoms = generalize_equality(left, right)
        key = left, right, sort
        if key not in self._equality_lemmas:
            sides = [self.lemmas.format_term(side, sort, RELATION_OPERAND_PRECEDENCE) for side in (left, right)]
            if is_compound_formula:
                proof = prove_normalization(self, left)
            elif sort == BOOL:
                proof = prove_relation_normalization(self, left, right)
            else:
                proof = self.prove_identity(left, right, sort)
            statement = f": {' = '.join(sides)}"
            self._equality_lemmas[key] = self.lemmas.declare_lemma("equal", statement, proof, (left, right))
        values = {variable: self.lemmas.format_argument(atom) for variable, atom in atoms.items()}
        return self._equality_lemmas[key].format_instance(values)

    @override
    def prove_identity(self, left: Term, right: Term, sort: Sort) -> str:
        if sort == INT:
            cast_proof = self.prove_identity(box_term(left, INT), box_term(right, INT), REAL)
            return make_application("cast_inj (𝕂 := 𝕂)", cast_proof)
        if sort != REAL:
            return self._prove_extensionality(left, right, sort)
        _check_same_polynomial(left, right)
        atom_indices: dict[Term, int] = {}
        proofs = [self._reflect_scalar(side, atom_indices) for side in (left, right)]
        binders = " ".join(["_", *(f"a{index}" for index in atom_indices.values())])
        function = f"fun {binders} => {make_application('And.intro', *proofs)}"
        return make_application(self.lemmas.declare_ring_theorem(len(atom_indices)), f"({function})")

    def _prove_extensionality(self, left: Term, right: Term, sort: Sort) -> str:
        """Returns a proof that the vectors or matrices `left` and `right` are equal, by a fresh test vector."""
        candidates = (make_symbol(f"#probe{index}", make_vector_sort(get_spaces(sort)[-1])) for index in count())
        vector = next(candidate for candidate in candidates if candidate not in left.symbols | right.symbols)
        if is_matrix(sort):
            theorem, proof = "matrix_ext", self.prove_identity(left * vector, right * vector, (left * vector).sort)
        else:
            theorem = "vector_ext"
            proof = self.prove_identity(make_op("inner", vector, left), make_op("inner", vector, right), REAL)
        return make_application(theorem, self.lemmas.abstract_symbol(vector, proof))

    def _reflect_scalar(self, term: Term, atom_indices: dict[Term, int], visited: tuple[Term, ...] = ()) -> str:
        """Returns a proof that `term` is the value of a polynomial, whose atoms it adds to `atom_indices`.

        `visited` has the terms that were rewritten to `term`, to detect a cycle.
        """
        match get_shape(term):
            case "number", _:
                return "Is.numeral"
            case "div", (dividend, divisor) if is_natural_literal(divisor) and divisor is not ZERO:
                return make_application("Is.over", self._reflect_scalar(dividend, atom_indices))
            case "natural_power", (base, exponent) if unbox_term(base).op != "norm" or exponent.data % 2:
                return make_application("Is.pow", self._reflect_scalar(base, atom_indices))
            case "mul", (coefficient, operand) if coefficient is _MINUS_ONE:
                return make_application("Is.minus", self._reflect_scalar(operand, atom_indices))
            case "add" | "sub" | "mul" | "neg" as kind, operands:
                proofs = [self._reflect_scalar(operand, atom_indices) for operand in operands]
                return check_length(make_application(f"Is.{kind}", *proofs))
            case "unfold", _ if term.sort == INT and (proof := self._reflect_integer(unfold_redex(term), atom_indices)):
                return proof
        if is_atom(term):
            return f"a{atom_indices.setdefault(term, len(atom_indices))}"
        if term in visited:
            raise TranslationError(f"rewriting a `{term.op}` term to its normal form does not terminate")
        if term not in self._rewrites:
            self._rewrites[term] = rewrite_scalar(self, term)
            _check_same_polynomial(term, self._rewrites[term].result)
        proof, result = self._rewrites[term]
        result_proof = self._reflect_scalar(result, atom_indices, (*visited, term))
        return make_application("Is.via", proof, result_proof) if proof else result_proof

    def _reflect_integer(self, integer: Term, atom_indices: dict[Term, int]) -> str | None:
        """Returns `_reflect_scalar` of the cast of `integer` if its root is a ring operation, and otherwise None."""
        match get_shape(integer):
            case "number", _:
                return "Is.cast_numeral"
            case "mul", (coefficient, operand) if coefficient is _MINUS_ONE:
                kind, operands = "minus", [operand]
            case "add" | "sub" | "mul" | "neg" as kind, parts:
                operands = list(parts)
            case _:
                return None
        proofs = [self._reflect_scalar(box_term(operand, INT), atom_indices) for operand in operands]
        return check_length(make_application(f"Is.cast_{kind}", *proofs))

    @override
    def replace_operands(self, term: Term, *operands: Term) -> Rewrite:
        sorts = get_operand_sorts(term, REAL if term.sort == INT else term.sort)
        proof = make_congruence(*map(self.prove_equal, term.args, operands, sorts, strict=False))
        if term.sort == INT and term.op in CAST_OPERATORS:
            proof = make_congruence(proof)
        return Rewrite(proof, replace_arguments(term, operands))

    @override
    def simplify_term(self, term: Term) -> Rewrite | None:
        if get_shape(term).kind == "unfold":
            return Rewrite("", unfold_redex(term))
        if term.op == "if":
            condition, if_true, if_false = term.args
            if (truth := normalize_boxed(condition)) in (TRUE, FALSE):
                theorem, branch = ("if_holds", if_true) if truth is TRUE else ("if_fails", if_false)
                return Rewrite(make_application(theorem, self.prove_reduction(condition)), branch)
        operands = tuple(map(normalize_boxed, term.args))
        return None if operands == term.args else self.replace_operands(term, *operands)


def _check_same_polynomial(left: Term, right: Term) -> None:
    """Raises `TranslationError` if `left` and `right` expand differently, since Lean would reject the proof."""
    if expand_boxed(left) != expand_boxed(right):
        raise TranslationError(f"a `{left.op}` term and its rewritten form have different normal forms")
