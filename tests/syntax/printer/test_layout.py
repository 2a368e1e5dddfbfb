from functools import partial
from xml.etree import ElementTree

import pytest

from checker.kernel.sorts import REAL
from checker.kernel.terms import Term, make_symbol
from checker.report.html.mathml import _MathmlRenderer, render_mathml
from checker.syntax import show
from checker.syntax.builtin_functions import BUILTIN_FUNCTIONS
from checker.syntax.printer.layout import Identifier, InfixChain, Precedence, Template
from checker.syntax.printer.text import RENDERERS

ALL_RENDERERS = [*RENDERERS.values(), _MathmlRenderer]


def make_term_with_unknown_operator():
    """Return a term that the kernel would reject: a copy of `-a` with another operator."""
    term, negation = Term(), -make_symbol("a", REAL)
    for attribute in Term.__slots__:
        if not attribute.startswith("_"):
            setattr(term, attribute, getattr(negation, attribute))
    term.op = "sine"
    return term


@pytest.mark.parametrize("print_term", [*(partial(show, spelling=spelling) for spelling in RENDERERS), render_mathml])
def test_rejects_unknown_operator(print_term):
    term = make_term_with_unknown_operator()
    with pytest.raises(ValueError, match="`sine`"):
        print_term(term)


@pytest.mark.parametrize("renderer_class", ALL_RENDERERS)
@pytest.mark.parametrize(
    "layout", [Template("integral"), InfixChain(Identifier("a"), (("integral", Identifier("b")),), Precedence.SUM)]
)
def test_renderer_rejects_unknown_notation(renderer_class, layout):
    with pytest.raises(ValueError, match="`integral`"):
        renderer_class().render_layout(layout)


@pytest.mark.parametrize("spelling", RENDERERS)
@pytest.mark.parametrize("name", BUILTIN_FUNCTIONS)
def test_each_builtin_function_parses_back(reader, name, spelling):
    arguments = ", ".join("0" for _ in BUILTIN_FUNCTIONS[name].parameter_sorts)
    formula = reader.parse_formula(f"{name}({arguments}) = 0")
    assert reader.parse_formula(show(formula, spelling)) is formula


@pytest.mark.parametrize(
    ("name", "tag", "text"),
    [
        ("theta_0", "msub", "θ0"),
        ("w_opt^*", "msubsup", "wopt∗"),
        ("x_{k+1}", "msub", "xk+1"),
        ("a'", "msup", "a′"),
        (r"\underline{L}", "munder", "L_"),
        (r"\hat{\mathbf{mu}}", "mover", "𝛍ˆ"),
        ("strongly_convex", "mi", "strongly_convex"),
        ("<b>", "mi", "<b>"),
    ],
)
def test_renders_name_as_mathml(name, tag, text):
    (element,) = ElementTree.fromstring(render_mathml(make_symbol(name, REAL)))
    assert (element.tag, "".join(element.itertext())) == (tag, text)
