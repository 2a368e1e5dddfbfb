"""Model queries: what a witness must satisfy, and the check that it does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from checker.evaluate import scalars
from checker.evaluate.derivatives import try_unfolding
from checker.evaluate.evaluator import Evaluator, Value
from checker.evaluate.reals import UndecidedError
from checker.evaluate.scalars import Truth
from checker.evaluate.witness import InvalidWitnessError, Witness
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import SizeLimitError
from checker.kernel.polynomials import get_term_key
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.terms import FALSE, TRUE, Term, apply_lambda, join_terms, make_op, quantify_symbols
from checker.kernel.work_limit import limit_work
from checker.logic.binders import open_binder
from checker.logic.destructors import get_conjuncts, get_lambda, is_redex
from checker.logic.traversal import has_operator
from checker.theories.names import strip_suffix
from checker.theories.notions import match_notion

MAX_OPENED_SUBTERMS = 2000  # the number of subterms that `open_universals` visits
_UNOPENED_NOTIONS = ("measurable", "independent", "uniform")  # a table of the outcomes shows where they fail


class UndefinedError(Exception):
    """A term has no value, because its side condition `condition` fails."""

    def __init__(self, condition: Term) -> None:
        super().__init__(condition)
        self.condition = condition


@dataclass(frozen=True)
class ModelQuery:
    """Asks for values of `symbols` that satisfy `assumptions` and make `claim` false or undefined.

    The default claim, false, asks for an example. If `claim` is `assumed`, only its side conditions can fail.
    """

    symbols: tuple[Term, ...]
    assumptions: tuple[Term, ...]
    claim: Term = FALSE
    assumed: bool = False
    obligation: Obligation | None = field(default=None, compare=False, repr=False)

    def get_conditions(self, formula: Term) -> tuple[Term, ...]:
        """Returns the side conditions that `formula` has in the module of `obligation`."""
        return get_side_conditions(formula, self.obligation is not None and self.obligation.module.strict_powers)


def make_model_query(obligation: Obligation) -> ModelQuery:
    """Returns the query for a counterexample to `obligation`.

    It has every assumption and hypothesis in scope, and those symbols of an `obtain` on which something depends.
    """
    assumptions = [
        _get_effective_assumption(obligation, fact)
        for fact in obligation.facts
        if fact.kind in ("assumption", "sort", "hypothesis") and obligation not in fact.dependencies
    ]
    used_symbols = set(obligation.formula.symbols).union(*[assumption.symbols for assumption in assumptions])
    symbols: list[Term] = []
    for binding in reversed(obligation.bindings):
        if binding.existence:
            if used_symbols.isdisjoint(binding.symbols):
                continue
            assumptions.append(binding.formula)
            used_symbols |= binding.formula.symbols
        symbols += reversed(binding.symbols)
    return ModelQuery(tuple(symbols[::-1]), tuple(assumptions), obligation.formula, not obligation.is_step, obligation)


def _get_effective_assumption(obligation: Obligation, fact: Fact) -> Term:
    """Returns what `fact` says at `obligation`: an assumption that follows it applies only where it is defined."""
    if any(dependency.index > obligation.index for dependency in fact.dependencies):
        side_conditions = get_side_conditions(fact.formula, obligation.module.strict_powers)
        return make_op("implies", join_terms("and", side_conditions, TRUE), fact.formula)
    return fact.formula


@cache
def open_universals(formula: Term) -> tuple[tuple[Term, ...], Term]:
    """Returns fresh symbols for the universal quantifiers of `formula`, and its instance at them, which it implies.

    Witnesses in certificates give values to these symbols, so their names are part of the format.
    """
    symbols: list[Term] = []
    budget = iter(range(MAX_OPENED_SUBTERMS))

    def open_subformula(subformula: Term, is_positive: bool) -> Term:
        if next(budget, None) is None:
            return subformula
        if subformula.op == ("forall" if is_positive else "exists"):
            names = get_lambda(subformula).data.names
            stem = strip_suffix(names[0]) if names and names[0] else "i"
            variable, body = open_binder(subformula, f"{stem}#at{len(symbols)}")
            symbols.append(variable)
            return open_subformula(body, is_positive)
        if (notion := match_notion(subformula)) and notion.name in _UNOPENED_NOTIONS:
            return subformula
        if is_redex(subformula):  # a definition is unfolded only if it contains such a quantifier
            symbol_count = len(symbols)
            body = open_subformula(apply_lambda(*subformula.args), is_positive)
            return body if len(symbols) > symbol_count else subformula
        if subformula.op in ("and", "or", "not", "implies"):
            first, *rest = subformula.args
            negates_first = subformula.op in ("not", "implies")
            first = open_subformula(first, is_positive != negates_first)
            return make_op(subformula.op, first, *[open_subformula(operand, is_positive) for operand in rest])
        return subformula

    instance = open_subformula(formula, True)
    return tuple(symbols), instance


def get_target_formula(query: ModelQuery, condition: int | None) -> Term:
    """Returns what a witness for `query` must falsify: the claim, or its side condition at the index `condition`."""
    if condition is None and not query.assumed:
        return query.claim
    side_conditions = query.get_conditions(query.claim)
    if condition is None or condition >= len(side_conditions):
        raise InvalidWitnessError(f"expected a side condition index below {len(side_conditions)}, got {condition}")
    return side_conditions[condition]


def _run_with_work_limit[T](job: Callable[[], T]) -> T:
    """Returns `job()`, whose polynomial arithmetic shares one budget. Raises `UndecidedError` past any limit."""
    try:
        return limit_work(job)()
    except (SizeLimitError, RecursionError) as error:
        raise UndecidedError("a value is too large") from error


def confirm_witness(query: ModelQuery, witness: Witness, evaluator: Evaluator | None = None) -> tuple[Term, ...]:
    """Returns the closed formulas, over numbers alone, that must still be proved: most often there are none.

    Once they are, `witness` makes every assumption of `query` defined and true, and its claim false or undefined.
    Raises `InvalidWitnessError` if it does not, and `UndecidedError` if that cannot be computed.
    `evaluator` is one for `witness` that the caller keeps.
    """
    return _run_with_work_limit(lambda: _check_witness(query, witness, evaluator or Evaluator(witness)))


def _check_witness(query: ModelQuery, witness: Witness, evaluator: Evaluator) -> tuple[Term, ...]:
    """Implements `confirm_witness`, without the work limit."""
    remaining: list[Term] = []

    def require_truth(truth: Truth, message: str) -> None:
        if truth is False:
            raise InvalidWitnessError(message)
        if isinstance(truth, Term):
            for part in get_conjuncts(truth):
                remaining.append(quantify_symbols("forall", sorted(part.symbols, key=get_term_key), part))

    def require_defined(formula: Term, message: str) -> None:
        for condition in query.get_conditions(formula):
            require_truth(evaluator.compute_value(make_sufficient_condition(condition)), message)

    variables, instance = open_universals(get_target_formula(query, witness.condition))
    for name in (*query.symbols, *variables):
        if name not in witness.values:
            raise InvalidWitnessError(f"`{name}` has no value")
    for ordinal, assumption in enumerate(query.assumptions, 1):
        require_defined(assumption, f"assumption {ordinal} is not defined at these values")
        require_truth(evaluator.compute_value(assumption), f"assumption {ordinal} is false at these values")
    if witness.condition is None or has_operator(instance, "derivative"):
        require_defined(instance, "the claim is not defined at these values")
    require_truth(scalars.negate_truth(evaluator.compute_value(instance)), "the claim holds at these values")
    return tuple(dict.fromkeys(remaining))


@cache
def make_sufficient_condition(condition: Term) -> Term:
    """Returns the side `condition` with `differentiable` unfolded: only then is the value of a derivative right."""
    return try_unfolding(condition) if has_operator(condition, "differentiable") else condition


def evaluate_term(term: Term, values: Witness | Evaluator) -> Value:
    """Returns the value of `term` under `values`: a number, a tuple (of tuples, for a matrix) or a bool.

    Raises `UndefinedError` or `UndecidedError`. One `Evaluator` as `values` shares its cache among many terms.
    """
    evaluator = Evaluator(values) if isinstance(values, Witness) else values

    def compute_defined_value() -> Value:
        for condition in get_side_conditions(term):
            if not _compute_concrete_value(evaluator, condition):
                raise UndefinedError(condition)
        return _compute_concrete_value(evaluator, term)

    return _run_with_work_limit(compute_defined_value)


def _compute_concrete_value(evaluator: Evaluator, term: Term) -> Value:
    """Returns the value of `term` in `evaluator`. Raises `UndecidedError` if it is symbolic."""
    value = evaluator.compute_value(term)
    if any(isinstance(entry, Term) for entry in scalars.get_entries(value)):
        raise UndecidedError("a quantifier with no finite range remains")
    return value
