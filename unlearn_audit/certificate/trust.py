"""Whether a signer is one that the verifier trusts. Offline, so revocation is not looked up."""

from collections.abc import Sequence
from datetime import datetime

from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from unlearn_audit.certificate.libraries import run


def as_asn1(certificate: x509.Certificate) -> asn1_x509.Certificate:
    return asn1_x509.Certificate.load(certificate.public_bytes(Encoding.DER))


def is_trusted(chain: Sequence[x509.Certificate], trusted: Sequence[x509.Certificate], signed: datetime) -> bool:
    """True for a signer who is listed, or whom a listed authority had certified for signing at the time."""
    if chain[0] in trusted:
        return True
    # The validator would let any trust root vouch for others, so a listed signer must not become one.
    authorities = [root for root in map(as_asn1, trusted) if root.ca]
    return bool(authorities) and run(_certified(chain, authorities, signed))


async def _certified(chain: Sequence[x509.Certificate], roots: list[asn1_x509.Certificate], signed: datetime) -> bool:
    from pyhanko_certvalidator import CertificateValidator, ValidationContext, errors

    own, *above = map(as_asn1, chain)
    context = ValidationContext(trust_roots=roots, moment=signed, allow_fetching=False)
    try:
        await CertificateValidator(own, above, context).async_validate_usage({"non_repudiation"})
    except (errors.PathError, errors.ValidationError):
        return False
    return True
