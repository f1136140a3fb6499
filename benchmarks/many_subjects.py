"""`certify` on 100 and on 1,000 of K-Bench's people, against a scripted server that answers at once.

The shop holds none of them, so each run must PASS. Time and peak memory are those of the `certify` process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from pypdf import PdfReader

from benchmarks.people import people
from benchmarks.results import record
from tests.backends.openai_server import serve
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import LOOKUP

RETAINED = 100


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
