"""Parses what an expectation is conditioned on: the part after its bar, and its subscript."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, Arrow
from checker.kernel.terms import TRUE, Term, abstract_symbols, apply_lambda, iter_subterms, join_terms, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_head
from checker.logic.traversal import has_operator, replace_subterms, unfold_definitions
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.spelling import CLOSING_BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import Value, describe_value
from checker.syntax.parser.big_operators import BigOperatorParser
from checker.syntax.parser.coordinates import SLICE
from checker.syntax.parser.cursor import GIVEN, OPERAND_END_KINDS
from checker.syntax.parser.ellipsis import find_run
from checker.syntax.parser.names import Script
from checker.syntax.scope import FILTRATION_SORT, Scope
from checker.theories.names import strip_suffix
from checker.theories.probability import OUTCOME, has_almost_sure, is_random, make_partition, make_sigma_algebra
from checker.theories.ranges import make_range_forall

_CONDITION_BARS = (r"\mid", "∣")
_EXPLICIT_DISTRIBUTION = re.compile(r"^\[|\.\.|…|[Uu]nif|Bern|^(\\mathcal\{[NU]\}|[NU])[(\[]")


class Condition(NamedTuple):
    """The `sources` that generate a sigma-algebra, or else an `event`. With neither, there is no condition."""

    sources: tuple[Term, ...] = ()
    event: Term | None = None


def parse_conditioned[Result](
    parser: BigOperatorParser, token: Token, parse_subject: Callable[[], Result]
) -> tuple[Result, Condition]:
    """Return the result of `parse_subject` and the condition in the brackets `(SUBJECT | CONDITION)` after `token`."""

    def parse_content() -> tuple[Result, Condition]:
        _mark_condition_bar(parser)
        subject = parse_subject()
        return subject, _parse_condition(parser, token) if parser.accept_token(GIVEN) else Condition()

    return parser.parse_enclosed(parse_content)


def _mark_condition_bar(parser: BigOperatorParser) -> None:
    """Give the kind GIVEN to the bar that starts a condition, between here and the end of the enclosing brackets."""
    tokens = parser.tokens
    bars = [index for index in parser.iterate_level(parser.position) if tokens[index].kind == "|"]
    if len(bars) % 2 == 0:
        return
    candidates = [
        bar for bar in bars[::2] if tokens[bar - 1].kind in OPERAND_END_KINDS and _starts_formula(parser, bar + 1)
    ]
    preferences: list[Callable[[int], bool]] = [
        lambda bar: tokens[bar].raw in _CONDITION_BARS,
        lambda bar: tokens[bar].has_leading_space and tokens[bar + 1].has_leading_space,
        lambda bar: "|" not in (tokens[bar - 1].kind, tokens[bar + 1].kind),
    ]
    for is_preferred in preferences:
        candidates = list(filter(is_preferred, candidates)) or candidates
    if len(candidates) > 1:
        raise FatalReadError(
            "this is ambiguous: several bars may start the condition; write absolute values as `abs(...)`",
            tokens[candidates[0]].location,
        )
    for bar in candidates:
        tokens[bar] = tokens[bar].with_kind(GIVEN)


def _starts_formula(parser: BigOperatorParser, start: int) -> bool:
    return parser.is_operand_start(start) or parser.tokens[start].kind in ("-", "not", "forall", "exists", "if", "true")


def _parse_condition(parser: BigOperatorParser, token: Token) -> Condition:
    """Return the events or the sources here, which follow the bar in the brackets after `token`."""
    sources = parse_sources(parser, token)
    events = [source for source in sources if source.sort == BOOL]
    for source in sources:
        if source.sort == INT and not is_random(source):
            raise ReadError(f"the condition {describe_value(source)} is not random; the past is `F(k)`", token.location)
    if not events:
        return Condition(tuple(sources))
    if len(events) < len(sources):
        raise ReadError("a condition has events, or else random values and sigma-algebras, not both", token.location)
    return Condition(event=join_terms("and", events, TRUE))


def parse_sources(parser: BigOperatorParser, token: Token) -> list[Term]:
    """Return the list here of random values, events and sigma-algebras, which are arguments of `token`."""
    sources = [parse_source(parser, token)]
    while parser.accept_token(","):
        if parser.accept_token("…"):
            parser.accept_token(",")
            sources = _expand_sources(parser, sources, parse_source(parser, token), token)
        else:
            sources.append(parse_source(parser, token))
    return sources


def _expand_sources(parser: BigOperatorParser, sources: list[Term], last: Term, token: Token) -> list[Term]:
    """Return `sources` with those at its end that start `X_1, X_2, ..., last` replaced by one sigma-algebra."""
    operands = [(token, source) for source in (*sources, last)]
    run = None if last.sort in (BOOL, PARTITION) else find_run(operands, len(sources), parser.scope.get_assumptions())
    if run is None:
        raise ReadError("`...` in a condition stands between two members of a random sequence", token.location)
    return [*sources[: run.start], _make_history(partial(apply_lambda, run.function), run.lower, run.upper, token)]


def _make_history(make_value: Callable[[Term], Term], lower: Term, upper: Term, token: Token) -> Term:
    """Return the sigma-algebra that the random values of `make_value` on `lower..upper` generate, for `token`."""
    if is_random(lower) or is_random(upper):
        raise ReadError(f"the range in this argument of `{token.raw}` cannot be random", token.location)
    index = make_symbol("j#history", INT)
    member = make_partition([make_value(index)])
    outcomes = [make_symbol(name, OUTCOME_SORT) for name in member.data.names]
    return abstract_symbols(outcomes, make_range_forall(index, lower, upper, apply_lambda(member, *outcomes)))


def parse_source(parser: BigOperatorParser, token: Token) -> Term:
    """Return the argument of `token` here: a random value, an event, or a sigma-algebra such as `X_{1:t}`."""
    is_generated = parser.token.text == "sigma" and parser.next_kind == "("
    if is_generated and parser.tokens[parser.get_group_end(parser.position + 1)].kind in (
        ",",
        GIVEN,
        *CLOSING_BRACKETS,
    ):
        parser.position += 1
        return make_partition(parser.parse_enclosed(lambda: parse_sources(parser, token)))
    source = coerce_to_source(parser, parser.parse_pointwise(parser.parse_formula), token)
    if _is_random_variable(source) and len(slices := [part for part in source.args if get_head(part) is SLICE]) == 1:
        _, lower, upper = slices[0].args
        return _make_history(lambda index: replace_subterms(source, {slices[0]: index}), lower, upper, token)
    return source


def coerce_to_source(parser: BigOperatorParser, value: Value, token: Token) -> Term:
    """Return `value` as a source of information for `token`, and record that `token` binds its outcome."""
    if not isinstance(value, Term) or isinstance(value.sort, Arrow) and value.sort != PARTITION:
        raise ReadError(
            f"`{token.raw}` takes a random value, an event or a sigma-algebra such as `F(k)`, "
            f"not {describe_value(value)}",
            token.location,
        )
    if has_almost_sure(value):
        raise ReadError(f"{describe_value(value)} holds at every outcome, so it is not an event", token.location)
    parser.nonrandom_symbols |= value.symbols
    return value


def parse_subscript_condition(parser: BigOperatorParser, token: Token, script: Script, subject: Term) -> Condition:
    """Return the condition that the subscript `script` of `token` puts on the random `subject`.

    An integer selects a member of the filtration. Any other subscript says what is averaged over, and is no condition.
    """
    separator = parser.find_token(script.start, "∼", "in")
    if separator is not None and separator < script.end:
        distribution, script = parser.join_texts(separator + 1, script.end), script._replace(end=separator)
    else:
        distribution = ""
    if parser.tokens[script.start].kind == "(" and parser.get_group_end(script.start) == script.end:
        script = script._replace(start=script.start + 1, end=script.end - 1)
    first = parser.tokens[script.start]
    variables: list[Value] = []
    if first.kind != "word" or parser.is_declared_name(script.start):
        variables = parser.parse_script_content(script, parser.parse_value_list)
    match variables:
        case [Term() as index] if index.sort == INT and not is_random(index) and not distribution:
            parser.nonrandom_symbols |= index.symbols
            filtration = _get_filtration(parser.scope, token, script)
            _check_time_index(token, index, subject)
            return Condition((make_sigma_algebra(filtration, index),))
    sampled = [variable for variable in variables if isinstance(variable, Term) and _is_random_variable(variable)]
    if len(sampled) < len(variables):
        raise FatalReadError(
            f"the subscript of `{token.raw}` must be an integer, or name symbols that are declared `random`",
            first.location,
        )
    _check_single_source(parser.scope, token, sampled, subject)
    if _EXPLICIT_DISTRIBUTION.search(distribution):
        _check_stated_distribution(parser.scope, token, sampled, distribution)
    _check_distribution(parser.scope, token, distribution or ("" if variables else script.text))
    return Condition()


def _get_filtration(scope: Scope, token: Token, script: Script) -> Term:
    """Return the one filtration in `scope`, which the subscript `script` of `token` indexes."""
    entries = filter(None, map(scope.get, set(scope.list_names())))
    overloads = [each for entry in entries for each in (entry, entry.overload) if each]
    filtrations = [entry.term for entry in overloads if entry.declared_sort == FILTRATION_SORT]
    if len(filtrations) == 1:
        return filtrations[0]
    advice = f"write the condition, as in `E[X | F({script.text})]`" if filtrations else "declare `let F : filtration`"
    raise FatalReadError(
        f"the subscript `{script.text}` of `{token.raw}` needs exactly one filtration in scope, "
        f"and there are {len(filtrations)}; {advice}",
        token.location,
    )


def _check_time_index(token: Token, index: Term, subject: Term) -> None:
    """Raise if the subscript `index` of `token` may be what `subject` is averaged over, as in `E_i[f_i(x_k)]`.

    It may if it occurs in `subject`, but indexes none of the random sequences there.
    """
    if index.op != "symbol" or index not in subject.symbols or has_operator(subject, "expectation"):
        return
    variables = _find_random_variables(subject)
    is_unindexed = bool(variables) and all(len(variable.args) == 2 for variable in variables)
    if not is_unindexed and not any(index in variable.symbols for variable in variables):
        name = strip_suffix(index.name)
        raise FatalReadError(
            f"this is ambiguous: `{token.raw}` may average over `{name}`, which is not declared `random`; for the "
            f"past, write `E[X | F({name})]`",
            token.location,
        )


def _check_stated_distribution(scope: Scope, token: Token, sampled: Sequence[Term], distribution: str) -> None:
    """Raise unless an assumption has a mean or a probability of `sampled`: their `distribution` is not read."""
    heads = set(map(get_head, sampled))
    for formula in scope.get_assumptions():
        if heads & formula.symbols and has_operator(formula, "expectation", "conditional_expectation"):
            return
    raise FatalReadError(
        f"the distribution `{distribution}` in the subscript of `{token.raw}` is not read; state it in an assumption, "
        "as in `uniform(i, 1..n)` or `E[X] = 0`",
        token.location,
    )


def _check_distribution(scope: Scope, token: Token, distribution: str) -> None:
    """Raise if an earlier subscript in the theorem has named another `distribution`, as a change of measure does."""
    known = scope.theorem_scope.distributions
    if distribution and distribution not in known:
        if known:
            raise FatalReadError(
                f"`{token.raw}` is over `{known[0]}` above and over `{distribution}` here, but there is one "
                "probability measure; declare a random symbol for each distribution",
                token.location,
            )
        known.append(distribution)


def _check_single_source(scope: Scope, token: Token, sampled: Sequence[Term], subject: Term) -> None:
    """Raise unless averaging `subject` over the `sampled` variables, or over an unnamed one, is a full expectation."""
    equations = [equation for formula in scope.get_assumptions() for equation in _iterate_equations(formula)]
    symbols = {entry.term for entry in scope.iterate_entries() if entry.declared_sort.is_random}
    candidates = [sampled] if sampled else [[symbol(OUTCOME)] for symbol in symbols if _is_single_value(symbol)]
    for variables in candidates:
        determined = _find_determined_variables(variables, equations)
        if symbols <= set(map(get_head, determined)) and _find_random_variables(subject) <= determined:
            return
    names = ", ".join(sorted(f"`{strip_suffix(symbol.name)}`" for symbol in symbols))
    raise FatalReadError(
        f"this is ambiguous: the subscript of `{token.raw}` may hold part of the randomness of {names} fixed; state "
        "the meaning, as in `E[X]`, `E[X | Y]` or `E_k[X]`, or in a document by a `read` rule",
        token.location,
    )


def _is_single_value(symbol: Term) -> bool:
    return isinstance(symbol.sort, Arrow) and symbol.sort.parameters == (OUTCOME_SORT,)


def _find_determined_variables(variables: Sequence[Term], equations: Sequence[Term]) -> set[Term]:
    """Return `variables`, and the random variables that `equations` define from them."""
    determined = set(variables)
    while found := {
        side
        for equation in equations
        for side, other in (equation.args, equation.args[::-1])
        if _is_random_variable(side) and side not in determined and _find_random_variables(other) <= determined
    }:
        determined |= found
    return determined


def _iterate_equations(formula: Term) -> Iterator[Term]:
    """Yield the equations between random values that `formula` asserts with no condition, at OUTCOME."""
    if formula.op == "eq":
        yield formula
    elif formula.op == "and":
        for conjunct in formula.args:
            yield from _iterate_equations(conjunct)
    elif formula.op == "forall" and formula.args[0].data.sorts == (OUTCOME_SORT,) and get_body(formula).op == "eq":
        yield instantiate_binder(formula, OUTCOME)


def _is_random_variable(term: Term) -> bool:
    """Return whether `term` is a random symbol at its arguments."""
    return term.op == "apply" and term.args[0].op == "symbol" and term.args[-1] is OUTCOME


def _find_random_variables(term: Term) -> set[Term]:
    """Return the random variables on which `term` depends. A conditional expectation counts as one."""
    return {part for part in iter_subterms(unfold_definitions(term)) if OUTCOME in part.args}
