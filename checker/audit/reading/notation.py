"""Removes the tokens that the parser of proof files rejects, where they cannot change what a link claims."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from checker.audit.reading.spans import SCRIPT_KINDS, SIGN_KINDS
from checker.audit.reading.usage import FormulaUsage, collect_usage
from checker.documents.displays.scanning import find_group_end, find_top_level, get_words, has_relation
from checker.syntax.errors import ReadError
from checker.syntax.lexer.spelling import CLOSING_BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS

_EXPECTATION_NAMES = ("E", r"\mathbb{E}", r"\mathbf{E}")
_DENSITY_NAME = re.compile(r"(\\(hat|tilde)\{)?([pqfP]|pi)\}?")
_REAL_FUNCTION = re.compile(r"\\(arc)?(sin|cos|tan|cot|sec|csc)h?")
_INCREMENTED_NAMES = frozenset([*"wxyz", "theta", r"\mathbf{x}", r"\mathbf{w}"])
_SUMMATION_INDICES = frozenset("ijkt")
_PRODUCT_END_KINDS = frozenset([*SIGN_KINDS, *RELATION_KINDS, *CLOSING_BRACKETS, ","])
_INDEX_SUBSCRIPT = re.compile(r"[ijkts]([-+]1)?")


def simplify_notation(tokens: Sequence[Token]) -> list[Token]:
    """Returns the link `tokens` without a final `\\to \\min`, and without a subscript that all its `E`s share."""
    tokens = name_compound_symbols(_add_summation_indices(_raise_stars(tokens)))
    for index in find_top_level(tokens, ["->"]):
        if index and any(token.text in ("min", "max") for token in tokens[index + 1 : index + 2]):
            return simplify_notation(tokens[:index])
    for index in range(1, len(tokens) - 2):  # braces around a name, as in `{\tilde{\eta}}_k`
        is_braced = [token.kind for token in tokens[index : index + 4]] == ["{", "word", "}", "_"]
        if is_braced and tokens[index - 1].kind not in ("_", "^", "}", "command"):
            return simplify_notation([*tokens[:index], tokens[index + 1], *tokens[index + 3 :]])
    spans = [
        range(index + 1, find_group_end(tokens, index + 2) if tokens[index + 1].kind == "_" else index + 1)
        for index, token in enumerate(tokens[:-2])
        if token.text in _EXPECTATION_NAMES and (token.text != "E" or _has_operand(tokens, index))
    ]
    subscripts = {"".join(tokens[index].text for index in span if tokens[index].kind not in "_{}") for span in spans}
    if len(subscripts) != 1 or _INDEX_SUBSCRIPT.fullmatch(subscripts.pop()):
        return list(tokens)
    return [token for index, token in enumerate(tokens) if not any(index in span for span in spans)]


def _raise_stars(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with `x^*` for each `x*` that no operand follows."""
    result: list[Token] = []
    for index, token in enumerate(tokens):
        is_last = index + 1 == len(tokens) or tokens[index + 1].kind in (")", "]", ",", "=", "<=", ">=", "⟩")
        if token.raw == "*" and is_last and result and result[-1].kind == "word":
            result.append(replace(token.with_kind("^"), raw="^"))
        result.append(token)
    return result


def _add_summation_indices(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with an index on each bare `\\sum` whose first product has only that one in its subscripts."""
    result = list(tokens)
    for start in reversed(range(len(tokens) - 1)):
        if tokens[start].raw not in (r"\sum", "∑") or tokens[start + 1].kind in SCRIPT_KINDS:
            continue
        end = start + 1
        while end < len(tokens) and tokens[end].kind not in _PRODUCT_END_KINDS and tokens[end].text != "sum":
            end = find_group_end(tokens, end)
        marks = (index + 1 for index in range(start, end - 1) if tokens[index].kind in SCRIPT_KINDS)
        scripts = (token for index in marks for token in tokens[index : find_group_end(tokens, index)])
        names = get_words(scripts) & _SUMMATION_INDICES
        if len(names) == 1 and all(token.text != "sum" for token in tokens[start + 1 : end]):
            added = [tokens[start].with_kind("_"), tokens[start].with_kind("word", names.pop())]
            result[start + 1 : start + 1] = [replace(token, raw="", has_leading_space=False) for token in added]
    return result


def name_compound_symbols(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with one name for each increment, conditional density and trigonometric function."""
    return _name_conditional_calls(_name_real_functions(_name_increments(tokens)))


def _name_increments(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with each `\\Delta x` as one name."""
    result: list[Token] = []
    for token in tokens:
        is_script = len(result) > 1 and result[-2].kind in SCRIPT_KINDS
        if result and result[-1].text == "Delta" and token.text in _INCREMENTED_NAMES and not is_script:
            result[-1] = replace(result[-1], text=f"Δ{token.text}", raw=f"{result[-1].raw} {token.raw}")
        else:
            result.append(token)
    return result


def _name_real_functions(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with the function of each call such as `\\sin(x)` as a name, which has no properties."""
    return [
        token.with_kind("word", token.raw[1:])
        if _REAL_FUNCTION.fullmatch(token.raw) and token.kind == "unknown" and following.kind == "("
        else token
        for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True)
    ]


def _name_conditional_calls(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with each `p(x | y)` as a call of a function of `x` and `y`, which has the name `p_{x|y}`.

    The name has the first name of each argument, since `p(x | y)` and `p(y | x)` are values of two functions.
    """
    result = list(tokens)
    for index in reversed(range(len(result) - 2)):
        head, end = result[index], find_group_end(result, index + 1)
        if head.kind != "word" or result[index + 1].kind != "(" or not _DENSITY_NAME.fullmatch(head.text):
            continue
        inner = result[index + 2 : end - 1]
        separators = find_top_level(inner, ("|", ",", ";", "="))
        kinds = [inner[position].kind for position in separators]
        starts = [0, *(position + 1 for position in separators)]
        is_event = "P" in head.text and "=" in kinds
        if kinds.count("|") != 1 or is_event or has_relation([token for token in inner if token.kind != "="]):
            continue
        if all(start < len(inner) and inner[start].kind in ("word", "number") for start in starts):
            labels = (inner[start].text if inner[start].kind == "word" else "" for start in starts)
            signature = "".join(label + kind for label, kind in zip(labels, [*kinds, ""], strict=True))
            result[index] = replace(head, text=f"{head.text}_{{{signature}}}")
            for position in separators:
                result[index + 2 + position] = inner[position].with_kind(",")
    return result


def has_guessed_notation(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` have a name from `name_compound_symbols`, or an index that is not written."""
    return any(
        "|" in token.text or token.text.startswith("Δ") or not token.raw or _REAL_FUNCTION.fullmatch(token.raw)
        for token in tokens
        if token.kind == "word"
    )


def find_overloaded_names(usages: Iterable[FormulaUsage]) -> set[str]:
    """Returns the names that `usages` apply both to one argument and to several, as in `f(w)` and `f(w, z)`."""
    uses = [use for usage in usages for use in usage.uses]
    calls = [use for use in uses if use.arguments and not use.indices and use.name.isalpha()]
    unary, other = ({use.name for use in calls if (len(use.arguments) == 1) is is_unary} for is_unary in (True, False))
    names = {use.name for use in uses}
    return {name for name in unary & other if _rename_overload(name) not in names}


def separate_overloads(tokens: Sequence[Token], names: set[str]) -> list[Token]:
    """Returns `tokens` with a tilde on each of `names` where it has several arguments."""
    result = list(tokens)
    with suppress(ReadError):
        for use in collect_usage(tokens).uses if not names.isdisjoint(token.text for token in tokens) else ():
            if use.name in names and len(use.arguments) > 1 and not use.indices:
                result[use.start] = replace(tokens[use.start], text=_rename_overload(use.name))
    return result


def _rename_overload(name: str) -> str:
    return rf"\tilde{{{name}}}"


def _has_operand(tokens: Sequence[Token], index: int) -> bool:
    """Returns whether a square bracket follows the name at `index` and its subscript."""
    end = find_group_end(tokens, index + 2) if tokens[index + 1].kind == "_" else index + 1
    return end < len(tokens) and tokens[end].kind == "["
