"""Terms, statements and proofs as JSON data. Decoding builds them through `make_term` and `RULES`, which checks them.

Terms and proofs are tables whose rows refer to earlier rows by index, so sharing is kept and there is no cycle.
Every name in the data is a string literal of the kernel, independent of Python names. See docs/certificates.md.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from checker.kernel.errors import RuleError
from checker.kernel.operators import SPACE_OPERATORS
from checker.kernel.rules import RULES, Proof
from checker.kernel.sorts import Arrow
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Origin, Statement, Theorem
from checker.kernel.terms import Rational, Signature, Term, check_bit_length, make_term

MAX_NESTING = 300  # of blocks, and of sorts
MAX_DIGITS = 4300  # of a numerator or a denominator: the limit of Python's `int`

# A shape describes a value: it is a type, a list [shape] for any number of items, or a tuple of shapes.
# `Arrow` stands for any sort, and `Fraction` for any rational.
type Shape = Any

RULE_SHAPES: frozendict[str, tuple[Shape, ...]] = frozendict(
    {
        "assume": (Term,),
        "axiom": (str, [Term]),
        "spaces": (Proof, [(str, str)]),
        "cut": (Proof, Proof),
        "contradiction": (Term, Proof),
        "clash": (Proof, Proof),
        "conjunct": (Proof, int),
        "cases": (Proof, [Proof]),
        "instantiate": (Proof, Term),
        "witness": (Proof, Term, Proof),
        "combine": ([(Fraction, [Proof], [Term])], [(Proof, Term)]),
        "oracle": (str, [Proof]),
    }
)
_DATA_SHAPES: frozendict[str, tuple[Shape, ...]] = frozendict(
    {
        "number": (Fraction,),
        "symbol": (str, Arrow),
        "bound": (int, Arrow),
        "lambda": ([Arrow], [str], str, Term),
    }
)
_STATEMENT_SHAPES: frozendict[str, dict[str, Shape]] = frozendict(
    {
        "let": {"symbol": Term, "declared": str},
        "assume": {"formula": Term, "implicit": bool},
        "claim": {"formula": Term, "shown": bool},
        "obtain": {"symbols": [Term], "formula": Term},
        "block": {"symbols": [Term], "hypothesis": Term, "body": [Statement]},
        "theorem": {"name": str, "title": str, "body": [Statement]},
    }
)
_ORIGIN_SHAPES: frozendict[str, Shape] = frozendict(
    {"file": str, "line": int, "column": int, "cell": int, "label": str, "expect": str, "link": int}
)
_RATIONAL_PATTERN = re.compile(rf"(-?[0-9]{{1,{MAX_DIGITS}}})(?:/([1-9][0-9]{{0,{MAX_DIGITS - 1}}}))?")


def _get_statement_fields(statement: Statement) -> tuple[str, dict[str, Any]]:
    """Returns the kind of `statement`, and its fields under the keys of `_STATEMENT_SHAPES`."""
    match statement:
        case Let():
            return "let", {"symbol": statement.symbol, "declared": statement.declared}
        case Assume():
            return "assume", {"formula": statement.formula, "implicit": statement.implicit}
        case Claim():
            return "claim", {"formula": statement.formula, "shown": statement.shown}
        case Obtain():
            return "obtain", {"symbols": statement.symbols, "formula": statement.formula}
        case Block():
            return "block", {"symbols": statement.symbols, "hypothesis": statement.hypothesis, "body": statement.body}
        case Theorem():
            return "theorem", {"name": statement.name, "title": statement.title, "body": statement.body}


def _build_statement(kind: str, fields: dict[str, Any], origin: Origin) -> Statement:
    """Returns the statement with this `kind`, `fields` and `origin`: the inverse of `_get_statement_fields`."""
    match kind:
        case "let":
            return Let(fields["symbol"], origin, declared=fields["declared"])
        case "assume":
            return Assume(fields["formula"], origin, implicit=fields["implicit"])
        case "claim":
            return Claim(fields["formula"], origin, shown=fields["shown"])
        case "obtain":
            return Obtain(fields["symbols"], fields["formula"], origin)
        case "block":
            return Block(fields["body"], fields["symbols"], fields["hypothesis"], origin)
    assert kind == "theorem"
    return Theorem(fields["name"], fields["body"], fields["title"], origin)


def _get_origin_fields(origin: Origin) -> dict[str, Any]:
    """Returns the fields of `origin` that a certificate stores, under the keys of `_ORIGIN_SHAPES`."""
    return {
        "file": origin.file,
        "line": origin.line,
        "column": origin.column,
        "cell": origin.cell,
        "label": origin.label,
        "expect": origin.expect,
        "link": origin.link,
    }


def _build_origin(fields: dict[str, Any]) -> Origin:
    """Returns the origin with these `fields`: the inverse of `_get_origin_fields`."""
    return Origin(
        file=fields["file"],
        line=fields["line"],
        column=fields["column"],
        cell=fields["cell"],
        label=fields["label"],
        expect=fields["expect"],
        link=fields["link"],
    )


class Encoder:
    """Encodes values, and collects the tables `terms` and `rules` that the encoded data refers to.

    A statement omits the origin fields that have their defaults, where `file` is the default file.
    """

    def __init__(self, file: str = "") -> None:
        self.terms: list[Any] = []
        self.rules: list[Any] = []
        self._row_indices: dict[Term | Proof, int] = {}
        self._origin_defaults = _get_origin_fields(Origin(file))

    def encode_value(self, shape: Shape, value: Any) -> Any:
        """Returns the JSON data of `value`, which has this `shape`. That of a term or a proof is its row index."""
        if shape is Term or shape is Proof:
            if value not in self._row_indices:
                table = self.terms if shape is Term else self.rules
                row = self._encode_term(value) if shape is Term else self._encode_rule(value)
                self._row_indices[value] = len(table)
                table.append(row)
            return self._row_indices[value]
        if type(shape) is list:
            return [self.encode_value(shape[0], item) for item in value]
        if type(shape) is tuple:
            return [self.encode_value(item_shape, item) for item_shape, item in zip(shape, value, strict=True)]
        if shape is Fraction:
            return str(value)
        if shape is Arrow and isinstance(value, Arrow):
            return self.encode_value(([Arrow], Arrow), value)
        if shape is Statement:
            return self._encode_statement(value)
        return value

    def _encode_term(self, term: Term) -> list[Any]:
        """Returns the row of `term`, after adding the rows of its operands."""
        if term.op not in _DATA_SHAPES:
            spaces = [term.data] if term.data else []
            return [term.op, *[self.encode_value(Term, operand) for operand in term.args], *spaces]
        items = [term.data] if term.op == "number" else term.data + term.args
        return [term.op, *self.encode_value(_DATA_SHAPES[term.op], items)]

    def _encode_rule(self, proof: Proof) -> list[Any]:
        """Returns the row of the last rule of `proof`, after adding the rows of its arguments."""
        return [proof.rule, *self.encode_value(RULE_SHAPES[proof.rule], proof.arguments)]

    def _encode_statement(self, statement: Statement) -> dict[str, Any]:
        """Returns the JSON object of `statement`."""
        kind, fields = _get_statement_fields(statement)
        origin_fields = _get_origin_fields(statement.origin)
        return {
            "kind": kind,
            **{key: value for key, value in origin_fields.items() if value != self._origin_defaults[key]},
            **{key: self.encode_value(shape, fields[key]) for key, shape in _STATEMENT_SHAPES[kind].items()},
        }


class Decoder:
    """Decodes data that refers to the tables `terms` and `rules`. Raises `KernelError` on all invalid data.

    `file` is that of each statement that names none.
    """

    def __init__(self, terms: Any = (), rules: Any = (), file: str = "") -> None:
        self.terms: list[Term] = []
        self.proofs: list[Proof] = []
        self._origin_defaults = _get_origin_fields(Origin(file))
        _check_table(terms)
        for row in terms:
            self.terms.append(self._decode_term(row[0], row[1:]))
        _check_table(rules)
        for row in rules:
            self.proofs.append(self._decode_rule(row[0], row[1:]))

    def decode_value(self, shape: Shape, data: Any, depth: int = 0) -> Any:
        """Returns the value of this `shape` that `data` encodes; a list becomes a tuple. `depth` counts the nesting."""
        if shape is Term or shape is Proof:
            return _get_row(self.terms if shape is Term else self.proofs, data)
        if type(data) is shape and (shape is not int or data >= 0):
            return data
        if type(shape) is list and type(data) is list:
            if depth >= MAX_NESTING:
                raise RuleError("nesting", f"blocks and sorts at a depth below {MAX_NESTING}", depth)
            return tuple([self.decode_value(shape[0], item, depth + 1) for item in data])
        if type(shape) is tuple and type(data) is list and len(data) == len(shape):
            return tuple([self.decode_value(*pair, depth) for pair in zip(shape, data, strict=True)])
        if shape is Fraction:
            return _parse_rational(self.decode_value(str, data))
        if shape is Arrow:
            return data if type(data) is str else Arrow(*self.decode_value(([Arrow], str), data, depth))
        if shape is Statement:
            return self._decode_statement(self.decode_value(dict, data), depth)
        raise RuleError("value", _describe_shape(shape), data)

    def _decode_term(self, op: str, items: list[Any]) -> Term:
        """Returns the term of the row `[op, *items]`."""
        if op not in _DATA_SHAPES:
            space = items.pop() if op in SPACE_OPERATORS and items and type(items[-1]) is str else None
            return make_term(op, tuple([_get_row(self.terms, index) for index in items]), space)
        data = self.decode_value(_DATA_SHAPES[op], items)
        if op == "lambda":
            sorts, names, title, body = data
            if len(names) not in (0, len(sorts)):
                raise RuleError("lambda", f"a name count of 0 or {len(sorts)}", len(names))
            return make_term(op, (body,), Signature(sorts, names, title))
        if op == "symbol" and not data[0]:
            raise RuleError("symbol", "a non-empty name", data[0])
        return make_term(op, (), data[0] if op == "number" else data)

    def _decode_rule(self, name: str, items: list[Any]) -> Proof:
        """Returns the proof that the rule `name` derives from the arguments that `items` encodes."""
        if name not in RULE_SHAPES:
            raise RuleError("proof", "the name of a rule", name)
        return RULES[name](*self.decode_value(RULE_SHAPES[name], items))

    def _decode_statement(self, data: dict[str, Any], depth: int) -> Statement:
        """Returns the statement that `data` encodes, at the nesting `depth`."""
        kind = self.decode_value(str, data.get("kind"))
        if kind not in _STATEMENT_SHAPES:
            raise RuleError("statement", f"one of the kinds {', '.join(_STATEMENT_SHAPES)}", kind)
        shapes = _STATEMENT_SHAPES[kind]
        unknown_keys = data.keys() - {"kind", *shapes, *_ORIGIN_SHAPES}
        if unknown_keys:
            raise RuleError(kind, "only known fields", unknown_keys)
        stated = {key: self.decode_value(shape, data[key]) for key, shape in _ORIGIN_SHAPES.items() if key in data}
        fields = {key: self.decode_value(shape, data.get(key), depth) for key, shape in shapes.items()}
        return _build_statement(kind, fields, _build_origin(self._origin_defaults | stated))


def _describe_shape(shape: Shape) -> str:
    """Returns the JSON type of `shape`, which is a list, a tuple or a built-in type, for an error message."""
    if type(shape) is list:
        return "list"
    if type(shape) is tuple:
        return f"list of length {len(shape)}"
    return "non-negative int" if shape is int else str(shape.__name__)


def _get_row[T](table: Sequence[T], index: Any) -> T:
    """Returns the row at `index` of the rows of `table` that have been decoded."""
    if type(index) is not int or not 0 <= index < len(table):
        raise RuleError("reference", f"the index of an earlier row, below {len(table)}", index)
    return table[index]


def _check_table(table: Any) -> None:
    """Raises `RuleError` unless `table` is a list of rows."""
    if type(table) not in (list, tuple):
        raise RuleError("table", "list", table)
    for row in table:
        if type(row) is not list or not row or type(row[0]) is not str:
            raise RuleError("row", "a list that starts with a name", row)


def _parse_rational(text: str) -> Rational:
    """Returns the number that `text` writes as p or p/q."""
    match = _RATIONAL_PATTERN.fullmatch(text)
    if not match:
        raise RuleError("number", f"p or p/q, of at most {MAX_DIGITS} digits each", text)
    numerator, denominator = match.groups()
    return check_bit_length(Fraction(int(numerator), int(denominator)) if denominator else int(numerator))


def encode_proof(proof: Proof) -> dict[str, Any]:
    """Returns the tables of `proof`, whose last rule is its result."""
    encoder = Encoder()
    encoder.encode_value(Proof, proof)
    return {"terms": encoder.terms, "rules": encoder.rules}


def decode_proof(data: dict[str, Any]) -> Proof:
    """Replays the rules of `data`, and returns the proof of the last one."""
    proofs = Decoder(data.get("terms"), data.get("rules")).proofs
    if not proofs:
        raise RuleError("proof", "at least one rule", proofs)
    return proofs[-1]


def encode_module(module: Module, file: str) -> dict[str, Any]:
    """Returns the JSON data of `module`, without its `uses`. Statements from `file` do not repeat that name."""
    encoder = Encoder(file)
    body = encoder.encode_value([Statement], module.body)
    return {"name": module.name, "file": file, "terms": encoder.terms, "body": body}


def decode_module(data: dict[str, Any], uses: tuple[Module, ...], strict_powers: bool = False) -> Module:
    """Returns the module that `data` encodes, with these `uses` and `strict_powers`."""
    decoder = Decoder(data.get("terms"), file=Decoder().decode_value(str, data.get("file")))
    name = decoder.decode_value(str, data.get("name"))
    return Module(name, decoder.decode_value([Statement], data.get("body")), uses, strict_powers)
