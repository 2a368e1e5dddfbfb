import weakref

import checker
from checker.driver import memory
from checker.kernel.terms import count_interned_terms


def check_numbered_proof(number):
    return checker.check_text(f"let a : real\nstep (a + {number})^2 = a^2 + {2 * number} a + {number**2}\n")


def test_unreferenced_terms_are_freed_and_reports_stay_valid(tmp_path):
    retained = check_numbered_proof(7001)
    discarded_formula = weakref.ref(check_numbered_proof(7002).steps[0].formula)
    memory.release_memory()
    assert discarded_formula() is None
    assert check_numbered_proof(7001).steps[0].formula is retained.steps[0].formula
    (tmp_path / "certificate.json").write_text(retained.to_certificate())
    assert checker.verify(tmp_path / "certificate.json").passed


def test_check_releases_terms_when_due(monkeypatch):
    discarded_formula = weakref.ref(check_numbered_proof(7003).steps[0].formula)
    monkeypatch.setattr(memory, "MIN_NEW_TERM_COUNT", -2 * count_interned_terms())
    assert check_numbered_proof(7004).passed and discarded_formula() is None
