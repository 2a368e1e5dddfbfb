"""The declarations and definitions that are shown with the statement of a theorem."""

from collections.abc import Iterable, Sequence

from checker.kernel.sorts import BOOL, Arrow
from checker.kernel.statements import Let
from checker.kernel.terms import Term, abstract_symbols, apply_lambda, iter_subterms, make_op, make_symbol
from checker.report.explain.normal_form_layout import open_for_display
from checker.syntax.printer.finite_sets import is_defined_set
from checker.theories.companions import is_companion_name
from checker.theories.finite_sets import make_set_equality
from checker.theories.names import is_internal_name, strip_suffix
from checker.theories.norms import NORM_NAME


def group_declarations(lets: Iterable[Let]) -> dict[str, list[Term]]:
    """Returns the symbols of `lets` that the user declared, by the text of their sort. A norm is applied to a dot."""
    groups: dict[str, list[Term]] = {}
    for let in lets:
        if strip_suffix(let.symbol.name) == NORM_NAME:
            assert isinstance(let.symbol.sort, Arrow)
            groups["norm"] = [let.symbol(make_symbol("·", let.symbol.sort.parameters[0]))]
        elif let.declared and not is_companion_name(let.symbol.name) and not is_internal_name(let.symbol.name):
            groups.setdefault(let.declared.replace("->", "→"), []).append(let.symbol)
    return groups


def find_definitions(formulas: Sequence[Term]) -> list[Term]:
    """Returns the titled lambdas in `formulas`, each after those that it uses."""
    functions = [term for term in iter_subterms(*formulas) if _is_definition(term)]
    return sorted(functions, key=lambda function: function.depth)


def _is_definition(term: Term) -> bool:
    """Returns whether `term` is the lambda of a `define`, and not of a notion or of a declared function."""
    if term.op != "lambda" or not term.data.title:
        return False
    is_declared_function = term.args[0].op == "tangent"
    return not is_internal_name(term.data.title) and not is_declared_function


def make_defining_equation(function: Term) -> Term:
    """Returns the formula that equates an application of the titled lambda `function` with its body."""
    parameters, _ = open_for_display(function)
    if is_defined_set(function):
        *parameters, member = parameters
        sets = (
            abstract_symbols([member], each)
            for each in (function(*parameters, member), apply_lambda(function, *parameters, member))
        )
        return make_set_equality(*sets)
    body = apply_lambda(function, *parameters)
    return make_op("iff" if body.sort == BOOL else "eq", function(*parameters), body)
