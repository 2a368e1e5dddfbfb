import pytest

from checker import documents
from checker.documents.formats import Document
from checker.documents.items import ScanError
from checker.syntax import Loader

THEOREM = "\n% stepcheck: HEAD\n"


@pytest.mark.parametrize(
    "load",
    [
        r"\input{parts/one}",
        r"\input parts/one.tex ",
        r"\def\dir{parts}\input{\dir /one}",
        r"\include{parts/one}",
        r"\includeonly{parts/one}\include{parts/absent}\include{parts/one}",
        r"\import{parts/}{one}",
        r"\subimport*{parts}{nested}",
        r"\InputIfFileExists{parts/one.tex}{}{\[ 1 = 2 \]}",
        r"\IfFileExists{absent.tex}{\input{absent}}{\input{parts/one}}",
        r"\begin{document}\subfile{parts/child}",
        r"\begin{document}\subfileinclude{parts/child}",
        r"\input{glyphtounicode}\usepackage{installed}\input{parts/plot.pgf}\input{parts/one}",
    ],
)
def test_loads_file(pages, load):
    pages.write("parts/one.tex", "\\[ a = b \\]\\endinput\n\\[ 1 = 2 \\]")
    pages.write("parts/nested.tex", r"\subimport{deep/}{two}")
    pages.write("parts/deep/two.tex", r"\input{one}")
    pages.write("parts/plot.pgf", r"\begin{pgfpicture}\def\c{1}\end{pgfpicture}")
    child = r"\documentclass[../page]{subfiles}\def\c{1}\begin{document}\def\c{2}\input{one}\end{document}\[ 1 = 2 \]"
    pages.write("parts/child.tex", child)
    assert pages.claims(r"\def\c{c}" + THEOREM + load + r" \[ b = \c \]") == ["a = b", "b = c"]


@pytest.mark.parametrize(
    ("load", "hides_statements"),
    [
        (r"\input{absent}", True),
        (r"\subimport{parts/}{absent}", True),
        (r"\input{\unknown/one}", True),
        (r"\ifunknown\input{absent}\fi", True),
        (r"\input{absent.pdf_tex}", False),
        (r"\usepackage{styles/absent}", False),
    ],
)
def test_failed_load_is_fatal(pages, load, hides_statements):
    errors = [item for item in Document(pages.write("page.tex", load)).scan_items() if isinstance(item, ScanError)]
    assert [(error.is_fatal, error.hides_statements) for error in errors] == [(True, hides_statements)]


def test_subfile_gets_preamble_of_main_file(pages):
    pages.write("main.tex", r"\documentclass{article}\def\q{a}\begin{document}\def\q{c}\subfile{page}\end{document}")
    text = r"\documentclass[main]{subfiles}\begin{document}" + THEOREM + r"\[ \q = b \]\end{document}"
    assert pages.claims(text) == ["a = b"]


@pytest.mark.parametrize(("options", "expected"), [("", "a = c"), ("[other]", "b = c")])
def test_local_package_processes_options(pages, options, expected):
    pages.write("own.sty", r"\def\q{a}\DeclareOption{other}{\def\q{b}}\ProcessOptions\relax")
    assert pages.claims(f"\\usepackage{options}{{own}}" + THEOREM + r"\[ \q = c \]") == [expected]


@pytest.mark.parametrize(
    ("declaration", "encoding"),
    [
        (r"\usepackage[latin1]{inputenc}", "latin-1"),
        (r"\usepackage[applemac]{inputenc}", "mac-roman"),
        (r"\inputencoding{ansinew}", "cp1252"),
        ("% !TEX encoding = ISO-8859-15", "iso8859-15"),
        (r"\input{preamble}", "cp850"),
        (r"% \usepackage[latin1]{inputenc}", "utf-8"),
    ],
)
def test_loaded_file_inherits_declared_encoding(tmp_path, declaration, encoding):
    (tmp_path / "preamble.tex").write_text(r"\usepackage[cp850]{inputenc}")
    (tmp_path / "part.tex").write_bytes("égal".encode(encoding))
    text = f"{declaration}\r\nréel \\input{{part}}\r\n"
    (tmp_path / "page.tex").write_bytes(text.encode(encoding))
    document = Document(tmp_path / "page.tex")
    assert not any(isinstance(item, ScanError) for item in document.scan_items())
    assert "réel égal" in "".join(document.interpreter.prose)
    assert document.text.replace("\n", document.newline).encode(document.encoding) == document.data


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [(b"\nr\xe9el", 2, "0xE9 is not UTF-8"), (b"\\usepackage[rot13]{inputenc}", 1, "`rot13` is not supported")],
)
def test_rejects_undecodable_source(tmp_path, data, line, cause):
    (tmp_path / "page.tex").write_bytes(data)
    (error,) = documents.load_document(tmp_path / "page.tex", Loader()).errors
    assert (error.line, cause in error.message) == (line, True)


def test_local_package_replaces_builtin_definitions(pages):
    pages.write("physics.sty", r"\def\abs#1{2#1}")
    assert pages.claims(r"\usepackage{physics}" + THEOREM + r"\[ \abs{a} = b \]") == ["2 a = b"]


def test_undecided_loops_in_package_do_not_exhaust_token_limit(pages):
    pages.write("own.sty", r"\def\next{\ifunknown\next\else\next\fi}" + r"\next" * 40)
    assert pages.claims(r"\usepackage{own}" + THEOREM + r"\[ a = b \]") == ["a = b"]
