"""Congruence: atoms with equal arguments are equal."""

from itertools import combinations
from typing import override

from checker.kernel.normal import expand_term, make_literal, normalize_term
from checker.kernel.polynomials import match_constant_polynomial, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, REAL, Arrow, get_spaces
from checker.kernel.terms import ONE, Term, make_number, make_op
from checker.logic.offsets import get_constant_offset, get_constant_value
from checker.logic.polynomials import expand_difference
from checker.logic.traversal import replace_argument
from checker.prove.core.atoms import abstract_argument
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, prove_implication
from checker.prove.core.theory import Phase, Theory

MAX_ATOMS_PER_HEAD = 16
_IGNORED_HEADS = ("symbol", "inner", "mul", "transpose", "if")  # rewriting or a case split reaches their arguments
_EVALUATED_OPERATORS = ("div", "sqrt", "exp", "log", "pow", "norm", "floor", "max")


class CongruenceTheory(Theory):
    """Equates atoms whose arguments are equal, and evaluates atoms whose arguments are constant."""

    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        if not branch.strategy.speculative_instances and not branch.get_equalities():
            return
        for head in list(branch.atoms_by_head):
            if head in _IGNORED_HEADS:
                continue
            atoms = branch.sort_by_generation(branch.get_closed_atoms(head, include_derived=True))[:MAX_ATOMS_PER_HEAD]
            for first, second in combinations(atoms, 2):
                if ("merge", first, second) not in self.applied_rules:
                    self._merge_atoms(branch, first, second)
            for atom in atoms:
                if atom.op in _EVALUATED_OPERATORS and ("evaluate", atom) not in self.applied_rules:
                    self._evaluate_atom(branch, atom)

    def _merge_atoms(self, branch: Branch, first: Term, second: Term) -> None:
        """Adds `first` = `second` if their arguments are equal. For atoms of the goal, may add the implication."""
        arguments = enumerate(zip(first.args, second.args, strict=True))
        differing = {position: (left, right) for position, (left, right) in arguments if left is not right}
        if _list_spaces(first) != _list_spaces(second) or any(
            isinstance(left.sort, Arrow) or left.sort == OUTCOME_SORT or get_constant_offset(left, right) is not None
            for left, right in differing.values()
        ):
            self.applied_rules.add(("merge", first, second))
            return
        branch.context.budget.spend(1)
        generation = branch.get_generation(first, second)
        equalities = {position: proof for position, pair in differing.items() if (proof := _prove_equal(branch, *pair))}
        if len(equalities) == len(differing):
            self.applied_rules.add(("merge", first, second))
            if first.sort == BOOL or branch.get_rewriter().reduce_polynomial(expand_difference(first, second)):
                _add_congruence(branch, first, second, equalities, [], generation)
        elif (
            ((generation == 0 and first.op == "apply") or first.sort == BOOL)
            and branch.strategy.speculative_instances
            and self.applied_rules.add_if_new("implication", first, second)
        ):
            premises = [normalize_term(make_op("eq", *pair)) for pair in differing.values()]
            if not any(map(branch.signs.refute_formula, premises)):
                assumed = dict(zip(differing, map(assume_formula, premises), strict=True))
                _add_congruence(branch, first, second, assumed, premises, generation)

    def _evaluate_atom(self, branch: Branch, atom: Term) -> None:
        """Substitutes the first argument of `atom` that rewrites to a number: sqrt(n) is 0 where n is 0."""
        for position, argument in enumerate(atom.args):
            value = match_constant_polynomial(branch.get_rewriter().reduce_polynomial(expand_term(argument)))
            if value is None or get_constant_value(argument) is not None:
                continue
            if self.applied_rules.add_if_new("evaluate", atom):
                constant = normalize_term(ONE * value if value else argument - argument)
                if equality := _prove_equal(branch, argument, constant):
                    function = abstract_argument(atom, position, REAL if argument.sort == INT else argument.sort)
                    branch.add_derived(apply_congruence(argument, constant, function, equality), branch.atoms[atom])


def _list_spaces(atom: Term) -> list[tuple[str, ...]]:
    return [get_spaces(term.sort) for term in (atom, *atom.args)]


def _prove_equal(branch: Branch, left: Term, right: Term) -> Proof | None:
    """Returns a proof of `left` = `right` by rewriting or, for integers, from their bounds; or None."""
    difference = expand_difference(left, right)
    if match_constant_polynomial(difference) is not None:
        return None
    for sign in (1, -1):
        if known := branch.signs.facts.get(make_literal("eq", scale_polynomial(difference, sign), left.sort)):
            return combine_facts([], [(known, make_number(sign))])
    if proof := branch.get_rewriter().prove_zero(difference):
        return proof
    return branch.signs.prove_literal("eq", difference) if left.sort == right.sort == INT else None


def _add_congruence(
    branch: Branch, source: Term, target: Term, equalities: dict[int, Proof], premises: list[Term], generation: int
) -> None:
    """Adds that the atoms `source` and `target` are equal, or equivalent, replacing one argument at a time.

    `equalities` has a proof for the position of each differing argument, under the hypotheses `premises`.
    """
    facts = []
    for position, equality in equalities.items():
        old, new = source.args[position], target.args[position]
        function = abstract_argument(source, position, old.sort if old.sort == new.sort else REAL)
        if target.sort == BOOL:
            facts += [
                instantiate_axiom("congruence", [old, new, function]),
                instantiate_axiom("congruence", [new, old, function]),
            ]
            if not premises:
                facts.append(equality)
        else:
            facts.append(apply_congruence(old, new, function, equality))
        source = replace_argument(source, position, new)
    if target.sort != BOOL:
        multiples = [(fact, ONE) for fact in facts if fact.conclusion.op == "eq"]
        total = combine_facts([], multiples or [(next(iter(equalities.values())), ONE - 1)])
        facts = [prove_implication(premises, total) if premises else total]
    branch.add_derived(facts, generation, splittable=bool(premises))
