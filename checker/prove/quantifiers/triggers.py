"""Triggers: the values of a quantified variable at which its formula contains an atom of the branch."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from checker.kernel.normal import expand_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import make_polynomial_term, scale_polynomial
from checker.kernel.sorts import get_spaces, is_subsort
from checker.kernel.terms import Term
from checker.logic.polynomials import subtract_polynomials
from checker.prove.core.atoms import collect_atoms, get_atom_head
from checker.prove.core.formulas import LinearForm, get_placeholder, match_linear, open_universal

# Their atoms identify what a formula is about.
UNINTERPRETED_OPERATORS = ("apply", "prod", "greatest", *LINEAR_BINDERS)


class Trigger(NamedTuple):
    """An atom `pattern` whose argument at `position` is the linear `form` of the variable."""

    pattern: Term
    position: int
    form: LinearForm


class TriggerMatch(NamedTuple):
    """At `value`, a trigger agrees with `atom` in its argument; if `is_exact`, in all other closed arguments too."""

    atom: Term
    value: Term
    is_exact: bool


def solve_linear(form: LinearForm, target: Term, variable: Term) -> Term | None:
    """Returns the value of `variable` at which `form` equals `target`, or None if no value of its sort does."""
    if target.loose or get_spaces(target.sort) != get_spaces(variable.sort):
        return None
    root = make_polynomial_term(
        scale_polynomial(subtract_polynomials(expand_term(target), form.offset), 1 / Fraction(form.slope)),
        variable.sort,
    )
    return root if is_subsort(root.sort, variable.sort) else None


@cache
def get_triggers(universal: Term) -> tuple[Trigger, ...]:
    """Returns the triggers of `universal`; only those of UNINTERPRETED_OPERATORS if it has any."""
    variable = get_placeholder(universal)
    triggers = [
        Trigger(atom, position, form)
        for atom in collect_atoms(open_universal(universal))
        if atom.op not in ("inner", "mul", "if") and variable in atom.symbols
        for position, argument in enumerate(atom.args)
        if (form := match_linear(argument, variable))
    ]
    return tuple([trigger for trigger in triggers if trigger.pattern.op in UNINTERPRETED_OPERATORS] or triggers)


def match_trigger(trigger: Trigger, atoms: Iterable[Term], variable: Term) -> Iterator[TriggerMatch]:
    """Yields the matches of `trigger`, a pattern in `variable`, among `atoms`."""
    pattern = trigger.pattern
    fixed = [
        (position, term)
        for position, term in enumerate(pattern.args)
        if not term.loose and variable not in term.symbols
    ]
    for atom in atoms:
        differing = [
            term for position, term in fixed if atom.args[position] is not term and not atom.args[position].loose
        ]
        if any(term.op == "lambda" for term in differing) or get_atom_head(atom) != get_atom_head(pattern):
            continue
        if value := solve_linear(trigger.form, atom.args[trigger.position], variable):
            yield TriggerMatch(atom, value, not differing)
