"""Bytes to text, for every file that a user gives."""

from pathlib import Path

from charset_normalizer import from_bytes

from unlearn_audit.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
# Left to guess among all code pages, the library reads a short Windows-1252 file's ø as ř.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, encoding: str | None = None) -> str:
    """Decodes UTF-8, UTF-16 or Windows-1252, or the encoding named. Raises UnicodeError if none fits."""
    # The library's own ranking is left out: it takes identifiers for noise, and some valid UTF-8 for Windows-1252.
    fitting = from_bytes(
        data,
        cp_isolation=[encoding.lower().removesuffix("-sig")] if encoding else _USUAL_ENCODINGS,
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    if not fitting:
        raise UnicodeError("no encoding fits")
    return str(min(fitting, key=lambda match: match.encoding == "cp1252")).removeprefix("\ufeff")


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.is_dir():
            raise InputError("This is a folder, and a file is needed.", fix="Name a file in it.", file=path)
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_bytes or len(data := file.read(max_bytes + 1)) > max_bytes
    except OSError as error:
        raise InputError(
            f"The file cannot be read ({error.strerror}).",
            fix="Check the path, which is relative to the file that names it, and your right to read it.",
            file=path,
        ) from None
    if too_large:
        raise InputError(f"The file is over the limit of {max_bytes // 2**20} MiB.", fix="Split it.", file=path)
    return data


def read_text(path: Path, encoding: str | None = None, *, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        return decode(read_bytes(path, max_bytes), encoding)
    except UnicodeError:
        raise InputError(
            f"The file is not text in {'the encoding named' if encoding else 'UTF-8, UTF-16 or Windows-1252'}.",
            fix="Save it as UTF-8, or name its `encoding`, such as cp1250 or shift_jis.",
            file=path,
        ) from None
