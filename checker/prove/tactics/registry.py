"""The list of tactics. To add one, write a function of a type in `search`, in a module of its own, and list it here."""

from checker.prove.tactics.backward_chaining import apply_concluding_lemma, prove_hinted_premises
from checker.prove.tactics.calculus.tactic import refute_summand
from checker.prove.tactics.common_factor import cancel_common_factor
from checker.prove.tactics.coordinates.inverses import establish_inverses
from checker.prove.tactics.coordinates.restatement import compare_coordinates, eliminate_deltas
from checker.prove.tactics.coordinates.spectral_bounds import apply_spectral_bound
from checker.prove.tactics.derivatives.tactic import refute_about_derivatives
from checker.prove.tactics.existence import refute_by_witness
from checker.prove.tactics.expectations import (
    compare_integrands,
    discard_null_set,
    refute_by_agreement,
    refute_by_evaluation,
)
from checker.prove.tactics.membership import prove_membership
from checker.prove.tactics.monotonicity import apply_monotonicity
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.splitting import split_evident_cases, split_speculatively
from checker.prove.tactics.structural_order import compare_large_sides, compare_sides
from checker.prove.tactics.sums.exchange import compare_exchanged_sums
from checker.prove.tactics.sums.extraction import extract_terms
from checker.prove.tactics.sums.finite_sets import (
    compare_set_sums,
    refute_set_disequality,
    split_membership_cases,
)
from checker.prove.tactics.sums.set_means import apply_set_cauchy_schwarz
from checker.prove.tactics.sums.termwise import compare_sums_termwise, split_maximum_of_sums

PROOF_SEARCH = ProofSearch(
    goal_tactics=frozendict(
        {
            "ne": ("equality", refute_set_disequality),
            "forall": ("witness", refute_by_witness),
        }
    ),
    direct_tactics=frozendict(
        {
            "measurability": refute_by_agreement,
            "derivatives": refute_about_derivatives,
            "evaluation of expectations": refute_by_evaluation,
        }
    ),
    early_tactics=frozendict(
        {
            "inverses": establish_inverses,
            "deltas": eliminate_deltas,
            "spectral bound": apply_spectral_bound,
            "concluding lemma": apply_concluding_lemma,
            "Cauchy-Schwarz over a set": apply_set_cauchy_schwarz,
            "terms over sets": compare_set_sums,
            "monotonicity of a large goal": compare_large_sides,
        }
    ),
    branch_tactics=frozendict(
        {
            "membership cases": split_membership_cases,
            "membership": prove_membership,
            "common factor": cancel_common_factor,
            "maximum of sums": split_maximum_of_sums,
            "exchange of sums": compare_exchanged_sums,
            "extraction of terms": extract_terms,
            "termwise comparison": compare_sums_termwise,
            "comparison of integrands": compare_integrands,
            "coordinates": compare_coordinates,
            "hinted premises": prove_hinted_premises,
            "monotonicity": apply_monotonicity,
            "monotonicity of sides": compare_sides,
            "calculus": refute_summand,
            "evident cases": split_evident_cases,
            "null set": discard_null_set,
        }
    ),
    fallback_tactics=frozendict({"speculative cases": split_speculatively}),
)
