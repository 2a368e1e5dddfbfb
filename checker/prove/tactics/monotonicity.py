"""Reduces c f(a) <= c f(b), for an increasing function f, to the subgoal a <= b."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice, permutations

from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT
from checker.kernel.terms import Term
from checker.logic.destructors import get_lambda
from checker.logic.polynomials import subtract_polynomials
from checker.prove.core.atoms import get_argument, get_base, get_exponent, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, get_polynomial
from checker.prove.core.theory import Citation
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_with_fact

MAX_LEMMAS = 2  # tried for one goal
_MAX_GOAL_TERMS = 6
_PREMISE_SHARE = 0.8  # of the remaining work


def apply_monotonicity(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from a monotonicity lemma whose premises a search proves, or None."""
    if not split_depth or not branch.goal_literals or branch.goal_literals[0].conclusion.op != "gt":
        return None
    for name, values in islice(_find_lemmas(get_polynomial(branch.goal_literals[0])), MAX_LEMMAS):
        if branch.applied_rules.add_if_new(name, *values) and (lemma := branch.context.cite_lemma(name, *values)):
            refute = partial(search.refute_formula, branch.fork_for_subgoal(), split_depth=split_depth - 1)
            prove = partial(discharge_premises, lemma, refute)
            ordering = branch.context.run_subsearch(f"premises of {name}", _PREMISE_SHARE, prove)
            if ordering and (refutation := refute_with_fact(branch, ordering)):
                return refutation
    return None


def _find_lemmas(polynomial: Polynomial) -> Iterator[Citation]:
    """Yields the lemmas that would show that `polynomial` is not positive."""
    terms = list(polynomial.items()) if len(polynomial) <= _MAX_GOAL_TERMS else []
    for (first, first_weight), (second, second_weight) in permutations(terms, 2):
        smaller, larger = [atom for atom in first if atom not in second], [atom for atom in second if atom not in first]
        if not first_weight == -second_weight > 0 or not len(smaller) == len(larger) == 1:
            continue
        if (len(polynomial) == 2 or smaller[0].op != "log") and (
            citation := _find_monotonicity_lemma(smaller[0], larger[0])
        ):
            yield citation
    if logarithms := [monomial[0] for monomial in polynomial if len(monomial) == 1 and monomial[0].op == "log"]:
        logarithm = max(logarithms, key=lambda atom: atom.depth)
        coefficient = polynomial[logarithm,]
        bound = make_polynomial_term(
            subtract_polynomials({(logarithm,): 1}, scale_polynomial(polynomial, 1 / Fraction(coefficient)))
        )
        yield "log_at_most" if coefficient > 0 else "log_at_least", (get_argument(logarithm), bound)


def _find_monotonicity_lemma(smaller: Term, larger: Term) -> Citation | None:
    """Returns the lemma that concludes `smaller` <= `larger` from their arguments, or None."""
    if smaller.op != larger.op:
        return None
    if smaller.op in ("exp", "log", "sqrt"):
        return f"{smaller.op}_monotone", (*smaller.args, *larger.args)
    if smaller.op == "prod" and get_limits(smaller) == get_limits(larger):
        return "prod_monotone", (*smaller.args, get_lambda(larger))
    if smaller.op == "pow" and get_exponent(smaller) is get_exponent(larger) and get_exponent(smaller).sort == INT:
        return "power_monotone", (get_base(smaller), *larger.args)
    return None
