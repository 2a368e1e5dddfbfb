import pytest

from checker.syntax import show

DESCENT = r"""\section{Descent}
Let $f$ be $L$-smooth, and take the step size $\eta = 1/L$. We iterate
\[ x_{k+1} = x_k - \eta \nabla f(x_k). \]
Then
\begin{align*}
  f(x_{k+1}) &\le f(x_k) + \nabla f(x_k)^T (x_{k+1} - x_k) + \frac{L}{2} \|x_{k+1} - x_k\|^2 \\
  &= f(x_k) - \frac{\delta_k}{2L},
\end{align*}
where $\delta_k = \|\nabla f(x_k)\|^2$.
\[ \int_0^1 f = 1 \]
"""
UPDATE = "forall k in nat: x(k + 1) = x(k) - eta grad f(x(k))"


def get_facts(step):
    return [show(fact.formula, "ascii") for fact in step.facts]


def test_infers_sorts_and_assumptions(draft_text):
    result = draft_text(DESCENT)
    sequences = {"x": "nat -> vector", "delta": "nat -> real"}
    assert result.sorts == {"f": "vector -> real", "k": "nat", "L": "real", "eta": "real", **sequences}
    definition = "forall k in nat: delta(k) = ||grad f(x(k))||^2"
    assert set(get_facts(result.steps[0])) >= {"smooth(f, L)", "eta = 1/L", UPDATE, definition}
    assert len(result.steps) == 2
    assert result.get_note_lines("`\\int`") == [10]


def test_lists_each_assumption_with_line_and_reason(draft_text):
    result = draft_text(DESCENT)
    assert result.get_note_lines("`smooth(f, L)`: from the prose") == [2]
    assert result.get_note_lines(f"`{UPDATE}`: it reads as a definition") == [3]
    assert result.get_note_lines("assumed `forall k in nat: delta(k)") == [9]


@pytest.mark.parametrize(
    "aside",
    [
        r"\begin{remark} Suppose $a < 0$. \end{remark}",
        r"\begin{figure} \caption{With $a = 1$.} \end{figure}",
        r"We update \[ a := a + 1. \]",
    ],
)
def test_does_not_assume_case_or_aside(draft_text, aside):
    assert not draft_text(aside + r" Thus \[ a^2 \ge 0. \]").assumptions


def test_checks_formula_on_own_line_across_subheadings(draft_text):
    text = "## Proof\nLet $c = 2 a$.\n### First\nThen\n\n$c \\ge a$\n\n$= c/2$\n### Second\nSo $$c \\le 3 a$$"
    result = draft_text(text, "page.md")
    assert result.claims == ["c >= a", "a = c/2", "c <= 3 a"]
    assert result.assumptions == {"c = 2 a"}
    assert len(result.source.module.body) == 1


def test_inherits_update_from_earlier_section(draft_text):
    result = draft_text(DESCENT + r"\section{Again} So \[ \|x_{k+1} - x_k\| \le c. \]")
    assert UPDATE in get_facts(result.steps[-1])


def test_reads_parenthesised_index(draft_text):
    result = draft_text(r"So \[ \|w\| \ge 0 \] and \[ w^T(t+1) w^* = w^T(t) w^* + y(t) x^T(t) w^* \]")
    assert result.claims[1] == "<w(t + 1), w^*> = <w(t), w^*> + y(t) <x(t), w^*>"


def test_guesses_and_lists_missing_range(draft_text):
    result = draft_text(r"Thus \[ \|\sum_i v_i\| \le \sum_i \|v_i\|. \]")
    assert result.claims == ["||sum(v(i) for i in 1..n_i)|| <= sum(||v(i)|| for i in 1..n_i)"]
    assert result.get_note_lines("restated in comments") == [1]


def test_distinguishes_argument_from_factor(draft_text):
    sorts = draft_text(r"Thus \[ r(w) + \eta (a + b) \ge \|w\|^2. \]").sorts
    assert (sorts["r"], sorts["eta"]) == ("vector -> real", "real")


def test_lists_name_that_chain_defines(draft_text):
    result = draft_text(r"Consider \[ Gap = a - b \le a + |b|. \]")
    assert result.claims == ["a - b <= a + |b|"]
    assert result.get_note_lines("assumed `Gap = a - b`") == [1]


def test_assumes_subgradient_but_not_level_set(draft_text):
    text = r"""Let $g \in \partial f(x)$, and consider where $f(y) = c$. Let $0 < r := c^2$. So
    \[ f(y) + r + c \ge f(x) + g^T (y - x). \]"""
    result = draft_text(text)
    assert len(result.steps) == 1
    assert [text for text in result.assumptions if "forall" in text] == [
        "forall y in vector: f(y) >= f(x) + <g, y - x>"
    ]


def test_binds_only_quantified_name(draft_text):
    text = r"Let \[ x_{i+1} = x_i - \beta g_i \] for any $n > 2 \beta$. Thus \[ \|x_{i+1} - x_i\| = |\beta| \|g_i\|. \]"
    assert any("forall i in nat: " in text and "beta in" not in text for text in draft_text(text).assumptions)


def test_assumes_bounds_only_on_used_matrix(draft_text):
    result = draft_text(r"Suppose $\mu I \preceq A \preceq L I$ and $B \succeq 0$. Then \[ x^T A x \ge \mu \|x\|^2. \]")
    assert result.sorts["A"] == "matrix"
    assert "B" not in result.sorts
    assert result.assumptions == {"psd(A - mu I)"}
