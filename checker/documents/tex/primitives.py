"""The expandable commands that only build, reorder or repeat tokens."""

from checker.documents.tex.conditionals import ConstructedToken
from checker.documents.tex.macros import Macro
from checker.documents.tex.names import make_commands
from checker.documents.tex.processor import Handler, MacroProcessor, enclose_in_braces
from checker.documents.tex.tokens import TexToken, TokenStream
from checker.syntax.errors import ReadError

# For each command: its number of arguments, and the index of the one that it expands to.
_SELECTORS = {
    r"\@firstofone": (1, 0),
    r"\@firstoftwo": (2, 0),
    r"\@secondoftwo": (2, 1),
    r"\texorpdfstring": (2, 0),
    r"\@gobble": (1, None),
    r"\@gobbletwo": (2, None),
}


def _expand_selector(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    count, index = _SELECTORS[token.text]
    arguments = [stream.read_argument(token) for _ in range(count)]
    stream.push([] if index is None else arguments[index])


def _expand_next(processor: MacroProcessor, stream: TokenStream) -> None:
    """Expands the next token of `stream` once, if it is expandable."""
    while (token := stream.pop()) and token.is_blank and not token.is_directive:
        pass
    if token and not processor.expand_once(token, stream):
        stream.push([token])


def _expand_after(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands the token after the next one."""
    first = stream.read_token(token)
    try:
        _expand_next(processor, stream)
    finally:
        stream.push([first])


def _expand_command_name(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands `\\csname`, `\\@nameuse` or `\\csuse` to the command that it names."""
    is_primitive = token.text == r"\csname"
    tokens = stream.read_until([r"\endcsname"], token) if is_primitive else stream.read_argument(token)
    if is_primitive and tokens and tokens[-1].text == r"\expandafter":  # `\csname a\expandafter\endcsname\next`
        tokens.pop()
        _expand_next(processor, stream)
    name = "unknown name"  # keeps the arity of a definition that follows
    try:
        name = processor.expand_to_text(tokens).strip()
    finally:
        stream.push([ConstructedToken(f"\\{name}", token.page, token.offset, token.depth)])


def _expand_empty(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands to nothing."""


def _split_list(tokens: list[TexToken]) -> list[list[TexToken]]:
    """Returns the elements of the comma-separated list `tokens`."""
    elements: list[list[TexToken]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        if token.text == "," and not depth:
            elements.append([])
        elif elements[-1] or not token.is_blank:
            elements[-1].append(token)
    return [element for element in elements if element]


def _expand_list_map(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands `\\forcsvlist{handler}{list}`."""
    handler, elements = stream.read_argument(token), _split_list(stream.read_argument(token))
    processor.count_tokens(len(handler) * len(elements), token)
    stream.push([part for element in elements for part in (*handler, *enclose_in_braces(element, token))])


def _expand_loop(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> None:
    """Expands `\\@for\\x:=list\\do{body}`, or `\\@tfor`, which iterates over tokens."""
    variable = stream.read_token(token)
    if not stream.accept(":") or not stream.accept("="):
        raise ReadError(f"`{token.text}` lacks its `:=`", token.location)
    items, body = stream.read_until([r"\do"], token), stream.read_argument(token)
    if token.text == r"\@tfor":
        remaining, elements = TokenStream(items), []
        while remaining.peek_text():
            elements.append(remaining.read_argument(token))
    else:
        first = processor.table.get_meaning(items[0]) if items else None
        elements = _split_list([*first.body, *items[1:]] if isinstance(first, Macro) else items)
    processor.count_tokens((len(body) + 1) * len(elements), token)
    define = [token.copy_with_text(r"\def", True), variable]
    stream.push([part for element in elements for part in (*define, *enclose_in_braces(element, token), *body)])


EXPANDABLES: dict[str, Handler] = {
    **dict.fromkeys(_SELECTORS, _expand_selector),
    **dict.fromkeys(make_commands("csname @nameuse csuse UseName"), _expand_command_name),
    **dict.fromkeys(make_commands("empty @empty noexpand"), _expand_empty),
    **dict.fromkeys(make_commands("@for @tfor"), _expand_loop),
    r"\expandafter": _expand_after,
    r"\forcsvlist": _expand_list_map,
}
