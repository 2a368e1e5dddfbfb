"""Classifies fenced blocks by their info string, and splits the body of MyST's `math` directive."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from checker.documents.markdown.excerpts import Excerpt


class FenceKind(Enum):
    """How the body of a fenced block is printed."""

    CODE = auto()
    MATH = auto()
    MATH_DIRECTIVE = auto()
    MARKDOWN = auto()
    LATEX = auto()
    HTML = auto()
    INCLUDE = auto()
    UNKNOWN = auto()


_MARKDOWN_DIRECTIVES = frozenset(
    re.findall(
        r"\S+",
        """admonition attention caution danger error hint important note seealso tip warning todo topic sidebar margin
        aside epigraph highlights pull-quote blockquote container div dropdown toggle card grid grid-item grid-item-card
        tab-set tab-item tab tabs tabbed panels figure figure-md table list-table glossary only rubric centered compound
        exercise solution exercise-start exercise-end solution-start solution-end versionadded versionchanged deprecated
        theorem lemma corollary proposition conjecture definition example remark proof hypothesis block block2 asis""",
    )
)
_CODE_DIRECTIVES = frozenset(
    re.findall(
        r"\S+",
        """code code-block code-cell sourcecode literalinclude doctest testcode testoutput mermaid dot graphviz toctree
        tableofcontents contents bibliography index image r python julia ojs bash sh zsh sql stan rcpp c cpp js css scss
        octave matlab sas stata ruby perl haskell scala go fortran verbatim comment""",
    )
)
_RAW_FORMATS = frozendict(latex=FenceKind.LATEX, tex=FenceKind.LATEX, beamer=FenceKind.LATEX, html=FenceKind.HTML)
_DIRECTIVE_NAME = re.compile(r"\s*\{\s*([=.#]?[\w:-]*)[^{}]*\}?\s*(\w*)")
_CHILD_DOCUMENT = re.compile(r"\bchild\s*=|^#\|\s*child:", re.MULTILINE)
_RAW_OUTPUT = re.compile(r"""results\s*[=:]\s*["']?asis|output:\s*["']?asis""")
_OPTIONS = re.compile(r"\s*---[ \t]*\n.*?^---[ \t]*$|(?:\s*:[\w-]+:(?:[ \t][^\n]*)?$)*", re.DOTALL | re.MULTILINE)
_LABEL_OPTION = re.compile(r"^[ \t]*:?(?:label|name):[ \t]*[\"']?([\w:.-]+)", re.MULTILINE)
_EQUATION_STRUCTURE = re.compile(r"\\(?:begin|end)\b|\\.|[{}]|\n\s*\n")


def classify_fence(info: str, body: str = "") -> FenceKind:
    """Returns the kind of the fenced block with the info string `info` and the content `body`."""
    directive = _DIRECTIVE_NAME.match(info)
    if not directive:
        return _classify_language(next(iter(info.lower().split()), ""))
    name, argument = directive[1].lower(), directive[2].lower()
    if name.startswith((".", "#")):  # Pandoc attributes
        return _classify_language(name[1:])
    if name.startswith("=") or name == "raw":
        return _RAW_FORMATS.get(argument if name == "raw" else name[1:], FenceKind.UNKNOWN)
    if name == "math":
        return FenceKind.MATH_DIRECTIVE
    if name in _MARKDOWN_DIRECTIVES or name.startswith(("prf:", "proof:")):
        return FenceKind.MARKDOWN
    if name in ("include", "embed") or _CHILD_DOCUMENT.search(f"{info}\n{body}"):
        return FenceKind.INCLUDE
    if name == "code-cell" and split_options(body)[1].lstrip().startswith("%%latex"):
        return FenceKind.LATEX
    if name in _CODE_DIRECTIVES and not (_RAW_OUTPUT.search(f"{info}\n{body}") and re.search(r"\$\$|\\\\", body)):
        return FenceKind.CODE
    return FenceKind.UNKNOWN


def _classify_language(language: str) -> FenceKind:
    """Returns the kind of a fenced block whose info string starts with the word `language`."""
    if language in ("math", "katex", "mathjax"):
        return FenceKind.MATH
    if language == "admonish" or language.startswith("ad-"):  # mdBook and Obsidian
        return FenceKind.MARKDOWN
    if language in ("asciimath", "amsmath", "displaymath", "equation", "eval_rst"):
        return FenceKind.UNKNOWN
    return FenceKind.CODE


def is_container_info(info: str) -> bool:
    """Returns whether a `:::` line with the info string `info` opens or closes a block of Markdown."""
    if re.match(r"\s*\{([\w:-]+|=\w+)\}", info):
        return classify_fence(info) is FenceKind.MARKDOWN
    return info.strip() != "math"


def split_options(body: str) -> tuple[str, str]:
    """Returns the option block at the start of a directive's `body`, and the rest."""
    options = _OPTIONS.match(body)
    assert options
    return options[0], body[options.end() :]


def get_label(options: str) -> str:
    """Returns the label in a directive's `options`, or the empty string."""
    label = _LABEL_OPTION.search(options)
    return label[1] if label else ""


def split_equations(body: Excerpt) -> Iterator[Excerpt]:
    """Yields the equations of a `math` directive's `body`, which blank lines outside any group separate."""
    depth = start = 0
    for match in _EQUATION_STRUCTURE.finditer(body.text):
        if match[0] in ("{", r"\begin"):
            depth += 1
        elif match[0] in ("}", r"\end"):
            depth -= 1
        elif match[0].isspace() and depth <= 0:
            yield body[start : match.start()]
            start = match.end()
    yield body[start:]
