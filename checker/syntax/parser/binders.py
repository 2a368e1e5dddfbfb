"""Parses binders: `k in 1..n`, `x, y in vector`, `p in C`, and the forms that papers use."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import INT, NAT, REAL, Arrow, is_vector
from checker.kernel.terms import (
    ONE,
    TRUE,
    Term,
    abstract_symbols,
    join_terms,
    make_between,
    make_number,
    make_op,
    quantify_symbols,
)
from checker.logic.destructors import get_body
from checker.logic.traversal import has_operator
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.spelling import RELATION_OPERATORS, SET_OPERATOR_KINDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING
from checker.syntax.parser.algebra import (
    coerce_to_finite_set,
    coerce_to_sort,
    describe_value,
    get_member_sort,
    get_term,
    is_finite_set,
)
from checker.syntax.parser.applications import apply_to_point
from checker.syntax.parser.arithmetic import ArithmeticParser
from checker.syntax.parser.coordinates import find_index_dimension
from checker.syntax.parser.decorations import find_entry
from checker.syntax.parser.direction import DESCENDING, infer_direction
from checker.syntax.scope import INT_SORT, NAT_SORT, DeclaredSort, Scope, ScopeEntry
from checker.theories.finite_sets import make_filtered_set, make_range_set

_LESS_KINDS = ("<", "<=")
_BOUND_RELATIONS = {"<": "lt", "<=": "le", ">": "lt", ">=": "le"}  # from the smaller side to the larger
_GROUP_END_KINDS = (":", "for", "by", "expect")
_NAME_LIST_KINDS = ("word", ",", "_", "^", "'", "*", "number", "{")
_HALF_LINE_RELATIONS = {">0": "lt", "++": "lt", ">=0": "le"}  # from 0 to a member of ℝ with this script
_FIRST_INTEGERS = {"+": 1, "*": 1, ">0": 1, ">=1": 1, "0": 0, ">=0": 0}  # of ℕ or ℤ with this script


class Domain(NamedTuple):
    """The values of `element_sort` between the bounds, either of which may be absent, or in the set `region`."""

    element_sort: DeclaredSort
    lower: Term | None = None
    upper: Term | None = None
    lower_relation: str = "le"
    upper_relation: str = "le"
    region: Term | None = None

    @property
    def is_range(self) -> bool:
        """Whether this has the integers from `lower` to `upper`, both included."""
        return self.element_sort.is_index and self.lower_relation == self.upper_relation == "le" and not self.region

    def get_limits(self, token: Token) -> tuple[Term, Term]:
        """Return the first and the last integer. Raise if there are none, as the operator `token` needs them."""
        if self.element_sort != INT_SORT or not self.lower or not self.upper:
            raise ReadError(f"`{token.text}` needs a finite range of integers, `lo..hi`", token.location)
        lower, upper = (coerce_to_sort(end, INT, "the end of a range", token) for end in (self.lower, self.upper))
        return lower + 1 if self.lower_relation == "lt" else lower, upper - 1 if self.upper_relation == "lt" else upper

    def make_set(self, token: Token) -> Term:
        """Return this domain as a finite set, which the operator `token` needs."""
        return self.region if self.region and self.element_sort == INT_SORT else make_range_set(*self.get_limits(token))

    def make_constraints(self, element: Term) -> list[Term]:
        """Return the formulas that put `element` in this domain, given that it has the sort."""
        if self.region:
            return [apply_to_point(self.region, element)]
        if self.lower and self.upper and self.lower_relation == self.upper_relation == "le":
            return [make_between(self.lower, element, self.upper)]
        constraints = []
        if self.lower:
            constraints.append(make_op(self.lower_relation, self.lower, element))
        if self.upper:
            constraints.append(make_op(self.upper_relation, element, self.upper))
        return constraints


class Binder(NamedTuple):
    """The symbol of `entry` ranges over the members of `domain` at which the formula `test`, if any, holds."""

    entry: ScopeEntry
    domain: Domain
    test: Term | None = None
    is_implied: bool = False  # whether the text states no domain

    def add_test(self, test: Term) -> Binder:
        return self._replace(test=make_op("and", self.test, test) if self.test else test)

    def restrict_to_coordinates(self, body: Term) -> Binder | None:
        """Return this binder over the one dimension in which it selects coordinates in `body`, or None."""
        dimension = find_index_dimension(self.entry.term, body)
        return (
            Binder(self.entry._replace(declared_sort=INT_SORT), Domain(INT_SORT, ONE, dimension), self.test)
            if dimension
            else None
        )

    def make_set(self, token: Token) -> Term:
        """Return the values of the symbol as a finite set, which the operator `token` needs."""
        members = self.domain.make_set(token)
        return make_filtered_set(members, abstract_symbols([self.entry.term], self.test)) if self.test else members

    @property
    def guard(self) -> Term:
        """The formula that the bound symbol is in the domain."""
        constraints = [*self.entry.guards, *self.domain.make_constraints(self.entry.term)]
        return join_terms("and", [*constraints, self.test] if self.test else constraints, TRUE)


def quantify_binders(quantifier: str, binders: Sequence[Binder], formula: Term) -> Term:
    """Return `formula` under `quantifier`, `forall` or `exists`, for each of the `binders`, with their guards.

    An index with no stated domain that selects coordinates in a relation ranges over them.
    """
    body = formula
    for binder in reversed(binders):
        if binder.is_implied and binder.entry.declared_sort.is_index and _is_unconditional(body):
            binder = binder.restrict_to_coordinates(body) or binder
        if (guard := binder.guard) is not TRUE:
            formula = make_op("implies" if quantifier == "forall" else "and", guard, formula)
        formula = quantify_symbols(quantifier, [binder.entry.term, *binder.entry.find_companions(formula)], formula)
    return formula


def _is_unconditional(formula: Term) -> bool:
    """Return whether `formula` is one relation, perhaps quantified, with no `if`."""
    while formula.op == "forall":
        formula = get_body(formula)
    return formula.op in RELATIONS and not has_operator(formula, "if")


class BinderParser(ArithmeticParser):
    def parse_binders(self, is_prefix: bool = False, default_sort: DeclaredSort | None = None) -> list[Binder]:
        """Return the binders here, and leave the parser in a new scope that declares them.

        If `is_prefix`, as after `forall`, a comma may also start the formula. `default_sort` is that of a name
        without a domain, in place of its declared sort.
        """
        binders = self._parse_binder_group(default_sort)
        while len(binders) <= MAX_NESTING and (self.kind == "if" or self._has_next_group(is_prefix)):
            if self.take_token().kind == "if" or self._is_exclusion(binders, default_sort == INT_SORT):
                binders[-1] = binders[-1].add_test(self.parse_condition())
            else:
                binders += self._parse_binder_group(default_sort)
        if len(binders) > MAX_NESTING:
            raise FatalReadError(f"a statement has more than {MAX_NESTING} binders", self.token.location)
        return binders

    def _is_exclusion(self, binders: list[Binder], is_operator: bool) -> bool:
        """Return whether `j != i` or `j notin S` is here, for a `j` among the `binders`.

        If they are those of a big operator, as `is_operator` says, any relation counts.
        """
        kinds = ("!=", "notin", *(_BOUND_RELATIONS if is_operator else ()))
        entry = self.scope.get(self.token.text)
        return self.next_kind in kinds and any(binder.entry is entry for binder in binders)

    def parse_conditions(self) -> Term:
        """Return the conjunction of the conditions here, which commas separate."""
        return join_terms("and", self.parse_list(self.parse_condition), TRUE)

    def _has_next_group(self, is_prefix: bool) -> bool:
        """Return whether a separator and more binders follow.

        If `is_prefix`, that takes `NAMES in` and a later separator, since the formula may be `x in C` too.
        """
        if not is_prefix:
            return self.kind in (",", "for")
        if self.kind != ",":
            return False
        for index in self.iterate_level(self.position + 1):
            if self.tokens[index].kind not in _NAME_LIST_KINDS:
                return self.tokens[index].kind == "in" and self.find_token(index, ":", ",", ".") is not None
        return False

    def _parse_binder_group(self, default_sort: DeclaredSort | None) -> list[Binder]:
        """Return the binders for the names here that share a domain or bounds, and declare them in a new scope."""
        lower, lower_relation = None, "le"
        if lower_kind := self._match_lower_bound():
            lower = coerce_to_sort(self.parse_side(), REAL, "a bound", self.token)
            lower_relation = _BOUND_RELATIONS[self.expect_token(lower_kind).kind]
        names = [self.parse_located_name()]
        while self._has_next_name():
            self.position += 1
            names.append(self.parse_located_name())
        has_domain = self.kind in ("in", "=") or self.kind == ":" and self.is_sort_start(self.position + 1)
        is_implied = self.token.is_tex and not lower and self.kind not in _BOUND_RELATIONS
        if has_domain and not lower:
            is_implied &= self.tokens[self.position + 1].text == NAT  # the sort of a document's undeclared index
            self.position += 1
            domain = self.parse_domain()
            self._check_integer_interval(names, domain)
            domains = [domain for _ in names]
        else:
            sorts = [default_sort or self._get_declared_sort(token, name) for token, name in names]
            domains = self._parse_trailing_bound(sorts, lower, lower_relation)
        if len({name for _, name in names}) < len(names):
            last_token, _ = names[-1]
            raise ReadError("a name is bound twice here", last_token.location)
        self.scope = Scope(self.scope)
        binders = [
            Binder(self.scope.declare_symbol(name, domain.element_sort), domain, is_implied=is_implied)
            for (_, name), domain in zip(names, domains, strict=True)
        ]
        first = domains[0]
        if first.is_range and first.lower and first.upper and first.lower.sort == first.upper.sort == INT:
            self.scope.index_range = first.lower, first.upper
            for _, name in names:
                self.scope.theorem_scope.binder_ranges.setdefault(name, set()).add(self.scope.index_range)
        if default_sort != INT_SORT:  # the index of a big operator is not a fixed symbol
            self.scope.assumptions += [binder.guard for binder in binders]
        return binders

    def _match_lower_bound(self) -> str | None:
        """Return the kind of the first relation if the group here has two bounds, as `1 <= k < n` has, or None."""
        first = self.find_token(self.position, *RELATION_OPERATORS, "in", ",", *_GROUP_END_KINDS)
        if first is None or self.tokens[first].kind not in _LESS_KINDS:
            return None
        # A comma ends the group in `i < n, j < n`, but not in `1 <= i, j <= n`.
        end_kinds = _GROUP_END_KINDS if self.kind == "number" else (",", *_GROUP_END_KINDS)
        second = self.find_token(first + 1, *RELATION_OPERATORS, *end_kinds)
        return self.tokens[first].kind if second is not None and self.tokens[second].kind in _LESS_KINDS else None

    def _has_next_name(self) -> bool:
        """Return whether a comma and one more name to bind follow, and not a formula."""
        if self.kind != "," or self.next_kind != "word":
            return False
        comma_position, is_tex = self.position, self.previous_token.is_tex
        self.position += 2
        self.parse_scripts()
        following_kind, self.position = self.kind, comma_position
        if following_kind in RELATION_OPERATORS:
            return is_tex
        return following_kind in (",", "in", ":", "end", "by", "expect", ")", "}")

    def _get_declared_sort(self, token: Token, name: str) -> DeclaredSort:
        """Return the sort that `name`, at `token`, is declared with. A binder without a domain ranges over it."""
        entry = find_entry(self.scope, name)
        if not entry or entry.unindexed.term.op != "symbol":
            raise ReadError(f"say what `{name}` ranges over, as in `{name} in 1..n`, or declare it", token.location)
        return entry.unindexed.declared_sort

    def _parse_trailing_bound(self, sorts: list[DeclaredSort], lower: Term | None, lower_relation: str) -> list[Domain]:
        """Return a domain for each of the `sorts`, within the bound here, if any, and the leading bound `lower`."""
        if self.kind not in _BOUND_RELATIONS:
            return [Domain(sort) for sort in sorts]
        token = self.take_token()
        bound, relation = coerce_to_sort(self.parse_side(), REAL, "a bound", token), _BOUND_RELATIONS[token.kind]
        if token.kind in _LESS_KINDS:
            upper, upper_relation = bound, relation
        else:
            lower, lower_relation, upper, upper_relation = bound, relation, None, "le"
        if lower and lower.op == "number":  # this bound implies the guard of `nat`
            sorts = [INT_SORT if sort == NAT_SORT else sort for sort in sorts]
        return [Domain(sort, lower, upper, lower_relation, upper_relation) for sort in sorts]

    def _check_integer_interval(self, names: list[tuple[Token, str]], domain: Domain) -> None:
        """Raise if a document binds one of the `names`, declared as an integer, to a `domain` such as `[1, n]`."""
        if domain.element_sort.result != REAL or not (
            domain.upper and domain.upper.sort == INT and domain.upper.symbols
        ):
            return
        for token, name in names:
            entry = find_entry(self.scope, name)
            if token.is_tex and entry and entry.declared_sort.is_index:
                raise FatalReadError(
                    f"this is ambiguous: `{name}` is declared as an integer, and an interval holds reals; "
                    f"write a range such as `{name} = 1, \\dots, n`, or use another name",
                    token.location,
                )

    def parse_domain(self) -> Domain:
        """Return the domain after `in`: a sort, a range, an interval or a set."""
        token = self.token
        if self.is_sort_start(self.position):
            return self._parse_sort_domain()
        if token.text == "dom" and not self.scope.get("dom"):
            return self._parse_function_domain()
        following_kind = self.tokens[self.get_group_end(self.position)].kind
        if following_kind in SET_OPERATOR_KINDS:
            return Domain(INT_SORT, region=self._parse_finite_set())
        if token.kind in ("{", r"\{") and following_kind not in ("..", "+", "-", "/", "*", "^"):
            if self.is_range_literal():
                return self.parse_enclosed(self.parse_range)
            return Domain(INT_SORT, region=self._parse_finite_set())
        if token.kind in ("[", "(") and following_kind not in ("..", "+", "-", "/", "*", "^"):
            if self.find_token(self.position + 1, ",") is not None:
                return self.parse_enclosed(self._parse_interval)
            if token.kind == "[":
                return Domain(INT_SORT, ONE, self.parse_enclosed(self.parse_range_end))
        value = self.parse_side()
        if member_sort := get_member_sort(value.sort):
            return Domain(DeclaredSort(member_sort), region=get_term(value))
        if is_finite_set(value):
            return Domain(INT_SORT, region=get_term(value))
        if self.kind not in ("..", "…", ","):
            raise ReadError(
                f"expected a range `lo..hi`, a sort or a set, found {describe_value(value)}", token.location
            )
        return self._parse_range(coerce_to_sort(value, INT, "the end of a range", token))

    def _parse_finite_set(self) -> Term:
        token = self.token
        return coerce_to_finite_set(self.parse_set_expression(), "this domain", token)

    def is_range_literal(self) -> bool:
        """Return whether the braces that open here hold a range, as `{1..n}` and `\\{1, \\dots, n\\}` do."""
        first = self.find_token(self.position + 1, "in", ":", "..", "…")
        if first is None or self.tokens[first].kind in ("in", ":"):
            return False
        return self.tokens[first].kind == ".." or self.tokens[first - 1].kind != "+"

    def parse_range(self) -> Domain:
        """Return the range here, such as `1..n`."""
        return self._parse_range(self.parse_range_end())

    def _parse_sort_domain(self) -> Domain:
        """Return the domain of the sort here. A script, as in `\\mathbb{N}_+`, gives a lower bound."""
        token = self.token
        sort = self.parse_sort()
        is_real = sort == DeclaredSort(REAL)
        if not (sort.is_index or is_real) or self.kind not in ("_", "^"):
            return Domain(sort)
        script_text = "".join(script.text for script in self.parse_scripts())
        if is_real:
            if script_text not in _HALF_LINE_RELATIONS:
                raise ReadError("say whether this range has 0, as in `a >= 0` or `a > 0`", token.location)
            return Domain(sort, make_number(0), lower_relation=_HALF_LINE_RELATIONS[script_text])
        if script_text not in _FIRST_INTEGERS or script_text == "+" and sort == INT_SORT:
            raise ReadError("say where this range starts, as in `k >= 1`", token.location)
        return Domain(INT_SORT, make_number(_FIRST_INTEGERS[script_text]))

    def _parse_function_domain(self) -> Domain:
        """Return the domain `dom f` here, which is a whole sort since functions are total."""
        token = self.take_token()
        sort = self.parse_factor().sort
        if not isinstance(sort, Arrow) or sort.parameters[-1] != REAL and not is_vector(sort.parameters[-1]):
            raise ReadError("`dom` needs a function of a real or a vector", token.location)
        return Domain(DeclaredSort(str(sort.parameters[-1])))

    def _parse_interval(self) -> Domain:
        """Return the real interval whose opening bracket was the previous token."""
        lower_relation = "le" if self.previous_token.kind == "[" else "lt"
        lower = coerce_to_sort(self.parse_side(), REAL, "the end of an interval", self.token)
        self.expect_token(",")
        upper = None
        if not self._accept_infinity():
            upper = coerce_to_sort(self.parse_side(), REAL, "the end of an interval", self.token)
        return Domain(DeclaredSort(REAL), lower, upper, lower_relation, "le" if self.kind == "]" else "lt")

    def _accept_infinity(self) -> bool:
        """Consume `∞` or `+∞`, and return whether one was here."""
        if self.kind == "+" and self.next_kind == "∞":
            self.position += 1
        return self.accept_token("∞")

    def parse_range_end(self) -> Term:
        token = self.token
        return coerce_to_sort(self.parse_side(), INT, "the end of a range", token)

    def _parse_range(self, first: Term) -> Domain:
        """Return the range `first..last`, `first..` or `first, first + 1, ..., last`, after its `first` integer."""
        is_list, offset = self.kind == ",", 0
        while self.accept_token(",") and self.kind not in ("…", ".."):
            token, offset = self.token, offset + 1
            if first.op != "number" or self.parse_range_end() is not make_number(first.data + offset):
                raise ReadError("a range has a step of 1, as in `1, 2, ..., n`", token.location)
        if not self.accept_token("..", "…"):
            raise self.make_unexpected_error("`..`")
        if is_list:
            self.accept_token(",")
        if self._accept_infinity() or not (self.is_operand_start(self.position) or self.kind in ("-", "if")):
            return Domain(INT_SORT, first)
        last = self.parse_range_end()
        may_descend = is_list and not offset and self.token.is_tex
        if may_descend and infer_direction(first, last, self.scope.get_assumptions()) == DESCENDING:
            return Domain(INT_SORT, last, first)
        return Domain(INT_SORT, first, last)
