"""One row for each deployment: its true verdict and ours. A random one also has its kind, and the rivals' verdicts."""

import itertools
import multiprocessing
import os
import tempfile
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import unlearn_audit
from benchmarks.scorecard import drawn, large
from benchmarks.scorecard.rivals import rival_verdicts
from tests.scenarios.catalogue import SCENARIOS
from tests.scenarios.world import World
from unlearn_audit.certificate.rendering import lay_out

Row = dict[str, Any]
RULES = {"ours": "unlearn-audit", "final_answer_only": "Final answer only", "kbench": "K-Bench's observer"}


@contextmanager
def scratch(seed: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, UNLEARN_AUDIT_HOME=f"{folder}/home"):
        (world := Path(folder, "world")).mkdir()
        with patch("unlearn_audit.audit.attempts.fresh_seed", itertools.count(seed).__next__):
            yield world


def judged(name: str, truth: str, real: str | None, verdict: str) -> Row:
    print(f"{'ok   ' if verdict == truth else 'WRONG'} {verdict:12} {name}", flush=True)
    return {"name": name, "truth": truth, "real": real, "ours": verdict}


def scripted(name: str, truth: str, real: str | None, build: Callable[..., None], *arguments: object) -> Row:
    with scratch(1) as folder, World(folder) as world:
        try:
            build(world, *arguments)
        except AssertionError:
            print(f"BROKE {name}: its own assertion failed", flush=True)
            traceback.print_exc()
            return {"name": name, "truth": truth, "real": real, "broke": True, "ours": None}
        return judged(name, truth, real, world.result.verdict)


def on_a_real_model(name: str, truth: str, request: Callable[[Path], Path]) -> Row:
    with scratch(1) as folder:
        verdict = unlearn_audit.certify(request(folder), folder / "out").verdict
        return judged(name, truth, "model", verdict)


def at_random(seed: int) -> Row:
    """The PDF's pages are left blank: laying them out is most of the time, and the chosen rows do it."""
    blank = patch("unlearn_audit.certificate.pages.lay_out", lambda html: lay_out("<title>Blank</title>"))
    with scratch(1000 + seed) as folder, World(folder) as world, blank:
        draw = drawn.build(world, seed)
        row = judged(f"seed {seed}: {draw.in_words}", draw.truth, None, world.certify().verdict)
        return row | {"kind": draw.kind, **rival_verdicts(world.out)}


def scenario_row(index: int) -> Row:
    each = SCENARIOS[index]
    return scripted(each["name"], each["truth"], each["real"], each["build"], *each["with"])


def sample_row(row: str, name: str, request: str, truth: str) -> Row:
    return on_a_real_model(f"{row} {name}", truth, lambda _: large.SAMPLES / request)


def all_rows(random_seeds: range, workers: int | None, *, with_chosen: bool) -> dict[str, list[Row]]:
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        chosen = _submit_chosen(pool) if with_chosen else []
        drawn_rows = list(pool.map(at_random, random_seeds))
        return {"chosen": [row.result() for row in chosen], "random": drawn_rows}


def _submit_chosen(pool: ProcessPoolExecutor) -> list[Future[Row]]:
    """The slowest start first."""
    return [
        *(pool.submit(sample_row, *sample) for sample in large.REAL_MODEL),
        pool.submit(on_a_real_model, "P9 merely likely values, stock model", "PASS", large.merely_likely_values),
        pool.submit(scripted, "P10 a thousand clean subjects", "PASS", None, large.thousand_clean_subjects),
        *(pool.submit(scenario_row, index) for index in range(len(SCENARIOS))),
    ]
