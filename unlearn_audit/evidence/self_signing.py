"""The certificate that a signer makes for itself, wherever its key is kept."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import NameOID

from unlearn_audit.errors import InputError

_LIFETIME = timedelta(days=3650)


def signer_name(name: str, organisation: str | None) -> x509.Name:
    parts = {NameOID.ORGANIZATION_NAME: organisation, NameOID.COMMON_NAME: name}
    if any(len(text.encode()) > 64 for text in parts.values() if text):
        raise InputError("A signer's name and organisation may each be 64 bytes long at most.", fix="Shorten it.")
    return x509.Name([x509.NameAttribute(oid, text) for oid, text in parts.items() if text])


def self_signed(subject: x509.Name, key: ec.EllipticCurvePublicKey, sign: Callable[[bytes], bytes]) -> x509.Certificate:
    from asn1crypto.x509 import Certificate

    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    draft = (
        x509.CertificateBuilder(subject, subject, key, x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))  # Another machine's clock may be behind ours.
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
        .sign(ec.generate_private_key(ec.SECP256R1()), SHA256())
    )
    # The builder signs only with a key in memory, so its signature is replaced.
    certificate = Certificate.load(draft.public_bytes(Encoding.DER))
    certificate["signature_value"] = sign(draft.tbs_certificate_bytes)
    return x509.load_der_x509_certificate(certificate.dump())
