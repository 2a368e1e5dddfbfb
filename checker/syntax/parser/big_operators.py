"""Parses `sum`, `prod`, `min` and `max`. Each `token` is the operator's name or sign."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import REAL, VECTOR
from checker.kernel.terms import ZERO, Term, abstract_symbols, make_op, make_symbol
from checker.syntax.errors import FatalReadError, ReadError, SourceLocation, make_ambiguity_error
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import RowVector, Value, coerce_to_sort, coerce_to_summable, get_term
from checker.syntax.parser.binders import Binder, BinderParser, Domain, quantify_binders
from checker.syntax.parser.decorations import find_entry
from checker.syntax.parser.direction import DESCENDING, infer_direction
from checker.syntax.parser.names import Script
from checker.syntax.printer.terms import show
from checker.syntax.scope import INT_SORT, Scope, ScopeEntry
from checker.theories.finite_sets import make_set_fold
from checker.theories.names import strip_suffix

ARGUMENT_OPENERS = ("(", "[", "{", r"\{")
EXTREMUM_SYMBOL = make_symbol("#extremum", REAL)
_EXTREMUM_OPERATORS = ("least", "greatest")


class UnnamedExtremumError(FatalReadError):
    """A `min` or a `max` over reals or vectors that no assumption has named. For `key`, see `make_extremum_key`.

    `key` says that EXTREMUM_SYMBOL is a bound, and `attainment` that it is a value.
    """

    def __init__(self, text: str, key: Term, attainment: Term, location: SourceLocation) -> None:
        super().__init__(f"this need not exist: declare a name for it, and assume `NAME = {text}`", location)
        self.text = text
        self.key = key
        self.attainment = attainment


def make_extremum_key(name: str, binder: Binder, body: Term) -> Term:
    """Return a term that identifies the `min` or `max`, by `name`, of `body` over `binder`, however it is written."""
    bound = make_op("le" if name == "min" else "ge", EXTREMUM_SYMBOL, body)
    return normalize_term(quantify_binders("forall", [binder], bound))


class BigOperatorParser(BinderParser):
    def __init__(self, tokens: Sequence[Token], scope: Scope) -> None:
        super().__init__(tokens, scope)
        self.index_ranges: dict[str, set[tuple[Term, Term]]] = {}  # by index name, for the sums that state none
        self.extends_sums = False  # selects the second reading, in which a sum takes every term that follows it
        self.has_truncated_sum = False  # whether that reading would differ
        self._operator_indices: set[Term] = set()  # of the big operators so far
        self._shadowed_indices: dict[Term, ReadError] = {}  # each with the error to raise if the statement names it

    @override
    def expect_end(self) -> None:
        super().expect_end()
        for index, error in self._shadowed_indices.items():
            if index in self.referenced_indices:
                raise error

    def parse_big_operator(self, token: Token, operator: str, scripts: list[Script]) -> Value:
        """Return the value of the kernel `operator`, after whose `token` the `scripts` have been consumed."""
        outer_scope = self.scope
        is_called, is_extremum = self.kind in ARGUMENT_OPENERS, operator in _EXTREMUM_OPERATORS
        if is_extremum and len(scripts) == 1 and self.is_continuous_binder(scripts[0]):
            value = self._parse_named_extremum(token, scripts[0])
        elif scripts:
            value = self._parse_scripted_operator(token, operator, scripts)
        elif is_called and (clause := self.find_token(self.position + 1, "for")) is not None:
            value = self.parse_postfix(self.parse_enclosed(lambda: self._parse_comprehension(token, operator, clause)))
        elif is_called and is_extremum:
            value = self.parse_postfix(self._parse_extremum_of_list(token))
        else:
            binder = self._bind_implied_range(token, self._find_free_index(token))
            value = self._parse_operator_body(token, operator, [binder])
        self.scope = outer_scope
        return value

    def is_continuous_binder(self, subscript: Script) -> bool:
        """Return whether `subscript` binds a vector or a real, by its domain or else by its declaration."""
        name, relation, domain = self.tokens[subscript.start : subscript.start + 3]
        if relation.kind == "in":
            if domain.kind in ("[", "(") and self.find_token(subscript.start + 3, ",") is not None:
                return True
            if region := self.scope.get(domain.text):
                return region.declared_sort.is_vector_set
            return domain.text in (r"\mathbb{R}", REAL, VECTOR)
        entry = find_entry(self.scope, name.text)
        has_start = "=" in subscript.text.replace("<=", "").replace(">=", "")
        return entry is not None and not entry.declared_sort.is_index and not has_start

    def _parse_named_extremum(self, token: Token, subscript: Script) -> Value:
        """Return the value that an assumption gives to the `min` or `max` over `subscript`, which need not exist."""
        binder, *other_binders = binders = self.parse_script_content(subscript, self.parse_binders)
        body = coerce_to_sort(self._parse_body(binders), REAL, f"the body of `{token.text}`", token)
        key = make_extremum_key(token.text, binder, body)
        for scope in self.scope.iterate_scopes():
            if key in scope.named_extrema and not other_binders:
                return scope.named_extrema[key]
        name, domain = show(binder.entry.term, "ascii"), _format_domain(binder.domain)
        attainment = quantify_binders("exists", binders, make_op("eq", EXTREMUM_SYMBOL, body))
        raise UnnamedExtremumError(
            f"\\{token.text}_{{{name} in {domain}}} ({show(body, 'ascii')})", key, attainment, token.location
        )

    def _parse_extremum_of_list(self, token: Token) -> Term:
        """Return the value of `min(a, b, ...)` or `max(a, b, ...)`."""
        role = f"each argument of `{token.text}`"
        terms = [coerce_to_sort(value, REAL, role, token) for value in self.parse_enclosed(self.parse_value_list)]
        if len(terms) < 2:
            raise ReadError(f"`{token.text}` needs two arguments, or a range", token.location)
        return reduce(lambda left, right: make_op(token.text, left, right), terms)

    def _parse_comprehension(self, token: Token, operator: str, clause: int) -> Value:
        """Return `operator` over the `BODY for BINDERS` here, whose `for` is at the position `clause`."""
        return self._make_operator(token, operator, *self.parse_comprehension(clause, self.parse_expression))

    def parse_comprehension(self, clause: int, parse_body: Callable[[], Value]) -> tuple[list[Binder], Value]:
        """Return the binders and the body of the `BODY for BINDERS` here, whose `for` is at the position `clause`."""
        start, outer_scope = self.position, self.scope
        self.position = clause + 1
        binders = self.parse_binders()
        end, self.position = self.position, start
        body = parse_body()
        self.expect_token("for")
        self.position, self.scope = end, outer_scope
        return binders, body

    def _parse_scripted_operator(self, token: Token, operator: str, scripts: list[Script]) -> Value:
        """Return `operator` over the range in `scripts`. In `\\sum_{i : a_i > 0}`, a term that fails the test is 0."""
        subscript = next((script for script in scripts if script.is_subscript), scripts[0])
        separator = self.find_token(subscript.start, ":", "|")
        is_slice = subscript.text.partition(":")[2].isalnum()  # as in `_{i=1:n}`
        if separator is None or separator >= subscript.end or is_slice:
            return self._parse_operator_body(token, operator, self.parse_limits(token, scripts))
        index_script = subscript._replace(end=separator, text=re.split("[:|]", subscript.text)[0])
        binders = self.parse_limits(token, [index_script if script is subscript else script for script in scripts])
        condition = self.parse_script_content(subscript._replace(start=separator + 1), self.parse_conditions)
        if operator != "sum" or binders[-1].domain.region or binders[-1].test:
            return self._parse_operator_body(token, operator, [*binders[:-1], binders[-1].add_test(condition)])
        body = coerce_to_summable(self._parse_body(binders), "the body of `sum`", token)
        branches = algebra.coerce_to_common_sort([body, ZERO], [token, token])
        return self._make_operator(token, operator, binders, make_op("if", condition, *branches))

    def parse_limits(self, token: Token, scripts: list[Script]) -> list[Binder]:
        """Return the binders that `scripts` state: `_{k=1}^n`, `_{1 \\le k \\le n}`, `_{k \\in [n]}` or `_k`."""
        scripts_by_mark = {script.mark.kind: script for script in scripts}
        if "_" not in scripts_by_mark or "'" in scripts_by_mark or len(scripts_by_mark) < len(scripts):
            raise ReadError(f"`{token.raw}` needs its range, as in `_{{k=1}}^n`", token.location)
        subscript, superscript = scripts_by_mark["_"], scripts_by_mark.get("^")
        if superscript:
            return self._parse_both_limits(token, subscript, superscript)
        if subscript.end - subscript.start == 1:
            return [self._bind_implied_range(token, subscript.text)]
        if {part.kind for part in self.tokens[subscript.start : subscript.end]} <= {"word", "'", ","}:
            names = self.parse_script_content(subscript, lambda: self.parse_list(self.parse_name))
            return [self._bind_implied_range(token, name) for name in names]
        if self.tokens[subscript.start + 1].kind in ("!=", "notin"):
            return self._parse_exclusion(token, subscript)
        self._check_pair_of_indices(subscript)
        binders = self.parse_script_content(subscript, lambda: self.parse_binders(default_sort=INT_SORT))
        return [self._add_implied_start(binder) for binder in binders]

    def _parse_exclusion(self, token: Token, subscript: Script, upper: Term | None = None) -> list[Binder]:
        """Return the binders of `_{j \\ne i}` or `_{j \\notin S}`. If neither index is declared, both are bound.

        With the `upper` limit of `_{j \\ne i}^n`, only the start is implied.
        """
        left, relation, right = self.tokens[subscript.start : subscript.start + 3]
        sides = [left, right] if subscript.end - subscript.start == 3 and relation.kind == "!=" else [left]
        entries = {side.text: self.scope.get(side.text) for side in sides if side.kind == "word"}
        is_fixed = {name: entry and self._is_fixed(entry) for name, entry in entries.items()}
        names = [name for name, entry in entries.items() if not entry] or [left.text]
        if left.kind != "word" or entries[names[0]] and (is_fixed[left.text] or not all(list(is_fixed.values())[1:])):
            raise FatalReadError(
                f"this is ambiguous: `{token.raw}` may range over either side of `{relation.raw}`, or over pairs; "
                "state the range, as in `_{j=1, j \\ne i}^n`",
                relation.location,
            )
        scopes = [self.scope.find_declaring_scope(name) for name in entries if name not in names]
        ranges = [scope.index_range for scope in scopes if scope and scope.index_range]
        ranges += [known for name in names for known in self.index_ranges.get(name, ())]
        binders = [self._bind_implied_range(token, name, ranges[0] if ranges else None) for name in names]
        if upper:
            if not all(binder.domain.lower for binder in binders):
                raise _make_range_error(token, names[0], "no range")
            binders = [Binder(binder.entry, binder.domain._replace(upper=upper)) for binder in binders]
        return [*binders[:-1], binders[-1].add_test(self.parse_script_content(subscript, self.parse_conditions))]

    def _is_fixed(self, entry: ScopeEntry) -> bool:
        """Return whether `entry` is the index of an enclosing operator, or has a hypothesis or a binder guard."""
        return entry.term in self._operator_indices or self.scope.is_constrained(entry)

    def _check_pair_of_indices(self, subscript: Script) -> None:
        """Raise if `subscript` is `i < j` for a `j` that nothing binds or fixes: it may range over pairs."""
        entry = self.scope.get("j")
        if subscript.text not in ("i<j", "i<=j") or not entry:
            return
        if not self._is_fixed(entry):
            raise FatalReadError(
                "this is ambiguous: it may range over `i` for a fixed `j`, or over all pairs; state each range",
                subscript.mark.location,
            )

    def _parse_both_limits(self, token: Token, subscript: Script, superscript: Script) -> list[Binder]:
        """Return the binders from the start in `subscript` to the end in `superscript`."""
        if superscript.text in ("∞", "+∞"):
            raise ReadError("only finite sums and products are known", token.location)
        if "=" in superscript.text and superscript.text.partition("=")[0] == subscript.text.partition("=")[0]:
            superscript = superscript._replace(start=superscript.start + 2)  # ^{k=n}
        upper = self.parse_script_content(superscript, self.parse_range_end)
        if self.tokens[subscript.start + 1].kind == "!=" and self.tokens[subscript.start].kind == "word":
            return self._parse_exclusion(token, subscript, upper)
        if subscript.text.isdigit():
            name = self._find_free_index(token)
            return [self._bind_index(name, self.parse_script_content(subscript, self.parse_range_end), upper)]

        def parse_start() -> list[Binder]:
            names = self.parse_list(self.parse_name)
            self.expect_token("=", "`=` and the first index")
            lower = self.parse_range_end()
            if (
                token.is_tex
                and lower.symbols
                and upper.op == "number"
                and infer_direction(lower, upper, self.scope.get_assumptions()) == DESCENDING
            ):
                raise FatalReadError(
                    "this is ambiguous: the range may descend, or be empty; put the smaller end first", token.location
                )
            *binders, last = [self._bind_index(name, lower, upper) for name in names]
            return [*binders, last.add_test(self.parse_conditions()) if self.accept_token(",", ";") else last]

        return self.parse_script_content(subscript, parse_start)

    def _add_implied_start(self, binder: Binder) -> Binder:
        """Return `binder`; if it has no start, as in `_{k \\le n}`, with the one that its index has always had."""
        starts = {lower for lower, _ in self.index_ranges.get(strip_suffix(binder.entry.term.name), ())}
        if binder.domain.lower or len(starts) != 1:
            return binder
        return binder._replace(domain=binder.domain._replace(lower=starts.pop()))

    def _bind_index(self, name: str, lower: Term | None, upper: Term | None) -> Binder:
        """Declare `name` in a new scope, and return its binder over `lower..upper`."""
        self.scope = Scope(self.scope, index_range=(lower, upper) if lower and upper else None)
        return Binder(self.scope.declare_symbol(name, INT_SORT), Domain(INT_SORT, lower, upper))

    def _find_free_index(self, token: Token) -> str:
        """Return the index of a sum that names none: the one undeclared name in its first product that has a range."""
        end = self.find_token(self.position, "+", "-", "=", "<", "<=", ">", ">=", ",") or self.token_count
        words = {word.text for word in self.tokens[self.position : end]}
        names = [word for word in words if word in self.index_ranges and not self.scope.get(word)]
        if len(names) != 1:
            raise ReadError(
                f"`{token.raw}` needs an index and its range, as in `sum(a(k) for k in 1..n)`", token.location
            )
        return names[0]

    def _bind_implied_range(self, token: Token, name: str, default: tuple[Term, Term] | None = None) -> Binder:
        """Return the binder of `name` over the one range that this index has had in the theorem, or else `default`.

        With neither, the binder has no limits until its body is known.
        """
        ranges = self.index_ranges.get(name) or self.index_ranges.get(name.rstrip("'"), set())
        if len(ranges) > 1:
            raise _make_range_error(token, name, "several ranges")
        if not all(map(self.scope.has_symbols, ranges)):
            raise _make_range_error(token, name, "a range that depends on another index")
        return self._bind_index(name, *next(iter(ranges), default or (None, None)))._replace(is_implied=True)

    def _restrict_to_bound_range(self, token: Token, binder: Binder) -> Binder:
        """Return `binder` over the one range that its name has had in the theorem's quantifiers."""
        name = strip_suffix(binder.entry.term.name)
        known = [scope.binder_ranges for scope in self.scope.iterate_scopes()]
        ranges = {each for by_name in known for each in by_name.get(name) or by_name.get(name.rstrip("'"), set())}
        if len(ranges) != 1 or not all(map(self.scope.has_symbols, ranges)):
            raise _make_range_error(token, name, "several ranges" if len(ranges) > 1 else "no range")
        return binder._replace(domain=Domain(INT_SORT, *ranges.pop()))

    def _parse_operator_body(self, token: Token, operator: str, binders: list[Binder]) -> Value:
        """Return `operator` over `binders`, of the body here."""
        return self._make_operator(token, operator, binders, self._parse_body(binders, is_product=operator == "prod"))

    def _parse_body(self, binders: list[Binder], is_product: bool = False) -> Value:
        """Return the next product, plus each further summand that uses an index of `binders`.

        `is_product` says that the operator is `prod`, after which a document may put a factor that is outside it.
        """
        start, outer_index = self.position, self.operator_index
        indices = {binder.entry.term for binder in binders}
        self._operator_indices |= indices
        is_bracketed = self.kind in ("(", "[") and self.tokens[self.get_group_end(start)].kind in ("+", "-")
        self.operator_index = next(iter(self.scope.entries))
        summands = [self.parse_summand()]
        self.operator_index = ""
        if is_product and self.token.is_tex:
            self._check_trailing_factor(start, indices)
        while self.kind in ("+", "-") and self.next_kind != "…":
            sign_position = self.position
            sign, summand = self.parse_summand()
            used_indices = indices & get_term(summand).symbols
            if not used_indices and (is_bracketed or not self.extends_sums):
                self.lookahead_products[sign_position + 1] = (summand, self.position)
                self.position = sign_position
                self.has_truncated_sum |= not is_bracketed
                break
            for name in sorted(strip_suffix(index.name) for index in used_indices):
                self._check_shadowed_index(name, start, sign_position)
            summands.append((sign, summand))
        self.operator_index = outer_index
        return algebra.add_summands(summands)

    def _check_trailing_factor(self, start: int, indices: set[Term]) -> None:
        """Raise if the body of a `prod`, from `start`, ends in a factor without `indices`, which may be outside it."""
        factor = self.trailing_factor
        if factor and indices.isdisjoint(get_term(factor.value).symbols):
            raise self._make_extent_error(r"\prod", start, factor.start)

    def _check_shadowed_index(self, name: str, start: int, sign_position: int) -> None:
        """Raise if the summand at `sign_position`, in the body from `start`, may mean a fixed symbol by `name`.

        A symbol that the index shadows is fixed if it is constrained, or is named elsewhere in the statement.
        """
        for entry in self.scope.list_entries(name)[1:]:
            if entry.declared_sort.is_index and entry.term not in self._operator_indices:
                error = self._make_extent_error(f"\\sum_{name}", start, sign_position)
                if self.scope.is_constrained(entry):
                    raise error
                self._shadowed_indices.setdefault(entry.term, error)

    def _make_extent_error(self, sign: str, start: int, split: int) -> FatalReadError:
        """Return the error that the body of the operator `sign`, from `start`, may end at `split` or here."""
        head, tail = self.get_written_text(start, split), self.get_written_text(split, self.position)
        return make_ambiguity_error(f"({sign} {head}) {tail}", f"{sign} ({head} {tail})", self.tokens[split].location)

    def _make_operator(self, token: Token, operator: str, binders: list[Binder], body: Value) -> Value:
        """Return `operator` of `body` over each of the `binders`, and record their ranges."""
        if isinstance(body, RowVector) and operator == "sum":
            return algebra.transpose_value(self._make_operator(token, operator, binders, body.vector), token)
        role = f"the body of `{token.text}`"
        term = coerce_to_summable(body, role, token) if operator == "sum" else coerce_to_sort(body, REAL, role, token)
        for binder in reversed(binders):
            if binder.is_implied and not binder.domain.upper:
                binder = binder.restrict_to_coordinates(term) or self._restrict_to_bound_range(token, binder)
            elif binder.is_implied:
                _check_implied_range(token, binder, term)
            function = abstract_symbols([binder.entry.term], term)
            if not binder.domain.region:
                limits = binder.domain.get_limits(token)
                self.index_ranges.setdefault(strip_suffix(binder.entry.term.name), set()).add(limits)
            if not binder.domain.region and not binder.test:
                term = make_op(operator, *limits, function)
            elif binder.test and len(binders) > 1 and operator in _EXTREMUM_OPERATORS:
                raise ReadError(f"`{token.text}` with a condition has one index; nest two of them", token.location)
            else:
                term = make_set_fold(operator, binder.make_set(token), function)
        return term


def _check_implied_range(token: Token, binder: Binder, body: Term) -> None:
    """Raise if `binder`, whose range is that of an earlier operator, selects coordinates of another size in `body`."""
    coordinates = binder.restrict_to_coordinates(body)
    if not coordinates:
        return
    limits = [each.domain.get_limits(token) for each in (binder, coordinates)]
    if any(normalize_term(earlier) is not normalize_term(own) for earlier, own in zip(*limits, strict=True)):
        earlier, own = ("..".join(show(end, "ascii") for end in ends) for ends in limits)
        raise FatalReadError(
            f"this is ambiguous: `{strip_suffix(binder.entry.term.name)}` has the range `{earlier}` above, and selects "
            f"the coordinates `{own}` here; state the range",
            token.location,
        )


def _make_range_error(token: Token, name: str, cause: str) -> ReadError:
    """Return the error for the operator `token`, whose index `name` has the `cause`: no range, or several."""
    advice = f"say which: `read {token.raw}_{name} as {token.raw}_{{{name}=1}}^n`" if token.is_tex else "give one"
    return ReadError(f"this sum has no range, and `{name}` has {cause} above; {advice}", token.location)


def _format_domain(domain: Domain) -> str:
    """Return `domain` as an interval, a set or a sort, in text that parses back."""
    if domain.lower or domain.upper:
        lower, upper = (show(end, "ascii") if end else r"\infty" for end in (domain.lower, domain.upper))
        opener = "[" if domain.lower_relation == "le" else "("
        closer = "]" if domain.upper_relation == "le" else ")"
        return f"{opener}{lower}, {upper}{closer}"
    return show(domain.region, "ascii") if domain.region else str(domain.element_sort)
