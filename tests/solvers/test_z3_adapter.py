import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import combinations, count

import pytest
import z3

from checker import cpu_limit
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import make_op, make_symbol
from checker.solvers.smtlib import Script
from checker.solvers.z3_adapter import Limits, Status, check_satisfiability

x, y = make_symbol("x", REAL), make_symbol("y", REAL)
GENEROUS_LIMITS = Limits(resource_units=2**32 - 1, cpu_seconds=600)


def make_script(*formulas):
    script = Script()
    for formula in formulas:
        script.assert_formula(formula)
    return script


def make_pigeonhole_script(hole_count):
    """Return an unsatisfiable script whose cost is exponential in `hole_count`."""
    pigeons = [make_symbol(f"p{index}", REAL) for index in range(hole_count + 1)]
    placed = [make_op("or", *(make_op("eq", pigeon, hole) for hole in range(hole_count))) for pigeon in pigeons]
    return make_script(*placed, *(make_op("ne", *pair) for pair in combinations(pigeons, 2)))


@pytest.fixture
def reset_parameters():
    yield
    z3.reset_params()


def test_model_has_exact_values_of_declared_constants():
    n = make_symbol("n", INT)
    script = make_script(make_op("eq", x * 3, -1), make_op("gt", n, 10**30), make_op("lt", n, 10**30 + 2))
    result = check_satisfiability(script, ["simplify", "smt"], GENEROUS_LIMITS)
    assert result.model == {script.symbol_names[x]: Fraction(-1, 3), script.symbol_names[n]: 10**30 + 1}


def test_model_describes_irrational_value():
    script = make_script(make_op("eq", x * x, 2), make_op("lt", x, 0))
    [root] = check_satisfiability(script, ["qfnra-nlsat"], GENEROUS_LIMITS).model.values()
    assert root.coefficients == (-2, 0, 1)
    assert root.approximation == pytest.approx(-(2**0.5))


def test_resource_limit_gives_unknown():
    script = make_pigeonhole_script(4)
    assert check_satisfiability(script, ["smt"], GENEROUS_LIMITS).status is Status.UNSAT
    assert check_satisfiability(script, ["smt"], Limits(100, 600))[:2] == (Status.UNKNOWN, 100)


def test_cpu_limit_interrupts_query():
    limits = GENEROUS_LIMITS._replace(cpu_seconds=0.05)
    assert check_satisfiability(make_pigeonhole_script(20), ["smt"], limits).status is Status.UNKNOWN


def test_only_cpu_clock_ends_query(monkeypatch):
    script, limits = make_pigeonhole_script(6), GENEROUS_LIMITS._replace(cpu_seconds=1e-6)
    expected = check_satisfiability(script, ["smt"], GENEROUS_LIMITS)
    monkeypatch.setattr(cpu_limit, "MIN_POLL_SECONDS", 0.001)
    monkeypatch.setattr(cpu_limit, "get_cpu_clock", lambda: lambda: 0)
    assert check_satisfiability(script, ["smt"], limits) == expected
    monkeypatch.setattr(cpu_limit, "get_cpu_clock", lambda: count().__next__)
    assert check_satisfiability(make_pigeonhole_script(20), ["smt"], limits).status is Status.UNKNOWN


CHILD_PROGRAM = """
import os, runpy, signal, sys, threading, z3
from checker.solvers.z3_adapter import Limits, check_satisfiability

script = runpy.run_path(sys.argv[1])["make_pigeonhole_script"](6)
check_unpatched = z3.Solver.check

def check_and_stop(solver):
    threading.Timer(0.002, os.kill, [os.getpid(), signal.SIGSTOP]).start()
    return check_unpatched(solver)

z3.Solver.check = check_and_stop
print(*check_satisfiability(script, ["smt"], Limits(10**9, float(sys.argv[2])))[:2])
"""


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX job control")
def test_stopped_process_gets_same_result():
    cpu_seconds = 1.5
    expected = check_satisfiability(make_pigeonhole_script(6), ["smt"], GENEROUS_LIMITS)
    command = [sys.executable, "-c", CHILD_PROGRAM, __file__, str(cpu_seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
            time.sleep(cpu_seconds + 0.1)
        finally:
            child.send_signal(signal.SIGCONT)
        assert child.stdout.read().split() == ["unsat", str(expected.resource_units)]


@pytest.mark.usefixtures("reset_parameters")
def test_global_parameters_neither_apply_nor_change():
    def run_queries():
        scripts = make_pigeonhole_script(5), make_script(make_op("gt", x * 3, y), make_op("gt", y, 1))
        return [check_satisfiability(script, ["smt"], GENEROUS_LIMITS) for script in scripts]

    default_rlimit = z3.get_param("rlimit")
    expected = run_queries()
    assert z3.get_param("rlimit") == default_rlimit
    parameters = {"timeout": "1", "rlimit": "9", "model": "false", "smt.arith.solver": "2", "pp.decimal": "true"}
    for name, value in parameters.items():
        z3.set_param(name, value)
    assert run_queries() == expected
    assert {name: z3.get_param(name) for name in parameters} == parameters


def test_threads_get_same_result():
    script = make_pigeonhole_script(4)
    expected = check_satisfiability(script, ["smt"], GENEROUS_LIMITS)
    with ThreadPoolExecutor(4) as executor:
        results = executor.map(lambda _: check_satisfiability(script, ["smt"], GENEROUS_LIMITS), range(8))
    assert list(results) == [expected] * 8
