"""Citation of lemmas that are stated for spaces with a dimension."""

from functools import lru_cache

from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.sorts import INT, is_subsort
from checker.kernel.terms import Term
from checker.logic.destructors import get_bound_sort
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, split_conjunction
from checker.prove.core.signs import SignSolver
from checker.prove.core.spaces import collect_spaces
from checker.prove.quantifiers.dimensions import get_dimension_facts
from checker.prove.quantifiers.lemma_instantiation import get_leading_variables
from checker.theories.spaces import match_dimension_assumption

_CITATION_WORK = 12


@lru_cache(maxsize=256)
def _get_parameters(lemma: Fact) -> tuple[list[Term], dict[Term, str]]:
    """Returns the variables of `lemma`, and the space of each that is a dimension."""
    spaces = filter(None, (match_dimension_assumption(binding.formula) for binding in lemma.bindings))
    return get_leading_variables(lemma.formula, lemma), {space.dimension: space.name for space in spaces}


def cite_dimensional_lemma(context: ProverContext, signs: SignSolver, name: str, *values: Term) -> Proof | None:
    """Returns the lemma `name` with its variables, other than dimensions, at `values`.

    Returns None if it is not in scope, if a value or a space does not fit, or if `signs` does not prove a premise that
    precedes a variable.
    """
    if name not in context.lemmas:
        return None
    context.budget.spend(_CITATION_WORK)
    lemma = context.lemmas[name][-1]
    variables, dimensions = _get_parameters(lemma)
    assigned = dict(zip([variable for variable in variables if variable not in dimensions], values, strict=True))
    spaces = {
        stated: actual
        for variable, value in assigned.items()
        for stated, actual in zip(collect_spaces(variable.sort), collect_spaces(value.sort), strict=False)
    }
    facts = get_dimension_facts(context.task.facts)
    for variable, space in dimensions.items():
        if not (fact := facts.get(spaces[space])):
            return None
        assigned[variable] = fact.formula.args[0]
    proof = context.assume_lemma(lemma, tuple(pair for pair in spaces.items() if pair[0] != pair[1]))
    for value in map(assigned.__getitem__, variables):
        universal = discharge_premises(proof, signs.refute_formula)
        if not universal or universal.conclusion.op != "forall":
            return None
        if not is_subsort(value.sort, get_bound_sort(universal.conclusion)):
            return None
        proof = instantiate_cached(universal, value)
    return proof


def select_present_conjuncts(branch: Branch, lemma: Proof | None) -> list[Proof]:
    """Returns those conjuncts of the conclusion of `lemma` whose vector and matrix quantities `branch` already has."""
    conclusion = lemma and discharge_premises(lemma, branch.signs.refute_formula)
    return [
        part
        for part in (split_conjunction(conclusion) if conclusion else ())
        if all(atom in branch.atoms or _is_dimension_term(atom) for atom in get_top_level_atoms(part.conclusion))
    ]


def _is_dimension_term(atom: Term) -> bool:
    return all(symbol.sort == INT for symbol in atom.symbols)
