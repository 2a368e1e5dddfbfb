"""`stepcheck export`, through the command line."""

import re
from pathlib import Path

import pytest

from checker import check_text
from checker.cli import main
from checker.export.lean import export_theorems
from checker.export.lean.names import NameScope
from checker.export.lean.types import SPACE_TYPE_PATTERN, format_space_type
from tests.export.runner import assert_accepted, requires_lean, run_lean

TEST_DIRECTORY = Path(__file__).parent
YOUNG = """
theorem young_at_one "Twice a product":
  let a, b : vector
  let beta : real
  assume small: ||a||^2 + ||b||^2 <= beta
  step (1): ||a - b||^2 >= 0
  show (2): 2 <a, b> <= beta    by (1), small
"""


def run_export(tmp_path, *paths):
    return main(["export", *map(str, paths), "--lean", str(tmp_path / "out.lean"), "--no-cache", "--jobs", "1"])


def write_source(tmp_path, text):
    (tmp_path / "in.proof").write_text(text, "utf-8")
    return tmp_path / "in.proof"


def export_text(tmp_path, text):
    assert run_export(tmp_path, write_source(tmp_path, text)) == 0
    return (tmp_path / "out.lean").read_text("utf-8")


def test_theorem_keeps_source_names_and_notation(tmp_path):
    text = export_text(tmp_path, YOUNG)
    assert (
        "-- Twice a product\n"
        "theorem young_at_one (𝕂 𝕍 : Type) [OrderedField 𝕂] [Space 𝕂 𝕍]\n"
        "    (a b : 𝕍)\n"
        "    (β : 𝕂)\n"
        "    (small : ‖a‖² + ‖b‖² ≤ β)\n"
        "  : 2 * ⟪a, b⟫ ≤ β := by\n"
        "  have «(1)» : ‖a - b‖² ≥ 0 :=\n"
    ) in text
    assert "set_option autoImplicit false" in text
    assert not re.search(r"\b(sorry|axiom|import|native_decide)\b", text)


@pytest.mark.parametrize(
    ("claim", "classes"),
    [
        ("t^2 >= 0", []),
        ("||v||^2 >= 0", ["Space"]),
        ("||v|| >= 0", ["Space", "Sqrt"]),
        ("exp(t) >= 1 + t", ["Exp"]),
        ("floor(t) <= t", ["Floor"]),
    ],
)
def test_declares_only_used_classes(tmp_path, claim, classes):
    text = export_text(
        tmp_path, f"theorem one:\n  let {'v : vector' if 'v' in claim else 't : real'}\n  show {claim}\n"
    )
    header = re.search(r"^theorem one .*", text, re.MULTILINE)[0]
    assert re.findall(r"\[(\w+)", header) == ["OrderedField", *classes]
    assert set(re.findall(r"^class (\w+)", text, re.MULTILINE)) == {"OrderedField", "Space", *classes}


def test_symbol_shadows_definition_of_another_theorem(tmp_path):
    one = "theorem one:\n  define beta = 2\n  show beta > 0\n"
    text = export_text(tmp_path, f"{one}theorem two:\n  let beta : real\n  show beta^2 >= 0\n")
    assert "def β : Int" in text and "    (β : 𝕂)\n  : β ^ 2 ≥ 0" in text


def test_rejects_uncertified_step_by_name(tmp_path, capsys):
    earlier = export_text(tmp_path, YOUNG)
    assert run_export(tmp_path, write_source(tmp_path, YOUNG + "  step (3): <a, b> >= 0\n")) == 1
    assert re.search(r"in.proof:8:.* step \(3\) of young_at_one .* refuted", capsys.readouterr().err)
    assert (tmp_path / "out.lean").read_text("utf-8") == earlier


def test_omits_step_with_expect(tmp_path, capsys):
    text = export_text(tmp_path, YOUNG + "  step false_step: <a, b> >= 0    expect refuted\n")
    assert "false_step" not in text
    assert "leaving out 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"), [("let t : real\nstep t > 0  expect refuted\n", "nothing to export"), ("step u > 0\n", "`u`")]
)
def test_rejects_input_without_exportable_step(tmp_path, capsys, text, cause):
    assert run_export(tmp_path, write_source(tmp_path, text)) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out.lean").exists()


def test_does_not_overwrite_input(tmp_path):
    source = write_source(tmp_path, YOUNG)
    assert main(["export", str(tmp_path), "--lean", str(source), "--no-cache"]) == 2
    assert source.read_text("utf-8") == YOUNG


def test_identifiers_are_distinct_and_escaped():
    names = NameScope()
    preferred_names = ["alpha", "alpha_1", "alphabet", "k", "k#2", "grad f", "fun", "sum", "x^*", "a» := sorry\n«b"]
    assert [names.assign_name(name, name) for name in preferred_names] == [
        *["α", "α_1", "alphabet", "k", "k'", "grad_f", "«fun»", "sum'", "«x^*»"],
        "«a'_:=_sorry\\n'b»",
    ]


@requires_lean
def test_lean_accepts_every_kind_of_scope(tmp_path):
    assert run_export(tmp_path, TEST_DIRECTORY / "scopes.proof") == 0
    assert {"blocks", "cites", "rounds", "scopes"} <= assert_accepted(tmp_path / "out.lean").accepted


def test_theorem_has_a_type_for_each_space_and_for_outcomes(tmp_path):
    assert run_export(tmp_path, TEST_DIRECTORY / "theories.proof") == 0
    text = (tmp_path / "out.lean").read_text("utf-8")
    assert "theorem coordinates (𝕂 𝕍_d_plus_1 : Type) [OrderedField 𝕂] [Space 𝕂 𝕍_d_plus_1] [Coordinates" in text
    assert ": HasDimension 𝕍_d_plus_1 (d + 1))" in text
    assert "theorem moments (𝕂 𝕍 Ω : Type) [OrderedField 𝕂] [Space 𝕂 𝕍] [Probability 𝕂 Ω] [RandomVectors Ω 𝕍]" in text


def test_spaces_have_distinct_types():
    spaces = ["", "d", "d + 1", "d_plus_1", "d - 1", "d 1", "d1", "d#2", "d_23_2", "α"]
    types = set(map(format_space_type, spaces))
    assert len(types) == len(spaces) and all(map(SPACE_TYPE_PATTERN.fullmatch, types))


@requires_lean
def test_lean_accepts_statements_of_theories(tmp_path):
    assert run_export(tmp_path, TEST_DIRECTORY / "theories.proof") == 0
    assert {"coordinates", "sets", "moments"} <= assert_accepted(tmp_path / "out.lean").accepted


@pytest.mark.parametrize(
    "statements", ["show diff(t^2, t) = 2 t", "assume diff(t^2, t) > 0\n  show t^2 >= 0"], ids=["claim", "assumption"]
)
def test_refuses_derivative_by_name(tmp_path, capsys, statements):
    assert run_export(tmp_path, write_source(tmp_path, f"theorem slope:\n  let t : real\n  {statements}\n")) == 1
    assert re.search("of slope cannot be exported: operator `(derivative|differentiable)`", capsys.readouterr().err)
    assert not (tmp_path / "out.lean").exists()


@requires_lean
def test_lean_rejects_mutated_export(tmp_path):
    """Copies of one export's lemmas and theorem, each with one mutation, and an unchanged one."""
    start, rest = export_text(tmp_path, YOUNG).removesuffix("end Stepcheck\n").split("end Certificate\nend\n")
    mutations = {
        "conclusion": ("  : 2 * ⟪a, b⟫ ≤ β", "  : 3 * ⟪a, b⟫ ≤ β"),
        "assumption": ("small : ‖a‖² + ‖b‖²", "small : ‖a‖² - ‖b‖²"),
        "step": ("‖a - b‖² ≥ 0", "‖a - b‖² > 0"),
        "everywhere": ("(2 : 𝕂)", "(3 : 𝕂)"),
        "unchanged": ("", ""),
    }
    copies = []
    for name, (original, mutated) in mutations.items():
        assert original in rest
        copy = (
            rest.replace(original, mutated).replace("young_at_one", name).replace("Certificate", f"Certificate.{name}")
        )
        copies.append(copy.replace("2 * ⟪a, b⟫", "3 * ⟪a, b⟫") if name == "everywhere" else copy)
    (tmp_path / "out.lean").write_text("".join([start, "end Certificate\nend\n", *copies]), "utf-8")
    result = run_lean(tmp_path / "out.lean")
    assert result.status != 0
    assert result.axioms.keys() == mutations.keys()
    assert result.accepted == {"unchanged"}


@requires_lean
def test_lean_accepts_models_of_classes(tmp_path):
    text = export_text(
        tmp_path,
        """
theorem bounded:
  let u, v : vector
  let n : int
  assume <u, v> < n
  show floor(<u, v>) < n
theorem notions:
  let a : int -> real
  show sum(a(k) for k in 1..1) + prod(a(k) for k in 1..1) + ceil(1/2)
    = 1 + min(a(k) for k in 1..1) + max(a(k) for k in 1..1)
""",
    )
    (tmp_path / "out.lean").write_text(text + (TEST_DIRECTORY / "models.lean").read_text("utf-8"), "utf-8")
    assert {"instantiated", "values"} <= assert_accepted(tmp_path / "out.lean").accepted


def test_exports_dependency_that_is_not_selected():
    """The results omit a certified claim from the justification of a row, although later steps use it."""
    results = check_text("let t : real\nassume t > 1\nstep reason: t^3 > 1\nstep 2 t^3 > 2  by reason", cache=False)
    derivations = {step: result.derivation for step, result in results.decided_steps.items()}
    text = export_theorems([results.steps[-1].obligation], derivations)
    assert "have reason : t ^ 3 > 1" in text and "  : 2 * t ^ 3 > 2 := by" in text
