"""Proofs and witnesses as JSON data, and the checks that such data must pass before it supports a verdict.

Worker results, cache entries and certificate records are all checked here.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

from checker import evaluate
from checker.codec import Decoder, decode_proof, encode_proof
from checker.evaluate import ModelQuery, Witness
from checker.kernel.errors import KernelError
from checker.kernel.replay import Derivation, verify_derivation
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.terms import FALSE, TRUE, Term, join_terms, make_op

type JsonObject = dict[str, Any]
type DerivationDecoder = Callable[[JsonObject], Derivation]

ASSUMPTION_KINDS = ("assumption", "sort")

# Queries about an obligation that a proof answers. The values are part of the cache keys.
GOAL = "goal"
DEFINED = "defined"  # its side conditions
CONTRADICTION = "contradiction"  # `false`, from its assumptions
CONDITIONAL_GOAL = "conditional goal"  # its goal, given the side conditions of its assumptions and hypotheses
# Queries that a witness answers.
COUNTEREXAMPLE = "counterexample"
UNDEFINED = "undefined"
EXAMPLE = "example"

_DECODER = Decoder()


@dataclass(frozen=True)
class ConfirmedWitness:
    """A witness that the evaluator accepts, with `proofs` of the formulas that it could not evaluate.

    `data` is the object that it was decoded from, whose other keys describe how it was found.
    """

    question: ModelQuery
    witness: Witness
    proofs: tuple[Derivation, ...]
    data: JsonObject

    @property
    def verdict(self) -> Literal["refuted", "undefined"]:
        return "refuted" if self.witness.condition is None else "undefined"

    @property
    def has_empty_ranges(self) -> bool:
        return self.data.get("empty_ranges") is True


def decode_value(shape: Any, value: Any, description: str) -> Any:
    """Returns `value` decoded as the codec's `shape`. Raises a `KernelError` that starts with `description`."""
    try:
        return _DECODER.decode_value(shape, value)
    except KernelError as error:
        raise KernelError(f"{description}: {error}") from error


def decode_field(data: JsonObject, key: str, shape: Any) -> Any:
    """Returns `data[key]` decoded as the codec's `shape`. Raises a `KernelError` that names `key`."""
    return decode_value(shape, data.get(key), f"field `{key}`")


def is_expected_verdict(obligation: Obligation, verdict: str) -> bool:
    """Returns whether `verdict` is the one that the `expect` clause of `obligation` names, by default `proved`."""
    return verdict == (obligation.origin.expect or "proved")


def get_available_facts(obligation: Obligation) -> tuple[Fact, ...]:
    """Returns the facts and then the lemmas of `obligation`. A fact index is an index into this tuple."""
    return obligation.facts + obligation.lemmas


def get_assumptions(obligation: Obligation) -> tuple[Fact, ...]:
    """Returns the explicit and implicit assumptions in scope at `obligation`."""
    return tuple([fact for fact in obligation.facts if fact.kind in ASSUMPTION_KINDS])


def get_premise_conditions(obligation: Obligation) -> list[Obligation]:
    """Returns the obligations that the assumptions and hypotheses in scope at `obligation` are defined."""
    return [
        need for fact in obligation.facts if fact.kind in ("assumption", "hypothesis") for need in fact.dependencies
    ]


def build_goal(obligation: Obligation, query: str) -> Term:
    """Returns the formula whose proof answers `query` about `obligation`."""
    if query == GOAL:
        return obligation.goal
    if query == CONTRADICTION:
        return FALSE
    if query == CONDITIONAL_GOAL:
        premises = [condition.goal for condition in get_premise_conditions(obligation)]
        return make_op("implies", join_terms("and", premises, TRUE), obligation.goal)
    return join_terms("and", obligation.conditions, TRUE)


def build_question(obligation: Obligation, query: str) -> ModelQuery:
    """Returns the evaluator's question whose witness answers `query` about `obligation`."""
    if query == COUNTEREXAMPLE:
        return evaluate.make_model_query(obligation)
    if query == UNDEFINED:
        return replace(evaluate.make_model_query(obligation), assumed=True)
    formulas = tuple(fact.formula for fact in get_assumptions(obligation))
    used_symbols = set().union(*[formula.symbols for formula in formulas])
    symbols = [
        symbol
        for binding in obligation.bindings
        for symbol in binding.symbols
        if symbol in used_symbols or binding.formula is TRUE
    ]
    return ModelQuery(tuple(symbols), formulas, obligation=obligation)


def check_derivation(obligation: Obligation, query: str, derivation: Derivation) -> None:
    """Raises `KernelError` unless `derivation` answers `query` about `obligation`.

    The `Ledger` decides whether the facts that it uses hold.
    """
    verify_derivation(obligation, derivation, build_goal(obligation, query))
    if query == CONTRADICTION:
        _check_fact_kinds(derivation, (*ASSUMPTION_KINDS, "lemma"), "contradiction")


def confirm_witness(
    obligation: Obligation, query: str, data: JsonObject, decode_derivation: DerivationDecoder
) -> ConfirmedWitness:
    """Returns the witness in `data`. Raises `KernelError` unless it answers `query` about `obligation`."""
    question = build_question(obligation, query)
    witness = evaluate.decode_witness(data.get("witness"))
    proofs = tuple(map(decode_derivation, decode_field(data, "proofs", [dict])))
    check_witness(obligation, question, witness, proofs)
    return ConfirmedWitness(question, witness, proofs, data)


def check_witness(obligation: Obligation, question: ModelQuery, witness: Witness, proofs: Sequence[Derivation]) -> None:
    """Raises `KernelError` unless `witness` answers `question`, given `proofs` from the lemmas of `obligation`."""
    try:
        unevaluated = evaluate.confirm_witness(question, witness)
    except evaluate.UndecidedError as error:
        raise KernelError(f"field `witness`: cannot be evaluated: {error}") from error
    if len(proofs) < len(unevaluated):
        raise KernelError(
            f"field `proofs`: expected {len(unevaluated)} (one for each unevaluated formula), got {len(proofs)}"
        )
    pending = list(proofs)
    for index, formula in enumerate(unevaluated):
        while True:  # a stored certificate may also prove formulas that the evaluator now decides
            try:
                verify_derivation(obligation, derivation := pending.pop(0), formula)
                break
            except KernelError:
                if len(pending) < len(unevaluated) - index:
                    raise
        _check_fact_kinds(derivation, ("lemma",), "field `proofs`")
        if derivation.proof.uses_oracle:
            raise KernelError("field `proofs`: expected a certified proof, got one with an oracle leaf")


def _check_fact_kinds(derivation: Derivation, allowed_kinds: Sequence[str], description: str) -> None:
    """Raises a `KernelError` that starts with `description` if `derivation` uses a fact outside `allowed_kinds`."""
    for fact in derivation.uses:
        if fact.kind not in allowed_kinds:
            raise KernelError(f"{description}: expected a fact of kind {' or '.join(allowed_kinds)}, got {fact.kind}")


def encode_derivation(derivation: Derivation, facts: Sequence[Fact], engine: str) -> JsonObject:
    """Returns `derivation`, which `engine` found, as a worker result or cache entry.

    Each used fact is identified by its index in `facts` and, in case an edit moves it, by its theorem and formula.
    """
    uses = [[facts.index(fact), fact.theorem, fact.formula.key] for fact in derivation.uses]
    return {"engine": engine, "uses": uses, **encode_proof(derivation.proof)}


def decode_derivation(data: JsonObject, facts: Sequence[Fact], excluded: Collection[int] = ()) -> Derivation:
    """Returns the derivation that `encode_derivation` wrote to `data`, over `facts` without the `excluded` indices."""

    def find_fact(recorded_index: int, theorem: str, formula_key: int) -> Fact:
        for index in chain([recorded_index], range(len(facts))):
            if index < len(facts) and index not in excluded:
                fact = facts[index]
                if fact.theorem == theorem and fact.formula.key == formula_key:
                    return fact
        raise KernelError(f"field `uses`: fact {recorded_index} of theorem `{theorem}` is not in scope")

    uses = tuple(find_fact(*use) for use in decode_field(data, "uses", [(int, str, int)]))
    return Derivation(decode_proof(data), uses)
