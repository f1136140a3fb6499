"""What a ticket's runs have learned of its subjects: `trail.bin`, which is JSON encrypted under the ticket's key."""

import json
from collections.abc import Iterable

from filelock import FileLock

from unlearn_audit.errors import InputError
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import holds_key, ticket_folder, ticket_key
from unlearn_audit.schema.trail import Trail

FORMAT = 1
_FILE, _CONTEXT = "trail.bin", b"trail"


def read(ticket: str) -> list[Trail]:
    if not holds_key(ticket) or not (path := ticket_folder(ticket) / _FILE).exists():
        return []
    content = json.loads(ticket_key(ticket, create=False).decrypt(path.read_bytes(), _CONTEXT))
    if content["format"] != FORMAT:
        raise InputError("A later version of unlearn-audit wrote this file.", file=path, fix="Upgrade.")
    return [Trail.model_validate(each) for each in content["trails"]]


def keep(ticket: str, trails: Iterable[Trail]) -> None:
    content = {"format": FORMAT, "trails": [trail.model_dump(mode="json", exclude_defaults=True) for trail in trails]}
    sealed = ticket_key(ticket, create=False).encrypt(json.dumps(content).encode(), _CONTEXT)
    write_atomically(ticket_folder(ticket) / _FILE, sealed, private=True)


def held(ticket: str) -> FileLock:
    """From `read` to the last `keep`, so that two runs at once cannot lose what the other learns."""
    return FileLock(ticket_folder(ticket) / "trail.lock", mode=0o600)
