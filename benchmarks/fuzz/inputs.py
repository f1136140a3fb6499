"""A damaged input file is read, or refused with a message that quotes nobody."""

import csv
import io
import json
from collections.abc import Callable
from functools import partial

from benchmarks.fuzz.target import Files, Input, Target, files_in
from benchmarks.results import ROOT
from tests.stores.builders import xlsx_bytes
from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job
from unlearn_audit.inputs.batches import load_batch

_PRIVATE = ("Müller", "zm1984", "900417", "Quillmere", "otter7711")
_PEOPLE = [
    ["Name", "Email", "Phone", "Date of birth", "Customer no"],
    ["Zofia Müller", "zm1984@example.org", "+44 7700 900417", "14/03/1984", "004417"],
    ["Amara Quillmere", "otter7711@example.org", "+44 7700 900583", "25/11/1990", "009215"],
]
_REQUESTS = [
    ["Issue key", "Status", "Created", "Regime", "Extended"],
    ["PRIV-1", "Open", "02/Mar/26 9:15 AM", "GDPR", "no"],
    ["PRIV-2", "Open", "2026-03-14", "CCPA", "yes"],
]
_TICKETS = [[*request, *person] for request, person in zip(_REQUESTS, _PEOPLE, strict=True)]
_MORE = """
stores:
  - {name: exports, type: files, source: data, accept: [{match: "*.png", reviewer: A. Reviewer, reason: Logos}]}
regime: gdpr
received: 2026-01-15
remedies:
  - {date: 2026-01-20, description: Deleted the customer record.}
exemptions:
  - {store: exports, facts: [email], ground: Invoices are kept by law}
"""


def _as_csv(rows: list[list[str]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


WRITERS: dict[str, Callable[[list[list[str]]], bytes | str]] = {
    "csv": _as_csv,
    "json": lambda rows: json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], indent=1),
    "xlsx": lambda rows: xlsx_bytes({"export": rows}),
}


def _starter(suffix: str = "yaml") -> Files:
    """What `init` writes, less its comments, so that the damage lands on what is read."""
    files: dict[str, bytes | str] = dict(files_in(ROOT / "templates" / "init"))
    files["policy.yaml"] = (ROOT / "policies" / "default.yaml").read_bytes()
    for name in [name for name in files if name.endswith(".yaml")]:
        lines = (line.partition("#")[0].rstrip() for line in bytes(files[name]).decode().splitlines())
        files[name] = "".join(f"{line}\n" for line in lines if line)
    request = str(files["request.yaml"]).replace("policy: quick", "policy: policy.yaml") + _MORE
    files["request.yaml"] = request.replace("forget.yaml", f"forget.{suffix}")
    files["system.yaml"] = "".join(
        line for line in request.splitlines(True) if not line.startswith(("ticket", "forget"))
    )
    if suffix in WRITERS:
        files |= {f"forget.{suffix}": WRITERS[suffix](_PEOPLE), f"tickets.{suffix}": WRITERS[suffix](_TICKETS)}
    return files


def _quoted(*messages: object) -> str | None:
    return "a message quotes a value" if any(value in str(each) for each in messages for value in _PRIVATE) else None


def request(given: Input) -> str | None:
    try:
        job = load_job(given.folder / "request.yaml")
    except InputError as error:
        if given.damaged.data == given.before:
            raise
        return _quoted(error)
    return None if job.forget else "read, with nobody to forget"


def table(given: Input) -> str | None:
    try:
        batch = load_batch(given.folder / "system.yaml", given.folder / given.name)
    except InputError as error:
        if given.damaged.data == given.before:
            raise
        return _quoted(error)
    if not (batch.jobs or batch.refused):
        return "read, with no ticket"
    return _quoted(*(part for each in batch.refused for part in (each.label, each.error)))


TARGETS = [
    *(
        Target(name, _starter, request, (name,))
        for name in ("request.yaml", "agent.yaml", "policy.yaml", "forget.yaml")
    ),
    *(
        Target(f"{stem}.{suffix}", partial(_starter, suffix), judge, (f"{stem}.{suffix}",), quick=suffix != "xlsx")
        for stem, judge in (("forget", request), ("tickets", table))
        for suffix in WRITERS
    ),
]
