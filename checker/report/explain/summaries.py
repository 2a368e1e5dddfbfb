"""The summary of a kernel proof: the weighted sum of inequalities, the substituted equalities and the case splits.

It omits index ranges, signs of factors and side conditions. It is untrusted: the certificate contains the proof.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    make_constant_polynomial,
    make_polynomial_term,
    multiply_polynomials,
)
from checker.kernel.scopes import Fact
from checker.kernel.terms import ONE, Term, make_op
from checker.report.explain.normal_form_layout import cancel_inverses

MAX_SUMMANDS = 200

# By name in certificates. Explanations omit the other axioms, such as t (1/t) = 1.
AXIOM_DESCRIPTIONS = frozendict(
    {
        "floor": "the definition of the floor",
        "square_root": "the definition of the square root",
        "conditional": "the definition of “if”",
        "maximum": "the definition of max, min and the absolute value",
        "greatest_bounds": "the bound that a max or min puts on each term",
        "greatest_attained": "the term at which a max or min is attained",
        "definite": "the fact that only 0 has norm 0",
        "discrete": "the gap between integers",
        "sum_empty": "the empty sum",
        "sum_last": "a sum’s last term split off",
        "prod_empty": "the empty product",
        "prod_last": "a product’s last factor split off",
        "power_next": "the laws of powers",
        "power_real": "the laws of powers",
        "power_zero": "the laws of powers",
        "exp_add": "the laws of exp and log",
        "logarithm": "the laws of exp and log",
        "exp_taylor": "a Taylor bound on exp",
        "mean_value": "the mean value theorem",
        "quadratic_remainder": "the definition of the derivative",
        "coordinates": "the orthonormal basis",
        "inverse_unique": "the uniqueness of the inverse",
        "nonsingular": "the fact that a singular matrix has a null vector",
        "rayleigh": "the Rayleigh bound",
        "expectation_sign": "the monotonicity of expectation",
        "expectation_measurable": "the measurability of a conditional expectation",
        "tower": "the tower rule",
        "null_set": "the fact that a non-negative value with mean 0 is 0",
    }
)

type PremiseKind = Literal[
    "fact",  # `subject` is a `Fact`
    "axiom",  # `subject` is its name in certificates
    "oracle",  # `subject` is the name of the solver
    "formula",  # `subject` is a formula whose derivation is omitted
    "square",  # `subject` is the term that is squared
    "negated_goal",
    "induction_hypothesis",
    "induction_result",
]
type SplitKind = Literal["cases", "conjuncts", "directions", "induction"]  # an equality has two directions


@dataclass(frozen=True)
class Premise:
    """A leaf of a summary. `values` instantiate its quantifiers, and `subproofs` prove its antecedents."""

    kind: PremiseKind
    subject: Fact | Term | str = ""
    values: tuple[Term, ...] = ()
    subproofs: tuple[ProofSummary, ...] = ()


class Summand(NamedTuple):
    """The product of `factors` and of the normal term `weight`."""

    factors: tuple[Premise, ...]
    weight: Term


@dataclass(frozen=True)
class Split:
    """Each of `branches` is a disjunct with the summary of its case. `values` instantiate the induction axiom."""

    kind: SplitKind
    branches: tuple[tuple[Term, ProofSummary], ...]
    values: tuple[Term, ...] = ()


@dataclass(frozen=True)
class ProofSummary:
    """It is false if it uses nothing but the negated goal. `is_leaf` is true if it is one premise, used unchanged."""

    summands: tuple[Summand, ...] = ()
    equalities: tuple[Premise, ...] = ()
    splits: tuple[Split, ...] = ()
    is_leaf: bool = field(default=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.equalities or self.splits or any(factor.kind != "negated_goal" for factor in self.factors))

    @property
    def factors(self) -> list[Premise]:
        """The factors of all summands."""
        return [factor for summand in self.summands for factor in summand.factors]

    @property
    def premises(self) -> list[Premise]:
        """The factors and the equalities."""
        return [*self.factors, *self.equalities]

    def match_leaf(self, *kinds: PremiseKind) -> Premise | None:
        """Returns the premise of a leaf, if it has one of `kinds` or no `kinds` are given; otherwise None."""
        if not self.is_leaf:
            return None
        (premise,) = self.factors
        return premise if not kinds or premise.kind in kinds else None


NEGATED_GOAL = Premise("negated_goal")


def make_leaf(premise: Premise) -> ProofSummary:
    """Returns the summary that is `premise` alone."""
    return ProofSummary((Summand((premise,), ONE),), is_leaf=True)


def combine_summaries(weighted_summaries: Iterable[tuple[ProofSummary, Polynomial]]) -> ProofSummary:
    """Returns the sum of `weighted_summaries`. Raises `SizeLimitError` if it has more than `MAX_SUMMANDS`."""
    weights: dict[tuple[Premise, ...], Polynomial] = {}
    equalities: list[Premise] = []
    splits: list[Split] = []
    for summary, multiplier in weighted_summaries:
        for factors, weight in summary.summands:
            weights[factors] = add_polynomials(
                [weights.get(factors, {}), cancel_inverses(multiply_polynomials(expand_term(weight), multiplier))]
            )
        equalities += summary.equalities
        splits += summary.splits
    if len(weights) > MAX_SUMMANDS:
        raise SizeLimitError(f"the proof summary has more than {MAX_SUMMANDS} summands")
    summands = tuple(Summand(factors, make_polynomial_term(weight)) for factors, weight in weights.items() if weight)
    return ProofSummary(summands, tuple(dict.fromkeys(equalities)), tuple(dict.fromkeys(splits)))


def add_summaries(*summaries: ProofSummary) -> ProofSummary:
    """Returns the sum of `summaries`, each with the weight 1."""
    return combine_summaries((summary, make_constant_polynomial(1)) for summary in summaries)


def scale_summary(summary: ProofSummary, weight: Term) -> ProofSummary:
    """Returns `summary` with each summand multiplied by `weight`."""
    return combine_summaries([(summary, expand_term(weight))])


def convert_to_substitution(summary: ProofSummary) -> ProofSummary:
    """Returns `summary` with its factors as equalities, since the multiplier of an equality is not shown."""
    factors = [
        factor
        for factor in summary.factors
        if factor.kind != "negated_goal" and (factor.kind != "axiom" or factor.subject in AXIOM_DESCRIPTIONS)
    ]
    return ProofSummary((), tuple(dict.fromkeys([*summary.equalities, *factors])), summary.splits)


def convert_to_direct_proof(refutation: ProofSummary) -> ProofSummary:
    """Returns the other summands of `refutation` divided by the weight of the negated goal, whose sum is the goal.

    Returns `refutation` itself unless the negated goal occurs once, alone, and with a monomial weight.
    """
    goal_weight = dict(refutation.summands).get((NEGATED_GOAL,))
    if goal_weight is None or len(expand_term(goal_weight)) > 1 or refutation.factors.count(NEGATED_GOAL) > 1:
        return refutation
    summands = tuple(summand for summand in refutation.summands if summand.factors != (NEGATED_GOAL,))
    return scale_summary(replace(refutation, summands=summands), make_op("div", 1, goal_weight))
