"""Mutation testing: removes each check of the kernel in turn, in a temporary copy, and expects a test to fail.

Run `python -m tests.stress.mutate [FILE...] [--sample COUNT]` from the root. It exits 1 if a mutant survives.
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker.kernel import axioms, rules, terms
from tests.stress.command import set_resource_limits

ROOT = Path(__file__).parents[2]
COPIED_DIRECTORIES = ("checker", "docs", "tests/kernel", "tests/support")
CPU_LIMIT_SECONDS = 60  # a mutant that removes a limit may not terminate
GUARD_PREFIXES = ("check_", "verify_")  # a statement that calls such a function, private or not, is a guard
TRUE_EXPRESSION = terms.make_op.__name__ + "('true')"
# These tests rarely kill a mutant that the others miss, or are slow, so they run last.
LATE_TEST_FILES = ("test_semantics.py", "test_operators.py")


class Mutant(NamedTuple):
    """The kernel file `file_name` with the text `replacement` in place of `node`."""

    file_name: str
    node: ast.expr
    replacement: str


def _get_callee_name(node):
    """Returns the name of the function or method that `node` calls; empty if it is no call."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_guard_name(name):
    return name.lstrip("_").startswith(GUARD_PREFIXES)


def _iter_clauses(test, passing_value):
    """Yields each clause of `test`, with the text of the `passing_value` that disables it."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And if passing_value else ast.Or):
        for clause in test.values:
            yield from _iter_clauses(clause, passing_value)
    else:
        yield test, str(passing_value)


def _iter_replacements(file_name, node):
    """Yields pairs of a part of `node`, in the kernel file `file_name`, and a text that weakens a check there."""
    has_sort_rules = file_name in ("operators.py", "sorts.py")
    callee_name = _get_callee_name(node)
    match node:
        case ast.Expr(value=callee) if _is_guard_name(_get_callee_name(callee)):
            yield callee, "None"
        case ast.If(test=test, body=[ast.Raise()]):
            yield from _iter_clauses(test, False)
        case ast.If(test=test, body=[ast.Return(value=ast.Constant(None | False))]) if has_sort_rules:
            yield from _iter_clauses(test, False)
        case ast.IfExp(test=test, orelse=ast.Constant(None)) if has_sort_rules:
            yield from _iter_clauses(test, True)
        case ast.Call(args=[premise, _]) if callee_name == axioms._make_implication.__name__:
            yield premise, TRUE_EXPRESSION
        case ast.Call(args=[_, _, _, ast.List(elts=premises)]) if callee_name == rules.Proof.__name__:
            for premise in premises:
                yield premise, "*[]"
        case ast.Call(args=[_, _, _, premises]) if callee_name == rules.Proof.__name__:
            yield premises, "[]"
        case ast.Return(value=ast.List(elts=[_, *_]) as formulas) if file_name == "conditions.py":
            yield formulas, "[]"
        case ast.Return(value=ast.Call() as formulas) if _get_callee_name(formulas).endswith("_conditions"):
            yield formulas, "[]"


def find_mutants(file_names=()):
    """Returns the mutants of the kernel files `file_names`, or of all of them."""
    return [
        Mutant(path.name, node, replacement)
        for path in sorted(ROOT.glob("checker/kernel/*.py"))
        if not file_names or path.name in file_names
        for parent in ast.walk(ast.parse(path.read_text("utf-8")))
        for node, replacement in _iter_replacements(path.name, parent)
    ]


def apply_mutant(mutant):
    """Returns the source of the file that `mutant` changes, with that change."""
    node = mutant.node
    lines = (ROOT / "checker/kernel" / mutant.file_name).read_bytes().splitlines(keepends=True)  # `ast` counts bytes
    prefix = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    suffix = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    return prefix.decode() + mutant.replacement + suffix.decode()


def run_kernel_tests(directory, file_name):
    """Returns whether the kernel tests pass in the copy `directory`. Those of the module `file_name` run first."""
    paths = sorted(
        directory.glob("tests/kernel/test_*.py"),
        key=lambda path: (path.name != f"test_{file_name}", path.name in LATE_TEST_FILES),
    )
    environment = os.environ | {
        "PYTHONPATH": str(directory),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-xq", "--noconftest", "--assert=plain", "--tb=no", *paths]
    set_limits = partial(set_resource_limits, CPU_LIMIT_SECONDS)
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, preexec_fn=set_limits)
    return process.returncode == 0


def count_survivors(mutants, directory):
    """Returns how many of `mutants` pass the tests in a copy under `directory`, and prints each of those."""
    for name in COPIED_DIRECTORIES:
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    if not run_kernel_tests(directory, ""):
        sys.exit("the tests fail before any mutation")
    survivor_count = 0
    for mutant in mutants:
        path = directory / "checker/kernel" / mutant.file_name
        original = path.read_bytes()
        path.write_text(apply_mutant(mutant), "utf-8")
        if run_kernel_tests(directory, mutant.file_name):
            survivor_count += 1
            print(f"{mutant.file_name}:{mutant.node.lineno}: no test needs `{ast.unparse(mutant.node)}`", flush=True)
        path.write_bytes(original)
    return survivor_count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="a file name in checker/kernel; by default, all")
    parser.add_argument("--sample", type=int, metavar="COUNT", help="test only a seeded sample of the mutants")
    arguments = parser.parse_args()
    mutants = find_mutants(arguments.files)
    if not mutants:
        parser.error(f"there is no mutant in {', '.join(arguments.files)}")
    if arguments.sample:
        mutants = random.Random(0).sample(mutants, min(arguments.sample, len(mutants)))
    with tempfile.TemporaryDirectory() as directory:
        survivor_count = count_survivors(mutants, Path(directory))
    print(f"{len(mutants) - survivor_count} of {len(mutants)} mutants fail a test")
    return int(survivor_count > 0)


if __name__ == "__main__":
    sys.exit(main())
