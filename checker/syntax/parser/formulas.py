"""Parses relations, chains, connectives and quantifiers: the top of the expression grammar."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, override

from checker.kernel.sorts import BOOL, INT, MATRIX, REAL, SCALARS, is_matrix, is_subsort
from checker.kernel.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    join_terms,
    make_op,
    make_symbol,
    quantify_symbols,
    substitute_symbols,
)
from checker.logic.destructors import match_application
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import RELATION_OPERATORS, SET_OPERATOR_KINDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra, ellipsis
from checker.syntax.parser.algebra import RowVector, Value, coerce_to_sort, describe_value, has_root_operator
from checker.syntax.parser.applications import apply_entry, instantiate_definition
from checker.syntax.parser.arithmetic import MAX_EXPRESSION_DEPTH
from checker.syntax.parser.big_operators import make_extremum_key
from checker.syntax.parser.binders import Binder, quantify_binders
from checker.syntax.parser.cursor import GIVEN
from checker.syntax.parser.functions import FunctionParser
from checker.syntax.parser.notions.derivatives import PARTIAL_SIGNS
from checker.syntax.scope import NAT_SORT, DeclaredSort, Scope
from checker.theories.finite_sets import make_inclusion, make_set_equality
from checker.theories.names import strip_suffix
from checker.theories.probability import has_almost_sure

MATRIX_ORDER_KINDS = ("⪯", "⪰", "≺", "≻")
_INCLUSION_KINDS = ("⊆", "⊇", "⊂")
RELATION_KINDS = frozenset([*RELATION_OPERATORS, *MATRIX_ORDER_KINDS, *_INCLUSION_KINDS, "in", "notin"])
_ARROW_KINDS = ("implies", "iff", "⟸")


class Chain(NamedTuple):
    """The links of `tokens[start:end]`, each with the position of its relation or arrow."""

    start: int
    end: int
    links: list[tuple[int, Term]]


class FormulaParser(FunctionParser):
    def __init__(self, tokens: Sequence[Token], scope: Scope) -> None:
        super().__init__(tokens, scope)
        self.is_assumption = False  # whether the statement is a hypothesis, in which an elided chain relates each pair
        self.last_chain = Chain(0, 0, [])
        self.extremum_equations: dict[Term, tuple[Term, Term]] = {}  # the key and value that each `v = min ...` names

    @override
    def parse_formula(self) -> Value:
        # A comma ends the formula, unless it is among the binders of a leading quantifier.
        end_kinds = ("for", GIVEN) if self.kind in ("forall", "exists") else ("for", GIVEN, ",")
        clause = self.find_token(self.position, *end_kinds)
        if clause is None or self.tokens[clause].kind != "for":
            return self._parse_arrows()
        start, outer_scope = self.position, self.scope
        binders = self.parse_trailing_binders(start, clause)
        end, self.position = self.position, start
        body = self.parse_proposition(self._parse_arrows, "the formula before `for`")
        self.expect_token("for")
        self.position, self.scope = end, outer_scope
        return self._quantify_formula("forall", binders, body)

    def _quantify_formula(self, quantifier: str, binders: list[Binder], body: Term) -> Term:
        """Return `body` under `quantifier` for the `binders`, whose ranges are then outside any outcome in `body`."""
        formula = quantify_binders(quantifier, binders, body)
        if has_almost_sure(body):
            self.nonrandom_symbols |= formula.symbols
        return formula

    def parse_trailing_binders(self, start: int, clause: int) -> list[Binder]:
        """Return the binders after the `for` at the position `clause`, which govern the formula from `start`."""
        self.position = clause + 1
        binders = self.parse_binders()
        if self.tokens[clause].is_tex and (split := self._find_narrower_scope(start, clause, binders)):
            head, tail = self.get_written_text(start, split), self.get_written_text(split, clause)
            quantifier = self.get_written_text(clause, self.position)
            readings = f"({head} {tail}) {quantifier}", f"{head} ({tail} {quantifier})"
            raise make_ambiguity_error(*readings, self.tokens[clause].location)
        return binders

    def _find_narrower_scope(self, start: int, clause: int, binders: list[Binder]) -> int | None:
        """Return a position between `start` and `clause` from which the trailing `binders` may apply instead, or None.

        That changes the meaning after `exists`, and after an equivalence whose left side does not use them.
        """
        names = {strip_suffix(binder.entry.term.name) for binder in binders}
        for index in self.iterate_level(start):
            kind = self.tokens[index].kind
            if index >= clause:
                break
            if kind == "exists":
                return (self.find_token(index, ":", ",", ".") or index) + 1
            if kind in ("iff", "⟸") and names.isdisjoint(token.text for token in self.tokens[start:index]):
                return index + 1
        return None

    def parse_proposition(self, parse_value: Callable[[], Value], role: str) -> Term:
        """Return the result of `parse_value`, which must be a formula. An error calls it `role`."""
        token = self.token
        return coerce_to_sort(parse_value(), BOOL, role, token)

    def require_nonrandom(self, value: Value, token: Token) -> Term:
        """Return `value` as a formula on which the connective `token` may split cases: no random relation."""
        formula = coerce_to_sort(value, BOOL, f"the operand of `{token.raw}`", token)
        if has_almost_sure(formula):
            raise ReadError(
                f"a relation between random values holds at every outcome, so it cannot be under `{token.raw}`",
                token.location,
            )
        if not self.is_in_condition and token.kind != "if":
            self.nonrandom_symbols |= formula.symbols
        return formula

    @override
    def parse_condition(self) -> Term:
        token = self.previous_token
        return self.parse_pointwise(lambda: self.require_nonrandom(self._parse_arrows(), token))

    def _parse_arrows(self) -> Value:
        """Return the formulas here, joined by `implies` and `iff`.

        `implies` groups to the right, but arrows form a chain in a document, or when each starts a line.
        """
        start = self.position
        values, arrow_positions = [self._parse_disjunction()], []
        while self.kind in _ARROW_KINDS or self.kind == "->" and values[-1].sort == BOOL:
            if self.kind == "->":
                self.tokens[self.position] = self.token.with_kind("implies")
            arrow_positions.append(self.position)
            self.position += 1
            values.append(self._parse_disjunction())
        if not arrow_positions:
            return values[0]
        arrows = [self.tokens[index] for index in arrow_positions]
        sides = [self.require_nonrandom(*pair) for pair in zip(values[:-1], [arrows[0], *arrows], strict=False)]
        # A document's condition on fixed values means the same inside and outside "almost surely".
        if len(arrows) == 1 and arrows[0].is_tex and arrows[0].kind == "implies" and values[-1].sort == BOOL:
            sides.append(algebra.get_term(values[-1]))
            self.nonrandom_symbols |= set() if self.is_in_condition else sides[-1].symbols
        else:
            sides.append(self.require_nonrandom(values[-1], arrows[-1]))
        is_chain = any(arrow.kind == "⟸" for arrow in arrows) or all(map(self._is_chain_arrow, arrow_positions))
        if not is_chain:
            for index in reversed(range(len(arrows))):
                if arrows[index].kind == "implies":
                    sides[index : index + 2] = [make_op("implies", sides[index], sides[index + 1])]
                    del arrow_positions[index]
        links = [
            (arrow_position, _make_arrow(self.tokens[arrow_position].kind, sides[index], sides[index + 1]))
            for index, arrow_position in enumerate(arrow_positions)
        ]
        if len(links) > 1 or is_chain:
            self.last_chain = Chain(start, self.position, links)
        return join_terms("and", [link for _, link in links], sides[0])

    def _is_chain_arrow(self, arrow_position: int) -> bool:
        """Return whether the arrow at `arrow_position` is in a document, or starts a line."""
        arrow = self.tokens[arrow_position]
        return arrow.is_tex or arrow.location.line > self.tokens[arrow_position - 1].location.line

    def _parse_disjunction(self) -> Value:
        """Return the operands here, joined by `or`."""
        values, token = [self._parse_conjunction()], self.token
        while self.accept_token("or"):
            values.append(self._parse_conjunction())
        if len(values) == 1:
            return values[0]
        return make_op("or", *(self.require_nonrandom(value, token) for value in values))

    def _parse_conjunction(self) -> Value:
        """Return the operands here, joined by `and`."""
        values, token = [self._parse_prefixed_formula()], self.token
        while self.accept_token("and"):
            values.append(self._parse_prefixed_formula())
        if len(values) == 1:
            return values[0]
        return make_op("and", *(coerce_to_sort(value, BOOL, f"each side of `{token.raw}`", token) for value in values))

    def _parse_prefixed_formula(self) -> Value:
        """Return the relation here, under any `not`, `forall` and `exists` before it."""
        token = self.token
        if not self.accept_token("not", "forall", "exists"):
            return self._parse_relations()
        self.nesting_depth += 1
        if self.nesting_depth > MAX_EXPRESSION_DEPTH:
            raise FatalReadError(f"a formula is nested more than {MAX_EXPRESSION_DEPTH} deep", token.location)
        if token.kind == "not":
            formula = make_op("not", self.require_nonrandom(self._parse_prefixed_formula(), token))
        else:
            formula = self._parse_quantified_formula(token)
        self.nesting_depth -= 1
        return formula

    def _parse_quantified_formula(self, quantifier: Token) -> Term:
        """Return the formula that the `quantifier` just consumed forms with the binders and the body here."""
        outer_scope = self.scope
        binders = self.parse_binders(is_prefix=True)
        if not self.accept_token(":", ",", ".") and self.kind not in ("forall", "exists"):
            raise self.make_unexpected_error("`:` and a formula")
        body = self.parse_proposition(self._parse_arrows, f"the body of `{quantifier.raw}`")
        self.scope = outer_scope
        if quantifier.kind == "exists":
            self.nonrandom_symbols |= body.symbols
            indices = [binder for binder in binders if binder.entry.declared_sort.is_index]
            if has_almost_sure(body) and any(binder.guard.op not in ("true", "le") for binder in indices):
                raise FatalReadError(
                    "this is ambiguous: the index may be fixed, or depend on the outcome; write `obtain` for a fixed "
                    "one, or `P(exists ...) = 1`",
                    quantifier.location,
                )
        return self._quantify_formula(quantifier.kind, binders, body)

    def _parse_relations(self) -> Value:
        """Return the conjunction of the links of the chain here, or the expression here if no relation follows it."""
        start = self.position
        sides = [self.parse_side()]
        links: list[tuple[int, Term]] = []
        relations_by_direction: dict[str, Token] = {}
        while self.kind in RELATION_KINDS:
            relation_position, relation = self.position, self.take_token()
            if final_link := self._parse_final_link(sides[-1], relation):
                links.append((relation_position, self.quantify_outcomes(final_link)))
                break
            sides.append(self.parse_set_expression() if algebra.is_finite_set(sides[-1]) else self.parse_side())
            links.append((relation_position, self.quantify_outcomes(self._make_link(sides, relation))))
            relations_by_direction[relation.kind[0]] = relation
            if "<" in relations_by_direction and ">" in relations_by_direction:
                less, greater = relations_by_direction["<"].raw, relations_by_direction[">"].raw
                raise ReadError(
                    f"a chain with both `{less}` and `{greater}` proves nothing; split it into two steps",
                    relation.location,
                )
        if not links:
            return sides[0]
        self.last_chain = Chain(start, self.position, links)
        return join_terms("and", [link for _, link in links], TRUE)

    def _parse_final_link(self, left: Value, relation: Token) -> Term | None:
        """Return the link of `left` by `relation` to a right side that is no value and so ends the chain, or None."""
        if relation.kind in ("in", "=", ":=") and (extremum := self._parse_extremum(left, relation)):
            return extremum
        if relation.kind == "in":
            return self._parse_membership(left, relation)
        if relation.kind == "notin":
            return make_op("not", self._parse_membership(left, relation))
        if relation.kind == "=" and self.kind == "±":
            return make_op("or", *(_make_comparison(left, relation, right) for right in self._parse_plus_minus()))
        return None

    def _make_link(self, sides: list[Value], relation: Token) -> Term:
        """Return the link by `relation` between the last two of a chain's `sides` so far."""
        left, right = sides[-2:]
        is_elided = relation.text == "…"
        if relation.kind in _INCLUSION_KINDS or algebra.is_finite_set(left):
            return _compare_sets(left, relation, right)
        if relation.kind in MATRIX_ORDER_KINDS:
            if is_elided and self.is_assumption:
                raise ReadError("an assumed chain of matrices needs an index and its range", relation.location)
            return self._make_matrix_order(left, relation, right)
        link = _make_comparison(left, relation, right)
        _check_relation_sign(left, relation, right, is_mid_chain=len(sides) > 2 and self.kind in RELATION_KINDS)
        if not is_elided:
            return link
        # A claim `a <= ... <= b` is about its ends. A hypothesis, also one before an arrow, relates each pair.
        assumptions = self.scope.get_assumptions()
        if self.is_assumption or any(token.kind in (*_ARROW_KINDS, "->", "not") for token in self.tokens):
            previous = algebra.get_term(sides[-3]) if len(sides) > 2 else None
            return ellipsis.relate_consecutive_terms(link, previous, assumptions, relation)
        return ellipsis.relate_ends(link, assumptions)

    def _make_matrix_order(self, left: Value, relation: Token, right: Value) -> Term:
        """Return `left ⪰ right`, `left ≻ right` or a converse, as the library's `psd` or `pd`, even if shadowed."""
        smaller, larger = (left, right) if relation.kind in ("⪯", "≺") else (right, left)
        if not is_matrix(smaller.sort) and not is_matrix(larger.sort):
            smaller, larger = (
                coerce_to_sort(side, MATRIX, f"each side of `{relation.raw}`", relation) for side in (smaller, larger)
            )
        subtrahend, minuend = algebra.coerce_to_common_sort([smaller, larger], [relation, relation])
        difference = minuend if smaller is ZERO else minuend - subtrahend
        arguments = [algebra.coerce_to_square(difference, f"each side of `{relation.raw}`", relation)]
        definition = self.scope.list_entries("psd" if relation.kind in ("⪯", "⪰") else "pd")[-1]
        return apply_entry(instantiate_definition(definition, arguments, self.scope), arguments, relation)

    def _parse_extremum(self, left: Value, relation: Token) -> Term | None:
        """Return the formula for `left = argmin ...` or `left = min ...` over reals or vectors, or None for other text.

        The first says that `left` is a minimiser, and the second that it is the least value. `max` is alike.
        """
        start, outer_scope = self.position, self.scope
        name = self._parse_extremum_name()
        is_point = name in ("argmin", "argmax")
        scripts = self.parse_scripts() if is_point or name in ("min", "max") and relation.kind != "in" else []
        if len(scripts) != 1 or not (is_point or self._is_last_side() and self.is_continuous_binder(scripts[0])):
            self.position = start
            return None
        default_sort = DeclaredSort(left.sort) if is_point and isinstance(left.sort, str) else None
        binders = self.parse_script_content(scripts[0], lambda: self.parse_binders(default_sort=default_sort))
        body = coerce_to_sort(self.parse_expression(), REAL, f"the body of `{name}`", relation)
        self.scope = outer_scope
        if len(binders) > 1:
            raise ReadError(f"`{name}` is over one name", relation.location)
        [binder] = binders
        role = f"the left side of this `{name}`"
        if is_point:
            variable = binder.entry.term
            point = {variable: coerce_to_sort(left, variable.sort, role, relation)}
            value, attainment = substitute_symbols(body, point), substitute_symbols(binder.guard, point)
        else:
            value = coerce_to_sort(left, REAL, role, relation)
            attainment = quantify_binders("exists", binders, make_op("eq", value, body))
        optimality = quantify_binders("forall", binders, make_op("le" if name.endswith("min") else "ge", value, body))
        formula = optimality if attainment is TRUE else make_op("and", attainment, optimality)
        self.extremum_equations[formula] = (make_extremum_key(name.removeprefix("arg"), binder, body), value)
        return formula

    def _parse_extremum_name(self) -> str:
        """Return the command or undeclared word here, with `\\arg\\min` as one word, or "" at another token."""
        if self.kind not in ("word", "command") or self.scope.get(self.token.text):
            return ""
        name = self.take_token().text
        return name + self.take_token().text if name == "arg" else name

    def _is_last_side(self) -> bool:
        return self.find_token(self.position, *RELATION_KINDS) is None

    def _parse_membership(self, element: Value, relation: Token) -> Term:
        """Return the formula that `element` is in the finite set, the subdifferential or the domain here."""
        if self._is_value_list():
            members = self.parse_enclosed(self._parse_set_members)
            return join_terms(
                "or", [_make_comparison(element, relation.with_kind("="), member) for member in members], FALSE
            )
        if self.token.raw in PARTIAL_SIGNS:
            return self._parse_subdifferential(algebra.coerce_to_vector(element, "a subgradient", relation), relation)
        domain = self.parse_domain()
        sort = domain.element_sort.kernel_sort
        if domain.region and sort == INT and element.sort != INT:
            raise ReadError(
                f"a member of a finite set must be an int, not {describe_value(element)}", relation.location
            )
        term = coerce_to_sort(
            element, REAL if sort in SCALARS else sort, f"the left side of `{relation.raw}`", relation
        )
        constraints = [make_op("le", 0, term)] if domain.element_sort == NAT_SORT else domain.make_constraints(term)
        if sort == INT and not is_subsort(term.sort, INT):
            constraints.insert(0, make_op("eq", make_op("floor", term), term))
        return join_terms("and", constraints, TRUE)

    def _is_value_list(self) -> bool:
        """Return whether braces open here that list values, which need not be integers, and no set operator follows."""
        if self.kind not in ("{", r"\{") or self.tokens[self.get_group_end(self.position)].kind in SET_OPERATOR_KINDS:
            return False
        start = self.position + 1
        is_empty = self.get_group_end(self.position) == start + 1
        return not is_empty and self.find_token(start, "…", "..", ":", *RELATION_KINDS) is None

    def _parse_set_members(self) -> list[Value]:
        return self._parse_plus_minus() if self.kind == "±" else self.parse_value_list()

    def _parse_plus_minus(self) -> list[Value]:
        """Return the two values of the `±a` here."""
        sign = self.take_token()
        magnitude = self.parse_product()
        return [magnitude, algebra.negate_value(magnitude, sign)]

    def _parse_subdifferential(self, slope: Term, relation: Token) -> Term:
        """Return the formula `slope ∈ ∂f(x)` for the `∂f(x)` here: f(y) >= f(x) + <slope, y - x> for every y."""
        self.position += 1
        value = algebra.get_term(self.parse_factor())
        application = match_application(value)
        points = [argument for argument in application.arguments if argument.sort == slope.sort] if application else []
        if not application or len(points) != 1 or value.sort != REAL or self.kind in ("+", "-"):
            raise ReadError("a subdifferential is read only as in `g \\in \\partial f(x)`", relation.location)
        point, other_point = points[0], make_symbol("#point", slope.sort)
        other_arguments = (other_point if argument is point else argument for argument in application.arguments)
        lower_bound = value + make_op("inner", slope, other_point - point)
        return quantify_symbols(
            "forall", [other_point], make_op("ge", application.function(*other_arguments), lower_bound)
        )


def _make_arrow(kind: str, left: Term, right: Term) -> Term:
    return make_op("implies", right, left) if kind == "⟸" else make_op(kind, left, right)


def _compare_sets(left: Value, relation: Token, right: Value) -> Term:
    """Return the equation or the inclusion between the finite sets `left` and `right` by `relation`."""
    sets = [algebra.coerce_to_finite_set(side, f"each side of `{relation.raw}`", relation) for side in (left, right)]
    match RELATION_OPERATORS.get(relation.kind, relation.kind):
        case "eq":
            return make_set_equality(*sets)
        case "ne":
            return make_op("not", make_set_equality(*sets))
        case "⊆":
            return make_inclusion(*sets)
        case "⊇":
            return make_inclusion(*reversed(sets))
        case "⊂":
            raise make_ambiguity_error(r"S \subseteq T", r"S \subseteq T \land S \ne T", relation.location)
    raise ReadError(f"`{relation.raw}` does not compare finite sets; an inclusion is `subset(S, T)`", relation.location)


def _make_comparison(left: Value, relation: Token, right: Value) -> Term:
    """Return the equation or inequality between `left` and `right` by `relation`."""
    operator = RELATION_OPERATORS[relation.kind]
    if isinstance(left, RowVector) and isinstance(right, RowVector):
        left, right = left.vector, right.vector
    if operator not in ("eq", "ne") and (left.sort not in SCALARS or right.sort not in SCALARS):
        raise ReadError(
            f"`{relation.raw}` compares numbers, not {describe_value(left)} and {describe_value(right)}",
            relation.location,
        )
    return make_op(operator, *algebra.coerce_to_common_sort([left, right], [relation, relation]))


def _check_relation_sign(left: Value, relation: Token, right: Value, is_mid_chain: bool) -> None:
    """Raise if `relation` between `left` and `right` has a second meaning in print.

    `is_mid_chain` says that the chain has other relations on both sides.
    """
    match relation.raw:
        case r"\equiv" if left.sort == right.sort == INT:
            alternative = "a congruence"
        case r"\equiv" if is_mid_chain:
            alternative = "an equivalence of formulas"
        case r"\not\equiv":
            alternative = "that the sides differ somewhere"
        case "!=" if relation.is_tex and not relation.has_leading_space:
            alternative = "a factorial before `=`"
        case r"\doteq" if not _is_definition_shape(left, right):
            alternative = "approximate equality"
        case _:
            return
    plain = r"\ne" if relation.kind == "!=" else "="
    raise FatalReadError(
        f"this is ambiguous: `{relation.raw}` may mean `{plain}` or {alternative}; write `{plain}` for the former",
        relation.location,
    )


def _is_definition_shape(left: Value, right: Value) -> bool:
    """Return whether one of the sides `left` and `right` is a name, and `right` is no decimal numeral."""
    is_decimal = has_root_operator(right, "number") and right.sort == REAL
    return not is_decimal and any(has_root_operator(side, "symbol", "apply") for side in (left, right))
