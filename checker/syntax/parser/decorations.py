"""Resolves a name that is written with a font, an underline or a Greek variant that its declaration lacks."""

import re
from collections.abc import Iterator

from checker.kernel.sorts import MATRIX, VECTOR
from checker.syntax.errors import FatalReadError
from checker.syntax.lexer.spelling import GREEK_VARIANTS
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import Scope, ScopeEntry

_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_VECTOR_FONT = re.compile(rf"\\(?:mathbf|vec){_GROUP}")
_UNDERLINE = re.compile(rf"\\underline{_GROUP}")
_VARIANT_LETTERS = "|".join(variant.removeprefix("var") for variant in GREEK_VARIANTS)
_VARIANT_PREFIX = re.compile(rf"(?<![A-Za-z])var(?=(?:{_VARIANT_LETTERS})(?![a-z]))")
_TYPEFACE = re.compile(r"\\math(?:sf|tt)\b")


def iterate_fallback_names(name: str) -> Iterator[str]:
    """Yield `name`, and then the names that it may stand for: `w` for `\\mathbf{w}`, and `phi` for `varphi` or back."""
    yield name
    if f"var{name.partition('_')[0]}" in GREEK_VARIANTS:
        yield f"var{name}"
    while "\\" in name and (plain := _VECTOR_FONT.sub(r"\1", name, count=1)) != name:
        name = plain
        yield name
    if "var" in name and (plain := _VARIANT_PREFIX.sub("", name)) != name:
        yield plain


def find_declared_name(scope: Scope, written_name: str) -> str | None:
    """Return the name in `scope` that `written_name` stands for, or None.

    An underline is dropped only to reach a vector or a matrix: on a scalar it marks a lower bound.
    """
    for name in iterate_fallback_names(written_name):
        if scope.get(name):
            return name
    if "underline" in written_name:
        for name in iterate_fallback_names(_UNDERLINE.sub(r"\1", written_name)):
            if (entry := scope.get(name)) and entry.declared_sort.result.startswith((VECTOR, MATRIX)):
                return name
    return None


def find_entry(scope: Scope, written_name: str) -> ScopeEntry | None:
    """Return the entry in `scope` that `written_name` stands for, or None."""
    name = find_declared_name(scope, written_name)
    return scope.get(name) if name else None


def check_same_glyph(first_use: Token, token: Token, name: str) -> None:
    """Raise if `first_use` and `token`, which both stand for `name`, print differently, like `\\phi` and `\\varphi`."""
    if _get_glyph(token) == _get_glyph(first_use):
        return
    first, second = (use.text if "{" in use.text else use.raw for use in (first_use, token))
    raise FatalReadError(
        f"`{first}` and `{second}` may be two symbols, but only `{name}` is declared; "
        f"declare the other, or add `read {second} as {first}`",
        token.location,
    )


def _get_glyph(token: Token) -> tuple[str, list[str]]:
    """Return a key for how `token` prints. It ignores bold and arrows, which documents omit freely."""
    return _VECTOR_FONT.sub(r"\1", token.text), _TYPEFACE.findall(token.raw)
