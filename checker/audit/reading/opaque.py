"""Replaces the subterms that the language cannot read, such as integrals, by atoms that have no properties.

Equal text gives the same atom, and an atom is a function of the indices in its text. So what is proved of the atoms
holds of the subterms, but values for them are no counterexample.
"""

import re
from collections.abc import Sequence

from checker.audit.reading.parsing import IndexRanges, parse_formula
from checker.audit.reading.spans import SIGN_KINDS, skip_scripts, split_factors, split_summands
from checker.audit.reading.usage import AVERAGE_NAMES
from checker.documents.displays.scanning import LOGIC_KINDS, find_group_end, find_relations, find_top_level
from checker.kernel.sorts import MATRIX, REAL
from checker.syntax.lexer.spelling import BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import NAT_SORT, DeclaredSort, Scope

_INTEGRAL = re.compile(r"\\[io]*int(op)?|∫")
_WIDE_OPERATOR = re.compile(r"\\?(sup|inf|lim(sup|inf)?|min|max|arg(min|max)?)")  # may take all the terms after it
_FUNCTION = re.compile(r"\\((arc)?(sin|cos|tan|cot|sec|csc)h?|det|dim|Pr|[dt]?binom|deg|gcd|lg)")
_PUNCTUATION_KINDS = ("*", "·", "/", *SIGN_KINDS)
_REFUSED_KINDS = ("error", "prose", "±", "…", "->", "∞")
_BRACED_TOKEN = re.compile(r"(?<!\S)\{ (\S+) \}(?!\S)")
_MAX_DEPTH = 8


class UnreadableError(Exception):
    """No choice of atoms makes the formula readable."""


class OpaqueAtoms:
    """The atoms of one document."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by the text of the subterm

    def abstract_link(self, tokens: Sequence[Token], scope: Scope, ranges: IndexRanges) -> tuple[list[Token], Scope]:
        """Returns the link `tokens` with atoms, and `scope` with their declarations. Raises `UnreadableError`."""
        relations = find_relations(tokens)
        if len(relations) != 1 or find_top_level(tokens, LOGIC_KINDS):
            raise UnreadableError
        abstractor, [index] = _Abstractor(self._names, Scope(scope), ranges), relations
        left, right = (abstractor.abstract_expression(side, 0) for side in (tokens[:index], tokens[index + 1 :]))
        return [*left, tokens[index], *right], abstractor.scope


class _Abstractor:
    """Declares the atoms of one link in `scope`. `names` has those of the document."""

    def __init__(self, names: dict[str, str], scope: Scope, ranges: IndexRanges) -> None:
        self.names, self.scope, self.ranges = names, scope, ranges

    def _is_readable(self, tokens: Sequence[Token]) -> bool:
        equation = [*tokens, tokens[0].with_kind("="), tokens[0].with_kind("number", "0")]
        return parse_formula(equation, self.scope, self.ranges).formula is not None

    def _find_function_names(self, tokens: Sequence[Token]) -> set[str]:
        """Returns the names in `tokens` after which brackets hold arguments."""
        entries = {token.text: self.scope.get(token.text) for token in tokens if token.kind == "word"}
        return {
            name
            for name, entry in entries.items()
            if not entry or not all(parameter.is_index for parameter in entry.declared_sort.parameters)
        }

    def abstract_expression(self, tokens: Sequence[Token], depth: int) -> list[Token]:
        """Returns the expression `tokens`, which is `depth` brackets deep, with atoms."""
        if not tokens or depth > _MAX_DEPTH:
            raise UnreadableError
        if self._is_readable(tokens):
            return list(tokens)
        result: list[Token] = []
        for summand in split_summands(tokens):
            part = tokens[summand.start : summand.stop]
            if self._is_readable(part[1:] if part[0].kind in SIGN_KINDS and len(part) > 1 else part):
                result += part
                continue
            for span in split_factors(part, self._find_function_names(part)):
                factor, rest = part[span.start : span.stop], part[span.start :]
                if factor[0].kind in _PUNCTUATION_KINDS or self._is_readable_factor(factor):
                    result += factor
                elif _WIDE_OPERATOR.fullmatch(factor[0].raw) or _INTEGRAL.match(factor[0].raw) and not _has_d(rest):
                    return [*result, *self._make_atom(tokens[summand.start + span.start :])]
                elif self._has_matrix(factor) and not _is_scalar_factor(factor):  # a real would commute
                    result += self._make_atom(rest)
                    break
                elif inner := self._abstract_factor(factor, depth):
                    result += inner
                else:
                    result += self._make_atom(rest)
                    break
        return result

    def _has_matrix(self, tokens: Sequence[Token]) -> bool:
        """Returns whether `tokens` have the name of a matrix."""
        entries = (self.scope.get(token.text) for token in tokens if token.kind == "word")
        return any(entry and entry.declared_sort.result.startswith(MATRIX) for entry in entries)

    def _is_readable_factor(self, factor: Sequence[Token]) -> bool:
        """Returns whether `factor` is a value, or a sum sign with its range."""
        if factor[0].text in ("sum", "prod"):
            return self._is_readable([*factor, factor[0].with_kind("number", "1")])
        return self._is_readable(factor)

    def _abstract_factor(self, factor: Sequence[Token], depth: int) -> list[Token] | None:
        """Returns the unreadable `factor` with atoms, or None if it is an operator on the rest of its product."""
        head, body_start = factor[0], skip_scripts(factor, 1)
        is_derivative = head.text == "frac" and any(token.text in ("grad", "d") for token in factor[1:3])
        if _INTEGRAL.match(head.raw) or head.text in ("sum", "prod", "grad"):
            return None
        if is_derivative:
            return None if find_group_end(factor, 1) <= 4 else self._make_atom(factor)
        if head.kind == "unknown" and not _FUNCTION.fullmatch(head.raw):
            raise UnreadableError
        if head.kind in ("(", "[", "{") or head.text in ("frac", "sqrt", "log", "ln", "exp"):
            if (inner := self._abstract_groups(factor, depth)) and self._is_readable(inner):
                return inner
        elif head.kind not in ("word", "command", "unknown", "|", "‖", "number", *BRACKETS):
            raise UnreadableError
        return None if body_start == len(factor) and head.kind != "number" else self._make_atom(factor)

    def _abstract_groups(self, factor: Sequence[Token], depth: int) -> list[Token] | None:
        """Returns `factor` with atoms inside each of its bracketed groups, or None."""
        result: list[Token] = []
        while (start := len(factor)) and (
            start := next((i for i, t in enumerate(factor) if t.kind in BRACKETS), -1)
        ) >= 0:
            end = find_group_end(factor, start)
            try:
                inner = self.abstract_expression(factor[start + 1 : end - 1], depth + 1)
            except UnreadableError:
                return None
            result += [*factor[: start + 1], *inner, factor[end - 1]]
            factor = factor[end:]
        return [*result, *factor]

    def _make_atom(self, tokens: Sequence[Token]) -> list[Token]:
        """Returns the tokens of the atom for the subterm `tokens`."""
        if (
            find_top_level(tokens, _REFUSED_KINDS)
            and tokens[0].kind == "word"
            or any(t.kind == "error" for t in tokens)
        ):
            raise UnreadableError
        key = _BRACED_TOKEN.sub(r"\1", " ".join(token.text for token in tokens))
        name = self.names.setdefault(key, f"term{len(self.names) + 1}")
        entries = {token.text: self.scope.get(token.text) for token in tokens if token.kind == "word"}
        indices = [word for word, entry in entries.items() if entry and entry.declared_sort == NAT_SORT]
        if name not in self.scope.entries:
            is_random = any(entry and entry.declared_sort.is_random for entry in entries.values())
            sort = DeclaredSort(REAL, (NAT_SORT,) * len(indices), is_random and not _is_average(tokens))
            self.scope.declare_symbol(name, sort)
        make_token = tokens[0].with_kind
        arguments = [token for index in indices for token in (make_token(","), make_token("word", index))]
        call = [make_token("("), *arguments[1:], make_token(")")] if indices else []
        return [make_token("{"), make_token("word", name), *call, make_token("}")]


def _is_scalar_factor(factor: Sequence[Token]) -> bool:
    """Returns whether `factor` is a number whatever its operand is, as a norm or a determinant is."""
    head = factor[0]
    return head.kind in ("|", "‖", r"\lvert", r"\lVert", "⟨") or head.text.lstrip("\\") in ("det", "tr", "Tr", "log")


def _is_average(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` are an expectation or a probability with no condition, which is not random."""
    is_conditional = len(tokens) < 2 or tokens[1].kind == "_" or sum(token.kind == "|" for token in tokens) % 2
    return tokens[0].text in AVERAGE_NAMES and not is_conditional


def _has_d(tokens: Sequence[Token]) -> bool:
    """Returns whether the integral `tokens` ends in a differential."""
    return any(token.text == "d" for token in tokens[-5:-1])
