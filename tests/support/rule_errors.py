"""The assertion of the kernel's table-driven reject tests."""

import pytest

from checker.kernel.errors import RuleError


def assert_rule_error(action, rule, expected, actual):
    """Asserts that `action()` raises the `RuleError` of `rule` for `actual`.

    `expected` is the expected term, or a substring of the description of the expected value.
    """
    with pytest.raises(RuleError) as caught:
        action()
    error = caught.value
    assert (error.rule, error.actual) == (rule, actual)
    if isinstance(expected, str):
        assert expected in error.expected
    else:
        assert error.expected is expected
