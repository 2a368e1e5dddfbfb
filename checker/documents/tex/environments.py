"""Opens and closes the environments that are not formulas. Each is a group around its start and end code."""

from checker.documents.tex.definitions import HIDDEN_ENVIRONMENT
from checker.documents.tex.macros import Macro, Uncertain
from checker.documents.tex.processor import MacroProcessor, UndecidedError
from checker.documents.tex.tokens import DocumentLimitError, TexToken, TokenStream, join_tokens
from checker.syntax.errors import ReadError

END_OF_ENVIRONMENT = "\\ end of "  # a sentinel, followed by the name, that comes after the end code


def read_environment_name(processor: MacroProcessor, token: TexToken, stream: TokenStream) -> str:
    """Returns the argument of `\\begin` or `\\end`, expanded if possible."""
    tokens = stream.read_argument(token)
    try:
        return processor.expand_to_text(tokens).strip()
    except DocumentLimitError:
        raise
    except ReadError:
        return join_tokens(tokens).strip()


def is_environment_defined(processor: MacroProcessor, name: str) -> bool:
    """Returns whether the document defines the environment `name`. The environment `comment` is predefined."""
    return name == "comment" or f"\\{name}" in processor.table.meanings


def begin_environment(processor: MacroProcessor, name: str, token: TexToken, stream: TokenStream) -> None:
    """Opens the group of the environment `name`, and schedules its start code or discards its hidden body."""
    table = processor.table
    table.open_group(name)
    meaning = table.meanings.get(f"\\{name}")
    if meaning == HIDDEN_ENVIRONMENT or name == "comment" and r"\endcomment" not in table.meanings:
        stream.read_environment_body(name, token, is_verbatim=True)
    elif isinstance(meaning, Uncertain) and (not meaning.candidates or HIDDEN_ENVIRONMENT in meaning.candidates):
        body = stream.read_environment_body(name, token)
        raise UndecidedError(f"the environment `{name}` may not print: {meaning.reason}", token, [body, []])
    elif meaning is not None:
        stream.push([token.copy_with_text(f"\\{name}")])


def end_environment(processor: MacroProcessor, name: str, token: TexToken, stream: TokenStream) -> None:
    """Schedules the end code of the environment `name`, and then the sentinel that closes its group."""
    stream.push([token.copy_with_text(END_OF_ENVIRONMENT + name, True)])
    meaning = processor.table.meanings.get(f"\\end{name}")
    if meaning is not None and (isinstance(meaning, Macro) or is_environment_defined(processor, name)):
        stream.push([token.copy_with_text(f"\\end{name}")])
