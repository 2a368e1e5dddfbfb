"""Well-sorted theorems over the whole language, true and false, as text.

Each starts from a law of laws.txt, or from random formulas. It is then mutated (a relation, a sign, a constant, a
dropped assumption), its names are replaced by random expressions, and it gets one of several layouts. Some cite the law
that they come from, which then precedes them as a theorem.
"""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

SORTS = {
    **dict.fromkeys("abc", "real"),
    **dict.fromkeys("mn", "nat"),
    "j": "int",
    **dict.fromkeys("uvw", "vector"),
    **dict.fromkeys("AB", "matrix"),
    **dict.fromkeys("pq", "nat -> real"),
    "x": "nat -> vector",
    "r": "nat, nat -> real",
    "f": "vector -> real",
    "C": "set",
    **dict.fromkeys("XY", "random real"),
    "Z": "random vector",
    "F": "filtration",
    "d": "nat",
    **dict.fromkeys("gs", "vector(d)"),
    **dict.fromkeys("MN", "matrix(d, d)"),
    **dict.fromkeys("SU", "finset"),
    "l": "real",
}
FIXED_NAMES = "dl"  # a dimension, and the variable of derivatives: no expression may replace them
NAME_PATTERN = re.compile(rf"\b[{''.join(SORTS)}]\b")
LAWS = [
    line for line in Path(__file__).with_name("laws.txt").read_text().splitlines() if "|-" in line and line[0] != "#"
]

# A word in braces is a nonterminal: an expression of that kind. `h` is the index of a range that the generator adds.
LEAVES = {
    "real": ["a", "a", "b", "b", "c", "c", "n", "j", "0", "1", "2", "(-1)", "(1/2)", "0.1", "p(n)", "q(1)"],
    "nat": ["m", "m", "n", "n", "0", "1", "2"],
    "int": ["j", "m", "n", "(-1)"],
    "vector": ["u", "u", "v", "v", "w", "x(n)"],
    "matrix": ["A", "B", "A^T", "I"],
    "finite set": ["S", "U"],
    "random real": ["X", "Y", "a"],
    "random vector": ["Z", "u"],
    "term": ["p(h)", "q(h + 1)", "h", "<x(h), u>"],
}
PRODUCTIONS = {
    "real": [
        *["{real} + {real}", "{real} - {real}", "{real} * {real}"] * 3,
        *["-{real}", "{real} / {real}", "{real}^2", "{real}^{int}", "{real}^{real}", "abs({real})", "sqrt({real})"],
        *["exp({real})", "log({real})", "floor({real})", "ceil({real})", "min({real}, {real})", "max({real}, {real})"],
        *["<{vector}, {vector}>", "norm({vector})", "norm({vector})^2", "p({int})", "f({vector})", "E[{random real}]"],
        *["if {real} < {real} then {real} else {real}", "sum({term} for h in {nat}..{nat})"],
        *[f"{name}({{term}} for h in 1..{{nat}})" for name in ("prod", "min", "max")],
        *["P({random real} > {real})", "Var({random real})", "g[{nat}]", "M[1, {nat}]", "||g + s||_1", "trace(M N)"],
        *["card({finite set})", "sum({term} for h in {finite set})"],
    ],
    "nat": ["{nat} + {nat}", "{nat} + 1", "2 * {nat}", "{nat} - 1", "min({nat}, {nat})"],
    "int": ["{int} + {int}", "{int} - {int}", "{int} * {int}", "floor({real})"],
    "vector": [
        *["{vector} + {vector}", "{vector} - {vector}", "{real} * {vector}", "{vector} / {real}"],
        *["{matrix} * {vector}", "grad f({vector})", "proj(C, {vector})", "sum(x(h) for h in 1..{nat})"],
    ],
    "matrix": ["{matrix} + {matrix}", "{matrix} * {matrix}", "{real} * {matrix}", "({matrix})^T"],
    "finite set": [f"{name}({{finite set}}, {{finite set}})" for name in ("union", "intersection", "difference")],
    "random real": [
        *["X + {random real}", "Y * {random real}", "X - E[{random real}]", "abs(X)", "<Z, {vector}>"],
        *["E[{random real} | Y]", "E[{random real} | F({nat})]"],
    ],
    "random vector": ["Z + {vector}", "X * {random vector}", "{matrix} * Z"],
    "term": ["{term} + {real}", "{real} * {term}", "{term} * {term}", "{term} - {term}", "{real} / {term}"],
}
# Each row is a pattern, and the texts that may replace a match.
MUTATIONS = [
    (r"(?<= )(<=|>=|<|>)(?= )", ["<=", ">=", "<", ">", "="]),
    (r"(?<= )!?=(?= )", ["=", "!="]),
    (r"(?<= )[+-](?= )", ["+", "-"]),
    (r"(?<![\d.])(?<!\^\(-)[1-3]\b(?!\.\d)", ["1", "2", "3"]),
    (r"(?<=in )[01](?=\.\.)", ["0", "1", "2"]),
    (r"\b(min|max)\b", ["min", "max"]),
    (r"\b(forall|exists)\b", ["forall", "exists"]),
    *((rf"\b[{names}]\b", list(names)) for names in ("abc", "mn", "uvw", "AB", "pq", "XY", "gs", "MN", "SU")),
]


@dataclass
class Line:
    """A line of a theorem, which assumes or claims `formula` where all of `premises` hold.

    `assumptions` are those of the premises that are the theorem's own, and not a block's.
    """

    text: str
    formula: str = ""
    premises: tuple = ()
    assumptions: tuple = ()


@dataclass
class Theorem:
    """A theorem as text, with the declared sort of each name."""

    name: str
    sorts: dict = field(default_factory=dict)
    definitions: dict = field(default_factory=dict)  # the sort and text of each; a function's is in terms of h
    lines: list = field(default_factory=list)

    def __str__(self):
        return "\n".join(line.text for line in self.lines)


def _draw_expression(rng, kind, depth):
    """Returns the text of an expression of this `kind`, nested at most `depth` deep."""
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(LEAVES[kind])
    production = rng.choice(PRODUCTIONS[kind])
    text = re.sub(r"\{(.*?)\}", lambda nonterminal: _draw_expression(rng, nonterminal[1], depth - 1), production)
    return text if kind == "finite set" else f"({text})"


def _draw_relation(rng, depth):
    """Returns the text of a relation between two expressions that are nested at most `depth` deep."""
    kind = rng.choice(["real", "real", "real", "int", "vector"])
    relation = rng.choice(["=", "!="] if kind == "vector" else ["=", "!=", "<", "<=", "<=", ">", ">=", ">="])
    return f"{_draw_expression(rng, kind, depth)} {relation} {_draw_expression(rng, kind, rng.randint(0, depth))}"


def _mutate_formulas(rng, formulas):
    """Returns `formulas`, of which the last is the claim, without one assumption or with one of `MUTATIONS`."""
    if len(formulas) > 1 and rng.random() < 0.35:
        dropped_index = rng.randrange(len(formulas) - 1)
        return formulas[:dropped_index] + formulas[dropped_index + 1 :]
    text = "; ".join(formulas)
    sites = [(match, replacements) for pattern, replacements in MUTATIONS for match in re.finditer(pattern, text)]
    match, replacements = rng.choice(sites)
    return (text[: match.start()] + rng.choice(replacements) + text[match.end() :]).split("; ")


def _substitute_name(rng, formulas, definitions):
    """Returns `formulas` with an expression for one name: inline, or through a new entry of `definitions`."""
    text = "; ".join(formulas)
    names = [name for name in NAME_PATTERN.findall(text) if SORTS[name] in (*LEAVES, "nat -> real")]
    names = [name for name in names if name not in FIXED_NAMES]
    if not names:
        return formulas
    name, definition_name = rng.choice(names), f"d{len(definitions)}"
    is_sequence = SORTS[name] == "nat -> real"
    expression = _draw_expression(rng, "term" if is_sequence else SORTS[name], rng.choice([1, 1, 1, 2]))
    selector = rng.random()
    if is_sequence or selector < 0.2:
        definitions[definition_name] = SORTS[name], expression
        replacement = definition_name
    elif SORTS[name] == "real" and selector < 0.35:
        body = re.sub(r"\b[abc]\b", "h", _draw_expression(rng, "real", 1), count=1)
        definitions[definition_name] = "real -> real", body
        replacement = f"{definition_name}({expression})"
    else:
        replacement = f"({expression})"
    return re.sub(rf"\b{name}\b", replacement, text).split("; ")


def is_random_sort(declared):
    return "random" in declared or declared == "filtration"


def _has_random_symbol(theorem, formula):
    """Returns whether `formula` or a definition of `theorem` mentions a random symbol."""
    texts = [formula, *(body for _, body in theorem.definitions.values())]
    return any(is_random_sort(SORTS[name]) for text in texts for name in NAME_PATTERN.findall(text))


def _make_line(keyword, formula, premises, assumptions, suffix=""):
    """Returns the `Line` `keyword formula suffix`. A universal assumption is written with `for`."""
    universal = re.fullmatch(r"forall (\w in [^:]*): ([^:]*)", formula)
    text = f"{universal[2]} for {universal[1]}" if universal and keyword == "assume" else formula
    return Line(f"  {keyword} {text}{suffix}", formula, tuple(premises), tuple(assumptions))


def _make_assumption_lines(assumptions):
    return [
        _make_line("assume", formula, assumptions[:index], assumptions[:index])
        for index, formula in enumerate(assumptions)
    ]


def _draw_body(rng, theorem, premises, claim):
    """Returns the lines of `theorem` that state `claim` under `premises`, in a random layout."""
    selector = rng.random() if premises and not _has_random_symbol(theorem, " ".join([*premises, claim])) else 1
    assumptions = premises[:-1] if selector < 0.3 else premises
    lines = _make_assumption_lines(assumptions)
    plain_step = _make_line("step", claim, assumptions, assumptions)
    if selector < 0.1:
        return [*lines, _make_line("step", f"({premises[-1]}) implies ({claim})", assumptions, assumptions)]
    if selector < 0.3:
        # The step is repeated after the block, where the hypothesis must no longer apply.
        header = _make_line("suppose", premises[-1], assumptions, assumptions, ":")
        return [*lines, header, _make_line("  step", claim, premises, assumptions), plain_step]
    if "n" in NAME_PATTERN.findall(claim) and "o" not in theorem.sorts and rng.random() < 0.15:
        theorem.sorts["o"] = "int"
        lower = rng.choice("01")
        inner_premises = [*assumptions, f"{lower} <= o and o <= n"]
        inner_step = _make_line("  step", re.sub(r"\bn\b", "o", claim), inner_premises, assumptions)
        return [*lines, Line(f"  for o in {lower}..n:"), inner_step, plain_step]
    if "c" in NAME_PATTERN.findall(claim) and not _has_random_symbol(theorem, claim) and rng.random() < 0.15:
        theorem.sorts["o"] = "real"
        constraint = f"o {rng.choice(['=', '>', '<='])} {_draw_expression(rng, 'real', 0)}"
        existence = f"exists o in real: {constraint}"
        obtain = Line(f"  obtain o : real with {constraint}", existence, tuple(assumptions), tuple(assumptions))
        step = _make_line("step", re.sub(r"\bc\b", "o", claim), [*assumptions, constraint], assumptions)
        return [*lines, obtain, step]
    return [*lines, _make_line("show" if rng.random() < 0.05 else "step", claim, assumptions, assumptions)]


def _add_declarations(theorem, body):
    """Returns `theorem` with its header, declarations and definitions, followed by the lines `body`."""
    definitions = []
    for name, (sort, expression) in theorem.definitions.items():
        parameter = f"(h : {sort.split()[0]})" if "->" in sort else ""
        definitions.append(Line(f"  define {name}{parameter} = {expression}"))
    names = sorted({name for line in definitions + body for name in NAME_PATTERN.findall(line.text)})
    if any("(d" in SORTS[name] for name in names):
        names = list(dict.fromkeys(["d", *names]))
    has_expectation = any(
        re.search(r"E\[|P\(|Var\(|Cov\(|independent|measurable", line.text) for line in definitions + body
    )
    if has_expectation and not any("random" in SORTS[name] for name in names):
        names.append("X")  # `E` is an error in a theorem that declares no random symbol
    theorem.sorts |= {name: SORTS[name] for name in names}
    declarations = [Line(f"  let {name} : {SORTS[name]}") for name in names]
    theorem.lines = [Line(f"theorem {theorem.name}:"), *declarations, *definitions, *body]
    return theorem


def _make_lemma(name, formulas):
    """Returns the theorem `name` that shows the last of `formulas` from the others."""
    *assumptions, claim = formulas
    body = [*_make_assumption_lines(assumptions), _make_line("show", claim, assumptions, assumptions)]
    return _add_declarations(Theorem(name), body)


def generate_theorems(seed):
    """Returns the theorem of this `seed`, preceded by the lemma that it cites, if any."""
    rng, theorem, lemmas = random.Random(seed), Theorem(f"t{seed}"), []
    if rng.random() < 0.15:
        formulas = [*(_draw_relation(rng, 1) for _ in range(rng.randint(0, 2))), _draw_relation(rng, 2)]
    else:
        formulas = [part.strip() for part in re.split(r";|\|-", rng.choice(LAWS)) if part.strip()]
        if rng.random() < 0.15:
            lemmas.append(_make_lemma(f"law{seed}", formulas))
        for _ in range(rng.choice([0, 0, 1, 1, 1, 2])):
            formulas = _mutate_formulas(rng, formulas)
        for _ in range(rng.choice([0, 1, 1, 2])):
            formulas = _substitute_name(rng, formulas, theorem.definitions)
    body = _draw_body(rng, theorem, formulas[:-1], formulas[-1])
    body[-1].text += "".join(f" by {lemma.name}" for lemma in lemmas)
    return [*lemmas, _add_declarations(theorem, body)]
