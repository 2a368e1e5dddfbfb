"""The subterms of a claim at which a typical error can occur, and the small edits that would correct one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Literal, NamedTuple

from checker.kernel.errors import KernelError
from checker.kernel.normal import expand_term
from checker.kernel.operators import BIG_OPERATORS, RELATIONS
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import ONE, ZERO, Rational, Term, join_terms, make_number, make_op, make_term
from checker.logic.destructors import get_operands
from checker.logic.traversal import replace_argument
from checker.repair.model_filter import ModelFilter

type Role = Literal["claim", "side", "summand", "limit", "index", "base", "exponent", "other"]
type ClaimBuilder = Callable[[Term], Term]  # returns the whole claim, with its argument in place of one subterm

MAX_SITES = 150
MAX_CONSTANT_DIGITS = 2  # a longer constant is overfitted to the counterexample
ATOMIC_ROLES = ("limit", "index", "exponent")  # their subterms are not edited separately
NON_STRICT = "a non-strict inequality"
REVERSED = "the relation reversed"
RELATION_EDITS = {
    "lt": {"le": NON_STRICT, "gt": REVERSED, "ge": REVERSED},
    "gt": {"ge": NON_STRICT, "lt": REVERSED, "le": REVERSED},
    "le": {"ge": REVERSED},
    "ge": {"le": REVERSED},
    "eq": {"le": "an inequality", "ge": "an inequality"},
}


class Site(NamedTuple):
    """An occurrence of `subterm` in a claim. `substitute(term)` returns the claim with `term` at that occurrence."""

    subterm: Term
    substitute: ClaimBuilder
    role: Role


class Edit(NamedTuple):
    """`kind` describes the edit in reports. `build_claim` returns the edited claim, and may raise `KernelError`."""

    kind: str
    build_claim: Callable[[], Term]


def find_sites(claim: Term) -> list[Site]:
    """Returns the first `MAX_SITES` sites of `claim` in pre-order, outside its definitions and premises."""
    return list(islice(_traverse_sites(Site(claim, lambda replacement: replacement, "claim")), MAX_SITES))


def _traverse_sites(site: Site) -> Iterator[Site]:
    """Yields `site` and the sites inside it."""
    yield site
    parent = site.subterm
    if site.role in ATOMIC_ROLES or (parent.op == "lambda" and parent.data.title):
        return

    def substitute_argument(position: int, argument: Term) -> Term:
        if argument is ONE and (parent.op == "mul" or (parent.op == "div" and position == 1)):
            return site.substitute(join_terms("mul", parent.args[:position] + parent.args[position + 1 :], ONE))
        return site.substitute(replace_argument(parent, position, argument))

    for position, argument in enumerate(parent.args):
        is_premise = site.role == "claim" and parent.op == "implies" and position == 0
        if not is_premise:
            role = _get_argument_role(site, position)
            yield from _traverse_sites(Site(argument, partial(substitute_argument, position), role))


def _get_argument_role(site: Site, position: int) -> Role:
    """Returns the role of the argument at `position` of the subterm of `site`."""
    parent = site.subterm
    if site.role == "claim":
        if parent.op in RELATIONS:
            return "side"
        return "claim" if parent.op in ("forall", "implies", "and", "lambda") else "other"
    is_integer = parent.args[position].sort == INT
    if parent.op == "apply" and is_integer:
        return "index"
    if parent.op in BIG_OPERATORS and is_integer:
        return "limit"
    if parent.op == "pow":
        return "base" if position == 0 else "exponent"
    return "summand" if parent.op == "add" else "other"


def generate_edits(sites: list[Site], model: ModelFilter) -> Iterator[Edit]:
    """Yields the edits at `sites`, the most plausible first. `model` determines the constants.

    Many edits weaken an inequality until it holds, so its constants precede its indices and signs.
    An equality rarely holds by chance.
    """
    is_equality = any(site.role == "claim" and site.subterm.op == "eq" for site in sites)
    relations = generate_relation_edits(sites)
    limits_and_powers = chain(generate_offset_edits(sites, "limit"), _generate_power_edits(sites))
    indices_and_signs = chain(generate_offset_edits(sites, "index"), generate_sign_edits(sites))
    constants = _generate_constant_edits(sites, model, is_equality)
    if is_equality:
        return chain(limits_and_powers, indices_and_signs, constants, relations)
    return chain(relations, limits_and_powers, constants, indices_and_signs)


def generate_relation_edits(sites: list[Site]) -> Iterator[Edit]:
    """Yields the edits that replace the operator of a claimed scalar comparison among `sites`."""
    for subterm, substitute, role in sites:
        if role == "claim" and subterm.op in RELATION_EDITS and subterm.args[0].sort in SCALARS:
            for operator, kind in RELATION_EDITS[subterm.op].items():
                yield Edit(kind, partial(substitute, make_term(operator, subterm.args)))


def generate_offset_edits(sites: list[Site], role: Literal["index", "limit"]) -> Iterator[Edit]:
    """Yields the edits that add 1 or -1 to one of the `sites` that have `role`."""
    kind = "an index moved by one" if role == "index" else "a limit moved by one"
    for site in sites:
        if site.role == role:
            for offset in (1, -1):
                yield Edit(kind, partial(site.substitute, _add_to_last_constant(site.subterm, offset)))


def generate_sign_edits(sites: list[Site]) -> Iterator[Edit]:
    """Yields the edits that negate one summand among `sites`, from right to left."""
    for subterm, substitute, role in reversed(sites):
        if role == "summand":
            yield Edit("a sign changed", partial(substitute, subterm.args[0] if subterm.op == "neg" else -subterm))


def _generate_power_edits(sites: list[Site]) -> Iterator[Edit]:
    """Yields the edits that add or remove a square: on a norm, or on a symbol that is a base at another of `sites`."""
    bases = {site.subterm for site in sites if site.role == "base"}
    for subterm, substitute, role in reversed(sites):
        match subterm:
            case Term(op="symbol") if subterm in bases and role != "base":
                yield Edit("a factor squared", partial(substitute, make_op("pow", subterm, 2)))
            case Term(op="pow", args=[Term(op="norm") as norm, _]) if len(bases) == 1:
                yield Edit("a square removed", partial(substitute, norm))
            case Term(op="norm") if bases and subterm not in bases:
                yield Edit("a norm squared", partial(substitute, make_op("pow", subterm, 2)))


def _generate_constant_edits(sites: list[Site], model: ModelFilter, is_equality: bool) -> Iterator[Edit]:
    """Yields the edits of the explicit constants among `sites`, and then of the implicit factors 1.

    Sites go from right to left, since a bound is usually on the right. Only edits that `model` satisfies are yielded.
    """
    explicit = [
        (substitute, subterm.data)
        for subterm, substitute, role in reversed(sites)
        if subterm.op == "number" and role not in ATOMIC_ROLES
    ]
    implicit: list[tuple[ClaimBuilder, Rational]] = [
        (partial(_substitute_scaled, substitute, subterm), 1)
        for subterm, substitute, role in reversed(sites)
        if role in ("side", "summand") and not _has_coefficient(subterm) and (is_equality or subterm.sort in SCALARS)
    ]

    def generate_replacements(substitute: ClaimBuilder, old: Rational) -> Iterator[Edit]:
        guesses = [] if is_equality else [old + 1, old - 1, 2 * old, Fraction(old, 2), 4 * old, Fraction(old, 4)]
        values = {new for new in (*_solve_for_constant(model, substitute), *guesses) if new and new * old >= 0}
        for new in sorted(values, key=lambda new: (max(new / old, old / new) if old else abs(new), new)):
            if model.satisfies_edit(build_claim := partial(substitute, make_number(new))):
                yield Edit("another constant", build_claim)

    for constants in (explicit, implicit):  # round-robin: the nearest value at each site, then the second nearest
        rounds = zip_longest(*[generate_replacements(*constant) for constant in constants])
        yield from filter(None, chain.from_iterable(rounds))


def _add_to_last_constant(term: Term, offset: int) -> Term:
    """Returns `term + offset`, with `offset` merged into the last summand if that is a constant."""
    summands = list(get_operands(term, "add"))
    last_polynomial = expand_term(summands[-1])
    constant: Rational = offset
    if not any(last_polynomial):  # every monomial is empty
        summands.pop()
        constant += last_polynomial.get((), 0)
    if constant:
        summands.append(make_number(constant))
    return join_terms("add", summands, ZERO)


def _has_coefficient(term: Term) -> bool:
    """Returns whether `term` starts with a number, ignoring negations."""
    if term.op == "neg":
        return _has_coefficient(term.args[0])
    return get_operands(term, "mul")[0].op == "number"


def _substitute_scaled(substitute: ClaimBuilder, term: Term, factor: Term) -> Term:
    """Returns `substitute(factor * term)`, with the negations of `term` kept outside the product."""
    if term.op == "neg":
        return _substitute_scaled(lambda scaled: substitute(-scaled), term.args[0], factor)
    if factor is ONE:
        return substitute(term)
    return substitute(make_op("mul", factor, *get_operands(term, "mul")))


def _solve_for_constant(model: ModelFilter, substitute: ClaimBuilder) -> list[Fraction]:
    """Returns the short constants c at which the sides of `substitute(c)` are equal in `model`.

    It finds those for which the difference of the sides is linear in c or in 1/c.
    """
    roots = []
    for power in (1, -1):
        with suppress(ZeroDivisionError, KernelError):
            at_one, at_two = (model.evaluate_difference(substitute(make_number(Fraction(x) ** power))) for x in (1, 2))
            if at_one is not None and at_two is not None:
                roots.append((1 - at_one / (at_two - at_one)) ** power)
    short_roots = [root for root in roots if max(abs(root.numerator), root.denominator) < 10**MAX_CONSTANT_DIGITS]
    return [
        root for root in dict.fromkeys(short_roots) if model.evaluate_difference(substitute(make_number(root))) == 0
    ]
