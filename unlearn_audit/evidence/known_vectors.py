"""The vectors that a ticket's runs have learned, in the ticket's folder, which `purge` empties.

vectors-ID.bin   one `KnownVectors` each: what one search added. JSON, encrypted under the ticket's key.
"""

import secrets

from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import ticket_folder, ticket_key
from unlearn_audit.schema.vectors import KnownVectors

_CONTEXT = b"vectors"


def digest_key(ticket: str) -> bytes:
    return bytes.fromhex(ticket_key(ticket, create=False).hmac(_CONTEXT))


def keep(ticket: str, added: KnownVectors) -> None:
    if added.vectors or added.shared:
        sealed = ticket_key(ticket, create=False).encrypt(added.model_dump_json().encode(), _CONTEXT)
        write_atomically(ticket_folder(ticket) / f"vectors-{secrets.token_hex(8)}.bin", sealed, private=True)


def read(ticket: str) -> KnownVectors:
    key, paths = ticket_key(ticket, create=False), sorted(ticket_folder(ticket).glob("vectors-*.bin"))
    kept = [KnownVectors.model_validate_json(key.decrypt(path.read_bytes(), _CONTEXT)) for path in paths]
    return KnownVectors(
        vectors=tuple(vector for each in kept for vector in each.vectors),
        shared=tuple(digest for each in kept for digest in each.shared),
    )
