"""Parses names with their scripts, such as `w_0`, `x^*` and `\\bar x_k`, and the sorts in their declarations."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from checker.syntax.errors import FatalReadError, ReadError, suggest_name
from checker.syntax.lexer.spelling import BIG_OPERATORS_BY_NAME, KEYWORDS, STATEMENT_KEYWORDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.cursor import TokenCursor
from checker.syntax.parser.decorations import check_same_glyph, find_declared_name
from checker.syntax.scope import (
    Scope,
    ScopeEntry,
)

_SCRIPT_START_KINDS = frozenset(["word", "number", "*", "+", "⊤", "'", "∞", "{", "(", "[", *KEYWORDS])
_MAX_SCRIPTS = 12
_MAX_SCRIPT_TEXT_TOKENS = 40
_MAX_INDEX_TOKENS = 9
_MAX_INDEX_SUFFIX_TOKENS = 4
BRACKETED_INDEX = re.compile(r"[(\[]\w+([-+]\d)?[)\]]")  # as in `x^{(k+1)}`


class Script(NamedTuple):
    """A subscript, a superscript or a prime after the token `mark`. Its content is `tokens[start:end]`."""

    mark: Token
    start: int
    end: int
    text: str
    is_braced: bool = False

    @property
    def is_subscript(self) -> bool:
        return self.mark.kind == "_"

    @property
    def is_superscript(self) -> bool:
        return self.mark.kind == "^"

    @property
    def base_position(self) -> int:
        """The position of the token before the mark of a subscript or a superscript."""
        return self.start - (3 if self.is_braced else 2)

    @property
    def width(self) -> int:
        """The number of its tokens, with the mark and the braces."""
        if self.mark.kind == "'":
            return 1
        return self.end - self.start + (3 if self.is_braced else 1)


def order_subscripts_first(scripts: Sequence[Script]) -> list[Script]:
    return sorted(scripts, key=lambda script: not script.is_subscript)


def format_name(base: str, scripts: Sequence[Script]) -> str:
    """Return the canonical name for `base` with `scripts`: subscripts first, and braces only where they are needed."""
    parts = [base]
    for script in order_subscripts_first(scripts):
        if set(script.text) == {"'"}:
            parts.append(script.text)
        elif script.text.isalnum() or len(script.text) == 1:
            parts.append(script.mark.kind + script.text)
        else:
            parts.append(f"{script.mark.kind}{{{script.text}}}")
    return "".join(parts)


def split_subscript(scripts: list[Script]) -> tuple[Script | None, list[Script]]:
    """Return the first subscript among `scripts`, if any, and the other scripts."""
    subscript = next((script for script in scripts if script.is_subscript), None)
    return subscript, [script for script in scripts if script is not subscript]


def reject_scripts(name: str, scripts: Sequence[Script]) -> None:
    """Raise if there are any `scripts`, which the function `name` does not take."""
    if scripts:
        raise ReadError(f"`{name}` takes no script `{scripts[0].text}`", scripts[0].mark.location)


class NameParser(TokenCursor):
    def __init__(self, tokens: Sequence[Token], scope: Scope) -> None:
        super().__init__(tokens)
        self.scope = scope

    def parse_scripts(self) -> list[Script]:
        """Return the scripts here, with their content unparsed. Stop at an exponent that only parsing can delimit."""
        scripts: list[Script] = []
        while self.kind in ("_", "^", "'") and len(scripts) < _MAX_SCRIPTS:
            mark, mark_position = self.token, self.position
            start = mark_position if mark.kind == "'" else mark_position + 1
            first = self.tokens[start]
            if first.kind not in _SCRIPT_START_KINDS and not (mark.kind == "_" and first.kind == "command"):
                break
            if mark.is_tex and first.kind == "number" and len(first.text) > 1:
                raise FatalReadError(
                    f"TeX takes only the first digit of `{first.text}` as the script; use braces", first.location
                )
            self.position = end = self.get_group_end(start)
            if first.kind != "{":
                scripts.append(self._make_script(mark, start, end, is_braced=False))
            elif mark.kind == "^":
                scripts += self._split_superscript(mark_position, start + 1, end - 1)
            else:
                scripts.append(self._make_script(mark, start + 1, end - 1))
        return scripts

    def _make_script(self, mark: Token, start: int, end: int, is_braced: bool = True) -> Script:
        return Script(mark, start, end, self.join_texts(start, min(end, start + _MAX_SCRIPT_TEXT_TOKENS)), is_braced)

    def _split_superscript(self, mark_position: int, start: int, end: int) -> list[Script]:
        """Return the scripts in the braced superscript `tokens[start:end]`: two in `x^{*T}` and in `x^{(k)T}`."""
        mark = self.tokens[mark_position]
        scripts = []
        if end - start > 1 and self.tokens[start].kind in ("*", "'"):
            scripts.append(self._make_script(mark, start, start + 1))
            start += 2 if self.tokens[start + 1].kind in (",", "^") else 1
            if self.tokens[start].kind == "{" and self.get_group_end(start) == end:
                start, end = start + 1, end - 1
        if self._has_index_suffix(mark_position, start, end):
            scripts.append(self._make_script(mark, start, self.get_group_end(start)))
            if self.tokens[end - 1].kind == "}":
                end -= 1
            start = end - 1
        return [*scripts, self._make_script(mark, start, end)]

    def _has_index_suffix(self, mark_position: int, start: int, end: int) -> bool:
        """Return whether `tokens[start:end]` is an index and then a transpose or a square, as in `y^{(k)^2}`.

        In `e^{(k+1)^2}` it is one exponent.
        """
        index_end = self.get_group_end(start)
        if end - index_end > _MAX_INDEX_SUFFIX_TOKENS:
            return False
        index = self.join_texts(start, min(index_end, start + _MAX_INDEX_TOKENS))
        suffix = self.join_texts(index_end, end)
        if index == "-":  # an inverse transpose
            return False
        if index.startswith("(") and suffix == "T":
            return True
        base = self.tokens[mark_position - 1]
        is_sequence_term = base.kind == "word" and base.text != "e" and BRACKETED_INDEX.fullmatch(index)
        return bool(re.fullmatch(r"[,^]?\{?[⊤T2]\}?" if is_sequence_term else r"[,^]?\{?⊤\}?", suffix))

    def parse_name(self) -> str:
        """Return the canonical text of the name here, with all its scripts, as a declaration needs it."""
        if self.kind in KEYWORDS:
            raise ReadError(f"`{self.token.raw}` is a keyword, so it cannot be a name", self.token.location)
        return format_name(self.expect_token("word", "a name").text, self.parse_scripts())

    def resolve_name(self, token: Token, scripts: list[Script]) -> tuple[ScopeEntry, list[Script]] | None:
        """Return the entry of the longest declared name that `token` forms with `scripts`, and the other scripts."""
        subscripts = [script for script in scripts if script.is_subscript]
        superscripts = [script for script in scripts if not script.is_subscript]
        splits = product(range(len(subscripts) + 1), range(len(superscripts) + 1))
        for subscript_count, superscript_count in sorted(splits, key=sum, reverse=True):
            name_scripts = subscripts[:subscript_count] + superscripts[:superscript_count]
            name = find_declared_name(self.scope, format_name(token.text, name_scripts))
            if name and (scope := self.scope.find_declaring_scope(name)):
                if token.is_tex:
                    check_same_glyph(scope.first_uses.setdefault(name, token), token, name)
                return scope.entries[name], [script for script in scripts if script not in name_scripts]
        return None

    def is_declared_name(self, start: int) -> bool:
        """Return whether the word at the position `start`, with some of its scripts, is a name in scope."""
        outer_position, self.position = self.position, start + 1
        scripts = self.parse_scripts()
        self.position = outer_position
        return self.resolve_name(self.tokens[start], scripts) is not None

    def make_undeclared_error(self, token: Token, scripts: Sequence[Script]) -> ReadError:
        """Return the error for the undeclared name `token`, with those `scripts` that look like part of a name."""
        name = format_name(token.text, list(filter(_is_name_decoration, scripts)))
        if name in STATEMENT_KEYWORDS:
            message = f"`{name}` starts a statement: put it on its own line, indented like the previous one"
        elif any(
            self.tokens[start].text in BIG_OPERATORS_BY_NAME and self.has_index(start, name)
            for start in range(self.position)
        ):
            message = f"the index `{name}` is left free outside its sum"
        elif len(name) > 1 and all(map(self.scope.get, name)):
            message = f"`{name}` is not declared; a product needs spaces: `{' '.join(name)}`"
        else:
            message = f"`{name}` is not declared{suggest_name(name, self.scope.list_names())}"
        return ReadError(message, token.location)

    def has_index(self, start: int, index_name: str) -> bool:
        """Return whether the token at `start` has a subscript that starts with `index_name`, as `\\sum_{k=1}` does."""
        if self.tokens[start + 1].kind != "_":
            return False
        return any(token.text == index_name for token in self.tokens[start + 2 : start + 4])

    def parse_located_name(self) -> tuple[Token, str]:
        """Return the first token and the canonical text of the name here."""
        return self.token, self.parse_name()


def _is_name_decoration(script: Script) -> bool:
    """Return whether `script` is a star, a prime, a plus or a word, which is no index or exponent."""
    return script.text in "*'+" or script.is_subscript and len(script.text) > 1 and script.text.isalpha()
