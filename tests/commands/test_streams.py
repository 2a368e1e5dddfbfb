"""The exit status and messages of a real process whose standard streams are redirected."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="requires /dev/full and /dev/stdout")


@pytest.fixture(autouse=True)
def input_files(write_file, run_stepcheck):
    write_file("data.csv", "x,y\n0,a\n1,b\n2,a\n")
    write_file("page.md", "Hence\n\n$$x^2 \\ge 0$$\n")
    run_stepcheck("check", write_file("a.proof", "step 1 = 1\n"), "--certificate", "c.json")


def run_shell(command_line, stdout=None):
    """Runs `stepcheck command_line` with its shell redirections, and returns the exit status and standard error."""
    arguments = ["sh", "-c", f'"$0" -m checker {command_line}', sys.executable]
    process = subprocess.run(arguments, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120)
    return process.returncode, process.stderr


@pytest.mark.parametrize(
    "command_line",
    ["check a.proof", "explain a.proof", "verify c.json", "draft page.md", "perceptron data.csv", "--help"],
)
def test_reports_full_standard_output(command_line):
    expected = "stepcheck: cannot write to standard output: No space left on device\n"
    assert run_shell(f"{command_line} >/dev/full") == (2, expected)


def test_reports_full_standard_output_named_as_file():
    expected = "stepcheck: cannot write /dev/stdout: No space left on device\n"
    assert run_shell("export a.proof --lean /dev/stdout >/dev/full") == (2, expected)


def test_reports_closed_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        assert run_shell("check a.proof", pipe) == (2, "stepcheck: cannot write to standard output: Broken pipe\n")


@pytest.mark.parametrize(
    ("redirection", "expected_status"), [(">&-", 2), (">/dev/full 2>&1", 2), ("--output report 2>/dev/full", 0)]
)
def test_exit_status_with_unwritable_stream(redirection, expected_status):
    assert run_shell(f"check a.proof {redirection}")[0] == expected_status


def test_dev_stdout_appends_to_redirected_log(write_file):
    write_file("log", "earlier\n")
    assert run_shell("check a.proof --output /dev/stdout >>log")[0] == 0
    assert Path("log").read_text().startswith("earlier\na.proof: theorem")


def test_rejects_certificate_that_is_also_standard_output():
    status, message = run_shell("check a.proof --certificate c.json >>c.json")
    assert status == 2 and "also redirected" in message
