"""One branch of a proof by refutation: the facts that hold on it, indexed by their form."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol, Self

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.polynomials import scale_polynomial
from checker.kernel.rules import Proof, assume_formula, eliminate_existential, instantiate_axiom, resolve_opposites
from checker.kernel.sorts import INT, SCALARS, Sort, is_vector
from checker.kernel.terms import FALSE, TRUE, Term
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort
from checker.logic.polynomials import has_integer_atoms
from checker.prove.core.applied_rules import AppliedRules
from checker.prove.core.atoms import collect_atoms, get_atom_head, get_defined_atom, get_indices, get_top_level_atoms
from checker.prove.core.clauses import Clause, prove_product_zero
from checker.prove.core.context import ProverContext, instantiate_cached
from checker.prove.core.derived_rules import (
    get_polynomial,
    prove_norm_positive,
    prove_square_positive,
    prove_zero_by_trichotomy,
    refute_by_negation,
    resolve_clause,
    round_integer_bound,
    split_conjunction,
    weaken_equality,
)
from checker.prove.core.formulas import (
    INEQUALITIES,
    get_left_side,
    is_index_constraint,
    is_scalar_literal,
    make_literal,
)
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.core.signs import SignSolver
from checker.prove.core.strategies import Strategy

_FORK_WORK = 3
_FACT_WORK = 3
_EQUALITY_WORK = 4
_CLAUSES_PER_WORK_UNIT = 3
_MAX_PRODUCT_DISJUNCTS = 3  # a clause of at most this many equalities also gives their product


class BranchTheories(Protocol):
    """What a branch needs from its theories. `theory.TheorySet` implements it."""

    def copy(self) -> Self: ...

    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None: ...


class NamedWitness(NamedTuple):
    """The symbol `name` stands for the object that `existence` provides, under the assumption `hypothesis`."""

    existence: Proof
    name: Term
    hypothesis: Term


class Branch:
    """A set of facts from which the search tries to derive false.

    The *generation* of a fact or an atom is the number of instantiations between it and the goal. An atom is
    *active* once it occurs at the top level of a literal; theories then add its axioms. It is *derived* if only
    rules introduced it; most rules skip derived atoms, which makes saturation terminate.

    Other modules read the public attributes, and change them only through methods.
    """

    def __init__(self, context: ProverContext, theories: BranchTheories) -> None:
        self.context, self.theories = context, theories
        self.signs = SignSolver(context.budget.spend, partial(theories.prove_sign, self))
        self.applied_rules = AppliedRules()  # of the branch and of tactics; each theory has its own
        self.refutation: Proof | None = None  # a proof of false, once there is one

        # The facts, with their generations.
        self.literals: dict[Proof, int] = {}
        self.universals: dict[Proof, int] = {}
        self.clauses: list[Clause] = []
        self.witnesses: list[NamedWitness] = []  # those named since the last fork
        self.goal_universal_count = 0  # universal facts of generation 0
        self.instance_count = 0  # instances of universal facts in the current summation scope
        self._deferred_facts: tuple[Proof, ...] = ()
        self._propagated_count = 0  # facts that unit propagation has seen
        self._rewriter: Rewriter | None = None
        self.oriented_count = 0  # equalities that the rewriter has seen

        # The atoms.
        self.atoms: dict[Term, int] = {}  # with their generations
        self.atoms_by_head: dict[Term | str, tuple[Term, ...]] = {}
        self.active_atoms: dict[Term, None] = {}  # an ordered set
        self.derived_atoms: set[Term] = set()
        self._axiomatized_count = 0  # active atoms that the theories have seen

        # The goal.
        self.goal_literals: tuple[Proof, ...] = ()  # the literals of the negated goal; the main one is first
        self.negated_goal: Term | None = None  # set if the negated goal is a universal formula
        self.written_terms: tuple[Term, ...] = ()  # closed subterms of the goal as the author wrote them
        self._goal_binders: tuple[Term, ...] = ()
        self._hint_instances: tuple[Proof, ...] = ()

        # Which rules apply.
        self.round_number = 0  # instances of up to this generation are added
        self.signs_only = False  # only sign queries are made, so the phase RELATION is skipped
        self.analytic = False  # the inequalities of exp and log are added
        self.in_induction = False  # a recurrence is needed at one index only
        self.is_auxiliary = False  # a summation scope that only derives facts for the enclosing branch
        self.scope_indices: tuple[Term, ...] = ()  # the indices of the enclosing summation scopes, outermost first
        self.scope_outcomes: tuple[Term, ...] = ()  # likewise, the outcomes of the enclosing expectation scopes
        self.scope_upper_limit: Term | None = None  # of the innermost scope

    @property
    def strategy(self) -> Strategy:
        return self.context.strategy

    # Copies

    def fork(self) -> Branch:
        """Returns an independent copy. Pass a proof found on it through its `discharge_witnesses`."""
        self.context.budget.spend(_FORK_WORK)
        child = copy.copy(self)
        child.theories = self.theories.copy()
        child.signs = self.signs.copy(partial(child.theories.prove_sign, child))
        child.applied_rules = AppliedRules(self.applied_rules)
        child.literals, child.universals = dict(self.literals), dict(self.universals)
        child.clauses, child.witnesses = list(self.clauses), []
        child.atoms, child.atoms_by_head = dict(self.atoms), dict(self.atoms_by_head)
        child.active_atoms, child.derived_atoms = dict(self.active_atoms), set(self.derived_atoms)
        return child

    def fork_for_subgoal(self) -> Branch:
        """Returns a copy without the current goal."""
        child = self.fork()
        child.increase_generations()
        child.goal_literals = child.written_terms = ()
        return child

    def fork_for_induction(self) -> Branch:
        """Returns a copy for the base case and the step of an induction."""
        child = self.fork()
        child._goal_binders, child.written_terms, child.in_induction = (), (), True
        return child

    def fork_for_scope(self, index: Term, upper_limit: Term, written_terms: Iterable[Term]) -> Branch:
        """Returns a copy, without the goal, for a summation scope whose `index` ranges up to `upper_limit`."""
        child = self.fork()
        child.scope_indices, child.scope_upper_limit = (*self.scope_indices, index), upper_limit
        child.goal_literals, child.written_terms, child.instance_count = (), tuple(written_terms), 0
        return child

    def fork_for_outcome(self, outcome: Term, written_terms: Iterable[Term]) -> Branch:
        """Returns a copy, without the goal, for an expectation scope with the arbitrary `outcome`."""
        child = self.fork()
        child.scope_outcomes = (*self.scope_outcomes, outcome)
        child.goal_literals, child.written_terms, child.instance_count = (), tuple(written_terms), 0
        child.register_atoms(outcome, 0)
        return child

    def discharge_witnesses(self, proof: Proof) -> Proof:
        """Returns `proof` without the hypotheses about the witnesses that this branch named."""
        for existence, name, hypothesis in reversed(self.witnesses):
            if hypothesis in proof.hypotheses:
                proof = eliminate_existential(existence, name, proof)
        return proof

    # Which rules apply

    def start_round(self, round_number: int) -> None:
        """Allows instances up to the generation `round_number`. After round 1, adds the deferred facts."""
        self.round_number = round_number
        if round_number > 1:
            self.add_facts(self._deferred_facts, 1)

    def enable_analytic_rules(self) -> None:
        self.analytic = True

    def restrict_to_signs(self) -> None:
        self.signs_only = True

    def mark_auxiliary(self) -> None:
        self.is_auxiliary = True

    # The goal

    def set_goal_text(self, binders: Sequence[Term], written_terms: Sequence[Term]) -> None:
        """Records the leading `binders` and the subterms of the goal as the author wrote them."""
        self._goal_binders, self.written_terms = tuple(binders), tuple(written_terms)

    def set_goal_literals(self, *literals: Proof) -> None:
        self.goal_literals = literals

    def set_negated_goal(self, formula: Term) -> None:
        self.negated_goal = formula

    def take_goal_binder(self, sort: Sort) -> Term | None:
        """Removes and returns the goal's next binder if it has `sort`. Hints refer to that binder by its name."""
        if not self._goal_binders or self._goal_binders[0].sort != sort:
            return None
        binder, self._goal_binders = self._goal_binders[0], self._goal_binders[1:]
        return binder

    def queue_hint_instances(self, instances: Iterable[Proof]) -> None:
        """Stores `instances`, which may contain the goal's binders, until `add_hint_instances`."""
        self._hint_instances += tuple(instances)

    def add_hint_instances(self) -> None:
        self.add_facts(self._hint_instances, 0)

    def focus_on_goal(self, goal: Term) -> None:
        """Gives generation 0 to the atoms of `goal` and of their definitions, and 1 to those that share a literal."""
        self.activate_atoms(goal, 0)
        goal_atoms = {atom for atom in get_top_level_atoms(goal) if atom.sort != INT}
        for fact in self.literals:
            if not goal_atoms.isdisjoint(get_top_level_atoms(fact.conclusion)) and fact.hypotheses:
                defined = get_defined_atom(fact.conclusion)
                self.register_atoms(fact.conclusion, 0 if defined in goal_atoms and defined.sort in SCALARS else 1)

    def increase_generations(self) -> None:
        """Prepares for a new goal: the atoms of the previous goal no longer trigger instances in round 1 or 2."""
        self.atoms = {atom: generation + 2 for atom, generation in self.atoms.items()}
        self.literals = {fact: generation + 1 for fact, generation in self.literals.items()}

    # Atoms

    def get_closed_atoms(self, head: Term | str, include_derived: bool = False) -> list[Term]:
        """Returns the atoms with `head`, an operator or a function symbol, that have no loose index."""
        atoms = self.atoms_by_head.get(head, ())
        return [atom for atom in atoms if not atom.loose and (include_derived or atom not in self.derived_atoms)]

    def get_relevant_atoms(self, operator: str) -> list[Term]:
        """Returns the closed, active, underived atoms of `operator` whose generation precedes the current round."""
        atoms = self.get_closed_atoms(operator)
        return [atom for atom in atoms if self.atoms[atom] < self.round_number and atom in self.active_atoms]

    def get_generation(self, *atoms: Term) -> int:
        """Returns the highest generation among `atoms`."""
        return max(map(self.atoms.__getitem__, atoms))

    def sort_by_generation(self, atoms: Iterable[Term]) -> list[Term]:
        return sorted(atoms, key=self.atoms.__getitem__)

    def register_atoms(self, term: Term, generation: int, derived: bool = False) -> None:
        """Indexes the atoms of `term` at every depth, and lowers their generations to `generation`."""
        for atom in collect_atoms(term):
            if atom not in self.atoms:
                head = get_atom_head(atom)
                self.atoms_by_head[head] = (*self.atoms_by_head.get(head, ()), atom)
                if derived:
                    self.derived_atoms.add(atom)
            elif self.atoms[atom] <= generation:
                continue
            self.atoms[atom] = generation

    def activate_atoms(self, term: Term, generation: int, derived: bool = False) -> None:
        """Registers the atoms of `term`, and activates those at its top level."""
        self.register_atoms(term, generation, derived)
        self.active_atoms.update(dict.fromkeys(get_top_level_atoms(term)))

    def take_new_active_atoms(self) -> list[Term]:
        """Returns the atoms that became active since the last call."""
        if self._axiomatized_count == len(self.active_atoms):
            return []
        atoms = list(self.active_atoms)[self._axiomatized_count :]
        self._axiomatized_count = len(self.active_atoms)
        return atoms

    def mark_derived(self, atoms: Iterable[Term]) -> None:
        self.derived_atoms.update(atoms)

    def set_atom_generation(self, atom: Term, generation: int) -> None:
        self.atoms[atom] = generation

    def clear_atoms_and_clauses(self) -> None:
        """Discards the atoms, written terms and clauses. Literals and universal facts remain."""
        self.clauses, self.written_terms = [], ()
        self.atoms, self.atoms_by_head, self.active_atoms, self._axiomatized_count = {}, {}, {}, 0

    # Facts

    def add_fact(self, fact: Proof, generation: int, splittable: bool = True, derived: bool = False) -> None:
        """Adds `fact` at `generation`.

        `splittable` allows case splits on the clauses in it. With `derived`, its new atoms are marked as derived.
        """
        formula, known = fact.conclusion, self.signs.facts
        if formula is TRUE or formula in known or self.refutation:
            return
        self.context.budget.spend(_FACT_WORK)
        if formula is FALSE or negate_formula(formula) in known:
            self.refutation = fact if formula is FALSE else resolve_opposites(fact, known[negate_formula(formula)])
            return
        self.signs.add_fact(fact)
        match formula.op:
            case "and":
                for part in split_conjunction(fact):
                    self.add_fact(part, generation, splittable, derived)
            case "or":
                self._add_clause(fact, generation, splittable, derived)
            case "exists":
                self.add_fact(self.name_witness(fact), generation, splittable, derived)
            case "forall":
                self._add_universal(fact, generation, derived)
            case _:
                self.literals[fact] = generation
                self.activate_atoms(formula, generation, derived)
                self._add_consequences(fact, generation)

    def add_facts(self, facts: Sequence[Proof | None], generation: int) -> None:
        """Adds those of `facts` that are not None."""
        for fact in filter(None, facts):
            self.add_fact(fact, generation)

    def add_derived(
        self, facts: Proof | Sequence[Proof | None] | None, generation: int, splittable: bool = True
    ) -> None:
        """Adds the result of a rule: one fact, several or None. New atoms are marked as derived."""
        for fact in filter(None, [facts] if isinstance(facts, Proof) else facts or ()):
            self.add_fact(fact, generation, splittable, derived=True)

    def add_instance(self, universal: Proof, value: Term, generation: int) -> None:
        """Adds `universal` at `value`. If it depends on a hypothesis, its atoms no longer count as derived."""
        self.instance_count += 1
        instance = instantiate_cached(universal, value)
        self.add_fact(instance, generation)
        if universal.hypotheses:
            self.derived_atoms.difference_update(collect_atoms(instance.conclusion))

    def defer_fact(self, fact: Proof) -> None:
        """Stores `fact` until the second round."""
        self._deferred_facts += (fact,)

    def set_refutation(self, refutation: Proof) -> None:
        self.refutation = refutation

    def remove_clause(self, clause: Clause) -> None:
        self.clauses.remove(clause)

    def retain_universals(self, predicate: Callable[[Term], bool]) -> None:
        """Stops instantiating the universal facts whose formulas do not satisfy `predicate`."""
        self.universals = {
            fact: generation for fact, generation in self.universals.items() if predicate(fact.conclusion)
        }

    def set_universal_generation(self, universal: Proof, generation: int) -> None:
        self.universals[universal] = generation

    def name_witness(self, existence: Proof, name: Term | None = None) -> Proof:
        """Returns the body of the existential fact `existence`, assumed at `name` or at a fresh symbol."""
        name = name or self.context.make_fresh_symbol("c", get_bound_sort(existence.conclusion))
        hypothesis = assume_formula(normalize_term(instantiate_binder(existence.conclusion, name)))
        self.witnesses.append(NamedWitness(existence, name, hypothesis.conclusion))
        self.register_atoms(name, 0)
        return hypothesis

    def _add_clause(self, fact: Proof, generation: int, splittable: bool, derived: bool) -> None:
        formula = fact.conclusion
        if derived and all(disjunct.op == "eq" for disjunct in formula.args):
            generation += 1
        self.clauses.append(Clause(fact, generation, splittable))
        if derived:
            self.mark_derived(atom for atom in collect_atoms(formula) if atom not in self.atoms)
        for atom in get_top_level_atoms(formula):
            if atom in self.atoms:
                self.active_atoms[atom] = None

    def _add_universal(self, fact: Proof, generation: int, derived: bool) -> None:
        self.universals[fact] = generation
        if generation == 0:
            self.goal_universal_count += 1
        for atom in collect_atoms(fact.conclusion):
            if not atom.loose or any(index.symbols for index in get_indices(atom)):
                self.register_atoms(atom, max(generation, 1), derived)

    def _add_consequences(self, fact: Proof, generation: int) -> None:
        """Adds what the literal `fact` implies by integrality, antisymmetry or trichotomy."""
        formula = fact.conclusion
        if formula.op in INEQUALITIES:
            polynomial = get_polynomial(fact)
            if has_integer_atoms(polynomial) and (rounded := round_integer_bound(fact)):
                self.add_fact(rounded, generation)
            if formula.op == "ge" and (
                converse := self.signs.facts.get(make_literal("ge", scale_polynomial(polynomial, -1)))
            ):
                positive = refute_by_negation(negate_formula(converse.conclusion), converse)
                negative = refute_by_negation(negate_formula(formula), fact)
                self.add_fact(prove_zero_by_trichotomy(get_left_side(formula), positive, negative), generation)
        elif is_scalar_literal(formula, "eq") and has_integer_atoms(get_polynomial(fact)):
            for sign in (1, -1):
                self.add_fact(round_integer_bound(weaken_equality(fact, sign)) or fact, generation)
        elif is_scalar_literal(formula, "ne"):
            trichotomy = instantiate_axiom("trichotomy", [get_left_side(formula)])
            *_, is_zero = trichotomy.conclusion.args
            self.clauses.append(Clause(trichotomy, generation, True, {is_zero: refute_by_negation(is_zero, fact)}))
            if len(get_polynomial(fact)) == 1:
                self.add_fact(prove_square_positive(fact), generation)
        elif formula.op == "ne" and is_vector(get_left_side(formula).sort):
            self.add_fact(prove_norm_positive(fact), generation)
        elif formula.op == "ne":
            self.add_fact(instantiate_axiom("extensional", [get_left_side(formula)]), generation)

    # Unit propagation

    def propagate_clauses(self) -> None:
        """Removes the satisfied clauses, and adds the last open disjunct of each clause that has only one."""
        while self._propagated_count != len(self.signs.facts) and not self.refutation:
            self._propagated_count = len(self.signs.facts)
            self.signs.invalidate_failures()
            clauses, self.clauses = self.clauses, []
            self.context.budget.spend(len(clauses) // _CLAUSES_PER_WORK_UNIT)
            for clause in clauses:
                self._simplify_clause(clause)

    def _simplify_clause(self, clause: Clause) -> None:
        """Refutes the disjuncts of `clause` that signs exclude, and adds what remains unless it is satisfied."""
        disjuncts, refutations = clause.open_disjuncts, {}
        for disjunct in list(disjuncts):
            if disjunct in self.signs.facts:
                return
            is_conclusion = disjunct is clause.last_disjunct
            if len(disjuncts) == 1:
                break
            if is_conclusion and (not clause.splittable or any(map(is_index_constraint, disjuncts[:-1]))):
                break
            if refutation := self.signs.refute_formula(disjunct):
                refutations[disjunct] = refutation
                disjuncts.remove(disjunct)
            elif not is_conclusion and self.signs.refute_formula(negate_formula(disjunct)):
                return
        if len(disjuncts) == 1:
            unit = resolve_clause(clause.proof, clause.refutations | refutations)
            self.add_fact(unit, clause.generation, clause.splittable)
            return
        if refutations:
            clause = replace(clause, refutations=clause.refutations | refutations)
        self.clauses.append(clause)
        if (
            len(disjuncts) <= _MAX_PRODUCT_DISJUNCTS
            and clause.proof.rule != "axiom"
            and all(is_scalar_literal(disjunct, "eq") for disjunct in disjuncts)
            and self.applied_rules.add_if_new("product of equalities", clause.proof)
        ):
            self.add_derived(prove_product_zero(clause), clause.generation)

    # Equalities

    def get_equalities(self, is_selected: Callable[[Sort], object] | None = None) -> list[Proof]:
        """Returns the literals that are equalities; with `is_selected`, those whose sort it accepts."""
        equalities = [fact for fact in self.literals if fact.conclusion.op == "eq"]
        return (
            [fact for fact in equalities if is_selected(get_left_side(fact.conclusion).sort)]
            if is_selected
            else equalities
        )

    def get_rewriter(self) -> Rewriter:
        """Returns a rewriter that substitutes by all equalities of the branch. It is updated incrementally."""
        equalities, previous = self.get_equalities(), self._rewriter
        if previous and previous.signs is self.signs and len(equalities) <= self.oriented_count:
            return previous
        added = equalities[self.oriented_count :]
        if not all(is_scalar_literal(fact.conclusion, "eq") for fact in added):
            previous, added = None, equalities  # vector rules must come first, or rewriting might not terminate
        self._rewriter = rewriter = Rewriter(self.signs, EliminationMode.ALL, previous)
        self.oriented_count = len(equalities)
        if added:
            self.context.budget.spend(_EQUALITY_WORK * len(added))
        rewriter.resume_from(previous, sorted(added, key=self.literals.__getitem__))
        return rewriter
