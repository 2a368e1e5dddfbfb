"""The theory of expectations, which applies the procedures of this package to a branch."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import Self, override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT, OUTCOME_SORT, SCALARS, Arrow
from checker.kernel.terms import ZERO, Term
from checker.logic.destructors import get_body, get_bound_sort
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import get_indices, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import get_polynomial, split_conjunction
from checker.prove.core.formulas import get_left_side, is_index_constraint, is_scalar_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import Phase, Theory, get_theories
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.theories.probability.cells import NO_CONDITION, Cell, Condition, get_condition
from checker.prove.theories.probability.discrete import (
    select_drawn_term,
    split_discrete_value,
    split_maximum_event,
    split_nested_conditional,
)
from checker.prove.theories.probability.distributions import (
    EVALUATION_RULES,
    FACT_RULES,
    derive_total_probability,
    split_independent_factors,
    substitute_known_mean,
    unfold_definitions,
)
from checker.prove.theories.probability.equations import combine_with_equation
from checker.prove.theories.probability.inner_products import reorder_product, split_product
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.moments import (
    derive_exponential_bounds,
    derive_moment_bounds,
    derive_norm_bounds,
    derive_young_bounds,
)
from checker.prove.theories.probability.partitions import prove_equivalence
from checker.prove.theories.probability.rewriting import (
    apply_rule,
    is_scalar_mean,
    is_sum_of_means,
    rewrite_atom,
    rewrite_right_side,
    rewrite_term,
)
from checker.prove.theories.probability.schemas import Schema, has_outcome, make_schemas
from checker.prove.theories.probability.scope import ExpectationScope, get_written_integrands
from checker.prove.theories.probability.structure import NESTING_RULES, STRUCTURAL_RULES, pull_out_constants

ALL_FACT_RULES = (*FACT_RULES, split_nested_conditional, split_discrete_value, split_maximum_event)
MAX_REWRITE_DEPTH = 4  # rules that use facts, applied in succession to one expectation
MAX_CELLS = 2  # of one branch
MAX_NESTED_CELLS = 3
MAX_EXPORTED_LITERALS = 6
_INSTANCE_WORK = 3


@cache
def _is_structural(formula: Term) -> bool:
    """Returns whether `formula` only states measurability, independence, or the laws of a sigma-algebra."""
    match formula.op:
        case "forall":
            sort, body = get_bound_sort(formula), get_body(formula)
            if isinstance(sort, Arrow):
                return sort.parameters == (OUTCOME_SORT,) and body.op == "or" and _is_denied_agreement(body.args[0])
            return (sort == OUTCOME_SORT and _is_almost_sure(body)) or _is_structural(body)
        case "and":
            return all(map(_is_structural, formula.args))
        case "or":
            return _is_structural(formula.args[-1])
    return formula.op == "apply" and [operand.sort for operand in formula.args[-2:]] == [OUTCOME_SORT] * 2


def _is_denied_agreement(formula: Term) -> bool:
    return formula.op == "exists" and get_bound_sort(formula) == OUTCOME_SORT


def _is_almost_sure(formula: Term) -> bool:
    return formula.op == "forall" and get_bound_sort(formula) == OUTCOME_SORT


class ProbabilityTheory(Theory):
    """Instantiates almost sure facts at outcomes, rewrites expectations, and takes expectations of facts."""

    phase = Phase.SUBSTITUTION
    required_lemmas = (
        *("sum_zero", "sum_constant", "equal_sums", "equal_vector_sums", "equal_products", "equal_maxima"),
        *(
            "expectation_of_sum",
            "sum_of_selected_term",
            "sum_of_one_term",
            "expectation_of_product",
            "expectation_of_exp_sum",
            "indicator_of_maximum",
            "moment_product",
            "norm_of_mean",
            "bounded_exponential_moment",
            "vector_moment_product",
        ),
    )

    def __init__(self) -> None:
        super().__init__()
        self._state: _State | None = None  # None until the branch has an outcome

    @override
    def copy(self) -> Self:
        duplicate = super().copy()
        duplicate._state = self._state and self._state.copy()
        return duplicate

    def _get_state(self, branch: Branch) -> _State:
        self._state = self._state or _State(branch)
        return self._state

    def get_knowledge(self, branch: Branch) -> Knowledge:
        """Returns what the facts of `branch`, and all facts of its task, say about random values."""
        state = self._get_state(branch)
        state.collect_schemas(branch)
        return state.get_knowledge(branch)

    @override
    def propagate(self, branch: Branch) -> None:
        formulas = (fact.conclusion for fact in chain(branch.universals, branch.literals))
        if not self._state and not has_outcome(branch.context.task.goal) and not any(map(has_outcome, formulas)):
            return
        branch.signs.invalidate_failures()
        knowledge = self.get_knowledge(branch)
        self._get_state(branch).take_universals(branch)
        self._add_range_bounds(branch, knowledge)
        self._instantiate_facts(branch, knowledge)
        if not branch.signs_only:
            self._add_equivalences(branch, knowledge)
            self._rewrite_atoms(branch, knowledge)
            self._integrate_facts(branch, knowledge)
            self._rewrite_atoms(branch, knowledge)

    def _add_range_bounds(self, branch: Branch, knowledge: Knowledge) -> None:
        """Adds the bounds that hold whichever round a fact is about, such as m >= 1 for `uniform(i(k), 1..m)`."""
        for schema in knowledge.schemas:
            if schema.conclusion.symbols.isdisjoint(schema.variables) and is_index_constraint(schema.conclusion):
                binding = {
                    variable: schema.get_range(variable)[0] or ZERO
                    for variable in schema.variables
                    if variable.sort == INT
                }
                if schema.conclusion not in branch.signs.facts:
                    branch.add_facts([knowledge.instantiate_schema(schema, binding)], 1)

    def _instantiate_facts(self, branch: Branch, knowledge: Knowledge) -> None:
        """Adds each almost sure fact at each outcome of `branch`. In a cell, measurable terms move to its anchor."""
        state = self._get_state(branch)
        outcomes = [name for name in branch.get_closed_atoms("symbol", True) if name.sort == OUTCOME_SORT]
        if not outcomes and not _get_conditions(branch) and branch.round_number > 1:
            outcomes = [NO_CONDITION[1]]
        for outcome in outcomes:
            cell = Cell(knowledge, *state.conditions.get(outcome, NO_CONDITION), outcome)
            for universal, generation in state.almost_sure_facts.items():
                if generation > branch.round_number or not self.applied_rules.add_if_new(universal, outcome):
                    continue
                branch.context.budget.spend(_INSTANCE_WORK)
                for fact in split_conjunction(instantiate_cached(universal, outcome)):
                    if cell.pair.relations and fact.conclusion.op in ("eq", "ge", "gt"):
                        if _is_conditioned_on(fact.conclusion, cell.partition):
                            continue
                        fact = cell.freeze_fact(fact)
                    branch.add_fact(fact, max(generation, 1))
            for atom in list(branch.active_atoms) if cell.pair.relations else ():
                if outcome in atom.symbols and atom.op == "apply" and self.applied_rules.add_if_new("constant", atom):
                    branch.add_facts([cell.pair.prove_agreement(atom)], branch.atoms[atom])

    def _add_equivalences(self, branch: Branch, knowledge: Knowledge) -> None:
        """Adds that the partitions in instances of lemmas are sigma-algebras, which is a premise of those."""
        for clause in list(branch.clauses):
            if clause.proof.hypotheses and clause.proof.hypotheses <= branch.context.cited_lemmas.keys():
                for mean in find_subterms(clause.proof.conclusion, "conditional_expectation"):
                    if not mean.args[0].loose and self.applied_rules.add_if_new("equivalence", mean.args[0]):
                        branch.add_facts([prove_equivalence(knowledge, mean.args[0])], 1)

    def _rewrite_atoms(self, branch: Branch, knowledge: Knowledge) -> None:
        """Adds the equations of each new expectation, or sum of expectations, and of those that they introduce."""
        state = self._get_state(branch)
        is_thorough = state.is_thorough or branch.is_auxiliary or branch.round_number > 1
        while not branch.refutation and (
            atoms := [
                atom
                for operator in (*EXPECTATIONS, "sum")
                for atom in branch.get_closed_atoms(operator, True)
                if atom in branch.active_atoms and branch.atoms[atom] <= branch.round_number
                if self.applied_rules.add_if_new("rewrite", atom, is_thorough)
            ]
        ):
            for atom in atoms:
                for operand in split_product(atom) or ():  # so that vector equalities are projected on it
                    branch.register_atoms(operand, branch.atoms[atom] + 1, derived=True)
                for equation, is_unfolding in self._find_equations(knowledge, atom, state, is_thorough):
                    if equation.conclusion.op != "eq":
                        continue
                    for new_atom in get_top_level_atoms(equation.conclusion):
                        if new_atom not in branch.active_atoms:
                            state.depths[new_atom] = state.depths.get(atom, 0) + 1
                            if is_unfolding or atom in state.unfolded:
                                state.unfolded.add(new_atom)
                    branch.add_fact(equation, branch.atoms[atom])

    def _find_equations(
        self, knowledge: Knowledge, atom: Term, state: _State, is_thorough: bool
    ) -> Iterator[tuple[Proof, bool]]:
        """Yields equations of `atom`, each with whether it unfolds a definition. Costly rules need `is_thorough`."""
        if atom.op == "sum" and atom.sort in SCALARS:
            if equation := reorder_product(atom) or select_drawn_term(knowledge, atom):
                yield equation, False
            yield from ((equation, False) for equation in derive_total_probability(knowledge, atom) if is_thorough)
        if not is_scalar_mean(atom) and not is_sum_of_means(atom):
            return
        if canonical := rewrite_atom(knowledge, atom, STRUCTURAL_RULES):
            if is_scalar_mean(atom) and (frozen := apply_rule(knowledge, pull_out_constants, atom)):
                state.unfrozen.add(atom)
                yield frozen, False
            else:
                yield canonical, False
                if (
                    is_thorough
                    and is_scalar_mean(atom)
                    and (factored := apply_rule(knowledge, split_independent_factors, atom))
                ):
                    yield factored, False
        elif state.depths.get(atom, 0) >= MAX_REWRITE_DEPTH:
            return
        elif is_sum_of_means(atom):
            if is_thorough and (equation := rewrite_atom(knowledge, atom, EVALUATION_RULES)):
                yield equation, True
        else:
            for rule in ALL_FACT_RULES if is_thorough else (substitute_known_mean,):
                if equation := apply_rule(knowledge, rule, atom):
                    yield rewrite_right_side(knowledge, atom, equation, STRUCTURAL_RULES), rule is unfold_definitions

    def _integrate_facts(self, branch: Branch, knowledge: Knowledge) -> None:
        """Adds the expectation of each almost sure comparison, if that has an expectation of `branch`."""
        state = self._get_state(branch)
        for condition in _get_conditions(branch):
            if branch.written_terms and self.applied_rules.add_if_new("written", condition, branch.written_terms[0]):
                cell = Cell.enter_condition(knowledge, condition, *branch.written_terms)
                branch.add_facts(list(derive_exponential_bounds(branch, cell)), 1)
                branch.add_facts(list(derive_young_bounds(cell, get_written_integrands(branch, cell))), 1)
            for universal, generation in state.almost_sure_facts.items():
                if generation > branch.round_number or ("integrate", universal, condition) in self.applied_rules:
                    continue
                cell = Cell.enter_condition(knowledge, condition, universal.conclusion)
                for fact in split_conjunction(instantiate_cached(universal, cell.member)):
                    if is_scalar_literal(fact.conclusion, "eq", "ge", "gt") and _is_worth_integrating(
                        branch, cell, fact
                    ):
                        self.applied_rules.add(("integrate", universal, condition))
                        _add_mean_of_fact(branch, cell, fact, generation)

    def enter_cell(self, branch: Branch, condition: Condition) -> ExpectationScope:
        """Returns a scope of `branch` for the cell of `condition`."""
        knowledge = self.get_knowledge(branch)
        scope = ExpectationScope.enter_cell(branch, knowledge, condition, frozenset(self._get_state(branch).unfrozen))
        get_probability_theory(scope.inner)._get_state(scope.inner).conditions[scope.index] = condition
        return scope

    @override
    def open_scopes(self, branch: Branch) -> list[SummationScope]:
        if not self._state or len(branch.scope_outcomes) >= MAX_NESTED_CELLS:
            return []
        self._state.is_thorough = True
        self.propagate(branch)
        scopes: list[SummationScope] = []
        for condition in _get_conditions(branch):
            scope = self.enter_cell(branch, condition)
            scope.inner.mark_auxiliary()
            for mean in scope.get_means():
                if mean not in self._state.unfolded:
                    generation = min(branch.atoms[mean], branch.round_number - 1)
                    scope.inner.activate_atoms(scope.cell.get_integrand(mean), generation)
            saturate_round(scope.inner, branch.round_number)
            if refutation := scope.inner.refutation:
                branch.add_facts([scope.sum_inequality({}, refutation)], 0)
            else:
                branch.add_derived([*derive_moment_bounds(scope), *derive_norm_bounds(scope)], 1)
                self._export_literals(scope)
                scopes.append(scope)
        self.propagate(branch)
        return scopes

    def _export_literals(self, scope: ExpectationScope) -> None:
        """Adds the mean of each inner comparison that relates a function value in the goal to new terms.

        Such is an instance of smoothness. The rules for expectations then apply to the new terms.
        """
        outer, cell = scope.outer, scope.cell
        integrands = {cell.get_integrand(mean): outer.atoms[mean] for mean in scope.get_means()}
        literals = []
        for fact, generation in scope.inner.literals.items():
            if generation <= 1 and fact.hypotheses and is_scalar_literal(fact.conclusion, "eq", "ge", "gt"):
                atoms = [atom for atom in get_atoms(get_polynomial(fact)) if cell.member in atom.symbols]
                has_goal_value = any(atom.op == "apply" and integrands.get(atom) == 0 for atom in atoms)
                if has_goal_value and not integrands.keys() >= set(atoms):
                    literals.append(fact)
        for fact in sorted(literals, key=lambda fact: len(get_polynomial(fact)))[:MAX_EXPORTED_LITERALS]:
            outer.add_facts([cell.integrate_fact(scope.inner.discharge_witnesses(fact))], 1)


class MeanSignTheory(Theory):
    """An expectation has the sign of its integrand."""

    operators = EXPECTATIONS

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        if not is_scalar_mean(atom):
            return None
        knowledge = get_probability_theory(branch).get_knowledge(branch)
        return knowledge.get_cached(("sign", atom), partial(_prove_mean_sign, knowledge, atom))


def get_probability_theory(branch: Branch) -> ProbabilityTheory:
    return get_theories(branch).get_theory(ProbabilityTheory)


class _State:
    """What the theory knows on one branch."""

    def __init__(self, branch: Branch) -> None:
        facts = [fact for fact in branch.context.task.facts if _has_schemas(normalize_term(fact.formula))]
        proofs = [branch.context.assume_fact(fact) for fact in facts]
        self.task_formulas = frozenset(normalize_term(fact.formula) for fact in branch.context.task.facts)
        self.schemas: tuple[Schema, ...] = tuple(schema for proof in proofs for schema in make_schemas(proof))
        self.local_facts: dict[Proof, None] = {}  # those that the task does not have, such as induction hypotheses
        self.almost_sure_facts: dict[Proof, int] = {}  # with their generations
        self.conditions: dict[Term, Condition] = {}  # of the scopes, by their outcomes
        self.depths: dict[Term, int] = {}  # how many equations lead to an atom
        self.unfolded: set[Term] = set()  # atoms that come from definitions
        self.unfrozen: set[Term] = set()  # conditional expectations with a measurable subterm
        self.results: dict[tuple[object, ...], Proof | None] = {}
        self.is_thorough = False  # whether costly rules apply in the first round
        self.fact_count = 0  # of the facts that can change a failure in `results`

    def copy(self) -> _State:
        duplicate = object.__new__(_State)
        for name, value in vars(self).items():
            setattr(duplicate, name, value.copy() if isinstance(value, dict | set) else value)
        return duplicate

    def collect_schemas(self, branch: Branch) -> None:
        """Adds the schemas of the universal facts of `branch` that do not come from its task."""
        for fact in branch.universals:
            is_local = not fact.hypotheses <= self.task_formulas
            if is_local and fact not in self.local_facts and has_outcome(fact.conclusion):
                self.local_facts[fact] = None
                self.schemas = (*make_schemas(fact), *self.schemas)

    def take_universals(self, branch: Branch) -> None:
        """Withdraws from generic instantiation the facts that quantify over outcomes, or that only schemas can use."""
        for fact, generation in branch.universals.items():
            if _is_almost_sure(fact.conclusion) and not _is_structural(fact.conclusion):
                self.almost_sure_facts[fact] = generation
        branch.retain_universals(lambda formula: not _is_almost_sure(formula) and not _is_structural(formula))

    def get_knowledge(self, branch: Branch) -> Knowledge:
        fact_count = len(self.schemas) + sum(is_index_constraint(fact.conclusion) for fact in branch.literals)
        if fact_count != self.fact_count:
            self.fact_count, self.results = fact_count, {key: proof for key, proof in self.results.items() if proof}
        indices = frozenset(
            index for atom, generation in branch.atoms.items() if not generation for index in get_indices(atom)
        )
        prove_sign = partial(branch.theories.prove_sign, branch)
        return Knowledge(branch.context, branch.signs, prove_sign, self.schemas, self.results, goal_indices=indices)


def _has_schemas(formula: Term) -> bool:
    return has_outcome(formula) or (formula.op == "forall" and is_parameter_bound(formula))


def _get_conditions(branch: Branch) -> list[Condition]:
    """Returns the conditions of the relevant expectations of `branch`, those nearest to the goal first."""
    means = [atom for operator in EXPECTATIONS for atom in branch.get_relevant_atoms(operator) if atom.sort in SCALARS]
    if branch.scope_outcomes:
        means = [mean for mean in means if branch.scope_outcomes[-1] in mean.symbols]
    return list(dict.fromkeys(map(get_condition, branch.sort_by_generation(means))))[:MAX_CELLS]


def _is_conditioned_on(comparison: Term, partition: Term) -> bool:
    atoms = get_top_level_atoms(comparison)
    return any(atom.op == "conditional_expectation" and atom.args[0] is partition for atom in atoms)


def _is_worth_integrating(branch: Branch, cell: Cell, fact: Proof) -> bool:
    """Returns whether the mean of the comparison `fact` is likely to have an expectation of `branch`."""
    if _is_conditioned_on(fact.conclusion, cell.partition):
        return False
    if has_operator(fact.conclusion, "conditional_expectation", "sum"):
        return True
    means = get_atoms(expand_term(cell.make_mean(get_left_side(fact.conclusion))))
    return any(
        is_scalar_mean(mean) and branch.atoms.get(mean, branch.round_number) < branch.round_number for mean in means
    )


def _add_mean_of_fact(branch: Branch, cell: Cell, fact: Proof, generation: int) -> None:
    """Adds to `branch` the mean over `cell` of the comparison `fact` of this `generation`, after the tower rule.

    If it trades expectations of the goal for one other, that one counts as part of the goal, so its bounds are found.
    """
    mean = cell.integrate_fact(fact)
    if mean and mean.conclusion.args:
        mean = combine_with_equation(mean, rewrite_term(cell.knowledge, get_left_side(mean.conclusion), NESTING_RULES))
        generations = [
            branch.atoms.get(atom)
            for atom in dict.fromkeys(get_top_level_atoms(mean.conclusion))
            if is_scalar_mean(atom)
        ]
        if generations.count(0) == len(generations) - 1 > 0 and not branch.in_induction:
            branch.register_atoms(mean.conclusion, 0)
    branch.add_facts([mean], max(generation, 1))


def _prove_mean_sign(knowledge: Knowledge, mean: Term) -> Proof | None:
    """Returns the sign of `mean` from that of its integrand, or None."""
    cell = Cell.enter_condition(knowledge, get_condition(mean), mean)
    integrand = cell.get_integrand(mean)
    signs = knowledge.get_signs(integrand, cell.member)
    if len(polynomial := expand_term(integrand)) != 1 or not (sign := signs.get_monomial_sign(next(iter(polynomial)))):
        return None
    pointwise = signs.prove_literal("gt" if sign.strict else "ge", expand_term(integrand * sign.sign))
    return pointwise and cell.integrate_fact(pointwise)
