"""Asks the prover and the counterexample search about one formula. The driver replays and caches each answer."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from checker.audit.reading.generalization import find_arguments
from checker.audit.reading.links import Link
from checker.audit.reading.parsing import make_scope
from checker.certificate.evidence import COUNTEREXAMPLE, GOAL, ConfirmedWitness
from checker.driver.cache import Cache
from checker.driver.scheduling.obligation_search import (
    CACHE_LOOKUP,
    FOLLOW_UP_SHARE,
    JOB_BUDGET_SHARE,
    ObligationSearch,
)
from checker.driver.scheduling.run_context import FileContext, RunContext
from checker.kernel.errors import KernelError
from checker.kernel.polynomials import get_term_key
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT
from checker.kernel.statements import Assume, Claim, Let, Module, Origin, Statement
from checker.kernel.terms import ONE, Term, iter_subterms, make_op, make_symbol, quantify_symbols
from checker.logic.binders import open_binder
from checker.logic.destructors import get_bound_sort, get_conjuncts, match_big_operator
from checker.syntax import Source
from checker.syntax.implicit import OpenBlock, declare_norms
from checker.syntax.scope import ScopeEntry
from checker.syntax.spaces import find_spaces
from checker.theories.companions import get_owner
from checker.theories.extensions import EXTENSIONS, find_extensions
from checker.theories.norms import is_norm_symbol

_MAX_FAILED_SEARCHES = 200
JOB_TIMEOUT_SHARE = 0.1  # of the timeout of a link, for each of its searches
HORIZON = make_symbol("#horizon", INT)  # a counterexample meets each premise at the indices up to this one


class FactKind(Enum):
    PREMISE = auto()
    CLAIM = auto()  # an earlier one
    CUSTOMARY = auto()  # the document does not state it here
    IMPLICIT = auto()  # it goes with the notation, as `k >= 1` does with `x_{k-1}`


class ContextFact(NamedTuple):
    """A `formula` that a search may use, and the `link` that states it, if any."""

    formula: Term
    kind: FactKind
    link: Link | None = None


type Facts = Sequence[ContextFact]


class QueryRunner:
    """Runs the searches for the document at `path`, whose symbols have `entries`, in the workers of `context`."""

    def __init__(self, context: RunContext, path: Path, entries: Mapping[Term, ScopeEntry]) -> None:
        self._context, self._path, self._entries = context, path, entries
        self._failed_searches: dict[object, ObligationSearch] = {}  # a higher effort resumes them
        self.cache = Cache(context.options.cache, f"{path} audit")

    async def find_proof(self, link: Link, goal: Term, facts: Facts, effort: int = 0) -> list[ContextFact] | None:
        """Returns those of `facts` that a certified proof of `goal`, for `link`, uses; or None if none is found."""
        facts = sorted(facts, key=lambda fact: fact.kind is FactKind.CLAIM)
        key = goal, tuple(facts)
        if not (search := self._failed_searches.pop(key, None) or self._start_search(link, goal, facts)):
            return None
        self._limit_next_job(search)
        proof = await search.attempt_proof(GOAL, effort, search.find_fact_indices(lambda fact: fact.kind == "general"))
        search.job_cache.save_results()
        if not proof or proof.derivation.proof.uses_oracle:
            self._failed_searches[key] = search
            if len(self._failed_searches) > _MAX_FAILED_SEARCHES:
                del self._failed_searches[next(iter(self._failed_searches))]
            return None
        uses = proof.derivation.uses
        if await self._context.find_unproved_facts([fact for fact in uses if fact.kind == "lemma"]):
            return None
        own_facts = [fact for fact in search.obligation.facts if fact.kind != "sort"]
        return [fact for fact, own in zip(facts, own_facts, strict=True) if own in uses]

    async def find_witness(self, link: Link, goal: Term, facts: Facts, effort: int = 0) -> ConfirmedWitness | None:
        """Returns exact values at which `goal`, for `link`, is defined and false, and `facts` hold; or None."""
        start = _find_first_index(facts)
        bounded = [ContextFact(_bound_indices(fact.formula, start), FactKind.PREMISE) for fact in facts]
        if any(HORIZON in fact.formula.symbols for fact in bounded):
            bounded += [ContextFact(bound, FactKind.IMPLICIT) for bound in _make_horizon_bounds(goal, start)]
        if not (search := self._start_search(link, goal, bounded)):
            return None
        self._limit_next_job(search)
        witness = await search.find_witness(COUNTEREXAMPLE, CACHE_LOOKUP)
        witness = witness or await search.find_witness(COUNTEREXAMPLE, effort, is_quick=effort > 0)
        search.job_cache.save_results()
        return witness if witness and witness.verdict == "refuted" else None

    def _start_search(self, link: Link, goal: Term, facts: Facts) -> ObligationSearch | None:
        """Returns the search for `goal` from `facts`, or None if they exceed a limit of the kernel."""
        location = link.location
        origin = Origin(location.file, location.line, location.column, location.cell)
        formulas = [*(fact.formula for fact in facts), goal]
        body = self._declare_symbols(formulas, origin)
        body += [(Claim if fact.kind is FactKind.CLAIM else Assume)(fact.formula, origin) for fact in facts]
        library, extensions = (
            self._context.library,
            find_extensions([*formulas, *(item.formula for item in body if isinstance(item, Assume))]),
        )
        uses = [module for name in EXTENSIONS if name in extensions for module in library.load_extension(name)]
        name = sha256(ascii([formula.key for formula in formulas]).encode()).hexdigest()[:16]
        module = Module(name, (*body, Claim(goal, origin)), (*library.modules, *uses))
        try:
            obligation = generate_obligations(module).obligations[-1]
        except KernelError:
            return None
        source = Source(module, self._path, "")
        self._context.file_contexts[module] = FileContext(source, self.cache, 100 * int(link.position))
        search = ObligationSearch(self._context, obligation, "audit")
        del self._context.file_contexts[module]
        return search

    def _limit_next_job(self, search: ObligationSearch) -> None:
        """Leaves `search` the CPU time for one job of `JOB_TIMEOUT_SHARE`."""
        search.reset_budget()
        search.spent_seconds += self._context.options.timeout * (FOLLOW_UP_SHARE - JOB_TIMEOUT_SHARE / JOB_BUDGET_SHARE)

    def _declare_symbols(self, formulas: Sequence[Term], origin: Origin) -> list[Statement]:
        """Returns a declaration of each symbol of `formulas`, and the implicit assumptions of their sorts."""
        symbols: dict[Term, None] = {}
        guards: dict[Term, None] = {}
        for symbol in sorted({symbol for formula in formulas for symbol in formula.symbols}, key=get_term_key):
            owner = get_owner(symbol)
            entry = self._entries.get(owner)
            symbols |= dict.fromkeys([owner, *(entry.companions if entry else ()), symbol])
            guards |= dict.fromkeys(entry.guards if entry else ())
        block = OpenBlock(make_scope({}, has_norm=True))
        dimensions = {space.make_assumption(): None for formula in formulas for space in find_spaces(formula)}
        symbols |= dict.fromkeys(symbol for item in dimensions for symbol in sorted(item.symbols, key=get_term_key))
        body: list[Statement] = [Let(symbol, origin) for symbol in symbols if not is_norm_symbol(symbol)]
        body += [Assume(guard, origin, True) for guard in guards | dimensions]
        return body + [statement for formula in formulas for statement in declare_norms(formula, [block], origin)]


def _find_first_index(facts: Facts) -> int:
    """Returns 1 if the initial values among `facts` show that the sequences start there, and else 0."""
    indices = {item.data for fact in facts for item in find_arguments(fact.formula) if item.op == "number"}
    return int(1 in indices and 0 not in indices)


def _bound_indices(formula: Term, start: int, depth: int = 0) -> Term:
    """Returns `formula` with each of its leading quantifiers over the integers restricted to `start..HORIZON`.

    A premise such as "each update corrects a mistake" has no model if it holds at every index.
    """
    if formula.op != "forall" or get_bound_sort(formula) != INT:
        return formula
    index, body = open_binder(formula, f"{formula.args[0].data.names[0]}#bounded{depth}")
    guards = [make_op("le", start, index), make_op("le", index, HORIZON)]
    if body.op == "implies":
        guards += [guard for guard in get_conjuncts(body.args[0]) if guard is not make_op("le", 0, index)]
        body = body.args[1]
    return quantify_symbols(
        "forall", [index], make_op("implies", make_op("and", *guards), _bound_indices(body, start, depth + 1))
    )


def _make_horizon_bounds(goal: Term, start: int) -> list[Term]:
    """Returns that `HORIZON` is at least each integer, index and limit of `goal`, and each integer at least `start`."""
    integers = [symbol for symbol in sorted(goal.symbols, key=get_term_key) if symbol.sort == INT]
    terms = [
        *find_arguments(goal),
        *(item.upper for item in filter(None, map(match_big_operator, iter_subterms(goal)))),
    ]
    limits = dict.fromkeys(term for term in (ONE, *integers, *terms) if term.sort == INT and not term.loose)
    starts = [make_op("le", start, symbol) for symbol in integers if start]
    return [*starts, *(make_op("le", limit, HORIZON) for limit in limits)]
