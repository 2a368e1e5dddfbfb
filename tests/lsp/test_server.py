import json
import os
import signal
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from pygls.uris import to_fs_path

from tests.support.lsp_client import LspClient, apply_edit

PROOF = """\
theorem first:
  let a, b : real
  assume positive: a > 0
  step square: (a + b)^2 = a^2 + 2 a b + b^2
  show 2 a > a by positive

theorem second:
  let c : real
  assume positive: c > 1
  step 2 c > c by positive, first
"""
LATEX = "%% stepcheck: theorem t\n%% stepcheck: let a, b : real\nSo\n%s\n%% stepcheck: end\n"
MARKDOWN = "<!-- stepcheck: theorem t; let a, b : real -->\n\nSo\n\n%s\n"


@pytest.fixture(scope="module")
def shared_client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPCHECK_CACHE", str(tmp_path_factory.mktemp("cache")))
        client = LspClient(tmp_path_factory.getbasetemp())
    yield client
    assert client.close() == 0


@pytest.fixture
def client(shared_client, tmp_path):
    """Returns the shared client, and afterwards closes the buffers of the test."""
    yield shared_client
    for uri in [uri for uri in shared_client.diagnostics if uri.startswith((tmp_path.as_uri(), "untitled:"))]:
        shared_client.notify("textDocument/didClose", textDocument={"uri": uri})


@pytest.fixture
def open_buffer(client, tmp_path):
    """Returns a function that opens a buffer, without saving it, and returns its URI after its check."""

    def open_text(name, text):
        uri = (tmp_path / name).as_uri()
        client.check_text(uri, text, is_open=False)
        return uri

    return open_text


def summarize_diagnostics(diagnostics):
    return [(each["range"]["start"]["line"], each["code"]) for each in diagnostics]


def request_at(client, method, uri, line, character):
    position = {"line": line, "character": character}
    return client.request(f"textDocument/{method}", textDocument={"uri": uri}, position=position)


def test_diagnostics_follow_unsaved_edits(client, open_buffer, tmp_path):
    (tmp_path / "a.proof").write_text("step 1 = 2\n")
    uri = open_buffer("a.proof", PROOF)
    assert client.diagnostics[uri] == []
    (diagnostic,) = client.check_text(uri, PROOF.replace("2 a b", "a b"))
    assert (diagnostic["code"], diagnostic["severity"]) == ("refuted", 1) and "values:" in diagnostic["message"]
    assert diagnostic["range"] == {"start": {"line": 3, "character": 25}, "end": {"line": 3, "character": 42}}
    assert summarize_diagnostics(client.check_text(uri, PROOF.replace("2 a b", "2 a z"))) == [(3, "error")]
    client.notify("textDocument/didClose", textDocument={"uri": uri})
    client.wait_until(lambda _: client.diagnostics[uri] == [])
    assert (tmp_path / "a.proof").read_text() == "step 1 = 2\n"


def test_verdict_is_published_before_check_ends(client, open_buffer):
    uri = open_buffer("a.proof", PROOF)
    slow_theorem = "theorem fermat:\n  let x, y, z : nat\n  assume x y >= 1\n  step x^3 + y^3 != z^3\n"
    version = client.send_text(uri, PROOF.replace("2 a b", "5 a b") + slow_theorem)
    client.wait_until(lambda _: client.diagnostics[uri])
    assert [each["code"] for each in client.diagnostics[uri]] == ["refuted"]
    assert [each["code"] for each in client.wait_for_check(uri, version)] == ["refuted", "unknown"]


def test_outdated_checks_are_cancelled(client, open_buffer):
    uri = open_buffer("a.proof", PROOF)
    versions = [client.send_text(uri, PROOF.replace("2 a b", f"{factor} a b")) for factor in (*range(10, 40), 2)]
    summaries = []
    while not summaries or f"version {versions[-1]} " not in summaries[-1]:
        summaries.append(client.wait_until(lambda message: "message" in message["params"])["params"]["message"])
    assert len(summaries) < len(versions) / 2 and client.diagnostics[uri] == []


def test_columns_are_utf16_code_units(client, open_buffer):
    uri = open_buffer("ä b.md", MARKDOWN % "😀😀 $$a + a = 2 a \\le a$$")
    assert client.diagnostics[uri][0]["range"]["start"] == {"line": 4, "character": 19}
    assert "certified" in request_at(client, "hover", uri, 4, 18)["contents"]["value"]
    assert "refuted" in request_at(client, "hover", uri, 4, 19)["contents"]["value"]


def test_used_file_is_read_from_its_buffer(client, open_buffer, tmp_path):
    (tmp_path / "bound.proof").write_text("define bound = 2\n")
    uri = open_buffer("a.proof", 'use "bound.proof"\nstep bound > 1\n')
    assert client.diagnostics[uri] == []
    used_uri = open_buffer("bound.proof", "define bound = 1/2\n")
    assert summarize_diagnostics(client.wait_for_check(uri)) == [(1, "refuted")]
    client.notify("textDocument/didClose", textDocument={"uri": used_uri})
    assert client.wait_for_check(uri) == []
    (tmp_path / "bound.proof").write_text("define bound = 0\n")
    client.notify("workspace/didChangeWatchedFiles", changes=[{"uri": used_uri, "type": 2}])
    assert summarize_diagnostics(client.wait_for_check(uri)) == [(1, "refuted")]


def test_input_file_is_checked_within_its_main_file(client, open_buffer, tmp_path):
    preamble = "\\documentclass{article}\n\\usepackage[latin1]{inputenc}\n\\newcommand{\\twice}{2}\n\\begin{document}\n"
    (tmp_path / "main.tex").write_text(preamble + LATEX % "\\input{part}" + "\\end{document}\n")
    (tmp_path / "part.tex").write_text("")
    uri = open_buffer("part.tex", "\\[ \\twice a = a + a \\]\né \\[ \\twice a = a \\]\n")
    assert [each["range"]["start"] for each in client.diagnostics[uri]] == [{"line": 1, "character": 14}]


def test_notebook_and_untitled_buffer_are_checked(client, open_buffer):
    cells = [{"cell_type": "markdown", "source": MARKDOWN % "$$a = b$$"}]
    uri = open_buffer("a.ipynb", json.dumps({"cells": cells, "nbformat": 4}))
    assert client.diagnostics[uri][0]["message"].startswith("cell 1, line 5: refuted")
    assert summarize_diagnostics(client.check_text("untitled:1", "step 1 = 2", is_open=False)) == [(0, "refuted")]


def test_settings_are_read_again_when_they_change(client, open_buffer, tmp_path):
    settings_path = tmp_path / "stepcheck.toml"
    settings_path.write_text("\nspeed = 1\n")
    uri = open_buffer("a.proof", "step 1 = 2\n")
    assert "stepcheck.toml:2:1: unknown setting" in client.diagnostics[uri][0]["message"]
    assert summarize_diagnostics(client.diagnostics[settings_path.as_uri()]) == [(1, "error")]
    settings_path.write_text("exclude = ['a.proof']\n")
    client.notify("workspace/didChangeWatchedFiles", changes=[{"uri": settings_path.as_uri(), "type": 2}])
    assert client.wait_for_check(uri) == client.diagnostics[settings_path.as_uri()] == []


def test_hover_shows_reading_verdict_and_premises(client, open_buffer):
    uri = open_buffer("a.proof", PROOF)
    text = request_at(client, "hover", uri, 4, 0)["contents"]["value"]
    assert dedent(text.removeprefix("**certified**\n\n")) == "claim: 2 a > a\nuses positive: a > 0"
    assert request_at(client, "hover", uri, 2, 5)["contents"]["value"] == "**assumption**\n\n    a > 0"
    assert request_at(client, "hover", uri, 5, 0) is request_at(client, "hover", uri, 500, 500) is None


def test_definition_finds_label_in_scope_theorem_and_library_lemma(client, open_buffer):
    uri = open_buffer("a.proof", PROOF + "  step c >= 0 by cauchy_schwarz\n")
    targets = [request_at(client, "definition", uri, *cursor) for cursor in ((4, 20), (9, 20), (9, 30), (10, 20))]
    assert [(target["uri"], target["range"]["start"]["line"]) for target in targets[:3]] == [
        (uri, 2),
        (uri, 8),
        (uri, 0),
    ]
    library_lines = Path(to_fs_path(targets[3]["uri"])).read_text("utf-8").split("\n")
    assert library_lines[targets[3]["range"]["start"]["line"]].startswith("theorem cauchy_schwarz")
    assert request_at(client, "definition", uri, 9, 3) is None


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.proof", PROOF.replace("2 a b", "3 a b"), "= a^2 + 2 a b + b^2\n"),
        ("a.proof", "let a : real\nstep a^2 > 0  # 😀\n", "step a^2 >= 0  # 😀"),
        ("a.proof", "let a, b : real\nstep a b ≤ a² / 4 + b² / 2\n", "≤ a² / 2 + b² / 2"),
        (
            "a.proof",
            "theorem t:\r\n  let a, b : real\r\n  assume b > 0\r\n  step a b + b > 0\r\n",
            "  assume a >= 0\r\n",
        ),
        ("a.tex", LATEX % r"\begin{align} (a+b)^2 &= a^2 + ab + b^2. \label{x} \end{align}", r"b^2. \label{x}"),
        ("a.tex", LATEX % r"\[ a^2 + b^2 \leq 2ab \]", r"a^2 + b^2 \ge"),
        ("a.tex", LATEX % r"\[ \sqrt{a}^2 = a \]", "% stepcheck: assume a \\ge 0\nSo"),
        ("a.md", MARKDOWN % r"$$ |a| = a $$", "<!-- stepcheck: assume a \\ge 0 -->"),
    ],
)
def test_quick_fix_makes_step_pass(client, open_buffer, name, text, expected):
    uri = open_buffer(name, text)
    (diagnostic,) = client.diagnostics[uri]
    arguments = {"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": {"diagnostics": []}}
    (action,) = client.request("textDocument/codeAction", **arguments)
    fixed = apply_edit(text, *action["edit"]["changes"][uri])
    assert expected in fixed and client.check_text(uri, fixed) == []
    assert client.request("textDocument/codeAction", **arguments) == []


def test_no_quick_fix_edits_a_macro(client, open_buffer):
    uri = open_buffer("a.tex", "\\def\\claim{a^2 > 0}\n" + LATEX % "\\[ \\claim \\] \\[ \\claim \\]")
    diagnostic = client.diagnostics[uri][0]
    arguments = {"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": {"diagnostics": []}}
    assert "help:" in diagnostic["message"] and client.request("textDocument/codeAction", **arguments) == []


@pytest.mark.skipif(sys.platform != "linux", reason="finds the process in /proc")
def test_failed_analysis_process_is_replaced(client, open_buffer):
    uri, pid = open_buffer("a.proof", PROOF), client.process.pid
    os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
    client.wait_until(lambda message: message.get("method") == "window/showMessage")
    assert summarize_diagnostics(client.check_text(uri, "step 1 = 2\n")) == [(0, "refuted")]


def test_unannotated_document_is_audited_and_repaired(client, open_buffer):
    text = "Let $a$ and $b$ be real numbers. Then \U0001d538\n$$(a + b)^2 = a^2 - 2 a b + b^2.$$\n"
    uri = open_buffer("notes.md", text)
    [diagnostic] = client.diagnostics[uri]
    assert summarize_diagnostics([diagnostic]) == [(1, "likely_error")]
    assert "likely error" in request_at(client, "hover", uri, 1, 3)["contents"]["value"]
    arguments = {"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": {"diagnostics": []}}
    [action] = client.request("textDocument/codeAction", **arguments)
    assert client.check_text(uri, apply_edit(text, *action["edit"]["changes"][uri])) == []
    assert "proved" in request_at(client, "hover", uri, 1, 3)["contents"]["value"]
