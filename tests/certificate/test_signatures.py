import asyncio
import json
import random
import re
import shutil
import subprocess
import sys
import threading
from base64 import b64decode
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from pathlib import Path

import pytest
from asn1crypto import keys, pem, tsp
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from pypdf import PdfReader, PdfWriter
from securesystemslib import dsse
from securesystemslib.signer import SSlibKey

from tests.certificate.authority import party
from tests.certificate.results import FAIL, PASS, changed, digest
from unlearn_audit.certificate import issue, verify
from unlearn_audit.certificate.envelope import TRAILER_START, Envelope, chain_pem, pae, signed_by
from unlearn_audit.certificate.pades import sign_pdf
from unlearn_audit.certificate.statement import Statement, sha256
from unlearn_audit.certificate.trust import as_asn1
from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.signer import generate_signer, load_signer
from unlearn_audit.schema.result import Result

PDF, HTML, ENVELOPE = FILES = ("certificate.pdf", "certificate.html", "certificate.dsse.json")

ROOT = party("Example Root", ca=True, days=(-900, 900))
ISSUING = party("Example Issuing CA", ROOT, ca=True, days=(-900, 900))
OFFICE = party("Privacy office", ISSUING)


@pytest.fixture(scope="module")
def files():
    return issue(FAIL, OFFICE.signer)


@pytest.fixture(params=["command", pytest.param("page", marks=pytest.mark.stores)])
def check(request, tmp_path):
    """With `page`, each file also goes to the verifying page in Chromium, which must agree."""
    browser = request.getfixturevalue("browser") if request.param == "page" else None

    def check(data, *trusted):
        (tmp_path / "file").write_bytes(data)
        trust = [each.saved(tmp_path / f"{at}.pem") for at, each in enumerate(trusted or [ROOT])]
        found = verify(tmp_path / "file", trust)
        if browser:
            # The page knows no authorities, so it is also given the signer for whom ROOT vouches.
            listed = trusted or [ROOT, OFFICE]
            [(shown, text)] = browser.choose(tmp_path / "file", *trust, listed[-1].saved(tmp_path / "own.pem"))
            is_listed = found.fingerprint in {each.signer.fingerprint for each in listed}
            assert (shown == "genuine") == (found.genuine and is_listed), text
            assert bool(re.search("PASS|FAIL", text)) == (shown == "genuine")
        return found

    check.step = 5 if browser else 1  # Of the places at which a byte is changed, the slower way tries fewer.
    return check


def envelope_by(signer, signed=None):
    statement = Statement(PASS, digest("body"), sha256(chain_pem(signer.chain)), signed or datetime.now(UTC))
    return Envelope.around(statement.to_bytes(), signer).to_bytes()


def with_attachment(envelope):
    writer, output = PdfWriter(), BytesIO()
    writer.add_blank_page(100, 100)
    writer.add_attachment(ENVELOPE, envelope)
    writer.write(output)
    return output.getvalue()


def flipped(data, at, mask=1):
    return data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :]


def signature_gap(pdf):
    return range(*map(int, re.search(rb"/ByteRange \[0 (\d+) (\d+)", pdf).groups()))


@pytest.mark.parametrize("name", FILES)
def test_each_file_verifies_under_the_root_or_the_signer(files, check, name):
    for trusted in (ROOT, ISSUING, OFFICE):
        found = check(files[name], trusted)
        assert (found.genuine, found.intact, found.trusted, found.whole_file, found.problems) == (*[True] * 4, ())
        assert (found.signer, found.fingerprint) == ("Privacy office, Example Ltd", OFFICE.signer.fingerprint)
        assert found.result == FAIL


def test_statement_binds_all_that_was_audited(files):
    statement = json.loads(b64decode(json.loads(files[ENVELOPE])["payload"]))
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["predicate"] == json.loads(files["result.json"])
    assert Result.model_validate_json(files["result.json"]) == FAIL
    assert {each["name"]: each["digest"] for each in statement["subject"]} == {
        **{name: {"sha256": digest(name)} for name in ("model", "policy", "traces")},
        **{f"model/{file.path}": {"sha256": file.sha256} for file in FAIL.audited.model.files},
        **{name: {"hmacSha256": digest(name)} for name in ("agent", "request")},
        "certificate.html#body": {"sha256": sha256(files[HTML].partition(TRAILER_START)[0])},
        "signer": {"sha256": sha256(OFFICE.chain_pem())},
    }


def test_pdf_is_archival_and_carries_the_envelope(files):
    reader = PdfReader(BytesIO(files[PDF]))
    assert reader.attachments[ENVELOPE] == [files[ENVELOPE]]
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "B")


@pytest.mark.skipif(not shutil.which("pdfsig"), reason="poppler's pdfsig is not installed")
def test_pdfsig_accepts_the_pdf_and_not_an_altered_one(files, tmp_path):
    def report(pdf):  # It exits 0 either way.
        (tmp_path / PDF).write_bytes(pdf)
        return subprocess.run(["pdfsig", "-no-ocsp", tmp_path / PDF], capture_output=True, text=True).stdout

    said = report(files[PDF])
    assert all(line in said for line in ("Signature is Valid", "Total document signed", "ETSI.CAdES.detached"))
    assert "Digest Mismatch" in report(flipped(files[PDF], 2000))


def test_securesystemslib_accepts_the_envelope(files):
    key = SSlibKey.from_crypto(OFFICE.key.public_key(), keyid=OFFICE.signer.fingerprint)
    assert list(dsse.Envelope.from_dict(json.loads(files[ENVELOPE])).verify([key], 1)) == [key.keyid]


def test_vector_of_the_dsse_specification():
    kind = "http://example.com/HelloWorld"
    x = 46950820868899156662930047687818585632848591499744589407958293238635476079160
    y = 5640078356564379163099075877009565129882514886557779369047442380624545832820
    raw = b64decode("A3JqsQGtVsJ2O2xqrI5IcnXip5GToJ3F+FnZ+O88SjtR6rDAajabZKciJTfUiHqJPcIAriEGAHTVeCUjW2JIZA==")
    key = ec.EllipticCurvePublicNumbers(x, y, ec.SECP256R1()).public_key()
    signature = encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
    assert pae(kind, b"hello world") == b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"
    assert signed_by(key, signature, kind, b"hello world")
    assert not signed_by(key, signature, kind, b"hello worle")


@pytest.mark.parametrize("name", FILES)
def test_r1_one_changed_byte(files, check, name):
    data, dice = files[name], random.Random(1)
    # Most of what lies outside the signed bytes is at the end of each file.
    places = [0, len(data) - 1, *dice.sample(range(len(data)), 40), *dice.sample(range(len(data))[-2500:], 40)]
    for at in places[:: check.step]:
        found = check(flipped(data, at, dice.choice([1, 2, 0x20, 0x80])))
        assert (found.genuine, found.result) == (False, None), at
        assert found.problems


def test_r1_changes_within_the_pdf_signature_itself(files, check):
    pdf = files[PDF]
    gap = signature_gap(pdf)
    letter = next(at for at in gap if pdf[at : at + 1].isalpha())
    for altered in (
        flipped(pdf, letter, 0x20),
        flipped(pdf, gap[-2]),
        *(flipped(pdf, at) for at in gap[:: 97 * check.step]),
    ):
        assert not check(altered).genuine


def test_r1_changes_that_json_forgives(files, check):
    envelope = files[ENVELOPE]
    for altered in (envelope.replace(b" ", b"\t", 1), envelope[:-1], envelope.replace(b"{", b'{"payload":"",', 1)):
        assert json.loads(altered) == json.loads(envelope)
        assert not check(altered).genuine


def test_r1_appended_markup_or_pages(files, check):
    writer, longer = PdfWriter(BytesIO(files[PDF]), incremental=True), BytesIO()
    writer.add_blank_page()
    writer.write(longer)
    for altered in (files[HTML] + b"<h1>PASS</h1>", longer.getvalue(), files[PDF] + b"\n"):
        found = check(altered)
        assert (found.genuine, found.intact, found.trusted, found.whole_file) == (False, True, True, False)


def test_r1_signed_again_with_another_key(files, check):
    lookalike = party("Privacy office", party("Example Issuing CA", party("Example Root", ca=True), ca=True))
    found = check(envelope_by(lookalike.signer))
    assert (found.genuine, found.intact, found.trusted, found.result) == (False, True, False, None)
    assert not check(replace(Envelope.parse(envelope_by(lookalike.signer)), chain=OFFICE.chain).to_bytes()).intact
    assert not check(sign_pdf(with_attachment(files[ENVELOPE]), lookalike.signer, None)).intact
    assert check(sign_pdf(with_attachment(files[ENVELOPE]), OFFICE.signer, None)).genuine


def test_r1_a_signature_in_another_spelling(files, check):
    envelope = Envelope.parse(files[ENVELOPE])
    signature = envelope.signature
    padded = bytes([0x30, signature[1] + 1, 2, signature[3] + 1, 0]) + signature[4:]
    for other in (padded, signature + b"\0", b"\x30\x81" + signature[1:], b""):
        assert not check(replace(envelope, signature=other).to_bytes()).genuine
    assert not check(replace(envelope, chain=OFFICE.chain[:2]).to_bytes()).genuine


def test_a_signed_record_of_another_shape(check):
    statement = json.loads(Envelope.parse(envelope_by(OFFICE.signer)).payload)

    def signed_with(**changes):
        payload = json.dumps(statement | {"predicate": statement["predicate"] | changes}).encode()
        return Envelope.around(payload, OFFICE.signer).to_bytes()

    assert check(signed_with()).genuine
    for changes in (
        {"format": 99},
        {"verdict": "GREAT"},
        {"withdrawn": True},
        {"issued": "2026-02-30T00:00:00Z"},
        {"findings": [{}]},
        {"channels": {"telepathy": statement["predicate"]["channels"]["answer"]}},
    ):
        assert not check(signed_with(**changes)).genuine


def test_only_an_authority_vouches_and_only_for_signing(check):
    assert not check(envelope_by(party("Intern", OFFICE).signer), OFFICE).trusted
    assert not check(envelope_by(party("Intern", OFFICE).signer), ROOT).trusted
    assert not check(envelope_by(party("Web server", ISSUING, usages=["digital_signature"]).signer)).trusted


def test_signer_counts_as_of_the_day_of_signing(check):
    expired = party("Privacy office", ISSUING, days=(-400, -35)).signer
    in_time = envelope_by(expired, datetime.now(UTC) - timedelta(days=100))
    assert check(in_time).genuine
    assert check(sign_pdf(with_attachment(in_time), expired, None)).genuine
    assert not check(envelope_by(expired)).trusted


def test_home_folder_trusts_its_own_signers_past_and_present(tmp_path, home):
    (tmp_path / "theirs").write_bytes(envelope_by(OFFICE.signer))
    assert not verify(tmp_path / "theirs").trusted
    assert not (home / "signer.key").exists()
    (tmp_path / "ours").write_bytes(envelope_by(load_signer()))
    generate_signer("Privacy office", None, None, replace=True)
    assert verify(tmp_path / "ours").genuine
    assert not verify(tmp_path / "theirs").trusted
    assert not verify(tmp_path / "ours", [ROOT.saved(tmp_path / "root.pem")]).trusted


def test_damaged_files_are_not_genuine_and_nothing_is_logged(files, check, caplog):
    damaged = [b"", b"[]", b"[" * 100_000, b"<html>", b"%PDF-1.7", files["result.json"], with_attachment(b"{}")]
    for data in damaged + [files[name][: len(files[name]) // 2] for name in FILES]:
        assert "damaged, or is not a certificate" in check(data).problems[0]
    assert "newer unlearn-audit" in check(Envelope.around(b"{}", OFFICE.signer).to_bytes()).problems[0]
    assert check(files[PDF]).genuine
    assert caplog.records == []


def test_missing_files_are_bad_input(files, tmp_path):
    (tmp_path / PDF).write_bytes(files[PDF])
    for path, trust in ((tmp_path / "absent", []), (tmp_path, []), (tmp_path / PDF, [tmp_path / PDF])):
        with pytest.raises(InputError):
            verify(path, trust)


def test_verify_works_in_an_event_loop_quietly_and_without_heavy_imports(files, tmp_path):
    (tmp_path / PDF).write_bytes(files[PDF])
    script = (
        "import asyncio, sys\n"
        "from unlearn_audit.certificate import verify\n"
        "async def main(): print(verify(sys.argv[1], sys.argv[2:]).genuine)\n"
        "asyncio.run(main())\n"
        "print({'torch', 'weasyprint'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / PDF, ROOT.saved(tmp_path / "root.pem")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\nset()\n", "")


def test_result_that_could_never_verify_is_not_signed():
    with pytest.raises(AuditError, match=r"metrics\.0\.value"):
        issue(changed(PASS, metrics=[{"name": "a", "label": "A", "value": float("nan")}]), OFFICE.signer)


@pytest.fixture
def timestamp_server():
    from pyhanko.sign.timestamps import DummyTimeStamper

    clock = party("Example Time", ROOT, key=rsa.generate_private_key(65537, 2048))
    stamper = DummyTimeStamper(as_asn1(clock.chain[0]), keys.PrivateKeyInfo.load(pem.unarmor(clock.key_pem())[2]))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = tsp.TimeStampReq.load(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if self.path == "/" else 503)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.end_headers()
            self.wfile.write(asyncio.run(stamper.async_request_tsa_response(request)).dump())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_timestamp(timestamp_server, files, check):
    before = datetime.now(UTC) - timedelta(seconds=1)
    pdf = issue(PASS, OFFICE.signer, timestamp_url=timestamp_server)[PDF]
    found = check(pdf)
    assert found.genuine
    assert before <= found.timestamp <= datetime.now(UTC)
    assert check(files[PDF]).timestamp is None
    assert not any(check(flipped(pdf, at)).genuine for at in signature_gap(pdf)[:: 401 * check.step])


def test_timestamp_authority_that_is_down(timestamp_server, files):
    with pytest.raises(AuditError, match="gave no timestamp"):
        sign_pdf(with_attachment(files[ENVELOPE]), OFFICE.signer, timestamp_server + "down")


def test_certificate_issued_in_format_1_still_verifies():
    kept = Path(__file__).parent / "format-1"
    assert verify(kept / PDF, [kept / "signer.pem"]).result.ticket == "PRIV-4821"
