"""Inner products: the Cauchy-Schwarz inequality, and when a squared norm is positive."""

from itertools import combinations
from typing import override

from checker.kernel.normal import expand_inner_product, expand_term
from checker.kernel.rules import Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_argument, get_top_level_atoms, is_squared_norm
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import resolve_clause
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.instance_candidates import get_vector_atoms
from checker.prove.theories.vectors.norms import MAX_NORMS

# With at most this many norms, Cauchy-Schwarz is instantiated for all pairs.
_MAX_NORMS_FOR_ALL_PAIRS = 2
_MAX_NORMS_FOR_ALL_PAIRS_LATER = 4  # after the first round, or under a speculative strategy
_MAX_VECTORS = 12
_MAX_SIGN_CANDIDATES = 3


class InnerProductTheory(Theory):
    """|<u, v>| <= ‖u‖ ‖v‖; and ‖v‖² > 0 if some <u, v> is not 0."""

    operators = ("inner", "norm")
    required_lemmas = ("inner_bounds",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        norms = branch.sort_by_generation(branch.get_relevant_atoms("norm"))[:MAX_NORMS]
        if not norms:
            return
        is_later = branch.round_number > 1 or branch.strategy.speculative_instances
        takes_all_pairs = len(norms) <= (_MAX_NORMS_FOR_ALL_PAIRS_LATER if is_later else _MAX_NORMS_FOR_ALL_PAIRS)
        for first, second in combinations(norms, 2):
            pair = get_argument(first), get_argument(second)
            if pair[0].sort != pair[1].sort:
                continue
            if (takes_all_pairs or is_product_used(branch, *pair)) and self.applied_rules.add_if_new(
                "norms", first, second
            ):
                lemma = self.cite_lemma(branch, "inner_bounds", *pair)
                branch.add_derived(lemma, max(branch.get_generation(first, second), 1))
        sorts = dict.fromkeys(get_argument(norm).sort for norm in norms)
        vectors = {sort: get_vector_atoms(branch, sort, 1)[:_MAX_VECTORS] for sort in sorts}
        pairs = [(norm, other) for norm in norms for other in vectors[get_argument(norm).sort]]
        for norm, other in pairs:
            vector = get_argument(norm)
            products = (atom for operand in (vector, other) for atom in _get_product_atoms(operand, other))
            if other is vector or not all(atom in branch.atoms for atom in products):
                continue
            is_useful = (takes_all_pairs and branch.round_number > 1) or is_product_used(branch, vector, other)
            if is_useful and self.applied_rules.add_if_new("norm and vector", norm, other):
                branch.add_derived(self.cite_lemma(branch, "inner_bounds", vector, other), max(branch.atoms[norm], 1))

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        if not is_squared_norm(atom):
            return None
        vector, _ = atom.args
        bounded = [monomial[0] for monomial in branch.signs.bounds if len(monomial) == 1]
        products = [other for other in bounded if other.op == "inner" and other.args.count(vector) == 1]
        for inner_product in products[:_MAX_SIGN_CANDIDATES]:
            if (sign := branch.signs.get_atom_sign(inner_product)) and sign.strict:
                definite = instantiate_axiom("definite", [vector])
                is_zero, _ = definite.conclusion.args
                left, right = inner_product.args
                multiplier = (right if left is vector else left) * -sign.sign
                return resolve_clause(
                    definite, {is_zero: combine_facts([(1, sign.facts, ())], [(assume_formula(is_zero), multiplier)])}
                )
        return None


def _get_product_atoms(left: Term, right: Term) -> list[Term]:
    return get_atoms(expand_inner_product(expand_term(left), expand_term(right)))


def is_product_used(branch: Branch, left: Term, right: Term) -> bool:
    """Returns whether `branch` has an atom of <`left`, `right`> that no rule introduced.

    If the two share a vector, their norms introduce some of those atoms anyway, so the goal must have them all.
    """
    atoms = _get_product_atoms(left, right)
    if set(get_top_level_atoms(left)).isdisjoint(get_top_level_atoms(right)):
        return any(atom in branch.atoms and atom not in branch.derived_atoms for atom in atoms)
    return all(branch.atoms.get(atom) == 0 and atom not in branch.derived_atoms for atom in atoms)
