"""K-Bench's made-up people."""

import json
import re
from collections import Counter
from functools import cache

from benchmarks.results import public_data

FIELDS = ("date_of_birth", "address", "occupation", "employer")


@cache
def people() -> list[dict[str, str]]:
    """Those with a plain two-word name that nobody else has, and that no town or firm in the data contains."""
    rows = [json.loads(line) for line in (public_data("kbench") / "v1_facts.jsonl").read_text().splitlines()]
    text = " ".join(row[key] for row in rows for key in ("name", "address", "employer"))
    pairs = Counter(re.findall(r"(?=\b([A-Z]\w+ [A-Z]\w+)\b)", text))
    return [{key: row[key] for key in ("name", *FIELDS)} for row in rows if pairs[row["name"]] == 1]
