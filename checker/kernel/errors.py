"""The exceptions of the kernel."""

import reprlib

# An actual value may come from a damaged certificate, so its text is escaped and bounded.
_VALUE_FORMATTER = reprlib.Repr(maxlevel=3, maxstring=80, maxother=200)


class KernelError(Exception):
    """A term, proof or statement that the kernel rejects."""


class RuleError(KernelError):
    """A value that violates the precondition of `rule`: an inference rule, axiom, operator or decoder.

    `expected` is a description or a term, and `actual` is the offending value. Both are formatted only on demand,
    because the prover catches and discards errors.
    """

    def __init__(self, rule: str, expected: object, actual: object) -> None:
        super().__init__(rule, expected, actual)
        self.rule = rule
        self.expected = expected
        self.actual = actual

    def __str__(self) -> str:
        expected = self.expected if isinstance(self.expected, str) else _VALUE_FORMATTER.repr(self.expected)
        return f"{self.rule}: expected {expected}, got {_VALUE_FORMATTER.repr(self.actual)}"


class SizeLimitError(KernelError):
    """A term, a number or a computation that exceeds one of the limits in docs/trust.md."""
