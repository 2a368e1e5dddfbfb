import json
import subprocess
import sys
from pathlib import Path

import pytest

from checker.cli import _parse_arguments
from checker.commands.arguments import build_search_options
from checker.driver.settings import ProjectSettings, SettingsError, load_settings

TRUE, FALSE = "step 1 = 1\n", "step 1 = 2\n"
PAGE = "<!-- stepcheck: theorem t; let a : real -->\n\n$$\\double{a} = a + a$$\n"


def test_nearest_file_with_settings_applies(write_file):
    write_file("pyproject.toml", "[tool.stepcheck]\ntimeout = 3\njobs = 2\nrequire-certified = true\n")
    write_file("a/pyproject.toml", "[project]\ndependencies = ['stepcheck']\n")
    write_file("a/b/pyproject.toml", "[tool.stepcheck]\ntimeout = 4\n")
    write_file("a/b/stepcheck.toml", "timeout = 5\n")
    write_file("c/pyproject.toml", "invalid, and of another tool")
    expected = ProjectSettings(Path.cwd() / "pyproject.toml", 3, 2, True)
    assert load_settings() == load_settings("a/x.proof") == load_settings("c") == load_settings("a/b", "c") == expected
    assert (load_settings("a/b/x.proof").timeout, load_settings("a/b").jobs) == (5, None)


def test_option_overrides_setting(write_file):
    write_file("p/stepcheck.toml", "timeout = 3\njobs = 2\nrequire-certified = true\n")
    options = build_search_options(_parse_arguments(["check", "p"]))
    assert (options.timeout, options.jobs, options.require_certified) == (3, 2, True)
    options = build_search_options(_parse_arguments(["check", "p", "--timeout", "10", "--no-require-certified"]))
    assert (options.timeout, options.jobs, options.require_certified) == (10, 2, False)


def test_byte_order_mark_and_crlf_are_accepted(tmp_path):
    (tmp_path / "stepcheck.toml").write_bytes(b"\xef\xbb\xbftimeout = 3\r\n\r\njobs = 1\r\n")
    assert load_settings(tmp_path).timeout == 3


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("stepcheck.toml", "jobs = 1\n  timout = 3", "2:3: unknown setting `timout`; did you mean `timeout`?"),
        ("stepcheck.toml", "# timeout = 1\ntimeout = '3'", "2:1: `timeout` must be a number of seconds, not '3'"),
        ("stepcheck.toml", "timeout = nan", "1:1: the timeout must be from"),
        ("stepcheck.toml", "jobs = true", "1:1: `jobs` must be an integer"),
        ("stepcheck.toml", "jobs = 0", "1:1: the number of jobs must be"),
        ("stepcheck.toml", "exclude = 'a'", "1:1: `exclude` must be an array"),
        ("stepcheck.toml", "exclude = ['']", "1:1: `exclude` must be an array"),
        ("stepcheck.toml", "macros = ['m.tex']", "1:1: `macros` names 'm.tex', but there is no file"),
        ("stepcheck.toml", "\ntimeout = ", "2:11: invalid TOML"),
        ("stepcheck.toml", "[tool.stepcheck]\njobs = 1", "1:2: unknown setting `tool`; stepcheck.toml has its"),
        ("pyproject.toml", "[tool.x]\njobs = 1\n[tool.stepcheck]\njobs = -1", "4:1: the number of jobs"),
        ("pyproject.toml", "[tool.Stepcheck]\njobs = 1", "1:7: the settings must be a table named"),
    ],
)
def test_invalid_settings_have_located_error(write_file, name, text, expected):
    write_file(name, "")
    Path(name).write_text(text)
    with pytest.raises(SettingsError) as failure:
        load_settings()
    assert f"{name}:{expected}" in str(failure.value)


@pytest.mark.parametrize("path", [".", "p"])
def test_command_reports_invalid_settings(write_file, run_stepcheck, path):
    write_file("p/stepcheck.toml", "speed = 1\n")
    write_file("p/a.proof", TRUE)
    status, output = run_stepcheck("check", path)
    assert status == 2 and "stepcheck.toml:1:1" in output and "unknown setting `speed`" in output


def test_excluded_files_are_checked_only_by_name(write_file, run_stepcheck):
    write_file("stepcheck.toml", "exclude = ['drafts/', '*.old.proof', 'p/scratch/**']\n")
    for name in ("p/drafts/a.proof", "p/a.old.proof", "p/scratch/deep/a.proof"):
        write_file(name, FALSE)
    write_file("q/p/scratch/a.proof", TRUE)
    status, output = run_stepcheck("check", ".", "--format", "json")
    assert (status, [step["file"] for step in json.loads(output)["steps"]]) == (0, ["q/p/scratch/a.proof"])
    assert run_stepcheck("check", "p/a.old.proof")[0] == run_stepcheck("check", "p/drafts")[0] == 1


def test_macros_apply_to_documents_unless_they_redefine_them(write_file, run_stepcheck):
    write_file("notes/page.md", PAGE)
    assert run_stepcheck("check", ".")[0] == 2
    write_file("tex/macros.tex", "\\newcommand{\\double}[1]{2 #1}\n")
    write_file("stepcheck.toml", "macros = ['tex/macros.tex']\n")
    body = "% stepcheck: theorem t; let a : real\n\\[ \\double{a} = FACTOR a \\]\n"
    write_file("notes/loads.tex", "\\input{tex/macros}\n" + body.replace("FACTOR", "2"))
    write_file("notes/redefines.tex", "\\newcommand{\\double}[1]{3 #1}\n" + body.replace("FACTOR", "3"))
    status, output = run_stepcheck("check", ".")
    assert status == 0 and "3 certified" in output


def test_pytest_plugin_reads_settings(write_file):
    write_file("pyproject.toml", "[tool.stepcheck]\nexclude = ['drafts']\n")
    write_file("drafts/a.proof", FALSE)
    write_file("b.proof", TRUE)
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "b.proof::" in output and "a.proof" not in output
    write_file("pyproject.toml", "[tool.stepcheck]\njobs = 0\n")
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode and "pyproject.toml:2:1: the number of jobs" in result.stdout + result.stderr
