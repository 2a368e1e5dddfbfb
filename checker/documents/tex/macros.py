"""The meanings that a command can have, and the table that scopes them by group."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from checker.documents.tex.tokens import TexToken, get_significant_texts, join_tokens

MAX_CANDIDATES = 4  # meanings kept for one uncertain command
NO_VALUE = "\\ no value"  # the text of xparse's marker for an omitted argument


class ParameterKind(Enum):
    MANDATORY = auto()
    DELIMITED = auto()  # ends at `Parameter.closer`
    OPTIONAL = auto()  # between `Parameter.opener` and `Parameter.closer`, if present
    FLAG = auto()  # the token `Parameter.opener`, if present
    SCRIPT = auto()  # the token `Parameter.opener` and an argument, if present
    BODY = auto()  # the body of the current environment


class Parameter(NamedTuple):
    """An omitted argument is replaced by `default`, or by NO_VALUE if `default` is None."""

    kind: ParameterKind = ParameterKind.MANDATORY
    opener: str = ""
    closer: tuple[str, ...] = ()
    default: Sequence[TexToken] | None = None

    @property
    def signature(self) -> tuple[object, ...]:
        default = None if self.default is None else get_significant_texts(self.default)
        return self.kind, self.opener, self.closer, default


class Macro(NamedTuple):
    """An environment is the pair of macros `\\name` and `\\endname`, as in LaTeX."""

    parameters: Sequence[Parameter] = ()
    body: Sequence[TexToken] = ()
    prefix: tuple[str, ...] = ()  # the tokens that must follow the name
    is_paired_delimiter: bool = False  # takes a star or a size before its arguments
    is_protected: bool = False  # is not expanded by `\edef`
    keeps_locations: bool = False  # its tokens are not relocated to the call site
    end_code: Sequence[TexToken] | None = None  # of an xparse environment; it may use the parameters


class Builtin(NamedTuple):
    """The built-in meaning of the command or character `name`, as `\\let` copies it."""

    name: str


class Register(NamedTuple):
    """A counter, or a length in scaled points. `value` is None if it is not known."""

    value: int | None
    is_length: bool = False


class Undefined(NamedTuple):
    """A command that the document has explicitly undefined."""


class Uncertain(NamedTuple):
    """A meaning that is not known, because of `reason`. It is one of `candidates`, if there are any."""

    reason: str
    candidates: tuple[Meaning | None, ...] = ()


type Meaning = Macro | Builtin | Register | Undefined | Uncertain

TRUE, FALSE = Builtin(r"\iftrue"), Builtin(r"\iffalse")


def is_uncertain_flag(meaning: Meaning | None) -> bool:
    """Returns whether `meaning` may be that of a flag, as `\\newif` makes it."""
    return isinstance(meaning, Uncertain) and (TRUE in meaning.candidates or FALSE in meaning.candidates)


def is_same_meaning(first: Meaning | None, second: Meaning | None) -> bool:
    """Returns whether `first` and `second` are equal, ignoring source locations."""
    if isinstance(first, Macro) and isinstance(second, Macro):
        return first is second or _get_signature(first) == _get_signature(second)
    if isinstance(first, Uncertain):
        return first is second
    return type(first) is type(second) and first == second


def _get_signature(macro: Macro) -> tuple[object, ...]:
    parameters = [parameter.signature for parameter in macro.parameters]
    return parameters, macro.prefix, get_significant_texts(macro.body), get_significant_texts(macro.end_code or ())


def merge_meanings(meanings: Sequence[Meaning | None], reason: str) -> Meaning | None:
    """Returns the common value of `meanings`, or else an Uncertain with `reason`."""
    if all(is_same_meaning(meanings[0], other) for other in meanings[1:]):
        return meanings[0]
    candidates: list[Meaning | None] = []
    for meaning in meanings:
        for candidate in meaning.candidates if isinstance(meaning, Uncertain) else [meaning]:
            if not any(is_same_meaning(candidate, other) for other in candidates):
                candidates.append(candidate)
    return Uncertain(reason, tuple(candidates[-MAX_CANDIDATES:]))


def describe_location(token: TexToken) -> str:
    """Returns `token` and its file and line, for error messages."""
    return f"`{token.text}` at {token.location.file}:{token.location.line}"


@dataclass
class Group:
    """An open group. `name` is `{`, `\\begingroup`, `$` for a formula, or the name of an environment."""

    name: str
    command: TexToken | None = None  # the unknown command that the group may be an argument of
    saved: dict[str, Meaning | None] = field(default_factory=dict)

    @property
    def is_environment(self) -> bool:
        return self.name not in ("{", r"\begingroup", "$")

    def describe_uncertainty(self) -> str:
        """Returns why an assignment in this group, an argument of `command`, may or may not take effect."""
        assert self.command
        return f"it is defined in an argument of the unknown command {describe_location(self.command)}"


class MacroTable:
    """The meaning of each command that the document has assigned. Flags, toggles and counters are commands too."""

    MAX_GROUP_SEARCH = 100  # groups searched for the one that a token closes

    def __init__(self) -> None:
        self.meanings: dict[str, Meaning] = {}
        self.groups: list[Group] = []
        self.used_macros: dict[str, Macro] = {}  # the macros that have been expanded
        self.is_global = False  # whether a `\global` prefix is in effect
        self._journals: list[dict[str, Meaning | None]] = []

    @property
    def is_in_branch(self) -> bool:
        """Whether a branch of an undecided conditional is being scanned."""
        return bool(self._journals)

    def get_meaning(self, token: TexToken) -> Meaning | None:
        return None if token.is_fixed else self.meanings.get(token.text)

    def set_meaning(self, name: str, meaning: Meaning | None, is_global: bool = False) -> None:
        """Gives `name` the `meaning` until the current group ends, or permanently if `is_global`."""
        if is_global or self.is_global:
            for group in self.groups[-self.MAX_GROUP_SEARCH :]:
                group.saved.pop(name, None)
                if group.command and name in self.meanings:
                    meaning = merge_meanings([self.meanings[name], meaning], group.describe_uncertainty())
        elif self.groups:
            self.groups[-1].saved.setdefault(name, self.meanings.get(name))
        self._store_meaning(name, meaning)

    def _store_meaning(self, name: str, meaning: Meaning | None) -> None:
        if self._journals:
            self._journals[-1].setdefault(name, self.meanings.get(name))
        if meaning is None:
            self.meanings.pop(name, None)
        else:
            self.meanings[name] = meaning

    def open_group(self, name: str, command: TexToken | None = None) -> None:
        self.groups.append(Group(name, command))

    def close_group(self, name: str) -> Group | None:
        """Closes and returns the innermost group `name`, with the groups in it. Returns None if there is none.

        An unknown command may run its argument without a group, so what the argument assigns becomes uncertain.
        """
        for distance, group in enumerate(reversed(self.groups[-self.MAX_GROUP_SEARCH :]), 1):
            if group.name == name:
                for _ in range(distance):
                    self._restore_meanings(self.groups.pop())
                return group
            if group.name == "document":
                break
        return None

    def _restore_meanings(self, group: Group) -> None:
        for name, outer in group.saved.items():
            inner = self.meanings.get(name)
            self._store_meaning(name, outer)
            if group.command:
                self.set_meaning(name, merge_meanings([outer, inner], group.describe_uncertainty()))

    def restart_group(self) -> None:
        """Undoes the local assignments of the innermost group, as the end of an alignment cell does."""
        if self.groups:
            self._restore_meanings(self.groups[-1])
            self.groups[-1].saved.clear()

    def get_environments(self) -> tuple[str, ...]:
        """Returns the names of the open environments, outermost first."""
        return tuple(group.name for group in self.groups[-self.MAX_GROUP_SEARCH :] if group.is_environment)

    @contextmanager
    def isolate_branch(self, outcomes: list[dict[str, Meaning | None]]) -> Iterator[None]:
        """Rolls back the assignments made in the block, and appends their final values to `outcomes`."""
        self._journals.append({})
        try:
            yield
        finally:
            journal = self._journals[-1]
            outcomes.append({name: self.meanings.get(name) for name in journal})
            for name, meaning in journal.items():
                self._store_meaning(name, meaning)
            self._journals.pop()

    def merge_branches(self, outcomes: Sequence[dict[str, Meaning | None]], reason: str) -> None:
        """Applies the assignments that all `outcomes` agree on, and makes the others uncertain because of `reason`."""
        for name in {name for outcome in outcomes for name in outcome}:
            current = self.meanings.get(name)
            self._store_meaning(name, merge_meanings([outcome.get(name, current) for outcome in outcomes], reason))


def format_definition(name: str, macro: Macro) -> str:
    """Returns a one-line definition of `name` as `macro`."""
    body = join_tokens(token for token in macro.body if token.text[0] != "%")
    count = len(macro.parameters)
    if macro.is_paired_delimiter:
        return f"\\DeclarePairedDelimiterX{{{name}}}[{count}]{{.}}{{.}}{{{body}}}"
    if all(parameter.kind in (ParameterKind.MANDATORY, ParameterKind.DELIMITED) for parameter in macro.parameters):
        pattern = "".join(f"#{index}{''.join(p.closer)}" for index, p in enumerate(macro.parameters, 1))
        return f"\\def{name}{''.join(macro.prefix)}{pattern}{{{body}}}"
    return f"\\DeclareDocumentCommand{{{name}}}{{{' '.join(map(_format_specifier, macro.parameters))}}}{{{body}}}"


def _format_specifier(parameter: Parameter) -> str:
    """Returns the xparse specifier of `parameter`."""
    match parameter.kind:
        case ParameterKind.FLAG:
            return f"t{parameter.opener}"
        case ParameterKind.SCRIPT:
            return f"e{{{parameter.opener}}}"
        case ParameterKind.OPTIONAL if parameter.opener == "{":
            return "g" if parameter.default is None else f"G{{{join_tokens(parameter.default)}}}"
        case ParameterKind.OPTIONAL:
            delimiters = parameter.opener + parameter.closer[0]
            return (
                f"d{delimiters}" if parameter.default is None else f"D{delimiters}{{{join_tokens(parameter.default)}}}"
            )
        case ParameterKind.DELIMITED:
            return f"u{{{''.join(parameter.closer)}}}"
        case _:
            return "b" if parameter.kind is ParameterKind.BODY else "m"
