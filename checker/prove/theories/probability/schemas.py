"""Facts about random values as *schemas*: variables, guards and one conclusion, instantiated by matching."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice, product

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, Arrow, is_subsort, is_vector
from checker.kernel.terms import FALSE, Term, iter_subterms, make_op, make_symbol, quantify_symbols, substitute_symbols
from checker.logic.destructors import get_bound_sort, get_disjuncts, get_head, is_symbol_application
from checker.logic.traversal import find_subterms
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import assume_premises, generalize_proof, prove_implication, split_conjunction
from checker.prove.core.formulas import get_quantifier_range, match_linear
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.quantifiers.triggers import solve_linear
from checker.prove.theories.probability.equations import remove_disjuncts

type Binding = dict[Term, Term]

RANDOM_REAL = Arrow((OUTCOME_SORT,), REAL)
_MAX_COMPLETIONS = 6


@dataclass(frozen=True, eq=False)
class Schema:
    """For all `variables`, one of `guards` or the conclusion of `body` holds. `body` assumes that no guard does."""

    variables: tuple[Term, ...]
    guards: tuple[Term, ...]
    body: Proof

    @property
    def conclusion(self) -> Term:
        return self.body.conclusion

    @cached_property
    def outcomes(self) -> tuple[Term, ...]:
        return tuple(variable for variable in self.variables if variable.sort == OUTCOME_SORT)

    @cached_property
    def _prenex_proof(self) -> Proof:
        proof = prove_implication(list(map(negate_formula, self.guards)), self.body) if self.guards else self.body
        for variable in reversed(self.variables):
            proof = generalize_proof(variable, proof)
        return proof

    def get_range(self, variable: Term) -> tuple[Term | None, Term | None]:
        """Returns the least and the greatest value that the guards admit for the integer `variable`, or None."""
        clause = normalize_term(
            quantify_symbols("forall", [variable], make_op("or", *self.guards, self.conclusion, FALSE))
        )
        return get_quantifier_range(clause) if clause.op == "forall" else (None, None)

    def instantiate(self, binding: Binding, refute_guard: Callable[[Term], Proof | None]) -> Proof | None:
        """Returns the conclusion under `binding`, or None if that is incomplete or `refute_guard` fails on a guard."""
        if not all(variable in binding for variable in self.variables):
            return None
        refutations = {}
        for guard in self.guards:
            for disjunct in get_disjuncts(substitute_normal(guard, binding)):
                if not (refutation := refute_guard(disjunct)):
                    return None
                refutations[disjunct] = refutation
        proof = self._prenex_proof
        for variable in self.variables:
            if proof.conclusion.op != "forall":
                return None
            proof = instantiate_cached(proof, binding[variable])
        proof = remove_disjuncts(proof, refutations)
        return proof if proof.conclusion.op == self.conclusion.op else None


def substitute_normal(term: Term, binding: Binding) -> Term:
    """Returns the normal form of `term` under `binding`."""
    return normalize_term(substitute_symbols(term, binding))


@cache
def has_outcome(term: Term) -> bool:
    """Returns whether `term` has a subterm of the sort of outcomes."""
    return term.sort == OUTCOME_SORT or any(map(has_outcome, term.args))


@lru_cache(maxsize=4096)
def make_schemas(fact: Proof) -> tuple[Schema, ...]:
    """Returns the schemas of `fact` that concern outcomes, or that are quantified bounds.

    The last disjunct of a clause is its conclusion.
    """
    return tuple(_open_fact(fact, (), ()))


def _open_fact(fact: Proof, variables: tuple[Term, ...], guards: tuple[Term, ...]) -> Iterator[Schema]:
    """Yields the schemas of `fact`, which is the body of a formula with these `variables` and `guards`."""
    formula = fact.conclusion
    if not has_outcome(formula) and not ((variables or formula.op == "forall") and is_parameter_bound(formula)):
        return
    if formula.op == "forall":
        variable = make_symbol(f"#variable{len(variables)}", get_bound_sort(formula))
        yield from _open_fact(instantiate_cached(fact, variable), (*variables, variable), guards)
    elif formula.op == "and":
        for part in split_conjunction(fact):
            yield from _open_fact(part, variables, guards)
    elif formula.op == "or":
        yield from _open_fact(assume_premises(fact, formula.args[:-1]), variables, (*guards, *formula.args[:-1]))
    else:
        yield Schema(variables, guards, fact)


@cache
def get_random_applications(term: Term) -> tuple[Term, ...]:
    """Returns the subterms of `term` that apply a symbol to an outcome or to a value that depends on one."""
    return tuple(part for part in iter_subterms(term) if is_symbol_application(part) and has_outcome(part))


@cache
def get_random_symbols(term: Term) -> frozenset[Term]:
    """Returns the random values and sigma-algebras that `term` applies."""
    return frozenset(
        symbol for symbol in term.symbols if isinstance(symbol.sort, Arrow) and OUTCOME_SORT in symbol.sort.parameters
    )


def bind_arguments(pattern: Term, target: Term, variables: Sequence[Term], binding: Binding) -> Binding | None:
    """Returns `binding`, extended so that the closed arguments of the application `pattern` may be those of `target`.

    Returns None if the functions, or two integer arguments, differ. Other arguments are not compared.
    """
    if not is_symbol_application(target) or get_head(pattern) is not get_head(target):
        return None
    binding = dict(binding)
    for argument, value in zip(pattern.args[1:], target.args[1:], strict=True):
        unbound = [variable for variable in variables if variable in argument.symbols and variable not in binding]
        if argument.loose or value.loose:
            is_point = argument.sort == value.sort and (argument.sort == REAL or is_vector(argument.sort))
            for variable in [variable for variable in unbound if is_point and variable.sort == argument.sort]:
                shift = normalize_term(value - substitute_symbols(argument, binding) + variable)  # v + X against c + X
                if not shift.loose and shift.symbols.isdisjoint(variables):
                    binding[variable] = shift
            continue
        if not unbound and argument.sort == INT and substitute_normal(argument, binding) is not normalize_term(value):
            return None
        if unbound == [argument] and is_subsort(value.sort, argument.sort):
            binding[argument] = value
        elif len(unbound) == 1 and unbound[0].sort == INT:
            form = match_linear(substitute_normal(argument, binding), unbound[0])
            if solution := form and solve_linear(form, value, unbound[0]):
                binding[unbound[0]] = solution
    return binding


def find_bindings(
    patterns: Sequence[Term], targets: Sequence[Term], variables: Sequence[Term], binding: Binding
) -> list[Binding]:
    """Returns the distinct extensions of `binding` that match each of `patterns` that can with one of `targets`."""
    bindings = [binding]
    for pattern in patterns:
        extended: list[Binding] = []
        for current in bindings:
            is_open = any(variable in pattern.symbols and variable not in current for variable in variables)
            matches = (bind_arguments(pattern, target, variables, current) for target in targets if is_open)
            extended += [match for match in matches if match is not None] or [current]
        bindings = list({tuple(map(current.get, variables)): current for current in extended}.values())
    return bindings


def collect_indices(applications: Iterable[Term]) -> list[Term]:
    """Returns the distinct closed integer arguments of `applications` that are not random."""
    arguments = (argument for application in applications for argument in application.args[1:])
    return list(
        dict.fromkeys(term for term in arguments if term.sort == INT and not term.loose and not has_outcome(term))
    )


def complete_binding(variables: Sequence[Term], binding: Binding, term: Term) -> Iterator[Binding]:
    """Yields `binding` with values for its unbound integer `variables`: those that `term` tests or uses as indices."""
    unbound = [variable for variable in variables if variable not in binding and variable.sort == INT]
    candidates = [*get_tested_values(term), *collect_indices(find_subterms(term, "apply"))] if unbound else []
    for values in islice(product(dict.fromkeys(candidates), repeat=len(unbound)), _MAX_COMPLETIONS):
        yield binding | dict(zip(unbound, values, strict=True))


def match_index_test(test: Term) -> tuple[Term, Term] | None:
    """Returns (i, j) if the normal formula `test` is i = j, for a random integer i and a j that is not random."""
    if test.op != "eq" or test.args[0].sort != INT:
        return None
    polynomial = expand_term(test.args[0])
    match [monomial for monomial in polynomial if any(map(has_outcome, monomial))]:
        case [(index,)] if polynomial[index,] in (1, -1):
            return index, normalize_term(index - test.args[0] * polynomial[index,])
    return None


@cache
def get_tested_values(term: Term) -> tuple[Term, ...]:
    """Returns each closed j for which `term` has the test i = j of a random integer i."""
    matches = map(match_index_test, find_subterms(term, "eq"))
    return tuple(match[1] for match in matches if match and not match[1].loose)
