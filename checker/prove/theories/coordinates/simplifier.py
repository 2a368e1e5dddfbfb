"""The canonical form of expressions in coordinates. It has as few basis vectors and sums as possible.

A sum against a Kronecker delta is one of its terms, a sum of products of coordinates is an inner product, and a trace
starts with its least factor. In a space whose dimension is a small number, inner products are written out instead.
"""

from collections.abc import Iterator
from functools import cache
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, get_term_key, make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.sorts import BOOL, INT, SCALARS, Sort, get_spaces
from checker.kernel.terms import ONE, ZERO, Term, abstract_symbols, iter_subterms, join_terms, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_conjuncts, get_operands
from checker.logic.polynomials import get_atoms, remove_factors
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import (
    get_inner_factorizations,
    get_inner_operands,
    get_limits,
    is_matrix_product,
    strip_matrices,
)
from checker.prove.core.context import ProverContext, instantiate_cached
from checker.prove.core.derived_rules import discharge_hypotheses, prove_conjunction, resolve_clause, split_conjunction
from checker.prove.core.formulas import get_left_side, match_linear
from checker.prove.core.signs import SignSolver
from checker.prove.quantifiers.dimensions import Basis, find_basis
from checker.prove.theories.coordinates.citations import cite_dimensional_lemma
from checker.prove.theories.coordinates.conversion import (
    Conversion,
    add_equalities,
    get_value,
    lift_rule,
    make_rule,
    rewrite_polynomial,
)
from checker.prove.theories.coordinates.words import WordRules, get_word, rank_word

SIMPLIFIER_LEMMAS = (
    *("delta_equal", "delta_unequal", "sum_delta", "trace_cyclic", "absolute_square"),
    *("sum_zero", "sum_nonnegative", "sum_constant", "sum_exchange"),
)
_NESTED_INDEX = make_symbol("#nested", INT)

type _Rank = tuple[object, ...]


class DeltaSimplifier(Conversion):
    """Evaluates products of basis vectors, conditions on indices, and sums against a Kronecker delta."""

    @override
    def derive_rule(self, atom: Term) -> Proof | None:
        if not _is_candidate(atom):
            return None
        if atom.op == "sum" and atom.sort in SCALARS:
            return self._simplify_sum(atom)
        if atom.op == "inner" and all(operand.op == "basis" for operand in atom.args):
            return self._evaluate_basis_product(atom)
        if atom.op == "if" and (rule := self._decide_condition(atom) or self._normalize_delta(atom)):
            return rule
        return self.convert_parts(atom)

    def _evaluate_basis_product(self, atom: Term) -> Proof | None:
        """Returns the rule that `atom`, <e(i), e(j)>, is a Kronecker delta, or None if an index may be out of range."""
        if not (basis := find_basis(self.context, atom.args[0].sort)):
            return None
        instance = basis.orthonormality
        for operand in atom.args:
            if instance.conclusion.op == "forall":
                instance = instantiate_cached(instance, operand.args[0])
        return make_rule(atom, self.discharge_lemma(instance))

    def _decide_condition(self, atom: Term) -> Proof | None:
        """Returns the rule that selects a value of the conditional `atom`, if the signs decide its test on indices."""
        cases = instantiate_axiom("conditional", atom.args)
        if not _is_index_test(atom.args[0]) or len(cases.conclusion.args) != 2 or cases.conclusion.op != "or":
            return None
        for case in cases.conclusion.args:
            test = join_terms("and", get_conjuncts(case)[:-1], case)
            if refutation := self.signs.refute_formula(test):
                refutation = discharge_hypotheses([_select_test(case, test)], refutation)
                return make_rule(atom, split_conjunction(resolve_clause(cases, {case: refutation}))[-1])
        return None

    def _normalize_delta(self, atom: Term) -> Proof | None:
        """Returns the rule that expresses the conditional `atom` by the canonical delta of two integers, or None."""
        test, *values = atom.args
        if test.op not in ("eq", "ne") or not _is_index_test(test) or atom.sort not in SCALARS:
            return None
        difference = get_left_side(test)
        canonical = min(difference, normalize_term(-difference), key=get_term_key)
        if (test.op, canonical, *values) == ("eq", difference, ONE, ZERO):
            return None
        name = "delta_equal" if test.op == "eq" else "delta_unequal"
        return make_rule(atom, self.context.cite_lemma(name, difference, canonical, *values))

    def _simplify_sum(self, total: Term) -> Proof | None:
        """Returns a rule for the scalar sum `total`, or None."""
        if not get_body(total).loose:
            lemma = self.context.cite_lemma("sum_constant", *get_limits(total), get_body(total))
            return make_rule(total, self.discharge_lemma(lemma))
        return self.convert_summand(total) or self._eliminate_sum(total) or self._split_last_case(total)

    def _open_sum(self, total: Term) -> tuple[Term, tuple[Term, ...]]:
        """Returns the index of the sum `total`, and the factors of its summand there; none if it is too deep."""
        if not (scope := self.enter_range(*get_limits(total))):
            return self.index, ()
        return scope.index, get_operands(normalize_term(instantiate_binder(total, scope.index)), "mul")

    def _eliminate_sum(self, total: Term) -> Proof | None:
        """Returns a rule that removes the sum `total`, or moves it inside a sum where it can be removed; or None."""
        return self._collapse_sum(total) or self._move_inwards(total)

    def _is_eliminable(self, total: Term) -> bool:
        return bool(self._eliminate_sum(total))

    def _collapse_sum(self, total: Term) -> Proof | None:
        """Returns the rule that replaces the sum `total` by its one term at which a delta is not 0, or None."""
        index, factors = self._open_sum(total)
        for factor in factors:
            is_delta = factor.op == "if" and factor.args[0].op == "eq" and factor.args[1:] == (ONE, ZERO)
            difference = get_left_side(factor.args[0]) if is_delta else ZERO
            if (form := match_linear(difference, index)) and form.slope in (1, -1) and difference.sort == INT:
                point = normalize_term(index - difference * int(form.slope))
                function = abstract_symbols([index], join_terms("mul", remove_factors(factors, factor), ONE))
                slope = ONE * int(form.slope)
                lemma = self.context.cite_lemma("sum_delta", *get_limits(total), point, slope, function)
                if rule := make_rule(total, self.discharge_lemma(lemma)):
                    return rule
        return None

    def _move_inwards(self, total: Term) -> Proof | None:
        """Returns the exchange of the sum `total` with a sum in its summand, if it is then eliminable; or None."""
        index, factors = self._open_sum(total)
        for nested in factors:
            if nested.op != "sum" or any(index in limit.symbols for limit in get_limits(nested)):
                continue
            product = [*remove_factors(factors, nested), instantiate_binder(nested, _NESTED_INDEX)]
            summand = abstract_symbols([index, _NESTED_INDEX], join_terms("mul", product, ONE))
            if not (scope := self.enter_range(*get_limits(nested))):
                continue
            position = make_symbol("#position", INT)
            moved = make_op("sum", *get_limits(total), abstract_symbols([position], summand(position, scope.index)))
            sums = [atom for atom in get_atoms(expand_term(moved)) if atom.op == "sum"]
            if any(get_limits(atom) == get_limits(total) and scope._is_eliminable(atom) for atom in sums):
                lemma = self.context.cite_lemma("sum_exchange", *get_limits(total), *get_limits(nested), summand)
                return make_rule(total, lemma)
        return None

    def _split_last_case(self, total: Term) -> Proof | None:
        """Returns the rule that splits off the last term of `total`, if a test is decided at all others; or None."""
        lower, upper = get_limits(total)
        if not any(find_subterms(total, "if")) or not (scope := self.enter_range(lower, normalize_term(upper - 1))):
            return None
        summand = normalize_term(instantiate_binder(total, scope.index))
        tests = [
            atom for atom in find_subterms(summand, "if") if not atom.loose and scope.index in atom.args[0].symbols
        ]
        if not any(map(scope._decide_condition, tests)):
            return None
        return make_rule(total, self.discharge_lemma(instantiate_axiom("sum_last", total.args)))


class Simplifier(DeltaSimplifier):
    """Also contracts sums of coordinates, rotates traces, and rewrites products by the rules `words`.

    `equalities` prove the hypotheses of those rules. Inner products of `expanded_sorts` are written in coordinates.
    """

    def __init__(
        self,
        context: ProverContext,
        signs: SignSolver,
        words: WordRules,
        equalities: list[Proof],
        expanded_sorts: frozenset[Sort],
    ) -> None:
        super().__init__(context, signs)
        self._words, self._equalities, self._expanded_sorts = words, equalities, expanded_sorts

    @override
    def derive_rule(self, atom: Term) -> Proof | None:
        if get_spaces(atom.sort) and (rule := self._find_word_rule(atom)):
            return rule
        if atom.op == "inverse":  # completion equates the inverses of equal matrices
            return None
        if atom.op == "inner" and all(operand.op == "basis" for operand in atom.args):
            return super().derive_rule(atom)
        if atom.op == "inner" and (rule := self._rewrite_inner_product(atom) or self._expand_inner_product(atom)):
            return rule
        if atom.op == "inner":
            factors = (factor for operand in atom.args for factor in get_word(operand))
            return self._convert_factors(atom, factors)
        if is_matrix_product(atom):
            return self._convert_factors(atom, iter(get_word(atom)))
        return super().derive_rule(atom) if _is_candidate(atom) else self._convert_inside(atom)

    def _convert_inside(self, atom: Term) -> Proof | None:
        """Returns a rule that converts a part of `atom`, which has no basis vector; or None."""
        if not _has_array(atom) or not (self._words.rules or self._expanded_sorts):
            return None
        return self.convert_summand(atom) if atom.op == "sum" and atom.sort in SCALARS else self.convert_parts(atom)

    def _convert_factors(self, atom: Term, factors: Iterator[Term]) -> Proof | None:
        """Returns a rule for `atom` that converts an argument of one of its `factors`, or None."""
        for factor in factors:
            if factor.op in ("apply", "basis", "if") and (rule := self.find_rule(factor)):
                return lift_rule(atom, factor, rule)
        return None

    def _find_word_rule(self, atom: Term) -> Proof | None:
        rule = self._words.find_rule(atom)
        return rule and discharge_hypotheses(self._equalities, rule)

    def _rewrite_inner_product(self, atom: Term) -> Proof | None:
        """Returns the rule that reduces the word of `atom` in the orientation with the least result, or None."""
        rules = []
        for left, right in dict.fromkeys(get_inner_operands(atom)) if self._words.rules else ():
            reduction = rewrite_polynomial({(right,): 1}, self._find_word_rule, self.context.budget.spend)
            if reduction and (rule := make_rule(atom, combine_facts([], [(reduction, left)]))):
                rules.append(rule)
        ends = set(map(strip_matrices, atom.args))

        def rank_rule(rule: Proof) -> _Rank:
            products = [other for other in get_atoms(get_value(atom, rule)) if other.op == "inner"]
            return _rank_products([other for other in products if set(map(strip_matrices, other.args)) == ends])

        # Only a cycle between the orientations must be excluded, and that keeps the factors up to transposition.
        factors = _collect_factors([atom])
        accepted = [
            rule
            for rule in rules
            if rank_rule(rule) < _rank_products([atom])
            or not factors <= _collect_factors(get_atoms(get_value(atom, rule)))
        ]
        return min(accepted, key=rank_rule, default=None)

    def _expand_inner_product(self, atom: Term) -> Proof | None:
        """Returns the rule that writes `atom` in the coordinates of a space of small dimension, or None."""
        for left, right in get_inner_factorizations(atom):
            if left.sort in self._expanded_sorts and "basis" not in (left.op, right.op):
                basis = find_basis(self.context, left.sort)
                return make_rule(atom, basis and expand_in_coordinates(basis, left, right))
        return None

    @override
    def _simplify_sum(self, total: Term) -> Proof | None:
        return super()._simplify_sum(total) or self._rotate_trace(total) or self._evaluate_square(total)

    def _evaluate_square(self, total: Term) -> Proof | None:
        """Returns the rule that evaluates the square of a root or an absolute value in the sum `total`, or None."""
        _, factors = self._open_sum(total)
        for factor in [factor for factor in factors if factors.count(factor) > 1]:
            lemma = None
            if factor.op == "sqrt" and (scope := self.enter_range(*get_limits(total))):
                lemma = scope.discharge_lemma(instantiate_axiom("square_root", factor.args))
            elif factor.op == "max" and not expand_term(make_op("add", *factor.args)):
                lemma = self.context.cite_lemma("absolute_square", factor.args[0])
            if lemma and (square := split_conjunction(lemma)[-1]).conclusion.op == "eq":
                cofactor = join_terms("mul", remove_factors(factors, factor, factor), ONE)
                return make_rule(total, self.sum_literal(total, combine_facts([], [(square, cofactor)])))
        return None

    @override
    def _collapse_sum(self, total: Term) -> Proof | None:
        return super()._collapse_sum(total) or self._contract_sum(total)

    @override
    def _is_eliminable(self, total: Term) -> bool:
        return bool(self._match_trace(total)) or super()._is_eliminable(total)

    def _contract_sum(self, total: Term) -> Proof | None:
        """Returns the rule that `total`, the sum of <u, e(i)> <v, e(i)>, is <u, v>; or None if it is another sum."""
        index, factors = self._open_sum(total)
        vectors = [
            other
            for factor in factors
            if factor.op == "inner"
            for axis, other in get_inner_operands(factor)
            if axis.op == "basis" and axis.args[0] is index and index not in other.symbols
        ]
        if not len(factors) == len(vectors) == 2 or vectors[0].sort != vectors[1].sort:
            return None
        basis = find_basis(self.context, vectors[0].sort)
        return make_rule(total, basis and expand_in_coordinates(basis, *vectors))

    def _match_trace(self, total: Term) -> tuple[Term, ...] | None:
        """Returns the factors of the matrix whose trace is the sum `total`, or None if it is another sum."""
        index, factors = self._open_sum(total)
        if len(factors) != 1 or factors[0].op != "inner":
            return None
        axis, image = factors[0].args
        *word, other_axis = get_word(image)
        if axis is not other_axis or axis.op != "basis" or axis.args[0] is not index:
            return None
        return tuple(word) if all(index not in factor.symbols for factor in word) else None

    def _rank_traces(self, polynomial: Polynomial) -> _Rank:
        """Returns the greatest rank of a trace in `polynomial`."""
        traces = [atom for atom in get_atoms(polynomial) if atom.op == "sum" and self._match_trace(atom)]
        return _rank_products([self._open_sum(trace)[1][0] for trace in traces])

    def _rotate_trace(self, total: Term) -> Proof | None:
        """Returns the rule that rotates the trace `total` and reduces it to the least result, or None."""
        word, rules = self._match_trace(total) or (), []
        for position in range(1, len(word)):
            matrices = [join_terms("mul", part, ONE) for part in (word[:position], word[position:])]
            lemma = cite_dimensional_lemma(self.context, self.signs, "trace_cyclic", *matrices)
            if rotation := make_rule(total, self.discharge_lemma(lemma)):
                rotated = make_polynomial_term(get_value(total, rotation))
                reduction = self.convert_summand(rotated) if rotated.op == "sum" else None
                rules.append(add_equalities(rotation, reduction))
        ranked = [(self._rank_traces(get_value(total, rule)), rule) for rule in rules if make_rule(total, rule)]
        rank, rule = min(ranked, key=lambda pair: pair[0], default=((), None))
        return rule if rule and rank < self._rank_traces({(total,): 1}) else None


def expand_in_coordinates(basis: Basis, left: Term, right: Term) -> Proof:
    """Returns that the inner product of `left` and `right` is the sum of the products of their coordinates."""
    expansion = combine_facts([], [(basis.completeness, right)])
    return combine_facts([], [(expansion, left)]) if expansion.conclusion.op == "eq" else expansion


def _collect_factors(atoms: list[Term]) -> set[Term]:
    """Returns the factors of the inner products among `atoms`, with their transposes."""
    pairs = [pair for atom in atoms if atom.op == "inner" for pair in get_inner_operands(atom)]
    return {factor for _, image in pairs for factor in get_word(image)}


def _rank_products(products: list[Term]) -> _Rank:
    """Returns the greatest rank among the inner `products`. Each has that of its lesser orientation."""

    def rank_orientation(left: Term, right: Term) -> _Rank:
        *matrices, vector = get_word(right)
        return (*rank_word(tuple(matrices)), left.key, vector.key)

    return max((min(rank_orientation(*pair) for pair in get_inner_operands(atom)) for atom in products), default=())


def _select_test(case: Term, test: Term) -> Proof:
    """Returns a proof of `test`, which consists of conjuncts of the hypothesis `case`."""
    return prove_conjunction(test, {part.conclusion: part for part in split_conjunction(assume_formula(case))})


@cache
def _is_index_test(test: Term) -> bool:
    """Returns whether the formula `test` only compares integers."""
    return all(term.sort in (INT, BOOL) and term.op != "apply" for term in iter_subterms(test))


@cache
def _is_candidate(atom: Term) -> bool:
    """Returns whether `atom` contains a basis vector, a test on indices or a sum of a constant."""
    return any(
        term.op == "basis"
        or (term.op == "if" and _is_index_test(term.args[0]))
        or (term.op == "sum" and not get_body(term).loose)
        for term in iter_subterms(atom)
    )


@cache
def _has_array(atom: Term) -> bool:
    return any(get_spaces(term.sort) for term in iter_subterms(*atom.args))
