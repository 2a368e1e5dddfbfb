"""Builds the layout tree of a term."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from itertools import pairwise

from checker.kernel.operators import DERIVATIVE_OPERATORS, EXPECTATIONS, RELATIONS
from checker.kernel.sorts import BOOL, NAT, OUTCOME_SORT, SCALARS, Arrow, get_spaces
from checker.kernel.terms import (
    ONE,
    ZERO,
    Rational,
    Term,
    apply_lambda,
    join_terms,
    make_number,
    make_op,
    make_zero,
)
from checker.logic.destructors import is_redex
from checker.syntax.printer.arrays import build_array_notion, build_array_operator, build_norm, has_own_shape
from checker.syntax.printer.builder_protocol import build_call, build_membership
from checker.syntax.printer.derivatives import (
    build_derivative_notion,
    build_derivative_operator,
    build_differentiability,
    build_existence,
    build_gradient,
)
from checker.syntax.printer.finite_sets import (
    build_containing_set,
    build_filtered_fold,
    build_set_notion,
    is_membership,
)
from checker.syntax.printer.functions import (
    BIG_OPERATOR_NAMES,
    FUNCTION_NOTATIONS,
    NOTION_NOTATIONS,
    PROJECTION_NOTATION,
    FunctionNotation,
)
from checker.syntax.printer.layout import (
    Application,
    BigOperator,
    BuiltinCall,
    CommaList,
    Fraction,
    Identifier,
    InfixChain,
    Layout,
    Numeral,
    Operand,
    Power,
    Precedence,
    Product,
    Template,
)
from checker.syntax.printer.normal_forms import needs_prettifying, prettify_normal_form
from checker.syntax.printer.probability import (
    build_almost_sure,
    build_expectation,
    build_probability_notion,
    has_one_outcome,
    needs_outcome_name,
)
from checker.syntax.printer.sorts import build_dimension, build_sort
from checker.syntax.printer.symbol_names import SymbolNames, is_implicit_name
from checker.theories.companions import match_companion_name
from checker.theories.finite_sets import BOUND, is_bound_name
from checker.theories.gradients import GRADIENT
from checker.theories.norms import DUAL_NORM_NAME, NORM_NAME, is_norm_symbol
from checker.theories.notions import Notion, match_notion
from checker.theories.probability import OUTCOME, is_outcome_binder, is_random, match_almost_sure
from checker.theories.ranges import match_range_guard
from checker.theories.sets import PROJECTION

_CONNECTIVE_PRECEDENCES = {
    "iff": Precedence.IFF,
    "implies": Precedence.IMPLIES,
    "or": Precedence.OR,
    "and": Precedence.AND,
}
_BAR_OPERATORS = frozenset(["abs", "norm"])
_DECLARED_NORM_SUBSCRIPTS = frozendict({NORM_NAME: None, DUAL_NORM_NAME: Template("dual")})


def build_layout(
    term: Term, *, adds_brackets: bool = False, merges_greek_variants: bool = False, is_exact: bool = False
) -> Layout:
    """Return the layout tree of `term`. Raise ValueError if it has an operator without a notation.

    `adds_brackets` shows the precedence with extra brackets. For `merges_greek_variants`, see `SymbolNames`. With
    `is_exact`, no kernel operator is printed as a notion that has other side conditions.
    """
    builder = _LayoutBuilder(term, SymbolNames(term, merges_greek_variants), adds_brackets, is_exact)
    return builder.build_term(prettify_normal_form(term) if needs_prettifying(term) else term)


class _LayoutBuilder:
    def __init__(self, root: Term, names: SymbolNames, adds_brackets: bool, is_exact: bool) -> None:
        self.names = names
        self.adds_brackets = adds_brackets
        self.is_exact = is_exact
        self.prefers_decimals = root.sort == BOOL  # in a formula, a non-integer number was typed as a decimal
        self.has_declared_norm = any(map(is_norm_symbol, root.symbols))
        self.is_pointwise = False  # whether a relation is read at one outcome here, as it is inside a value
        self.states_shape = False  # whether no other operand shows the shape of an identity matrix

    def build_term(self, term: Term) -> Layout:
        """Return the layout of `term`."""
        if term.op == "symbol":
            return self.build_symbol(term, ())
        was_pointwise = self.is_pointwise
        self.is_pointwise |= term.sort != BOOL
        layout = self.build_theory_term(term) or self.build_core_term(term)
        self.is_pointwise = was_pointwise
        return layout

    def build_theory_term(self, term: Term) -> Layout | None:
        """Return the layout of `term` if a theory has its notation, and otherwise None."""
        if notion := match_notion(term):
            return self.build_notion(term, notion)
        if term.op in EXPECTATIONS:
            return build_expectation(self, term)
        if term.op in DERIVATIVE_OPERATORS:
            return build_derivative_operator(self, term)
        if term.op == "has_derivative":
            return build_differentiability(self, term)
        if term.op == "forall":
            return build_existence(self, term)
        if term.op == "norm" and self.has_declared_norm:
            return build_norm(self, term.args[0], Numeral("2"))
        return build_array_operator(self, term)

    def build_notion(self, term: Term, notion: Notion) -> Layout:
        """Return the layout of `term`, which uses `notion`. One without a notation of its own is printed as a call."""
        self.is_pointwise = True
        return (
            build_array_notion(self, term, notion)
            or build_set_notion(self, notion)
            or build_probability_notion(self, notion)
            or build_derivative_notion(self, notion)
            or self.build_builtin_call(
                NOTION_NOTATIONS.get(notion.name, FunctionNotation(notion.name)), notion.arguments
            )
        )

    def build_core_term(self, term: Term) -> Layout:
        """Return the layout of `term`, whose operator belongs to no theory."""
        for notation in FUNCTION_NOTATIONS:
            if (arguments := notation.match_arguments(term)) is not None:
                return self.build_builtin_call(notation, arguments)
        if magnitude := _match_negative(term):
            operand = self.build_operand(magnitude, Precedence.BIG_OPERATOR, bracketed=Precedence.ATOM)
            return Template("negative", (operand,), Precedence.SUM)
        match term.op, term.args:
            case "number", ():
                return self.build_number(term.data)
            case "bound", ():
                return Identifier(f"#{term.name}")
            case "true" | "false", ():
                return Template(term.op)
            case "zero", ():
                return Template("zero_vector")
            case "identity", () if term.data and self.states_shape:
                return build_call(self, "identity", build_dimension(term.data))
            case "identity", ():
                return Template("shadowed_identity" if self.names.is_used("I") else "identity")
            case operator, sides if operator in RELATIONS:
                left, right = self.build_sides(sides)
                return InfixChain(left, ((operator, right),), Precedence.RELATION)
            case operator, _ if operator in _CONNECTIVE_PRECEDENCES:
                return self.build_connective(term)
            case "add", summands:
                return self.build_sum(summands)
            case "mul", factors:
                return self.build_product(factors)
            case "div", (numerator, denominator):
                return Fraction(
                    self.build_operand(numerator, Precedence.PRODUCT, bracketed=Precedence.POWER),
                    self.build_operand(denominator, Precedence.POWER),
                )
            case "pow", (base, exponent):
                return Power(self.build_term(base), self.build_term(exponent))
            case "transpose", (matrix,):
                return Power(self.build_term(matrix), None)
            case "not", (formula,):
                return Template("not", (self.build_operand(formula, Precedence.ATOM),), Precedence.NOT)
            case "whole", (value,):
                return self.build_term(value)
            case "require", (condition, value):
                if self.is_exact:
                    self.is_pointwise = True
                    return build_call(self, "require", self.build_term(condition), self.build_term(value))
                return self.build_term(value)
            case "mask", (condition, value):
                return self.build_term(make_op("if", condition, value, make_zero(value.sort)))
            case "if", (condition, *branches):
                parts = (self.build_operand(condition, Precedence.IFF), *self.build_sides(branches))
                return Template("if", parts, Precedence.LOWEST)
            case "forall" | "exists", _:
                return self.build_quantifier(term)
            case operator, (lower, upper, function) if operator in BIG_OPERATOR_NAMES:
                return self.build_big_operator(BIG_OPERATOR_NAMES[operator], lower, upper, function)
            case "apply", (function, *given):
                return self.build_application(function, given)
            case "lambda", _:
                return self.build_lambda(term)
        raise ValueError(f"the printer has no notation for the operator `{term.op}`")

    def build_operand(self, term: Term, minimum: Precedence, bracketed: Precedence | None = None) -> Operand:
        """Return `term` as an operand of precedence `minimum`, or `bracketed` if extra brackets are requested."""
        return Operand(self.build_term(term), bracketed if bracketed and self.adds_brackets else minimum)

    def build_sides(self, terms: Sequence[Term]) -> list[Layout]:
        """Return the operands for `terms` of one sort. A zero vector or matrix is `0` if another shows the sort."""
        are_zero = [bool(get_spaces(term.sort)) and term is make_zero(term.sort) for term in terms]
        outer_state, self.states_shape = self.states_shape, not any(map(has_own_shape, terms))
        operands: list[Layout] = [
            Numeral("0") if is_zero and not all(are_zero) else self.build_operand(term, Precedence.SUM)
            for term, is_zero in zip(terms, are_zero, strict=True)
        ]
        self.states_shape = outer_state
        return operands

    def build_builtin_call(self, notation: FunctionNotation, arguments: Sequence[Term]) -> Layout:
        """Return the layout of the function of `notation` at `arguments`."""
        nested_bars = frozenset[str]()
        if notation.name in _BAR_OPERATORS:
            nested_bars = _find_bar_operators(*arguments)
        if notation.name == "abs" and self.adds_brackets:
            nested_bars |= {"abs"}
        is_shadowed = self.names.is_used(notation.name)
        return BuiltinCall(notation, CommaList(tuple(self.build_sides(arguments))), is_shadowed, nested_bars)

    def build_number(self, value: Rational) -> Layout:
        """Return the nonnegative `value` as an integer, a terminating decimal or a fraction."""
        if value.denominator == 1:
            return Numeral(_format_integer(value.numerator))
        decimal_count = value.denominator.bit_length()
        if self.prefers_decimals and (scaled := value * 10**decimal_count).denominator == 1:
            digits = _format_integer(scaled.numerator).zfill(decimal_count + 1)
            return Numeral(f"{digits[:-decimal_count]}.{digits[-decimal_count:].rstrip('0')}")
        return Fraction(
            Operand(Numeral(_format_integer(value.numerator)), Precedence.ATOM),
            Operand(Numeral(_format_integer(value.denominator)), Precedence.ATOM),
        )

    def build_sum(self, summands: Sequence[Term]) -> Layout:
        """Return the layout of the sum of `summands`. Brackets show where a big operator ends."""
        magnitudes = [_match_negative(summand) or summand for summand in summands]
        operands: list[tuple[str, Layout]] = []
        for summand, magnitude, following in zip(summands, magnitudes, [*magnitudes[1:], None], strict=True):
            is_end_clear = following is None or following.op == "sum"
            operand = self.build_operand(magnitude, Precedence.BIG_OPERATOR if is_end_clear else Precedence.PRODUCT)
            operands.append(("plus" if magnitude is summand else "minus", operand))
        (first_sign, first), *rest = operands
        if first_sign == "minus":
            first = Template("negative", (first,), Precedence.SUM)
        return InfixChain(first, tuple(rest), Precedence.SUM)

    def build_product(self, factors: Sequence[Term]) -> Layout:
        """Return the layout of the product of `factors`. Only the first may be a quotient without brackets."""
        first, *rest = factors
        first_minimum = Precedence.POWER if first.op == "mul" else Precedence.PRODUCT
        operands = [self.build_operand(first, first_minimum, bracketed=Precedence.POWER)]
        operands += [self.build_operand(factor, Precedence.POWER) for factor in rest]
        return Product(tuple(operands), may_end_open=factors[-1].op != "mul")

    def build_connective(self, formula: Term) -> Layout:
        """Return the layout of `formula`, whose operator is a binary or variadic connective."""
        if _is_relation_chain(formula):
            start, _ = formula.args[0].args
            first = self.build_operand(start, Precedence.SUM)
            links = tuple((link.op, self.build_operand(link.args[-1], Precedence.SUM)) for link in formula.args)
            return InfixChain(first, links, Precedence.RELATION)
        precedence = _CONNECTIVE_PRECEDENCES[formula.op]
        minimum = max(Precedence(precedence + 1), Precedence.OR)
        first, *rest = (self.build_operand(part, minimum, bracketed=Precedence.RELATION) for part in formula.args)
        return InfixChain(first, tuple((formula.op, operand) for operand in rest), precedence)

    def build_big_operator(self, name: str, lower: Term, upper: Term, function: Term) -> Layout:
        """Return the layout of the big operator `name` of `function` over `lower..upper`."""
        lower_operand, upper_operand = (self.build_operand(end, Precedence.SUM) for end in (lower, upper))
        (index,), body = self.names.open_binder(function)
        layout: Layout
        if name == "sum" and body.op == "mask":
            layout = build_filtered_fold(
                self, name, index, Template("range", (lower_operand, upper_operand)), *body.args
            )
        else:
            operand = self.build_operand(body, Precedence.BIG_OPERATOR, bracketed=Precedence.POWER)
            index_name = Identifier(self.names.get_name(index))
            layout = BigOperator(name, index_name, lower_operand, upper_operand, operand, self.names.is_used(name))
        self.names.release_names([index])
        return layout

    def build_quantifier(self, formula: Term) -> Layout:
        """Return the layout of the quantified `formula`, with consecutive binders merged, as in `forall x, y in C`."""
        if (relation := match_almost_sure(formula)) and not needs_outcome_name(relation):
            return build_almost_sure(self, relation)
        quantifier = formula.op
        groups: list[tuple[list[Identifier], Layout]] = []  # names with a common domain
        variables: list[Term] = []
        has_outcome = is_outcome_binder(formula)
        while formula.op == quantifier and not (groups and is_outcome_binder(formula) and not has_outcome):
            (variable,), formula = self.names.open_binder(formula)
            if is_implicit_name(variable.name):
                continue
            domain, formula = self.split_domain(quantifier, variable, formula)
            if not groups or groups[-1][1] != domain:
                groups.append(([], domain))
            groups[-1][0].append(Identifier(self.names.get_name(variable)))
            variables.append(variable)
        binders = tuple(build_membership(CommaList(tuple(names)), domain) for names, domain in groups)
        layout = Template(quantifier, (CommaList(binders), self.build_term(formula)), Precedence.LOWEST)
        self.names.release_names(variables)
        return layout

    def split_domain(self, quantifier: str, variable: Term, body: Term) -> tuple[Layout, Term]:
        """Return the domain of `variable` under `quantifier`, and `body` without the guard that states that domain."""
        if body.op == ("implies" if quantifier == "forall" else "and") and len(body.args) == 2:
            guard, rest = body.args
            if domain := self.build_guard_domain(variable, guard):
                return domain, rest
        return build_sort(variable.sort, self.is_exact), body

    def build_guard_domain(self, variable: Term, guard: Term) -> Layout | None:
        """Return the range, sort or set to which `guard` restricts `variable`, or None for another guard."""
        if bounds := match_range_guard(guard, variable):
            if bounds.upper is None and bounds.lower is ZERO:
                return Identifier(NAT)
            ends = tuple(self.build_operand(end, Precedence.SUM) for end in bounds if end is not None)
            return Template("range" if bounds.upper else "unbounded_range", ends)
        return build_containing_set(self, variable, guard)

    def build_application(self, function: Term, arguments: Sequence[Term]) -> Layout:
        """Return the layout of `function` at `arguments`, without the implicit ones: companions and the outcome."""
        if function.op == "lambda" and not function.data.title:
            return self.build_term(apply_lambda(function, *arguments))
        assert isinstance(function.sort, Arrow)
        is_complete = len(arguments) == len(function.sort.parameters)
        if is_complete and is_membership(function(*arguments)):
            element = self.build_operand(arguments[-1], Precedence.SUM)
            return build_membership(element, self.build_application(function, arguments[:-1]))
        if function.op == "lambda":
            named_arguments = zip(function.data.names, arguments, strict=False)
            explicit = [argument for name, argument in named_arguments if not is_implicit_name(name)]
            if has_one_outcome(function) and explicit[-1:] == [OUTCOME]:
                explicit.pop()
            return self.apply_arguments(Identifier(function.data.title), explicit)
        if function.op != "symbol":
            return self.apply_arguments(self.build_term(function), arguments)
        if not arguments or not is_complete:
            return self.build_symbol(function, arguments)
        *leading, last = arguments
        if is_norm_symbol(function) and (name := self.names.get_name(function)) in _DECLARED_NORM_SUBSCRIPTS:
            return build_norm(self, last, _DECLARED_NORM_SUBSCRIPTS[name])
        return self.build_symbol(function, leading if last is OUTCOME and has_one_outcome(function) else arguments)

    def build_symbol(self, function: Term, arguments: Sequence[Term]) -> Layout:
        """Return the layout of the symbol `function` at `arguments`, which may be none or only its first ones."""
        if is_bound_name(function.name):
            owner_name = self.names.get_owner_name(function.name.removeprefix(f"{BOUND} "))
            return build_call(self, BOUND, self.apply_arguments(Identifier(owner_name), arguments))
        if is_norm_symbol(function):
            return self.apply_arguments(Identifier(self.names.get_name(function).removeprefix("#")), arguments)
        companion = match_companion_name(function.name)
        if companion is None:
            return self.apply_arguments(Identifier(self.names.get_name(function)), arguments)
        owner = Identifier(self.names.get_owner_name(companion.owner_name))
        if companion.kind == GRADIENT:
            assert isinstance(function.sort, Arrow)
            return self.apply_arguments(build_gradient(self, owner, function.sort.result), arguments)
        point = [self.build_operand(argument, Precedence.SUM) for argument in arguments[-1:]]
        operands = CommaList((self.apply_arguments(owner, arguments[:-1]), *point))
        return BuiltinCall(PROJECTION_NOTATION, operands, self.names.is_used(PROJECTION))

    def apply_arguments(self, function: Layout, arguments: Sequence[Term]) -> Layout:
        """Return `function` followed by `arguments` in brackets, or alone if there are none."""
        if not arguments:
            return function
        return Application(function, CommaList(tuple(map(self.build_term, arguments))))

    def build_lambda(self, function: Term) -> Layout:
        """Return the layout of `function` as a value: its name, a partial application, or `x -> body`."""
        if function.data.title:
            return Identifier(function.data.title)
        if function.data.sorts == (OUTCOME_SORT,) and not is_random(function):
            return self.build_term(apply_lambda(function, OUTCOME))
        parameters, body = self.names.open_binder(function)
        layout: Layout
        if len(parameters) == 1 and (containing_set := build_containing_set(self, parameters[0], body)):
            layout = containing_set
        elif partial := _match_partial_application(parameters, body):
            head, *given = partial
            layout = self.build_application(head, given)
        else:
            names = CommaList(tuple(Identifier(self.names.get_name(parameter)) for parameter in parameters))
            layout = InfixChain(names, (("maps_to", self.build_term(body)),), Precedence.LOWEST)
        self.names.release_names(parameters)
        return layout


def _format_integer(value: int) -> str:
    return f"{Decimal(value):f}"  # str() refuses integers with many digits


def _match_negative(term: Term) -> Term | None:
    """Return what follows the minus sign if `term` is printed with a leading one, and otherwise None."""
    match term.op, term.args:
        case "neg", (magnitude,):
            return magnitude
        case "number", () if term.data < 0:
            return make_number(-term.data)
        case "mul", (coefficient, *factors) if coefficient.op == "number" and coefficient.data < 0:
            return join_terms(
                "mul", factors if coefficient.data == -1 else [make_number(-coefficient.data), *factors], ONE
            )
    return None


def _match_partial_application(parameters: list[Term], body: Term) -> tuple[Term, ...] | None:
    """Return a function and its first arguments if `body` applies it to those and then to `parameters`, or None."""
    if body.op != "apply" or list(body.args[-len(parameters) :]) != parameters:
        return None
    if match_notion(body) or (is_redex(body) and not body.args[0].data.title):
        return None
    partial = body.args[: -len(parameters)]
    return partial if all(part.symbols.isdisjoint(parameters) for part in partial) else None


def _is_relation_chain(formula: Term) -> bool:
    """Return whether `formula` is a conjunction that can be printed as a chain, such as `0 <= a < 1`."""
    links = formula.args
    if formula.op != "and" or not all(link.op in RELATIONS and link.args[0].sort in SCALARS for link in links):
        return False
    operators = {link.op for link in links}
    is_monotone = operators.isdisjoint(("lt", "le")) or operators.isdisjoint(("gt", "ge"))
    return is_monotone and all(previous.args[-1] is link.args[0] for previous, link in pairwise(links))


@cache
def _find_bar_operators(term: Term) -> frozenset[str]:
    """Return those of `abs` and `norm` that are printed in `term`. A definition is printed by its name."""
    if term.op == "lambda" and term.data.title:
        return frozenset(["norm"] if term.data.title.startswith("#norm_") else [])
    if is_norm_symbol(term):
        return frozenset(["norm"])
    return (_BAR_OPERATORS & {term.op}).union(*map(_find_bar_operators, term.args))
