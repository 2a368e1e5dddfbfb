"""The premises that a document states in words, such as "f is L-smooth", as text in the language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.audit.reading.cues import get_last_clause, has_inference, is_denial
from checker.audit.reading.hints import Mentions
from checker.audit.reading.occurrences import BlockKind, Occurrence, Sentence
from checker.audit.reading.parsing import SortTable
from checker.kernel.sorts import MATRIX, REAL, VECTOR
from checker.syntax.lexer.spelling import GREEK_LETTERS
from checker.syntax.scope import NAT_SORT, SET_SORT_NAME, DeclaredSort

VECTOR_SORT = DeclaredSort(VECTOR)

_PREFIX = r"(?:\$\\?(\w+)\$|(?<![\w$])\\?([A-Za-z]|beta|mu|alpha))[}*~ ]*-\s*"  # the constant in "$L$-smooth"
_SUFFIX = r"[^.;]{0,40}?(?:constant|parameter|modulus|coefficient)s?\W+\\?(\w+)"
_GRADIENT = r"(?:gradients?(?! (?:desc|meth))|\\nabla)"
_LIPSCHITZ = r"Lip(?:schitz)?(?:[- ]continuous)?"
_FUNCTION_PROPERTIES = {
    "smooth": rf"{_PREFIX}(?:smooth|光滑|glatt|gradient[- ]Lipschitz|{_LIPSCHITZ} gradient)"
    rf"|{_GRADIENT}[^.;]{{0,60}}?(?:{_PREFIX}Lipschitz|Lipschitz{_SUFFIX})"
    rf"|(?:smooth|{_LIPSCHITZ} gradient){_SUFFIX}",
    "strongly_convex": rf"{_PREFIX}(?:strongly[- ]convex|强凸)|strongly[- ]convex{_SUFFIX}",
    "lipschitz": rf"{_PREFIX}Lipschitz(?!(?:[- ]continuous)? grad)",
    "convex": r"(?i:(?<!non-)(?<!non)(?<!not )(?<!quasi)(?<!quasi-)(?:convexe?|konvexe?|выпукл\w+)"
    r"(?![a-z]|\W+(?:\w+\W+)?(?:set|subset|hull|comb|domain|opti|prog|prob|conj|body|cone|anal|Menge))|凸函数)",
}
_MINIMIZER = re.compile(r"(?i)minimi[sz]e[rs]|minimum|optim(um|al)|Minimalstelle|solution|最优")
_UNIT_VECTOR = re.compile(r"(?i)\bunit[- ](norm |length )?(weight )?vector")
_MATRIX_PROPERTIES = {"psd": r"positive[- ](semi-?)?definite|\bPSD\b", "symmetric": r"symmetric"}
_SIGNS = {"> 0": r"(?<!non-)(?<!non)positive(?![- ](semi|def))", ">= 0": r"non-?negative"}
_DEFINITION = re.compile(r"(?i)\b(is (called|said)|we (say|call)|if and only if|iff|whether|show|prove|not)\b|\?")
_MAX_DISTANCE = 60  # characters between a name and an adjective that is not about a function


class Property(NamedTuple):
    """The formula `text`, which `words` state of the name at `occurrence`."""

    text: str
    words: str
    occurrence: Occurrence


class _Mention(NamedTuple):
    """A formula that starts with `name`, which has `sort`."""

    occurrence: Occurrence
    name: str
    sort: DeclaredSort

    def measure_distance(self, offset: int) -> int:
        """Returns the distance from `offset` in the sentence. A name after the words counts as further away."""
        start, end = self.occurrence.span
        return offset - end if end <= offset else 2 * abs(start - offset)


def is_objective(sort: DeclaredSort) -> bool:
    """Returns whether `sort` is that of a real function of a vector, or of a sequence of them."""
    return sort.result == REAL and sort.parameters in ((VECTOR_SORT,), (NAT_SORT, VECTOR_SORT))


def format_property(title: str, function: str, sort: DeclaredSort, constant: str = "") -> str:
    """Returns the formula that `function` of `sort`, or each of that sequence, has the property `title`."""
    arguments = ", ".join(filter(None, [f"{function}(i)" if sort.is_indexed else function, constant]))
    return f"{title}({arguments})" + (" for i in nat" if sort.is_indexed else "")


class PropertyFinder:
    """Finds the properties in the sentences of one document, in order. `mentions` has its inline formulas."""

    def __init__(self, mentions: Mentions) -> None:
        self._mentions = mentions
        self._objective: _Mention | None = None  # the last function that was named

    def find_properties(self, sentence: Sentence, sorts: SortTable) -> Iterator[Property]:
        """Yields what `sentence` supposes or recalls of the names in it, which have `sorts`."""
        mentions = [item for occurrence in sentence.occurrences if (item := self._get_mention(occurrence, sorts))]
        functions = [item for item in mentions if is_objective(item.sort)]
        self._objective = functions[0] if functions else self._objective
        text, first = sentence.text, sentence.occurrences[0]
        is_defining = _DEFINITION.search(text) or re.search(
            r"(?i)\b(convex|smooth|Lipschitz\w*)\W+(\w+\W+){0,2}if\b", text
        )
        if first.block.kind is BlockKind.DEFINITION or is_defining or is_denial(text):
            return
        if has_inference(text):  # what follows "then" is concluded
            text = text[: len(text) - len(get_last_clause(text))]
        elif first.block.kind is BlockKind.STATEMENT and not re.search(
            r"(?i)\b(let|suppose|assume|if|for|given)\b", text
        ):
            return
        yield from _find_function_properties(text, functions)
        yield from self._find_minimizers(text, mentions, sorts)
        yield from _find_adjectives(text, mentions)

    def _get_mention(self, occurrence: Occurrence, sorts: SortTable) -> _Mention | None:
        """Returns the name that `occurrence` is, declares or defines, or None."""
        tokens, usage = self._mentions.get(occurrence, ((), None))
        if not usage or not usage.uses or usage.uses[0].start > (tokens[0].text == "grad"):
            return None
        use = usage.uses[0]
        sort = sorts.get((use.name, bool(use.indices)))
        is_name = len(tokens) <= use.end or tokens[use.end].kind in ("(", ":", "in", "=", ":=", ",", ".", ">", ">=")
        return _Mention(occurrence, use.name, sort) if sort and is_name else None

    def _find_minimizers(self, text: str, mentions: list[_Mention], sorts: SortTable) -> Iterator[Property]:
        """Yields that a point which `text` calls a minimiser is one, over the set of the section if it has one."""
        points = [item for item in mentions if item.sort == VECTOR_SORT]
        function = self._objective
        for match in _MINIMIZER.finditer(text):
            point = _find_nearest(points, match.start())
            is_marked = point and (
                re.search(r"\*|opt", point.name) or match[0].lower().startswith(("minimiz", "minimis", "minimal"))
            )
            if point and is_marked and function and not function.sort.is_indexed:
                regions = [name for (name, _), sort in sorts.items() if sort == DeclaredSort(SET_SORT_NAME)]
                domain = regions[-1] if regions else VECTOR
                bound = f"{function.name}({point.name}) <= {function.name}(p) for p in {domain}"
                yield Property(bound, match[0], point.occurrence)
                if regions:
                    yield Property(f"{point.name} in {domain}", match[0], point.occurrence)


def _find_nearest(mentions: list[_Mention], offset: int, max_distance: int = _MAX_DISTANCE) -> _Mention | None:
    """Returns the one of `mentions` that is nearest to `offset` in their sentence, within `max_distance`."""
    nearest = min(mentions, key=lambda item: item.measure_distance(offset), default=None)
    return nearest if nearest and nearest.measure_distance(offset) <= max_distance else None


def _find_function_properties(text: str, functions: list[_Mention]) -> Iterator[Property]:
    """Yields the properties that `text` gives to the nearest of `functions`."""
    is_smooth = False
    for title, pattern in _FUNCTION_PROPERTIES.items():
        for match in re.finditer(pattern, text):
            constant = next(filter(None, match.groups()), "")
            is_constant = len(constant) == 1 or constant in GREEK_LETTERS
            function = _find_nearest(functions, match.start(), len(text))
            if not function or not is_constant and title != "convex" or title == "lipschitz" and is_smooth:
                continue
            is_smooth |= title == "smooth"
            words = " ".join(match[0].replace("$", "").split())
            yield Property(format_property(title, function.name, function.sort, constant), words, function.occurrence)


def _find_adjectives(text: str, mentions: list[_Mention]) -> Iterator[Property]:
    """Yields what `text` says of the sets, matrices, vectors and numbers among `mentions`."""
    templates = [
        (SET_SORT_NAME, r"convex", "closed_convex({})"),
        (VECTOR, _UNIT_VECTOR.pattern, "||{}|| = 1"),
        *((MATRIX, pattern, f"{title}({{}})") for title, pattern in _MATRIX_PROPERTIES.items()),
        *((REAL, pattern, f"{{}} {sign}") for sign, pattern in _SIGNS.items()),
    ]
    for sort, pattern, template in templates:
        for match in re.finditer(pattern, text):
            nearest = _find_nearest(mentions, match.end() if sort != MATRIX else match.start())
            if nearest and nearest.sort == DeclaredSort(sort) and _is_adjacent(text, nearest, match):
                yield Property(template.format(nearest.name), match[0], nearest.occurrence)


def _is_adjacent(text: str, mention: _Mention, adjective: re.Match[str]) -> bool:
    """Returns whether `adjective` in `text` describes `mention`: before it, or after it and a form of "to be"."""
    start, end = mention.occurrence.span
    if start >= adjective.end():
        return (
            re.fullmatch(r"[\s*}]*(?:(?!of|in|for|if|and|on)[a-z-]+\s+){0,2}", text[adjective.end() : start])
            is not None
        )
    return re.fullmatch(r"\s*(is|be|are)\b[^$]*", text[end : adjective.start()]) is not None
