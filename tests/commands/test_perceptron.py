import json
from fractions import Fraction
from itertools import count
from xml.etree import ElementTree

import pytest
from sklearn.datasets import load_iris

from checker.cli import main
from checker.commands import perceptron as command
from checker.commands import progress
from checker.perceptron.bounds import get_proof_path

PLANE = "x,y,side\n1,2,up\n2,3.5,up\n3,1,down\n2,1.5,down\n"


@pytest.fixture
def run_perceptron(tmp_path, tmp_path_factory, capsys, monkeypatch, private_cache):
    """These tests share one cache, so that the two proofs are searched for once."""
    monkeypatch.setenv("STEPCHECK_CACHE", str(tmp_path_factory.getbasetemp() / "perceptron"))
    monkeypatch.chdir(tmp_path)

    def run_perceptron(text, *options):
        (tmp_path / "data.csv").write_text(text, "utf-8")
        status = main(["perceptron", "data.csv", *options])
        stdout, stderr = capsys.readouterr()
        return status, json.loads(stdout) if stdout and "json" in options else stdout, stderr

    return run_perceptron


@pytest.fixture(scope="module")
def iris():
    data = load_iris()
    return [[*map(str, x), str(data.target_names[y])] for x, y in zip(data.data, data.target, strict=True)]


def format_csv(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def test_setosa_against_the_rest(run_perceptron, iris):
    status, report, _ = run_perceptron(format_csv(iris), "--positive", "setosa", "--format", "json")
    assert (status, report["separable"], report["updates"]) == (0, True, 5)
    assert (report["weights"], report["bias"]) == (["13/10", "41/10", "-26/5", "-11/5"], "1")
    u = [*map(Fraction, report["margin_separator"])]
    examples = [[(1 if row[-1] == "setosa" else -1) * Fraction(x) for x in [*row[:-1], 1]] for row in iris]
    alpha = min(sum(a * b for a, b in zip(u, z, strict=True)) for z in examples)
    beta, squared_margin = max(sum(x * x for x in z) for z in examples), alpha**2 / sum(x * x for x in u)
    assert Fraction(report["margin"]) ** 2 <= squared_margin <= Fraction(report["best_margin_at_most"]) ** 2
    assert Fraction(report["squared_radius"]) == beta
    assert report["bounds"] == {
        "norm_growth": str(beta / squared_margin),
        "distance": str((beta + 1) ** 2 / (4 * squared_margin)),
    }


def test_versicolor_is_not_separable(run_perceptron, iris):
    status, report, _ = run_perceptron(format_csv(iris), "--positive", "versicolor", "--format", "json")
    assert (status, report["separable"]) == (0, False)
    for side in ("positive", "negative"):
        shares = [(iris[part["row"] - 1], Fraction(part["share"])) for part in report["witness"][side]]
        assert all(share > 0 and (row[-1] == "versicolor") == (side == "positive") for row, share in shares)
        assert sum(share for _, share in shares) == 1
        point = [sum(share * Fraction(row[j]) for row, share in shares) for j in range(4)]
        assert [*map(str, point)] == report["witness"]["point"]


def test_bounds_come_from_proof_files(run_perceptron, tmp_path, monkeypatch):
    axes, options = "1,0,1\n0,-1,0\n", ("--bias", "0", "--format", "json")
    assert run_perceptron(axes, *options)[1]["bounds"] == {"norm_growth": "2", "distance": "2"}
    edited = tmp_path / "norm_growth.proof"
    monkeypatch.setattr(
        command, "get_proof_path", lambda name: edited if name == "norm_growth" else get_proof_path(name)
    )

    def run_with_bound(bound):
        text = get_proof_path("norm_growth").read_text("utf-8")
        edited.write_text(text.replace("n <= beta ||w0||^2 / alpha^2", f"n <= {bound}"), "utf-8")
        return run_perceptron(axes, *options)

    assert run_with_bound("beta ||w0||^2 / alpha^2 + 7")[1]["bounds"]["norm_growth"] == "9"
    status, stdout, stderr = run_with_bound("beta ||w0||^2 / alpha^2 - 1")
    assert (status, stdout) == (2, "") and "not certified" in stderr


@pytest.mark.parametrize(
    ("options", "outcome", "covered"),
    [
        (["--rate", "1/10", "--start=-30,4,5", "--order", "worst"], "stopped", ["distance"]),
        (["--zero", "correct", "--bias=-2"], "stalled", ["norm_growth", "distance"]),
        (["--rule", "swapped"], "stalled", []),
        (["--max-updates", "1"], "capped", ["norm_growth", "distance"]),
    ],
)
def test_variants(run_perceptron, options, outcome, covered):
    status, report, _ = run_perceptron(PLANE, *options, "--format", "json")
    assert (status, report["outcome"]) == (int(outcome != "stopped"), outcome)
    assert [name for name, value in report["bounds"].items() if value] == covered
    assert all(report["updates"] <= Fraction(report["bounds"][name]) for name in covered)


def test_long_run_shows_progress_and_stops_at_max_updates(run_perceptron, monkeypatch):
    clock = type("Clock", (), {"monotonic": count(0, 0.1).__next__})
    monkeypatch.setattr(progress, "time", clock)
    status, stdout, stderr = run_perceptron("1000,a\n1001,b\n", "--max-updates", "200")
    assert status == 1 and "cap of 200 updates" in stdout and "training: " in stderr


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (PLANE.replace("x,", "$\\x<b>$,"), ["Norm growth", "Distance", "The boundary", "$\\x<b>$"]),
        ("0,a\n1,b\n2,a\n", ["Not separable"]),
    ],
)
def test_plots(run_perceptron, tmp_path, text, titles):
    assert run_perceptron(text, "--plot", "run.svg")[0] == 0
    svg_text = " ".join(ElementTree.parse(tmp_path / "run.svg").getroot().itertext())
    assert all(title in svg_text for title in titles)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PLANE, ["--output", "data.csv"], "never replaced"),
        (PLANE, ["--plot", "run.gif"], ".svg"),
        (PLANE, ["--plot", "a.svg", "--output", "a.svg"], "same file"),
        (PLANE, ["--start", "1,2"], "needs 3 numbers"),
        (PLANE.replace("3.5", ""), [], "data.csv: row 3, column 2"),
    ],
)
def test_rejects_invalid_input(run_perceptron, tmp_path, text, options, message):
    status, stdout, stderr = run_perceptron(text, *options)
    assert (status, stdout) == (2, "") and message in stderr
    assert (tmp_path / "data.csv").read_text() == text


def test_header_options_select_first_row(run_perceptron):
    text = "0,1,2\n5,5,1\n5,5,2\n"
    status, _, stderr = run_perceptron(text)
    assert status == 2 and "--header or --no-header" in stderr
    assert [run_perceptron(text, option, "--format", "json")[1]["rows"] for option in ("--header", "--no-header")] == [
        2,
        3,
    ]


def test_warns_of_possible_row_index_unless_kept(run_perceptron):
    text = "0,5,a\n1,5,b\n2,5,a\n"
    assert "warning: column 1 looks like a row index" in run_perceptron(text)[2]
    assert run_perceptron(text, "--keep", "1")[2] == ""


def test_escapes_control_characters_in_names(run_perceptron):
    _, stdout, _ = run_perceptron("x,\x1b[2Jy\n0,a\n1,b\n2,a\n")
    assert "not separable" in stdout and "\x1b" not in stdout
