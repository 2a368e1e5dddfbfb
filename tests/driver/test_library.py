import pytest

from checker.certificate.verifier import verify_certificate
from checker.driver.library import LIBRARY_CERTIFICATE_PATH, LIBRARY_DIRECTORY, Library, load_standard_library
from checker.driver.sources import SourceReader
from checker.kernel.replay import verify_derivation
from checker.kernel.scopes import generate_obligations
from checker.theories.extensions import EXTENSIONS


def read_modules(library, directory):
    reader = SourceReader(library)
    return {str(path): file.source.module for path in directory.glob("*.proof") for file in reader.read_file(path)}


def list_formulas(modules):
    return {
        (module.name, each.theorem, each.origin.label, each.formula)
        for module in modules
        for each in generate_obligations(module).obligations
    }


def get_lemma_names(text):
    (file,) = SourceReader(load_standard_library()).read_text(text, "test.proof")
    return {lemma.theorem for lemma in file.obligations[-1].lemmas}


def test_prebuilt_certificate_verifies_against_sources():
    sources = read_modules(Library(), LIBRARY_DIRECTORY)
    verification = verify_certificate(LIBRARY_CERTIFICATE_PATH.read_bytes(), sources)
    assert verification.passed, "run `make library`"
    assert len(verification.entries) == len(sources)


@pytest.mark.parametrize("name", EXTENSIONS)
def test_prebuilt_extension_replays_and_matches_sources(name):
    library = load_standard_library()
    modules = library.load_extension(name)
    assert modules
    sources = read_modules(library.select_extensions(EXTENSIONS[: EXTENSIONS.index(name)]), LIBRARY_DIRECTORY / name)
    assert list_formulas(modules) == list_formulas(sources.values()), "run `make library`"
    for module in modules:
        for obligation in generate_obligations(module).obligations:
            derivation = library.load_derivation(obligation)
            verify_derivation(obligation, derivation, obligation.goal)
            assert not derivation.proof.uses_oracle


def test_library_has_documented_lemmas():
    assert {"cauchy_schwarz", "young", "triangle", "jensen"} <= get_lemma_names("step true")


def test_extension_is_loaded_only_by_files_that_use_it():
    assert "markov" in get_lemma_names("let X : random real\nstep E[X] = E[X]")
    assert "markov" in get_lemma_names("step true by markov")
    assert "markov" not in get_lemma_names("let X : real\nstep X = X")
