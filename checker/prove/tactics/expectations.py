"""Goals about expectations, which are compared at an arbitrary outcome, and goals that state measurability."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from checker.kernel.normal import expand_inner_product, expand_term, negate_formula, normalize_term
from checker.kernel.operators import EXPECTATIONS, LINEAR_BINDERS
from checker.kernel.polynomials import Polynomial, add_polynomials, make_polynomial_term
from checker.kernel.rules import Proof, instantiate_axiom, resolve_opposites
from checker.kernel.sorts import OUTCOME_SORT, REAL, is_vector
from checker.kernel.terms import (
    ONE,
    ZERO,
    Term,
    abstract_symbols,
    apply_lambda,
    join_terms,
    make_op,
    make_symbol,
    quantify_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body
from checker.logic.polynomials import divide_exactly, get_atoms, remove_factors, split_by_atom
from checker.logic.traversal import find_subterms, has_operator, rewrite_top_down
from checker.prove.arithmetic.combination import FIRST_BATCH_SIZE, ProductSearch
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_hypotheses, get_polynomial, weaken_equality
from checker.prove.core.formulas import INEQUALITIES, get_left_side, is_scalar_literal, make_literal
from checker.prove.quantifiers.hints import add_lemmas_in_scope
from checker.prove.tactics.calculus.tactic import refute_summand
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_with_fact
from checker.prove.tactics.sums.extraction import extract_terms
from checker.prove.tactics.sums.termwise import compare_sums_termwise, get_goal_polynomial, refute_by_signs
from checker.prove.tactics.sums.union_bound import apply_union_bound
from checker.prove.theories.probability.cells import NO_CONDITION, Cell, Condition, get_condition
from checker.prove.theories.probability.distributions import EVALUATION_RULES, find_finer_partitions
from checker.prove.theories.probability.equations import combine_with_equation, discharge_conjuncts, get_right_side
from checker.prove.theories.probability.knowledge import has_fixed_symbols
from checker.prove.theories.probability.measurability import OutcomePair
from checker.prove.theories.probability.rewriting import is_scalar_mean, prove_vanishing, rewrite_term
from checker.prove.theories.probability.schemas import get_random_applications, get_random_symbols, has_outcome
from checker.prove.theories.probability.structure import NESTING_RULES, STRUCTURAL_RULES, get_partitions
from checker.prove.theories.probability.theory import MAX_NESTED_CELLS, get_probability_theory
from checker.prove.theories.scalars.squares import complete_squares

_INTEGRAND_SHARE = 0.6  # of the remaining work
_EVALUATION_SHARE = 0.3
_LINEAR_SHARE = 0.3
_NULL_SET_SHARE = 0.3
_MAX_SUBSTITUTED_MOMENTS = 2
_MAX_NULL_SETS = 4
_MAX_FINER_PARTITIONS = 2
_SMOOTH_OPERATORS = ("exp", "log", "sqrt", "div", "pow")
_CALCULUS_TACTICS = frozendict({"signs": refute_by_signs, "calculus": refute_summand})
_SUM_TACTICS = frozendict(
    {"signs": refute_by_signs, "extraction of terms": extract_terms, "termwise comparison": compare_sums_termwise}
)
_VARIABLE = make_symbol("#mean", REAL)


def refute_by_agreement(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a proof of false from `negated_goal`, which denies that two outcomes agree; or None."""
    formula = negated_goal.conclusion
    if not has_outcome(formula):
        return None
    outcomes = [
        name for name in branch.get_closed_atoms("symbol") if name.sort == OUTCOME_SORT and name in formula.symbols
    ]
    if len(outcomes) != 2 or outcomes[-1] in branch.scope_outcomes:
        return None
    branch.propagate_clauses()
    relations = {other: fact for other, fact in branch.signs.facts.items() if other.symbols.issuperset(outcomes)}
    premises = tuple(other for other in relations if other.op in ("apply", "eq", "forall"))
    pair = OutcomePair(get_probability_theory(branch).get_knowledge(branch), outcomes[0], outcomes[1], premises)
    if not (proof := pair.prove_relation(negate_formula(formula))):
        return None
    return resolve_opposites(discharge_hypotheses(list(relations.values()), proof), negated_goal)


def refute_by_evaluation(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a proof of false from the `negated_goal` t != 0, if the rules for means rewrite t to 0; or None.

    For every goal, it adds to `branch` the bounds on its random values, which other tactics need before saturation.
    """
    formula = negated_goal.conclusion
    if not has_outcome(formula):
        return None
    branch.propagate_clauses()
    branch.register_atoms(formula, 0)
    knowledge = get_probability_theory(branch).get_knowledge(branch)
    for outcome in branch.get_closed_atoms("symbol"):
        if outcome.sort == OUTCOME_SORT and outcome in formula.symbols:
            branch.add_facts(knowledge.find_bounds(formula, outcome), 1)
    if not is_scalar_literal(formula, "ne") or not has_operator(formula, *EXPECTATIONS):
        return None
    for rules in (STRUCTURAL_RULES, EVALUATION_RULES):
        prove = partial(prove_vanishing, knowledge, get_left_side(formula), rules)
        equation = branch.context.run_subsearch(None, _EVALUATION_SHARE, prove)
        if equation and equation.conclusion is negate_formula(formula):
            return resolve_opposites(equation, negated_goal)
    return None


def compare_integrands(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Writes the goal as one expectation, and proves the sign of its integrand at an outcome by a full search."""
    if not branch.goal_literals or len(branch.scope_outcomes) >= MAX_NESTED_CELLS:
        return None
    negated_goal = branch.goal_literals[0]
    if negated_goal.conclusion.op not in INEQUALITIES or not has_outcome(negated_goal.conclusion):
        return None
    goal = make_polynomial_term(get_goal_polynomial(branch))
    if not (condition := _select_condition(branch, goal)) or not branch.applied_rules.add_if_new(
        "integrand", negated_goal
    ):
        return None
    if branch.round_number > 1:  # the facts of this round often suffice, at a fraction of the cost
        solve = partial(ProductSearch(branch.fork(), []).derive_contradiction, FIRST_BATCH_SIZE)
        if refutation := branch.context.run_subsearch("linear program", _LINEAR_SHARE, solve):
            return refutation
    if refutation := apply_union_bound(search, branch, split_depth):
        return refutation
    exchange = partial(_compare_as_sums, search, branch, split_depth)
    if has_operator(goal, "sum") and (
        refutation := branch.context.run_subsearch("sums outside", _INTEGRAND_SHARE, exchange)
    ):
        return refutation
    scope = get_probability_theory(branch).enter_cell(branch, condition)
    scope.inner.increase_generations()
    add_lemmas_in_scope(scope.inner)
    relation = "gt" if negated_goal.conclusion.op == "ge" else "ge"
    goals = [*islice(_substitute_moments(branch, scope.cell, goal), _MAX_SUBSTITUTED_MOMENTS), goal]
    for integrand in dict.fromkeys(integrand for each in goals for integrand in _find_integrands(scope.cell, each)):
        inner_search = search.add_early_tactics(_CALCULUS_TACTICS) if _is_calculus_problem(integrand) else search
        prove = partial(
            inner_search.prove_goal, scope.inner, make_literal(relation, expand_term(integrand)), split_depth
        )
        pointwise = branch.context.run_subsearch("integrand", _INTEGRAND_SHARE, prove)
        mean = pointwise and scope.sum_inequality(expand_term(integrand), pointwise)
        if refutation := mean and refute_with_fact(branch, mean):
            return refutation
    return None


def _compare_as_sums(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation by the tactics for sums, if every expectation of the goal can move into a sum; or None."""
    negated_goal, knowledge = branch.goal_literals[0], get_probability_theory(branch).get_knowledge(branch)
    restated = combine_with_equation(
        negated_goal, rewrite_term(knowledge, get_left_side(negated_goal.conclusion), STRUCTURAL_RULES)
    )
    if restated.conclusion.op not in INEQUALITIES or any(map(is_scalar_mean, get_atoms(get_polynomial(restated)))):
        return None
    child = branch.fork()
    child.set_goal_literals()
    return search.add_early_tactics(_SUM_TACTICS).derive_contradiction(child, restated, split_depth)


def _is_calculus_problem(integrand: Term) -> bool:
    """Returns whether `integrand` is a function of one random number, with exp or log, and with no expectation."""
    is_elementary = not has_operator(integrand, "if", "inner", *LINEAR_BINDERS)
    return is_elementary and has_operator(integrand, "exp", "log") and len(get_random_applications(integrand)) == 1


def discard_null_set(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from X = 0, for an X >= 0 whose mean is 0, as in P(C) = 1; or None."""
    if (
        branch.scope_outcomes
        or not branch.atoms_by_head.get("expectation")
        or not branch.applied_rules.add_if_new("null")
    ):
        return None
    cell = Cell.enter_condition(get_probability_theory(branch).get_knowledge(branch), NO_CONDITION)
    facts = []
    for integrand, has_no_mass in islice(_find_null_integrands(branch, cell), _MAX_NULL_SETS):
        axiom = instantiate_axiom("null_set", [abstract_symbols([cell.member], integrand)])
        premise = normalize_term(quantify_symbols("forall", [cell.member], make_op("ge", integrand, 0)))
        prove = partial(search.prove_goal, branch.fork_for_subgoal(), premise, 1)
        if is_nonnegative := branch.context.run_subsearch("sign of the integrand", _NULL_SET_SHARE, prove):
            facts.append(discharge_conjuncts(axiom, is_nonnegative, has_no_mass))
    if not facts:
        return None
    child = branch.fork()
    child.add_facts(facts, 0)
    refutation = search.close_branch(child, split_depth)
    return refutation and child.discharge_witnesses(refutation)


def _find_null_integrands(branch: Branch, cell: Cell) -> Iterator[tuple[Term, Proof]]:
    """Yields terms in the member of `cell` that may be nonnegative, each with a proof that its mean is at most 0."""
    for fact in branch.literals:
        formula = fact.conclusion
        if not is_scalar_literal(formula, "eq", "ge") or not fact.hypotheses or fact in branch.goal_literals:
            continue
        if not has_fixed_symbols(branch.context.task, formula):
            continue
        for bound in [weaken_equality(fact, sign) for sign in (1, -1)] if formula.op == "eq" else [fact]:
            mean = normalize_term(-get_left_side(bound.conclusion))
            integrand = _make_tangent(cell, mean) or _merge_means(cell, mean)
            if cell.make_mean(integrand) is mean and _may_be_nonnegative(cell, integrand):
                yield integrand, bound


def _may_be_nonnegative(cell: Cell, integrand: Term) -> bool:
    """Returns whether `integrand` is random, and is a square, the indicator of a complement, or of evident sign."""
    if cell.member not in integrand.symbols:
        return False
    signs = cell.knowledge.get_signs(integrand, cell.member)
    squares = (
        expand_inner_product(expand_term(root), expand_term(root)) if is_vector(root.sort) else expand_term(root * root)
        for root in complete_squares(expand_term(integrand))
    )
    return bool(
        signs.prove_literal("ge", expand_term(integrand))
        or normalize_term(ONE - integrand).op == "if"
        or any(square.keys() == expand_term(integrand).keys() for square in squares)
    )


def _select_condition(branch: Branch, goal: Term) -> Condition | None:
    """Returns the condition of an expectation of `goal` that is outside every other, or None."""
    means = [atom for atom in get_atoms(expand_term(goal)) if is_scalar_mean(atom)]
    if branch.scope_outcomes:
        means = [mean for mean in means if branch.scope_outcomes[-1] in mean.symbols]
    return get_condition(max(means, key=lambda mean: (len(mean.args), mean.depth))) if means else None


def _substitute_moments(branch: Branch, cell: Cell, goal: Term) -> Iterator[Term]:
    """Yields the bound `goal` on a probability, with its constant replaced by a moment that a fact compares with it.

    From P(X >= t) <= c / t and E[X] <= c, this gives Markov's inequality. Conversely, in a bound on a moment, a
    probability replaces its bound: E[X] <= a + b c and P(X > a) <= c give E[X] <= a + b P(X > a).
    """

    def get_constant_part(polynomial: Polynomial) -> Polynomial:
        return {
            monomial: value
            for monomial, value in polynomial.items()
            if not any(_open_mean(cell, atom) for atom in monomial)
        }

    means = [atom for atom in get_atoms(expand_term(goal)) if is_scalar_mean(atom)]
    constant = get_constant_part(expand_term(goal))
    if not constant:
        return
    is_tail_bound = all(has_operator(mean, "if") for mean in means)
    for fact in sorted(branch.literals, key=branch.literals.__getitem__):
        if not is_scalar_literal(fact.conclusion, "eq", "ge") or not fact.conclusion.symbols & get_random_symbols(goal):
            continue
        bound = get_constant_part(get_polynomial(fact))
        is_mean_bound = bound and len(bound) < len(get_polynomial(fact))
        is_moment = is_mean_bound and is_tail_bound and not has_operator(fact.conclusion, "if")
        if is_mean_bound and not has_operator(goal, "if") and has_operator(fact.conclusion, "if"):
            multiples = (divide_exactly({monomial: value}, bound) for monomial, value in constant.items())
            if coefficient := add_polynomials([multiple for multiple in multiples if multiple]):
                yield normalize_term(goal - make_polynomial_term(coefficient) * get_left_side(fact.conclusion))
        if is_moment and (weight := divide_exactly(constant, bound)):
            yield normalize_term(goal - make_polynomial_term(weight) * get_left_side(fact.conclusion))
        elif is_moment and (ratio := _divide_exponentials(constant, bound)):
            moment = get_left_side(fact.conclusion) - make_polynomial_term(bound)
            yield normalize_term(goal - make_polynomial_term(constant) - ratio * moment)


def _divide_exponentials(dividend: Polynomial, divisor: Polynomial) -> Term | None:
    """Returns c exp(a - b) if `dividend` is c exp(a) and `divisor` is exp(b), as in Chernoff's bound; or None."""
    match list(dividend.items()), list(divisor.items()):
        case [((Term(op="exp") as first,), coefficient)], [((Term(op="exp") as second,), 1)]:
            return make_op("exp", first.args[0] - second.args[0]) * coefficient
    return None


def _find_integrands(cell: Cell, goal: Term) -> Iterator[Term]:
    """Yields terms in the member of `cell` whose mean is `goal`."""
    frozen = get_right_side(goal, rewrite_term(cell.knowledge, goal, NESTING_RULES))
    frozen = _clear_denominators(frozen)
    merged = _merge_means(cell, frozen)
    if tangent := _make_tangent(cell, frozen):
        yield tangent
    stated = find_finer_partitions(cell, _unfold_values(cell, merged), ("eq", "ge", "gt"))
    partitions = list(dict.fromkeys([*get_partitions(merged, cell.member), *stated]))
    for partition in [] if cell.pair.relations else partitions[:_MAX_FINER_PARTITIONS]:
        if subcell := cell.enter_subcell(partition, merged):
            conditioned = subcell.make_mean(apply_lambda(abstract_symbols([cell.member], merged), subcell.member))
            yield get_right_side(conditioned, rewrite_term(cell.knowledge, conditioned, NESTING_RULES))
    yield merged
    if not cell.pair.relations:
        yield _merge_means(cell, goal)


def _clear_denominators(goal: Term) -> Term:
    """Returns `goal` times each probability that it divides by, as an expectation given an event does."""
    for inverse in [atom for atom in get_atoms(expand_term(goal)) if atom.op == "div" and is_scalar_mean(atom.args[1])]:
        if get_body(inverse.args[1]).op == "if":
            numerator, remainder = map(make_polynomial_term, split_by_atom(expand_term(goal), inverse))
            goal = normalize_term(numerator + remainder * inverse.args[1])
    return goal


def _unfold_values(cell: Cell, term: Term) -> Term:
    """Returns `term` plus the definitions of its random values, so that it has their symbols too."""
    values = [value for value in find_subterms(term, "apply") if not value.loose and value.args[-1] is cell.member]
    definitions = [definition for value in values for definition, _ in cell.knowledge.find_definitions(value)]
    return join_terms("and", [make_op("eq", part, part) for part in (term, *definitions)], term)


def _open_mean(cell: Cell, atom: Term) -> Term | None:
    """Returns a term whose mean is `atom`, if that is an expectation over `cell` or a sum of such; otherwise None."""
    if is_scalar_mean(atom):
        return cell.get_integrand(atom) if get_condition(atom) == cell.condition else None
    if atom.op != "sum" or not has_operator(atom, *EXPECTATIONS):
        return None
    index = cell.knowledge.make_symbol(atom.args[0].sort, atom)
    summand = _merge_means(cell, normalize_term(instantiate_binder(atom, index)))
    total = make_op("sum", *atom.args[:2], abstract_symbols([index], summand))
    return total if cell.member in total.symbols else None


def _merge_means(cell: Cell, term: Term) -> Term:
    """Returns `term` with one expectation over `cell` in each monomial replaced by its integrand."""
    summands = []
    for monomial, coefficient in expand_term(term).items():
        opened = {atom: integrand for atom in monomial if (integrand := _open_mean(cell, atom))}
        atom = max(opened, key=lambda atom: atom.depth, default=None)
        factors = [*remove_factors(monomial, atom), opened[atom]] if atom else list(monomial)
        summands.append(join_terms("mul", factors, ONE) * coefficient)
    return normalize_term(join_terms("add", summands, ZERO))


def _make_tangent(cell: Cell, goal: Term) -> Term | None:
    """Returns the linearisation of `goal` in its expectations over `cell`, or None if it is linear in them.

    Its sign gives Jensen's inequality, and it writes a variance as the mean of a square.
    """
    means = [
        mean for mean in _find_smooth_operands(goal) if is_scalar_mean(mean) and get_condition(mean) == cell.condition
    ]
    tangent, is_linear = goal, True
    for mean in dict.fromkeys(means):
        function = abstract_symbols([_VARIABLE], rewrite_top_down(goal, partial(_abstract_operand, mean)))
        slope = normalize_term(make_op("derivative", function, mean))
        is_linear = is_linear and not any(other in means for other in find_subterms(slope, *EXPECTATIONS))
        tangent += slope * (cell.get_integrand(mean) - mean)
    return None if is_linear else normalize_term(tangent)


def _abstract_operand(mean: Term, term: Term, _: object) -> Term | None:
    """Returns the variable in place of `mean`, and keeps any other `term` that is no elementary function."""
    if term is mean:
        return _VARIABLE
    return None if term.op in ("add", "mul", *_SMOOTH_OPERATORS) else term


def _find_smooth_operands(term: Term) -> Iterator[Term]:
    """Yields the atoms of `term`, and those inside its elementary functions."""
    for atom in get_atoms(expand_term(term)):
        yield atom
        for operand in atom.args if atom.op in _SMOOTH_OPERATORS else ():
            yield from _find_smooth_operands(operand)
