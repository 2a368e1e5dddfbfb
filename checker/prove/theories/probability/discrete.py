"""Expectations over finitely many cases: the values of a discrete random number, and the branches of a conditional."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import Proof, assume_formula, combine_facts, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import ONE, ZERO, Term, abstract_symbols, join_terms, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_head
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms, has_operator, has_subterm
from checker.prove.core.atoms import get_limits, get_top_level_atoms
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    generalize_proof,
    merge_hypotheses,
    prove_implication,
    refute_by_hypothesis,
    split_conjunction,
    weaken_equality,
)
from checker.prove.core.formulas import COMPARISONS, INEQUALITIES, get_left_side
from checker.prove.theories.probability.cells import NO_CONDITION, Cell
from checker.prove.theories.probability.distributions import (
    condition_on_finer_partition,
    get_stated_means,
    substitute_known_mean,
)
from checker.prove.theories.probability.equations import (
    Replacements,
    add_equations,
    discharge_conjuncts,
    is_rewrite_rule,
    replace_equals,
    reverse_equation,
    substitute_atoms,
)
from checker.prove.theories.probability.knowledge import Knowledge, has_fixed_symbols
from checker.prove.theories.probability.rewriting import prove_vanishing
from checker.prove.theories.probability.schemas import (
    bind_arguments,
    get_random_applications,
    get_random_symbols,
    has_outcome,
    match_index_test,
    substitute_normal,
)
from checker.prove.theories.probability.structure import get_factors, make_indicator
from checker.prove.theories.probability.tableau import Tableau, prove_by_cases

MAX_VALUES = 6


def _restrict_equation(test: Term, equation: Proof) -> Proof:
    """Returns `equation` times the indicator of the literal `test`, which it may assume."""
    cases = instantiate_axiom("conditional", make_indicator(test).args)
    if equation.conclusion.op != "eq":
        return TRUE_PROOF
    holds, fails = cases.conclusion.args
    is_zero = split_conjunction(assume_formula(fails))[-1]
    branches = [
        merge_hypotheses(holds, add_equations([(equation, make_indicator(test))])),
        add_equations([(is_zero, get_left_side(equation.conclusion))]),
    ]
    return eliminate_disjunction(cases, branches)


def _split_integrand(
    cell: Cell, integrand: Term, cases: Sequence[tuple[Term, Replacements]], total: Proof
) -> Proof | None:
    """Returns the mean of `integrand` as a combination of the tests of `cases`, of which the first is eliminated.

    Each case has the replacements that its test justifies. `total` says that their indicators add up to 1.
    """
    rewritten = [(test, *replace_equals(integrand, replacements)) for test, replacements in cases]
    multiples = [(_restrict_equation(test, equation), ONE) for test, _, equation in rewritten]
    return cell.integrate_equation(add_equations([*multiples, (total, rewritten[0][1] - integrand)]))


def _prove_total(cell: Cell, tests: Sequence[Term], facts: Sequence[Proof]) -> Proof | None:
    """Returns that the indicators of `tests` add up to 1, by propositional logic from `facts`; or None."""
    indicators = [make_indicator(test) for test in tests]
    return prove_by_cases(cell.knowledge.context, join_terms("add", indicators, ZERO), ONE, indicators, facts)


def split_nested_conditional(cell: Cell, mean: Term) -> Proof | None:
    """E[f(if C then a else b)] = E[f(a) if C] + E[f(b) if not C]."""
    integrand = cell.get_integrand(mean)
    for conditional in find_subterms(integrand, "if"):
        test = conditional.args[0]
        is_nested = conditional not in get_top_level_atoms(integrand) and not conditional.loose
        if is_nested and test.op in COMPARISONS and cell.member in test.symbols:
            tests, cases = [negate_formula(test), test], []
            axiom = instantiate_axiom("conditional", conditional.args)
            for case, value in zip(tests, conditional.args[:0:-1], strict=True):
                tableau = Tableau(cell.knowledge.context, lambda _: None)
                if equation := tableau.prove_goal(make_op("eq", conditional, value), [axiom, assume_formula(case)]):
                    cases.append((case, {conditional: (value, equation)}))
            total = _prove_total(cell, tests, [])
            return _split_integrand(cell, integrand, cases, total) if total and len(cases) == len(tests) else None
    return None


def split_maximum_event(cell: Cell, mean: Term) -> Proof | None:
    """Writes the event that a maximum, such as |X|, exceeds a threshold as an event about each of its operands."""
    integrand = cell.get_integrand(mean)
    for indicator in get_factors(integrand):
        if indicator.op != "if" or indicator.args[0].op != "gt":
            continue
        polynomial = expand_term(get_left_side(indicator.args[0]))
        for maximum in get_atoms(polynomial):
            sign = polynomial.get((maximum,))
            if maximum.op != "max" or sign not in (1, -1):
                continue
            first, second = (set(get_random_applications(operand)) for operand in maximum.args)
            if first and second and (first.isdisjoint(second) or _has_one_sided_tail(cell.knowledge, maximum)):
                offset = normalize_term(get_left_side(indicator.args[0]) - maximum * sign)
                lemma = cell.knowledge.context.cite_lemma("indicator_of_maximum", *maximum.args, offset)
                for equation in split_conjunction(lemma) if lemma else ():
                    if equation.conclusion.op == "eq" and is_rewrite_rule(indicator, equation):
                        return cell.integrate_equation(substitute_atoms(expand_term(integrand), {indicator: equation}))
    return None


def _has_one_sided_tail(knowledge: Knowledge, maximum: Term) -> bool:
    """Returns whether a fact has the probability of an inequality, with no maximum, in the values of `maximum`."""
    return any(
        get_random_symbols(event) == get_random_symbols(maximum) and not has_operator(event, "max")
        for schema in knowledge.schemas
        for event in map(get_body, get_stated_means(schema))
        if event.op == "if" and event.args[0].op in INEQUALITIES
    )


def select_drawn_term(knowledge: Knowledge, total: Term) -> Proof | None:
    """Returns the equation of the sum `total` with its term at a random index, if a test makes the others 0."""
    if not has_outcome(total) or all(factor.op != "if" for factor in get_factors(get_body(total))):
        return None
    index, in_range = knowledge.enter_range(*get_limits(total), total)
    summand = normalize_term(instantiate_binder(total, index))
    for factor in get_factors(summand):
        sides = match_index_test(factor.args[0]) if factor.op == "if" and factor.args[2] is ZERO else None
        if sides and sides[1] is index and index not in sides[0].symbols:
            facts = [instantiate_axiom("conditional", factor.args), assume_formula(make_op("ne", index, sides[0]))]
            if is_zero := Tableau(knowledge.context, lambda _: None).prove_goal(make_op("eq", factor, 0), facts):
                termwise = substitute_atoms(expand_term(summand), {factor: is_zero})
                return in_range.apply_range_lemma(
                    "sum_of_one_term", (*get_limits(total), sides[0]), index, termwise, summand
                )
    return None


def split_discrete_value(cell: Cell, mean: Term) -> Proof | None:
    """E[f(X)] = Σ f(c) P(X = c), if the facts state such probabilities and confine X to a few constants c."""
    integrand = cell.get_integrand(mean)
    tests = [factor.args[0] for factor in get_factors(integrand) if factor.op == "if" and factor.args[0].op == "eq"]
    for value in get_random_applications(integrand):
        if value.sort not in SCALARS or value.loose or value.args[-1] is not cell.member:
            continue
        if any(has_subterm(test, value) for test in tests) or not (stated := _find_stated_values(cell, value)):
            continue
        for constants, total in _find_supports(cell, value, stated):
            cases = []
            for constant in constants:
                test = normalize_term(make_op("eq", value, constant))
                cases.append((test, {value: (constant, assume_formula(test))}))
            return _split_integrand(cell, integrand, cases, total)
    return None


def _find_stated_values(cell: Cell, value: Term) -> list[Term]:
    """Returns the numbers c for which a fact has the probability of `value` = c."""
    constants = []
    for schema in cell.knowledge.schemas:
        for stated in get_stated_means(schema):
            test = get_body(stated).args[0] if get_body(stated).op == "if" else stated
            for pattern in get_random_applications(test) if test.op == "eq" else ():
                if get_head(pattern) is get_head(value):
                    constants.append(normalize_term(pattern - get_left_side(test)))
    return list(dict.fromkeys(constant for constant in constants if constant.op == "number"))[:MAX_VALUES]


def _find_supports(cell: Cell, value: Term, stated: list[Term]) -> Iterator[tuple[list[Term], Proof]]:
    """Yields numbers of which `value` is one, with the sum of their indicators. Those not in `stated` come first."""
    knowledge = cell.knowledge

    def make_tests(constants: Sequence[Term]) -> list[Term]:
        return [normalize_term(make_op("eq", value, constant)) for constant in constants]

    def prove_exclusions(constants: Sequence[Term]) -> list[Proof]:
        pairs = combinations(make_tests(constants), 2)
        return [
            prove_implication(pair, add_equations(zip(map(assume_formula, pair), (1, -1), strict=True)))
            for pair in pairs
        ]

    for clause in _find_value_clauses(cell, value):
        constants = [normalize_term(value - get_left_side(test)) for test in clause.conclusion.args]
        constants.sort(key=lambda constant: constant in stated)
        is_small = len(constants) <= MAX_VALUES and all(constant.op == "number" for constant in constants)
        if is_small and (total := _prove_total(cell, make_tests(constants), [clause, *prove_exclusions(constants)])):
            yield constants, total
    # The stated probabilities may add up to 1, so that every other value has the probability 0.
    everywhere = Cell(knowledge, *NO_CONDITION, cell.member)
    indicators = [make_indicator(test) for test in make_tests(stated)]
    rest = normalize_term(ONE - join_terms("add", indicators, ZERO))
    if has_fixed_symbols(knowledge.context.task, abstract_symbols([cell.member], value)):
        has_no_mass = prove_vanishing(
            knowledge, everywhere.make_mean(rest), (substitute_known_mean, condition_on_finer_partition)
        )
        is_binary = has_no_mass and prove_by_cases(
            knowledge.context, rest, rest * rest, indicators, prove_exclusions(stated)
        )
        if has_no_mass and has_no_mass.conclusion.op == "eq" and is_binary:
            is_nonnegative = combine_facts([(1, (), (rest,))], [(is_binary, ONE)])
            axiom = instantiate_axiom("null_set", [abstract_symbols([cell.member], rest)])
            is_null = discharge_conjuncts(
                axiom, generalize_proof(cell.member, is_nonnegative), weaken_equality(has_no_mass, -1)
            )
            if is_null.conclusion.op == "forall":
                yield stated, reverse_equation(instantiate_cached(is_null, cell.member))


def _find_value_clauses(cell: Cell, value: Term) -> Iterator[Proof]:
    """Yields disjunctions of equalities for `value`: those that are facts, and one for an integer in 0..1."""
    knowledge = cell.knowledge
    for schema in knowledge.schemas:
        cases = tuple(guard for guard in schema.guards if guard.op == "eq" and get_head(value) in guard.symbols)
        for pattern in get_random_applications(schema.conclusion) if cases and schema.conclusion.op == "eq" else ():
            if (binding := bind_arguments(pattern, value, schema.variables, {})) is not None:
                others = [substitute_normal(case, binding) for case in cases]

                def refute_guard(guard: Term, others: Sequence[Term] = others) -> Proof | None:
                    return refute_by_hypothesis(guard) if guard in others else knowledge.signs.refute_formula(guard)

                if last := schema.instantiate(binding, refute_guard):
                    yield prove_implication(list(map(negate_formula, others)), last)
    signs = knowledge.get_signs(value, cell.member)
    is_binary = [signs.prove_formula(normalize_term(make_op(op, value, bound))) for op, bound in (("ge", 0), ("le", 1))]
    if value.sort == INT and all(is_binary):
        dichotomy = instantiate_axiom("discrete", [value])
        tests = [normalize_term(make_op("eq", value, constant)) for constant in (ZERO, ONE)]
        implications = []
        for case, test in zip(dichotomy.conclusion.args, tests, strict=True):
            in_case = knowledge.add_facts([assume_formula(case), *filter(None, is_binary)])
            if equality := in_case.signs.prove_formula(test):
                implications.append(prove_implication([case], equality))
        if clause := Tableau(knowledge.context, lambda _: None).prove_goal(
            make_op("or", *tests), [dichotomy, *implications]
        ):
            yield clause
