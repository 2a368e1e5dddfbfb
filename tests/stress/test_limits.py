"""Short inputs that expand to huge terms get an error or `unknown`, in bounded time and memory."""

import json

import pytest

from checker.codec import encode_module
from checker.kernel.sorts import INT, REAL, Arrow
from checker.kernel.statements import Claim, Let, Module
from checker.kernel.terms import abstract_symbols, make_op, make_symbol
from tests.stress.command import run_check, run_stepcheck

CPU_LIMIT_SECONDS = 30  # ends a process that does not terminate; it is no measure of speed
DECLARATIONS = "let a, b, c : real\nlet g : nat, nat, nat, nat, nat, nat, nat, nat -> real\n"
INDICES = [f"k{level}" for level in range(8)]
RANGES = "".join(f" for {index} in 1..12)" for index in INDICES)


def make_doubling_definitions(body):
    """Returns 60 definitions, each of which is `body` with `d` for the previous one, and a step about the last."""
    levels = "".join(f"define d{level + 1}(t : real) = {body.replace('d', f'd{level}')}\n" for level in range(60))
    return f"define d0(t : real) = exp(t)\n{levels}step d60(a) < 0"


SOURCES = {
    "a tower": "step 9^9^9 < 0",
    "a high power": "step (a + b + c)^1000 < -1",
    "a long number": f"step {'9' * 100_000} < 0",
    "open brackets": "step " + "(" * 10_000 + "a < 0",
    "closed brackets": "step " + "(" * 10_000 + "a" + ")" * 10_000 + " < 0",
    "definitions that double in width": make_doubling_definitions("d(t + 1) + d(2 t)"),
    "definitions that double in depth": make_doubling_definitions("d(d(t))"),
    "a long literal sum": "step sum(1 / k for k in 1..10^12) < 0",
    "nested literal sums": f"step {'sum(' * 8}g({', '.join(INDICES)})^2{RANGES} < 0",
}


@pytest.mark.parametrize("name", SOURCES)
def test_check_terminates_without_passing(name, tmp_path):
    path = tmp_path / "large.proof"
    path.write_text(DECLARATIONS + SOURCES[name] + "\n")
    report = run_check(path, "--timeout", 0.3, "--jobs", 1, cpu_seconds=CPU_LIMIT_SECONDS)
    assert report["errors"] or report["steps"]
    assert all(error["line"] > 2 and len(error["message"]) < 500 for error in report["errors"])
    assert all(step["verdict"] in ("unknown", "refuted") for step in report["steps"])  # each claim is false


a, b, c = (make_symbol(name, REAL) for name in "abc")
g = make_symbol("g", Arrow((INT,) * 8, REAL))


def make_nested_sums():
    indices = [make_symbol(name, INT) for name in INDICES]
    total = g(*indices)
    for index in indices:
        total = make_op("sum", 1, 12, abstract_symbols([index], total))
    return total


def make_doubling_term():
    function = abstract_symbols([b], make_op("exp", b))
    for _ in range(60):
        function = abstract_symbols([b], function(b + 1) + function(b * 2))
    return function(a)


TERM_FACTORIES = {
    "a tower": lambda: make_op("pow", 9, make_op("pow", 9, 9)),
    "a high power": lambda: make_op("pow", a + b + c, 1000),
    "definitions that double": make_doubling_term,
    "nested literal sums": make_nested_sums,
}


@pytest.fixture(scope="module")
def valid_certificate(tmp_path_factory):
    directory = tmp_path_factory.mktemp("valid")
    (directory / "a.proof").write_text("step 1 > 0\n")
    run_stepcheck("check", directory / "a.proof", "--no-cache", "--certificate", directory / "a.json")
    assert run_stepcheck("verify", directory / "a.json").returncode == 0
    return json.loads((directory / "a.json").read_text())


@pytest.mark.parametrize("name", TERM_FACTORIES)
def test_verify_rejects_oversized_statement(name, valid_certificate, tmp_path):
    module = Module("a", (*map(Let, (a, b, c, g)), Claim(make_op("lt", TERM_FACTORIES[name](), 0))))
    path = tmp_path / "large.json"
    path.write_text(
        json.dumps(
            valid_certificate | {"modules": [valid_certificate["modules"][0] | encode_module(module, "a.proof")]}
        )
    )
    process = run_stepcheck("verify", path, "--timeout", 0.3, cpu_seconds=CPU_LIMIT_SECONDS)
    assert process.returncode != 0
    assert any(
        cause in process.stdout + process.stderr for cause in ("too large", "more than", "degree above", "CPU time")
    )


def test_verify_rejects_deeply_nested_json(tmp_path):
    path = tmp_path / "deep.json"
    path.write_text("[" * 1_000_000)
    assert run_stepcheck("verify", path, cpu_seconds=CPU_LIMIT_SECONDS).returncode != 0
