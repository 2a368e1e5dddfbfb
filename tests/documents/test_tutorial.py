import shlex
from pathlib import Path

from markdown_it import MarkdownIt

from checker.cli import main

ROOT = Path(__file__).parents[2]
CHECK_OPTIONS = ["--jobs", "1", "--no-cache"]


def read_code_blocks(name):
    """Returns the language and the content of each fenced block of the page `name` in docs/."""
    tokens = MarkdownIt().parse((ROOT / "docs" / name).read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def test_tutorial_commands_give_documented_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (_, document), *blocks = read_code_blocks("tutorial.md")
    Path("descent.tex").write_text(document, "utf-8")
    path, exit_codes = Path("descent.tex"), []
    for language, content in blocks:
        first_line, *lines = content.splitlines()
        if language == "console":
            arguments = shlex.split(first_line)[2:]
            exit_code = main([*arguments, *CHECK_OPTIONS])
            output = "".join(capsys.readouterr())
            assert all(line in output for line in lines), output
            exit_codes.append(exit_code)
        elif language == "diff":
            path.write_text(path.read_text("utf-8").replace(first_line[1:], lines[0][1:]), "utf-8")
        else:
            assert content in Path("checked.tex").read_text("utf-8")
    assert exit_codes == [1, 0, 0, 0]


def test_certifies_documented_example_and_note(tmp_path, capsys):
    example_path = tmp_path / "example.tex"
    example_path.write_text(read_code_blocks("documents.md")[0][1], "utf-8")
    note_path = ROOT / "proofs/perceptron/norm_growth_note.tex"
    assert main(["check", str(example_path), str(note_path), "--require-certified", *CHECK_OPTIONS]) == 0
    assert "13 certified" in capsys.readouterr().out
