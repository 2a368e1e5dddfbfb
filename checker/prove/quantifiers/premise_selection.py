"""Premise selection: which facts an attempt starts from, and the generation of each."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain, islice

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.sorts import INT, OUTCOME_SORT, SCALARS
from checker.kernel.terms import Term, iter_subterms
from checker.logic.destructors import get_body
from checker.prove.core.atoms import collect_atoms, get_argument, get_atom_head
from checker.prove.core.context import assume_cached
from checker.prove.core.derived_rules import get_polynomial, split_conjunction
from checker.prove.core.formulas import COMPARISONS, get_left_side
from checker.prove.core.strategies import HINTED_FACTS, RECENT_FACTS
from checker.prove.quantifiers.dimensions import get_dimension_facts, get_dimension_premises, get_norm_facts
from checker.prove.quantifiers.triggers import UNINTERPRETED_OPERATORS

type Premises = list[tuple[Proof, int]]  # each with its generation

DISTANT_GENERATION = 2  # of a fact that shares no term with the goal
MAX_BOUNDS = 40  # facts ranked beyond the strategy's count, among which bounds are still selected

_LATEST_WINDOW = 6  # the latest steps are taken from this many facts
_LATEST_STEP_COUNT = 2
_MIN_WAVE_SIZE = 4

# A formula within these limits is a bound.
_MAX_BOUND_RELATIONS = 7
_MAX_BOUND_TERMS = 3
_MAX_BOUND_DEPTH = 13

# With more facts than SHORTLIST_SIZE, only a shortlist is ranked.
SHORTLIST_SIZE = 150
_SHORTLIST_LATEST_COUNT = 12
_SHORTLIST_FACTS_PER_KEY = 10
_SHORTLIST_HOPS = 3


def select_premises(
    goal: Term, facts: Sequence[Fact], cited: set[Fact], fact_count: int
) -> tuple[Premises, dict[Term, Fact]]:
    """Returns the conjuncts of `facts` to start from, and the candidate facts by their normal forms.

    `cited` are the facts that the hints cite, and `fact_count` is `Strategy.fact_count`.
    """
    generations = {fact: 0 for fact in facts if fact in cited} if fact_count >= HINTED_FACTS else {}
    generations |= {fact: 0 for fact in facts if fact.kind == "hypothesis"}
    keys = _get_keys(goal).union(*(_get_keys(fact.formula) for fact in generations))
    has_hints = any(fact.kind != "hypothesis" for fact in generations)
    if fact_count > RECENT_FACTS or (fact_count == RECENT_FACTS and not has_hints):
        latest = [fact for fact in facts[-_LATEST_WINDOW:] if fact.kind in ("step", "witness")][-_LATEST_STEP_COUNT:]
        generations |= {fact: 1 for fact in reversed(latest) if fact not in generations}
    ranked_count = max(fact_count, 0)
    candidates = _make_shortlist(keys, facts) if fact_count < SHORTLIST_SIZE else facts
    ranked = _rank_facts(keys, candidates, ranked_count + MAX_BOUNDS)
    for fact in [fact for fact in ranked if fact.kind != "sort"][:ranked_count]:
        generations.setdefault(fact, 1)
    premises = [(part, generation) for fact, generation in generations.items() for part in _split_fact(fact.formula)]
    norm_facts = get_norm_facts(tuple(facts))
    others = [fact for fact in ranked if fact not in generations and fact not in norm_facts]
    premises += [
        (part, 1)
        for fact in others
        for part in _split_fact(fact.formula)
        if _is_implicit_premise(fact, part.conclusion, fact_count)
    ]
    premises += [(fact, 1) for fact in get_dimension_premises(tuple(facts))]
    dimensions = get_dimension_facts(tuple(facts)).values()
    sources = {normalize_term(fact.formula): fact for fact in reversed([*generations, *others, *dimensions])}
    return _mark_distant_premises(goal, premises), sources


def rank_candidates(formulas: Sequence[Term], facts: Sequence[Fact], count: int) -> list[Fact]:
    """Returns the `count` of `facts` that are most relevant to `formulas`, the most relevant first."""
    keys = frozenset(chain.from_iterable(map(_get_keys, formulas)))
    return _rank_facts(keys, _make_shortlist(keys, facts), count)


@cache
def is_parameter_bound(formula: Term) -> bool:
    """Returns whether the normal `formula` only gives the sign, range or value of a parameter."""
    sides = [get_left_side(term) for term in iter_subterms(formula) if term.op in COMPARISONS]
    is_compound = any(atom.op in ("inner", "prod", "exp", "log", *LINEAR_BINDERS) for atom in collect_atoms(formula))
    if is_compound or len(sides) > _MAX_BOUND_RELATIONS:
        return all(len(expand_term(side)) == 1 and side.sort in SCALARS for side in sides[-1:]) and formula.op != "ge"
    if any(term.op == "lambda" and term.data.sorts not in ((INT,), (OUTCOME_SORT,)) for term in iter_subterms(formula)):
        return False
    is_short = all(len(expand_term(side)) <= (_MAX_BOUND_TERMS if side.sort in SCALARS else 1) for side in sides)
    return is_short and formula.depth <= _MAX_BOUND_DEPTH


@cache
def _split_fact(formula: Term) -> list[Proof]:
    return split_conjunction(assume_cached(formula))


@cache
def _get_uninterpreted_atoms(formula: Term) -> frozenset[Term]:
    """Returns the values of functions and sequences in `formula`, and its sums."""
    return frozenset(atom for atom in collect_atoms(normalize_term(formula)) if atom.op in UNINTERPRETED_OPERATORS)


@cache
def _get_keys(formula: Term) -> frozenset[Term]:
    """Returns what relevance is measured by: the symbols of the normal form and its closed uninterpreted atoms."""
    return normalize_term(formula).symbols | {atom for atom in _get_uninterpreted_atoms(formula) if not atom.loose}


def _is_implicit_premise(fact: Fact, part: Term, fact_count: int) -> bool:
    """Returns whether the conjunct `part` of `fact` is a bound or an update rule, which authors do not cite."""
    if fact.kind == "step":
        roots = (atom for atom in collect_atoms(part) if atom.op in ("norm", "sqrt"))
        return is_parameter_bound(part) and not any(get_argument(root).op == "add" for root in roots)
    if fact.kind == "sort" or is_parameter_bound(part):
        return True
    while part.op in ("forall", "or"):
        part = get_body(part) if part.op == "forall" else part.args[-1]
    return fact_count >= RECENT_FACTS and fact.kind == "assumption" and part.op == "eq"


def _mark_distant_premises(goal: Term, premises: Premises) -> Premises:
    """Returns `premises` with DISTANT_GENERATION for each literal that no shared atoms connect to `goal` or a hint."""

    def get_fact_atoms(fact: Proof) -> frozenset[Term]:
        return _get_uninterpreted_atoms(fact.conclusion)

    reached = set(_get_uninterpreted_atoms(goal))
    # A function that the goal applies to a bound variable matches at any argument.
    open_heads = {
        get_atom_head(atom) for atom in reached if atom.loose and atom.op == "apply" and atom.args[-1].sort != INT
    }
    reached.update(*(get_fact_atoms(fact) for fact, generation in premises if generation == 0))
    if open_heads:
        reached.update(
            atom for fact, _ in premises for atom in get_fact_atoms(fact) if get_atom_head(atom) in open_heads
        )
    distant = {
        fact
        for fact, generation in premises
        if reached and generation and fact.conclusion.op in ("ge", "gt", "eq")
        if get_fact_atoms(fact) and len(get_polynomial(fact)) > 1
    }
    while connected := {fact for fact in distant if not reached.isdisjoint(get_fact_atoms(fact))}:
        distant -= connected
        reached.update(*map(get_fact_atoms, connected))
    return [
        (fact, DISTANT_GENERATION if fact in distant and not is_parameter_bound(fact.conclusion) else generation)
        for fact, generation in premises
    ]


@lru_cache(maxsize=8)
def _get_fact_index(first_fact: Fact) -> tuple[set[Fact], dict[Term, list[Fact]]]:
    """Returns the mutable index of the scopes that start with `first_fact`: its facts, and those by key."""
    return set(), {}


def _make_shortlist(keys: frozenset[Term], facts: Sequence[Fact]) -> Sequence[Fact]:
    """Returns the latest `facts` and the shortest ones connected to `keys`, so that ranking takes bounded time."""
    if len(facts) <= SHORTLIST_SIZE:
        return facts
    indexed, facts_by_key = _get_fact_index(facts[0])
    positions = dict(zip(facts, range(len(facts)), strict=True))
    for fact in positions.keys() - indexed:
        indexed.add(fact)
        for key in _get_keys(fact.formula):
            insort(
                facts_by_key.setdefault(key, []),
                fact,
                key=lambda other: (len(_get_keys(other.formula)), other.formula.key),
            )
    shortlist = set(facts[-_SHORTLIST_LATEST_COUNT:])
    for _ in range(_SHORTLIST_HOPS):
        in_scope = (filter(positions.__contains__, facts_by_key.get(key, ())) for key in keys)
        added = {fact for matches in in_scope for fact in islice(matches, _SHORTLIST_FACTS_PER_KEY)} - shortlist
        shortlist |= added
        if len(shortlist) >= SHORTLIST_SIZE // _SHORTLIST_HOPS:
            break
        keys = frozenset(chain.from_iterable(_get_keys(fact.formula) for fact in added))
    return sorted(shortlist, key=positions.__getitem__)


def _rank_facts(keys: frozenset[Term], facts: Sequence[Fact], count: int) -> list[Fact]:
    """Returns the `count` most relevant `facts`, in waves that spread from `keys` along shared keys.

    A fact ranks higher if it shares rare keys and has few others. Of two equal facts, the later comes first.
    """
    unranked = {fact: _get_keys(fact.formula) for fact in reversed(facts)}
    frequencies = Counter(chain.from_iterable(unranked.values()))
    weights = dict.fromkeys(keys, 1.0)
    ranked: list[Fact] = []

    def compute_relevance(fact: Fact) -> float:
        shared = [weights[key] * (1 + 2 / math.log(1 + frequencies[key])) for key in unranked[fact] if key in weights]
        return round(math.fsum(shared) / (math.fsum(shared) + 1 + len(unranked[fact]) - len(shared)), 9)

    while len(ranked) < count and (wave := [fact for fact, own in unranked.items() if not own.isdisjoint(weights)]):
        wave = sorted(wave, key=compute_relevance, reverse=True)[: max(_MIN_WAVE_SIZE, len(ranked))]
        ranked += wave
        new_keys = chain.from_iterable(map(unranked.pop, wave))
        weights = dict.fromkeys(new_keys, 1 / (1 + len(ranked) / _MIN_WAVE_SIZE)) | weights
    return ranked[:count] or list(unranked)[:count]
