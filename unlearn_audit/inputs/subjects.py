"""`forget` and `retain`: any mix of files and people written inline."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from unlearn_audit.inputs import benchmarks
from unlearn_audit.inputs.columns import Mapping, role
from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.entries import ListedSubject
from unlearn_audit.inputs.exports import read_exported_json, read_exported_table
from unlearn_audit.inputs.forms import SubjectFile
from unlearn_audit.inputs.people import read_person
from unlearn_audit.inputs.tables import GRID_SUFFIXES, JSON_SUFFIXES
from unlearn_audit.inputs.validation import validate
from unlearn_audit.schema.subjects import Fact

MAX_SUBJECTS = 100_000

# The keys of the long form that each kind of file has a use for, besides `file`, `format` and `limit`.
_OPTIONS = {
    "an XLSX file": {"columns", "ignore", "sheet", "date_order"},
    "a CSV file": {"columns", "ignore", "encoding", "date_order"},
    "a JSON export": {"columns", "ignore", "encoding", "date_order"},
    "people with `facts`": {"encoding", "date_order"},
    "kbench": {"encoding", "ids"},
}


@dataclass(repr=False)
class Group:
    entries: list[ListedSubject] = field(default_factory=list)
    neighbours: list[ListedSubject] = field(default_factory=list)
    """With `holdout`, what an RWKU target's folder holds besides the target."""
    holdout: list[Fact] = field(default_factory=list)


def read_subjects(node: Node) -> Group:
    group = Group()
    for item in node.each():
        if isinstance(item.value, str):
            item = Node({"file": item.value}, item.file, item.place)
        if isinstance(item.value, dict) and item.value.keys() & SubjectFile.model_fields.keys():
            _read_file(item, group)
        else:
            group.entries.append(read_person(item))
        if len(group.entries) > MAX_SUBJECTS:
            raise item.error(f"There are over {MAX_SUBJECTS:,} subjects, which is the limit.", "Split the request.")
    return group


def named_files(node: Node) -> list[Node]:
    """The paths that `forget` or `retain` names. None is opened."""
    files = []
    for item in node.each():
        if isinstance(item.value, str):
            files.append(item)
        elif isinstance(item.value, dict):
            files += [*item["file"].each(), *item["ids"].each()]
    return files


def with_ids(entries: list[ListedSubject], prefix: str) -> list[ListedSubject]:
    return [
        replace(entry, subject=entry.subject.model_copy(update={"id": f"{prefix}{number}"}))
        for number, entry in enumerate(entries, start=1)
    ]


def _read_file(node: Node, group: Group) -> None:
    options, path = validate(SubjectFile, node), node["file"].path()
    suffix = path.suffix.lower()
    if path.is_dir():
        _refuse_unused(node, "rwku")
        entries, neighbours, holdout = benchmarks.read_rwku_folder(path, options.limit)
        group.neighbours += neighbours
        group.holdout += holdout
    elif suffix in GRID_SUFFIXES and not options.format:
        _refuse_unused(node, "an XLSX file" if suffix.startswith(".xls") else "a CSV file")
        entries = read_exported_table(path, options, Mapping(options, node))
    elif suffix in (".yaml", ".yml", *JSON_SUFFIXES):
        entries = _read_document(path, options, node)
    else:
        kinds = ".json or .jsonl" if options.format else ".yaml, .json, .jsonl, .csv, .tsv or .xlsx"
        raise node["file"].error("This kind of file is not read here.", f"Save it as {kinds}.")
    if not entries:
        raise Node(None, path).error("The file lists nobody.", "Add a person, with a name and at least one fact.")
    group.entries += entries


def _refuse_unused(node: Node, kind: str) -> None:
    usable = _OPTIONS.get(kind, {"encoding"}) | {"file", "format", "limit"}
    for key in (key for key in node.value if key not in usable):
        raise node[key].error(f"`{key}` has no effect on {kind}.", "Remove it.")


def _read_document(path: Path, options: SubjectFile, node: Node) -> list[ListedSubject]:
    document = read_document(path, options.encoding)
    is_json = path.suffix.lower() in JSON_SUFFIXES
    if published := options.format or (is_json and not options.columns and benchmarks.recognise(document.each())):
        _refuse_unused(node, published)
        if published == "kbench":
            return benchmarks.read_kbench(document, [ids.path() for ids in node["ids"].each()], options.limit)
        if published == "rwku":
            return benchmarks.read_rwku(document.each()[: options.limit])
        return [benchmarks.read_topic(document, options.limit)]
    rows = unwrapped(document).each()
    for row in (row for row in rows if not isinstance(row.value, dict)):
        raise row.error("This is not a person.", "Give a `name` and `facts`. For MUSE's passages, say `format: muse`.")
    if is_json and rows and not any("facts" in row.value for row in rows):
        _refuse_unused(node, "a JSON export")
        return read_exported_json(rows, options, Mapping(options, node))
    _refuse_unused(node, "people with `facts`")
    return [read_person(row, options.date_order) for row in rows[: options.limit]]


def unwrapped(document: Node) -> Node:
    """The list in {"total": 2, "customers": [...]}."""
    value = document.value
    if not isinstance(value, dict) or "facts" in value or any(map(role, value)):
        return document
    lists = [key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return document[lists[0]] if len(lists) == 1 else document
