from typing import NamedTuple

import pytest

from checker.audit.draft import draft_document
from checker.documents import load_document
from checker.driver.options import Options
from checker.kernel.scopes import generate_obligations
from checker.kernel.statements import Assume, Let
from checker.syntax import Loader, show


class DraftResult(NamedTuple):
    """A draft, and what `check` reads in it. `assumptions` are those of all its theorems."""

    text: str
    notes: list
    source: object
    steps: list
    claims: list
    sorts: dict
    assumptions: set

    def get_note_lines(self, fragment):
        return [location.line for location, message in self.notes if fragment in message]


@pytest.fixture
def draft_text(tmp_path):
    """Returns a function that drafts a text, and asserts that the copy is readable and lists every premise."""

    def run_draft(text, name="page.tex"):
        path, copy_path = tmp_path / name, tmp_path / f"copy_{name}"
        path.write_bytes(text.encode())
        draft = draft_document(path, options=Options(cache=None, jobs=1))
        copy_path.write_bytes(draft.data)
        source = load_document(copy_path, Loader())
        assert not source.errors, (source.errors, draft.data)
        steps = [obligation for obligation in generate_obligations(source.module).obligations if obligation.is_step]
        statements = [statement for theorem in source.module.body for statement in theorem.body]
        sorts = {
            show(item.symbol, "ascii"): item.declared for item in statements if isinstance(item, Let) and item.declared
        }
        assumptions = {
            show(item.formula, "ascii") for item in statements if isinstance(item, Assume) and not item.implicit
        }
        listed = {message.split("`")[1] for _, message in draft.notes if message.startswith(("assumed `", "defined `"))}
        assert listed == assumptions | {definition.name for definition in source.definitions}
        claims = [show(step.formula, "ascii") for step in steps]
        return DraftResult(draft.data.decode(), draft.notes, source, steps, claims, sorts, assumptions)

    return run_draft
