"""What the procedures of this package may use: schemas, signs for their guards, and library lemmas."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import Proof, assume_formula
from checker.kernel.sorts import INT, OUTCOME_SORT, Sort
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts, get_head, is_symbol_application
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import get_divisor
from checker.prove.core.context import ProverContext, Task
from checker.prove.core.derived_rules import TRUE_PROOF, discharge_premises, refute_by_negation, refute_existential
from checker.prove.core.formulas import is_scalar_literal
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.core.signs import SignSolver
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.theories.probability.equations import add_equations, reverse_equation
from checker.prove.theories.probability.schemas import (
    Binding,
    Schema,
    bind_arguments,
    find_bindings,
    get_random_applications,
    get_random_symbols,
    make_schemas,
)

_INSTANCE_WORK = 2


@dataclass(frozen=True)
class Knowledge:
    """The facts that hold at one point of a proof. `results` caches what follows from them, and what does not."""

    context: ProverContext
    signs: SignSolver
    prove_sign: Callable[[Term], Proof | None]  # of an atom, by the theories
    schemas: tuple[Schema, ...]
    results: dict[tuple[object, ...], Proof | None] = field(default_factory=dict)
    local_symbols: frozenset[Term] = frozenset()  # those that the facts mention, beyond the declared ones
    goal_indices: frozenset[Term] = frozenset()

    def add_facts(self, facts: Iterable[Proof]) -> Knowledge:
        """Returns this knowledge with `facts`."""
        signs, schemas, symbols = self.signs.copy(self.prove_sign), self.schemas, self.local_symbols
        for fact in facts:
            signs.add_fact(fact)
            schemas, symbols = (*make_schemas(fact), *schemas), symbols | fact.conclusion.symbols
        signs.invalidate_failures()
        proved: dict[tuple[object, ...], Proof | None] = {key: result for key, result in self.results.items() if result}
        return replace(self, signs=signs, schemas=schemas, results=proved, local_symbols=symbols)

    def find_bounds(self, term: Term, outcome: Term) -> list[Proof]:
        """Returns the almost sure bounds, at `outcome`, on the random values in `term`."""
        targets = [target for target in get_random_applications(term) if not target.loose]
        symbols, bounds = get_random_symbols(term), []
        for schema in self.schemas:
            is_comparison = len(schema.outcomes) == 1 and is_scalar_literal(schema.conclusion, "ge", "gt", "ne")
            if (
                is_comparison
                and get_random_symbols(schema.conclusion) <= symbols
                and is_parameter_bound(schema.conclusion)
            ):
                patterns = get_random_applications(schema.conclusion)
                for binding in find_bindings(patterns, targets, schema.variables, {schema.outcomes[0]: outcome}):
                    bounds.append(self.instantiate_schema(schema, binding))
        return list(filter(None, bounds))

    def cancel_inverses(self, term: Term) -> Proof:
        """Returns the equation of `term` with its form after cancelling the divisors that bounds keep from 0."""
        divisors = [get_divisor(atom) for atom in get_atoms(expand_term(term)) if atom.op == "div"]
        targets = [target for divisor in divisors for target in find_subterms(divisor, "apply") if not target.loose]
        bounds = [
            self.instantiate_schema(schema, binding)
            for schema in (self.schemas if targets else ())
            if schema.conclusion.op in ("gt", "ne") and is_parameter_bound(schema.conclusion)
            for binding in find_bindings(list(find_subterms(schema.conclusion, "apply")), targets, schema.variables, {})
        ]
        if not any(bounds):
            return TRUE_PROOF
        rewriter = Rewriter(self.add_facts(filter(None, bounds)).signs, EliminationMode.MONOMIALS)
        return reverse_equation(add_equations(rewriter.get_reduction_multiples(expand_term(term))))

    def get_signs(self, term: Term, outcome: Term) -> SignSolver:
        """Returns a sign solver that also has the bounds of `find_bounds`."""
        return self.add_facts(self.find_bounds(term, outcome)).signs

    def make_symbol(self, sort: Sort, *terms: Term) -> Term:
        """Returns a symbol of `sort` that is fresh for these facts and for `terms`. Its name is reproducible."""
        count = 0
        while (symbol := make_symbol(f"{'k' if sort == INT else 'w'}#{count}''", sort)) in self.local_symbols or any(
            symbol in term.symbols for term in terms
        ):
            count += 1
        return symbol

    def enter_range(self, lower: Term, upper: Term, *terms: Term) -> tuple[Term, Knowledge]:
        """Returns an index that is fresh for `terms`, and this knowledge with `lower` <= index <= `upper`."""
        index = self.make_symbol(INT, lower, upper, *terms)
        bounds = [make_op("le", lower, index), make_op("le", index, upper)]
        return index, self.add_facts(map(assume_formula, bounds))

    def get_cached(self, key: tuple[object, ...], prove: Callable[[], Proof | None]) -> Proof | None:
        """Returns `prove()`, once for each `key`. A recursive query for the same `key` returns None."""
        if key not in self.results:
            self.results[key] = None
            try:
                self.results[key] = prove()
            except BaseException:  # an exhausted budget is no failure of the query
                del self.results[key]
                raise
        return self.results[key]

    def instantiate_schema(self, schema: Schema, binding: Binding) -> Proof | None:
        """Returns the conclusion of `schema` under `binding`, if signs refute its guards."""
        self.context.budget.spend(_INSTANCE_WORK)
        return schema.instantiate(binding, self.signs.refute_formula)

    def find_definitions(self, value: Term) -> Iterator[tuple[Term, Proof]]:
        """Yields each term that an almost sure equality gives for the application `value`, with their equation."""
        for schema in self.schemas:
            for pattern in get_defined_values(schema):
                binding = bind_arguments(pattern, value, schema.variables, {})
                instance = binding is not None and self.instantiate_schema(schema, binding)
                if instance and (coefficient := expand_term(instance.conclusion.args[0]).get((value,))) in (1, -1):
                    equation = add_equations([(instance, coefficient)])
                    yield normalize_term(value - equation.conclusion.args[0]), equation

    def apply_range_lemma(
        self, name: str, limits: tuple[Term, ...], index: Term, termwise: Proof, *terms: Term
    ) -> Proof | None:
        """Returns the conclusion of the lemma `name` for the range `limits` and `terms` as functions of `index`.

        A premise is about every index, and `termwise` proves it at `index`. Returns None without the lemma.
        """
        lemma = self.context.cite_lemma(name, *limits, *(abstract_symbols([index], term) for term in terms))

        def refute_premise(violation: Term) -> Proof | None:
            if violation.op != "exists":
                return self.signs.refute_formula(violation)
            literal = get_conjuncts(normalize_term(instantiate_binder(violation, index)))[-1]
            if negate_formula(literal) is not termwise.conclusion:
                return None
            return refute_existential(violation, index, refute_by_negation(literal, termwise))

        conclusion = lemma and discharge_premises(lemma, refute_premise)
        is_general = conclusion and not any(index in hypothesis.symbols for hypothesis in conclusion.hypotheses)
        return conclusion if conclusion and is_general and conclusion.conclusion.op == "eq" else None


@cache
def get_defined_values(schema: Schema) -> tuple[Term, ...]:
    """Returns the applications of random values that `schema` may define. Those of its left side come first."""
    if schema.conclusion.op != "eq" or len(schema.outcomes) != 1:
        return ()
    polynomial = expand_term(schema.conclusion.args[0])
    values = [
        monomial[0]
        for monomial, coefficient in polynomial.items()
        if coefficient in (1, -1) and len(monomial) == 1
        if is_symbol_application(monomial[0]) and monomial[0].args[-1].sort == OUTCOME_SORT
    ]
    left = [value for value in values if polynomial[value,] == 1]
    iterates = [value for value in left if any(_has_other_application(atom, value) for atom in schema.conclusion.args)]
    latest = [value for value in iterates if not any(_is_later_term(other, value) for other in iterates)]
    return tuple(latest or left or values[:1])


def _is_later_term(term: Term, other: Term) -> bool:
    """Returns whether the applications `term` and `other` are of one sequence, and `term` has a greater index."""
    pairs = zip(term.args, other.args, strict=True) if get_head(term) is get_head(other) else ()
    return any(left.sort == right.sort == INT and (get_constant_offset(left, right) or 0) > 0 for left, right in pairs)


def _has_other_application(term: Term, value: Term) -> bool:
    """Returns whether `term` applies the function of `value` to other arguments."""
    if term is value or get_head(value) not in term.symbols:
        return False
    return get_head(term) is get_head(value) or any(_has_other_application(part, value) for part in term.args)


def has_fixed_symbols(task: Task, term: Term) -> bool:
    """Returns whether the axiom `null_set` admits `term`: each symbol is an integer, or is declared by no `obtain`."""
    declared: set[Term] = set()
    obtained: set[Term] = set()
    for fact in task.facts:
        (obtained if fact.kind == "witness" else declared).update(fact.formula.symbols - declared - obtained)
    declared |= task.formula.symbols - obtained
    return all(symbol.sort == INT or symbol in declared for symbol in term.symbols)
