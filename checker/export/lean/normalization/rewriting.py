"""The interface between the equality prover and the rewrite rules for formulas, scalars and vectors."""

from typing import NamedTuple, Protocol

from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.proof_terms import make_congruence
from checker.kernel.sorts import Sort
from checker.kernel.terms import Term


class Rewrite(NamedTuple):
    """`proof` shows that a term equals `result`. It is empty if they are definitionally equal in Lean."""

    proof: str
    result: Term

    def apply_in_context(self, result: Term) -> Rewrite:
        """Returns the rewrite of a term whose last operand this one rewrites, and which becomes `result`."""
        return Rewrite(make_congruence(self.proof) if self.proof else "", result)


class EqualityProver(Protocol):
    """Proves the equalities that the side conditions of a rewrite rule need. Each proof is a Lean term."""

    lemmas: LemmaTable

    def prove_equal(self, left: Term, right: Term, sort: Sort) -> str:
        """Returns a proof of `left = right` at `sort`, from which Lean can infer `right`.

        If `left` is a formula, `right` must be its normal form.
        """

    def prove_identity(self, left: Term, right: Term, sort: Sort) -> str:
        """Returns a proof of `left = right` at `sort`, for a context in which Lean knows both sides."""

    def prove_reduction(self, formula: Term) -> str:
        """Returns the instance of a lemma which states that `formula` equals its normal form."""

    def prove_valid(self, formula: Term) -> str:
        """Returns a proof of `formula`, whose normal form must be `true`."""

    def replace_operands(self, term: Term, *operands: Term) -> Rewrite:
        """Returns the rewrite of `term` to the same operator at `operands`, which must equal its own."""

    def simplify_term(self, term: Term) -> Rewrite | None:
        """Returns the rewrite that unfolds `term`, decides its `if` or normalises its operands, or None."""
