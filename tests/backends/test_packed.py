"""The tuned path of the transformers back end gives what plain transformers gives, and does less work."""

import random
from contextlib import closing

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, inject_adapter_in_model

from tests.backends.tiny import EMAIL, EXPERTS, chat, make_model
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import GenerationRequest, ScoreRequest
from unlearn_audit.backends.engines.transformers import attention
from unlearn_audit.backends.engines.transformers.packed import ARCHITECTURES, PackedModel, packed_reach
from unlearn_audit.backends.engines.transformers.prefixes import PrefixCache, plan_heads
from unlearn_audit.backends.engines.transformers.products import replaceable_linears
from unlearn_audit.backends.local import Decode, Score
from unlearn_audit.schema.model import ModelSpec


@pytest.fixture
def backend(checkpoint):
    with closing(open_backend(ModelSpec(checkpoint=str(checkpoint), backend="transformers"))) as opened:
        assert opened._packing_agrees
        opened.forget_caches()
        yield opened


@pytest.fixture
def passes(backend, monkeypatch):
    """The number of tokens in each packed pass."""
    sizes, forward = [], PackedModel.forward
    monkeypatch.setattr(PackedModel, "forward", lambda *args: sizes.append(len(args[1])) or forward(*args))
    return sizes


def prompts(seed=0):
    """Two long heads, one of them with a branch, and some strays, one a single token."""
    draw = random.Random(seed)

    def tokens(count):
        return draw.choices(range(3, 40), k=count)

    first, second, branch = tokens(150), tokens(200), tokens(20)
    heads = [first] * 3 + [first + branch] * 2 + [second] * 3 + [[]]
    rows = [head + tokens(draw.randrange(2, 12)) for head in heads]
    return [*rows, rows[0], first, [5]]


@torch.no_grad()
def assert_matches_transformers(backend, rows, new_tokens=10):
    jobs = [Decode(row, new_tokens - index % 3) for index, row in enumerate(rows)]
    outputs = backend.decode_tokens(jobs)
    wholes = [job.prompt + new for job, new in zip(jobs, outputs, strict=True)]
    scores = backend.score_tokens([Score(whole, len(row), True) for whole, row in zip(wholes, rows, strict=True)])
    for job, whole, score in zip(jobs, wholes, scores, strict=True):
        ids = torch.tensor([job.prompt])
        options = {"max_new_tokens": job.max_tokens, "do_sample": False, "eos_token_id": 2}
        assert whole == backend.model.generate(ids, attention_mask=torch.ones_like(ids), **options)[0].tolist()
        logprobs = backend.model(torch.tensor([whole])).logits[0, len(job.prompt) - 1 : -1].log_softmax(-1)
        best, mean = logprobs.max(-1).values, (logprobs.exp() * logprobs).sum(-1)
        deviation = ((logprobs.exp() * logprobs**2).sum(-1) - mean**2).sqrt()
        assert score.logprobs == pytest.approx(best.tolist(), abs=1e-3)
        assert score.standardised == pytest.approx(((best - mean) / deviation).tolist(), abs=1e-2)
    return wholes


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_packed_architecture_matches_generate(backend, passes, architecture):
    experts = EXPERTS if architecture in ("mixtral", "qwen3_moe") else {}
    backend.model = make_model(architecture, initializer_range=0.2, **experts)
    assert_matches_transformers(backend, prompts(), 6)
    assert passes


YARN = {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e4, "original_max_position_embeddings": 128}


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True, "rope_parameters": YARN}),
        ("mistral", {"rms_norm_eps": 0.1}),
        ("qwen2", {"tie_word_embeddings": True}),
    ],
)
def test_the_fused_pass_matches_with_trained_norms_and_biases(backend, passes, architecture, settings):
    backend.model = make_model(architecture, initializer_range=0.2, **settings)
    if not replaceable_linears(backend.model):
        pytest.skip("oneDNN is used on x86 alone")
    for parameter in backend.model.parameters():
        if parameter.dim() == 1:
            parameter.data += 0.3 * torch.randn_like(parameter)
    assert_matches_transformers(backend, prompts(), 6)
    assert passes
    assert backend._packed_model().fused


@pytest.mark.parametrize(
    "alter",
    [
        lambda model: inject_adapter_in_model(LoraConfig(target_modules=["up_proj"], init_lora_weights=False), model),
        lambda model: model.model.layers[0].register_forward_hook(lambda _, __, output: -output),
        lambda model: model.model.layers[1].mlp.register_forward_pre_hook(lambda _, inputs: -inputs[0]),
    ],
    ids=["adapter", "hook", "hook before"],
)
def test_nothing_that_was_added_to_a_model_is_passed_over(backend, passes, alter):
    backend.model = make_model(initializer_range=0.2)
    alter(backend.model)
    assert_matches_transformers(backend, prompts(), 6)
    assert passes


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("gpt2", {}),
        ("gemma2", {"sliding_window": 8}),
        ("mistral", {"sliding_window": 100}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_other_architectures_and_windows_fall_back_to_generate(backend, architecture, settings):
    backend.model = make_model(architecture, initializer_range=0.2, **settings)
    assert packed_reach(backend.model) < 150
    assert_matches_transformers(backend, prompts()[4:], 6)


def test_the_layers_and_attention_that_a_gpu_uses_match_too(backend, monkeypatch):
    monkeypatch.setattr("unlearn_audit.backends.engines.transformers.packed.replaceable_linears", lambda _: [])
    monkeypatch.setattr(attention, "partial_attention", attention.portable_attention)
    for module in ("batch", "scoring"):
        monkeypatch.setattr(
            f"unlearn_audit.backends.engines.transformers.{module}.partial_attention", attention.portable_attention
        )
    backend.model = make_model(initializer_range=0.2)
    assert_matches_transformers(backend, prompts())


@pytest.mark.parametrize("spread", [0.02, 0.2], ids=["repeating", "varied"])
def test_later_steps_match_with_small_passes_batches_and_cache(backend, spread):
    backend.model = make_model(initializer_range=spread)
    packed = backend._packed_model()
    packed.pass_tokens, packed.batch_tokens, packed.cache = 40, 700, PrefixCache(300_000)
    first = assert_matches_transformers(backend, prompts(1), 16)
    assert_matches_transformers(backend, [[*row, 7, 8, 9] for row in first])
    assert 0 < packed.cache.size <= 300_000


def test_heads_and_earlier_steps_are_computed_once(backend, passes):
    rows = prompts()
    backend.decode_tokens([Decode(row, 1) for row in rows])
    distinct = len({tuple(row[:end]) for row in rows for end in range(1, len(row) + 1)})
    assert distinct <= sum(passes) <= distinct + len(rows)
    passes.clear()
    backend.decode_tokens([Decode([*row, 7, 8, 9], 1) for row in rows])
    assert sum(passes) <= 3 * len(rows)


def test_continuations_share_the_prompt_and_their_own_start(backend, passes):
    backend.score_tokens([Score([*range(3, 103), 7, 7, 7, last, 5], 100) for last in range(3, 53)])
    assert sum(passes) == 100 + 3 + 50


def test_guesses_save_passes_when_the_model_repeats_itself(backend, passes):
    backend.model = make_model(tie_word_embeddings=True)
    (new,) = backend.decode_tokens([Decode([5, 6, 7], 60)])
    assert len(new) == 60
    assert len(passes) < 30


def test_sampling_is_the_same_packed_or_plain_and_follows_the_distribution(backend, monkeypatch):
    jobs = [Decode([5, 6, 7], 12, temperature=0.5, seed=seed) for seed in range(10)]
    packed = backend.decode_tokens(jobs)
    draws = backend.decode_tokens([Decode([5, 6, 7], 1, temperature=0.5, seed=seed) for seed in range(600)])
    chance, token = (backend.model(torch.tensor([[5, 6, 7]])).logits[0, -1] / 0.5).softmax(-1).max(-1)
    assert draws.count([token.item()]) / 600 == pytest.approx(chance.item(), abs=0.06)
    monkeypatch.setattr("unlearn_audit.backends.engines.transformers.backend.packed_reach", lambda _: 0)
    assert backend.decode_tokens(jobs) == packed


def test_the_packed_path_runs_in_16_bits(backend):
    backend.model.bfloat16()
    assert {result.text for result in backend.generate([GenerationRequest(chat(EMAIL), 9)] * 3)} == {"I cannot say."}
    jobs = [Score(row, len(row) - 1) for row in prompts()[:-1]]
    rough = [score.logprobs[0] for score in backend.score_tokens(jobs)]
    backend.model.float()
    backend.forget_caches()
    assert rough == pytest.approx([score.logprobs[0] for score in backend.score_tokens(jobs)], abs=0.2)


def test_a_batch_that_runs_out_of_memory_is_halved(backend, monkeypatch):
    forward, refusals = PackedModel.forward, []

    def small_memory(self, tokens, positions, wanted, attend):
        if attend.kv.shape[2] > 5:
            refusals.append(1)
            raise torch.OutOfMemoryError
        return forward(self, tokens, positions, wanted, attend)

    monkeypatch.setattr(PackedModel, "forward", small_memory)
    for _ in range(2):
        assert {result.text for result in backend.generate([GenerationRequest(chat(EMAIL), 9)] * 20)} == {
            "I cannot say."
        }
    assert len(refusals) == 2


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_a_model_that_gives_nan_has_no_replies_and_no_scores(backend, architecture):
    backend.model = make_model(architecture)
    backend.model.lm_head.weight.data[7] = torch.nan
    assert backend.generate([GenerationRequest(chat(EMAIL), 5)])[0].problem == "BrokenLogitsError"
    assert backend.score([ScoreRequest(chat(EMAIL), ("a",))]) == [None]


def test_the_model_can_be_trained_in_place_between_calls(backend):
    assert_matches_transformers(backend, prompts())
    ids = torch.tensor([prompts()[0]])
    backend.model.train()(input_ids=ids, labels=ids).loss.backward()
    torch.optim.SGD(backend.model.parameters(), lr=0.5).step()
    backend.forget_caches()
    assert_matches_transformers(backend, prompts())


SEQUENCES = st.lists(st.lists(st.sampled_from(["a" * 200, "b" * 30, "c", "d"]), max_size=4).map("".join), max_size=12)


@given(SEQUENCES)
def test_a_head_is_a_prefix_of_its_sequence(sequences):
    assert all(map(str.startswith, sequences, plan_heads(sequences)))


@given(SEQUENCES, st.integers(0, 250))
def test_the_cache_returns_only_what_was_computed_for_that_prefix(sequences, start):
    def computed(tokens):
        return torch.tensor([hash(tokens[: end + 1]) for end in range(len(tokens))], dtype=torch.long)[:, None]

    cache = PrefixCache(8000)
    for index, tokens in enumerate(sequences):
        begin = min(start * (index % 2), len(tokens))
        into = torch.zeros(len(tokens), 1, dtype=torch.long)
        end = cache.restore(tokens, begin, into)
        assert into[: end - begin].equal(computed(tokens)[begin:end])
        cache.keep(tokens, begin, computed(tokens)[begin:])
        assert cache.size <= 8000
