"""Bounds the memory of a process that checks repeatedly: an editor's server, `--watch` or a notebook.

The table of interned terms and the memo tables keep every term alive. Between checks they can be emptied.
"""

import sys
from functools import cache
lazy import inspect

from checker.kernel.terms import count_interned_terms, release_unreferenced_terms

MIN_NEW_TERM_COUNT = 20_000  # fewer are not worth a garbage collection, or the loss of the memo tables
_MEMOIZED_FUNCTION_TYPE = type(cache(len))

_retained_term_count = 0


def release_memory() -> None:
    """Empties the memo tables, and frees the terms that nothing else refers to. Existing results stay valid."""
    global _retained_term_count
    _clear_memo_tables()
    release_unreferenced_terms()
    _clear_memo_tables()  # another thread may have printed a term meanwhile, and memoised a duplicate of one
    _retained_term_count = count_interned_terms()


def release_memory_if_due() -> None:
    """Calls `release_memory` if the number of terms has doubled since the last call, so that its cost is amortised."""
    if count_interned_terms() > 2 * _retained_term_count + MIN_NEW_TERM_COUNT:
        release_memory()


def _clear_memo_tables() -> None:
    """Clears the memoised functions of this package, except those without parameters, which hold singletons."""
    for name, module in list(sys.modules.items()):
        if module and name.startswith("checker."):
            for value in list(vars(module).values()):
                if type(value) is _MEMOIZED_FUNCTION_TYPE and _has_parameters(value.__wrapped__):
                    value.cache_clear()


def _has_parameters(function: object) -> bool:
    code = getattr(function, "__code__", None)
    return code is None or code.co_argcount > 0 or bool(code.co_flags & inspect.CO_VARARGS)
