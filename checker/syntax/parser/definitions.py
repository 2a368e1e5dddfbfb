"""Parses `define`: a name, its parameters and its body become a lambda with a title."""

from checker.kernel.sorts import BOOL, INT, Arrow, Sort
from checker.kernel.terms import Term, abstract_symbols, make_symbol
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import MEMBER_NAME, describe_value, is_finite_set
from checker.syntax.parser.applications import apply_to_point
from checker.syntax.parser.clauses import ClauseParser, validate_term
from checker.syntax.parser.decorations import find_entry
from checker.syntax.parser.names import Script, format_name
from checker.syntax.scope import FINITE_SET_SORT_NAME, NAT_SORT, DeclaredSort, Scope, ScopeEntry
from checker.theories.probability import OUTCOME, has_almost_sure

type _Parameter = tuple[str, DeclaredSort]


def parse_definition(parser: ClauseParser) -> tuple[str, ScopeEntry]:
    """Return the name and the entry of the definition at the position of `parser`.

    The letters in a script, as in `V_k`, are parameters if the body depends on them, and otherwise part of the name.
    """
    token = parser.expect_token("word", "the name to define")
    scripts = parser.parse_scripts()
    index_names = {script: names for script in scripts if (names := _get_index_names(parser, script))}
    parameters = parser.parse_enclosed(lambda: _parse_parameters(parser)) if parser.kind == "(" else []
    if not parser.accept_token("=", ":=", "iff"):
        raise parser.make_unexpected_error("`=`")
    body_start = parser.position
    name = format_name(token.text, [script for script in scripts if script not in index_names])
    indices = [
        (index, _find_declared_sort(parser.scope, index) or NAT_SORT)
        for names in index_names.values()
        for index in names
    ]
    entries, body = _parse_body(parser, name, indices + parameters)
    if indices and body.symbols.isdisjoint(entry.term for entry in entries[: len(indices)]):
        parser.position, name = body_start, format_name(token.text, scripts)
        entries, body = _parse_body(parser, name, parameters)
        indices = []
    entry = _make_definition(name, entries, body, parser.nonrandom_symbols)
    if not has_almost_sure(body):
        return name, entry
    parser.position, parser.nonrandom_symbols, parser.is_in_condition = body_start, set(), True
    entries, body = _parse_body(parser, name, indices + parameters)
    return name, entry._replace(event=_make_definition(name, entries, body, parser.nonrandom_symbols))


def _make_definition(name: str, parameters: list[ScopeEntry], body: Term, nonrandom_symbols: set[Term]) -> ScopeEntry:
    """Return the entry that defines `name` as `body`. It binds `parameters`, and their companions that `body` uses."""
    variables: list[Term] = []
    sorts: list[Sort] = []
    for parameter in parameters:
        companions = parameter.find_companions(body)
        variables += [parameter.term, *companions]
        sorts += [parameter.declared_sort.parameter_sort, *(companion.sort for companion in companions)]
    result = body.sort
    if is_finite_set(body):
        member = make_symbol(MEMBER_NAME, INT)
        variables, sorts, body, result = (
            [*variables, member],
            [*sorts, INT],
            apply_to_point(body, member),
            FINITE_SET_SORT_NAME,
        )
    assert isinstance(result, str)
    return ScopeEntry(
        validate_term(abstract_symbols(variables, body, name, sorts)),
        DeclaredSort(result, tuple(parameter.declared_sort for parameter in parameters)),
        nonrandom_parameters=frozenset(
            index
            for index, parameter in enumerate(parameters)
            if parameter.term in nonrandom_symbols and not parameter.declared_sort.is_random
        ),
    )


def _find_declared_sort(scope: Scope, name: str) -> DeclaredSort | None:
    """Return the sort of the symbol `name` in `scope`, or None if it is undeclared or defined."""
    entry = find_entry(scope, name)
    return entry.unindexed.declared_sort if entry and entry.unindexed.term.op == "symbol" else None


def _get_index_names(parser: ClauseParser, script: Script) -> list[str]:
    """Return the letters of `script` if it is a list of indices, as in `V_k`, `c_{t,i}` and `x^{(k)}`, or none."""
    tokens = [token for token in parser.tokens[script.start : script.end] if token.kind not in ("(", ")", "[", "]")]
    letters, separators = tokens[::2], tokens[1::2]
    later_texts = {token.text for token in parser.tokens[script.end : parser.token_count]}

    def is_index(token: Token) -> bool:
        if token.kind != "word":
            return False
        sort = _find_declared_sort(parser.scope, token.text)
        return sort.is_index if sort else len(token.text) == 1 and token.text in later_texts

    is_index_list = all(separator.kind == "," for separator in separators) and all(map(is_index, letters))
    return [letter.text for letter in letters] if is_index_list else []


def _parse_parameters(parser: ClauseParser) -> list[_Parameter]:
    """Return the parameters at the position of `parser`. One without a sort has that of the symbol that it shadows."""
    if parser.find_token(parser.position, ":", "in") is not None:
        return [(name, sort) for _, name, sort in parser.parse_declarations()]
    parameters: list[_Parameter] = []
    while not parameters or parser.accept_token(",", ";"):
        token, name = parser.parse_located_name()
        sort = _find_declared_sort(parser.scope, name)
        if not sort:
            raise ReadError(f"the parameter `{name}` needs a sort, as in `{name} : real`", token.location)
        parameters.append((name, sort))
    return parameters


def _parse_body(parser: ClauseParser, name: str, parameters: list[_Parameter]) -> tuple[list[ScopeEntry], Term]:
    """Return the entries of the `parameters` of `name`, and its body: the rest of the statement in `parser`."""
    token, outer_scope = parser.token, parser.scope
    if len(dict(parameters)) < len(parameters):
        raise ReadError(f"`{name}` has two parameters of one name", token.location)
    recursion_scope = Scope(outer_scope)
    message = f"`{name}` is defined in terms of itself; a recurrence is a `let` and an `assume`"
    placeholder_sort = DeclaredSort(BOOL, tuple(sort for _, sort in parameters))
    recursion_scope.add_entry(name, ScopeEntry(abstract_symbols([], OUTCOME), placeholder_sort, message))
    parser.scope = Scope(recursion_scope)
    entries = [parser.scope.declare_symbol(*parameter) for parameter in parameters]
    body = parser.parse_formula()
    parser.expect_end()
    parser.scope = outer_scope
    if not isinstance(body, Term) or isinstance(body.sort, Arrow) and not is_finite_set(body):
        raise ReadError(
            f"`{name}` must be a value, a formula or a finite set, not {describe_value(body)}", token.location
        )
    return entries, validate_term(body) if body.sort == BOOL and not parser.is_in_condition else body
