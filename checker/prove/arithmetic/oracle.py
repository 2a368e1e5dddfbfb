"""The last resort: z3 decides the literals and clauses of a branch as real arithmetic, and gives no certificate.

Atoms become real variables. Vectors get lower-triangular coordinates, which represent every Gram matrix, so the
result holds in every dimension.
"""

from checker.kernel.normal import expand_term
from checker.kernel.rules import Proof, trust_oracle
from checker.kernel.sorts import REAL, SCALARS
from checker.kernel.terms import ONE, ZERO, Term, join_terms, make_number, make_op, make_symbol
from checker.prove.core.branch import Branch
from checker.solvers.smtlib import Script
from checker.solvers.z3_adapter import Limits, Status, check_satisfiability

MAX_VECTORS = 7  # that get coordinates; an inner product with any further vector is an unconstrained variable
Z3_LIMITS = Limits(resource_units=3_000_000, cpu_seconds=2.5)
_LITERAL_OPERATORS = ("ge", "gt", "eq", "ne")


class RealAbstraction:
    """Translates normal formulas to polynomial constraints on real variables."""

    def __init__(self) -> None:
        self._atom_variables: dict[Term, Term] = {}
        self._vector_indices: dict[Term, int] = {}

    @property
    def variables(self) -> list[Term]:
        """The variables that the translations so far have introduced."""
        coordinates = [
            _make_coordinate(index, axis) for index in self._vector_indices.values() for axis in range(index + 1)
        ]
        return [*self._atom_variables.values(), *coordinates]

    def translate_formula(self, formula: Term) -> Term | None:
        """Return the constraint for the normal `formula`, or None if part of it is not scalar arithmetic."""
        if formula.op in ("and", "or"):
            operands = [self.translate_formula(operand) for operand in formula.args]
            return make_op(formula.op, *filter(None, operands)) if all(operands) else None
        if formula.op not in _LITERAL_OPERATORS or formula.args[0].sort not in SCALARS:
            return None
        products = [
            make_op("mul", make_number(coefficient), ONE, *map(self._translate_atom, monomial))
            for monomial, coefficient in expand_term(formula.args[0]).items()
        ]
        return make_op(formula.op, join_terms("add", [ZERO, *products], ZERO), ZERO)

    def _translate_atom(self, atom: Term) -> Term:
        """Return the variable for `atom`, or for an inner product its expansion in coordinates."""
        indices = self._vector_indices
        if atom.op == "inner" and len(indices.keys() | set(atom.args)) <= MAX_VECTORS:
            left, right = (indices.setdefault(vector, len(indices)) for vector in atom.args)
            shared_axes = range(min(left, right) + 1)
            products = [_make_coordinate(left, axis) * _make_coordinate(right, axis) for axis in shared_axes]
            return make_op("add", ZERO, *products)
        if atom not in self._atom_variables:
            self._atom_variables[atom] = make_symbol(f"s{len(self._atom_variables)}", REAL)
        return self._atom_variables[atom]


def _make_coordinate(vector_index: int, axis: int) -> Term:
    return make_symbol(f"v{vector_index}_{axis}", REAL)


def derive_oracle_contradiction(branch: Branch) -> Proof | None:
    """Return an oracle proof of false if z3 finds the arithmetic facts of `branch` unsatisfiable, and otherwise None.

    Omitting the other facts is sound.
    """
    facts = [*branch.literals, *(clause.proof for clause in branch.clauses if clause.splittable)]
    abstraction = RealAbstraction()
    translated = [(fact, formula) for fact in facts if (formula := abstraction.translate_formula(fact.conclusion))]
    script = Script()
    for variable in abstraction.variables:
        script.declare_symbol(variable, variable.name)
    for _, formula in translated:
        script.assert_formula(formula)
    if check_satisfiability(script, ["qfnra-nlsat"], Z3_LIMITS).status is not Status.UNSAT:
        return None
    return trust_oracle("z3", [fact for fact, _ in translated])
