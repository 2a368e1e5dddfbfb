"""Each certificate is replayed under the side conditions of its own format version."""

import json
from collections import Counter
from hashlib import sha256
from pathlib import Path

import pytest

import checker
from checker.certificate.transcript import FINITE_SPACE_NOTE, STRICT_POWERS_NOTE, format_transcript
from checker.certificate.verifier import DamagedCertificate, verify_certificate
from checker.driver.certification import verify_file

FORMAT_1_CERTIFICATE = Path(__file__).parent / "fixtures" / "format1_powers.json"
FORMAT_1_SOURCE = FORMAT_1_CERTIFICATE.with_suffix(".proof")
RANDOM_CERTIFICATE = FORMAT_1_CERTIFICATE.with_name("format1_random.json")
RANDOM_SOURCE = RANDOM_CERTIFICATE.with_suffix(".proof")
ZERO_BASE_PROOF = "let a : real\nassume a >= 0\nstep a^(1/2) = sqrt(a)\n"


def test_format_1_fixture_is_unchanged():
    assert sha256(FORMAT_1_CERTIFICATE.read_text().encode()).hexdigest().startswith("09c36c549028d5df")


@pytest.mark.parametrize("sources", [[], [FORMAT_1_SOURCE]], ids=["without_source", "with_source"])
def test_format_1_keeps_the_strict_side_condition(sources):
    verification = verify_file(FORMAT_1_CERTIFICATE, sources)
    verdicts = Counter(verification.findings[claim].verdict for claim in verification.claims if claim.is_step)
    assert verification.passed
    assert verdicts == {"proved": 8, "undefined": 4, "refuted": 1}
    assert STRICT_POWERS_NOTE in format_transcript(verification)


def test_format_1_with_random_values_verifies_against_its_source():
    verification = verify_file(RANDOM_CERTIFICATE, [RANDOM_SOURCE])
    verdicts = Counter(verification.findings[claim].verdict for claim in verification.claims if claim.is_step)
    assert verification.passed
    assert verdicts == {"proved": 4, "undefined": 1, "refuted": 1}
    assert FINITE_SPACE_NOTE in format_transcript(verification)


@pytest.mark.parametrize("replacement", ["E[X + i] >= 1", "E[X + i | X] >= 0", "X + i >= 0"])
def test_format_1_with_random_values_rejects_an_edited_source(tmp_path, replacement):
    source = tmp_path / RANDOM_SOURCE.name
    source.write_text(RANDOM_SOURCE.read_text().replace("E[X + i] >= 0", replacement))
    assert not verify_file(RANDOM_CERTIFICATE, [source]).passed


def test_format_1_without_real_powers_has_no_note():
    verification = verify_file(FORMAT_1_CERTIFICATE.with_name("format1.json"))
    assert STRICT_POWERS_NOTE not in format_transcript(verification)


@pytest.mark.parametrize("index", range(4))
def test_format_2_rejects_undefined_at_a_zero_base(index):
    data = json.loads(FORMAT_1_CERTIFICATE.read_text())
    data["records"] = [[record for record in data["records"] if record["verdict"] == "undefined"][index]]
    assert len(verify_certificate(json.dumps(data).encode()).findings) == 1
    with pytest.raises(DamagedCertificate, match="record 1"):
        verify_certificate(json.dumps(data | {"version": 2}).encode())


def test_format_1_rejects_a_proof_at_a_zero_base():
    data = json.loads(checker.check_text(ZERO_BASE_PROOF).to_certificate())
    verification = verify_certificate(json.dumps(data).encode())
    assert data["version"] == 3 and verification.passed
    assert STRICT_POWERS_NOTE not in format_transcript(verification)
    with pytest.raises(DamagedCertificate, match="record"):
        verify_certificate(json.dumps(data | {"version": 1}).encode())


@pytest.mark.parametrize("version", [0, 4])
def test_rejects_unknown_version(version):
    data = json.loads(FORMAT_1_CERTIFICATE.read_text())
    with pytest.raises(DamagedCertificate, match=f"field `version`: expected 1 to 3, got {version}"):
        verify_certificate(json.dumps(data | {"version": version}).encode())


def test_format_2_verifies_against_its_source():
    certificate = FORMAT_1_CERTIFICATE.with_name("format2.json")
    verification = verify_file(certificate, [certificate.with_suffix(".proof")])
    assert json.loads(certificate.read_text())["version"] == 2
    assert verification.passed and "mean_value" in verification.axioms
