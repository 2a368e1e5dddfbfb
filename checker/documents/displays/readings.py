"""Turns a chain and its qualifiers into statements of the language, with a second reading where it has one.

The first reading is the one that is checked: the strongest for a claim, and the weakest for an assumption. A
counterexample must also stand under the second.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from checker.documents.displays.chains import CONTEXT_ROW, Chain, Qualifier
from checker.documents.displays.lexicon import Role
from checker.documents.displays.names import NameTable
from checker.documents.displays.scanning import (
    LOGIC_KINDS,
    OPERATOR_KINDS,
    add_brackets,
    find_relations,
    find_top_level,
    format_tokens,
    get_words,
    join_formulas,
    make_error_token,
)
from checker.documents.displays.shapes import (
    convert_to_condition,
    get_bounded_name,
    get_summation_indices,
    is_argument,
    is_equation,
    is_range,
    split_links,
)
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS

_BINDING_ROLES = (Role.FOR, Role.FOR_ALL, Role.IF, Role.WHERE, Role.ASIDE)
_MAX_UNCERTAIN_QUALIFIERS = 20  # of one chain; with more, its second reading is not stated
_MAX_NAME_TOKENS = 7  # of a name that a chain defines at its end


class Purpose(Enum):
    """What a statement does."""

    ANNOTATED = auto()  # what the annotation of its display says; a step if there is none
    CLAIM = auto()
    DEFINITION = auto()
    COMMENT = auto()  # it is listed, and not read
    QUOTED_REASON = auto()  # checked if it can be read, and else a comment
    BARE_REASON = auto()  # checked unless it has undeclared names, as a quoted rule does


class Treatment(Enum):
    """How a qualifier enters one reading."""

    OMITTED = auto()
    CONDITION = auto()
    CONJUNCT = auto()
    UNIVERSAL = auto()
    EXISTENTIAL = auto()
    EXPECTATION = auto()


class _TreatedQualifier(NamedTuple):
    """A qualifier, and how it enters the first and the second reading."""

    qualifier: Qualifier
    first: Treatment
    second: Treatment


@dataclass(frozen=True)
class Reading:
    """A formula, and the `for` clauses that follow it."""

    formula: list[Token]
    binders: list[Token] = field(default_factory=list)


@dataclass(frozen=True)
class Statement:
    """One statement of a display. `advice` is set if it has an `alternative`, or may have one that cannot be stated.

    `is_partial` marks a link of a chain other than the last. `elisions` has the offsets of the relations that stand
    for `<= ... <=`, and `labels` the labels of the row of each token, by its offset.
    """

    purpose: Purpose
    reading: Reading
    alternative: Reading | None = None
    advice: str = ""
    is_partial: bool = False
    elisions: frozenset[int] = frozenset()
    labels: dict[int, list[str]] = field(default_factory=dict)


def is_binder(qualifier: Qualifier, chain: Chain, names: NameTable) -> bool:
    """Returns whether `qualifier` can only bind its name in `chain`, and is not a condition on a fixed value."""
    tokens, role = qualifier.tokens, qualifier.role
    name = get_bounded_name(tokens)
    if role is Role.FOR_SOME or (role is Role.FOR_ALL and name is None and not qualifier.is_list_item):
        return True
    if name is None or is_equation(tokens) or name in names.bound_names or role not in _BINDING_ROLES:
        return False
    if not names.is_declared(name):
        return role is not Role.ASIDE or name in get_words(chain.tokens)
    if len(tokens) == 1 or (role is Role.FOR_ALL and not qualifier.is_list_item):
        return True
    if role in (Role.FOR, Role.FOR_ALL):
        return is_range(tokens) or is_argument(name, chain.tokens, names)
    is_generic_index = names.is_index(name) and not names.is_constrained(name) and not qualifier.is_tentative
    return role is not Role.IF and (is_range(tokens) or (is_generic_index and is_argument(name, chain.tokens, names)))


def _get_treatments(
    qualifier: Qualifier, chain: Chain, names: NameTable, is_assumption: bool
) -> tuple[Treatment, Treatment]:
    """Returns how `qualifier` enters the first and the second reading of `chain`."""
    role, name = qualifier.role, get_bounded_name(qualifier.tokens) or ""
    if role is Role.FOR_SOME:
        is_named = is_assumption and names.is_declared(name)
        return Treatment.EXISTENTIAL, Treatment.CONJUNCT if is_named else Treatment.EXISTENTIAL
    if is_binder(qualifier, chain, names):
        if qualifier.is_tentative and names.is_declared(name):
            return Treatment.OMITTED, Treatment.UNIVERSAL
        may_be_fixed = role is Role.FOR and not is_assumption and names.is_constrained(name)
        return Treatment.UNIVERSAL, Treatment.CONDITION if may_be_fixed else Treatment.UNIVERSAL
    weakening = Treatment.EXPECTATION if role is Role.IN_EXPECTATION else Treatment.CONDITION
    is_row_note = role in (Role.ASIDE, Role.IN_EXPECTATION) and chain.is_multiline and not is_assumption
    if _is_quotation(qualifier, names, is_assumption):
        may_restrict = get_words(qualifier.tokens) & get_words(chain.tokens)
        return Treatment.OMITTED, Treatment.CONDITION if may_restrict else Treatment.OMITTED
    if qualifier.is_tentative or is_row_note:
        return (weakening, Treatment.OMITTED) if is_assumption else (Treatment.OMITTED, weakening)
    is_parameter = (
        role in (Role.FOR, Role.FOR_ALL) and name in get_words(chain.tokens) and name not in names.bound_names
    )
    if is_parameter and not is_equation(qualifier.tokens):
        if not is_assumption:
            return Treatment.UNIVERSAL, Treatment.CONDITION
        return Treatment.CONDITION, Treatment.CONJUNCT if qualifier.is_list_item else Treatment.UNIVERSAL
    return weakening, Treatment.CONJUNCT if is_assumption and role in (Role.WHERE, Role.ASIDE) else weakening


def _is_quotation(qualifier: Qualifier, names: NameTable, is_assumption: bool) -> bool:
    """Returns whether `qualifier` is a bare formula beside a claim that is not about the names in scope."""
    is_bare = qualifier.role is Role.ASIDE and not is_assumption
    return is_bare and not names.is_readable(convert_to_condition(qualifier.tokens))


def _take_expectations(tokens: Sequence[Token]) -> list[Token]:
    """Returns the chain `tokens` with each side under an expectation."""
    if find_top_level(tokens, LOGIC_KINDS):
        return [*tokens, make_error_token(tokens[0], "only a relation between two values can hold in expectation")]
    first = tokens[0]
    opening = [first.with_kind("word", r"\mathbb{E}"), first.with_kind("[")]
    result = list(opening)
    relations = set(find_relations(tokens))
    for index, token in enumerate(tokens):
        result += [token.with_kind("]"), token, *opening] if index in relations else [token]
    return [*result, tokens[-1].with_kind("]")]


def _make_reading(tokens: list[Token], treated: Sequence[tuple[Qualifier, Treatment]], names: NameTable) -> Reading:
    """Returns the formula `tokens` under the qualifiers of `treated`."""
    conditions: list[list[Token]] = []
    binders: list[list[Token]] = []
    witnesses: list[Token] = []
    relation = tokens[next(iter(find_relations(tokens)), 0)]
    if any(treatment is Treatment.EXPECTATION for _, treatment in treated):
        tokens = _take_expectations(tokens)
    for qualifier, treatment in treated:
        item = qualifier.tokens
        is_bare_name = len(item) == 1
        name = get_bounded_name(item)
        if treatment is Treatment.UNIVERSAL and name and name in map(get_bounded_name, binders):
            treatment = Treatment.CONDITION  # a second binder would hide the first
        if treatment is Treatment.UNIVERSAL and (index := _find_undeclared_index(item, tokens, names)):
            binders.append([index, index.with_kind("in"), index.with_kind("word", _get_index_sort(item))])
            conditions += [] if is_bare_name else [item]
        elif treatment is Treatment.UNIVERSAL and len(item) > 1 and item[1].kind == "!=":
            binders.append(item[:1])
            conditions.append(item)
        elif treatment is Treatment.UNIVERSAL:
            binders.append(item)
        elif treatment is Treatment.EXISTENTIAL:
            witnesses += [item[0].with_kind("exists"), *item, item[-1].with_kind(":")]
        elif treatment is Treatment.CONJUNCT and not is_bare_name:
            tokens = join_formulas([tokens, convert_to_condition(item)], "and")
        elif treatment is Treatment.CONDITION and qualifier.role is Role.UNLESS:
            conditions.append([item[0].with_kind("not"), *add_brackets(item)])
        elif treatment is Treatment.CONDITION and not (is_bare_name and qualifier.role in (Role.FOR, Role.FOR_ALL)):
            conditions.append(convert_to_condition(item))
    if witnesses and (conditions or binders):
        message = (
            "this is ambiguous: `for some` may stand inside or outside the other qualifiers; write `\\exists` first"
        )
        tokens = [*tokens, make_error_token(witnesses[0], message)]
    tokens = [*witnesses, *tokens]
    if conditions:
        body = [relation.with_kind("("), *tokens, relation.with_kind(")")]
        tokens = [*join_formulas(conditions, "and"), relation.with_kind("implies"), *body]
    clauses = [token for item in _order_binders(binders) for token in (item[0].with_kind("for"), *item)]
    return Reading(tokens, clauses)


def _find_undeclared_index(binder: Sequence[Token], formula: Sequence[Token], names: NameTable) -> Token | None:
    """Returns the name of `binder` if nothing gives its sort but its use as a subscript of a sequence in `formula`."""
    name = get_bounded_name(binder)
    if name is None or names.is_declared(name) or any(token.kind in ("in", "=") for token in binder):
        return None
    return next(token for token in binder if token.text == name) if is_argument(name, formula, names, True) else None


def _get_index_sort(binder: Sequence[Token]) -> str:
    """Returns `int` if `binder` has a lower bound, which then says where the index starts, and else `nat`."""
    relations = [binder[index].kind for index in find_relations(binder)]
    return "int" if len(relations) == 2 or relations in ([">"], [">="]) else "nat"


def _order_binders(binders: Sequence[list[Token]]) -> list[list[Token]]:
    """Returns `binders` with each before those whose bounds mention its name, as far as there is such an order."""
    ordered: list[list[Token]] = []
    for binder in binders:
        name = get_bounded_name(binder)
        users = (index for index, other in enumerate(ordered) if name in get_words(other))
        is_independent = not any(get_bounded_name(other) in get_words(binder) for other in ordered)
        ordered.insert(next(users, len(ordered)) if is_independent else len(ordered), binder)
    return ordered


def apply_qualifiers(chain: Chain, names: NameTable, is_assumption: bool) -> list[Token]:
    """Returns `chain` under its qualifiers as one formula, which is an error if it has two readings."""
    treatments = [_get_treatments(qualifier, chain, names, is_assumption) for qualifier in chain.qualifiers]
    reading = _make_reading(
        chain.tokens, [(q, first) for q, (first, _) in zip(chain.qualifiers, treatments, strict=True)], names
    )
    tokens = [*reading.formula, *reading.binders]
    for qualifier, (first, second) in zip(chain.qualifiers, treatments, strict=True):
        if first is not second:
            tokens.append(make_error_token(qualifier.tokens[0], f"this is ambiguous: {_format_advice(qualifier)}"))
    return tokens


def _format_advice(qualifier: Qualifier) -> str:
    """Returns how to make the role of `qualifier` explicit."""
    return (
        f"the role or the scope of `{format_tokens(qualifier.tokens)}` is not clear; state it in an annotation,"
        " with `assume`, `suppose` or `for`"
    )


def make_statements(chain: Chain, names: NameTable, is_assumption: bool) -> Iterator[Statement]:
    """Yields the statements of `chain`: its definitions, its formula or links, and its reasons."""
    is_assumption = is_assumption and not chain.is_derived
    definitions = [q for q in chain.qualifiers if q.role is Role.WHERE and _defines_name(q.tokens, names, ("=", ":="))]
    for definition in reversed(definitions):
        yield Statement(Purpose.DEFINITION, Reading(definition.tokens))
    treated = [
        _TreatedQualifier(qualifier, *_get_treatments(qualifier, chain, names, is_assumption))
        for qualifier in chain.qualifiers
        if qualifier not in definitions
    ]
    tokens, elisions = _contract_elisions(chain.tokens)
    tokens, final_definition = _split_final_definition(tokens, names)
    if tokens:
        for statement in _make_links(replace(chain, tokens=tokens), treated, names, is_assumption):
            yield replace(statement, elisions=elisions, labels=chain.labels)
    if final_definition:
        yield Statement(Purpose.DEFINITION, Reading(final_definition), labels=chain.labels)
    yield from _make_reasons(chain, treated, names)


def _make_links(
    chain: Chain, treated: Sequence[_TreatedQualifier], names: NameTable, is_assumption: bool
) -> Iterator[Statement]:
    """Yields `chain` as one statement, or as one for each link if a condition or a second reading applies to them."""
    tokens, first = chain.tokens, _select_first_treatments(treated)
    second = [(item.qualifier, item.second) for item in treated]
    uncertain = [item.qualifier for item in treated if item.first is not item.second]
    condition_rows = {q.row for q, treatment in first if treatment is Treatment.CONDITION and not q.is_tentative}
    if len(condition_rows - {CONTEXT_ROW}) > 1 and chain.is_multiline:
        message = "several rows of this chain have a condition; write cases as `cases`, or as separate formulas"
        tokens = [make_error_token(tokens[0], message)]
    purpose = Purpose.CLAIM if chain.is_derived else Purpose.ANNOTATED
    if _defines_name(tokens, names, (":=", "def")):
        purpose = Purpose.DEFINITION
    is_certain = not (uncertain or chain.doubts or chain.token_doubts)
    is_plain = is_certain and all(treatment is Treatment.UNIVERSAL for _, treatment in first)
    is_whole = is_plain or is_assumption or purpose is Purpose.DEFINITION or _changes_direction(tokens)
    links = [tokens] if is_whole else split_links(tokens)
    for index, link in enumerate(links):
        own_tokens = link[find_relations(link)[0] :] if index else link  # a left side is that of the link before
        doubts = [*chain.doubts, *filter(None, (chain.token_doubts.get(token.offset) for token in own_tokens))]
        has_alternative = not doubts and 0 < len(uncertain) <= _MAX_UNCERTAIN_QUALIFIERS
        yield Statement(
            purpose,
            _make_reading(link, first, names),
            _make_reading(link, second, names) if has_alternative else None,
            next(iter([*doubts, *map(_format_advice, uncertain[:1])]), ""),
            is_partial=index + 1 < len(links),
        )


def _make_reasons(chain: Chain, treated: Sequence[_TreatedQualifier], names: NameTable) -> Iterator[Statement]:
    """Yields the reasons of `chain`, and as comments the formulas beside it that are not read."""
    reason_starts = {reason.tokens[0] for reason in chain.reasons}
    for qualifier, first, _ in treated:
        is_unread = qualifier.role is Role.ASIDE and first is Treatment.OMITTED and not qualifier.is_inherited
        if is_unread and qualifier.tokens[0] not in reason_starts:
            yield Statement(Purpose.COMMENT, Reading(qualifier.tokens))
    summation_indices, applied = get_summation_indices(chain.tokens), _select_first_treatments(treated)
    for reason in chain.reasons:
        is_about_summand = summation_indices & (get_words(reason.tokens) - get_summation_indices(reason.tokens))
        if not is_about_summand:
            purpose = Purpose.QUOTED_REASON if reason.is_quotation else Purpose.BARE_REASON
            yield Statement(purpose, _make_reading(reason.tokens, applied, names))
        elif not reason.is_quotation:
            yield Statement(Purpose.COMMENT, Reading(reason.tokens))


def _select_first_treatments(treated: Sequence[_TreatedQualifier]) -> list[tuple[Qualifier, Treatment]]:
    """Returns the qualifiers of `treated` that enter the first reading, each with its treatment."""
    return [(item.qualifier, item.first) for item in treated if item.first is not Treatment.OMITTED]


def _changes_direction(tokens: Sequence[Token]) -> bool:
    """Returns whether the chain `tokens` goes both up and down, which the parser of the language rejects."""
    return {"<", ">"} <= {tokens[index].kind[0] for index in find_relations(tokens)}


def _defines_name(tokens: Sequence[Token], names: NameTable, relations: Sequence[str]) -> bool:
    """Returns whether `tokens` starts with a new name and a relation whose text is one of `relations`."""
    indices = find_relations(tokens)
    if not indices or tokens[0].kind != "word" or tokens[indices[0]].text not in relations:
        return False
    left_side = tokens[: indices[0]]
    is_name = not any(
        left_side[index - 1].kind not in ("^", "_") for index in find_top_level(left_side, OPERATOR_KINDS)
    )
    is_term = names.is_function(tokens[0].text) and not any(token.kind == "*" for token in left_side)
    if not is_name or is_term or is_range(tokens):
        return False
    if tokens[indices[0]].text == "=" and names.is_declared(tokens[0].text):
        return False
    return not names.is_readable([*left_side, tokens[0].with_kind("="), *left_side])


def _split_final_definition(tokens: list[Token], names: NameTable) -> tuple[list[Token], list[Token]]:
    """Returns the chain `tokens` without a last link that names its value, and that link as a definition.

    `a <= b =: c` is `a <= b` and `c := b`. So is `a <= b := c`, if c is a new name.
    """
    bounds = [-1, *find_relations(tokens)]
    index, last_side = bounds[-1], tokens[bounds[-1] + 1 :]
    if index < 0 or not last_side:
        return tokens, []
    is_new_name = (
        last_side[0].kind == "word" and not names.is_word(last_side[0].text) and len(last_side) <= _MAX_NAME_TOKENS
    )
    is_reversed = len(bounds) > 2 and is_new_name and not any(token.kind in OPERATOR_KINDS for token in last_side)
    if tokens[index].kind != "=:" and not (is_reversed and tokens[index].text in (":=", "def")):
        return tokens, []
    definition = [*last_side, tokens[index].with_kind(":="), *tokens[bounds[-2] + 1 : index]]
    return tokens[:index] if len(bounds) > 2 else [], definition


def _contract_elisions(tokens: Sequence[Token]) -> tuple[list[Token], frozenset[int]]:
    """Returns `tokens` with each `<= ... <=` as its weaker relation, with the text `…`, and the offsets of those."""
    result: list[Token] = []
    offsets = set()
    for token in tokens:
        if (
            token.kind in RELATION_KINDS
            and len(result) > 1
            and result[-1].kind == "…"
            and result[-2].kind in RELATION_KINDS
        ):
            first = result[-2]
            if first.kind == "=" or token.kind in ("=", first.kind):
                del result[-2:]
                token = token.with_kind(first.kind if token.kind == "=" else token.kind, "…")
                offsets.add(token.offset)
        result.append(token)
    return result, frozenset(offsets)
