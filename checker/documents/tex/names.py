"""The names of the commands, environments and packages that TeX, LaTeX and common packages provide."""

import re

from checker.syntax.lexer import spelling


def make_commands(names: str) -> frozenset[str]:
    """Returns the commands for the space-separated `names`, which lack the backslash."""
    return frozenset(f"\\{name}" for name in names.split())


def _make_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _add_starred_forms(names: str) -> frozenset[str]:
    return frozenset(name + star for name in names.split() for star in ("", "*"))


# These are parts of a formula. In inline math they print like a display.
ALIGNMENT_ENVIRONMENTS = _add_starred_forms(
    "aligned alignedat split gathered lgathered rgathered multlined IEEEeqnarraybox IEEEeqnarrayboxm"
)
DISPLAY_ENVIRONMENTS = ALIGNMENT_ENVIRONMENTS | _add_starred_forms(
    "equation align alignat xalignat xxalignat flalign gather multline eqnarray displaymath dmath dseries darray "
    "IEEEeqnarray empheq numcases subnumcases subeqnarray equationarray"
)
MATRIX_ENVIRONMENTS = _add_starred_forms(
    "array cases dcases rcases matrix pmatrix bmatrix Bmatrix vmatrix Vmatrix smallmatrix subarray"
)
# The text of these is code or data, in which `=` and `^` do not indicate a formula.
NON_PROSE_ENVIRONMENTS = _add_starred_forms(
    "tikzpicture tikzcd pgfpicture picture pspicture circuitikz quantikz forest axis scope CD xy asy overpic "
    "algorithm algorithmic algorithm2e algorithmicx pseudocode procedure listing tabular tabularx tabulary longtable "
    "tabu tblr NiceTabular tabbing thebibliography"
)
# The commands of those environments, which typeset no mathematics. Letter case does not count.
NON_PROSE_COMMAND = re.compile(
    r"(?i)\\(?:(?:end|[uel]|el?se?)?(?:if|else|for(?:all|each)?|while|loop|function|procedure|switch|case|other)"
    r"|statex?|repeat|until|return|require|ensure|input|output|(?:line)?comment|call|print|to|begin|indp|indm|tc[cp]"
    r"|(?:set)?kw\w*|setalgo\w*|algo\w*|blankline|dontprintsemicolon|linesnumbered|draw|filldraw|fill|path|node|clip"
    r"|shade|coordinate|matrix|pic|graph|arrow|ar|addplot|addlegend\w*|legend|nextgroupplot|put|multiput|line|vector"
    r"|(?:pgf|tikz|ps)\w*|\w*rule|multirow|makecell|thead|rowcolor|cellcolor|addlinespace|hhline|newblock|doi)"
)
FLOAT_ENVIRONMENTS = _add_starred_forms("figure table subfigure subtable wrapfigure wraptable")
TEXT_ENVIRONMENTS = FLOAT_ENVIRONMENTS | _add_starred_forms(
    "document abstract center flushleft flushright itemize enumerate description list trivlist quote quotation verse "
    "minipage proof subequations dgroup frame block columns column appendix appendices titlepage multicols widetext "
    "theorem lemma proposition corollary definition remark example claim assumption restatable tcolorbox mdframed "
    "framed shaded adjustbox adjustwidth spacing small footnotesize sloppypar"
)

RELATION_COMMANDS = make_commands(
    "le leq leqslant leqq ge geq geqslant geqq ne neq lt gt ll gg equiv approx sim simeq cong propto prec succ preceq "
    "succeq preccurlyeq succcurlyeq lesssim gtrsim in notin subset subseteq supset supseteq coloneqq eqqcolon "
    "triangleq doteq implies iff impliedby Rightarrow Leftrightarrow Longrightarrow Longleftrightarrow"
) | frozenset("≤≥≠⩽⩾")
MATH_ONLY_COMMANDS = make_commands("frac dfrac tfrac sqrt sum prod int left right langle lVert lvert nabla cdot")

PDFTEX_PRIMITIVES = make_commands(
    "pdfoutput pdftexversion pdfinfo pdfliteral pdfpagewidth pdfpageheight pdfminorversion pdfcompresslevel "
    "pdfglyphtounicode pdfgentounicode pdfstrcmp pdfsuppresswarningpagegroup"
)
OTHER_ENGINE_PRIMITIVES = make_commands("XeTeXversion XeTeXrevision directlua luatexversion Umathcode kanjiskip HCode")
UNICODE_ENGINE_PACKAGES = frozenset(["fontspec", "unicode-math", "polyglossia", "xeCJK", "luacode", "ctex", "ctexart"])

KERNEL_COMMANDS = (
    make_commands(
        "relax par def gdef edef xdef let global long protected begingroup endgroup bgroup egroup csname endcsname "
        "expandafter noexpand unexpanded detokenize numexpr dimexpr eTeXversion the number string meaning jobname "
        "hbox vbox vtop hskip vskip kern mkern mskip hfil hfill vfil vfill hss hrule vrule penalty unskip indent "
        "noindent ignorespaces leavevmode catcode mathcode char mathchar mathop mathrel mathbin mathord mathopen "
        "mathclose mathchoice over atop choose eqno cr noalign halign setbox box copy wd ht dp advance input endinput "
        "newcommand renewcommand providecommand newenvironment renewenvironment DeclareRobustCommand newtheorem "
        "NewDocumentCommand NewDocumentEnvironment NewCommandCopy AddToHook AtBeginDocument AtEndDocument "
        "documentclass usepackage RequirePackage ProvidesPackage NeedsTeXFormat makeatletter makeatother begin end "
        "title author date thanks and maketitle tableofcontents appendix part section subsection subsubsection "
        "paragraph subparagraph item caption label ref pageref cite nocite bibliography bibliographystyle bibitem "
        "footnote footnotemark footnotetext marginpar index emph text textbf textit textrm textsf texttt textsc "
        "textsl textup textnormal textsuperscript textsubscript underline bf it rm sf tt sc em bfseries itshape "
        "scshape rmfamily sffamily ttfamily upshape normalfont tiny scriptsize footnotesize small normalsize large "
        "Large LARGE huge Huge centering raggedright raggedleft centerline mbox makebox fbox framebox parbox raisebox "
        "rule hspace vspace smallskip medskip bigskip newline linebreak nolinebreak pagebreak nopagebreak newpage "
        "clearpage cleardoublepage nobreak allowbreak sloppy protect ensuremath phantom hphantom vphantom smash strut "
        "newcounter setcounter addtocounter stepcounter refstepcounter value arabic roman Roman alph Alph newlength "
        "setlength addtolength linewidth textwidth columnwidth textheight hsize parindent parskip baselineskip "
        "itemsep topsep arraystretch arraycolsep tabcolsep jot abovedisplayskip belowdisplayskip hline cline "
        "multicolumn pagestyle thispagestyle today LaTeX TeX fmtname fmtversion include includeonly IfFileExists "
        "InputIfFileExists typeout nonumber equation eqnarray array tabular figure table abstract itemize enumerate "
        "center quote S P dag ddag ss ae oe o l i j c v u H d b r t aa AA O L pounds copyright textbackslash empty "
        "space quad qquad dots ldots cdots vdots ddots frac sqrt sum prod int oint lim limsup liminf sup inf min max "
        "arg det dim ker deg gcd hom exp log ln lg sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan Pr Re "
        "Im mathbf mathrm mathit mathsf mathtt mathcal mathnormal boldmath hat bar tilde vec dot ddot check widehat "
        "widetilde overline overbrace underbrace stackrel left right middle big Big bigg Bigg displaystyle textstyle "
        "limits nolimits le leq ge geq ne neq ll gg equiv approx sim simeq cong propto prec succ preceq succeq in "
        "notin ni subset subseteq supset supseteq cup cap bigcup bigcap setminus emptyset times cdot div pm mp ast "
        "star circ bullet oplus otimes odot top bot perp mid parallel vert Vert langle rangle lfloor rfloor lceil "
        "rceil lbrace rbrace lbrack rbrack infty nabla partial prime forall exists neg lnot land lor wedge vee to "
        "mapsto gets leftarrow rightarrow Leftarrow Rightarrow Leftrightarrow Longrightarrow iff colon doteq angle "
        "bmod pmod not @empty @gobble @firstofone @firstoftwo @secondoftwo @ifundefined @ifnextchar @ifstar @namedef "
        "@nameuse @ifpackageloaded z@ p@ @ne m@ne tw@"
    )
    | make_commands(" ".join([*spelling.GREEK_LETTERS, *spelling.GREEK_VARIANTS]))
    | PDFTEX_PRIMITIVES
)

# The commands that documents test for, by the package or class that defines them.
PACKAGE_COMMANDS = {
    package: make_commands(names)
    for package, names in {
        "amsmath": "align gather multline split aligned eqref tag notag intertext dfrac tfrac binom boxed substack "
        "operatorname DeclareMathOperator boldsymbol overset underset lvert rvert lVert rVert implies impliedby "
        "numberwithin allowdisplaybreaks xrightarrow iint dotsc dotsb",
        "amsfonts": "mathbb mathfrak checkmark square",
        "amssymb": "leqslant geqslant triangleq varnothing blacksquare lesssim gtrsim intercal therefore because",
        "amsthm": "proof endproof qed qedhere qedsymbol theoremstyle newtheoremstyle proofname",
        "mathtools": "coloneqq eqqcolon mathclap mathllap mathrlap DeclarePairedDelimiter shortintertext mathtoolsset",
        "bm": "bm",
        "bbm": "mathbbm",
        "dsfont": "mathds",
        "mathrsfs": "mathscr",
        "nicefrac": "nicefrac",
        "cancel": "cancel cancelto",
        "graphicx": "includegraphics resizebox scalebox rotatebox graphicspath",
        "color": "color textcolor colorbox definecolor",
        "xcolor": "colorlet",
        "url": "url urlstyle",
        "hyperref": "href hyperref hypersetup autoref nameref texorpdfstring phantomsection hyperlink hypertarget",
        "cleveref": "cref Cref crefname Crefname",
        "natbib": "citep citet citealp citeauthor citeyear",
        "booktabs": "toprule midrule bottomrule cmidrule",
        "tikz": "tikz tikzset usetikzlibrary tikzpicture foreach",
        "listings": "lstset lstinline lstinputlisting lstdefinestyle",
        "xspace": "xspace",
        "enumitem": "setlist",
        "etoolbox": "newtoggle iftoggle patchcmd csdef",
        "ifthen": "ifthenelse newboolean",
        "siunitx": "SI si num unit",
        "book": "chapter frontmatter mainmatter backmatter",
        "report": "chapter",
        "beamer": "pause frametitle alert only uncover onslide",
    }.items()
}
KNOWN_COMMANDS = KERNEL_COMMANDS.union(*PACKAGE_COMMANDS.values())

IMPLIED_PACKAGES = {
    "amssymb": ("amsfonts",),
    "mathtools": ("amsmath",),
    "physics": ("amsmath",),
    "commath": ("amsmath", "ifthen"),
    "empheq": ("mathtools",),
    "xcolor": ("color",),
    "hyperref": ("url",),
    "tikz": ("xcolor", "graphicx"),
    "pgfplots": ("tikz",),
    "todonotes": ("tikz", "ifthen"),
    "amsart": ("amsmath", "amsfonts", "amsthm"),
    "beamer": ("amsmath", "amssymb", "amsthm", "hyperref", "xcolor", "graphicx"),
}
# These load no package except those of IMPLIED_PACKAGES.
LEAF_PACKAGES = _make_names(
    "article report book amsart amsmath amsfonts amssymb amsthm bm bbm dsfont mathrsfs inputenc fontenc ifthen "
    "etoolbox url xspace booktabs cancel comment version verbatim"
)
# These define no names that an author would choose for a switch or for notation, except those listed above.
STANDARD_PACKAGES = LEAF_PACKAGES.union(
    PACKAGE_COMMANDS,
    IMPLIED_PACKAGES,
    _make_names(
        "geometry fullpage microtype lmodern times mathptmx babel graphics epsfig caption subcaption subfigure subfig "
        "float wrapfig array multirow multicol tabularx longtable enumerate paralist setspace parskip fancyhdr "
        "titlesec authblk appendix cite algorithm algorithmic algorithmicx algpseudocode algorithm2e thmtools "
        "thm-restate xparse xifthen environ versions import subfiles standalone calc pgf iftex ifpdf latexsym "
        "textcomp csquotes placeins adjustbox breqn cases IEEEtrantools braket soul ulem lipsum tcolorbox mdframed "
        "framed letltxmacro"
    ),
)
# The interpreter implements these, so a local copy is not read.
IMPLEMENTED_PACKAGES = _make_names(
    "amsmath mathtools graphicx etoolbox ifthen xifthen comment version versions verbatim environ xparse import "
    "subfiles todonotes"
)
# Files of a TeX distribution that documents load by `\input`.
DISTRIBUTION_FILES = _make_names(
    "glyphtounicode glyphtounicode-cmr pdfcolor supp-pdf epsf psfig xy xypic pictex prepictex postpictex amssym "
    "cyracc colordvi miniltx random binhex insbox ushyphex t1enc ot1enc pgfmath pstricks rotate"
)
