"""What a document says of the sorts of its names: in declarations such as `x \\in \\mathbb{R}^d`, and in words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from checker.audit.reading.occurrences import Occurrence
from checker.audit.reading.usage import FormulaUsage
from checker.kernel.sorts import MATRIX, REAL, VECTOR
from checker.syntax.lexer.tokens import Token

type Mentions = Mapping[Occurrence, tuple[Sequence[Token], FormulaUsage]]  # each formula of one row, as it is written

_REAL_SPACE = re.compile(r"in(\\math(bb|bf|cal)\{R\}|R)(?P<dimension>\^\{?\w+(\+1)?(?P<columns>\*)?)?")
_SHAPE = re.compile(r"in\S+R\}?\^([A-Za-z])(?:\*([A-Za-z]))?")
_NOUN_SORTS = {
    VECTOR: "vectors?|point",
    MATRIX: "matrix|matrices",
    REAL: "scalars?|numbers?|constants?|reals?|step ?-?sizes?|learning rate",
    "set": "set",
    "random": "random variables?",
}
_NOUN = "|".join(f"(?P<{sort}>{words})" for sort, words in _NOUN_SORTS.items())
_NOUN_BEFORE = re.compile(rf"(?i)(?<!we )(?<!and )(?<!^)\b(?:{_NOUN})[\s*~}}]*$")
_NOUN_AFTER = re.compile(rf"(?i)\s*(?:is|be|are)\s+(?:(?!of|the|in|to)[\w-]+\s+){{0,4}}?(?:{_NOUN})\b")
_VECTOR_NOTATION = frozenset(["‖", r"\lVert", "⟨", "⊤"])
_CAPITAL_NAME = re.compile(r"(\\\w+\{)*([A-Z](?![a-z])|Sigma|Lambda|Phi)")
_SCALAR_CAPITALS = frozenset("LRGTNE")


@dataclass
class SortHints:
    """`matrix_names` are the capitals that may be matrices, in a document that has any."""

    stated_sorts: dict[str, str] = field(default_factory=dict)
    random_names: set[str] = field(default_factory=set)
    matrix_names: set[str] = field(default_factory=set)
    dimensions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    superscripted_names: set[str] = field(default_factory=set)  # the sequences that are written as in `x^k`
    has_vectors: bool = False


def collect_hints(mentions: Mentions, formulas: Iterable[tuple[Sequence[Token], FormulaUsage]]) -> SortHints:
    """Returns the hints in `mentions`, the inline formulas with their prose, and in all the `formulas`."""
    hints = SortHints()
    for occurrence, (tokens, usage) in mentions.items():
        _record_declaration(hints, occurrence, tokens, usage)
    has_matrix_notation = False
    for tokens, usage in formulas:
        for use in usage.uses:
            scripts = tokens[use.start + 1 : use.end]
            is_transposed = any(token.text in ("⊤", "T") and before.kind in "^{" for before, token in _pair(scripts))
            hints.has_vectors |= is_transposed or "mathbf" in use.name or "vec" in use.name
            if _CAPITAL_NAME.match(use.name) and use.name not in _SCALAR_CAPITALS | usage.integer_names:
                has_matrix_notation |= is_transposed
                hints.matrix_names.update(() if use.arguments and not is_transposed else [use.name])
        hints.has_vectors |= any(token.kind in _VECTOR_NOTATION or token.raw == r"\nabla" for token in tokens)
    hints.has_vectors |= VECTOR in hints.stated_sorts.values()
    if not has_matrix_notation and MATRIX not in hints.stated_sorts.values():
        hints.matrix_names.clear()
    elif any(token.kind in ("<=", ">=") for tokens, _ in formulas for token in tokens):
        hints.matrix_names -= set("BCDKM")  # usual constants of a bound
    return hints


def _pair(tokens: Sequence[Token]) -> Iterable[tuple[Token, Token]]:
    return zip(tokens, tokens[1:], strict=False)


def _record_declaration(hints: SortHints, occurrence: Occurrence, tokens: Sequence[Token], usage: FormulaUsage) -> None:
    """Records the sort that `occurrence`, or the noun beside it, gives to the names with which its `tokens` start."""
    kinds = [token.kind for token in tokens]
    end = next((index for index, kind in enumerate(kinds) if kind in ("in", "=", ":", ">", ">=", "<=")), len(kinds))
    uses = [use for use in usage.uses if use.start < end and (not use.start or kinds[use.start - 1] == ",")]
    if not uses or uses[0].start or any(use.arguments or use.end < end and kinds[use.end] != "," for use in uses):
        return
    sort = ""
    if match := _REAL_SPACE.match("".join(token.text for token in tokens[end:])):
        sort = (MATRIX if match["columns"] else VECTOR) if match["dimension"] else REAL
    noun = _NOUN_BEFORE.search(occurrence.lead) or _NOUN_AFTER.match(occurrence.following_text)
    if noun and noun.lastgroup == "random":
        hints.random_names.update(use.name for use in uses)
    elif noun and not sort and not (noun.lastgroup == "set" and "=" in kinds):
        sort = noun.lastgroup or ""
    shape = _SHAPE.fullmatch("".join(token.text for token in tokens[end:] if token.kind not in "{}.,"))
    for use in uses if sort else ():
        if shape:
            hints.dimensions[use.name] = tuple(filter(None, shape.groups()))
        if match or use.name not in hints.stated_sorts:
            hints.stated_sorts[use.name] = sort
