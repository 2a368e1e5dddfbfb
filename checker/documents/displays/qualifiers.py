"""Reads the conditions or binders that follow a word such as "if" or "for all"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.documents.displays.chains import CONSEQUENCE_ROLES, QUALIFIER_ROLES, QUANTIFIER_ROLES
from checker.documents.displays.lexicon import BINDER_DESCRIPTION, Role
from checker.documents.displays.names import NameTable
from checker.documents.displays.remarks import get_role_at, skip_separators
from checker.documents.displays.scanning import get_words, join_formulas
from checker.documents.displays.segments import Segment
from checker.documents.displays.shapes import expand_list, get_bounded_name, is_constraint, is_equation
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS

MODIFIER_ROLES = frozenset([Role.WORDS, Role.TITLE, Role.RESTRICTION, Role.PREDICATE, Role.PREPOSITION, Role.DENIAL])
TERMINATOR_ROLES = CONSEQUENCE_ROLES | {Role.COLON}
_RELATION_BY_SIGN = frozendict(positive=">", negative="<", nonnegative=">=", nonzero="!=")
_JOINING_ROLES = frozenset([Role.COMMA, Role.GAP, Role.COLUMN, Role.AND, Role.OR])


@dataclass
class ItemList:
    """The formulas of one qualifier, and the index of the segment after them.

    The first `shared_count` items share one bound, as in `a, b > 0`. `uncertain_item` is a following formula that may
    be one more condition, or else a statement of its own.
    """

    items: list[list[Token]] = field(default_factory=list)
    end: int = 0
    shared_count: int = 1
    uncertain_item: list[Token] | None = None


def _is_item(segments: Sequence[Segment], index: int) -> bool:
    """Returns whether the segment at `index` is a formula that no word modifies, as "even" does in "k even"."""
    if get_role_at(segments, index) is not Role.FORMULA or segments[index].tokens[0].kind in RELATION_KINDS:
        return False
    return get_role_at(segments, index + 1) not in MODIFIER_ROLES or segments[index].is_relation


def read_items(
    segments: Sequence[Segment], start: int, role: Role, names: NameTable, subject_words: set[str] | None
) -> ItemList | None:
    """Returns the formulas from `start` that a word of `role` governs, or None if no formula follows the word.

    `subject_words` are the names in the formula that is qualified, or None if that follows the items.
    """
    index = skip_separators(segments, start)
    if get_role_at(segments, index) is Role.THEREFORE:  # as in "unless we have"
        index = skip_separators(segments, index + 1)
    description_start = index
    while role in QUANTIFIER_ROLES and get_role_at(segments, index) in MODIFIER_ROLES:
        index += 1
    description = " ".join(segment.tokens[0].text for segment in segments[description_start:index])
    if not _is_item(segments, index):
        return None
    result = ItemList(end=index + 1)
    runs = [[segments[index].tokens]]  # the items between two connectives
    is_disjunction = False
    while True:
        index = result.end
        while get_role_at(segments, index) in _JOINING_ROLES:
            index += 1
        joiners = {segment.role for segment in segments[result.end : index]}
        if not joiners or not _is_item(segments, index) or segments[index].anchors:
            break
        if subject_words is None:
            belongs = _is_prefix_item(segments, index, joiners)
        else:
            words = subject_words.union(*(get_words(item) for run in runs for item in run))
            belongs = _is_trailing_item(segments, index, role, joiners, words, result)
        if not belongs:
            break
        is_disjunction |= Role.OR in joiners
        previous, name = runs[-1][-1], get_bounded_name(segments[index].tokens) or ""
        is_same_sort = not names.is_declared(name) or names.is_index(previous[0].text) == names.is_index(name)
        if len(previous) == 1 and role in QUANTIFIER_ROLES and not is_same_sort and names.is_declared(previous[0].text):
            runs.append([segments[index].tokens])  # `\forall k, c > 0` does not bound k
        elif joiners == {Role.COMMA} or (len(previous) == 1 and role not in QUANTIFIER_ROLES):
            runs[-1].append(segments[index].tokens)
        else:
            runs.append([segments[index].tokens])
        result.end = index + 1
    result.items = [item for run in runs for item in expand_list(run)[0]]
    if description and not _apply_description(description, result.items, names):
        return None
    result.shared_count = next((count for count, item in enumerate(runs[0], 1) if len(item) > 1), len(runs[0]))
    if is_disjunction or role is Role.UNLESS:
        result.items = [join_formulas(result.items, "or" if is_disjunction else "and")]
        if is_disjunction and any(segment.role is Role.AND for segment in segments[start : result.end]):
            return None
    return result


def _apply_description(description: str, items: list[list[Token]], names: NameTable) -> bool:
    """Adds to the binders `items` the bound that `description` states, as "positive integers" does.

    Returns False if the words are not known, or contradict the declared sort of the first name.
    """
    match = re.fullmatch(BINDER_DESCRIPTION, description.lower())
    name = get_bounded_name(items[0])
    if match is None or name is None:
        return False
    if names.is_declared(name) and match["real" if names.is_index(name) else "integer"]:
        return False
    sign = (match["sign"] or "").replace("-", "")
    if not sign:
        return "natural" not in description or names.is_natural(name) or not names.is_declared(name)
    if any(len(item) > 1 for item in items):
        return False
    for item in items:
        item += [item[0].with_kind(_RELATION_BY_SIGN[sign]), item[0].with_kind("number", "0")]
    return True


def _is_prefix_item(segments: Sequence[Segment], index: int, joiners: set[Role]) -> bool:
    """Returns whether the formula at `index` is one more item of a qualifier that stands before its subject."""
    rest = segments[index + 1 :]
    if any(segment.role in TERMINATOR_ROLES for segment in rest[:12]) and Role.GAP not in joiners:
        return True
    if not any(segment.is_relation for segment in rest):
        return False
    name = get_bounded_name(segments[index].tokens)
    return bool(joiners & {Role.AND, Role.OR}) or any(name in get_words(segment.tokens) for segment in rest)


def _is_trailing_item(
    segments: Sequence[Segment], index: int, role: Role, joiners: set[Role], words: set[str], result: ItemList
) -> bool:
    """Returns whether the formula at `index` is one more item of a qualifier that follows its subject.

    `words` are the names of the subject and of the earlier items. A formula that may be either is recorded in `result`.
    """
    tokens = segments[index].tokens
    name = get_bounded_name(tokens)
    following = get_role_at(segments, skip_separators(segments, index + 1))
    if following in (Role.IF, Role.UNLESS, Role.OTHERWISE) or (following is role and is_equation(tokens)):
        return False  # the next case of a piecewise statement
    if role in QUANTIFIER_ROLES:
        previous = segments[result.end - 1].tokens
        if (name in words and not is_equation(tokens)) or len(tokens) == 1 or (len(previous) == 1 and name):
            return True
        may_restrict = joiners == {Role.COMMA} and get_bounded_name(previous) in get_words(tokens)
        may_continue = role is Role.FOR and joiners <= {Role.AND, Role.OR}
        is_uncertain = (may_restrict or may_continue) and following not in QUALIFIER_ROLES
    else:
        is_attached = len(joiners - {Role.GAP}) == 1 and (joiners & {Role.GAP, Role.COMMA}) != {Role.GAP, Role.COMMA}
        is_parameter = name in words and (is_constraint(tokens) or role is not Role.IF) and Role.AND not in joiners
        if (is_attached and Role.COLUMN not in joiners) or is_parameter:
            return True
        is_uncertain = True
    result.uncertain_item = tokens if is_uncertain else None
    return False
