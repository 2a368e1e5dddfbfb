"""Finds proofs of candidate repairs, and replays them. A repair is reported only after its proof is replayed.

In both functions, `excluded` has the indices of the facts that are not known to hold.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from checker import evaluate
from checker.certificate import evidence
from checker.certificate.evidence import GOAL, JsonObject, decode_field
from checker.evaluate import ModelQuery, Witness
from checker.kernel.errors import KernelError
from checker.kernel.scopes import Fact, Obligation
from checker.repair.model_filter import ModelFilter
from checker.repair.repair_candidates import generate_candidates
from checker.repair.suggestion import DIFFERENCE, Repair
lazy from checker import refute

type Prover = Callable[[Obligation, frozenset[int]], JsonObject | None]  # from the excluded facts to an encoded proof

MAX_SCREENED_CANDIDATES = 12  # that are passed to the counterexample search
MAX_UNPROVED_CANDIDATES = 3  # that pass the counterexample search, and that the prover fails on
MAX_EXAMPLE_CANDIDATES = 4


def search_repairs(obligation: Obligation, witness: Witness, excluded: frozenset[int], prove: Prover) -> JsonObject:
    """Returns the proofs that `prove` finds for the residual of `obligation` and for its first valid repair.

    Each proof is paired with the index of its candidate for the counterexample `witness`.
    """
    question = evaluate.make_model_query(obligation)
    counterexamples: list[ModelFilter] = []
    screened_count = unproved_count = 0
    proofs = []
    for index, candidate in enumerate(generate_candidates(obligation, witness)):
        if candidate.kind == DIFFERENCE:
            if proof := _find_certified_proof(obligation, candidate, excluded, prove):
                proofs.append([index, proof])
            continue
        if any(_refutes_candidate(model, candidate) for model in counterexamples):
            continue
        if screened_count >= MAX_SCREENED_CANDIDATES or unproved_count >= MAX_UNPROVED_CANDIDATES:
            break
        screened_count += 1
        assumptions = (*question.assumptions, candidate.assumption) if candidate.assumption else question.assumptions
        if counterexample := _find_counterexample(replace(question, claim=candidate.claim, assumptions=assumptions)):
            counterexamples.append(ModelFilter(counterexample))
            continue
        if candidate.assumption and not _has_example(ModelQuery(question.symbols, assumptions)):
            continue  # an assumption that contradicts the others would prove any claim
        if proof := _find_certified_proof(obligation, candidate, excluded, prove):
            proofs.append([index, proof])
            break
        unproved_count += 1
    return {"proofs": proofs}


def replay_repairs(
    obligation: Obligation, witness: Witness, excluded: frozenset[int], data: JsonObject
) -> tuple[Repair, ...]:
    """Returns the repairs in `data`, a result of `search_repairs`. Raises `KernelError` unless all are certified."""
    proofs = dict(decode_field(data, "proofs", [(int, dict)]))
    last_index = max(proofs, default=-1)
    candidates = zip(range(last_index + 1), generate_candidates(obligation, witness), strict=False)
    repairs = {index: candidate for index, candidate in candidates if index in proofs}
    if len(repairs) < len(proofs):
        raise KernelError(f"field `proofs`: candidate index {last_index} is out of range")
    for index, repair in repairs.items():
        repaired, shifted = _apply_repair(obligation, repair, excluded)
        derivation = evidence.decode_derivation(proofs[index], evidence.get_available_facts(repaired), shifted)
        evidence.check_derivation(repaired, GOAL, derivation)
        if derivation.proof.uses_oracle:
            raise KernelError("field `proofs`: expected a certified proof, got one with an oracle leaf")
    return tuple(repairs.values())


def _apply_repair(
    obligation: Obligation, repair: Repair, excluded: frozenset[int]
) -> tuple[Obligation, frozenset[int]]:
    """Returns `obligation` after `repair`, and `excluded` as indices into the facts of the result."""
    if not repair.assumption:
        return replace(obligation, formula=repair.claim), excluded
    assumption = Fact("assumption", repair.assumption, obligation.origin, obligation.theorem)
    shifted = frozenset(index if index < len(obligation.facts) else index + 1 for index in excluded)
    return replace(obligation, formula=repair.claim, facts=(*obligation.facts, assumption)), shifted


def _find_certified_proof(
    obligation: Obligation, repair: Repair, excluded: frozenset[int], prove: Prover
) -> JsonObject | None:
    """Returns the proof that `prove` finds for `obligation` after `repair`, unless it has an oracle leaf."""
    repaired, shifted = _apply_repair(obligation, repair, excluded)
    data = prove(repaired, shifted)
    if data and not evidence.decode_derivation(data, evidence.get_available_facts(repaired)).proof.uses_oracle:
        return data
    return None


def _refutes_candidate(model: ModelFilter, candidate: Repair) -> bool:
    """Returns whether `model` meets the added assumption of `candidate`, and does not satisfy its claim."""
    is_applicable = not candidate.assumption or model.evaluate_term(candidate.assumption) is True
    return is_applicable and not model.satisfies_claim(candidate.claim)


def _find_counterexample(question: ModelQuery) -> Witness | None:
    """Returns values that make the claim of `question` undefined or false, if the lowest effort finds any."""
    return next(refute.find_undefined_witnesses(question, 0), None) or next(
        refute.find_counterexamples(question, 0), None
    )


def _has_example(question: ModelQuery) -> bool:
    """Returns whether the lowest effort finds values that meet the assumptions of `question` by evaluation alone."""
    examples = islice(refute.find_examples(question, 0), MAX_EXAMPLE_CANDIDATES)
    return any(not evaluate.confirm_witness(question, example) for example in examples)
