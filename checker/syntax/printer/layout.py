"""The layout tree: the printed structure of a term, independent of the spelling.

Brackets are not part of the tree, because precedence depends on the renderer: `\\frac{a}{b}` binds tighter than `a/b`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum, auto

from checker.syntax.printer.functions import FunctionNotation


class Precedence(IntEnum):
    """How tightly a construct binds, in increasing order."""

    LOWEST = auto()
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    RELATION = auto()
    SUM = auto()
    BIG_OPERATOR = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


@dataclass(slots=True)
class Identifier:
    """A name, as it is declared."""

    name: str


@dataclass(slots=True)
class Numeral:
    """A nonnegative integer or decimal."""

    digits: str


@dataclass(slots=True)
class Operand:
    """`content`, in brackets unless its precedence is at least `minimum`."""

    content: Layout
    minimum: Precedence


@dataclass(slots=True)
class Template:
    """Fixed notation, which each renderer looks up by `key`, around `parts`. A constant has no parts."""

    key: str
    parts: tuple[Layout, ...] = ()
    precedence: Precedence = Precedence.ATOM


@dataclass(slots=True)
class InfixChain:
    """The operand `first`, and then the pairs of `rest`: the key of an infix operator, and its right operand."""

    first: Layout
    rest: tuple[tuple[str, Layout], ...]
    precedence: Precedence


@dataclass(slots=True)
class CommaList:
    items: tuple[Layout, ...]


@dataclass(slots=True)
class Product:
    """Juxtaposed `factors`. If `may_end_open`, a last factor that is a big operator needs no brackets."""

    factors: tuple[Operand, ...]
    may_end_open: bool


@dataclass(slots=True)
class Fraction:
    """A quotient. A renderer that stacks the operands ignores their minimum precedences."""

    numerator: Operand
    denominator: Operand


@dataclass(slots=True)
class Power:
    """`base` raised to `exponent`, or transposed if `exponent` is None."""

    base: Layout
    exponent: Layout | None


@dataclass(slots=True)
class Subscripted:
    """`base` with the `subscript` that selects a norm."""

    base: Layout
    subscript: Layout


@dataclass(slots=True)
class BigOperator:
    """A `sum`, `prod`, `min` or `max`, by `name`. `is_shadowed` says that a symbol has that name too.

    If `upper` is None, `lower` is the set of the indices, of which `condition` may select some.
    """

    name: str
    index: Identifier
    lower: Layout
    upper: Layout | None
    body: Operand
    is_shadowed: bool
    condition: Layout | None = None


@dataclass(slots=True)
class Application:
    function: Layout
    arguments: CommaList


@dataclass(slots=True)
class BuiltinCall:
    """A built-in function. `is_shadowed` says that a symbol has its name.

    `nested_bars` holds those of `abs` and `norm` that make its own bars unclear if they use the same glyph.
    """

    notation: FunctionNotation
    arguments: CommaList
    is_shadowed: bool
    nested_bars: frozenset[str] = frozenset()


type Layout = (
    Identifier
    | Numeral
    | Operand
    | Template
    | InfixChain
    | CommaList
    | Product
    | Fraction
    | Power
    | Subscripted
    | BigOperator
    | Application
    | BuiltinCall
)


class Renderer[Output](ABC):
    """Renders a layout tree. This class decides the brackets; a subclass supplies the notation."""

    stacks_fractions: bool
    prefix_operators: frozenset[str]  # the big operators that precede their body; the others enclose it

    def render_layout(self, layout: Layout) -> Output:
        """Return the rendering of `layout`. Raise TypeError if it is no layout node."""
        match layout:
            case Identifier(name):
                return self.render_identifier(name)
            case Numeral(digits):
                return self.render_numeral(digits)
            case Operand(content):
                return self.render_layout(Template("group", (content,)) if self.needs_brackets(layout) else content)
            case Template():
                return self.render_template(layout)
            case InfixChain():
                return self.render_infix_chain(layout)
            case CommaList():
                return self.render_comma_list(layout)
            case Product(factors):
                if self.has_open_end(layout):
                    return self.render_product([*factors[:-1], factors[-1].content])
                return self.render_product(list(factors))
            case Fraction():
                return self.render_fraction(layout)
            case Power():
                return self.render_power(layout)
            case Subscripted():
                return self.render_subscripted(layout)
            case BigOperator():
                return self.render_big_operator(layout)
            case Application():
                return self.render_application(layout)
            case BuiltinCall():
                return self.render_builtin_call(layout)
        raise TypeError(f"expected a layout node, got {type(layout).__name__}")

    def get_precedence(self, layout: Layout) -> Precedence:
        """Return how tightly the rendering of `layout` binds."""
        match layout:
            case Template() | InfixChain():
                return layout.precedence
            case Operand(content) if not self.needs_brackets(layout):
                return self.get_precedence(content)
            case Product():
                return Precedence.BIG_OPERATOR if self.has_open_end(layout) else Precedence.PRODUCT
            case Fraction():
                return Precedence.POWER if self.stacks_fractions else Precedence.PRODUCT
            case Power():
                return Precedence.POWER
            case BigOperator() if self.is_prefix(layout):
                return Precedence.BIG_OPERATOR
        return Precedence.ATOM

    def is_prefix(self, operator: BigOperator) -> bool:
        """Return whether `operator` precedes its body. In text, one with a condition encloses it."""
        return operator.name in self.prefix_operators and operator.condition is None

    def needs_brackets(self, operand: Operand) -> bool:
        return self.get_precedence(operand.content) < operand.minimum

    def has_open_end(self, product: Product) -> bool:
        """Return whether `product` ends in a big operator without brackets, whose body would take what follows."""
        return product.may_end_open and self.get_precedence(product.factors[-1].content) == Precedence.BIG_OPERATOR

    @abstractmethod
    def render_identifier(self, name: str) -> Output: ...

    @abstractmethod
    def render_numeral(self, digits: str) -> Output: ...

    @abstractmethod
    def render_template(self, template: Template) -> Output: ...

    @abstractmethod
    def render_infix_chain(self, chain: InfixChain) -> Output: ...

    @abstractmethod
    def render_comma_list(self, comma_list: CommaList) -> Output: ...

    @abstractmethod
    def render_product(self, factors: list[Layout]) -> Output: ...

    @abstractmethod
    def render_fraction(self, fraction: Fraction) -> Output: ...

    @abstractmethod
    def render_power(self, power: Power) -> Output: ...

    @abstractmethod
    def render_subscripted(self, subscripted: Subscripted) -> Output: ...

    @abstractmethod
    def render_big_operator(self, operator: BigOperator) -> Output: ...

    @abstractmethod
    def render_application(self, application: Application) -> Output: ...

    @abstractmethod
    def render_builtin_call(self, call: BuiltinCall) -> Output: ...


def get_base_operand(power: Power) -> Layout:
    """Return the base of `power` for a renderer with real superscripts, where a name such as `w^*` needs brackets."""
    if isinstance(power.base, Identifier) and "^" in power.base.name:
        return Template("group", (power.base,))
    return Operand(power.base, Precedence.ATOM)
