"""Decides whether each link is a premise or a claim, and how far a premise reaches.

In doubt a link is a claim: what rests on an unproved claim is only `conditional`, but what rests on a premise is
`proved`.
"""

import re
from collections.abc import Sequence

from checker.audit.reading.cues import (
    PREMISE_CUES,
    Cue,
    ends_with_premise_lead,
    has_cue,
    has_inference,
    has_open_supposition,
    is_assertion,
    is_denial,
    is_derivation,
    is_quotation,
    is_stationarity,
    starts_with_reason,
)
from checker.audit.reading.links import Link, Role, get_chain
from checker.audit.reading.occurrences import BlockKind, Occurrence
from checker.audit.reading.subjects import Subject, find_subject
from checker.audit.reading.usage import INDEX_NAMES, format_group
from checker.documents.displays.scanning import get_words
from checker.documents.tex.prose import has_relation

# Lengths in tokens.
_MAX_BOUND_LENGTH = 12  # of a link such as `\eta \le 1/L`
_MAX_INLINE_PREMISE_LENGTH = 30  # of an inline formula with no cue
_MAX_HYPOTHESIS_CHAIN_LENGTH = 3  # links

_TRAILING_CLAUSE = re.compile(
    r"(?i)\W*(where|with|for|if|when(ever)?|since|because|provided|as long as|using|here|by|wobei|où|где|其中)\b"
)
_QUALIFIER_LEAD = re.compile(
    r"(?i)\b(where|with|if|when(ever)?|provided( that)?|for( all| any| every| each| some)?)[^\w$]*$"
)
_INSTANCE_LEAD = re.compile(r"(?i)\b(for|at|from|to|until|unless|in|of|on|or)( all| any| every| each)?[^\w$]*$")
_NOUN_LEAD = re.compile(
    r"(?i)\b(?!then|thus|hence|therefore|that|have|get|gives|implies|since|because|and)[a-z]{3,}\s*$"
)
_PROOF_ANNOUNCEMENT = re.compile(r"(?i)\b(prove|show)\b")
_OPEN_CONDITION = re.compile(r"\w\W+(if|iff)\b(?! we| you)(?!.*\b(we|gives?|yields?)\b)(?!.*\$\s*,\s*$)", re.DOTALL)
_DEFINING_VERB = re.compile(r"(?i)\b(is (called|said)|we (say|call)|definition of|is \w+ (if|when))\b")


def is_trailing_clause(occurrence: Occurrence) -> bool:
    """Returns whether the inline `occurrence` qualifies the display before it in its sentence, as after "where"."""
    earlier = occurrence.sentence.occurrences[: occurrence.sentence.occurrences.index(occurrence)]
    has_display = any(other.is_set_apart for other in earlier)
    return has_display and not occurrence.is_set_apart and _TRAILING_CLAUSE.match(occurrence.lead) is not None


class RoleClassifier:
    """Classifies links in the order of the argument, and remembers which names they have used and defined."""

    def __init__(self) -> None:
        self._uses: dict[str, Link] = {}  # the last premise or claim that has each name
        self._first_uses: dict[str, Link] = {}
        self._claims: dict[str, Link] = {}  # the last claim
        self._definitions: dict[tuple[str, ...], Link] = {}  # by the key of the subject

    def classify_link(self, link: Link) -> tuple[Role, Subject | None]:
        """Returns the role of `link`, and for a definition what it defines."""
        subject = None if link.previous else find_subject(link.tokens)
        role = self._find_role(link, subject)
        if role is Role.CLAIM and (named := self._find_final_name(link) or self._find_middle_function(link)):
            role, subject = Role.DEFINITION, named
        if role in (Role.DEFINITION, Role.HYPOTHESIS, Role.CLAIM):
            words = dict.fromkeys(get_words(link.tokens), link)
            self._uses |= words
            self._first_uses |= {word: link for word in words if word not in self._first_uses}
            self._claims |= words if role is Role.CLAIM else {}
        if role is Role.DEFINITION and subject:
            self._definitions[subject.key] = link
            return role, subject
        return role, None

    def _find_final_name(self, link: Link) -> Subject | None:
        """Returns the new name with which the chain of `link` ends, as in `a + b =: c`, or None."""
        subject = find_subject(link.tokens, is_reversed=True)
        if not subject or subject.is_recurrence or subject.is_assignment:
            return None
        is_new = subject.name.isalnum() and subject.name not in self._uses and not link.following and link.previous
        return subject if link.relation.kind == "=:" or is_new and link.relation.kind == ":=" else None

    def _find_middle_function(self, link: Link) -> Subject | None:
        """Returns the new function on the left of `link`, as `R` is in the definition `F(w) = R(w) = ...`; or None."""
        previous = link.previous
        if not previous or previous.role is not Role.DEFINITION:
            return None
        subject = find_subject(link.tokens) if self._first_uses.get(link.tokens[0].text) is previous else None
        is_call = subject and subject.use.arguments and not subject.use.is_differentiated
        return subject if is_call and link.tokens[0].text not in get_words(link.tokens[1:]) else None

    def _find_role(self, link: Link, subject: Subject | None) -> Role:
        """Returns the role of `link`, whose left side may be a `subject`."""
        occurrence = link.occurrence
        if link.is_assignment or subject and subject.is_assignment or is_denial(occurrence.lead):
            return Role.MENTION
        if link.is_derived:
            return Role.CLAIM
        if subject and (link.relation.kind == ":=" or link.is_aside):
            return Role.DEFINITION
        if occurrence.block.kind is BlockKind.STATEMENT:
            return self._classify_in_statement(link, subject)
        if _is_stationarity_condition(link):
            return Role.HYPOTHESIS
        if link.previous and not _is_short_chain(link):
            return Role.CLAIM
        if occurrence.cue is Cue.GOAL and not subject or _PROOF_ANNOUNCEMENT.search(occurrence.lead[-25:]):
            is_goal = occurrence.cue is Cue.GOAL
            if is_goal:
                is_announced = occurrence.is_set_apart and _PROOF_ANNOUNCEMENT.search(occurrence.lead)
                return Role.CONCLUSION if is_announced else Role.MENTION
        if subject and (self._is_new_name(link, subject) or self._is_definition(link, subject)):
            return Role.DEFINITION
        if occurrence.is_set_apart and is_quotation(occurrence.lead) and not link.is_in_chain:
            return Role.QUOTED
        if occurrence.block.kind is BlockKind.DEFINITION or _is_property_definition(occurrence):
            return Role.PROPERTY
        if _is_hypothesis(link):
            return Role.HYPOTHESIS
        return Role.CLAIM

    def _classify_in_statement(self, link: Link, subject: Subject | None) -> Role:
        """Returns the role of `link` in the statement of a result."""
        occurrence, block = link.occurrence, link.occurrence.block
        is_qualifier = _QUALIFIER_LEAD.search(occurrence.lead) or is_trailing_clause(occurrence)
        is_last = not any(
            has_relation(other.formula.tokens)
            and not is_trailing_clause(other)
            and not _QUALIFIER_LEAD.search(other.lead)
            for other in occurrence.sentence.occurrences
            if other.index > occurrence.index
        ) and (occurrence.sentence.occurrences[-1].index >= block.end)
        if occurrence.is_set_apart:
            is_premise = _is_supposed_display(occurrence) or bool(subject) and occurrence.cue is Cue.DEFINITION
            is_premise &= not is_last or has_open_supposition(occurrence.lead) and not occurrence.lead.count("$")
        else:
            is_cued = occurrence.cue in (*PREMISE_CUES, Cue.CASE) and not is_assertion(occurrence.lead)
            is_closed = is_last and occurrence.lead.rstrip().endswith(",")
            is_premise = bool(is_qualifier) or is_cued and not is_closed
        if is_premise and (not link.previous or _is_short_chain(link)):
            return Role.DEFINITION if subject else Role.HYPOTHESIS
        return Role.CONCLUSION if block.partner or not block.environments else Role.QUOTED

    def _is_new_name(self, link: Link, subject: Subject) -> bool:
        """Returns whether `link` introduces `subject`: as a function, or as a name in the formula before it.

        The second is the `C` of a display `a \\le C / t, \\quad C = 2 b`.
        """
        word = link.tokens[0].text
        if not link.is_reported or subject.use.is_differentiated:
            return False
        if word in self._uses:
            first = self._first_uses[word]
            is_local = first.occurrence is link.occurrence and not link.is_in_chain
            return is_local and first.relation.kind in ("<=", "<") and first.tokens[0].text != word
        parameters = [format_group(group) for group in subject.use.arguments]
        return bool(parameters) and {use.name for use in subject.other_uses}.issuperset(parameters)

    def _is_definition(self, link: Link, subject: Subject) -> bool:
        """Returns whether the equation `link` defines its `subject`."""
        occurrence, word = link.occurrence, link.tokens[0].text
        is_first_row = not occurrence.is_set_apart or not is_stationarity(occurrence.lead)
        if subject.use.is_differentiated or is_derivation(occurrence.lead) or not is_first_row:
            return False
        earlier = self._definitions.get(subject.key)
        is_redefinition = earlier is not None and earlier.occurrence.section is occurrence.section
        if earlier and earlier.end < occurrence.index:
            is_redefinition = False
        if is_redefinition and earlier and (earlier.occurrence is occurrence or link.following):
            return False
        is_cued = occurrence.cue in (*PREMISE_CUES, Cue.CASE) and not is_assertion(occurrence.lead)
        if is_cued or occurrence.block.kind in (BlockKind.DEFINITION, BlockKind.ASSUMPTION):
            return True
        if starts_with_reason(occurrence.following_text) and word in self._uses:
            return False
        if is_redefinition and earlier:
            has_new_name = any(use.name not in self._uses for use in subject.other_uses)
            is_other_method = subject.is_recurrence and get_words(link.tokens) != get_words(earlier.tokens)
            return (has_new_name or is_other_method or not occurrence.is_set_apart) and not is_assertion(
                occurrence.lead
            )
        if subject.use.arguments and any(len(group) > 1 or group[0].kind != "word" for group in subject.use.arguments):
            return word not in self._claims and not is_assertion(occurrence.lead)  # a value, as in `f(0) = 1`
        claim = self._claims.get(word)
        is_plain = subject.name == word and not subject.is_recurrence
        is_solved = claim is not None and claim.occurrence.section is occurrence.section and claim.is_reported
        return not (is_solved and (is_plain or is_assertion(occurrence.lead)) and occurrence.is_set_apart)


def _is_short_chain(link: Link) -> bool:
    """Returns whether the chain of `link` is a few inequalities in one formula, as `0 < \\eta \\le 1/L` is."""
    chain = get_chain(link)
    is_local = all(other.occurrence is link.occurrence for other in chain)
    is_bounds = len(chain) == 1 or link.relation.kind != "=" and not (chain[0].relation.kind == "=" and len(chain) > 2)
    return is_local and is_bounds and len(chain) <= _MAX_HYPOTHESIS_CHAIN_LENGTH


def _is_property_definition(occurrence: Occurrence) -> bool:
    """Returns whether the words before the display `occurrence` define a property by it, or make it a condition."""
    lead = occurrence.lead
    is_defining = _DEFINING_VERB.search(lead) is not None and has_cue(lead, Cue.CASE)
    return occurrence.is_set_apart and (
        is_defining or _OPEN_CONDITION.search(lead) is not None and not has_inference(lead)
    )


def _is_supposed_display(occurrence: Occurrence) -> bool:
    """Returns whether the words before the display `occurrence` make it a hypothesis."""
    lead = occurrence.lead
    if is_assertion(lead):
        return False
    is_closed = "$" in lead and lead.rstrip(" \n>").endswith(",")  # "Assuming $a > 0$,"
    is_given = re.search(r"(?i)(^|\*)\W*(given|consider)\b[^,]*$", lead) is not None
    is_supposed = has_open_supposition(lead) and not is_closed or is_given
    return is_supposed or ends_with_premise_lead(lead) or re.search(r"(?i)\b(if|when(ever)?)[^\w$]*$", lead) is not None


def _is_stationarity_condition(link: Link) -> bool:
    """Returns whether `link` sets a derivative to zero, at the start or at the end of its chain."""
    first, lead = get_chain(link)[0], link.occurrence.lead
    is_last = not link.following and [token.text for token in link.tokens[-2:]] in (["=", "0"], ["=", r"\mathbf{0}"])
    is_first = link is first and [token.text for token in link.tokens[:2]] == ["0", "="]
    has_derivative = any(token.text == "grad" for token in first.tokens) or "{d" in "".join(
        token.text for token in first.tokens
    )
    return (is_last or is_first) and (
        is_stationarity(lead) or has_derivative and not is_assertion(lead) and link.is_reported
    )


def _is_sign(link: Link) -> bool:
    return [token.kind for token in link.tokens] in (["word", ">", "number"], ["word", ">=", "number"])


def _is_hypothesis(link: Link) -> bool:
    """Returns whether `link`, which is no definition, has the form and the context of a hypothesis."""
    occurrence = link.occurrence
    if not _is_short_chain(link) or link.previous and link.previous.role is Role.DEFINITION and link.is_reported:
        return False
    if occurrence.block.kind is BlockKind.ASSUMPTION:
        return not is_derivation(occurrence.lead)
    if occurrence.is_set_apart:
        return _is_supposed_display(occurrence) and not starts_with_reason(occurrence.following_text)
    if starts_with_reason(occurrence.following_text):
        return False
    if _is_sign(link) and _NOUN_LEAD.search(occurrence.lead):  # "with a margin $\\gamma > 0$"
        return True
    if is_assertion(occurrence.lead):
        return False
    if is_trailing_clause(occurrence) and occurrence.cue not in (Cue.CASE, Cue.HYPOTHESIS):
        return len(link.tokens) <= _MAX_BOUND_LENGTH and "ollows" not in occurrence.lead
    return occurrence.cue is not Cue.NONE or len(link.tokens) <= _MAX_INLINE_PREMISE_LENGTH


def is_doubtful_hypothesis(link: Link) -> bool:
    """Returns whether `link` is a hypothesis only by its form, and is more than a bound on a name."""
    occurrence = link.occurrence
    is_uncued = occurrence.cue is Cue.NONE and occurrence.block.kind in (BlockKind.TEXT, BlockKind.PROOF)
    is_inline = not occurrence.is_set_apart and not link.is_aside
    return link.role is Role.HYPOTHESIS and is_uncued and is_inline and len(link.tokens) > _MAX_BOUND_LENGTH


def withdraw_announced_results(links: Sequence[Link]) -> None:
    """Makes a mere mention of each definition among `links` that has no cue, and that a later display derives."""
    claims = {
        link.formula: link
        for link in links
        if link.role is Role.CLAIM and link.occurrence.is_set_apart and link.occurrence.cue is not Cue.REASON
        if not link.following
    }
    for link in links:
        is_doubtful = link.role is Role.DEFINITION and link.occurrence.cue not in PREMISE_CUES and not link.variables
        claim = claims.get(link.formula) if is_doubtful and link.formula else None
        if claim and claim.position > link.position:
            is_derived = claim.parts or claim.is_derived or is_assertion(claim.occurrence.lead)
            link.role = Role.MENTION if is_derived or not link.occurrence.is_set_apart else link.role


def find_scope_end(link: Link, subject: Subject | None, document_end: int) -> int:
    """Returns the index of the last occurrence at which `link`, which may define `subject`, is visible."""
    occurrence, block, section = link.occurrence, link.occurrence.block, link.occurrence.section
    end = section.end if section.is_exercise and not re.search(r"\d", section.title) else document_end
    if block.kind is BlockKind.ASIDE:
        end = block.end
    if link.role not in (Role.DEFINITION, Role.HYPOTHESIS):
        return end
    if block.kind is BlockKind.STATEMENT:
        is_adjacent = block.partner and block.partner.start <= section.end
        end = block.partner.end if block.partner and is_adjacent else section.end if not block.partner else block.end
        end = document_end if subject and subject.use.selectors else end
    elif block.kind is BlockKind.PROOF and not (subject and subject.use.selectors):
        end = block.end
    if _is_case(link, subject):
        return min(end, _find_case_end(occurrence))
    is_number = subject is not None and not subject.other_uses and not subject.use.selectors
    return min(end, section.end) if is_number else end


def _is_case(link: Link, subject: Subject | None) -> bool:
    """Returns whether the premise `link` selects a case or an instance, which ends with its sentence."""
    occurrence = link.occurrence
    if occurrence.block.kind is BlockKind.STATEMENT:
        return False
    if occurrence.cue is Cue.CASE and not re.search(r"(?i)\bif (we|you)\b", occurrence.lead):
        return True
    names = get_words(link.tokens)
    is_instance = _INSTANCE_LEAD.search(occurrence.lead) and not occurrence.is_set_apart
    if names <= INDEX_NAMES - {"n", "m"} or is_instance and not (subject and subject.selectors) and not _is_sign(link):
        return True
    if not subject or occurrence.is_set_apart or subject.use.selectors:
        return False
    is_point = re.fullmatch(r"[uvxyz]", subject.name) and len(subject.other_uses) <= 2
    return bool(is_point and occurrence.cue is not Cue.DEFINITION or subject.name in "ijk")  # "take y = x_k"


def _find_case_end(occurrence: Occurrence) -> int:
    """Returns the index of the last occurrence of the case that `occurrence` opens."""
    sentence = occurrence.sentence
    is_unused = sentence.occurrences[-1] is occurrence and not any(other.is_set_apart for other in sentence.occurrences)
    is_continued = is_unused and re.search(
        r"(?i)\b(then|thus|this gives|we (have|get))\b[^.]*$", sentence.occurrences[-1].following_text
    )
    return sentence.occurrences[-1].index + bool(is_continued)
