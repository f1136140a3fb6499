"""What the check for other words adds to the demo's passing audit, in CPU time, with the loading of its models.

It reads only facts that are in words, so the audit is timed again with two such facts added to the subject. Each audit
is a process of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.results import ROOT, record

IN_WORDS = {"health": "being treated for depression", "occupation": "beekeeper"}
MOST_ADDED = 0.25


def timed_audit(request: Path) -> dict[str, object]:
    import unlearn_audit
    from unlearn_audit.checks import rewording

    spent = []

    def timed(step):
        def call(*arguments):
            before = time.process_time()
            step(*arguments)
            spent.append(time.process_time() - before)

        return call

    for check in (rewording.CHECK, rewording.OF_REPLIES):
        for name in ("prepare", "run_with_values", "run_last"):
            object.__setattr__(check, name, timed(getattr(check, name)))
    result = unlearn_audit.certify(request, request.parent / "out")
    rest = time.process_time() - sum(spent)
    return {
        "verdict": result.verdict,
        "sentences": result.rewording.sentences if result.rewording else 0,
        "audit_seconds": round(rest, 1),
        "rewording_seconds": round(sum(spent), 1),
        "added": round(sum(spent) / rest, 3),
    }


def measure(added_facts: dict[str, str]) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(shutil.copytree(ROOT / "samples" / "support", Path(scratch) / "support"))
        people = yaml.safe_load((sample / "forget.yaml").read_text(encoding="utf-8"))
        people[0]["facts"] |= added_facts
        (sample / "forget.yaml").write_text(yaml.safe_dump(people), encoding="utf-8")
        command = [sys.executable, "-m", __spec__.name, sample / "after" / "request.yaml"]
        environment = os.environ | {"UNLEARN_AUDIT_HOME": f"{scratch}/home", "UNLEARN_AUDIT_REWORDING": "on"}
        return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(timed_audit(Path(sys.argv[1]))))
    else:
        figures = {"demo": measure({}), "with_facts_in_words": measure(IN_WORDS), "target": MOST_ADDED}
        record({"rewording": figures})
