import re
from itertools import combinations
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

from checker.certificate.selection import iterate_statements
from checker.driver.library import load_standard_library
from checker.driver.results import Example, Table
from checker.evaluate import make_witness
from checker.kernel.sorts import VECTOR
from checker.kernel.terms import make_symbol
from checker.report import render_report
from checker.report.html.figures import build_figures
from checker.report.html.graph import STEPS_PER_GRAPH, Node, layout_graphs
from checker.report.html.mathml import render_mathml
from checker.report.html.plots import PLOT_SIZE
from checker.syntax import Loader

CHILD_COUNTS = {"mfrac": 2, "msub": 2, "msup": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3}
CONTROL_WORDS = re.compile(r"^(left|right|frac|sqrt|[lr]angle|[lr][vV]ert|math\w+|text|le|ge|neq|nabla|sum|dots|bar)$")


def parse_mathml(term, continued=False):
    return ElementTree.fromstring(f"<p>{render_mathml(term, continued)}</p>")


def parse_claim(text):
    source = Loader(()).load_text(f"let t, s : real\nlet a, \\bar x, \\mathbf{{w}}, w^* : vector\nstep {text}", "t")
    return source.module.body[-1].formula


def test_mathml_of_all_proofs_is_well_formed():
    loader = Loader(load_standard_library().modules)
    modules = [loader.load(path).module for path in sorted((Path(__file__).parents[2] / "proofs").rglob("*.proof"))]
    all_statements = [
        each for module in (*modules, *load_standard_library().modules) for each in iterate_statements(module.body)
    ]
    formulas = [statement.formula for statement in all_statements if hasattr(statement, "formula")]
    assert len(formulas) > 500
    for formula in formulas:
        for element in parse_mathml(formula).iter():
            assert len(element) == CHILD_COUNTS.get(element.tag, len(element)), formula
            assert "\\" not in (element.text or "") and not CONTROL_WORDS.match(element.text or ""), formula


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("||a||^2 <= -t / 2", "‖ a ‖ 2 ≤ − t 2"),
        ("<\\bar x, \\mathbf{w}> != ||w^*||", "⟨ x ¯ , 𝐰 ⟩ ≠ ‖ w ∗ ‖"),
        ("sum(|k t| for k in 1..3) > floor(s)", "∑ k = 1 3 | k t | > ⌊ s ⌋"),
    ],
)
def test_mathml_has_every_token(text, tokens):
    assert " ".join(parse_mathml(parse_claim(text)).itertext()) == tokens


def test_mathml_attaches_power_to_brackets_and_breaks_at_operators():
    fragments = parse_mathml(parse_claim("(t + s)^2 <= t + 1"))
    assert ["".join(fragment.itertext()) for fragment in fragments] == ["(t+s)2", "≤t", "+1"]
    assert "".join(fragments.find(".//msup")[0].itertext()) == "(t+s)"
    assert "".join(parse_mathml(parse_claim("(t + s)^2 <= t + 1"), continued=True).itertext()) == "≤t+1"


def test_page_is_self_contained_and_links_resolve(mixed_results, run_results):
    for results in (mixed_results, run_results):
        page = render_report("html", results)
        ids = re.findall(r' id="([^"]+)"', page)
        assert len(set(ids)) == len(ids) and "<script" not in page and "src=" not in page and "//" not in page
        assert set(re.findall(r'href="([^"]+)"', page)) <= {"data:,", *(f"#{anchor}" for anchor in ids)}
        assert page.count('<details class="step') == len(results.steps)
        assert all(digest in page for digest in results.files[0].hashes.values())


def test_page_has_verify_command_and_versions(mixed_results):
    page = render_report("html", mixed_results)
    assert "stepcheck verify certificate.json verdicts.proof" in page and re.search(r"stepcheck \d.*z3-solver \d", page)


def make_example(**values):
    return Example(
        values, witness=make_witness(2, {make_symbol(name, VECTOR): (0, 0) for name in values if name != "X"})
    )


def test_plane_plot_has_equal_axis_scales():
    (figure,) = build_figures(make_example(a=["2", "0"], b=["-1", "sqrt(3)"], X=["5", "7"]))  # X has two outcomes
    tips = [shape.points[1] for shape in figure.shapes if shape.kind == "arrow"]
    a, b = ((x - PLOT_SIZE / 2, PLOT_SIZE / 2 - y) for x, y in tips)
    assert a[1] == 0 and b == pytest.approx((-a[0] / 2, a[0] * 3**0.5 / 2))


@pytest.mark.parametrize("value", [["1", "2", "3"], ["0", "0"], ["1" + "0" * 400, "1"], ["k", "1"], []])
def test_omits_figure_for_unplottable_vector(value):
    assert build_figures(make_example(a=value)) == []


def test_plots_norm_growth_in_three_dimensions():
    rows = tuple(([str(k), "0", "1"], [str(k + 1), "0", "1"]) for k in range(4))
    (figure,) = build_figures(Example({}, tables=(Table("", ("w before", "w after"), rows),)))
    heights = [shape.points[0][1] for shape in figure.shapes if shape.kind == "dot"]
    assert len(heights) == 5 and heights == sorted(heights, reverse=True)


@pytest.mark.parametrize("count", [8, 30, 1000])
def test_graph_edges_point_down_and_nodes_do_not_overlap(count):
    random, assumptions = Random(count), [Node(f"a{i}", "assumption") for i in range(20)]
    steps = []
    for i in range(count):
        steps.append(
            Node(f"step {i}", "passed", dependencies=[random.choice(assumptions), *random.sample(steps, min(i, 1))])
        )
    layouts = layout_graphs(steps)
    assert len(layouts) == -(-count // STEPS_PER_GRAPH)
    assert sum(edge.has_arrowhead for layout in layouts for edge in layout.edges) == sum(
        len(step.dependencies) for step in steps
    )
    for layout in layouts:
        boxes = {box.node: box for box in layout.boxes}
        assert all(boxes[used].y < box.y for box in layout.boxes if box.predecessors for used in box.node.dependencies)
        assert all(a.y != b.y or abs(a.x - b.x) > (a.width + b.width) / 2 for a, b in combinations(layout.boxes, 2))
