"""Decides whether a formula continues a chain of an earlier row, and which one."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.documents.displays.chains import CONSEQUENCE_ROLES, Chain, Connector
from checker.documents.displays.lexicon import Role
from checker.documents.displays.scanning import INFIX_KINDS, OPERATOR_KINDS, find_relations, has_relation
from checker.documents.displays.segments import Segment
from checker.syntax.errors import ReadError

_SINGLE_FORMULA_ENVIRONMENTS = ("multline", "dmath")
_ROW_ADVICE = "this row may continue the one before or start a new formula; end that row with a comma or an operator"


class Continuation(NamedTuple):
    """The chain that a formula continues, or None if it is a new one. `doubt` is set if the other is possible."""

    chain: Chain | None
    doubt: str = ""


def select_continued_chain(segment: Segment, candidates: Sequence[Chain], chains: Sequence[Chain]) -> Chain:
    """Returns the chain that `segment` continues: one of the `candidates` of the row before, or of all `chains`.

    Raises ReadError if the alignment does not tell.
    """
    if not has_relation(candidates[-1].tokens):
        return candidates[-1]
    for pool in (candidates, chains):
        if aligned := [chain for chain in pool if chain.anchors & segment.anchors]:
            return aligned[-1]
    anchored = [chain for chain in candidates if chain.anchors] or candidates
    if len(anchored) == 1 or anchored[-1].connector.role in CONSEQUENCE_ROLES | {Role.ARROW}:
        return anchored[-1]
    if anchored[0].is_multiline and not anchored[-1].anchors:
        return anchored[0]
    message = "this may continue any of the formulas of the row before; align it with one of them by `&`"
    raise ReadError(message, segment.tokens[0].location)


def classify_row_start(
    segment: Segment, chain: Chain, connector: Connector, environment: str, next_row_continues: bool
) -> Continuation:
    """Returns whether `segment`, which starts a row but not with a relation, continues `chain`.

    `connector` holds what ends the row before, and `next_row_continues` is whether a relation starts the next one.
    """
    first = segment.tokens[0].kind
    is_operator = first in OPERATOR_KINDS
    is_sign = first in ("-", "+", "±")
    is_further_column = segment.indent[0] > chain.indent[0]
    is_indented = segment.indent > chain.indent and segment.indent[1] > 0
    is_punctuated = connector.has_comma or connector.has_stop
    is_single_formula = environment.rstrip("*") in _SINGLE_FORMULA_ENVIRONMENTS
    if connector.role is not None:
        return Continuation(None)
    if not has_relation(chain.tokens):
        return Continuation(chain if is_operator or segment.indent > chain.indent or is_single_formula else None)
    if is_operator and not is_sign:
        return Continuation(chain)
    if is_punctuated and (segment.is_relation or next_row_continues):
        return Continuation(None)
    if not segment.is_relation:
        if is_operator and (first == "+" or is_further_column or is_indented or not next_row_continues):
            return Continuation(chain)
        if is_indented or is_single_formula or (is_further_column and not next_row_continues):
            return Continuation(chain)
        is_left_side = not is_further_column and (not is_operator or bool(chain.anchors))
        return Continuation(None, "" if is_left_side else _ROW_ADVICE)
    if segment.anchors & chain.anchors:  # `-a &\le b`: its left side stands where that of the chain does
        return Continuation(None)
    if is_operator and (first == "+" or is_further_column or is_indented or is_single_formula):
        return Continuation(chain)
    if is_operator:
        return Continuation(None, "" if _is_system(chain, segment) else _ROW_ADVICE)
    is_factor = first in ("(", "[") and (is_further_column or is_indented or is_single_formula)
    return Continuation(None, _ROW_ADVICE if is_factor else "")


def _is_system(chain: Chain, segment: Segment) -> bool:
    """Returns whether `chain` and `segment` are parallel: one relation each, the same, with a constant on its right."""
    formulas = (chain.tokens, segment.tokens)
    relations = [find_relations(tokens) for tokens in formulas]
    if any(len(indices) != 1 for indices in relations):
        return False
    right_sides = [tokens[indices[0] :] for tokens, indices in zip(formulas, relations, strict=True)]
    is_short = all(not any(t.kind in INFIX_KINDS for t in side[2:]) and len(side) < 5 for side in right_sides)
    return right_sides[0][0].kind == right_sides[1][0].kind and is_short
