import pytest

from checker.kernel.scopes import generate_obligations
from checker.syntax import DisplayCounts, show

HEAD = "% stepcheck: HEAD\n"


def test_joins_displays_at_operator(pages):
    text = r"\[ a = b \] \[ + c \] \[ - 1 \] \[ -a \le \] \[ b \]"
    assert pages.claims(HEAD + text) == ["a = b + c - 1", "-a <= b"]


def test_unreadable_assumption_blocks_later_steps(pages):
    source = pages.load(HEAD + "% stepcheck: assume\n$a \\succ 0$\n\\[ a > 0 \\]")
    assert "are not checked" in source.errors[0].message
    assert not generate_obligations(source.module).obligations


def test_applies_annotation_to_next_formula(pages):
    source = pages.load(
        "\\[ 1 = 2 \\]\n"
        + HEAD
        + "% stepcheck: assume pos: for k in 1..n\nIf $s_k > 0$,\n"
        + "% stepcheck: define\n$r = a + b$ and $1 = 2$\n"
        + "% stepcheck: skip\n\\[ \\heartsuit \\]\n"
        + "% stepcheck: show last: by pos expect refuted\n$r = a \\le b$\n\\[ < c \\]\n"
        + "% stepcheck: end\n\\[ 1 = 2 \\]"
    )
    assert (source.errors, source.displays) == ((), DisplayCounts(checked=1, skipped=1, outside=2))
    links = [o for o in generate_obligations(source.module).obligations if o.is_step]
    assert [(o.origin.line, o.origin.label, o.origin.expect, len(o.origin.hints), show(o.formula)) for o in links] == [
        (10, "last", "", 1, "r = a"),
        (10, "last", "refuted", 1, "a ≤ b"),
        (11, "", "", 0, "b < c"),
    ]
    assert show(links[0].facts[-1].formula, "ascii") == "forall k in 1..n: s(k) > 0"


def test_assigns_labels_and_tags_to_rows(pages):
    links = pages.links(
        HEAD
        + "\\begin{align} a &= b \\\\ &= c \\label{eq:two-sides} \\\\ &= 1 \\tag{H} \\end{align}\n"
        + "% stepcheck: step by eq:two-sides, (H)\n"
        + "\\begin{equation}\\label{both}\\begin{split} a &= b \\\\ &= c \\end{split}\\end{equation}"
    )
    assert [o.origin.label for o in links] == ["", "eq:two-sides", "(H)", "both", "both"]
    assert [hint.name for hint in links[-1].origin.hints] == ["eq:two-sides", "(H)"]


def test_closes_block_by_indentation_or_end(pages):
    *_, last = pages.links(
        HEAD
        + "% stepcheck: for j in 1..n:\n% stepcheck:   step s(j) > 0\n% stepcheck:          > a\n"
        + "% stepcheck: suppose\n$a > 1$: \\[ a > 0 \\]\n% stepcheck: end\n\\[ b = b \\]"
    )
    assert [show(fact.formula, "ascii") for fact in last.facts[-2:]] == [
        "forall j in 1..n: 0 > a",
        "a > 1 implies a > 0",
    ]


def test_records_second_reading_of_sum(pages):
    source = pages.load(HEAD + r"\[ \sum_{i=1}^n s_i - a \le \sum_{i=1}^n (s_i) + b \]")
    assert [show(term, "ascii") for term in source.wide_sum_readings.values()] == [
        "sum(s(i) - a for i in 1..n) <= sum(s(i) for i in 1..n) + b"
    ]


def test_accepts_name_with_and_without_index(pages):
    (link,) = pages.links(HEAD + "% stepcheck: let x : vector\n\\[ x_k - x = x^{(n)} \\]")
    assert show(link.formula, "ascii") == "x(k) - x = x(n)"
    assert len(link.formula.symbols) == 4
    assert "already declared" in pages.load(HEAD + "% stepcheck: let x : vector; let x : real").errors[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("No comment. \\[ 1 = 1 \\]", "stepcheck draft"),
        (HEAD + "% stepcheck: assume\n% stepcheck: end", "no formula follows"),
        ("% stepcheck: end", "closes nothing"),
        (HEAD + "\\begin{align} a = b", "never closed"),
    ],
)
def test_reports_malformed_directive(pages, text, cause):
    assert cause in pages.load(text).errors[0].message


def test_accepts_ascii_spelling_in_read_rule(pages):
    rules = r"% stepcheck: read \rho_t as eta; read S as sum(s(j) for j in 1..n)" + "\n"
    assert pages.claims(HEAD + rules + r"\[ a = \rho_t S \]") == ["a = eta sum(s(j) for j in 1..n)"]


def test_reads_leading_letters_of_definition_as_name(pages):
    text = "% stepcheck: define\n" + r"$Reg_k = s_k$ \[ Gap := a b \] \[ ab = Gap + Reg_n \]"
    assert pages.claims(HEAD + text) == ["a b = Gap + Reg(n)"]


def test_expands_nested_definition_in_directive(pages):
    made = r"% stepcheck: \def\make{\def\twice##1{2 ##1}} # a remark" + "\n"
    assert pages.claims(made + HEAD + r"\make \[ \twice a = b \]") == ["2 a = b"]


def test_unreadable_row_costs_only_its_own_links(pages):
    rows = [r"a &= \int_0^1 b", "&= b", r"&\le c", "&= (1 + c", "&= 2", r"&\le 3"]
    source = pages.load(HEAD + "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}")
    assert [error.line for error in source.errors] == [3, 6]
    assert [show(o.formula, "ascii") for o in generate_obligations(source.module).obligations] == ["b <= c", "2 <= 3"]
    assert source.displays == DisplayCounts(unread=1)


def test_annotation_applies_to_each_link_of_conditional_chain(pages):
    links = pages.links(HEAD + "% stepcheck: step key: expect refuted\n" + r"\[ a = b \le c \quad \text{if } c > 0 \]")
    assert [(link.origin.label, link.origin.expect, link.origin.link) for link in links] == [
        ("key", "", 0),
        ("key", "refuted", 1),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a = a, " * 600, "more than 1,000"), ("a = a" + r" \quad (\text{by } " * 101 + ")" * 101, "nested")],
    ids=["length", "depth"],
)
def test_refuses_row_past_limit(pages, row, cause):
    assert cause in pages.load(HEAD + f"\\[ {row} \\]").errors[0].message


def test_rejects_duplicate_annotation_label(pages):
    text = "% stepcheck: step key:\n$a = a$\n"
    assert "already used" in pages.load(HEAD + text + text).errors[0].message


def test_supposes_all_formulas_of_list_in_one_block(pages):
    *_, last = pages.links(
        HEAD + "% stepcheck: suppose\n$a > 0, b > 0$ \\[ ab > 0 \\]\n% stepcheck: end\n\\[ c = c \\]"
    )
    assert show(last.facts[-1].formula, "ascii") == "a > 0 and b > 0 implies a b > 0"


def test_lists_comments_but_not_labels(pages):
    rows = r"a &= b && \text{by convexity} \\ &\overset{(i)}{=} c \quad (3) \\ &= 1 && \eqref{x} \\ &= 2 && (y < z)"
    source = pages.load(HEAD + f"\\begin{{align*}} {rows} \\end{{align*}}")
    assert [(comment.location.line, comment.text) for comment in source.comments] == [(2, "by convexity"), (2, "y < z")]


def test_explain_lists_comments_and_other_readings(pages, run_stepcheck):
    rows = r"a &= b && \text{by convexity} \\ &\le c && (c > 0)"
    path = pages.write("page.tex", HEAD + f"\\begin{{align*}} {rows} \\end{{align*}}")
    _, output = run_stepcheck("explain", path)
    assert "may also mean: c > 0 ⟹ b ≤ c" in output
    assert output.endswith("not read as mathematics:\n    2  by convexity\n    2  c > 0\n")
