"""Builds a kernel module one statement at a time, so that an error affects only the statements that depend on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checker.kernel.errors import KernelError
from checker.kernel.statements import Assume, Block, Claim, Hint, Let, Module, Obtain, Origin, Statement, Theorem
from checker.kernel.terms import FALSE, TRUE, Term, join_terms
from checker.logic.destructors import get_operands
from checker.syntax.derivatives import check_dependencies, declare_derivatives, find_derivative_symbols
from checker.syntax.errors import Error, FatalReadError, ReadError, SourceLocation, suggest_name
from checker.syntax.implicit import OpenBlock, check_dimensions, declare_norms, declare_spaces, find_new_constraint
from checker.syntax.lexer.layout import BLOCK_KEYWORDS, StatementTokens
from checker.syntax.lexer.spelling import STATEMENT_KEYWORDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING
from checker.syntax.parser.binders import quantify_binders
from checker.syntax.parser.clauses import ClauseParser, Link, validate_term
from checker.syntax.parser.definitions import parse_definition
from checker.syntax.parser.runs import parse_run
from checker.syntax.scope import DeclaredSort, Scope, ScopeEntry
from checker.syntax.source import DOCUMENT_SUFFIXES, Ambiguity, Definition, Run, Source
from checker.syntax.spaces import find_spaces
from checker.syntax.theorems import ExtensionLoader, TheoremIndex

STEP_KEYWORDS = ("step", "show")


def get_link_origins(links: list[Link], origin: Origin) -> list[Origin]:
    """Returns, for each of `links`, `origin` with the location, the hints and the expected verdict of that link."""
    origins = []
    for link in links:
        file, line, column, cell = link.token.location
        origins.append(
            replace(
                origin, file=file, line=line, column=column, cell=cell, hints=link.hints, expect=link.expected_verdict
            )
        )
    return origins


@dataclass(frozen=True)
class StatementDetails:
    """What a document adds to the tokens of a statement.

    `labels` name the statement, and `get_origins` returns the origin of each link. With `advice` the statement is
    ambiguous, and `alternative` has the tokens of its second reading, if the language can state it.
    """

    location: SourceLocation | None = None
    labels: Sequence[str] = ()
    get_origins: Callable[[list[Link], Origin], list[Origin]] = get_link_origins
    alternative: list[Token] | None = None
    advice: str = ""
    is_reason: bool = False


NO_DETAILS = StatementDetails()


@dataclass
class Frame(OpenBlock):
    """An open block. It `is_incomplete` once a statement is unreadable on which later ones may depend."""

    theorem: str
    labels: dict[str, list[Term]]
    ranges: dict[str, set[tuple[Term, Term]]]
    head: Theorem | Block | None = None
    is_empty: bool = True
    is_incomplete: bool = False
    is_under_suppose: bool = False
    run: Run | None = None


class Builder:
    """Builds the module of the file at `path`. `load_source` returns the source of a file that it uses."""

    def __init__(
        self,
        path: Path,
        library: Sequence[Module],
        get_standard_definitions: Callable[[], dict[str, ScopeEntry]],
        load_source: Callable[[Path], Source],
        load_extension: ExtensionLoader,
    ) -> None:
        self.path = path
        self.load_source = load_source
        self.is_document = path.suffix.lower() in DOCUMENT_SUFFIXES
        self.imported = Scope(Scope(allows_overloading=self.is_document).import_definitions(get_standard_definitions()))
        self.frames = [Frame(Scope(self.imported), path.stem, {}, {})]
        self.errors: list[Error] = []
        self.uses: list[Source] = []
        self.theorems = TheoremIndex(library, load_extension)
        self.runs: dict[str, Run] = {}
        self.definitions: list[Definition] = []
        self.second_readings: dict[Claim, Term] = {}
        self.ambiguities: dict[Claim | Assume, Ambiguity] = {}
        self.reasons: set[Claim] = set()
        self.origin = Origin()  # of the statement that is being read
        self.details = NO_DETAILS

    @property
    def frame(self) -> Frame:
        """The innermost open block."""
        return self.frames[-1]

    def build_source(self, text: str) -> Source:
        """Closes all blocks, and returns the result for the file whose content is `text`."""
        self.close_blocks(0)
        frame = self.frame
        if frame.run:
            self.runs.setdefault(frame.theorem, frame.run)
        return Source(
            Module(
                self.path.stem,
                tuple(frame.body),
                (*self.theorems.library_modules, *(used.module for used in self.uses)),
            ),
            self.path,
            text,
            tuple(self.errors),
            tuple(self.uses),
            self.runs,
            tuple(self.definitions),
            self._collect_exports(),
            self.second_readings,
            ambiguities=self.ambiguities,
            reasons=frozenset(self.reasons),
        )

    def _collect_exports(self) -> dict[str, ScopeEntry]:
        """Returns the definitions that a file which uses this one can see."""
        exports = {name: entry for used in self.uses for name, entry in used.exports.items()}
        for name, entry in self.frame.scope.entries.items():
            if entry.term.op != "lambda":
                continue
            exports[name] = entry
            if entry.term.symbols or any(space.dimension.symbols for space in find_spaces(entry.term)):
                flaw = f"`{name}` depends on a declaration of {self.path.name}, so it cannot be used in another file"
                exports[name] = entry._replace(usage_error=flaw)
        return exports

    def close_blocks(self, depth: int) -> None:
        """Ends blocks until `depth` of them are open."""
        while len(self.frames) > depth + 1:
            frame = self.frames.pop()
            if head := frame.head:
                self._add_statements(replace(head, body=tuple(frame.body)))
                if frame.is_empty and (isinstance(head, Block) or not self.is_document):
                    origin = head.origin
                    self.errors.append(
                        Error(origin.file, origin.line, origin.column, "this block is empty", origin.cell)
                    )
            if isinstance(head, Theorem):
                self.theorems.add_theorem(head.name, frame.body, self.frame.body)
                if frame.run:
                    self.runs[head.name] = frame.run

    def read_statement(self, statement: StatementTokens, details: StatementDetails = NO_DETAILS) -> bool:
        """Reads `statement` into the innermost block, and returns whether it was readable."""
        keyword, frame_count = statement.keyword, len(self.frames)
        location = details.location or statement.tokens[0].location
        self.origin = Origin(location.file, location.line, location.column, location.cell, remark=statement.remark)
        self.details = details
        self.frame.is_empty = False
        try:
            if statement.layout_error:
                raise statement.layout_error
            self._dispatch_statement(keyword, statement.tokens)
        except (ReadError, KernelError) as error:
            del self.frames[frame_count:]
            cause = error if isinstance(error, ReadError) else ReadError(str(error))
            self.report_error(cause.to_error(location), keyword)
            return False
        return True

    def report_error(self, error: Error, keyword: str) -> None:
        """Records `error`, which made a statement of `keyword` unreadable."""
        if not self.frame.is_incomplete or "is not declared" not in error.message:
            self.errors.append(error)
        if keyword in BLOCK_KEYWORDS:
            self._open_block(None, Scope(self.frame.scope))
        # Without an assumption a later step might be refuted falsely, and without a declaration it might be misread.
        self.frame.is_incomplete |= keyword not in STEP_KEYWORDS

    def _dispatch_statement(self, keyword: str, tokens: list[Token]) -> None:
        if keyword not in STATEMENT_KEYWORDS:
            raise ReadError(f"`{keyword}` does not start a statement{suggest_name(keyword, list(STATEMENT_KEYWORDS))}")
        if keyword in BLOCK_KEYWORDS:
            if tokens[-1].kind != ":":
                raise ReadError(f"a `{keyword}` line must end in `:`", tokens[-1].location)
            if len(self.frames) > MAX_NESTING:
                raise FatalReadError(f"blocks are nested more than {MAX_NESTING} deep")
            tokens = tokens[:-1]
        _READERS[keyword](self, self._make_parser(tokens))

    def _make_parser(self, tokens: list[Token]) -> ClauseParser:
        """Returns a parser for the statement `tokens`, positioned after its keyword."""
        parser = ClauseParser(tokens, self.frame.scope)
        parser.position, parser.index_ranges = 1, self.frame.ranges
        parser.is_assumption = tokens[0].raw in ("assume", "suppose", "define")
        return parser

    def _add_statements(self, *statements: Statement) -> None:
        if not self.frame.is_incomplete:
            self.frame.body += statements
            self.theorems.add_extensions_for(statements)

    def _open_block(self, head: Theorem | Block | None, scope: Scope) -> None:
        self.frames.append(
            replace(
                self.frame, scope=scope, head=head, body=[], spaces=set(), norms=set(), derivatives=set(), is_empty=True
            )
        )

    def _prepare_formula(self, formula: Term, is_assumed: bool = True) -> Term:
        """Returns `formula` once it is valid, after the implicit statements that it needs."""
        check_dependencies(validate_term(formula), is_assumed, self.frame.scope)
        self._add_implicit_statements(formula)
        return formula

    def _add_implicit_statements(self, term: Term) -> None:
        """Adds the dimensions, the norms and the derivatives that `term` is the first to need."""
        origin = Origin(self.origin.file, self.origin.line, self.origin.column, self.origin.cell)
        if assumptions := declare_spaces(term, self.frames, origin):
            self._add_statements(*assumptions)
        if declarations := declare_norms(term, self.frames, origin):
            self.theorems.add_extensions_for(declarations)
        declare_derivatives(term, self.frames, origin)

    def _read_label(self, parser: ClauseParser, is_declaration: bool = False) -> list[Term]:
        """Reads the statement's label, and returns the list of the formulas that it names."""
        token, label = parser.token, parser.parse_label(is_declaration)
        labels, aliases = self.frame.labels, self.details.labels
        if label in labels:
            raise ReadError(f"the label `{label}` is already used in this theorem", token.location)
        formulas = next((labels[alias] for alias in aliases if alias in labels), [])  # shared within one display
        labels.update((name, formulas) for name in (*aliases, label) if name)
        if parser.tokens[0].raw not in STEP_KEYWORDS:
            label = label or next(iter(aliases), "")
        self.origin = replace(self.origin, label=label)
        return formulas

    def _resolve_hint(self, name: str, token: Token) -> tuple[Iterable[Term], bool]:
        """Returns the formulas that the hint `name` cites, and whether only their symbols may be given values."""
        for labels in (self.frame.labels, self.frames[0].labels):
            if name in labels:
                return labels[name], bool(labels[name]) and name not in self.theorems.bodies_by_name
        if name in self.theorems.bodies_by_name:
            return self.theorems.iterate_terms(name), name not in self.theorems.library_names
        entry = self.frame.scope.get(name) or self.frame.scope.get(token.text if token.raw == name else "")
        if entry and entry.term.op == "lambda":
            return [entry.term], False
        if name == self.path.stem and any(isinstance(statement, Claim) for statement in self.frames[0].body):
            return [], False
        for theorem in self.frames[0].body:
            if isinstance(theorem, Theorem) and any(statement.origin.label == name for statement in theorem.body):
                raise ReadError(f"the label `{name}` belongs to the theorem `{theorem.name}`", token.location)
        self.theorems.add_extensions()
        if name in self.theorems.bodies_by_name:
            return self._resolve_hint(name, token)
        advice = suggest_name(name, [*self.frame.labels, *self.theorems.bodies_by_name, "induction"])
        raise ReadError(f"the hint `{name}` is not a label, a theorem or a definition above{advice}", token.location)

    def _declare_name(self, token: Token, name: str, kind: DeclaredSort, scope: Scope) -> ScopeEntry:
        """Returns the new entry of `name` in `scope`."""
        if scope.has_conflict(name, kind) or self.frame.scope.has_conflict(name, kind):
            raise ReadError(f"`{name}` is already declared in this block", token.location)
        return scope.declare_symbol(name, kind)

    def _read_theorem(self, parser: ClauseParser) -> None:
        if len(self.frames) > 1:
            raise ReadError("a theorem cannot stand inside another block")
        name = parser.parse_tag("the theorem's name")
        title = parser.take_token().text if parser.kind == "string" else ""
        parser.expect_end()
        self._open_block(Theorem(name, (), title, self.origin), Scope(self.frame.scope, is_theorem=True))
        self.frame.theorem, self.frame.labels = name, {}
        self.frame.ranges = {index: set(ranges) for index, ranges in self.frame.ranges.items()}

    def _read_let(self, parser: ClauseParser) -> None:
        if parser.accept_norm_declaration():
            if self.frame.scope.has_norm:
                raise ReadError("the norm is already declared in this block")
            self.frame.scope.has_norm = True
            return
        declarations = parser.parse_declarations()
        parser.expect_end()
        for token, name, kind in declarations:
            entry = self._declare_name(token, name, kind, self.frame.scope)
            self._add_implicit_statements(entry.term)
            self._add_statements(Let(entry.term, self.origin, str(kind)))
            self._add_statements(*(Let(companion, self.origin) for companion in entry.companions))
            self._add_statements(*(Assume(guard, self.origin, True) for guard in entry.guards))

    def _parse_hypothesis(self, parser: ClauseParser, role: str) -> Term:
        """Returns the rest of the statement as a formula. `role` names it in an error message."""
        formula = self._prepare_formula(parser.parse_proposition(parser.parse_formula, role))
        parser.expect_end()
        return formula

    def _read_assume(self, parser: ClauseParser) -> None:
        labelled = self._read_label(parser)
        formula = self._parse_hypothesis(parser, "an assumption")
        labelled.append(formula)
        assumption = Assume(formula, self.origin)
        if self.details.advice:
            alternatives = self._parse_alternative(lambda other: [self._parse_hypothesis(other, "an assumption")])
            self.ambiguities[assumption] = Ambiguity((formula, *(alternatives or [FALSE])), self.details.advice)
        self._add_statements(assumption)
        self.frame.scope.assumptions.append(formula)
        parts = (formula, *get_operands(formula, "and"))
        self.frame.scope.named_extrema.update(
            parser.extremum_equations[part] for part in parts if part in parser.extremum_equations
        )

    def _parse_alternative(self, parse: Callable[[ClauseParser], list[Term]]) -> list[Term]:
        """Returns what `parse` makes of the statement's second reading; nothing if the language cannot state that."""
        if self.details.alternative is None:
            return []
        try:
            return parse(self._make_parser(self.details.alternative))
        except ReadError, KernelError:
            return []

    def _read_suppose(self, parser: ClauseParser) -> None:
        if self.details.advice:
            raise ReadError(f"this hypothesis is ambiguous: {self.details.advice}")
        labelled = self._read_label(parser)
        labelled.append(self._parse_hypothesis(parser, "what is supposed"))
        formula = parser.require_nonrandom(labelled[-1], parser.tokens[0])
        self._open_block(Block((), (), formula, self.origin), Scope(self.frame.scope))
        self.frame.scope.assumptions.append(formula)
        self.frame.is_under_suppose = True

    def _read_for(self, parser: ClauseParser) -> None:
        binders = parser.parse_binders()
        parser.expect_end()
        symbols = tuple(symbol for binder in binders for symbol in (binder.entry.term, *binder.entry.companions))
        guards = [binder.guard for binder in binders if binder.guard is not TRUE]
        for symbol in symbols:
            self._add_implicit_statements(symbol)
        hypothesis = self._prepare_formula(join_terms("and", guards, TRUE))
        derivatives = find_derivative_symbols(hypothesis, symbols)
        self._open_block(Block((), (*symbols, *derivatives), hypothesis, self.origin), Scope(parser.scope))
        self.frame.derivatives.update(derivatives)

    def _read_define(self, parser: ClauseParser) -> None:
        labelled = self._read_label(parser)
        token = parser.token
        name, entry = parse_definition(parser)
        if self.frame.scope.has_conflict(name, entry.declared_sort):
            raise ReadError(f"`{name}` is already declared in this block", token.location)
        check_dimensions(entry.term, self.frame.scope)
        labelled.append(entry.term)
        self.frame.scope.add_entry(name, entry)
        self.definitions.append(Definition(name, entry, self.origin, self.frame.theorem))

    def _parse_links(self, parser: ClauseParser) -> list[Term]:
        """Returns the closed formula of each link of the step at `parser`."""
        binders, links = parser.parse_step(self._resolve_hint)
        return [quantify_binders("forall", binders, link.formula) for link in links]

    def _read_step(self, parser: ClauseParser) -> None:
        is_shown = parser.tokens[0].raw == "show"
        if is_shown and self.frame.is_under_suppose:
            raise ReadError("`show` stands outside any `suppose`; here, write `step`")
        labelled = self._read_label(parser)
        start = parser.position
        binders, links = parser.parse_step(self._resolve_hint)
        formulas = [quantify_binders("forall", binders, link.formula) for link in links]
        depth = len(self.frames) - 1
        if (constraint := find_new_constraint(formulas, self.frames)) is not TRUE:
            # The block keeps the assumption about a dimension from later steps.
            self._open_block(Block((), (), constraint, replace(self.origin, label="", remark="")), self.frame.scope)
            self.frame.is_empty = False
        claims = []
        for index, (formula, origin) in enumerate(
            zip(formulas, self.details.get_origins(links, self.origin), strict=True)
        ):
            self._prepare_formula(formula, is_assumed=False)
            remark = "" if index else origin.remark
            claims.append(Claim(formula, replace(origin, link=origin.link + index, remark=remark), is_shown))
        labelled += [claim.formula for claim in claims]
        self._add_statements(*claims)
        self.close_blocks(depth)
        if self.details.is_reason:
            self.reasons.update(claims)
        if self.details.advice:
            alternative = join_terms("and", self._parse_alternative(self._parse_links), TRUE)
            self.ambiguities |= {
                claim: Ambiguity((claim.formula, alternative), self.details.advice) for claim in claims
            }
        if parser.has_truncated_sum:
            parser.position, parser.scope, parser.extends_sums = start, self.frame.scope, True
            self._record_wide_sums(parser, claims)

    def _record_wide_sums(self, parser: ClauseParser, claims: list[Claim]) -> None:
        """Records how `claims` read if each sum takes all the terms after it."""
        try:
            formulas = self._parse_links(parser)
        except ReadError:
            return  # that reading has a sort error
        for claim, formula in zip(claims, formulas, strict=True):
            if formula is not claim.formula:
                self.second_readings[claim] = formula

    def _read_obtain(self, parser: ClauseParser) -> None:
        labelled = self._read_label(parser, is_declaration=True)
        parser.scope = inner = Scope(self.frame.scope)
        entries = [self._declare_name(*declaration, inner) for declaration in parser.parse_declarations()]
        parser.expect_token("with")
        formula = parser.parse_proposition(parser.parse_formula, "what follows `with`")
        guards = [guard for entry in entries for guard in entry.guards]
        formula = self._prepare_formula(join_terms("and", [*guards, formula], TRUE))
        for entry in entries:
            self._add_implicit_statements(entry.term)
        parser.scope = self.frame.scope
        hints: list[Hint] = []
        expected_verdict = ""
        while parser.kind == "by" or (parser.kind == "expect" and not expected_verdict):
            if parser.take_token().kind == "by":
                sorts = {name: entry.term.sort for name, entry in inner.entries.items()}
                hints += parser.parse_hints(self._resolve_hint, sorts)
            else:
                expected_verdict = parser.parse_verdict()
        parser.expect_end()
        labelled.append(formula)
        for name, entry in inner.entries.items():
            self.frame.scope.add_entry(name, entry._replace(is_obtained=True))
        self.frame.scope.assumptions.append(formula)
        symbols = tuple(symbol for entry in entries for symbol in (entry.term, *entry.companions))
        derivatives = find_derivative_symbols(formula, symbols)
        self.frame.derivatives.update(derivatives)
        origin = replace(self.origin, hints=tuple(hints), expect=expected_verdict)
        self._add_statements(Obtain((*symbols, *derivatives), formula, origin))

    def _read_use(self, parser: ClauseParser) -> None:
        if len(self.frames) > 1:
            raise ReadError("`use` stands outside any theorem")
        name = parser.expect_token("string", "a file's name in quotes").text
        parser.expect_end()
        used = self.load_source(self.path.parent / name)
        if used not in self.uses:
            self.uses.append(used)
            self.theorems.add_module(used.module)
            self.imported.import_definitions(used.exports)

    def _read_run(self, parser: ClauseParser) -> None:
        run = parse_run(parser, self.origin)
        outermost = self.frames[0]
        is_in_theorem = len(self.frames) > 1 and isinstance(self.frames[1].head, Theorem)
        frame = self.frames[1] if is_in_theorem else outermost
        if frame.run and (frame is outermost or frame.run is not outermost.run):
            raise ReadError("a theorem has one `run` at most")
        frame.run = run


_READERS: frozendict[str, Callable[[Builder, ClauseParser], None]] = frozendict(
    {
        "theorem": Builder._read_theorem,
        "let": Builder._read_let,
        "assume": Builder._read_assume,
        "define": Builder._read_define,
        "step": Builder._read_step,
        "show": Builder._read_step,
        "obtain": Builder._read_obtain,
        "for": Builder._read_for,
        "suppose": Builder._read_suppose,
        "use": Builder._read_use,
        "run": Builder._read_run,
    }
)
