"""Proposes case splits at the boundaries of weak inequalities, and over short ranges of integers."""

from checker.kernel.normal import negate_formula
from checker.kernel.rules import instantiate_axiom
from checker.kernel.sorts import INT, REAL, SCALARS
from checker.kernel.terms import Term
from checker.prove.core.atoms import is_squared_norm, is_symbol
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, prove_excluded_middle
from checker.prove.core.formulas import make_literal
from checker.prove.core.signs import Sign

MAX_ATOMS = 12
MAX_ENUMERATED_SPAN = 12  # upper minus lower bound of an integer whose values are enumerated


def add_boundary_clauses(branch: Branch) -> None:
    """Adds to `branch` the clauses "zero or not" for the atoms of its goal, and the values of bounded integers."""
    max_generation = 1 if branch.context.task.is_side_condition else 0  # a side condition has few atoms of its own
    atoms = [
        atom
        for atom, generation in branch.atoms.items()
        if generation <= max_generation and not atom.loose and atom.sort in SCALARS
    ]
    for atom in atoms[:MAX_ATOMS]:
        sign = branch.signs.get_atom_sign(atom)
        if is_symbol(atom, INT):
            _enumerate_values(branch, atom)
        if not (sign and sign.strict) and branch.applied_rules.add_if_new("boundary", atom):
            _add_zero_clause(branch, atom, sign)
    if branch.strategy.basis_size:
        branch.add_facts(list(map(prove_excluded_middle, find_undecided_strict_orders(branch))), 1)


def find_undecided_strict_orders(branch: Branch) -> list[Term]:
    """Returns L > μ for each literal L >= μ between two real symbols, unless `branch` has it or its negation."""
    polynomials = [get_polynomial(fact) for fact in branch.literals if fact.conclusion.op == "ge"]
    orders = [
        make_literal("gt", polynomial)
        for polynomial in polynomials
        if len(polynomial) == 2 and all(len(monomial) == 1 and is_symbol(monomial[0], REAL) for monomial in polynomial)
    ]
    return [
        formula
        for formula in orders
        if formula not in branch.signs.facts and negate_formula(formula) not in branch.signs.facts
    ]


def _add_zero_clause(branch: Branch, atom: Term, sign: Sign | None) -> None:
    """Adds a clause that separates `atom` = 0, if the strategy allows it. `sign` is the weak sign of the atom."""
    speculative = branch.strategy.speculative_instances
    if atom.op == "norm" or is_squared_norm(atom):
        if speculative:
            branch.add_fact(instantiate_axiom("definite", atom.args[:1]), 1)
    elif atom.sort == INT and (sign or speculative):
        branch.add_fact(instantiate_axiom("discrete", [atom]), 0)
    elif (sign and speculative and atom.op != "div") or (branch.strategy.exhaustive and atom.op == "symbol"):
        nonzero = make_literal("gt", {(atom,): sign.sign}) if sign else make_literal("ne", {(atom,): 1})
        branch.add_fact(prove_excluded_middle(nonzero), 1)


def _enumerate_values(branch: Branch, variable: Term) -> None:
    """Adds a clause between each two consecutive values of the integer `variable`, if its range is short."""
    lower_bounds, upper_bounds = [], []
    for fact in branch.signs.bounds.get((variable,), ()):
        polynomial = get_polynomial(fact)
        if fact.conclusion.op == "ge" and polynomial.keys() <= {(variable,), ()}:
            if polynomial[variable,] == 1:
                lower_bounds.append(-polynomial.get((), 0))
            elif polynomial[variable,] == -1:
                upper_bounds.append(polynomial.get((), 0))
    if not lower_bounds or not upper_bounds:
        return
    lower, upper = max(lower_bounds), min(upper_bounds)
    if 0 < upper - lower <= MAX_ENUMERATED_SPAN and branch.applied_rules.add_if_new("enumerate", variable):
        for value in range(int(lower), int(upper)):
            branch.add_fact(instantiate_axiom("discrete", [variable - value]), 0)
