"""Applies declared and defined names to arguments, adding the implicit ones. Each `token` locates an error."""

from collections.abc import Sequence

from checker.kernel.operators import is_natural_literal
from checker.kernel.sorts import BOOL, REAL, Arrow, get_carrier_sort, get_spaces
from checker.kernel.terms import (
    Term,
    abstract_symbols,
    apply_lambda,
    make_op,
    make_symbol,
    make_term,
    substitute_spaces,
)
from checker.logic.destructors import get_body
from checker.logic.traversal import rewrite_bottom_up
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import MEMBER_NAME, Value, check_argument_count, coerce_to_finite_set, coerce_to_sort
from checker.syntax.parser.differentiation import make_gradient_function
from checker.syntax.scope import FINITE_SET_SORT_NAME, DeclaredSort, Scope, ScopeEntry
from checker.syntax.spaces import list_space_names
from checker.theories.companions import is_companion_name
from checker.theories.finite_sets import FINITE_SET, get_filtered_range, is_bound_name, make_bound_symbol
from checker.theories.gradients import get_point_sort, make_gradient_symbol
from checker.theories.names import strip_suffix
from checker.theories.probability import OUTCOME, make_sigma_algebra
from checker.theories.sets import make_projection_symbol

PLACEHOLDER = make_symbol("#placeholder", REAL)
# The library definitions that use a declared norm: 0 selects the norm, and 1 its dual.
_NORM_INDICES = frozendict(strongly_convex=0, smooth=0, lipschitz=1)


def instantiate_definition(entry: ScopeEntry, arguments: Sequence[Value], scope: Scope) -> ScopeEntry:
    """Return `entry` in the space of its `arguments` and with the norm of `scope`, if it is a generic definition.

    A definition is generic if it mentions no declared symbol.
    """
    function = entry.term
    if function.op != "lambda" or function.symbols:
        return entry
    pairs = zip(entry.declared_sort.parameters, arguments, strict=False)
    plain_arguments = (argument for parameter, argument in pairs if "" in list_space_names(parameter.kernel_sort))
    if space_name := next((name for value in plain_arguments for name in list_space_names(value.sort) if name), ""):
        function = substitute_spaces(function, frozendict({"": space_name}))
        entry = entry._replace(term=function, declared_sort=entry.declared_sort.move_to_space(space_name))
    name = function.data.title
    if name in _NORM_INDICES and len(scope.list_entries(name)) == 1 and (norm_scope := scope.find_norm_scope()):

        def replace_norm(term: Term) -> Term:
            if term.op != "norm":
                return term
            return norm_scope.get_norm_symbols(*get_spaces(term.args[0].sort))[_NORM_INDICES[name]](*term.args)

        return entry._replace(term=rewrite_bottom_up(function, replace_norm))
    return entry


def apply_entry(entry: ScopeEntry, arguments: Sequence[Value], token: Token) -> Term:
    """Return `entry` at `arguments`. With too few, the result is a function of the remaining parameters.

    A random value also gets the outcome, and a definition gets the companion of each argument whose companion it uses.
    """
    function, sort = entry.term, entry.declared_sort
    is_definition = function.op == "lambda"
    name = function.data.title if is_definition else strip_suffix(function.name)
    if len(arguments) > len(sort.parameters):
        check_argument_count(name, len(sort.parameters), len(arguments), token)
    if not isinstance(function.sort, Arrow) or not arguments and (sort.parameters or sort.member_sort):
        return function
    parameter_names = function.data.names if is_definition else ()
    given: list[Term] = []
    for argument, parameter in zip(arguments, sort.parameters, strict=False):
        given.append(_coerce_argument(argument, parameter, f"this argument of `{name}`", token))
        if len(given) < len(parameter_names) and is_companion_name(parameter_names[len(given)]):
            given.append(make_companion(given[-1], token))
        elif len(given) < len(parameter_names) and is_bound_name(parameter_names[len(given)]):
            given.append(_make_set_bound(given[-1], token))
    if sort.is_sigma_algebra:
        check_argument_count(name, len(sort.parameters), len(arguments), token)
        return make_sigma_algebra(function, *given)
    outcome = [OUTCOME] if sort.is_random else []
    missing_sorts = function.sort.parameters[len(given) : len(function.sort.parameters) - len(outcome)]
    missing = [
        make_symbol(f"#{index}", get_carrier_sort(missing_sort)) for index, missing_sort in enumerate(missing_sorts)
    ]
    if sort.result == FINITE_SET_SORT_NAME:
        missing[-1] = make_symbol(MEMBER_NAME, missing[-1].sort)
    application = function(*given, *missing, *outcome)
    return abstract_symbols(missing, application, sorts=missing_sorts) if missing else application


def apply_around_placeholder(entry: ScopeEntry, arguments: Sequence[Value], token: Token) -> Term:
    """Return `entry` as a function of the one of `arguments` that is PLACEHOLDER, as in `f(., z)`.

    That must be a vector parameter.
    """
    sort = entry.declared_sort
    check_argument_count(token.text, len(sort.parameters), len(arguments), token)
    holes = [index for index, argument in enumerate(arguments) if argument is PLACEHOLDER]
    if len(holes) > 1 or holes[0] not in entry.vector_positions or sort.result != REAL:
        raise ReadError("a dot stands only for one vector argument of a real function", token.location)
    variable = make_symbol("#0", sort.parameters[holes[0]].kernel_sort)
    filled = [variable if argument is PLACEHOLDER else argument for argument in arguments]
    return abstract_symbols([variable], apply_entry(entry, filled, token))


def record_gradient_position(scope: Scope, function: Term, position: int, token: Token) -> None:
    """Record in `scope` that the gradient of the symbol `function` is taken in its parameter at `position`.

    Raise if it has been taken in another: a declared function has one gradient symbol, of one sort.
    """
    assert isinstance(function.sort, Arrow)
    name = strip_suffix(function.name)
    if function.sort.parameters[position] != get_point_sort(function.sort):
        raise FatalReadError(
            f"`grad {name}` has the sort of the first vector argument of `{name}`, not of argument {position + 1}",
            token.location,
        )
    known = (scope.find_declaring_scope(name) or scope).gradient_positions.setdefault(function, position)
    if known != position:
        raise FatalReadError(
            f"`grad {name}` refers to argument {known + 1} above and to argument {position + 1} here; a declared "
            "function has one gradient, so declare a vector-valued function for the other",
            token.location,
        )


def _coerce_argument(argument: Value, parameter: DeclaredSort, role: str, token: Token) -> Term:
    """Return `argument` at the sort of `parameter`: for a `random` one, as a function of the outcome."""
    if parameter.is_random and not parameter.parameters:
        return abstract_symbols([OUTCOME], coerce_to_sort(argument, parameter.result, role, token))
    if parameter.kernel_sort == FINITE_SET:
        return coerce_to_finite_set(argument, role, token)
    return coerce_to_sort(argument, parameter.parameter_sort, role, token)


def _make_set_bound(argument: Term, token: Token) -> Term:
    """Return the bound of `argument`, a finite set or a sequence of them, with the condition that it holds `nat`s."""
    if argument.op == "symbol":
        return make_bound_symbol(argument)
    if argument.sort != FINITE_SET:
        raise ReadError("a sequence of finite sets that is an argument must be declared by `let`", token.location)
    lower, upper, _ = get_filtered_range(argument)
    return upper if is_natural_literal(lower) else make_op("require", make_op("ge", lower, 0), upper)


def make_companion(owner: Term, token: Token) -> Term:
    """Return the gradient of the function `owner`, or the projection onto the set `owner`, with the same arguments."""
    head, *arguments = get_body(owner).args if _is_partial_application(owner) else (owner,)
    assert isinstance(head.sort, Arrow)
    if head.op != "symbol" and head.sort.result == BOOL:
        raise ReadError(f"`{head.data.title}` is defined, so it has no `proj`; declare it with `let`", token.location)
    if head.op != "symbol":
        return make_gradient_function(owner, token)
    if head.sort.result not in (REAL, BOOL) or is_companion_name(head.name):
        raise ReadError(f"`{strip_suffix(head.name)}` has no `grad`: its values are not real", token.location)
    companion = make_projection_symbol(head) if head.sort.result == BOOL else make_gradient_symbol(head)
    return make_term("lambda", (companion(*arguments),), owner.data) if arguments else companion


def apply_to_point(function: Term, point: Term) -> Term:
    """Return `function`, a set or a projection that may be one of a family, at the vector `point`."""
    return apply_lambda(function, point) if _is_partial_application(function) else function(point)


def _is_partial_application(term: Term) -> bool:
    """Return whether `term` is a lambda that `apply_entry` made for missing arguments."""
    return term.op == "lambda" and not term.data.title
