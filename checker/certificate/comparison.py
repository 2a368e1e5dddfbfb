"""Finds the module of a certificate that has the statements of a source."""

from collections.abc import Mapping, Sequence
from typing import Any

from checker.certificate.format import Certificate, ModuleEntry
from checker.certificate.migrations import FIRST_ABSTRACT_VERSION, encode_finitely, remove_finite_space
from checker.kernel.errors import RuleError
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Statement, Theorem
from checker.kernel.terms import Term


def match_sources(certificate: Certificate, sources: Mapping[str, Module]) -> dict[str, ModuleEntry | None]:
    """Returns, for each path of `sources`, the entry of `certificate` that has the same statements, or None."""
    is_old = certificate.version < FIRST_ABSTRACT_VERSION
    entries = {_build_key(entry.module.body, is_old): entry for entry in certificate.entries if sources}
    entries.pop(None, None)
    return {path: entries.get(_build_key(module.body, is_old)) for path, module in sources.items()}


def _build_key(body: Sequence[Statement], is_old: bool) -> tuple[Any, ...] | None:
    """Returns a key that has the meaning of `body`, or None if it `is_old` and the old formats cannot state it."""
    try:
        return _collect_fields(body, is_old)
    except RuleError:
        return None


def _collect_fields(body: Sequence[Statement], is_old: bool) -> tuple[Any, ...]:
    """Returns the fields of `body` without its locations, comments and hints; if `is_old`, in the old encoding."""

    def encode(term: Term, is_implicit: bool = False) -> Term:
        return encode_finitely(term, is_implicit) if is_old else term

    def get_fields(statement: Statement) -> tuple[Any, ...]:
        match statement:
            case Let(symbol):
                return (encode(symbol),)
            case Assume(formula, _, is_implicit):
                return (encode(formula, is_implicit),)
            case Claim(formula, _, is_shown):
                return encode(formula), is_shown
            case Obtain(symbols, formula):
                return tuple(map(encode, symbols)), encode(formula)
            case Block(inner, symbols, hypothesis):
                return tuple(map(encode, symbols)), encode(hypothesis), _collect_fields(inner, is_old)
            case Theorem(name, inner):
                return name, _collect_fields(inner, is_old)

    return tuple(
        (statement.origin.label, statement.origin.expect, type(statement), *get_fields(statement))
        for statement in (remove_finite_space(body) if is_old else body)
    )
