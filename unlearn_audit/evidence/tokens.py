"""A signing key that stays on a PKCS#11 token: a hardware security module or a smart card.

Each use opens a session of its own, since a token may end one that waits for the length of an audit.
"""

import hashlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pkcs11
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, load_der_public_key
from pkcs11 import Attribute, KeyType, Mechanism, MechanismFlag, ObjectClass
from pkcs11.util.ec import encode_ec_public_key, encode_ecdsa_signature, encode_named_curve_parameters
from pkcs11.util.x509 import decode_x509_certificate

from unlearn_audit.errors import InputError
from unlearn_audit.evidence.self_signing import self_signed
from unlearn_audit.evidence.token_address import TokenAddress

_P256 = encode_named_curve_parameters("secp256r1")
_ONE_SESSION = threading.Lock()
"""A login holds for the whole process, and so does the logout that ends a session."""

_SET_THE_PIN = "Set UNLEARN_AUDIT_KEY_PASSPHRASE to the token's user PIN. A token locks after a few wrong ones."
_PROBLEMS = {
    "NoSuchToken": ("No token matches the URI.", "Check that it is plugged in, and the URI's `token` and `serial`."),
    "MultipleTokensReturned": ("Several tokens match the URI.", "Add the right one's `token` or `serial`."),
    "NoSuchKey": ("The token has no such key.", "Check the URI's `object` and `id`, or run `unlearn-audit keygen`."),
    "MultipleObjectsReturned": ("Several keys match the URI.", "Add the right one's `id`."),
    "PinIncorrect": ("The token refused the PIN.", _SET_THE_PIN),
    "PinLenRange": ("The token refused the PIN.", _SET_THE_PIN),
    "PinLocked": ("The token's PIN is locked.", "Have the token's administrator unlock it."),
}


@dataclass(frozen=True)
class TokenKey:
    address: TokenAddress

    def sign(self, data: bytes, signature_algorithm: ec.EllipticCurveSignatureAlgorithm) -> bytes:
        """As a key in memory does. The token is sent only the digest, which is all that many can take."""
        with _session(self.address) as session:
            return _signature(self._key(session), self.address, data)

    def certificates(self) -> list[x509.Certificate]:
        """Those stored under the key's id, or failing that its label."""
        with _session(self.address) as session:
            key = self._key(session)
            shared = {Attribute.ID: key.id} if key.id else {Attribute.LABEL: key.label}
            stored = list(session.get_objects({Attribute.CLASS: ObjectClass.CERTIFICATE, **shared}))
            return [x509.load_der_x509_certificate(each[Attribute.VALUE]) for each in stored]

    def generate(self, subject: x509.Name) -> None:
        """Has the token make a key that it will never give out, and stores a self-signed certificate beside it."""
        address = self.address
        with _session(address, rw=True) as session:
            if list(session.get_objects({Attribute.CLASS: ObjectClass.PRIVATE_KEY, **_names(address)})):
                fix = "Name another `object` in the URI. Certificates signed so far still verify."
                raise InputError("The token already has this key.", file=address.origin, fix=fix)
            names = {Attribute.ID: secrets.token_bytes(8), Attribute.LABEL: "unlearn-audit", **_names(address)}
            public, private = session.generate_keypair(
                KeyType.EC,
                store=True,
                capabilities=MechanismFlag.SIGN | MechanismFlag.VERIFY,
                public_template={Attribute.EC_PARAMS: _P256, **names},
                private_template={Attribute.SENSITIVE: True, Attribute.EXTRACTABLE: False, **names},
            )
            public_key = load_der_public_key(encode_ec_public_key(public))
            assert isinstance(public_key, ec.EllipticCurvePublicKey)
            made = self_signed(subject, public_key, partial(_signature, private, address))
            stored = decode_x509_certificate(made.public_bytes(Encoding.DER))
            session.create_object({**stored, **names, Attribute.TOKEN: True})

    def _key(self, session: Any) -> Any:
        key = session.get_key(ObjectClass.PRIVATE_KEY, label=self.address.label, id=self.address.id)
        if key.key_type != KeyType.EC or key[Attribute.EC_PARAMS] != _P256:
            fix = "Name such a key, or make one with `unlearn-audit keygen`."
            raise InputError("The signing key must be ECDSA on the P-256 curve.", file=self.address.origin, fix=fix)
        return key


def _names(address: TokenAddress) -> dict[Attribute, object]:
    names = {Attribute.LABEL: address.label, Attribute.ID: address.id}
    return {attribute: value for attribute, value in names.items() if value}


def _signature(key: Any, address: TokenAddress, data: bytes) -> bytes:
    digest = hashlib.sha256(data).digest()
    pin = address.pin if key[Attribute.ALWAYS_AUTHENTICATE] else None  # A smart card's signing key often asks again.
    return encode_ecdsa_signature(key.sign(digest, mechanism=Mechanism.ECDSA, pin=pin))


@contextmanager
def _session(address: TokenAddress, *, rw: bool = False) -> Iterator[Any]:
    if not address.pin:
        raise InputError("The token needs its PIN.", file=address.origin, fix=_SET_THE_PIN)
    try:
        module = pkcs11.lib(address.module)
    except pkcs11.PKCS11Error:
        fix = "Check the URI's `module-path`, and the module's own configuration."
        raise InputError("The PKCS#11 module cannot be loaded.", file=address.origin, fix=fix) from None
    try:
        with _ONE_SESSION:
            token = module.get_token(token_label=address.token, token_serial=address.serial)
            with token.open(rw=rw, user_pin=address.pin) as session:
                yield session
    except pkcs11.PKCS11Error as error:
        kind = type(error).__name__
        problem, fix = _PROBLEMS.get(kind, (f"The token failed ({kind}).", "Check it, and give the command again."))
        raise InputError(problem, file=address.origin, fix=fix) from None
