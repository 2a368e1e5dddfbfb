"""Searches for the repair of a link that is false as written, and weighs the evidence that the author meant it.

An edit that makes an equation provable is evidence enough. Many edits weaken an inequality until it holds, so there
the repair must also be sharp, or restore a term of an earlier row, or repair the next link too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice

from checker.audit.reading.generalization import make_relation, open_relation
from checker.audit.reading.links import Link, get_chain
from checker.audit.reading.parsing import parse_formula
from checker.audit.search.customary import is_scalar_formula
from checker.audit.search.edits import INEQUALITY, OTHER_NAME, REVERSED, Edit, EditGenerator
from checker.audit.search.queries import ContextFact, FactKind, Facts, QueryRunner
from checker.audit.search.selection import is_trivial
from checker.certificate.evidence import ConfirmedWitness
from checker.documents.displays.scanning import find_relations
from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import INT, REAL, VECTOR
from checker.kernel.terms import Term, iter_subterms
from checker.logic.binders import open_binder
from checker.logic.destructors import get_bound_sort, get_final_conclusion, is_symbol_application, match_relation
from checker.repair.model_filter import ModelFilter
from checker.theories.companions import is_companion_name

MAX_EDITS = 400
MAX_PARSED_TOKENS = 16_000  # of all the edits of one link
MAX_SCREENED_EDITS = 14  # that are passed to the counterexample search
MAX_UNPROVED_EDITS = 3  # that pass the counterexample search, and that the prover fails on
SHARPNESS = Fraction(1, 5)  # a repair is sharp if undoing this fraction of it leaves a false claim
MIN_RESTORED_SIZE = 5  # subterms


@dataclass(frozen=True)
class LinkRepair:
    """The `edit` after which a link says `formula`, and the facts that its proof `uses`."""

    edit: Edit
    formula: Term
    uses: list[ContextFact]


def parse_edited_link(link: Link, edit: Edit) -> Term | None:
    """Returns the formula of `link` after `edit`, or None if it is unreadable."""
    assert link.scope
    return parse_formula([*edit.apply_to(link.tokens), *link.binders], link.scope, link.ranges).formula


def shift_edit(link: Link, edit: Edit) -> Edit | None:
    """Returns `edit` of the right side of `link` as one of the left side of the next link, or None."""
    start = find_relations(link.tokens)[0] + 1
    spans = [piece for piece in edit.pieces if isinstance(piece, range)]
    following = link.following
    if not following or not following.scope or edit.start < start or any(span.start < start for span in spans):
        return None
    if [token.text for token in following.tokens[: len(link.tokens) - start]] != [t.text for t in link.tokens[start:]]:
        return None
    pieces = tuple(
        range(item.start - start, item.stop - start) if isinstance(item, range) else item for item in edit.pieces
    )
    return Edit(edit.kind, edit.start - start, edit.end - start, pieces)


class RepairSearch:
    """The search for a repair of `link`, which `witness` refutes. Proofs use `facts`, and values meet `constraints`."""

    def __init__(
        self, runner: QueryRunner, link: Link, facts: Facts, constraints: Facts, witness: ConfirmedWitness
    ) -> None:
        assert link.formula
        self.runner, self.link, self.formula = runner, link, link.formula
        self.facts, self.constraints = facts, constraints
        self.models = [ModelFilter(witness.witness)]

    def _generate_candidates(self, is_left_side_sound: bool) -> Iterator[tuple[Edit, Term]]:
        """Yields each edit with its formula. With `is_left_side_sound`, that side is not edited."""
        link, relations = self.link, find_relations(self.link.tokens)
        if len(relations) != 1 or not link.scope:
            return
        [index] = relations
        generator = EditGenerator(link.tokens, index, link.scope)
        edits = chain(
            generator.generate_edits(range(index + 1, len(link.tokens))),
            () if is_left_side_sound else generator.generate_edits(range(index)),
        )
        edit_count = min(MAX_EDITS, MAX_PARSED_TOKENS // len(link.tokens))
        siblings = [fact.formula for fact in self.facts if fact.link and fact.link.occurrence is link.occurrence]
        seen = {normalize_term(item) for item in (self.formula, *siblings)}  # no display says one thing twice
        is_equation = link.relation.kind == "="
        relation_edits = list(generator.generate_relation_edits())
        directions = {other.relation.kind[0] for other in get_chain(link) if other is not link}
        is_reversal_likely = not is_equation and link.relation.kind[0] not in directions
        for edit in chain(relation_edits if is_reversal_likely else [], islice(edits, edit_count), relation_edits):
            with suppress(KernelError):
                formula = parse_edited_link(link, edit)
                if not formula or not all(model.satisfies_claim(formula) for model in self.models):
                    continue
                if normalize_term(formula) not in seen and not self._is_degenerate(edit, formula):
                    seen.add(normalize_term(formula))
                    yield edit, formula

    def _is_degenerate(self, edit: Edit, formula: Term) -> bool:
        """Returns whether `edit`, which gives `formula`, only undoes a step that the author evidently meant to take."""
        relation = match_relation(get_final_conclusion(formula))
        if not relation or relation.left is relation.right:
            return True
        if edit.kind != OTHER_NAME:
            return False
        [span] = [piece for piece in edit.pieces if isinstance(piece, range)]
        old, new = self.link.tokens[edit.start].text, self.link.tokens[span.start].text
        return old != new and (f"{{{old}}}" in new or f"{{{new}}}" in old)  # a mean or an estimate, with no definition

    async def find_repair(self, is_left_side_sound: bool) -> LinkRepair | None:
        """Returns the first certified repair for which there is enough evidence, or None."""
        is_lone_inequality = self.link.relation.kind != "=" and not self.link.following
        if is_lone_inequality and self._has_unexplained_sequence():
            return None  # no edit would be plausible
        screened_count = unproved_count = 0
        for edit, formula in self._generate_candidates(is_left_side_sound):
            if not is_trivial(formula):
                if screened_count >= MAX_SCREENED_EDITS or unproved_count >= MAX_UNPROVED_EDITS:
                    continue
                screened_count += 1
                if witness := await self.runner.find_witness(self.link, formula, self.constraints):
                    self.models.append(ModelFilter(witness.witness))
                    continue
            if not await self._is_plausible(edit, formula):
                continue
            uses = await self.runner.find_proof(self.link, formula, self.facts)
            if uses is None:
                unproved_count += 1
            elif self._has_grounds(edit, uses) and (
                not self._needs_sharpness(edit, formula) or await self._is_sharp(formula, uses)
            ):
                return LinkRepair(edit, formula, uses)
        return None

    async def _is_plausible(self, edit: Edit, formula: Term) -> bool:
        """Returns whether `formula`, from `edit`, is what the author meant, and no way around missing context."""
        if edit.kind == INEQUALITY:
            return self.link.is_in_chain and await self._is_sharp_inequality(formula)
        if self.link.relation.kind == "=" or self._repairs_next_link(edit):
            return True
        if is_trivial(formula) or self._has_unexplained_sequence():
            return False
        return edit.kind != OTHER_NAME or self._restores_term(formula)

    def _needs_sharpness(self, edit: Edit, formula: Term) -> bool:
        """Returns whether nothing else suggests that `edit`, which gives `formula`, is more than a weakening."""
        if self.link.relation.kind == "=" or edit.kind == REVERSED or self._repairs_next_link(edit):
            return False
        return edit.kind == OTHER_NAME or not self._restores_term(formula)

    def _has_grounds(self, edit: Edit, uses: Facts) -> bool:
        """Returns whether the proof of the repair `edit`, which `uses` these facts, is one that the author meant."""
        stated = [fact for fact in uses if fact.kind in (FactKind.PREMISE, FactKind.CLAIM)]
        if edit.kind == INEQUALITY:
            return any(get_final_conclusion(fact.formula).op not in ("eq", "gt", "lt") for fact in stated)
        constants = {symbol for symbol in self.formula.symbols if symbol.sort == REAL}
        stated += [  # a property such as smoothness, which the link applies with its constant
            fact for fact in uses if fact.formula.op == "apply" and not constants.isdisjoint(fact.formula.symbols)
        ]
        is_in_chain = edit.kind == REVERSED and self.link.is_in_chain
        return self.link.relation.kind == "=" or bool(stated) or is_in_chain or self._repairs_next_link(edit)

    def _has_unexplained_sequence(self) -> bool:
        """Returns whether the link relates two terms of a sequence, and no fact does."""
        known = {symbol for fact in self.facts for symbol in _find_compared_sequences(fact.formula)}
        return not _find_compared_sequences(self.formula) <= known

    async def _is_sharp_inequality(self, formula: Term) -> bool:
        """Returns whether the inequality `formula` can hold with equality, as it does where it applies a bound."""
        relation = open_relation(formula)
        if not relation:
            return False
        strict = make_relation({"le": "lt", "ge": "gt"}[relation.operator], relation.left, relation.right)
        is_attained = await self.runner.find_witness(self.link, strict, self.constraints)
        return is_attained is not None or await self.runner.find_proof(self.link, strict, self.facts) is None

    def _repairs_next_link(self, edit: Edit) -> bool:
        """Returns whether the next link is an identity after `edit`, and is none as it is written."""
        following, shifted = self.link.following, shift_edit(self.link, edit)
        if not following or not shifted or not following.formula or is_trivial(following.formula):
            return False
        formula = parse_edited_link(following, shifted)
        return formula is not None and is_trivial(formula)

    def _restores_term(self, formula: Term) -> bool:
        """Returns whether the edit that gives `formula` makes a larger term agree with an earlier row than before."""
        before, after = set(iter_subterms(self.formula)), set(iter_subterms(formula))
        claims = [fact.formula for fact in self.facts if fact.kind is FactKind.CLAIM]
        earlier = set(iter_subterms(*claims))

        def measure_match(terms: set[Term]) -> int:
            return max((len(list(iter_subterms(term))) for term in terms & earlier), default=0)

        return measure_match(after - before) >= max(MIN_RESTORED_SIZE, measure_match(before - after) + 1)

    async def _is_sharp(self, formula: Term, uses: Facts) -> bool:
        """Returns whether the repaired inequality `formula` is close to the best that follows from what it `uses`."""
        written, repaired = (open_relation(_open_points(item)) for item in (self.formula, formula))
        if not written or not repaired:
            return False
        left, right = (
            new * (1 - SHARPNESS) + old * SHARPNESS
            for new, old in ((repaired.left, written.left), (repaired.right, written.right))
        )
        blend = make_relation("le" if repaired.operator in ("le", "lt") else "ge", left, right)
        facts = [fact for fact in self.facts if fact in uses or is_scalar_formula(fact.formula)]
        for effort in (0, 1):
            if await self.runner.find_witness(self.link, blend, facts, effort):
                return True
        return False


def _open_points(formula: Term, depth: int = 0) -> Term:
    """Returns `formula` with a symbol for the variable of each of its leading quantifiers over vectors or reals."""
    if formula.op != "forall" or get_bound_sort(formula) not in (REAL, VECTOR):
        return formula
    return _open_points(open_binder(formula, f"point#{depth}")[1], depth + 1)


def _find_compared_sequences(formula: Term) -> set[Term]:
    """Returns the sequences that `formula` has at more than one index."""
    terms = [term for term in iter_subterms(formula) if is_symbol_application(term) and term.args[1].sort == INT]
    counts = Counter(head for head, _ in {term.args[:2] for term in terms if not is_companion_name(term.args[0].name)})
    return {head for head, count in counts.items() if count > 1}
