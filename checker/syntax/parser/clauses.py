"""Parses the parts of a statement around its formula: the label, `for`, `by` and `expect`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from checker.kernel.conditions import get_side_conditions
from checker.kernel.sorts import BOOL, Sort
from checker.kernel.statements import Hint
from checker.kernel.terms import Term, iter_subterms
from checker.syntax.errors import FatalReadError, ReadError, suggest_name
from checker.syntax.lexer.spelling import KEYWORDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_UNFOLDED_NODES, measure_unfolded_size
from checker.syntax.parser.algebra import describe_value
from checker.syntax.parser.binders import Binder
from checker.syntax.parser.coordinates import SLICE, make_slice_error
from checker.syntax.parser.formulas import RELATION_KINDS, FormulaParser
from checker.syntax.spaces import fit_shape
from checker.theories.names import strip_suffix
from checker.theories.probability import is_random

_EXPECTED_VERDICTS = ("refuted", "undefined", "vacuous")
_NORM_DECLARATION = re.compile(r"(\|\||‖|\\lVert)[.·](\|\||‖|\\rVert):norm")
_CLAUSE_KINDS = ("for", "by", "expect")

# Given a hint's name and token, returns the terms that it cites, and whether only their symbols may be instantiated.
# Raises ReadError for an unknown name.
type CitationResolver = Callable[[str, Token], tuple[Iterable[Term], bool]]


class Link(NamedTuple):
    """One link of a step. `token` is its relation, and `end` the last token of its right side."""

    formula: Term
    token: Token
    end: Token
    hints: tuple[Hint, ...] = ()
    expected_verdict: str = ""


class _LinkClause(NamedTuple):
    """A `by` or `expect` clause that follows the first `formula_length` tokens of a step's formula."""

    keyword: Token
    formula_length: int
    hints: tuple[Hint, ...] = ()
    verdict: str = ""


def validate_term(term: Term) -> Term:
    """Return `term`, or raise what the kernel would raise for it later, when there is no location to report."""
    if measure_unfolded_size(term).node_count > MAX_UNFOLDED_NODES:
        raise FatalReadError(f"with its definitions unfolded this has more than {MAX_UNFOLDED_NODES:,} parts")
    if term.sort == BOOL and is_random(term):
        raise ReadError("the range of a binder cannot be random")
    if SLICE in term.symbols:
        raise make_slice_error()
    get_side_conditions(term)
    return term


class ClauseParser(FormulaParser):
    def accept_norm_declaration(self) -> bool:
        """Consume `||.|| : norm` in any spelling, and return whether the rest of the statement was that."""
        if self.kind not in ("|", "‖", r"\lVert"):
            return False
        if not _NORM_DECLARATION.fullmatch(self.join_texts(self.position, self.token_count)):
            raise ReadError("a norm is declared by `let ||.|| : norm`", self.token.location)
        self.position = self.token_count
        return True

    def get_tag_end(self, start: int) -> int:
        """Return the end of the tag at `start`, such as `step-2` or `(4a)`, or `start` itself if there is none."""
        if self.tokens[start].kind in ("(", "["):
            return self.get_group_end(start)
        if self.tokens[start].kind != "word":
            return start
        end = start + 1
        while end < self.token_count and _continues_tag(self.tokens[end], self.tokens[end + 1]):
            end += 1
        return end

    def parse_tag(self, description: str) -> str:
        """Return the tag here as it is written. If there is none, the error says that `description` was expected."""
        start, self.position = self.position, self.get_tag_end(self.position)
        if start == self.position:
            raise self.make_unexpected_error(description)
        return "".join(token.raw for token in self.tokens[start : self.position])

    def parse_label(self, declares: bool = False) -> str:
        """Return the label here, or "" if there is none. If the statement `declares`, `a : real` is no label."""
        end = self.get_tag_end(self.position)
        if end == self.position or self.tokens[end].kind != ":":
            return ""
        if declares and self.is_sort_start(end + 1) and self.tokens[end + 2].kind != ":":
            return ""
        label = self.parse_tag("a label")
        self.position += 1
        return label

    def parse_hints(self, resolve_citation: CitationResolver, witness_sorts: Mapping[str, Sort]) -> list[Hint]:
        """Return the hints after `by`. `witness_sorts` has the names that an `obtain` introduces."""
        return self.parse_list(lambda: self._parse_hint(resolve_citation, witness_sorts))

    def _parse_hint(self, resolve_citation: CitationResolver, witness_sorts: Mapping[str, Sort]) -> Hint:
        """Return the hint here: a value for one of the `witness_sorts`, an induction, or a citation."""
        token, start = self.token, self.position
        if witness_sorts and self._is_assignment():
            return Hint("", (self._parse_assignment(witness_sorts, is_exhaustive=True),))
        name = self._parse_hint_name()
        if name == "induction":
            return Hint(name, on=self._parse_induction_variable(start))
        cited_terms, is_exhaustive = resolve_citation(name, token)
        if self.kind != "(":
            return Hint(name)
        sorts = _collect_variable_sorts(cited_terms)
        values = self.parse_enclosed(lambda: self.parse_list(lambda: self._parse_assignment(sorts, is_exhaustive)))
        return Hint(name, tuple(values))

    def _parse_hint_name(self) -> str:
        """Return the tag here, with the further parts of a document's label such as `eq:step`."""
        name = self.parse_tag("a label, a theorem or `induction`")
        while self.kind == ":" and not self.token.has_leading_space:
            name += self.take_token().raw + self.take_token().raw
            for _ in range(self.position, self.get_tag_end(self.position - 1)):
                name += self.take_token().raw
        return name

    def _parse_induction_variable(self, hint_start: int) -> str:
        """Return the name after `on`, or "" if there is none. It is declared, or bound before `hint_start`."""
        if self.token.raw != "on":
            return ""
        self.position += 1
        token, name = self.parse_located_name()
        entry = self.scope.get(name)
        is_bound = any(earlier.text == name for earlier in self.tokens[:hint_start])
        if not (entry.declared_sort.is_index if entry else is_bound):
            raise ReadError(f"induction is on an integer of the step, and `{name}` is not one", token.location)
        return name

    def _is_assignment(self) -> bool:
        """Return whether `NAME =` is here."""
        if self.kind != "word":
            return False
        start = self.position
        self.parse_name()
        following_kind, self.position = self.kind, start
        return following_kind == "="

    def _parse_assignment(self, sorts: Mapping[str, Sort], is_exhaustive: bool) -> tuple[str, Term]:
        """Return the name and the value of the `NAME = VALUE` here. If `is_exhaustive`, the name must be in `sorts`."""
        token, name = self.parse_located_name()
        if is_exhaustive and name not in sorts:
            raise ReadError(f"there is no `{name}` to fill in here{suggest_name(name, list(sorts))}", token.location)
        self.expect_token("=")
        value = self.parse_side()
        if not isinstance(value, Term):
            raise ReadError(f"`{name}` cannot be {describe_value(value)}", token.location)
        return name, fit_shape(value, sorts.get(name, BOOL))

    def parse_verdict(self) -> str:
        """Return the verdict after `expect`."""
        if self.token.text not in _EXPECTED_VERDICTS or self.kind == "end":
            raise self.make_unexpected_error("`refuted`, `undefined` or `vacuous`")
        return self.take_token().text

    def parse_step(self, resolve_citation: CitationResolver) -> tuple[list[Binder], list[Link]]:
        """Return the binders and the links of the step here.

        Its clauses may be anywhere in the chain, so they are parsed and removed before the formula is parsed.
        """
        start = self.position
        keyword_positions = [index for index in self.iterate_level(start) if self.tokens[index].kind in _CLAUSE_KINDS]
        binders: list[Binder] = []
        binder_ends: dict[int, int] = {}  # by the position of the `for`
        for index in keyword_positions:
            if self.tokens[index].kind == "for" and index >= self.position:
                binders += self.parse_trailing_binders(start, index)
                binder_ends[index] = self.position
        formula_tokens: list[Token] = []
        clauses: list[_LinkClause] = []
        self.position = start
        for index in keyword_positions:
            keyword = self.tokens[index]
            if keyword.kind == "for" and index not in binder_ends:  # it separates the binders of an earlier one
                continue
            formula_tokens += self.tokens[self.position : index]
            self.position = binder_ends.get(index, index + 1)
            if keyword.kind == "by":
                clauses.append(_LinkClause(keyword, len(formula_tokens), tuple(self.parse_hints(resolve_citation, {}))))
            elif keyword.kind == "expect":
                clauses.append(_LinkClause(keyword, len(formula_tokens), verdict=self.parse_verdict()))
            if self.kind not in (*_CLAUSE_KINDS, *RELATION_KINDS, "implies", "iff", "end"):
                raise self.make_unexpected_error("the next link or the end of the step")
        formula_tokens += self.tokens[self.position : self.token_count]
        if not formula_tokens:
            raise self.make_unexpected_error("a formula")
        return binders, self._parse_links(formula_tokens, clauses)

    def _parse_links(self, tokens: list[Token], clauses: Sequence[_LinkClause]) -> list[Link]:
        """Return the links of the formula in `tokens`, each with the `clauses` that follow it."""
        parser = FormulaParser(tokens, self.scope)
        parser.index_ranges, parser.extends_sums = self.index_ranges, self.extends_sums
        formula = parser.parse_proposition(parser.parse_formula, "a step")
        parser.expect_end()
        self.has_truncated_sum = parser.has_truncated_sum
        chain = parser.last_chain
        chain_links = chain.links if (chain.start, chain.end) == (0, parser.token_count) else [(0, formula)]
        ends = [*(relation_position for relation_position, _ in chain_links[1:]), parser.token_count]
        links_by_end = {
            end: Link(term, parser.tokens[relation_position], parser.tokens[end - 1])
            for (relation_position, term), end in zip(chain_links, ends, strict=True)
        }
        for keyword, formula_length, hints, verdict in clauses:
            link = links_by_end.get(formula_length)
            if link is None:
                raise ReadError(f"`{keyword.raw}` must follow a whole link of the step", keyword.location)
            if verdict and link.expected_verdict:
                raise ReadError("this link already has an `expect`", keyword.location)
            links_by_end[formula_length] = link._replace(
                hints=(*link.hints, *hints), expected_verdict=verdict or link.expected_verdict
            )
        return list(links_by_end.values())


def _continues_tag(token: Token, following: Token) -> bool:
    """Return whether `token`, with the token `following` it, is part of the tag before it."""
    if token.has_leading_space:
        return False
    if token.kind in ("-", ".") and not following.has_leading_space and following.kind in ("word", "number"):
        return True
    return token.kind in ("word", "number", "_", "'") or token.raw in KEYWORDS


def _collect_variable_sorts(terms: Iterable[Term]) -> dict[str, Sort]:
    """Return the sort of each symbol and bound variable in `terms`, by name."""
    sorts: dict[str, Sort] = {}
    for term in iter_subterms(*terms):
        if term.op == "symbol":
            sorts.setdefault(strip_suffix(term.name), term.sort)
        elif term.op == "lambda":
            for name, sort in zip(term.data.names, term.data.sorts, strict=False):
                sorts.setdefault(strip_suffix(name), sort)
    return sorts
