"""The result of a repair search."""

from dataclasses import dataclass

from checker.kernel.terms import Term

DIFFERENCE = "the difference"  # the kind of a claim that states the left side minus the right side of an identity


@dataclass(frozen=True)
class Repair:
    """A `claim` close to a failed one, possibly under one more `assumption`. `kind` describes the change."""

    kind: str
    claim: Term
    assumption: Term | None = None
