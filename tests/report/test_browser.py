"""The page as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from checker.report import render_report

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE_FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def measurements(tmp_path_factory, mixed_results, run_results, markup_results):
    """Returns the measurements of each view, from one browser run. A frame inherits its element's colour scheme."""
    page = render_report("html", mixed_results)
    frames = {
        "light": (page, "width:1100px"),
        "dark": (page, "width:1100px;color-scheme:dark"),
        "print": (
            page.replace("@media screen", "@media not all").replace("@media print", "@media all"),
            "width:680px;color-scheme:dark",
        ),
        "narrow": (render_report("html", run_results), "width:360px"),
        "markup": (render_report("html", markup_results), "width:360px"),
    }
    directory = tmp_path_factory.mktemp("browser")
    body = [
        f'<iframe id="{name}" style="{style}" srcdoc="{html.escape(text)}"></iframe>'
        for name, (text, style) in frames.items()
    ]
    script = Path(__file__).with_name("measure.js").read_text()
    (directory / "measure.html").write_text(
        f"<!DOCTYPE html><meta charset=utf-8><script>{script}</script>{''.join(body)}", "utf-8"
    )
    flags = [*OFFLINE_FLAGS.split(), "--disable-sync"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [CHROMIUM, "--headless", *flags, f"--user-data-dir={directory / 'profile'}", "--dump-dom"]
    process = subprocess.run(
        [*command, (directory / "measure.html").as_uri()], capture_output=True, timeout=120, check=True
    )
    return json.loads(html.unescape(re.search("<title>({.*?)</title>", process.stdout.decode())[1]))


def test_colour_schemes_have_sufficient_contrast(measurements):
    luminances = {name: view["backgroundLuminance"] for name, view in measurements.items()}
    assert luminances["dark"] < 0.05 and min(luminances["light"], luminances["print"]) > 0.9
    assert all(view["contrast"] >= 4.5 for view in measurements.values())


def test_content_does_not_overflow(measurements):
    assert {name: view["overflow"] for name, view in measurements.items()} == dict.fromkeys(measurements, 0)
    assert measurements["light"]["clipped"] == measurements["print"]["clipped"] == 0


def test_renders_fractions_and_plots(measurements):
    assert measurements["light"]["hasStackedFraction"]
    assert measurements["light"]["plots"] >= 1 and measurements["narrow"]["plots"] >= 2


def test_verdicts_have_marker_and_text(measurements):
    expected = ["✓ certified", "✗ refuted", "✗ refuted", "✗ undefined", "◇ refuted, as expected", "✗ vacuous"]
    assert measurements["light"]["verdicts"][:6] == expected


def test_explanations_expand_on_click_and_in_print(measurements):
    collapsed_count, single_count, expanded_count = measurements["light"]["visibleCounts"]
    assert 0 == collapsed_count < single_count < expanded_count
    assert expanded_count == measurements["light"]["explanationCount"] == measurements["print"]["visibleCounts"][0]


def test_markup_in_title_is_text(measurements):
    assert measurements["markup"]["activeElementCount"] == 0
    assert measurements["markup"]["title"].startswith("<script>alert(1)</script>]]>")
