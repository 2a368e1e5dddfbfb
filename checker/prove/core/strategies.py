"""Search strategies. A strategy limits work units, not time, so that verdicts do not depend on machine load."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from checker.kernel.normal import expand_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.sorts import BOOL, INT, is_vector
from checker.kernel.terms import Term
from checker.logic.destructors import get_final_conclusion, get_lambda
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms, has_operator
from checker.theories.extensions import find_extensions

# The values of `Strategy.fact_count` that select no fact by relevance. Each includes the facts of the one before.
BOUND_FACTS = -2  # bounds on the symbols of the goal
HINTED_FACTS = -1  # facts that a hint cites
RECENT_FACTS = 0  # update rules and the latest steps

MAX_ORTHANT_VARIABLES = 5  # including the constant 1, if the polynomial is not homogeneous
_MAX_STANDALONE_FACTS = 10
_RELEVANT_FACT_COUNT = 30


@dataclass(frozen=True)
class Strategy:
    """The limits and options of one proof attempt."""

    name: str  # identifies it in the trace
    work_limit: int  # a unit takes about 25 microseconds
    fact_count: int  # facts selected by relevance in addition to RECENT_FACTS, or one of the constants above
    round_count: int  # rounds of quantifier instantiation
    column_limit: int  # columns of a linear program; with 0, only signs and ranges are used
    split_depth: int = 0  # nesting of case splits
    basis_size: int = 0  # monomials in the basis of a semidefinite program; with 0, none is solved
    speculative_instances: bool = False  # add instances and lemmas that no term of the step suggests
    speculative_splits: bool = True  # split on clauses that neither the goal nor a hint suggests
    cited_steps_only: bool = False  # omit the earlier steps that no hint cites
    induction_only: bool = False  # omit the direct proof
    rate_only: bool = False  # apply only performance estimation (`prove.rates`)
    calculus_only: bool = False  # prove an inequality of exp, log or powers from bounds, by derivatives
    needs_curvature: bool = False  # only for a property of a defined function, such as `smooth(loss, L)`
    orthant_only: bool = False  # prove an inequality of nonnegative quantities by difference substitution
    allows_oracle: bool = False  # accept an unverified z3 result
    exhaustive: bool = False  # try every elimination mode, strong induction, and more instances
    lemmas_in_scopes: bool = False  # match uncited lemmas against summands, as `speculative_instances` also does
    model_guided: bool = False  # use only facts that leave no counterexample, as if hints cited them
    is_applicable: Callable[[Term, Sequence[Term]], bool] | None = None  # to a goal, given the formulas of the facts


# Tried before the levels below: for side conditions (the first two), and for a goal among many facts.
NO_FACTS_STRATEGY = Strategy("no facts", 400, BOUND_FACTS, 1, 0)
SIDE_CONDITION_STRATEGY = Strategy("side condition", 2_000, BOUND_FACTS, 1, 0)
ISOLATED_GOAL_STRATEGY = Strategy("isolated goal", 3_000, HINTED_FACTS, 1, 40)


def _has_few_facts(_: Term, facts: Sequence[Term]) -> bool:
    return len(facts) <= _MAX_STANDALONE_FACTS


def _has_unranked_facts(_: Term, facts: Sequence[Term]) -> bool:
    """Returns whether there are more `facts` than the other strategies select by relevance."""
    return len(facts) > _RELEVANT_FACT_COUNT


def _is_standalone_or_quantified(goal: Term, facts: Sequence[Term]) -> bool:
    return _has_few_facts(goal, facts) or goal.op == "forall"


def _is_summed_update_bound(goal: Term, facts: Sequence[Term]) -> bool:
    """Returns whether `goal` has a sum, and its few `facts` have a vector recurrence: a regret bound without steps."""
    if not _has_few_facts(goal, facts) or not has_operator(goal, "sum"):
        return False
    conclusions = (get_final_conclusion(fact) for fact in facts if fact.op == "forall")
    return any(conclusion.op == "eq" and is_vector(conclusion.args[0].sort) for conclusion in conclusions)


def _has_nested_sums(goal: Term, facts: Sequence[Term]) -> bool:
    """Returns whether `goal` has a sum or an expectation inside another. Each level of nesting needs its own work."""
    return any(has_operator(get_lambda(atom), *LINEAR_BINDERS) for atom in find_subterms(goal, *LINEAR_BINDERS))


def _has_finite_sets(goal: Term, facts: Sequence[Term]) -> bool:
    """Returns whether `goal` has a sum, a product or a maximum, and its `facts` have a finite set."""
    return has_operator(goal, "sum", "prod", "greatest") and "sets" in find_extensions(facts)


def _has_set_sequence(goal: Term, _: Sequence[Term]) -> bool:
    """Returns whether `goal` has a member of a sequence of finite sets, which is a predicate of several integers."""
    predicates = [term for term in find_subterms(goal, "apply") if term.sort == BOOL]
    return any(len(term.args) > 2 and all(index.sort == INT for index in term.args[1:]) for term in predicates)


def _is_rational_inequality(goal: Term, _: Sequence[Term]) -> bool:
    """Returns whether `goal` is a nonlinear inequality whose atoms, other than inverses, are few."""
    if goal.op not in ("ge", "gt"):
        return False
    polynomial = expand_term(goal.args[0])
    atoms = [atom for atom in get_atoms(polynomial) if atom.op != "div"]
    return len(atoms) <= MAX_ORTHANT_VARIABLES and any(
        len(term) > 1 or term[0] not in atoms for term in polynomial if term
    )


_make_squares_strategy = partial(Strategy, speculative_instances=True)
_make_exhaustive_strategy = partial(_make_squares_strategy, exhaustive=True)
_make_induction_strategy = partial(Strategy, induction_only=True)

# By effort level. The columns are: name, work_limit, fact_count, round_count, column_limit, split_depth, basis_size.
STRATEGY_LEVELS = (
    (
        Strategy("curvature", 36_000, 30, 2, 120, 3, 30, needs_curvature=True),
        Strategy("recent facts", 9_000, RECENT_FACTS, 2, 120, 3, speculative_splits=False),
        Strategy("relevant facts", 12_000, 30, 2, 120, 3),
        _make_induction_strategy("quick induction", 3_000, RECENT_FACTS, 1, 40, 1, speculative_splits=False),
        Strategy("third round", 2_000, 30, 3, 40, speculative_splits=False),
        Strategy("calculus", 40_000, 30, 1, 120, 1, calculus_only=True),
    ),
    (
        Strategy("rate", 80_000, 30, 1, 120, 0, 30, cited_steps_only=True, rate_only=True),
        _make_induction_strategy("sequences of sets", 30_000, 30, 2, 120, 3, is_applicable=_has_set_sequence),
        Strategy("finite sets", 30_000, 30, 2, 120, 3, is_applicable=_has_finite_sets),
        Strategy("nested sums", 30_000, 30, 2, 120, 3, lemmas_in_scopes=True, is_applicable=_has_nested_sums),
        _make_squares_strategy("squares, sufficient facts", 20_000, 30, 2, 100, 0, 30, model_guided=True),
        Strategy("nonnegative quantities", 100_000, 30, 1, 0, orthant_only=True, is_applicable=_is_rational_inequality),
        Strategy("sufficient facts", 8_000, 30, 3, 250, 3, model_guided=True),
        _make_squares_strategy("squares, hinted facts", 25_000, HINTED_FACTS, 2, 250, 3, 30),
        _make_induction_strategy("induction, hinted facts", 6_000, HINTED_FACTS, 2, 120, 3),
        _make_induction_strategy("induction, relevant facts", 12_000, 30, 3, 120, 3),
        _make_squares_strategy("squares, recent facts", 25_000, RECENT_FACTS, 2, 250, 3, 30),
        _make_squares_strategy("squares, relevant facts", 15_000, 30, 3, 900, 6, 40, is_applicable=_has_few_facts),
        _make_squares_strategy("summed updates", 60_000, 30, 3, 900, 6, 40, is_applicable=_is_summed_update_bound),
    ),
    (
        Strategy("all facts", 10_000, 2000, 1, 1, is_applicable=_has_unranked_facts),
        _make_exhaustive_strategy(
            "all methods", 15_000, 30, 4, 3000, 10, 110, model_guided=True, is_applicable=_is_standalone_or_quantified
        ),
        Strategy("z3 oracle", 20_000, 30, 2, 1, allows_oracle=True),
    ),
    *(
        (
            _make_squares_strategy("deep squares", 60_000 * scale, 30, 3, 900, 6, 40),
            _make_squares_strategy("deep induction", 40_000 * scale, 40, 3, 600, 4, 30, induction_only=True),
            _make_exhaustive_strategy("exhaustive", 120_000 * scale, 150, 4, 3000, 10, 110),
        )
        for scale in (1, 2, 4)  # these levels need more than the default timeout
    ),
)
