"""Compiles a constraint system to a tape: a straight-line program that computes its residuals at a point."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from checker.evaluate import UndecidedError
from checker.kernel.errors import RuleError
from checker.kernel.terms import Term
from checker.logic.destructors import QUANTIFIERS, match_relation
from checker.refute.search.operations import FLOAT_OPERATIONS, Operation, Operations, convert_to_float
from checker.refute.search.system import ConstraintSystem, make_parameter

type Point = list[float]  # a value for the parameter of each free unknown
type Program = Sequence[tuple[Operation, int, int]]  # each instruction's function, and the slots of its operands

BASE_RUN_WORK = 4
INSTRUCTION_WORK = 0.13


class Tape:
    """The compiled `system`. Its slots hold the point, then the constants, then the result of each instruction.

    `residual_slots` has the slot of the residual of each constraint that is not implied, and `unknown_slots` that of
    each unknown. `run_work` is the work of one run. Raises `UndecidedError` if `system` contains a quantifier.
    """

    def __init__(self, system: ConstraintSystem) -> None:
        self.system = system
        self._slots = {make_parameter(unknown): slot for slot, unknown in enumerate(system.free_unknowns)}
        self._constants = [0.0]
        # Until the number of constants is known, the n-th instruction has the provisional slot -n.
        self._instructions: list[tuple[str, int, int]] = []

        constraints = [constraint for constraint in system.constraints if constraint not in system.implied_constraints]
        residual_slots = [self._compile_residual(constraint) for constraint in constraints]
        zero_slot = len(system.free_unknowns)
        total_slot = self._emit_fold("add", [zero_slot, *residual_slots])
        unknown_slots = [self._compile_term(unknown) for unknown in system.unknowns]
        first_result_slot = len(system.free_unknowns) + len(self._constants)

        def resolve_slot(slot: int) -> int:
            return slot if slot >= 0 else first_result_slot - 1 - slot

        self._instructions = [
            (name, resolve_slot(left), resolve_slot(right)) for name, left, right in self._instructions
        ]
        self._total_slot = resolve_slot(total_slot)
        self._float_program = self.bind_operations(FLOAT_OPERATIONS)
        self.unknown_slots = [resolve_slot(slot) for slot in unknown_slots]
        self.residual_slots = [resolve_slot(slot) for slot in residual_slots]
        self.instruction_count = len(self._instructions)
        self.run_work = BASE_RUN_WORK + INSTRUCTION_WORK * self.instruction_count

    def bind_operations(self, operations: Operations) -> Program:
        """Returns the instructions, with their functions taken from `operations`."""
        return [(operations[name], left, right) for name, left, right in self._instructions]

    def run_program(self, program: Program, point: Sequence[Any]) -> list[Any]:
        """Returns the value of every slot after `program` has run on `point`, whose entries may be arrays."""
        slots = [*point, *self._constants]
        append_result = slots.append
        for operation, left, right in program:
            append_result(operation(slots[left], slots[right]))
        return slots

    def evaluate_point(self, point: Sequence[float]) -> tuple[float, list[float]]:
        """Returns the total residual at `point`, which is infinite after an overflow, and the values of the slots."""
        try:
            slots = self.run_program(self._float_program, point)
        except OverflowError, ValueError:
            return math.inf, []
        residual = slots[self._total_slot]
        return (math.inf if math.isnan(residual) else residual), slots

    def is_feasible(self, point: Sequence[float]) -> bool:
        """Returns whether every constraint holds at `point`, within the tolerance."""
        residual, _ = self.evaluate_point(point)
        return residual == 0

    def _emit_instruction(self, name: str, left: int, right: int) -> int:
        """Appends the operation `name` on the slots `left` and `right`, and returns the slot of its result."""
        self._instructions.append((name, left, right))
        return -len(self._instructions)

    def _emit_fold(self, name: str, slots: Sequence[int]) -> int:
        """Appends the left fold of the operation `name` over `slots`, and returns the slot of its result."""
        return reduce(lambda left, right: self._emit_instruction(name, left, right), slots)

    def _add_constant(self, value: float) -> int:
        """Appends the constant `value`, and returns its slot."""
        self._constants.append(value)
        return len(self.system.free_unknowns) + len(self._constants) - 1

    def _compile_term(self, term: Term) -> int:
        """Returns the slot of the value of `term`. A shared subterm is compiled once."""
        if term in self._slots:
            return self._slots[term]
        match term.op:
            case "number":
                slot = self._add_constant(convert_to_float(term.data))
            case "true" | "false":
                slot = self._add_constant(term.op == "true")
            case "symbol":
                slot = self._compile_term(self.system.definitions[term])
            case "neg":
                slot = self._compile_term(term.args[0] * -1)
            case "if":
                condition, *branches = map(self._compile_term, term.args)
                slot = self._emit_instruction("if", condition, self._emit_fold("pair", branches))
            case name if name in FLOAT_OPERATIONS:
                operands = [self._compile_term(operand) for operand in term.args]
                if len(operands) == 1:
                    slot = self._emit_instruction(name, operands[0], operands[0])
                else:
                    slot = self._emit_fold(name, operands)
            case name if name in QUANTIFIERS:  # grounding leaves one in the condition of an `if`
                raise UndecidedError(f"`{name}` cannot be evaluated in floating point")
            case name:
                raise RuleError("tape", "a scalar operator with a floating-point operation", name)
        self._slots[term] = slot
        return slot

    def _compile_residual(self, constraint: Term) -> int:
        """Returns the slot of the residual of `constraint`: the sum over conjuncts, and the minimum over disjuncts."""
        if constraint.op in ("and", "or"):
            residuals = [self._compile_residual(operand) for operand in constraint.args]
            return self._emit_fold("add" if constraint.op == "and" else "min", residuals)
        match match_relation(constraint):
            case ("eq" | "ne" as relation, left, right):
                name = f"{relation}_residual"
            case ("ge", left, right) | ("le", right, left):
                name = "ge_zero_residual" if 0 in (left.data, right.data) else "ge_residual"
            case ("gt", left, right) | ("lt", right, left):
                name = "gt_zero_residual" if 0 in (left.data, right.data) else "gt_residual"
            case _:
                raise RuleError("tape", "a comparison, `and` or `or`", constraint.op)
        return self._emit_instruction(name, self._compile_term(left), self._compile_term(right))
