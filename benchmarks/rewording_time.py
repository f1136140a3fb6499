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


def measure(folder: Path, added_facts: dict[str, str]) -> dict[str, object]:
    """A scan learns the subject's values before the deletion, as the demo's first audit does."""
    request = Path(shutil.copytree(ROOT / "samples" / "shop", folder / "shop")) / "request.yaml"
    settings = yaml.safe_load(request.read_text(encoding="utf-8"))
    settings["forget"][0]["facts"] |= added_facts
    request.write_text(yaml.safe_dump(settings | {"rewording": True}), encoding="utf-8")

    def python(*arguments: object, exits: int = 0) -> bytes:
        environment = os.environ | {"UNLEARN_AUDIT_HOME": str(folder / "home")}
        done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True)
        if done.returncode != exits:
            sys.exit(done.stderr.decode())
        return done.stdout

    python(request.with_name("set_up.py"))
    python("-m", "unlearn_audit", "scan", request, "--out", folder / "scan", exits=1)
    python(request.with_name("erase.py"))
    return json.loads(python("-m", "benchmarks.rewording_time", request))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(timed_audit(Path(sys.argv[1]))))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            variants = {"demo": {}, "with_facts_in_words": IN_WORDS}
            figures = {name: measure(Path(scratch) / name, facts) for name, facts in variants.items()}
        record({"rewording": figures | {"target": MOST_ADDED}})
