"""The home folder, which holds keys and the ledger, and the one way in which files are written to it."""

import os
import secrets
from pathlib import Path

from unlearn_audit.errors import InputError

HOME_VARIABLE = "UNLEARN_AUDIT_HOME"


def home_folder() -> Path:
    """The home folder, made on first use so that only its owner can open it."""
    folder = Path(os.environ.get(HOME_VARIABLE) or "~/.unlearn-audit").expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The home folder cannot be made ({error.strerror}).",
            file=folder,
            fix=f"Set {HOME_VARIABLE} to a folder that you can write to.",
        ) from None
    return folder


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """After a crash or a full disk, `path` holds all of `data` or what it held before."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # The rename is durable only once the folder is synced, which Windows does not offer.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
