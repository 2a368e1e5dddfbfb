"""Products over finite sets."""

from collections.abc import Sequence
from typing import NamedTuple, override

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, TRUE, Term, apply_lambda, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body
from checker.prove.core.atoms import abstract_argument, get_limits, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence
from checker.prove.core.formulas import get_left_side
from checker.prove.core.theory import Phase, Theory
from checker.prove.theories.sets.cases import (
    CaseProver,
    apply_lemma,
    eliminate_conditionals,
    evaluate_conditional,
    prove_by_signs,
)
from checker.prove.theories.sets.common_range import PLACEHOLDER, CommonRange, abstract_index, find_points
from checker.prove.theories.sets.index_sets import IndexSet
from checker.prove.theories.sets.membership import get_current_atoms, has_finite_sets
from checker.prove.theories.sets.relations import find_relations

MAX_RELATED_PRODUCTS = 5  # with one factor


class SetProductTheory(Theory):
    """The sign of a product over a set, its closed forms, and how products of one factor over several sets relate."""

    operators = ("prod",)
    phase = Phase.RELATION

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        if (
            not is_masked_product(atom)
            or not has_finite_sets(branch.context)
            or branch.signs_only
            and branch.scope_indices
        ):
            return None
        lemmas = (branch.context.cite_lemma(name, *atom.args) for name in ("prod_positive", "prod_nonnegative"))
        return next(filter(None, (apply_lemma(branch, lemma) for lemma in lemmas)), None)

    @override
    def propagate(self, branch: Branch) -> None:
        if not has_finite_sets(branch.context):
            return
        groups: dict[Term, list[Term]] = {}  # by their factor
        for atom in get_current_atoms(branch, "prod"):
            groups.setdefault(_split_factor(atom)[1], []).append(atom)
            if is_masked_product(atom) and self.applied_rules.add_if_new("closed form", atom):
                branch.add_facts([_prove_closed_form(branch, atom)], branch.atoms[atom])
                if make_op("log", atom) in branch.atoms:
                    branch.add_facts([_prove_logarithm(branch, atom)], branch.atoms[atom])
        for atoms in groups.values():
            related = atoms[:MAX_RELATED_PRODUCTS]
            if any(map(is_masked_product, related)) and self.applied_rules.add_if_new("group", frozenset(related)):
                _relate_products(branch, related)


def is_masked_product(atom: Term) -> bool:
    """Returns whether `atom` is a product whose factor is 1 outside a set."""
    return atom.op == "prod" and get_body(atom).op == "if" and get_body(atom).args[2] is ONE


def _split_factor(atom: Term) -> tuple[Term, Term]:
    """Returns the test of the set of the product `atom` within its range, and its factor there, at PLACEHOLDER."""
    factor = instantiate_binder(atom, PLACEHOLDER)
    test, value = factor.args[:2] if is_masked_product(atom) else (TRUE, factor)
    return test, normalize_term(value)


def _prove_closed_form(branch: Branch, atom: Term) -> Proof | None:
    """Returns the masked product `atom` as a power or as an exponential, or None if its factor suits neither."""
    (lower, upper, function), (test, value) = atom.args, _split_factor(atom)
    indicator = abstract_index(make_op("mask", test, 1))
    if PLACEHOLDER not in value.symbols:
        lemma = branch.context.cite_lemma("set_prod_constant", lower, upper, value, indicator, function)
    elif value.op == "exp":
        lemma = branch.context.cite_lemma(
            "set_prod_exp", lower, upper, indicator, abstract_index(*value.args), function
        )
    else:
        return None
    return apply_lemma(branch, lemma)


def _prove_logarithm(branch: Branch, atom: Term) -> Proof | None:
    """Returns the logarithm of the masked product `atom` as a sum over its set, or None if a factor may be 0."""
    if not (total := apply_lemma(branch, branch.context.cite_lemma("log_prod", *atom.args))):
        return None
    test, value = _split_factor(atom)
    factor = instantiate_binder(atom, PLACEHOLDER)
    difference = make_op("log", factor) - make_op("mask", test, make_op("log", value))

    def prove_case(case: Branch, literal: Term) -> Proof | None:
        for logarithm in [each for each in get_top_level_atoms(literal) if each.op == "log"]:
            [conditional] = logarithm.args
            if conditional.op == "if" and (equality := evaluate_conditional(case, conditional)):
                selected = normalize_term(conditional - get_left_side(equality.conclusion))
                return apply_congruence(conditional, selected, abstract_argument(logarithm, 0, REAL), equality)
        return None

    lemma = branch.context.cite_lemma("sum_zero", *get_limits(atom), abstract_index(difference))
    termwise = apply_lemma(branch, lemma, prove_case)
    return termwise and combine_facts([], [(total, ONE), (termwise, ONE)])


def _relate_products(branch: Branch, atoms: Sequence[Term]) -> None:
    """Adds the equalities between the products `atoms`, which have one factor."""
    masks = [IndexSet(*get_limits(atom), _split_factor(atom)[0]).make_indicator() for atom in atoms]
    for operator, coefficients, points in find_relations(branch, masks, ONE, find_points(branch, atoms)):
        if operator == "eq":
            left, right = (
                [atom for atom, each in zip(atoms, coefficients, strict=True) if each == sign] for sign in (1, -1)
            )
            fact = compare_products(branch, "eq", left, right, points)
            generation = min(branch.get_generation(*atoms), 1)
            branch.add_derived(eliminate_conditionals(branch, fact) if fact and points else fact, generation)


class _MergedProduct(NamedTuple):
    """`equality` proves that some products together are `cofactor` times that of `term` over a common range."""

    term: Term
    cofactor: Term
    equality: Proof


def compare_products(
    branch: Branch,
    relation: str,
    left: Sequence[Term],
    right: Sequence[Term],
    points: Sequence[Term] = (),
    prove_case: CaseProver = prove_by_signs,
) -> Proof | None:
    """Returns that the products `left` together have the `relation` (eq or ge) to the products `right`; or None.

    An equality may except `points`: each side is then multiplied by the factors of the other at those.
    """
    common = CommonRange(branch, [*left, *right], points)
    larger, smaller = (_merge_products(common, atoms, points) for atoms in (left, right))
    if relation == "eq":
        total = common.cite_over_range(
            "prod_equal", *map(abstract_index, (larger.term, smaller.term)), prove_case=prove_case
        )
    else:
        total = common.cite_over_range(
            "prod_monotone", *map(abstract_index, (smaller.term, larger.term)), prove_case=prove_case
        )
    if not total or total.conclusion.op != relation:
        return None
    multiples = [(larger.equality, smaller.cofactor), (smaller.equality, -larger.cofactor)]
    if relation == "eq":
        return common.discharge_radius(combine_facts([], [*multiples, (total, larger.cofactor * smaller.cofactor)]))
    return common.discharge_radius(combine_facts([(1, [total], ())], multiples))


def _merge_products(common: CommonRange, atoms: Sequence[Term], points: Sequence[Term]) -> _MergedProduct:
    """Returns the product of `atoms` as one product over `common`, with the factors at `points` taken out."""
    term, merged, cofactor = ONE, ONE, ONE  # `merged` is the product of the atoms so far
    neutral = common.cite_over_range("prod_ones", abstract_index(ONE))
    assert neutral
    equality = combine_facts([], [(neutral, -ONE)])
    for atom in atoms:
        factor, widening = common.widen_atom(atom)
        merging = common.cite_over_range("prod_product", abstract_index(term), abstract_index(factor))
        assert merging
        widened = make_op("prod", -common.radius, common.radius, abstract_index(factor))
        equality = combine_facts([], [(widening, merged), (equality, widened), (merging, -ONE)])
        term, merged = term * factor, merged * atom
    for point in points:
        value = apply_lambda(abstract_index(term), point)
        term, removal = common.remove_point("prod", term, point)
        equality = combine_facts([], [(equality, ONE), (removal, cofactor)])
        cofactor *= value
    return _MergedProduct(term, cofactor, equality)
