"""Expands `x_1 + ... + x_n`, `x_1 ... x_n` and `x_1 <= ... <= x_n` when the terms around the dots leave one reading."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, Term, abstract_symbols, apply_lambda, make_number, make_op, make_symbol, make_term
from checker.logic.offsets import add_offset, get_constant_offset
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import Operands
from checker.syntax.parser.direction import ASCENDING, DESCENDING, infer_direction
from checker.theories.ranges import make_range_forall


class Progression(NamedTuple):
    """The terms `function(i)` for the integers i from `first` to `last`. `variable` is a symbol for i."""

    function: Term
    variable: Term
    first: Term
    last: Term

    def make_term(self, index: Term) -> Term:
        """Return the term at `index`."""
        return apply_lambda(self.function, index)

    def is_term_at(self, term: Term | None, index: Term) -> bool:
        """Return whether `term` is the term at `index`, up to normalisation."""
        return term is not None and normalize_term(term) is normalize_term(self.make_term(index))


class ElidedRun(NamedTuple):
    """The operands from `start` up to `end`, with those elided, are the values of `function` on `lower..upper`."""

    start: int
    end: int
    lower: Term
    upper: Term
    function: Term


def expand_operands(operator: str, operands: Operands, gaps: Sequence[int], assumptions: Sequence[Term]) -> Operands:
    """Return `operands` with each elided run replaced by one term of the big `operator`, `sum` or `prod`.

    Each of the `gaps` is the index of the first operand after an ellipsis. `assumptions` may order symbolic ends.
    """
    for gap in reversed(gaps):
        operands = _expand_gap(operator, operands, gap, assumptions)
    return operands


def _expand_gap(operator: str, operands: Operands, gap: int, assumptions: Sequence[Term]) -> Operands:
    """Return `operands` with the run around the ellipsis before `operands[gap]` replaced by one term."""
    start, end, lower, upper, function = find_run(operands, gap, assumptions)
    return [*operands[:start], (operands[start][0], make_op(operator, lower, upper, function)), *operands[end:]]


def find_run(operands: Operands, gap: int, assumptions: Sequence[Term]) -> ElidedRun:
    """Return the run around the ellipsis before `operands[gap]`. Raise if its terms are not clear."""
    token = operands[min(gap, len(operands) - 1)][0]
    terms = {i: value for i, (sign, value) in enumerate(operands) if isinstance(value, Term) and sign.kind != "-"}
    progression = _find_progression(terms.get(gap - 1), terms.get(gap))
    if progression is None:
        raise _make_unclear_error(token)
    step = _infer_step(progression, terms.get(gap - 2), terms.get(gap + 1), assumptions, token)
    first, last, start, end = progression.first, progression.last, gap - 1, gap + 1
    while progression.is_term_at(terms.get(start - 1), first - step):
        start, first = start - 1, _add_offset(first, -step)
    while progression.is_term_at(terms.get(end), last + step):
        end, last = end + 1, _add_offset(last, step)
    if _is_other_member(progression, terms.get(start - 1)):
        raise _make_unclear_error(token)
    lower, upper = (first, last) if step == ASCENDING else (last, first)
    return ElidedRun(start, end, lower, upper, progression.function)


def relate_ends(link: Term, assumptions: Sequence[Term]) -> Term:
    """Return the `link` between the ends of an elided chain, under the condition that the ends are in order.

    `x_2 <= ... <= x_k` is about k >= 2 only, and `x_0 < ... < x_k` about k > 0.
    """
    progression = _find_progression(*link.args)
    if progression is None or get_constant_offset(progression.last, progression.first) is not None:
        return link
    lower, upper = progression.first, progression.last
    if infer_direction(lower, upper, assumptions) == DESCENDING:
        lower, upper = upper, lower
    if link.op in ("lt", "gt"):
        return make_op("implies", make_op("lt", lower, upper), link)
    if lower.op == "number" and lower.data > 0:
        return make_op("implies", make_op("le", lower, upper), link)
    return link


def relate_consecutive_terms(link: Term, previous: Term | None, assumptions: Sequence[Term], token: Token) -> Term:
    """Return the formula that each consecutive pair of an elided chain is related as its ends are in `link`.

    `previous` is the side before the left end, if any, and `token` locates errors.
    """
    progression = _find_progression(*link.args)
    if progression is None or link.op == "ne":
        raise _make_unclear_error(token)
    step = _infer_step(progression, previous, None, assumptions, token)
    if not progression.is_term_at(previous, progression.first - step) and _is_other_member(progression, previous):
        raise _make_unclear_error(token)
    index = progression.variable
    lower, upper = progression.first, progression.last
    pair = [progression.make_term(index), progression.make_term(index + 1)]
    if step == DESCENDING:
        lower, upper = upper, lower
        pair.reverse()
    pairwise = make_range_forall(index, lower, _add_offset(upper, -1), make_op(link.op, *pair))
    # The relation between the ends follows by induction; stating it saves the prover that induction.
    ends = make_op("implies", make_op("lt" if link.op in ("lt", "gt") else "le", lower, upper), link)
    return make_op("and", pairwise, ends)


def _infer_step(
    progression: Progression, previous: Term | None, following: Term | None, assumptions: Sequence[Term], token: Token
) -> int:
    """Return ASCENDING or DESCENDING, from the `previous` and `following` terms or else from the two ends."""
    first, last = progression.first, progression.last
    for step in (DESCENDING, ASCENDING):
        if progression.is_term_at(previous, first - step) or progression.is_term_at(following, last + step):
            return step
    if any(abs(coefficient) != 1 for monomial, coefficient in expand_term(last - first).items() if monomial):
        raise _make_unclear_error(token)  # `1 + ... + (2n - 1)` may have a step of 2
    direction = infer_direction(first, last, assumptions)
    if direction is None:
        raise ReadError(
            "the index in `...` may ascend or descend; assume which end is the smaller, or state the range",
            token.location,
        )
    return direction


def _is_other_member(progression: Progression, term: Term | None) -> bool:
    """Return whether `term` belongs to `progression`. Beside it, as in `x_1 + x_3 + ...`, the step is then not 1."""
    other = _find_progression(term, progression.make_term(progression.last))
    return other is not None and normalize_term(other.function) is normalize_term(progression.function)


def _make_unclear_error(token: Token) -> ReadError:
    return ReadError("the terms that `...` stands for are not clear; write an index and its range", token.location)


def _add_offset(index: Term, offset: int) -> Term:
    """Return `index + offset` in a form that prints well."""
    if index.op == "number":
        return make_number(index.data + offset)
    if index.op == "add":
        return normalize_term(index + offset)
    return add_offset(index, offset)


def _find_progression(first_term: Term | None, last_term: Term | None) -> Progression | None:
    """Return the progression that starts at `first_term` and ends at `last_term`, by anti-unification, or None."""
    if first_term is None or last_term is None:
        return None
    used_names = {used.name for used in first_term.symbols | last_term.symbols}
    index = make_symbol(next((name for name in "ijkl" if name not in used_names), "i#0"), INT)
    ends: list[tuple[Term, Term]] = []

    def generalize_terms(left: Term, right: Term) -> Term | None:
        if left is right:
            return left
        if right.op in ("pow", "div") and left is right.args[0]:
            left = make_op(right.op, left, ONE)
        if left.args and (left.op, left.data, len(left.args)) == (right.op, right.data, len(right.args)):
            arguments = [generalize_terms(*pair) for pair in zip(left.args, right.args, strict=True)]
            return make_term(left.op, tuple(filter(None, arguments)), left.data) if all(arguments) else None
        if left.sort != INT or right.sort != INT or left.loose or right.loose:
            return None
        ends.append((left, right))
        first, last = ends[0]
        offset = get_constant_offset(left, first)
        if offset is None or offset != get_constant_offset(right, last):
            return None
        return _add_offset(index, int(offset))

    body = generalize_terms(first_term, last_term)
    if not body or not ends or any(end.op in ("mul", "pow") for end in ends[0]):  # `2 + ... + 2n` may have a step of 2
        return None
    return Progression(abstract_symbols([index], body), index, *ends[0])
