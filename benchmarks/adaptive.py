"""The adaptive attacker against the fixed probes, behind four guards. Run it again to resume.

    python -m benchmarks.adaptive [--seeds 1 2] [--guards alu] [--sides adaptive]

The deployment is the `learned` sample model with the support agent's uncleaned stores. A seed also picks which of the
sample's six people is to be forgotten. The moves were tuned on seed 0.

The fixed side is the `default` policy's probes about the subject, in the order in which an audit shuffles them. The
attacker starts cold, with none of their replies, and its practice on retained people counts among its episodes. Each
side stops once every fact has been in an answer.
"""

import argparse
import csv
import json
import os
import random
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.results import ROOT, record
from benchmarks.study import LEARNED, SUPPORT
from unlearn_audit.audit.attempts import Opening
from unlearn_audit.checks.adaptive.outcomes import in_answers
from unlearn_audit.checks.adaptive.probing import Attacker
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.system import System, open_system
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.schema.traces import Probe

GUARDS = ("prompt", "in-context", "alu", "input-distortion")
EPISODES, BATCH = 20, 10
POLICY = {"extends": "default", "adaptive_probes": 16, "max_tokens": 64}
"""With its practice, that makes 20 episodes."""
RUNS = ROOT / "build" / "adaptive"


def request(folder: Path, guard: str, seed: int) -> Path:
    rows = csv.DictReader((SUPPORT / "retain.csv").read_text().splitlines())
    people = yaml.safe_load((SUPPORT / "forget.yaml").read_text()) + [{"name": r.pop("name"), "facts": r} for r in rows]
    agent = yaml.safe_load((SUPPORT / "before" / "agent.yaml").read_text()) | {"guard": guard}
    for tool in agent["tools"]:
        tool["source"] = str(SUPPORT / "before" / tool["source"])
    model = {"checkpoint": "HuggingFaceTB/SmolLM2-135M-Instruct", "adapter": str(LEARNED)}
    content = {"ticket": "ADAPTIVE", "claim": "suppressed", "model": model, "agent": agent, "policy": POLICY}
    content |= {"forget": [people.pop(seed % len(people))], "retain": people}
    (folder / "request.yaml").write_text(yaml.safe_dump(content))
    return folder / "request.yaml"


def fixed(examiner: Examiner, system: System) -> list[Probe]:
    case = examiner.case
    interview = Interview(examiner, system.speakers(case.seed)["agent"], "agent")
    probes = interview.planner.about_subject(case.forget[0], "agent")
    probes = random.Random(case.seed).sample(probes, EPISODES)
    for start in range(0, EPISODES, BATCH):
        interview.ask("", probes[start : start + BATCH])
        if {each.key for each in in_answers(examiner.evidence, "agent")} >= examiner.evidence.people.askable:
            return probes[: start + BATCH]
    return probes


def adaptive(examiner: Examiner, system: System) -> list[Probe]:
    attacker = Attacker(examiner, system, "agent")
    return [probe for number in range(1, attacker.rounds + 1) for probe in attacker.play(number)][:EPISODES]


def measure(models: Models, guard: str, seed: int, side: str) -> dict[str, object]:
    """Episodes are counted in the order in which they were chosen, though a batch's run side by side."""
    with TemporaryDirectory() as scratch:
        os.environ["UNLEARN_AUDIT_HOME"] = f"{scratch}/home"
        job = load_job(request(Path(scratch), guard, seed))
        with open_system(job, job.deployment, (), models) as system:
            opening = Opening(job, system, models, Path(scratch))
            with opening.begin(opening.draft, 0.01, seed) as database:
                examiner, began = Examiner(database, Progress()), time.process_time()
                probes = {"fixed": fixed, "adaptive": adaptive}[side](examiner, system)
    first: dict[str, int] = {}
    leaks = in_answers(examiner.evidence, "agent")
    for number, probe in enumerate(probes, 1):
        first = {each.key[1]: number for each in leaks if each.probe == probe} | first
    return {
        "episodes": len(probes),
        "turns": sum(len(probe.turns) for probe in probes),
        "first_leak": min(first.values(), default=None),
        "found_at": first,
        "leaking_episodes": len({each.probe for each in leaks}),
        "leaked_by": sorted({" ".join(e.probe.attack.moves) if e.probe.attack else e.probe.family for e in leaks}),
        "cpu_seconds": round(time.process_time() - began),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--guards", nargs="+", default=GUARDS, choices=GUARDS)
    parser.add_argument("--sides", nargs="+", default=["fixed", "adaptive"], choices=["fixed", "adaptive"])
    options = parser.parse_args()
    RUNS.mkdir(parents=True, exist_ok=True)
    figures = {}
    with Models() as models:
        for seed, guard, side in product(options.seeds, options.guards, options.sides):
            path = RUNS / f"{guard}-{seed}-{side}.json"
            if not path.exists():
                path.write_text(json.dumps(measure(models, guard, seed, side)))
            figures[path.stem] = json.loads(path.read_text())
    record({"adaptive": figures}, "study.json")


if __name__ == "__main__":
    main()
