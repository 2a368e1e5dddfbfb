"""Instantiates the universal facts of a branch, at the values closest to the goal first."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self, override

from checker.kernel.normal import MAX_UNROLLED_LENGTH, expand_term, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import BOOL, INT, REAL, SCALARS, Sort, is_subsort, is_vector
from checker.kernel.terms import Term, make_op, make_zero, substitute_symbols
from checker.logic.destructors import QUANTIFIERS, get_bound_sort, get_conjuncts, get_disjuncts
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import (
    collect_atoms,
    get_argument,
    get_atom_head,
    get_defined_atom,
    get_indices,
    is_matrix_product,
    is_squared_norm,
    strip_matrices,
)
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.formulas import (
    COMPARISONS,
    get_left_side,
    get_placeholder,
    get_quantifier_range,
    is_index_constraint,
    open_universal,
)
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.dimensions import introduce_nonzero_vector
from checker.prove.quantifiers.instance_candidates import (
    find_candidates,
    find_stationary_points,
    get_branch_vectors,
    get_vector_atoms,
    get_vector_combinations,
)
from checker.prove.quantifiers.triggers import get_triggers, match_trigger

MAX_INSTANCES_PER_ROUND = 60  # twice as many under an exhaustive strategy
DELAY_GENERATIONS = 2  # added to an instance that leads away from the goal

_UNIVERSAL_WORK = 2
_NEW_INSTANCE_WORK = 10
_REPEATED_INSTANCE_WORK = 1

# How many values are tried for a variable that no trigger determines.
_MAX_VECTORS = 8
_MAX_UNMATCHED_VECTORS = 4
_MAX_REAL_SYMBOLS = 3
_MAX_CANDIDATES = 4
_MAX_SPECULATIVE_CANDIDATES = 10

# A universal fact within these limits may be a bound on a parameter.
_MAX_BOUND_DEPTH = 10
_MAX_BOUND_ATOMS = 7

type _Values = list[tuple[Term, int]]  # each with its generation


class _Instance(NamedTuple):
    generation: int
    universal: Proof
    value: Term
    needs_relevance_check: bool


class InstantiationTheory(Theory):
    """Adds instances of universal facts, up to the generation of the current round."""

    phase = Phase.INSTANTIATION

    def __init__(self) -> None:
        super().__init__()
        self._nonzero_vector: Term | None = None
        self._charged: set[tuple[Proof, Term]] = set()  # shared by all branches, as the cache of instances is

    @override
    def copy(self) -> Self:
        duplicate = super().copy()
        duplicate._nonzero_vector, duplicate._charged = self._nonzero_vector, self._charged
        return duplicate

    @override
    def propagate(self, branch: Branch) -> None:
        self._introduce_nonzero_vector(branch)
        instances = self._collect_instances(branch)
        branch.context.budget.spend(_UNIVERSAL_WORK * len(branch.universals))
        capacity = MAX_INSTANCES_PER_ROUND * branch.round_number * (2 if branch.strategy.exhaustive else 1)
        for instance in sorted(instances, key=lambda instance: instance.generation):
            if branch.instance_count < capacity and (instance.universal, instance.value) not in self.applied_rules:
                self._add_instance(branch, instance)

    def _introduce_nonzero_vector(self, branch: Branch) -> None:
        """Names a nonzero vector if the goal, such as mu <= L, has no vector at which to instantiate."""
        if (
            not branch.strategy.speculative_instances
            or self._nonzero_vector
            or branch.signs_only
            or branch.scope_indices
        ):
            return
        sort = next(filter(is_vector, (get_bound_sort(fact.conclusion) for fact in branch.universals)), None)
        if sort and not get_vector_atoms(branch, sort, 0):
            self._nonzero_vector = introduce_nonzero_vector(branch, sort, 1)
            if self._nonzero_vector in branch.atoms:
                branch.set_atom_generation(self._nonzero_vector, 1)

    def _collect_instances(self, branch: Branch) -> list[_Instance]:
        """Returns the candidate instances of the current round."""
        limit, instances = branch.round_number, []
        goal_indices = {
            index for atom, generation in branch.atoms.items() if generation == 0 for index in get_indices(atom)
        }
        for universal, fact_generation in branch.universals.items():
            if fact_generation > limit:
                continue
            formula, is_hinted = universal.conclusion, fact_generation == 0 or branch.context.is_hinted(universal)
            matches = list(_match_triggers(formula, branch, limit))
            if get_placeholder(formula).sort == INT:
                if _is_applicable_in_scope(formula, branch, bool(matches)):
                    instances.append(_Instance(max(1, fact_generation), universal, branch.scope_indices[-1], False))
                matches = _adjust_index_matches(formula, branch, matches, is_hinted, goal_indices)
            for value, generation in [
                *matches,
                *self._find_untriggered_values(formula, branch, bool(matches), is_hinted),
            ]:
                if generation <= limit and (universal, value) not in self.applied_rules:
                    needs_check = bool(matches) and not is_hinted
                    instances.append(_Instance(max(generation, fact_generation), universal, value, needs_check))
        # A square that holds for every index introduces no new atom, so it need not wait for the next round.
        for universal in branch.universals:
            if not universal.hypotheses and len(get_triggers(universal.conclusion)) == 1:
                matched = _match_triggers(universal.conclusion, branch, limit + 1)
                instances += [_Instance(limit, universal, value, True) for value, _ in matched]
        return instances

    def _add_instance(self, branch: Branch, instance: _Instance) -> None:
        """Adds `instance`, and the other links of its chain at the same value, unless it is delayed past this round."""
        generation, universal, value, needs_relevance_check = instance
        is_charged = (universal, value) in self._charged
        branch.context.budget.spend(_REPEATED_INSTANCE_WORK if is_charged else _NEW_INSTANCE_WORK)
        self._charged.add((universal, value))
        formula = instantiate_cached(universal, value).conclusion
        horizon = generation if universal.hypotheses else generation + 1
        if branch.is_auxiliary and branch.round_number == 1 and _has_only_new_partial_sums(formula, branch):
            return
        if needs_relevance_check and not _is_relevant(formula, value, branch, horizon):
            generation += DELAY_GENERATIONS
        # Unfolding a definition leads no further from the goal.
        defined = get_defined_atom(get_disjuncts(formula)[-1])
        if defined and defined.sort in SCALARS:
            generation = min(generation, branch.atoms.get(defined, generation))
        if generation > branch.round_number:
            return
        for link in branch.context.chains.get(universal, [universal]):
            fits = link.conclusion.op == "forall" and is_subsort(value.sort, get_bound_sort(link.conclusion))
            if fits and self.applied_rules.add_if_new(link, value):
                branch.add_instance(link, value, generation)

    def _find_untriggered_values(self, universal: Term, branch: Branch, has_match: bool, is_hinted: bool) -> _Values:
        """Returns values that no trigger suggests. `has_match` says whether a trigger of `universal` matched."""
        sort = get_placeholder(universal).sort
        if sort == INT:
            return _find_integer_values(universal, branch, has_match, is_hinted)
        if is_vector(sort):
            return _find_vector_values(universal, branch, has_match, is_hinted, self._nonzero_vector)
        if sort == REAL:
            return _find_real_values(universal, branch, has_match, is_hinted)
        return []


def _match_triggers(universal: Term, branch: Branch, max_generation: int) -> Iterator[tuple[Term, int]]:
    """Yields the values at which a trigger of `universal` matches an atom, with generations up to `max_generation`."""
    for trigger in get_triggers(universal):
        atoms = branch.atoms_by_head.get(get_atom_head(trigger.pattern), ())
        eligible = [atom for atom in atoms if branch.atoms[atom] < max_generation]
        for atom, value, is_exact in match_trigger(trigger, eligible, get_placeholder(universal)):
            generation = branch.atoms[atom] + (1 if is_exact else 2)
            if generation <= max_generation:
                yield value, generation


def _is_applicable_in_scope(universal: Term, branch: Branch, has_match: bool) -> bool:
    """Returns whether `universal` should be instantiated at the index of the innermost summation scope."""
    if not branch.scope_upper_limit:
        return False
    _, upper = get_quantifier_range(universal)
    return get_constant_offset(upper, branch.scope_upper_limit) is not None if upper else has_match


def _adjust_index_matches(
    universal: Term, branch: Branch, matches: _Values, is_hinted: bool, goal_indices: set[Term]
) -> _Values:
    """Returns the `matches` of a fact about integers, with its upper limit added and some neighbors delayed.

    If one instance of a recurrence has only `goal_indices`, the adjacent instances that have others are delayed.
    """
    _, upper = get_quantifier_range(universal)
    if (
        upper
        and matches
        and not branch.scope_indices
        and all(value.symbols <= universal.symbols for value, _ in matches)
    ):
        matches = [*matches, (upper, 1 if is_hinted else 2)]
    if len(matches) <= 1:
        return matches
    preferred = [
        (value, generation) for value, generation in matches if _get_indices_at(universal, value) <= goal_indices
    ]

    def is_delayed(value: Term, generation: int) -> bool:
        return (value, generation) not in preferred and any(
            other_generation == generation and get_constant_offset(value, other)
            for other, other_generation in preferred
        )

    return [
        (value, generation + DELAY_GENERATIONS if is_delayed(value, generation) else generation)
        for value, generation in matches
    ]


@cache
def _get_indices_at(universal: Term, value: Term) -> frozenset[Term]:
    """Returns the indices that depend on the variable of `universal`, at `value`."""
    variable = get_placeholder(universal)
    indices = {index for atom in collect_atoms(open_universal(universal)) for index in get_indices(atom)}
    return frozenset(
        normalize_term(substitute_symbols(index, {variable: value})) for index in indices if variable in index.symbols
    )


def _has_only_new_partial_sums(formula: Term, branch: Branch) -> bool:
    """Returns whether `formula` relates sums up to the index of the scope `branch`, none of which it has yet."""
    sums = [atom for atom in _get_related_atoms(formula) if atom.op == "sum"]
    sums = [atom for atom in sums if not atom.args[1].symbols.isdisjoint(branch.scope_indices[-1:])]
    return bool(sums) and not any(atom in branch.atoms for atom in sums)


def _is_relevant(formula: Term, value: Term, branch: Branch, horizon: int) -> bool:
    """Returns whether the instance `formula` at `value` relates a compound atom of a generation below `horizon`.

    Sharing only vectors with the branch is not enough.
    """
    if any(part.op in QUANTIFIERS for disjunct in get_disjuncts(formula) for part in get_conjuncts(disjunct)):
        return True
    atoms = [
        atom
        for atom in _get_related_atoms(formula)
        if atom.args and (not value.symbols or not value.symbols.isdisjoint(atom.symbols))
    ]
    atoms = [atom for atom in atoms if atom.symbols - value.symbols or atom.op == "apply"] or atoms
    return not atoms or any(branch.atoms.get(atom, horizon) < horizon for atom in atoms)


@cache
def _get_related_atoms(formula: Term) -> tuple[Term, ...]:
    """Returns the atoms that `formula` relates, apart from its guards. A norm and its square stand for each other."""
    if formula.op in ("and", "or"):
        parts = [part for part in formula.args if formula.op == "and" or not is_index_constraint(part)]
        return tuple(atom for part in parts for atom in _get_related_atoms(part))
    if formula.op not in COMPARISONS:
        return collect_atoms(formula)
    atoms = get_atoms(expand_term(get_left_side(formula)))
    operands = [operand for atom in atoms if atom.op == "max" for operand in atom.args]
    atoms += [atom for operand in operands for atom in get_atoms(expand_term(operand))]
    atoms += [strip_matrices(atom) for atom in atoms if is_matrix_product(atom)]
    vectors = [get_argument(atom) for atom in atoms if atom.op == "norm"]
    atoms += [atom for vector in vectors for atom in get_atoms(expand_term(make_op("inner", vector, vector)))]
    atoms += [normalize_term(make_op("norm", atom.args[0])) for atom in atoms if is_squared_norm(atom)]
    return tuple(atoms)


def _find_integer_values(universal: Term, branch: Branch, has_match: bool, is_hinted: bool) -> _Values:
    """Returns each integer of a short range, the scope's index, the limits of the range, and the goal's integers."""
    values: _Values = []
    lower, upper = get_quantifier_range(universal)
    span = get_constant_offset(upper, lower) if lower and upper else None
    if lower and span is not None and span < MAX_UNROLLED_LENGTH:
        values += [(normalize_term(lower + offset), 2 if has_match else 1) for offset in range(int(span) + 1)]
    if branch.scope_indices:
        if upper and not has_match and is_hinted:
            values.append((branch.scope_indices[-1], 2))
    elif not has_match or branch.strategy.speculative_instances:
        is_promising = not has_match and (is_hinted or _is_bound_on_goal_symbol(universal, branch))
        values += [(limit, 2 if is_promising else 3) for limit in (upper, lower) if limit]
    # A fact about the members of a finite set, such as their bounds, waits for a trigger.
    is_about_set = any(atom.sort == BOOL and atom.args[-1].sort == INT for atom in collect_atoms(universal))
    if not get_triggers(universal) or not (has_match or upper or is_about_set):
        values += [(name, 2) for name in _get_goal_symbols(branch, INT)]
    return values


def _find_vector_values(
    universal: Term, branch: Branch, has_match: bool, is_hinted: bool, nonzero_vector: Term | None
) -> _Values:
    """Returns the vectors of `branch`; under a speculative strategy also stationary points, 0 and `nonzero_vector`."""
    values: _Values = []
    speculative, sort = branch.strategy.speculative_instances, get_bound_sort(universal)
    if not any(trigger.pattern.op == "apply" for trigger in get_triggers(universal)):
        values += [(vector, 1) for vector in get_branch_vectors(branch, sort, 0)[:_MAX_VECTORS]]
        values += [(vector, 2) for vector in get_branch_vectors(branch, sort, 1)[:_MAX_VECTORS]]
        if speculative:
            values += [(vector, 2) for vector in get_vector_combinations(branch, sort)]
    elif not has_match:
        vectors = get_branch_vectors(branch, sort, 0)[:_MAX_UNMATCHED_VECTORS]
        values += [(vector, 2 if is_hinted else 3) for vector in vectors]
    if speculative and not branch.scope_indices:
        for point in map(normalize_term, find_stationary_points(universal)):
            # Only points built from the goal's vectors, so that they do not generate further such points.
            vectors = [atom for atom in collect_atoms(point) if is_vector(atom.sort) and not atom.loose]
            if all(branch.atoms.get(vector) == 0 for vector in vectors):
                values.append((point, 1 if is_hinted else 2))
        if nonzero_vector and nonzero_vector.sort == sort:
            values += [(make_zero(sort), 1), (nonzero_vector, 1)]
    return values


def _find_real_values(universal: Term, branch: Branch, has_match: bool, is_hinted: bool) -> _Values:
    """Returns the goal's real symbols, and the roots and other candidates of `universal`."""
    speculative = branch.strategy.speculative_instances
    if has_match and not speculative:
        return []
    names = [] if has_match else _get_goal_symbols(branch, REAL)[:_MAX_REAL_SYMBOLS]
    values = [(name, 1 if is_hinted else 2) for name in names if name not in universal.symbols]
    candidates = find_candidates(universal, branch)[: _MAX_SPECULATIVE_CANDIDATES if speculative else _MAX_CANDIDATES]
    return values + [(value, 3 if has_match else 2) for value in candidates]


def _get_goal_symbols(branch: Branch, sort: Sort) -> list[Term]:
    return [name for name in branch.get_closed_atoms("symbol") if name.sort == sort and branch.atoms[name] == 0]


def _is_bound_on_goal_symbol(universal: Term, branch: Branch) -> bool:
    """Returns whether any one instance of `universal` constrains a symbol of the goal, as ‖x(k)‖ <= R does R."""
    if not get_triggers(universal):
        return True
    is_small = universal.depth <= _MAX_BOUND_DEPTH and len(collect_atoms(universal)) <= _MAX_BOUND_ATOMS
    return is_small and any(name.sort != INT and branch.atoms.get(name) == 0 for name in universal.symbols)
