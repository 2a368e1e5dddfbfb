import sys

import pytest

from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader
from checker.syntax.limits import MAX_FILE_BYTES

DOUBLING_DEFINITIONS = "define d0(t : real) = t + t\n" + "".join(
    f"define d{i + 1}(t : real) = d{i}(d{i}(t))\n" for i in range(40)
)
NESTED_BLOCKS = "".join(" " * i + "suppose a > 0:\n" for i in range(150)) + " " * 150 + "step true"
OVERSIZED_INPUTS = {
    "tower": ("step 9^9^9 > 0", "bits"),
    "digits": ("step " + "9" * 10_000 + " > 0", "digits"),
    "brackets": ("step " + "(" * 10_000, "nested"),
    "signs": ("step " + "-" * 10_000 + "a > 0", "nested"),
    "negations": ("step " + "not " * 10_000 + "true", "nested"),
    "powers": ("step " + "a^" * 10_000 + "a > 0", "nested"),
    "quotients": ("step " + "a/" * 10_000 + "a > 0", "nested"),
    "implications": ("step " + "a > 0 implies " * 2000 + "true", "nested"),
    "bars": ("step " + "|" * 3000 + "a", "nested"),
    "sorts": ("let q : " + "nat -> " * 10_000 + "real", "nested"),
    "binders": ("step true for " + ", ".join(f"k{i} in nat" for i in range(500)), "binders"),
    "definitions": (DOUBLING_DEFINITIONS, "unfolded"),
    "blocks": (NESTED_BLOCKS, "nested"),
}


@pytest.mark.parametrize("name", OVERSIZED_INPUTS)
def test_rejects_input_past_limit(reader, name):
    text, cause = OVERSIZED_INPUTS[name]
    error = reader.get_first_error(text)
    assert cause in error.message
    assert error.line >= reader.first_line


def test_rejects_oversized_file(tmp_path):
    (tmp_path / "big.proof").write_bytes(b"#" * (MAX_FILE_BYTES + 1))
    assert "larger than" in Loader().load(tmp_path / "big.proof").errors[0].message


INPUT_GENERATORS = {
    "chain": lambda n: "step a" + "".join(f"\n  <= ||x||^2 + {i} |a| by r" for i in range(n)),
    "sum": lambda n: "step " + " + ".join(f"{i} <x, y> ||x|| a" for i in range(n)) + " > 0",
    "steps": lambda n: "".join(f"let t{i} : real\nstep ({i}): t{i} = t{i} for k in 1..n\n" for i in range(n)),
    "theorems": lambda n: "".join(
        f"theorem t{i + 1}:\n  show a = {i}{f' by t{i}(a = 1)' * (i > 0)}\n" for i in range(n)
    ),
    "sums": lambda n: "step " + " + ".join(r"\sum_{k=1}^n s_k + a" for _ in range(n)) + " > 0",
}


@pytest.mark.parametrize("name", INPUT_GENERATORS)
def test_call_count_is_linear_in_input_size(reader, name):
    def count_calls(size):
        counted = [0]

        def record_call(*_):
            counted[0] += 1

        sys.setprofile(record_call)
        try:
            source = reader.load_source(INPUT_GENERATORS[name](size))
        finally:
            sys.setprofile(None)
        assert not source.errors and generate_obligations(source.module).obligations
        return counted[0]

    assert count_calls(240) < 4.5 * count_calls(60)
