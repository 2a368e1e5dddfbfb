"""A draft never assumes what its passage claims."""

import pytest

PROOF = r" \begin{proof} We have \[ (a - b)^2 \ge 0. \] \end{proof}"
CLAIM = "a^2 + b^2 >= 4 a b"
FORMULA = r"a^2 + b^2 \ge 4ab"


@pytest.mark.parametrize(
    "statement",
    [
        "$F$.",
        r"\[ F. \]",
        "For real numbers, $F$.",
        "If $a > 0$, $F$.",
        "If $a > 0$, $b < 3$ and $a < 9$, then $F$.",
        "Let $a > 0$. Then $F$ and $a + b > 1$.",
        "Under Assumption 1, $F$.",
        "Assuming $a > 0$, $F$.",
        "Given two numbers, $F$.",
        "The numbers satisfy $F$.",
        r"With this step size the iterates obey \[ F \] and \[ a + b > 1. \]",
    ],
)
def test_shows_conclusion_after_proof(draft_text, statement):
    result = draft_text(
        rf"\begin{{lemma}} {statement.replace('F$', FORMULA + '$').replace('[ F', '[ ' + FORMULA)} \end{{lemma}}{PROOF}"
    )
    assert CLAIM not in result.assumptions
    assert result.claims[0] == "(a - b)^2 >= 0"
    assert [
        step.statement.shown for step, claim in zip(result.steps, result.claims, strict=True) if claim == CLAIM
    ] == [True]


def test_assumes_premise_of_lemma(draft_text):
    text = (
        r"\begin{lemma} Suppose that $a$ satisfies \[ a \ge b. \] Then it satisfies \[ a + c \ge b + 2c. \] \end{lemma}"
    )
    result = draft_text(text + r"\begin{proof} We have \[ a - b \ge 0. \] \end{proof}")
    assert result.assumptions == {"a >= b"}
    assert result.claims == ["a - b >= 0", "a + c >= b + 2 c"]


@pytest.mark.parametrize("proof", ["", r"\begin{proof} Suppose $a < 0$. Then \[ a^3 < 0. \] \end{proof}"])
def test_checks_conclusion_outside_hypotheses_of_proof(draft_text, proof):
    result = draft_text(rf"\begin{{lemma}} \[ {FORMULA} \] \end{{lemma}}{proof}")
    assert not result.steps[result.claims.index(CLAIM)].facts


def test_checks_markdown_lemma(draft_text):
    result = draft_text(
        f"**Lemma.** For real numbers, ${FORMULA}$.\n\n**Proof.** Note\n\n$$(a-b)^2 \\ge 0$$\n", "page.md"
    )
    assert (result.claims, result.assumptions) == (["(a - b)^2 >= 0", CLAIM], set())


@pytest.mark.parametrize(
    "text",
    [
        r"So \[ a + c \ge b, \] where $c \ge 0$ since $a^2 \ge b$.",
        r"Hence \[ c = a + b. \]",
        r"Hence \[ c = a + b \le 2. \]",
        r"Hence, after one more update step of size one, we obtain \[ c_{k+1} = c_k + a. \]",
        r"It follows that $c \ge 0$. So \[ c^3 \ge 0. \]",
        r"\[ \hat\beta_1(\sum_{i=1}^n x_i - \bar x) = \sum_{i=1}^n y_i \]",
        r"Thus \[ \eta > 0. \]",
        r"Substituting the update, \[ c_{k+1} = c_k + a. \]",
        r"Using the step size we find \[ \delta = 2a. \]",
        r"\begin{theorem} The output is such that \[ c \ge a \] and \[ c \ge 3a. \] \end{theorem}",
        r"\begin{lemma} The function $f$ is convex, and \[ f(x) \ge \|x\|. \] \end{lemma}",
        r"We show that $f$ is convex. Indeed \[ f(x) \ge \|x\|. \]",
    ],
)
def test_does_not_assume_claim(draft_text, text):
    result = draft_text(text)
    assert result.steps
    assert not result.assumptions
    assert not result.source.definitions


def test_checks_row_after_therefore(draft_text):
    result = draft_text(r"Suppose \[ a \ge 1 \quad \text{therefore} \quad a \ge 2. \] So \[ a^2 \ge 1 \]")
    assert result.assumptions == {"a >= 1"}
    assert result.claims == ["a >= 2", "a^2 >= 1"]


def test_does_not_pass_annotation_from_binder_to_claim(draft_text):
    """The reader applies an `assume` before "for t >= 0" to the formula that the binder introduces."""
    result = draft_text(r"For $t \ge 0$ we get \[ c_t \le 1. \] Hence \[ c_t^3 \le 1. \]")
    assert result.assumptions <= {"t >= 0"}
    assert {"c(t) <= 1", "c(t)^3 <= 1"} <= set(result.claims)


def test_checks_conclusion_with_trailing_condition(draft_text):
    result = draft_text(rf"\begin{{lemma}} Given two numbers, ${FORMULA}$, where $a > 0$. \end{{lemma}}{PROOF}")
    assert result.assumptions == {"a > 0"}
    assert any(CLAIM in claim for claim in result.claims)
