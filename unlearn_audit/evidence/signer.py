"""The key that signs certificates: ECDSA P-256, with an X.509 certificate. In the home folder:

signer.key     the private key and its certificate in one file, so that a crash cannot part them
signer.pem     that certificate alone, to hand to whoever verifies
trusted/*.pem  each certificate that has signed here, which `verify` trusts unless told otherwise

The environment may name another key instead: in PEM, or on a PKCS#11 token.
"""

import contextlib
import os
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from cryptography.x509.oid import NameOID
from filelock import FileLock

from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.evidence.home import home_folder, write_atomically
from unlearn_audit.evidence.self_signing import self_signed, signer_name
from unlearn_audit.evidence.token_address import SCHEME, read_address
from unlearn_audit.installation import has

if TYPE_CHECKING:
    from unlearn_audit.evidence.tokens import TokenKey

KEY_VARIABLE = "UNLEARN_AUDIT_SIGNING_KEY"
CERT_VARIABLE = "UNLEARN_AUDIT_SIGNING_CERT"
PASSPHRASE_VARIABLE = "UNLEARN_AUDIT_KEY_PASSPHRASE"

DEFAULT_NAME = "unlearn-audit local signer"
_ECDSA = ec.ECDSA(SHA256())
_RENEW = "Get a new certificate from your certificate authority, or run `unlearn-audit keygen --replace`."


class SigningKey(Protocol):
    def sign(self, data: bytes, signature_algorithm: ec.EllipticCurveSignatureAlgorithm) -> bytes: ...


@dataclass(frozen=True)
class Signer:
    key: SigningKey = field(repr=False)
    chain: tuple[x509.Certificate, ...]
    """The signer's certificate, then those of the authorities above it."""
    certificate_path: Path
    created: bool = False

    @property
    def name(self) -> str:
        return display_name(self.chain[0].subject)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.chain[0])

    @property
    def issuer(self) -> str | None:
        """The authority that vouches for the name; None if the certificate is self-signed."""
        own = self.chain[0]
        return None if own.issuer == own.subject else display_name(own.issuer)


def display_name(name: x509.Name) -> str:
    wanted = (NameOID.COMMON_NAME, NameOID.ORGANIZATION_NAME)
    parts = [str(part.value) for oid in wanted for part in name.get_attributes_for_oid(oid)]
    return ", ".join(parts) or name.rfc4514_string()


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(SHA256()).hex()


def load_signer() -> Signer:
    """The organisation's signer if the environment names one, else the home folder's, made on first use."""
    passphrase = os.environ.get(PASSPHRASE_VARIABLE)
    if on_token := _key_on_token(passphrase):
        return _token_signer(on_token, own_certificate=not os.environ.get(CERT_VARIABLE))
    if os.environ.get(KEY_VARIABLE) or os.environ.get(CERT_VARIABLE):
        key = _parse_key(_pem_from(KEY_VARIABLE), passphrase, KEY_VARIABLE)
        chain = _chain_for(key, _given_certificates(), CERT_VARIABLE)
        return Signer(key, chain, _remember(chain[0]))
    with _lock():
        created = not _key_path().exists()
        if created:
            _create(DEFAULT_NAME, None, passphrase)
        return _home_signer(passphrase, created=created)


def generate_signer(
    name: str | None = None, organisation: str | None = None, passphrase: str | None = None, *, replace: bool = False
) -> Signer:
    """Make a self-signed signer, in the home folder or on the token. What an earlier one signed stays trusted."""
    if on_token := _key_on_token(passphrase):
        on_token.generate(signer_name(name or DEFAULT_NAME, organisation))
        return _token_signer(on_token, own_certificate=True)
    with _lock():
        if _key_path().exists() and not replace:
            raise InputError(
                "The home folder already has a signing key.",
                file=_key_path(),
                fix="Add --replace to sign with a new key from now on. Certificates signed so far still verify.",
            )
        _create(name or DEFAULT_NAME, organisation, passphrase)
        return _home_signer(passphrase, created=True)


def home_certificates() -> list[x509.Certificate]:
    """The certificates that have signed in this home folder. Needs no passphrase, and makes no key."""
    paths = sorted((home_folder() / "trusted").glob("*.pem"))
    return [certificate for path in paths for certificate in read_certificates(path)]


def read_certificates(path: Path) -> list[x509.Certificate]:
    return _parse_certificates(_read(path, path), path)


def _key_on_token(pin: str | None) -> "TokenKey | None":
    uri = os.environ.get(KEY_VARIABLE, "").strip()
    if not uri.startswith(SCHEME):
        return None
    if not has("pkcs11"):
        raise MissingExtraError("Signing through PKCS#11", "pkcs11")
    from unlearn_audit.evidence.tokens import TokenKey

    return TokenKey(read_address(uri, pin, KEY_VARIABLE))


def _token_signer(key: "TokenKey", *, own_certificate: bool) -> Signer:
    certificates = key.certificates() if own_certificate else _given_certificates()
    if not certificates:
        fix = f"Set {CERT_VARIABLE} to the certificate that was issued for this key."
        raise InputError("The token has no certificate for the signing key.", file=KEY_VARIABLE, fix=fix)
    chain = _chain_for(key, certificates, KEY_VARIABLE if own_certificate else CERT_VARIABLE)
    return Signer(key, chain, _remember(chain[0]))


def _given_certificates() -> list[x509.Certificate]:
    return _parse_certificates(_pem_from(CERT_VARIABLE), CERT_VARIABLE)


def _key_path() -> Path:
    return home_folder() / "signer.key"


def _lock() -> FileLock:
    return FileLock(home_folder() / "signer.lock")


def _home_signer(passphrase: str | None, *, created: bool) -> Signer:
    path = _key_path()
    pem = _read(path, path)
    key = _parse_key(pem, passphrase, path)
    chain = _chain_for(key, _parse_certificates(pem, path), path)
    _remember(chain[0])
    return Signer(key, chain, _publish(chain[0], path.with_suffix(".pem")), created)


def _remember(certificate: x509.Certificate) -> Path:
    folder = home_folder() / "trusted"
    folder.mkdir(mode=0o700, exist_ok=True)
    return _publish(certificate, folder / f"{fingerprint(certificate)[:16]}.pem")


def _publish(certificate: x509.Certificate, path: Path) -> Path:
    pem = certificate.public_bytes(Encoding.PEM)
    if not path.exists() or path.read_bytes() != pem:
        write_atomically(path, pem)
    return path


def _create(name: str, organisation: str | None, passphrase: str | None) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = self_signed(signer_name(name, organisation), key.public_key(), lambda data: key.sign(data, _ECDSA))
    protection = (
        serialization.BestAvailableEncryption(os.fsencode(passphrase)) if passphrase else serialization.NoEncryption()
    )
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, protection) + certificate.public_bytes(Encoding.PEM)
    write_atomically(_key_path(), pem, private=True)


def _pem_from(variable: str) -> bytes:
    """A CI secret is text, not a file, so either will do. Errors name the variable, since its value may be the key."""
    value = os.environ.get(variable)
    if not value:
        raise InputError(f"{variable} is not set.", fix=f"Set both {KEY_VARIABLE} and {CERT_VARIABLE}, or neither.")
    return os.fsencode(value) if "-----BEGIN" in value else _read(Path(value).expanduser(), variable)


def _read(path: Path, origin: object) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        problem = f"The file cannot be read ({error.strerror})."
        raise InputError(problem, file=origin, fix="Give the path of a PEM file.") from None


def _parse_key(pem: bytes, passphrase: str | None, origin: object) -> ec.EllipticCurvePrivateKey:
    encrypted = b"ENCRYPTED" in pem
    ask = f"Set {PASSPHRASE_VARIABLE} to the key's passphrase."
    if encrypted and not passphrase:
        raise InputError("The signing key needs a passphrase.", file=origin, fix=ask)
    try:
        key = serialization.load_pem_private_key(pem, os.fsencode(passphrase) if encrypted and passphrase else None)
    except (ValueError, UnsupportedAlgorithm):
        if encrypted:
            raise InputError("The passphrase does not open the signing key.", file=origin, fix=ask) from None
        fix = "Give a file that has a BEGIN PRIVATE KEY line. `openssl pkcs12 -nocerts` makes one from a .p12 file."
        raise InputError("This is not a private key in PEM form.", file=origin, fix=fix) from None
    if not (isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1)):
        fix = "Make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256"
        raise InputError("The signing key must be ECDSA on the P-256 curve.", file=origin, fix=fix)
    return key


def _parse_certificates(pem: bytes, origin: object) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except ValueError:
        fix = "Give a file that has a BEGIN CERTIFICATE line. `openssl x509 -inform der` makes one from a DER file."
        raise InputError("This is not an X.509 certificate in PEM form.", file=origin, fix=fix) from None


def _own_certificate(key: SigningKey, certificates: list[x509.Certificate]) -> x509.Certificate | None:
    """A token need not show a key's public half. A trial signature also shows, before the audit, that it can sign."""
    trial = b"unlearn-audit trial signature " + secrets.token_bytes(16)
    signature = key.sign(trial, _ECDSA)
    for certificate in certificates:
        if isinstance(public := certificate.public_key(), ec.EllipticCurvePublicKey):
            with contextlib.suppress(InvalidSignature):
                public.verify(signature, trial, _ECDSA)
                return certificate
    return None


def _chain_for(key: SigningKey, certificates: list[x509.Certificate], origin: object) -> tuple[x509.Certificate, ...]:
    try:  # The library reads a certificate's key and extensions only when asked.
        own = _own_certificate(key, certificates)
        extensions = list(own.extensions) if own else []
    except (ValueError, UnsupportedAlgorithm):
        raise InputError("The signer's certificate is damaged.", file=origin, fix="Restore it from a backup.") from None
    if own is None:
        fix = "Give the certificate that was issued for this key, followed by its chain."
        raise InputError("The certificate does not belong to the signing key.", file=origin, fix=fix)
    chain = (own, *(each for each in certificates if each != own))
    now = datetime.now(UTC)
    if now > own.not_valid_after_utc:
        problem = f"The signer's certificate expired on {own.not_valid_after_utc:%Y-%m-%d}."
        raise InputError(problem, file=origin, fix=_RENEW)
    if now < own.not_valid_before_utc:
        problem = f"The signer's certificate is not valid before {own.not_valid_before_utc:%Y-%m-%d %H:%M} UTC."
        raise InputError(problem, file=origin, fix="Check this machine's clock, or wait until then.")
    if not any(isinstance(each.value, x509.KeyUsage) and each.value.content_commitment for each in extensions):
        fix = "Ask for a document-signing certificate, with the key usages digitalSignature and nonRepudiation."
        raise InputError("The signer's certificate lacks the nonRepudiation key usage.", file=origin, fix=fix)
    return chain
