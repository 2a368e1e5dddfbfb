"""Whether workers may be forked from this process, which only the owner of the process can know to be safe."""

_is_enabled = False


def enable_direct_fork() -> None:
    """Forks workers from this process, which avoids starting a fork server. Only stepcheck's processes call it."""
    global _is_enabled
    _is_enabled = True


def is_direct_fork_enabled() -> bool:
    return _is_enabled
