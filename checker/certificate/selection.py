"""The statements of a module, the limit on their number, and the obligations that `--only` patterns select."""

from collections.abc import Iterator, Sequence

from checker.kernel.scopes import Obligation
from checker.kernel.statements import Block, Claim, Module, Statement, Theorem

MAX_STATEMENTS_IN_SCOPE = 12_000
SCOPE_OVERFLOW_MESSAGE = f"more than {MAX_STATEMENTS_IN_SCOPE:,} statements are in scope; split the theorem or the file"


def iterate_statements(body: Sequence[Statement]) -> Iterator[Statement]:
    """Yields the statements of `body` in source order, including those inside blocks and theorems."""
    for statement in body:
        yield statement
        if isinstance(statement, Block | Theorem):
            yield from iterate_statements(statement.body)


def find_scope_overflow(module: Module) -> Statement | None:
    """Returns the first statement of `module` that has too many others in scope, or None.

    Each obligation lists the facts in its scope, so the cost of generating obligations is quadratic.
    """
    outer_count = 0
    for top_level in module.body:
        nested = list(iterate_statements([top_level]))
        if outer_count + len(nested) > MAX_STATEMENTS_IN_SCOPE:
            return nested[MAX_STATEMENTS_IN_SCOPE - outer_count]
        if isinstance(top_level, Theorem):
            outer_count += sum(isinstance(statement, Claim) and statement.shown for statement in nested)
        else:
            outer_count += len(nested)
    return None


def matches_pattern(pattern: str, theorem: str, label: str) -> bool:
    """Returns whether `pattern`, which is THEOREM or THEOREM:LABEL, selects the step `label` of `theorem`.

    The parentheses of a label are optional, since a shell needs them quoted.
    """
    if pattern == theorem:
        return True
    pattern_theorem, colon, pattern_label = pattern.partition(":")
    return bool(colon) and pattern_theorem == theorem and pattern_label.strip("()") == label.strip("()")


def is_selected(obligation: Obligation, patterns: Sequence[str]) -> bool:
    """Returns whether `patterns` is empty, or one of them selects `obligation`."""
    theorem, label = obligation.theorem, obligation.origin.label
    return not patterns or any(matches_pattern(pattern, theorem, label) for pattern in patterns)
