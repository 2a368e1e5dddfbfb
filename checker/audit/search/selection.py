"""Selects the earlier formulas that a link may use: those that are in scope, and share its names."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from checker.audit.reading.links import CLAIM_ROLES, Link, Role, get_chain
from checker.audit.reading.occurrences import BlockKind
from checker.audit.reading.reader import DocumentReading
from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import TRUE, Term
from checker.logic.traversal import find_subterms
from checker.theories.companions import get_owner
from checker.theories.names import is_internal_name, strip_suffix

MAX_PREMISES = 24
MAX_CLAIMS = 12
MAX_OPTIONAL_PREMISES = 5
_MAX_LINKS_PER_SYMBOL = 60  # the latest, of the premises and of the claims
_PREMISE_ROUNDS = 3
_RECENT_LINK_COUNT = 3
_MIN_OVERLAP = 0.5  # of the names of a claim, those that the link or its premises have


@dataclass
class Selection:
    """The `premises` and earlier `claims` of a link, in the order of the argument.

    `optional` has the hypotheses whose scope has ended and the definitions of properties, which the link may need as
    assumptions. `replaced` has the premises that a later one has replaced.
    """

    premises: list[Link] = field(default_factory=list)
    claims: list[Link] = field(default_factory=list)
    optional: list[Link] = field(default_factory=list)
    replaced: set[Link] = field(default_factory=set)


def get_names(formula: Term | None) -> frozenset[Term]:
    """Returns the symbols by which `formula` is related to others: no integers, unless it has only those."""
    symbols = {get_owner(symbol) for symbol in formula.symbols if not is_internal_name(symbol.name)} if formula else ()
    return frozenset([symbol for symbol in symbols if symbol.sort != INT] or symbols)


def is_trivial(formula: Term) -> bool:
    """Returns whether the normal form alone shows that `formula` holds wherever it is defined."""
    try:
        return normalize_term(formula) is TRUE
    except KernelError:
        return False


def is_in_scope(fact: Link, link: Link) -> bool:
    """Returns whether the scope of `fact`, which precedes `link` in the argument, includes it."""
    block, own_block = fact.occurrence.block, link.occurrence.block
    if block.kind is BlockKind.STATEMENT and (block is own_block or block is own_block.partner):
        return True
    if link.role is Role.CONCLUSION and fact.role is Role.HYPOTHESIS and fact.position > link.occurrence.index:
        return False  # a hypothesis of its proof
    return fact.end >= int(link.position)


class FactIndex:
    """The links of `reading` that later ones may use, by their symbols."""

    def __init__(self, reading: DocumentReading) -> None:
        self.order = {link: ordinal for ordinal, link in enumerate(reading.links)}
        self._premises: dict[Term, list[Link]] = defaultdict(list)
        self._claims: dict[Term, list[Link]] = defaultdict(list)
        self._points: dict[str, list[Term]] = {}  # `x` and `x^+`, which stand for two terms of the sequence `x`
        self._get_names = cache(get_names)

    def add_link(self, link: Link) -> None:
        """Makes `link` available to the selections that follow."""
        if not link.formula or not link.general_formula or link.role is Role.MENTION:
            return
        if link.role in (*CLAIM_ROLES, Role.QUOTED):
            table, names = self._claims, frozenset() if is_trivial(link.formula) else self._get_names(link.formula)
        else:
            table, names = self._premises, self._get_names(link.general_formula)
            names = frozenset([link.subject]) if link.subject else names
        for symbol in names:
            table[symbol].append(link)
        if link.subject and (name := link.subject.name.removesuffix("^+")) != link.subject.name:
            self._points[name] = [
                item for item in link.formula.symbols if strip_suffix(item.name) in (name, f"{name}^+")
            ]

    def _find_links(self, table: dict[Term, list[Link]], symbols: Iterable[Term]) -> list[Link]:
        """Returns the links of `table` that have one of `symbols`, the latest first."""
        links = {link for symbol in symbols for link in table.get(symbol, [])[-_MAX_LINKS_PER_SYMBOL:]}
        return sorted(links, key=self.order.__getitem__, reverse=True)

    def select_facts(self, link: Link) -> Selection:
        """Returns the facts for `link`, among the links that have been added."""
        assert link.formula
        selection = Selection()
        symbols = {get_owner(symbol) for symbol in link.formula.symbols}
        symbols |= {point for symbol in symbols for point in self._points.get(strip_suffix(symbol.name), ())}
        self._add_premises(link, selection, symbols)
        selection.claims = [part for part in link.parts if part.formula and part.role is Role.CLAIM] or list(
            self._select_claims(link, symbols)
        )
        symbols.update(name for claim in selection.claims for name in self._get_names(claim.formula))
        self._add_premises(link, selection, symbols)
        for links in (selection.premises, selection.claims):
            links.sort(key=self.order.__getitem__)
        return selection

    def _add_premises(self, link: Link, selection: Selection, symbols: set[Term]) -> None:
        """Adds to `selection` the premises of `link` that constrain `symbols`, and to `symbols` their own."""
        for _ in range(_PREMISE_ROUNDS):
            keys: set[Hashable] = set()
            optional: dict[Hashable, Link] = {}
            for premise in self._find_links(self._premises, symbols):
                assert premise.general_formula
                if premise.role is Role.PROPERTY or not is_in_scope(premise, link):
                    if premise.role is not Role.DEFINITION and self._is_optional(premise, symbols):
                        optional.setdefault(premise.key or premise, premise)
                elif premise.key is not None and premise.key in keys:
                    selection.replaced.add(premise)
                else:
                    keys.add(premise.key)
                    if premise not in selection.premises and len(selection.premises) < MAX_PREMISES:
                        selection.premises.append(premise)
            selection.optional = [item for key, item in optional.items() if key not in keys][:MAX_OPTIONAL_PREMISES]
            count = len(symbols)
            symbols.update(
                get_owner(symbol)
                for item in selection.premises
                if item.general_formula
                for symbol in item.general_formula.symbols
            )
            if len(symbols) == count:
                return

    def _is_optional(self, premise: Link, symbols: set[Term]) -> bool:
        """Returns whether `premise`, which is not in scope, may be offered as an assumption about `symbols`."""
        names = self._get_names(premise.general_formula)
        is_equation = premise.formula is not None and premise.formula.op == "eq"
        is_example = premise.occurrence.block.kind is BlockKind.ASIDE
        return names <= symbols and not is_example and not (is_equation and all(item.sort in SCALARS for item in names))

    def _select_claims(self, link: Link, symbols: set[Term]) -> Iterator[Link]:
        """Yields the earlier claims that have most in common with `link`, whose premises have `symbols`."""
        own_names = self._get_names(link.formula)
        scores: dict[Link, float] = {}
        summarized: set[Link] = set()
        for rank, claim in enumerate(self._find_links(self._claims, symbols)):
            names = self._get_names(claim.formula)
            overlap = len(names & (symbols | claim.variables)) / len(names)
            is_own_statement = claim.occurrence.block is link.occurrence.block.partner and link.role is Role.CLAIM
            if overlap < _MIN_OVERLAP or claim.end < int(link.position) or is_own_statement:
                continue
            is_superseded = (
                not summarized.isdisjoint(claim.parts) or claim in summarized and not self._shares_side(claim, link)
            )
            summarized.update(claim.parts)
            if not is_superseded:
                similarity = len(names & own_names) / len(names | own_names)
                scores[claim] = overlap + similarity + 2 / (1 + rank / 4) + (claim.role is not Role.CLAIM) / 2
        yield from sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_CLAIMS]

    def _shares_side(self, claim: Link, link: Link) -> bool:
        """Returns whether `link` may need `claim`, a link of a chain, and not only the relation between its ends."""
        assert claim.formula
        ends = get_chain(claim)
        end_terms = {
            term
            for end, index in ((ends[0], 0), (ends[-1], -1))
            if end.formula
            for term in _get_atoms(end.formula.args[index])
        }
        has_other_atom = link.formula is not None and not (_get_atoms(claim.formula) - end_terms).isdisjoint(
            _get_atoms(link.formula)
        )
        return has_other_atom or self.order[link] - self.order[claim] <= _RECENT_LINK_COUNT


def _get_atoms(term: Term) -> set[Term]:
    """Returns the inner products, norms, sums and function values in `term`."""
    return {
        atom for atom in find_subterms(term, "inner", "norm", "sum", "apply", "expectation") if atom.sort in SCALARS
    }
