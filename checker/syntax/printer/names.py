"""Declared names in Unicode and in LaTeX. A declared name is ASCII, with commands for its fonts and accents."""

import re
import unicodedata

from checker.syntax.lexer.spelling import ACCENTS, GREEK_LETTERS, GREEK_VARIANTS

_STYLED_LETTER = re.compile(r"\\(\w+)\{([^{}\\]*)\}")
_COMMAND_OR_WORD = re.compile(r"\\[A-Za-z]+|[^\W\d_][^\W_]*")
_UNICODE_FONT_NAMES = {"mathbf": "BOLD", "mathbb": "DOUBLE-STRUCK", "mathcal": "SCRIPT"}
_TO_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def format_unicode_name(name: str) -> str:
    """Return `name` with Greek letters, fonts, accents and a numeric subscript as Unicode characters."""
    text = _COMMAND_OR_WORD.sub(_format_greek_word, name)
    while (simplified := _STYLED_LETTER.sub(_format_styled_letter, text)) != text:
        text = simplified
    return re.sub(r"_([0-9]+)$", lambda subscript: subscript[1].translate(_TO_SUBSCRIPT_DIGITS), text)


def format_latex_name(name: str) -> str:
    """Return `name` as LaTeX, with words upright and scripts in braces."""
    if is_snake_case_name(name):
        return "\\mathrm{" + name.replace("_", "\\_") + "}"
    return _COMMAND_OR_WORD.sub(_format_latex_word, re.sub(r"([_^])([^\W_]{2,})", r"\1{\2}", name))


def is_snake_case_name(name: str) -> bool:
    """Return whether the underscores of `name` join words, as in `strongly_convex`, and start no subscript."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        return False
    starts_with_word = bool(re.match(r"[a-z]{2,}_\w\w", name)) and name.partition("_")[0] not in GREEK_LETTERS
    return name.count("_") > 1 or starts_with_word


def find_font_character(font: str, letter: str) -> str | None:
    """Return the Unicode character for the Latin or Greek `letter` in `font`, such as `mathbf`, or None."""
    if font not in _UNICODE_FONT_NAMES or len(letter) != 1:
        return None
    unicode_name = unicodedata.name(letter, "")
    if not unicode_name.startswith(("LATIN", "GREEK")):
        return None
    case = "CAPITAL" if letter.isupper() else "SMALL"
    letter_name = unicode_name.partition("LETTER ")[2]
    for prefix in ("MATHEMATICAL ", ""):  # a few letters, such as ℝ, are outside the mathematical block
        try:
            return unicodedata.lookup(f"{prefix}{_UNICODE_FONT_NAMES[font]} {case} {letter_name}")
        except KeyError:
            continue
    return None


def _format_greek_word(word: re.Match[str]) -> str:
    """Return the Greek letter that `word` names, with its trailing digits, or else `word` itself."""
    stem = word[0].rstrip("0123456789")
    return GREEK_LETTERS[stem] + word[0].removeprefix(stem) if stem in GREEK_LETTERS else word[0]


def _format_styled_letter(styled: re.Match[str]) -> str:
    """Return the Unicode for the command and letter in `styled`, or the matched text if there is none."""
    style, letter = styled.groups()
    if style in ACCENTS and len(unicodedata.normalize("NFKD", letter).rstrip("".join(ACCENTS.values()))) == 1:
        return letter + ACCENTS[style]
    return find_font_character(style, letter) or styled[0]


def _format_latex_word(word: re.Match[str]) -> str:
    """Return `word` as a Greek command, a letter or an upright word. A command is unchanged."""
    text = word[0]
    if text in GREEK_LETTERS or text in GREEK_VARIANTS:
        return f"\\{text}"
    return text if len(text) == 1 or text.startswith("\\") else f"\\mathrm{{{text}}}"
