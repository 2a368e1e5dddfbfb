from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from checker.driver.check import Options, check_text
from checker.driver.library import load_standard_library
from checker.kernel.scopes import generate_obligations
from checker.report import render_report
from checker.report.catalogue import render_catalogue

ROOT = Path(__file__).parents[2]
PAGES = {
    page: MarkdownIt().parse(page.read_text("utf-8")) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
PROOF_BLOCKS = {
    f"{page.name}:{token.map[0] + 1}": token.content
    for page, tokens in PAGES.items()
    for token in tokens
    if token.type == "fence" and token.info.strip() == "proof"
}


@pytest.mark.parametrize("location", PROOF_BLOCKS)
def test_documented_proof_passes(location, monkeypatch):
    monkeypatch.chdir(ROOT)
    results = check_text(PROOF_BLOCKS[location], options=Options(cache=None))
    assert results.status == 0, render_report("text", results)


def test_manual_has_proof_blocks():
    assert len(PROOF_BLOCKS) >= 2


def test_local_links_resolve():
    links = [
        (page, child.attrs.get("href") or child.attrs["src"])
        for page, tokens in PAGES.items()
        for token in tokens
        for child in token.children or ()
        if child.type in ("link_open", "image")
    ]
    local = [(page, link.partition("#")[0]) for page, link in links if "://" not in link]
    assert local and [f"{page.name}: {link}" for page, link in local if not (page.parent / link).exists()] == []


def test_library_page_is_current_and_complete():
    page = render_catalogue()
    assert (ROOT / "docs/library.md").read_text("utf-8") == page, "run `make docs`"
    assert all(
        f"| `{lemma.theorem}` |" in page
        for module in load_standard_library().modules
        for lemma in generate_obligations(module).lemmas
    )
