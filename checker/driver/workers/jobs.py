"""The functions that workers run. Each job takes an obligation and returns plain data, which the parent checks.

`excluded` has the indices of the facts that a job may not use. `library_size` is the number of library lemmas.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from checker import evaluate
from checker.certificate import evidence
from checker.certificate.evidence import COUNTEREXAMPLE, EXAMPLE, GOAL, JsonObject
from checker.driver.readings import Readings
from checker.evaluate import ModelQuery, Witness
from checker.kernel.polynomials import get_term_key
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.terms import FALSE, Term
from checker.syntax import Run
lazy from checker import prove as prover
lazy from checker import refute
lazy from checker.perceptron.runs import ALGORITHMS
lazy from checker.refute.runs import RunSearch
lazy from checker.repair.search import search_repairs

MAX_CANDIDATES = 4  # witnesses from one generator whose unevaluated formulas are passed to the prover
MAX_TARGETS = 4  # of the claim and side conditions of an ambiguous step, those searched for a common witness
MAX_PROVER_EFFORT = 2
QUICK_SEARCH_SHARE = 0.15  # of the work of an effort
NEAR_MISS_EFFORT = 1
SATISFIABILITY_EFFORTS = (0, 1)
PREFERRED_RUN_EFFORT = 1  # for a run to replace a witness that has already been found


def find_proof(
    obligation: Obligation, query: str, excluded: frozenset[int], effort: int, failed_key: int | None = None
) -> tuple[JsonObject | None, Sequence[str], int | None]:
    """Returns an encoded proof for `query` at `effort`, or None with the tried methods and the next `failed_key`."""
    facts = _filter_facts(obligation.facts, excluded)
    lemmas = _filter_facts(obligation.lemmas, excluded, len(obligation.facts))
    hints = obligation.origin.hints if query == GOAL else ()
    attempt = prover.find_proof(evidence.build_goal(obligation, query), facts, lemmas, hints, effort, failed_key)
    if not attempt.derivation:
        return None, attempt.tried_methods, attempt.failed_key
    return (
        evidence.encode_derivation(attempt.derivation, evidence.get_available_facts(obligation), attempt.engine),
        (),
        None,
    )


def is_provable(obligation: Obligation, claim: Term, excluded: frozenset[int]) -> bool:
    """Returns whether the prover, below its highest effort, proves `claim` in the scope of `obligation`."""
    modified = replace(obligation, formula=claim)
    return any(find_proof(modified, GOAL, excluded, effort)[0] for effort in range(MAX_PROVER_EFFORT))


def find_repairs(obligation: Obligation, witness: Witness, excluded: frozenset[int]) -> JsonObject:
    """Returns the encoded repairs of `obligation`, whose counterexample is `witness`."""
    return search_repairs(obligation, witness, excluded, lambda step, indices: find_proof(step, GOAL, indices, 0)[0])


def find_witness(
    obligation: Obligation,
    query: str,
    effort: int,
    run: Run | None,
    library_size: int,
    is_quick: bool,
    is_defined: bool = False,
) -> tuple[JsonObject | None, JsonObject | None]:
    """Returns an encoded witness for `query` at `effort`, or None with a near miss if there is one.

    Runs of the algorithm of `run` are preferred. If `is_quick`, it does a fraction of the effort's work. If
    `is_defined`, the side conditions are proved, so it does not search for values that violate them.
    """
    question = evidence.build_question(obligation, query)
    selector = WitnessSelector(question, obligation.lemmas[:library_size], effort)
    if data := selector.select_run(run, 0 if is_quick else effort):
        return data, None
    if query == EXAMPLE:
        data = selector.select_witness(refute.find_examples(question, effort))
        data = data or selector.select_witness(refute.find_examples(question, effort, True), empty_ranges=True)
    elif is_quick:
        data = selector.select_witness(refute.find_counterexamples(question, effort, QUICK_SEARCH_SHARE))
    else:
        undefined = () if is_defined else refute.find_undefined_witnesses(question, effort)
        data = selector.select_witness(chain(undefined, refute.find_counterexamples(question, effort)))
    if not data and query == COUNTEREXAMPLE:
        data = selector.select_witness(refute.find_rate_counterexamples(question, effort))
    if data:
        if effort < PREFERRED_RUN_EFFORT or is_quick:  # a run is more informative than bare values
            data = selector.select_run(run, PREFERRED_RUN_EFFORT) or data
        return data, None
    if query == COUNTEREXAMPLE and effort == NEAR_MISS_EFFORT and not is_quick:
        near_miss = refute.find_near_miss(question)
        return None, evaluate.encode_witness(near_miss) if near_miss else None
    return None, None


def find_common_witness(
    obligation: Obligation, readings: Readings, known: Witness, tables: Any, library_size: int, effort: int
) -> JsonObject | None:
    """Returns a counterexample under all `readings`, with its proofs for both the recorded and the stronger question.

    It has the values of `known`, and the `tables` of their run, if those qualify.
    """
    lemmas = obligation.lemmas[:library_size]
    recorded_selector = WitnessSelector(evidence.build_question(obligation, COUNTEREXAMPLE), lemmas, effort)

    def select_common(question: ModelQuery, witnesses: Iterable[Witness], condition: int | None) -> JsonObject | None:
        for witness in islice(witnesses, MAX_CANDIDATES):
            with suppress(evaluate.InvalidWitnessError, evaluate.UndecidedError):
                common = WitnessSelector(question, lemmas, effort).select_witness([witness])
                if common and (data := recorded_selector.select_witness([replace(witness, condition=condition)])):
                    return data | {"reading_proofs": common["proofs"]}
        return None

    question, fixed = readings.build_question(obligation, known.condition), replace(known, condition=None)
    if data := select_common(
        question, chain([fixed], refute.find_completions(question, fixed, effort)), known.condition
    ):
        return data | {"tables": tables}
    targets: list[int | None] = [known.condition, None] if obligation.is_step else [known.condition]
    for condition in list(dict.fromkeys([*targets, *range(len(obligation.conditions))]))[:MAX_TARGETS]:
        question = readings.build_question(obligation, condition)
        if data := select_common(question, refute.find_counterexamples(question, effort), condition):
            return data
    return None


def is_satisfiable(obligation: Obligation, excluded: frozenset[int]) -> bool:
    """Returns whether the lowest effort finds values for the assumptions of `obligation` that are not excluded."""
    reduced = replace(obligation, facts=tuple(_filter_facts(obligation.facts, excluded)))
    return any(refute.find_examples(evidence.build_question(reduced, EXAMPLE), 0, True))


def is_satisfiable_with(obligation: Obligation, formulas: Sequence[Term]) -> bool:
    """Returns whether a short search finds values for `formulas` and the premises of `obligation`."""
    question = evidence.build_question(obligation, COUNTEREXAMPLE)
    used_symbols = sorted(frozenset().union(*(formula.symbols for formula in formulas)), key=get_term_key)
    symbols = tuple(dict.fromkeys([*question.symbols, *used_symbols]))
    question = replace(question, symbols=symbols, assumptions=(*question.assumptions, *formulas), claim=FALSE)
    return any(chain.from_iterable(refute.find_examples(question, effort) for effort in SATISFIABILITY_EFFORTS))


def find_violation(obligation: Obligation, run: Run, library_size: int) -> JsonObject | None:
    """Returns the encoded witness of a run of the algorithm of `run` that violates `obligation`, or None."""
    question = evidence.build_question(obligation, COUNTEREXAMPLE)
    return WitnessSelector(question, obligation.lemmas[:library_size], effort=0).select_run(run, effort=0)


def get_run_search(run: Run) -> RunSearch:
    """Returns the search over the runs that `run` describes. Raises ValueError if the statement is invalid."""
    return _create_run_search(run.algorithm, run.options, run.bindings)


@lru_cache(maxsize=64)
def _create_run_search(algorithm: str, options: tuple[Any, ...], ties: tuple[Any, ...]) -> RunSearch:
    return RunSearch(ALGORITHMS, algorithm, options, ties)


class WitnessSelector:
    """Selects a witness for `question` whose unevaluated formulas can be proved from `lemmas` at about `effort`."""

    def __init__(self, question: ModelQuery, lemmas: Sequence[Fact], effort: int) -> None:
        self.question = question
        self._lemmas = lemmas
        self._prover_efforts = range(min(effort + 1, MAX_PROVER_EFFORT) + 1)

    def select_witness(self, witnesses: Iterable[Witness], **metadata: Any) -> JsonObject | None:
        """Returns the first suitable one of `witnesses`, encoded with its proofs and `metadata`, or None."""
        for witness in islice(witnesses, MAX_CANDIDATES):
            proofs = self._prove_formulas(evaluate.confirm_witness(self.question, witness))
            if proofs is not None:
                return {"witness": evaluate.encode_witness(witness), "proofs": proofs, **metadata}
        return None

    def select_run(self, run: Run | None, effort: int) -> JsonObject | None:
        """Returns the first suitable run for the statement `run` at `effort`, encoded with its tables, or None."""
        if run:
            for violation in get_run_search(run).find_violations(self.question, effort):
                if data := self.select_witness([violation.witness], tables=_convert_tuples(violation.tables)):
                    return data
        return None

    def _prove_formulas(self, formulas: Sequence[Term]) -> list[JsonObject] | None:
        """Returns an encoded, certified proof of each of `formulas`, or None if one has none."""
        proofs = []
        for formula in formulas:
            for effort in self._prover_efforts:
                derivation = prover.find_proof(formula, (), self._lemmas, (), effort).derivation
                if derivation and not derivation.proof.uses_oracle:
                    proofs.append(evidence.encode_derivation(derivation, self._lemmas, ""))
                    break
            else:
                return None
        return proofs


def _filter_facts(facts: Sequence[Fact], excluded: frozenset[int], first_index: int = 0) -> list[Fact]:
    """Returns those of `facts`, numbered from `first_index`, whose indices are not `excluded`."""
    return [fact for index, fact in enumerate(facts, first_index) if index not in excluded]


def _convert_tuples(value: Any) -> Any:
    """Returns `value` with every tuple converted to a list, as a JSON round trip does."""
    return [_convert_tuples(item) for item in value] if isinstance(value, tuple | list) else value
