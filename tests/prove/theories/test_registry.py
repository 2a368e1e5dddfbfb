import importlib
import pkgutil

import pytest

import checker.prove
from checker.driver.library import load_standard_library
from checker.kernel.operators import OPERATORS
from checker.kernel.scopes import generate_obligations
from checker.prove.core.theory import Theory
from checker.prove.theories.registry import THEORIES
from checker.theories.extensions import EXTENSIONS


def collect_library_lemmas():
    library = load_standard_library()
    modules = [*library.modules, *(module for name in EXTENSIONS for module in library.load_extension(name))]
    return {lemma.theorem for module in modules for lemma in generate_obligations(module).lemmas}


def test_lists_every_theory_once():
    for module in pkgutil.walk_packages(checker.prove.__path__, "checker.prove."):
        importlib.import_module(module.name)
    defined = [theory for theory in Theory.__subclasses__() if theory.__module__.startswith("checker.")]
    assert sorted(THEORIES, key=repr) == sorted(defined, key=repr)


@pytest.mark.parametrize("theory", THEORIES, ids=lambda theory: theory.__name__)
class TestEveryTheory:
    def test_names_known_operators_and_lemmas(self, theory):
        assert set(theory.operators) <= set(OPERATORS)
        assert set(theory.required_lemmas) <= collect_library_lemmas()

    def test_copies_every_attribute(self, theory):
        original = theory()
        assert vars(original.copy()) == vars(original)
        assert original.copy().applied_rules is not original.applied_rules
