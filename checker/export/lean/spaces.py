"""Replaces the rule `spaces` by premises: a lemma at other spaces is its Lean theorem at other type arguments."""

from typing import NamedTuple

from checker.export.lean.errors import TranslationError
from checker.kernel.normal import normalize_term
from checker.kernel.replay import Derivation
from checker.kernel.rules import RULES, Proof, assume_formula
from checker.kernel.scopes import Fact, Obligation


class Premise(NamedTuple):
    """`fact`, with each space that is a key of `space_names` replaced by its value."""

    fact: Fact
    space_names: frozendict[str, str] = frozendict()


def extract_premises(step: Obligation, derivation: Derivation) -> tuple[Proof, list[Premise]]:
    """Returns a proof of the conclusion of `derivation` without the rule `spaces`, and the premises that it needs."""
    if not derivation.proof.schemas:
        return derivation.proof, list(map(Premise, derivation.uses))
    lemmas = {normalize_term(fact.formula): fact for fact in derivation.uses if fact in step.lemmas}
    instances: dict[Premise, None] = {}
    results: dict[Proof, Proof] = {}

    def rewrite_argument(argument: object) -> object:
        if isinstance(argument, tuple):
            return tuple(map(rewrite_argument, argument))
        return rewrite_proof(argument) if isinstance(argument, Proof) and argument.schemas else argument

    def rewrite_proof(proof: Proof) -> Proof:
        if proof not in results and proof.rule == "spaces":
            lemma, names = proof.arguments
            if lemma.conclusion not in lemmas:
                raise TranslationError("rule `spaces`: no lemma supplies its formula")
            instances[Premise(lemmas[lemma.conclusion], frozendict(names))] = None
            results[proof] = assume_formula(proof.conclusion)
        elif proof not in results:
            results[proof] = RULES[proof.rule](*map(rewrite_argument, proof.arguments))
        return results[proof]

    proof = rewrite_proof(derivation.proof)
    facts = [fact for fact in derivation.uses if normalize_term(fact.formula) in proof.hypotheses]
    return proof, [*map(Premise, facts), *instances]
