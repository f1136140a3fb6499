"""An output folder. `result.json` is written last and moved last, so its presence means "finished"."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.matching import Matcher, is_guessable
from unlearn_audit.schema.subjects import Subject

RUNS = Path("runs")
TRACES = "traces.duckdb"
RESULT = "result.json"
LETTER = "letter.pdf"
CERTIFICATES = ("certificate.pdf", "certificate.html", "certificate.dsse.json")


def slug(ticket: str) -> str:
    return re.sub(r"[^\w-]+", "-", ticket).strip("-")[:80] or "ticket"


def shown(folder: Path, subjects: Sequence[Subject]) -> str:
    """People name folders after those whom they are about."""
    telling = [s.model_copy(update={"facts": tuple(f for f in s.facts if not is_guessable(f, s))}) for s in subjects]
    return Matcher(telling).redact(str(folder))


def set_aside(folder: Path) -> None:
    """Move a finished attempt into `attempt-N`, so that nobody takes its certificate for the next run's."""
    if not (folder / RESULT).exists():
        for name in (*CERTIFICATES, LETTER):  # left by a run that was killed as it wrote them
            (folder / name).unlink(missing_ok=True)
        return
    try:
        number = int(json.loads((folder / RESULT).read_bytes())["attempt"])
    except (ValueError, KeyError, TypeError):
        problem = "This is not a result that `certify` wrote, and it will not be overwritten."
        raise InputError(
            problem, file=folder / RESULT, fix="Move it away, or name another folder with --out."
        ) from None
    move_to_archive(folder, number)


def move_to_archive(folder: Path, number: int) -> None:
    archive = folder / f"attempt-{number}"
    while (archive / RESULT).exists():  # the same number, from another ticket or home folder
        archive = archive.with_name(f"{archive.name}+")
    archive.mkdir(exist_ok=True)
    for name in (*CERTIFICATES, LETTER, f"{TRACES}.wal", TRACES, RESULT):
        if (folder / name).exists():
            (folder / name).replace(archive / name)


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        for name in (*CERTIFICATES, LETTER, RESULT):
            write_atomically(folder / name, files[name])
    except BaseException:
        for name in (RESULT, *CERTIFICATES, LETTER):
            (folder / name).unlink(missing_ok=True)
        raise


def latest_finished(folder: Path) -> Path:
    """The folder itself, or else the last attempt that was set aside in it."""
    results = [folder / RESULT] if (folder / RESULT).exists() else list(folder.glob(f"attempt-*/{RESULT}"))
    if not results:
        raise InputError("No finished run is here.", file=folder, fix="Name a folder that `certify` wrote.")
    return max(results, key=lambda path: path.stat().st_mtime).parent
