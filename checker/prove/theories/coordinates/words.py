"""Rewriting of matrix products, by rules that a bounded Knuth-Bendix completion derives from equalities.

A *word* lists the factors of a product of matrices, which may end in a vector. Completion finds the consequences that
need a factor to be inserted, such as (A B)⁻¹ = B⁻¹ A⁻¹ and the push-through identity.
"""

import heapq
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count

from checker.kernel.normal import normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import Polynomial
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import get_spaces, is_matrix
from checker.kernel.terms import ONE, Term, abstract_symbols, iter_subterms, join_terms, make_op, make_zero
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import is_matrix_product, make_placeholder
from checker.prove.core.context import assume_cached
from checker.prove.core.derived_rules import apply_congruence, get_polynomial
from checker.prove.core.formulas import get_left_side
from checker.prove.theories.coordinates.conversion import lift_rule, make_rule, rewrite_polynomial

type Word = tuple[Term, ...]

MAX_COMPLETION_WORK = 1500
MAX_OVERLAP_LENGTH = 7

_EQUATION_WORK = 6


@cache
def get_word(atom: Term) -> Word:
    """Returns the factors of the vector or matrix `atom`; none for the identity."""
    if is_matrix_product(atom):
        return (atom.args[0], *get_word(atom.args[1]))
    return () if atom.op == "identity" else (atom,)


def rank_word(word: Word) -> tuple[int, int, tuple[int, ...]]:
    """Returns the key of the term order: by length, then by the depths of the factors, to which a transpose adds."""
    return len(word), sum(factor.depth for factor in word), tuple(factor.key for factor in word)


def _is_opaque(atom: Term) -> bool:
    """Returns whether the normal form moves a factor inside `atom`, which is therefore no word."""
    return atom.op == "outer" or atom.op in LINEAR_BINDERS


def _iter_rewritable(term: Term) -> Iterator[Term]:
    """Yields `term` and its subterms, except those inside an inverse, to which no rule is applied."""
    yield term
    for operand in () if term.op == "inverse" else term.args:
        yield from _iter_rewritable(operand)


def select_leading_atom(polynomial: Polynomial) -> Term | None:
    """Returns the product that the equality `polynomial` = 0 should rewrite, or None if that might not terminate."""

    def rank_candidate(atom: Term) -> tuple[object, ...]:
        length, depth, keys = rank_word(get_word(atom))
        return length, length > 1 or (atom,) in polynomial, depth, keys

    arrays = [atom for atom in get_atoms(polynomial) if get_spaces(atom.sort)]
    enclosed = {term for atom in filter(_is_opaque, arrays) for term in _iter_rewritable(atom)}
    enclosed |= {normalize_term(make_op("transpose", term)) for term in enclosed if is_matrix(term.sort)}
    products = [atom for atom in arrays if not _is_opaque(atom)]
    applications = [factor for atom in products for factor in get_word(atom) if factor.op == "apply"]
    arguments = set(iter_subterms(*(argument for factor in applications for argument in factor.args)))
    candidates = [atom for atom in products if not enclosed.issuperset(get_word(atom)) and atom not in arguments]
    candidates = [atom for atom in candidates if atom.op != "basis"]
    leading = max(candidates, key=rank_candidate, default=None)
    if not leading or any(len(get_word(atom)) > len(get_word(leading)) for atom in products):
        return None
    return leading if sum(leading in monomial for monomial in polynomial) == 1 else None


@lru_cache(maxsize=4096)
def multiply_equality(equality: Proof, left: Word, right: Word) -> Proof:
    """Returns the vector or matrix `equality` multiplied by the factors `left` and `right`."""
    if not left and not right:
        return equality
    side = get_left_side(equality.conclusion)
    hole = make_placeholder(side.sort)
    function = abstract_symbols([hole], join_terms("mul", [*left, hole, *right], ONE))
    return apply_congruence(side, make_zero(side.sort), function, equality)


def _transpose_equality(equality: Proof) -> Proof:
    side = get_left_side(equality.conclusion)
    hole = make_placeholder(side.sort)
    return apply_congruence(side, make_zero(side.sort), abstract_symbols([hole], make_op("transpose", hole)), equality)


class WordRules:
    """The rules, by the word that each rewrites, that follow from the hypotheses `equalities`.

    `work` is the number of work units that their completion took.
    """

    def __init__(self, equalities: tuple[Term, ...]) -> None:
        self.rules: dict[Word, Proof] = {}
        self.work = 0
        self._sequence_numbers = count()
        self._pending: list[tuple[int, int, Proof]] = []  # a heap, by the length of the word that gave the equation
        for fact in map(assume_cached, equalities):
            self._queue_equation(fact, 0)
            if is_matrix(get_left_side(fact.conclusion).sort):
                self._queue_equation(_transpose_equality(fact), 0)
        while self._pending and self.work < MAX_COMPLETION_WORK:
            self._add_rule(heapq.heappop(self._pending)[-1])

    def find_rule(self, atom: Term) -> Proof | None:
        """Returns a rule for `atom` if it is a vector or a matrix that contains the word of one, and otherwise None."""
        if atom.op == "outer":
            rules = ((part, self.find_rule(part)) for part in atom.args)
            return next((lift_rule(atom, part, rule) for part, rule in rules if rule), None)
        word = get_word(atom) if get_spaces(atom.sort) else ()
        for end in range(len(word), 0, -1):
            for start in range(end - 1, -1, -1):
                if rule := self.rules.get(word[start:end]):
                    return make_rule(atom, multiply_equality(rule, word[:start], word[end:]))
        return None

    def _spend_work(self, amount: int) -> None:
        self.work += amount

    def _queue_equation(self, equation: Proof, length: int) -> None:
        if equation.conclusion.op == "eq":
            heapq.heappush(self._pending, (length, next(self._sequence_numbers), equation))

    def _add_rule(self, equation: Proof) -> None:
        """Reduces `equation`, makes it a rule if possible, and queues its overlaps with the other rules."""
        self.work += _EQUATION_WORK
        if reduction := rewrite_polynomial(get_polynomial(equation), self.find_rule, self._spend_work):
            equation = combine_facts([], [(equation, ONE), (reduction, -ONE)])
        leading = select_leading_atom(get_polynomial(equation)) if equation.conclusion.op == "eq" else None
        if not leading or not (rule := make_rule(leading, equation)):
            return
        word = get_word(leading)
        for other in [other for other in self.rules if _has_subword(other, word)]:
            self._queue_equation(self.rules.pop(other), 0)
        self.rules[word] = rule
        for other in list(self.rules):
            for first, second in dict.fromkeys([(word, other), (other, word)]):
                for prefix, suffix in _find_overlaps(first, second):
                    self.work += _EQUATION_WORK
                    sides = (
                        multiply_equality(self.rules[first], (), suffix),
                        multiply_equality(self.rules[second], prefix, ()),
                    )
                    if all(side.conclusion.op == "eq" for side in sides):
                        difference = combine_facts([], [(sides[0], ONE), (sides[1], -ONE)])
                        self._queue_equation(difference, len(first) + len(suffix))


complete_equalities = lru_cache(maxsize=64)(WordRules)


def _has_subword(word: Word, part: Word) -> bool:
    return any(word[start : start + len(part)] == part for start in range(len(word)))


def _find_overlaps(first: Word, second: Word) -> Iterator[tuple[Word, Word]]:
    """Yields each (p, s) for which `first` s and p `second` are one word, in which the two overlap."""
    for size in range(1, min(len(first), len(second))):
        if first[-size:] == second[:size] and len(first) + len(second) - size <= MAX_OVERLAP_LENGTH:
            yield first[:-size], second[size:]
