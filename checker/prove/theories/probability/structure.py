"""The rules that bring an expectation to a canonical form. Of the facts, they use only measurability."""

from collections.abc import Sequence
from functools import partial

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.polynomials import get_term_key, make_polynomial_term
from checker.kernel.rules import (
    Proof,
    instantiate_axiom,
)
from checker.kernel.sorts import INT, OUTCOME_SORT
from checker.kernel.terms import (
    ONE,
    TRUE,
    ZERO,
    Term,
    abstract_symbols,
    join_terms,
    make_lambda,
    make_op,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_conjuncts, get_operands
from checker.logic.polynomials import get_atoms, remove_factors, subtract_polynomials
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import get_limits, get_top_level_atoms
from checker.prove.core.context import instantiate_cached
from checker.prove.theories.probability.cells import Cell
from checker.prove.theories.probability.equations import (
    discharge_conjuncts,
    replace_equals,
    reverse_equation,
    substitute_atoms,
)
from checker.prove.theories.probability.inner_products import expose_binders, reorder_product
from checker.prove.theories.probability.measurability import (
    find_closed_operands,
    is_closed_value,
    prove_refinement,
)
from checker.prove.theories.probability.partitions import prove_equivalence
from checker.prove.theories.probability.rewriting import Rules, rewrite_right_side, rewrite_term
from checker.prove.theories.probability.schemas import match_index_test
from checker.prove.theories.probability.tableau import prove_by_cases


def get_factors(integrand: Term) -> tuple[Term, ...]:
    return get_operands(integrand, "mul")


def pull_out_constants(cell: Cell, mean: Term) -> Proof | None:
    """Moves each measurable subterm to the anchor, after which the normal form takes factors out of `mean`."""
    integrand = instantiate_binder(expose_binders(mean), cell.member)
    if not (constants := cell.pair.find_constants(integrand)):
        return None
    return cell.integrate_equation(replace_equals(integrand, constants)[1])


def remove_inner_condition(cell: Cell, mean: Term) -> Proof | None:
    """The tower rule: E[W E[X | G]] = E[W X], if G determines W and refines the condition of `mean`."""
    integrand = cell.get_integrand(mean)
    factors = get_factors(integrand)
    for inner in factors:
        if inner.op != "conditional_expectation" or inner.args[1] is not cell.member:
            continue
        if cell.member in inner.args[0].symbols or not (subcell := cell.enter_subcell(inner.args[0], integrand)):
            continue
        # `template` has the subcell's anchor in W, and its member in X.
        template = join_terms("mul", [*remove_factors(factors, inner), subcell.get_integrand(inner)], ONE)
        anchor, member = subcell.anchor, subcell.member
        moved = {}
        for weight in find_closed_operands(template * ONE, anchor, partial(_is_constant_value, member)):
            varying = substitute_symbols(weight, {anchor: member})
            if not (agreement := subcell.pair.prove_agreement(varying)):
                break
            moved[weight] = (varying, reverse_equation(agreement))
        else:
            result, pointwise = replace_equals(template, moved)
            is_removed = anchor not in result.symbols and subcell.partition not in get_partitions(result, member)
            if is_removed and (equation := subcell.integrate_equation(reverse_equation(pointwise))):
                tower = cell.apply_tower(subcell, result, equation)
                return tower and reverse_equation(tower)
    return None


def get_partitions(term: Term, outcome: Term) -> list[Term]:
    """Returns the partitions of the conditional expectations at `outcome` in `term`."""
    means = find_subterms(term, "conditional_expectation")
    partitions = [mean.args[0] for mean in means if mean.args[1] is outcome]
    return list(
        dict.fromkeys(partition for partition in partitions if not partition.loose and outcome not in partition.symbols)
    )


def _condition_integrand(cell: Cell, mean: Term, partition: Term) -> Proof | None:
    """Returns `mean` = E[E[X | `partition`]], with what is measurable taken out of the inner expectation; or None."""
    if not (subcell := cell.enter_subcell(partition, mean)):
        return None
    integrand = subcell.get_integrand(mean)
    return cell.apply_tower(
        subcell, integrand, rewrite_term(cell.knowledge, subcell.make_mean(integrand), NESTING_RULES)
    )


def condition_other_factors(cell: Cell, mean: Term) -> Proof | None:
    """E[X E[Y | G]] = E[E[X | G] E[Y | G]]."""
    partitions = get_partitions(cell.get_integrand(mean), cell.member)
    if len(partitions) != 1 or partitions[0] is cell.partition:
        return None
    return _condition_integrand(cell, mean, partitions[0])


def simplify_partition(cell: Cell, mean: Term) -> Proof | None:
    """Sorts the sources that `mean` is conditioned on, and omits those that the others determine."""
    sources = sorted(get_conjuncts(get_body(cell.partition)), key=get_term_key)

    def join_sources(parts: list[Term]) -> Term:
        return normalize_term(make_lambda(join_terms("and", parts, TRUE), OUTCOME_SORT, OUTCOME_SORT))

    for source in list(sources) if len(sources) > 1 else ():
        others = [other for other in sources if other is not source]
        if others and prove_refinement(cell.knowledge, join_sources(others), cell.partition):
            sources = others
    if (partition := join_sources(sources)) is cell.partition or not (
        equation := _condition_integrand(cell, mean, partition)
    ):
        return None
    return rewrite_right_side(cell.knowledge, mean, equation, (pull_out_constants,))


def _is_constant_value(member: Term, term: Term) -> bool:
    return is_closed_value(term) and member not in term.symbols


def reorder_means(cell: Cell, mean: Term) -> Proof | None:
    """Orders the two expectations of <E[U], E[V]> as the normal form of that product does."""
    return reorder_product(mean) if get_body(mean).op in EXPECTATIONS else None


def split_exponential(cell: Cell, mean: Term) -> Proof | None:
    """Takes the factor exp(c) out of the mean of exp(c + X)."""
    integrand = cell.get_integrand(mean)
    for factor in get_factors(integrand):
        exponent = expand_term(factor.args[0]) if factor.op == "exp" else {}
        varying = {term: value for term, value in exponent.items() if any(cell.member in atom.symbols for atom in term)}
        if len(varying) < len(exponent):
            parts = map(make_polynomial_term, (subtract_polynomials(exponent, varying), varying))
            addition = instantiate_axiom("exp_add", list(parts))
            return cell.integrate_equation(substitute_atoms(expand_term(integrand), {factor: addition}))
    return None


def make_indicator(test: Term) -> Term:
    return make_op("if", test, 1, 0)


def expand_conditional(cell: Cell, mean: Term) -> Proof | None:
    """Writes a conditional as a polynomial in indicators of literals, none of which is squared."""
    integrand = cell.get_integrand(mean)
    for atom in [atom for atom in get_top_level_atoms(integrand) if atom.op == "if" and cell.member in atom.symbols]:
        if _has_random_index(atom.args[0], cell.member):  # an average over the index keeps it as it is written
            continue
        if value := _expand_into_indicators(atom):
            indicators = [other for other in get_atoms(expand_term(value)) if other.args[1:] == (ONE, ZERO)]
            identity = prove_by_cases(cell.knowledge.context, atom, value, list(dict.fromkeys([atom, *indicators])))
            return identity and cell.integrate_equation(replace_equals(integrand, {atom: (value, identity)})[1])
        if get_factors(integrand).count(atom) > 1:
            others = [factor for factor in get_factors(integrand) if factor is not atom]
            identity = prove_by_cases(
                cell.knowledge.context, integrand, join_terms("mul", [atom, *others], ONE), [atom]
            )
            return identity and cell.integrate_equation(identity)
    return None


def _has_random_index(term: Term, outcome: Term) -> bool:
    """Returns whether `term` applies a function to an integer that depends on `outcome`."""
    arguments = (argument for application in find_subterms(term, "apply") for argument in application.args[1:])
    return any(argument.sort == INT and outcome in argument.symbols for argument in arguments)


def _expand_into_indicators(conditional: Term) -> Term | None:
    """Returns `conditional` in terms of simpler ones, or None if it is the indicator of a literal in standard form."""
    test, if_true, if_false = conditional.args
    if (if_true, if_false) != (ONE, ZERO):
        return make_indicator(test) * (if_true - if_false) + if_false
    if test.op in ("ne", "ge", "forall"):
        return ONE - make_indicator(negate_formula(test))
    if test.op in ("and", "or"):
        first, rest = make_indicator(test.args[0]), make_indicator(join_terms(test.op, test.args[1:], test))
        return first * rest if test.op == "and" else first + rest - first * rest
    if (sides := match_index_test(test)) and normalize_term(make_op("eq", *sides)) is not test:
        return make_indicator(make_op("eq", *sides))
    return None


def exchange_with_sum(cell: Cell, mean: Term) -> Proof | None:
    """E[W Σ X] = Σ E[W X]."""
    factors = get_factors(cell.get_integrand(mean))
    for total in factors:
        if total.op == "sum" and not any(cell.member in limit.symbols for limit in get_limits(total)):
            index = cell.knowledge.make_symbol(INT, mean)
            summand = join_terms("mul", [*remove_factors(factors, total), instantiate_binder(total, index)], ONE)
            function = abstract_symbols([index, cell.member], summand)
            return cite_conditional_lemma(cell, "expectation_of_sum", *get_limits(total), function)
    return None


def cite_conditional_lemma(cell: Cell, name: str, *values: Term, premises: Sequence[Proof] = ()) -> Proof | None:
    """Returns the lemma `name` for `cell`, or None. Its variables are `values`, and then a sigma-algebra.

    `premises` prove its assumptions.
    """
    lemma = cell.knowledge.context.cite_lemma(name, *values, cell.partition)
    if not lemma or not (equivalence := prove_equivalence(cell.knowledge, cell.partition)):
        return None
    conclusion = discharge_conjuncts(lemma, equivalence, *premises)
    return instantiate_cached(conclusion, cell.anchor) if conclusion.conclusion.op == "forall" else None


NESTING_RULES: Rules = (pull_out_constants, remove_inner_condition)
STRUCTURAL_RULES: Rules = (
    *NESTING_RULES,
    condition_other_factors,
    simplify_partition,
    reorder_means,
    split_exponential,
    expand_conditional,
    exchange_with_sum,
)
