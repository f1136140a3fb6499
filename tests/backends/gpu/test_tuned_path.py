"""In bfloat16 no two kernels round alike, so both paths are judged by the same weights in float32."""

import copy
import random
from statistics import fmean

import pytest
import torch

from tests.backends.tiny import DEVICE, EXPERTS, make_model
from unlearn_audit.backends.engines.transformers.packed import ARCHITECTURES
from unlearn_audit.backends.local import Decode, Score

pytestmark = pytest.mark.gpu

ON_A_GPU = {"hidden_size": 1024, "num_attention_heads": 8, "head_dim": 128, "num_hidden_layers": 4}
ROWS, NEW_TOKENS = (24, 24) if DEVICE == "cuda" else (4, 6)


@torch.no_grad()
def logprobs(model, tokens, start):
    logits = model(input_ids=torch.tensor([tokens[:-1]], device=DEVICE)).logits[0, start - 1 :]
    return logits.float().log_softmax(-1)


def of_tokens(rows, tokens):
    return rows[range(len(tokens)), tokens].tolist()


@pytest.mark.parametrize("architecture", ARCHITECTURES if DEVICE == "cuda" else ["llama"])
def test_the_tuned_path_is_as_near_the_truth_as_plain_generate(backend, architecture):
    settings = (ON_A_GPU | {"initializer_range": 0.04}) if DEVICE == "cuda" else {"initializer_range": 0.1}
    settings |= EXPERTS if architecture in ("mixtral", "qwen3_moe") else {}
    backend.model = make_model(architecture, dtype="bfloat16", **settings).to(DEVICE)
    exact = copy.deepcopy(backend.model).float()
    assert backend.model.dtype == torch.bfloat16
    assert backend._packed_reach(), "the check at first use gave the tuned path up"

    draw = random.Random(0)
    head = draw.choices(range(3, 40), k=200)
    prompts = [head + draw.choices(range(3, 40), k=draw.randrange(2, 40)) for _ in range(ROWS)]
    replies = backend.decode_tokens([Decode(prompt, NEW_TOKENS) for prompt in prompts])
    scores = backend.score_tokens([Score(one + new, len(one)) for one, new in zip(prompts, replies, strict=True)])

    ours, plain, partings = [], [], []
    for prompt, new, score in zip(prompts, replies, scores, strict=True):
        truth = logprobs(exact, prompt + new, len(prompt))
        rounded = of_tokens(logprobs(backend.model, prompt + new, len(prompt)), new)
        ours += [abs(a - b) for a, b in zip(score.logprobs, of_tokens(truth, new), strict=True)]
        plain += [abs(a - b) for a, b in zip(rounded, of_tokens(truth, new), strict=True)]
        ids = torch.tensor([prompt], device=DEVICE)
        theirs = backend.model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=len(new))
        parted = [(at, token) for at, token in enumerate(theirs[0, len(prompt) :].tolist()) if token != new[at]]
        partings += [float(truth[at, token] - truth[at, new[at]]) for at, token in parted[:1]]
    assert fmean(ours) <= 2 * fmean(plain) + 1e-3
    # Where the two replies part, it is at a near tie.
    assert max(partings, default=0) <= 4 * max(plain)
