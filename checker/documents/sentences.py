"""Reads the sentence around a formula: the conditions that it puts on it, as in "... whenever $a > 0$"."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from checker.documents.displays.chains import CONTEXT_ROW, Placement, Qualifier
from checker.documents.displays.lexicon import BINDER_DESCRIPTION, Role, get_role
from checker.documents.displays.names import NameTable
from checker.documents.displays.qualifiers import read_items
from checker.documents.displays.remarks import skip_separators
from checker.documents.displays.rows import split_rows
from checker.documents.displays.scanning import INFIX_KINDS, has_relation, remove_spacing
from checker.documents.displays.segments import split_segments
from checker.documents.displays.shapes import convert_to_condition, get_bounded_name, is_range, is_trivial_bound
from checker.documents.items import Formula
from checker.documents.tex.tokens import join_tokens
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token

MAX_SENTENCE_FORMULAS = 12  # on either side of a formula
_MAX_LEAD_WORDS = 4
_MAX_CLAUSE_LENGTH = 200  # characters between two formulas of one sentence
_CONDITION_ROLES = (Role.IF, Role.UNLESS, Role.FOR, Role.FOR_ALL, Role.WHERE)
_QUANTIFIER_ROLES = (Role.FOR, Role.FOR_ALL)
_WORD_LIST_ROLES = (Role.AND, Role.OR)
_LIST_ROLES = (*_WORD_LIST_ROLES, Role.COMMA)
_PREMISE_ROLES = (Role.REASON, Role.AND, Role.PREPOSITION, Role.WHERE)
_SENTENCE_BREAK = re.compile(r"[.;!?。](\s|$)|\n\s*\n")
_FINAL_PERIOD = re.compile(r"(?<!\\right)\.[\s}]*(\\(label|tag|nonumber|notag|qedhere|end)\b.*)?$")
_CLOSER = re.compile(r"[^$]{0,80}?(\$+|\\[)\]]|(\\end\{\w+\*?\}\s*)+(\$+|\\\])?|```)")
_PERIOD = re.compile(r"\s*([.;。]|\n\s*\n|\Z)")
_VERB = re.compile(r"[\s,]*((which )?(holds?|is true|is valid|is satisfied)\s+)?")
_EXPECTATION = re.compile(_VERB.pattern + r"in\s+expectation\b")
# Words that weaken a formula in a way that is not read: directly after it, and after a name that its sentence binds.
_RESTRICTION = re.compile(
    _VERB.pattern + r"(?P<words>with\s+(high\s+)?probability(?!\s+(one|\$?1\$?(?![-/\w]|\s*-))\b)|w\.h\.p|on\s+average"
    r"|in\s+(probability|distribution|law)|eventually|infinitely\s+often|mod(ulo)?"
    r"|for\s+(all\s+|every\s+)?(even|odd|large|sufficiently|infinitely\s+many))\b"
)
# Words that weaken a random formula from earlier in its sentence, and words that condition a plain expectation.
_LEADING_RESTRICTION = re.compile(
    r"(?i)\b(?P<words>with\s+(high\s+)?probability(?!\s+(one|\$?1\$?(?![-/\w]|\s*-))\b)|w\.h\.p|in\s+expectation"
    r"|on\s+(the|this)\s+event)\b"
)
_LEADING_CONDITION = re.compile(r"(?i)\b(?P<words>condition(ed|al|ally|ing)\s+on|conditional\s+expectations?)\b")
_SENTENCE_START = re.compile(
    r"(?<!\bw\.h\.p)[.!?。](\s|\$|\\[\])])|\n\s*\n|(^|\n)#+ .*|\\((sub)*section|paragraph)\b.*|\\begin\{\w+\}\[.*\]"
)
_MEAN_SIGN = re.compile(r"\b([EP]|Pr|Prob|Var)(?![A-Za-z])")
_CONDITIONAL_MEAN = re.compile(r"\b([EP]|Pr|Prob|Var)[}\s]*_|\\mid|\\vert|(?<!\\)\|")
_COMMENT = re.compile(r"(?<![\\\d])%.*\n|<!--[\s\S]*?-->\n?")
# A word that joins a display to another formula, so that neither is stated by itself.
_CONNECTIVE = r"(?P<words>or|iff|if|if\s+and\s+only\s+if|whenever|unless|provided(\s+that)?)[\s,:]*"
_CONNECTIVE_BEFORE = re.compile(rf"(?i)\b{_CONNECTIVE}$")
_CONNECTIVE_AFTER = re.compile(rf"[\s,]*{_CONNECTIVE}(\\\[|\$\$|\\begin\b|(?<=or\s)\$)")
_BINDER_RESTRICTION = re.compile(
    r"\s*(?P<words>(that\s+(is|are)\s+)?(even|odd|(large|small)\s+enough|sufficiently\s+(large|small)))\b"
)
_TRAILING_DESCRIPTION = re.compile(rf"(?i)(?:\s+{BINDER_DESCRIPTION})?\s*$")
_FURTHER_QUANTIFIER = re.compile(r"(?i)\b(and|take|fix)\s+(all|any|every|each)$")
_FINAL_COMMENT = re.compile(r"(stepcheck:[^\n]*\n|-->)\s*$")
_SUPPOSED_CONDITION = re.compile(r"(?i)\b(suppose|assume)\s+that,?\s+(if|when|whenever)\s*$")


class Context(NamedTuple):
    """The `qualifiers` that a sentence puts on a formula. `doubt` is set if it may restrict it in another way."""

    qualifiers: list[Qualifier]
    doubt: str = ""


def _ends_with_period(formula: Formula) -> bool:
    return _FINAL_PERIOD.search(join_tokens(formula.tokens[-40:])) is not None


def _get_following_text(formula: Formula) -> str:
    """Returns the start of the source after `formula`, or a period if `formula` ends with one."""
    if not formula.tokens or _ends_with_period(formula):
        return "."
    last = formula.tokens[-1]
    closer = _CLOSER.match(last.page.text, last.offset)
    return last.page.text[closer.end() : closer.end() + _MAX_CLAUSE_LENGTH].replace("~", " ") if closer else ","


def _is_same_sentence(first: Formula, second: Formula) -> bool:
    """Returns whether only some words of one sentence stand between the adjacent formulas `first` and `second`."""
    text = second.preceding_text
    return len(text) <= _MAX_CLAUSE_LENGTH and not _SENTENCE_BREAK.search(text) and not _ends_with_period(first)


def _split_lead(formula: Formula) -> tuple[str, str]:
    """Returns the text before `formula`, and apart from it a final description such as "positive integer"."""
    text = formula.preceding_text[-_MAX_CLAUSE_LENGTH:].replace("~", " ")
    description = _TRAILING_DESCRIPTION.search(text)
    assert description
    return text[: description.start()], description[0].strip()


def _get_lead_role(formula: Formula) -> Role | None:
    """Returns the role of the words just before `formula`, if it is inline and they have one."""
    words = _FURTHER_QUANTIFIER.sub("for all", _split_lead(formula)[0]).replace(",", " , ").split()
    roles = (get_role(" ".join(words[-count:])) for count in range(_MAX_LEAD_WORDS, 0, -1))
    return None if formula.is_display else next((role for role in roles if role is not Role.WORDS), None)


def _get_joining_role(formula: Formula) -> Role:
    """Returns the role of all the text between `formula` and the one before. That of no text is `Role.GAP`."""
    text = _split_lead(formula)[0].strip()
    if not text.strip(","):
        return Role.COMMA if text else Role.GAP
    words = _VERB.sub("", text, count=1).strip(" ,:\n")
    return Role.WORDS if words[:1].isupper() else get_role(words)


def _get_tokens(formula: Formula, names: NameTable) -> list[Token]:
    """Returns the tokens of `formula`, or nothing unless it is one readable row."""
    try:
        rows = split_rows(formula, names)
    except ReadError:
        return []
    return remove_spacing(rows[0].tokens) if len(rows) == 1 else []


def _count_joined(formulas: Sequence[Formula], roles: Container[Role]) -> int:
    """Returns the length of the list at the start of `formulas`: inline formulas with words of `roles` between."""
    count = 1
    while count < len(formulas) and not formulas[count].is_display and _get_joining_role(formulas[count]) in roles:
        if not _is_same_sentence(formulas[count - 1], formulas[count]):
            break
        count += 1
    return count


def _join_formulas(formulas: Sequence[Formula]) -> Formula:
    """Returns the inline `formulas` as one, with the text between them."""
    first, *rest = formulas
    tokens = list(first.tokens)
    for formula in rest:
        if text := " ".join(formula.preceding_text.split()):
            tokens += formula.opener.synthesize_tokens(f"\\text{{ {text} }}")
        tokens += formula.tokens
    return first._replace(tokens=tokens, error=next((formula.error for formula in formulas if formula.error), None))


def _read_conditions(formulas: Sequence[Formula], role: Role, names: NameTable) -> list[list[Token]]:
    """Returns the conditions or binders that are all of the list `formulas`, or nothing."""
    formula = _join_formulas(formulas)
    if description := _split_lead(formula)[1]:
        formula.tokens[:0] = formula.opener.synthesize_tokens(f"\\text{{{description} }}")
    try:
        rows = split_rows(formula, names)
        segments = split_segments(rows[0].tokens)
    except ReadError:
        return []
    words = {token.text for token in rows[0].tokens}
    found = read_items(segments, 0, role, names, words) if len(rows) == 1 else None
    return found.items if found and skip_separators(segments, found.end) == len(segments) else []


def _count_opening_conditions(formulas: Sequence[Formula]) -> int:
    """Returns the length of the list of conditions that starts `formulas`. Only before "then" may it have commas."""
    count = _count_joined(formulas, _LIST_ROLES)
    is_closed = count < len(formulas) and _get_joining_role(formulas[count]) is Role.THEN
    return count if is_closed else _count_joined(formulas, _WORD_LIST_ROLES)


def read_introduction(
    formulas: Sequence[Formula], names: NameTable, is_assumption: bool, is_introduced: bool
) -> tuple[list[Qualifier], int]:
    """Returns the qualifiers with which `formulas` start, as in "For $k \\ge 0$ we have ...", and the formula count.

    The count is 0 if an annotation applies to the first formula. An annotated assumption is what it says, unless it
    can only be a binder. `is_introduced` is whether the formulas before were qualifiers too.
    """
    first, role, count = formulas[0], _get_lead_role(formulas[0]), _count_opening_conditions(formulas)
    if first.is_display or len(formulas) == 1:
        return [], 0
    is_opening = role is Role.SUPPOSE or _split_lead(first)[0].endswith("With")
    is_further = is_introduced and _get_joining_role(first) in (Role.WHERE, Role.SUCH_THAT)
    if (is_opening or is_further) and not is_assumption and not _follows_comment(first):
        role = Role.IF
    is_continued = count < len(formulas) and (
        _is_same_sentence(formulas[count - 1], formulas[count])
        or (get_role(formulas[count].preceding_text.strip(" .,;\n")) is Role.THEN and not is_assumption)
    )
    if is_continued and role is not None and role in (Role.IF, *_QUANTIFIER_ROLES):
        items = _read_conditions(formulas[:count], role, names)
        is_binding = role is Role.FOR_ALL or (role is Role.FOR and any(_is_binder_only(item, names) for item in items))
        if items and (is_binding or not is_assumption or _SUPPOSED_CONDITION.search(first.preceding_text)):
            return [
                Qualifier(role, item, CONTEXT_ROW, Placement.BEFORE, is_list_item=index > 0)
                for index, item in enumerate(items)
            ], count
    is_mention = _is_same_sentence(first, formulas[1]) and _is_term(first, names)
    return [], int(is_mention and _get_joining_role(formulas[1]) not in (Role.GAP, *_LIST_ROLES))


def _follows_comment(formula: Formula) -> bool:
    """Returns whether a `stepcheck:` comment stands directly before `formula`, with no word between."""
    text, offset = formula.opener.page.text, formula.opener.offset
    return _FINAL_COMMENT.search(text[max(offset - _MAX_CLAUSE_LENGTH, 0) : offset]) is not None


def _is_term(formula: Formula, names: NameTable) -> bool:
    """Returns whether `formula` is a declared name or a readable value, which states nothing."""
    tokens = _get_tokens(formula, names)
    if not tokens or has_relation(tokens) or names.is_readable(tokens):
        return False
    is_name = len(tokens) == 1 and names.is_declared(tokens[0].text)
    return is_name or names.is_readable([*tokens, tokens[0].with_kind("="), *tokens])


def _is_binder_only(tokens: Sequence[Token], names: NameTable) -> bool:
    """Returns whether `tokens` would be no meaningful assumption."""
    name = get_bounded_name(tokens)
    is_generic = len(tokens) == 1 or is_range(tokens) or is_trivial_bound(tokens, names)
    return name is not None and (is_generic or not names.is_declared(name))


def read_statement(formulas: Sequence[Formula], names: NameTable) -> tuple[Formula, int]:
    """Returns the statement with which `formulas` start, as in "$A$ or $B$", and the number of its formulas."""
    roles = [Role.OR, Role.IFF, Role.GAP]
    if _get_lead_role(formulas[0]) is Role.SUPPOSE:
        roles.append(Role.IMPLIES)
    limit = 1 if formulas[0].is_display else _count_joined(formulas, roles)
    count = 1
    while count < limit:
        before, after = (_get_tokens(formula, names) for formula in formulas[count - 1 : count + 1])
        is_split = bool(before and after) and bool({before[-1].kind, after[0].kind} & INFIX_KINDS)
        if is_split and after[0].kind == "-" and has_relation(after):
            is_split = before[-1].kind in INFIX_KINDS
        if _get_joining_role(formulas[count]) is Role.GAP and not is_split:
            break
        count += 1
    return _join_formulas(formulas[:count]), count


def has_conclusion(formulas: Sequence[Formula], names: NameTable) -> bool:
    """Returns whether the first of `formulas` is a premise, and its sentence goes on to another inline claim.

    In "Since $A$ and $B$, we have $C$", both A and B are premises. A comment directly before A selects A alone.
    """
    if _get_lead_role(formulas[0]) not in _PREMISE_ROLES or _follows_comment(formulas[0]):
        return False
    for previous, formula in pairwise(formulas):
        if formula.is_display or not _is_same_sentence(previous, formula):
            break
        if not _is_term(formula, names):
            return _get_lead_role(formula) not in _CONDITION_ROLES and names.is_readable(_get_tokens(formula, names))
    return False


def read_context(
    formula: Formula, before: Sequence[Formula], after: Sequence[Formula], names: NameTable, is_assumption: bool
) -> Context:
    """Returns what its sentence adds to `formula`. `before` and `after` are its neighbours that have no annotation."""
    qualifiers = _read_opening_conditions([*before, formula], names, is_assumption)
    last = formula
    while after and not _ends_with_period(last) and not after[0].is_display:
        role = _get_joining_role(after[0])
        if last is not formula and (role is Role.SUCH_THAT or after[0].preceding_text.strip() == "with"):
            role = Role.IF
        if role not in _CONDITION_ROLES or (role is Role.WHERE and is_assumption):
            break
        count = _count_joined(after, _WORD_LIST_ROLES)
        while count > 1 and not _read_conditions(after[:count], role, names):
            count -= 1
        last = after[count - 1]
        is_tentative = role is Role.WHERE or not _PERIOD.match(_get_following_text(last))
        qualifiers += _make_qualifiers(after[:count], role, names, is_assumption, is_tentative, qualifiers)
        after = after[count:]
    text, last_text = _get_following_text(formula), _get_following_text(last)
    if expectation := _EXPECTATION.match(text):
        word = Token("prose", "in expectation", "in expectation", formula.opener.page, formula.opener.offset, True)
        is_tentative = text.lstrip().startswith(",") or not _PERIOD.match(text, expectation.end())
        qualifiers.append(Qualifier(Role.IN_EXPECTATION, [word], CONTEXT_ROW, is_tentative=is_tentative))
    restriction = _RESTRICTION.match(text) or _RESTRICTION.match(last_text) or _CONNECTIVE_AFTER.match(text)
    if formula.is_display and not is_assumption:
        restriction = restriction or _CONNECTIVE_BEFORE.search(formula.preceding_text[-_MAX_CLAUSE_LENGTH:])
    if _get_lead_role(last) in _QUANTIFIER_ROLES and last is not formula:
        restriction = restriction or _BINDER_RESTRICTION.match(last_text)
    restriction = restriction or _find_leading_restriction(formula, names)
    if restriction is None:
        return Context(qualifiers)
    words = " ".join(restriction["words"].split())
    return Context(qualifiers, f"`{words}` beside it may restrict it; state the formula in full in a comment")


def _has_random_name(formula: Formula, names: NameTable) -> bool:
    """Returns whether `formula` names a random symbol, or a definition of a random value."""
    try:
        rows = split_rows(formula, names)
    except ReadError:
        return False
    return any(names.is_random(token.text) for row in rows for token in row.tokens if token.kind == "word")


def _find_leading_restriction(formula: Formula, names: NameTable) -> re.Match[str] | None:
    """Returns the words before `formula` in its sentence that change what it says about random values, or None."""
    text, offset = formula.opener.page.text, formula.opener.offset
    text = _COMMENT.sub("", text[max(offset - 2 * _MAX_CLAUSE_LENGTH, 0) : offset])
    text = text[max((found.end() for found in _SENTENCE_START.finditer(text)), default=0) :]
    restriction, condition = _LEADING_RESTRICTION.search(text), _LEADING_CONDITION.search(text)
    if not restriction and not condition or not _has_random_name(formula, names):
        return None
    source = join_tokens(formula.tokens)
    if not _MEAN_SIGN.search(source):
        return restriction
    return None if _CONDITIONAL_MEAN.search(source) else condition


def _read_opening_conditions(formulas: Sequence[Formula], names: NameTable, is_assumption: bool) -> list[Qualifier]:
    """Returns the qualifiers that the nearest condition in its sentence may put on the last of `formulas`."""
    last_index = len(formulas) - 1
    roles = (Role.IF,) if is_assumption else (Role.IF, Role.UNLESS, *_QUANTIFIER_ROLES)
    for index in reversed(range(last_index)):
        if not _is_same_sentence(formulas[index], formulas[index + 1]):
            break
        role = _get_lead_role(formulas[index])
        end = min(index + _count_opening_conditions(formulas[index:]), last_index)
        if role is not None and role in roles and (end == last_index or not is_assumption):
            return _make_qualifiers(formulas[index:end], role, names, is_assumption, True, ())
    return []


def _make_qualifiers(
    formulas: Sequence[Formula],
    role: Role,
    names: NameTable,
    is_assumption: bool,
    is_tentative: bool,
    earlier: Sequence[Qualifier],
) -> list[Qualifier]:
    """Returns the qualifiers of the list `formulas`, which words of `role` introduce after the `earlier` qualifiers.

    Prose binds only undeclared names. The annotations have fixed the meaning of a declared one, so a bound on it is a
    condition.
    """
    qualifiers: list[Qualifier] = []
    is_quantifier = role in _QUANTIFIER_ROLES
    for item in _read_conditions(formulas, role, names):
        name = get_bounded_name(item) or ""
        bound_names = {get_bounded_name(q.tokens) for q in (*earlier, *qualifiers) if q.role is Role.FOR_ALL}
        condition = Qualifier(Role.IF, item, CONTEXT_ROW, is_tentative=is_tentative, is_contextual=True)
        if is_quantifier and name and not names.is_declared(name):
            qualifiers.append(Qualifier(Role.FOR_ALL, item, CONTEXT_ROW, is_contextual=True))
        elif is_quantifier and (name in names.bound_names or (is_assumption and names.is_index(name))):
            continue
        elif any(token.text in bound_names for token in item):
            qualifiers.append(condition)
        elif names.is_readable(convert_to_condition(item)) and not is_trivial_bound(item, names):
            qualifiers.append(replace(condition, role=Role.UNLESS) if role is Role.UNLESS else condition)
    return qualifiers
