r"""Recognises the files that stepcheck writes from their content, so that only those are replaced by default.

A signature is a regular expression that must match a whole file: a document that quotes a report, or a report with
text added before or after it, does not match. In a signature `\n` also matches CRLF, to which Git may convert a file.
"""

import mmap
import re
from enum import Enum

_ANY_BYTES = r"(?s:.*)"
_SUMMARY = r"(?:passed|FAILED): [\d,]+ (?:step|link).*"
_DIAGNOSTIC_KIND = r"(?:error|ALARM[^:]*|vacuous|undefined|proved|refuted|conditional|unknown)"
_THEOREM_HEADING = r"(?:.*\.\w+: theorem .*|.*: theorem \S+(?:  .*)?)"
_TEXT_HEADING = rf"(?:{_THEOREM_HEADING}|(?:(?:.*: )?{_DIAGNOSTIC_KIND}: |certificate written to |first fault: ).*)\n"
_TEXT_REPORT = rf"(?:(?! )(?=.*+\n){_TEXT_HEADING}(?:(?: .*)?\n)*+)*+{_SUMMARY} \([\d.]+ s\)\n"
_JSON_REPORT = r'\{\n "version": \d+,\n "passed": \w+,\n "summary": \{\n  "steps": \d+,\n  "certified":(?: .*\n)*+\}\n'
_JUNIT_REPORT = rf'<\?xml .*\n<testsuites name="stepcheck" time=(?:.*/>|{_ANY_BYTES}</testsuites>)\n'
_GITHUB_REPORT = rf"(?:::\w+ .*title=stepcheck.*\n)*+stepcheck {_SUMMARY}\n"
_MARKDOWN_FENCE = r"(?P<fence>`{3,})text\n(?:.*\n)*?(?P=fence)\n"
_MARKDOWN_DETAILS = r"<details><summary>.*\n(?:.*\n)*?</details>\n"
_MARKDOWN_LINE = r"(?:### (?:Errors|.* stepcheck.*|\S+ `.*)|- (?:`.*`)?: `.*`|`.*[^`]`+|It leads to `.*)?\n"
_MARKDOWN_REPORT = rf"## stepcheck {_SUMMARY}\n(?>{_MARKDOWN_FENCE}|{_MARKDOWN_DETAILS}|{_MARKDOWN_LINE})*+"
_HTML_REPORT = (
    r'<!DOCTYPE html>\n<html lang="en">\n<head>\n(?:<(?:meta|link) .*\n)++<title>stepcheck: '
    rf'{_ANY_BYTES}<p class="legend">.*Python .*</p>\n</footer>\n</body>\n</html>\n'
)
_AUDIT_SUMMARY = r"audit: [\d,]+ likely errors?, .* displays?"
_AUDIT_ENTRY = r".*: (?:error|likely error|conditional|unknown|not read): .*\n(?:(?:  .*)?\n)*+"
_AUDIT_TEXT_REPORT = rf"(?:{_AUDIT_ENTRY})*+{_AUDIT_SUMMARY} \([\d.]+ s\)\n"
_AUDIT_GITHUB_REPORT = rf"(?:::\w+ .*title=stepcheck.*\n)*+stepcheck {_AUDIT_SUMMARY}\n"
_AUDIT_MARKDOWN_REPORT = rf"## stepcheck {_AUDIT_SUMMARY}\n(?>{_MARKDOWN_FENCE}|### Conditions\n|{_MARKDOWN_LINE})*+"
_PERCEPTRON_TEXT_REPORT = (
    r"data {7}[\d,]+ rows?, .*\nclasses {4}.*\nresult {5}.*\n"
    r"(?:(?:point|positive|negative|updates|weights|bias|radius|margin|bounds)? {3}.*\n)++"
)
_PERCEPTRON_JSON_REPORT = r'\{"version": \d+, "rows": \d+, "features": \[.*"squared_radius": .*\}\n'

_CERTIFICATE = rf'\{{\s*"format":\s*"stepcheck certificate",{_ANY_BYTES}\}}\s*'
_LEAN_EXPORT = rf"/-\nWritten by stepcheck, for Lean {_ANY_BYTES}\nend Theorems\nend Stepcheck\n"

# The two titles identify the SVG plots of release 0.1, which names no creator.
# Each starts with Matplotlib's own header, which an editor or a paper that embeds the plot does not keep.
_SVG_PLOT = (
    r'<\?xml version="1.0" encoding="utf-8" standalone="no"\?>\n<!DOCTYPE svg '
    rf"(?>{_ANY_BYTES}>(?:stepcheck perceptron<|Norm growth: two curves close in on |made by both classes<))"
    rf"{_ANY_BYTES}</svg>\n"
)
_PNG_PLOT = rf"\x89PNG(?s:.{{33}})tEXtSoftware\x00stepcheck perceptron{_ANY_BYTES}"
_PDF_PLOT = rf"%PDF-1.\d\n%\xac\xdc \xab\xba\n(?>{_ANY_BYTES}/Creator \(stepcheck perceptron\)){_ANY_BYTES}"


class OutputKind(Enum):
    """What an option writes. `description` is for messages, and `signatures` match its earlier outputs."""

    REPORT = (
        "--output",
        "a stepcheck report",
        _TEXT_REPORT,
        _JSON_REPORT,
        _JUNIT_REPORT,
        _GITHUB_REPORT,
        _MARKDOWN_REPORT,
        _HTML_REPORT,
        _AUDIT_TEXT_REPORT,
        _AUDIT_GITHUB_REPORT,
        _AUDIT_MARKDOWN_REPORT,
        _PERCEPTRON_TEXT_REPORT,
        _PERCEPTRON_JSON_REPORT,
    )
    CERTIFICATE = ("--certificate", "a stepcheck certificate", _CERTIFICATE)
    PLOT = ("--plot", "a stepcheck plot", _SVG_PLOT, _PNG_PLOT, _PDF_PLOT)
    LEAN = ("--lean", "a stepcheck export", _LEAN_EXPORT)
    DRAFT = ("--output", "empty")  # the user edits a draft, so it has no signature

    def __init__(self, option: str, description: str, *signatures: str) -> None:
        self.option = option
        self.description = description
        self.signatures = signatures


def has_signature(path: str, kind: OutputKind) -> bool:
    """Returns whether the regular file at `path` is an output of this `kind`. An empty or unreadable file is not."""
    patterns = (signature.replace(r"\n", r"\r?\n").encode("ascii") for signature in kind.signatures)
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return any(re.fullmatch(pattern, content) is not None for pattern in patterns)
    except OSError, ValueError:  # mmap raises ValueError for an empty file
        return False
