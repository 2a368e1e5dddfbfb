"""Collects how a formula uses each name: with which scripts, which arguments, and under which operators."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from checker.syntax.lexer.spelling import BIG_OPERATORS_BY_NAME, FUNCTION_NAMES
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS
from checker.syntax.parser.functions import PROJECTION_NAMES
from checker.syntax.parser.names import NameParser, Script, format_name
from checker.syntax.parser.notions.registry import READERS
from checker.syntax.scope import Scope

type TokenGroup = tuple[Token, ...]

INDEX_NAMES = frozenset("ijklmnst")

_INTEGER_NAMES = frozenset([*"dijklmnprstBIJKMNST", "tau", "ell"])  # those that may be an index or a limit
_BUILT_IN_NAME = re.compile(rf"{'|'.join(FUNCTION_NAMES)}|Proj|dom|arg(min|max)?|\\mathbb\{{[ERNZI]\}}|\\mathbf\{{0\}}")
AVERAGE_NAMES = frozenset(
    [*"EP", "Pr", "Prob", "Var", "var", "Cov", "cov", *(rf"\mathbb{{{x}}}" for x in "EPV"), r"\mathbf{E}"]
)
_RANDOM_NAME = re.compile(r"[A-Z]$|\\(hat|bar)|(var)?epsilon|xi|[xy]$")
_DIFFERENTIABLE_NAME = re.compile(r"[fghpFGJLR]|sigma|(var)?phi|psi|Phi|ell|[A-Za-z]{4,}")
_SET_NAME = re.compile(r"\\mathcal\{\w\}|[CKQSX]|Omega")
# Subscripts that are part of a name, and never an index.
_NAME_SUBSCRIPTS = frozenset(
    [*"cfoguhFR", "alpha", "beta", "gamma", "eta", "lambda", "mu", "phi", "psi", "Phi", "Psi", "Omega"]
)
_UNBRACKETED_EXPECTATION_LENGTH = 8  # tokens
_MAX_GRADIENT_DISTANCE = 5  # tokens from a subscripted nabla to its function


class NameUse(NamedTuple):
    """A name at `tokens[start:end]`, with the tokens of each of its `indices` and `arguments`."""

    name: str
    start: int
    end: int
    indices: tuple[TokenGroup, ...]
    exponent: TokenGroup  # a superscript with no brackets, which is an index only if the name is a vector
    arguments: tuple[TokenGroup, ...]
    is_differentiated: bool

    @property
    def selectors(self) -> list[Token]:
        """The tokens that select a term of a sequence or a value of a function."""
        return [token for group in (*self.indices, self.exponent, *self.arguments) for token in group]


@dataclass
class FormulaUsage:
    """The uses of names in one formula, and what its operators imply about them."""

    uses: list[NameUse] = field(default_factory=list)
    bound_names: set[str] = field(default_factory=set)
    summation_indices: set[str] = field(default_factory=set)  # the bound names that need no declaration
    integer_names: set[str] = field(default_factory=set)
    index_functions: set[str] = field(default_factory=set)  # as i in `x_{i(t)}`
    ranges: list[tuple[str, str, str]] = field(default_factory=list)  # index, lower limit, upper limit
    rangeless_operators: set[tuple[str, str]] = field(default_factory=set)  # operator, index
    averaged_names: set[str] = field(default_factory=set)  # under an expectation
    builtin_names: set[str] = field(default_factory=set)  # such as `E` and `P`, which may be declared elsewhere
    condition_names: set[str] = field(default_factory=set)  # after the bar of a conditional expectation
    has_dual_norm: bool = False
    has_filtration_index: bool = False  # as in `E_t`
    vector_names: set[str] = field(default_factory=set)  # alone in a norm, an inner product or a gradient
    set_names: set[str] = field(default_factory=set)


def collect_usage(tokens: Sequence[Token]) -> FormulaUsage:
    """Returns how the formula `tokens` uses names. Raises ReadError if its brackets or scripts are malformed."""
    collector = _UsageCollector(tokens)
    for index in range(collector.cursor.token_count):
        collector.visit_token(index)
    return collector.usage


def format_group(tokens: Sequence[Token]) -> str:
    """Returns the text of `tokens`, with no spaces."""
    return "".join(token.text for token in tokens)


class _UsageCollector:
    """Fills `usage` from `tokens`, one token at a time."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        tokens = [token.with_kind("command", token.text) if token.kind == "unknown" else token for token in tokens]
        self.cursor = NameParser(tokens, Scope())
        self.tokens = self.cursor.tokens
        self.usage = FormulaUsage()
        self.usage.has_dual_norm = any(
            token.kind in ("‖", r"\rVert", "|")
            and "_*" in format_group(self.tokens[index + 1 : index + 8]).replace("{", "")[:6]
            for index, token in enumerate(self.tokens)
        )
        self.consumed_indices: set[int] = set()  # of tokens that are part of an earlier name
        self.expectation_end = 0

    def visit_token(self, index: int) -> None:
        """Records the name or the operator at `index`."""
        cursor, usage, token = self.cursor, self.usage, self.tokens[index]
        if token.kind in ("for", "forall"):
            end = cursor.find_token(index + 1, "in", "=", ">=", ">", ":") or cursor.token_count
            usage.bound_names.update(self._get_words(index, end))
        is_superscript = "^" in (self.tokens[index - 1].kind, self.tokens[index - 2].kind)
        is_transpose = token.text == "T" and is_superscript and "T" not in usage.integer_names
        if index in self.consumed_indices or is_transpose or token.kind not in ("word", "command"):
            return
        cursor.position = index + 1
        scripts = cursor.parse_scripts()
        has_bracket = cursor.kind in ("(", "[") and cursor.position < cursor.token_count
        if has_bracket and _is_projection(token, scripts):
            usage.set_names.add(scripts[0].text)
        elif token.text in BIG_OPERATORS_BY_NAME and scripts:
            self._record_big_operator(token, scripts)
        elif self._is_average(token, has_bracket):
            self._record_average(index, scripts)
        elif self._is_builtin(token, scripts):
            usage.builtin_names.add(token.text)
        elif token.kind == "word" and not _BUILT_IN_NAME.fullmatch(token.text):
            self._record_use(self._read_use(index, scripts))
        elif token.text in (r"\mathbb{R}", "grad"):
            self.consumed_indices.update(range(index, cursor.position))

    def _is_builtin(self, token: Token, scripts: list[Script]) -> bool:
        """Returns whether `token` with `scripts`, which the cursor follows, is a built-in notion such as a trace."""
        if token.text == "lambda":
            return self.cursor.kind == "(" and any(script.text in ("min", "max") for script in scripts)
        if token.text == "delta":
            return any(script.is_subscript and re.fullmatch(r"[i-l][ ,]*[i-l]", script.text) for script in scripts)
        if token.text == "pi":  # with an index or an argument it is a weight or a policy
            is_called = self.cursor.kind == "(" and self.tokens[self.cursor.position - 2].kind != "number"
            return all(script.is_superscript and script.text != "*" for script in scripts) and not is_called
        if token.text in ("I", r"\mathbf{I}"):
            return not any(script.is_subscript and script.text not in "ndmpND" for script in scripts)
        return token.text in READERS and token.text not in AVERAGE_NAMES and len(token.text) > 1

    def _is_average(self, token: Token, has_bracket: bool) -> bool:
        """Returns whether `token`, which the cursor follows, is an expectation, a variance or a probability."""
        if token.text not in AVERAGE_NAMES:
            return False
        start = self.cursor.position
        inside = self.tokens[start : self.cursor.get_group_end(start)]
        if token.text == "P":
            return has_bracket and any(other.kind in RELATION_KINDS for other in inside)
        if token.text == "E":
            has_random_name = any(_RANDOM_NAME.match(other.text) for other in inside if other.kind == "word")
            return inside[0].kind in ("[", "‖", r"\lVert") or has_bracket and has_random_name
        return True

    def _record_average(self, index: int, scripts: list[Script]) -> None:
        """Records the operand and the condition of the expectation at `index`. The cursor is after its `scripts`."""
        cursor, usage = self.cursor, self.usage
        start = cursor.position
        is_bracketed = start in cursor.closer_positions
        end = cursor.get_group_end(start) if is_bracketed else start + _UNBRACKETED_EXPECTATION_LENGTH
        self.expectation_end = max(self.expectation_end, end)
        usage.builtin_names.add(self.tokens[index].text)
        usage.has_filtration_index |= any(re.fullmatch(r"[kts]([-+]1)?", script.text) for script in scripts)
        if is_bracketed and cursor.count_tokens(start + 1, "|") % 2:
            bar = max(position for position in cursor.iterate_level(start + 1) if self.tokens[position].kind == "|")
            usage.condition_names.update(self._get_words(bar, end))

    def _get_words(self, start: int, end: int) -> list[str]:
        return [token.text for token in self.tokens[start:end] if token.kind == "word"]

    def _split_groups(self, start: int, end: int) -> list[TokenGroup]:
        """Returns the tokens from `start` to `end`, split at their top-level commas and semicolons."""
        commas = [
            index for index in self.cursor.iterate_level(start) if index < end and self.tokens[index].kind in (",", ";")
        ]
        return [tuple(self.tokens[left + 1 : right]) for left, right in pairwise([start - 1, *commas, end])]

    def _record_use(self, use: NameUse) -> None:
        """Adds `use`, and what its position implies about the sorts of its name, indices and arguments."""
        usage = self.usage
        usage.uses.append(use)
        if self._is_vector_operand(use) or self.tokens[use.start].text.lower() == "prox":
            usage.vector_names.add(use.name)
        if (
            self._is_after_gradient(use.start)
            and self.tokens[use.start - 1].raw != r"\partial"
            and use.arguments
            and use.arguments[-1]
        ):
            usage.vector_names.add(use.arguments[-1][0].text)
        for group in use.indices:
            usage.integer_names.update(token.text for token in group if token.text in _INTEGER_NAMES)
            if len(group) > 3 and (group[1].kind, group[-1].kind) == ("(", ")"):
                usage.index_functions.add(group[0].text)
        if use.start < self.expectation_end:
            usage.averaged_names.add(use.name)
        if self._is_set_operand(use):
            usage.set_names.add(use.name)

    def _is_set_operand(self, use: NameUse) -> bool:
        """Returns whether `use` is all that follows an `in`, with no dimension as its superscript."""
        follows_membership = use.start > 0 and self.tokens[use.start - 1].kind == "in"
        is_complete = self.tokens[use.end].kind not in ("word", "command", "(")
        return follows_membership and is_complete and self.tokens[use.start + 1].kind != "^"

    def _is_vector_operand(self, use: NameUse) -> bool:
        """Returns whether `use` is transposed, or is a whole term in a norm or an inner product."""
        before, after = self.tokens[use.start - 1].kind, self.tokens[use.end].kind
        is_first = before in ("⟨", r"\lVert") and after in (",", "-", "+", r"\rVert")
        is_last = after in ("⟩", r"\rVert") and before in (",", "-", "+")
        is_transposed = any(token.kind == "⊤" for token in self.tokens[use.start : use.end])
        return is_first or is_last or before == after == "‖" or is_transposed

    def _record_big_operator(self, operator: Token, scripts: list[Script]) -> None:
        """Records the index and the range that `scripts` give to `operator`."""
        usage = self.usage
        lower = next((script for script in scripts if script.mark.kind == "_"), scripts[0])
        upper = next((script for script in scripts if script.mark.kind == "^"), None)
        name = next(iter(self._get_words(lower.start, lower.end)), "")
        usage.bound_names.add(name)
        if "_" in lower.text.partition("=")[0]:  # over a set of examples
            return
        is_indexed = operator.text in ("sum", "prod") or upper or lower.text in ("i", "j", "n", "t")
        if is_indexed:
            usage.summation_indices.add(name)
        if is_indexed or re.search(r"<=|…|\[", lower.text):
            words = [word for script in scripts for word in self._get_words(script.start, script.end)]
            usage.integer_names.update(word for word in words if word == name or upper or word in _INTEGER_NAMES)
        if upper and self.tokens[lower.start + 1].kind == "=":
            lower_limit = self.cursor.get_written_text(lower.start + 2, lower.end)
            usage.ranges.append((name, lower_limit, self.cursor.get_written_text(upper.start, upper.end)))
        elif not upper and lower.text == name and is_indexed:
            usage.rangeless_operators.add((operator.raw, name))

    def _is_decoration(self, script: Script) -> bool:
        """Returns whether `script` is part of a name, as in `x^*`, `w_{opt}` and `\\lambda_{\\max}`."""
        if script.text in ("*", "+", "'", "''") or (script.mark.kind == "_" and script.text in _NAME_SUBSCRIPTS):
            return True
        match self.tokens[script.start : script.end]:
            case [token]:
                is_word = len(token.text) > 1 and (token.kind == "command" or "{" in token.raw)
            case tokens:
                is_word = len(tokens) > 2
        return is_word and script.text.isalpha()

    def _read_use(self, start: int, scripts: list[Script]) -> NameUse:
        """Returns the use of the name at `start`. The cursor is after its `scripts`."""
        cursor, name = self.cursor, self.tokens[start].text
        has_prime = any(script.text in ("'", "''") for script in scripts)
        is_derivative = has_prime and cursor.kind == "(" and _DIFFERENTIABLE_NAME.fullmatch(name) is not None
        decorations: list[Script] = []
        indices: list[TokenGroup] = []
        exponent: TokenGroup = ()
        for script in scripts:
            tokens, is_subscript = tuple(self.tokens[script.start : script.end]), script.mark.kind == "_"
            if is_derivative and script.text in ("'", "''"):
                continue
            if self._is_decoration(script) or (name.lower() == "prox" and is_subscript):
                decorations.append(script)
                self.consumed_indices.update(range(script.start, script.end))
            elif script.text == "T" and script.mark.kind == "^":
                self.consumed_indices.update(range(script.start, script.end))
            elif is_subscript and [token.kind for token in tokens] == ["word", "word"]:  # `a_{ij}`
                indices += [(token,) for token in tokens]
            elif is_subscript:
                indices += self._split_groups(script.start, script.end)
            elif self.tokens[script.start].kind in ("(", "[") and cursor.get_group_end(script.start) == script.end:
                indices += self._split_groups(script.start + 1, script.end - 1)
            elif script.text not in ("2", "⊤", "-1"):
                exponent = tokens
        has_square_brackets = cursor.kind == "[" and name in tuple("fFJR") and not cursor.token.has_leading_space
        is_call = cursor.kind == "(" or has_square_brackets
        arguments = self._split_groups(cursor.position + 1, cursor.closer_positions[cursor.position]) if is_call else []
        is_differentiated = is_derivative or self._is_after_gradient(start)
        full_name = format_name(name, decorations)
        return NameUse(full_name, start, cursor.position, tuple(indices), exponent, tuple(arguments), is_differentiated)

    def _is_after_gradient(self, index: int) -> bool:
        """Returns whether a nabla, which may have a subscript, precedes the token at `index`."""
        distance = _MAX_GRADIENT_DISTANCE if index - 1 in self.consumed_indices else 1
        return any(token.text == "grad" for token in self.tokens[max(index - distance, 0) : index])


def _is_projection(token: Token, scripts: list[Script]) -> bool:
    """Returns whether `token` with `scripts` names a projection, as `\\Pi_C` does."""
    has_set = len(scripts) == 1 and _SET_NAME.fullmatch(scripts[0].text) is not None
    return (bool(scripts) and token.text in ("Pi", "proj", "Proj")) or (has_set and token.text in PROJECTION_NAMES)
