"""From a result to the signed files."""

from datetime import UTC, datetime

from pydantic import ValidationError

from unlearn_audit.certificate.envelope import TRAILER_END, TRAILER_START, Envelope, chain_pem
from unlearn_audit.certificate.libraries import silence_libraries
from unlearn_audit.certificate.pages import certificate_html, certificate_pdf, room_on_page_one
from unlearn_audit.certificate.statement import Statement, sha256
from unlearn_audit.errors import AuditError
from unlearn_audit.evidence.signer import Signer
from unlearn_audit.schema.result import Result


def issue(result: Result, signer: Signer, *, timestamp_url: str | None = None) -> dict[str, bytes]:
    """The content of each file, by name. Only `timestamp_url`, an RFC 3161 authority, is ever contacted."""
    silence_libraries()
    from unlearn_audit.certificate.pades import sign_pdf

    record = result.model_dump_json(indent=2).encode() + b"\n"
    try:
        Result.model_validate_json(record)
    except ValidationError as error:  # JSON has no NaN, for one: the certificate would never verify.
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise AuditError(f"The result cannot be signed, since JSON cannot hold its value at {place}.") from None

    room = room_on_page_one(result, signer)
    body = certificate_html(result, signer, room).encode()
    statement = Statement(result, sha256(body), sha256(chain_pem(signer.chain)), datetime.now(UTC))
    envelope = Envelope.around(statement.to_bytes(), signer).to_bytes()
    return {
        "result.json": record,
        "certificate.dsse.json": envelope,
        "certificate.html": body + TRAILER_START + envelope + TRAILER_END,
        "certificate.pdf": sign_pdf(certificate_pdf(result, signer, room, envelope), signer, timestamp_url),
    }
