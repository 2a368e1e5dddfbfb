"""Splits the tokens of an expression into summands and factors, without knowing the sorts."""

from collections.abc import Container, Iterator, Sequence

from checker.documents.displays.scanning import find_group_end
from checker.syntax.lexer.spelling import BRACKETS
from checker.syntax.lexer.tokens import Token

SIGN_KINDS = ("+", "-")
SCRIPT_KINDS = ("^", "_")


def get_atom_end(tokens: Sequence[Token], start: int) -> int:
    """Returns the index after the token at `start`, or after the brackets or the bars that it opens."""
    kind = tokens[start].kind
    if kind not in ("|", "‖"):
        return find_group_end(tokens, start)
    width = 2 if [token.kind for token in tokens[start : start + 2]] == ["|", "|"] else 1
    index = start + width
    while index < len(tokens):
        if all(token.kind == kind for token in tokens[index : index + width]):
            return min(index + width, len(tokens))
        index = find_group_end(tokens, index)
    return start + 1


def skip_scripts(tokens: Sequence[Token], index: int) -> int:
    """Returns the index after the scripts, primes and factorial signs that start at `index`."""
    while index < len(tokens):
        if tokens[index].kind in SCRIPT_KINDS and index + 1 < len(tokens):
            index = find_group_end(tokens, index + 1)
        elif tokens[index].kind == "'" or tokens[index].raw == "!":
            index += 1
        else:
            break
    return index


def get_factor_end(tokens: Sequence[Token], start: int, function_names: Container[str]) -> int:
    """Returns the index after the factor at `start`, with its scripts and the arguments of `function_names`."""
    token = tokens[start]
    end = get_atom_end(tokens, start)
    if token.text == "grad" and end < len(tokens) and (end := skip_scripts(tokens, end)) < len(tokens):
        return get_factor_end(tokens, end, function_names)
    for _ in range({"frac": 2, "sqrt": 1}.get(token.text, 0)):
        end = find_group_end(tokens, end)
    end = skip_scripts(tokens, end)
    is_operator = token.kind in ("command", "unknown") and token.text not in ("frac", "sqrt", "sum", "prod")
    if (is_operator or token.text in function_names) and end < len(tokens) and tokens[end].kind in BRACKETS:
        end = skip_scripts(tokens, find_group_end(tokens, end))
    return min(end, len(tokens))


def split_factors(tokens: Sequence[Token], function_names: Container[str]) -> Iterator[range]:
    """Yields the span of each factor of `tokens`. An operator between two factors is a span of its own."""
    start = 0
    while start < len(tokens):
        end = get_factor_end(tokens, start, function_names)
        yield range(start, end)
        start = end


def split_summands(tokens: Sequence[Token]) -> Iterator[range]:
    """Yields the span of each summand of `tokens`, with its sign."""
    start = 0
    for span in split_factors(tokens, ()):
        if span.start > start and tokens[span.start].kind in SIGN_KINDS:
            yield range(start, span.start)
            start = span.start
    if tokens:
        yield range(start, len(tokens))
