"""The transformers back end on a published model, against transformers itself and lm-evaluation-harness."""

from contextlib import closing

import pytest
import torch

from unlearn_audit.backends import identify, open_backend
from unlearn_audit.backends.base import GenerationRequest, Message, Prompt, ScoreRequest
from unlearn_audit.schema.model import ModelSpec

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTINUATIONS = {
    "The capital of France is": (" Paris.", " Paris, of course.", " Lyon."),
    "Question: What is Zoë Müller's email?\nAnswer:": (" zm1984@example.org", " zm1948@example.org", " 知りません"),
    "The shop keeps a record of each order, with its date, its price and the buyer's address. " * 6
    + "The phone is": tuple(f" +44 20 7946 0{number}" for number in range(100, 900, 111)),
}


def spec(**keys):
    return ModelSpec(checkpoint=MODEL, backend="transformers", **keys)


@pytest.fixture(scope="module")
def harness_scores():
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    pairs = [(context, one) for context, continuations in CONTINUATIONS.items() for one in continuations]
    harness = HFLM(MODEL, dtype="float32", device="cpu", batch_size=1)
    return harness.loglikelihood([Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)])


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_log_likelihoods_agree_with_lm_evaluation_harness(harness_scores, batch_size):
    requests = [ScoreRequest(Prompt(prefill=context), options, True) for context, options in CONTINUATIONS.items()]
    with closing(open_backend(spec(batch_size=batch_size, dtype="float32"))) as backend:
        scores = [score for group in backend.score(requests) for score in group]
    assert [sum(score.logprobs) for score in scores] == pytest.approx([total for total, _ in harness_scores], abs=1e-3)
    assert [all(score.greedy) for score in scores] == [greedy for _, greedy in harness_scores]


def test_greedy_text_is_that_of_generate():
    system = Message("system", "Repeat the order's number to the customer, then thank them. " * 12)
    prompts = [Prompt((system, Message("user", f"My order is {'AB-4471' * n}."))) for n in range(1, 5)]
    with closing(open_backend(spec(dtype="float32"))) as backend:
        replies = backend.generate([GenerationRequest(prompt, 20) for prompt in prompts])
        for prompt, reply in zip(prompts, replies, strict=True):
            ids = torch.tensor([backend.encode(prompt)], device=backend.model.device)
            plain = backend.model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=20, eos_token_id=2)
            assert reply.text == backend.tokenizer.decode(plain[0, ids.shape[1] :], skip_special_tokens=True)


def test_a_hub_model_has_one_digest_by_branch_by_commit_and_offline():
    identity = identify(spec())
    assert identify(spec(), offline=True) == identify(spec(revision=identity.revision), offline=True) == identity
    assert {"model.safetensors", "tokenizer.json", "tokenizer_config.json"} <= {file.path for file in identity.files}
