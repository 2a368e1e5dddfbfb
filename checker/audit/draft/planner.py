"""Plans the comments that state what an audit inferred: a theorem for each run of displays with common premises."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby

from checker.audit.draft.comments import DraftComment, Note, TheoremDraft
from checker.audit.reading.links import CLAIM_ROLES, PREMISE_ROLES, Link, Role
from checker.audit.reading.occurrences import Occurrence
from checker.audit.reading.usage import collect_usage
from checker.audit.search.decision import Outcome
from checker.audit.search.selection import is_in_scope
from checker.audit.sources import AuditedSource
from checker.documents.items import Boundary, Formula
from checker.documents.tex.tokens import TexToken
from checker.kernel.sorts import INT
from checker.kernel.terms import Term
from checker.logic.traversal import find_subterms
from checker.syntax import show
from checker.syntax.scope import NAT_SORT
from checker.syntax.spaces import find_spaces
from checker.theories.companions import get_owner
from checker.theories.names import strip_suffix

_MAX_TITLE_WORDS = 3
_ROLE_REASONS = {
    Role.DEFINITION: "it reads as a definition",
    Role.HYPOTHESIS: "it reads as a hypothesis",
}


class DraftPlanner:
    """Fills `theorems` for `source`, whose claims have `outcomes`. `notes` are about what no theorem has."""

    def __init__(self, source: AuditedSource, outcomes: Mapping[Link, Outcome]) -> None:
        self.theorems: list[TheoremDraft] = []
        self.notes: list[Note] = []
        self._source, self._reading, self._outcomes = source, source.reading, outcomes
        self._order = {link: ordinal for ordinal, link in enumerate(self._reading.links)}
        self._is_open = False
        self._stated: set[Link | Term] = set()  # in the last theorem
        self._declared: dict[tuple[str, bool], Term] = {}

    def plan_theorems(self) -> None:
        """Plans every theorem, and the `skip` of each display in one that is neither assumed nor a step."""
        own_links = [link for link in self._reading.links if link.location.file == str(self._source.document.path)]
        for (occurrence, is_conclusion), group in groupby(
            own_links, lambda link: (link.occurrence, link.role is Role.CONCLUSION)
        ):
            links = [link for link in group if not link.is_aside]
            if is_conclusion and links and (occurrence.block.partner or not occurrence.is_set_apart):
                self._add_conclusion(links)
            elif links and occurrence.is_set_apart:
                self._add_display(occurrence, links)
        self.theorems = [theorem for theorem in self.theorems if theorem.has_step]
        self._place_ends()
        for occurrence in self._reading.occurrences:
            if error := self._reading.errors.get(occurrence) if occurrence.is_set_apart else None:
                self.notes.append(Note(occurrence.location, f"neither assumed nor checked: {error.message}"))

    def _add_display(self, occurrence: Occurrence, links: list[Link]) -> None:
        """Makes `occurrence`, which has `links`, a step or an assumption if it can be one."""
        if error := next((link.error for link in links if link.error), None):
            self.notes.append(Note(occurrence.location, f"neither assumed nor checked: {error.message}"))
            return
        is_step = any(link.role in CLAIM_ROLES for link in links)
        is_premise = all(
            link.role in PREMISE_ROLES and link not in self._reading.function_definitions.values() for link in links
        )
        if not is_step and not is_premise:
            return
        theorem, anchor = self._prepare_theorem(links, occurrence), occurrence.formula.opener
        theorem.occurrences.append(occurrence)
        if is_step:
            theorem.has_step = True
            self._state_premises(theorem, links, anchor)
            self._declare_symbols(theorem, _list_formulas(links), anchor)
            if any(link.role in PREMISE_ROLES or collect_usage(link.tokens).rangeless_operators for link in links):
                self._restate_claims(theorem, links)
            elif not occurrence.formula.is_display:
                theorem.annotate_formula(occurrence, "step")
        else:
            self._declare_symbols(theorem, _list_formulas(links), anchor)
            variables = sorted({symbol for link in links for symbol in link.variables}, key=lambda symbol: symbol.name)
            binders = [f"{show(item, 'ascii')} in {'nat' if item.sort == INT else item.sort}" for item in variables]
            is_guarded = any("⟹" in show(link.general_formula) for link in links if link.general_formula)
            if is_guarded or any(link.binders for link in links) and binders:
                theorem.occurrences.pop()  # the steps that need it state it in full
                return
            theorem.annotate_formula(
                occurrence, f"assume for {', '.join(binders)}" if binders else "assume", _ROLE_REASONS[links[0].role]
            )
        self._stated.update(links)

    def _restate_claims(self, theorem: TheoremDraft, links: list[Link]) -> None:
        """Adds a `step` for each claim among `links`, whose display `check` would read otherwise, and skips that."""
        occurrence = links[0].occurrence
        for link in links:
            if link.formula and link.role in CLAIM_ROLES:
                self._add_formula(theorem, occurrence.formula.opener, "step", link.formula, "", link)
        if occurrence.formula.is_display:
            theorem.skip_formula(occurrence, "the comments above state it")
        theorem.notes.append(Note(occurrence.location, "restated in comments, with its ranges and definitions"))

    def _add_conclusion(self, links: list[Link]) -> None:
        """Adds a `show` for each of `links`, a conclusion, at the end of the theorem that has its proof."""
        occurrence = links[0].occurrence
        if error := next((link.error for link in links if link.error), None):
            self.notes.append(Note(occurrence.location, f"not checked: {error.message}"))
            return
        if not self._is_open or self._has_conflict(links):
            later = self._reading.occurrences[min(int(links[0].position), len(self._reading.occurrences) - 1)]
            self._open_theorem(later, is_after=True)
        theorem = self.theorems[-1]
        theorem.has_step = True
        first_count = len(theorem.comments)
        self._state_premises(theorem, links, None)
        self._declare_symbols(theorem, _list_formulas(links), None)
        theorem.comments += [
            DraftComment(None, f"show {show(item, 'ascii')}", source=occurrence) for item in _list_formulas(links)
        ]
        theorem.final_comments += theorem.comments[first_count:]
        self._is_open = False

    def _prepare_theorem(self, links: list[Link], occurrence: Occurrence) -> TheoremDraft:
        """Returns the theorem for the `links` of `occurrence`: the open one, unless it states what no longer holds."""
        previous = self.theorems[-1].occurrences[-1:] if self._is_open else []
        is_new_section = (
            any(other.section is not occurrence.section for other in previous) and self.theorems[-1].has_step
        )
        if not self._is_open or is_new_section or self._has_conflict(links):
            self._open_theorem(occurrence)
        return self.theorems[-1]

    def _has_conflict(self, links: list[Link]) -> bool:
        """Returns whether the open theorem has a premise that `links` are outside of or replace, or another sort."""
        keys = {item.key for link in links for item in (link, *self._list_premises(link)) if item not in self._stated}
        premises = [item for item in self._stated if isinstance(item, Link) and item.role in PREMISE_ROLES]
        if any(not is_in_scope(item, links[0]) or item.key is not None and item.key in keys for item in premises):
            return True
        return any(
            self._declared.get(self._get_key(symbol), symbol) is not symbol
            for symbol in self._find_symbols(_list_formulas(links))
        )

    def _open_theorem(self, occurrence: Occurrence, is_after: bool = False) -> None:
        """Starts a theorem at `occurrence`, or with `is_after` one that has only comments, after it."""
        stem = (
            "_".join(re.findall(r"(?<![\\a-z])[a-z]+", occurrence.section.title.lower())[:_MAX_TITLE_WORDS]) or "proof"
        )
        used_names = {theorem.name for theorem in self.theorems if theorem.has_step}
        name = next(
            name for number in count(1) if (name := f"{stem}_{number}" if number > 1 else stem) not in used_names
        )
        self.theorems.append(TheoremDraft(name, None if is_after else occurrence.formula.opener, occurrence.index))
        self._is_open, self._stated, self._declared = True, set(), {}

    def _list_premises(self, link: Link) -> list[Link]:
        """Returns the premises that the proof of `link` needs, or if it has none those that are about its names."""
        outcome = self._outcomes.get(link)
        return sorted({*outcome.premises, *outcome.candidates}, key=self._order.__getitem__) if outcome else []

    def _state_premises(self, theorem: TheoremDraft, links: list[Link], anchor: TexToken | None) -> None:
        """Adds to `theorem`, at `anchor`, what `links` need and it lacks: premises, assumptions and claims."""
        for link in links:
            outcome = self._outcomes.get(link)
            is_defining = link.role in PREMISE_ROLES
            for premise in [link] if is_defining else self._list_premises(link):
                if premise not in self._stated and premise.general_formula and not premise.is_opaque:
                    self._stated |= {premise, premise.general_formula}
                    reason = "from the prose" if premise.description else _ROLE_REASONS[premise.role]
                    self._add_formula(theorem, anchor, "assume", premise.general_formula, reason, premise)
            for assumption in outcome.assumptions if outcome else ():
                if assumption not in self._stated:
                    self._stated.add(assumption)
                    reason = f"it is customary, and line {link.location.line} needs it"
                    self._add_formula(theorem, anchor, "assume", assumption, reason, link)
            for claim in outcome.uses if outcome else ():
                is_stated = claim in self._stated or claim.parts and self._stated.issuperset(claim.parts)
                if claim.role in CLAIM_ROLES and not is_stated and claim.general_formula and not claim.is_opaque:
                    self._stated.add(claim)
                    self._state_premises(theorem, [claim, *claim.parts], anchor)
                    self._add_formula(theorem, anchor, "step", claim.general_formula, "", claim)

    def _add_formula(
        self, theorem: TheoremDraft, anchor: TexToken | None, keyword: str, formula: Term, reason: str, link: Link
    ) -> None:
        """Adds the statement `keyword formula` at `anchor`, which `link` is the `reason` for."""
        definitions = self._reading.function_definitions
        if keyword == "assume" and link.role is Role.DEFINITION and link in definitions.values() and link.variables:
            return  # `_declare_symbols` defines it
        self._declare_symbols(theorem, [formula], anchor)
        theorem.comments.append(DraftComment(anchor, f"{keyword} {show(formula, 'ascii')}", reason, link.occurrence))

    def _get_key(self, symbol: Term) -> tuple[str, bool]:
        return strip_suffix(symbol.name), self._reading.entries[symbol].declared_sort.is_indexed

    def _find_symbols(self, formulas: Iterable[Term]) -> list[Term]:
        """Returns the declared symbols of `formulas`, the integers first, since they may be dimensions."""
        terms = [
            term for formula in formulas for term in (formula, *(space.dimension for space in find_spaces(formula)))
        ]
        symbols = {get_owner(symbol) for term in terms for symbol in term.symbols} & self._reading.entries.keys()
        return sorted(
            symbols, key=lambda symbol: (self._reading.entries[symbol].declared_sort != NAT_SORT, symbol.name)
        )

    def _declare_symbols(self, theorem: TheoremDraft, formulas: list[Term], anchor: TexToken | None) -> None:
        """Adds to `theorem`, at `anchor`, a `let` or a `define` for each name of `formulas` that it lacks."""
        names_by_sort: dict[str, list[str]] = {}
        for symbol in self._find_symbols(formulas):
            if self._declared.setdefault(self._get_key(symbol), symbol) is symbol and symbol not in self._stated:
                self._stated.add(symbol)
                sort = str(self._reading.entries[symbol].declared_sort)
                names_by_sort.setdefault(sort, []).append(show(symbol, "ascii"))
        theorem.comments += [
            DraftComment(anchor, f"let {', '.join(names)} : {sort}") for sort, names in names_by_sort.items()
        ]
        for function in reversed([term for formula in formulas for term in find_subterms(formula, "lambda")]):
            link = self._reading.function_definitions.get(function)
            if link and link.formula and link.subject and link.subject not in self._stated:
                self._stated.add(link.subject)
                side, body = link.formula.args
                parameters = ", ".join(
                    f"{show(item, 'ascii')} : {'nat' if item.sort == INT else item.sort}" for item in side.args[1:]
                )
                head = f"{show(link.subject, 'ascii')}({parameters})" if parameters else show(side, "ascii")
                theorem.comments.append(
                    DraftComment(
                        anchor, f"define {head} = {show(body, 'ascii')}", _ROLE_REASONS[link.role], link.occurrence
                    )
                )

    def _place_ends(self) -> None:
        """Ends each theorem at the next heading or display after its last one, and skips the other displays in it."""
        occurrences = self._reading.occurrences
        stops = list(self._find_stops())
        for theorem in self.theorems:
            last_index = max([theorem.start_index, *(item.index for item in theorem.occurrences)])
            theorem.end = next((token for index, token in stops if index > last_index), None)
            theorem.start = theorem.start or theorem.end
            for comment in theorem.final_comments:
                comment.anchor = theorem.end
            for occurrence in occurrences[theorem.start_index + 1 : last_index]:
                if occurrence.formula.is_display and occurrence not in theorem.occurrences:
                    theorem.skip_formula(occurrence, "it is no step here")
                    theorem.occurrences.append(occurrence)
            theorem.occurrences.sort(key=lambda occurrence: occurrence.index)

    def _find_stops(self) -> Iterator[tuple[float, TexToken]]:
        """Yields each heading, end of a proof and display of the main file, with its position among the occurrences."""
        by_formula = {id(occurrence.formula): occurrence for occurrence in self._reading.occurrences}
        index = -1
        for item in self._source.items:
            occurrence = by_formula.get(id(item)) if isinstance(item, Formula) else None
            index = occurrence.index if occurrence else index
            if occurrence and occurrence.is_set_apart and occurrence.location.file == str(self._source.document.path):
                yield index, occurrence.formula.opener
            elif isinstance(item, Boundary) and item.token.location.file == str(self._source.document.path):
                yield index + 0.5, item.token


def _list_formulas(links: Iterable[Link]) -> list[Term]:
    return [link.formula for link in links if link.formula]
