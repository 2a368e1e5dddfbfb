"""The rules that evaluate an expectation by the facts: definitions, known means, independence and random indices."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import permutations

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT, OUTCOME_SORT, SCALARS, Arrow, get_spaces, is_matrix, is_vector
from checker.kernel.terms import (
    ONE,
    Term,
    abstract_symbols,
    apply_lambda,
    join_terms,
    make_lambda,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_conjuncts, get_head, is_symbol_application
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom
from checker.logic.traversal import find_subterms, has_operator, replace_subterms
from checker.prove.core.atoms import get_inner_factorizations, get_limits, get_top_level_atoms
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    discharge_premises,
    get_polynomial,
    refute_by_negation,
    refute_existential,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.quantifiers.dimensions import find_basis
from checker.prove.theories.coordinates.conversion import make_rule
from checker.prove.theories.coordinates.simplifier import expand_in_coordinates
from checker.prove.theories.probability.cells import Cell, get_condition
from checker.prove.theories.probability.equations import (
    add_equations,
    chain_equations,
    discharge_conjuncts,
    get_right_side,
    is_rewrite_rule,
    replace_equals,
)
from checker.prove.theories.probability.inner_products import split_product
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.measurability import refute_disagreement
from checker.prove.theories.probability.partitions import prove_equivalence
from checker.prove.theories.probability.rewriting import Rules, rewrite_right_side, rewrite_term
from checker.prove.theories.probability.schemas import (
    RANDOM_REAL,
    Schema,
    bind_arguments,
    collect_indices,
    complete_binding,
    find_bindings,
    get_random_applications,
    get_random_symbols,
    has_outcome,
    match_index_test,
    substitute_normal,
)
from checker.prove.theories.probability.structure import STRUCTURAL_RULES, get_factors

MAX_STATED_MEANS = 4  # expectations in an equality that gives one of them


def unfold_definitions(cell: Cell, mean: Term) -> Proof | None:
    """Replaces the random values of `mean` by the terms that almost sure equalities give for them.

    Without a condition, a recurrence is unfolded only towards the indices of the goal, and not inside a function.
    """
    integrand, replacements = cell.get_integrand(mean), {}
    for value in get_random_applications(integrand):
        if value.loose or value.args[-1] is not cell.member:
            continue
        for definition, equation in cell.knowledge.find_definitions(value):
            earlier = [term for term in get_random_applications(definition) if get_head(term) is get_head(value)]
            is_useful = (
                not earlier
                or cell.pair.relations
                or (
                    value in _get_polynomial_operands(integrand)
                    and cell.knowledge.goal_indices.issuperset(collect_indices(earlier))
                )
            )
            if is_useful and not has_operator(definition, *EXPECTATIONS):
                replacements[value] = (definition, equation)
                break
    return cell.integrate_equation(replace_equals(integrand, replacements)[1]) if replacements else None


def _get_polynomial_operands(term: Term) -> list[Term]:
    """Returns the top-level atoms of `term`, and those of its exponents."""
    atoms = get_top_level_atoms(term)
    return [*atoms, *(operand for atom in atoms if atom.op == "exp" for operand in get_top_level_atoms(atom.args[0]))]


# Known means


@cache
def get_stated_means(schema: Schema) -> tuple[Term, ...]:
    """Returns the expectations in which the conclusion of `schema` is a polynomial."""
    if schema.conclusion.op not in ("eq", "ge", "gt") or len(schema.outcomes) > 1 or _get_test_function(schema):
        return ()
    return tuple(atom for atom in get_atoms(get_polynomial(schema.body)) if atom.op in EXPECTATIONS)


def _get_integrand_symbols(mean: Term) -> frozenset[Term]:
    return get_random_symbols(get_body(mean))


@cache
def _measure_nesting(term: Term) -> int:
    """Returns a measure of the expectations in `term`, in which a conditional one counts twice."""
    own = EXPECTATIONS.index(term.op) + 1 if term.op in EXPECTATIONS else 0
    return own + max(map(_measure_nesting, term.args), default=0)


def substitute_known_mean(cell: Cell, mean: Term) -> Proof | None:
    """Evaluates `mean` by an equality such as E[g | G] = grad f(x), also inside an inner product."""
    for instance in _find_mean_equalities(cell, mean):
        sort = get_left_side(instance.conclusion).sort
        projections = [instance] if sort in SCALARS else []
        if is_vector(sort):
            partners = [partner for partner in _find_partners(cell, mean) if partner.sort == sort]
            projections = [add_equations([(instance, partner)]) for partner in partners]
        elif is_matrix(sort):
            projections = list(_project_matrix_equality(cell, mean, instance))
        for projection in [projection for projection in projections if projection.conclusion.op == "eq"]:
            side = get_left_side(projection.conclusion)
            equation = add_equations([(projection, 1), (rewrite_term(cell.knowledge, side, STRUCTURAL_RULES), -1)])
            if equation.conclusion.op == "eq" and (solution := _solve_for_mean(cell.knowledge, equation, mean)):
                return solution
    return None


def _project_matrix_equality(cell: Cell, mean: Term, equality: Proof) -> Iterator[Proof]:
    """Yields <u, M v> = 0 for the `equality` M = 0 and each u and v for which `mean` is E[<u, X> <v, Y>]."""
    spaces = get_spaces(get_left_side(equality.conclusion).sort)
    partners = _find_partners(cell, mean)
    for left, right in dict.fromkeys(permutations(partners, 2)):
        if (*get_spaces(left.sort), *get_spaces(right.sort)) == spaces:
            yield add_equations([(add_equations([(equality, right)]), left)])


def expand_second_moment(cell: Cell, mean: Term) -> Proof | None:
    """E[<U, V>] = E[Σ U[i] V[i]], if a fact gives the mean of an outer product of the random values in U and V."""
    integrand = cell.get_integrand(mean)
    if integrand.op != "inner" or not all(cell.member in operand.symbols for operand in integrand.args):
        return None
    is_stated = any(
        is_matrix(stated.sort) and _get_integrand_symbols(stated) == _get_integrand_symbols(mean)
        for schema in cell.knowledge.schemas
        for stated in get_stated_means(schema)
        if get_body(stated).op == "outer"
    )
    basis = find_basis(cell.knowledge.context, integrand.args[0].sort) if is_stated else None
    expansion = basis and make_rule(integrand, expand_in_coordinates(basis, *integrand.args))
    return expansion and cell.integrate_equation(expansion)


def _solve_for_mean(knowledge: Knowledge, equation: Proof, mean: Term) -> Proof | None:
    """Returns `equation` solved for `mean`, if its coefficient is not 0 and all other atoms are simpler; or None."""
    coefficient, remainder = split_by_atom(get_polynomial(equation), mean)
    if len(coefficient) != 1 or not all(_is_simpler(atom, mean) for atom in get_atoms(coefficient | remainder)):
        return None
    solution = add_equations([(equation, ONE / make_polynomial_term(coefficient))])
    if () not in coefficient:
        solution = Rewriter(knowledge.signs, EliminationMode.MONOMIALS).reduce_fact(solution)
    return solution if is_rewrite_rule(mean, solution) else None


def _is_simpler(atom: Term, mean: Term) -> bool:
    return (_measure_nesting(atom), _count_varying_values(atom)) < (_measure_nesting(mean), _count_varying_values(mean))


@cache
def _count_varying_values(term: Term) -> int:
    """Returns how often `term` uses an outcome that one of its expectations binds."""
    return int(term.op == "bound" and term.sort == OUTCOME_SORT) + sum(map(_count_varying_values, term.args))


def _find_mean_equalities(cell: Cell, mean: Term) -> Iterator[Proof]:
    """Yields the instances of the equalities that may give `mean`, or a vector in it."""
    symbols, targets = _get_integrand_symbols(mean), get_random_applications(mean)
    for schema in cell.knowledge.schemas:
        stated = get_stated_means(schema)
        if schema.conclusion.op != "eq" or len(stated) > MAX_STATED_MEANS:
            continue
        for pattern in [atom for atom in stated if atom.op == mean.op and _get_integrand_symbols(atom) <= symbols]:
            outcomes = dict.fromkeys(schema.outcomes, cell.anchor)
            patterns = get_random_applications(pattern)[::-1]
            for partial_binding in find_bindings(
                patterns, [*targets, *_find_applications(mean)], schema.variables, outcomes
            ):
                for binding in complete_binding(schema.variables, partial_binding, mean):
                    is_applicable = (
                        mean.op == "expectation" or substitute_normal(pattern.args[0], binding) is cell.partition
                    )
                    if is_applicable and (instance := cell.knowledge.instantiate_schema(schema, binding)):
                        yield instance


def _find_applications(term: Term) -> list[Term]:
    return [
        application for application in find_subterms(term, "apply") if application not in get_random_applications(term)
    ]


def _find_partners(cell: Cell, mean: Term) -> list[Term]:
    """Returns each u for which `mean` is <u, E[V]>."""
    if operands := split_product(mean):
        return list(operands[::-1])
    products = [factor for factor in get_factors(cell.get_integrand(mean)) if factor.op == "inner"]
    operands_in_use = (operand for atom in products for pair in get_inner_factorizations(atom) for operand in pair)
    return [operand for operand in operands_in_use if cell.member not in operand.symbols]


def find_finer_partitions(cell: Cell, integrand: Term, relations: tuple[str, ...]) -> list[Term]:
    """Returns the partitions, other than that of `cell`, given which some fact has the mean of a part of `integrand`.

    The fact is a comparison by one of `relations`.
    """
    symbols, targets = get_random_symbols(integrand), get_random_applications(integrand)
    partitions = [
        substitute_normal(stated.args[0], binding)
        for schema in cell.knowledge.schemas
        for stated in (get_stated_means(schema) if schema.conclusion.op in relations else ())
        if stated.op == "conditional_expectation" and _get_integrand_symbols(stated) <= symbols
        for binding in find_bindings(get_random_applications(get_body(stated)), targets, schema.variables, {})
        if all(variable in binding for variable in schema.variables if variable in stated.args[0].symbols)
        if all(
            any(bind_arguments(pattern, target, schema.variables, binding) is not None for target in targets)
            for pattern in get_random_applications(get_body(stated))
        )
    ]
    return [
        partition
        for partition in dict.fromkeys(partitions)
        if partition is not cell.partition and cell.member not in partition.symbols
    ]


def condition_on_finer_partition(cell: Cell, mean: Term) -> Proof | None:
    """E[X] = E[E[X | G]], if the facts evaluate the inner expectation."""
    integrand = cell.get_integrand(mean)
    for partition in find_finer_partitions(cell, integrand, ("eq",)):
        if subcell := cell.enter_subcell(partition, mean):
            moved = subcell.get_integrand(mean)
            inner_mean = subcell.make_mean(moved)
            equation = rewrite_term(cell.knowledge, inner_mean, EVALUATION_RULES)
            value = get_right_side(inner_mean, equation)
            if value is not integrand and not has_operator(value, "conditional_expectation"):
                return cell.apply_tower(subcell, moved, equation)
    return None


# Independence


def _get_test_function(schema: Schema) -> Term | None:
    """Returns the variable of `schema` that ranges over random values, as that of an independence does; or None."""
    return next((variable for variable in schema.variables if variable.sort == RANDOM_REAL), None)


def _find_sources(knowledge: Knowledge, term: Term) -> frozenset[Term]:
    """Returns the random values of `term`, and those that a fact says determine one of them."""
    symbols = get_random_symbols(term)
    facts = [schema for schema in knowledge.schemas if len(schema.outcomes) == 2 and schema.conclusion.op == "eq"]
    guards = [guard for schema in facts if schema.conclusion.symbols & symbols for guard in schema.guards]
    return symbols.union(*(get_random_symbols(guard) for guard in guards if guard.op == "ne"))


def apply_independence(cell: Cell, mean: Term) -> Proof | None:
    """Integrates over the values of `mean` that are independent of the others, with those held fixed.

    If U is independent of B given G, then E[f(U, B)] = E[E[f(U, b) | G] at b = B]. A product is a special case.
    """
    integrand = cell.get_integrand(mean)
    symbols, targets = _find_sources(cell.knowledge, integrand), get_random_applications(integrand)
    for schema in cell.knowledge.schemas:
        function = _get_test_function(schema)
        if not function or schema.conclusion.op != "eq" or len(schema.outcomes) != 1:
            continue
        subjects = [
            application
            for guard in schema.guards
            for application in get_random_applications(guard)
            if get_head(application) in symbols
        ]
        means = [monomial[0] for monomial, value in get_polynomial(schema.body).items() if value == 1 and monomial]
        if not subjects or len(means) != 1 or means[0].op != "conditional_expectation":
            continue
        known_partition = means[0].args[0]
        patterns = [*subjects, *get_random_applications(known_partition)]
        for partial_binding in find_bindings(
            patterns, [*targets, *get_random_applications(cell.partition)], schema.variables, {}
        ):
            for binding in complete_binding(schema.variables, partial_binding, integrand):
                partition = substitute_normal(known_partition, binding)
                if cell.member in partition.symbols or not partition.symbols.isdisjoint(schema.variables):
                    continue
                subcell = cell.enter_subcell(partition, mean)
                if equation := subcell and _integrate_independent_part(cell, subcell, mean, schema, binding):
                    return equation
    return None


def _integrate_independent_part(
    cell: Cell, subcell: Cell, mean: Term, schema: Schema, binding: dict[Term, Term]
) -> Proof | None:
    """Returns `mean` with its integrand replaced by its mean over `subcell`, which `schema` simplifies; or None."""
    knowledge, integrand = cell.knowledge, subcell.get_integrand(mean)
    constants = subcell.pair.find_constants(integrand)
    frozen, freezing = replace_equals(integrand, constants)
    if subcell.member not in frozen.symbols or not (constants or cell.pair.relations):
        return None
    function = _get_test_function(schema)
    assert function
    binding = binding | {function: abstract_symbols([subcell.member], frozen), schema.outcomes[0]: cell.member}
    independence = schema.instantiate(binding, partial(refute_disagreement, knowledge))
    if not independence or not (frozen_mean := subcell.integrate_equation(freezing)):
        return None
    equation = chain_equations(frozen_mean, independence)
    equation = rewrite_right_side(knowledge, subcell.make_mean(integrand), equation, STRUCTURAL_RULES)
    if not (result := cell.apply_tower(subcell, integrand, equation)):
        return None
    result = rewrite_right_side(knowledge, mean, result, STRUCTURAL_RULES)
    return result if result.conclusion.op == "eq" else None


def split_independent_factors(cell: Cell, mean: Term) -> Proof | None:
    """E[Π X] = Π E[X], and likewise for exp(Σ X), if each factor is independent of those before it."""
    integrand = cell.get_integrand(mean)
    name, operator = ("expectation_of_exp_sum", "sum") if integrand.op == "exp" else ("expectation_of_product", "prod")
    polynomial = expand_term(integrand.args[0] if integrand.op == "exp" else integrand)
    varying = [atom for atom in get_atoms(polynomial) if cell.member in atom.symbols]
    if not varying or any(atom.op != operator for atom in varying) or (operator == "prod" and varying != [integrand]):
        return None
    limits = get_limits(varying[0])
    index, in_range = cell.knowledge.enter_range(*limits, mean)
    terms = []
    for monomial, coefficient in polynomial.items():
        totals = [atom for atom in monomial if atom.op == operator and get_limits(atom) == limits]
        if not totals or any(cell.member in limit.symbols for limit in limits):
            return None
        total = max(totals, key=lambda atom: (cell.member in atom.symbols, has_outcome(atom), -atom.depth))
        terms.append(
            join_terms("mul", [*remove_factors(monomial, total), instantiate_binder(total, index)], ONE) * coefficient
        )
    term = join_terms("add", terms, ONE)
    lemma = cell.knowledge.context.cite_lemma(
        name, *limits, abstract_symbols([index, cell.member], term), cell.partition
    )
    if not lemma or not (equivalence := prove_equivalence(cell.knowledge, cell.partition)):
        return None

    def refute_premise(violation: Term) -> Proof | None:
        """Returns a refutation of the `violation` of the lemma's premise at some index and outcome, or None."""
        if violation.op != "exists":
            return None
        denial = get_conjuncts(normalize_term(instantiate_binder(violation, index)))[-1]
        outcome = in_range.make_symbol(OUTCOME_SORT, denial)
        literal = normalize_term(instantiate_binder(denial, outcome)) if denial.op == "exists" else denial
        equation = rewrite_term(in_range, get_left_side(literal), (*STRUCTURAL_RULES, apply_independence))
        if equation.conclusion is not negate_formula(literal):
            return None
        return refute_existential(
            violation, index, refute_existential(denial, outcome, refute_by_negation(literal, equation))
        )

    conclusion = discharge_premises(discharge_conjuncts(lemma, equivalence), refute_premise)
    return instantiate_cached(conclusion, cell.anchor) if conclusion and conclusion.conclusion.op == "forall" else None


# Random indices


@cache
def _get_distributions(schema: Schema) -> tuple[tuple[Term, Term, Term], ...]:
    """Returns (i, lower, upper) if `schema` is about the probability of i = j for each j in that range."""
    distributions = []
    for stated in get_stated_means(schema):
        sides = match_index_test(get_body(stated).args[0]) if get_body(stated).op == "if" else None
        if sides and sides[1] in schema.variables and is_symbol_application(sides[0]):
            lower, upper = schema.get_range(sides[1])
            if lower and upper:
                distributions.append((sides[0], lower, upper))
    return tuple(distributions)


def average_over_index(cell: Cell, mean: Term) -> Proof | None:
    """E[Y(i)] = Σ E[Y(j) if i = j, else 0], for a random index i with a stated distribution."""
    integrand = cell.get_integrand(mean)
    tests = [match_index_test(factor.args[0]) for factor in get_factors(integrand) if factor.op == "if"]
    tested = {sides[0]: sides[1] for sides in tests if sides}
    values = get_random_applications(integrand)
    indices = [value for value in values if value.sort == INT and not value.loose and value.args[-1] is cell.member]
    for index in indices:
        # Two draws of one sequence are left to independence, which needs to know that they differ.
        if index in tested or sum(get_head(other) is get_head(index) for other in indices) > 1:
            continue
        for schema in cell.knowledge.schemas:
            for pattern, *limits in _get_distributions(schema):
                binding = bind_arguments(pattern, index, schema.variables, {})
                limits = [substitute_normal(limit, binding or {}) for limit in limits]
                if binding is None or any(not limit.symbols.isdisjoint(schema.variables) for limit in limits):
                    continue
                if equation := _select_summand(cell, integrand, index, *limits):
                    return rewrite_right_side(cell.knowledge, mean, equation, EVALUATION_RULES)
    return None


def derive_total_probability(knowledge: Knowledge, total: Term) -> Iterator[Proof]:
    """Yields that the probabilities of a random index add up to 1, if the sum `total` may be over them."""
    summand = get_body(total)
    if not is_symbol_application(summand) and summand.op not in EXPECTATIONS:
        return
    functions = {symbol for symbol in summand.symbols if isinstance(symbol.sort, Arrow)}
    for schema in knowledge.schemas:
        for pattern, *limits in _get_distributions(schema) if functions <= schema.conclusion.symbols else ():
            patterns, targets = get_random_applications(schema.conclusion), get_random_applications(total)
            outcomes = [symbol for symbol in total.symbols if symbol.sort == OUTCOME_SORT]
            initial = dict(zip(schema.outcomes, outcomes, strict=False)) if len(outcomes) == 1 else {}
            for binding in find_bindings(patterns, targets, schema.variables, initial):
                condition = tuple(
                    substitute_normal(part, binding) for part in get_condition(get_stated_means(schema)[0])
                )
                cell = Cell.enter_condition(knowledge, (condition[0], condition[1]), total)
                index = substitute_normal(apply_lambda(make_lambda(pattern, OUTCOME_SORT), cell.member), binding)
                is_bound = all(term.symbols.isdisjoint(schema.variables) for term in (index, *condition))
                if is_bound and tuple(substitute_normal(limit, binding) for limit in limits) == get_limits(total):
                    equation = _select_summand(cell, ONE, index, *get_limits(total))
                    if equation and equation.conclusion.op == "eq":
                        yield rewrite_right_side(knowledge, ONE, equation, STRUCTURAL_RULES)


def _select_summand(cell: Cell, integrand: Term, index: Term, lower: Term, upper: Term) -> Proof | None:
    """Returns the mean of `integrand` as that of a sum over the values `lower`..`upper` of its `index`, or None."""
    value = cell.knowledge.make_symbol(INT, integrand, lower, upper)
    function = abstract_symbols([value], replace_subterms(integrand, {index: value}))
    lemma = cell.knowledge.context.cite_lemma("sum_of_selected_term", lower, upper, index, function)
    selection = lemma and discharge_premises(lemma, cell.knowledge.get_signs(index, cell.member).refute_formula)
    return selection and cell.integrate_equation(selection)


FACT_RULES: Rules = (
    substitute_known_mean,
    unfold_definitions,
    apply_independence,
    split_independent_factors,
    condition_on_finer_partition,
    average_over_index,
    expand_second_moment,
)
EVALUATION_RULES: Rules = (*STRUCTURAL_RULES, *FACT_RULES)
