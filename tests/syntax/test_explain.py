from checker.cli import main

PROOF = """theorem first:
  let a, b : real
  define q(t : real) = 1/t
  assume b > 0
  step (1): -a^2/b a <= q(a) by q
  step (2): a > 0 or a < 0 and b > 1
theorem second:
  step true
"""


def run_explain(tmp_path, capsys, text, *options):
    (tmp_path / "t.proof").write_text(text)
    status = main(["explain", str(tmp_path / "t.proof"), *options])
    return status, *capsys.readouterr()


def test_shows_brackets_sorts_and_side_conditions(tmp_path, capsys):
    status, out, _ = run_explain(tmp_path, capsys, PROOF)
    assert status == 0
    for line in (
        "let a : real",
        "step (1): −((a²/b) a) ≤ q(a)",
        "needs: b ≠ 0",
        "needs: a ≠ 0",
        "sides: real",
        "by: q",
    ):
        assert line in out
    assert "    6    step (2): a > 0 ∨ (a < 0 ∧ b > 1)" in out


def test_only_option_keeps_visible_assumptions(tmp_path, capsys):
    _, out, _ = run_explain(tmp_path, capsys, PROOF, "--only", "first:2")
    assert "assume b > 0" in out and "(2)" in out
    assert "(1)" not in out and "second" not in out
    assert run_explain(tmp_path, capsys, PROOF, "--only", "third")[0] == 2


def test_locates_errors_and_escapes_control_characters(tmp_path, capsys):
    status, out, err = run_explain(tmp_path, capsys, 'theorem t "\x1b[2J":\n  step true\n  step q > 0')
    assert status == 2
    assert "t.proof:3:8: `q` is not declared" in err
    assert "\x1b" not in out
