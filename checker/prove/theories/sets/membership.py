"""Membership in finite sets: recognises it in normal terms, and instantiates the facts that decide it."""

from collections.abc import Iterable, Sequence
from functools import cache

from checker.kernel.rules import instantiate_axiom
from checker.kernel.sorts import BOOL, INT
from checker.kernel.terms import ONE, ZERO, Term
from checker.logic.destructors import get_body, get_bound_sort, get_operands
from checker.prove.core.atoms import collect_atoms, get_atom_head
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, instantiate_cached
from checker.prove.core.derived_rules import split_conjunction
from checker.prove.core.formulas import get_placeholder
from checker.prove.quantifiers.triggers import get_triggers, match_trigger
from checker.theories.extensions import find_extensions

MAX_INSTANCE_ROUNDS = 4  # nested quantifiers, and links in a chain of inclusions
MAX_INSTANCES = 40
_INSTANCE_WORK = 4
_MARKER_LEMMA = "sum_widen"  # in scope only if the library extension is loaded


def has_finite_sets(context: ProverContext) -> bool:
    """Returns whether the goal or a fact of the task of `context` has a finite set, a factorial or a binomial."""
    if _MARKER_LEMMA not in context.lemmas:
        return False
    return _has_set_notion(context.task.formula) or any(_has_set_notion(fact.formula) for fact in context.task.facts)


@cache
def _has_set_notion(formula: Term) -> bool:
    return "sets" in find_extensions([formula])


def is_membership(term: Term) -> bool:
    """Returns whether the normal `term` states that an integer is a member of a declared set."""
    return term.op == "apply" and term.sort == BOOL and term.args[-1].sort == INT


@cache
def has_membership(term: Term) -> bool:
    return any(map(is_membership, collect_atoms(term)))


def get_last_index(atom: Term) -> Term | None:
    """Returns the last argument of the application or basis vector `atom` if it is a closed integer, or else None."""
    index = atom.args[-1] if atom.op in ("apply", "basis") else None
    return index if index and index.sort == INT and not index.loose else None


def is_indicator(term: Term) -> bool:
    """Returns whether `term` is `if test then 1 else 0`."""
    return term.op == "if" and term.args[1:] == (ONE, ZERO)


def is_masked_sum(atom: Term) -> bool:
    """Returns whether `atom` is a sum whose summand has an indicator as a factor."""
    return atom.op == "sum" and any(map(is_indicator, get_operands(get_body(atom), "mul")))


def add_membership_facts(branch: Branch, terms: Iterable[Term]) -> None:
    """Adds to `branch` the instances of its universal facts at the integers that the normal `terms` apply functions to.

    Those decide memberships and signs. The bounds of each integer maximum, such as the limit of a union, are added too.
    """
    atoms = [atom for term in terms for atom in collect_atoms(term) if not atom.loose]
    for atom in atoms:
        if atom.op == "max" and atom.sort == INT:
            branch.add_derived(split_conjunction(instantiate_axiom("maximum", atom.args))[:-1], 1)
    applications = dict.fromkeys(atom for atom in atoms if atom.op in ("apply", "basis"))
    indices = {argument for atom in applications for argument in atom.args if argument.sort == INT}
    instance_count = 0
    for round_number in range(MAX_INSTANCE_ROUNDS):
        previous_count = instance_count
        for universal in [fact for fact in branch.universals if get_bound_sort(fact.conclusion) == INT]:
            # Only a fact about sets, such as the recurrence of a sequence of them, may lead to further indices.
            may_shift = round_number == 0 and has_membership(universal.conclusion)
            for value in _match_applications(universal.conclusion, list(applications)):
                instance = instantiate_cached(universal, value)
                is_new = instance.conclusion not in branch.signs.facts
                if is_new and (may_shift or value in indices) and instance_count < MAX_INSTANCES:
                    instance_count += 1
                    branch.context.budget.spend(_INSTANCE_WORK)
                    branch.add_fact(instance, 1)
                    applications |= dict.fromkeys(filter(is_membership, collect_atoms(instance.conclusion)))
        branch.propagate_clauses()
        if branch.refutation or instance_count == previous_count:
            return


def _match_applications(universal: Term, applications: Sequence[Term]) -> list[Term]:
    """Returns the values at which `universal` has one of the closed `applications`, apart from inner variables."""
    variable, values = get_placeholder(universal), []
    for trigger in get_triggers(universal):
        head = get_atom_head(trigger.pattern)
        candidates = [atom for atom in applications if get_atom_head(atom) == head and not atom.loose]
        values += [match.value for match in match_trigger(trigger, candidates, variable) if match.is_exact]
    return list(dict.fromkeys(values))


def get_current_atoms(branch: Branch, operator: str) -> list[Term]:
    """Returns the closed, active atoms of `operator` whose generation precedes the round, the earliest first.

    In a summation scope they must depend on its index, since the enclosing branch has the others.
    """
    atoms = [
        atom
        for atom in branch.get_closed_atoms(operator, include_derived=True)
        if atom in branch.active_atoms and branch.atoms[atom] < branch.round_number
        if atom.symbols.issuperset(branch.scope_indices[-1:])
    ]
    return branch.sort_by_generation(atoms)
