"""Finds the encoding that a TeX source declares."""

import codecs
import re

# In order of precedence: an editor's comment describes the bytes, and `\inputencoding` may apply to a part only.
_DECLARATIONS = (
    re.compile(rb"(?im)^%+ *! *TEX +encoding *= *([^\r\n]*[^\s])"),
    re.compile(
        rb"(?m)^[^%\r\n]{0,200}?\\(?:usepackage|RequirePackage)\s*\[(?:[^\]]{0,40},)?\s*([\w-]+)\s*\]\s*\{[^}]{0,80}inputen[cx]"
    ),
    re.compile(rb"(?m)^[^%\r\n]{0,200}?\\inputencoding\s*\{([\w-]+)\}"),
    re.compile(rb"(?m)^[^%\r\n]{0,200}?\\begin\{CJK\*?\}\{(GBK|GB|Bg5|SJIS)\}"),
)
# The names of inputenc and of TeX editors that Python spells differently.
_CODECS = {
    "utf8": "utf-8",
    "utf8x": "utf-8",
    "utf-8 unicode": "utf-8",
    "ansinew": "cp1252",
    "applemac": "mac-roman",
    "macosroman": "mac-roman",
    "macce": "mac-latin2",
    "isolatin": "latin-1",
    "isolatin2": "iso8859-2",
    "isolatin9": "iso8859-15",
    "iso latin 1": "latin-1",
    "windows latin 1": "cp1252",
    "cp437de": "cp437",
    "gb": "gb2312",
    "bg5": "big5",
}


def get_codec_name(name: str) -> str:
    """Returns Python's name for the TeX encoding `name`."""
    return _CODECS.get(name.lower(), name.lower())


def find_declared_encoding(data: bytes) -> str | None:
    """Returns the name of the codec that the TeX source `data` declares, or None. A byte order mark declares UTF-8."""
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8"
    for pattern in _DECLARATIONS:
        if match := pattern.search(data):
            return get_codec_name(match[1].decode("ascii", "replace"))
    return None
