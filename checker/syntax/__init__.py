"""The proof language: text to kernel modules, and terms back to text."""

from checker.syntax.errors import Error
from checker.syntax.loader import Loader
from checker.syntax.printer.terms import show
from checker.syntax.source import DisplayCounts, Run, Source

__all__ = ["DisplayCounts", "Error", "Loader", "Run", "Source", "show"]
