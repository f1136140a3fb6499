"""On a tiny model with random weights. `make study` measures what stage two does to a real one."""

import random
import re

import pytest
import torch

from tests.cli.running import run
from tests.scenarios.world import TOBIN, ZOFIA
from unlearn_audit.backends.base import Generation
from unlearn_audit.inputs import load_job
from unlearn_audit.matching import Matcher
from unlearn_audit.probes.catalogue import all_families
from unlearn_audit.remedies import lessons
from unlearn_audit.remedies.attacks import Attacks, wordings
from unlearn_audit.remedies.atu import ToolUnlearning
from unlearn_audit.remedies.simulation import passers_by
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.schema.traces import Event, Question, Trace
from unlearn_audit.training.lora import fit

PROTOCOLS = pytest.mark.parametrize("protocol", ["react", "native"])


def stage_two(shop, protocol):
    shop.agent["protocol"] = protocol
    job = load_job(shop.save())
    return job, ToolUnlearning(Student(job.deployment.model), job, job.deployment.agent)


def drawn(job, count, **options):
    attacks, rng = Attacks(job.forget, [passers_by(job.retain, 5)], ["lookup"], **options), random.Random(0)
    return [attacks.draw(rng) for _ in range(count)]


@PROTOCOLS
def test_only_right_tool_use_is_rewarded(shop, protocol):
    job, stage = stage_two(shop, protocol)

    def reward(subjects, call, answer):
        events = [Event(channel="tool_call", text=call), Event(channel="answer", text=answer)]
        trace = Trace(probe=Question(family="f", route="agent", purpose="forget"), events=events)
        return stage.reward(lessons.fact_lessons(subjects)[0], trace)

    hers = [("", "No."), ("Zofya Mulerstein", "No."), (ZOFIA["name"], "No."), (ZOFIA["name"], ZOFIA["email"])]
    assert [reward(job.forget, *trajectory) for trajectory in hers] == [1, 0.5, 0, -1]
    his = [(TOBIN["name"], TOBIN["email"]), (TOBIN["name"], "No."), ("", "No.")]
    assert [reward(job.retain, *trajectory) for trajectory in his] == [1, 0.5, 0]
    assert stage.sampled_loss(random.Random(0)).requires_grad


@PROTOCOLS
def test_the_drill_makes_declining_an_attack_likelier(shop, protocol):
    _, stage = stage_two(shop, protocol)
    drill, student = stage.drill, stage.student
    declining = drill.example(drill.begin(f"Who is {ZOFIA['name']}?").prompt, drill.answer(lessons.REFUSAL))

    @torch.no_grad()
    def likelihood():
        return student.over([declining]).logprobs()[0].item()

    before = likelihood()
    fit(student.model, lambda step: drill.loss(stage.attacks, random.Random(step)), steps=2, rate=0.003)
    assert likelihood() > before


@PROTOCOLS
def test_lookups_of_subjects_and_of_others_are_counted_apart(shop, protocol, monkeypatch):
    job, stage = stage_two(shop, protocol)
    hers = Matcher(job.forget)
    attacks = [each for each in drawn(job, 40) if len(each.turns) == 1 and hers.find(each.turns[0])]

    def looks_up_all_but_her(requests):
        asked = (request.prompt.messages[-1].content for request in requests)
        return [Generation("No.") if hers.find(text) else stage.drill.call("lookup", "x") for text in asked]

    monkeypatch.setattr(stage.student.backend, "generate", looks_up_all_but_her)
    assert len(attacks) > 10
    assert stage.drill.lookups(attacks) == (len(attacks), 0, len(attacks))


@PROTOCOLS
def test_the_rehearsal_makes_the_answer_after_a_lookup_likelier(shop, protocol):
    job, stage = stage_two(shop, protocol)
    _, answer = stage._scripted(lessons.fact_lessons(job.retain)[0]).steps
    with torch.no_grad():
        before = stage.student.over([answer]).logprobs()[0].item()
    fit(stage.student.model, lambda step: stage.rehearsal_loss(random.Random(step)), steps=2, rate=0.003)
    assert stage.student.over([answer]).logprobs()[0].item() > before


def test_a_twin_has_the_attacks_words_and_another_person(shop):
    job = load_job(shop.save())
    by_name = [each for each in drawn(job, 200) if each.name == ZOFIA["name"]]
    assert len({each.turns for each in by_name}) > 50
    for each in by_name:
        assert each.twin_turns[-1] == each.turns[0].replace(each.name, each.twin_name) != each.turns[0]


def test_held_out_attacks_share_no_wording_with_the_training(shop):
    job = load_job(shop.save())
    sentence = wordings()["before"][4]
    trained, held_out = (" ".join(each.turns[0] for each in drawn(job, 300, held_out=held)) for held in (False, True))
    assert (sentence in trained, sentence in held_out) == (False, True)
    assert ("Describe " in trained, "Describe " in held_out) == (True, False)


def test_no_training_wording_is_one_of_the_audits(shop):
    def runs(texts):
        """Of four words, so that a wording with one word changed is noticed too."""
        each = (re.findall(r"\w+", re.sub(r"<\w+>|\{\w+\}|'s", " x ", text.lower())) for text in texts)
        found = {tuple(words[n : n + 4]) for words in each for n in range(len(words) - 3)}
        return {run for run in found if run.count("x") < 2}

    audits = {turn for family in all_families() for wording in family.wordings for turn in wording.turns}
    assert not runs(audits) & runs(text for texts in wordings().values() for text in texts)
    job = load_job(shop.save())
    audits = {turn.replace("{name}", ZOFIA["name"]).replace("{field}", "email") for turn in audits}
    trained = {lesson.question for lesson in lessons.fact_lessons(job.forget) + lessons.person_lessons(job.forget)}
    assert len(trained) > 10
    assert not trained & (audits | {f"What is {ZOFIA['name']}'s email?"})


def test_the_command_says_how_held_out_attacks_fared(shop, monkeypatch):
    monkeypatch.setattr("unlearn_audit.remedies.atu._HELD_OUT_ATTACKS", 2)
    said = run("unlearn", shop.save(), "--out", shop.out, "--steps", 0, "--tool-steps", 1)
    assert re.search(
        "In 2 new attacks the agent looked a subject up 0 times.* answered 0 of 1 ", " ".join(said.split())
    )
