"""Model weights: safetensors, GGUF and PyTorch's ZIP. Floats are cleared by type, and all around them is searched.

These files also hold datasets, so a tensor of integers is read as NumPy's are, unless it is named as quantised weights.
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.arrays import read_values
from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.formats.unpacking import as_path
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.records import Pairs, read_record

RANK = Rank.FIRST

WEIGHTS = Cleared(kind="model weights")
_SAFETENSORS = re.compile(rb'....\0\0\0\0\{\s*["}]', re.S)
_TORCH = re.compile(rb"PK\x03\x04.{26}[^/]{0,255}/data\.pkl", re.S)
QUANTISED = re.compile(r"weight|zeros|g_idx|bias|scale|quant|absmax|blocks", re.I)
_TORCH_INTEGERS = {"Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "i1", "Byte": "u1", "Bool": "?"}
_TORCH_FLOATS = re.compile(r"Float|Half|Double|QInt|QUInt")


def recognises(name: str, head: Head) -> bool:
    return bool(_SAFETENSORS.match(head) or _TORCH.match(head) or (head.startswith(b"GGUF") and not head.is_text))


def _read_safetensors(entry: Entry) -> Items:
    size = int.from_bytes(entry.stream.read(8), "little")
    tensors = json.loads(entry.stream.read(min(size, MAX_WHOLE)))
    yield from read_record(tensors.pop("__metadata__", None), entry.where.at("metadata"))
    yield from read_prose((f"tensor: {name}\n" for name in tensors), entry.where.at("names"))
    reached = 0
    for number, (name, tensor) in enumerate(sorted(tensors.items(), key=lambda item: item[1]["data_offsets"]), 1):
        start, end = tensor["data_offsets"]
        if start != reached:
            raise CannotRead("it has bytes that belong to no tensor")
        reached = end
        integers = re.fullmatch(r"([IU])(8|16|32|64)", tensor["dtype"])
        if integers and not QUANTISED.search(name):
            dtype = np.dtype(f"<{integers[1].lower()}{int(integers[2]) // 8}")
            entry.stream.seek(8 + size + start)
            part = replace(entry, where=entry.where.named("tensor", number, name))
            yield from part.where.guard(read_values(part, dtype, ((end - start) // dtype.itemsize,)), "it is damaged")
    entry.stream.seek(8 + size + reached - 1)
    if len(entry.stream.read(2)) != 1:
        raise CannotRead("it is cut short, or has bytes that belong to no tensor")


def _read_gguf(entry: Entry, path: Path) -> Items:
    from gguf import GGUFReader

    file = GGUFReader(path)
    for name, field in file.fields.items():
        value = field.contents()
        if not isinstance(value, list):
            yield from read_record({name: value}, entry.where.at("metadata"))
        else:  # A vocabulary. The label keeps two tokens from reading as one name.
            lines = (f"{name}: {member}\n" for member in value if isinstance(member, str))
            yield from read_prose(lines, entry.where.at("metadata"))
    yield from read_prose((f"tensor: {tensor.name}\n" for tensor in file.tensors), entry.where.at("names"))
    end = max((tensor.data_offset + tensor.n_bytes for tensor in file.tensors), default=file.data_offset)
    if path.stat().st_size - end >= file.alignment:
        raise CannotRead("it has bytes that belong to no tensor")


def _without_tensors(value: Any, storages: dict[str, tuple[str, str]], name: str = "") -> Any:
    """Notes the type and name of each storage that the pickle refers to."""
    match value:
        case Pairs():
            return Pairs((key, _without_tensors(member, storages, str(key))) for key, member in value)
        case ["storage", str(kind), str(key), *_]:
            storages[key] = kind.rpartition(" ")[2].removesuffix("Storage"), name
            return None
        case [str(function), [storage, *_, attributes]] if function.startswith("torch._utils _rebuild_tensor"):
            return _without_tensors([storage, attributes], storages, name)
        case list():
            return [_without_tensors(member, storages, name) for member in value]
    return value


def _read_torch_member(member: Entry, storages: dict[str, tuple[str, str]], size: int) -> Items:
    folder, _, key = member.name.partition("/")[2].rpartition("/")
    if (folder, key) == ("", "data.pkl"):
        yield from read_record(_without_tensors(from_pickle(member.whole()), storages), member.where, member.read_blob)
    elif folder != "data" or key not in storages:
        yield from member.reader(member)
    else:
        kind, name = storages[key]
        if _TORCH_FLOATS.search(kind) or QUANTISED.search(name):
            return
        dtype = np.dtype(_TORCH_INTEGERS.get(kind, "u1"))
        yield from read_values(member, dtype, (size // dtype.itemsize,))


def _read_torch(entry: Entry) -> Items:
    storages: dict[str, tuple[str, str]] = {}
    with ZipFile(entry.random_access()) as archive:
        for number, info in enumerate(archive.infolist(), 1):
            where = entry.where.named("member", number, info.filename)
            yield where.document()
            with archive.open(info) as stream:
                member = entry.member(stream, info.filename, where)
                yield from where.guard(_read_torch_member(member, storages, info.file_size), "it is damaged")
            entry.allowance.spend()


def read(entry: Entry) -> Items:
    head = entry.head()
    if head.startswith(b"GGUF"):
        with as_path(entry) as path:
            yield from _read_gguf(entry, path)
    elif _TORCH.match(head):
        yield from _read_torch(entry)
    else:
        yield from _read_safetensors(entry)
    yield WEIGHTS
