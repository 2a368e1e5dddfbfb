"""Tables of the TeX commands that change only how a display looks."""

import re

from checker.documents.tex.names import make_commands


def _make_counts(*groups: str) -> frozendict[str, int]:
    """Returns, for each command in `groups[n]`, the number n."""
    return frozendict({command: count for count, names in enumerate(groups) for command in make_commands(names)})


# The number of arguments that are removed with each command. Any further argument prints as it is.
REMOVED_ARGUMENT_COUNTS = _make_counts(
    "nonumber notag qedhere qed allowbreak displaybreak allowdisplaybreaks mathstrut strut relax protect xspace tiny "
    "scriptsize footnotesize small normalsize large Large centering noindent negthinspace negmedspace negthickspace "
    "nobreak scriptscriptstyle IEEEnonumber IEEEyesnumber IEEEyessubnumber boxed mathrel mathbin mathord mathopen "
    "mathclose mathinner mathpunct smash lefteqn mathclap mathllap mathrlap shoveleft shoveright cancel bcancel "
    "xcancel Aboxed MoveEqLeft delimsize boldmath unboldmath numberthis / - displaylines eqalign pause hline bgroup "
    "egroup begingroup endgroup aftergroup red blue green bbox alert uncover visible onslide structure hidewidth "
    "normalfont bfseries itshape cramped smashoperator adjustlimits mathmbox nonscript hiderel unskip ignorespaces "
    "eqalignno IEEEQEDhere IEEEQEDhereeqn tcboxmath tcbhighmath hl",
    "vspace vphantom color textcolor colorbox noalign stepcounter refstepcounter require htmlClass htmlId cssId class "
    "mathcolor tikzmark style raisebox scalebox index IEEEeqnarraynumspace",
    "fcolorbox setlength addtocounter setcounter resizebox",
)
WITH_OPTIONAL_ARGUMENT = make_commands(
    "color textcolor mathcolor colorbox smash MoveEqLeft bbox displaybreak allowdisplaybreaks smashoperator cramped "
    "tcboxmath tcbhighmath"
)
WITH_OVERLAY = make_commands("alert uncover visible onslide structure color textcolor")
SLIDE_SELECTIONS = make_commands("only alt temporal invisible")
# Their last argument is spliced into the formula. That of a box may be in `$`.
SPLICED = make_commands("mathop ensuremath textcolor")
BOXES = make_commands("fbox colorbox fcolorbox raisebox scalebox resizebox")

MARGIN_NOTES = make_commands("footnote footnotetext marginnote marginpar sidenote")
BRACES = make_commands("underbrace overbrace underbracket overbracket")
STACKS = make_commands("overset underset stackrel")
REFERENCES = make_commands("ref eqref cref Cref autoref cite citep citet")
INTERTEXTS = make_commands("intertext shortintertext")
ROW_BREAKS = make_commands("\\ cr newline")
TEXT_ALIASES = make_commands("hbox emph")
TEXT_STYLES = make_commands("emph textbf bf it rm sf em sl sc tt underline")
END_MARKS = make_commands("square blacksquare Box checkmark")
EXTENSIBLE_RELATIONS = frozendict(
    {r"\xlongequal": "=", r"\xRightarrow": "⟹", r"\xLeftrightarrow": "⟺", r"\xLeftarrow": "⟸"}
)
ALIASES = frozendict(
    {
        **{f"\\{letter}": f"\\mathbb{{{letter}}}" for letter in "RNZE"},
        r"\vcentcolon": ":",
        r"\Downarrow": "⟹",
        r"\Updownarrow": "⟺",
        r"\vdots": r"\dots",
    }
)
# Symbols that stand for words.
WORD_SYMBOLS = frozendict(
    {r"\because": "because", "∵": "because", r"\triangleright": "by", r"\&": "and"}
    | dict.fromkeys([r"\therefore", "∴", r"\leadsto", r"\rightsquigarrow"], "therefore")
)

# Widths are in mu, of which 18 make a \quad.
SPACE_WIDTHS = frozendict(
    {r"\!": -3, r"\,": 3, r"\thinspace": 3, r"\:": 4, r"\>": 4, r"\medspace": 4, r"\;": 5, r"\thickspace": 5}
    | {"\\ ": 6, "~": 6, r"\space": 6, "\u00a0": 6, r"\enspace": 9, r"\enskip": 9}
    | {r"\quad": 18, "\u3000": 18, "\u2003": 18, r"\qquad": 36, r"\hfill": 36, r"\hfil": 36}
)
MIN_SPACE_WIDTH = 5  # anything narrower is only typography
MIN_GAP_WIDTH = 15
UNIT_WIDTHS = frozendict({"mu": 1, "pt": 1.8, "px": 1.8, "ex": 8, "em": 18, "mm": 5, "cm": 51, "in": 130})
SKIPS = make_commands("kern mkern hskip mskip")
SPACES_WITH_ARGUMENT = make_commands("hspace mspace")
PHANTOMS = make_commands("phantom hphantom")

LAYOUT_ENVIRONMENT = re.compile(
    r"\\(?P<half>begin|end)\{(?P<name>align|aligned|alignat|alignedat|split|[lr]?gather(?:ed)?|multlined?|equation"
    r"|eqnarray|array|matrix|autobreak|subequations|d?r?cases|IEEEeqnarraybox)\*?\}"
)
WITH_COLUMN_ARGUMENT = frozenset(
    ["alignat", "xalignat", "xxalignat", "alignedat", "array", "IEEEeqnarray", "IEEEeqnarraybox", "empheq"]
    + ["equationarray"]
)
