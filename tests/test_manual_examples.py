"""The manual's commands run, and their output is what the manual shows."""

import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def get_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.usefixtures("write_file")
def test_python_examples_run():
    examples = get_code_blocks("api.md", "python")
    assert len(examples) == 2
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize(("page", "language"), [("certificates.md", "sh"), ("reports.md", "sh"), ("ci.md", "yaml")])
def test_command_examples_succeed(page, language, write_file, run_stepcheck):
    write_file("proofs/perceptron/square.proof", "let x : real\nstep x^2 >= 0\n")
    commands = re.findall(r"\bstepcheck ((?:check|verify) [^>|\n]*)", "".join(get_code_blocks(page, language)))
    assert len(commands) >= 2
    assert [command for command in commands if run_stepcheck(*shlex.split(command))[0]] == []


@pytest.mark.parametrize("command", ["check", "verify"])
def test_synopsis_lists_every_option(command, run_stepcheck, capsys):
    with pytest.raises(SystemExit):
        run_stepcheck(command, "--help")
    options = set(re.findall(r"\[(--[a-z-]+)", capsys.readouterr().out))
    [synopsis] = [
        part for part in get_code_blocks("commands.md", "text")[0].split("stepcheck ") if part.startswith(command)
    ]
    assert set(re.findall(r"--[a-z-]+", synopsis)) == options


@pytest.mark.parametrize("page", ["reports.md", "counterexamples.md"])
def test_documented_report_matches_output(page, write_file, run_stepcheck):
    proof, *_ = get_code_blocks(page, "proof")
    [shown] = [block for block in get_code_blocks(page, "text") if "values:" in block]
    printed = run_stepcheck("check", write_file("expand.proof", re.sub(r" +expect \w+", "", proof)))[1]
    assert re.sub(r"\(\S+ s\)", "", " ".join(shown.split())) in " ".join(printed.split())
