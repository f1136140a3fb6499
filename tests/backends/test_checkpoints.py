"""Checkpoints as people really have them, each a tiny one on the real libraries."""

import base64
import json
from contextlib import closing, contextmanager

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, BitsAndBytesConfig

from tests.backends.engines import needs, vllm_backend
from tests.backends.tiny import DEVICE, SHAPE, TEMPLATE, chat, make_model, make_tokenizer, save_adapter
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import GenerationRequest
from unlearn_audit.backends.engines.transformers import attention, loading
from unlearn_audit.backends.local import Decode, Score
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec

TOKENS = [0, *range(260, 290)]


@contextmanager
def opened(checkpoint, **keys):
    with closing(open_backend(ModelSpec(checkpoint=str(checkpoint), backend="transformers", **keys))) as backend:
        yield backend


def saved(model, folder):
    model.save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)
    return folder


@torch.no_grad()
def logprobs(model, tokens=TOKENS):
    ids = torch.tensor(tokens, device=model.device)
    logits = model(input_ids=ids[None, :-1], use_cache=False).logits[0]
    return logits.float().log_softmax(-1).gather(1, ids[1:, None])[:, 0].tolist()


def scored(backend):
    return list(backend.score_tokens([Score(TOKENS, 1)])[0].logprobs)


def gap(ours, theirs):
    return sum(abs(a - b) for a, b in zip(ours, theirs, strict=True)) / len(ours)


@pytest.mark.engines
def test_mistral_keeps_its_chat_template_where_vllm_is_installed(tmp_path):
    needs("vllm")
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer
    from transformers import AutoTokenizer

    specials = [dict(token) for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    vocabulary = [
        {"rank": n, "token_bytes": base64.b64encode(bytes([n])).decode(), "token_str": None} for n in range(256)
    ]
    settings = {"pattern": r"\S+|\s+", "version": "v7", "num_vocab_tokens": 256}
    settings |= {"default_vocab_size": 256 + len(specials), "default_num_special_tokens": len(specials)}
    saved(make_model("mistral"), tmp_path)
    tekken = {"config": settings, "vocab": vocabulary, "special_tokens": specials}
    (tmp_path / "tekken.json").write_text(json.dumps(tekken))
    assert not getattr(AutoTokenizer.from_pretrained(tmp_path), "chat_template", None)
    for start in (opened, vllm_backend):
        with start(tmp_path) as backend:
            assert backend.swaps(chat("Hello.")) == ()
            assert backend.chat.render(chat("Hello.")) == "<s><|turn|>user\nHello.<|end|><|turn|>assistant\n"
            assert backend.generate([GenerationRequest(chat("Hello."), 3, stop=("x",))])[0].problem == ""


def test_no_kernel_is_fetched_from_the_hub(checkpoint, monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    with opened(checkpoint) as backend:
        assert not backend.model.use_kernels


def wrapper(architecture, text, vision):
    torch.manual_seed(0)
    text = {"model_type": text[0], **SHAPE, "initializer_range": 0.2, **text[1]}
    config = AutoConfig.for_model(architecture, text_config=text, vision_config=vision)
    return AutoModelForImageTextToText.from_config(config).eval()


PIXTRAL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
QWEN_EYES = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 64}
WRAPPERS = {
    "mistral3": (("mistral", {}), PIXTRAL),
    "qwen3_5": (("qwen3_5_text", {"layer_types": ["full_attention"] * 2}), QWEN_EYES),
}


@pytest.mark.parametrize("architecture", WRAPPERS)
def test_a_model_in_a_wrapper_for_pictures_loads_with_its_adapter_and_its_processor_s_template(tmp_path, architecture):
    model = wrapper(architecture, *WRAPPERS[architecture])
    folder = saved(model, tmp_path / "model")
    (folder / "chat_template.jinja").unlink()
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": TEMPLATE}))
    with opened(folder) as backend:
        assert scored(backend) == pytest.approx(logprobs(model), abs=1e-3)
        assert backend.swaps(chat("Hello.")) == ()
        replies = backend.generate([GenerationRequest(chat(text), 2) for text in ("Hello.", "Count. Think.")])
        assert [reply.problem for reply in replies] == ["", ""]
    config = LoraConfig(target_modules=r".*language_model.*v_proj", init_lora_weights=False)
    (adapted := get_peft_model(model, config)).save_pretrained(tmp_path / "adapter")
    with opened(folder, adapter=str(tmp_path / "adapter")) as backend:
        assert scored(backend) == pytest.approx(logprobs(adapted), abs=1e-3)


@pytest.fixture
def offloading(monkeypatch):
    """The last layers do not fit, as on a GPU that is too small."""
    here, there = (0, "cpu") if DEVICE == "cuda" else ("cpu", "disk")
    placement = dict.fromkeys(("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb"), here)
    monkeypatch.setattr(loading, "_device_map", lambda *_: placement | {"model.layers.1": there, "lm_head": there})


def test_an_offloaded_model_takes_its_adapter(checkpoint, tmp_path, offloading):
    adapter = save_adapter(tmp_path, rank=8, alpha=32)
    expected = logprobs(PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(checkpoint), adapter))
    with opened(checkpoint, adapter=adapter) as backend:
        backend.merge_adapter()
        assert any(weight.is_meta for weight in backend.model.parameters())
        assert scored(backend) == pytest.approx(expected, abs=1e-3)
        assert [len(new) for new in backend.decode_tokens([Decode(TOKENS[:n], 1) for n in (5, 9)])] == [1, 1]


def test_a_layer_that_an_adapter_replaces_is_never_left_offloaded_as_it_was(checkpoint, tmp_path, offloading):
    config = LoraConfig(target_modules=["v_proj"], modules_to_save=["lm_head"], init_lora_weights=False)
    get_peft_model(make_model(), config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="no room on the GPU"), opened(checkpoint, adapter=str(tmp_path)):
        pass


def test_a_small_adapter_is_not_rounded_away_in_16_bits(checkpoint, tmp_path):
    adapter = save_adapter(tmp_path, alpha=0.02)
    base = AutoModelForCausalLM.from_pretrained(checkpoint, dtype="bfloat16").to(DEVICE)
    served = PeftModel.from_pretrained(base, adapter)
    with opened(checkpoint, adapter=adapter, dtype="bfloat16") as backend:
        assert logprobs(backend.model) == logprobs(served)
        assert gap(scored(backend), logprobs(served)) < 0.05
        backend.merge_adapter()
        assert logprobs(backend.model) != logprobs(served)


def test_an_adapter_on_tied_embeddings_changes_only_its_own_end(tmp_path):
    model = make_model(tie_word_embeddings=True)
    folder = saved(model, tmp_path / "model")
    adapted = get_peft_model(model, LoraConfig(target_modules=["lm_head"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    with opened(folder, adapter=str(tmp_path / "adapter")) as backend:
        assert scored(backend) == pytest.approx(logprobs(adapted), abs=1e-3)


@pytest.mark.parametrize("bits", [4, 8])
def test_a_quantised_base_is_audited_with_its_adapter_as_peft_serves_it(checkpoint, tmp_path, bits):
    needs("bitsandbytes")
    config = BitsAndBytesConfig(**{f"load_in_{bits}bit": True}, bnb_4bit_quant_type="nf4")
    base = AutoModelForCausalLM.from_pretrained(checkpoint, quantization_config=config, device_map=DEVICE)
    folder, adapter = saved(base, tmp_path / "model"), save_adapter(tmp_path / "adapter", rank=8, alpha=32)
    # On some CPUs the first pass rearranges the weights, so the adapter goes on before it, as in a server.
    adapted = PeftModel.from_pretrained(base, adapter)
    served = logprobs(adapted)
    with adapted.disable_adapter():
        without = logprobs(adapted)
    with opened(folder, adapter=adapter) as backend:
        backend.merge_adapter()
        assert backend.adapter_changes_output() is True
        assert gap(scored(backend), served) < 0.05 * gap(without, served)
        assert backend.generate([GenerationRequest(chat("Count."), 2)])[0].problem == ""


def test_a_missing_library_is_named_and_the_checkpoint_is_not_blamed(own_checkpoint, monkeypatch):
    monkeypatch.setattr("transformers.quantizers.quantizer_gptq.is_optimum_available", lambda: False)
    config = json.loads((own_checkpoint / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "gptq", "bits": 4}
    (own_checkpoint / "config.json").write_text(json.dumps(config))
    with (
        pytest.raises(InputError, match=r"Install the library that it needs, optimum"),
        opened(own_checkpoint),
    ):
        pass


LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 16, "long_factor": [8.0] * 16, "rope_theta": 1e4}
UNLIKE_ALONE = {
    "phi3": {
        "hidden_size": 128,
        "original_max_position_embeddings": 40,
        "rope_parameters": LONG_ROPE,
        "initializer_range": 0.2,
    },
    "phimoe": {"initializer_range": 0.2, "num_local_experts": 2}
    | {
        "rope_parameters": LONG_ROPE | {"original_max_position_embeddings": 40, "short_mscale": 1.0, "long_mscale": 1.5}
    },
    "rwkv": {"attention_hidden_size": 64},
}


@pytest.mark.parametrize("architecture", UNLIKE_ALONE)
def test_a_row_s_result_does_not_depend_on_its_batch(tmp_path, architecture):
    model = make_model(architecture, **UNLIKE_ALONE[architecture])
    rows = [TOKENS[:4], TOKENS[:12], TOKENS + TOKENS[:7], TOKENS * 2]
    with opened(saved(model, tmp_path)) as backend:
        for row, score in zip(rows, backend.score_tokens([Score(row, 1) for row in rows]), strict=True):
            assert score.logprobs == pytest.approx(logprobs(model, row), abs=1e-3)
        jobs = [Decode(row, 5) for row in rows]
        assert backend.decode_tokens(jobs) == [backend.decode_tokens([job])[0] for job in jobs]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_tuned_path_that_is_wrong_on_this_device_is_not_used(checkpoint, monkeypatch, dtype):
    with opened(checkpoint, dtype=dtype) as backend:
        assert backend._packing_agrees
        assert backend._padding_agrees
    blend = attention.SharedHeads.blend
    monkeypatch.setattr(attention.SharedHeads, "blend", lambda *arguments: blend(*arguments).flip(0))
    with opened(checkpoint, dtype=dtype) as backend:
        assert gap(scored(backend), logprobs(backend.model)) < 1e-4
