"""Proves the side conditions of consecutive assumptions. Each proof may use the others, but never cyclically."""

from checker.certificate.evidence import ASSUMPTION_KINDS, GOAL
from checker.driver.event_loop import Future
from checker.driver.scheduling.obligation_search import CACHE_LOOKUP, ObligationSearch, ReplayedProof
from checker.driver.scheduling.run_context import RunContext
from checker.kernel.scopes import Obligation

GROUP_EFFORTS = (CACHE_LOOKUP, 0, 1)


class AssumptionGroup:
    """The side conditions of `assumption`, and of the assumptions that have the same facts in scope.

    They are proved in rounds, each from the members that earlier rounds proved. The `proofs` of the remaining members
    resolve to None, and their `searches` can continue with the earlier members as facts.
    """

    def __init__(self, context: RunContext, assumption: Obligation) -> None:
        members = [
            need
            for fact in assumption.facts
            if fact.kind in ASSUMPTION_KINDS
            for need in fact.dependencies
            if need.facts is assumption.facts
        ]
        self.searches = {member: ObligationSearch(context, member, "side conditions") for member in members}
        self.proofs: dict[Obligation, Future[ReplayedProof | None]] = {member: Future() for member in members}
        self._loop = context.loop
        self._fact_indices = {need: index for index, fact in enumerate(assumption.facts) for need in fact.dependencies}
        self._loop.create_task(self._prove_members())

    async def _prove_members(self) -> None:
        """Resolves every future in `proofs`. At each effort, rounds repeat until one proves nothing."""
        unproved = list(self.searches)
        if len(unproved) > 1:
            for effort in GROUP_EFFORTS:
                while unproved and len(remaining := await self._run_round(unproved, effort)) < len(unproved):
                    unproved = remaining
        for position, member in enumerate(unproved):
            self.searches[member].withheld = frozenset(self._fact_indices[later] for later in unproved[position:])
            self.proofs[member].set_result(None)

    async def _run_round(self, unproved: list[Obligation], effort: int) -> list[Obligation]:
        """Attempts each of `unproved` at `effort`, without using any of them, and returns those that fail."""
        withheld = frozenset(self._fact_indices[member] for member in unproved)
        attempts = []
        for member in unproved:
            self.searches[member].withheld = withheld
            attempts.append(self._loop.create_task(self.searches[member].find_proof(GOAL, effort)))
        for member, attempt in zip(unproved, attempts, strict=True):
            if proof := await attempt:
                self.proofs[member].set_result(proof)
        return [member for member in unproved if not self.proofs[member].is_done]
