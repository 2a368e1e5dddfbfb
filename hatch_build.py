"""Compiles an editable install's bytecode, as pip does for any other. Without it, a start can take twice as long."""

import compileall
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileInPlace(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            compileall.compile_dir(Path(self.root, "checker"), quiet=2)
