"""The Python API, also from threads, process pools and scripts."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import checker

TEXT = """\
theorem first "<script>":
  let x : real
  assume x > 1
  step chain: x^3 > x^2 > x
  step wrong: x > 2
theorem second:
  let y : real
  step y > 0 expect refuted
  assume 1/y < 1
  step y^2 >= 0
"""
# No script has a main guard. Each prints the result of `get_verdicts` once for each call.
SCRIPT_HEADER = """\
import checker

def get_verdicts(constant=1):
    text = f"let x, y : real\\nstep x^2 + {constant} y^2 >= 0\\nstep x > {constant}"
    return [step.verdict for step in checker.check_text(text, cache=False, jobs=1).steps]

"""
SCRIPTS = {
    "unguarded": "print(get_verdicts())",
    "unguarded_without_fork": """\
from checker.driver.workers import processes
processes.CAN_FORK = False
print(get_verdicts())
""",
    "thread": """\
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor() as pool:
    print(pool.submit(get_verdicts).result())
""",
    "process_pool": """\
import multiprocessing
expected = get_verdicts()
pool = multiprocessing.get_context("fork").Pool(1)
assert pool.map(get_verdicts, [2, 3]) == [expected] * 2
pool.close()
pool.join()
print(get_verdicts())
""",
    "caller_settings": """\
import signal, socket
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
socket.setdefaulttimeout(0.001)
print(get_verdicts())
""",
}


def run_script(path):
    """Returns the output of the script at `path`, which must succeed with every warning treated as an error."""
    process = subprocess.run([sys.executable, "-W", "error", path], capture_output=True, text=True, timeout=200)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def test_report_renders_and_verifies(write_file):
    report = checker.check(write_file("a.proof", TEXT), only=["first:chain"])
    assert report and [(step.theorem, step.line, step.certified) for step in report.steps] == [("first", 4, True)] * 2
    assert json.loads(report.render("json"))["passed"] and "certified" in repr(report)
    assert report._repr_html_().startswith("<iframe") and "<script" not in report._repr_html_()
    Path("a.json").write_text(report.to_certificate())
    assert checker.verify("a.json").passed
    assert not checker.verify("a.json", "a.proof").passed  # it covers only part of that file


def test_rejects_invalid_input():
    assert checker.check("missing.proof").status == 2 and not checker.check_text("")
    with pytest.raises(ValueError, match="timeout"):
        checker.check_text(TEXT, timeout=-1)
    with pytest.raises(checker.DamagedCertificate):
        checker.verify(__file__)


def test_report_with_input_errors_has_no_certificate():
    report = checker.check_text("let x : real\nstep x^2 >= 0\nstep x >\n", "a.proof")
    assert report.steps[0].passed
    with pytest.raises(ValueError, match=r"a\.proof:3:"):
        report.to_certificate()


@pytest.mark.skipif(sys.platform != "linux", reason="the scripts use fork and Unix signals")
@pytest.mark.parametrize("name", SCRIPTS)
def test_script_gets_verdicts_without_warnings(name, write_file):
    assert run_script(write_file("script.py", SCRIPT_HEADER + SCRIPTS[name])) == "['proved', 'refuted']\n"


def test_workers_do_not_inherit_solver_state(write_file):
    script = """
        import highspy, z3, checker
        z3.set_param("rlimit", 1)
        solver = highspy.Highs()
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("threads", 2)
        solver.minimize(solver.addVariable(lb=1))
        text = "let x, y : real\\nassume x > 1\\nassume y > x\\nstep x y + y^2 > 2 x"
        print(checker.check_text(text, cache=False).steps[0].certified)
    """
    assert run_script(write_file("script.py", script)) == "True\n"


def test_concurrent_calls_match_sequential_calls():
    def check_variant(constant):
        text = TEXT.replace("x > 2", f"(x + {constant})^9 > (x + 1234)^9").replace("1/y < 1", "y < 1")
        return checker.check_text(text, cache=False, jobs=1).to_certificate()

    constants = [1001, 1001, 1002, 1002]
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(constants)) as pool:
            concurrent = list(pool.map(check_variant, constants))
    finally:
        sys.setswitchinterval(switch_interval)
    assert concurrent == [check_variant(1001)] * 2 + [check_variant(1002)] * 2
