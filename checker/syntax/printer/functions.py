"""The printer's table of built-in functions. The parser's is in `checker.syntax.builtin_functions`."""

from collections.abc import Callable
from typing import NamedTuple

from checker.kernel.terms import Term
from checker.syntax.lexer.spelling import BIG_OPERATORS_BY_NAME
from checker.theories.sets import PROJECTION
from checker.theories.sign import match_sign

type Recognizer = Callable[[Term], tuple[Term, ...] | None]
type Delimiters = tuple[str, str]


class FunctionNotation(NamedTuple):
    """How a built-in function is printed. `match_arguments` returns a term's arguments, or None for another term.

    A spelling without delimiters prints `name(arguments)`. MathML uses the Unicode delimiters.
    """

    name: str
    match_arguments: Recognizer = lambda _: None
    ascii: Delimiters | None = None
    unicode: Delimiters | None = None
    latex: Delimiters | None = None
    shadowed_ascii: Delimiters | None = None  # replaces `ascii` where a symbol has the same name


def _make_recognizer(operator: str) -> Recognizer:
    """Return the recogniser of the kernel `operator`."""
    return lambda term: term.args if term.op == operator else None


BIG_OPERATOR_NAMES = frozendict({operator: name for name, operator in BIG_OPERATORS_BY_NAME.items()})
NORM_NOTATION = FunctionNotation("norm", _make_recognizer("norm"), ("||", "||"), ("‖", "‖"), (r"\lVert ", r" \rVert"))
FUNCTION_NOTATIONS = (
    FunctionNotation("inner", _make_recognizer("inner"), ("<", ">"), ("⟨", "⟩"), (r"\langle ", r" \rangle")),
    NORM_NOTATION,
    FunctionNotation("abs", _make_recognizer("abs"), ("|", "|"), ("|", "|"), (r"\lvert ", r" \rvert")),
    FunctionNotation("floor", _make_recognizer("floor"), None, ("⌊", "⌋"), (r"\lfloor ", r" \rfloor")),
    FunctionNotation("ceil", _make_recognizer("ceil"), None, ("⌈", "⌉"), (r"\lceil ", r" \rceil")),
    FunctionNotation("sqrt", _make_recognizer("sqrt"), None, ("√(", ")"), (r"\sqrt{", "}")),
    FunctionNotation("exp", _make_recognizer("exp")),
    FunctionNotation("log", _make_recognizer("log")),
    FunctionNotation("sign", match_sign),
    FunctionNotation("min", _make_recognizer("min")),
    FunctionNotation("max", _make_recognizer("max")),
)
# The names that are printed before the arguments of a built-in function.
CALLED_NAMES = frozenset(
    [notation.name for notation in FUNCTION_NOTATIONS]
    + ["sum", "prod", "vector", "basis", "identity", "dim", "hadamard", "diag", "trace", "invertible", "rayleigh"]
    + ["inverse_or_zero", "lambda_min", "lambda_max", "is_norm", "factorial", "binomial", "require"]
    + ["Var", "Cov", "measurable", "independent", "uniform", "filtration", "sigma_algebra", "almost_surely"]
    + ["diff", "second_derivative", "hessian", "tangent", "has_derivative"]
)
# By the name of the notion. Any other is printed as a call of its name.
NOTION_NOTATIONS = frozendict(
    lambda_min=FunctionNotation("lambda_min", unicode=("λ_min(", ")"), latex=(r"\lambda_{\min}(", ")")),
    lambda_max=FunctionNotation("lambda_max", unicode=("λ_max(", ")"), latex=(r"\lambda_{\max}(", ")")),
)
# The layout builder recognises the uses of these itself.
PROJECTION_NOTATION = FunctionNotation(PROJECTION)
LIST_NOTATION = FunctionNotation("", ascii=("[", "]"), unicode=("[", "]"), latex=(r"\left[", r"\right]"))
SET_NOTATION = FunctionNotation("", ascii=("{", "}"), unicode=("{", "}"), latex=(r"\{", r"\}"))
EXPECTATION_NOTATION = FunctionNotation(
    "E",
    ascii=("E[", "]"),
    unicode=("𝔼[", "]"),
    latex=(r"\mathbb{E}\left[", r"\right]"),
    shadowed_ascii=(r"\mathbb{E}[", "]"),
)
PROBABILITY_NOTATION = FunctionNotation(
    "P", unicode=("ℙ(", ")"), latex=(r"\mathbb{P}\left(", r"\right)"), shadowed_ascii=(r"\mathbb{P}(", ")")
)
