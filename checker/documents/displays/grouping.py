"""Groups the chains of a display into statements, and gives each the qualifiers that reach it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import pairwise

from checker.documents.displays.chains import (
    CONSEQUENCE_ROLES,
    Chain,
    Connector,
    Placement,
    Qualifier,
    Reason,
)
from checker.documents.displays.lexicon import Role
from checker.documents.displays.names import NameTable
from checker.documents.displays.readings import apply_qualifiers, is_binder
from checker.documents.displays.scanning import (
    ARROW_KINDS,
    add_brackets,
    find_relations,
    format_tokens,
    get_words,
    has_relation,
    join_formulas,
    make_error_token,
)
from checker.documents.displays.shapes import (
    contract_elided_list,
    convert_to_condition,
    expand_list,
    get_bounded_name,
    is_argument,
    is_constraint,
    is_equation,
    is_range,
    is_trivial_bound,
)
from checker.syntax.lexer.tokens import Token

_CONDITION_ROLES = (Role.IF, Role.UNLESS, Role.OTHERWISE, Role.FOR, Role.ASIDE, Role.WHERE)
_EXCLUSIVE_RELATIONS = ({"<", ">"}, {"<", ">="}, {"<=", ">"}, {"=", "!="}, {"=", ">"}, {"=", "<"})
_MAX_SCOPE = 50  # chains on either side that a qualifier can reach


class _Reach(IntEnum):
    """How closely a chain is tied to one that has a qualifier."""

    OUTSIDE = 0  # it is on the side that the qualifier does not face
    SAME_DISPLAY = 1
    SAME_SENTENCE = 2
    ADJACENT = 3  # only commas, gaps and "and" lie between


def group_chains(chains: list[Chain], names: NameTable, is_assumption: bool) -> list[Chain]:
    """Returns one chain for each statement of a display. `is_assumption` is whether the display is assumed."""
    chains = _expand_lists(chains, is_assumption)
    chains = _attach_bare_qualifiers(chains, names, is_assumption)
    chains = _merge_implications(chains, names, is_assumption)
    chains = _merge_disjunctions(chains, names, is_assumption)
    chains = _merge_existentials(chains)
    _resolve_otherwise(chains)
    _propagate_qualifiers(chains, names, is_assumption)
    _mark_equivalences(chains, is_assumption)
    return chains


def _expand_lists(chains: Sequence[Chain], is_assumption: bool) -> list[Chain]:
    """Returns `chains` with a relation for each member of `a, b > 0`, and `s_1, \\dots, s_n > 0` as one chain."""
    runs: list[list[Chain]] = []
    for chain in chains:
        is_member = bool(runs) and not has_relation(runs[-1][-1].tokens) and not chain.connector.is_row_break
        if runs and (chain.connector.is_tight_comma or (is_member and chain.connector.role is Role.AND)):
            runs[-1].append(chain)
        else:
            runs.append([chain])
    for run in runs:
        if elided := contract_elided_list([chain.tokens for chain in run]):
            last = run.pop()
            last.tokens, last.connector = elided.formula, run[0].connector
            last.qualifiers += [*run[0].qualifiers, Qualifier(Role.FOR_ALL, elided.binder, last.first_row)]
            run[:] = [last]
        separate, listed = expand_list([chain.tokens for chain in run])
        for index, chain in enumerate(run):
            chain.tokens = separate[index]
            if listed and listed[index] != separate[index]:
                readings = f"`{format_tokens(separate[index])}` or `{format_tokens(listed[index])}`"
                chain.doubts.append(f"the list may mean {readings}; write `\\quad` between separate formulas")
                chain.tokens = separate[index] if is_assumption else listed[index]
    return [chain for run in runs for chain in run]


def _attach_bare_qualifiers(chains: Sequence[Chain], names: NameTable, is_assumption: bool) -> list[Chain]:
    """Returns `chains` without those that are a range, a condition or a reason of a formula before them."""
    kept: list[Chain] = []
    case_conditions = _find_case_conditions(chains)
    operands = {left for left, right in pairwise(chains) if right.connector.role in (Role.ARROW, Role.OR)}
    for chain in chains:
        connector = chain.connector
        row = [other for other in kept[-_MAX_SCOPE:] if other.first_row <= chain.first_row <= other.last_row]
        subjects = row or kept[-_MAX_SCOPE:]
        is_bare = connector.role is None and not connector.has_stop and not chain.is_multiline and bool(subjects)
        is_bare &= chain not in operands
        role = _get_bare_role(chain, subjects, names, is_assumption and not chain.is_derived) if is_bare else None
        if is_bare and chain in case_conditions and role in (None, Role.FORMULA, Role.REASON):
            role = Role.ASIDE
        if role is None or (not row and role is not Role.FOR_ALL):
            kept.append(chain)
            continue
        subject = subjects[-1]
        qualifier = Qualifier(role, chain.tokens, chain.first_row, Placement.AFTER if row else Placement.OWN_ROW)
        if role is Role.FORMULA:  # a formula of its own, which may also be a condition
            subject.qualifiers.append(replace(qualifier, role=Role.ASIDE, is_tentative=True, is_inherited=True))
            chain.doubts.append("it may be a condition of the formula before it; write `\\text{if}` before a condition")
            kept.append(chain)
            continue
        if role is Role.IF:
            subject.doubts.append(f"`{format_tokens(chain.tokens)}` may be a range or an assumption; write `\\forall`")
        if role is Role.REASON:
            subject.reasons.append(Reason(chain.tokens, False))
            qualifier = replace(qualifier, role=Role.ASIDE, is_tentative=True)
        subject.qualifiers += [qualifier, *chain.qualifiers]
        subject.reasons += chain.reasons
        subject.doubts += chain.doubts
    return kept


def _find_case_conditions(chains: Sequence[Chain]) -> set[Chain]:
    """Returns the conditions of a piecewise statement with no words.

    They end their rows, and exclude each other or are opposite bounds beside equations for one value.
    """
    by_subject, by_sides = defaultdict(list), defaultdict(list)
    for formula, bound in pairwise(chains):
        if has_relation(bound.tokens) and bound.first_row == formula.last_row and bound.connector.role is None:
            left, relation, right = _split_first_relation(bound)
            by_sides[left, right].append((relation, bound))
            if is_equation(formula.tokens) and not is_equation(bound.tokens) and not bound.anchors:
                by_subject[_split_first_relation(formula)[0], left].append((relation[0], bound))
    return {
        bound
        for cases in (*by_subject.values(), *by_sides.values())
        if any(pair <= {relation for relation, _ in cases} for pair in _EXCLUSIVE_RELATIONS)
        and len({bound.first_row for _, bound in cases}) > 1
        for _, bound in cases
    }


def _split_first_relation(chain: Chain) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
    """Returns the texts before the first relation of `chain`, the kind of that relation, and the texts after it."""
    texts, index = tuple(token.text for token in chain.tokens), find_relations(chain.tokens)[0]
    return texts[:index], chain.tokens[index].kind, texts[index + 1 :]


def _get_bare_role(chain: Chain, subjects: Sequence[Chain], names: NameTable, is_assumption: bool) -> Role | None:
    """Returns the role of `chain`, which follows `subjects` with no word between; None for a formula of its own."""
    tokens, connector, subject = chain.tokens, chain.connector, subjects[-1]
    name = get_bounded_name(tokens) or ""
    if any(_is_defined(name, other.tokens) for other in subjects) and not names.is_declared(name):
        return None
    is_mentioned = is_constraint(tokens) and any(name in get_words(other.tokens) for other in subjects)
    is_index = names.is_index(name) and any(is_argument(name, other.tokens, names) for other in subjects)
    if is_range(tokens) and (is_mentioned or names.is_index(name) or not names.is_declared(name)):
        return Role.FOR_ALL
    if is_mentioned and (not names.is_declared(name) or is_trivial_bound(tokens, names)):
        return Role.FOR_ALL
    if is_mentioned and is_index:
        is_generic = not names.is_constrained(name)
        if is_generic and (not is_assumption or connector.is_wide or connector.is_row_break):
            return Role.FOR_ALL
        if is_assumption:
            return Role.IF
    if chain.anchors or not has_relation(tokens):
        return None
    if is_assumption:
        is_case = connector.is_column and is_constraint(tokens) and (is_mentioned or is_equation(subject.tokens))
        return Role.ASIDE if is_case else None
    continues = subject.last_row > chain.last_row
    if subject.is_multiline and not chain.qualifiers and (continues or (connector.is_wide and not connector.has_comma)):
        return Role.REASON
    is_case = connector.is_column and is_constraint(tokens)
    return Role.FORMULA if is_mentioned or is_case else None


def _is_defined(name: str, tokens: Sequence[Token]) -> bool:
    """Returns whether the chain `tokens` may define `name`, at its start or its end."""
    relations = find_relations(tokens)
    if not relations:
        return False
    starts_equation = tokens[0].text == name and tokens[relations[0]].kind in ("=", ":=")
    is_last = [token.text for token in tokens[relations[-1] + 1 :]] == [name]
    return starts_equation or (is_last and tokens[relations[-1]].text in ("=:", ":=", "def"))


def _merge_chains(members: Sequence[Chain], kinds: Sequence[str], names: NameTable, is_assumption: bool) -> Chain:
    """Returns one chain for `members`, joined by the connectives `kinds`.

    A qualifier before the first member or after the last governs the whole, unless it binds a name of that member only.
    """
    merged = replace(members[0], tokens=[], qualifiers=[], reasons=[], doubts=[], labels={})
    merged.last_row = members[-1].last_row
    for index, member in enumerate(members):
        other_words = {word for other in members if other is not member for word in get_words(other.tokens)}
        local = []
        for qualifier in member.qualifiers:
            at_end = member is (members[0] if qualifier.placement is Placement.BEFORE else members[-1])
            is_private = is_binder(qualifier, member, names) and get_bounded_name(qualifier.tokens) not in other_words
            if at_end and is_private and not index and ARROW_KINDS.intersection(kinds):
                message = "this is ambiguous: the quantifier may govern the arrow or only its left side; use brackets"
                merged.tokens.append(make_error_token(qualifier.tokens[0], message))
            if at_end and not is_private:
                merged.qualifiers.append(qualifier)
            elif not qualifier.is_tentative:
                local.append(qualifier)
        tokens = member.tokens
        if local:
            tokens = add_brackets(apply_qualifiers(replace(member, qualifiers=local), names, is_assumption))
        if index:
            merged.tokens.append((member.connector.token or tokens[0]).with_kind(kinds[index - 1]))
        merged.tokens += tokens
        merged.labels |= member.labels
        merged.token_doubts = merged.token_doubts | member.token_doubts
        merged.reasons += member.reasons
    return merged


def _is_listed(connector: Connector) -> bool:
    """Returns whether `connector` is a comma, "and" or "or" within one row."""
    is_word = connector.role in (Role.AND, Role.OR)
    return (is_word or (connector.has_comma and connector.role is None)) and not connector.has_stop


def _merge_implications(chains: Sequence[Chain], names: NameTable, is_assumption: bool) -> list[Chain]:
    """Returns `chains` with the formulas around each arrow as one chain.

    A list beside an arrow is its antecedent or consequent, unless a gap or a row break sets an item apart.
    """
    sentences: list[list[Chain]] = []
    for chain in chains:
        connector = chain.connector
        is_beside = connector.role is None and not (connector.has_stop or connector.is_row_break or chain.anchors)
        is_joined = _is_listed(connector) and (connector.role is not None or not connector.is_row_break)
        if sentences and (connector.role is Role.ARROW or is_beside or is_joined):
            sentences[-1].append(chain)
        else:
            sentences.append([chain])
    for sentence, following in pairwise(sentences):
        arrow, item = sentence[-1].connector, following[0]
        is_open = item.connector.role is None and item.connector.has_comma and len(following) == 1
        if arrow.role is Role.ARROW and arrow.is_row_break and is_open:
            _add_scope_doubt(item, item, is_assumption)
    result = []
    for sentence in sentences:
        arrows = [index for index, chain in enumerate(sentence) if chain.connector.role is Role.ARROW and index]
        if not arrows:
            result += sentence
            continue
        cuts = [0]
        for index, chain in enumerate(sentence[1:], 1):
            if index in arrows:
                continue
            arrow = sentence[min(arrows, key=lambda other: abs(other - index))].connector
            is_between = arrows[0] < index < arrows[-1]
            is_apart = chain.connector.is_wide and chain.connector.role is None and not arrow.is_wide
            if is_between or is_apart:
                cuts.append(index)
                is_certain = is_between and len(sentence) == 2 * len(arrows)
                for member in () if is_certain else sentence:
                    _add_scope_doubt(member, chain, is_assumption)
        for start, end in pairwise([*cuts, len(sentence)]):
            members = sentence[start:end]
            kinds = [_get_connective_kind(member.connector) for member in members[1:]]
            merged = _merge_chains(members, kinds, names, is_assumption) if kinds else members[0]
            merged.doubts = [doubt for member in members for doubt in member.doubts if "condition of" not in doubt]
            result.append(merged)
    return result


def _add_scope_doubt(chain: Chain, item: Chain, is_assumption: bool) -> None:
    """Records on `chain` that the list item `item` may or may not be under an arrow."""
    advice = "the arrow may govern the whole list or one formula; put a list in brackets, with `\\land`"
    if is_assumption and chain is item:
        chain.tokens.append(make_error_token(chain.tokens[0], f"this assumption is ambiguous: {advice}"))
    chain.doubts.append(advice)


def _get_connective_kind(connector: Connector) -> str:
    if connector.role is Role.ARROW and connector.token:
        return connector.token.kind
    return "or" if connector.role is Role.OR else "and"


def _merge_disjunctions(chains: Sequence[Chain], names: NameTable, is_assumption: bool) -> list[Chain]:
    """Returns `chains` with the formulas around each "or" as one chain.

    After a comma or a row break, "or" may introduce a restatement, so a claim must then hold on both sides.
    """
    result: list[Chain] = []
    is_disjunction = False  # whether the last result is one
    for index, chain in enumerate(chains):
        connector = chain.connector
        if connector.role is not Role.OR or not result:
            if is_disjunction and connector.role is Role.AND and not connector.has_comma:
                result[-1] = _merge_chains([result[-1], chain], ["and"], names, is_assumption)
                continue
            result.append(chain)
            is_disjunction = False
            continue
        start = len(result) - 1
        while start and _is_listed(result[start].connector) and not result[start].connector.is_row_break:
            start -= 1
        members = [*result[start:], chain]
        is_assumed = is_assumption and not chain.is_derived
        is_alternative = is_assumed or members[0].connector.is_either or _have_same_subject(chains[index - 1], chain)
        if (connector.has_comma or connector.is_row_break) and not is_alternative:
            for member in members:
                member.doubts.append("`or` may join alternatives or restate a formula; write `\\lor` for alternatives")
            result.append(chain)
            continue
        kinds = ["and" if member.connector.role is Role.AND else "or" for member in members[1:]]
        merged = _merge_chains(members, kinds, names, is_assumption)
        merged.doubts = [doubt for member in members for doubt in member.doubts if "condition of" not in doubt]
        if any(member.connector.role is None for member in members[1:]) and not connector.has_comma:
            message = "this is ambiguous: the comma before `or` may mean `and` or `or`; write `\\land` or `\\lor`"
            merged.tokens.append(make_error_token(chain.tokens[0], message))
        outer = [members[0].connector] if start else []
        outer += [following.connector for following in chains[index + 1 : index + 2]]
        if any(other.role is None and other.separation <= connector.separation for other in outer):
            advice = "`or` may join two formulas or two lists; put each list in brackets, with `\\land`"
            merged.doubts.append(advice)
            if is_assumed:
                merged.tokens.append(make_error_token(chain.tokens[0], f"this assumption is ambiguous: {advice}"))
        result[start:] = [merged]
        is_disjunction = True
    return result


def _have_same_subject(first: Chain, second: Chain) -> bool:
    """Returns whether both chains bound one name by a constant, which no restatement does."""
    return all(get_bounded_name(c.tokens) and len(get_words(c.tokens)) == 1 for c in (first, second))


def _merge_existentials(chains: Sequence[Chain]) -> list[Chain]:
    """Returns `chains` with those that one "for some" governs as one chain."""
    result: list[Chain] = []
    for chain in chains:
        while result and (_is_listed(chain.connector) or chain.connector.is_wide) and _share_witness(result[-1], chain):
            previous = result.pop()
            previous.tokens = join_formulas([previous.tokens, chain.tokens], "and")
            previous.qualifiers += chain.qualifiers
            previous.doubts += chain.doubts
            previous.last_row = chain.last_row
            chain = previous
        result.append(chain)
    return result


def _share_witness(first: Chain, second: Chain) -> bool:
    """Returns whether one of the chains mentions a name that "for some" binds in the other."""
    return any(
        qualifier.role is Role.FOR_SOME and get_bounded_name(qualifier.tokens) in get_words(other.tokens)
        for owner, other in ((first, second), (second, first))
        for qualifier in owner.qualifiers
    )


def _resolve_otherwise(chains: Sequence[Chain]) -> None:
    """Replaces each "otherwise" by the negation of the conditions before it."""
    cases: list[list[Token]] = []
    for chain in chains:
        conditions = [q for q in chain.qualifiers if q.role in (Role.IF, Role.FOR, Role.ASIDE) and len(q.tokens) > 1]
        for index, qualifier in enumerate(chain.qualifiers):
            if qualifier.role is Role.OTHERWISE and cases and not conditions:
                chain.qualifiers[index] = replace(qualifier, role=Role.UNLESS, tokens=join_formulas(cases, "or"))
                cases = []
            elif qualifier.role is Role.OTHERWISE:
                chain.tokens.append(make_error_token(qualifier.tokens[0], "no case with a condition precedes this one"))
                chain.qualifiers = []
                break
        if conditions:
            cases.append(join_formulas([convert_to_condition(qualifier.tokens) for qualifier in conditions], "and"))


def _propagate_qualifiers(chains: Sequence[Chain], names: NameTable, is_assumption: bool) -> None:
    """Adds to each chain the qualifiers of the others that govern it, or may."""
    own = {chain: list(chain.qualifiers) for chain in chains}
    conditional = {
        chain
        for chain in chains
        if any(q.role in _CONDITION_ROLES and not is_binder(q, chain, names) for q in chain.qualifiers)
    }
    for index, owner in enumerate(chains):
        for qualifier in own[owner]:
            binds = is_binder(qualifier, owner, names)
            for chain, reach in _iter_neighbours(chains, index, qualifier.placement):
                if binds:
                    _inherit_binder(chain, qualifier, own[owner], reach, names)
                elif chain not in conditional:
                    _inherit_condition(chain, qualifier, reach, is_assumption, names)


def _iter_neighbours(chains: Sequence[Chain], index: int, placement: Placement) -> Iterator[tuple[Chain, _Reach]]:
    """Yields the chains around that at `index`, each with how a qualifier of `placement` on that chain reaches it."""
    for step in (-1, 1):
        reach = _Reach.ADJACENT if (placement is Placement.BEFORE) == (step > 0) else _Reach.OUTSIDE
        for other in range(index + step, min(max(index + step * _MAX_SCOPE, -1), len(chains)), step):
            connector = chains[max(other, other - step)].connector
            if connector.has_stop or (step < 0 and connector.role in CONSEQUENCE_ROLES):
                reach = min(reach, _Reach.SAME_DISPLAY)
            elif connector.is_row_break and connector.role is not Role.AND and placement is not Placement.OWN_ROW:
                reach = min(reach, _Reach.SAME_SENTENCE)
            yield chains[other], reach


def _inherit_binder(
    chain: Chain, binder: Qualifier, siblings: Sequence[Qualifier], reach: _Reach, names: NameTable
) -> None:
    """Adds `binder`, which stands with `siblings` on another chain, to `chain` if that has its name free."""
    name = get_bounded_name(binder.tokens) or ""
    if any(get_bounded_name(q.tokens) == name and is_binder(q, chain, names) for q in chain.qualifiers):
        return
    bounds = [q.tokens for q in siblings if get_bounded_name(q.tokens) in get_words(chain.tokens)]
    if binder.role is Role.FOR_SOME or not any(name in get_words(tokens) for tokens in (chain.tokens, *bounds)):
        return
    is_generic = reach > _Reach.OUTSIDE and not names.is_constrained(name)
    is_certain = not names.is_declared(name) or reach is _Reach.ADJACENT or is_generic
    role = Role.FOR if binder.role is Role.FOR and is_certain else Role.FOR_ALL
    chain.qualifiers.append(replace(binder, role=role, is_tentative=binder.is_tentative or not is_certain))


def _inherit_condition(
    chain: Chain, condition: Qualifier, reach: _Reach, is_assumption: bool, names: NameTable
) -> None:
    """Adds `condition`, which stands on another chain, to `chain` if it may govern that too."""
    defines = condition.role is Role.WHERE and not names.is_declared(condition.tokens[0].text)
    if condition.tokens is chain.tokens or (defines and is_equation(condition.tokens)):
        return
    is_certain = reach is _Reach.ADJACENT and condition.placement is Placement.BEFORE and not condition.is_tentative
    if reach >= _Reach.SAME_SENTENCE or not is_assumption or chain.is_derived:
        chain.qualifiers.append(replace(condition, is_tentative=not is_certain, is_inherited=True))


def _mark_equivalences(chains: Sequence[Chain], is_assumption: bool) -> None:
    """Records that formulas which are joined by "equivalently" or `\\iff` may be claimed only to be equivalent."""
    for previous, chain in pairwise(chains):
        if chain.connector.role is not Role.EQUIVALENTLY:
            continue
        arrow = chain.connector.token
        if (
            arrow
            and arrow.kind != "prose"
            and (previous is chains[0] or previous.connector.role not in CONSEQUENCE_ROLES)
        ):
            advice = "an arrow that starts a row states both rows; for only the equivalence, write them in one row"
            previous.doubts.append(advice)
            if is_assumption and not previous.is_derived:
                previous.tokens = [*previous.tokens, make_error_token(arrow, f"this assumption is ambiguous: {advice}")]
        chain.qualifiers.append(Qualifier(Role.IF, previous.tokens, chain.first_row, is_tentative=True))
