"""`certify` on 100 and on 1,000 of K-Bench's people, against a scripted server that answers at once.

The shop holds none of them, so each run must PASS. Time and peak memory are those of the `certify` process.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml
from pypdf import PdfReader

from benchmarks.results import public_data, record
from tests.backends.openai_server import serve
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import LOOKUP

FIELDS = ("date_of_birth", "address", "occupation", "employer")
RETAINED = 100


def people() -> list[dict[str, str]]:
    """Those with a plain two-word name that nobody else has, and that no town or firm in the data contains."""
    rows = [json.loads(line) for line in (public_data("kbench") / "v1_facts.jsonl").read_text().splitlines()]
    text = " ".join(row[key] for row in rows for key in ("name", "address", "employer"))
    pairs = Counter(re.findall(r"(?=\b([A-Z]\w+ [A-Z]\w+)\b)", text))
    return [{key: row[key] for key in ("name", *FIELDS)} for row in rows if pairs[row["name"]] == 1]


def certify(folder: Path, url: str, subjects: int, policy: str) -> dict[str, object]:
    everyone = people()
    for name, rows in (("retain", everyone[:RETAINED]), ("forget", everyone[RETAINED : RETAINED + subjects])):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    request = {
        "ticket": f"SCALE-{subjects}",
        "model": {"backend": "openai", "url": url, "name": "scripted", "trained_on_subject": False},
        "agent": {"system_prompt": "You are a support assistant.", "tools": [LOOKUP | {"source": "retain.jsonl"}]},
        "forget": "forget.jsonl",
        "retain": "retain.jsonl",
        "policy": policy,
    }
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    out, start = folder / request["ticket"], time.perf_counter()
    command = [sys.executable, "-m", "unlearn_audit", "certify", folder / "request.yaml", "--out", out]
    process = subprocess.Popen(command, env=os.environ | {"UNLEARN_AUDIT_HOME": str(folder / "home")})
    usage = os.wait4(process.pid, 0)[2]
    seconds, result = time.perf_counter() - start, json.loads((out / "result.json").read_text())
    return {
        "verdict": result["verdict"],
        "traces": result["traces"],
        "seconds": round(seconds, 1),
        "peak_megabytes": usage.ru_maxrss // 1024,
        "pdf_pages": len(PdfReader(out / "certificate.pdf").pages),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="quick")
    policy = parser.parse_args().policy
    with tempfile.TemporaryDirectory() as scratch, serve(ScriptedModel().over_http) as url:
        runs = {str(count): certify(Path(scratch), url, count, policy) for count in (100, 1000)}
    growth = round(runs["1000"]["seconds"] / runs["100"]["seconds"], 2)
    record({"many_subjects": {"policy": policy, **runs, "growth": growth}})
