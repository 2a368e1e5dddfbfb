import pytest

from checker.audit import audit_text
from checker.audit.sources import load_source
from checker.driver.options import Options


@pytest.fixture
def audit_page(write_file):
    """Returns a function that audits a text, and returns its findings."""

    def run_audit(text, name="page.tex"):
        results = audit_text(text, write_file(name, ""), Options(cache=None, jobs=1))
        assert not results.errors
        return results.steps

    return run_audit


@pytest.fixture
def read_links(tmp_path):
    """Returns a function that reads a text with no search, and returns the links of its displays."""

    def read_text(text, name="page.tex"):
        (tmp_path / name).write_text(text, "utf-8")
        return [link for link in load_source(tmp_path / name).reading.links if link.is_reported]

    return read_text
