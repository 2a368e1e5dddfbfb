"""Parses sorts, their dimensions, and declarations."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from checker.kernel.conditions import get_side_conditions
from checker.kernel.normal import expand_term
from checker.kernel.sorts import INT, MATRIX, NAT, REAL, VECTOR, make_matrix_sort, make_vector_sort
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms
from checker.syntax.errors import FatalReadError, ReadError, suggest_name
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING
from checker.syntax.parser.algebra import Value, check_argument_count, describe_value
from checker.syntax.parser.names import NameParser, Script
from checker.syntax.scope import (
    FILTRATION_SORT,
    FILTRATION_SORT_NAME,
    FINITE_SET_SORT_NAME,
    NAT_SORT,
    SET_SORT_NAME,
    SIGMA_ALGEBRA_SORT_NAME,
    DeclaredSort,
    Scope,
    make_set_sort,
)
from checker.syntax.spaces import make_space
from checker.theories.spaces import Space

_VALUE_SORT_NAMES = (REAL, INT, NAT, VECTOR, MATRIX)
_PLAIN_SORT_NAMES = (
    *_VALUE_SORT_NAMES,
    SET_SORT_NAME,
    FINITE_SET_SORT_NAME,
    FILTRATION_SORT_NAME,
    SIGMA_ALGEBRA_SORT_NAME,
)
_SORT_NAMES = {name: name for name in _PLAIN_SORT_NAMES} | {
    r"\mathbb{R}": REAL,
    r"\mathbb{Z}": INT,
    r"\mathbb{N}": NAT,
}
_LETTER_DIMENSIONS = re.compile(r"[A-Za-z]+(\*[A-Za-z]+)?")  # as in `\mathbb{R}^{m \times n}`


class Declaration(NamedTuple):
    token: Token
    name: str
    sort: DeclaredSort


class SortParser(NameParser, ABC):
    open_bar = ""  # the innermost open `|` or `‖`, unless a bracket was opened since

    @abstractmethod
    def parse_expression(self) -> Value:
        """Return the sum of products here."""

    def parse_enclosed[Result](self, parse_content: Callable[[], Result]) -> Result:
        """Return the result of `parse_content`, which must consume the inside of the brackets that open here."""
        closer_position, outer_bar = self.closer_positions[self.position], self.open_bar
        self.position, self.open_bar = self.position + 1, ""
        result = parse_content()
        if self.position != closer_position:
            raise self.make_unexpected_error(f"`{self.tokens[closer_position].raw}`")
        self.position, self.open_bar = closer_position + 1, outer_bar
        return result

    def parse_script_content[Result](self, script: Script, parse_content: Callable[[], Result]) -> Result:
        """Return the result of `parse_content`, which must consume the content of `script`. The position is kept."""
        outer_position, outer_bar = self.position, self.open_bar
        following = self.tokens[script.end]
        self.tokens[script.end] = following.with_kind("}")  # a script without braces has no token that ends it
        self.position, self.open_bar = script.start, ""
        try:
            result = parse_content()
            if self.position != script.end:
                raise self.make_unexpected_error("the end of the script")
        finally:
            self.tokens[script.end] = following
        self.position, self.open_bar = outer_position, outer_bar
        return result

    def is_sort_start(self, start: int) -> bool:
        """Return whether a sort starts at the position `start`."""
        while self.tokens[start].kind == "(":
            start += 1
        word = self._get_sort_word(start)
        return (word in _SORT_NAMES or word == "random") and not self.scope.get(word)

    def _get_sort_word(self, start: int) -> str:
        """Return the text of the token at `start`, or `sigma_algebra` for the three tokens of that name."""
        if self.tokens[start].text == "sigma" and self.join_texts(start, start + 3) == SIGMA_ALGEBRA_SORT_NAME:
            return SIGMA_ALGEBRA_SORT_NAME
        return self.tokens[start].text

    def parse_sort(self, depth: int = 0) -> DeclaredSort:
        """Return the sort here, such as `nat, vector -> real`. `depth` counts the arrows before it."""
        if depth > MAX_NESTING:
            raise FatalReadError(f"a sort is nested more than {MAX_NESTING} deep", self.token.location)
        sorts = [self._parse_simple_sort()]
        first_end = self.position
        while self.kind in (",", "*") and self.is_sort_start(self.position + 1):
            self.position += 1
            sorts.append(self._parse_simple_sort())
        if not self.accept_token("->"):
            self.position = first_end
            return sorts[0]
        result = self.parse_sort(depth + 1)
        if result == FILTRATION_SORT:
            raise ReadError("a filtration has one index: write `filtration` alone", self.previous_token.location)
        return result._replace(parameters=(*sorts, *result.parameters))

    def _parse_simple_sort(self) -> DeclaredSort:
        """Return the sort here, which is in brackets or has no arrow."""
        if self.accept_token("("):
            sort = self.parse_sort()
            self.expect_token(")")
            return sort
        is_random = self.token.text == "random" and self.accept_token("word")
        word = self._get_sort_word(self.position)
        token = self.expect_token("word", "a sort")
        if word not in _SORT_NAMES:
            advice = suggest_name(word, list(_SORT_NAMES)) or f"; the sorts are {', '.join(_PLAIN_SORT_NAMES)}"
            raise ReadError(f"`{word}` is not a sort{advice}", token.location)
        if is_random and _SORT_NAMES[word] not in _VALUE_SORT_NAMES:
            raise ReadError(f"a {word} cannot be random", token.location)
        if word == SIGMA_ALGEBRA_SORT_NAME:
            self.position += 2
        if word == FILTRATION_SORT_NAME:
            return FILTRATION_SORT
        if word == r"\mathbb{R}" and self.kind == "^":
            return DeclaredSort(self._parse_euclidean_space(token), (), is_random)
        if word in (VECTOR, MATRIX, SET_SORT_NAME):
            return DeclaredSort(self._parse_shape(token), (), is_random)
        return DeclaredSort(_SORT_NAMES[word], (), is_random)

    def _parse_shape(self, token: Token) -> str:
        """Return the sort that `token` names with the dimensions here.

        A plain set takes the one space in use. So do a plain vector and matrix, if that is written `\\mathbb{R}^d`.
        """
        rank = 2 if token.text == MATRIX else 1
        if self.kind == "(":
            names = [space.name for space in self.parse_enclosed(lambda: self.parse_list(self.parse_space))]
            check_argument_count(token.text, rank, len(names), token)
        else:
            is_euclidean = any(scope.has_euclidean_space for scope in self.scope.iterate_scopes())
            space = self.scope.find_sole_space() if is_euclidean or token.text == SET_SORT_NAME else None
            if not space:
                return token.text
            names = [space.name] * rank
        return make_set_sort(*names) if token.text == SET_SORT_NAME else _make_array_sort(names)

    def _parse_euclidean_space(self, token: Token) -> str:
        """Return the sort that the superscript here gives to `token`, as in `\\mathbb{R}^{m \\times n}`.

        It is plain if a letter is no declared `nat`, or if the declared vectors are plain.
        """
        scripts = self.parse_scripts()
        text = "".join(script.text for script in scripts)
        if _LETTER_DIMENSIONS.fullmatch(text) and not all(map(self._is_dimension_name, text.split("*"))):
            return MATRIX if "*" in text else VECTOR
        if len(scripts) != 1:
            raise ReadError("a space is written `\\mathbb{R}^d` or `\\mathbb{R}^{m \\times n}`", token.location)
        [script] = scripts
        self.scope.theorem_scope.has_euclidean_space = True
        cross = self.find_token(script.start, "*")
        parts = [script]
        if cross is not None and cross < script.end:
            parts = [script._replace(end=cross), script._replace(start=cross + 1)]
        return _make_array_sort([self.parse_script_content(part, self.parse_space).name for part in parts])

    def _is_dimension_name(self, name: str) -> bool:
        """Return whether `name` is a declared `nat` that is a dimension already, or no declared vector is plain."""
        entry = self.scope.get(name)
        if not entry or entry.unindexed.declared_sort != NAT_SORT:
            return False
        names = self.scope.collect_space_names()
        return "" not in names or entry.unindexed.term.name in names

    def parse_space(self) -> Space:
        """Return the space whose dimension is here."""
        token = self.token
        return self.coerce_to_space(self.parse_expression(), token)

    def coerce_to_space(self, dimension: Value, token: Token) -> Space:
        """Return the space of `dimension`, which must be a polynomial in declared `nat`s. `token` locates an error."""
        entries = (entry for entry in self.scope.iterate_entries() if not entry.is_obtained)
        naturals = {entry.term for entry in entries if entry.declared_sort == NAT_SORT}
        if not (
            isinstance(dimension, Term)
            and dimension.sort == INT
            and naturals.issuperset(get_atoms(expand_term(dimension)))
            and not get_side_conditions(dimension)
        ):
            raise ReadError(
                f"a dimension must be a numeral or a polynomial in nats that `let` declares, "
                f"not {describe_value(dimension)}",
                token.location,
            )
        if all(coefficient < 0 for coefficient in expand_term(dimension).values()):
            raise ReadError(f"a dimension is at least 1, and {describe_value(dimension)} is not", token.location)
        return make_space(dimension)

    def parse_declarations(self) -> list[Declaration]:
        """Return a declaration for each name of a list such as `a, b : real, x : vector`.

        A sort sees the names to its left, as in `d : nat, x : vector(d)`.
        """
        declarations: list[Declaration] = []
        outer_scope, self.scope = self.scope, Scope(self.scope)
        while not declarations or self.accept_token(","):
            names = self.parse_list(self.parse_located_name)
            if not self.accept_token(":", "in"):
                raise self.make_unexpected_error("`:` and a sort")
            sort = self.parse_sort()
            declarations += [Declaration(token, name, sort) for token, name in names]
            for _, name in names if self.kind == "," else ():
                self.scope.declare_symbol(name, sort)
        self.scope = outer_scope
        return declarations


def _make_array_sort(space_names: list[str]) -> str:
    return make_vector_sort(*space_names) if len(space_names) == 1 else make_matrix_sort(*space_names)
