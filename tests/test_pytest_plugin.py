"""The pytest plugin, the pre-commit hook and the documented workflow."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from checker.pytest_plugin import DOCUMENT_SUFFIXES
from checker.syntax import source

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PYTHON_VERSION = PYPROJECT["project"]["requires-python"].removeprefix(">=")
PAGE = "<!-- stepcheck: theorem page; let x : real -->\n\n$$x^2 \\ge 0$$\n"
PROOF = """\
theorem first:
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


@pytest.fixture
def run_pytest(tmp_path):
    """Returns a function that writes `files` and runs pytest, with the plugin installed as pyproject.toml says."""
    module = PYPROJECT["project"]["entry-points"]["pytest11"]["stepcheck"]
    included = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    (source,) = (source for source, target in included.items() if target == f"{module}.py")
    shutil.copy(ROOT / source, tmp_path / f"{module}.py")

    def run_with_files(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-rA", "-q", "--disable-plugin-autoload", "-p", module, *arguments]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200).stdout
        return {name: outcome for outcome, name in re.findall(r"^(PASSED|FAILED|ERROR) (\S+)", output, re.M)}, output

    return run_with_files


@pytest.mark.parametrize("arguments", [[], ["-p", "xdist", "-n", "2"]], ids=["serial", "xdist"])
def test_collects_one_test_per_step(run_pytest, arguments):
    pages = ["p/page.md", "p/page.Markdown", "p/page.qmd", "p/page.Rmd"]
    files = {
        "p/a.proof": PROOF,
        "p/broken.proof": "step (\n",
        "p/definitions.proof": "define one = 1\n",
        "p/README.md": "Checked by stepcheck.\n",
    }
    outcomes, output = run_pytest(files | dict.fromkeys(pages, PAGE), "p", *arguments)
    assert outcomes == {
        "p/a.proof::first::chain": "PASSED",
        "p/a.proof::first::chain.2": "PASSED",
        "p/a.proof::first::wrong": "FAILED",
        "p/a.proof::second::line8": "PASSED",
        "p/a.proof::second::line10": "FAILED",  # the side condition of the assumption above it
        "p/broken.proof::readable": "FAILED",
    } | {f"{page}::page::line3": "PASSED" for page in pages}
    assert "a.proof:5:17: refuted" in output and "undefined" in output


def test_supports_selection_and_exit_on_first_failure(run_pytest):
    outcomes, _ = run_pytest({"a.proof": PROOF}, "-x", "-k", "not chain")
    assert outcomes == {"a.proof::first::wrong": "FAILED"}


def test_imports_nothing_without_a_proof(run_pytest):
    test = "import sys\ndef test_it():\n    assert not {'checker', 'markdown_it', 'z3'} & set(sys.modules)\n"
    outcomes, _ = run_pytest({"README.md": "$$1 = 2$$\n", "test_it.py": test, "checker.py": "raise SystemExit"})
    assert outcomes == {"test_it.py::test_it": "PASSED"}


@pytest.mark.parametrize(
    "project_files",
    [
        {"checker.py": "VALUE = 1\n", "conftest.py": "import checker\n"},
        {"tests/checker/__init__.py": "VALUE = 1\n"},
    ],
    ids=["imported_before_collection", "imported_after_collection"],
)
def test_coexists_with_project_module_named_checker(run_pytest, project_files):
    test = "import checker\ndef test_it():\n    import checker as again\n    assert again is checker and again.VALUE\n"
    proof = "theorem t:\n  let x : real\n  step good: x^2 >= 0\n  step bad: x > 0\n"
    outcomes, output = run_pytest({"a.proof": proof, "tests/test_it.py": test, **project_files})
    assert outcomes == {
        "a.proof::t::good": "PASSED",
        "a.proof::t::bad": "FAILED",
        "tests/test_it.py::test_it": "PASSED",
    }
    assert "refuted" in output


def test_plugin_and_hook_cover_every_document_suffix():
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    pattern = re.compile(re.search(r"^  files: (.*)", hook, re.M)[1])
    assert set(DOCUMENT_SUFFIXES) == set(source.DOCUMENT_SUFFIXES)
    assert all(pattern.search(f"a{suffix}") and pattern.search(f"a{suffix.upper()}") for suffix in DOCUMENT_SUFFIXES)
    assert not pattern.search("a.py")


def test_hook_uses_required_python():
    assert f"language_version: python{PYTHON_VERSION}\n" in (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8")


def test_workflow_uses_required_python_and_supported_actions():
    page = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\b3\.\d+", page)) == {PYTHON_VERSION}
    first_node_24_versions = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}
    versions = dict(re.findall(r"actions/([\w-]+)@v(\d+)", page))
    assert all(int(versions[action]) >= minimum for action, minimum in first_node_24_versions.items())
