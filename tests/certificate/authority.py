"""Made-up certificate authorities, and the certificates that they issue."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat

from unlearn_audit.evidence.signer import Signer

USAGES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


@dataclass
class Party:
    key: object
    chain: tuple

    @property
    def signer(self):
        return Signer(self.key, self.chain, None)

    def key_pem(self, passphrase=None):
        lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, lock)

    def chain_pem(self):
        return b"".join(each.public_bytes(Encoding.PEM) for each in self.chain)

    def saved(self, path):
        path.write_bytes(self.chain[0].public_bytes(Encoding.PEM))
        return path


def party(name, issuer=None, *, ca=False, usages=USAGES[:2], days=(-1, 365), key=None):
    key = key or ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={name},O=Example Ltd")
    start, end = (datetime.now(UTC) + timedelta(days=each) for each in days)
    usages = ("key_cert_sign", "crl_sign") if ca else usages
    above = issuer.chain if issuer else ()
    certificate = (
        x509.CertificateBuilder(above[0].subject if above else subject, subject, key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(ca=ca, path_length=None), critical=True)
        .add_extension(x509.KeyUsage(**{each: each in usages for each in USAGES}), critical=True)
        .sign(issuer.key if issuer else key, SHA256())
    )
    return Party(key, (certificate, *above))
