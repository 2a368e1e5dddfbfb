"""Unfolds definitions where a formula needs that: a function always, and a value under a derivative."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from checker.audit.reading.links import Link
from checker.documents.displays.scanning import find_group_end, get_words
from checker.kernel.sorts import INT, Arrow
from checker.kernel.terms import Term, abstract_symbols, substitute_symbols
from checker.logic.destructors import get_head
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import Scope, ScopeEntry
from checker.theories.names import strip_suffix
from checker.theories.probability import is_random

_MAX_UNFOLDING_DEPTH = 6


class _Definition(NamedTuple):
    """`link` gives the name that `entry` declares, at the distinct symbols `parameters`, the value `body`."""

    link: Link
    entry: ScopeEntry
    parameters: tuple[Term, ...]
    body: Term


class DefinitionTable:
    """The explicit definitions of a document so far. `links` gets the link behind each lambda that it makes."""

    def __init__(self, entries: Mapping[Term, ScopeEntry], links: dict[Term, Link]) -> None:
        self._entries, self._links = entries, links
        self._definitions: dict[Term, _Definition] = {}
        self._functions: set[Term] = set()  # those that are always unfolded
        self._described: set[Term] = set()  # those that have a property, and so stay symbols

    def add_definition(self, link: Link, side: Term, body: Term) -> None:
        """Records that `link` defines `side` as `body`, unless that is a recurrence or a single value."""
        head, parameters = get_head(side), side.args[1:]
        is_plain = all(
            item.op == "symbol" and item in body.symbols or item.sort != INT and item.op == "symbol"
            for item in parameters
        )
        is_plain &= len(set(parameters)) == len(parameters) and head not in body.symbols and not is_random(side)
        if not is_plain or head not in self._entries or link.is_opaque:
            return
        self._definitions[head] = _Definition(link, self._entries[head], parameters, body)
        self._functions.discard(head)
        points = {item for item in parameters if item.sort != INT}
        has_unknown_function = any(self._is_function(symbol) for symbol in body.symbols)
        unfolded = self._unfold_values(body, points, link.occurrence.index, {head})
        if not unfolded.symbols.isdisjoint(points) and not has_unknown_function and head not in self._described:
            self._functions.add(head)

    def _is_function(self, symbol: Term) -> bool:
        entry = self._entries.get(symbol)
        return isinstance(symbol.sort, Arrow) and not (entry and entry.declared_sort.is_indexed)

    def remove_function(self, name: str) -> None:
        """Stops unfolding the function `name`, which is being defined anew."""
        self._functions -= {symbol for symbol in self._functions if strip_suffix(symbol.name) == name}

    def describe_symbols(self, symbols: frozenset[Term]) -> None:
        """Keeps `symbols`, to which a premise gives a property, from being unfolded."""
        self._described |= symbols
        self._functions -= symbols

    def _find_definitions(self, symbols: frozenset[Term] | set[Term], index: int) -> list[_Definition]:
        """Returns the definitions of `symbols` that are visible at the occurrence `index`."""
        found = (self._definitions.get(symbol) for symbol in sorted(symbols, key=lambda symbol: symbol.name))
        return [definition for definition in found if definition and definition.link.end >= index]

    def _unfold_values(self, term: Term, variables: set[Term], index: int, outer: set[Term]) -> Term:
        """Returns `term` with each name unfolded that depends on `variables` at `index`, except the `outer` ones."""
        values = {}
        for definition in (
            self._find_definitions(term.symbols - outer, index) if len(outer) < _MAX_UNFOLDING_DEPTH else ()
        ):
            function = self._make_lambda(definition, variables, index, outer)
            if not function.symbols.isdisjoint(variables):
                values[definition.entry.term] = function if definition.parameters else function()
        return substitute_symbols(term, values)

    def _make_lambda(self, definition: _Definition, variables: set[Term], index: int, outer: set[Term]) -> Term:
        """Returns `definition` as a lambda, in which what depends on `variables` or on its parameters is unfolded."""
        link, entry, parameters, body = definition
        points = {item for item in parameters if item.sort != INT}
        body = self._unfold_values(body, variables | points, index, {*outer, *points, entry.term})
        sorts = [parameter.parameter_sort for parameter in entry.declared_sort.parameters]
        function = abstract_symbols(parameters, body, strip_suffix(entry.term.name), sorts)
        self._links[function] = link
        return function

    def extend_scope(self, scope: Scope, tokens: Sequence[Token], index: int) -> Scope:
        """Returns `scope` with the definitions that the formula `tokens`, at the occurrence `index`, needs unfolded."""
        words, variable_words = get_words(tokens), set(_find_variable_words(tokens))
        entries = [entry for entry in scope.iterate_entries() if entry.term.op == "symbol"]
        symbols = {entry.term for entry in entries if _get_word(entry.term) in words}
        variables = {entry.term for entry in entries if _get_word(entry.term) in variable_words}
        inner = Scope(scope)
        for definition in self._find_definitions(symbols, index):
            is_function = definition.entry.term in self._functions
            if is_function or variables:
                function = self._make_lambda(definition, variables, index, set())
                has_point = any(item.sort != INT for item in definition.parameters)
                if is_function or has_point or not function.symbols.isdisjoint(variables):
                    sort = definition.entry.declared_sort._replace(result=str(function.args[0].sort))
                    inner.add_entry(function.data.title, ScopeEntry(function, sort))
        return inner if inner.entries else scope


def _get_word(symbol: Term) -> str:
    """Returns the token with which the name of `symbol` starts."""
    return re.split(r"[_^'#](?![^{}]*\}$)|[_^](?=\{)", symbol.name)[0]


def _find_variable_words(tokens: Sequence[Token]) -> Iterator[str]:
    """Yields the names in which `tokens` differentiate."""
    for index, token in enumerate(tokens[:-3]):
        start = 0
        if token.text == "frac" and tokens[index + 2].text in ("grad", "d"):
            start = find_group_end(tokens, index + 1)
        elif token.text == "grad" and tokens[index + 1].kind == "_":
            start = index + 2
        group = tokens[start : find_group_end(tokens, start)] if start else ()
        for previous, word in zip([token, *group], group, strict=False):
            if word.kind == "word" and word.text != "d" and previous.kind not in ("_", "^"):
                yield word.text
