"""The element ids of the HTML report, and links to them."""

from markupsafe import Markup, escape

from checker.driver.results import Results, TheoremResult
from checker.escapes import escape_control_characters
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.terms import Term
from checker.report.citations import format_citation
from checker.report.html.mathml import render_mathml
from checker.report.phrases import Phrase, PhrasePart


class AnchorTable:
    """The ids of the theorems, assumptions and steps of `results`. They are numbered, so no label can affect one."""

    def __init__(self, results: Results) -> None:
        self.theorem_ids = {theorem: f"theorem-{number}" for number, theorem in enumerate(results.theorems, 1)}
        self._step_ids = {step.obligation: f"step-{number}" for number, step in enumerate(results.steps, 1)}
        self._assumption_ids: dict[Fact, str] = {}
        self._first_theorems: dict[Fact, TheoremResult] = {}
        for theorem in results.theorems:
            for fact in theorem.assumptions:
                if fact.kind != "sort":
                    self._assumption_ids.setdefault(fact, f"assumption-{len(self._assumption_ids) + 1}")
                    self._first_theorems.setdefault(fact, theorem)

    def get_anchor(self, target: Fact | Obligation) -> str:
        """Returns the id of the element for `target`, or "" if the page does not show it."""
        if isinstance(target, Obligation):
            return self._step_ids.get(target, "")
        if target in self._assumption_ids:
            return self._assumption_ids[target]
        return self._step_ids.get(target.dependencies[0], "") if target.dependencies else ""

    def get_assumption_id(self, assumption: Fact, theorem: TheoremResult) -> str:
        """Returns the id of `assumption` if `theorem` is the first that has it, and otherwise ""."""
        return self._assumption_ids[assumption] if self._first_theorems[assumption] is theorem else ""

    def render_phrase(self, phrase: Phrase) -> Markup:
        """Returns `phrase` as HTML, with MathML for its terms and links for its citations."""
        return Markup("").join(map(self._render_part, phrase))

    def _render_part(self, part: PhrasePart) -> Markup:
        if isinstance(part, str):
            return escape(escape_control_characters(part))
        if isinstance(part, Term):
            return render_mathml(part)
        name = escape_control_characters(format_citation(part))
        if anchor := self.get_anchor(part):
            return Markup('<a class="cite" href="#{}">{}</a>').format(anchor, name)
        return Markup('<span class="cite">{}</span>').format(name)
