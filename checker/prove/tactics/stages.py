"""Searches for a contradiction without case splits, in stages of increasing cost.

Each round adds instances. Summation scopes and the inequalities of exp and log would slow down the many steps that
only rearrange facts, so they are added to a copy of the branch, after the round has failed without them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from checker.kernel.rules import Proof, cut_lemma
from checker.kernel.sorts import get_spaces
from checker.prove.arithmetic.combination import FIRST_BATCH_SIZE, ProductSearch
from checker.prove.arithmetic.oracle import derive_oracle_contradiction
from checker.prove.arithmetic.semidefinite import derive_contradiction_by_squares
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.rewriting import EliminationMode
from checker.prove.core.saturation import saturate_round, saturate_scopes
from checker.prove.core.summation_scope import SummationScope

MAX_ROUNDS = 4

# Shares of the remaining work.
_EXTENSION_SHARE = 0.5
_LINEAR_SHARE = 0.6
_SEMIDEFINITE_SHARE = 0.5

_MAX_SEMIDEFINITE_STAGES = 4
_ALTERNATIVE_MODE_COLUMNS = 3 * FIRST_BATCH_SIZE
_GOALLESS_COLUMN_DIVISOR = 8  # a branch without a goal literal gets this fraction of the further columns


class Stage(NamedTuple):
    round_number: int
    has_scopes: bool = False
    is_analytic: bool = False

    @property
    def is_plain(self) -> bool:
        return not self.has_scopes and not self.is_analytic

    def __str__(self) -> str:
        parts = [f"round {self.round_number}"]
        if self.has_scopes:
            parts.append("sums")
        if self.is_analytic:
            parts.append("exp/log")
        return " + ".join(parts)


STAGES = (
    Stage(1),
    Stage(1, has_scopes=True),
    Stage(1, is_analytic=True),
    Stage(2),
    Stage(1, has_scopes=True, is_analytic=True),
    Stage(2, has_scopes=True),
    Stage(2, is_analytic=True),
    Stage(3),
    Stage(2, has_scopes=True, is_analytic=True),
    Stage(3, has_scopes=True),
    Stage(3, is_analytic=True),
    Stage(4),
)
_ANALYTIC_FIRST_STAGES = tuple(Stage(stage.round_number, stage.is_analytic, stage.has_scopes) for stage in STAGES)


def refute_by_saturation(branch: Branch, try_tactics: Callable[[], Proof | None] | None = None) -> Proof | None:
    """Returns a proof of false from the facts of `branch`, or None. Leaves `branch` saturated.

    `try_tactics` is called once, after the cheapest stages; a proof that it returns is the result.
    """
    # A goal log(a) <= log(b) almost always follows from a <= b, which a tactic proves.
    prefers_tactics = bool(branch.goal_literals) and _is_logarithm_comparison(branch.goal_literals[0])
    programs: list[ProductSearch] = []
    for staged, scopes in generate_stages(branch):
        if try_tactics and (staged.round_number > 1 or (staged.analytic and (scopes or prefers_tactics))):
            if refutation := try_tactics():
                return refutation
            try_tactics = None
        if branch.context.task.is_side_condition and staged.goal_literals:
            goal_literal = staged.goal_literals[0]
            if refutation := staged.signs.refute_formula(goal_literal.conclusion):
                return staged.discharge_witnesses(cut_lemma(goal_literal, refutation))
        programs.append(ProductSearch(staged, scopes))
        if refutation := staged.refutation or _solve_linear(
            programs[-1], min(branch.strategy.column_limit, FIRST_BATCH_SIZE)
        ):
            return staged.discharge_witnesses(refutation)
    if try_tactics and (refutation := try_tactics()):
        return refutation
    for staged, refutation in _run_larger_solvers(branch, programs):
        if refutation:
            return staged.discharge_witnesses(refutation)
    return None


def refute_with_fact(branch: Branch, fact: Proof) -> Proof | None:
    """Returns a proof of false from `branch` and `fact`, by saturation alone, or None. Does not change `branch`."""
    branch = branch.fork()
    branch.add_fact(fact, 0)
    refutation = refute_by_saturation(branch)
    return refutation and branch.discharge_witnesses(refutation)


def generate_stages(
    branch: Branch, max_round: int = MAX_ROUNDS, allows_analytic: bool = True
) -> Iterator[tuple[Branch, list[SummationScope]]]:
    """Yields copies of `branch` with more and more facts, up to `max_round`, each with its summation scopes.

    A stage that adds no literal is skipped. Pass a proof found on a copy through its `discharge_witnesses`.
    """
    context = branch.context
    rounds: dict[int, Branch] = {}
    sizes: set[tuple[int, ...]] = set()
    goal_atoms = get_top_level_atoms(branch.goal_literals[0].conclusion) if branch.goal_literals else ()
    for stage in _ANALYTIC_FIRST_STAGES if any(atom.op in ("exp", "log") for atom in goal_atoms) else STAGES:
        if stage.round_number > min(max_round, branch.strategy.round_count) or (
            branch.signs_only and not stage.is_plain
        ):
            continue
        if stage.round_number not in rounds:
            saturate_round(branch, stage.round_number)
            rounds[stage.round_number] = branch.fork()
        staged, scopes = rounds[stage.round_number].fork(), list[SummationScope]()
        if stage.is_analytic and (not allows_analytic or staged.atoms_by_head.keys().isdisjoint(("exp", "log"))):
            continue
        extend = partial(_extend_stage, staged, stage, scopes)
        if not stage.is_plain and not context.run_subsearch(None, _EXTENSION_SHARE, extend):
            context.tracer.log_line("stage %s: stopped at its work or size limit", stage)
            continue
        size = (len(staged.literals), bool(staged.refutation), *(len(scope.inner.literals) for scope in scopes))
        if size not in sizes:
            sizes.add(size)
            context.tracer.log_line(
                "stage %s: literals %d, clauses %d, instances %d%s",
                *(stage, len(staged.literals), len(staged.clauses), staged.instance_count),
                ", contradictory" if staged.refutation else "",
            )
            yield staged, scopes


def _extend_stage(branch: Branch, stage: Stage, scopes: list[SummationScope]) -> bool:
    """Adds to `branch` what `stage` has beyond its round, appends its scopes to `scopes`, and returns True."""
    if stage.is_analytic:
        branch.enable_analytic_rules()
        saturate_round(branch, stage.round_number)
    if stage.has_scopes and not branch.refutation:
        scopes += saturate_scopes(branch)
    return True


def _is_logarithm_comparison(literal: Proof) -> bool:
    polynomial = get_polynomial(literal)
    return len(polynomial) == 2 and all(monomial and monomial[-1].op == "log" for monomial in polynomial)


def _run_larger_solvers(branch: Branch, programs: list[ProductSearch]) -> Iterator[tuple[Branch, Proof | None]]:
    """Yields the result of each further solver call, with its copy of `branch`. `programs` are those of the stages."""
    context, strategy = branch.context, branch.strategy
    if branch.goal_literals and programs and strategy.column_limit > FIRST_BATCH_SIZE:
        first_stage = programs[0].branch
        for mode in _find_alternative_modes(first_stage):
            yield first_stage, _solve_linear(ProductSearch(first_stage, [], mode), _ALTERNATIVE_MODE_COLUMNS)
    column_limit = strategy.column_limit
    if not branch.goal_literals:
        column_limit = min(column_limit, FIRST_BATCH_SIZE + column_limit // _GOALLESS_COLUMN_DIVISOR)
    for program in programs if branch.goal_literals else programs[-1:]:
        yield program.branch, _solve_linear(program, column_limit)
    if strategy.allows_oracle:
        refutation = derive_oracle_contradiction(programs[-1].branch)
        context.tracer.log_line("z3 oracle: %s", "succeeded" if refutation else "failed")
        if refutation:
            context.record_engine(refutation, "z3")
        yield programs[-1].branch, refutation
    if strategy.basis_size:
        for program in programs[:_MAX_SEMIDEFINITE_STAGES]:
            search = partial(_solve_semidefinite, program.branch, program.summations)
            yield program.branch, context.run_subsearch("sums of squares", _SEMIDEFINITE_SHARE, search)


def _find_alternative_modes(branch: Branch) -> Iterator[EliminationMode]:
    """Yields the elimination modes that may suit the goal of `branch` better than the default, VECTORS."""
    goal_atoms = get_top_level_atoms(branch.goal_literals[0].conclusion)
    goal_monomials = {(atom,) for atom in goal_atoms if atom.op != "inner"}
    polynomials = map(get_polynomial, branch.get_equalities())
    if any(len(polynomial) > 2 and not goal_monomials.isdisjoint(polynomial) for polynomial in polynomials):
        yield EliminationMode.ALL
    if any(atom.op in ("norm", "div") for atom in goal_atoms) and branch.get_equalities(get_spaces):
        yield EliminationMode.MONOMIALS


def _solve_linear(program: ProductSearch, column_limit: int) -> Proof | None:
    """Returns a refutation by the linear `program`, grown to at most `column_limit` columns, or None."""
    if not column_limit:
        return None
    name = f"linear program, up to {column_limit} columns"
    return program.branch.context.run_subsearch(
        name, _LINEAR_SHARE, partial(program.derive_contradiction, column_limit)
    )


def _solve_semidefinite(branch: Branch, scopes: list[SummationScope]) -> Proof | None:
    """Returns a refutation by sums of squares, or None. An exhaustive strategy tries every elimination mode."""
    refutation = derive_contradiction_by_squares(branch, list(scopes), EliminationMode.VECTORS)
    for mode in (EliminationMode.ALL, EliminationMode.MONOMIALS) if branch.strategy.exhaustive else ():
        refutation = (
            refutation
            or ProductSearch(branch, list(scopes), mode).derive_contradiction(branch.strategy.column_limit)
            or derive_contradiction_by_squares(branch, list(scopes), mode)
        )
    return refutation
