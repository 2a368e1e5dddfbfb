"""Builds the branch that an attempt starts from: the selected facts, the hints, and the goal as it is written."""

from collections.abc import Sequence
from functools import lru_cache

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.sorts import SCALARS, get_spaces, is_matrix, is_vector, make_vector_sort
from checker.kernel.terms import FALSE, Term, make_op, make_symbol, make_zero
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_bound_sort, split_implication
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import collect_written_terms, get_base
from checker.prove.core.branch import Branch
from checker.prove.core.context import Task, assume_cached, instantiate_cached
from checker.prove.core.derived_rules import generalize_proof, prove_square_nonnegative
from checker.prove.core.strategies import RECENT_FACTS
from checker.prove.core.tracing import Tracer
from checker.prove.quantifiers.chains import group_chain_links, prove_chain_conclusion
from checker.prove.quantifiers.hints import add_generalized_steps, add_uncited_lemmas, apply_hints
from checker.prove.quantifiers.lemma_instantiation import get_leading_variables
from checker.prove.quantifiers.premise_selection import DISTANT_GENERATION, Premises, select_premises

_LATEST_FACT_COUNT = 3  # whose written squares are added when no fact is hinted
_MAX_SQUARES_PER_FACT = 4
_GRAM_VECTOR_NAME = "#gram"


def initialize_branch(branch: Branch, proved_conjuncts: Sequence[Term]) -> dict[Term, Fact]:
    """Gives the empty `branch` the facts and lemmas of its task. Returns the fact behind each assumed formula.

    `proved_conjuncts` are earlier conjuncts of the same goal.
    """
    context, task, strategy = branch.context, branch.context.task, branch.strategy
    cited, facts = task.hinted_facts, task.facts
    if strategy.cited_steps_only:
        facts = tuple(fact for fact in facts if fact.kind != "step" or fact in cited)
    premises, sources = select_premises(task.formula, facts, cited, strategy.fact_count) if facts else ([], {})
    hinted = {formula: fact for formula, fact in sources.items() if fact in cited}
    context.mark_hinted(hinted)
    context.record_chains(group_chain_links(sources.values()))
    if strategy.column_limit:
        premises = _add_chain_conclusions(premises, context.chains, strategy.fact_count <= RECENT_FACTS)
    else:
        branch.restrict_to_signs()
    _record_goal_text(branch, task)
    premises += [(_drop_unused_variables(assume_cached(formula)), 1) for formula in proved_conjuncts]
    if context.tracer.enabled:
        _log_premises(context.tracer, premises, sources)
    _add_premises(branch, premises)
    if not task.is_side_condition and not strategy.rate_only:
        has_latest = strategy.fact_count >= RECENT_FACTS and not strategy.cited_steps_only
        written = hinted.values() or (task.facts[-_LATEST_FACT_COUNT:] if has_latest else ())
        branch.add_facts([square for fact in written for square in _prove_written_squares(fact.formula)], 1)
    apply_hints(branch, sources)
    if not task.is_side_condition and (strategy.speculative_instances or strategy.induction_only):
        add_generalized_steps(branch, sources)
    if not task.is_side_condition and strategy.speculative_instances:
        add_uncited_lemmas(branch, sources)
    return sources


def _drop_unused_variables(fact: Proof) -> Proof:
    """Returns `fact` without its leading vector variables if it does not use them, as a side condition may not."""
    while (formula := fact.conclusion).op == "forall" and is_vector(sort := get_bound_sort(formula)):
        if get_body(formula).loose:
            break
        fact = instantiate_cached(fact, make_zero(sort))
    return fact


def _add_premises(branch: Branch, premises: Premises) -> None:
    """Adds `premises` to `branch`. Distant ones are deferred to the second round, if the strategy has one."""
    task = branch.context.task
    # To show that the assumptions are inconsistent, every one of them counts as part of the goal.
    has_no_goal = task.goal is FALSE and all(fact.kind != "hypothesis" for fact in task.facts)
    for fact, generation in premises:
        if has_no_goal:
            branch.add_fact(fact, 0)
        elif generation == DISTANT_GENERATION and branch.strategy.round_count >= DISTANT_GENERATION:
            branch.defer_fact(fact)
        else:
            branch.add_fact(fact, min(generation, 1))


def _log_premises(tracer: Tracer, premises: Premises, sources: dict[Term, Fact]) -> None:
    """Logs each of `premises` with its generation, and with the labels or lines of the facts that it comes from."""
    for premise, generation in premises:
        origins = [sources[formula].origin for formula in premise.hypotheses if formula in sources]
        names = sorted({origin.label or f"line {origin.line}" for origin in origins}) or ["earlier conjunct"]
        tracer.log_line("fact [%s], generation %d: %s", ", ".join(names), generation, premise.conclusion)


def _add_chain_conclusions(premises: Premises, chains: dict[Proof, list[Proof]], omits_links: bool) -> Premises:
    """Returns `premises` with the conclusion of each of their `chains`.

    An uncited link without a quantifier becomes distant, unless it is the latest fact. The other links are left out if
    `omits_links` is set.
    """
    generations: dict[Proof, int] = {}
    latest = next((fact for fact, generation in premises if generation), None)
    for fact, generation in premises:
        conclusion = prove_chain_conclusion(tuple(chains[fact])) if len(chains.get(fact, ())) > 1 else None
        if not conclusion:
            generations[fact] = generation
            continue
        generations[conclusion] = min(generation, generations.get(conclusion, generation))
        if generation and fact.conclusion.op != "forall":
            generations[fact] = generation if fact is latest else DISTANT_GENERATION
        elif not omits_links:
            generations[fact] = generation
    return list(generations.items())


def _record_goal_text(branch: Branch, task: Task) -> None:
    """Gives `branch` the written terms of the goal, and its binders if their names are fresh."""
    binders, body = _open_leading_binders(task.formula)
    used_names = task.formula.symbols.union(*(fact.formula.symbols for fact in task.facts)) if binders else frozenset()
    if (
        normalize_term(task.formula) is not task.goal
        or not used_names.isdisjoint(binders)
        or len(set(binders)) < len(binders)
    ):
        binders, body = [], task.formula
    branch.set_goal_text(binders, collect_written_terms(body))


@lru_cache(maxsize=4096)
def _prove_written_squares(formula: Term) -> list[Proof]:
    """Returns ‖v‖² >= 0 for the compound vectors v that the written `formula` squares. Its normal form hides them."""
    binders, body = _open_leading_binders(formula)
    squared = [
        get_base(term) if term.op == "pow" else term
        for term in collect_written_terms(body)
        if term.op in ("pow", "inner")
    ]
    vectors = [
        vector
        for term in squared
        if term.op in ("norm", "inner")
        for vector in term.args
        if len(expand_term(vector)) > 1
    ]
    vectors += [term for term in squared if _is_coordinate_difference(term)]
    images = [_make_gram_image(term) for term in collect_written_terms(body) if term.op == "mul"]
    vectors += [image for image in images if image and len(expand_term(image)) > 1]
    squares = []
    for vector in vectors[:_MAX_SQUARES_PER_FACT]:
        square = prove_square_nonnegative(vector)
        for binder in reversed([*binders, *(symbol for symbol in vector.symbols if symbol.name == _GRAM_VECTOR_NAME)]):
            if binder in vector.symbols:
                square = generalize_proof(binder, square)
        squares.append(square)
    return squares


def _make_gram_image(product: Term) -> Term | None:
    """Returns M v, for a new symbol v, if the written `product` is Mᵀ M in a named space; otherwise None."""
    left, right = product.args[0], product.args[-1]
    if len(product.args) != 2 or not (is_matrix(left.sort) and is_matrix(right.sort)):
        return None
    domain = get_spaces(right.sort)[1]
    is_gram = domain and normalize_term(make_op("transpose", left)) is normalize_term(right)
    return right * make_symbol(_GRAM_VECTOR_NAME, make_vector_sort(domain)) if is_gram else None


def _is_coordinate_difference(term: Term) -> bool:
    return term.op == "add" and has_operator(term, "basis") and term.sort in SCALARS


def _open_leading_binders(formula: Term) -> tuple[list[Term], Term]:
    """Returns the leading universal variables of the written `formula` as symbols, and its body at those."""
    binders = get_leading_variables(formula)
    for binder in binders:
        formula = instantiate_binder(split_implication(formula)[1], binder)
    return binders, formula
