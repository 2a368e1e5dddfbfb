"""Proves a <= b from the written structure of a and b: sums, products, quotients, powers and increasing functions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from math import prod
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, match_constant_polynomial
from checker.kernel.rules import Proof, assume_formula, combine_facts
from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, ZERO, Rational, Term, apply_lambda, join_terms, make_number, make_op
from checker.logic.destructors import is_redex
from checker.logic.offsets import get_constant_value
from checker.logic.polynomials import expand_difference
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import (
    combine_linearly,
    discharge_premises,
    get_polynomial,
    prove_square_nonnegative,
    split_conjunction,
)
from checker.prove.core.formulas import INEQUALITIES, get_left_side, make_literal

MAX_SUMMANDS = 8  # of both sides, after cancellation
_MAX_SIGN_QUERY_TERMS = 8
_COMPARISON_WORK = 6
_TERMS_PER_WORK_UNIT = 4

# For each increasing function, its strict and its weak lemma.
_MONOTONICITY_LEMMAS = {
    "sqrt": ("sqrt_strictly_monotone", "sqrt_monotone"),
    "exp": ("exp_strict_order", "exp_monotone"),
    "log": ("log_strictly_monotone", "log_monotone"),
}

type _Pair = tuple[Term, Term]  # the smaller and the larger side


class Order(NamedTuple):
    """The larger side minus the smaller side is the nonnegative `weight` times the polynomials of `facts`."""

    weight: Rational
    facts: tuple[Proof, ...] = ()

    @property
    def is_strict(self) -> bool:
        return self.weight > 0 and all(fact.conclusion.op == "gt" for fact in self.facts)

    def to_proof(self) -> Proof:
        """Returns a proof of the sign of the difference, which must not be constant."""
        if self.weight == 1 and len(self.facts) == 1:
            return self.facts[0]
        return combine_facts([(self.weight, self.facts, ())], [])


class _Quotient(NamedTuple):
    """`coefficient` times a quotient of products. Each counter has the exponents of its bases."""

    coefficient: Fraction
    numerator: Counter[Term]
    denominator: Counter[Term]


class _Match(NamedTuple):
    """`order` compares `smaller` and `larger`, which both occur to the power `exponent`."""

    smaller: Term
    larger: Term
    exponent: int
    order: Order


class OrderProver:
    """Compares terms on one branch. `prove_leaf` is tried on a normal formula for which no rule succeeds."""

    def __init__(self, branch: Branch, prove_leaf: Callable[[Term], Proof | None]) -> None:
        self._branch, self._prove_leaf = branch, prove_leaf
        self._orders: dict[tuple[Term, Term, bool], Order | None] = {}

    def compare_terms(self, smaller: Term, larger: Term, prefers_strict: bool = False) -> Order | None:
        """Returns that `smaller` <= `larger`, or None. With `prefers_strict`, a weak order is the last resort."""
        key = (smaller, larger, prefers_strict)
        if key not in self._orders:
            self._orders[key] = None  # for a recursive query
            for order in filter(None, self._generate_orders(smaller, larger, prefers_strict)):
                self._orders[key] = order
                if order.is_strict or not prefers_strict:
                    break
        return self._orders[key]

    def _generate_orders(self, smaller: Term, larger: Term, prefers_strict: bool) -> Iterator[Order | None]:
        """Yields the result of each rule for `smaller` <= `larger`, cheapest first."""
        difference = expand_difference(larger, smaller)
        self._branch.context.budget.spend(_COMPARISON_WORK + len(difference) // _TERMS_PER_WORK_UNIT)
        if (constant := match_constant_polynomial(difference)) is not None:
            yield Order(constant) if constant >= 0 else None
            return
        is_small = len(difference) <= _MAX_SIGN_QUERY_TERMS
        relations = ("gt", "ge") if prefers_strict else ("ge",)
        literals = [make_literal(relation, difference) for relation in relations if is_small]
        for literal in literals:
            yield _make_order(self._branch.signs.prove_formula(literal))
        if literals and self._is_false(literals[-1]):
            return
        left, right = split_summands(smaller, larger)
        if len(left) + len(right) > MAX_SUMMANDS:
            return
        if not left and len(right) == 1:
            yield self._prove_product_sign(right[0], prefers_strict)
        if len(left) == 1 or len(right) == 1:
            sides = join_terms("add", left, ZERO), join_terms("add", right, ZERO)
            for name, values, premises in _find_function_lemmas(*sides, prefers_strict):
                yield self._apply_lemma(name, values, premises, difference)
            if all(_is_square(side) and side.args[0].op != "norm" for side in sides):
                yield self._compare_squares(sides[0].args[0], sides[1].args[0], prefers_strict)
            if left and right:
                yield self._compare_quotients(*sides, prefers_strict)
        if len(left) > 1 or len(right) > 1:
            yield from self._compare_sums(left, right, prefers_strict)
        for literal in literals:
            yield _make_order(self._prove_leaf(literal))

    def _is_false(self, literal: Term) -> bool:
        """Returns whether signs refute `literal` without the negated goal."""
        refutation = self._branch.signs.refute_formula(literal)
        goals = [fact.conclusion for fact in self._branch.goal_literals[:1]]
        return refutation is not None and refutation.hypotheses.isdisjoint(goals)

    def _apply_lemma(
        self, name: str, values: Sequence[Term], premises: Iterable[_Pair], difference: Polynomial
    ) -> Order | None:
        """Returns the conclusion of the lemma `name` at `values` that is about `difference`, or None.

        `premises` has the written sides of the lemma's premises. Any other premise is proved by signs.
        """
        written = {normalize_term(smaller - larger): (smaller, larger) for smaller, larger in premises}

        def refute_disjunct(disjunct: Term) -> Proof | None:
            if disjunct.op not in INEQUALITIES or not (sides := written.get(get_left_side(disjunct))):
                return self._branch.signs.refute_formula(disjunct)
            needs_strict = disjunct.op == "ge"
            order = self.compare_terms(*sides, needs_strict)
            if not order or (needs_strict and not order.is_strict):
                return None
            return combine_linearly((1, order.to_proof()), (1, assume_formula(disjunct)))

        lemma = self._branch.context.cite_lemma(name, *values)
        conclusion = lemma and discharge_premises(lemma, refute_disjunct)
        for part in split_conjunction(conclusion) if conclusion else ():
            proof = discharge_premises(part, refute_disjunct)
            if proof and proof.conclusion.op in INEQUALITIES and get_polynomial(proof) == difference:
                return _make_order(proof)
        return None

    def _compare_sums(self, left: list[Term], right: list[Term], prefers_strict: bool) -> Iterator[Order]:
        """Yields orders in which the deepest summand is compared with one of the other side, or with 0."""
        if left:
            summand = max(left, key=lambda term: term.depth)
            pairs = [(summand, other) for other in [*sorted(right, key=lambda term: term.op != summand.op), ZERO]]
        else:
            pairs = []
        if right:
            pairs.append((ZERO, max(right, key=lambda term: term.depth)))
        for smaller, larger in pairs:
            if first := self.compare_terms(smaller, larger, prefers_strict):
                others = _add_other_terms(left, smaller), _add_other_terms(right, larger)
                if second := self.compare_terms(*others, prefers_strict and not first.is_strict):
                    yield _add_orders([first, second])

    def _compare_squares(self, base: Term, bound: Term, prefers_strict: bool) -> Order | None:
        """Returns `base`² <= `bound`² from -`bound` <= `base` <= `bound`, or None."""
        upper = self.compare_terms(base, bound, prefers_strict)
        lower = upper and self.compare_terms(-bound, base, prefers_strict)
        return _multiply_orders([upper, lower]) if upper and lower else None

    def _prove_product_sign(self, term: Term, prefers_strict: bool) -> Order | None:
        """Returns that `term` is nonnegative, as a square or from the signs of its factors; or None."""
        quotient = self._split_factors(term)
        if quotient.denominator:
            return self._compare_quotients(ZERO, term, prefers_strict)
        if quotient.numerator.total() == quotient.coefficient == 1 and term in quotient.numerator:
            if not _is_square(term):
                return None
            base, _ = term.args
            return _make_order(prove_square_nonnegative(base.args[0] if base.op == "norm" else base))
        sign = self._prove_powers_sign(quotient.numerator.items(), prefers_strict)
        return _multiply_orders([Order(quotient.coefficient), sign]) if sign and quotient.coefficient > 0 else None

    def _prove_powers_sign(self, powers: Iterable[tuple[Term, int]], prefers_strict: bool) -> Order | None:
        """Returns that the product of `powers`, each a base and its exponent, is nonnegative; or None."""
        signs = []
        for base, exponent in powers:
            if not (sign := self.compare_terms(ZERO, base, prefers_strict)):
                return None
            signs += [sign] * exponent
        return _multiply_orders(signs)

    def _compare_quotients(self, smaller: Term, larger: Term, prefers_strict: bool) -> Order | None:
        """Returns `smaller` <= `larger` by clearing their denominators, or by matching their factors; or None."""
        left, right = self._split_factors(smaller), self._split_factors(larger)
        if not left.denominator and not right.denominator:
            return self._compare_products(left, right, prefers_strict)
        left_top, right_top = (_multiply_powers(side.numerator) * side.coefficient for side in (left, right))
        left_bottom, right_bottom = (_multiply_powers(side.denominator) for side in (left, right))
        values = (left_top, left_bottom, right_top, right_bottom)
        premises = [(ZERO, left_bottom), (ZERO, right_bottom), (left_top * right_bottom, right_top * left_bottom)]
        for name in _select_lemmas(("quotient_strict_order", "quotient_order"), prefers_strict):
            if order := self._apply_lemma(name, values, premises, expand_difference(larger, smaller)):
                return order
        return None

    def _compare_products(self, left: _Quotient, right: _Quotient, prefers_strict: bool) -> Order | None:
        """Returns `left` <= `right`, which have no denominator, by matching their nonnegative factors; or None."""
        if left.coefficient <= 0 or right.coefficient <= 0:
            return None
        common = left.numerator & right.numerator
        smaller, larger = left.numerator - common, right.numerator - common
        if any(map(_is_square, [*smaller, *larger])):
            smaller, larger = _group_squares(smaller), _group_squares(larger)
        scale = min(left.coefficient, right.coefficient)
        for factors, coefficient in ((smaller, left.coefficient), (larger, right.coefficient)):
            if coefficient != scale:
                factors[make_number(coefficient / scale)] = 1
        if not (common_sign := self._prove_powers_sign(common.items(), prefers_strict)):
            return None
        if smaller.total() <= 1 and larger.total() <= 1:  # a single factor needs no sign
            order = self.compare_terms(next(iter(smaller), ONE), next(iter(larger), ONE), prefers_strict)
            return order and _multiply_orders([Order(scale), common_sign, order])
        if not self._prove_powers_sign([*smaller.items(), *larger.items()], False):
            return None
        if (matches := self._match_factors(smaller, larger, prefers_strict)) is None:
            return None
        # The factors are replaced one at a time. A strict match is first, so that only larger factors multiply it.
        matches.sort(key=lambda match: not match.order.is_strict)
        summands = []
        for position, match in enumerate(matches):
            others = [(other.smaller, other.exponent) for other in matches[:position]]
            others += [(other.larger, other.exponent) for other in matches[position + 1 :]]
            sign, order = self._prove_powers_sign(others, prefers_strict), self._raise_order(match)
            if not sign or not order:
                return None
            summands.append(_multiply_orders([Order(scale), common_sign, sign, order]))
        return _add_orders(summands)

    def _match_factors(
        self, smaller: Counter[Term], larger: Counter[Term], prefers_strict: bool
    ) -> list[_Match] | None:
        """Returns a matching of each factor of `smaller` to a greater one of `larger`, padded with ones; or None."""
        if not smaller and not larger:
            return []
        left = next(iter(smaller), ONE)
        for right in [*larger, ONE] if smaller else list(larger)[:1]:
            if order := self.compare_terms(left, right, prefers_strict):
                exponent = min(count for count in (smaller[left], larger[right]) if count)
                remaining = smaller - Counter({left: exponent}), larger - Counter({right: exponent})
                if (matches := self._match_factors(*remaining, prefers_strict)) is not None:
                    return [_Match(left, right, exponent, order), *matches]
        return None

    def _raise_order(self, match: _Match) -> Order | None:
        """Returns the order between the powers of `match`, or None."""
        smaller, larger, exponent, order = match
        if exponent == 1:
            return order
        difference = expand_difference(make_op("pow", larger, exponent), make_op("pow", smaller, exponent))
        if (constant := match_constant_polynomial(difference)) is not None:
            return Order(constant)
        name = "power_strictly_monotone" if order.is_strict else "power_monotone"
        premises = [(ZERO, smaller), (smaller, larger)]
        return self._apply_lemma(name, (smaller, larger, make_number(exponent)), premises, difference)

    def _split_factors(self, term: Term) -> _Quotient:
        """Returns the factors of `term`. The square of a norm, or of a base of unknown sign, is one factor."""
        coefficient, numerator, denominator = Fraction(1), Counter[Term](), Counter[Term]()
        pending = [(term, 1)]
        while pending:
            factor, exponent = pending.pop()
            power = get_constant_value(factor.args[1]) if factor.op == "pow" else None
            if (value := get_constant_value(factor)) is not None:
                coefficient *= Fraction(value) ** exponent if value else 0
            elif is_redex(factor):
                pending.append((apply_lambda(*factor.args), exponent))
            elif factor.op == "mul":
                pending += [(operand, exponent) for operand in factor.args]
            elif factor.op == "div":
                pending += zip(factor.args, (exponent, -exponent), strict=True)
            elif factor.op == "neg":
                pending += [(-ONE, exponent), (factor.args[0], exponent)]
            elif power is not None and power.denominator == 1:
                base, exponent = factor.args[0], exponent * int(power)
                if power % 2 or (base.op != "norm" and self.compare_terms(ZERO, base)):
                    pending.append((base, exponent))
                else:
                    (numerator if exponent > 0 else denominator)[make_op("pow", base, 2)] += abs(exponent) // 2
            else:
                (numerator if exponent > 0 else denominator)[factor] += abs(exponent)
        return _Quotient(coefficient, +numerator, +denominator)


def split_summands(smaller: Term, larger: Term) -> tuple[list[Term], list[Term]]:
    """Returns the summands of each side of `smaller` <= `larger`, with negated ones moved and equal ones cancelled."""
    sides: tuple[list[Term], list[Term]] = ([], [])
    pending = [(larger, True), (smaller, False)]
    while pending:
        term, is_larger = pending.pop()
        if is_redex(term):
            pending.append((apply_lambda(*term.args), is_larger))
        elif term.op == "add":
            pending += [(operand, is_larger) for operand in reversed(term.args)]
        elif term.op == "neg":
            pending.append((term.args[0], not is_larger))
        elif expand_term(term):
            if _has_negative_coefficient(term):
                term, is_larger = -ONE * term, not is_larger
            opposite = sides[not is_larger]
            if equal := next((other for other in opposite if expand_term(other) == expand_term(term)), None):
                opposite.remove(equal)
            else:
                sides[is_larger].append(term)
    return sides


def _has_negative_coefficient(term: Term) -> bool:
    """Returns whether the numbers and minus signs among the factors of `term` have a negative product."""
    if term.op in ("mul", "div", "neg"):
        return (sum(map(_has_negative_coefficient, term.args)) + (term.op == "neg")) % 2 == 1
    return term.op == "number" and term.data < 0


def _find_function_lemmas(
    smaller: Term, larger: Term, prefers_strict: bool
) -> Iterator[tuple[str, Sequence[Term], list[_Pair]]]:
    """Yields lemmas that conclude `smaller` <= `larger` for a function on either side, with values and premises."""
    for operator, names in _MONOTONICITY_LEMMAS.items():
        left, right = _invert_function(operator, smaller), _invert_function(operator, larger)
        if left and right and operator in (smaller.op, larger.op):
            for name in _select_lemmas(names, prefers_strict):
                yield name, (left, right), [(ZERO, left), (left, right)]
    powers = [side for side in (smaller, larger) if side.op == "pow" and _is_power_atom(side)]
    if not powers:
        return
    base, exponent = powers[0].args
    prefix = "" if exponent.sort == INT else "real_"
    bounds = [(ZERO, base), (base, ONE), (ONE, base)]
    if smaller is ZERO:
        for name in _select_lemmas(("power_positive", "power_nonnegative"), prefers_strict):
            yield prefix + name, (base, exponent), bounds
        return
    other_base, other_exponent = powers[-1].args
    if len(powers) == 2 and expand_term(exponent) == expand_term(other_exponent):
        for name in _select_lemmas(("power_strictly_monotone", "power_monotone"), prefers_strict):
            yield prefix + name, (base, other_base, exponent), [(ZERO, base), (base, other_base)]
        return
    exponents = [_get_exponent_of(base, side) for side in (smaller, larger)]
    if (left := exponents[0]) and (right := exponents[1]):
        if prefers_strict and ZERO in exponents:
            yield "power_against_one", (base, exponent), bounds
        prefix = "" if left.sort == right.sort == INT else "real_"
        for low, high in ((left, right), (right, left)):
            yield f"{prefix}power_ordered", (base, low, high), [*bounds, (low, high)]


def _is_square(term: Term) -> bool:
    return term.op == "pow" and get_constant_value(term.args[1]) == 2


def _group_squares(exponents: Counter[Term]) -> Counter[Term]:
    """Returns the product `exponents` with each even power as a power of a square, unless its base is a square."""
    grouped = Counter[Term]()
    for base, exponent in exponents.items():
        if exponent % 2 or _is_square(base):
            grouped[base] += exponent
        else:
            grouped[make_op("pow", base, 2)] += exponent // 2
    return grouped


def _is_power_atom(power: Term) -> bool:
    """Returns whether the normal form keeps `power`, whose exponent is then no constant integer."""
    exponent = get_constant_value(power.args[1])
    return exponent is None or exponent.denominator != 1


def _get_exponent_of(base: Term, term: Term) -> Term | None:
    """Returns the r for which `term` is written as `base`^r, as `base` or as 1; otherwise None."""
    if term.op == "pow" and expand_term(term.args[0]) == expand_term(base):
        return term.args[1]
    if expand_term(term) == expand_term(base):
        return ONE
    return ZERO if get_constant_value(term) == 1 else None


def _invert_function(operator: str, term: Term) -> Term | None:
    """Returns the argument at which the function `operator` has the normal form of `term`, or None."""
    if term.op == operator:
        return term.args[0]
    value = get_constant_value(term)
    if operator == "sqrt":
        return make_number(value * value) if value is not None and value >= 0 else None
    if operator == "exp":
        return ZERO if value == 1 else None
    return ONE if value == 0 else None


def _select_lemmas(names: tuple[str, str], prefers_strict: bool) -> Sequence[str]:
    """Returns those of `names`, a strict and a weak lemma, that are worth trying."""
    return names if prefers_strict else names[1:]


def _multiply_powers(exponents: Counter[Term]) -> Term:
    factors = [base if exponent == 1 else make_op("pow", base, exponent) for base, exponent in exponents.items()]
    return join_terms("mul", factors, ONE)


def _add_other_terms(summands: list[Term], omitted: Term) -> Term:
    """Returns the sum of `summands` without the first occurrence, if any, of `omitted`."""
    return join_terms("add", list((Counter(summands) - Counter([omitted])).elements()), ZERO)


def _make_order(proof: Proof | None) -> Order | None:
    return Order(1, (proof,)) if proof and proof.conclusion.op in INEQUALITIES else None


def _multiply_orders(orders: Sequence[Order]) -> Order:
    return Order(prod(order.weight for order in orders), tuple(fact for order in orders for fact in order.facts))


def _add_orders(orders: Iterable[Order]) -> Order:
    """Returns the sum of `orders`, which must not be constant."""
    return Order(1, (combine_facts([(order.weight, order.facts, ()) for order in orders if order.weight], []),))
