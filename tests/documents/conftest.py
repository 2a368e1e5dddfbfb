import pytest

from checker import documents
from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader, show

HEADER = (
    "theorem t; let a, b, c, eta : real; let k, n : nat; let s : nat -> real; let x : nat -> vector;"
    " let u, v : vector; let f : vector -> real"
)


class Pages:
    """Writes a document and reads it. `HEAD` stands for a theorem with some declarations."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.replace("HEAD", HEADER).encode())
        return path

    def load(self, text, name="page.tex"):
        return documents.load_document(self.write(name, text), Loader())

    def links(self, text, name="page.tex"):
        source = self.load(text, name)
        assert not source.errors, source.errors[0]
        return [
            o
            for o in generate_obligations(source.module).obligations
            if o.is_step and o.statement not in source.reasons
        ]

    def claims(self, text, name="page.tex"):
        return [show(o.formula, "ascii") for o in self.links(text, name)]


@pytest.fixture
def pages(tmp_path):
    return Pages(tmp_path)
