"""The Python API. `checker` exports all of it, and docs/api.md has examples. It may be called from any thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack
lazy from html import escape

from checker.audit.findings import AuditResults
from checker.certificate.verifier import Verification
from checker.driver.cache import get_default_cache_directory
from checker.driver.certification import verify_file, write_certificate
from checker.driver.locking import hold_kernel_lock
from checker.driver.options import Options
from checker.driver.results import Results
lazy from checker import audit, report
lazy from checker.driver import check as driver
lazy from checker.report.audit import render_audit


class Settings(TypedDict, total=False):
    """The options of `stepcheck check`. `cache` is a directory, or whether to use the default one."""

    only: str | Sequence[str]
    timeout: float
    jobs: int
    cache: bool | str | Path
    require_certified: bool
    trace: bool


@dataclass(frozen=True, eq=False, repr=False)
class Report(Results):
    """Results that can be rendered. They print as the text report, and a notebook displays the HTML report."""

    @hold_kernel_lock()
    def render(self, format: str = "text") -> str:
        """Returns the report in `format`, which is text, json, junit, github, markdown or html."""
        return report.render_report(format, self)

    @hold_kernel_lock()
    def to_certificate(self) -> str:
        """Returns the text of the file that `verify` replays. Raises ValueError if the report has `errors`."""
        return write_certificate(self)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        return _embed_page(self.render("html"))


@dataclass(frozen=True, eq=False, repr=False)
class AuditReport(AuditResults):
    """An audit that can be rendered. It prints as the text report, and a notebook displays the HTML report."""

    @hold_kernel_lock()
    def render(self, format: str = "text") -> str:
        """Returns the report in `format`, which is text, json, github, markdown or html."""
        return render_audit(format, self)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        return _embed_page(self.render("html"))


def _embed_page(page: str) -> str:
    """Returns the HTML `page` in an iframe, which isolates its styles from those of the notebook."""
    style = "width: 100%; height: 40em; border: 0; resize: vertical"
    return f'<iframe title="stepcheck report" style="{style}" srcdoc="{escape(page)}"></iframe>'


@hold_kernel_lock()
def check(path: str | Path, *more: str | Path, **settings: Unpack[Settings]) -> Report:
    """Returns the report on `path` and `more`: proof files, documents or directories. Input errors are in `errors`."""
    return Report(**vars(driver.check_paths([path, *more], _build_options(**settings))))


@hold_kernel_lock()
def check_text(text: str, name: str = "input.proof", **settings: Unpack[Settings]) -> Report:
    """Returns the report on the proof file content `text`. `name` is its path, in reports and for resolving `use`."""
    return Report(**vars(driver.check_text(text, name, _build_options(**settings))))


@hold_kernel_lock()
def audit_document(
    path: str | Path,
    *,
    lines: range | None = None,
    context: str | Path | None = None,
    timeout: float = Options.timeout,
    jobs: int | None = None,
    cache: bool | str | Path = True,
) -> AuditReport:
    """Returns the audit of the document at `path`, with the options of `stepcheck audit`. Bad input is in `errors`."""
    request = audit.AuditRequest(lines, Path(context) if context else None)
    options = _build_options(timeout=timeout, jobs=jobs, cache=cache)
    return AuditReport(**vars(audit.audit_paths([path], options, request=request)))


@hold_kernel_lock()
def verify(certificate: str | Path, *sources: str | Path) -> Verification:
    """Returns the result of replaying the file `certificate`, and of comparing its statements with `sources`.

    Raises `DamagedCertificate`, OSError, or ValueError for a source that has an input error.
    """
    return verify_file(certificate, sources)


def _build_options(
    only: str | Sequence[str] = (),
    timeout: float = Options.timeout,
    jobs: int | None = None,
    cache: bool | str | Path = True,
    require_certified: bool = False,
    trace: bool = False,
) -> Options:
    """Returns the driver's options for the keys of `Settings`."""
    cache_directory = None
    if cache is True:
        cache_directory = get_default_cache_directory()
    elif cache:
        cache_directory = Path(cache)
    patterns = (only,) if isinstance(only, str) else tuple(only)
    return Options(patterns, timeout, jobs, cache_directory, require_certified, trace)
