import json
import os
import stat
from pathlib import Path

import pytest

from checker.commands import UsageError, check, export
from checker.commands.outputs import OutputFile
from checker.commands.signatures import OutputKind, has_signature
from checker.report import FORMATS

TRUE = "let x : real\nstep x^2 >= 0\n"
FALSE = 'theorem t "Title":\n  let x : real\n  step a: x^2 > 0\n  step b: 2 x^2 > 0\n  step x > 1 expect refuted\n'
DOCUMENT = "<!-- stepcheck: theorem page; let x : real -->\n\n$$x^2 \\ge 0$$\n"
OVERLAPPING_DATA = "x,y\n0,a\n1,b\n2,a\n"
# Each command line ends with the option whose file is tested.
COMMAND_LINES = [
    "check a.proof --output",
    "check a.proof --certificate",
    "export a.proof --lean",
    "perceptron data.csv --output",
    "perceptron data.csv --plot",
    "draft page.md --output",
]


@pytest.fixture(autouse=True)
def input_files(write_file):
    write_file("a.proof", TRUE)
    write_file("data.csv", OVERLAPPING_DATA)
    write_file("page.md", "Hence\n\n$$x^2 \\ge 0$$\n")


@pytest.fixture
def forbid_search(monkeypatch):
    for module in (check, export):
        monkeypatch.setattr(module, "check_paths", lambda *_: pytest.fail("the search started before the refusal"))


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_only_force_replaces_foreign_file(write_file, run_stepcheck, command_line):
    arguments = [*command_line.split(), write_file("figure.svg", "<svg/>\n")]
    status, output = run_stepcheck(*arguments)
    assert status == 2 and "figure.svg exists" in output and "--force" in output
    assert Path("figure.svg").read_text() == "<svg/>\n"
    assert run_stepcheck(*arguments, "--force")[0] == 0
    assert Path("figure.svg").read_text() != "<svg/>\n"


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_replaces_empty_file_and_own_output_except_draft(write_file, run_stepcheck, command_line):
    arguments = [*command_line.split(), write_file("out.svg", "")]
    assert run_stepcheck(*arguments)[0] == 0
    assert run_stepcheck(*arguments)[0] == (2 if command_line.startswith("draft") else 0)


@pytest.mark.parametrize(
    ("command_line", "kind"),
    [
        ("check a.proof --format json --output out", OutputKind.REPORT),
        ("check a.proof --certificate out", OutputKind.CERTIFICATE),
        ("export a.proof --lean out", OutputKind.LEAN),
        ("perceptron data.csv --output out", OutputKind.REPORT),
        ("perceptron data.csv --format json --output out", OutputKind.REPORT),
        ("perceptron data.csv --plot out.svg", OutputKind.PLOT),
        ("perceptron data.csv --plot out.png", OutputKind.PLOT),
        ("perceptron data.csv --plot out.pdf", OutputKind.PLOT),
    ],
)
def test_output_matches_only_its_own_kind(run_stepcheck, command_line, kind):
    arguments = command_line.split()
    assert run_stepcheck(*arguments)[0] == 0
    assert [each for each in OutputKind if has_signature(arguments[-1], each)] == [kind]


@pytest.mark.parametrize("name", ["figure.svg", "figure.png", "figure.pdf"])
def test_foreign_matplotlib_figure_is_not_a_plot(name):
    from matplotlib.figure import Figure

    Figure().savefig(name)
    assert not has_signature(name, OutputKind.PLOT)


@pytest.mark.parametrize("report_format", FORMATS)
def test_recognises_report_but_not_document_that_quotes_it(write_file, run_stepcheck, report_format):
    write_file("all/false step.proof", FALSE)
    write_file("all/page.md", DOCUMENT)
    write_file("all/syntax.proof", "step ``` (\n")
    for selection in (["a.proof", "--certificate", "c.json"], ["all"], ["missing.proof"], ["a.proof", "--only", "z"]):
        run_stepcheck("check", *selection, "--format", report_format, "--output", "report", "--force")
        report = Path("report").read_text("utf-8")
        assert has_signature("report", OutputKind.REPORT), report
        assert has_signature(write_file("crlf", report.replace("\n", "\r\n")), OutputKind.REPORT)
        for text in (f"Note: theorem 3 is wrong.\n\n{report}", f"{report}\nMy notes.\n", f"```\n{report}```\n"):
            assert not has_signature(write_file("paper.md", text), OutputKind.REPORT)


def test_glob_after_certificate_option_keeps_first_proof(write_file, run_stepcheck, forbid_search):
    assert run_stepcheck("check", "--certificate", "a.proof", write_file("b.proof", TRUE))[0] == 2
    assert Path("a.proof").read_text() == TRUE


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize("command_line", ["check p --output", "check p --certificate", "export p --lean"])
@pytest.mark.parametrize(
    "target", ["p/a.proof", "./p/../p/a.proof", "symlink", "hardlink", "used.proof", "p", "missing/out", "new/", "loop"]
)
def test_rejects_input_or_invalid_path_before_search(
    write_file, run_stepcheck, forbid_search, command_line, target, force
):
    files = {"p/a.proof": 'use "../used.proof"\n' + TRUE, "used.proof": "define one = 1\n"}
    for name, text in files.items():
        write_file(name, text)
    os.symlink("p/a.proof", "symlink")
    os.symlink("loop", "loop")
    os.link("p/a.proof", "hardlink")
    assert run_stepcheck(*command_line.split(), target, *force)[0] == 2
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize("target", ["macros.sty", "preamble.tex"])
def test_force_keeps_file_that_document_loads(write_file, run_stepcheck, forbid_search, target):
    write_file("macros.sty", r"\newcommand{\sq}[1]{#1^2}")
    write_file("preamble.tex", r"\usepackage{macros}")
    write_file("paper.tex", "\\input{preamble}\n% stepcheck: theorem t; let x : real\n\\[ \\sq{x} \\ge 0 \\]\n")
    status, output = run_stepcheck("check", "paper.tex", "--output", target, "--force")
    assert status == 2 and f"{target} is an input file" in output


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_rejects_two_options_that_name_one_file(write_file, run_stepcheck, create_link):
    create_link(write_file("out", ""), "link")
    status, output = run_stepcheck("check", "a.proof", "--output", "out", "--certificate", "link", "--force")
    assert status == 2 and "same file" in output


@pytest.mark.parametrize("read_only_name", ["out", "report"])
def test_rejects_read_only_file_or_directory(write_file, run_stepcheck, forbid_search, monkeypatch, read_only_name):
    monkeypatch.setattr(os, "access", lambda path, _: os.path.basename(path) != read_only_name)  # root ignores modes
    status, output = run_stepcheck("check", "a.proof", "--output", write_file("out/report", ""), "--force")
    assert status == 2 and "read-only" in output


def test_keeps_symlink_permissions_and_newlines(write_file):
    os.chmod(write_file("target", ""), 0o600)
    os.symlink("target", "link")
    OutputFile(OutputKind.DRAFT, "link").write_content("a\r\nb\n", [])
    assert Path("link").is_symlink() and Path("target").read_bytes() == b"a\r\nb\n"
    assert stat.S_IMODE(os.stat("target").st_mode) == 0o600


def test_keeps_file_that_is_created_during_check(write_file, run_stepcheck, monkeypatch):
    check_paths = check.check_paths

    def create_file_and_check(*arguments):
        write_file("out", "notes")
        return check_paths(*arguments)

    monkeypatch.setattr(check, "check_paths", create_file_and_check)
    assert run_stepcheck("check", "a.proof", "--output", "out")[0] == 2
    assert Path("out").read_text() == "notes"


def test_failed_write_keeps_old_file(write_file, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", raise_disk_full)
    with pytest.raises(UsageError, match="No space"):
        OutputFile(OutputKind.REPORT, write_file("out/report", "old"), force=True).write_content("new", [])
    assert os.listdir("out") == ["report"] and Path("out/report").read_text() == "old"


def test_writes_to_null_device_without_force(run_stepcheck):
    assert run_stepcheck("check", "a.proof", "--output", os.devnull, "--certificate", "c.json")[0] == 0
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode) and json.loads(Path("c.json").read_text())["records"]
