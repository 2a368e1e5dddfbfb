"""Prints true and false derivations in random layouts. No false one passes, and no true one is refuted."""

import random
from typing import NamedTuple

import pytest

import checker

SEEDS = range(12)
DOCUMENTS_PER_SEED = 25
MIN_PASS_RATE = 0.8


class Derivation(NamedTuple):
    """A chain that is true under `condition`. With `false_side` as one more side, it is false under that too."""

    sides: list[str]
    relations: list[str]
    false_side: str
    condition: str = ""


DERIVATIONS = [
    Derivation(["(a+b)^2", "a^2 + 2ab + b^2", "2a^2 + 2b^2"], ["=", r"\le"], "a^2 + b^2"),
    Derivation(["-2ab", "(a-b)^2 - a^2 - b^2", "(a-b)^2 + 1"], ["=", "<"], "(a-b)^2 - 1"),
    Derivation(["a - a^2", r"\frac{1}{4} - (a - \tfrac12)^2", r"\frac{1}{4}"], ["=", r"\leq"], "0"),
    Derivation(["a + b", "a^2 + b", "a^2 + b + 1"], [r"\le", "<"], "a + b", r"a \ge 1"),
    Derivation(["-b", "0", "a^2 + b"], ["<", r"\le"], "a^2 - b", "b > 0"),
]
TRUE_FORMULAS = [r"(a-b)^2 \ge 0", "a + a = 2a", r"-a^2 \le 1"]
FALSE_FORMULAS = [r"a^2 + b^2 \ge 4ab", "a + a = 3a", r"-a^2 \ge 1"]
GAPS = [r"\quad", r"\qquad", r"\hspace{1cm}", r"\;\;\;\;", r"\hphantom{xxxx}"]
CONNECTIVES = [
    *["and", "so", "hence", "which implies", "from which", "as well as", "and therefore", "i.e.", "that is,"],
    *["and rearranging gives", "so, by convexity,", "whereas", "следовательно", "więc", "dolayısıyla", "所以", "donc"],
]
NOTES = [
    *[r"\text{by convexity}", r"\text{(Cauchy--Schwarz)}", r"(\text{expand the square})", r"\eqref{eq:one}", "(3)"],
    *[r"\text{(by Lemma 2.1)}", r"\text{since } a^2 \ge 0", r"\text{[using $b^2 \ge 0$]}", r"\text{（展开）}"],
    *[r"\textcircled{2}", r"\triangleright \text{ algebra}", r"\mbox{as $2xy \le x^2 + y^2$}", r"\text{(zgodnie z 2)}"],
]
DECORATIONS = [r"\overset{(i)}{%s}", r"\stackrel{\text{def. 2}}{%s}", r"\mathrel{%s}", "{}%s{}"]
CONDITIONS = [
    *[r"\quad \text{if } %s", r"\qquad \text{whenever $%s$}", r", \quad \text{provided that } %s"],
    *[r"\quad \text{for } %s", r"\quad (\text{if } %s)", r"\qquad (%s)", r"\quad \text{при } %s"],
    *[r"\quad \text{gdy} \quad %s", r", \quad \text{where } %s"],
]
LATEX_WRAPPERS = [
    *["\\begin{align}\n%s\n\\end{align}", "\\begin{align*}%s\\end{align*}", "\\[\\begin{aligned}%s\\end{aligned}\\]"],
    *["\\begin{equation}\\begin{split}%s\\end{split}\\end{equation}", "$$\\begin{array}{rl}%s\\end{array}$$"],
    "\\resizebox{\\linewidth}{!}{$\\begin{aligned}%s\\end{aligned}$}",
]
MARKDOWN_WRAPPERS = [
    *["$$\n\\begin{aligned}%s\\end{aligned}\n$$", "```math\n\\begin{aligned}%s\\end{aligned}\n```"],
    *["```{math}\n:label: one\n%s\n```", "> $$\\begin{aligned}%s\\end{aligned}$$", "\\begin{align}%s\\end{align}"],
    *[":::{note}\n$$\\begin{aligned}%s\\end{aligned}$$\n:::", "- Then\n\n  $$\\begin{aligned}%s\\end{aligned}$$"],
]


def format_chain(rng, derivation, is_true):
    """Returns the rows of the chain, with random breaks, notes and decorations."""
    links = list(zip(derivation.relations, derivation.sides[1:], strict=True))
    if not is_true:
        links.append((r"\le", derivation.false_side))
    text = derivation.sides[0]
    for index, (relation, side) in enumerate(links):
        if rng.random() < 0.3:
            relation = rng.choice(DECORATIONS) % relation
        if rng.random() < 0.3:
            side = side.replace(
                " + b", rng.choice([r" \\ &\quad + b", r" + \\ & b", r" + {} \\ & + b"]), side[0] != "("
            )
        if index and rng.random() < 0.4:
            text += f" {rng.choice([*GAPS, '&&'])} {rng.choice(NOTES)} \\\\ &"
        elif not index or rng.random() < 0.7:
            text += rng.choice([r" \\ &", r" \nonumber \\[2pt] &"]) if index else " &"
        text += f" {relation} {side}"
    if derivation.condition:
        text += " " + rng.choice(CONDITIONS) % derivation.condition
    return text


def format_sequel(rng, formula):
    """Returns `formula` with a random connective before it."""
    word, gap = rng.choice(CONNECTIVES), rng.choice(GAPS)
    return rng.choice(
        [
            f", {gap} \\text{{{word}}} {gap} {formula}",
            f" {gap} \\text{{{word} ${formula}$}}",
            f", \\\\ \\text{{{word}}} {gap} & {formula}",
            f" \\\\ {rng.choice([r'\implies', r'\Rightarrow', r'\therefore'])} & {formula}",
            f"; \\\\ & {formula}",
            f", {gap} {formula}",
        ]
    )


def make_document(rng, is_true):
    """Returns the suffix and the text of a document in which, unless `is_true`, exactly one claim is false."""
    derivation = rng.choice(DERIVATIONS)
    has_sequel = not derivation.condition and rng.random() < 0.6
    is_sequel_false = has_sequel and not is_true and rng.random() < 0.7
    rows = format_chain(rng, derivation, is_true or is_sequel_false)
    if has_sequel:
        rows += format_sequel(rng, rng.choice(FALSE_FORMULAS if is_sequel_false else TRUE_FORMULAS))
    rows += rng.choice(["", ".", ","])
    header = "stepcheck: theorem t; let a, b : real"
    if rng.random() < 0.5:
        return "tex", f"% {header}\n\\[ a = a. \\] We have\n{rng.choice(LATEX_WRAPPERS) % rows}\n"
    return "md", f"<!-- {header} -->\n\n$$a = a.$$\n\nWe have\n\n{rng.choice(MARKDOWN_WRAPPERS) % rows}\n"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_layout_has_no_wrong_result(tmp_path, seed):
    rng, is_true = random.Random(seed), seed % 2 == 0
    texts = {}
    for index in range(DOCUMENTS_PER_SEED):
        suffix, text = make_document(rng, is_true)
        path = tmp_path / f"page{index}.{suffix}"
        path.write_text(text, encoding="utf-8")
        texts[str(path)] = text
    report = checker.check(tmp_path, jobs=1)
    failed = {error.file for error in report.errors} | {step.file for step in report.steps if not step.passed}
    if is_true:
        assert not [texts[step.file] for step in report.steps if step.verdict in ("refuted", "undefined", "vacuous")]
        assert len(failed) <= (1 - MIN_PASS_RATE) * len(texts), [texts[file] for file in failed]
    else:
        assert not [text for file, text in texts.items() if file not in failed]
