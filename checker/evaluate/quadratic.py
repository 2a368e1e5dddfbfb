"""Eliminates `forall` over real numbers from polynomial identities and quadratic inequalities."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from checker.evaluate.scalars import (
    Scalar,
    Truth,
    combine_truths,
    compare_scalars,
    divide_scalars,
    multiply_scalars,
    subtract_scalars,
)
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, make_polynomial_term
from checker.kernel.terms import TRUE, Term, join_terms, make_op, quantify_symbols

MAX_VARIABLES = 16
MAX_SYMBOLIC_MONOMIALS = 60  # in a block whose entries are not numbers; each pivot doubles their degree
MONOMIAL_PAIRS_PER_OPERATION = 4  # converts the cost of a symbolic pivot into the evaluator's unit

type QuadraticForm = dict[int, dict[int, Scalar]]  # a symmetric matrix, by row and column index


def eliminate_quantifiers(
    variables: Sequence[Term], body: Truth, simplify: Callable[[Term], Scalar], charge: Callable[[int], None]
) -> Truth:
    """Returns an equivalent of "`body` holds for all `variables`", with a quantifier only where none can be eliminated.

    `simplify` returns the value of a term that has no unknown, and otherwise the term. `charge` receives the work.
    """
    return _QuantifierEliminator(simplify, charge).eliminate_variables(variables, body)


@dataclass(frozen=True)
class _QuantifierEliminator:
    """Holds the callbacks of `eliminate_quantifiers`."""

    simplify: Callable[[Term], Scalar]
    charge: Callable[[int], None]

    def eliminate_variables(self, variables: Sequence[Term], body: Truth) -> Truth:
        """Returns an equivalent of `body` for all `variables`."""
        return self._eliminate_from_formula(variables, normalize_term(body)) if isinstance(body, Term) else body

    def _eliminate_from_formula(self, variables: Sequence[Term], formula: Term) -> Truth:
        """Returns an equivalent of the normal `formula` for all `variables`."""
        if not formula.symbols:
            value = self.simplify(formula)
            return value if isinstance(value, Term) else bool(value)
        variables = [variable for variable in variables if variable in formula.symbols]
        if not variables:
            return formula
        if formula.op == "and":
            return combine_truths(True, (self._eliminate_from_formula(variables, part) for part in formula.args))
        if formula.op == "or":
            return self._eliminate_from_disjunction(variables, formula)
        if formula.op in ("eq", "ne", "ge", "gt") and len(variables) <= MAX_VARIABLES:
            coefficients = _collect_coefficients(expand_term(formula.args[0]), variables)
            if coefficients is not None and (formula.op == "eq" or all(len(key) <= 2 for key in coefficients)):
                with suppress(SizeLimitError):
                    values = {key: self.simplify(make_polynomial_term(part)) for key, part in coefficients.items()}
                    return self._eliminate_from_literal(variables, formula.op, values)
        return quantify_symbols("forall", variables, formula)

    def _eliminate_from_disjunction(self, variables: Sequence[Term], formula: Term) -> Truth:
        """Returns an equivalent of `formula` for all `variables`: one that only one disjunct has moves into it."""
        if coefficients := _match_definite_form(variables, formula):
            with suppress(SizeLimitError):
                return self._require_definite(variables, coefficients)
        shared = [variable for variable in variables if sum(variable in part.symbols for part in formula.args) > 1]
        if len(shared) == len(variables):
            return quantify_symbols("forall", variables, formula)
        disjuncts = []
        for part in formula.args:
            local = [variable for variable in variables if variable in part.symbols and variable not in shared]
            disjuncts.append(self.eliminate_variables(local, part))
        return self.eliminate_variables(shared, combine_truths(False, disjuncts))

    def _require_definite(self, variables: Sequence[Term], coefficients: dict[Monomial, Polynomial]) -> Truth:
        """Returns when the quadratic form with `coefficients` is positive wherever not all `variables` are 0.

        It is homogeneous and even, so the last variable that is not 0 may be taken as 1.
        """
        values = {key: self.simplify(make_polynomial_term(part)) for key, part in coefficients.items()}
        truths = []
        for count, last in enumerate(variables):
            restricted = {
                tuple(variable for variable in monomial if variable is not last): value
                for monomial, value in values.items()
                if set(monomial) <= {*variables[:count], last}
            }
            truths.append(self._eliminate_from_literal(variables[:count], "gt", restricted))
        return combine_truths(True, truths)

    def _eliminate_from_literal(
        self, variables: Sequence[Term], relation: str, coefficients: dict[Monomial, Scalar]
    ) -> Truth:
        """Returns when the polynomial with `coefficients` is in `relation` to 0 for all `variables`."""
        if relation == "eq":
            return combine_truths(True, [compare_scalars("eq", value, 0) for value in coefficients.values()])
        if relation == "ne":  # a polynomial with no root has one sign
            negated = {monomial: multiply_scalars(-1, value) for monomial, value in coefficients.items()}
            signs = [self._eliminate_from_literal(variables, "gt", side) for side in (coefficients, negated)]
            return combine_truths(False, signs)
        constant_index = len(variables)  # the last row and column belong to the constant 1
        indices = range(constant_index + 1)
        form: QuadraticForm = {row: dict.fromkeys(indices, 0) for row in indices}
        for monomial, value in coefficients.items():
            row, column = [*map(variables.index, monomial), constant_index, constant_index][:2]
            form[row][column] = form[column][row] = value if row == column else multiply_scalars(Fraction(1, 2), value)
        return self._require_semidefinite(form, relation)

    def _require_semidefinite(self, form: QuadraticForm, last_relation: str) -> Truth:
        """Returns when `form` is positive semidefinite, with its last pivot in `last_relation` (ge or gt) to 0."""
        self.charge(len(form) ** 2)
        first, *rest = form
        pivot = form[first][first]
        if not rest:
            return compare_scalars(last_relation, pivot, 0)
        block = _find_connected_block(form)
        if len(block) == 1:
            is_nonnegative = compare_scalars("ge", pivot, 0)
            is_rest_semidefinite = self._require_semidefinite(_get_submatrix(form, rest), last_relation)
            return combine_truths(True, [is_nonnegative, is_rest_semidefinite])
        if rest[-1] not in block:  # an independent block, without the constant
            others = [index for index in rest if index not in block]
            is_block_semidefinite = self._require_semidefinite(_get_submatrix(form, sorted(block)), "ge")
            is_rest_semidefinite = self._require_semidefinite(_get_submatrix(form, others), last_relation)
            return combine_truths(True, [is_block_semidefinite, is_rest_semidefinite])
        alternatives = []
        is_pivot_positive = compare_scalars("gt", pivot, 0)
        if is_pivot_positive is not False:
            is_rest_semidefinite = self._require_semidefinite(
                self._compute_schur_complement(form, block), last_relation
            )
            alternatives.append(combine_truths(True, [is_pivot_positive, is_rest_semidefinite]))
        is_row_zero = combine_truths(True, [compare_scalars("eq", entry, 0) for entry in form[first].values()])
        if is_row_zero is not False:
            is_rest_semidefinite = self._require_semidefinite(_get_submatrix(form, rest), last_relation)
            alternatives.append(combine_truths(True, [is_row_zero, is_rest_semidefinite]))
        return combine_truths(False, alternatives)

    def _compute_schur_complement(self, form: QuadraticForm, block: Sequence[int]) -> QuadraticForm:
        """Returns the Schur complement of the first pivot of `form`; in its `block`, times the pivot if symbolic."""
        first, *rest = form
        pivot = form[first][first]
        monomial_count = sum(
            len(expand_term(entry)) for row in block for entry in form[row].values() if isinstance(entry, Term)
        )
        if monomial_count > MAX_SYMBOLIC_MONOMIALS:
            raise SizeLimitError(f"a quadratic form has more than {MAX_SYMBOLIC_MONOMIALS} symbolic monomials")
        self.charge(monomial_count**2 // MONOMIAL_PAIRS_PER_OPERATION)
        complement = _get_submatrix(form, rest)
        for row in block[1:]:
            for column in block[1:]:
                entry = subtract_scalars(
                    multiply_scalars(pivot, form[row][column]), multiply_scalars(form[row][first], form[first][column])
                )
                if not isinstance(pivot, Term):
                    entry = divide_scalars(entry, pivot)
                complement[row][column] = self.simplify(normalize_term(entry)) if isinstance(entry, Term) else entry
        return complement


def _match_definite_form(variables: Sequence[Term], disjunction: Term) -> dict[Monomial, Polynomial] | None:
    """Returns the coefficients of q if `disjunction` says that all `variables` are 0 or a quadratic form q is > 0."""
    if len(disjunction.args) != 2 or len(variables) > MAX_VARIABLES:
        return None
    is_origin = normalize_term(join_terms("and", [make_op("eq", variable, 0) for variable in variables], TRUE))
    for first, second in (disjunction.args, disjunction.args[::-1]):
        if first is is_origin and second.op == "gt":
            coefficients = _collect_coefficients(expand_term(second.args[0]), variables)
            if coefficients and all(len(monomial) == 2 for monomial in coefficients):
                return coefficients
    return None


def _find_connected_block(form: QuadraticForm) -> list[int]:
    """Returns the first index of `form`, followed by those that non-zero entries connect to it."""
    first, *rest = form
    block = [first]
    for row in block:  # a breadth-first search, which extends the list that it iterates
        block += [column for column in rest if column not in block and form[row][column] != 0]
    return block


def _get_submatrix(form: QuadraticForm, indices: Sequence[int]) -> QuadraticForm:
    return {row: {column: form[row][column] for column in indices} for row in indices}


def _collect_coefficients(polynomial: Polynomial, variables: Sequence[Term]) -> dict[Monomial, Polynomial] | None:
    """Returns the coefficients of `polynomial` as a polynomial in `variables`; None if one occurs inside an atom."""
    coefficients: dict[Monomial, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        cofactor = tuple(atom for atom in monomial if atom not in variables)
        if not all(atom.symbols.isdisjoint(variables) for atom in cofactor):
            return None
        coefficients.setdefault(tuple(atom for atom in monomial if atom in variables), {})[cofactor] = coefficient
    return coefficients
