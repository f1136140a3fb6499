"""The share of a `default` audit that is not the model, and how long `--help` takes.

The model's share is its import, its loading and every call to it. All the rest is ours: reading, hashing, matching,
storing, rendering and signing, with the imports that those need.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from benchmarks.results import ROOT, record


def audit_seconds(folder: Path) -> tuple[float, float]:
    """In all, and in the model."""
    sample = ROOT / "samples" / "support"
    request = yaml.safe_load((sample / "after" / "request.yaml").read_text())
    request |= {key: str(sample / "after" / request[key]) for key in ("agent", "forget", "retain")}
    (folder / "request.yaml").write_text(yaml.safe_dump(request | {"policy": "default"}))
    os.environ["UNLEARN_AUDIT_HOME"] = str(folder / "home")
    in_model, start = [], time.perf_counter()

    import unlearn_audit
    from unlearn_audit import backends

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            before = time.perf_counter()
            returned = function(*arguments)
            in_model.append(time.perf_counter() - before)
            return returned

        return call

    def open_timed(spec: Any, open_backend: Callable[..., Any] = timed(backends.open_backend)) -> Any:  # noqa: B008
        backend = open_backend(spec)
        backend.generate, backend.score = timed(backend.generate), timed(backend.score)
        return backend

    backends.open_backend = open_timed
    print("verdict:", unlearn_audit.certify(folder / "request.yaml", folder / "out").verdict)
    return time.perf_counter() - start, sum(in_model)


def help_seconds() -> float:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("unlearn-audit"), "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return sorted(times)[4]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        total, model = audit_seconds(Path(scratch))
    figures = {"audit_seconds": total, "not_model_share": 1 - model / total, "help_seconds": help_seconds()}
    record({"overhead": {name: round(value, 3) for name, value in figures.items()}})
