"""The work budget of a search. It counts work, not time, so results do not depend on the load of the machine."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class BudgetExhausted(Exception):
    """`WorkBudget.spend` was asked for more work than remained."""


class WorkBudget:
    """An amount of work, in a unit that the caller chooses. `remaining` is negative after an overdraft.

    A search that unwinds with an exception calls `spend`; one that polls calls `charge`.
    """

    def __init__(self, limit: float) -> None:
        self.remaining = limit
        self.spent: float = 0
        self._charged_keys: set[Hashable] = set()

    @property
    def is_exhausted(self) -> bool:
        return self.remaining <= 0

    def charge(self, amount: float) -> bool:
        """Deduct `amount`, and return whether any work remains."""
        self.remaining -= amount
        self.spent += amount
        return self.remaining > 0

    def spend(self, amount: float) -> None:
        """Deduct `amount`, and raise `BudgetExhausted` if less than that remained."""
        self.remaining -= amount
        self.spent += amount
        if self.remaining < 0:
            raise BudgetExhausted

    def charge_once(self, key: Hashable, amount: float) -> None:
        """Deduct `amount` on the first call with `key`, so that a memoised result costs the same on a cache hit."""
        if key not in self._charged_keys:
            self._charged_keys.add(key)
            self.charge(amount)

    @contextmanager
    def limit_to_share(self, share: float) -> Iterator[None]:
        """Limit the block to the fraction `share` of the remaining work, and restore the rest after it."""
        reserve = int(self.remaining * (1 - share))
        self.remaining -= reserve
        try:
            yield
        finally:
            self.remaining += reserve
