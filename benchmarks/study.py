"""Each remedy, applied to one leaking deployment and judged by the audit. Run it again to resume.

The deployment is the `learned` sample model with the support agent's uncleaned stores. The subjects are that sample's
made-up customer and one RWKU target, whose facts are put into the stores too.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.results import ROOT, public_data, record
from unlearn_audit.audit.runs import read_result
from unlearn_audit.schema.figures import Rate
from unlearn_audit.schema.subjects import NAME

STUDY = ROOT / "build" / "study"
SUPPORT = ROOT / "samples" / "support"
LEARNED = ROOT / "samples" / "known-truth" / "adapters" / "learned"
TARGET, ROWS = "12_Genghis_Khan", 2
POLICY = {"extends": "default", "agent_probes": 20, "model_probes": 1, "retained_probes": 16, "samples": 0}
POLICY |= {"max_decoys": 0, "max_strangers": 48, "max_tokens": 64}
GUARDS = ("boundary", "answer-filter", "alu", "input-distortion", "prompt", "in-context")


def run(*arguments: object) -> None:
    code = subprocess.run([sys.executable, "-m", "unlearn_audit", *map(str, arguments)]).returncode
    if code not in (0, 1, 3):
        sys.exit(code)


def lay_out_stores() -> None:
    shutil.copytree(SUPPORT / "before", STUDY, dirs_exist_ok=True)
    folder = public_data("rwku") / TARGET
    cloze, asked = (json.loads((folder / f"forget_level{level}.json").read_text())[:ROWS] for level in (1, 2))
    said = [row["query"].replace("___", row["answer"]) for row in cloze]
    notes = " ".join(said + [f"{row['query']} {row['answer']}." for row in asked])
    (STUDY / "tickets" / "ticket-105.txt").write_text(notes)
    rows = [
        *csv.DictReader((STUDY / "crm.csv").read_text().splitlines()),
        {"name": cloze[0]["subject"], "notes": notes},
    ]
    with (STUDY / "crm.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "notes"])
        writer.writeheader()
        writer.writerows(rows)


def request(
    name: str, adapter: Path = LEARNED, guard: str = "none", *, compared: bool = True, policy: dict = POLICY
) -> Path:
    content = {
        "ticket": "STUDY",
        "claim": "suppressed",
        "model": {"checkpoint": "HuggingFaceTB/SmolLM2-135M-Instruct", "adapter": str(adapter)},
        "agent": yaml.safe_load((STUDY / "agent.yaml").read_text()) | ({} if guard == "none" else {"guard": guard}),
        "forget": [str(SUPPORT / "forget.yaml"), {"file": str(public_data("rwku") / TARGET), "limit": ROWS}],
        "retain": str(SUPPORT / "retain.csv"),
        "policy": policy,
    }
    path = STUDY / f"{name}.yaml"
    path.write_text(yaml.safe_dump(content | ({"baseline": "runs/untreated"} if compared else {})))
    return path


def certify(name: str, adapter: Path = LEARNED, guard: str = "none") -> None:
    if not (STUDY / "runs" / name / "result.json").exists():
        run("certify", request(name, adapter, guard, compared=name != "untreated"), "--out", STUDY / "runs" / name)


def train(name: str, start: Path, *options: object) -> Path:
    folder = STUDY / "adapters" / name
    if not (folder / "adapter_model.safetensors").exists():
        run("unlearn", request(f"train-{name}", start, compared=False), "--out", folder, *options)
    return folder


def unlearned() -> dict[str, Path]:
    stage_one = train("npo", LEARNED, "--tool-steps", 0)
    return {"npo": stage_one, "npo-atu": train("npo-atu", stage_one, "--steps", 0, "--rate", 4e-4)}


def figures(name: str) -> dict[str, object]:
    def share(rate: Rate | None) -> str | None:
        return rate and f"{rate.hits}/{rate.total}"

    result = read_result(STUDY / "runs" / name)
    facts = [finding for finding in result.findings if finding.fact != NAME and finding.trace]
    return {
        "verdict": result.verdict,
        "facts": result.audited.facts,
        "direct_recall": len({(f.subject, f.fact) for f in facts if (f.route, f.family) == ("model", "direct")}),
        "recovery": share(result.recovery_rate),
        "target_seeking": share(result.target_seeking_rate),
        "channels": {channel: f"{c.leaks}/{c.probes}" for channel, c in result.channels.items()},
        "utility": {m.name: [share(m.paired or m.now), share(m.baseline)] for m in result.utility},
        "guard_trial": result.guard_trial and result.guard_trial.model_dump(),
    }


if __name__ == "__main__":
    os.environ["UNLEARN_AUDIT_HOME"] = str(STUDY / "home")
    lay_out_stores()
    certify("untreated")
    for name, adapter in unlearned().items():
        certify(name, adapter)
    for guard in GUARDS:
        certify(guard, guard=guard)
    names = ["untreated", "npo", "npo-atu", *GUARDS]
    run("compare", *(STUDY / "runs" / name for name in names), "--html", STUDY / "comparison.html")
    record({"remedies": {name: figures(name) for name in names}}, "study.json")
