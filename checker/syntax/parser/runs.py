"""Parses `run`, which binds declared symbols to the outputs of an algorithm."""

from checker.kernel.sorts import REAL
from checker.kernel.statements import Origin
from checker.kernel.terms import Term
from checker.syntax.errors import ReadError
from checker.syntax.parser.algebra import coerce_to_sort
from checker.syntax.parser.clauses import ClauseParser
from checker.syntax.source import Run


def parse_run(parser: ClauseParser, origin: Origin) -> Run:
    """Return the `run` statement at `origin`, whose keyword `parser` has consumed."""
    algorithm = parser.parse_tag("an algorithm")
    options = []
    if parser.kind == "(":
        options = parser.parse_enclosed(lambda: parser.parse_list(lambda: _parse_option(parser)))
    parser.expect_token("with")
    bindings = parser.parse_list(lambda: _parse_output_binding(parser))
    parser.expect_end()
    return Run(algorithm, tuple(options), tuple(bindings), origin)


def _parse_option(parser: ClauseParser) -> tuple[str, str | Term]:
    """Return the name and the value of the option at the position of `parser`. An undeclared word is a string."""
    name = parser.parse_tag("an option")
    parser.expect_token("=")
    end = parser.get_tag_end(parser.position)
    if parser.kind == "word" and parser.tokens[end].kind in (",", ")"):
        word = parser.join_texts(parser.position, end)
        if not parser.scope.get(word) and not parser.scope.get(parser.token.text):
            return name, parser.parse_tag("a word")
    return name, coerce_to_sort(parser.parse_side(), REAL, f"the option `{name}`", parser.token)


def _parse_output_binding(parser: ClauseParser) -> tuple[Term, str]:
    """Return the symbol and the output's name in the `SYMBOL = OUTPUT` at the position of `parser`."""
    token, name = parser.parse_located_name()
    entry = parser.scope.get(name)
    if not entry or entry.term.op != "symbol":
        raise ReadError(f"`{name}` must be declared by `let` to take an output of the run", token.location)
    parser.expect_token("=")
    return entry.term, parser.parse_tag("an output")
