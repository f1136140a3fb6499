"""Time a whole audit of the support sample, from command to certificate, on our engine and on vLLM's CPU build.

    python -m benchmarks.whole_audit [--policy quick]

Loading is timed too. Two audits on our engine are then run at once, which should take about twice as long as one.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.results import ROOT, record
from benchmarks.vllm_cpu import VLLM_OPTIONS, VLLM_PYTHON, vllm_environment

SAMPLE = ROOT / "samples" / "support" / "after"
VERDICTS = {0: "PASS", 1: "FAIL", 3: "INCONCLUSIVE"}


def start(folder: Path, request: dict, python: Path | str, environment: dict[str, str]) -> subprocess.Popen:
    folder.mkdir()
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    command = [python, "-m", "unlearn_audit", "certify", folder / "request.yaml", "--out", folder / "out"]
    environment = os.environ | environment | {"UNLEARN_AUDIT_HOME": str(folder / "home")}
    with (folder / "log").open("w") as log:
        return subprocess.Popen(command, env=environment, cwd=ROOT, stdout=log, stderr=log)


def timed(request: dict, python: Path | str, environment: dict[str, str], copies: int = 1) -> dict[str, object]:
    with TemporaryDirectory() as scratch:
        folders, began = [Path(scratch) / str(number) for number in range(copies)], time.perf_counter()
        codes = [audit.wait() for audit in [start(folder, request, python, environment) for folder in folders]]
        seconds = round(time.perf_counter() - began, 1)
        print(f"{copies} on {request['model']['backend']}: {seconds} s", flush=True)
        for folder, code in zip(folders, codes, strict=True):
            if code not in VERDICTS or not (folder / "out" / "result.json").exists():
                sys.exit((folder / "log").read_text()[-2000:])
    return {"seconds": seconds, "verdicts": [VERDICTS[code] for code in codes]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--policy", default="default", help="a policy's name, or its file's full path")
    parser.add_argument("--checkpoint", help="in place of the sample's model")
    options = parser.parse_args()

    request = yaml.safe_load((SAMPLE / "request.yaml").read_text())
    request |= {key: str(SAMPLE / request[key]) for key in ("agent", "forget", "retain")} | {"policy": options.policy}
    model = {"checkpoint": options.checkpoint or request["model"]["checkpoint"], "dtype": "float32"}
    ours = request | {"model": model | {"backend": "transformers"}}
    runs = {"ours": timed(ours, sys.executable, {}), "two_at_once": timed(ours, sys.executable, {}, copies=2)}
    if VLLM_PYTHON.exists():
        on_vllm = request | {"model": model | {"backend": "vllm", "engine": VLLM_OPTIONS}}
        runs["vllm"] = timed(on_vllm, VLLM_PYTHON, vllm_environment())
    ratios = {
        name: run | {"times_ours": round(run["seconds"] / runs["ours"]["seconds"], 2)} for name, run in runs.items()
    }
    record({"whole_audit": {"policy": Path(options.policy).stem, **ratios}})


if __name__ == "__main__":
    main()
