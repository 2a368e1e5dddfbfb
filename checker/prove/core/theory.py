"""The theory protocol: how knowledge about a notion takes part in the search. docs/search.md has a worked example."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import ClassVar, Self

from checker.kernel.rules import Proof
from checker.kernel.terms import Term
from checker.prove.core.applied_rules import AppliedRules
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, split_conjunction
from checker.prove.core.summation_scope import SummationScope

type Citation = tuple[str, tuple[Term, ...]]  # the name of a lemma, and the values of its variables


class Phase(Enum):
    """When the saturation loop calls `Theory.propagate`. Within a phase, theories run in registry order."""

    ROUND = auto()  # once, at the start of each round
    SUBSTITUTION = auto()  # in each pass, first
    INSTANTIATION = auto()  # in each pass; the axioms of the new atoms are added after it
    RELATION = auto()  # in each pass, last; skipped on a branch that only answers sign queries


class Theory:
    """The rules for one notion. A subclass overrides the hooks that it needs, and is listed in `theories.registry`.

    Each branch has its own instance, which holds the theory's state. A hook reads the branch, and changes it only
    through its methods, usually `add_derived`. It must be deterministic, so it never iterates over a set of terms,
    and it charges the work of any long loop to `branch.context.budget`. Every fact is a kernel `Proof`, so a wrong
    theory raises KernelError or loses proofs; it cannot prove a false step.
    """

    operators: ClassVar[tuple[str, ...]] = ()
    """The operators of the atoms that are passed to `instantiate_axioms` and `prove_sign`.

    `propagate` is called only on a branch that has such an atom; with no operators, on every branch.
    """

    required_lemmas: ClassVar[tuple[str, ...]] = ()
    """The library lemmas that `cite_lemma` may cite. A test checks that the standard library has each of them."""

    phase: ClassVar[Phase | None] = None
    """When `propagate` is called. A theory that overrides `propagate` must set it."""

    def __init__(self) -> None:
        self.applied_rules = AppliedRules()

    def copy(self) -> Self:
        """Returns the state for a fork of the branch. A subclass with more state extends this method."""
        duplicate = object.__new__(type(self))
        duplicate.applied_rules = AppliedRules(self.applied_rules)
        return duplicate

    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        """Adds to `branch` the facts about `atom` alone. Called once, when the atom becomes active at `generation`."""

    def propagate(self, branch: Branch) -> None:
        """Adds to `branch` the facts that relate several atoms or literals.

        Called repeatedly until no theory adds anything; `applied_rules` prevents repeated work.
        """

    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns a proof of `atom` > 0, >= 0, < 0 or <= 0, or None. Called on demand; it adds no fact."""
        return None

    def export_from_scope(self, scope: SummationScope) -> None:
        """Adds to `scope.outer` what the saturated branch `scope.inner` implies for the sums over its range."""

    def open_scopes(self, branch: Branch) -> list[SummationScope]:
        """Returns saturated scopes of `branch` for binders other than sums. A linear program links them like those."""
        return []

    def cite_lemma(self, branch: Branch, name: str, *values: Term) -> Proof | None:
        """Returns the required lemma `name` at `values`, or None; see `ProverContext.cite_lemma`."""
        if name not in self.required_lemmas:
            raise LookupError(f"lemma {name!r} is not in {type(self).__name__}.required_lemmas")
        return branch.context.cite_lemma(name, *values)

    def prove_sign_by_lemmas(self, branch: Branch, atom: Term, names: Iterable[str]) -> Proof | None:
        """Returns the strongest conclusion of the first of the lemmas `names` whose premises signs prove, or None.

        Each lemma is instantiated at the arguments of `atom`, and may be a conjunction of implications.
        """
        for name in names:
            if lemma := self.cite_lemma(branch, name, *atom.args):
                conclusions = (
                    discharge_premises(part, branch.signs.refute_formula) for part in split_conjunction(lemma)
                )
                if proved := list(filter(None, conclusions)):
                    return max(proved, key=lambda proof: proof.conclusion.op == "gt")
        return None


class TheorySet:
    """The theories of one branch. Dispatches each hook to the theories that it concerns, in registry order."""

    def __init__(self, theory_types: tuple[type[Theory], ...]) -> None:
        self._by_operator, self._by_phase = _index_theories(theory_types)
        self._theories = {theory_type: theory_type() for theory_type in theory_types}

    def copy(self) -> Self:
        """Returns the theories for a fork of the branch."""
        duplicate = object.__new__(type(self))
        duplicate._by_operator, duplicate._by_phase = self._by_operator, self._by_phase
        duplicate._theories = {theory_type: theory.copy() for theory_type, theory in self._theories.items()}
        return duplicate

    def get_theory[T: Theory](self, theory_type: type[T]) -> T:
        """Returns this branch's instance of `theory_type`, for a tactic that runs one of its rules directly."""
        theory = self._theories[theory_type]
        assert isinstance(theory, theory_type)
        return theory

    def instantiate_axioms(self, branch: Branch, atom: Term) -> None:
        """Adds the axioms of the newly active `atom` to `branch`."""
        for theory_type in self._by_operator.get(atom.op, ()):
            fact_count = len(branch.signs.facts)
            self._theories[theory_type].instantiate_axioms(branch, atom, branch.atoms.get(atom, 1))
            _count_new_facts(branch, theory_type, fact_count)

    def propagate(self, branch: Branch, phase: Phase) -> None:
        """Runs the theories of `phase` on `branch`."""
        for theory_type in self._by_phase.get(phase, ()):
            if not theory_type.operators or not branch.atoms_by_head.keys().isdisjoint(theory_type.operators):
                fact_count = len(branch.signs.facts)
                self._theories[theory_type].propagate(branch)
                _count_new_facts(branch, theory_type, fact_count)

    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns the first proof of the sign of `atom` that a theory finds, or None."""
        for theory_type in self._by_operator.get(atom.op, ()):
            if proof := self._theories[theory_type].prove_sign(branch, atom):
                return proof
        return None

    def open_scopes(self, branch: Branch) -> list[SummationScope]:
        """Returns the scopes that the theories open on `branch`."""
        return [scope for theory in self._theories.values() for scope in theory.open_scopes(branch)]

    def export_from_scope(self, scope: SummationScope) -> None:
        """Lets every theory add to `scope.outer` what follows from `scope.inner`."""
        for theory_type, theory in self._theories.items():
            fact_count = len(scope.outer.signs.facts)
            theory.export_from_scope(scope)
            _count_new_facts(scope.outer, theory_type, fact_count)


def get_theories(branch: Branch) -> TheorySet:
    """Returns the theories of `branch` with their full interface, which `branch.py` cannot import."""
    assert isinstance(branch.theories, TheorySet)
    return branch.theories


type _TheoryIndex[Key] = dict[Key, list[type[Theory]]]


def _index_theories(theory_types: tuple[type[Theory], ...]) -> tuple[_TheoryIndex[str], _TheoryIndex[Phase]]:
    """Returns `theory_types` grouped by operator and by phase."""
    by_operator: _TheoryIndex[str] = {}
    by_phase: _TheoryIndex[Phase] = {}
    for theory_type in theory_types:
        for operator in theory_type.operators:
            by_operator.setdefault(operator, []).append(theory_type)
        if theory_type.phase:
            by_phase.setdefault(theory_type.phase, []).append(theory_type)
        elif theory_type.propagate is not Theory.propagate:
            raise TypeError(f"{theory_type.__name__} overrides propagate but sets no phase")
    return by_operator, by_phase


def _count_new_facts(branch: Branch, theory_type: type[Theory], previous_count: int) -> None:
    """Attributes the facts of `branch` beyond `previous_count` to `theory_type`, for the trace."""
    if branch.context.tracer.enabled:
        name = theory_type.__name__.removesuffix("Theory")
        branch.context.tracer.count_facts(name, len(branch.signs.facts) - previous_count)
