"""The search for models: counterexamples and examples. It is untrusted; `confirm_witness` checks each witness.

Each generator is deterministic, yields only confirmed witnesses, and ends when the work of its effort is spent. The
caller takes the first witness whose remaining formulas it can prove. Effort 0 takes milliseconds and imports no solver.

`templates` reduces constraints to scalar arithmetic, and `search` solves them. `runs` tests runs of an algorithm,
and `rates` builds the worst case of a first-order method.
"""

lazy from checker.refute.search.efforts import EFFORTS
lazy from checker.refute.search.queries import (
    find_completions,
    find_counterexamples,
    find_examples,
    find_near_miss,
    find_rate_counterexamples,
    find_undefined_witnesses,
)

__all__ = [
    "EFFORTS",
    "find_completions",
    "find_counterexamples",
    "find_examples",
    "find_near_miss",
    "find_rate_counterexamples",
    "find_undefined_witnesses",
]
