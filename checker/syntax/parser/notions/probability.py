"""Parses expectations, probabilities, variances, and the formulas about distributions."""

import re

from checker.kernel.sorts import BOOL, INT, PARTITION, REAL, SCALARS
from checker.kernel.terms import ONE, TRUE, Term, join_terms, make_op
from checker.logic.destructors import QUANTIFIERS
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import RowVector, Value, coerce_to_sort, coerce_to_summable, get_term
from checker.syntax.parser.arithmetic import PRODUCT_KINDS
from checker.syntax.parser.big_operators import ARGUMENT_OPENERS, BigOperatorParser
from checker.syntax.parser.binders import Binder, quantify_binders
from checker.syntax.parser.names import Script, reject_scripts
from checker.syntax.parser.notions.conditioning import (
    Condition,
    coerce_to_source,
    parse_conditioned,
    parse_source,
    parse_sources,
    parse_subscript_condition,
)
from checker.theories import probability
from checker.theories.names import strip_suffix
from checker.theories.probability import is_random

_EXPECTATION_NAMES = ("E", r"\mathbb{E}")
_TRANSPOSES = ("T", "⊤", "t", "'")
_INNER_POWER = re.compile(r"\)\^\{?\w\}?\]")  # as in `E[(X + Y)^2]`


def parse_expectation(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the value of `E[X]`, `E[X | G]`, `E_k[X]` or `E X`."""
    start, opener = parser.position, parser.kind
    trailing_scripts: list[Script] = []
    if opener in ARGUMENT_OPENERS:
        value, condition = parse_conditioned(parser, token, parser.parse_expression)
        trailing_scripts = parser.parse_scripts()
        if condition == Condition():
            _check_trailing_scripts(parser, token, start, value, trailing_scripts)
            if _may_be_first_factor(parser, token, start, value, trailing_scripts):
                first = parser.apply_scripts(value, trailing_scripts)
                value, trailing_scripts = _parse_bare_argument(parser, token, start, first), []
    else:
        value, condition = _parse_bare_argument(parser, token, start, parser.parse_factor()), Condition()
    term = coerce_to_summable(get_term(value), "the argument of `E`", token)
    mean = _make_mean(term, _complete_condition(parser, token, scripts, condition, term))
    return parser.apply_scripts(RowVector(mean) if isinstance(value, RowVector) else mean, trailing_scripts)


def _is_bracketed_sum(parser: BigOperatorParser, start: int) -> bool:
    """Return whether the brackets at `start` hold a sum, which needs them as a factor or as a base too."""
    return parser.find_token(start + 2, "+", "-") is not None or parser.tokens[start + 1].text == "sum"


def _check_trailing_scripts(
    parser: BigOperatorParser, token: Token, start: int, value: Value, scripts: list[Script]
) -> None:
    """Raise if `scripts` may apply to `value`, in the brackets at `start`, before the expectation `token` does.

    Documents write `E[X - m]^2` for a variance, unless they also put such a power inside the brackets.
    """
    linear_marks = _TRANSPOSES if value.sort not in SCALARS else ()
    if all(script.text in linear_marks or script.is_subscript and script.text != "+" for script in scripts):
        return
    if parser.tokens[start].kind != "(":
        is_doubtful = _is_bracketed_sum(parser, start) or scripts[0].text == "+"
        if not token.is_tex or not is_doubtful or _INNER_POWER.search(parser.join_texts(0, parser.token_count)):
            return
    elif value.sort not in SCALARS and not token.is_tex:
        return
    end = parser.get_group_end(start)
    argument, power = parser.get_written_text(start + 1, end - 1), parser.get_written_text(end, parser.position)
    outer = f"E[({argument})]{power}" if parser.tokens[start].kind == "(" else f"(E[{argument}]){power}"
    raise make_ambiguity_error(f"E[({argument}){power}]", outer, token.location)


def _may_be_first_factor(
    parser: BigOperatorParser, token: Token, start: int, value: Value, scripts: list[Script]
) -> bool:
    """Return whether `value`, in the brackets at `start` and under `scripts`, may start a longer argument of `token`.

    It may in `E(1 - a) X`, `E(X - a)(Y - b)` and `E[X - a][Y - b]`.
    """
    opener = parser.tokens[start].kind
    if opener != "(" and parser.kind != opener or not token.is_tex and (scripts or parser.token.has_leading_space):
        return False
    is_factor = _is_bracketed_sum(parser, start) or not is_random(get_term(value))
    return is_factor and parser.kind != "/" and _continues_argument(parser, token, is_random(get_term(value)))


def _continues_argument(parser: BigOperatorParser, token: Token, has_random_factor: bool) -> bool:
    """Return whether the next factor or divisor may be under `token`. An `E` with no random factor needs one."""
    if not has_random_factor:
        return parser.has_next_factor()
    following = parser.tokens[parser.position + (parser.kind in PRODUCT_KINDS)]
    entry = parser.scope.get(following.text)
    if following.text in _EXPECTATION_NAMES and not entry:
        return False
    if token.is_tex or (entry and entry.declared_sort.is_random):
        return parser.has_next_factor()
    return parser.may_extend_argument(token)


def _parse_bare_argument(parser: BigOperatorParser, token: Token, start: int, first: Value) -> Value:
    """Return the product after an `E` with no brackets, whose factor `first`, at `start`, has been consumed.

    With two random factors, where it ends is ambiguous, except in `g^T x`.
    """
    factors = [(token, first)]
    while True:
        has_random_factor = any(is_random(get_term(earlier)) for _, earlier in factors)
        if not _continues_argument(parser, token, has_random_factor):
            return algebra.multiply_factors(factors)
        end, operator = parser.position, parser.token
        parser.accept_token(*PRODUCT_KINDS)
        factor = parser.parse_factor()
        is_divisor = operator.kind == "/"
        is_complete = not isinstance(factors[-1][1], RowVector) or parser.tokens[start].kind in ARGUMENT_OPENERS
        is_doubtful = is_complete and has_random_factor and is_random(get_term(factor)) or operator.kind == "⊙"
        if is_doubtful or is_divisor and _continues_argument(parser, token, has_random_factor):
            head, tail = parser.get_written_text(start, end), parser.get_written_text(end, parser.position)
            raise make_ambiguity_error(f"{token.raw}[{head}] {tail}", f"{token.raw}[{head} {tail}]", token.location)
        if is_divisor:
            return algebra.divide_values(algebra.multiply_factors(factors), factor, operator)
        factors.append((operator, factor))


def _complete_condition(
    parser: BigOperatorParser, token: Token, scripts: list[Script], condition: Condition, subject: Term
) -> Condition:
    """Return `condition` with what the `scripts` of `token` add, and record that `token` binds `subject`'s outcome."""
    if not is_random(subject) and not parser.scope.has_random_symbol():
        raise FatalReadError(
            f"`{token.raw}` is an expectation, but no symbol is random; declare one, as in `let X : random real`",
            token.location,
        )
    parser.nonrandom_symbols |= subject.symbols
    if not scripts:
        return condition
    subscript, *other_scripts = scripts
    reject_scripts(token.raw, other_scripts if subscript.is_subscript else scripts)
    implied = parse_subscript_condition(parser, token, subscript, subject)
    if implied.sources and condition.event:
        raise ReadError(f"`{token.raw}` is conditioned on an event or on a filtration, not both", token.location)
    return condition._replace(sources=implied.sources + condition.sources)


def _make_mean(value: Term, condition: Condition) -> Term:
    """Return the expectation of `value` given `condition`."""
    if condition.event:
        return probability.make_event_expectation(value, condition.event)
    return probability.make_expectation(value, condition.sources) if is_random(value) or condition.sources else value


def _expect_brackets(parser: BigOperatorParser, token: Token) -> None:
    if parser.kind not in ARGUMENT_OPENERS:
        raise parser.make_unexpected_error(f"the arguments of `{token.raw}` in brackets")


def parse_probability(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `P(C)` or `P(C | G)`, or None without brackets. Commas join the parts of the event."""
    if parser.kind not in ARGUMENT_OPENERS:
        return None

    def parse_events() -> list[Term]:
        if parser.kind == r"\{" and parser.tokens[parser.get_group_end(parser.position)].kind not in ("∪", "∩"):
            return parser.parse_enclosed(parse_events)
        return parse_sources(parser, token)

    events, condition = parse_conditioned(parser, token, parse_events)
    _check_quantifier_extent(events, token)
    role = f"the argument of `{token.raw}`"
    event = join_terms("and", [coerce_to_sort(part, BOOL, role, token) for part in events], TRUE)
    condition = _complete_condition(parser, token, scripts, condition, event)
    if condition.event:
        return parser.parse_postfix(_make_mean(make_op("mask", event, ONE), condition))
    return parser.parse_postfix(probability.make_probability(event, condition.sources))


def _check_quantifier_extent(events: list[Term], token: Token) -> None:
    """Raise if one of the `events` in the list after `token` binds a name that is free in another."""
    bound_names = {strip_suffix(event.args[0].data.names[0]) for event in events if event.op in QUANTIFIERS}
    for event in events:
        for name in sorted(bound_names.intersection(strip_suffix(symbol.name) for symbol in event.symbols)):
            if event.op not in QUANTIFIERS:
                raise FatalReadError(
                    f"this is ambiguous: the quantifier of `{name}` may extend over the comma; join the events by "
                    "`and`, in brackets",
                    token.location,
                )


def parse_event_family(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the union or the intersection, by `token`, of the event here over the range in `scripts`."""
    if not parser.is_in_condition or not scripts:
        raise ReadError(f"`{token.raw}` is read only of events, with a range, inside a probability", token.location)
    outer_scope = parser.scope
    binders = parser.parse_limits(token, scripts)
    event = coerce_to_sort(parser.parse_factor(), BOOL, f"the operand of `{token.raw}`", token)
    parser.scope = outer_scope
    for binder in binders:
        binder.domain.make_set(token)  # raises unless the range is finite
    return quantify_binders("exists" if token.text == "bigcup" else "forall", binders, event)


def parse_variance(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the value of `Var(X)` or `Var(X | G)`."""
    return _parse_second_moment(parser, token, scripts, 1)


def parse_covariance(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the value of `Cov(X, Y)` or `Cov(X, Y | G)`."""
    return _parse_second_moment(parser, token, scripts, 2)


def _parse_second_moment(parser: BigOperatorParser, token: Token, scripts: list[Script], arity: int) -> Value:
    """Return the covariance of the first and the last of the `arity` arguments here."""
    _expect_brackets(parser, token)
    values, condition = parse_conditioned(parser, token, lambda: parser.parse_list(parser.parse_expression))
    algebra.check_argument_count(token.raw, arity, len(values), token)
    left, right = (coerce_to_sort(values[index], REAL, f"the argument of `{token.raw}`", token) for index in (0, -1))
    condition = _complete_condition(parser, token, scripts, condition, left * right)
    if condition.event:
        means = [_make_mean(value, condition) for value in (left * right, left, right)]
        return parser.parse_postfix(means[0] - means[1] * means[2])
    return parser.parse_postfix(probability.make_covariance(left, right, condition.sources))


def parse_measurability(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the formula `measurable(X, G)`."""
    reject_scripts(token.raw, scripts)
    _expect_brackets(parser, token)
    source, *given = parser.parse_enclosed(lambda: parse_sources(parser, token))
    if not given or given[0].sort != PARTITION and any(other.sort == PARTITION for other in given):
        raise ReadError(
            "`measurable` takes one value, and then a sigma-algebra or the values that determine it", token.location
        )
    return probability.make_measurability(source, given)


def _get_sources(condition: Condition, token: Token) -> tuple[Term, ...]:
    """Return the sources of `condition`. Raise if it is an event, which the formula `token` does not take."""
    if condition.event:
        raise ReadError(
            f"`{token.raw}` is conditioned on a sigma-algebra or on random values, not on an event", token.location
        )
    return condition.sources


def _require_fixed(parser: BigOperatorParser, term: Term, role: str, token: Token) -> Term:
    """Return `term`, which must not be random. An error calls it `role`."""
    if is_random(term):
        raise ReadError(f"{role} of `{token.raw}` cannot be random", token.location)
    parser.nonrandom_symbols |= term.symbols
    return term


def parse_independence(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the formula `independent(X, Y)` or `independent(X(i) for i in 1..n)`, with its condition."""
    reject_scripts(token.raw, scripts)
    _expect_brackets(parser, token)
    if (clause := parser.find_token(parser.position + 1, "for")) is not None:
        return _parse_mutual_independence(parser, token, clause)

    def parse_group() -> list[Term]:
        if parser.kind == "(" and parser.find_token(parser.position + 1, ",") is not None:
            return parser.parse_enclosed(lambda: parse_sources(parser, token))
        return [parse_source(parser, token)]

    groups, condition = parse_conditioned(parser, token, lambda: parser.parse_list(parse_group))
    if len(groups) != 2:
        raise ReadError(
            "`independent` takes two arguments, as in `independent(X, (Y, Z))`, or a family `X(i) for i in 1..n`",
            token.location,
        )
    return probability.make_independence(groups[0], groups[1], _get_sources(condition, token))


def _parse_mutual_independence(parser: BigOperatorParser, token: Token, clause: int) -> Term:
    """Return the formula `independent(X(i) for i in ...)`, whose `for` is at the position `clause`."""

    def parse_family() -> tuple[list[Binder], Value]:
        return parser.parse_comprehension(clause, parser.parse_expression)

    (binders, value), condition = parse_conditioned(parser, token, parse_family)
    if len(binders) > 1 or binders[0].entry.term.sort != INT or value.sort == PARTITION:
        raise ReadError("a family in `independent` has random values, and one integer index", token.location)
    [binder] = binders
    guard = _require_fixed(parser, binder.guard, "the range", token)
    member = coerce_to_source(parser, value, token)
    return probability.make_mutual_independence(binder.entry.term, guard, member, _get_sources(condition, token))


def parse_uniformity(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the formula `uniform(i, 1..n)` or `uniform(i, 1..n | G)`."""
    reject_scripts(token.raw, scripts)
    _expect_brackets(parser, token)

    def parse_arguments() -> tuple[Term, Term, Term]:
        value = parse_source(parser, token)
        parser.expect_token(",", "`,` and a range")
        domain = parser.parse_domain()
        if value.sort != INT or not domain.is_range or not domain.lower or not domain.upper:
            raise ReadError("`uniform` takes a random integer and a range, as in `uniform(i, 1..n)`", token.location)
        lower, upper = (_require_fixed(parser, end, "the range", token) for end in (domain.lower, domain.upper))
        return value, lower, upper

    arguments, condition = parse_conditioned(parser, token, parse_arguments)
    return probability.make_uniformity(*arguments, _get_sources(condition, token))
