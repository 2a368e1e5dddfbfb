import os
import subprocess
import sys

import pytest

from checker.solvers import highs_adapter
from checker.solvers.highs_adapter import Variable, solve_linear_program

# Uses HiGHS with three threads before and after the adapter, which runs in this process or in a forked child.
CALLER_PROGRAM = """
import os, sys, highspy
from checker.solvers.highs_adapter import Variable, solve_linear_program

def run_caller_solver():
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 3)
    solver.addVariable(1, 2)
    print(solver.run().name, flush=True)

def run_adapter():
    print(solve_linear_program([Variable({0: 2.0}, 1.0, False)], [1.0]), flush=True)

def run_adapter_in_child():
    if os.fork() == 0:
        run_adapter()
        os._exit(0)
    os.wait()

for action in sys.argv[1:]:
    globals()["run_" + action]()
"""


def test_finds_least_cost_solution():
    variables = [Variable({0: 1.0}, 5.0, False), Variable({0: 2.0, 1: 1.0}, 1.0, False), Variable({1: 1.0}, 0.0, True)]
    assert solve_linear_program(variables, [4.0, 0.0]) == pytest.approx([0, 2, -2])


def test_infeasible_program_gives_none():
    assert solve_linear_program([Variable({0: 1.0}, 1.0, False)], [-1.0]) is None


def test_iteration_limit_gives_none(monkeypatch):
    rows = range(6)
    variables = [Variable({row: 1.0 + (row * index) ** 2 % 13 for row in rows}, 1.0, False) for index in range(13)]
    targets = [sum(variable.coefficients[row] for variable in variables) for row in rows]
    assert solve_linear_program(variables, targets)
    monkeypatch.setattr(highs_adapter, "MAX_SIMPLEX_ITERATIONS", 1)
    assert solve_linear_program(variables, targets) is None


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_callers_thread_scheduler_is_independent():
    actions = ["adapter", "caller_solver", "adapter", "adapter_in_child", "caller_solver"]
    command = [sys.executable, "-c", CALLER_PROGRAM, *actions]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.split() == ["[0.5]", "kOk", "[0.5]", "[0.5]", "kOk"]
