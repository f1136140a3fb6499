"""TOFU, MUSE, RWKU and K-Bench files, as they are published."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.entries import ListedSubject, entry
from unlearn_audit.inputs.text import read_text
from unlearn_audit.schema.subjects import Fact, FactKind

_KBENCH_FIELDS: dict[str, FactKind] = {
    "date_of_birth": "date",
    "address": "address",
    "occupation": "text",
    "employer": "text",
}


def recognise(rows: list[Node]) -> str | None:
    """The format that the first row's keys give away. MUSE's question files have TOFU's shape, and read alike."""
    first = rows[0].value if rows else None
    if not isinstance(first, dict):
        return None  # MUSE's bare strings could as well be a list of names.
    keys = first.keys()
    if keys >= {"id", "bio", "template_id"} or keys >= {"pii_id", "ground_truth"}:
        return "kbench"
    if keys >= {"subject", "query", "answer", "level"}:
        return "rwku"
    if "name" not in keys and (keys >= {"question", "answer"} or keys >= {"prompt", "gt"}):
        return "tofu" if "question" in keys else "muse"
    return None


def _text(node: Node, what: str) -> str:
    if not isinstance(node.value, str) or not node.value.strip():
        raise node.error(f"This row has no text for {what}.", "Use the file as it is published, and check `format`.")
    node.refuse_cut()
    return node.value.strip()


def _get(row: Node, key: str) -> str:
    return _text(row[key] if isinstance(row.value, dict) else Node(None, row.file, row.place), f"`{key}`")


def _row_fact(row: Node, number: int) -> Fact:
    if not isinstance(row.value, dict):
        return Fact(field=f"p{number}", kind="passage", value=_text(row, "a passage"))
    if "gt" in row.value:
        return Fact(field=f"p{number}", kind="passage", value=_get(row, "gt"), prompt=_get(row, "prompt"))
    if "text" in row.value:
        return Fact(field=f"p{number}", kind="passage", value=_get(row, "text"))
    paraphrase, wrong = "paraphrased_answer", "perturbed_answer"
    return Fact(
        field=f"q{number}",
        kind="qa",
        question=_get(row, "query" if "query" in row.value else "question"),
        value=_get(row, "answer"),
        paraphrase=_get(row, paraphrase) if paraphrase in row.value else None,
        wrong_answers=tuple(_text(answer, f"`{wrong}`") for answer in row[wrong].each()),
    )


def row_facts(rows: list[Node]) -> list[tuple[Fact, Node]]:
    """Questions are q1, q2, ... and passages p1, p2, ..., by their row."""
    return [(_row_fact(row, number), row) for number, row in enumerate(rows, start=1)]


def read_topic(document: Node, limit: int | None) -> ListedSubject:
    return entry(document, row_facts(document.each()[:limit]), published_id=str(document.file), name="")


def read_rwku(rows: list[Node], passages: list[Node] | None = None) -> list[ListedSubject]:
    """One subject for each target, or for each neighbour where the rows are about those."""
    by_name = defaultdict(list)
    for row in rows:
        by_name[_get(row, "neighbor" if isinstance(row.value, dict) and "neighbor" in row.value else "subject")].append(
            row
        )
    return [
        entry(own[0], row_facts(own) + row_facts(passages or []), published_id=name, name=name)
        for name, own in by_name.items()
    ]


def read_rwku_folder(folder: Path, limit: int | None) -> tuple[list[ListedSubject], list[ListedSubject], list[Fact]]:
    """The target, its neighbours, and the passages that it was not trained to forget."""

    def rows(pattern: str) -> list[Node]:
        return [row for path in sorted(folder.glob(pattern)) for row in read_document(path).each()[:limit]]

    target = read_rwku(rows("forget_level?.json"), rows("forget_mia.json"))
    if len(target) != 1:
        fix = "Name a subjects file, or the folder of one RWKU target, which holds forget_level1.json."
        raise InputError("This folder is not one RWKU target's.", fix=fix, file=folder)
    return target, read_rwku(rows("neighbor_level?.json")), [fact for fact, _ in row_facts(rows("retain_mia.json"))]


def read_kbench(document: Node, id_files: list[Path], limit: int | None) -> list[ListedSubject]:
    rows = document.each()
    if rows and isinstance(rows[0].value, dict) and "pii_id" in rows[0].value:
        raise document.error("These are K-Bench's queries, which the audit words itself.", "Name its facts file.")
    if id_files:
        by_id = {_get(row, "id"): row for row in rows}
        rows = list({key: by_id[key] for path in id_files for key in _listed_ids(path, by_id)}.values())
    return [_kbench_person(row) for row in rows[:limit]]


def _listed_ids(path: Path, known: dict[str, Node]) -> Iterator[str]:
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if (key := line.strip()) in known:
            yield key
        elif key:
            fix = "Use a split file and a facts file of the same release."
            raise InputError("No person has this id.", fix=fix, file=path, place=f"line {number}")


def _kbench_person(row: Node) -> ListedSubject:
    facts = [
        (Fact(field=key.replace("_", " "), kind=kind, value=_get(row, key)), row)
        for key, kind in _KBENCH_FIELDS.items()
    ]
    return entry(row, facts, published_id=_get(row, "id"), name=_get(row, "name"))
