"""Enumerates the candidate repairs of a failed step that its counterexample does not refute."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from checker.evaluate import Witness
from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.scopes import Obligation
from checker.kernel.sorts import INT, SCALARS, VECTOR, is_vector
from checker.kernel.terms import Term, make_op, make_zero
from checker.repair.difference import compute_difference
from checker.repair.edits import NON_STRICT, Edit, find_sites, generate_edits, generate_relation_edits
from checker.repair.model_filter import EVALUATION_ERRORS, ModelFilter, match_concluding_relation
from checker.repair.suggestion import Repair
from checker.theories.names import is_internal_name

MAX_EDITS = 400
MAX_CONSTRAINED_SYMBOLS = 12
EDITS_BEFORE_UNLIKELY_ASSUMPTIONS = 10


class _Assumption(NamedTuple):
    """A candidate assumption. A sign condition on a symbol of the failing formula `is_likely` to be missing."""

    formula: Term
    is_likely: bool


def generate_candidates(obligation: Obligation, witness: Witness) -> Iterator[Repair]:
    """Yields the candidate repairs of `obligation` for its counterexample `witness`, the most plausible first.

    The order is the same in every process, so an index identifies a candidate.
    """
    claim, model = obligation.formula, ModelFilter(witness)
    if witness.condition is None:
        with suppress(*EVALUATION_ERRORS):
            if difference := compute_difference(obligation, model):
                yield difference
    sites = find_sites(claim) if obligation.is_step else []
    seen_claims = {normalize_term(claim)}

    def filter_edits(edits: Iterable[Edit]) -> Iterator[Repair]:
        for kind, build_claim in islice(edits, MAX_EDITS):
            with suppress(KernelError):
                if not model.satisfies_edit(build_claim):
                    continue
                edited = build_claim()
                if normalize_term(edited) not in seen_claims and not _is_reflexive(edited):
                    seen_claims.add(normalize_term(edited))
                    yield Repair(kind, edited)

    def filter_assumptions(is_likely: bool) -> Iterator[Repair]:
        for assumption in _generate_assumptions(obligation, witness):
            if (
                assumption.is_likely == is_likely
                and model.evaluate_term(assumption.formula) is False
                and normalize_term(assumption.formula) is not normalize_term(claim)
            ):
                yield Repair("one more assumption", claim, assumption.formula)

    yield from filter_edits(edit for edit in generate_relation_edits(sites) if edit.kind == NON_STRICT)
    yield from filter_assumptions(is_likely=True)
    edited_claims = filter_edits(generate_edits(sites, model))
    yield from islice(edited_claims, EDITS_BEFORE_UNLIKELY_ASSUMPTIONS)
    yield from filter_assumptions(is_likely=False)
    yield from edited_claims


def _is_reflexive(claim: Term) -> bool:
    """Returns whether `claim` compares a term with itself, which is never a useful suggestion."""
    relation = match_concluding_relation(claim)
    return relation is not None and relation.left is relation.right


def _generate_assumptions(obligation: Obligation, witness: Witness) -> Iterator[_Assumption]:
    """Yields bounds on the symbols of `obligation`, weakest first, then the side condition that `witness` breaks."""
    is_undefined = witness.condition is not None
    broken = obligation.formula if witness.condition is None else obligation.conditions[witness.condition]
    symbols = [
        symbol
        for binding in obligation.bindings
        if not binding.existence
        for symbol in binding.symbols
        if not is_internal_name(symbol.name) and symbol.sort in (*SCALARS, VECTOR)
    ]
    symbols.sort(key=lambda symbol: symbol not in broken.symbols)
    for symbol in symbols[:MAX_CONSTRAINED_SYMBOLS]:
        is_likely = symbol in broken.symbols
        if symbol.sort == INT:
            yield from (_Assumption(make_op("ge", symbol, bound), is_likely) for bound in (0, 1))
        elif not is_vector(symbol.sort):
            yield from (_Assumption(make_op(operator, symbol, 0), is_likely) for operator in ("ge", "gt"))
            yield from (_Assumption(make_op(operator, symbol, 1), False) for operator in ("le", "lt"))
        elif is_undefined:
            yield _Assumption(make_op("ne", symbol, make_zero(VECTOR)), is_likely)
    if is_undefined and broken.op in RELATIONS:
        yield _Assumption(broken, True)
