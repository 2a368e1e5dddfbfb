"""Reads a document as links in the order of its argument, each with its formula, its role and its scope."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from checker.audit.reading.context import StatedContext
from checker.audit.reading.cues import find_quantified_text, is_universal
from checker.audit.reading.definitions import DefinitionTable
from checker.audit.reading.generalization import (
    find_indices,
    find_points,
    generalize_formula,
    is_index_condition,
    open_relation,
)
from checker.audit.reading.hints import collect_hints
from checker.audit.reading.leniency import LenientParser
from checker.audit.reading.links import (
    CLAIM_ROLES,
    PREMISE_ROLES,
    Alternative,
    Link,
    Role,
    find_lexical_error,
    make_existence_premise,
    split_occurrence,
    summarize_chain,
)
from checker.audit.reading.notation import find_overloaded_names, name_compound_symbols, separate_overloads
from checker.audit.reading.occurrences import BlockKind, Occurrence, collect_occurrences
from checker.audit.reading.opaque import OpaqueAtoms, UnreadableError
from checker.audit.reading.parsing import SortTable, make_scope, parse_formula, tokenize_text
from checker.audit.reading.properties import PropertyFinder
from checker.audit.reading.roles import (
    RoleClassifier,
    find_scope_end,
    is_doubtful_hypothesis,
    is_trailing_clause,
    withdraw_announced_results,
)
from checker.audit.reading.shapes import assign_dimensions
from checker.audit.reading.sorts import SortInference, UsedFormula
from checker.audit.reading.subjects import Subject, find_subject
from checker.audit.reading.usage import INDEX_NAMES, collect_usage
from checker.documents.displays import Chain, NameTable, Reading
from checker.documents.displays.rows import split_rows
from checker.documents.displays.scanning import get_words, remove_spacing
from checker.documents.displays.shapes import is_range
from checker.documents.items import Formula, Item
from checker.documents.tex.prose import has_relation
from checker.documents.tex.tokens import join_tokens
from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import INT, MATRIX, REAL, SCALARS
from checker.kernel.statements import Origin
from checker.kernel.terms import ONE, TRUE, Term, iter_subterms, make_symbol
from checker.logic.destructors import Relation, get_head, match_big_operator
from checker.syntax import show
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import NAT_SORT, DeclaredSort, Scope, ScopeEntry
from checker.theories.names import is_internal_name

_MIN_PART_LINKS = 12  # sections are joined until they have this many, and then have their sorts inferred together
_MAX_PART_LINKS = 150
_TEXT_NAME = re.compile(r"\\text\w*\{([A-Za-z][A-Za-z ]*[A-Za-z])\}[\s&]*(?:[_(^]|\\le|:?=)")
_PLAIN_NAME = re.compile(
    r"(?<![\\A-Za-z])(sgn|[Tt]r|[A-Za-z][a-z]?[aeio][a-z]{2,}|[Gg]ap|[Rr]eg|[Ee]rr|[MRT]?SS?E|[RTE]SS)(?=\s*[_(=]|\\left)"
)
_ENGLISH_NAME = re.compile(
    r"(?<![\\A-Za-z{])(const|cost|loss|error|noise|[Bb]ias|[Vv]ariance|[Rr]egret|margin)(?![a-z])"
)
_DEMOTED_MATRIX = "it is readable only if a matrix is taken for a real"
_WIDE_SUMS = "each sum takes all the terms after it"


@dataclass
class DocumentReading:
    """`links` are in the order of the argument, in which a conclusion follows its proof.

    `entries` has the declaration of each symbol, and `errors` the cause for each display that has no link.
    """

    occurrences: list[Occurrence]
    links: list[Link] = field(default_factory=list)
    errors: dict[Occurrence, ReadError] = field(default_factory=dict)
    entries: dict[Term, ScopeEntry] = field(default_factory=dict)
    function_definitions: dict[Term, Link] = field(default_factory=dict)  # by the lambda that a formula applies


def read_items(items: Sequence[Item], context: StatedContext) -> DocumentReading:
    """Returns the reading of the document that has `items`. `context` overrides what would be inferred."""
    return _DocumentReader(items, context).read_document()


class _UndeclaredNames(NameTable):
    """The names of a document that has no declarations yet, judged by their letters."""

    def is_declared(self, name: str) -> bool:
        return name not in INDEX_NAMES

    def is_function(self, name: str) -> bool:
        return True

    def find_error(self, tokens: Sequence[Token]) -> ReadError | None:
        return None


def _find_multiletter_names(formulas: Sequence[Formula]) -> set[str]:
    """Returns the runs of letters in `formulas` that are one name, such as `Regret`."""
    texts = [join_tokens(formula.tokens) for formula in formulas]
    patterns = (_TEXT_NAME, _PLAIN_NAME, _ENGLISH_NAME)
    return {name.replace(" ", "") for text in texts for pattern in patterns for name in pattern.findall(text)}


def _order_occurrences(occurrences: Sequence[Occurrence]) -> list[Occurrence]:
    """Returns `occurrences` with each clause such as "where ..." before the display that it qualifies."""
    ordered: list[Occurrence] = []
    display_position = 0
    for occurrence in occurrences:
        if is_trailing_clause(occurrence) and ordered and ordered[-1].sentence is occurrence.sentence:
            ordered.insert(display_position, occurrence)
            display_position += 1
        else:
            display_position = len(ordered) if occurrence.is_set_apart else display_position
            ordered.append(occurrence)
    return ordered


class _DocumentReader:
    """Splits every formula once to infer the sorts, and then again to parse it."""

    def __init__(self, items: Sequence[Item], context: StatedContext) -> None:
        self.reading = DocumentReading(collect_occurrences(items))
        self.context = context
        occurrences = self.reading.occurrences
        self.words = _find_multiletter_names([occurrence.formula for occurrence in occurrences])
        self.mentions: dict[Occurrence, UsedFormula] = {}
        self.formulas: dict[Occurrence, list[UsedFormula]] = {}
        self.overloaded_names: set[str] = set()
        self._collect_formulas()
        if names := find_overloaded_names(usage for group in self.formulas.values() for _, usage in group):
            self.overloaded_names = names
            self._collect_formulas()
        self.hints = collect_hints(self.mentions, [item for group in self.formulas.values() for item in group])
        self.classifier, self.atoms, self.properties = RoleClassifier(), OpaqueAtoms(), PropertyFinder(self.mentions)
        self.lenient_parser = LenientParser()
        self.sorts: SortTable = {}
        self.part_sorts: SortTable = {}  # with dimensions, if the current part needs them
        self.has_norm = False
        self.scope = Scope()
        self.ranges: dict[str, tuple[Term, Term]] = {}
        self.definitions = DefinitionTable(self.reading.entries, self.reading.function_definitions)
        self.constrained: dict[Term, int] = {}  # the symbols of premises, with the end of their scope
        self.last_chain: Chain | None = None
        self.last_link: Link | None = None

    def _collect_formulas(self) -> None:
        """Fills `formulas` with the links of each occurrence, and `mentions` with each inline formula as a whole."""
        names, previous = _UndeclaredNames(Scope(), self.words), None
        for occurrence in self.reading.occurrences:
            formulas = self.formulas[occurrence] = []
            with suppress(ReadError):
                rows = [] if occurrence.is_set_apart else split_rows(occurrence.formula, names)
                if len(rows) == 1 and (tokens := remove_spacing(rows[0].tokens)):
                    tokens = separate_overloads(name_compound_symbols(tokens), self.overloaded_names)
                    self.mentions[occurrence] = tokens, collect_usage(tokens)
            if not occurrence.is_set_apart and not has_relation(occurrence.formula.tokens):
                continue
            with suppress(ReadError):
                links, chain = self._split_occurrence(occurrence, names, previous if occurrence.is_set_apart else None)
                previous = chain if occurrence.is_set_apart else previous
                for link in links:
                    with suppress(ReadError):
                        if not find_lexical_error(tokens := [*link.tokens, *link.binders]):
                            formulas.append((tokens, collect_usage(tokens)))

    def _split_occurrence(
        self, occurrence: Occurrence, names: NameTable, previous: Chain | None
    ) -> tuple[list[Link], Chain]:
        """Like `split_occurrence`, with a name of its own for each overloaded function."""
        links, chain = split_occurrence(occurrence, names, previous)
        for link in links:
            link.tokens = separate_overloads(link.tokens, self.overloaded_names)
            if reading := link.premise_reading:
                formula = separate_overloads(reading.formula, self.overloaded_names)
                link.premise_reading = Reading(formula, reading.binders)
        return links, chain

    def _split_parts(self) -> Iterator[list[Occurrence]]:
        """Yields the runs of occurrences in which a name has one sort."""
        part: list[Occurrence] = []
        link_count = 0
        for _, group in groupby(self.reading.occurrences, lambda occurrence: occurrence.sentence):
            sentence = list(group)
            is_new_section = bool(part) and part[-1].section is not sentence[0].section
            if link_count >= (_MIN_PART_LINKS if is_new_section else _MAX_PART_LINKS):
                yield part
                part, link_count = [], 0
            part += sentence
            link_count += sum(len(self.formulas[occurrence]) for occurrence in sentence)
        if part:
            yield part

    def read_document(self) -> DocumentReading:
        """Returns the reading of the whole document."""
        all_formulas = [item for group in self.formulas.values() for item in group]
        self.sorts = SortInference(list(self.mentions.values()), self.hints, {}).declared_sorts
        inference = SortInference(all_formulas, self.hints, {})
        self.sorts |= inference.declared_sorts
        self.hints.superscripted_names = inference.superscripted_names
        for part in self._split_parts():
            self._infer_sorts([item for occurrence in part for item in self.formulas[occurrence]])
            for sentence, group in groupby(part, lambda occurrence: occurrence.sentence):
                self._read_properties(sentence.occurrences[0])
                guards: list[Term] = []
                for occurrence in _order_occurrences(list(group)):
                    self._read_occurrence(occurrence, guards)
        withdraw_announced_results(self.reading.links)
        self._add_stated_assumptions()
        self.reading.links.sort(key=lambda link: link.position)
        return self.reading

    def _add_stated_assumptions(self) -> None:
        """Adds a premise for each assumption of the context. It replaces the links at its own line."""
        occurrences = self.reading.occurrences

        def find_position(origin: Origin) -> int:
            start = origin.cell or 0, origin.line, origin.column
            own = [item for item in occurrences if item.location.file == origin.file]
            later = (item.index for item in own if (item.location.cell or 0, *item.location[1:3]) > start)
            return next(later, len(occurrences) if own else 0)

        for assumption, theorem in self.context.assumptions if occurrences else ():
            origin, position = assumption.origin, find_position(assumption.origin)
            location = SourceLocation(origin.file, origin.line, origin.column, origin.cell)
            tokens = tokenize_text(show(assumption.formula, "ascii"), location)
            following = self.context.theorems[self.context.theorems.index(theorem) + 1 :] if theorem else []
            link = Link(
                occurrences[0], tokens, tokens[0], is_aside=True, role=Role.HYPOTHESIS, position=position - 1.25
            )
            link.formula = link.general_formula = assumption.formula
            link.end = find_position(following[0].origin) - 1 if following else len(occurrences)
            for other in self.reading.links:
                if other.occurrence.index == position - 1 and other.location.line >= origin.line > 0:
                    is_same = other.location.file == origin.file and other.location.cell == origin.cell
                    other.role = Role.MENTION if is_same and not other.is_derived else other.role
            self.reading.links.append(link)

    def _infer_sorts(self, formulas: list[UsedFormula]) -> None:
        """Sets the sorts and the scope for a part that has `formulas`."""
        inference = SortInference(formulas, self.hints, self.sorts)
        self.sorts = inference.infer_sorts()
        subjects = filter(None, (find_subject(tokens) for tokens, _ in formulas))
        inference.mark_random(
            [
                ((item.name, bool(item.use.indices)), {use.name for use in item.other_uses} - item.averaged_names)
                for item in subjects
            ]
        )
        self.sorts |= self.context.sorts
        self.has_norm = any(usage.has_dual_norm for _, usage in formulas)
        self.part_sorts = assign_dimensions(formulas, self.sorts, self.hints.dimensions) | self.context.sorts
        self.scope = self._make_scope(self.part_sorts)
        for _, usage in formulas:
            for _, index in usage.rangeless_operators:
                limit = make_symbol(f"n_{index}", INT)
                self.ranges.setdefault(index, (ONE, limit))
                self.reading.entries.setdefault(limit, ScopeEntry(limit, NAT_SORT))

    def _make_scope(self, sorts: SortTable) -> Scope:
        """Returns the scope that declares `sorts`, and records its entries."""
        scope = make_scope(sorts, self.has_norm)
        for entry in scope.entries.values():
            self.reading.entries |= {each.term: each for each in (entry, entry.overload) if each}
        for name, entry in self.context.definitions.items():
            scope.add_entry(name, entry)
        return scope

    def _get_part_scope(self, tokens: Sequence[Token]) -> Scope:
        """Returns the scope of the current part, without the names that `tokens` use as built-in ones."""
        try:
            hidden = collect_usage(tokens).builtin_names & self.scope.entries.keys()
        except ReadError:
            return self.scope
        return (
            self._make_scope({key: sort for key, sort in self.part_sorts.items() if key[0] not in hidden})
            if hidden
            else self.scope
        )

    def _read_properties(self, first: Occurrence) -> None:
        """Adds a premise for each property that the sentence of `first` states in words."""
        for text, words, occurrence in self.properties.find_properties(first.sentence, self.sorts):
            tokens = tokenize_text(text, occurrence.location)
            scope = Scope(self.scope)
            if (constant := re.search(r", (\w+)\)", text)) and not constant[1].isdigit() and not scope.get(constant[1]):
                scope.declare_symbol(constant[1], DeclaredSort("real"))
            link = Link(occurrence, tokens, tokens[0], is_aside=True, role=Role.HYPOTHESIS, description=words)
            if formula := parse_formula(tokens, scope, {}, is_assumption=True).formula:
                link.formula = link.general_formula = link.key = formula
                link.position, link.end = first.index, find_scope_end(link, None, len(self.reading.occurrences))
                self.reading.links.append(link)
                self.definitions.describe_symbols(formula.symbols)
                self._constrain_symbols(link)

    def _read_occurrence(self, occurrence: Occurrence, guards: list[Term]) -> None:
        """Adds the links of `occurrence`. `guards` are the bounds on indices that its sentence has stated."""
        if not occurrence.is_set_apart and not self.formulas[occurrence]:
            return
        previous = self.last_chain if occurrence.is_set_apart else None
        try:
            links, chain = self._split_occurrence(occurrence, NameTable(self.scope, self.words), previous)
        except ReadError as error:
            self.reading.errors[occurrence] = error
            self.last_chain = None if occurrence.is_set_apart else self.last_chain
            return
        own_links = [link for link in links if not link.is_aside]
        if occurrence.is_set_apart and own_links:
            if chain.first_row < 0 and self.last_link and not own_links[0].previous:
                own_links[0].previous, self.last_link.following = self.last_link, own_links[0]
            self.last_chain, self.last_link = chain, own_links[-1]
        for earlier, link in pairwise(own_links):  # a row after an arrow may rest on the formula before the first one
            has_arrow = earlier.is_ambiguous or any(token.kind == "implies" for token in earlier.tokens)
            link.is_ambiguous |= link.is_derived and has_arrow
        displays = [other.index for other in occurrence.sentence.occurrences if other.is_set_apart]
        earlier_displays = [index for index in displays if index < occurrence.index]
        for link in links:
            link.position = earlier_displays[-1] if is_trailing_clause(occurrence) else occurrence.index
            self._read_link(link, guards)
            self.reading.links.append(link)
            if link.previous and not link.following and link.role is Role.CLAIM:
                self._add_summary(link, guards)

    def _add_summary(self, last: Link, guards: list[Term]) -> None:
        """Adds the claim that relates the two ends of the chain that ends with `last`."""
        summary = summarize_chain(last)
        if summary:
            self._parse_link(summary)
        if summary and summary.formula:
            subject = find_subject(summary.tokens) if _completes_definition(summary) else None
            if subject:
                summary.role, summary.parts = Role.DEFINITION, ()
            with suppress(KernelError):
                self._make_fact(summary, summary.formula, subject, guards)
                self.reading.links.append(summary)

    def _read_link(self, link: Link, guards: list[Term]) -> None:
        """Classifies and parses `link`, and sets what it says as a fact."""
        link.error = find_lexical_error(link.tokens)
        if link.error or is_range(link.tokens) and not link.is_reported:
            return
        link.role, subject = (Role.HYPOTHESIS, None) if link.is_condition else self.classifier.classify_link(link)
        link.end = (
            link.occurrence.index if link.is_condition else find_scope_end(link, subject, len(self.reading.occurrences))
        )
        link.is_doubtful = is_doubtful_hypothesis(link)
        if subject:
            self.definitions.remove_function(subject.name)
        if link.role is Role.CONCLUSION:
            block = link.occurrence.block
            link.position = (
                max(link.position, block.partner.end if block.partner else link.occurrence.section.end) + 0.5
            )
        self._parse_link(link)
        if link.formula is TRUE:  # a declaration
            link.role = Role.MENTION
        elif link.formula:
            with suppress(KernelError):
                self._make_fact(link, link.formula, subject, guards)

    def _parse_link(self, link: Link) -> None:
        """Sets the formula of `link`, or its error: under the sorts of its part, under its own, or else with atoms."""
        is_premise = link.role not in CLAIM_ROLES
        reading = link.premise_reading if is_premise else None
        tokens = [*reading.formula, *reading.binders] if reading else [*link.tokens, *link.binders]
        link.ranges = {name: self.ranges[name] for name in get_words(tokens) & self.ranges.keys()}
        for scope in self._generate_scopes(link, tokens):
            result = parse_formula(tokens, scope, link.ranges, is_premise)
            link.error = link.error or result.error
            if result.formula and not self._demotes_matrix(result.formula):
                link.formula, link.error, link.scope = result.formula, None, scope
                self._record_ranges(result.formula)
                wide = (
                    parse_formula(tokens, scope, link.ranges, extends_sums=True) if result.has_truncated_sum else None
                )
                if wide and wide.formula and wide.formula is not result.formula:
                    link.alternatives.append(Alternative(wide.formula, _WIDE_SUMS))
                return
        link.error = link.error or ReadError(_DEMOTED_MATRIX)
        lenient = self.lenient_parser.parse_link(tokens, self._get_part_scope(tokens), link.ranges)
        if lenient and not self._demotes_matrix(lenient.formula):
            link.formula, link.error, link.is_ambiguous = lenient.formula, None, True
            link.has_extremum = bool(lenient.facts)
            self.reading.entries |= {entry.term: entry for entry in lenient.scope.entries.values()}
            self.reading.links += [make_existence_premise(link, fact) for fact in lenient.facts]
        elif link.occurrence.is_set_apart and not link.binders and not lenient:
            with suppress(UnreadableError):
                tokens, scope = self.atoms.abstract_link(
                    tokens,
                    self.definitions.extend_scope(self._get_part_scope(tokens), tokens, link.occurrence.index),
                    link.ranges,
                )
                link.formula = parse_formula(tokens, scope, link.ranges).formula
                link.is_opaque = link.formula is not None

    def _demotes_matrix(self, formula: Term) -> bool:
        """Returns whether `formula` has several names that the text calls matrices, one of them as a real."""
        sorts = [item.sort for item in formula.symbols if self.hints.stated_sorts.get(item.name) == MATRIX]
        return len(sorts) > 1 and REAL in sorts

    def _generate_scopes(self, link: Link, tokens: list[Token]) -> Iterator[Scope]:
        """Yields the scopes in which to try the `tokens` of `link`, the most informative first."""
        base = self._get_part_scope(tokens)
        yield (scope := self.definitions.extend_scope(base, tokens, link.occurrence.index))
        if scope is not base:
            yield base
        if link.occurrence.is_set_apart:
            with suppress(ReadError):
                inference = SortInference([(tokens, collect_usage(tokens))], self.hints, self.sorts)
                sorts = inference.infer_sorts()
                own_sorts = {key: sorts[key] for key in inference.formula_keys[0] if key in sorts}
                for key, sort in own_sorts.items():
                    own_sorts[key] = sort._replace(is_random=self.sorts.get(key, sort).is_random)
                shaped_sorts = assign_dimensions(inference.formulas, own_sorts, self.hints.dimensions)
                yield self._make_scope(shaped_sorts | self.context.sorts)

    def _record_ranges(self, formula: Term) -> None:
        """Records the range of each sum of `formula`, for later sums that state none."""
        for operator in filter(None, map(match_big_operator, iter_subterms(formula))):
            if not operator.lower.loose and not operator.upper.loose and operator.function.data.names:
                self.ranges[operator.function.data.names[0].partition("#")[0]] = operator.lower, operator.upper

    def _make_fact(self, link: Link, formula: Term, subject: Subject | None, guards: list[Term]) -> None:
        """Sets what `link`, which has `formula` and may define `subject`, says to later links."""
        occurrence, relation = link.occurrence, open_relation(formula)
        index = occurrence.index
        constrained = {symbol for symbol in formula.symbols if self.constrained.get(symbol, -1) >= index}
        variables = find_indices(formula)
        if subject and relation and _get_defined_side(link, subject, relation):
            side = _get_defined_side(link, subject, relation)
            assert side
            link.subject, link.key = get_head(side), subject.key
            parameters = [item for item in side.args[1:] if item.op == "symbol" and item.sort != INT]
            if not any(
                item in (relation.right if side is relation.left else relation.left).symbols for item in parameters
            ):
                parameters = []  # one value, as in `f(y) = c`
            variables = (variables & side.symbols) | {item for item in parameters if not is_internal_name(item.name)}
            if side is relation.left and not link.has_extremum:
                self.definitions.add_definition(link, side, relation.right)
        elif link.role in CLAIM_ROLES:
            variables |= find_points(formula, constrained)
        else:
            limits = {limit for pair in self.ranges.values() for limit in pair}
            variables = {
                item for item in variables if item.name in "ijkt" or item.name in INDEX_NAMES and item not in limits
            }
            points = find_points(formula, constrained)
            is_formal = (
                occurrence.block.kind in (BlockKind.DEFINITION, BlockKind.ASSUMPTION)
                or link.role is not Role.HYPOTHESIS
            )
            quantified = find_quantified_text(occurrence.sentence.text)
            variables |= {
                item
                for item in points
                if len(points) > 1
                or is_formal
                or re.search(rf"(?<![A-Za-z]){re.escape(item.name)}(?![A-Za-z])", quantified)
            }
            if subject:
                link.key = subject.key
            elif relation and relation.left.sort in SCALARS:
                difference = relation.left - relation.right
                link.key = min(normalize_term(difference), normalize_term(-difference), key=get_term_key)
        if _is_induction_hypothesis(link) or link.is_condition or link.has_extremum or link.is_opaque and not subject:
            variables = set()
        elif link.is_opaque:  # an atom depends on its indices, but not on the other variables in its text
            variables = {item for item in variables if item.sort == INT}
        link.variables = frozenset(variables)
        link.general_formula = generalize_formula(formula, variables, guards)
        if link.role in PREMISE_ROLES:
            self._constrain_symbols(link)
            if is_index_condition(formula) and formula.op in ("le", "lt", "ge", "gt"):
                guards.append(formula)

    def _constrain_symbols(self, premise: Link) -> None:
        """Records that no link in the scope of `premise` is about arbitrary values of its symbols."""
        for symbol in premise.general_formula.symbols if premise.general_formula else ():
            self.constrained[symbol] = max(premise.end, self.constrained.get(symbol, 0))


def _completes_definition(summary: Link) -> bool:
    """Returns whether the chain of `summary` defines a function, and has its parameters only in a later side."""
    first = summary.parts[0]
    start, whole = open_relation(first.formula), open_relation(summary.formula)
    if first.role is not Role.DEFINITION or not start or not whole or whole.operator != "eq":
        return False
    parameters = {item for item in start.left.args[1:] if item.op == "symbol" and item.sort != INT}
    return parameters.isdisjoint(start.right.symbols) and not parameters.isdisjoint(whole.right.symbols)


def _get_defined_side(link: Link, subject: Subject, relation: Relation) -> Term | None:
    """Returns the name with its arguments that `link`, which is read as `relation`, defines; or None."""
    is_reversed = link.relation.kind == "=:" or not subject.name.startswith(link.tokens[0].text)
    side = relation.right if is_reversed else relation.left
    side = side.args[0] if side.op == "pow" else side
    return side if get_head(side).op == "symbol" else None


def _is_induction_hypothesis(link: Link) -> bool:
    """Returns whether the premise `link` is supposed at one index only, in an induction or in a proof."""
    occurrence = link.occurrence
    if link.role is not Role.HYPOTHESIS or is_universal(occurrence.sentence.text):
        return False
    is_supposed = re.search(r"(?i)\b(assum|suppos)", occurrence.lead) is not None
    is_inductive = "induct" in (occurrence.formula.preceding_text + occurrence.sentence.text).lower()
    return is_inductive or is_supposed and occurrence.block.kind is BlockKind.PROOF
