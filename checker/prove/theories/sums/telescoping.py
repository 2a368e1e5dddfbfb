"""Telescoping: what a fact about k and k + 1 implies over a whole range."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import override

from checker.kernel.normal import expand_inner_product, expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, combine_facts, discharge_negation
from checker.kernel.sorts import INT, SCALARS, is_vector
from checker.kernel.terms import ONE, Term, abstract_symbols, make_op, make_symbol
from checker.logic.destructors import get_disjuncts, get_head, get_lambda
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import get_atoms
from checker.prove.arithmetic.combination import FIRST_BATCH_SIZE, ProductSearch
from checker.prove.core.atoms import collect_atoms, get_argument, get_atom_head, get_indices, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, generalize_proof, get_polynomial, weaken_equality
from checker.prove.core.formulas import (
    INEQUALITIES,
    get_left_side,
    get_placeholder,
    get_quantifier_range,
    is_scalar_literal,
    make_literal,
    match_linear,
    open_universal,
)
from checker.prove.core.saturation import saturate_to_fixpoint
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.lemma_instantiation import instantiate_fact
from checker.prove.theories.sums.ranges import remove_shift
from checker.prove.theories.sums.recurrences import (
    ROUND_INDEX,
    AffineRecurrence,
    find_potential,
    match_affine_recurrence,
    match_geometric_recurrence,
)

MAX_RECURRENCES = 3
MAX_RANGES = 2  # of one recurrence
MAX_NEW_SUMS = 24  # that one scope activates
_MAX_FIXED_VECTORS = 3
_UNROLLED_GENERATION = 2  # of a recurrence after it is unrolled: its single instances are then less useful
_RATIO_SIGN_SHARE = 0.2  # of the remaining work
_ROUND = make_symbol("round#'", INT)


class TelescopingTheory(Theory):
    """F(k + 1) <= F(k) + R(k) gives F(n + 1) <= F(m) + Σ R, and F(k + 1) <= F(k) r(k) gives F(n + 1) <= F(m) Π r."""

    required_lemmas = ("telescope", "unroll", "unroll_exp", "unroll_affine", "unroll_contraction")
    phase = Phase.ROUND

    @override
    def propagate(self, branch: Branch) -> None:
        if branch.scope_indices or branch.signs_only or branch.in_induction or "unroll" not in branch.context.lemmas:
            return
        goal_atoms = [atom for atom, generation in branch.atoms.items() if generation == 0]
        max_generation = branch.round_number if branch.strategy.speculative_instances else branch.round_number - 1
        recurrences = [
            (generation, universal, fact)
            for universal, generation in branch.universals.items()
            if generation <= max_generation
            and universal.hypotheses
            and get_placeholder(universal.conclusion) is ROUND_INDEX
            if (fact := _fix_second_index(universal, goal_atoms)) and find_potential(fact.conclusion)
        ]
        for generation, universal, fact in sorted(recurrences, key=lambda entry: entry[0])[:MAX_RECURRENCES]:
            for limits in list(dict.fromkeys(_find_ranges(goal_atoms, fact.conclusion)))[:MAX_RANGES]:
                if not self.applied_rules.add_if_new("unroll", fact.conclusion, limits):
                    continue
                if unrolled := list(filter(None, self._unroll_recurrence(branch, fact, *limits))):
                    branch.add_facts(unrolled, min(generation, branch.round_number - 1))
                    branch.set_universal_generation(universal, _UNROLLED_GENERATION)

    def _unroll_recurrence(self, branch: Branch, universal: Proof, lower: Term, upper: Term) -> Iterator[Proof | None]:
        """Yields what the recurrence `universal` implies over `lower`..`upper`; None where a premise is not proved."""
        if affine := match_affine_recurrence(universal.conclusion):
            _add_ratio_sign(branch, affine.ratio)
        scope = SummationScope.enter_range(branch, lower, upper, signs_only=True)
        termwise = discharge_premises(instantiate_cached(universal, scope.index), scope.inner.signs.refute_formula)
        if not termwise or not is_scalar_literal(termwise.conclusion, "ge", "gt", "eq"):
            return
        is_equality = termwise.conclusion.op == "eq"
        geometric_potential, ratio = match_geometric_recurrence(universal.conclusion) or ({}, {})
        for sign in (1, -1) if is_equality else (1,):
            bound = weaken_equality(termwise, sign) if is_equality else termwise
            if ratio:
                scope.inner.add_fact(bound, 0)
                yield scope.apply_lemma(
                    self._cite_unrolling(
                        scope, scale_polynomial(geometric_potential, sign), make_polynomial_term(ratio)
                    )
                )
            elif affine := match_affine_recurrence(universal.conclusion):
                scope.inner.add_fact(bound, 0)
                yield from map(scope.apply_lemma, self._cite_affine_unrolling(scope, affine, sign))
            if all(atom.op != "exp" for atom in get_atoms(ratio)):
                yield self._sum_recurrence(scope, scale_polynomial(find_potential(universal.conclusion), sign), bound)

    def _cite_unrolling(self, scope: SummationScope, potential: Polynomial, ratio: Term) -> Proof | None:
        """Returns the lemma that unrolls F(k + 1) <= F(k) r(k) for F = `potential` and r = `ratio`."""
        name, factor = ("unroll_exp", get_argument(ratio)) if ratio.op == "exp" else ("unroll", ratio)
        functions = [abstract_symbols([ROUND_INDEX], term) for term in (make_polynomial_term(potential), factor)]
        return self.cite_lemma(scope.outer, name, *scope.limits, *functions)

    def _cite_affine_unrolling(
        self, scope: SummationScope, recurrence: AffineRecurrence, sign: int
    ) -> Iterator[Proof | None]:
        """Yields the lemmas that unroll `sign` times `recurrence`, for a constant ratio and a goal with a power."""
        branch, ratio = scope.outer, make_polynomial_term(recurrence.ratio)
        powers = [atom for atom, generation in branch.atoms.items() if generation == 0 and atom.op in ("pow", "exp")]
        if ROUND_INDEX in ratio.symbols or not powers:
            return
        potential, offset = (make_polynomial_term(part) * sign for part in (recurrence.potential, recurrence.offset))
        values = (*scope.limits, abstract_symbols([ROUND_INDEX], potential), ratio)
        if any(atom.loose for atom in powers):
            yield self.cite_lemma(branch, "unroll_affine", *values, abstract_symbols([ROUND_INDEX], offset))
        elif ROUND_INDEX not in offset.symbols:
            yield self.cite_lemma(branch, "unroll_contraction", *values, offset)

    def _sum_recurrence(self, scope: SummationScope, potential: Polynomial, bound: Proof) -> Proof | None:
        """Returns the sum of the inequality `bound` over the range, with the differences of `potential` cancelled."""
        lemma = self.cite_lemma(
            scope.outer, "telescope", *scope.limits, abstract_symbols([ROUND_INDEX], make_polynomial_term(potential))
        )
        cancellation = lemma and discharge_premises(lemma, scope.outer.signs.refute_formula)
        if not cancellation or cancellation.conclusion.op != "eq":
            return None
        summed = scope.sum_inequality(get_polynomial(bound), bound)
        if not summed or summed.conclusion.op not in INEQUALITIES:
            return None
        return combine_facts([(1, [summed], ())], [(cancellation, ONE)])

    @override
    def export_from_scope(self, scope: SummationScope) -> None:
        """Activates the sums of the terms that also occur at a shifted index, so that they can cancel."""
        outer, monomials = scope.outer, _find_shifted_monomials(scope)
        for atom in list(scope.inner.active_atoms):
            if atom.op == "sum" and get_limits(atom) == scope.limits and scope.index not in atom.symbols:
                outer.activate_atoms(atom, outer.round_number)
        for monomial in monomials[:MAX_NEW_SUMS]:
            total = make_op("sum", *scope.limits, scope.abstract_index({monomial: 1}))
            outer.activate_atoms(normalize_term(total), outer.round_number)


def _add_ratio_sign(branch: Branch, ratio: Polynomial) -> None:
    """Adds that the constant `ratio` of a recurrence is nonnegative, if that needs a linear program, as 1 - η μ may."""
    formula = make_literal("ge", ratio)
    if len(ratio) < 2 or ROUND_INDEX in formula.symbols or branch.signs.prove_formula(formula):
        return
    child, negation = branch.fork(), assume_formula(negate_formula(formula))
    child.retain_universals(lambda _: False)
    child.restrict_to_signs()
    child.add_fact(negation, 0)
    child.set_goal_literals(negation)
    saturate_to_fixpoint(child)
    solve = partial(ProductSearch(child, []).derive_contradiction, FIRST_BATCH_SIZE)
    if refutation := child.refutation or branch.context.run_subsearch("sign of the ratio", _RATIO_SIGN_SHARE, solve):
        branch.add_fact(discharge_negation(formula, child.discharge_witnesses(refutation)), 1)
        branch.signs.invalidate_failures()


def _fix_second_index(universal: Proof, goal_atoms: list[Term]) -> Proof | None:
    """Returns `universal` as a fact about one index, or None.

    A fact about round k and expert i is instantiated at the first expert among `goal_atoms`.
    """
    nested = get_disjuncts(open_universal(universal.conclusion))[-1]
    if nested.op != "forall":
        return universal
    if get_placeholder(nested) is not ROUND_INDEX:
        return None
    heads = set(map(get_atom_head, collect_atoms(nested)))
    indices = (
        index for atom in goal_atoms if atom.loose and get_atom_head(atom) in heads for index in get_indices(atom)
    )
    expert = next((index for index in indices if index.op == "symbol"), None)
    return generalize_proof(_ROUND, instantiate_fact(universal, [_ROUND, expert])) if expert else None


def _find_ranges(goal_atoms: list[Term], universal: Term) -> list[tuple[Term, Term]]:
    """Returns the ranges over which to unroll the recurrence `universal`.

    These are the ranges of the matching sums among `goal_atoms`. If there is none, they end where the goal has the
    potential, or at the upper limit of `universal`.
    """
    functions = {get_head(atom) for atom in collect_atoms(universal) if atom.op == "apply"}
    # A sum inside the recurrence itself does not range over its rounds.
    nested_ranges = {get_limits(atom) for atom in collect_atoms(universal) if atom.op in ("sum", "prod")}
    ranges = [
        get_limits(atom)
        for atom in goal_atoms
        if atom.op in ("sum", "prod") and not atom.loose and not functions.isdisjoint(get_lambda(atom).symbols)
        if get_limits(atom) not in nested_ranges
    ]
    if ranges:
        return ranges
    lower, upper = get_quantifier_range(universal)
    rounds = _find_goal_rounds(goal_atoms, make_polynomial_term(find_potential(universal)))
    if not lower or not rounds:
        return []
    ranges = [(lower, normalize_term(index - 1)) for index in rounds if get_constant_offset(index, lower) is None]
    if len(ranges) == len(rounds) and any(get_constant_offset(*pair) for pair in combinations(rounds, 2)):
        return []  # a goal about two adjacent rounds is one step of the recurrence
    return [*ranges, (lower, upper)] if upper else ranges


def _find_goal_rounds(goal_atoms: list[Term], potential: Term) -> list[Term]:
    """Returns the values of k at which an atom of `potential` is among `goal_atoms`."""
    patterns = {
        get_atom_head(atom): get_indices(atom)
        for atom in collect_atoms(potential)
        if any(ROUND_INDEX in index.symbols for index in get_indices(atom))
    }
    return [
        normalize_term(index - pattern + ROUND_INDEX)
        for atom in goal_atoms
        for index, pattern in zip(get_indices(atom), patterns.get(get_atom_head(atom), ()), strict=False)
        if (form := match_linear(pattern, ROUND_INDEX)) and form.slope == 1
    ]


def _find_shifted_monomials(scope: SummationScope) -> list[Monomial]:
    """Returns 1, and the monomials in the literals of `scope` of which a shift is also in a literal or in a sum."""
    outer, index = scope.outer, scope.index
    summed = {
        remove_shift(get_lambda(atom)).function for atom in outer.get_relevant_atoms("sum") if atom.sort in SCALARS
    }

    def select_repeated(functions: dict[Monomial, Term]) -> list[Monomial]:
        counts = Counter(functions.values())
        return [monomial for monomial, function in functions.items() if counts[function] > 1 or function in summed]

    selected: list[Monomial] = [()]
    of_inequalities: dict[Monomial, Term] = {}  # inequalities may telescope only once they are added up
    for fact, generation in scope.inner.literals.items():
        formula, monomials = fact.conclusion, []
        if index not in formula.symbols:
            continue
        if is_scalar_literal(formula, "ge", "gt", "eq"):
            monomials = [tuple(atom for atom in monomial if index in atom.symbols) for monomial in get_polynomial(fact)]
        elif formula.op == "eq" and is_vector(get_left_side(formula).sort) and outer.strategy.speculative_instances:
            monomials = _make_vector_potentials(scope, get_polynomial(fact))
        functions = {
            monomial: remove_shift(normalize_term(scope.abstract_index({monomial: 1}))).function
            for monomial in monomials
            if monomial and monomial != (index,)
        }
        selected += select_repeated(functions)
        if formula.op in INEQUALITIES and fact.hypotheses and generation <= 1:
            of_inequalities |= functions
    return list(dict.fromkeys([*selected, *select_repeated(of_inequalities)]))


def _make_vector_potentials(scope: SummationScope, recurrence: Polynomial) -> list[Monomial]:
    """Returns, for a `recurrence` between w(k) and w(k + 1), their squared norms and products with fixed vectors."""
    indexed = [atom for atom in get_atoms(recurrence) if is_vector(atom.sort) and scope.index in atom.symbols]
    head_counts = Counter(map(get_atom_head, indexed))
    iterates = [vector for vector in indexed if head_counts[get_atom_head(vector)] > 1]
    symbols = dict.fromkeys([*scope.outer.get_closed_atoms("symbol"), *scope.inner.get_closed_atoms("symbol")])
    fixed = [name for name in symbols if is_vector(name.sort)][:_MAX_FIXED_VECTORS]
    return [
        monomial
        for vector in iterates
        for other in (vector, *fixed)
        if other.sort == vector.sort
        for monomial in expand_inner_product(expand_term(other), expand_term(vector))
    ]
