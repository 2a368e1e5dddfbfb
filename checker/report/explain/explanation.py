"""Explains the proof of a step in English, from its `ProofSummary`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from checker.driver.results import StepResult
from checker.kernel.errors import KernelError
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.scopes import Fact, generate_obligations
from checker.kernel.sorts import INT, OUTCOME_SORT, Arrow
from checker.kernel.terms import ONE, TRUE, Term, iter_subterms
from checker.logic.traversal import has_operator
from checker.report.citations import format_citation, select_citable_facts
from checker.report.explain.normal_form_layout import open_conclusion, split_content
from checker.report.explain.notation import SourceNotation
from checker.report.explain.summaries import (
    AXIOM_DESCRIPTIONS,
    NEGATED_GOAL,
    Premise,
    ProofSummary,
    Split,
    Summand,
    scale_summary,
)
from checker.report.explain.summarizer import find_axiom_names, make_square, summarize_proof
from checker.report.phrases import Phrase, capitalize_first, join_parts, join_phrases, make_phrase, mark_phrase_norms
from checker.theories.notions import match_notion

_MAX_LINES = 40
_MAX_LIST_LENGTH = 7  # summands or equalities in one sentence
_MAX_INSTANCE_VALUES = 4
_MAX_INSTANCE_SUBTERMS = 24
_MAX_CASE_DEPTH = 5  # of a formula that is shown as the heading of its case
_TERMWISE_LEMMAS = ("sum_nonnegative", "sum_positive")  # the library's lemmas that sum a bound over a range
_SUM_LAWS = ("sum_shift", "sum_split", "sum_constant")
_NAMED_LAWS = ("tower", "null_set", "coordinates", "nonsingular", "inverse_unique", "rayleigh")  # axioms

# Phrases are inspected for these parts.
_ARITHMETIC = "plain arithmetic"
_COMPOUND_PREMISE = "a premise that is not a relation"
_BY_CONTRADICTION = "by contradiction, with "
_BY, _SUBSTITUTE, _USING = "by ", "substitute ", "; using "
_AND, _PLUS, _TIMES = " and ", ", plus ", " times "

_PREMISE_DESCRIPTIONS = frozendict(
    negated_goal="the negation of the claim",
    induction_hypothesis="the induction hypothesis",
    induction_result="the result of the induction",
)


class ExplanationLine(NamedTuple):
    depth: int
    phrase: Phrase


def explain_step(step: StepResult) -> list[ExplanationLine]:
    """Returns the explanation of the proof of `step`, or [] if it has none. It names each user fact that is used."""
    if not step.derivation:
        return []
    facts = [fact for fact in select_citable_facts(step.uses) if not _is_lemma(fact, *_TERMWISE_LEMMAS, *_SUM_LAWS)]
    from_facts = make_phrase(t" from {join_parts(facts)}") if facts else ()
    try:
        if normalize_term(step.formula) is TRUE:
            is_identity = open_conclusion(step.formula).op == "eq"
            text = "Both sides expand to the same normal form." if is_identity else "It holds after expansion."
            lines = [ExplanationLine(0, (text,))]
        else:
            summary, witnesses = summarize_proof(step.obligation, step.derivation)
            lines = list(_Explainer(SourceNotation(step, witnesses)).explain_summary(summary, 0, ()))
    except KernelError:
        lines = []
    lines = [line for line, _ in groupby(lines)]
    is_long, is_compound = not 0 < len(lines) <= _MAX_LINES, any(_COMPOUND_PREMISE in line.phrase for line in lines)
    if (is_long or is_compound) and (laws := _list_laws(step)):
        return [ExplanationLine(0, make_phrase(t"By {join_parts(laws)}{from_facts and (',',)}{from_facts}."))]
    if is_long:
        return [ExplanationLine(0, make_phrase(t"A long calculation{from_facts}; see the certificate."))]
    if is_compound:
        return [ExplanationLine(0, make_phrase(t"By case analysis{from_facts}."))]
    if lines == [ExplanationLine(0, (capitalize_first(_ARITHMETIC), "."))]:
        return [ExplanationLine(0, make_phrase(t"{capitalize_first(_ARITHMETIC)}{from_facts}."))]
    cited_names = {format_citation(part) for line in lines for part in line.phrase if isinstance(part, Fact)}
    if uncited := [fact for fact in facts if format_citation(fact) not in cited_names]:
        lines.append(ExplanationLine(0, make_phrase(t"Also used: {join_parts(uncited, ', ')}.")))
    return [line._replace(phrase=mark_phrase_norms(line.phrase, step.obligation)) for line in lines]


def _list_laws(step: StepResult) -> list[str]:
    """Returns the laws of probability and of matrices that the proof of `step` uses, for one that has no summary."""
    assert step.derivation
    axioms = find_axiom_names(step.derivation.proof)
    laws = [AXIOM_DESCRIPTIONS[name] for name in _NAMED_LAWS if name in axioms]
    if not axioms.isdisjoint(("expectation_sign", "expectation_measurable")):
        laws.append("the laws of expectation")
    elif not laws and has_operator(step.formula, "inverse"):
        laws.append("the laws of inverses")
    elif not laws and (notion := match_notion(open_conclusion(step.formula))) and notion.name == "measurable":
        laws.append("the definition of measurability")
    return laws


class _Explainer:
    """Converts summaries to phrases, with their terms in `notation`."""

    def __init__(self, notation: SourceNotation) -> None:
        self._notation = notation

    def explain_summary(self, summary: ProofSummary, depth: int, prefix: Phrase) -> Iterator[ExplanationLine]:
        """Yields the lines of `summary` at the indentation `depth`. The first starts with `prefix`."""
        summary = replace(summary, summands=tuple(map(_distribute_weight, summary.summands)))
        sentence = self._describe_summary(summary)
        if not sentence and not summary.splits:
            sentence = (_ARITHMETIC,)
        heading = make_phrase(t"{prefix}{sentence}.") if sentence else prefix
        if heading:
            first, *rest = heading
            yield ExplanationLine(depth, (capitalize_first(first) if isinstance(first, str) else first, *rest))
        for premise in dict.fromkeys(summary.premises):
            yield from self._explain_subproofs(premise, depth + 1)
        split_depth = depth + 1 if heading else depth
        for split in summary.splits:
            if split.kind == "induction":
                yield from self._explain_induction(split, split_depth)
            else:
                yield from self._explain_split(split, split_depth)

    def _explain_subproofs(self, premise: Premise, depth: int) -> Iterator[ExplanationLine]:
        """Yields the lines at `depth` for the antecedents of `premise`, unless its own phrase includes them."""
        if not isinstance(premise.subject, Fact) or (_is_termwise(premise) and self._has_inline_subproof(premise)):
            return
        prefix = ("each term: ",) if _is_termwise(premise) else make_phrase(t"{premise.subject} applies: ")
        for subproof in premise.subproofs:
            if subproof.splits or self._describe_summary(subproof):
                yield from self.explain_summary(subproof, depth, prefix)

    def _explain_induction(self, split: Split, depth: int) -> Iterator[ExplanationLine]:
        """Yields a heading at `depth`, and the base, the step and the use of the induction `split`."""
        steps = [branch for formula, branch in split.branches if formula.op == "exists"][-1:]
        uses = [branch for formula, branch in split.branches[-1:] if formula.op == "forall"]
        base_count = len(split.branches) - len(steps) - len(uses)
        bases = [branch for _, branch in split.branches[:base_count] if branch]
        start = self._notation.convert_term(split.values[0])
        ending = "." if bases else ", where it is trivial."
        yield ExplanationLine(depth, make_phrase(t"By induction from {start}{ending}"))
        nontrivial_uses = [use for use in uses if use.splits or len(use.equalities) + len(use.summands) > 1]
        for prefix, branches in (("base: ", bases), ("step: ", steps), ("then: ", nontrivial_uses)):
            for branch in branches:
                yield from self.explain_summary(branch, depth + 1, (prefix,))

    def _explain_split(self, split: Split, depth: int) -> Iterator[ExplanationLine]:
        """Yields the lines of each branch of `split` at `depth`. Two directions with the same text are merged."""
        if split.kind == "directions":
            forward, backward = (
                list(self.explain_summary(branch, depth, ("in both directions: ",))) for _, branch in split.branches[:2]
            )
            if forward == backward:
                yield from forward
                return
        for index, (disjunct, branch) in enumerate(split.branches):
            yield from self.explain_summary(branch, depth, self._describe_branch(split, index, disjunct))

    def _describe_branch(self, split: Split, index: int, disjunct: Term) -> Phrase:
        """Returns the heading of the branch of `split` at `index`, which assumes `disjunct`."""
        if split.kind == "directions":
            return ("the other: " if index else "one direction: ",)
        if disjunct.op not in RELATIONS or disjunct.depth > _MAX_CASE_DEPTH:
            return (f"{'case' if split.kind == 'cases' else 'part'} {index + 1}: ",)
        if split.kind == "cases":
            return make_phrase(t"if {self._notation.convert_term(disjunct)}: ")
        return make_phrase(t"for {self._notation.convert_term(negate_formula(disjunct))}: ")

    def _find_omitted_axioms(self, summary: ProofSummary) -> set[str]:
        """Returns the names of the axioms that the other premises of `summary` make redundant to mention."""
        names = {"definite"} if summary.equalities else set()
        instances = [value for premise in summary.premises if premise.kind == "fact" for value in premise.values]
        if not any(map(self._notation.witnesses.get, instances)):
            names.add("greatest_attained")
        if any(_is_lemma(premise.subject, *_SUM_LAWS) for premise in summary.premises):
            names.add("sum_last")
        return names

    def _describe_summary(self, summary: ProofSummary) -> Phrase:
        """Returns the sentence for the summands and the equalities of `summary`, which may be empty."""
        omitted = self._find_omitted_axioms(summary)
        summands = [summand for summand in summary.summands if summand.factors[0].subject not in omitted]
        factors = [factor for summand in summands for factor in summand.factors if factor != NEGATED_GOAL]
        factor_phrases = _abbreviate_list(map(self._describe_premise, factors))
        if NEGATED_GOAL in summary.factors:
            total = make_phrase(t"{_BY_CONTRADICTION}{join_phrases(factor_phrases)}") if factor_phrases else ()
        elif len(summands) > _MAX_LIST_LENGTH or any(len(summand.factors) > 2 for summand in summands):
            total = make_phrase(t"a weighted sum of products of {join_phrases(factor_phrases)}")
        else:
            total = join_phrases(_abbreviate_list(map(self._describe_summand, summands)), _PLUS, _PLUS)
            if total and _TIMES not in total and _PLUS not in total:
                total = (_BY, *total)
        equalities = [self._describe_premise(each) for each in summary.equalities if each.subject not in omitted]
        equalities = _abbreviate_list(phrase for phrase in equalities if phrase not in factor_phrases)
        if not equalities:
            return total
        if total:
            return make_phrase(t"{total}{_USING}{join_phrases(equalities)}")
        verb = _BY if all(map(_starts_with_article, equalities)) else _SUBSTITUTE
        return (verb, *join_phrases(equalities))

    def _describe_summand(self, summand: Summand) -> Phrase:
        """Returns the factors of `summand` times its weight, or () if no factor is mentioned."""
        factors, weight = summand
        match factors:
            case [Premise("square", Term() as root)]:
                content, root = split_content(self._notation.restore_names(root))
                factors, weight = (Premise("square", root),), weight * (content * content)
        phrases = [phrase for factor in factors if (phrase := self._describe_premise(factor))]
        if len(phrases) == 2 and phrases[0] == phrases[1]:
            phrases = [make_phrase(t"{phrases[0]} times itself")]
        weight = self._notation.convert_weight(weight)
        if phrases and weight is not ONE:
            phrases.append(make_phrase(t"({weight})") if weight.op == "add" else (weight,))
        return join_phrases(phrases, _TIMES, _TIMES)

    def _describe_premise(self, premise: Premise) -> Phrase:
        """Returns the noun phrase for `premise`, or () if it is not mentioned."""
        match premise.kind, premise.subject:
            case "fact", Fact() as fact:
                if _is_termwise(premise):
                    return self._describe_termwise_bound(premise)
                return self._describe_fact(fact, premise.values)
            case "square", Term() as root:
                return make_phrase(t"the square {make_square(self._notation.convert_term(root))}")
            case "formula", Term() as formula:
                return (self._notation.convert_term(formula) if formula.op in RELATIONS else _COMPOUND_PREMISE,)
            case "oracle", solver:
                return (f"an unverified {solver} result",)
            case "axiom", str(name):
                return (AXIOM_DESCRIPTIONS[name],) if name in AXIOM_DESCRIPTIONS else ()
        return (_PREMISE_DESCRIPTIONS[premise.kind],)

    def _describe_termwise_bound(self, premise: Premise) -> Phrase:
        """Returns the phrase for `premise`, which instantiates one of `_TERMWISE_LEMMAS`."""
        lower, upper = map(self._notation.convert_term, premise.values[:2])
        scope = make_phrase(t", summed over {lower}..{upper}")
        if not self._has_inline_subproof(premise):
            return make_phrase(t"a bound on each term{scope}")
        bound = self._describe_summary(premise.subproofs[0]) if premise.subproofs else ()
        if not bound:
            bound = ("the sign of each term",)
        elif bound[0] in (_SUBSTITUTE, _BY):
            bound = bound[1:]
        return bound + scope

    def _has_inline_subproof(self, premise: Premise) -> bool:
        """Returns whether `premise` has no subproof, or one that is short enough to be part of its phrase."""
        if len(premise.subproofs) != 1:
            return not premise.subproofs
        (subproof,) = premise.subproofs
        if subproof.splits or any(inner.subproofs for inner in subproof.premises):
            return False
        return {_PLUS, _USING, _AND, _BY_CONTRADICTION}.isdisjoint(self._describe_summary(subproof))

    def _describe_fact(self, fact: Fact, values: Sequence[Term]) -> Phrase:
        """Returns the citation of `fact`, with the `values` at which it is instantiated if they are informative."""
        if fact.kind == "sort":
            return () if match_notion(fact.formula) or fact.formula.op == "has_dimension" else (fact.formula,)
        if _is_lemma(fact, *_SUM_LAWS):
            return ("the laws of sums",)
        citation: Phrase = (f"link {fact.origin.link + 1} of ", fact) if _is_chain_link(fact) else (fact,)
        values = [value for value in values if not isinstance(value.sort, Arrow) and value.sort != OUTCOME_SORT]
        if fact.kind == "general" or not 0 < len(values) <= _MAX_INSTANCE_VALUES:
            return citation
        instance = [self._notation.convert_term(value) for value in values]
        is_lemma_at_indices = fact.kind == "lemma" and all(value.sort == INT for value in values)
        if is_lemma_at_indices or len(list(iter_subterms(*instance))) > _MAX_INSTANCE_SUBTERMS:
            return citation
        return make_phrase(t"{citation} (at {join_parts(instance, ', ')})")


def _distribute_weight(summand: Summand) -> Summand:
    """Returns `summand`, with the weight of a termwise bound moved into its subproofs, where it often cancels."""
    match summand.factors:
        case [premise] if _is_termwise(premise):
            subproofs = tuple(scale_summary(subproof, summand.weight) for subproof in premise.subproofs)
            return Summand((replace(premise, subproofs=subproofs),), ONE)
    return summand


def _is_chain_link(fact: Fact) -> bool:
    """Returns whether `fact` shares its label with other links of a chain."""
    if fact.kind != "step" or not fact.origin.label:
        return False
    step = fact.dependencies[0]
    step_and_next = generate_obligations(step.module).obligations[step.index : step.index + 2]
    return any(obligation.origin.link for obligation in step_and_next)


def _is_lemma(subject: object, *names: str) -> bool:
    return isinstance(subject, Fact) and subject.kind == "lemma" and subject.theorem in names


def _is_termwise(premise: Premise) -> bool:
    """Returns whether `premise` instantiates one of `_TERMWISE_LEMMAS` at two limits and a summand."""
    return _is_lemma(premise.subject, *_TERMWISE_LEMMAS) and len(premise.values) == 3


def _starts_with_article(phrase: Phrase) -> bool:
    return isinstance(phrase[0], str) and phrase[0].startswith(("the ", "a ", "an "))


def _abbreviate_list(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Returns the distinct non-empty `phrases`, with a count in place of those beyond `_MAX_LIST_LENGTH`."""
    distinct = list(dict.fromkeys(filter(None, phrases)))
    if len(distinct) <= _MAX_LIST_LENGTH + 1:
        return distinct
    return [*distinct[:_MAX_LIST_LENGTH], (f"{len(distinct) - _MAX_LIST_LENGTH} more",)]
