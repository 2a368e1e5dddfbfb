"""Each verdict, and the cases in which `proved` or `likely_error` would be false."""

import pytest

from checker.syntax import show

UPDATE = r"The update is \[ x_{k+1} = x_k - \eta g_k. \] "


def get_verdicts(findings):
    return [finding.verdict for finding in findings if finding.verdict != "premise"]


@pytest.mark.parametrize(
    ("text", "removed", "inserted"),
    [
        (r"Hence \[ (a - b)^2 = a^2 + 2ab + b^2. \]", "+", "-"),
        (UPDATE + r"So \[ \|x_{k+1}\|^2 = \|x_k\|^2 - 2 \eta g_k^T x_k + \eta \|g_k\|^2. \]", "", "^2"),
        (r"Hence \[ \sum_{i=1}^n (a_i + 1)^2 = \sum_{i=1}^n a_i^2 + 4 \sum_{i=1}^n a_i + n. \]", "4", "2"),
        (r"Suppose $\|g\| \le G$. Then \[ a + \|g\|^2 = a + G^2 \le a + G^2 + b^2. \]", "=", r"\le"),
    ],
)
def test_repairs_single_edit(audit_page, text, removed, inserted):
    [error] = [finding for finding in audit_page(text) if finding.verdict == "likely_error"]
    assert (error.repair.removed, error.repair.inserted.strip()) == (removed, inserted)
    assert error.counterexample


def test_reports_carried_error_once(audit_page):
    findings = audit_page(r"Hence \[ (a - b)^2 = a^2 + 2ab + b^2 = a (a + 2b) + b^2. \]")
    assert get_verdicts(findings) == ["likely_error", "proved"]


def test_reports_unbalanced_bracket(audit_page):
    assert get_verdicts(audit_page(r"Hence \[ 2 (a + b)) = 2a + 2b. \]")) == ["likely_error"]


def test_cites_premise(audit_page):
    _, finding = audit_page(f"{UPDATE}\n" + r"So \[ x_k - x_{k+1} = \eta g_k. \]")
    assert (finding.verdict, [citation.location.line for citation in finding.uses]) == ("proved", [1])


def test_names_customary_assumption(audit_page):
    [finding] = audit_page(r"Hence \[ a - \eta b^2 \le a. \]")
    assert (finding.verdict, [show(item, "ascii") for item in finding.assumptions]) == ("conditional", ["eta > 0"])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\nabla f(x)^T y + y^T \nabla^2 f(x) (2 y) = y^T \nabla f(x) + 2 y^T \nabla^2 f(x) y", ["proved"]),
        (r"\sin(x) (1 + \sin(y)) = \sin(x) + \sin(x) \sin(y)", ["proved"]),
        (r"\|x + \Delta x\| \le \|x\| + \|\Delta x\|", ["proved"]),
        (r"\Delta x \cdot y = x \cdot \Delta y", ["unknown"]),
        (r"\sum (a_i + b_i) = \sum a_i + \sum b_i", ["proved"]),
        (r"\sum a_i b_j = b_j \sum a_i", []),
        (r"\sin(-x) = -\sin(x)", ["unknown"]),
        (r"2 p(x | y) = p(x | y) + p(x | y)", ["proved"]),
        (r"p(x | y) p(y) = p(y | x) p(x)", ["unknown"]),
        (r"\|y\| + f(y) - \min_{x \in \mathbb{R}^d} f(x) \ge 0", ["conditional"]),
        (r"\|y\| + \sup_{x \in \mathbb{R}^d} f(x) \ge f(y)", ["conditional"]),
        (r"\|y\| + \inf_{x \in \mathbb{R}^d} f(x) \ge f(y)", ["unknown"]),
        (r"\sum_{i=1}^n \min_{x \in \mathbb{R}^d} f_i(x) = n \min_{x \in \mathbb{R}^d} f_i(x)", []),
    ],
)
def test_proves_but_never_refutes_uninterpreted_term(audit_page, formula, expected):
    assert get_verdicts(audit_page(rf"Hence \[ {formula}. \]")) == expected


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A$ be a matrix and $B$ be a matrix. Hence \[ A B^{1/2} = B^{1/2} A. \]",
        r"Let \[ g(y) = \|y\| + \min_{x \in \mathbb{R}^d} f(x + y). \] So \[ g(y) - g(z) = \|y\| - \|z\|. \]",
        r"The update is \[ w \gets w - \eta g. \] So \[ \eta g = 0. \]",
    ],
)
def test_does_not_prove_by_misreading(audit_page, text):
    assert set(get_verdicts(audit_page(text))) <= {"unknown"}


def test_names_unproved_claim(audit_page):
    first, second = audit_page("Hence \\[ a + b \\le c. \\]\nSo \\[ 2 a \\le 2 c - 2 b. \\]")
    assert (first.verdict, second.verdict) == ("unknown", "conditional")
    assert [citation.location.line for citation in second.rests_on] == [1]


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{lemma} \[ a + b \le c. \] \end{lemma} \begin{proof} So \[ a \le c - b. \] \end{proof}",
        r"\begin{example} Suppose $a \ge 2$. \end{example} Hence \[ a^2 \ge 4. \]",
        r"Suppose $a \ge 2$. Suppose $a \le 1$. Hence \[ a + b \ge 7. \]",
        r"Let $c = 1$. Now let $c = 2$. Hence \[ c^3 + b \le 1 + b. \]",
        r"Have you seen $c = a^2 + b$? We get \[ c = a^2 + b. \]",
        r"Consider where $f(y) = c$. Hence \[ f(2 y) - f(y) = 0. \]",
        r"Hence \[ \int_0^1 f \le \int_0^1 g. \]",
        r"Hence \[ \int \frac{ab}{c} dx = \int \frac{a}{bc} dx. \]",
        r"Let \[ f(x) = x + \sin x. \] Hence \[ f(a) - f(b) = a - b. \]",
        r"Let $Y$ be a random variable. Let \[ Y = \sin Y^2. \] Hence \[ E[Y^2] = E[Y]^2. \]",
    ],
)
def test_does_not_prove_without_grounds(audit_page, text):
    assert "proved" not in get_verdicts(audit_page(text))


@pytest.mark.parametrize(
    "text",
    [
        r"Hence \[ \|x_{k+1}\|^2 \le \|x_k\|^2 + R^2. \]",
        r"Hence \[ a^2 + b^2 > 0. \]",
        r"Hence \[ c = a + b. \]",
        r"Hence \[ e^{a - b} \le c \quad\text{and}\quad e^{b - a} \le c. \]",
        r"Let \[ R(a, b) = e^2 = (a + b x)^2. \] So \[ \frac{\partial R(a, b)}{\partial b} = 2 (a + b x) x. \]",
        r"It is tempting to write \[ (a - b)^2 = a^2 + 2ab + b^2. \]",
        r"Suppose $b = 0$. Then \[ (a - b)^2 = a^2 + 2ab + b^2. \]",
    ],
)
def test_missing_context_is_no_error(audit_page, text):
    assert "likely_error" not in get_verdicts(audit_page(text))


def test_assumes_smoothness_of_finite_sum(audit_page):
    findings = audit_page(
        r"Let \[ f(x) = \frac{1}{n} \sum_{i=1}^n h_i(x). \] "
        r"Hence \[ f(y) \le f(x) + \nabla f(x)^T (y - x) + \frac{L}{2} \|y - x\|^2. \]"
    )
    assert get_verdicts(findings) == ["conditional"]
