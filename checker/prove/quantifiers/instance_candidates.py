"""Values for a quantified variable that no trigger suggests: roots, points between them, and minimizers."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations, islice

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    get_term_key,
    make_polynomial_term,
    match_constant_polynomial,
    multiply_polynomials,
)
from checker.kernel.sorts import INT, REAL, SCALARS, Sort, is_matrix, is_subsort, is_vector
from checker.kernel.terms import FALSE, ONE, ZERO, Term, join_terms, make_number, make_op, make_zero, quantify_symbols
from checker.logic.binders import instantiate_binder, open_binder
from checker.logic.destructors import get_bound_sort, get_disjuncts
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import get_argument, get_base, get_inner_operands, make_placeholder
from checker.prove.core.branch import Branch
from checker.prove.core.formulas import (
    COMPARISONS,
    INEQUALITIES,
    get_left_side,
    get_placeholder,
    is_scalar_literal,
    open_universal,
)
from checker.prove.quantifiers.triggers import get_triggers

_SCALAR_PLACEHOLDERS = frozenset([make_placeholder(REAL), make_placeholder(INT)])

# How many values each heuristic starts from.
_MAX_PAIRED_VECTORS = 4
_MAX_SCALED_VECTORS = 3
_MAX_PAIRED_ROOTS = 4
_MAX_NONZERO_ROOTS = 3
_MAX_EPSILONS = 2
_MAX_NESTED_CANDIDATES = 2


def find_candidates(universal: Term, branch: Branch) -> list[Term]:
    """Returns normal values for the variable of `universal` that may contradict `branch`, most promising first."""
    sort = get_bound_sort(universal)
    if is_vector(sort):
        values = _find_vector_candidates(universal, branch)
    elif sort in SCALARS:
        values = list(_find_scalar_candidates(universal, branch))
    else:
        values = [name for atom in branch.atoms for name in sorted(atom.symbols, key=get_term_key)]
        if is_matrix(sort):
            values = [*_solve_vector_equations(universal), *values]
    normal_values = map(normalize_term, [*_find_nested_candidates(universal, branch), *values])
    return list(dict.fromkeys(value for value in normal_values if is_subsort(value.sort, sort)))


def _find_nested_candidates(universal: Term, branch: Branch) -> Iterator[Term]:
    """Yields values for the outer of two variables, after choosing the inner one in terms of it."""
    outer, body = open_binder(universal, f"#first {universal.depth}")
    *guards, nested = get_disjuncts(normalize_term(body))
    if nested.op != "forall":
        return
    for value in find_candidates(nested, branch)[:_MAX_NESTED_CANDIDATES]:
        clause = join_terms("or", [*guards, instantiate_binder(nested, value)], FALSE)
        remainder = normalize_term(quantify_symbols("forall", [outer], clause))
        if remainder.op == "forall":
            yield from find_candidates(remainder, branch)[:_MAX_NESTED_CANDIDATES]


def _get_variable_literals(universal: Term) -> list[Term]:
    """Returns the closed literals of the opened `universal` that contain its variable."""
    literals = find_subterms(open_universal(universal), *COMPARISONS)
    return [literal for literal in literals if not literal.loose and get_placeholder(universal) in literal.symbols]


# Vectors


def get_branch_vectors(branch: Branch, sort: Sort, max_generation: int) -> list[Term]:
    """Returns the vectors of `sort` that the goal has as written, and the atoms up to `max_generation`, except 0."""
    written = [normalize_term(term) for term in branch.written_terms if term.sort == sort]
    atoms = get_vector_atoms(branch, sort, max_generation)
    return [vector for vector in dict.fromkeys([*written, *atoms]) if vector is not make_zero(sort)]


def get_vector_combinations(branch: Branch, sort: Sort) -> list[Term]:
    """Returns the differences and sums of pairs of the goal's vector atoms of `sort`."""
    pairs = combinations(get_vector_atoms(branch, sort, 0)[:_MAX_PAIRED_VECTORS], 2)
    return [normalize_term(vector) for first, second in pairs for vector in (first - second, first + second)]


def get_vector_atoms(branch: Branch, sort: Sort, max_generation: int) -> list[Term]:
    """Returns the closed atoms of `branch` of the vector `sort`, up to `max_generation`."""
    return [
        atom
        for atom, generation in branch.atoms.items()
        if atom.sort == sort and not atom.loose and generation <= max_generation
    ]


def _find_vector_candidates(universal: Term, branch: Branch) -> list[Term]:
    sort = get_bound_sort(universal)
    vectors, pairs = get_branch_vectors(branch, sort, 1), get_vector_combinations(branch, sort)
    values = [*_solve_vector_equations(universal), *find_stationary_points(universal), *vectors, make_zero(sort)]
    values += [*pairs[:2], *(-vector for vector in pairs[:1])]
    values += [-vector for vector in vectors[:_MAX_SCALED_VECTORS]]
    for vector in vectors[:_MAX_SCALED_VECTORS]:
        if branch.signs.prove_formula(normalize_term(make_op("gt", make_op("inner", vector, vector), 0))):
            values.append(vector / make_op("norm", vector))
    return values


def _solve_vector_equations(universal: Term) -> Iterator[Term]:
    """Yields the solution of each linear equation of vectors or matrices in `universal`."""
    variable = get_placeholder(universal)
    for side in map(get_left_side, _get_variable_literals(universal)):
        if side.sort == variable.sort:
            slope, offset = split_by_atom(expand_term(side), variable)
            root = -make_polynomial_term(offset, side.sort) / make_polynomial_term(slope)
            if slope and variable not in root.symbols:
                yield root


def find_stationary_points(universal: Term) -> Iterator[Term]:
    """Yields, for each literal a ‖y‖² + <b, y> + c of `universal`, its stationary point y; if a = 0, its root.

    For the descent lemma this is the gradient step.
    """
    variable = get_placeholder(universal)
    for literal in _get_variable_literals(universal):
        if not is_scalar_literal(literal, "ge", "gt", "ne"):
            continue
        curvature, affine = split_by_atom(expand_term(get_left_side(literal)), make_op("inner", variable, variable))
        gradient = make_polynomial_term(_get_linear_gradient(affine, variable), variable.sort)
        if not expand_term(gradient) or variable in gradient.symbols | make_polynomial_term(curvature).symbols:
            continue
        if curvature:
            yield -gradient / (make_polynomial_term(curvature) * 2)
        elif not get_triggers(universal):
            intercept = make_polynomial_term(
                {
                    monomial: value
                    for monomial, value in affine.items()
                    if all(variable not in atom.symbols for atom in monomial)
                }
            )
            for margin in [0] if literal.op == "ne" else [-1, 0]:
                yield (-intercept + margin) * gradient / make_op("inner", gradient, gradient)


def _get_linear_gradient(polynomial: Polynomial, variable: Term) -> Polynomial:
    """Returns the b of `polynomial` = <b, `variable`> + c."""
    return add_polynomials(
        multiply_polynomials({remove_factors(monomial, atom): coefficient}, expand_term(other))
        for monomial, coefficient in polynomial.items()
        for atom in dict.fromkeys(monomial)
        if atom.op == "inner"
        for vector, other in get_inner_operands(atom)
        if vector is variable
    )


# Scalars


def _find_scalar_candidates(universal: Term, branch: Branch) -> Iterator[Term]:
    """Yields the roots of the literals of `universal`, points around them, small numbers and the goal's symbols."""
    variable = get_placeholder(universal)
    solutions: list[Term] = []  # of the equalities that the value should satisfy
    roots: list[Term] = []
    lower_bounds: list[Term] = []
    upper_bounds: list[Term] = []
    for literal in _get_variable_literals(universal):
        if is_scalar_literal(literal, *COMPARISONS):
            polynomial = expand_term(get_left_side(literal))
            found = list(_solve_for_variable(polynomial, variable))
            if literal.op == "ne":
                solutions += found
            else:
                roots += found
            if found and literal.op in INEQUALITIES:
                slope = match_constant_polynomial(split_by_atom(polynomial, variable)[0])
                bounds = upper_bounds if slope and slope > 0 else lower_bounds
                bounds.append(found[0])
    roots = list(dict.fromkeys(roots))
    points = [*_find_interior_points(lower_bounds, upper_bounds), *_find_points_around(roots)]
    for value in [*solutions, *_find_delta_candidates(universal, branch), *points[:2], *roots, *points]:
        if variable.sort == REAL:
            yield value
        else:
            yield from (make_op("ceil", value), make_op("floor", value) + 1, make_op("floor", value))
    yield from (ZERO, ONE, make_number(-1))
    for atom, generation in branch.atoms.items():
        if atom.op == "symbol" and atom.sort in (INT, variable.sort) and generation <= 1:
            yield atom


def _find_interior_points(lower_bounds: list[Term], upper_bounds: list[Term]) -> list[Term]:
    """Returns points above `lower_bounds` and below `upper_bounds`."""
    lower = reduce(partial(make_op, "max"), lower_bounds or [ZERO])
    upper = reduce(partial(make_op, "min"), upper_bounds or [ZERO])
    if lower_bounds and upper_bounds:
        return [(lower + upper) / 2]
    return [lower + 1, lower] if lower_bounds else [upper - 1]


def _find_points_around(roots: list[Term]) -> list[Term]:
    """Returns points between, beyond and next to `roots`."""
    points = []
    for first, second in combinations(roots[:_MAX_PAIRED_ROOTS], 2):
        points += [(first + second) / 2, make_op("max", first, second) + 1]
    points += [root + offset for root in roots[:_MAX_PAIRED_ROOTS] for offset in (1, -1)]
    nonzero = [root for root in roots if root is not ZERO][:_MAX_NONZERO_ROOTS]
    points += [make_op("min", first, second) / 2 for first, second in combinations(nonzero, 2)]
    return points + [make_op("abs", root) + 1 for root in nonzero]


def _find_delta_candidates(universal: Term, branch: Branch) -> Iterator[Term]:
    """Yields a δ for each positive ε: ε divided by a bound on the numbers and other parameters of `universal`."""
    if get_bound_sort(universal) != REAL or all(
        part.op != "exists" for part in get_disjuncts(open_universal(universal))
    ):
        return
    magnitude = 1 + sum(max(term.data, -term.data) for term in find_subterms(universal, "number"))
    parameters = sorted((name for name in universal.symbols if name.sort == REAL), key=get_term_key)
    for epsilon in [name for name in parameters if branch.signs.prove_literal("gt", {(name,): 1})][:_MAX_EPSILONS]:
        others = [make_op("abs", name) * 2 for name in parameters if name is not epsilon]
        delta = epsilon / join_terms("add", [make_number(magnitude), *others], ONE)
        yield from (delta, make_op("min", 1, delta))


def _solve_for_variable(polynomial: Polynomial, variable: Term) -> Iterator[Term]:
    """Yields values of `variable` at which `polynomial` is 0 or stationary."""
    match [atom for atom in get_atoms(polynomial) if variable in atom.symbols]:
        case atoms if variable in atoms:
            yield from map(normalize_term, _find_roots(polynomial, variable))
        case [atom] if atom.op == "norm":
            squared = expand_term(make_op("inner", get_argument(atom), get_argument(atom)))
            yield from map(normalize_term, _find_roots(squared, variable)[1:2])
        case [atom]:
            for value in _find_roots(polynomial, atom)[:1]:
                if equation := _invert_atom(atom, value):
                    yield from islice(_solve_for_variable(expand_term(equation), variable), 1)


def _find_roots(polynomial: Polynomial, atom: Term) -> list[Term]:
    """Returns the values of `atom` at which `polynomial`, if linear or quadratic in it, is 0 or stationary."""
    match _get_coefficients(polynomial, atom):
        case [offset, slope] if slope.op == "number":
            return [-offset / slope]
        case [offset, slope]:  # the slope may be 0
            return [-offset / slope, -offset / (slope + 1), -offset / (slope - 1)]
        case [offset, slope, curvature]:
            vertex = -slope / (curvature * 2)
            radius = make_op("sqrt", slope * slope * Fraction(1, 4) / (curvature * curvature) - offset / curvature)
            return [vertex + radius, vertex, vertex - radius]
    return []


def _get_coefficients(polynomial: Polynomial, atom: Term) -> list[Term] | None:
    """Returns the coefficients of `polynomial` in `atom`, constant first, or None if they depend on the variable.

    A polynomial that also contains 1/`atom` is multiplied by `atom` first.
    """
    inverse, atoms = make_op("div", 1, atom), get_atoms(polynomial)
    if atom in atoms and inverse in atoms:
        numerator, remainder = split_by_atom(polynomial, inverse)
        polynomial = add_polynomials([numerator, multiply_polynomials(remainder, {(atom,): 1})])
    coefficients: list[Term] = []
    while polynomial:
        polynomial, remainder = split_by_atom(polynomial, atom)
        coefficients.append(make_polynomial_term(remainder))
    variables = atom.symbols & _SCALAR_PLACEHOLDERS
    return coefficients if all(coefficient.symbols.isdisjoint(variables) for coefficient in coefficients) else None


def _invert_atom(atom: Term, value: Term) -> Term | None:
    """Returns a term, without the operator of `atom`, that is 0 where `atom` equals `value`, or None."""
    argument = atom.args[-1]
    match atom.op:
        case "div":
            return argument - ONE / value
        case "sqrt":
            return argument - value * value
        case "exp":
            return argument - make_op("log", value)
        case "log":
            return argument - make_op("exp", value)
        case "pow":
            return argument - make_op("log", value) / make_op("log", get_base(atom))
    return None
