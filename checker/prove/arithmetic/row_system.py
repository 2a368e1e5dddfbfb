"""The literals of a branch as rows over one ring, ready to be multiplied and added.

Inside a sum, facts about the index hold term by term. They are multiplied by the marker of their range, and a linking
row says that the marker times a summand is the sum. So one linear program weights, sums and telescopes them.
"""

from collections.abc import Mapping, Sequence

from checker.kernel.normal import expand_inner_product, expand_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import FALSE, Term
from checker.logic.binders import instantiate_binder
from checker.logic.polynomials import get_atoms
from checker.prove.arithmetic.laurent import LaurentRing, multiply_by_monomial, pack_variable
from checker.prove.arithmetic.projections import project_equalities
from checker.prove.arithmetic.rows import Row, RowScope
from checker.prove.core.atoms import get_inner_factorizations
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, prove_square_nonnegative
from checker.prove.core.formulas import INEQUALITIES
from checker.prove.core.rewriting import EliminationMode, Rewriter, clear_denominators
from checker.prove.core.summation_scope import SummationScope

WORK_PER_LITERAL = 2
DERIVED_GENERATION = 1  # of a row whose fact is not a literal of the branch


class RowSystem:
    """The rows of `branch` and of its `summations`, with equalities substituted as `mode` says.

    `goal_rows` negate the goal. `goal_consequences` follow from that negation, so a proof may use one in its place.
    """

    def __init__(self, branch: Branch, summations: Sequence[SummationScope], mode: EliminationMode) -> None:
        self.ring = LaurentRing()
        self.context = branch.context
        self.rows: list[Row] = []
        self.goal_rows: list[Row] = []
        self.goal_consequences: list[Row] = []
        self._bounded_pairs: set[tuple[RowScope, Term, Term]] = set()
        self._distinct_rows: dict[tuple[int, str, frozenset[object]], Row] = {}
        self.outer_scope = self._add_scope(branch, branch.literals, Rewriter(branch.signs, mode), None)
        self.inner_scopes = [self._add_summation(summation, mode) for summation in summations]
        self._scopes_by_marker = {scope.marker: scope for scope in self.inner_scopes}

    def get_scope(self, monomial: int) -> RowScope:
        """Return the inner scope whose marker is a factor of `monomial`, or the outer scope if there is none."""
        if self._scopes_by_marker:
            for variable, _ in self.ring.get_exponents(monomial):
                if scope := self._scopes_by_marker.get(pack_variable(variable)):
                    return scope
        return self.outer_scope

    def add_inner_product_bounds(self, scope: RowScope, left: Term, right: Term) -> list[Row]:
        """Add and return the new rows that bound the inner product of `left` and `right` by their squared norms.

        They go to `scope` if a vector depends on its index. None is added unless both squared norms are in use.
        """
        if left.sort != right.sort:
            return []
        row_count = len(self.rows)
        if not scope.summation or scope.summation.index not in left.symbols | right.symbols:
            scope = self.outer_scope
        squared_norms = [
            scope.rewriter.reduce_polynomial(expand_inner_product(expand_term(vector), expand_term(vector)))
            for vector in (left, right)
        ]
        has_norms = all(atom in self.ring.atoms for norm in squared_norms for atom in get_atoms(norm))
        if has_norms and (scope, left, right) not in self._bounded_pairs:
            self._bounded_pairs.add((scope, left, right))
            for fact in (
                prove_square_nonnegative(left - right),
                prove_square_nonnegative(left + right),
                self.context.cite_lemma("inner_squared", left, right),
            ):
                if fact and fact.conclusion.args:
                    self._add_fact(scope, fact, DERIVED_GENERATION)
        return self.rows[row_count:]

    def _add_summation(self, summation: SummationScope, mode: EliminationMode) -> RowScope:
        """Add the literals about the index of `summation` and a linking row for each sum; return the new scope."""
        branch, index = summation.inner, summation.index
        rewriter = Rewriter(branch.signs, mode, self.outer_scope.rewriter, index)
        literals = {fact: age for fact, age in branch.literals.items() if index in fact.conclusion.symbols}
        scope = self._add_scope(branch, literals, rewriter, summation)
        for sum_atom in summation.sums:
            summand = scope.pack_polynomial(expand_term(instantiate_binder(sum_atom, index)))
            total = self.outer_scope.pack_polynomial(expand_term(sum_atom))
            link = multiply_by_monomial(summand, scope.marker, -1) | total
            self.rows.append(scope.make_row(link, "eq", 0, linked_sum=sum_atom))
        return scope

    def _add_scope(
        self, branch: Branch, literals: Mapping[Proof, int], rewriter: Rewriter, summation: SummationScope | None
    ) -> RowScope:
        """Add the rows for `literals`, which map facts of `branch` to their generations; return the new scope.

        Orients the equalities into `rewriter`, and closes an outermost `branch` if a literal reduces to false.
        """
        branch.signs.invalidate_failures()
        scope = RowScope(self.ring, branch, rewriter, summation)
        ordered = sorted(literals, key=literals.__getitem__)
        rewriter.add_equalities([fact for fact in ordered if fact.conclusion.op == "eq"], literals)
        facts = [fact for fact in ordered if fact.conclusion.op in INEQUALITIES]
        facts += _prove_rewritten_norms(scope)
        facts += [fact for fact in rewriter.unoriented if fact.conclusion.args[0].sort in SCALARS]
        self.context.budget.spend(WORK_PER_LITERAL * len(literals))
        goal_negations = {branch.negated_goal, *(fact.conclusion for fact in branch.goal_literals[:1])}
        for fact in [*facts, *project_equalities(branch, rewriter, facts)]:
            for variant in dict.fromkeys([fact, clear_denominators(fact, rewriter)]):
                if variant.conclusion is FALSE and not summation:
                    branch.set_refutation(variant)
                if not variant.conclusion.args:
                    continue
                row = self._add_fact(scope, variant, literals.get(fact, DERIVED_GENERATION))
                if row and fact in branch.goal_literals:
                    self.goal_rows.append(row)
                elif row and not goal_negations.isdisjoint(fact.hypotheses):
                    self.goal_consequences.append(row)
        return scope

    def _add_fact(self, scope: RowScope, fact: Proof, generation: int) -> Row | None:
        """Return the row of `fact` in `scope`, adding it if it is new; None if it reduces to 0 = 0 or 0 >= 0."""
        row = scope.make_row(scope.pack_polynomial(get_polynomial(fact)), fact.conclusion.op, generation, fact)
        if not row.polynomial and row.relation != "gt":
            return None
        key = (scope.marker, row.relation, frozenset(row.polynomial.items()))
        if key not in self._distinct_rows:
            self._distinct_rows[key] = row
            self.rows.append(row)
        return self._distinct_rows[key]


def _prove_rewritten_norms(scope: RowScope) -> list[Proof]:
    """Return <v, v> >= 0 for each squared norm that the equalities of `scope` rewrite, which would hide its sign."""
    products = scope.branch.get_closed_atoms("inner", True)
    if scope.summation:
        products = [product for product in products if scope.summation.index in product.symbols]
    rewritten = [
        product for product in products if scope.rewriter.reduce_polynomial({(product,): 1}) != {(product,): 1}
    ]
    return [
        prove_square_nonnegative(left)
        for product in rewritten
        for left, right in get_inner_factorizations(product)
        if left is right
    ]
