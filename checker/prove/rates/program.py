"""From literals that are linear in inner products and scalar unknowns to a semidefinite program, and to a proof."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.polynomials import Polynomial
from checker.kernel.rules import Product, Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import SCALARS, is_vector
from checker.kernel.terms import FALSE, ONE, Term, join_terms
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_argument
from checker.prove.core.derived_rules import (
    get_polynomial,
    is_constant_fact,
    split_conjunction,
    weaken_equality,
)
from checker.prove.core.formulas import INEQUALITIES, get_left_side
from checker.prove.rates.domain import Elimination, ParameterDomain
from checker.prove.rates.sampling import PointCloud
from checker.prove.rates.scaling import Powers, Scaling, make_powers
from checker.solvers.flint_adapter import RationalFunction, RingElement, SamplePoint, get_terms
from checker.solvers.function_algebra import (
    Combination,
    SolvedSystem,
    SymmetricMatrix,
    add_multiple,
    decompose_into_squares,
    sum_multiples,
)
from checker.solvers.parametric_sdp import GOAL, ParametricProgram, QuadraticForm

MAX_VECTORS = 16  # that remain after the equalities are solved
MAX_CONSTRAINTS = 160


class _Constraint(NamedTuple):
    """`fact` says that the combination `terms` of unknowns is nonnegative, or 0. Without a fact, it is 1 >= 0."""

    fact: Proof | None
    terms: Combination[Term]  # by inner product, other scalar or vector; `ONE` stands for the constant


class RateProgram:
    """The inequalities and vector equalities among `facts`, with coefficients in the parameters of `domain`."""

    def __init__(self, domain: ParameterDomain, goal: Proof, facts: Sequence[Proof]) -> None:
        """`goal` is the negated goal, a strict inequality."""
        self._domain, self._field = domain, domain.field
        self._one = self._field.make_constant(1)
        self._inequalities: list[_Constraint] = []
        self._equalities: list[_Constraint] = []
        self._vectors: dict[Term, int] = {}  # the index of each vector atom
        self._add_fact(goal)
        self._has_goal = bool(self._inequalities)
        for fact in {fact.conclusion: fact for fact in facts}.values():
            self._add_fact(fact)
        self._inequalities.append(_Constraint(None, {ONE: self._one}))

    # Constraints

    def _add_fact(self, fact: Proof) -> None:
        """Adds `fact` if it is a literal of a supported form."""
        if fact.conclusion.op not in (*INEQUALITIES, "eq") or not (normal := self._domain.normalize_fact(fact)):
            return
        if is_constant_fact(normal):
            return
        sort = get_left_side(normal.conclusion).sort
        if normal.conclusion.op == "eq" and sort in SCALARS:
            for sign in (1, -1):
                self._add_fact(weaken_equality(normal, sign))
            return
        squared = self._square_norms(normal) if sort in SCALARS else normal
        if not squared or is_constant_fact(squared) or not (terms := self._parse_terms(squared)):
            return
        if is_vector(sort):
            self._equalities.append(_Constraint(squared, terms))
        elif sort in SCALARS:
            self._inequalities.append(_Constraint(squared, terms))
        for unknown in terms:
            for vector in _get_vectors(unknown):
                self._vectors.setdefault(vector, len(self._vectors))
        if squared.conclusion.op == "ge" and (equality := self._derive_equality(squared, terms)):
            self._inequalities.pop()
            self._add_fact(equality)

    def _derive_equality(self, fact: Proof, terms: Combination[Term]) -> Proof | None:
        """Returns v = 0 if `fact`, with these `terms`, says -c ‖v‖² >= 0 for a positive c; otherwise None.

        As an inequality, such a fact would need an infinite multiplier.
        """
        form = self._make_form(terms)
        squares = None if form.scalars else decompose_into_squares(form.matrix)
        if not squares or len(squares) > 1:
            return None
        [(weight, vector)] = squares
        scale = self._compute_denominator(list(vector.values()))
        coefficient = -weight / (scale * scale)
        if not coefficient.denominator.is_one():
            return None
        return self._domain.prove_zero_vector(self._make_vector(vector, scale), fact, coefficient.numerator)

    def _parse_terms(self, fact: Proof) -> Combination[Term] | None:
        """Returns the coefficient of each unknown in the literal `fact`, or None if it is not linear in them."""
        parameters = self._domain.parameters
        coefficients: dict[Term, Polynomial] = {}
        for monomial, value in get_polynomial(fact).items():
            unknown, *others = [atom for atom in monomial if atom not in parameters] or [ONE]
            if others:
                return None
            coefficients.setdefault(unknown, {})[tuple(atom for atom in monomial if atom is not unknown)] = value
        return {
            unknown: RationalFunction(self._field, self._domain.make_element(coefficient), self._field.unit)
            for unknown, coefficient in coefficients.items()
        }

    def _square_norms(self, fact: Proof) -> Proof | None:
        """Returns A² >= B² if the inequality `fact` is A >= B for multiples of norms or of 1, and otherwise `fact`."""
        norms = [atom for atom in get_atoms(get_polynomial(fact)) if atom.op == "norm"]
        terms = self._parse_terms(fact) if norms else None
        if not terms or len(terms) > 2 or not terms.keys() <= {ONE, *norms}:
            return fact
        axioms = {norm: split_conjunction(instantiate_axiom("norm", [get_argument(norm)])) for norm in norms}
        squared = combine_facts([(1, [fact, fact], ())], []) if len(terms) == 1 else None
        for unknown, coefficient in terms.items():
            factors = [axioms[unknown][0]] if unknown in axioms else []
            if coefficient.numerator.is_constant():
                [weight] = get_terms(-coefficient.numerator).values()
            elif sign := self._domain.prove_polynomial(-coefficient.numerator, False):
                weight, factors = Fraction(1), [*factors, sign]
            else:
                continue
            if weight > 0:  # (A - B)² + 2 B (A - B)
                squared = combine_facts([(1, [fact, fact], ()), (2 * weight, [fact, *factors], ())], [])
        if not squared:
            return fact
        for norm, (_, square) in axioms.items():
            squared = Elimination((norm, norm), square).reduce_fact(squared)
        return self._domain.normalize_fact(squared)

    def _solve_equalities(self, unit_indices: Sequence[int]) -> SolvedSystem[int]:
        """Returns the vector equalities in solved form, with 1 for the parameters at `unit_indices`.

        The variable ~i stands for the left side of the equality i, so that the solution records how it was derived.
        """
        vectors, system = list(self._vectors), SolvedSystem[int]()

        def choose_pivot(row: Combination[int]) -> int | None:
            # The iterate is preferred to a gradient, and a later one to an earlier one.
            return min(
                (index for index in row if index >= 0),
                key=lambda index: (row[index].size, vectors[index].depth, index),
                default=None,
            )

        for position, (_, terms) in enumerate(self._equalities):
            row = {self._vectors[vector]: value.substitute_ones(unit_indices) for vector, value in terms.items()}
            system.add_equation(row | {~position: -self._one}, choose_pivot)
        return system

    def _make_form(self, terms: Combination[Term]) -> QuadraticForm:
        """Returns the scalar combination `terms` as a form over all vectors."""
        form = QuadraticForm({}, {})
        half = self._field.make_constant(Fraction(1, 2))
        for unknown, value in terms.items():
            if unknown.op == "inner":
                left, right = map(self._vectors.__getitem__, unknown.args)
                add_multiple(form.matrix.setdefault(left, {}), {right: half}, value)
                add_multiple(form.matrix.setdefault(right, {}), {left: half}, value)
            else:
                form.scalars[unknown] = value
        return form

    def _get_images(self, system: SolvedSystem[int]) -> dict[int, Combination[int]]:
        """Returns each vector as a combination of the free vectors of `system`."""
        values = {index: system.values.get(index, {index: self._one}) for index in self._vectors.values()}
        return {index: {key: entry for key, entry in value.items() if key >= 0} for index, value in values.items()}

    def _transform_matrix(self, matrix: SymmetricMatrix, images: dict[int, Combination[int]]) -> SymmetricMatrix:
        """Returns the quadratic form `matrix` with each vector replaced by its entry in `images`."""
        result: SymmetricMatrix = {}
        for index, row in matrix.items():
            image = sum_multiples((images[column], entry) for column, entry in row.items())
            self._domain.budget.spend(len(image) * (len(row) + len(images[index])) // 4)
            for free_index, factor in images[index].items():
                add_multiple(result.setdefault(free_index, {}), image, factor)
        return result

    # Multipliers

    def _generate_monomials(self, terms: Combination[Term]) -> Iterator[Powers]:
        """Yields the monomials of `terms`, over the indices of the parameters, the vectors and the scalar unknowns."""
        for unknown, coefficient in terms.items():
            for exponents in get_terms(coefficient.numerator):
                yield {**make_powers(exponents), **Counter[Hashable](_get_vectors(unknown) or [unknown])}

    def _analyze_dimensions(self) -> Scaling:
        """Returns the scaling of the constraints and the domain, whose units are positive parameters."""
        field, bounds = self._field, self._domain.bounds
        positive = [bound.polynomial for bound in bounds if bound.is_strict]
        units = [
            index
            for index, variable in enumerate(field.variables)
            if variable in positive and index not in field.relations
        ]
        polynomials = [*(bound.polynomial for bound in bounds), *field.relations.values()]
        groups = [
            *(self._generate_monomials(terms) for _, terms in (*self._inequalities, *self._equalities)),
            *(map(make_powers, get_terms(polynomial)) for polynomial in polynomials),
        ]
        # A parameter that is an upper bound of another is preferred as a unit, since their ratio is then bounded.
        units.sort(key=lambda index: -sum(_get_slope_sign(bound.polynomial, index) for bound in bounds))
        return Scaling(groups, units)

    def derive_contradiction(self) -> Proof | None:
        """Returns a proof of false from the facts and from the `assumptions` that it adds to the domain, or None."""
        field, domain = self._field, self._domain
        if not self._has_goal or len(self._inequalities) > MAX_CONSTRAINTS:
            return None
        scaling = self._analyze_dimensions()
        units = [index for index in range(field.variable_count) if index in scaling.units]
        if not (cloud := PointCloud(field, [bound.polynomial for bound in domain.bounds], units)):
            return None
        points = cloud.select_samples()
        with field.fix_units(units):
            multipliers = self._find_multipliers(units, points)
        multipliers = multipliers and self._restore_units(multipliers, scaling, units)
        return self._build_proof(multipliers, points[0]) if multipliers else None

    def _find_multipliers(self, units: Sequence[int], points: Sequence[SamplePoint]) -> Combination[int] | None:
        """Returns multipliers of the inequalities near `points`, with 1 for the parameters at `units`; or None."""
        system = self._solve_equalities(units)
        if len(self._vectors) - len(system.values) > MAX_VECTORS:
            return None
        images, forms = self._get_images(system), []
        for _, terms in self._inequalities:
            form = self._make_form({unknown: value.substitute_ones(units) for unknown, value in terms.items()})
            forms.append(QuadraticForm(self._transform_matrix(form.matrix, images), form.scalars))
        return ParametricProgram(self._field, forms, points, self._domain.budget).find_multipliers()

    def _restore_units(
        self, multipliers: Combination[int], scaling: Scaling, units: Sequence[int]
    ) -> Combination[int] | None:
        """Returns `multipliers`, found with 1 for the parameters at `units`, for all their values; or None."""
        field = self._field

        def compute_exponents(powers: Powers) -> list[Fraction]:
            dimension = scaling.compute_dimension(powers)
            return [dimension.get(unit, Fraction(0)) for unit in units]

        def restore_polynomial(polynomial: RingElement, target: Sequence[Fraction]) -> RationalFunction | None:
            total = field.make_constant(0)
            for exponents, value in get_terms(polynomial).items():
                actual = compute_exponents(make_powers(exponents))
                missing = {unit: target[position] - actual[position] for position, unit in enumerate(units)}
                if any(exponent.denominator != 1 for exponent in missing.values()):
                    return None
                monomial = field.make_monomial(dict(enumerate(exponents)) | {k: int(v) for k, v in missing.items()})
                total += monomial * field.make_constant(value)
            return total

        goal_monomial = next(self._generate_monomials(self._inequalities[GOAL].terms))
        restored = {}
        for index, multiplier in multipliers.items():
            base = Counter(make_powers(next(iter(get_terms(multiplier.denominator)))))
            denominator = restore_polynomial(multiplier.denominator, compute_exponents(base))
            base.update(goal_monomial)
            base.subtract(next(self._generate_monomials(self._inequalities[index].terms)))
            numerator = restore_polynomial(multiplier.numerator, compute_exponents(base))
            if not numerator or not denominator:
                return None
            restored[index] = numerator / denominator
        return restored

    # The proof

    def _build_proof(self, multipliers: Combination[int], point: SamplePoint) -> Proof | None:
        """Returns the proof of false that adds the inequalities with `multipliers`, valid near `point`; or None."""
        domain, one = self._domain, self._one
        total = self._make_form(sum_multiples((self._inequalities[i].terms, x) for i, x in multipliers.items()))
        system = self._solve_equalities(())
        images = self._get_images(system)
        squares = decompose_into_squares(self._transform_matrix(total.matrix, images))
        if total.scalars or squares is None:
            return None
        summands: list[tuple[RationalFunction, list[Proof], list[Term]]] = []
        for index, multiplier in multipliers.items():
            fact = self._inequalities[index].fact
            summands.append((multiplier, [fact] if fact else [], []))
        for weight, vector in squares:
            scale = self._compute_denominator(list(vector.values()))
            summands.append((-weight / (scale * scale), [], [self._make_vector(vector, scale)]))
        # For symmetric Q, Q(v) - Q(image) = Σ <v[j] - image[j], Σ Q[j][k] (v[k] + image[k])>.
        cofactors: dict[int, Combination[int]] = {}
        for index, value in system.values.items():
            row = total.matrix.get(index, {})
            cofactor = sum_multiples([(row, one), *((images[column], entry) for column, entry in row.items())])
            for key, factor in value.items():
                if key < 0:
                    add_multiple(cofactors.setdefault(~key, {}), cofactor, -factor)
        entries = [entry for cofactor in cofactors.values() for entry in cofactor.values()]
        scale = self._compute_denominator([*(weight for weight, _, _ in summands), *entries])
        if point.compute_float(scale) < 0:
            scale = -scale
        products: list[Product] = []
        for position, (weight, facts, vectors) in enumerate(summands):
            domain.budget.spend((weight * scale).size * len(self._vectors))
            if not (product := domain.assume_positive((weight * scale).numerator, position == GOAL, point)):
                return None
            constant, signs, scalars = product
            products.append((constant, [*signs, *facts], [*scalars, *vectors]))
        multiples = [
            (equality, self._make_vector(cofactor, scale))
            for position, cofactor in cofactors.items()
            if cofactor and (equality := self._equalities[position].fact)
        ]
        refutation = domain.normalize_fact(combine_facts(products, multiples))
        return refutation if refutation and refutation.conclusion is FALSE else None

    def _compute_denominator(self, functions: Sequence[RationalFunction]) -> RationalFunction:
        """Returns the least common denominator of `functions`."""
        multiple = self._field.unit
        for function in functions:
            multiple = multiple * (function.denominator / multiple.gcd(function.denominator))
        return RationalFunction(self._field, multiple, self._field.unit)

    def _make_vector(self, combination: Combination[int], scale: RationalFunction) -> Term:
        """Returns the term of `scale` times the nonempty `combination`, whose denominators all divide `scale`."""
        vectors = list(self._vectors)
        terms = [self._domain.make_term((value * scale).numerator) * vectors[i] for i, value in combination.items()]
        return join_terms("add", terms, ONE)


def _get_vectors(unknown: Term) -> Sequence[Term]:
    """Returns the operands of the inner product `unknown`, `unknown` itself if it is a vector, or nothing."""
    if unknown.op == "inner":
        return unknown.args
    return [unknown] if is_vector(unknown.sort) else []


def _get_slope_sign(polynomial: RingElement, index: int) -> int:
    """Returns the number of terms of `polynomial` that increase with the variable at `index`, less those that fall."""
    return sum(1 if value > 0 else -1 for exponents, value in get_terms(polynomial).items() if exponents[index])
