"""The values inside MessagePack and pickle data, taken out without importing or running anything that they name."""

import io
import pickletools
from collections.abc import Callable
from typing import IO, Any

import msgpack

from unlearn_audit.stores.records import Pairs

_DEEPEST = 100


def from_msgpack(data: bytes, depth: int = 0) -> Any:
    """LangGraph packs each object as an extension, whose body is MessagePack again."""

    def extension(_code: int, body: bytes) -> Any:
        if depth >= _DEEPEST:
            raise ValueError("nested too deep")
        return from_msgpack(body, depth + 1)

    return msgpack.unpackb(
        data, ext_hook=extension, object_pairs_hook=Pairs, strict_map_key=False, unicode_errors="replace"
    )


def from_pickle(data: bytes) -> Any:
    return next_pickle(io.BytesIO(data))


def next_pickle(stream: IO[bytes], built: Callable[[list[Any]], Any] = lambda same: same) -> Any:
    """Follows the opcodes' stack effects only. An object becomes the list of what it would have been built from.

    `built` is given each object that has just got its state, as those two, and says what stands for it.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(stream):
        name = opcode.name
        if name == "MARK":
            marks.append(len(stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name == "STOP":
            break
        elif name == "BUILD":
            stack[-2:] = [built(stack[-2:])]
        elif opcode.stack_before:
            before = opcode.stack_before
            marked = pickletools.markobject in before
            start = marks.pop() - before.index(pickletools.markobject) if marked else len(stack) - len(before)
            stack[start:] = [_combined(name, stack[start:])] * len(opcode.stack_after)
        elif opcode.stack_after:
            empty = {"EMPTY_DICT": Pairs(), "EMPTY_LIST": [], "EMPTY_SET": [], "EMPTY_TUPLE": []}
            stack.append({**empty, "NEWTRUE": True, "NEWFALSE": False}.get(name, argument))
    return stack[-1]


def _combined(opcode: str, taken: list[Any]) -> Any:
    if opcode == "STACK_GLOBAL":
        return None
    if opcode == "DICT":
        return Pairs(zip(taken[::2], taken[1::2], strict=True))
    if opcode.startswith("SETITEM"):
        members = Pairs(zip(taken[1::2], taken[2::2], strict=True))
        taken[0].extend(members if isinstance(taken[0], Pairs) else [members])
        return taken[0]
    if opcode.startswith(("APPEND", "ADDITEMS")):
        taken[0].extend(taken[1:])
        return taken[0]
    return taken
