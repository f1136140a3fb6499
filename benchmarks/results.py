"""Where the benchmarks put their figures, and find the public data."""

import json
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def record(figures: dict[str, object], file: str | Path = "bench.json") -> None:
    """Print them, and merge them into the file under build/, or into one at an absolute path."""
    print(json.dumps({key: value for key, value in figures.items() if key != "rows"}, indent=2, ensure_ascii=False))
    path = ROOT / "build" / file
    path.parent.mkdir(exist_ok=True)
    known = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(known | figures, indent=2) + "\n")


def public_data(name: str) -> Path:
    folder = Path(os.environ.get("PUBLIC_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.is_dir():
        sys.exit(f"This needs the {name} data set in {folder}. PUBLIC_DATA names another parent folder.")
    return folder
