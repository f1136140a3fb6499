"""The DSSE envelope, and how it trails the HTML page.

An envelope has one signature (ECDSA P-256 with SHA-256, in DER), whose `cert` field holds the signer's chain in PEM.
It has one spelling only, so that a change to any byte is refused, even a change that JSON or base64 would forgive.
"""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Self

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from unlearn_audit.evidence.signer import Signer, fingerprint

PAYLOAD_TYPE = "application/vnd.in-toto+json"

TRAILER_START = b'<script type="application/vnd.dsse.envelope.v1+json" id="envelope">\n'
TRAILER_END = b"</script>\n</body>\n</html>\n"


def pae(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding: the bytes that are signed."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def sign(signer: Signer, payload_type: str, payload: bytes) -> bytes:
    return signer.key.sign(pae(payload_type, payload), ec.ECDSA(SHA256()))


def signed_by(key: object, signature: bytes, payload_type: str, payload: bytes) -> bool:
    if not isinstance(key, ec.EllipticCurvePublicKey):
        return False
    try:
        key.verify(signature, pae(payload_type, payload), ec.ECDSA(SHA256()))
    except InvalidSignature:
        return False
    return True


def chain_pem(chain: tuple[x509.Certificate, ...]) -> bytes:
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in chain)


@dataclass(frozen=True)
class Envelope:
    payload: bytes
    signature: bytes
    chain: tuple[x509.Certificate, ...]

    @classmethod
    def around(cls, payload: bytes, signer: Signer) -> Self:
        return cls(payload, sign(signer, PAYLOAD_TYPE, payload), signer.chain)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Lenient, and checks nothing: compare `data` with `to_bytes()`, and ask `intact`."""
        fields = json.loads(data)
        [signature] = fields["signatures"]
        chain = x509.load_pem_x509_certificates(signature["cert"].encode())
        return cls(b64decode(fields["payload"]), b64decode(signature["sig"]), tuple(chain))

    @property
    def intact(self) -> bool:
        """Whether the key that the envelope names signed its payload. That key may be anyone's."""
        return signed_by(self.chain[0].public_key(), self.signature, PAYLOAD_TYPE, self.payload)

    def to_bytes(self) -> bytes:
        signature = {
            "keyid": fingerprint(self.chain[0]),
            "sig": b64encode(self.signature).decode(),
            "cert": chain_pem(self.chain).decode(),
        }
        fields = {"payloadType": PAYLOAD_TYPE, "payload": b64encode(self.payload).decode(), "signatures": [signature]}
        return json.dumps(fields, indent=2).encode() + b"\n"
