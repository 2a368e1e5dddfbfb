"""Keeps the Euclidean norm apart from a declared one, which takes its bars."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from checker.kernel.statements import Block, Let, Module, Statement, Theorem
from checker.kernel.terms import Term, make_op
from checker.logic.traversal import rewrite_bottom_up
from checker.theories.norms import is_norm_symbol
from checker.theories.notions import make_notion


def mark_euclidean_norms(term: Term) -> Term:
    """Return an equal term whose Euclidean norms are printed as `||x||_2`."""

    def mark_norm(part: Term) -> Term:
        return make_notion("norm_2", partial(make_op, "norm"), *part.args) if part.op == "norm" else part

    return rewrite_bottom_up(term, mark_norm)


def mark_norms(term: Term, module: Module, theorem: str) -> Term:
    """Return `term` as it is printed in `theorem` of `module`: marked, if another norm is declared in or around it."""
    return term if _find_norm_scopes(module).isdisjoint((module.name, theorem)) else mark_euclidean_norms(term)


@lru_cache(maxsize=8)
def _find_norm_scopes(module: Module) -> frozenset[str]:
    """Return the names of the theorems of `module` that declare a norm. Outside any theorem that is its own name."""

    def iterate_names(body: Sequence[Statement], name: str) -> Iterator[str]:
        for statement in body:
            if isinstance(statement, Let) and is_norm_symbol(statement.symbol):
                yield name
            elif isinstance(statement, Block | Theorem):
                yield from iterate_names(statement.body, statement.name if isinstance(statement, Theorem) else name)

    return frozenset(iterate_names(module.body, module.name))
