"""Escapes the user's text, so that a terminal, a CI runner or an XML parser does not interpret it."""

import re

# Control characters, line separators, bidirectional marks, surrogates, and the two noncharacters that XML forbids.
_CONTROL_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# A CI runner executes `::name` at the start of a log line, and `##[name]` anywhere in it.
_WORKFLOW_COMMAND = re.compile(r"^(\s*:):|(#)#(?=\w{0,8}\[)")


def escape_control_characters(text: str) -> str:
    """Returns `text` as one line, with an escape sequence such as `\\x1b` for each control character."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_log_line(text: str) -> str:
    """Returns `text` with control characters escaped, and with a space inside each CI workflow command prefix."""
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[1]} :" if match[1] else "# #", escape_control_characters(text))
