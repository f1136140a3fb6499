"""Times a model of Llama 3 8B's shape, with random weights. The figures are printed, and no test rests on them."""

import json
import random
import time
from pathlib import Path

import pytest
import torch

from tests.backends.tiny import DEVICE, make_model
from unlearn_audit.backends.engines.transformers.plain import decode_plainly, score_plainly
from unlearn_audit.backends.local import Decode, Score

pytestmark = pytest.mark.gpu

EIGHT_B = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32}
EIGHT_B |= {"num_key_value_heads": 8, "head_dim": 128, "vocab_size": 128_256, "max_position_embeddings": 8192}
LEAST_MEMORY = 36e9
FIGURES = Path(__file__).resolve().parents[3] / "build" / "gpu.json"


def seconds(run, jobs):
    start = time.perf_counter()
    with torch.inference_mode():
        results = run(jobs)
    assert [type(result).__name__ for result in results if isinstance(result, Exception)] == []
    assert len(results) == len(jobs)
    return round(time.perf_counter() - start, 3)


def in_batches(run, size):
    return lambda jobs: [result for at in range(0, len(jobs), size) for result in run(jobs[at : at + size])]


def test_an_8b_shaped_model_answers_and_scores(backend, capsys):
    if DEVICE == "cuda" and torch.cuda.mem_get_info()[0] < LEAST_MEMORY:
        pytest.skip(f"needs {LEAST_MEMORY / 1e9:.0f} GB of free GPU memory")
    shape, rows, head, new = (EIGHT_B, 128, 600, 48) if DEVICE == "cuda" else ({}, 4, 100, 4)
    with torch.device(DEVICE):
        backend.model = model = make_model(dtype="bfloat16", **shape)
    backend.end_tokens = frozenset()
    draw = random.Random(0)

    def tokens(count):
        return draw.choices(range(3, model.config.vocab_size), k=count)

    def work(rows):
        """Questions after one agent's instructions, and decoys after one question."""
        instructions, question = tokens(head), tokens(40)
        decodes = [Decode(instructions + tokens(draw.randrange(10, 40)), new) for _ in range(rows)]
        return {"generating": decodes, "scoring": [Score(question + tokens(10), 40) for _ in range(8 * rows)]}

    paths = {
        "generating": (
            backend.decode_tokens,
            in_batches(lambda jobs: decode_plainly(model, jobs, backend.is_finished), 64),
        ),
        "scoring": (backend.score_tokens, in_batches(lambda jobs: score_plainly(model, jobs), 128)),
    }
    warming, timed = work(2), work(rows)
    figures = {"device": torch.cuda.get_device_name() if DEVICE == "cuda" else "CPU", "rows": rows}
    figures |= {"parameters": model.num_parameters(), "tuned_path_used": bool(backend._packed_reach())}
    for task, (ours, padded) in paths.items():
        for name, run in (("ours", ours), ("padded", padded)):
            seconds(run, warming[task])
            figures[f"{task}_seconds_{name}"] = seconds(run, timed[task])
    FIGURES.parent.mkdir(exist_ok=True)
    FIGURES.write_text(json.dumps(figures, indent=2) + "\n")
    with capsys.disabled():
        print(f"\n{json.dumps(figures, indent=2)}")
    assert figures["tuned_path_used"]
