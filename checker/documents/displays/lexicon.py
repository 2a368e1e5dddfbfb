"""The words of a display that have a logical role.

A word that is missing here is never dropped with a formula: see `remarks` for the treatment of unknown words.
"""

import re
from enum import StrEnum, auto


class Role(StrEnum):
    """The function of one segment of a row."""

    FORMULA = auto()
    ASIDE = auto()  # brackets that hold words or a relation, and are not an operand
    COMMA = auto()
    COLON = auto()
    STOP = auto()  # a period or a semicolon
    GAP = auto()
    COLUMN = auto()
    ARROW = auto()
    WORDS = auto()  # words that the lexicon does not have

    AND = auto()
    OR = auto()
    EITHER = auto()
    IMPLIES = auto()
    IFF = auto()
    THEN = auto()
    THEREFORE = auto()
    EQUIVALENTLY = auto()
    IF = auto()
    UNLESS = auto()
    OTHERWISE = auto()
    WHERE = auto()
    SUCH_THAT = auto()
    FOR = auto()
    FOR_ALL = auto()
    FOR_SOME = auto()
    IN_EXPECTATION = auto()
    EQUALITY_CASE = auto()  # introduces the condition under which an inequality is tight
    REASON = auto()
    SUPPOSE = auto()
    FILLER = auto()  # does not change the meaning of a formula
    TITLE = auto()  # a noun that names a rule or a formula
    PREPOSITION = auto()  # restricts a formula when it starts a note, as in "on average"
    RESTRICTION = auto()  # may restrict the formula beside it
    PREDICATE = auto()  # may restrict or extend the formula beside it, but is also usual in a justification
    DENIAL = auto()  # says that the formula beside it is false, or has a meaning that the language lacks


REFERENCE = "<reference>"  # the text of the token for a reference or a circled label
_PHRASES = {
    Role.AND: "and|as well as|along with|but|yet|while|whereas|also|moreover|furthermore|similarly"
    "|likewise|together with"
    "|und|sowie|et|и|а также|且|并且|以及|和|かつ|그리고",
    Role.OR: "or|or else|oder|ou|oppure|или|либо|或|或者|または|또는",
    Role.EITHER: "either|entweder",
    Role.IMPLIES: "implies|imply|implies that|only if|only when",
    Role.IFF: "iff|if and only if|exactly when|precisely when|is equivalent to|genau dann wenn|si et seulement si"
    "|тогда и только тогда|当且仅当",
    Role.THEN: "then|dann|alors|entonces|então|allora|то|тогда|则|那么",
    Role.THEREFORE: "so|so that|thus|hence|therefore|whence|consequently|it follows that|in particular|finally"
    "|which implies|which implies that|this implies|this implies that|implying|implying that|which gives|this gives"
    "|gives|giving|which yields|this yields|yields|yielding|which means|which means that|meaning|meaning that"
    "|which shows|which shows that|showing|which proves|proving|which leads to|leads to|leading to|from which"
    "|from which it follows that|we get|we obtain|we have|we find|we see that|we conclude|we conclude that|one has"
    "|reduces to|which reduces to|simplifies to|which simplifies to|resulting in|results in|which results in"
    "|we arrive at|we end up with|leaving us with|leaves us with|we deduce|we deduce that"
    "|i.e.|i.e|that is|namely|in other words|daher|damit|somit|folglich|d.h.|donc|d'où|ainsi"
    "|por lo tanto|por tanto|luego|portanto|quindi|dunque|следовательно|значит|откуда|поэтому"
    "|отсюда|то есть|т.е."
    "|所以|因此|故|即|从而|于是|可得|よって|したがって|ゆえに|따라서",
    Role.EQUIVALENTLY: "equivalently|or equivalently|or, equivalently|which is equivalent to|or in other words",
    Role.IF: "if|when|whenever|provided|provided that|as long as|so long as|assuming|assuming that|given|given that"
    "|as soon as|in the case|in the case that|in the case where"
    "|in case|on condition that|under the assumption|under the assumption that|under the condition|subject to|once"
    "|wenn|falls|sofern|si|lorsque|dès que|cuando|se|quando|если|когда|при условии|若|如果|当|假设|もし",
    Role.UNLESS: "unless|except if|except when|except for|außer wenn|sauf si|a menos que|если только не|除非",
    Role.OTHERWISE: "otherwise|else|o.w.|o.w|o/w|elsewhere|sonst|sinon|altrimenti|иначе|否则|其他|其它",
    Role.WHERE: "where|with|wobei|mit|où|avec|donde|onde|dove|где|其中|ただし",
    Role.SUCH_THAT: "such that|s.t.|s.t|satisfying|tel que|tal que|такой что|使得",
    Role.FOR: "for|für|pour|para|для|при|对|对于",
    Role.FOR_ALL: "for all|for every|for any|for each|forall|for arbitrary|für alle|für jedes|pour tout|pour tous"
    "|para todo|para todos|per ogni|для всех|для любого|для любых|对任意|对所有|对于任意|对于所有|任意",
    Role.FOR_SOME: "for some|for a suitable|for at least one|there exists|there is|für ein|для некоторого|存在",
    Role.IN_EXPECTATION: "in expectation",
    Role.EQUALITY_CASE: "with equality iff|with equality if and only if|with equality if|with equality when"
    "|with equality only if|with equality only when|equality iff|equality if"
    "|with equality at|with equality for|equality holds iff|equality holds if and only if"
    "|equality holds if|equality holds when",
    Role.REASON: f"{REFERENCE}|by|since|because|as|using|use|uses|used|we use|we used"
    "|where we use|where we used|where we have used|from|due to|owing to|thanks to|see|cf.|cf|via|applying|apply"
    "|in view of|in light of|on account of"
    "|recall|recalling|note that|noting|follows from"
    "|which follows from|where the|according to|da|weil|wegen|nach|car|par|puisque|d'après"
    "|porque|pues|ya que|por|perché|poiché|так как|т.к.|поскольку|по|в силу|из|согласно|因为|由于|由|根据|利用",
    Role.SUPPOSE: "let|suppose|suppose that|assume|assume that|define",
    Role.FILLER: "holds|holds true|valid|which holds|which is true|which is valid|always"
    "|almost surely|a.s.|a.s|surely|with probability 1|with probability one|w.p. 1|w.p.1"
    "|in both cases|in either case|in all cases|qed|q.e.d.|时|成立",
    Role.TITLE: "inequality|identity|condition|property|rule|definition|assumption|hypothesis|lemma|theorem|update"
    "|smoothness|convexity|continuity|bound|constraint|margin|step|noise|variance|bounded|unbiased|convex|smooth"
    "|concave|mistake|gradient|descent|iterate|recursion|stepsize|linear|norm|perceptron|momentum"
    "|learning rate|radius|length|start|initial|separable|normalised|normalized|zero mean|small step|base case"
    "|w.l.o.g.|wlog|without loss of generality",
    Role.PREPOSITION: "in|on|at|to|after|before|until|under|over|within|near|im|auf|en|sur|dans|в|на",
    Role.RESTRICTION: "only|except|case|option|some|even|odd|large|small|sufficiently"
    "|eventually|often|infinitely|almost|a.e.|asymptotically|approximately|roughly|up to|on average|in probability"
    "|with probability|with high probability|w.h.p.|whp|w.p.|conditionally|conditioned|conditional|locally"
    "|for example|for instance|e.g.|setting|choosing|letting|gerade|ungerade|impair|почти|чётных|четных|нечётных",
    Role.PREDICATE: "not|no|never|neither|nor|all|every|each|any|at most|at least|less than|greater than|smaller than"
    "|larger than|equal|equals|positive|negative|nonnegative|non-negative|nonpositive|nonzero|non-zero|zero|taking"
    "|expected|expectation|average|mean|probability|approximation|typically|usually|nicht|kein|pas|не|нет",
    Role.DENIAL: "false|is false|is wrong|incorrect|does not hold|doesn't hold|need not hold|not true|fails"
    "|is impossible|cannot hold|wrong|vice versa|conversely"
    "|not in general|but not|and not|not necessarily|mod|modulo|in distribution|in law|respectively|resp.|resp"
    "|minimize|minimise|maximize|maximise|aber nicht|mais pas|pero no|но не|неверно|不成立",
}
ROLE_BY_PHRASE = frozendict({phrase: role for role, phrases in _PHRASES.items() for phrase in phrases.split("|")})

# The words between "for all" and its names, as in "for all positive integers n".
BINDER_DESCRIPTION = (
    r"(?=\w)(?:(?P<sign>positive|negative|non-?negative|non-?zero)\b\s*)?"
    r"(?:(?P<integer>integer|natural(?: number)?|index|indices|iteration|round|step)s?"
    r"|(?P<real>real(?: number)?|scalar|vector|point)s?)?(?<=[\w\s])"
)

IDEOGRAPHS = "\u2e80-\u2fff\u3040-\ud7ff"  # scripts that put no space between words
_SPACED_PHRASES = sorted((p for p in ROLE_BY_PHRASE if not re.match(f"[{IDEOGRAPHS}]", p)), key=len, reverse=True)
PHRASE_PATTERN = "(?i:{})(?![\\w'’]|-\\w)".format(
    "|".join(re.escape(phrase).replace("\\ ", r"\s+") for phrase in _SPACED_PHRASES)
)
_IDEOGRAPHIC_REASON = re.compile("因为|由|根据|利用")
_IDEOGRAPHIC_TITLE = re.compile("条件|假设|定义|更新|规则|不等式|性")
_IDEOGRAPHIC_RESTRICTION = re.compile(
    "若|如果|当|任意|所有|存在|或|期望下|期望意义|概率|平均|近似|约|偶|奇|时|場合|とき"
)


def get_role(words: str) -> Role:
    """Returns the role of `words`, which is one phrase or one run of ideographs; `Role.WORDS` if it has none."""
    if role := ROLE_BY_PHRASE.get(" ".join(words.lower().split())):
        return role
    if _IDEOGRAPHIC_REASON.match(words):
        return Role.REASON
    if _IDEOGRAPHIC_RESTRICTION.search(words):
        return Role.RESTRICTION
    return Role.TITLE if _IDEOGRAPHIC_TITLE.search(words) else Role.WORDS
