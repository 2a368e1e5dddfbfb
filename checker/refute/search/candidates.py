"""Candidate witnesses for a list of constraints: template by template, and in each by the cheapest method first."""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import count

from checker.evaluate import UndecidedError, Witness
from checker.kernel.errors import SizeLimitError
from checker.kernel.terms import Term
from checker.refute.search.efforts import EFFORT_LIMITS, EffortLimits
from checker.refute.search.elimination import EliminatedSystem
from checker.refute.search.operations import convert_to_float, convert_to_rational
from checker.refute.search.random_search import search_randomly
from checker.refute.search.shrinking import shrink_point
from checker.refute.search.smt import SmtResult, solve_constraints
from checker.refute.search.system import ConstraintSystem
from checker.refute.search.tape import Point, Tape
from checker.refute.templates.assembly import Solution, assemble_witness
from checker.refute.templates.enumeration import TemplateEnumerator
from checker.refute.templates.grounding import ground_constraints
from checker.refute.templates.rotation_invariance import make_orthonormal_point, make_rotation_constraints
from checker.refute.templates.template import ModelTemplate
from checker.refute.tracing import LOGGER
from checker.solvers.budget import WorkBudget
from checker.solvers.smtlib import is_algebraic
from checker.solvers.z3_adapter import Status
lazy from checker.refute.search.gauss_newton import run_gauss_newton

# The work that is charged for each stage.
BASE_TEMPLATE_WORK = 60
TEMPLATE_WORK_PER_CONSTRAINT = 10
COMPILATION_WORK_PER_INSTRUCTION = 6
BASE_Z3_WORK = 4000
Z3_WORK_PER_INSTRUCTION = 15
Z3_WORK_FACTOR = 1.3
CHARGED_SHRINK_SHARE = 0.5

MIN_ORTHONORMAL_DIMENSION = 3
MAX_Z3_FAILURES = 2  # after this many `unknown` results, z3 gets no system that is at least as large as those
MAX_SHRINK_TRIALS = 1500
RETRY_TRIAL_FACTOR = 3

# Structured templates are many, and most have no solution. They first get only the random search, until this share of
# the budget is spent; then those that remain open get the solvers.
SWEEP_SHARE = 0.7
GAUSS_NEWTON_SHARE = 0.6  # of the rest
SWEEP_TRIALS = 80  # on a probability tree


def iter_candidates(
    constraints: Sequence[Term], fixed: Witness, dimensions: range, effort: int, budget: WorkBudget
) -> Iterator[Witness]:
    """Yields unconfirmed witnesses for `constraints` that extend `fixed`, in one of `dimensions`.

    `effort` is one of `EFFORTS`. Stops when `budget` is exhausted, or when no template remains.
    """
    limits = EFFORT_LIMITS[effort]
    solver = _TemplateSolver(limits, budget)
    seen_groundings: set[tuple[Term, ...]] = set()
    LOGGER.debug("  component of size %d: budget of %d work units", len(constraints), budget.remaining)
    sweep_end = budget.remaining * (1 - SWEEP_SHARE)
    for template in TemplateEnumerator(constraints, fixed, dimensions, budget, simple_only=effort == 0):
        if budget.remaining < sweep_end:
            yield from solver.iter_deferred_candidates()
        if not budget.charge(BASE_TEMPLATE_WORK + TEMPLATE_WORK_PER_CONSTRAINT * len(constraints)):
            break
        LOGGER.debug("    template: %s", template)
        grounded = ground_constraints(constraints, template, budget)
        if grounded is None:
            solver.log_stage("grounding", "a constraint is false or exceeds a limit")
        elif tuple(grounded) in seen_groundings:
            solver.log_stage("grounding", "same as for an earlier template")
        else:
            seen_groundings.add(tuple(grounded))
            yield from _assemble_candidates(template, solver.solve_template(template, grounded))
    yield from solver.iter_deferred_candidates()
    for _ in range(limits.retry_rounds):
        for template, tape in solver.undecided:
            if not budget.is_exhausted:
                LOGGER.debug("    template again: %s", template)
                yield from _assemble_candidates(template, solver.retry_tape(tape))
    reason = "the work budget is exhausted" if budget.is_exhausted else "no template remains"
    LOGGER.debug("  stopped: %s (%d work units spent)", reason, budget.spent)


def _assemble_candidates(template: ModelTemplate, solutions: Iterator[Solution]) -> Iterator[Witness]:
    """Yields the witness of each of the `solutions` under `template`, except where a limit is exceeded."""
    try:
        for solution in solutions:
            try:
                witness = assemble_witness(template, solution)
            except (UndecidedError, SizeLimitError) as error:
                LOGGER.debug("      solution dropped: %s", error)
            else:
                yield witness
    except (UndecidedError, SizeLimitError) as error:
        LOGGER.debug("      template dropped: %s", error)


class _TemplateSolver:
    """Runs the methods within `limits` on the templates of one search, and charges their work to `budget`.

    `undecided` has the templates that z3 has not shown to be unsatisfiable, and that are worth a retry.
    """

    def __init__(self, limits: EffortLimits, budget: WorkBudget) -> None:
        self.undecided: list[tuple[ModelTemplate, Tape]] = []
        self._deferred: deque[tuple[ModelTemplate, Tape]] = deque()
        self._limits = limits
        self._budget = budget
        self._seeds = count(limits.random_trials)  # so each effort starts from another seed
        self._z3_failure_sizes: list[int] = []  # the numbers of free unknowns for which z3 returned `unknown`

    def log_stage(self, stage: str, outcome: str) -> None:
        LOGGER.debug("      %s: %s (%d work units spent)", stage, outcome, self._budget.spent)

    def solve_template(self, template: ModelTemplate, grounded: Sequence[Term]) -> Iterator[Solution]:
        """Yields the solution that each method finds for the constraints `grounded` under `template`."""
        system = EliminatedSystem(grounded) if template.is_structured else ConstraintSystem(grounded)
        if isinstance(system, EliminatedSystem):
            self._budget.charge(system.work)
            if system.is_infeasible:
                self.log_stage("elimination", "a constraint is false")
                return
        tape = Tape(system)
        self._budget.charge(COMPILATION_WORK_PER_INSTRUCTION * tape.instruction_count)
        if template.fixed.dimension >= MIN_ORTHONORMAL_DIMENSION:
            point = make_orthonormal_point(system.free_unknowns, template.fixed.dimension)
            yield from self._make_exact("orthonormal vectors", tape, point if tape.is_feasible(point) else None)
        trial_count = self._limits.random_trials
        yield from self._run_random_search(tape, min(trial_count, SWEEP_TRIALS) if template.tree else trial_count)
        if not system.free_unknowns:  # rounding errors may have rejected the only point
            self.log_stage("exact evaluation", "no free unknown")
            yield system.compute_solution([])
            return
        if not self._limits.z3_work or self._budget.is_exhausted:
            return
        if template.is_structured:
            self._deferred.append((template, tape))
        else:
            yield from self._run_solvers(template, tape)

    def iter_deferred_candidates(self) -> Iterator[Witness]:
        """Yields the witnesses that the solvers find for the templates that have only had the random search.

        Gauss-Newton steps cost less than z3, so they come first: on one tree of each shape for each set of integers.
        """
        representatives: dict[Hashable, tuple[ModelTemplate, Tape]] = {}
        for template, tape in self._deferred:
            if template.tree and template.tree.branching:
                key = template.tree.branching, tuple(template.fixed.values.values())
                representatives.setdefault(key, (template, tape))
        reserve = self._budget.remaining * (1 - GAUSS_NEWTON_SHARE)
        for template, tape in representatives.values():
            if self._budget.remaining > reserve:
                LOGGER.debug("    template again: %s", template)
                yield from _assemble_candidates(template, self._run_gauss_newton(tape))
        while self._deferred and not self._budget.is_exhausted:
            template, tape = self._deferred.popleft()
            LOGGER.debug("    template again: %s", template)
            yield from _assemble_candidates(template, self._run_solvers(template, tape))

    def _run_solvers(self, template: ModelTemplate, tape: Tape) -> Iterator[Solution]:
        """Yields the solutions that z3 and Gauss-Newton steps find for `tape` under `template`."""
        if result := self._run_z3(template, tape):
            if result.status is Status.UNSAT:
                return
            yield from self._convert_model(tape, result)
        self.undecided.append((template, tape))
        yield from self._run_gauss_newton(tape)

    def retry_tape(self, tape: Tape) -> Iterator[Solution]:
        """Yields the solutions that the randomised methods find for `tape` with new seeds."""
        yield from self._run_random_search(tape, RETRY_TRIAL_FACTOR * self._limits.random_trials)
        yield from self._run_gauss_newton(tape)

    def _run_random_search(self, tape: Tape, trial_count: int) -> Iterator[Solution]:
        point = search_randomly(tape, trial_count, self._budget, next(self._seeds))
        yield from self._make_exact("random search", tape, point)

    def _run_gauss_newton(self, tape: Tape) -> Iterator[Solution]:
        if not self._budget.is_exhausted:
            point = run_gauss_newton(tape, self._limits.gauss_newton_iterations, self._budget, next(self._seeds))
            yield from self._make_exact("Gauss-Newton", tape, point)

    def _run_z3(self, template: ModelTemplate, tape: Tape) -> SmtResult | None:
        """Returns z3's result for the system of `tape` under `template`, or None if z3 is not called."""
        system = tape.system
        size = len(system.free_unknowns)
        if sum(failure_size <= size for failure_size in self._z3_failure_sizes) >= MAX_Z3_FAILURES:
            self.log_stage("z3", "skipped after unknown results for systems no larger")
            return None
        if not is_algebraic(system.constraints):
            self.log_stage("z3", "skipped, since the constraints are not algebraic")
            return None
        constraints = (*system.constraints, *make_rotation_constraints(template, system.free_unknowns))
        result = solve_constraints(constraints, self._limits.z3_work)
        encoding_work = BASE_Z3_WORK + Z3_WORK_PER_INSTRUCTION * tape.instruction_count
        self._budget.charge(encoding_work + Z3_WORK_FACTOR * result.work)
        self.log_stage("z3", result.status)
        if result.status is Status.UNKNOWN:
            self._z3_failure_sizes.append(size)
        return result

    def _convert_model(self, tape: Tape, result: SmtResult) -> Iterator[Solution]:
        """Yields the model in `result`, if it has one: shrunk to rationals on `tape`, and then with exact radicals."""
        if result.approximate is not None:
            point = [convert_to_float(result.approximate.get(unknown, 0)) for unknown in tape.system.free_unknowns]
            yield from self._make_exact("rounded z3 model", tape, point if tape.is_feasible(point) else None)
        if result.exact is not None:
            self.log_stage("exact z3 model", "feasible point")
            yield dict.fromkeys(tape.system.unknowns, 0) | result.exact

    def _make_exact(self, method: str, tape: Tape, point: Point | None) -> Iterator[Solution]:
        """Yields the exact solution at the shrunk `point` of `tape`, if `method` has found one."""
        self.log_stage(method, "no feasible point" if point is None else "feasible point")
        if point is None:
            return
        trial_count = int(min(MAX_SHRINK_TRIALS, self._limits.shrink_work / tape.run_work))
        try:
            solution = tape.system.compute_solution(map(convert_to_rational, shrink_point(tape, point, trial_count)))
        except (UndecidedError, SizeLimitError) as error:
            LOGGER.debug("      solution dropped: %s", error)
        else:
            yield solution
        self._budget.charge(trial_count * tape.run_work * CHARGED_SHRINK_SHARE)
