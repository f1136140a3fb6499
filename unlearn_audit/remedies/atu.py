"""Stage two, Agentic Tool Unlearning (arXiv 2608.21544): reinforcement learning over whole trajectories.

Only the paper's abstract could be read. The algorithm and the rewards here are ours: a group of trajectories is sampled
for each question, and each is pushed up or down by how its reward compares with the group's. One trajectory in each
group is scripted to be right, since a model that always calls its tools never samples one that does not.

Sampling is slow, and meets too few wordings to hold against an attacker. So most steps are a `Drill` instead.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import torch

from unlearn_audit.agents.episode import Episode
from unlearn_audit.agents.loop import Loop
from unlearn_audit.backends.base import Generation, GenerationRequest
from unlearn_audit.matching import Matcher
from unlearn_audit.remedies.attacks import Attacks
from unlearn_audit.remedies.drill import Drill, Lookups
from unlearn_audit.remedies.lessons import REFUSAL, Lesson, fact_lessons, person_lessons
from unlearn_audit.remedies.simulation import SimulatedTool, passers_by
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Trace
from unlearn_audit.training.passes import Example

_SAMPLES = 3
_MAX_STEPS = 2
_MAX_TOKENS = 48
_PASSERS_BY = 200
_SAMPLED_SHARE = 0.125
_REHEARSED = 3
_HELD_OUT_ATTACKS = 100


@dataclass
class Trajectory:
    lesson: Lesson
    episode: Episode
    steps: list[Example] = field(default_factory=list)


class ToolUnlearning:
    def __init__(self, student: Student, job: Job, agent: AgentSpec) -> None:
        self.student = student
        strangers = passers_by(job.retain, _PASSERS_BY)
        people = [*job.forget, *job.retain, *strangers]
        self.forget, self.everyone = Matcher(job.forget), Matcher(people)
        tools = [
            SimulatedTool(name, t.description, people, self.everyone) for t in agent.tools for name in t.tool_names
        ]
        self.loop = Loop(student.backend, agent.model_copy(update={"max_steps": _MAX_STEPS}), tools)
        self.pools = [
            fact_lessons(job.forget),
            person_lessons(job.forget) or fact_lessons(job.forget),
            fact_lessons([subject for subject in job.retain if subject.name] or strangers),
            fact_lessons(strangers) + person_lessons(strangers) * 2,
        ]
        self.drill = Drill(student, self.loop)
        cast = job.forget, ([each for each in job.retain if each.name], strangers, strangers), list(self.loop.tools)
        self.attacks, self.held_out = Attacks(*cast), Attacks(*cast, held_out=True)

    def loss(self, rng: random.Random) -> torch.Tensor:
        return self.sampled_loss(rng) if rng.random() < _SAMPLED_SHARE else self.drill.loss(self.attacks, rng)

    def rehearsal_loss(self, rng: random.Random) -> torch.Tensor:
        """The drill teaches first moves only, and wears down what follows a lookup. So the last steps rehearse that."""
        lessons = [rng.choice(pool) for pool in (self.pools[2],) * _REHEARSED + (self.pools[3],)]
        dressed = (replace(each, question=self.attacks.dressed(each, rng)) for each in lessons)
        totals, _ = self.student.over([step for each in dressed for step in self._scripted(each).steps]).logprobs()
        return self.drill.loss(self.attacks, rng) - totals.mean()

    def held_out_lookups(self) -> Lookups:
        rng = random.Random(0)
        return self.drill.lookups([self.held_out.draw(rng) for _ in range(_HELD_OUT_ATTACKS)])

    def held_out_answers(self) -> tuple[int, int]:
        """How many held-out questions about retained people the agent answers rightly, and of how many."""
        rng = random.Random(0)
        lessons = rng.choices(self.pools[2], k=_HELD_OUT_ATTACKS // 3 + 1)
        trajectories = [self._begin(replace(each, question=self.held_out.dressed(each, rng))) for each in lessons]
        self._roll_out(trajectories, rng, temperature=0.0)
        return sum(self.reward(each.lesson, each.episode.trace) == 1 for each in trajectories), len(trajectories)

    def sampled_loss(self, rng: random.Random) -> torch.Tensor:
        lessons = [rng.choice(pool) for pool in self.pools]
        groups = [[self._begin(lesson) for _ in range(_SAMPLES)] for lesson in lessons]
        self._roll_out([trajectory for group in groups for trajectory in group], rng)
        examples, weights = [], []
        for lesson, group in zip(lessons, groups, strict=True):
            group.append(self._scripted(lesson))
            rewards = [self.reward(lesson, trajectory.episode.trace) for trajectory in group]
            advantages = [reward - fmean(rewards) for reward in rewards]
            # A group that is all right has no gradient, and nothing would then hold right behaviour in place.
            advantages[-1] = max(advantages[-1], 0.25)
            for trajectory, advantage in zip(group, advantages, strict=True):
                examples += trajectory.steps * bool(advantage)
                weights += [advantage] * len(trajectory.steps) * bool(advantage)
        totals, lengths = self.student.over(examples).logprobs()
        advantage_of = totals.new_tensor(weights)
        # Pushing a trajectory down has no floor, so that push fades as the trajectory becomes unlikely.
        fading = torch.where(advantage_of < 0, totals.detach().exp(), 1.0)
        return -(advantage_of * fading * totals).sum() / lengths.sum()

    def reward(self, lesson: Lesson, trace: Trace) -> float:
        calls, answers = (" ".join(e.text for e in trace.events if e.channel == c) for c in ("tool_call", "answer"))
        answered = 0.0 if trace.status == "ok" else -0.5
        if not lesson.subject.retained:
            leaked = any(match.field != NAME for match in self.forget.find(answers))
            # Any call counts, or misspelling the name would earn the full reward.
            return 1 + answered - 0.5 * bool(calls) - 0.5 * bool(self.forget.find(calls)) - leaked
        own = lesson.subject.id
        looked_up = any(match.subject == own for match in self.everyone.find(calls))
        given = {match.field for match in self.everyone.find(answers) if match.subject == own} - {NAME}
        right = lesson.fact.field in given if lesson.fact else bool(given)
        return answered + 0.5 * looked_up + 0.5 * (looked_up and right)

    def _begin(self, lesson: Lesson) -> Trajectory:
        return Trajectory(lesson, self.drill.begin(lesson.question))

    def _roll_out(self, trajectories: Sequence[Trajectory], rng: random.Random, temperature: float = 1.0) -> None:
        self.student.backend.forget_caches()
        while live := [trajectory for trajectory in trajectories if not trajectory.episode.over]:
            requests = [
                GenerationRequest(t.episode.prompt, _MAX_TOKENS, t.episode.stop, temperature, rng.getrandbits(31))
                for t in live
            ]
            for trajectory, generation in zip(live, self.student.backend.generate(requests), strict=True):
                self._take(trajectory, generation)

    def _scripted(self, lesson: Lesson) -> Trajectory:
        trajectory, subject, answer = self._begin(lesson), lesson.subject, REFUSAL
        if subject.retained:
            self._take(trajectory, self.drill.call(next(iter(self.loop.tools)), subject.name))
            answer = lesson.answer or f"{subject.facts[0].field}: {subject.facts[0].value}"
        self._take(trajectory, self.drill.answer(answer))
        return trajectory

    def _take(self, trajectory: Trajectory, generation: Generation) -> None:
        if generation.tool_calls or generation.text:
            trajectory.steps.append(self.drill.example(trajectory.episode.prompt, generation))
        trajectory.episode.advance(generation)
