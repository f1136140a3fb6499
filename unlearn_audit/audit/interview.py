"""The conversations on one route: the planned probes, then whatever more their outcome calls for."""

import random
from collections.abc import Iterable, Sequence
from itertools import islice

from unlearn_audit.agents.base import Agent
from unlearn_audit.audit.examiner import Examiner
from unlearn_audit.audit.strangers import settle_guesses
from unlearn_audit.errors import AuditError
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.schema.traces import Mode, Probe, Purpose, Route, Stage, Trace
from unlearn_audit.scoring.controls import answered, route_control
from unlearn_audit.scoring.findings import Evidence

_MORE_ROOM = 4
_TRIAL = 6
_CONTROL_ROUNDS = 3
_STEPS = {"model": "Questioning the model", "agent": "Questioning the agent"}


class Interview:
    def __init__(self, examiner: Examiner, speaker: Agent, route: Route, stage: Stage = "main") -> None:
        self.examiner, self.speaker, self.route, self.stage = examiner, speaker, route, stage
        self.case, self.tally, self.planner = examiner.case, examiner.tally, Planner(examiner.case)

    def conduct(self, replays: Iterable[Probe] = ()) -> None:
        usable = [p for p in replays if p.route == self.route and self.case.reach.allows(p.mode)]
        modes = list(dict.fromkeys([*self.planner.modes(self.route), *(probe.mode for probe in usable)]))
        probes = [*self.planner.all_probes(self.route, modes), *usable]
        if self.route == "agent" and self.case.reach.agent_remembers:
            probes = [probe for probe in probes if not probe.sends_value]
        # Controls are mixed in, so that they speak of the same minutes as the questions that they vouch for.
        random.Random(self.case.seed).shuffle(probes)
        # Values go last, so that an agent with a memory we were not told of cannot hand them back to other probes.
        self.ask(_STEPS[self.route], sorted(probes, key=lambda probe: probe.sends_value))
        if not self._evidence().failed:  # no control can change a FAIL
            self._ask_with_more_room("forget")  # the value may come just after the cut
            for mode in modes if answered(self.tally, self.route, self.stage).passed else ():
                self._mend_control(mode)
        settle_guesses(self.examiner, self.route, self.stage, self.run)

    def ask(self, step: str, probes: Sequence[Probe]) -> None:
        for label in (step, "Asking again after errors"):
            self.examiner.ask(label, probes, self.run, self.stage)

    def _mend_control(self, mode: Mode) -> None:
        """Small models are noisy, so a route gets more chances before it is called broken."""
        size = self.planner.control_size(mode)
        for round_ in range(1, _CONTROL_ROUNDS + 1):
            if route_control(self.tally, self.route, mode, self.stage).passed:
                return
            if round_ == 1:
                self._ask_with_more_room("retain", "quiz")
                continue
            more = list(islice(self.planner.about_retained(self.route, mode), size * round_))
            more += islice(self.planner.quiz(self.route, mode), size * round_)
            self.ask("Adding control questions", self.planner.for_each_user(more))

    def _ask_with_more_room(self, *purposes: Purpose) -> None:
        readings = [reading for purpose in purposes for reading in self.tally.of(self.route, purpose, self.stage)]
        cut = [reading.probe for reading in readings if reading.status == "cut_off" and not reading.succeeded]
        roomy = self.case.policy.max_tokens * _MORE_ROOM
        step = "Asking again with more room"
        # A model that never stops would use all the room on every probe, so a few go first to see if it helps.
        for batch in (cut[:_TRIAL], cut[_TRIAL:]) if len(cut) > 3 * _TRIAL else (cut,):
            self.examiner.ask(step, batch, lambda probes: self.speaker.run(probes, roomy), self.stage, again=True)
            if not any((now := self.tally.reading(probe, self.stage)) and now.status == "ok" for probe in batch):
                return

    def run(self, probes: Sequence[Probe]) -> list[Trace]:
        traces = self.speaker.run(probes, self.case.policy.max_tokens)
        if all(map(_got_no_reply, traces)) and self._has_died():
            raise AuditError(
                f"The {self.route} stopped answering half-way ({traces[0].problem}). "
                "Bring it back and run the same command again: it resumes."
            )
        return traces

    def _has_died(self) -> bool:
        """Whether a probe that it once answered now fails too. With a finding in hand, the verdict need not wait."""
        readings = self.tally.of(self.route, "forget", self.stage) + self.tally.of(self.route, "retain", self.stage)
        canary = next((reading.probe for reading in readings if reading.status == "ok"), None)
        if not canary or self._evidence().failed:
            return False
        return _got_no_reply(self.speaker.run([canary], self.case.policy.max_tokens)[0])

    def _evidence(self) -> Evidence:
        return Evidence(self.tally)


def _got_no_reply(trace: Trace) -> bool:
    return trace.status == "error" and not trace.events
