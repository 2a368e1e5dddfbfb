from pathlib import Path

import pytest

from checker import documents
from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader

PAGES = sorted(path for path in (Path(__file__).parent / "pages").iterdir() if path.suffix in documents.SUFFIXES)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_locates_each_link(path):
    """NAME.expected starts each row with the line of a link, or 0 for any line."""
    source = documents.load_document(path, Loader())
    assert not source.errors
    obligations = generate_obligations(source.module).obligations
    lines = [o.origin.line for o in obligations if o.is_step and o.statement not in source.reasons]
    expected = [int(row.split()[0]) for row in path.with_suffix(".expected").read_text("utf-8").splitlines()]
    assert lines == [expected_line or line for expected_line, line in zip(expected, lines, strict=True)]
