"""Parses conventionally spaced ASCII expressions for the oracle, independently of the product's parser."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from tests.stress import oracle_notions as notions

# `<` and `>` between spaces are relations, and otherwise delimit an inner product.
TOKEN_PATTERN = re.compile(
    r"(?P<relation>(?<= )(?:<=|>=|!=|[<>=])(?= ))|(?P<opening_bars>(?<![\w)\]>|])\|+(?=\S))"
    r"|grad \w+|\d+(?:\.\d+)?|\w+|\.\.|\S"
)
FACTOR_START_PATTERN = re.compile(r"[\w .]*\w|[*/(\[<]|\(\|")
END_OF_INPUT, OPENING_BAR, RELATION_SUFFIX = "", "(|", "?"
RELATIONS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
BIG_OPERATORS = {"sum": "sum", "prod": "prod", "min": "least", "max": "greatest"}
BOUNDED_QUANTIFIERS = {"forall": "every", "exists": "some"}
FUNCTIONS = {"sqrt", "exp", "log", "floor", "ceil", "abs", "norm", *BIG_OPERATORS}
CONNECTIVES = ("iff", "implies", "or", "and")  # by increasing precedence
KEYWORDS = {*CONNECTIVES, "for", "in", "then", "else"}
DIMENSIONED_SORTS = ("vector(d)", "matrix(d, d)")
ARRAY_SORTS = ("vector", "matrix", *DIMENSIONED_SORTS)
NOTION_SORTS = {
    "hadamard": "vector(d)",
    "diag": "matrix(d, d)",
    **dict.fromkeys(["union", "intersection", "difference"], "finset"),
}


class Node(NamedTuple):
    """An expression tree. The oracle reads `sort` only to distinguish vectors and matrices from the rest."""

    op: str
    args: tuple = ()
    data: Any = None
    sort: Any = "real"


def make_node(op, *args):
    """Returns `op` applied to `args`, with the sort of its last array operand unless its result is a scalar."""
    array_sorts = [operand.sort for operand in args if operand.sort in ARRAY_SORTS]
    return Node(op, args, None, array_sorts[-1] if array_sorts and op not in ("inner", "norm") else "real")


def make_call(function, *args, sort="real"):
    return Node("call", args, function, sort)


def bind_names(names, sorts, body):
    """Returns the lambda that binds `names`, of these `sorts`, in `body`."""

    def replace_names(tree, level):
        if tree.op == "symbol" and tree.data[0] in names:
            return tree._replace(op="bound", data=(level + names[::-1].index(tree.data[0]),))
        inner_level = level + len(tree.data[0]) if tree.op == "lambda" else level
        return tree._replace(args=tuple(replace_names(operand, inner_level) for operand in tree.args))

    return Node("lambda", (replace_names(body, 0),), (tuple(sorts),), body.sort)


def parse_text(text, sorts, definitions=()):
    """Returns the tree of `text`. `sorts` gives the sort of each name, and `definitions` the tree of a defined one."""
    parser = _Parser(text, dict(sorts), dict(definitions))
    tree = parser.parse_formula()
    parser.expect_token(END_OF_INPUT)
    return tree


def _iter_tokens(text):
    for match in TOKEN_PATTERN.finditer(text):
        if match["opening_bars"]:
            yield from [OPENING_BAR] * len(match[0])
        elif match["relation"]:
            yield RELATIONS[match[0]] + RELATION_SUFFIX
        else:
            yield match[0]


class _Parser:
    """A recursive-descent parser. `tokens` is a stack, with the next token last."""

    def __init__(self, text, sorts, definitions):
        self.text, self.sorts, self.definitions = text, sorts, definitions
        self.tokens = [END_OF_INPUT, *reversed(list(_iter_tokens(text)))]

    def accept_token(self, *candidates):
        """Consumes and returns the next token if it is one of `candidates`; otherwise returns None."""
        return self.tokens.pop() if self.tokens[-1] in candidates else None

    def expect_token(self, expected):
        if (actual := self.tokens.pop()) != expected:
            raise SyntaxError(f"expected `{expected}`, got `{actual}` in `{self.text}`")

    def parse_list(self, terminator):
        """Returns the comma-separated formulas up to the token `terminator`, which it consumes."""
        items = [self.parse_formula()]
        while self.accept_token(","):
            items.append(self.parse_formula())
        self.expect_token(terminator)
        return items

    def parse_formula(self, connectives=CONNECTIVES):
        """Returns a formula whose outermost operators are among `connectives`, which associate to the right."""
        if not connectives:
            return self.parse_relation()
        left = self.parse_formula(connectives[1:])
        if self.accept_token(connectives[0]):
            return make_node(connectives[0], left, self.parse_formula(connectives))
        return left

    def parse_relation(self):
        """Returns a negation, a quantifier, a membership, a chain of relations, or a plain sum."""
        if self.accept_token("not"):
            return make_node("not", self.parse_relation())
        if quantifier := self.accept_token("forall", "exists"):
            return self.parse_quantifier(quantifier)
        left, links = self.parse_sum(), []
        if self.accept_token("in"):
            region = self.parse_primary()
            return (
                make_call(frozenset.__contains__, region, left)
                if region.sort == "finset"
                else Node("apply", (region, left))
            )
        while self.tokens[-1].endswith(RELATION_SUFFIX):
            op = self.tokens.pop().removesuffix(RELATION_SUFFIX)
            right = self.parse_sum()
            links.append(Node(op, (left, right)))
            left = right
        return Node("and", tuple(links)) if links else left

    def parse_quantifier(self, quantifier):
        """Returns the formula that follows the keyword `quantifier`, over a sort or over a range."""
        name = self.tokens.pop()
        self.expect_token("in")
        sort = self.accept_token("real", "int", "nat", "vector")
        limits = () if sort else self.parse_range()
        self.expect_token(":")
        self.sorts[name] = sort or "int"
        predicate = bind_names([name], [sort or "int"], self.parse_formula())
        return Node(quantifier if sort else BOUNDED_QUANTIFIERS[quantifier], (*limits, predicate))

    def parse_range(self):
        lower = self.parse_sum()
        self.expect_token("..")
        return lower, self.parse_sum()

    def parse_sum(self):
        tree = self.parse_product()
        while sign := self.accept_token("+", "-"):
            summand = self.parse_product()
            tree = make_node("add", tree, summand if sign == "+" else make_node("neg", summand))
        return tree

    def parse_product(self):
        tree = self.parse_power()
        while self.tokens[-1] not in KEYWORDS and FACTOR_START_PATTERN.fullmatch(self.tokens[-1]):
            op = "div" if self.accept_token("*", "/") == "/" else "mul"
            tree = make_node(op, tree, self.parse_power())
        return tree

    def parse_power(self):
        if self.accept_token("-"):
            return make_node("neg", self.parse_power())
        tree = self.parse_primary()
        while self.accept_token("^"):
            if self.accept_token("T"):
                tree = make_node("transpose", tree)
            elif tree.sort in ARRAY_SORTS:
                for token in "(-1)":
                    self.expect_token(token)
                tree = make_call(notions.invert_matrix, tree, sort=tree.sort)
            else:
                tree = make_node("pow", tree, self.parse_power())
        return tree

    def parse_primary(self):
        """Returns a bracketed expression, a literal, a call or a name."""
        token = self.tokens.pop()
        match token:
            case "(":
                return self.parse_list(")")[0]
            case "[":
                items = self.parse_list("]")
                return Node("list", tuple(items), None, "matrix" if items[0].sort == "vector" else "vector")
            case "<":
                return make_node("inner", *self.parse_list(">"))
            case "(|":
                return self.parse_bars()
            case "E" | "P" | "Var" | "Cov" | "independent" | "measurable":
                return self.parse_random_notion(token)
            case "diff":
                self.expect_token("(")
                expression, variable = self.parse_list(")")
                function = bind_names([variable.data[0]], [variable.sort], expression)
                return Node("derivative", (function, variable), None, variable.sort)
            case "identity":
                for token in "(d)":
                    self.expect_token(token)
                return Node("identity", (), "d", "matrix(d, d)")
            case "if":
                [test], [if_true] = self.parse_list("then"), self.parse_list("else")
                return make_node("if", test, if_true, self.parse_sum())
            case "true" | "false":
                return Node(token)
            case "I":
                return Node("identity", sort="matrix")
            case "proj":
                self.expect_token("(")
                region, point = self.parse_list(")")
                return Node("apply", (Node("symbol", (), (f"proj {region.data[0]}",)), point), None, "vector")
        if token in notions.VALUE_NOTIONS:
            self.expect_token("(")
            return make_call(notions.VALUE_NOTIONS[token], *self.parse_list(")"), sort=NOTION_SORTS.get(token, "real"))
        if token[:1].isdigit():
            return Node("number", (), Fraction(token))
        return self.parse_call(token) if token in FUNCTIONS else self.parse_name(token)

    def parse_random_notion(self, name):
        """Returns the call of `name`, whose arguments a bar and a condition may follow."""
        closer = "]" if name == "E" else ")"
        self.expect_token("[" if name == "E" else "(")
        arguments = [self.parse_formula()]
        while self.accept_token(","):
            arguments.append(self.parse_formula())
        conditions = self.parse_list(closer) if self.accept_token("|") else self.expect_token(closer) or []
        evaluate = partial(notions.evaluate_random_notion, name, len(arguments))
        return Node("special_form", (*arguments, *conditions), evaluate, arguments[0].sort if name == "E" else "real")

    def parse_bars(self):
        """Returns what follows an opening bar: a norm if two bars enclose a vector, and otherwise an absolute value."""
        if self.tokens[-1] == OPENING_BAR:
            saved_tokens = list(self.tokens)
            self.tokens.pop()
            with suppress(SyntaxError):
                operand = self.parse_list("|")[0]
                if operand.sort in ARRAY_SORTS and self.accept_token("|"):
                    if self.tokens[-1].startswith("_"):
                        return make_call(partial(notions.compute_norm, self.tokens.pop()[1:]), operand)
                    return make_node("norm", operand)
            self.tokens = saved_tokens
        return make_node("abs", *self.parse_list("|"))

    def parse_call(self, name):
        """Returns the call of the built-in function `name`, with operands or with `for` and a range."""
        self.expect_token("(")
        first = self.parse_formula()
        if self.accept_token("for"):
            index = self.tokens.pop()
            self.expect_token("in")
            if (self.sorts | NOTION_SORTS).get(self.tokens[-1]) == "finset":
                [members] = self.parse_list(")")
                return make_call(partial(notions.fold_set, name), members, bind_names([index], ["int"], first))
            limits = self.parse_range()
            self.expect_token(")")
            return make_node(BIG_OPERATORS[name], *limits, bind_names([index], ["int"], first))
        if self.accept_token(","):
            return make_node(name, first, *self.parse_list(")"))
        self.expect_token(")")
        return make_node(name, first)

    def parse_name(self, name):
        """Returns the symbol or definition `name`, applied to the arguments that follow if it is a function."""
        if not re.fullmatch(r"[\w ]+", name):
            raise SyntaxError(f"expected a name, got `{name}` in `{self.text}`")
        sort = self.sorts.get(name, "int")  # an index may be bound only after its use
        head = self.definitions.get(name, Node("symbol", (), (name,), sort))
        if isinstance(sort, tuple) and self.accept_token("("):
            return Node("apply", (head, *self.parse_list(")")), None, sort[1])
        if sort in DIMENSIONED_SORTS and self.accept_token("["):
            return make_call(notions.get_entry, head, *self.parse_list("]"))
        return head
