"""Symbolic differentiation, for the operator `derivative` and the axiom `mean_value`. See docs/trust.md."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from checker.kernel.errors import RuleError
from checker.kernel.operators import LINEAR_BINDERS, RELATIONS, is_natural_literal
from checker.kernel.sorts import INT, REAL, SCALARS, Sort, get_spaces, is_vector, make_vector_sort
from checker.kernel.terms import (
    INDEX,
    ONE,
    TRUE,
    ZERO,
    Term,
    apply_lambda,
    join_terms,
    make_between,
    make_bound_variable,
    make_identity,
    make_lambda,
    make_op,
    make_symbol,
    make_term,
    make_zero,
    quantify_symbols,
    shift_indices,
    substitute_symbols,
)

VARIABLE = make_bound_variable(0, REAL)
_CONTINUOUS_OPERATORS = ("add", "neg", "mul", "abs", "min", "max", "norm")


class Derivative(NamedTuple):
    """Where all `conditions` hold, a term is differentiable with the derivative `value`."""

    value: Term
    conditions: tuple[Term, ...]


def differentiate_term(term: Term) -> Derivative:
    """Returns the derivative in `VARIABLE` of `term`, which has no other loose index, for the axiom `mean_value`."""
    variable = _make_fresh_symbol(term.symbols, REAL)
    differentiator = _Differentiator(variable, (), lambda subterm: subterm, has_integer_powers=False)
    slope, conditions = differentiator.differentiate(apply_lambda(make_lambda(term, REAL), variable))
    value, *formulas = [substitute_symbols(part, {variable: VARIABLE}) for part in (slope, *conditions)]
    return Derivative(value, tuple(formulas))


def unfold_notation(term: Term, normalize: Callable[[Term], Term], allows_ties: bool = True) -> Term:
    """Returns what the `derivative`, `differentiable` or `tangent` `term` stands for. `normalize` is the normal form.

    Without `allows_ties`, the conditions of `differentiable` also hold near each point where they hold.
    """
    function, *_, point = term.args
    if term.op == "tangent":
        return function(point)
    variable = _make_fresh_symbol(term.symbols, function.data.sorts[0])
    spaces = enumerate(get_spaces(variable.sort), 1)
    directions = tuple(
        _make_fresh_symbol(term.symbols, make_vector_sort(space), f"#h{index}") for index, space in spaces
    )
    result, conditions = _Differentiator(variable, directions, normalize, allows_ties).differentiate(function(variable))
    if term.op == "differentiable":
        result = join_terms("and", conditions, TRUE)
    else:
        for direction in directions:
            result = normalize(result)
            if direction not in result.symbols:
                return make_zero(term.sort)
            result = _get_coefficient(result, direction)
    return substitute_symbols(result, {variable: point})


def make_inverse_equations(matrix: Term, candidate: Term) -> Term:
    """Returns that `candidate` is a left and a right inverse of the square `matrix`."""
    identity = make_identity(get_spaces(matrix.sort)[0])
    return make_op("and", make_op("eq", matrix * candidate, identity), make_op("eq", candidate * matrix, identity))


def multiply_slope(slope: Term, increment: Term) -> Term:
    """Returns the linear change that the derivative or gradient `slope` gives to `increment`."""
    return make_op("inner" if is_vector(slope.sort) else "mul", slope, increment)


def _make_fresh_symbol(symbols: frozenset[Term], sort: Sort, name: str = "#x") -> Term:
    """Returns a symbol of `sort`, whose name starts with `name`, that is not in `symbols`."""
    symbol = make_symbol(name, sort)
    return _make_fresh_symbol(symbols, sort, f"{name}'") if symbol in symbols else symbol


def _get_coefficient(term: Term, direction: Term) -> Term:
    """Returns the g with `term` = <g, `direction`>, or g `direction` if it is a vector. `term` is normal."""
    if term is direction:
        return make_identity(*get_spaces(direction.sort))
    if term.op == "add":
        return make_op("add", *[_get_coefficient(summand, direction) for summand in term.args])
    if term.op in (*LINEAR_BINDERS, "lambda"):
        return make_term(term.op, (*term.args[:-1], _get_coefficient(term.args[-1], direction)), term.data)
    [linear] = [factor for factor in term.args if direction in factor.symbols]
    others, coefficient = [factor for factor in term.args if factor is not linear], _get_coefficient(linear, direction)
    if term.op == "inner":
        return make_op("transpose", coefficient) * others[0]
    if linear.sort in SCALARS and is_vector(term.sort):
        return make_op("outer", join_terms("mul", others, ONE), coefficient)
    return make_op("mul", *others, coefficient)


def _rewrite_as_conditional(term: Term) -> Term:
    """Returns `term` as an `if`, if it is `mask`, `abs`, `min` or `max`, and otherwise unchanged."""
    if term.op == "mask":
        return make_op("if", *term.args, make_zero(term.sort))
    if term.op not in ("abs", "min", "max"):
        return term
    left, right = (*term.args, -term.args[0])[:2]
    return make_op("if", make_op("le" if term.op == "min" else "ge", left, right), left, right)


@dataclass
class _Differentiator:
    """Differentiates in the symbol `variable`: along 1, the one vector in `directions`, or the outer product of two.

    Without `has_integer_powers`, every exponent but a literal is taken as real.
    """

    variable: Term
    directions: tuple[Term, ...]
    normalize: Callable[[Term], Term]
    allows_ties: bool = True
    has_integer_powers: bool = True
    _results: dict[Term, Derivative] = field(default_factory=dict, init=False)

    def differentiate(self, term: Term) -> Derivative:
        """Returns the derivative of the value `term`. Raises `RuleError` if an operator has no rule."""
        if self.variable not in term.symbols:
            return Derivative(make_zero(term.sort), ())
        if term not in self._results:
            value, conditions = self._apply_rule(_rewrite_as_conditional(term))
            self._results[term] = Derivative(value, tuple(dict.fromkeys(conditions)))
        return self._results[term]

    def _apply_rule(self, term: Term) -> Derivative:
        """Returns the derivative of `term` by the rule of its operator."""
        match term.op, term.args:
            case "symbol", _:
                return Derivative(join_terms("outer", self.directions, ONE), ())
            case "apply", (function, *arguments) if function.op == "lambda":
                return self.differentiate(apply_lambda(function, *arguments))
            case "require", (_, value):
                return self.differentiate(value)
            case "if", (test, if_true, if_false):
                return self._differentiate_conditional(test, if_true, if_false)
            case "pow", (base, power) if base.op == "norm" and is_natural_literal(power) and power.data % 2 == 0:
                return self.differentiate(make_op("pow", make_op("inner", *base.args * 2), power.data // 2))
            case "pow", (base, exponent) if base.op == "apply" and base.args[0].op == "lambda":
                return self.differentiate(make_op("pow", apply_lambda(*base.args), exponent))
            case "pow", (base, exponent) if (cases := _rewrite_as_conditional(base)).op == "if":
                test, *branches = cases.args
                return self._differentiate_conditional(test, *[make_op("pow", branch, exponent) for branch in branches])
            case "sum" | "prod", (lower, upper, function) if self.variable not in lower.symbols | upper.symbols:
                slope, conditions = self.differentiate(function.args[0])
                lower, upper = shift_indices(lower, 1), shift_indices(upper, 1)
                if term.op == "prod":
                    is_omitted = make_op("eq", INDEX, make_bound_variable(1, INT))
                    factor = make_op("if", is_omitted, 1, shift_indices(function, 1).args[0])
                    slope *= make_op("prod", lower, upper, make_lambda(factor, INT))
                guarded = [make_op("implies", make_between(lower, INDEX, upper), formula) for formula in conditions]
                conditions = tuple(make_op("forall", make_lambda(formula, INT)) for formula in guarded)
                return Derivative(make_op("sum", *term.args[:2], make_lambda(slope, INT)), conditions)
            case "tangent", (function, derivative, point) if self.variable not in function.symbols | derivative.symbols:
                slope, conditions = self.differentiate(point)
                is_differentiable = make_op("has_derivative", function, derivative)
                return Derivative(multiply_slope(derivative(point), slope), (*conditions, is_differentiable))
            case "derivative", (function, point):  # the inner derivative must exist near the point, too
                nearby = replace(self, allows_ties=False).differentiate(function(point)).conditions
                exists = unfold_notation(make_op("differentiable", function, point), self.normalize, allows_ties=False)
                slope, conditions = self.differentiate(unfold_notation(term, self.normalize))
                return Derivative(slope, (exists, *nearby, *conditions))
        slope, conditions = self._apply_chain_rule(term, lambda index: self.differentiate(term.args[index]).value)
        operand_conditions = [formula for operand in term.args for formula in self.differentiate(operand).conditions]
        return Derivative(slope, (*operand_conditions, *conditions))

    def _apply_chain_rule(self, term: Term, get_slope: Callable[[int], Term]) -> Derivative:
        """Returns the derivative of `term`, where `get_slope(index)` is that of its operand at `index`."""
        match term.op, term.args:
            case "add" | "neg" | "transpose", operands:
                return Derivative(make_op(term.op, *map(get_slope, range(len(operands)))), ())
            case "mul", factors:
                product, slope = ONE, ZERO
                for index, factor in enumerate(factors):
                    product, slope = product * factor, slope * factor + product * get_slope(index)
                return Derivative(slope, ())
            case "inner" | "outer", (left, right):
                return Derivative(make_op(term.op, get_slope(0), right) + make_op(term.op, left, get_slope(1)), ())
            case "div", (_, divisor):
                return Derivative((get_slope(0) - term * get_slope(1)) / divisor, (make_op("ne", divisor, 0),))
            case "pow", (base, exponent) if is_natural_literal(exponent):
                return Derivative(exponent * make_op("pow", base, max(exponent.data - 1, 0)) * get_slope(0), ())
            case "pow", (base, exponent) if self.has_integer_powers and exponent.sort == INT and get_slope(1) is ZERO:
                has_no_pole = make_op("or", make_op("ge", exponent, 0), make_op("ne", base, 0))
                return Derivative(exponent * make_op("pow", base, exponent - 1) * get_slope(0), (has_no_pole,))
            case "pow", (base, exponent):
                slope = get_slope(1) * make_op("log", base) + exponent * get_slope(0) / base
                return Derivative(term * slope, (make_op("gt", base, 0),))
            case "exp", _:
                return Derivative(term * get_slope(0), ())
            case "log", (operand,):
                return Derivative(get_slope(0) / operand, (make_op("gt", operand, 0),))
            case "sqrt", (operand,):
                return Derivative(get_slope(0) / (term * 2), (make_op("gt", operand, 0),))
            case "norm", (vector,):
                return Derivative(make_op("inner", vector, get_slope(0)) / term, (make_op("ne", term, 0),))
            case "inverse", (matrix,):
                return Derivative(-(term * get_slope(0) * term), (make_inverse_equations(matrix, term),))
        raise RuleError("derivative", "an operator with a differentiation rule", term.op)

    def _differentiate_conditional(self, test: Term, if_true: Term, if_false: Term) -> Derivative:
        """Returns the derivative of an `if`. Its `test` is constant near the point, or its branches are tangent."""
        cases = [(test, self.differentiate(if_true)), (make_op("not", test), self.differentiate(if_false))]
        slope = make_op("add", *[make_op("if", guard, 1, 0) * branch.value for guard, branch in cases])
        conditions = [make_op("implies", guard, formula) for guard, branch in cases for formula in branch.conditions]
        stability = self._state_stability(test)
        if not stability or not self.allows_ties:
            return Derivative(slope, (*stability, *conditions))
        (_, left), (_, right) = cases
        have_one_slope = quantify_symbols("forall", self.directions, make_op("eq", left.value, right.value))
        have_one_value = make_op("eq", if_true, if_false)
        are_tangent = make_op("and", have_one_value, have_one_slope, *left.conditions, *right.conditions)
        return Derivative(slope, (make_op("or", join_terms("and", [*stability, *conditions], TRUE), are_tangent),))

    def _state_stability(self, term: Term) -> list[Term]:
        """Returns formulas under which `term` is continuous at the point; a formula is then constant near it."""
        if self.variable not in term.symbols:
            return []
        if term.op not in ("not", "and", "or", *RELATIONS, *_CONTINUOUS_OPERATORS):
            return list(self.differentiate(term).conditions)
        formulas = [formula for operand in term.args for formula in self._state_stability(operand)]
        return [*formulas, make_op("ne", *term.args)] if term.op in RELATIONS else formulas
