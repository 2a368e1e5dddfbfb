"""The trace of the proof search: DEBUG records on the logger `checker.prove`. docs/search.md explains them."""

import logging
from collections import Counter

from checker.kernel.errors import SizeLimitError
from checker.kernel.terms import Term
lazy from checker.syntax import show

LOGGER = logging.getLogger("checker.prove")
MAX_TERM_SIZE = 2000  # nodes of a printed term, counting a shared subterm at each occurrence
_INDENT = "  "


class Tracer:
    """Writes indented trace lines. It reads the logger's level once, and formats nothing when that is above DEBUG."""

    def __init__(self, depth: int = 0) -> None:
        self.enabled = LOGGER.isEnabledFor(logging.DEBUG)
        self._depth = depth
        self._fact_counts: Counter[str] = Counter()

    def log_line(self, template: str, *arguments: object) -> None:
        """Logs `template % arguments`. An argument that is a term is printed as a formula."""
        if self.enabled:
            values = [format_term(value) if isinstance(value, Term) else value for value in arguments]
            LOGGER.debug("%s%s", _INDENT * self._depth, template % tuple(values))

    def begin_section(self, template: str, *arguments: object) -> None:
        """Logs a line, and indents the following lines until `end_section`."""
        self.log_line(template, *arguments)
        self._depth += 1

    def end_section(self, outcome: str, work: float) -> None:
        """Logs the `outcome` of the current section and the `work` units that it spent."""
        self.log_line("%s (work %d)", outcome, work)
        self._depth -= 1

    def count_facts(self, theory_name: str, fact_count: int) -> None:
        """Records that the theory `theory_name` added `fact_count` facts to a branch."""
        self._fact_counts[theory_name] += fact_count

    def log_statistics(self) -> None:
        """Logs how many facts each theory has added, over all branches."""
        if counts := [f"{name} {count}" for name, count in self._fact_counts.most_common() if count]:
            self.log_line("facts added by theory: %s", ", ".join(counts))


def format_term(term: Term) -> str:
    """Returns `term` in ASCII notation, or a placeholder if it has more than MAX_TERM_SIZE nodes."""
    pending = [term]
    for _ in range(MAX_TERM_SIZE):
        pending += pending.pop().args
        if not pending:
            try:
                return show(term, "ascii")
            except SizeLimitError:  # tracing must not change the outcome of the search
                break
    return f"<{term.op} term, too large to print>"
