"""Proves that a value is the same at two outcomes, by congruence, definitions and induction over recurrences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.operators import BIG_OPERATORS, EXPECTATIONS
from checker.kernel.rules import Proof, assume_formula, instantiate_axiom
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, SCALARS, Arrow
from checker.kernel.terms import (
    TRUE,
    Term,
    abstract_symbols,
    make_op,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_conjuncts, get_head, get_operands
from checker.logic.traversal import replace_subterms
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    generalize_proof,
    prove_conjunction,
    prove_implication,
    refute_by_negation,
    refute_existential,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.theories.probability.equations import (
    Replacements,
    chain_equations,
    discharge_conjuncts,
    orient_equation,
    prove_converse_congruences,
    replace_equals,
    reverse_equation,
)
from checker.prove.theories.probability.inner_products import expose_binders
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.partitions import get_relations, prove_equivalence
from checker.prove.theories.probability.recurrences import find_recurrence, prove_by_recurrence
from checker.prove.theories.probability.schemas import (
    Binding,
    Schema,
    find_bindings,
    get_random_applications,
    get_random_symbols,
    make_schemas,
)
from checker.prove.theories.probability.tableau import Tableau, prove_by_cases

MAX_DEPTH = 24  # of nested uses of facts and definitions
MAX_INDUCTIONS = 3  # nested ones, for recurrences that depend on each other
_QUERY_WORK = 2
_CONGRUENCE_LEMMAS = frozendict(sum="equal_sums", prod="equal_products", greatest="equal_maxima")
_VECTOR_SUM_LEMMA = "equal_vector_sums"


@dataclass(frozen=True)
class OutcomePair:
    """The outcomes `anchor` and `member`, of which the normal `relations` are assumed."""

    knowledge: Knowledge
    anchor: Term
    member: Term
    relations: tuple[Term, ...]
    depth: int = 0
    inductions: int = 0

    def move_to_anchor(self, term: Term) -> Term:
        return substitute_symbols(term, {self.member: self.anchor})

    def prove_agreement(self, value: Term) -> Proof | None:
        """Returns the equation of the closed `value` with `move_to_anchor(value)`, or None."""
        if self.member not in value.symbols:
            return TRUE_PROOF
        if self.depth > MAX_DEPTH or not self.relations:
            return None
        return self.knowledge.get_cached((self.relations, self.member, value), partial(self._derive_agreement, value))

    def find_constants(self, term: Term) -> Replacements:
        """Returns the replacement of each outermost subterm of `term` that has the same value at the anchor."""
        replacements, visited, pending = {}, set(), [term]
        while pending:
            if (subterm := pending.pop()) in visited or self.member not in subterm.symbols:
                continue
            visited.add(subterm)
            if is_closed_value(subterm) and (equation := self.prove_agreement(subterm)):
                replacements[subterm] = (self.move_to_anchor(subterm), equation)
            elif (
                not subterm.loose and subterm.op in BIG_OPERATORS and (frozen := self._rewrite_terms(subterm, _freeze))
            ):
                replacements[subterm] = frozen
            else:
                pending += subterm.args
        return replacements

    def prove_relation(self, formula: Term) -> Proof | None:
        """Returns a proof of `formula`, which says that the two outcomes share a cell of some partition; or None."""
        if formula is TRUE or formula in self.relations:
            return TRUE_PROOF if formula is TRUE else assume_formula(formula)
        if formula.op == "and":
            proofs = {}
            for part in formula.args:
                if not (proof := self.prove_relation(part)):
                    return None
                proofs[part] = proof
            return prove_conjunction(formula, proofs)
        if formula.op == "eq":
            side = get_left_side(formula)
            equation = None if normalize_term(self.move_to_anchor(formula)) is not TRUE else self.prove_agreement(side)
            return equation if equation and equation.conclusion is formula else None
        if formula.op == "forall" and get_bound_sort(formula) == INT:
            return self._prove_for_each_index(formula)
        if formula.op == "or":
            return self._prove_equal_events(formula)
        if formula.op != "apply" or self.depth > MAX_DEPTH:
            return None
        instances = self._find_instances(formula)
        search = partial(next, (instance for instance in instances if instance.conclusion is formula), None)
        return self.knowledge.get_cached((self.relations, self.member, formula), search)

    def _prove_equal_events(self, formula: Term) -> Proof | None:
        """Returns a proof of `formula`, which says that an event at one outcome implies it at the other; or None."""
        replacements = self.find_constants(formula)
        if self.member in replace_subterms(formula, {old: new for old, (new, _) in replacements.items()}).symbols:
            return None
        congruences = prove_converse_congruences(formula, replacements)
        return Tableau(self.knowledge.context, lambda _: None).prove_goal(formula, congruences)

    def _prove_for_each_index(self, formula: Term) -> Proof | None:
        """Returns a proof of the `formula` that each member of a family agrees, or None."""
        index = self.knowledge.make_symbol(INT, formula, *self.relations)
        *guards, conclusion = get_operands(normalize_term(instantiate_binder(formula, index)), "or")
        premises = list(map(negate_formula, guards))
        proof = replace(self, knowledge=self.knowledge.add_facts(map(assume_formula, premises))).prove_relation(
            conclusion
        )
        general = proof and generalize_proof(index, prove_implication(premises, proof))
        return general if general and general.conclusion is formula else None

    def _derive_agreement(self, value: Term) -> Proof | None:
        self.knowledge.context.budget.spend(_QUERY_WORK)
        for instance in self._find_instances(value):
            if equation := orient_equation(instance, value, self.move_to_anchor(value)):
                return equation
        if value.op in BIG_OPERATORS and self.member in value.args[-1].symbols:
            moved = self._rewrite_terms(value, _move_constant)
            return moved and moved[1]
        if value.op == "if" and (equation := self._prove_by_events(value)):
            return equation
        exposed = expose_binders(value)
        replacements = {}
        for operand in find_closed_operands(exposed, self.member):
            if not (equation := self.prove_agreement(operand)):
                return None
            replacements[operand] = (self.move_to_anchor(operand), equation)
        if replacements:
            rest, equation = replace_equals(exposed, replacements)
            is_atom = rest.op in ("apply", *EXPECTATIONS)
            remaining = self.prove_agreement(rest) if is_atom or self.member not in rest.symbols else None
            total = remaining and chain_equations(equation, remaining)
        elif value.op == "conditional_expectation":
            total = self._prove_equal_means(value)
        else:
            total = self._prove_by_definition(value) if value.op == "apply" else None
        return total and orient_equation(total, value, self.move_to_anchor(value))

    def _find_instances(self, target: Term) -> Iterator[Proof]:
        """Yields the instances of relations and measurability facts whose conclusions may be about `target`."""
        symbols = get_random_symbols(target)
        local = [schema for relation in self.relations for schema in make_schemas(assume_formula(relation))]
        for schema in [*local, *filter(self._relates_outcomes, self.knowledge.schemas)]:
            if get_random_symbols(schema.conclusion) == symbols and _may_conclude(schema.conclusion, target):
                nested = replace(self, depth=self.depth + 1)
                for binding in self._find_bindings(schema, target):
                    if instance := schema.instantiate(binding, nested._refute_guard):
                        yield instance

    def _relates_outcomes(self, schema: Schema) -> bool:
        """Returns whether `schema` is about any two outcomes, or about these two, as an induction hypothesis is."""
        return len(schema.outcomes) == 2 or (not schema.outcomes and self.member in schema.conclusion.symbols)

    def _find_bindings(self, schema: Schema, target: Term) -> Iterator[Binding]:
        """Yields values for the variables of `schema` from `target`, and from the relations for those that remain."""
        outcomes = dict(zip(schema.outcomes, (self.anchor, self.member), strict=False))
        patterns, targets = get_random_applications(schema.conclusion), get_random_applications(target)
        guards = [pattern for guard in schema.guards for pattern in get_random_applications(guard)]
        known = [application for relation in self.relations for application in get_random_applications(relation)]
        for binding in find_bindings(patterns, targets, schema.variables, outcomes):
            yield from find_bindings(guards, known, schema.variables, binding)

    def _refute_guard(self, guard: Term) -> Proof | None:
        """Returns a refutation of `guard`, a range condition or the denial of a relation, or None."""
        if self.member not in guard.symbols or self.anchor not in guard.symbols:
            return self.knowledge.signs.refute_formula(guard)
        relation = self.prove_relation(negate_formula(guard))
        return relation and refute_by_negation(guard, relation)

    def _rewrite_terms(self, total: Term, rewrite: _TermRewrite) -> tuple[Term, Proof] | None:
        """Returns the big operator `total` after `rewrite` of its term at each index, and their equation; or None."""
        limits = total.args[:2]
        if any(self.member in limit.symbols for limit in limits):
            return None
        index, knowledge = self.knowledge.enter_range(*limits, total, *self.relations)
        term = normalize_term(instantiate_binder(total, index))
        if not (rewritten := rewrite(replace(self, knowledge=knowledge), term)):
            return None
        new_term, termwise = rewritten
        name = _CONGRUENCE_LEMMAS.get(total.op, "") if total.sort in SCALARS else _VECTOR_SUM_LEMMA
        result = make_op(total.op, *limits, abstract_symbols([index], new_term))
        equation = knowledge.apply_range_lemma(name, limits, index, termwise, term, new_term)
        equation = equation and orient_equation(equation, total, result)
        return (result, equation) if equation else None

    def _prove_by_events(self, conditional: Term) -> Proof | None:
        """Returns the agreement of `conditional`, if the relations say that the events of its test agree; or None."""
        events = [assume_formula(relation) for relation in self.relations if relation.op == "or"]
        moved = normalize_term(self.move_to_anchor(conditional))
        if not events or moved.op != "if":
            return None
        return prove_by_cases(self.knowledge.context, conditional, moved, [conditional, moved], events)

    def _prove_equal_means(self, mean: Term) -> Proof | None:
        """Returns the agreement of the conditional expectation `mean`, if its partition relates the outcomes."""
        partition, _, function = mean.args
        relation = self.prove_relation(normalize_term(partition(self.anchor, self.member)))
        if not relation or not (equivalence := prove_equivalence(self.knowledge, partition)):
            return None
        axiom = instantiate_axiom("expectation_measurable", [partition, self.anchor, self.member, function])
        return discharge_conjuncts(axiom, equivalence, relation)

    def _prove_by_definition(self, value: Term, allows_induction: bool = True) -> Proof | None:
        """Returns the agreement of the application `value` from that of a term that equals it, or None."""
        nested, is_defined = replace(self, depth=self.depth + 1), False
        at_anchor = dict(self.knowledge.find_definitions(normalize_term(self.move_to_anchor(value))))
        for definition, equation in self.knowledge.find_definitions(value) if at_anchor else ():
            is_defined = True
            other = at_anchor.get(normalize_term(self.move_to_anchor(definition)))
            if other and (agreement := nested.prove_agreement(definition)):
                return chain_equations(equation, agreement, reverse_equation(other))
        if is_defined or not allows_induction or self.inductions >= MAX_INDUCTIONS:
            return None
        if not (recurrence := find_recurrence(self.knowledge, value)):
            return None

        def prove_term(knowledge: Knowledge, term: Term) -> Proof | None:
            pair = replace(nested, knowledge=knowledge, inductions=self.inductions + 1)
            return pair._prove_by_definition(term, allows_induction=False)

        return prove_by_recurrence(self.knowledge, recurrence, self.move_to_anchor, prove_term, self.relations)


type _TermRewrite = Callable[[OutcomePair, Term], tuple[Term, Proof] | None]


def _move_constant(pair: OutcomePair, term: Term) -> tuple[Term, Proof] | None:
    equation = pair.prove_agreement(term)
    return (pair.move_to_anchor(term), equation) if equation else None


def _freeze(pair: OutcomePair, term: Term) -> tuple[Term, Proof] | None:
    constants = pair.find_constants(term)
    return replace_equals(term, constants) if constants else None


def _may_conclude(conclusion: Term, target: Term) -> bool:
    """Returns whether `conclusion` may be the relation `target`, or the agreement of the value `target`."""
    if target.sort == BOOL or conclusion.op != "eq":
        return get_head(conclusion) is get_head(target)
    atoms = [atom for monomial in expand_term(get_left_side(conclusion)) for atom in monomial]
    return target.op in ("add", "mul") or any(atom.op == target.op for atom in atoms)


def is_closed_value(term: Term) -> bool:
    """Returns whether `term` is a scalar, a vector or a matrix with no loose index."""
    return not term.loose and term.sort not in (BOOL, OUTCOME_SORT) and not isinstance(term.sort, Arrow)


def find_closed_operands(term: Term, symbol: Term, is_selected: Callable[[Term], bool] = is_closed_value) -> list[Term]:
    """Returns the outermost proper subterms of `term` that contain `symbol` and satisfy `is_selected`."""
    found, visited, pending = [], set(), list(term.args)
    while pending:
        if symbol in (subterm := pending.pop()).symbols and subterm not in visited:
            visited.add(subterm)
            if is_selected(subterm):
                found.append(subterm)
            else:
                pending += subterm.args
    return found


def refute_disagreement(knowledge: Knowledge, formula: Term) -> Proof | None:
    """Returns a refutation of `formula`, which denies that a value or a sigma-algebra is measurable; or None."""
    if formula.op != "exists" or get_bound_sort(formula) != OUTCOME_SORT:
        return knowledge.signs.refute_formula(formula)
    anchor = knowledge.make_symbol(OUTCOME_SORT, formula)
    rest = normalize_term(instantiate_binder(formula, anchor))
    if rest.op != "exists":
        return None
    member = knowledge.make_symbol(OUTCOME_SORT, formula, anchor)
    *relations, denial = get_conjuncts(normalize_term(instantiate_binder(rest, member)))
    if not (proof := OutcomePair(knowledge, anchor, member, tuple(relations)).prove_relation(negate_formula(denial))):
        return None
    return refute_existential(formula, anchor, refute_existential(rest, member, refute_by_negation(denial, proof)))


def prove_refinement(knowledge: Knowledge, fine: Term, coarse: Term) -> Proof | None:
    """Returns a proof that each cell of the partition `fine` lies in a cell of `coarse`, or None."""

    def derive_refinement() -> Proof | None:
        anchor = knowledge.make_symbol(OUTCOME_SORT, fine, coarse)
        member = knowledge.make_symbol(OUTCOME_SORT, fine, coarse, anchor)
        relations = get_relations(fine, anchor, member)
        proof = OutcomePair(knowledge, anchor, member, relations).prove_relation(normalize_term(coarse(anchor, member)))
        return proof and generalize_proof(anchor, generalize_proof(member, prove_implication(relations, proof)))

    return knowledge.get_cached(("refinement", fine, coarse), derive_refinement)
