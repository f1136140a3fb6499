"""Models that must share a GPU. `nvidia-smi` is a script here, and large checkpoints have only their headers."""

import json
import os
from unittest.mock import patch

import pytest

import unlearn_audit
from tests.cli.running import run
from tests.scenarios.scripted import ScriptedModel
from unlearn_audit import backends
from unlearn_audit.backends import devices
from unlearn_audit.backends.memory import plan_memory
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec

CONFIG = {"num_hidden_layers": 32, "hidden_size": 4096, "num_attention_heads": 32, "num_key_value_heads": 8}
CARD = 81559 << 20


@pytest.fixture
def cards(tmp_path, monkeypatch):
    def install(*free, total=CARD >> 20):
        rows = "".join(f"{n}, GPU-{n}abc, {total}, {mebibytes}\\n" for n, mebibytes in enumerate(free))
        tool = tmp_path / "bin" / "nvidia-smi"
        tool.parent.mkdir(exist_ok=True)
        tool.write_text(f'#!/bin/sh\n[ "$1" = -L ] && echo "GPU 0: H100" || printf "{rows}"\n')
        tool.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


def outline(folder, billions, **keys):
    count = int(billions * 1e9)
    tensor = {"dtype": "BF16", "shape": [count], "data_offsets": [0, 2 * count]}
    header = json.dumps({folder.name: tensor}).encode()
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return {"checkpoint": str(folder), "backend": "vllm"} | keys


@pytest.mark.parametrize(
    ("sizes", "keys", "count", "fit", "in_turns"),
    [
        ({"model": 8, "reviewer": 8, "reference": 8}, {}, 1, "fits", False),
        ({"model": 24, "reference": 24}, {}, 1, "fits", True),
        ({"model": 24, "reviewer": 24}, {}, 1, "too large", False),
        ({"model": 36}, {}, 1, "tight", False),
        ({"model": 70}, {}, 4, "too large", False),
        ({"model": 70}, {"engine": {"tensor_parallel_size": 4}}, 4, "fits", False),
        ({"model": 50}, {"engine": {"quantization": "fp8"}}, 1, "fits", False),
        ({"model": 8, "reference": 8}, {"engine": {"gpu_memory_utilization": 0.9}}, 1, "fits", True),
        ({"model": 70}, {"backend": "transformers"}, 1, "offloaded", False),
        ({"model": 70}, {"backend": "transformers"}, 4, "fits", False),
    ],
)
def test_whether_a_job_fits(tmp_path, cards, sizes, keys, count, fit, in_turns):
    cards(*[81000] * count)
    made = plan_memory({role: ModelSpec(**outline(tmp_path / role, size, **keys)) for role, size in sizes.items()})
    assert (made.fit, made.in_turns, made.place) == (fit, in_turns, "GPU memory")


def test_only_the_cards_that_cuda_sees_count(cards, monkeypatch):
    cards(1, 2, 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,GPU-0a,7,1")
    assert [card.free >> 20 for card in devices.gpus()] == [3, 1]
    cards("[N/A]", total="[Insufficient Permissions]")
    assert plan_memory({"model": ModelSpec(checkpoint="/nowhere")}).fit == "unknown"


class Card:
    """Starts engines as vLLM does: each claims its share of the whole card, and raises if that is not free."""

    def __init__(self, world, sizes):
        self.world, self.sizes, self.held, self.starts = world, sizes, {}, []

    def open(self, spec):
        name, share = spec.checkpoint.rpartition("/")[2], spec.engine.get("gpu_memory_utilization", 0.92)
        assert name not in self.held
        assert 2e9 * self.sizes[name] < share * CARD < (1 - sum(self.held.values())) * CARD
        model, self.held[name] = self.world.models[name], share
        model.close = lambda: self.held.pop(name)
        self.starts.append(name)
        return model


@pytest.fixture
def on_one_card(world, cards, monkeypatch, blank_pdf):
    def arrange(**sizes):
        cards(81000)
        world.models = {name: ScriptedModel() for name in sizes}
        world.policy = {"extends": "quick", "max_decoys": 19}
        specs = {name: {"checkpoint": f"./{name}", "backend": "vllm"} for name in sizes}
        world.agent["guard"] = {"name": "alu", "model": specs.pop("reviewer")}
        world.request |= specs
        request = world.save()
        for name, size in sizes.items():
            outline(world.folder / name, size)
        card = Card(world, sizes)
        monkeypatch.setattr(backends, "open_backend", card.open)
        return request, card

    return arrange


@pytest.mark.parametrize("size", [8, 24])
def test_a_reference_and_a_reviewer_start_beside_an_engine_before_the_first_probe(world, on_one_card, size):
    request, card = on_one_card(model=size, reviewer=1, reference=size)
    assert ("in turns" in run("plan", request)) == (size == 24)
    world.models["reference"].swaps = lambda prompt: ("no_template",)
    with patch.object(world.models["reference"], "score", wraps=world.models["reference"].score) as score:
        result = unlearn_audit.certify(request, world.out)
    assert score.called
    assert card.starts[:3] == ["reference", "model", "reviewer"]
    assert (len(card.starts) > 3) == (size == 24)
    assert not card.held
    assert result.audited.swaps == ("reference_no_template",)


def test_a_job_that_cannot_fit_is_refused_before_anything_is_loaded(world, on_one_card):
    request, card = on_one_card(model=24, reviewer=24)
    assert "That does not fit." in " ".join(run("plan", request).split())
    with pytest.raises(InputError, match="too little memory"):
        unlearn_audit.certify(request, world.out)
    assert card.starts == []


def test_a_guard_that_holds_the_model_s_layers_keeps_it_loaded(world, on_one_card):
    request, _ = on_one_card(model=24, reviewer=1, reference=24)
    world.write("agent.yaml", "system_prompt: Be brief.\nguard: input-distortion\n")
    made = json.loads(run("plan", request, "--json"))["memory"]["audit"]
    assert (made["in_turns"], made["fit"]) == (False, "too large")
