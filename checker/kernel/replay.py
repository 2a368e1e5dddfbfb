"""Accepts the derivations of obligations, in an order that excludes circular dependencies."""

from dataclasses import dataclass

from checker.kernel.errors import RuleError
from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.terms import Term


@dataclass(frozen=True)
class Derivation:
    """A `proof`, and in `uses` the facts that supply its hypotheses."""

    proof: Proof
    uses: tuple[Fact, ...]

    @property
    def dependencies(self) -> list[Obligation]:
        """The obligations that must be met before the facts in `uses` hold."""
        return list(dict.fromkeys(dependency for fact in self.uses for dependency in fact.dependencies))


def verify_derivation(obligation: Obligation, derivation: Derivation, goal: Term) -> None:
    """Raises `RuleError` unless `derivation` proves `goal` from facts that are in scope at `obligation`."""
    if derivation.proof.conclusion is not normalize_term(goal):
        raise RuleError("conclusion", normalize_term(goal), derivation.proof.conclusion)
    for fact in derivation.uses:
        if fact not in obligation.facts and fact not in obligation.lemmas:
            raise RuleError("scope", "a fact that is in scope", fact.formula)
    unsupplied = derivation.proof.hypotheses - {normalize_term(fact.formula) for fact in derivation.uses}
    if unsupplied:
        raise RuleError("hypotheses", "only hypotheses that a fact supplies", min(unsupplied, key=get_term_key))
    for binding in obligation.bindings if derivation.proof.fixed_symbols else ():
        if binding.existence and not derivation.proof.fixed_symbols.isdisjoint(binding.symbols):
            raise RuleError("null_set", "no symbol of an `obtain`", binding.symbols)
    if schemas := derivation.proof.schemas:
        lemmas = {normalize_term(fact.formula) for fact in derivation.uses if fact in obligation.lemmas}
        if not schemas <= lemmas:
            raise RuleError("spaces", "a formula that a lemma supplies", min(schemas - lemmas, key=get_term_key))


class ProofRegistry:
    """The obligations that are met. `certified` says of each whether it is independent of every oracle."""

    def __init__(self) -> None:
        self.certified: dict[Obligation, bool] = {}
        self._fixed_symbols: dict[Obligation, frozenset[Term]] = {}  # of its proof and of all its dependencies

    def generalizes_null_set(self, fact: Fact) -> bool:
        """Returns whether `fact` quantifies over a symbol that its proof fixes. No derivation may use such a fact."""
        fixed = [symbols for need in fact.dependencies if (symbols := self._fixed_symbols.get(need))]
        return any(not symbols.isdisjoint(binding.symbols) for symbols in fixed for binding in fact.bindings)

    def is_certified(self, derivation: Derivation) -> bool:
        """Returns whether `derivation` is independent of every oracle. Raises `RuleError` on an unmet dependency."""
        needs = derivation.dependencies
        for dependency in needs:
            if dependency not in self.certified:
                raise RuleError("dependencies", "only steps that are proved before this one", dependency.formula)
        for fact in filter(self.generalizes_null_set, derivation.uses):
            raise RuleError("null_set", "a fact that discards countably many null sets", fact.formula)
        return not derivation.proof.uses_oracle and all(self.certified[dependency] for dependency in needs)

    def accept_derivation(self, obligation: Obligation, derivation: Derivation) -> bool:
        """Records that `derivation` meets `obligation`, and returns whether it is certified. Raises `RuleError`."""
        verify_derivation(obligation, derivation, obligation.goal)
        self.certified[obligation] = self.is_certified(derivation)
        inherited = [self._fixed_symbols[dependency] for dependency in derivation.dependencies]
        self._fixed_symbols[obligation] = derivation.proof.fixed_symbols.union(*inherited)
        return self.certified[obligation]
