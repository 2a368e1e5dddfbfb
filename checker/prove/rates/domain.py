"""The parameters of a rate: their bounds and equalities, and proofs of the signs of their polynomials."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, get_term_key, make_polynomial_term
from checker.kernel.rules import (
    Product,
    Proof,
    assume_formula,
    combine_facts,
    discharge_negation,
    eliminate_existential,
    instantiate_axiom,
    instantiate_universal,
)
from checker.kernel.sorts import REAL
from checker.kernel.terms import FALSE, ONE, Term, make_number, make_op, make_symbol, quantify_symbols
from checker.logic.polynomials import get_atoms, remove_factors
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_argument, get_divisor, has_factors
from checker.prove.core.derived_rules import (
    combine_linearly,
    get_polynomial,
    is_constant_fact,
    prove_square_nonnegative,
    prove_zero_by_trichotomy,
    resolve_clause,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.rates.products import Bound, find_vanishing_products
from checker.prove.rates.sampling import PointCloud
from checker.solvers.budget import WorkBudget
from checker.solvers.flint_adapter import (
    FunctionField,
    RationalFunction,
    RingElement,
    SamplePoint,
    factor_polynomial,
    get_terms,
)

_CLOUD_WORK = 100


class Elimination(NamedTuple):
    """`equality` is c times the monomial `head`, plus lower powers. `coefficient` proves c > 0, or c is 1."""

    head: tuple[Term, ...]
    equality: Proof
    coefficient: Proof | None = None

    def reduce_fact(self, fact: Proof) -> Proof:
        """Returns the literal `fact`, times a power of c, without a multiple of `head`."""
        while not is_constant_fact(fact):
            quotient = {
                remove_factors(monomial, *self.head): -value
                for monomial, value in get_polynomial(fact).items()
                if has_factors(monomial, self.head)
            }
            if not quotient:
                break
            multiple = (self.equality, make_polynomial_term(quotient))
            factors = [self.coefficient] if self.coefficient else []
            if fact.conclusion.op == "eq":
                scale = get_left_side(self.coefficient.conclusion) if self.coefficient else make_number(1)
                fact = combine_facts([], [(fact, scale), multiple])
            else:
                fact = combine_facts([(1, [fact, *factors], ())], [multiple])
        return fact


class CaseAssumption(NamedTuple):
    """A sign that was assumed without proof. `complement` is what holds instead, given its negation."""

    hypothesis: Proof
    complement: Proof


class ParameterDomain:
    """The values of the atoms `parameters` that satisfy the literals `facts`, which have no other atoms.

    `prove_generally` is the fallback for a sign that no product of bounds shows. `refutation` is set if the domain is
    found to be empty.
    """

    def __init__(
        self,
        parameters: Sequence[Term],
        facts: Iterable[Proof],
        budget: WorkBudget,
        prove_generally: Callable[[Term, Sequence[Proof]], Proof | None],
    ) -> None:
        self.budget, self._prove_generally = budget, prove_generally
        quotient_roots = [atom for atom in parameters if atom.op == "sqrt" and has_operator(atom, "div")]
        self._spare_symbols = {root: make_symbol(f"root#{root.key}", REAL) for root in quotient_roots}
        self._definitions: list[tuple[Term, Term]] = []  # spare symbols in use, with their values
        self.parameters = [*parameters, *self._spare_symbols.values()]
        self.field = FunctionField(len(self.parameters))
        self.bounds: list[Bound] = []
        self.assumptions: list[CaseAssumption] = []
        self.refutation: Proof | None = None
        self._eliminations: list[Elimination] = []
        self._inverses: dict[Term, Elimination] = {}
        self._signs: dict[tuple[str, bool, bool], Proof | None] = {}
        self._cloud: PointCloud | None = None
        roots = sorted((atom for atom in parameters if atom.op == "sqrt"), key=lambda atom: atom.depth)
        pending = sorted(facts, key=lambda fact: (fact.conclusion.op == "eq", fact.conclusion.depth))
        while not self.refutation:  # a divisor or a radicand may need the bounds that follow it
            pending_count = len(pending) + len(roots)
            pending = [fact for fact in pending if not self._add_fact(fact)]
            roots = [root for root in roots if not self._add_root(root)]
            if len(pending) + len(roots) in (0, pending_count):
                break
        if not self.refutation:
            self._simplify_bounds()

    def discharge_definitions(self, refutation: Proof) -> Proof:
        """Returns `refutation` without the hypotheses that define spare symbols."""
        for symbol, value in reversed(self._definitions):
            existence = quantify_symbols("exists", [symbol], make_op("eq", value, symbol))
            contradiction = instantiate_universal(assume_formula(negate_formula(existence)), value)
            refutation = eliminate_existential(discharge_negation(existence, contradiction), symbol, refutation)
        return refutation

    # Conversions

    def make_element(self, polynomial: Polynomial) -> RingElement:
        """Returns the kernel's `polynomial` in the parameters as an element of the ring."""
        padding = () if self.parameters else (0,)
        return self.field.make_polynomial(
            {(*map(monomial.count, self.parameters), *padding): value for monomial, value in polynomial.items()}
        )

    def make_term(self, element: RingElement) -> Term:
        """Returns the normal term of the ring's `element`."""
        polynomial: Polynomial = {}
        for exponents, value in get_terms(element).items():
            atoms = [atom for atom, exponent in zip(self.parameters, exponents, strict=False) for _ in range(exponent)]
            polynomial[tuple(sorted(atoms, key=get_term_key))] = value
        return make_polynomial_term(polynomial)

    def normalize_fact(self, fact: Proof) -> Proof | None:
        """Returns a positive multiple of the literal `fact` without inverses and eliminated parameters.

        Returns None if the sign of a divisor is not proved.
        """
        while not is_constant_fact(fact):
            self.budget.spend(len(get_polynomial(fact)))
            inverses = [atom for atom in get_atoms(get_polynomial(fact)) if atom.op == "div"]
            if not inverses:
                break
            if not (elimination := self._eliminate_inverse(max(inverses, key=lambda atom: atom.depth))):
                return None
            fact = elimination.reduce_fact(fact)
        # The relation of a root may contain earlier roots, so those relations come last, in reverse order.
        linear = [elimination for elimination in self._eliminations if len(elimination.head) == 1]
        quadratic = [elimination for elimination in self._eliminations if len(elimination.head) == 2]
        for elimination in (*linear, *reversed(quadratic)):
            fact = elimination.reduce_fact(fact)
        return fact

    def _eliminate_inverse(self, inverse: Term) -> Elimination | None:
        """Returns the elimination of the atom `inverse`, or None if the sign of its divisor is not proved."""
        if inverse not in self._inverses:
            divisor = get_divisor(inverse)
            for sign in (1, -1):
                if positive := self.prove_inequality("gt", divisor * sign):
                    axiom = instantiate_axiom("inverse", [divisor])
                    is_zero, _ = axiom.conclusion.args
                    contradiction = combine_linearly((1, positive), (-sign, assume_formula(is_zero)))
                    cancellation = combine_linearly((sign, resolve_clause(axiom, {is_zero: contradiction})))
                    self._inverses[inverse] = Elimination((inverse,), cancellation, positive)
                    break
        return self._inverses.get(inverse)

    # Facts

    def _add_fact(self, fact: Proof) -> bool:
        """Adds the literal `fact`, and returns whether that was possible."""
        normal = self.normalize_fact(fact)
        if not normal:
            return False
        if normal.conclusion is FALSE:
            self.refutation = normal
        if is_constant_fact(normal):
            return True
        if normal.conclusion.op == "eq":
            return self._add_equality(normal)
        self.bounds.append(Bound(self.make_element(get_polynomial(normal)), normal))
        self._signs, self._cloud = {key: proof for key, proof in self._signs.items() if proof}, None
        return True

    def _add_root(self, root: Term) -> bool:
        """Adds the sign and the square of the atom `root`, and returns whether its radicand is proved nonnegative."""
        clause = instantiate_axiom("square_root", [get_argument(root)])
        if clause.conclusion.op == "or":
            is_negative, _ = clause.conclusion.args
            if not (nonnegative := self.prove_inequality("ge", get_argument(root))):
                return False
            contradiction = combine_linearly((1, nonnegative), (1, assume_formula(is_negative)))
            clause = resolve_clause(clause, {is_negative: contradiction})
        return all(map(self._add_fact, split_conjunction(clause)))

    def _add_equality(self, equality: Proof) -> bool:
        """Solves `equality` for a parameter in which it is linear, or else quadratic. Returns whether there is one."""
        self._simplify_bounds()  # the sign of a parameter may not follow from the bounds after a substitution
        field, polynomial = self.field, self.make_element(get_polynomial(equality))
        constrained = {
            index for relation in field.relations.values() for index, degree in enumerate(relation.degrees()) if degree
        }
        candidates = [
            (int(degree), polynomial // field.variables[index] ** degree, index)
            for index, degree in enumerate(polynomial.degrees())
            if degree in (1, 2) and index not in constrained
        ]
        candidates.sort(key=lambda row: (row[0], row[1].total_degree(), -self.parameters[row[2]].depth, -row[2]))
        for degree, coefficient, index in candidates:
            head = (self.parameters[index],) * degree
            if coefficient.is_constant():
                [value] = get_terms(coefficient).values()
                self._eliminations.append(Elimination(head, combine_linearly((1 / value, equality))))
                if degree == 2:
                    field.relations[index] = polynomial / coefficient
                break
            signs = ((sign, self.prove_polynomial(coefficient * sign, True)) for sign in (1, -1) if degree == 1)
            if found := next(((sign, proof) for sign, proof in signs if proof), None):
                sign, positive = found
                self._eliminations.append(Elimination(head, combine_linearly((sign, equality)), positive))
                break
        else:
            return any(self._rescale_root(equality, index, lead) for degree, lead, index in candidates if degree == 2)
        self._reduce_bounds()
        return True

    def _rescale_root(self, equality: Proof, index: int, lead: RingElement) -> bool:
        """Adds `equality`, a quadratic with the coefficient `lead` in the parameter at `index`, if that is possible.

        A relation must be monic, so a spare symbol is defined as a multiple of that parameter, and replaces it.
        """
        root, sign = self.parameters[index], 1 if self._is_positive_somewhere(lead) else -1
        if root not in self._spare_symbols or not self.prove_polynomial(lead * sign, True):
            return False
        scale = self.field.unit
        for factor, multiplicity in factor_polynomial(lead)[1]:
            scale *= (factor if self._is_positive_somewhere(factor) else -factor) ** ((multiplicity + 1) // 2)
        symbol = self._spare_symbols.pop(root)
        definition = assume_formula(make_op("eq", self.make_term(scale) * root, symbol))
        self._definitions.append((symbol, self.make_term(scale) * root))
        self._eliminations.append(Elimination((root,), definition, self.prove_polynomial(scale, True)))
        self._reduce_bounds()
        scaled = self._eliminations[-1].reduce_fact(equality)
        polynomial = self.make_element(get_polynomial(scaled))
        divisor = polynomial // self.field.variables[self.parameters.index(symbol)] ** 2 * sign
        quotient, remainder = divmod(polynomial, divisor)
        if remainder or not self.prove_polynomial(divisor, True):
            return False
        return self._add_equality(self._divide_equality(scaled, divisor, quotient))

    def _divide_equality(self, equality: Proof, divisor: RingElement, quotient: RingElement) -> Proof:
        """Returns `quotient` = 0, from the `equality` `divisor` `quotient` = 0 with a provably positive `divisor`."""
        positive, term = self.prove_polynomial(divisor, True), self.make_term(quotient)
        assert positive
        refutations = [
            combine_facts([(1, [assume_formula(make_op(relation, term, 0)), positive], ())], [(equality, weight)])
            for relation, weight in (("gt", -ONE), ("lt", ONE))
        ]
        return prove_zero_by_trichotomy(term, *refutations)

    def _reduce_bounds(self) -> None:
        """Applies a new elimination to the bounds."""
        bounds, self.bounds, self._signs, self._cloud = self.bounds, [], {}, None
        for bound in bounds:
            self._add_fact(bound.proof)

    def _simplify_bounds(self) -> None:
        """Adds the signs of the parameters and of the factors of bounds, and removes the products of such signs."""
        if not self.cloud:
            for bound in self.bounds[::-1]:
                self.refutation = self.refutation or self._refute_bound(bound, True)
            return
        eliminated = {elimination.head for elimination in self._eliminations}
        pairs = zip(self.field.variables, self.parameters, strict=False)
        variables = [
            variable
            for variable, atom in pairs
            if (atom,) not in eliminated and atom not in self._spare_symbols.values()
        ]
        factors = [factor for bound in self.bounds for factor, _ in factor_polynomial(bound.polynomial)[1]]
        factors.sort(key=len)
        simple: dict[str, Bound] = {}
        for factor in {str(factor): factor for factor in (*variables, *factors)}.values():
            signed = factor if self._is_positive_somewhere(factor) else -factor
            if weak := self._prove_factor(signed, False, False):
                simple[str(factor)] = Bound(signed, self._prove_factor(signed, True, False) or weak)
                if factor in variables:
                    others = [bound for bound in self.bounds if bound.polynomial != signed]
                    self.bounds = [simple[str(factor)], *others]
            elif factor in variables:
                simple[str(factor**2)] = Bound(factor**2, prove_square_nonnegative(self.make_term(factor)))
        composite = [
            bound
            for bound in self.bounds
            if any(str(factor) not in simple for factor, _ in factor_polynomial(bound.polynomial)[1])
        ]
        self.bounds = [*simple.values(), *composite]

    # Signs

    @property
    def cloud(self) -> PointCloud:
        """Random points of the domain."""
        if self._cloud is None:
            self.budget.spend(_CLOUD_WORK)
            self._cloud = PointCloud(self.field, [bound.polynomial for bound in self.bounds])
        return self._cloud

    def prove_inequality(self, relation: str, term: Term) -> Proof | None:
        """Returns a proof that `term`, which may have inverses, has the `relation` gt or ge to 0; or None."""
        goal = normalize_term(make_op(relation, term, 0))
        if not set(get_atoms(expand_term(term))) <= {*self.parameters, *_get_inverses(term)}:
            return None
        negation = self.normalize_fact(assume_formula(negate_formula(goal)))
        if negation and not is_constant_fact(negation):
            opposite = self.prove_polynomial(-self.make_element(get_polynomial(negation)), relation == "gt")
            negation = opposite and self.normalize_fact(combine_linearly((1, negation), (1, opposite)))
        return discharge_negation(goal, negation) if negation and negation.conclusion is FALSE else None

    def assume_inequality(self, term: Term) -> bool:
        """Returns whether `term` is positive, if necessary under the new assumption that it is not 0."""
        if self.prove_inequality("gt", term):
            return True
        weak = self.prove_inequality("ge", term)
        normal = weak and self.normalize_fact(weak)
        if not normal or is_constant_fact(normal):
            return False
        return bool(self._assume_factor(self.make_element(get_polynomial(normal)), True))

    def prove_polynomial(self, polynomial: RingElement, is_strict: bool) -> Proof | None:
        """Returns a proof that the nonconstant `polynomial` is positive if `is_strict`, else nonnegative; or None."""
        if not self.cloud:
            return self._prove_factor(polynomial, is_strict)
        if self.cloud.compute_values(polynomial).min() < 0:
            return None
        product = self._prove_factors(
            polynomial,
            is_strict,
            self._is_positive_somewhere,
            lambda factor: self._prove_factor(factor, is_strict),
        )
        return product and combine_facts([product], [])

    def prove_zero_vector(self, vector: Term, inequality: Proof, weight: RingElement) -> Proof | None:
        """Returns `vector` = 0 if `inequality` says -`weight` ‖`vector`‖² >= 0 and `weight` > 0; otherwise None."""
        definite = instantiate_axiom("definite", [vector])
        if is_constant_fact(definite) or is_constant_fact(inequality):
            return None
        product = self._prove_factors(
            weight, True, self._is_positive_somewhere, lambda factor: self._prove_factor(factor, True, False)
        )
        if not product:
            return None
        constant, signs, _ = product
        _, is_positive = definite.conclusion.args
        products: list[Product] = [(1, [inequality], ()), (constant, [assume_formula(is_positive), *signs], ())]
        total = self.normalize_fact(combine_facts(products, []))
        return resolve_clause(definite, {is_positive: total}) if total and total.conclusion is FALSE else None

    def assume_positive(self, polynomial: RingElement, is_strict: bool, point: SamplePoint) -> Product | None:
        """Returns `polynomial` as a product of signs, or None if it is negative at `point`.

        A sign that holds at `point` but not on the whole domain becomes one of `assumptions`.
        """
        return self._prove_factors(
            polynomial,
            is_strict,
            lambda factor: point.compute_float(RationalFunction(self.field, factor, self.field.unit)) > 0,
            lambda factor: self._assume_factor(factor, is_strict),
        )

    def _prove_factors(
        self,
        polynomial: RingElement,
        is_strict: bool,
        is_positive: Callable[[RingElement], bool],
        prove_factor: Callable[[RingElement], Proof | None],
    ) -> Product | None:
        """Returns `polynomial` as a product of its factors, each with the sign that `is_positive` gives; or None."""
        weight, factors = factor_polynomial(polynomial)
        proofs: list[Proof] = []
        squares: list[Term] = []
        for factor, multiplicity in factors:
            if not is_strict:
                squares += [self.make_term(factor)] * (multiplicity // 2)
                multiplicity %= 2
            if multiplicity:
                sign = 1 if is_positive(factor) else -1
                if not (proof := prove_factor(factor * sign)):
                    return None
                weight *= sign**multiplicity
                proofs += [proof] * multiplicity
        return (weight, proofs, squares) if weight > 0 else None

    def _assume_factor(self, factor: RingElement, is_strict: bool) -> Proof | None:
        """Returns a proof of the sign of `factor`, if necessary from new `assumptions`."""
        if proof := self._prove_factor(factor, is_strict):
            return proof
        term = self.make_term(factor)
        hypothesis = assume_formula(make_op("gt" if is_strict else "ge", term, 0))
        complement = assume_formula(negate_formula(hypothesis.conclusion))
        if is_strict:
            if not (nonnegative := self._assume_factor(factor, False)):
                return None
            positive = combine_linearly((1, hypothesis), (1, complement))
            negative = combine_linearly((1, assume_formula(make_op("lt", term, 0))), (1, nonnegative))
            complement = prove_zero_by_trichotomy(term, positive, negative)
        elif self.cloud.compute_values(factor).min(initial=0) >= 0:
            return None  # the other case has no sample point
        self.assumptions.append(CaseAssumption(hypothesis, complement))
        self._add_fact(hypothesis)
        return hypothesis

    def _prove_factor(self, factor: RingElement, is_strict: bool, is_thorough: bool = True) -> Proof | None:
        """Returns a proof that `factor` is positive if `is_strict`, and otherwise nonnegative; or None.

        Unless `is_thorough`, it tries only products of bounds of the least degree.
        """
        for bound in self.bounds:
            if bound.polynomial == factor and (bound.is_strict or not is_strict):
                return bound.proof
        if self.cloud.compute_values(factor).min(initial=0) < 0:
            return None
        is_weak_bound = any(bound.polynomial == factor for bound in self.bounds)  # so it probably attains 0
        key = (str(factor), is_strict, is_thorough := is_thorough and not is_weak_bound)
        if key not in self._signs:
            goal = normalize_term(make_op("gt" if is_strict else "ge", self.make_term(factor), 0))
            negation = Bound(-factor, assume_formula(negate_formula(goal)))
            refutation = self._refute_by_division(negation) or self._refute_bound(negation, is_thorough)
            self._signs[key] = refutation and discharge_negation(goal, refutation)
            if not refutation and is_thorough and factor.total_degree() > 1:
                equalities = [rule.equality for rule in self._eliminations if len(rule.head) == 2]
                self._signs[key] = self._prove_generally(goal, [*(bound.proof for bound in self.bounds), *equalities])
        return self._signs[key]

    def _refute_by_division(self, hypothesis: Bound) -> Proof | None:
        """Returns a proof of false if `hypothesis` negates a factor of a bound whose cofactor is positive; or None."""
        bounds = self.bounds
        for bound in bounds:
            cofactor, remainder = divmod(-bound.polynomial, hypothesis.polynomial)
            if remainder or cofactor.is_constant() or not (bound.is_strict or hypothesis.is_strict):
                continue
            # The sign of the cofactor must not depend on `bound`, and a failure without it must not be cached.
            signs, self._signs = self._signs, dict(self._signs)
            self.bounds = [other for other in bounds if other is not bound]
            try:
                positive = self._prove_factors(
                    cofactor, True, self._is_positive_somewhere, lambda factor: self._prove_factor(factor, True, False)
                )
            finally:
                self.bounds, self._signs = bounds, signs | {key: proof for key, proof in self._signs.items() if proof}
            if positive:
                weight, factors, _ = positive
                return combine_facts([(weight, [hypothesis.proof, *factors], ()), (1, [bound.proof], ())], [])
        return None

    def _is_positive_somewhere(self, polynomial: RingElement) -> bool:
        return bool((self.cloud.compute_values(polynomial) > 0).any())

    def _refute_bound(self, hypothesis: Bound, is_thorough: bool) -> Proof | None:
        """Returns a proof of false from `hypothesis` and the bounds, or None."""
        products = find_vanishing_products(self.field, hypothesis, self.bounds, self.budget, is_thorough)
        return self.normalize_fact(combine_facts(products, [])) if products else None


def _get_inverses(term: Term) -> list[Term]:
    return [atom for atom in get_atoms(expand_term(term)) if atom.op == "div"]
