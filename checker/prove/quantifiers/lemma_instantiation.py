"""Instances of earlier theorems. Their variables get values from hints, by matching, or from symbols of their name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice, product

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.sorts import INT, REAL, is_subsort, is_vector
from checker.kernel.terms import ONE, Term, iter_subterms, make_symbol, substitute_spaces
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import (
    get_bound_sort,
    get_conjuncts,
    get_disjuncts,
    is_redex,
    match_quantifier,
    split_implication,
)
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import collect_atoms, get_indices
from checker.prove.core.context import ProverContext, assume_cached, instantiate_cached
from checker.prove.core.derived_rules import assume_premises, discharge_hypotheses, generalize_proof, prove_implication
from checker.prove.core.formulas import INEQUALITIES
from checker.prove.core.spaces import SpaceNames, collect_spaces
from checker.prove.quantifiers.dimensions import get_dimension_facts
from checker.prove.quantifiers.matching import Substitution, match_pattern
from checker.theories.companions import match_companion_name
from checker.theories.names import strip_suffix
from checker.theories.probability import match_almost_sure
from checker.theories.spaces import match_dimension_assumption

MAX_INSTANCES = 6  # of one lemma

_MAX_SPACE_CHOICES = 27
_MAX_PATTERNS = 14  # subterms of a lemma that are matched
_MAX_MATCHES_PER_PATTERN = 3
_MAX_SUBSTITUTIONS = 60  # enumerated before the best are chosen
_MAX_BEST_SUBSTITUTIONS = 4
_MAX_COMPLETIONS = 3  # of one substitution
_MAX_SYMBOLS_PER_VARIABLE = 3
_MIN_RELATIVE_SCORE = 0.7  # of the best score
_MIN_STRICT_SCORE = 4
_SHALLOW_PATTERN_OPERATORS = ("apply", "inner", "exp", "log", "sqrt", "norm")  # distinctive even at depth 1


def get_leading_variables(formula: Term, lemma: Fact | None = None) -> list[Term]:
    """Returns a symbol for each leading `forall` of the written `formula`, skipping premises.

    With `lemma`, stops at the first variable that the lemma does not declare with `let`.
    """
    variables = []
    declared = {name for binding in lemma.bindings for name in binding.symbols} if lemma else None
    while (quantifier := match_quantifier(split_implication(formula)[1])) and quantifier.operator == "forall":
        variable = make_symbol(quantifier.name or "#unnamed", quantifier.sort)
        if declared is not None and variable not in declared:
            break
        variables.append(variable)
        formula = quantifier.body
    return variables


def _specialize_fact(fact: Proof, values: Sequence[Term]) -> tuple[list[Term], Proof]:
    """Instantiates the leading variables of `fact` at `values`, up to the first value of the wrong sort.

    Returns the premises that precede those variables, and the instance, which has them as hypotheses.
    """
    premises: list[Term] = []
    for value in values:
        *guards, last = get_disjuncts(fact.conclusion)
        if last.op != "forall" or not is_subsort(value.sort, get_bound_sort(last)):
            break
        premises += map(negate_formula, guards)
        fact = instantiate_cached(assume_premises(fact, guards), value)
    return premises, fact


def instantiate_fact(fact: Proof, values: Sequence[Term]) -> Proof:
    """Returns `fact` with its leading variables at `values`, also where premises precede them."""
    premises, instance = _specialize_fact(fact, values)
    return prove_implication(premises, instance) if premises else instance


def instantiate_by_name(fact: Proof, formula: Term, values: Mapping[str, Term], context: ProverContext) -> Proof:
    """Returns `fact`, written as `formula`, with the variables named in `values` instantiated and the others kept."""
    variables = get_leading_variables(formula)
    while variables and strip_suffix(variables[-1].name) not in values:
        variables.pop()
    fresh = {
        variable: context.make_fresh_symbol("v", variable.sort)
        for variable in variables
        if strip_suffix(variable.name) not in values
    }
    proof = instantiate_fact(
        fact, [fresh.get(variable) or values[strip_suffix(variable.name)] for variable in variables]
    )
    for name in reversed(fresh.values()):
        proof = generalize_proof(name, proof)
    return proof


def find_lemma_instances(
    lemma: Fact,
    hint_values: Mapping[str, Term],
    goal_terms: Sequence[Term],
    fact_terms: Sequence[Term],
    context: ProverContext,
    strict: bool = False,
) -> list[Proof]:
    """Returns instances of `lemma` whose conclusion matches `goal_terms` and whose premises match `fact_terms`.

    `hint_values` fixes variables by name. With `strict`, a weak match gives no instance. The lemma is tried in each
    choice of the spaces of those terms, and the best matches are kept.
    """
    candidates = []
    for spaces in _enumerate_spaces(lemma, [*hint_values.values(), *goal_terms], fact_terms):
        renamed = rename_lemma_spaces(lemma, spaces)
        variables = get_leading_variables(renamed.formula, renamed)
        fixed = {
            variable: value
            for variable in variables
            if (value := hint_values.get(strip_suffix(variable.name))) and is_subsort(value.sort, variable.sort)
        }
        for values in _match_dimensions(renamed, fixed, frozenset(variables), context):
            score, completions = _find_lemma_values(renamed, values, goal_terms, fact_terms, context, strict)
            candidates += [((len(fixed), score), spaces, completion) for completion in completions]
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    best_count, best_score = candidates[0][0] if candidates else (0, 0)
    return [
        instantiate_fact(context.assume_lemma(lemma, spaces), completion)
        for (fixed_count, score), spaces, completion in candidates[:MAX_INSTANCES]
        if fixed_count == best_count and score >= best_score * _MIN_RELATIVE_SCORE
    ]


def _list_spaces(terms: Iterable[Term]) -> list[str]:
    sorts = dict.fromkeys(term.sort for term in terms)
    return list(dict.fromkeys(space for sort in sorts for space in collect_spaces(sort)))


@lru_cache(maxsize=4096)
def _get_lemma_spaces(lemma: Fact) -> list[str]:
    """Returns the spaces that `lemma` may be renamed in: none, if it has a free symbol."""
    return [] if lemma.formula.symbols else _list_spaces(iter_subterms(lemma.formula))


def _enumerate_spaces(lemma: Fact, goal_terms: Sequence[Term], fact_terms: Sequence[Term]) -> Iterator[SpaceNames]:
    """Yields renamings of the spaces of `lemma` to those of `goal_terms` and `fact_terms`."""
    stated = _get_lemma_spaces(lemma)
    available = _list_spaces([*goal_terms, *fact_terms]) if stated else []
    for choice in islice(product(available, repeat=len(stated)) if available else [stated], _MAX_SPACE_CHOICES):
        yield tuple((old, new) for old, new in zip(stated, choice, strict=True) if old != new)


@lru_cache(maxsize=4096)
def rename_lemma_spaces(lemma: Fact, spaces: SpaceNames) -> Fact:
    """Returns a copy of `lemma` with its `spaces` renamed. It serves for matching only, and is in no scope."""
    if not spaces:
        return lemma
    rename = partial(substitute_spaces, names=frozendict(spaces))
    bindings = tuple(
        replace(binding, symbols=tuple(map(rename, binding.symbols)), formula=rename(binding.formula))
        for binding in lemma.bindings
    )
    return replace(lemma, local_formula=rename(lemma.local_formula), bindings=bindings)


def _match_dimensions(
    lemma: Fact, values: Substitution, variables: frozenset[Term], context: ProverContext
) -> Iterator[Substitution]:
    """Yields `values`, extended so that each space of `lemma` has its dimension in the task, if that is possible."""
    dimension_facts = get_dimension_facts(context.task.facts)
    for binding in lemma.bindings:
        if space := match_dimension_assumption(binding.formula):
            fact = dimension_facts.get(space.name)
            matched = next(match_pattern(binding.formula, fact.formula, values, variables), None) if fact else None
            if matched is None:
                return
            values = matched
    yield values


def _find_lemma_values(
    lemma: Fact,
    fixed: Substitution,
    goal_terms: Sequence[Term],
    fact_terms: Sequence[Term],
    context: ProverContext,
    strict: bool,
) -> tuple[int, list[tuple[Term, ...]]]:
    """Returns the best score of a match of `lemma` that extends `fixed`, and the values of its best instances."""
    variables = get_leading_variables(lemma.formula, lemma)
    variable_set = frozenset(variables)
    symbols = [term for term in dict.fromkeys([*goal_terms, *fact_terms]) if term.op == "symbol"]
    premises = [binding.formula for binding in lemma.bindings]
    problems = [(pattern, goal_terms) for pattern in _collect_patterns([_get_conclusion(lemma)], variable_set)]
    problems += [(pattern, fact_terms) for pattern in _collect_patterns(premises, variable_set)]
    matches = islice(_match_patterns(problems[:_MAX_PATTERNS], fixed, variable_set, context), _MAX_SUBSTITUTIONS)
    scored = sorted(matches, key=lambda match: -match[0])
    best_score, _ = scored[0]
    substitutions = [
        values
        for score, values in scored
        if score >= best_score * _MIN_RELATIVE_SCORE and (score >= _MIN_STRICT_SCORE or not strict)
    ][:_MAX_BEST_SUBSTITUTIONS]
    by_name = {variable: variable for variable in variables if variable in symbols} | fixed
    if len(by_name) == len(variables) or not (strict or substitutions):
        substitutions.insert(0, by_name)
    completions = dict.fromkeys(
        completion
        for values in substitutions
        for completion in islice(_complete_substitution(variables, values, symbols), _MAX_COMPLETIONS)
    )
    return best_score, list(islice(completions, MAX_INSTANCES))


def find_fact_instances(fact: Fact, goal_terms: Sequence[Term], context: ProverContext) -> list[Proof]:
    """Returns the instances of `fact`, and of its chain, that best match `goal_terms` as written.

    This is for a variable that the normal form multiplies out, which leaves no trigger: a real, or one vector that is
    added to another in the argument of a definition.
    """
    variables, body = get_leading_variables(fact.formula), fact.formula
    variable_set = frozenset(variables)
    has_real = any(variable.sort == REAL for variable in variables)
    is_shifted = fact.origin.label and _is_shifted_argument(variables, body)
    if not (has_real or is_shifted) or not variable_set.isdisjoint(body.symbols):
        return []
    for variable in variables:
        body = instantiate_binder(split_implication(body)[1], variable)
    patterns = _collect_patterns([split_implication(body)[1]], variable_set)[:_MAX_PATTERNS]
    matches = _match_patterns([(pattern, goal_terms) for pattern in patterns], {}, variable_set, context)
    scored = [match for match in islice(matches, _MAX_SUBSTITUTIONS) if match[1].keys() == variable_set]
    scored.sort(key=lambda match: -match[0])
    best = dict.fromkeys(
        tuple(values[variable] for variable in variables)
        for score, values in scored
        if score >= max(_MIN_STRICT_SCORE, scored[0][0] * _MIN_RELATIVE_SCORE)
    )
    links = [fact] if has_real else [link for link in context.task.facts if link.origin.label == fact.origin.label]
    return [
        instantiate_fact(assume_cached(link.formula), values)
        for values in islice(best, _MAX_BEST_SUBSTITUTIONS)
        for link in links
    ]


def _is_shifted_argument(variables: list[Term], formula: Term) -> bool:
    """Returns whether `variables` is one vector, which `formula` adds to another in the argument of a definition."""
    return [is_vector(variable.sort) for variable in variables] == [True] and any(
        argument.op == "add" and argument.loose and argument.sort == variables[0].sort
        for term in filter(is_redex, iter_subterms(formula))
        for argument in term.args[1:]
    )


def has_matching_side(lemma: Fact, terms: Sequence[Term]) -> bool:
    """Returns whether a side with exp or log of the inequality that `lemma` concludes matches one of `terms`."""
    variables = frozenset(get_leading_variables(lemma.formula, lemma))
    return any(
        any(True for _ in match_pattern(side, term, {}, variables))
        for side in _get_conclusion(lemma).args
        if has_operator(side, "exp", "log")
        for term in terms
        if term.op == side.op
    )


def _get_conclusion(lemma: Fact) -> Term:
    """Returns the written conclusion of `lemma`. One about random values is opened at the outcome that goals use."""
    return match_almost_sure(lemma.local_formula) or lemma.local_formula


def _complete_substitution(
    variables: list[Term], values: Substitution, symbols: list[Term]
) -> Iterator[tuple[Term, ...]]:
    """Yields values for all `variables`. Those that are not in `values` are taken from `symbols`."""

    def find_values(variable: Term) -> list[Term]:
        if variable in values:
            return [values[variable]]
        if companion := match_companion_name(variable.name):  # grad f follows f, and proj C follows C
            for owner, value in values.items():
                if owner.name == companion.owner_name and value.op == "symbol":
                    return [name for name in symbols if name.name == companion.replace_owner(value.name)]
        fitting = [name for name in symbols if is_subsort(name.sort, variable.sort)]
        fitting.sort(key=lambda name: (strip_suffix(name.name) != strip_suffix(variable.name), name in values.values()))
        fitting = fitting[:_MAX_SYMBOLS_PER_VARIABLE]
        return [*fitting, ONE] if variable.sort == REAL else fitting

    return product(*map(find_values, variables))


def _collect_patterns(formulas: list[Term], variables: frozenset[Term]) -> list[Term]:
    """Returns the closed compound subterms of `formulas` that contain one of `variables`, deepest first."""
    patterns = [
        term
        for term in iter_subterms(*formulas)
        if term.args and not term.loose and term.op != "lambda" and term.symbols & variables
        if term.depth > 1 or term.op in _SHALLOW_PATTERN_OPERATORS
    ]
    return sorted(patterns, key=lambda pattern: -pattern.depth)


def _match_patterns(
    problems: list[tuple[Term, Sequence[Term]]],
    values: Substitution,
    variables: frozenset[Term],
    context: ProverContext,
) -> Iterator[tuple[int, Substitution]]:
    """Yields at least one extension of `values`, each with a score: the total depth of the patterns that it matches.

    `problems` pairs each pattern with the terms that it may match. A pattern that matches none is skipped.
    """
    if not problems:
        yield 0, values
        return
    (pattern, targets), *others = problems
    context.budget.spend(1)
    matches = (
        match for term in targets if term.op == pattern.op for match in match_pattern(pattern, term, values, variables)
    )
    extensions = list(islice(matches, _MAX_MATCHES_PER_PATTERN))
    if not extensions:
        yield from _match_patterns(others, values, variables, context)
    is_determined = pattern.symbols & variables <= values.keys()
    for extension in extensions[:1] if is_determined else extensions:
        for score, final in _match_patterns(others, extension, variables, context):
            yield score + pattern.depth, final


def generalize_over_rounds(
    step: Fact, chain: Sequence[Fact], assumptions: Mapping[Term, Proof], context: ProverContext
) -> list[Proof]:
    """Returns `step` for all values of each declared integer that counts rounds, within the bounds on that integer.

    An integer counts rounds if two assumptions bound it, or if `chain`, the links of the step, has it in two indices.
    The premises of the step that are in `assumptions` are discharged.
    """
    variables, generalized = get_leading_variables(step.formula, step), []
    for counter in [
        variable for variable in variables if variable.sort == INT and variable in step.local_formula.symbols
    ]:
        conditions = [part for binding in step.bindings for part in get_conjuncts(normalize_term(binding.formula))]
        constraints = [condition for condition in conditions if counter in condition.symbols]
        atoms = [atom for link in chain for atom in collect_atoms(normalize_term(link.local_formula))]
        indices = {index for atom in atoms for index in get_indices(atom) if counter in index.symbols}
        if (len(constraints) < 2 and len(indices) < 2) or any(part.op not in INEQUALITIES for part in constraints):
            continue
        index = context.make_fresh_symbol("k", INT)
        values = [index if variable is counter else variable for variable in variables]
        premises, fact = _specialize_fact(context.assume_lemma(step), values)
        *guards, _ = get_disjuncts(fact.conclusion)
        premises = list(dict.fromkeys([*premises, *map(negate_formula, guards)]))
        proved = [assumptions[premise] for premise in premises if premise in assumptions]
        fact = discharge_hypotheses(proved, assume_premises(fact, guards))
        unproved = [premise for premise in premises if premise not in assumptions]
        generalized.append(generalize_proof(index, prove_implication(unproved, fact)))
    return generalized
