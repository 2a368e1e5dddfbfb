"""Rebuilding and searching terms.

Terms are DAGs, so every traversal visits a shared subterm once. Traversals enter lambda bodies without shifting
de Bruijn indices: a replacement under a binder must be closed, or be built from the subterm that it replaces.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from checker.kernel.terms import Term, apply_lambda, iter_subterms, make_term
from checker.logic.destructors import is_redex

type Rewrite = Callable[[Term], Term]


def replace_arguments(term: Term, arguments: Iterable[Term]) -> Term:
    """Return the term that has the operator and data of `term`, and the given `arguments`."""
    return make_term(term.op, tuple(arguments), term.data)


def replace_argument(term: Term, position: int, argument: Term) -> Term:
    """Return `term` with `argument` at the non-negative index `position` of its arguments."""
    return replace_arguments(term, (*term.args[:position], argument, *term.args[position + 1 :]))


def map_arguments(term: Term, rewrite: Rewrite) -> Term:
    """Return `term` with `rewrite` applied to each direct argument, from left to right."""
    if not term.args:
        return term
    return replace_arguments(term, [rewrite(argument) for argument in term.args])


def rewrite_top_down(term: Term, rewrite: Callable[[Term, Rewrite], Term | None]) -> Term:
    """Return `term` rewritten from the root down.

    `rewrite(subterm, recurse)` is called once for each distinct subterm that is reached. It returns the final
    replacement, or None to keep the operator and rewrite the arguments. `recurse` rewrites any term in the same way.
    """
    results: dict[Term, Term] = {}

    def rewrite_subterm(subterm: Term) -> Term:
        if subterm not in results:
            results[subterm] = rewrite(subterm, rewrite_subterm) or map_arguments(subterm, rewrite_subterm)
        return results[subterm]

    return rewrite_subterm(term)


def rewrite_bottom_up(term: Term, rewrite: Rewrite) -> Term:
    """Return `term` with `rewrite` applied once to each distinct subterm, after its arguments have been rewritten."""
    return rewrite_top_down(term, lambda subterm, recurse: rewrite(map_arguments(subterm, recurse)))


def replace_subterms(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """Return `term` with each outermost occurrence of a key of `replacements` replaced by its value."""
    return rewrite_top_down(term, lambda subterm, _: replacements.get(subterm))


def unfold_definitions(term: Term) -> Term:
    """Return `term` with every applied lambda beta-reduced, and with the title removed from every other lambda."""

    def unfold_subterm(subterm: Term, recurse: Rewrite) -> Term | None:
        if is_redex(subterm):
            return recurse(apply_lambda(*subterm.args))
        if subterm.op == "lambda":
            return make_term("lambda", (recurse(subterm.args[0]),), subterm.data._replace(title=""))
        return None

    return rewrite_top_down(term, unfold_subterm)


def find_subterms(term: Term, *operators: str) -> Iterator[Term]:
    """Yield each distinct subterm of `term` whose operator is in `operators`, in pre-order."""
    return (subterm for subterm in iter_subterms(term) if subterm.op in operators)


def has_operator(term: Term, *operators: str) -> bool:
    """Return whether `term` or one of its subterms has an operator in `operators`."""
    return any(find_subterms(term, *operators))


def has_subterm(term: Term, subterm: Term) -> bool:
    """Return whether `subterm` occurs in `term`, at the root or below it."""
    return subterm in iter_subterms(term)
