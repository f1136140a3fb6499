"""The PDF's PAdES signature.

A PDF signature covers every byte but those of its own CMS container, where certificates, a timestamp and padding can
be changed unnoticed. So the container carries a *seal*: an unsigned attribute with the signer's signature (r and s, 32
bytes each) over the container itself, taken with those 64 bytes zeroed and trailing zeros dropped. Readers ignore it.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from typing import Any

from asn1crypto import cms, core
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import fields, signers, timestamps
from pyhanko.sign.validation import async_validate_pdf_signature
from pyhanko.sign.validation.status import SignatureCoverageLevel
from pyhanko_certvalidator import ValidationContext
from pyhanko_certvalidator.registry import SimpleCertificateStore

from unlearn_audit.certificate import envelope
from unlearn_audit.certificate.libraries import run
from unlearn_audit.certificate.trust import as_asn1
from unlearn_audit.errors import AuditError
from unlearn_audit.evidence.signer import Signer

_SEAL_OID = "2.25.324079829093726589614386309083381022116"
SEAL_TYPE = "application/vnd.unlearn-audit.pdf-seal.v1"
_LONGEST_SIGNATURE = 72
_BLANK = bytes(64)
_SEAL_ATTRIBUTE = {"type": _SEAL_OID, "values": [core.OctetString(_BLANK)]}
SEAL_START = core.ObjectIdentifier(_SEAL_OID).dump() + b"\x31\x42\x04\x40"  # A SET of one 64-byte OCTET STRING.


@dataclass(frozen=True)
class SignedPdf:
    intact: bool
    whole_file: bool
    certificate: x509.Certificate
    timestamp: datetime | None
    attachment: bytes
    """Empty unless the signature is intact."""


def sign_pdf(pdf: bytes, signer: Signer, timestamp_url: str | None) -> bytes:
    # Without the subfilter pyHanko writes an Adobe signature, not a PAdES one.
    settings = signers.PdfSignatureMetadata("Signature", md_algorithm="sha256", subfilter=fields.SigSeedSubFilter.PADES)
    timestamper = _TimeStamper(timestamp_url, timeout=30) if timestamp_url else None
    writer = IncrementalPdfFileWriter(BytesIO(pdf))
    output = BytesIO()
    run(signers.async_sign_pdf(writer, settings, _SealingSigner(signer), timestamper=timestamper, output=output))
    return output.getvalue()


def read_signed_pdf(pdf: bytes) -> SignedPdf:
    """Checks the signature alone; whether to trust its maker is decided elsewhere. Raises on a damaged file."""
    return run(_read(pdf))


async def _read(pdf: bytes) -> SignedPdf:
    reader = PdfFileReader(BytesIO(pdf))
    signature = reader.embedded_signatures[0]
    certificate = x509.load_der_x509_certificate(signature.signer_cert.dump())
    status = await async_validate_pdf_signature(signature, ValidationContext(trust_roots=[]), skip_diff=True)
    _, gap_start, gap_end, _ = signature.byte_range
    intact = status.intact and status.valid and _sealed(pdf[gap_start:gap_end], certificate)
    stamp = status.timestamp_validity
    return SignedPdf(
        intact=intact,
        whole_file=status.coverage == SignatureCoverageLevel.ENTIRE_FILE,
        certificate=certificate,
        timestamp=stamp.timestamp if stamp and stamp.intact and stamp.valid else None,
        attachment=reader.root["/Names"]["/EmbeddedFiles"]["/Names"][1]["/EF"]["/F"].data if intact else b"",
    )


def _sealed(gap: bytes, certificate: x509.Certificate) -> bool:
    if not re.fullmatch(rb"<[0-9A-F]+>", gap):
        return False
    before, start, rest = bytes.fromhex(gap[1:-1].decode()).partition(SEAL_START)
    signature = encode_dss_signature(int.from_bytes(rest[:32]), int.from_bytes(rest[32:64]))
    unsealed = (before + start + _BLANK + rest[64:]).rstrip(b"\0")
    return envelope.signed_by(certificate.public_key(), signature, SEAL_TYPE, unsealed)


class _SealingSigner(signers.Signer):
    def __init__(self, signer: Signer) -> None:
        chain: list[asn1_x509.Certificate] = [as_asn1(certificate) for certificate in signer.chain]
        super().__init__(signing_cert=chain[0], cert_registry=SimpleCertificateStore.from_certs(chain[1:]))
        self._signer = signer

    async def async_sign_raw(self, data: bytes, digest_algorithm: str, dry_run: bool = False) -> bytes:
        return bytes(_LONGEST_SIGNATURE) if dry_run else self._signer.key.sign(data, ec.ECDSA(SHA256()))

    async def async_sign(self, *args: Any, **kwargs: Any) -> cms.ContentInfo:
        container = await super().async_sign(*args, **kwargs)
        info = container["content"]["signer_infos"][0]
        info["unsigned_attrs"] = [*(info["unsigned_attrs"] or ()), _SEAL_ATTRIBUTE]
        unsealed = container.dump()
        r, s = decode_dss_signature(envelope.sign(self._signer, SEAL_TYPE, unsealed.rstrip(b"\0")))
        seal = r.to_bytes(32) + s.to_bytes(32)
        return cms.ContentInfo.load(unsealed.replace(SEAL_START + _BLANK, SEAL_START + seal))


class _TimeStamper(timestamps.HTTPTimeStamper):
    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> cms.ContentInfo:
        try:
            return await super().async_timestamp(message_digest, md_algorithm)
        except Exception as error:  # Its text may quote the server, or a URL with a password in it.
            raise AuditError(
                f"The timestamp authority gave no timestamp ({type(error).__name__}), so nothing was signed.\n"
                "Fix: Check that the server at `timestamp_url` is up, and run the same command again."
            ) from None
