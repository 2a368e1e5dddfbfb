"""Decides the links of one document. They run concurrently: each first assumes that the claims before it hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from checker.audit.findings import AuditVerdict
from checker.audit.reading.generalization import (
    find_arguments,
    generalize_formula,
    get_index_conditions,
    open_relation,
    transfer_to_iterates,
)
from checker.audit.reading.links import CLAIM_ROLES, Alternative, Link, Role
from checker.audit.reading.occurrences import BlockKind
from checker.audit.reading.reader import DocumentReading
from checker.audit.search.customary import CustomaryAssumptions, is_scalar_formula
from checker.audit.search.diagnosis import LinkRepair, RepairSearch, parse_edited_link, shift_edit
from checker.audit.search.queries import ContextFact, FactKind, Facts, QueryRunner
from checker.audit.search.selection import FactIndex, Selection, get_names, is_in_scope, is_trivial
from checker.certificate.evidence import ConfirmedWitness
from checker.driver.event_loop import EventLoop, Future
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import FALSE, Term, make_op
from checker.logic.traversal import find_subterms, has_operator
from checker.theories.companions import is_companion_name

_REPAIRED_LEFT_SIDE = "its left side is repaired"
_PARTIAL_WITNESS = "the values meet only the premises that have no quantifier, and the explicit definitions"
MAX_BASIS_DISTANCE = 40  # formulas between a repair and an unproved claim that it rests on
MAX_PROPERTIES = 4  # customary assumptions in one proof, other than signs
MAX_CONTRADICTIONS = 2  # facts that are dropped in turn, when a proof only shows that its facts are contradictory


@dataclass(frozen=True)
class Outcome:
    """The `verdict` of a link, whose proof `uses` earlier links.

    Directly or through those, it needs the `premises`, the customary `assumptions`, and the claims in `rests_on`, which
    are not proved. It `is_general` if none of them fixes a variable over which the link is generalised.
    """

    verdict: AuditVerdict
    uses: tuple[Link, ...] = ()
    premises: frozenset[Link] = frozenset()
    assumptions: tuple[Term, ...] = ()
    rests_on: tuple[Link, ...] = ()
    is_general: bool = True
    has_faulty_basis: bool = False  # it rests on a likely error
    formula: Term | None = None  # what was proved, if that is not the link as it is read first
    repair: LinkRepair | None = None
    witness: ConfirmedWitness | None = field(default=None, repr=False)
    note: str = ""
    candidates: tuple[Link, ...] = ()  # if it is not proved, the premises that were selected for it


@dataclass(frozen=True)
class _LinkContext:
    """The `stated` facts of a link, and the customary `signs` and `properties` that it may need."""

    stated: list[ContextFact]
    signs: list[ContextFact]
    properties: list[ContextFact]

    @property
    def basic_facts(self) -> list[ContextFact]:
        return [*self.signs, *self.stated]

    @property
    def all_facts(self) -> list[ContextFact]:
        return [*self.signs, *self.properties, *self.stated]


@dataclass(frozen=True)
class _Proof:
    """The facts that a proof `uses`. If it proves an `alternative`, that is not the first reading of its link."""

    uses: list[ContextFact]
    alternative: Alternative | None = None


class LinkDecider:
    """Decides the claims of `reading` on demand, in tasks of `loop`, with the searches of `runner`."""

    def __init__(self, reading: DocumentReading, runner: QueryRunner, loop: EventLoop) -> None:
        self._reading, self._runner, self._loop = reading, runner, loop
        self._outcomes: dict[Link, Future[Outcome]] = {}
        self._selections: dict[Link, Selection] = {}
        self._proofs: dict[tuple[Term, tuple[ContextFact, ...]], Future[list[ContextFact] | None]] = {}
        self._has_unmatched_proof = any(item.block.is_matched_by_guess for item in reading.occurrences)
        self._index = FactIndex(reading)
        self._indexed_count = 0

    def request_outcome(self, link: Link) -> Future[Outcome]:
        """Returns the future outcome of the readable claim `link`, and starts its search if necessary."""
        for other in self._reading.links[self._indexed_count : self._index.order[link] + 1]:
            if other.formula and other.role in CLAIM_ROLES:
                self._selections[other] = self._index.select_facts(other)
            self._index.add_link(other)
            self._indexed_count += 1
        if link not in self._outcomes:
            self._outcomes[link] = self._loop.create_task(self._decide_safely(link))
        return self._outcomes[link]

    async def _decide_safely(self, link: Link) -> Outcome:
        try:
            outcome = await (self._combine_parts(link) if link.parts else self._decide_link(link))
        except KernelError as error:
            outcome = Outcome("unknown", note=str(error))
        is_proved = outcome.verdict in ("proved", "conditional")
        return outcome if is_proved else replace(outcome, candidates=tuple(self._selections[link].premises))

    async def _combine_parts(self, summary: Link) -> Outcome:
        """Returns the outcome of `summary`, which follows by transitivity from the links of its chain."""
        if any(not part.formula for part in summary.parts):
            return Outcome("unknown")
        facts: list[ContextFact] = []
        for part in summary.parts:
            assert part.formula
            outcome = await self.request_outcome(part) if part.role in CLAIM_ROLES else None
            is_repaired = (
                outcome and (outcome.repair or outcome.note == _REPAIRED_LEFT_SIDE) and part is not summary.parts[-1]
            )
            formula = outcome.formula if outcome and is_repaired and outcome.formula else part.formula
            facts.append(ContextFact(formula, FactKind.CLAIM if outcome else FactKind.PREMISE, part))
        if any(fact.link and fact.formula is not fact.link.formula for fact in facts):
            facts = await self._prove_as_written(summary, facts)
        return await self._make_outcome(summary, _Proof(facts))

    async def _prove_as_written(self, summary: Link, facts: Facts) -> list[ContextFact]:
        """Returns the repaired links `facts` if they still give `summary`, and else the links as written."""
        assert summary.formula
        final = (
            (await self.request_outcome(summary.parts[-1])).formula if summary.parts[-1].role in CLAIM_ROLES else None
        )
        repaired = {fact.link: fact.formula for fact in facts if fact.link and fact.kind is FactKind.CLAIM}
        context = self._make_context(summary, {**repaired, **({summary.parts[-1]: final} if final else {})})
        uses = await self._prove_consistently(summary, summary.formula, context.basic_facts)
        return uses or [fact._replace(formula=fact.link.formula) for fact in facts if fact.link and fact.link.formula]

    async def _decide_link(self, link: Link) -> Outcome:
        """Returns the outcome of `link`. It is searched again if a claim that it may have used is faulty."""
        selection = self._selections[link]
        context = self._make_context(link, dict.fromkeys(selection.claims))
        proof = await self._prove_quickly(link, context)
        claims = [fact.link for fact in proof.uses if fact.kind is FactKind.CLAIM and fact.link] if proof else []
        if proof and not await self._revise_claims(link, claims):
            return await self._make_outcome(link, proof)
        reported = [claim for claim in selection.claims if claim.is_reported or claim.parts or claim in claims]
        if revisions := await self._revise_claims(link, reported):
            ordered = sorted({*selection.claims, *revisions}, key=self._index.order.__getitem__)
            kept = {claim: revisions.get(claim) for claim in ordered if revisions.get(claim, claim)}
            context = self._make_context(link, kept)
            if second_proof := await self._prove_quickly(link, context):
                return await self._make_outcome(link, second_proof)
        first_outcome = await self._make_outcome(link, proof) if proof else None
        if first_outcome and first_outcome.has_faulty_basis:
            return first_outcome
        outcome = await self._search_thoroughly(link, context)
        is_stale = first_outcome and not first_outcome.premises.isdisjoint(selection.replaced)
        return first_outcome if first_outcome and not is_stale and outcome.verdict == "unknown" else outcome

    async def _revise_claims(self, link: Link, claims: Iterable[Link]) -> dict[Link, Term | None]:
        """Returns for each of `claims` that `link` should not use as it is written its corrected formula, or None."""
        revisions: dict[Link, Term | None] = {}
        for claim in claims:
            is_restated = (
                not claim.parts
                and claim.formula
                and link.formula
                and normalize_term(claim.formula) is normalize_term(link.formula)
            )
            if claim.role is Role.QUOTED:
                if is_restated and not self._is_trusted_quotation(claim, link):
                    revisions[claim] = None
                continue
            outcome = await self.request_outcome(claim)
            is_stale = not outcome.premises.isdisjoint(self._selections[link].replaced)
            if is_stale or is_restated and outcome.verdict == "unknown":
                revisions[claim] = None
            elif outcome.formula or outcome.has_faulty_basis:
                revisions[claim] = outcome.formula
                if claim.parts:  # the links of its chain replace it
                    revisions |= {part: part.formula for part in claim.parts if part.role is Role.CLAIM}
                    revisions |= await self._revise_claims(
                        link, [part for part in claim.parts if part.role is Role.CLAIM and part.formula]
                    )
        return revisions

    def _make_context(self, link: Link, claims: dict[Link, Term | None]) -> _LinkContext:
        """Returns the facts of `link`, with `claims`: each as it is written, or with the formula that replaces it."""
        goal, selection = link.formula, self._selections[link]
        assert goal
        stated = [ContextFact(item, FactKind.IMPLICIT) for item in get_index_conditions(goal)]
        for premise in selection.premises:
            assert premise.general_formula
            conditions = get_side_conditions(premise.general_formula) if not premise.variables else ()
            formulas = [*(item for item in conditions if item.op != "forall"), premise.general_formula]
            stated += [
                ContextFact(formula, FactKind.PREMISE, premise) for formula in formulas if not is_trivial(formula)
            ]
        for claim, replacement in claims.items():
            stated += [ContextFact(item, FactKind.CLAIM, claim) for item in _get_forms(claim, replacement, goal)]
        premises = [fact.formula for fact in stated if fact.kind is FactKind.PREMISE]
        customary = CustomaryAssumptions(goal, premises, self._reading.entries)
        signs = [ContextFact(item, FactKind.CUSTOMARY) for item in customary.list_signs()]
        properties = [ContextFact(item, FactKind.CUSTOMARY) for item in customary.list_properties()]
        properties += [
            ContextFact(item.general_formula, FactKind.CUSTOMARY, item)
            for item in selection.optional
            if item.general_formula
        ]
        restatements = {normalize_term(goal), normalize_term(link.general_formula or goal)}
        signs, properties = (
            [fact for fact in facts if normalize_term(fact.formula) not in restatements]
            for facts in (signs, properties)
        )
        return _LinkContext(list(dict.fromkeys(stated)), signs, properties)

    async def _prove_quickly(self, link: Link, context: _LinkContext) -> _Proof | None:
        """Returns a proof of `link` at the lowest effort, with no customary assumption but signs; or None."""
        assert link.formula
        facts = context.basic_facts
        if is_trivial(link.formula):
            facts = [fact for fact in facts if fact.kind is not FactKind.CLAIM]
        elif link.formula.op == "eq":  # other facts only slow down the proof of an identity
            bounds = [fact for fact in facts if fact in context.signs or _is_scalar_bound(fact)]
            if (
                len(bounds) < len(facts)
                and (uses := await self._prove_consistently(link, link.formula, bounds)) is not None
            ):
                return _Proof(uses)
        uses = await self._prove_consistently(link, link.formula, facts)
        return None if uses is None else _Proof(uses)

    async def _prove_consistently(
        self, link: Link, goal: Term, facts: Facts, effort: int = 0
    ) -> list[ContextFact] | None:
        """Returns the `facts` that a proof of `goal` at `effort` uses, unless they are contradictory; or None."""
        if not effort and not is_trivial(goal) and await self._runner.find_witness(link, goal, facts):
            return None  # this is far quicker than a proof search that fails
        for _ in range(MAX_CONTRADICTIONS + 1):
            uses = await self._runner.find_proof(link, goal, facts, effort)
            if uses is None:
                return None
            if sum(fact.link is not None or not is_scalar_formula(fact.formula) for fact in uses) == 0:
                return uses
            conflict = await self._prove_once(link, FALSE, uses)
            if conflict is None:
                return uses
            if not conflict:
                return None
            suspect = max(conflict, key=lambda fact: (fact.kind is FactKind.CUSTOMARY, fact.kind is FactKind.CLAIM))
            if suspect.kind is FactKind.PREMISE:  # nothing says which premise is the wrong one
                facts = [fact for fact in facts if fact not in conflict]
            facts = [fact for fact in facts if fact != suspect]
        return None

    def _prove_once(self, link: Link, goal: Term, facts: Facts) -> Future[list[ContextFact] | None]:
        """Returns the future result of a search for `goal` from `facts`, which several links may share."""
        key = goal, tuple(facts)
        if key not in self._proofs:
            self._proofs[key] = self._loop.create_task(self._runner.find_proof(link, goal, facts))
        return self._proofs[key]

    async def _search_thoroughly(self, link: Link, context: _LinkContext) -> Outcome:
        """Returns the outcome of `link`, which has no quick proof: it may be false, or need more."""
        goal = link.formula
        assert goal
        for alternative in await self._list_alternatives(link):
            if (uses := await self._prove_consistently(link, alternative.formula, context.all_facts)) is not None:
                return await self._make_outcome(link, _Proof(uses, alternative))
        constraints = await self._list_constraints(context)
        target = _make_non_strict(goal)
        for effort in (0, 1):
            if witness := await self._runner.find_witness(link, target, constraints, effort):
                return await self._diagnose_link(link, context, constraints, witness)
            if effort or context.properties:
                uses = await self._prove_consistently(link, goal, context.all_facts, effort)
                if uses is not None and sum(fact in context.properties for fact in uses) <= MAX_PROPERTIES:
                    return await self._make_outcome(link, _Proof(uses))
            if not link.is_reported or link.is_opaque:
                break
        return await self._diagnose_identity(link, context)

    async def _diagnose_identity(self, link: Link, context: _LinkContext) -> Outcome:
        """Returns the outcome of `link`, whose facts have no model, as an equation that needs few of them."""
        if link.relation.kind != "=" or not link.is_reported or link.is_opaque:
            return Outcome("unknown")
        assert link.formula
        stated = [fact for fact in context.stated if fact.kind is not FactKind.CLAIM and _is_explicit(fact)]
        reduced = _LinkContext(stated, context.signs, [])
        witness = await self._runner.find_witness(link, link.formula, reduced.all_facts)
        if not witness:
            return Outcome("unknown")
        outcome = await self._diagnose_link(link, reduced, reduced.all_facts, witness)
        return replace(outcome, note=_PARTIAL_WITNESS) if outcome.repair else outcome

    async def _list_alternatives(self, link: Link) -> list[Alternative]:
        """Returns the other readings of `link`, among them the one with the repair of the link before it."""
        alternatives = list(link.alternatives)
        previous = link.previous
        if previous and previous.formula and previous.role in CLAIM_ROLES:
            repair = (await self.request_outcome(previous)).repair
            edit = repair and shift_edit(previous, repair.edit)
            if edit and (formula := parse_edited_link(link, edit)):
                alternatives.insert(0, Alternative(formula, _REPAIRED_LEFT_SIDE))
        return alternatives

    async def _list_constraints(self, context: _LinkContext) -> list[ContextFact]:
        """Returns the facts that a counterexample must meet. A proved claim follows from the others."""
        constraints = []
        for fact in context.all_facts:
            claim = fact.link if fact.kind is FactKind.CLAIM else None
            is_decided = claim and claim.role in CLAIM_ROLES and (claim.is_reported or claim.parts)
            outcome = await self.request_outcome(claim) if claim and is_decided else None
            if not outcome or outcome.verdict not in ("proved", "likely_error"):
                constraints.append(fact)
        return constraints

    async def _diagnose_link(
        self, link: Link, context: _LinkContext, constraints: Facts, witness: ConfirmedWitness
    ) -> Outcome:
        """Returns `likely_error` if `link`, which is false at `witness`, has a convincing repair; else `unknown`."""
        if link.is_opaque or link.is_ambiguous or not link.is_reported or not _is_repairable(link, context):
            return Outcome("unknown")
        previous = link.previous
        is_left_side_sound = False
        if previous and previous.formula and previous.role in CLAIM_ROLES and previous.relation.kind == "=":
            is_left_side_sound = (await self.request_outcome(previous)).verdict in ("proved", "conditional")
        search = RepairSearch(self._runner, link, context.all_facts, constraints, witness)
        if not (repair := await search.find_repair(is_left_side_sound)):
            return Outcome("unknown")
        outcome = await self._make_outcome(link, _Proof(repair.uses))
        if any(link.position - claim.position > MAX_BASIS_DISTANCE for claim in outcome.rests_on):
            return Outcome("unknown")
        if outcome.rests_on and has_operator(repair.formula, "derivative"):
            return Outcome("unknown")  # an unproved equation may hide what depends on the variable
        return replace(outcome, verdict="likely_error", formula=repair.formula, repair=repair, witness=witness)

    def _is_trusted_quotation(self, quoted: Link, link: Link) -> bool:
        """Returns whether `link` is evidently no part of the proof of the result `quoted`."""
        is_elsewhere = link.occurrence.section is not quoted.occurrence.section
        return not self._has_unmatched_proof and (is_elsewhere or link.occurrence.block.kind is not BlockKind.TEXT)

    async def _make_outcome(self, link: Link, proof: _Proof) -> Outcome:
        """Returns the outcome of `link`, with all that its `proof` needs directly or through earlier claims."""
        assert link.formula
        uses = await self._discharge_assumptions(link, proof.uses)
        definitions = self._reading.function_definitions
        premises = {definitions[term] for term in find_subterms(link.formula, "lambda") if term in definitions}
        direct = [*premises, *(fact.link for fact in uses if fact.link and fact.kind is not FactKind.CUSTOMARY)]
        assumptions = [fact.formula for fact in uses if fact.kind is FactKind.CUSTOMARY]
        rests_on: list[Link] = []
        has_faulty_basis = False
        for fact in uses:
            claim = fact.link
            if not claim or fact.kind is FactKind.CUSTOMARY:
                continue
            if claim.role not in CLAIM_ROLES:
                premises.add(claim)
                rests_on += [claim] if claim.is_doubtful else []
                if claim.role is Role.QUOTED:
                    premises.update(self._find_hypotheses(claim))
                    rests_on += [] if self._is_trusted_quotation(claim, link) else [claim]
                continue
            outcome = await self.request_outcome(claim)
            is_as_written = fact.formula in (claim.formula, claim.general_formula)
            is_transferred = not is_as_written and not outcome.formula
            is_faulty = outcome.verdict == "likely_error" and is_as_written
            is_overgeneral = (
                is_transferred
                or fact.formula is not claim.formula
                and fact.formula.op == "forall"
                and not outcome.is_general
            )
            has_faulty_basis |= is_faulty or outcome.has_faulty_basis
            if is_faulty or is_overgeneral or outcome.verdict == "unknown" or outcome.formula and not outcome.repair:
                rests_on.append(claim)
            if not is_faulty:
                premises |= outcome.premises
                assumptions += outcome.assumptions
                rests_on += outcome.rests_on
        order = self._index.order
        stated = {item.general_formula for item in self._selections[link].premises}
        expired = [item for item in sorted(premises, key=order.__getitem__) if not is_in_scope(item, link)]
        assumptions += [
            item.general_formula for item in expired if item.general_formula and not _is_abbreviation(item, link)
        ]
        assumptions = [item for item in dict.fromkeys(assumptions) if item not in stated]
        fixed = [*assumptions, *(item.general_formula for item in premises if item.general_formula)]
        alternative = proof.alternative
        return Outcome(
            "conditional" if assumptions or rests_on or alternative else "proved",
            tuple(sorted(set(direct), key=order.__getitem__)),
            frozenset(premises),
            tuple(assumptions),
            tuple(sorted(set(rests_on), key=order.__getitem__)),
            all(formula.symbols.isdisjoint(link.variables) for formula in fixed),
            has_faulty_basis,
            alternative.formula if alternative else None,
            note=alternative.condition if alternative else "",
        )

    def _find_hypotheses(self, quoted: Link) -> list[Link]:
        """Returns the premises in the statement of the result `quoted`."""
        block, ordinal = quoted.occurrence.block, self._index.order[quoted]
        neighbours = self._reading.links[max(ordinal - 30, 0) : ordinal + 30]
        return [
            item
            for item in neighbours
            if item.occurrence.block is block and item.role in (Role.HYPOTHESIS, Role.DEFINITION)
        ]

    async def _discharge_assumptions(self, link: Link, uses: Facts) -> list[ContextFact]:
        """Returns `uses` with each customary assumption that follows from the premises of `link` replaced by those."""
        premises = [
            ContextFact(item.general_formula, FactKind.PREMISE, item)
            for item in self._selections[link].premises
            if item.general_formula
        ]
        result: list[ContextFact] = []
        for fact in uses:
            sources = None
            if fact.kind is FactKind.CUSTOMARY and fact.formula.op != "apply":
                names = get_names(fact.formula)
                related = [item for item in premises if not names.isdisjoint(get_names(item.formula))]
                is_sign = len(names) == 1 and is_scalar_formula(fact.formula)
                related += (
                    [item for item in premises if is_scalar_formula(item.formula) and item not in related]
                    if related
                    else []
                )
                if related or not is_sign:
                    sources = await self._prove_once(link, fact.formula, related)
            result += [fact] if sources is None else sources
        return result


def _is_scalar_bound(fact: ContextFact) -> bool:
    """Returns whether `fact` is no claim, and restricts numbers without defining one."""
    return fact.kind is not FactKind.CLAIM and fact.formula.op != "eq" and is_scalar_formula(fact.formula)


def _is_explicit(fact: ContextFact) -> bool:
    """Returns whether values for `fact` are easy to find: it has no quantifier, or defines a name by arithmetic."""
    has_companion = any(is_companion_name(symbol.name) for symbol in fact.formula.symbols)
    is_definition = fact.link is not None and fact.link.role is Role.DEFINITION and not has_companion
    return is_definition or not has_operator(fact.formula, "forall", "exists")


def _is_abbreviation(premise: Link, link: Link) -> bool:
    """Returns whether `premise` only defines a name that `link` does not have."""
    return (
        premise.subject is not None
        and link.formula is not None
        and premise.subject not in link.formula.symbols
        and premise.subject.sort not in SCALARS
    )


def _get_forms(claim: Link, replacement: Term | None, goal: Term) -> list[Term]:
    """Returns the forms of `claim`, or of its `replacement`, that may prove `goal`: as it stands, and generalised."""
    formula = replacement or claim.formula
    general = generalize_formula(replacement, claim.variables) if replacement else claim.general_formula
    assert formula and general
    if transferred := transfer_to_iterates(formula, goal):
        return [transferred]
    if not claim.variables or not claim.variables <= goal.symbols:
        return [general]
    has_other_arguments = not set(find_arguments(goal)) <= set(find_arguments(formula))
    is_counted = not claim.variables.isdisjoint(_find_counters(goal))
    return [general, formula] if has_other_arguments or is_counted or has_operator(goal, "sum", "prod") else [formula]


def _find_counters(goal: Term) -> set[Term]:
    """Returns the symbols that are factors or exponents in `goal`, as k is in a bound by induction."""
    parents = find_subterms(goal, "mul", "pow", "div", "sqrt")
    return {
        symbol
        for term in parents
        for item in term.args
        if item.sort in SCALARS and item.op in ("symbol", "add")
        for symbol in item.symbols
    }


def _make_non_strict(formula: Term) -> Term:
    """Returns `formula` with `<=` for `<`. A strict inequality that fails only with equality is no finding."""
    return make_op({"lt": "le", "gt": "ge"}[formula.op], *formula.args) if formula.op in ("lt", "gt") else formula


def _is_repairable(link: Link, context: _LinkContext) -> bool:
    """Returns whether at most one name of `link` is on one side only, and in no fact. An edit removes no more."""
    relation = open_relation(link.formula)
    if not relation:
        return bool(link.binders)
    known = {
        name
        for fact in context.stated + context.properties
        if len(get_names(fact.formula)) > 1
        for name in get_names(fact.formula)
    }
    lonely: Sequence[Term] = list((get_names(relation.left) ^ get_names(relation.right)) - known)
    return sum(name.sort != "int" for name in lonely) <= 1
