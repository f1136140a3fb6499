"""This machine's memory. Asking torch would take seconds, and start CUDA here, which vLLM must be the first to do."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from itertools import takewhile

import psutil

_MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Device:
    total: int
    free: int


def has_gpu() -> bool:
    return _nvidia_smi("-L").startswith("GPU")


def gpus() -> tuple[Device, ...]:
    """Those that CUDA would see, in its order. None if their memory cannot be read, as with MIG."""
    table = _nvidia_smi("--query-gpu=index,uuid,memory.total,memory.free", "--format=csv,noheader,nounits")
    rows = [[cell.strip() for cell in line.split(",")] for line in table.splitlines()]
    if not all(len(row) == 4 and row[2].isdigit() and row[3].isdigit() for row in rows):
        return ()
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # CUDA stops at the first name that it does not know.
        rows = list(takewhile(bool, (_named(rows, name.strip()) for name in visible.split(","))))
    return tuple(Device(int(total) * _MEBIBYTE, int(free) * _MEBIBYTE) for _, _, total, free in rows)


def main_memory() -> Device:
    memory = psutil.virtual_memory()
    return Device(memory.total, memory.available)


def _named(rows: list[list[str]], name: str) -> list[str]:
    return next((row for row in rows if name == row[0] or (name.startswith("GPU-") and row[1].startswith(name))), [])


def _nvidia_smi(*arguments: str) -> str:
    tool = shutil.which("nvidia-smi")
    try:
        return subprocess.run([tool, *arguments], capture_output=True, text=True, timeout=30).stdout if tool else ""
    except (OSError, subprocess.TimeoutExpired):
        return ""
