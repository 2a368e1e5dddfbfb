from pathlib import Path

import pytest

from checker.kernel.scopes import generate_obligations
from checker.kernel.statements import Assume
from checker.syntax import Loader, show


def test_each_link_has_own_line_hints_and_expected_verdict(reader):
    links = reader.get_links(
        "assume pos: a > 0\n"
        "# why\n"
        "step (4a): s(k)\n"
        "    = a   by pos, V\n"
        "    <= b  for k in 1..n  expect refuted\n"
        "    < c   by induction on k"
    )
    assert [show(o.formula, "ascii") for o in links] == [
        f"forall k in 1..n: {f}" for f in ("s(k) = a", "a <= b", "b < c")
    ]
    assert [o.origin.line - reader.first_line for o in links] == [3, 4, 5]
    assert [[h.name for h in o.origin.hints] for o in links] == [["pos", "V"], [], ["induction"]]
    assert [o.origin.expect for o in links] == ["", "refuted", ""]
    assert {o.origin.label for o in links} == {"(4a)"}
    assert links[0].origin.remark == "why"


def test_line_initial_arrows_form_chain(reader):
    links = reader.get_links("step a > 1\n  implies a > 0\n  iff 2 a > 0")
    assert [show(o.formula, "ascii") for o in links] == ["a > 1 implies a > 0", "a > 0 iff 2 a > 0"]


def test_hint_instantiates_symbols_at_their_sorts(reader):
    (link,) = reader.get_links(
        "assume q: f(v) >= s(j) for v in vector, j in nat\nstep a > 0 for k in 1..n by q(v = 0, j = k)"
    )
    assert [(name, value.sort) for name, value in link.origin.hints[0].values] == [("v", "vector"), ("j", "int")]


def test_blocks_close_over_their_hypotheses(reader):
    *_, last = reader.get_links(
        "for k in 1..n:\n  suppose big: s(k) > 1:\n    obtain t : nat with t < s(k) by t = 0\n"
        "    step t < s(k)\nstep true by big"
    )
    assert show(last.facts[-1].formula, "ascii") == (
        "forall k in 1..n: s(k) > 1 implies (exists t in int: 0 <= t < s(k) and t < s(k))"
    )


def test_declarations_add_implicit_assumptions():
    body = Loader().load_text("let c : nat -> nat\nlet X, Y : random real\nstep true").module.body
    assert [show(s.formula, "ascii") for s in body if isinstance(s, Assume)] == ["forall k in nat: 0 <= c(k)"]


def test_parses_run_statement(reader):
    source = reader.load_source(
        "theorem t:\n  run perceptron(rate = 2 eta, start = zero) with w = weights, n = updates\n  step true"
    )
    run = source.runs["t"]
    assert (run.algorithm, show(run.options[0][1], "ascii"), run.options[1]) == (
        "perceptron",
        "2 eta",
        ("start", "zero"),
    )
    assert [(s.name, output) for s, output in run.bindings] == [("w", "weights"), ("n", "updates")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("stepp a > a", 0, "did you mean `step`"),
        ("let q : vectr", 0, "did you mean `vector`"),
        ("let a : real", 0, "already declared"),
        ("let if : real", 0, "keyword"),
        ("define W(k : nat) = W(k) + 1", 0, "in terms of itself"),
        ("step (1): a = a\nstep (1): a = a", 1, "already used"),
        ("step a = a by later\nassume later: a > 0", 0, "the hint `later`"),
        ("theorem t:\n  assume q: a > 0\n  step true\nstep true by q", 3, "belongs to the theorem `t`"),
        ("assume q: s(k) > 0 for k in nat\nstep true by q(j = 1)", 1, "no `j`"),
        ("step a = a expect proved", 0, "`refuted`"),
        ("assume q: a > 0\nstep a by q = b", 1, "whole link"),
        ("assume q: a > 0\nstep a = b by q\n  + c", 2, "next link"),
        ("step a = a\n  step b = b", 1, "starts a statement"),
        ("theorem t\n  step true", 0, "must end in `:`"),
        ("theorem t:\n    step true\n  step true", 2, "not indented like"),
        ("theorem t:\n  theorem u:\n    step true", 1, "inside another"),
        ("for k in 1..n:\nstep true", 0, "empty"),
        ("suppose a > 0:\n  show a >= 0", 1, "outside any `suppose`"),
        ("suppose X > 0:\n  step true", 0, "every outcome"),
        ("for k in 1..n:\n  obtain t : real with t = 1\nstep t = 1", 2, "`t` is not declared"),
        ("run perceptron with q = weights", 0, "must be declared"),
    ],
)
def test_invalid_statement_gives_located_error(reader, text, line, cause):
    error = reader.get_first_error(text)
    assert (error.line - reader.first_line, cause in error.message) == (line, True), error


def test_drops_steps_after_unreadable_assumption(reader):
    source = reader.load_source("theorem t:\n  step a >\n  step a = 1\n  asume a > 0\n  step a = 2\nstep a = 3")
    assert len(source.errors) == 2
    assert [show(o.formula) for o in generate_obligations(source.module).obligations if o.is_step] == ["a = 1", "a = 3"]


def test_use_is_transitive_and_reads_each_file_once(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/base.proof").write_text(
        "let c : real\ndefine sq(t : real) = t^2\ndefine d = c\ntheorem low:\n  show 0 < 1"
    )
    (tmp_path / "lib/middle.proof").write_text('use "base.proof"')
    loader = Loader()
    top = loader.load_text(
        'use "lib/middle.proof"\nuse "lib/base.proof"\nstep sq(2) = 4 by low', str(tmp_path / "top.proof")
    )
    assert not top.errors
    assert top.uses[0].uses[0] is top.uses[1]
    assert len(generate_obligations(top.module).obligations[0].lemmas) == 1
    (error,) = loader.load_text('use "lib/base.proof"\nlet c : real\nstep d = c', str(tmp_path / "top.proof")).errors
    assert "cannot be used in another file" in error.message


EXPECTED_MESSAGES = {
    "ambiguous_fraction": "`(1/2) L` or `1/(2 L)`",
    "circular_use_a": "circular_use_a.proof -> circular_use_b.proof -> circular_use_a.proof",
    "circular_use_b": "circular_use_b.proof -> circular_use_a.proof -> circular_use_b.proof",
    "missing_use": "no_such_file.proof",
    "not_utf8": "0xB2",
    "only_comment": "holds no step",
    "unclosed_bracket": "`(` is never closed",
    "unclosed_norm": "`||` is never closed",
}


@pytest.mark.parametrize("name", EXPECTED_MESSAGES)
def test_rejects_malformed_file(name):
    path = Path(__file__).parent / "malformed" / f"{name}.proof"
    error, heading = Loader().load(path).errors[0], path.read_bytes().split(b":")[0]
    assert EXPECTED_MESSAGES[name] in error.message
    assert heading in (b"# any line", b"# line %d" % error.line)


@pytest.mark.parametrize(
    "transform_text",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", " \n").replace('"t"', "“t”").replace("-1", "–1"),
    ],
)
def test_accepts_bom_line_endings_and_typographic_characters(tmp_path, transform_text):
    text = 'theorem t "t":\n  let a : real\n\n  for k in 1..2:\n    step a-1\n      <= a  # so\n'
    (tmp_path / "t.proof").write_bytes(transform_text(text).encode())
    source = Loader().load(tmp_path / "t.proof")
    assert not source.errors
    assert [(o.origin.line, show(o.formula)) for o in generate_obligations(source.module).obligations] == [
        (6, "a − 1 ≤ a")
    ]


def test_name_may_contain_keyword(reader):
    text = "theorem true_for_all:\n  let x_in : real\n  step by_parts: x_in = a\n  step a = x_in by by_parts"
    assert not reader.load_source(text).errors


def test_rejects_theorem_with_unindented_body(reader):
    assert "empty" in reader.load_source("theorem t:\nstep a = a").errors[0].message


@pytest.mark.parametrize("sort", ["random real", "random vector", "int -> real"])
def test_prints_obtained_name_with_declared_sort(reader, sort):
    value = "Y(1)" if "->" in sort else "E[Y]"
    (link,) = reader.get_links(f"obtain Y : {sort} with {value} = 0")
    assert show(link.formula, "ascii") == f"exists Y in {sort}: {value} = 0"
