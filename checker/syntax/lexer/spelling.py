"""The tables that map the ASCII, Unicode and LaTeX spellings to one set of tokens."""

import re

from checker.syntax.builtin_functions import BUILTIN_FUNCTIONS

_LOWER_CASE = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega"
)
_UPPER_CASE = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
# The letter for each name.
GREEK_LETTERS = dict(
    zip(f"{_LOWER_CASE} ell {_UPPER_CASE}".split(), "αβγδεζηθικλμνξπρστυφχψωℓΓΔΘΛΞΠΣΥΦΨΩ", strict=True)
)
GREEK_VARIANTS = ("varepsilon", "varphi", "vartheta", "varrho", "varsigma", "varpi", "varkappa")
# The name for each letter.
GREEK_NAMES = {letter: name for name, letter in GREEK_LETTERS.items()} | {
    "ϵ": "epsilon",
    "ϕ": "phi",
    "µ": "mu",
    "ϑ": "vartheta",
    "ϱ": "varrho",
    "\u2206": "Delta",
    "\u2126": "Omega",
}

KEYWORDS = frozenset(
    ["for", "by", "expect", "with", "in", "and", "or", "not", "implies", "iff", "true", "false"]
    + ["if", "then", "else", "forall", "exists"]
)
STATEMENT_KEYWORDS = ("theorem", "let", "assume", "define", "step", "show", "obtain", "for", "suppose", "use", "run")
# The kernel operator for each name.
BIG_OPERATORS_BY_NAME = {"sum": "sum", "prod": "prod", "min": "least", "max": "greatest"}
FUNCTION_NAMES = frozenset([*BUILTIN_FUNCTIONS, *BIG_OPERATORS_BY_NAME, "abs", "norm", "cos", "grad", "proj"])

# The other spellings of each token kind, separated by spaces.
_SPELLINGS = {
    "+": "＋",
    "-": "− – －",
    "*": r"× ∗ ⋆ \times \ast \star",
    "·": r"⋅ ∙ • \vdot \cdot \bullet \cdotp \centerdot",
    "/": r"÷ ∕ ⁄ \div \slash",
    "^": "**",
    "_": r"\_",
    "'": r"′ ’ \prime",
    "⊤": r"\top \intercal",
    "∼": r"\sim",
    "±": r"\pm",
    "∞": r"\infty",
    "=": r"== ＝ \equiv",
    ":=": r"≔ ≜ ≝ \coloneqq \coloneq \triangleq \doteq",
    "=:": r"≕ \eqqcolon \eqcolon",
    "!=": r"≠ \neq \ne",
    "<": r"＜ \lt \lneq \ngeq",
    ">": r"＞ \gt \gneq \nleq",
    "<=": r"≤ ⩽ ≦ \le \leq \leqslant \leqq \ngtr",
    ">=": r"≥ ⩾ ≧ \ge \geq \geqslant \geqq \nless",
    "⪯": r"≼ \preceq \preccurlyeq",
    "⪰": r"≽ \succeq \succcurlyeq",
    "≺": r"\prec",
    "≻": r"\succ",
    "⊆": r"\subseteq",
    "⊇": r"\supseteq",
    "⊂": r"\subset",
    "∪": r"\cup",
    "∩": r"\cap",
    "∖": r"\setminus \backslash \smallsetminus",
    "∅": r"\emptyset \varnothing",
    "⊙": r"\odot",
    "!": "",
    "in": r"∈ \in",
    "notin": r"∉ \notin",
    "and": r"∧ \land \wedge",
    "or": r"∨ \lor \vee",
    "not": r"¬ \neg \lnot",
    "implies": r"=> ==> ⟹ ⇒ \implies \Rightarrow \Longrightarrow",
    "⟸": r"⇐ \impliedby \Leftarrow \Longleftarrow",
    "iff": r"<=> ⟺ ⇔ \iff \Leftrightarrow \Longleftrightarrow",
    "forall": r"∀ \forall",
    "exists": r"∃ \exists",
    "->": r"→ ⟶ \to \rightarrow \longrightarrow",
    "..": "",
    "…": r"... ⋯ \dots \ldots \cdots \hdots \dotso \dotsb \dotsc \dotsm",
    ",": "， 、",
    ".": "。 ．",
    ":": r"： \colon",
    ";": "；",
    "(": r"（ \lparen",
    ")": r"） \rparen",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "{": "",
    "}": "",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "⟨": "\u2329 \u3008 \\langle",
    "⟩": "\u232a \u3009 \\rangle",
    "⌊": r"\lfloor",
    "⌋": r"\rfloor",
    "⌈": r"\lceil",
    "⌉": r"\rceil",
    "|": r"∣ \vert \mid",
    "‖": r"∥ \| \Vert \parallel",
    r"\lvert": "",
    r"\rvert": "",
    r"\lVert": "",
    r"\rVert": "",
}
SYMBOL_KINDS = {text: kind for kind, texts in _SPELLINGS.items() for text in [kind, *texts.split()]}
# The text of the `command` token for each spelling.
COMMAND_NAMES = {f"\\{name}": name for name in FUNCTION_NAMES} | {
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac", r"\sfrac"], "frac"),
    **dict.fromkeys([r"\binom", r"\dbinom", r"\tbinom"], "binom"),
    "∑": "sum",
    "∏": "prod",
    "√": "sqrt",
    "∇": "grad",
    **dict.fromkeys([r"\nabla", r"\bigtriangledown", r"\triangledown", r"\varnabla", "▽"], "grad"),
    r"\partial": "grad",
    "∂": "grad",
    r"\angle": "angle",
    r"\Pr": "Pr",
    r"\#": "card",
    **dict.fromkeys([r"\bigcup", "⋃"], "bigcup"),
    **dict.fromkeys([r"\bigcap", "⋂"], "bigcap"),
    r"\arg": "arg",
    r"\argmin": "argmin",
    r"\argmax": "argmax",
    "∠": "angle",
}
BRACKETS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉"} | {
    r"\lvert": r"\rvert",
    r"\lVert": r"\rVert",
}
MATRIX_DELIMITER = re.compile(r"\\(?P<half>begin|end)\{[pb](?:small)?matrix\}")
SET_OPERATOR_KINDS = ("∪", "∩", "∖")
CLOSING_BRACKETS = frozenset(BRACKETS.values())
OPPOSITE_RELATIONS = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
NEGATED_RELATIONS = OPPOSITE_RELATIONS | {"in": "notin"}
RELATION_OPERATORS = {"=": "eq", ":=": "eq", "=:": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

# The kind that \left and \right give to a delimiter that has no direction of its own.
LEFT_DELIMITERS = {"|": r"\lvert", "‖": r"\lVert", "<": "⟨"}
RIGHT_DELIMITERS = {"|": r"\rvert", "‖": r"\rVert", ">": "⟩"}
_SIZES = (r"\big", r"\Big", r"\bigg", r"\Bigg")
SIZING_COMMANDS: dict[str, dict[str, str]] = {
    **dict.fromkeys([r"\left", r"\mleft", *(size + "l" for size in _SIZES)], LEFT_DELIMITERS),
    **dict.fromkeys([r"\right", r"\mright", *(size + "r" for size in _SIZES)], RIGHT_DELIMITERS),
    **{size: {} for size in [r"\middle", *_SIZES, *(size + "m" for size in _SIZES)]},
}
SPACING_COMMANDS = frozenset(
    [r"\,", r"\;", r"\:", r"\>", "\\ ", "~", r"\quad", r"\qquad", r"\enspace", r"\thinspace", r"\space"]
)
INVISIBLE_COMMANDS = frozenset([r"\!", r"\limits", r"\nolimits", r"\displaystyle", r"\textstyle", r"\scriptstyle"])

# The combining character for each accent.
ACCENTS = {
    "bar": "\u0304",
    "hat": "\u0302",
    "tilde": "\u0303",
    "vec": "\u20d7",
    "dot": "\u0307",
    "check": "\u030c",
    "underline": "\u0332",
}
ACCENT_COMMANDS = {f"\\{name}": name for name in ACCENTS} | {
    r"\overline": "bar",
    r"\widebar": "bar",
    r"\widehat": "hat",
    r"\widetilde": "tilde",
    r"\overrightarrow": "vec",
}
# The font that each command selects. An empty name means that the font does not distinguish symbols.
FONT_COMMANDS = {
    **dict.fromkeys([r"\mathbf", r"\boldsymbol", r"\bm", r"\pmb", r"\bold", r"\textbf", r"\mathbfit"], "mathbf"),
    **dict.fromkeys([r"\symbf", r"\symbfit", r"\mathbold", r"\vb", r"\vectorbold"], "mathbf"),
    **dict.fromkeys([r"\mathcal", r"\mathscr"], "mathcal"),
    **dict.fromkeys([r"\mathbb", r"\Bbb", r"\mathds", r"\mathbbm"], "mathbb"),
    **dict.fromkeys([r"\mathrm", r"\mathit", r"\mathsf", r"\mathtt", r"\mathnormal", r"\operatorname"], ""),
    r"\operatornamewithlimits": "",
    r"\mathfrak": "mathfrak",
}
FONT_SWITCHES = {r"\bf": "mathbf", r"\cal": "mathcal", r"\rm": "", r"\it": "", r"\sf": ""}
UNICODE_FONTS = {"BOLD": "mathbf", "DOUBLE-STRUCK": "mathbb", "SCRIPT": "mathcal", "FRAKTUR": "mathfrak"}
TEXT_COMMANDS = frozenset(
    [r"\mbox", *(f"\\text{style}" for style in ("", "rm", "it", "sf", "sc", "tt", "up", "normal", "md", "sl"))]
)
KEYWORD_PHRASES = dict.fromkeys(["for all", "for every", "for any", "for each"], "for")

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᴷᴹᴺ"
SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
