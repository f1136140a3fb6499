"""Is this file, to the last byte, what a trusted signer signed?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cryptography import x509

from unlearn_audit.certificate.envelope import TRAILER_END, TRAILER_START, Envelope, chain_pem
from unlearn_audit.certificate.libraries import silence_libraries
from unlearn_audit.certificate.statement import Statement, sha256
from unlearn_audit.certificate.trust import is_trusted
from unlearn_audit.certificate.wording import printable
from unlearn_audit.errors import InputError
from unlearn_audit.evidence.signer import display_name, fingerprint, home_certificates, read_certificates
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.result import Result

MAX_FILE_BYTES = 256 * 2**20

_UNREADABLE = (
    "The file is damaged, or is not a certificate. "
    "The signed files are certificate.pdf, certificate.html and certificate.dsse.json."
)
_ALTERED = "The content does not match its signature: the file was changed after it was signed."
_UNKNOWN_FORMAT = "What was signed is not a result that this version can read. Try a newer unlearn-audit."
_NOT_WHOLE = "The signature does not cover the whole file: something was added or rewritten after signing."
_UNTRUSTED = (
    "The signer is not trusted. If you expected this signer, get their certificate from them, "
    "not from this file, and pass it with --trust."
)


class Verification(Record):
    """What `verify` found. Only `genuine` answers the question; the next three say why."""

    genuine: bool = False
    intact: bool = False
    """The signed content is as it was signed."""
    trusted: bool = False
    whole_file: bool = False
    """The file holds nothing beside the signed content."""
    signer: str | None = None
    """Unless `trusted`, only what the signer calls themselves."""
    fingerprint: str | None = None
    timestamp: datetime | None = None
    """The time in a PDF's RFC 3161 token. Who the authority is, is not checked."""
    problems: tuple[str, ...] = ()
    result: Result | None = None
    """None unless `genuine`."""


@dataclass(frozen=True)
class _Container:
    """What a file holds around its envelope."""

    envelope: bytes
    intact: bool = True
    whole_file: bool = True
    html_body: bytes | None = None
    pdf_signer: x509.Certificate | None = None
    timestamp: datetime | None = None


def verify(path: Path | str, trust: Sequence[Path | str] = ()) -> Verification:
    """Check a certificate's PDF, HTML or envelope, offline.

    `trust` lists PEM files of signers or of their authorities. Without it, the home folder's own signers are trusted.
    """
    silence_libraries()
    data = _read(Path(path))
    trusted = [each for file in trust for each in read_certificates(Path(file))] if trust else home_certificates()
    try:
        return _check(_open(data), trusted)
    except ImportError:
        raise
    except Exception:  # The PDF, ASN.1 and JSON parsers raise errors of every type on damaged bytes.
        return Verification(problems=(_UNREADABLE,))


def _read(path: Path) -> bytes:
    fix = "Give the path of certificate.pdf, certificate.html or certificate.dsse.json."
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"The file is over {MAX_FILE_BYTES >> 20} MB: no certificate is.", file=path, fix=fix)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror}).", file=path, fix=fix) from None


def _open(data: bytes) -> _Container:
    if data.startswith(b"%PDF-"):
        from unlearn_audit.certificate.pades import read_signed_pdf

        pdf = read_signed_pdf(data)
        return _Container(pdf.attachment, pdf.intact, pdf.whole_file, None, pdf.certificate, pdf.timestamp)
    if data.startswith(b"<"):
        body, _, trailer = data.partition(TRAILER_START)
        envelope, end, appended = trailer.partition(TRAILER_END)
        return _Container(envelope, whole_file=bool(end) and not appended, html_body=body)
    return _Container(data)


def _check(container: _Container, trusted: Sequence[x509.Certificate]) -> Verification:
    if not container.intact or not (envelope := Envelope.parse(container.envelope)).intact:
        return Verification(problems=(_ALTERED,))
    try:
        statement = Statement.parse(envelope.payload)
    except (ValueError, KeyError):
        return Verification(problems=(_UNKNOWN_FORMAT,))

    own = envelope.chain[0]
    if (
        statement.chain_sha256 != sha256(chain_pem(envelope.chain))
        or (container.html_body is not None and statement.body_sha256 != sha256(container.html_body))
        # Else anyone could sign pages of their own around a genuine envelope.
        or container.pdf_signer not in (None, own)
    ):
        return Verification(problems=(_ALTERED,))

    whole_file = container.whole_file and container.envelope == envelope.to_bytes()
    signer_trusted = is_trusted(envelope.chain, trusted, statement.signed)
    genuine = whole_file and signer_trusted
    return Verification(
        genuine=genuine,
        intact=True,
        trusted=signer_trusted,
        whole_file=whole_file,
        signer=printable(display_name(own.subject)),
        fingerprint=fingerprint(own),
        timestamp=container.timestamp,
        problems=tuple(text for text, fine in ((_NOT_WHOLE, whole_file), (_UNTRUSTED, signer_trusted)) if not fine),
        result=statement.result if genuine else None,
    )
