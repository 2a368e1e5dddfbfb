"""Definitions that stand in for common packages. Each prints what the package's command prints."""

from collections.abc import Collection


def _define_delimiters(specification: str, delimiters: dict[str, tuple[str, str]]) -> str:
    """Returns a definition for each space-separated name in `delimiters`, whose last argument is delimited."""
    last = len(specification.split())
    return "".join(
        f"\\DeclareDocumentCommand\\{name}{{{specification}}}{{\\left{left} #{last}\\right{right}}}"
        for group, (left, right) in delimiters.items()
        for name in group.split()
    )


_PARENTHESES, _BRACKETS, _BRACES = ("(", ")"), ("[", "]"), (r"\{", r"\}")
_BARS, _DOUBLE_BARS = (r"\lvert", r"\rvert"), (r"\lVert", r"\rVert")
_SIZES = r"t\big t\Big t\bigg t\Bigg"
_QUANTITIES = _define_delimiters(
    f"{_SIZES} s m", {"pqty": _PARENTHESES, "bqty": _BRACKETS, "Bqty": _BRACES, "vqty": _BARS}
) + (rf"\DeclareDocumentCommand\qty{{{_SIZES} g}}{{\IfValueT{{#5}}{{\left\{{#5\right\}}}}}}\let\quantity\qty")
_PHYSICS_WORDS = "if then else otherwise unless given using assume since let for all even odd integer and or as in"
_PHYSICS = (
    _QUANTITIES
    + _define_delimiters(f"{_SIZES} s m", {"abs absolutevalue": _BARS, "norm": _DOUBLE_BARS})
    + r"""
\DeclareDocumentCommand\ip{s m g}{\left\langle #2, \IfValueTF{#3}{#3}{#2}\right\rangle}
\let\innerproduct\ip \let\braket\ip
\DeclareDocumentCommand\vb{s m}{\mathbf{#2}} \let\vectorbold\vb
\DeclareDocumentCommand\va{s m}{\vec{#2}} \let\vectorarrow\va
\DeclareDocumentCommand\vu{s m}{\hat{#2}} \let\vectorunit\vu
\def\vdot{\cdot} \let\dotproduct\vdot
\def\grad{\nabla} \let\gradient\grad \let\div\divergence
\def\flatfrac#1#2{#1/#2}
\DeclareDocumentCommand\qq{s m}{\IfBooleanF{#1}{\quad}\text{#2}\quad} \let\qqtext\qq
\def\qc{,\quad} \let\qcomma\qc
"""
    + "".join(
        rf"\DeclareDocumentCommand\q{word}{{s}}{{\IfBooleanF{{#1}}{{\quad}}\text{{{word}}}\quad}}"
        for word in _PHYSICS_WORDS.split()
    )
    # `\log[2](x)` is the square of the logarithm.
    + "".join(
        rf"\let\physics@{name}\{name}\DeclareDocumentCommand\{name}{{o}}"
        rf"{{\physics@{name}\IfValueT{{#1}}{{\@ifnextchar({{^{{#1}}}}{{[#1]}}}}}}"
        for name in ("log", "ln", "sin", "cos", "tan")
    )
)
_COMMATH = _define_delimiters(
    "o m",
    {
        "del": _PARENTHESES,
        "sbr": _BRACKETS,
        "cbr set": _BRACES,
        "envert abs": _BARS,
        "enVert norm": _DOUBLE_BARS,
        "intoo": _PARENTHESES,
        "intcc": _BRACKETS,
        "intoc": ("(", "]"),
        "intco": ("[", ")"),
    },
)
_BRAKET = r"\def\braket#1{\left\langle #1\right\rangle}\let\Braket\braket\def\set#1{\{#1\}}\let\Set\set"
_CHANGES = r"""
\DeclareDocumentCommand\added{o m}{#2} \DeclareDocumentCommand\deleted{o m}{}
\DeclareDocumentCommand\replaced{o m m}{#2}
"""
_TODO_SETUP = r"\def\setuptodonotes#1{\ifstrequal{#1}{disable}{\DeclareDocumentCommand\todo{o m}{}}{}}"
_DEFINITIONS = {"physics": _PHYSICS, "commath": _COMMATH, "braket": _BRAKET, "changes": _CHANGES}

# These apply in a formula if nothing else defines the command, as in a chapter without its preamble.
FALLBACK_DEFINITIONS = (
    _QUANTITIES
    + r"""
\DeclareDocumentCommand\ip{s m g}{\left\langle #2\IfValueT{#3}{, #3}\right\rangle}
\let\innerproduct\ip \let\braket\ip
"""
)
FALLBACK_COMMANDS = frozenset([r"\qty", r"\pqty", r"\bqty", r"\Bqty", r"\vqty", r"\ip", r"\innerproduct", r"\braket"])


def get_package_definitions(package: str, options: Collection[str]) -> str:
    """Returns TeX source that defines the commands of `package`. `options` includes those of the class."""
    if package == "todonotes":
        is_disabled = "disable" in options or "obeyFinal" in options and "final" in options
        is_disabled |= "obeyDraft" in options and "draft" not in options
        body = "" if is_disabled else r"\marginpar{#2}"
        return rf"\DeclareDocumentCommand\todo{{o m}}{{{body}}}\let\missingfigure\todo{_TODO_SETUP}"
    return _DEFINITIONS.get(package, "")
