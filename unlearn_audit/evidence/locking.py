"""Keeping two runs out of one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from unlearn_audit.errors import InputError


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """The lock is the operating system's, so a killed run leaves none behind."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock", timeout=0)
        lock.acquire()
    except Timeout:
        raise InputError("Another run is using this folder.", file=folder, fix="Wait for it, or use another.") from None
    except OSError as error:
        problem = f"This folder cannot be written ({error.strerror})."
        raise InputError(problem, file=folder, fix="Name another with --out.") from None
    try:
        yield
    finally:
        lock.release()
