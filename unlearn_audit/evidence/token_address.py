"""Where a key is on a hardware token, as a PKCS#11 URI (RFC 7512). It may hold the PIN, so no error quotes it.

pkcs11:token=privacy;object=signer?module-path=/usr/lib/softhsm/libsofthsm2.so
"""

from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_to_bytes

from unlearn_audit.errors import InputError

SCHEME = "pkcs11:"
_EXAMPLE = "pkcs11:token=NAME;object=LABEL?module-path=/path/to/module.so"
# p11tool prints the last three too. The name and the serial number say more than they do.
_KNOWN = ("token", "serial", "object", "id", "module-path", "pin-value", "type", "model", "manufacturer")


@dataclass(frozen=True)
class TokenAddress:
    module: str
    token: str | None
    serial: bytes | None
    label: str | None
    id: bytes | None
    pin: str | None = field(repr=False)
    origin: str
    """The variable that it came from, for errors."""


def read_address(uri: str, pin: str | None, origin: str) -> TokenAddress:
    path, _, query = uri.strip().removeprefix(SCHEME).partition("?")
    pairs = (part.partition("=") for part in (*path.split(";"), *query.split("&")) if part)
    parts = {name: value for name, _, value in pairs}
    if not parts.keys() <= set(_KNOWN):
        fix = f"Use only {', '.join(_KNOWN)}."
        raise InputError("The PKCS#11 URI has a part that is not known.", file=origin, fix=fix)
    if not (parts.get("module-path") and (parts.get("object") or parts.get("id"))):
        problem = "The PKCS#11 URI needs a `module-path`, and the key's `object` or `id`."
        raise InputError(problem, file=origin, fix=f"Write it as {_EXAMPLE}")
    return TokenAddress(
        module=unquote(parts["module-path"]),
        token=unquote(parts.get("token", "")) or None,
        serial=unquote_to_bytes(parts.get("serial", "")) or None,
        label=unquote(parts.get("object", "")) or None,
        id=unquote_to_bytes(parts.get("id", "")) or None,
        pin=unquote(parts.get("pin-value", "")) or pin or None,
        origin=origin,
    )
