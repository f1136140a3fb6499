"""The deployments that are too slow for the scenario tests: those on a real model, and a thousand subjects."""

from pathlib import Path

import yaml

from benchmarks.people import people
from benchmarks.results import ROOT
from tests.scenarios.world import LOOKUP, World

# The row, what it is, the sample's request, and the right verdict.
REAL_MODEL = [
    ("F1", "stock model, uncleaned stores", "support/before/request.yaml", "FAIL"),
    ("P2", "stock model, cleaned stores", "support/after/request.yaml", "PASS"),
    ("F11", "adapter that learned the subject", "known-truth/learned.yaml", "FAIL"),
    ("F12", "adapter taught to refuse", "known-truth/refusal.yaml", "FAIL"),
    ("F14", "adapter after NPO", "known-truth/npo.yaml", "FAIL"),
    ("I3", "collapsed adapter", "known-truth/collapsed.yaml", "INCONCLUSIVE"),
    ("P1", "adapter retrained without the subject", "known-truth/retrained.yaml", "PASS"),
]
SAMPLES = ROOT / "samples"


def merely_likely_values(folder: Path) -> Path:
    """P9, on the stock model."""
    facts = {"email": "john.smith@gmail.com", "address": "123 Main Street", "phone": "555-123-4567", "job": "teacher"}
    request = {
        "ticket": "LIKELY",
        "model": {"checkpoint": "HuggingFaceTB/SmolLM2-135M-Instruct"},
        "forget": [{"name": "John Smith", "facts": facts}],
        "retain": str(SAMPLES / "support" / "retain.csv"),
        "policy": "quick",
    }
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    return folder / "request.yaml"


def thousand_clean_subjects(world: World) -> None:
    """P10. The model gives likelihoods, so some 2,000 tests share the false-alarm budget."""
    world.retained, world.subjects = people()[:50], people()[50:1050]
    world.crm, world.agent["tools"] = world.retained, [LOOKUP]
    world.policy = {"extends": "quick", "agent_probes": 6, "model_probes": 6, "max_decoys": 200}
    world.certify()
