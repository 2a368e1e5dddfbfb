"""The rules of `read TEXT as TEXT`, which rewrite a document's own notation in its formulas."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.documents.tex.tokens import PARAGRAPH, TexToken, TokenStream, join_tokens
from checker.syntax.errors import ReadError
from checker.syntax.lexer import spelling

MAX_ARGUMENT_TOKENS = 500
MAX_RULE_DEPTH = 4  # of rules in the arguments of rules, each of which may copy them
_PARAMETER = re.compile(r"#[1-9]")
_ARGUMENT_ENDS = frozenset(["&", r"\\", "$", r"\]", r"\)", r"\end", PARAGRAPH])
_IGNORED_TEXTS = frozenset([" ", r"\!", r"\,", *spelling.SIZING_COMMANDS])  # by a rule with parameters
_ARGUMENT_COMMANDS = frozenset([*spelling.FONT_COMMANDS, *spelling.ACCENT_COMMANDS, *spelling.TEXT_COMMANDS])
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_LETTER = rf"(?:\\[A-Za-z]+\s*(?:{_GROUP})?|\w)"
_NAME = re.compile(rf"\s*{_LETTER}(?:\s*_\s*(?:{_GROUP}|{_LETTER}))?\s*")
_CALL_START = re.compile(rf"\s*(?:\\nabla\s*)?{_LETTER}(?:\s*[_^]\s*(?:{_GROUP}|{_LETTER}|#\d))*\s*[(\[]")


class _Rule(NamedTuple):
    """`pattern` has the significant texts. The parameters among `undelimited` take one TeX argument each."""

    pattern: list[str]
    replacement: Sequence[TexToken]
    undelimited: frozenset[str]


class RewriteRules:
    """A set of rewrite rules. Matching ignores spaces, and braces around a single token."""

    def __init__(self) -> None:
        self._rules_by_first_token: dict[str, list[_Rule]] = {}

    def add_rule(self, pattern: Sequence[TexToken], replacement: Sequence[TexToken]) -> None:
        """Adds a rule. The longest `pattern` takes precedence, and among equal ones the latest."""
        parameters = [token.text for token in pattern if _PARAMETER.fullmatch(token.text)]
        texts = [token.text for token in pattern if token.text not in (_IGNORED_TEXTS if parameters else " ")]
        _check_parameters(texts, parameters, replacement)
        undelimited = frozenset(
            text
            for previous, text, following in zip(texts, texts[1:], [*texts[2:], ""], strict=False)
            if text in parameters
            and (previous in ("_", "^") or following in ("", *parameters) or previous + following == "{}")
        )
        openers = {index for index in range(len(texts) - 2) if (texts[index], texts[index + 2]) == ("{", "}")}
        texts = [text for index, text in enumerate(texts) if index not in openers and index - 2 not in openers]
        if parameters and _is_compound(replacement, _get_depth_change(texts[-1]) < 0 and texts[-1] != "}"):
            replacement = _enclose_tokens(replacement, "()")
        rules = self._rules_by_first_token.setdefault(texts[0], [])
        rules.insert(0, _Rule(texts, replacement, undelimited))
        rules.sort(key=lambda rule: -len(rule.pattern))

    def apply_rule(self, token: TexToken, stream: TokenStream) -> bool:
        """Rewrites the text that starts with `token` and continues in `stream`. Returns whether a rule matched."""
        if token.is_rewritten:
            return False
        for rule in self._rules_by_first_token.get(token.text, ()):
            matcher = _Matcher(stream, rule)
            if matcher.match_pattern():
                stream.push(_substitute_arguments(rule.replacement, matcher.arguments, token))
                return True
            stream.push(matcher.consumed)
        return False


def _check_parameters(texts: list[str], parameters: list[str], replacement: Sequence[TexToken]) -> None:
    """Raises unless the pattern `texts` starts with literal text, and has each parameter of `replacement` once."""
    if not texts or next((text for text in texts if text != "{"), "") in parameters:
        raise ReadError("the text of a `read` rule cannot start with a parameter")
    if len(set(parameters)) < len(parameters):
        raise ReadError("the text of a `read` rule has each parameter once")
    for token in replacement:
        if _PARAMETER.fullmatch(token.text) and token.text not in parameters:
            raise ReadError(f"`{token.text}` is not a parameter of this rule", token.location)


def _get_depth_change(text: str) -> int:
    """Returns 1 if the token `text` opens a bracket, -1 if it closes one, and 0 otherwise."""
    kind = spelling.SYMBOL_KINDS.get(text)
    return (kind in spelling.BRACKETS) - (kind in spelling.CLOSING_BRACKETS)


def _is_compound(replacement: Sequence[TexToken], is_operand: bool) -> bool:
    """Returns whether `replacement` needs brackets: it is a sum, or it `is_operand` and is more than one call."""
    depth, outer_kinds, group_count = 0, set(), 0
    for token in replacement:
        if not depth:
            outer_kinds.add(spelling.SYMBOL_KINDS.get(token.text, token.text))
            group_count += token.text in "(["
        depth += _get_depth_change(token.text)
    if not replacement or not outer_kinds.isdisjoint([*spelling.RELATION_OPERATORS, "in", "⪯", "⪰", ",", r"\text"]):
        return False
    is_call = group_count == 1 and replacement[-1].text in ")]" and _CALL_START.match(join_tokens(replacement))
    return not outer_kinds.isdisjoint("+-") or is_operand and not is_call


def _enclose_tokens(tokens: Sequence[TexToken], brackets: str) -> list[TexToken]:
    return [tokens[0].copy_with_text(brackets[0]), *tokens, tokens[-1].copy_with_text(brackets[1])]


def _substitute_arguments(
    replacement: Sequence[TexToken], arguments: dict[str, list[TexToken]], origin: TexToken
) -> list[TexToken]:
    """Returns `replacement` at the location of `origin`, with each of `arguments` as one operand."""
    if arguments and origin.rule_depth >= MAX_RULE_DEPTH:
        raise ReadError(f"`read` rules with parameters are nested more than {MAX_RULE_DEPTH} deep", origin.location)
    result: list[TexToken] = []
    for index, part in enumerate(replacement):
        if part.text not in arguments:
            result.append(origin.copy_with_text(part.text))
            result[-1].is_rewritten = True
            continue
        argument = arguments[part.text]
        for token in argument:
            token.rule_depth = origin.rule_depth + 1
        previous, following = (
            next((other.text for other in side if other.text not in _IGNORED_TEXTS), "")
            for side in (reversed(replacement[:index]), replacement[index + 1 :])
        )
        is_delimited = (previous in ",;" or _get_depth_change(previous) > 0 or previous == r"\|") and (
            following in (",", ";", r"\|", r"\mid") or _get_depth_change(following) < 0
        )
        if previous in ("_", "^"):
            argument = _enclose_tokens(argument, "{}")
        elif not (is_delimited and previous or _NAME.fullmatch(join_tokens(argument))):
            argument = _enclose_tokens(argument, "()")
        result += argument
    return result


class _Matcher:
    """One attempt to match `rule` against `stream`, after the first token. `consumed` has all that it has read."""

    def __init__(self, stream: TokenStream, rule: _Rule) -> None:
        self.stream, self.rule = stream, rule
        self.ignored_texts = _IGNORED_TEXTS if any(map(_PARAMETER.fullmatch, rule.pattern)) else frozenset(" ")
        self.consumed: list[TexToken] = []
        self.arguments: dict[str, list[TexToken]] = {}

    def match_pattern(self) -> bool:
        """Returns whether the rest of the pattern follows, and fills `arguments`."""
        pattern = self.rule.pattern
        for text, following in zip(pattern[1:], [*pattern[2:], ""], strict=False):
            if not _PARAMETER.fullmatch(text):
                if not self._match_text(text):
                    return False
            elif argument := self._read_argument() if text in self.rule.undelimited else self._read_until(following):
                self.arguments[text] = argument
            else:
                return False
        return True

    def _read_text(self) -> str:
        """Consumes up to the next significant token, and returns its text, or "" at the end."""
        while token := self.stream.pop():
            self.consumed.append(token)
            if token.text not in self.ignored_texts:
                return token.text
        return ""

    def _match_text(self, expected: str) -> bool:
        first = self._read_text()
        return first == expected or first == "{" and self._read_text() == expected and self._read_text() == "}"

    def _read_argument(self) -> list[TexToken]:
        """Returns one TeX argument: the contents of a group, or a token with the argument of its font. Else nothing."""
        first = self._read_text()
        start = len(self.consumed) - 1
        if first == "{":
            content = self._read_until("}")
            return content if self._read_text() == "}" else []
        if not first or first in _ARGUMENT_ENDS or _get_depth_change(first):
            return []
        return self.consumed[start:] if first not in _ARGUMENT_COMMANDS or self._read_argument() else []

    def _read_until(self, delimiter: str) -> list[TexToken]:
        """Returns the balanced tokens before the next `delimiter`, which is left in the stream. Else nothing."""
        content: list[TexToken] = []
        depth = 0
        while len(content) < MAX_ARGUMENT_TOKENS and (token := self.stream.pop()):
            if token.text == delimiter and not depth:
                self.stream.push([token])
                while content and content[-1].text in _IGNORED_TEXTS:
                    content.pop()
                return content
            self.consumed.append(token)
            depth += _get_depth_change(token.text)
            if depth < 0 or not depth and (token.text in _ARGUMENT_ENDS or token.text == "," and delimiter != "}"):
                break
            content.append(token)
        return []
