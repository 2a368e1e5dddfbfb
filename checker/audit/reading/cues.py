"""Classifies the prose around a formula by its cue words."""

import re
from enum import StrEnum


class Cue(StrEnum):
    """What a word suggests about the formula that follows it."""

    NONE = ""
    HYPOTHESIS = "hypothesis"
    CASE = "case"
    CHOICE = "choice"
    DEFINITION = "definition"
    CLAIM = "claim"
    REASON = "reason"
    GOAL = "goal"


PREMISE_CUES = (Cue.HYPOTHESIS, Cue.DEFINITION, Cue.CHOICE)
SENTENCE_END = re.compile(
    r"(?<!i\.e)(?<!e\.g)(?<!s\.t)(?<!\b[Ee]q)(?<!r\.t)(?<!i\.d)[.?!][*_]*(?:\s|$)|。|\n *(?:[-*]|\d[.)]) |\n\||\\item\b"
    r"|\n\s*\n(?=[^a-z]*[A-Z])"
)

_INFERENCE_WORDS = (
    r"\b(then|thus|hence|therefore|consequently|so|impl(y|ies|ying)|follows(?!:)(?!\W*$)|shows?|prove[sdn]?|claim that"
    r"|conclude\w*|deduce\w*|folgt|daher|somit|dann|donc|alors|entonces|тогда|следовательно)\b|所以|因此|于是|则|따라서|⇒"
)
_CUE_WORDS = {
    Cue.GOAL: r"\b(achieve|needs?|wants?|reach|ensure|goal|would like|(suffices|remains|enough|wish|aim) to \w+"
    r"|(will|shall|to|must) (now )?(show|prove))\b|^\W*(show|prove|verify)\b|要证",
    Cue.HYPOTHESIS: r"\b(assum(e[sd]?|ing)|suppos\w*|such that|satisf\w*|provided|requir\w*|s\.t|subject to"
    r"|angenommen|supposons|предполож\w*)\b|^\W*assumption\b|假设|假設|要求|满足|使得|都有",
    Cue.CASE: r"\b(if|when|whenever|either|said|cases?|falls|wenn|если)\b|如果|若|当|时[,，]",
    Cue.CHOICE: r"\b(given(?! by)|with|choos\w*|choice|pick\w*|tak(e|ing)(?! (the )?(expect|deriv|log|norm|sum))"
    r"|fix\w*|step ?-?size|rate|consider|exists?|means)\b|取|存在",
    Cue.DEFINITION: r"\b(let|defin(e[sd]?|ing)|denot\w*|write|set(ting)?|where|updates?|iterat(es?|ion)|initiali\w*"
    r"|start\w*|method|as follows|given by|sei(en)?|definiert|soit|пусть|где)\b|设|令|记|定义|其中|更新",
    Cue.CLAIM: _INFERENCE_WORDS + r"|\b(have|gets?|gives?|obtain\w*|yields?|becomes?|that is|i\.e|holds?)\b|得|有",
    Cue.REASON: r"\b(since|because|recall\w*|the fact|using|(note|notice|observe|know) that"
    r"|by (the )?(assumption|hypothesis|definition))\b|由于|因为",
}
_CUE = re.compile("|".join(f"(?P<{cue}>{words})" for cue, words in _CUE_WORDS.items()), re.IGNORECASE)
_INFERENCE = re.compile(_INFERENCE_WORDS, re.IGNORECASE)
_SUPPOSITION = re.compile(
    r"(?i)\b(assum(e[sd]?|ing)|(?<!under )(?<!by )(?<!from )assumptions?|suppose[sd]?|let(?!'s| us)"
    r"|sei(en)?|soit|пусть)\b|假设|设"
)
_SATISFACTION = re.compile(r"(?i)\bsatisf(?:y|ies)\b")
_RELATIVE_CLAUSE = re.compile(r"(?i)\b(if|that|which|whose)\b[^,]*\bsatisf")
_NEW_PREMISE = re.compile(
    r"(?i)\b(where|with|if|when(ever)?|provided|assum\w+|suppos\w+|let|defin\w+|denot\w+|set|updates?|iterate|choos\w+)\b"
    "|其中|更新|令"
)
# A derivation asserts its formula, whatever premises it mentions: "Substituting the update, ...".
_DERIVATION = re.compile(
    r"(?is)\b((substitut|expand|rearrang|combin|apply|summ|plugg|simplify|solv|unroll|us|add|multiply|divid)ing"
    r"|we (find|see|arrive|get|obtain)|yields?|(is|are) such that|by the|rewrit\w+)\b"
    r"(?!.*\b(where|let|define[sd]?|denote|set|suppose|assume)\b)"
)
_TRAILING_REASON = re.compile(
    r"(?i)[\s,(]*(\w+ )??(since|because|by(?! setting)|due to|thanks to|using|follows|(which|this) (follows|holds)"
    r"|as (desired|claimed|required))\b"
)
_PREMISE_LEAD = re.compile(
    r"(?i)(\b(such that|s\.t\.?|with|where|satisfying|means( that)?|provided( that)?|subject to|for which)"
    r"|满足|使得)[^\w$]*$"
)
_TRAILING_QUANTIFIER = re.compile(r"(?i)\bfor (all|any|every|each) \$(\W|and)*$")
_DENIAL = re.compile(
    r"(?i)\b(not (expect|true|hold|necessarily|claim|always|the case)|cannot (expect|claim|conclude)|is (false|wrong)"
    r"|incorrect\w*|wrongly|mistakenly|erroneous\w*|tempt\w+|fails? to hold|fallac\w+)\b"
)
_QUOTATION = re.compile(
    r"(?i)(?<!this )(?<!last )(?<!above )\b(inequality|theorem|lemma|bound)\W+(which )?(states|says|asserts)\b"
)
_STATIONARITY = re.compile(r"(?i)\b(set(ting)?|equat(e|ing))\b.{0,80}\b(to|equal) (zero|0|\$0\$)")
_UNIVERSAL = re.compile(
    r"(?i)\bfor (all|any|every|each|arbitrary)\b|\\forall"
    "|für (alle|jede)|pour tou|для (всех|люб)|任意|所有"
)


def get_cue(sentence: str) -> Cue:
    """Returns the last cue of `sentence`. In "suppose that we have", the verb is part of the supposition."""
    matches = list(_CUE.finditer(sentence))
    cue = Cue(matches[-1].lastgroup or "") if matches else Cue.NONE
    is_supposed = cue is Cue.CLAIM and has_open_supposition(sentence) and sentence.rstrip(" :\n").endswith("have")
    return Cue.HYPOTHESIS if is_supposed and "," not in _SUPPOSITION.split(sentence)[-1] else cue


def has_cue(sentence: str, cue: Cue) -> bool:
    """Returns whether `sentence` has a word of `cue`."""
    return any(match.lastgroup == cue for match in _CUE.finditer(sentence))


def has_inference(text: str) -> bool:
    """Returns whether `text` has a word such as "then" or "therefore"."""
    return _INFERENCE.search(text) is not None


def get_last_clause(sentence: str) -> str:
    """Returns the part of `sentence` after its last word of inference, or all of it."""
    return sentence[max((match.end() for match in _INFERENCE.finditer(sentence)), default=0) :]


def has_open_supposition(sentence: str) -> bool:
    """Returns whether `sentence` has "suppose", "assume" or "let", and no word of inference after it."""
    return _SUPPOSITION.search(get_last_clause(sentence)) is not None


def is_derivation(sentence: str) -> bool:
    """Returns whether `sentence`, the words before a formula, presents it as the result of an argument."""
    if _DERIVATION.search(sentence) and not has_open_supposition(sentence):
        return True
    return has_inference(sentence) and not _NEW_PREMISE.search(get_last_clause(sentence))


def is_assertion(sentence: str) -> bool:
    """Returns whether `sentence`, the words before a formula, asserts it: as a consequence, a reason or a goal."""
    if get_cue(sentence) in (Cue.CLAIM, Cue.REASON, Cue.GOAL) or is_derivation(sentence):
        return True
    clause = get_last_clause(sentence)
    if _SATISFACTION.search(clause) and not has_open_supposition(sentence) and not _RELATIVE_CLAUSE.search(clause):
        return not _NEW_PREMISE.search(_SATISFACTION.split(clause)[-1])
    return False


def starts_with_reason(text: str) -> bool:
    """Returns whether `text`, which follows a formula, gives a reason for it."""
    return _TRAILING_REASON.match(text) is not None


def ends_with_premise_lead(sentence: str) -> bool:
    """Returns whether `sentence` ends with words such as "such that", which make the next formula a premise."""
    return _PREMISE_LEAD.search(_TRAILING_QUANTIFIER.sub("", sentence[-80:])) is not None


def is_denial(sentence: str) -> bool:
    """Returns whether `sentence` says that its formula is false, or need not hold."""
    return _DENIAL.search(sentence) is not None


def is_quotation(sentence: str) -> bool:
    """Returns whether `sentence` cites a known result, as in "Markov's inequality states that"."""
    return _QUOTATION.search(sentence) is not None and not _DERIVATION.search(sentence)


def is_stationarity(sentence: str) -> bool:
    """Returns whether `sentence` sets something to zero, which makes the next equation with a side 0 a hypothesis."""
    return _STATIONARITY.search(sentence) is not None


def is_universal(sentence: str) -> bool:
    """Returns whether `sentence` has words such as "for all"."""
    return _UNIVERSAL.search(sentence) is not None


def find_quantified_text(sentence: str) -> str:
    """Returns the formulas that directly follow words such as "for all" in `sentence`."""
    followers = (
        re.match(r"[^$]{0,20}(\$[^$]*\$(\W|and)*)+", sentence[match.end() :]) for match in _UNIVERSAL.finditer(sentence)
    )
    return " ".join(match[0] for match in followers if match)
