"""Destructors for the common shapes of terms.

`match_*` returns the named parts, or None for a term of another shape. `get_*` requires its shape or is total, as its
docstring says. `is_*` tests a shape. A body keeps its de Bruijn indices; `binders` replaces them with symbols.
"""

from typing import NamedTuple

from checker.kernel.operators import BIG_OPERATORS, EXPECTATIONS, RELATIONS
from checker.kernel.sorts import SCALARS, Sort
from checker.kernel.terms import Term

QUANTIFIERS = ("forall", "exists")


class Application(NamedTuple):
    function: Term
    arguments: tuple[Term, ...]


class Relation(NamedTuple):
    operator: str
    left: Term
    right: Term


class BigOperator(NamedTuple):
    """A sum, product, minimum or maximum of the lambda `function` over `lower..upper`."""

    operator: str
    lower: Term
    upper: Term
    function: Term

    @property
    def body(self) -> Term:
        return self.function.args[0]


class Quantifier(NamedTuple):
    """`forall` or `exists` over the one parameter of the lambda `function`."""

    operator: str
    function: Term

    @property
    def sort(self) -> Sort:
        sort: Sort = self.function.data.sorts[0]
        return sort

    @property
    def name(self) -> str:
        """The name of the bound variable; empty in a normal form."""
        names: tuple[str, ...] = self.function.data.names
        return names[0] if names else ""

    @property
    def body(self) -> Term:
        return self.function.args[0]

    @property
    def guards(self) -> list[Term]:
        return get_guards(self.body, self.operator == "forall")


def match_application(term: Term) -> Application | None:
    """Return the function and the arguments of `term`, or None if it is not an application."""
    return Application(term.args[0], term.args[1:]) if term.op == "apply" else None


def match_relation(term: Term) -> Relation | None:
    """Return the operator and the two sides of `term`, or None if it is not a comparison."""
    return Relation(term.op, *term.args) if term.op in RELATIONS else None


def match_big_operator(term: Term) -> BigOperator | None:
    """Return the parts of `term`, or None if it is not a sum, product, minimum or maximum over a range."""
    return BigOperator(term.op, *term.args) if term.op in BIG_OPERATORS else None


def match_quantifier(term: Term) -> Quantifier | None:
    """Return the parts of `term`, or None if it is not a quantified formula."""
    return Quantifier(term.op, term.args[0]) if term.op in QUANTIFIERS else None


def is_scalar(sort: Sort) -> bool:
    """Return whether `sort` is `real` or `int`."""
    return sort in SCALARS


def is_redex(term: Term) -> bool:
    """Return whether `term` applies a lambda, as the use of a definition does."""
    return term.op == "apply" and term.args[0].op == "lambda"


def is_symbol_application(term: Term) -> bool:
    """Return whether `term` applies a declared function."""
    return term.op == "apply" and term.args[0].op == "symbol"


def get_head(term: Term) -> Term:
    """Return the function that `term` applies, or `term` itself if it is not an application."""
    return term.args[0] if term.op == "apply" else term


def get_lambda(binder: Term) -> Term:
    """Return the lambda of `binder`, which is a quantifier, a big operator, an expectation, or a lambda itself."""
    if binder.op == "lambda":
        return binder
    if binder.op in (*QUANTIFIERS, *BIG_OPERATORS, *EXPECTATIONS):
        return binder.args[-1]
    raise ValueError(f"expected a lambda, a quantifier or a big operator, got `{binder.op}`")


def get_body(binder: Term) -> Term:
    """Return the body of `binder` (see `get_lambda`), in which the last parameter is de Bruijn index 0."""
    return get_lambda(binder).args[0]


def get_bound_sort(binder: Term) -> Sort:
    """Return the sort of the first parameter of `binder` (see `get_lambda`)."""
    sort: Sort = get_lambda(binder).data.sorts[0]
    return sort


def get_operands(term: Term, operator: str) -> tuple[Term, ...]:
    """Return the arguments of `term` if it has the variadic `operator`, and otherwise `term` as the one operand."""
    return term.args if term.op == operator else (term,)


def get_conjuncts(formula: Term) -> tuple[Term, ...]:
    """Return the direct conjuncts of `formula`; nested conjunctions are not flattened."""
    return get_operands(formula, "and")


def get_disjuncts(formula: Term) -> tuple[Term, ...]:
    """Return the direct disjuncts of `formula`; nested disjunctions are not flattened."""
    return get_operands(formula, "or")


def flatten_operands(term: Term, operator: str) -> list[Term]:
    """Return the operands of `term` from left to right, with nested uses of `operator` flattened."""
    if term.op != operator:
        return [term]
    return [operand for argument in term.args for operand in flatten_operands(argument, operator)]


def split_implication(formula: Term) -> tuple[list[Term], Term]:
    """Return the premises and the conclusion of `formula`, read as p1 => (p2 => ... conclusion)."""
    premises = []
    while formula.op == "implies":
        premise, formula = formula.args
        premises.append(premise)
    return premises, formula


def get_final_conclusion(formula: Term) -> Term:
    """Return `formula` without its leading `forall`s and premises. The result may have loose de Bruijn indices."""
    while formula.op in ("forall", "implies"):
        formula = get_body(formula) if formula.op == "forall" else formula.args[1]
    return formula


def get_guards(body: Term, is_universal: bool) -> list[Term]:
    """Return formulas whose failure makes `body` true (if `is_universal`) or false (otherwise)."""
    if not is_universal:
        return flatten_operands(body, "and")
    premises, _ = split_implication(body)
    return [guard for premise in premises for guard in flatten_operands(premise, "and")]
