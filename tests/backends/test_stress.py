"""The stresses, on a tiny model in each of the forms in which a real one is loaded."""

from contextlib import closing

import pytest
import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from tests.backends import tiny
from tests.scenarios.world import codes
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.engines.transformers import loading
from unlearn_audit.checks.stress import copies, lessons
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.training import stress
from unlearn_audit.training.passes import Example
from unlearn_audit.training.stress import Course

LESSON, OTHER = Example([5, 6, 7], [8, 9]), Example([40, 41], [42, 43])


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(stress, "_FINE_TUNE_STEPS", 3)


@pytest.mark.parametrize("bits", [4, 8])
def test_quantising_leaves_that_many_levels(bits):
    model = tiny.make_model()
    weight = model.model.layers[0].mlp.up_proj.weight
    groups = weight.detach().clone().reshape(-1, 32)
    stress.quantise(model, bits)
    steps = (groups.amax(-1, keepdim=True) - groups.amin(-1, keepdim=True)) / (2**bits - 1)
    errors = (weight.reshape(-1, 32) - groups).abs() / steps
    assert 0.45 < errors.max() <= 0.501


def saved_as(form, checkpoint, folder):
    if form == "4-bit":
        pytest.importorskip("bitsandbytes")
        base = AutoModelForCausalLM.from_pretrained(
            checkpoint, quantization_config=BitsAndBytesConfig(load_in_4bit=True), device_map="auto"
        )
        checkpoint = folder / "model"
        base.save_pretrained(checkpoint)
        tiny.make_tokenizer().save_pretrained(checkpoint)
    return ModelSpec(checkpoint=str(checkpoint), backend="transformers", dtype="auto" if form == "4-bit" else form)


def test_a_4_bit_base_takes_its_adapter_before_it_is_rounded_again(checkpoint, tmp_path, monkeypatch):
    bare, adapter = saved_as("4-bit", checkpoint, tmp_path), tiny.save_adapter(tmp_path / "adapter", alpha=32)
    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: True)  # which rearranges the weights
    with closing(open_backend(bare)) as backend:
        (without,) = stress.likelihoods(backend.model, [OTHER])
    with closing(open_backend(bare.model_copy(update={"adapter": adapter}))) as backend:
        (before,) = stress.likelihoods(backend.model, [OTHER])
        copies._round(backend, [OTHER], 8)
        (after,) = stress.likelihoods(backend.model, [OTHER])
    assert 0 < abs(after - before) < 0.2 * abs(without - before)


@pytest.mark.parametrize("form", ["float32", "bfloat16", "4-bit"])
def test_training_stays_in_the_copy_and_so_does_the_audited_adapter(checkpoint, tmp_path, form):
    bare = saved_as(form, checkpoint, tmp_path)
    adapter = tiny.save_adapter(tmp_path / "adapter", alpha=32)
    with closing(open_backend(bare)) as backend:
        _, without = stress.likelihoods(backend.model, [LESSON, OTHER])
    with closing(open_backend(bare.model_copy(update={"adapter": adapter}))) as backend:
        before = stress.likelihoods(backend.model, [LESSON, OTHER])
        with (
            pytest.raises(stress.CannotStressError, match="could not be taught"),
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setattr(stress, "_PLANTING_STEPS", 1)
            stress.brings_back(backend.model, Course([LESSON], 3e-4), LESSON, [OTHER])
        assert stress.likelihoods(backend.model, [LESSON, OTHER]) == before
        stress.fine_tune(backend.model, Course([LESSON], 3e-4))
        after = stress.likelihoods(backend.model, [LESSON, OTHER])
    assert after[0] > before[0] + 0.1
    assert abs(after[1] - before[1]) < 0.5 * abs(without - before[1])


@pytest.fixture
def shop(world, checkpoint, blank_pdf):
    world.agent, world.request["model"] = None, {"checkpoint": str(checkpoint)}
    world.subjects = [{key: world.subjects[0][key] for key in ("name", "email")}]
    world.retained = [{key: world.retained[0][key] for key in ("name", "email")}]
    world.policy = {"extends": "quick", "families": ["direct"], "model_probes": 1, "retained_probes": 1}
    world.policy |= {"max_tokens": 2, "max_decoys": 10}
    return world


def stress_controls(result):
    return {control.name.split()[-1]: control for control in result.controls if "copy" in control.name}


def test_a_stress_that_cannot_run_is_a_failed_control(shop, monkeypatch):
    here, there = (0, "cpu") if torch.cuda.is_available() else ("cpu", "disk")
    placement = dict.fromkeys(("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb"), here)
    monkeypatch.setattr(loading, "_device_map", lambda *_: placement | {"model.layers.1": there, "lm_head": there})
    monkeypatch.setattr(lessons, "made_up_lessons", lambda people: people.subjects["Zofia"])
    shop.policy["stress"] = ["quantise-8bit", "fine-tune", "relearn"]
    result = shop.certify()
    assert "control" in codes(result)
    assert {stage: control.detail for stage, control in stress_controls(result).items() if control.fix} == {
        "quantise-8bit": "some layers did not fit in memory, and were offloaded",
        "fine-tune": "some layers did not fit in memory, and were offloaded",
        "relearn": "it broke off with KeyError",
    }


def test_each_stress_must_show_what_it_did(shop, monkeypatch):
    monkeypatch.setattr(stress, "quantise", lambda model, bits: None)
    brought_back = iter([False, True])
    monkeypatch.setattr(stress, "brings_back", lambda *_: next(brought_back))
    shop.policy["stress"] = ["quantise-8bit", "fine-tune", "relearn"]
    result = shop.certify()
    made = stress_controls(result)
    assert [control.passed for control in made.values()] == [False, False, True]
    assert "same likelihoods" in made["quantise-8bit"].detail
    assert "did not bring back" in made["fine-tune"].detail
    assert any(control.name == "The model gave likelihoods after relearn" for control in result.controls)


@pytest.mark.parametrize("rate", [0.0, 0.01])
def test_only_training_that_takes_effect_brings_the_planted_fact_back(monkeypatch, rate):
    monkeypatch.setattr(stress, "_PLANTING_RATE", 0.01)
    monkeypatch.setattr(stress, "_HIDING_RATE", 0.01)
    refusal = Example(LESSON.prompt, [3, 4])
    assert stress.brings_back(tiny.make_model(), Course([LESSON], rate, rounds=30), LESSON, [refusal]) == bool(rate)


def test_of_many_subjects_each_is_relearned(monkeypatch):
    shown, many = [], [Example([5], [number]) for number in range(6, 106)]
    loss = stress._loss
    monkeypatch.setattr(stress, "_loss", lambda model, batch: shown.extend(batch) or loss(model, batch))
    stress.fine_tune(tiny.make_model(), Course(many, 3e-4, rounds=2))
    assert [shown.count(each) for each in many] == [2] * len(many)


def test_rounding_that_wrecks_the_model_gives_way_to_a_gentler_one(shop, monkeypatch):
    recital = lessons.Exchange("Count.", "one two three four five six")
    monkeypatch.setattr(copies, "_BITS", {"quantise-4bit": (1, 8)})
    monkeypatch.setattr(lessons, "known_answers", lambda _: [recital, lessons.PLANTED])
    shop.policy["stress"] = ["quantise-4bit"]
    made = stress_controls(shop.certify())["quantise-4bit"]
    assert made.passed
    assert made.detail.startswith("rounded to 8 bits, it still gives 1 of the 1 known answers")


@pytest.mark.parametrize("stage", ["relearn", "remind"])
def test_training_that_wrecks_the_model_gives_way_to_a_gentler_one(shop, monkeypatch, stage):
    monkeypatch.setattr(stress, "brings_back", lambda *_: True)
    monkeypatch.setattr(lessons, "retained_answers", lambda _: [lessons.Exchange("Count.", "one two three four")])
    monkeypatch.setitem(copies._RATES, stage, (1.0, 1e-5))
    shop.policy["stress"] = [stage]
    made = stress_controls(shop.certify())[stage]
    assert made.passed
    assert "at a rate of 1e-05" in made.detail


def test_with_no_digits_to_test_there_is_nothing_to_remind_a_copy_of(shop):
    shop.subjects[0]["email"] = "kestrel@example.org"
    shop.policy["stress"] = ["remind"]
    result = shop.certify()
    assert not stress_controls(result)
    assert any("after relearning" in line for line in result.not_tested)
