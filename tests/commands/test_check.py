import json
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from threading import Timer

import pytest

from checker.cli import main

TRUE = "let x : real\nstep x^2 >= 0\n"
FALSE = "let x : real\nstep x^2 > 0\n"


@pytest.mark.parametrize(
    ("text", "status"), [(TRUE, 0), (FALSE, 1), (FALSE[:-1] + " expect refuted", 0), ("step x", 2), ("let x : real", 2)]
)
def test_exit_status(write_file, run_stepcheck, text, status):
    assert run_stepcheck("check", write_file("a.proof", text))[0] == status


def test_directory_is_read_in_order_without_hidden_or_unannotated_files(write_file, run_stepcheck):
    for name in ["p/b.proof", "p/a.proof", "p/deep/c.PROOF"]:
        write_file(name, TRUE)
    for name in ["p/.hidden/x.proof", "p/env/x.proof", "p/notes.txt"]:
        write_file(name, FALSE)
    write_file("p/env/pyvenv.cfg", "")
    write_file("p/definitions.proof", "define square(t : real) = t^2\n")
    write_file("p/README.md", "Checked by stepcheck: $$1 = 2$$\n")
    write_file("p/page.md", "<!-- stepcheck: theorem page; let x : real -->\n\n$$x^2 \\ge 0$$\n")
    status, output = run_stepcheck("check", "p", "p/a.proof", "--format", "json")
    files = [Path(step["file"]).name for step in json.loads(output)["steps"]]
    assert (status, files) == (0, ["a.proof", "b.proof", "page.md", "c.PROOF"])


@pytest.mark.parametrize("path", ["missing.proof", "empty", "empty/plain.md"])
def test_rejects_input_without_steps(write_file, run_stepcheck, path):
    write_file("empty/plain.md", "$$1 = 2$$\n")
    status, output = run_stepcheck("check", path, "--format", "json")
    assert status == 2 and json.loads(output)["errors"][0]["file"] == path


def test_continues_after_unreadable_file(write_file, run_stepcheck):
    status, output = run_stepcheck(
        "check", write_file("a.proof", "step (\n"), write_file("b.proof", TRUE), "--format", "json"
    )
    report = json.loads(output)
    assert (status, report["errors"][0]["line"], report["steps"][0]["verdict"]) == (2, 1, "proved")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--timeout", "0"],
        ["--timeout", "nan"],
        ["--jobs", "0"],
        ["--output", "x", "--certificate", "./x"],
        ["--only", "b"],
    ],
)
def test_rejects_invalid_options(write_file, run_stepcheck, arguments):
    assert run_stepcheck("check", write_file("a.proof", TRUE), *arguments)[0] == 2


def test_writes_report_to_output_file(write_file, run_stepcheck):
    status, output = run_stepcheck("check", write_file("a.proof", FALSE), "--format", "json", "--output", "out.json")
    assert status == 1 and "1 refuted" in output
    assert json.loads(Path("out.json").read_text())["steps"][0]["counterexample"] == {"x": "0"}


def test_watch_reruns_after_dependency_changes_or_file_is_added(write_file):
    write_file("p/a.proof", 'use "../bound.proof"\nstep bound > 1\n')
    write_file("bound.proof", "define bound = 2\n")
    arguments = [sys.executable, "-m", "checker", "check", "p", "--watch", "--certificate", "certificate.json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as command:

        def read_report():
            return "".join(takewhile(lambda line: "Watching" not in line, command.stdout))

        (timeout_timer := Timer(60, command.terminate)).start()
        try:
            assert "1 certified" in read_report()
            write_file("bound.proof", "define bound = 1/2\n")
            assert "1 refuted" in read_report()
            write_file("p/b.proof", "step 1 = 1\n")
            assert "b.proof" in read_report() and "b.proof" in Path("certificate.json").read_text()
            write_file("p/b.proof", "step (\n")
            assert "1 error" in read_report() and not Path("certificate.json").exists()
        finally:
            timeout_timer.cancel()
            command.terminate()


@pytest.mark.parametrize("has_earlier_certificate", [False, True])
def test_input_error_leaves_no_certificate(write_file, run_stepcheck, has_earlier_certificate):
    Path("link.json").symlink_to("certificate.json")
    if has_earlier_certificate:
        assert run_stepcheck("check", write_file("a.proof", TRUE), "--certificate", "link.json")[0] == 0
    status, output = run_stepcheck("check", write_file("a.proof", TRUE + "step (\n"), "--certificate", "link.json")
    assert status == 2 and "no certificate was written" in output
    assert ("removed the outdated link.json" in output) == has_earlier_certificate
    assert not Path("certificate.json").exists()


def test_input_error_keeps_foreign_file_despite_force(write_file, run_stepcheck):
    write_file("notes.txt", "notes")
    assert run_stepcheck("check", write_file("a.proof", "step (\n"), "--certificate", "notes.txt", "--force")[0] == 2
    assert Path("notes.txt").read_text() == "notes"


def test_trace_logs_search_to_standard_error_despite_warm_cache(write_file, capsys):
    arguments = ["check", write_file("a.proof", TRUE), "--format", "json"]
    assert main(arguments) == 0 and capsys.readouterr().err == ""
    assert main([*arguments, "--trace"]) == 0
    stdout, stderr = capsys.readouterr()
    assert "a.proof:2" in stderr and json.loads(stdout)["steps"][0]["cached"] is False
