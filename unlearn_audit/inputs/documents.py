"""YAML and JSON as lists, mappings and text.

No scalar is ever turned into a number: `0612345670` read as one would never match, and so would pass.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.text import read_text

MAX_YAML_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_ALIASED = 2**20
"""Characters and entries that a YAML file's aliases may repeat, in all."""

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
# "12 Main St #4" and "Unit # B", but not "1984-03-14  # a comment".
_VALUE_GOES_ON = re.compile(r"[ \t]+#[^\s#]| # (\S*\d|[A-Z]\b(?! \w))")


class CutText(str):
    """Unquoted text followed by a ` #` that looks more like the rest of it than like a comment."""


class _Mapping(dict[str, Any]):
    lines: dict[Any, int]


class _List(list[Any]):
    lines: dict[Any, int]


@dataclass(frozen=True, repr=False)
class Node:
    """A value and where it stands, so that an error can point at it without quoting it."""

    value: Any
    file: Path
    place: str | None = None

    def __getitem__(self, key: str | int) -> "Node":
        """The entry at a key or index. A missing key gives a node of None at this one's place."""
        if line := getattr(self.value, "lines", {}).get(key):
            return Node(self.value[key], self.file, f"line {line}")
        if isinstance(key, int):
            return Node(self.value[key], self.file, self.place or f"record {key + 1}")
        return Node(self.value.get(key), self.file, self.place)

    def each(self) -> list["Node"]:
        """A list's items; a lone value counts as a list of one, and an empty one as a list of none."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [] if self.value in (None, "") else [self]

    def error(self, problem: str, fix: str) -> InputError:
        return InputError(problem, fix=fix, file=self.file, place=self.place)

    def refuse_cut(self) -> None:
        if isinstance(self.value, CutText):
            fix = "Put the whole value in quotes. If the rest is a comment, quote the value before it."
            raise self.error("YAML takes ` #` for the start of a comment, which may cut this value short.", fix)

    def names_a_path(self) -> bool:
        """Whether `path` would find something."""
        try:
            self.path()
        except InputError:
            return False
        return True

    def path(self) -> Path:
        """The path that this value names, which is relative to the file that it stands in."""
        if not isinstance(self.value, str) or not self.value.strip() or not self.value.isprintable():
            raise self.error("A path is needed here.", "Give one, relative to this file.")
        path = self.file.parent / os.path.expanduser(self.value)  # noqa: PTH111 (Path's raises on an unknown user)
        # The path is not shown: it may be a name that was typed where a path belongs.
        if not os.path.exists(path):  # noqa: PTH110 (Path's raises on a name that is too long)
            raise self.error("There is no file or folder at this path.", "Check it. It is relative to this file.")
        return path


def read_document(path: Path, encoding: str | None = None) -> Node:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return parse_json(read_text(path, encoding), path)
    return parse_yaml(read_text(path, encoding, max_bytes=MAX_YAML_BYTES), path)


def _too_deep(path: Path, place: str | None) -> InputError:
    return InputError(f"Nesting is over the limit of {MAX_DEPTH} levels.", fix="Flatten it.", file=path, place=place)


def _repeated_key(path: Path, place: str) -> InputError:
    fix = "Keep one. For several values, write a list under one key."
    return InputError("A key is given twice.", fix=fix, file=path, place=place)


def parse_json(text: str, path: Path) -> Node:
    """Reads one JSON value, or several in a row (JSON Lines) as a list."""
    values = _List()
    values.lines = {}
    line, start = 1, 0

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise _repeated_key(path, f"in the value that starts on line {line}")
        return found

    decoder = json.JSONDecoder(object_pairs_hook=mapping, parse_int=str, parse_float=str, parse_constant=str)
    content, end = re.compile(r"\S"), 0
    while found := content.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place, fix = f"line {error.lineno}, column {error.colno}", "Check the quotes, commas and brackets there."
            raise InputError("This is not valid JSON.", fix=fix, file=path, place=place) from None
        except RecursionError:
            raise _too_deep(path, f"line {line}") from None
        if _deeper_than(value, MAX_DEPTH):
            raise _too_deep(path, f"line {line}")
        values.lines[len(values)] = line
        values.append(value)
    return Node(values[0] if len(values) == 1 else values, path)


def _deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)


def parse_yaml(text: str, path: Path) -> Node:
    try:
        return Node(_YamlReader(text, path).document(), path)
    except yaml.YAMLError as error:
        # The library's own message shows the line, which may hold a value.
        marks = [getattr(error, name, None) for name in ("context_mark", "problem_mark")]
        lines = sorted({mark.line + 1 for mark in marks if mark})
        raise InputError(
            "This is not valid YAML.",
            fix="Indent with spaces, and put quotes around a value that holds `: ` or starts with one of @ * & ! % [ {."
            " Inside double quotes, write a backslash twice.",
            file=path,
            place=" to ".join(f"line {line}" for line in lines),
        ) from None


class _YamlReader:
    """Builds values from the parser's events, which lets it refuse a bomb before anything is expanded."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.source = _LINE_BREAK.split(text)
        self.events: Iterator[Any] = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = self.aliased = 0

    def document(self) -> Any:
        result = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent) and (value := self.value(next(self.events), 0)) != "":
                if result is not None:
                    raise self.error(event, "A second YAML document starts here.", "Remove the `---`.")
                result = value
        return result

    def error(self, event: Any, problem: str, fix: str) -> InputError:
        return InputError(problem, fix=fix, file=self.path, place=f"line {event.start_mark.line + 1}")

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.error(event, "YAML reads a value that starts with `!` as a tag.", "Put the value in quotes.")
        size_before = self.size
        self.size += 1
        if isinstance(event, yaml.ScalarEvent):
            value: Any = self.scalar(event)
        elif depth == MAX_DEPTH:
            raise _too_deep(self.path, f"line {event.start_mark.line + 1}")
        else:
            value = self.mapping(depth + 1) if isinstance(event, yaml.MappingStartEvent) else self.items(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.error(event, "YAML reads a value that starts with `*` as an alias.", "Put the value in quotes.")
        value, size = self.anchors[event.anchor]
        self.size += size
        self.aliased += size
        if self.aliased > MAX_ALIASED:
            raise self.error(event, f"Aliases repeat over the limit of {MAX_ALIASED:,} characters.", "Use fewer.")
        if _deeper_than(value, MAX_DEPTH - depth):
            raise _too_deep(self.path, f"line {event.start_mark.line + 1}")
        return value

    def scalar(self, event: Any) -> str | None:
        self.size += len(event.value)
        if event.style or not event.value:
            return str(event.value)
        if event.value in ("null", "~"):
            return None
        cut = _VALUE_GOES_ON.match(self.source[event.end_mark.line], event.end_mark.column)
        return CutText(event.value) if cut else str(event.value)

    def items(self, depth: int) -> _List:
        items = _List()
        items.lines = {}
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> _Mapping:
        mapping = _Mapping()
        mapping.lines = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key, line = self.value(event, depth), event.start_mark.line + 1
            if not isinstance(key, str):
                raise self.error(event, "A key is not text.", "Put quotes around a value that starts with { or [.")
            if key in mapping:
                raise _repeated_key(self.path, f"line {mapping.lines[key]} and line {line}")
            mapping[key], mapping.lines[key] = self.value(next(self.events), depth), line
        for merged in Node(mapping.pop("<<", None), self.path).each():
            if not isinstance(merged.value, _Mapping):
                raise self.error(event, "`<<` needs a mapping to merge.", "Give it the alias of a mapping.")
            for key in (key for key in merged.value if key not in mapping):
                mapping[key], mapping.lines[key] = merged.value[key], merged.value.lines[key]
        return mapping
