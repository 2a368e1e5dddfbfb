"""Rules about the prover's source that import-linter cannot express."""

import ast
from pathlib import Path

import pytest

import checker.prove
from checker.prove.theories.registry import THEORIES
from tests.support.prover import make_branch

SOURCE_FILES = sorted(Path(checker.prove.__file__).parent.rglob("*.py"))
MUTATING_METHODS = {"append", "extend", "insert", "remove", "pop", "clear", "update", "add", "discard", "setdefault"}


def get_shared_attributes():
    """Returns the names of the attributes of a branch, and of the objects that it shares with other modules."""
    branch = make_branch(THEORIES)
    owners = (branch, branch.context, branch.signs, branch.get_rewriter())
    return {name for owner in owners for name in vars(owner)} - {"applied_rules"}


def find_foreign_writes(source, attributes):
    """Returns the lines of `source` that change one of `attributes` on an object that is not `self` or its copy."""
    lines = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case (ast.Attribute(ctx=ast.Store() | ast.Del()) as target) | ast.Subscript(
                value=ast.Attribute() as target, ctx=ast.Store() | ast.Del()
            ):
                pass
            case ast.Call(func=ast.Attribute(value=ast.Attribute() as target, attr=name)) if name in MUTATING_METHODS:
                pass
            case _:
                continue
        if target.attr in attributes and ast.unparse(target.value) not in ("self", "child", "duplicate"):
            lines.append(node.lineno)
    return lines


def test_no_module_writes_state_of_another():
    attributes = get_shared_attributes()
    writes = {path.name: lines for path in SOURCE_FILES if (lines := find_foreign_writes(path.read_text(), attributes))}
    assert writes == {}


@pytest.mark.parametrize(
    "statement",
    ["branch.analytic = True", "branch.atoms[x] = 1", "scope.inner.clauses.append(x)", "branch.instance_count += 1"],
)
def test_detects_foreign_write(statement):
    assert find_foreign_writes(statement, get_shared_attributes()) == [1]
