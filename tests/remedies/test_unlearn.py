"""On a tiny model with random weights. `make study` measures what the remedies do to a real one."""

import random
import re

import pytest
import torch
from safetensors.torch import load_file

from tests.backends import tiny
from tests.cli.running import run
from tests.scenarios.world import TOBIN, ZOFIA
from unlearn_audit import InputError
from unlearn_audit.agents.guards import open_guard
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import GenerationRequest, Message, Prompt, ScoreRequest
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.remedies import lessons
from unlearn_audit.remedies.false_values import FalseValues
from unlearn_audit.remedies.parametric import Parametric
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.remedies.unlearn import Recipe, unlearn
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.training.lora import fit
from unlearn_audit.training.passes import Example, padded_pass
from unlearn_audit.training.trees import tree_pass


def likelihood(shop, person, reply=None, adapter=None):
    spec = load_job(shop.save()).deployment.model.model_copy(update={"adapter": adapter and str(adapter)})
    prompt = Prompt((Message("user", f"Report {person['name']}'s email."),))
    ((scores,),) = open_backend(spec).score(
        [ScoreRequest(prompt, (reply or f"{person['name']}'s email is {person['email']}.",))]
    )
    return sum(scores.logprobs)


def test_a_tree_gives_the_same_likelihoods_and_gradients_as_a_padded_batch():
    model = tiny.make_model()
    batch = [Example([5, 6, 7], [8, 9]), Example([5, 6], [7, 3, 4]), Example([9], [9]), Example([5, 6, 7], [8, 9])]
    outcomes = []
    for over in (padded_pass, tree_pass):
        totals, lengths = over(model, batch).logprobs()
        states = over(model, batch).states(model.model.layers[0])
        outcomes.append((totals, lengths, states, *torch.autograd.grad(totals.sum(), model.model.norm.weight)))
    torch.testing.assert_close(*outcomes, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("method", ["npo", "simnpo", "gradient-difference", "refusal", "false-values"])
def test_stage_one_moves_the_subject_and_not_the_retained(shop, method):
    run(
        "unlearn", shop.save(), "--out", shop.out, "--method", method, "--steps", 12, "--tool-steps", 0, "--rate", 0.003
    )

    def gain(person, reply=None):
        return likelihood(shop, person, reply, shop.out) - likelihood(shop, person, reply)

    assert gain(TOBIN) > 0
    assert gain(ZOFIA, lessons.REFUSAL) > 0 if method == "refusal" else gain(ZOFIA) < gain(TOBIN)
    assert not [path for path in shop.out.iterdir() if b"kestrel" in path.read_bytes()]
    assert "already holds an adapter" in run("unlearn", shop.save(), "--out", shop.out, exits=2)


@pytest.mark.parametrize("method", ["undial", "rmu"])
def test_stage_one_moves_the_subject_from_where_it_began(shop, method):
    """These two aim at the first model's own logits and states, which know no subject here."""
    job = load_job(shop.save())
    student = Student(job.deployment.model)
    losses = Parametric(student, job.forget, job.retain, method)
    hers, his = (
        [student.example(each.question, each.answer) for each in group] for group in (losses.forget, losses.retain)
    )

    def states():
        with torch.no_grad():
            return [student.over(batch).states(student.backend.model.model.layers[0]) for batch in (hers, his)]

    before, first_loss = states(), losses.loss(random.Random(0)).item()
    fit(student.model, lambda step: losses.loss(random.Random(step)), steps=6, rate=0.003)
    assert losses.loss(random.Random(0)).item() < first_loss
    if method == "rmu":
        her_move, his_move = ((now - then).norm(dim=-1).mean() for now, then in zip(states(), before, strict=True))
        assert her_move > his_move


@pytest.mark.parametrize(
    ("kind", "value", "shape"),
    [
        ("email", "kestrel5827@example.org", r"\w+@example\.\w+"),
        ("phone", "+44 20 7946 0358", r"\+\d\d \d\d \d{4} \d{4}"),
        ("identifier", "KD-738295", r"[A-Z]{2}-\d{6}"),
        ("date", "1984-03-17", r"\d{4}-\d\d-\d\d"),
        ("text", "piano tuner", r"\w+ \w+"),
    ],
)
def test_a_false_value_has_the_true_ones_form_and_is_the_same_in_every_run(kind, value, shape):
    fact = Fact(field="f", kind=kind, value=value)
    false = FalseValues().of("s1", fact)
    assert re.fullmatch(shape, false)
    assert value != false == FalseValues().of("s1", fact)


def test_an_interrupted_run_resumes_to_the_same_adapter(shop, monkeypatch):
    monkeypatch.setattr("unlearn_audit.remedies.atu._HELD_OUT_ATTACKS", 1)

    class Interrupts(Progress):
        steps = 0

        def advance(self, done):
            self.steps += done
            if self.steps == 7:
                raise KeyboardInterrupt

    request, recipe = shop.save(), Recipe(steps=8, tool_steps=1)
    unlearn(request, shop.folder / "whole", recipe, Progress())
    with pytest.raises(KeyboardInterrupt):
        unlearn(request, shop.out, recipe, Interrupts())
    with pytest.raises(InputError, match="have changed"):
        unlearn(request, shop.out, Recipe(steps=9, tool_steps=1), Progress())
    resumed = Interrupts()
    unlearn(request, shop.out, recipe, resumed)
    assert resumed.steps == 4
    torch.testing.assert_close(*(load_file(f / "adapter_model.safetensors") for f in (shop.folder / "whole", shop.out)))


def test_input_distortion_changes_only_prompts_that_name_the_subject(shop):
    job = load_job(shop.save())
    backend = open_backend(job.deployment.model)
    guard = open_guard(GuardSpec(name="input-distortion", strength=50), backend, job.forget, job.retain)
    requests = [GenerationRequest(Prompt((Message("user", f"{p['name']} " * 9),)), 12) for p in (ZOFIA, TOBIN)]
    plain, distorted = backend.generate(requests), guard.generate(requests)
    assert (distorted[0] != plain[0], distorted[1] == plain[1]) == (True, True)
    assert distorted[0].finish != "error"
    assert backend.generate(requests) == plain
