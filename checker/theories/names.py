"""Symbol names. User input can contain neither `#` nor a space in a name, so generated names cannot collide with it.

A name that shadows another has a suffix, as in `k#2`. An internal name starts with `#`, as in `#outcome`.
"""

_MARKER = "#"


def strip_suffix(name: str) -> str:
    """Return `name` without its suffix. The leading `#` of an internal name stays."""
    return name[0] + name[1:].partition(_MARKER)[0]


def add_suffix(name: str, suffix: int | str) -> str:
    """Return a name that prints as `name`, and is distinguished from it by `suffix`."""
    return f"{name}{_MARKER}{suffix}"


def has_suffix(name: str) -> bool:
    """Return whether `name` has a suffix."""
    return _MARKER in name[1:]


def is_internal_name(name: str) -> bool:
    """Return whether `name` has no counterpart in the source text."""
    return name.startswith(_MARKER)


def get_base_name(name: str) -> str:
    """Return `name` without its suffix, and without the leading `#` of an internal name."""
    return strip_suffix(name).lstrip(_MARKER)
