"""The printer's entry points."""

from checker.kernel.terms import Term
from checker.logic.traversal import unfold_definitions
from checker.syntax.printer.layout_builder import build_layout
from checker.syntax.printer.text import RENDERERS
from checker.theories.names import strip_suffix


def show(
    term: Term, spelling: str = "unicode", *, unfold: bool = False, brackets: bool = False, exact: bool = False
) -> str:
    """Return `term` as text in `spelling`: `unicode`, `ascii` or `latex`.

    `unfold` expands definitions. `brackets` adds brackets that show the precedence. With `exact`, no kernel operator
    is printed as a notion that has other side conditions.
    """
    if unfold:
        term = unfold_definitions(term)
    layout = build_layout(term, adds_brackets=brackets, merges_greek_variants=spelling == "unicode", is_exact=exact)
    return RENDERERS[spelling]().render_layout(layout)


def format_symbol_name(name: str, spelling: str = "unicode") -> str:
    """Return the symbol name `name`, without its suffix, as text in `spelling`."""
    return RENDERERS[spelling]().render_identifier(strip_suffix(name))
