"""Sums and products in closed form, and those that differ by their limits or by a shift of the index."""

from functools import cache
from itertools import combinations
from typing import NamedTuple, override

from checker.kernel.normal import MAX_UNROLLED_LENGTH, normalize_term
from checker.kernel.polynomials import get_monomial_key, make_polynomial_term
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import INDEX, ZERO, Term, abstract_symbols, apply_lambda, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_lambda, get_operands
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import expand_difference
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import (
    collect_atoms,
    get_argument,
    get_base,
    get_divisor,
    get_exponent,
    get_limits,
    split_first_factor,
)
from checker.prove.core.branch import Branch
from checker.prove.core.formulas import match_linear
from checker.prove.core.theory import Phase, Theory

MAX_UNROLLED_TERMS = 200  # of a range of constant length
MAX_ALIGNED_ATOMS = 6  # with the same summand

_CLOSED_FORMS = {INDEX: "sum_integers", INDEX * INDEX: "sum_squares"}
_OUTER_INDEX = make_symbol("#k", INT)
_INNER_INDEX = make_symbol("#j", INT)

type _Limits = tuple[Term, ...]  # lower and upper


class ShiftedSummand(NamedTuple):
    """A summand as `function` at `direction` (1 or -1) times the index, plus `offset`."""

    function: Term
    direction: int
    offset: Term


@cache
def remove_shift(function: Term) -> ShiftedSummand:
    """Returns the canonical function of which the summand `function` is a shift or a reflection."""
    forms = [
        form
        for atom in collect_atoms(apply_lambda(function, _OUTER_INDEX))
        for argument in atom.args
        if argument.sort == INT and (form := match_linear(argument, _OUTER_INDEX)) and form.slope in (1, -1)
    ]
    if not forms:
        return ShiftedSummand(function, 1, ZERO)
    slope, offset = min(
        forms,
        key=lambda form: (
            form.slope < 0,
            sorted(map(get_monomial_key, filter(None, form.offset))),
            form.offset.get((), 0),
        ),
    )
    body = apply_lambda(function, (_OUTER_INDEX - make_polynomial_term(offset)) * slope)
    return ShiftedSummand(
        normalize_term(abstract_symbols([_OUTER_INDEX], body)), int(slope), make_polynomial_term(offset)
    )


class RangeTheory(Theory):
    """Empty, constant, geometric and nested sums and products; and splitting, shifting and reflecting a range."""

    operators = ("sum", "prod")
    required_lemmas = (
        *("sum_constant", "sum_integers", "sum_squares", "geometric", "geometric_inverse"),
        *("sum_split", "sum_shift", "sum_reflect", "sum_exchange", "sum_triangle"),
        *("prod_constant", "prod_exp", "prod_product", "prod_split", "prod_shift", "prod_reflect"),
    )
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        lower, upper, function = atom.args
        body = get_body(atom)
        branch.add_derived(instantiate_axiom(f"{atom.op}_empty", atom.args), generation, splittable=False)
        if atom.sort not in SCALARS:
            return
        if not body.loose:
            branch.add_facts([self.cite_lemma(branch, f"{atom.op}_constant", lower, upper, body)], generation)
        elif (span := get_constant_offset(upper, lower)) is not None and span < MAX_UNROLLED_TERMS:
            lemma = self.cite_lemma(
                branch, f"{atom.op}_split", lower, lower + (MAX_UNROLLED_LENGTH - 1), upper, function
            )
            branch.add_facts([lemma], generation)
        elif atom.op == "sum" and body in _CLOSED_FORMS:
            branch.add_derived(self.cite_lemma(branch, _CLOSED_FORMS[body], lower, upper), generation)
        elif atom in branch.derived_atoms:
            return
        elif atom.op == "prod":
            branch.add_facts([self._decompose_product(branch, atom)], generation)
        elif series := _match_geometric(get_body(remove_shift(function).function)):
            branch.add_derived(
                self.cite_lemma(branch, *series, *self._shift_range(branch, atom, generation)), generation
            )
        elif branch.strategy.speculative_instances:
            branch.add_derived(self._exchange_sums(branch, atom), generation)

    def _decompose_product(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns the lemma for `atom` if it is a product of exponentials or of products, and otherwise None."""
        body = instantiate_binder(atom, _OUTER_INDEX)
        if body.op == "exp":
            return self.cite_lemma(
                branch, "prod_exp", *get_limits(atom), abstract_symbols([_OUTER_INDEX], get_argument(body))
            )
        if body.op == "mul":
            functions = [abstract_symbols([_OUTER_INDEX], factor) for factor in split_first_factor(body)]
            return self.cite_lemma(branch, "prod_product", *get_limits(atom), *functions)
        return None

    def _exchange_sums(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns the exchange of the double sum `atom` over a rectangle or a triangle, or None."""
        lower, upper = get_limits(atom)
        factors = list(get_operands(instantiate_binder(atom, _OUTER_INDEX), "mul"))
        if not (nested := next((factor for factor in factors if factor.op == "sum"), None)):
            return None
        factors.remove(nested)
        start, end = get_limits(nested)
        summand = abstract_symbols(
            [_OUTER_INDEX, _INNER_INDEX], make_op("mul", 1, *factors, instantiate_binder(nested, _INNER_INDEX))
        )
        if _OUTER_INDEX not in start.symbols | end.symbols:
            return self.cite_lemma(branch, "sum_exchange", lower, upper, start, end, summand)
        if start is lower and end is _OUTER_INDEX:
            return self.cite_lemma(branch, "sum_triangle", lower, upper, summand)
        return None

    @override
    def propagate(self, branch: Branch) -> None:
        for operator in self.operators:
            groups: dict[Term, list[Term]] = {}  # by their summand, up to a shift
            for atom in branch.get_closed_atoms(operator):
                if get_body(atom).loose:
                    function = get_lambda(atom)
                    groups.setdefault(remove_shift(function).function if atom.sort in SCALARS else function, []).append(
                        atom
                    )
                    self._unroll_single_term(branch, atom)
            for atoms in groups.values():
                self._split_last_term(branch, atoms[0], [other[0] for other in groups.values() if other is not atoms])
            for function, atoms in groups.items():
                self._align_ranges(branch, function, branch.sort_by_generation(atoms)[:MAX_ALIGNED_ATOMS])

    def _unroll_single_term(self, branch: Branch, atom: Term) -> None:
        """Adds the value of `atom` if its range has at most one index."""
        lower, upper, function = atom.args
        if ("single", atom) not in self.applied_rules and branch.signs.prove_literal(
            "ge", expand_difference(lower, upper)
        ):
            self.applied_rules.add(("single", atom))
            branch.add_fact(instantiate_axiom(f"{atom.op}_last", atom.args), branch.atoms[atom])
            branch.add_derived(instantiate_axiom(f"{atom.op}_empty", [lower, upper - 1, function]), branch.atoms[atom])

    def _split_last_term(self, branch: Branch, atom: Term, others: list[Term]) -> None:
        """Splits off the last term of the goal's `atom` if one of `others` has the shorter range.

        This is for a summand such as q^(n - k), which depends on the upper limit n.
        """
        lower, upper, function = atom.args
        if branch.atoms[atom] == 0 and not upper.symbols.isdisjoint(function.symbols):
            has_shorter = any(
                start is lower and get_constant_offset(upper, end) == 1 for start, end in map(get_limits, others)
            )
            if has_shorter and self.applied_rules.add_if_new("last term", atom):
                branch.add_fact(instantiate_axiom(f"{atom.op}_last", atom.args), 0)

    def _align_ranges(self, branch: Branch, function: Term, atoms: list[Term]) -> None:
        """Relates pairs of `atoms`, whose summands are shifts of `function`, through the range that covers both."""
        for first, second in combinations(atoms, 2):
            generation, is_near = branch.get_generation(first, second), _has_constant_offsets(first, second)
            if is_near and first is not atoms[0] and generation and _has_constant_offsets(atoms[0], first):
                continue  # both are related to atoms[0]
            if not is_near and (generation >= branch.round_number or branch.is_auxiliary):
                continue
            if not self.applied_rules.add_if_new("align", first, second):
                continue
            if get_lambda(first) is get_lambda(second):
                summand, limits = get_lambda(first), [first.args[:2], second.args[:2]]
            else:
                summand, limits = function, [self._shift_range(branch, atom, generation) for atom in (first, second)]
            for split in _find_splits(branch, *limits):
                self._split_range(branch, first.op, summand, split, generation)

    def _shift_range(self, branch: Branch, atom: Term, generation: int) -> _Limits:
        """Adds that `atom` equals a sum or product of its canonical summand, and returns the limits of that."""
        lower, upper, function = atom.args
        canonical, direction, offset = remove_shift(function)
        name = f"{atom.op}_shift" if direction > 0 else f"{atom.op}_reflect"
        if (direction, offset) != (1, ZERO) and self.applied_rules.add_if_new("shift", atom):
            branch.add_derived(self.cite_lemma(branch, name, lower, upper, offset, canonical), generation)
        return tuple(normalize_term(limit * direction + offset) for limit in (lower, upper)[::direction])

    def _split_range(self, branch: Branch, operator: str, function: Term, split: _Split, generation: int) -> None:
        """Adds that the sum or product of `function` over the range of `split` consists of its two parts."""
        lower, middle, upper = split
        tail_length = get_constant_offset(upper, middle)
        if tail_length == 0 or get_constant_offset(lower, middle) == 1:
            return
        fact = None
        if tail_length == 1:
            fact = instantiate_axiom(f"{operator}_last", [lower, upper, function])
        elif get_body(function).sort in SCALARS:
            fact = self.cite_lemma(branch, f"{operator}_split", lower, middle, upper, function)
        if fact:
            # Only the new sums count as derived: the terms that are split off are as relevant as the original sums.
            parts = find_subterms(fact.conclusion, operator)
            branch.mark_derived(part for part in parts if part not in branch.atoms and get_lambda(part) is function)
            branch.add_fact(fact, generation)


class _Split(NamedTuple):
    """The range `lower`..`upper`, divided after the index `middle`."""

    lower: Term
    middle: Term
    upper: Term


def _find_splits(branch: Branch, first: _Limits, second: _Limits) -> list[_Split]:
    """Returns the splits that relate the ranges `first` and `second` to the range that covers both."""
    (first_lower, first_upper), (second_lower, second_upper) = first, second
    lower_orders = _find_possible_orders(branch, first_lower, second_lower)
    upper_orders = _find_possible_orders(branch, first_upper, second_upper)
    if get_constant_offset(first_lower, second_upper) == 1:
        return [_Split(second_lower, second_upper, first_upper)]
    if get_constant_offset(second_lower, first_upper) == 1:
        return [_Split(first_lower, first_upper, second_upper)]
    if len(lower_orders) > 1 and len(upper_orders) > 1:
        return []
    return [
        split
        for lower, _ in lower_orders
        for _, upper in upper_orders
        for start, end in (first, second)
        for split in (_Split(lower, end, upper), _Split(lower, normalize_term(start - 1), end))
    ]


def _find_possible_orders(branch: Branch, first: Term, second: Term) -> list[tuple[Term, Term]]:
    """Returns `first` and `second` in ascending order, or in both orders if that is not known."""
    orders = [(first, second), (second, first)]
    for smaller, larger in orders:
        if branch.signs.prove_literal("ge", expand_difference(larger, smaller)):
            return [(smaller, larger)]
    return orders


def _has_constant_offsets(first: Term, second: Term) -> bool:
    """Returns whether the limits of the atoms `first` and `second` differ by numbers."""
    return all(
        get_constant_offset(*pair) is not None for pair in zip(get_limits(first), get_limits(second), strict=True)
    )


def _match_geometric(summand: Term) -> tuple[str, Term] | None:
    """Returns the name of the lemma for a `summand` q^k or 1/q^k, and q; otherwise None."""
    power = get_divisor(summand) if summand.op == "div" else summand
    if power.op != "pow" or get_base(power).loose or get_exponent(power) is not INDEX:
        return None
    return "geometric" if power is summand else "geometric_inverse", get_base(power)
