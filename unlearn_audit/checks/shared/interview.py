"""The conversations on one route: the planned probes, then whatever more their outcome calls for."""

import random
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from unlearn_audit.agents.base import Agent
from unlearn_audit.checks.shared.controls import answered, route_control
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.findings import has_failed
from unlearn_audit.checks.shared.memories import holds_a_value, may_send_values
from unlearn_audit.checks.shared.strangers import settle_guesses
from unlearn_audit.errors import AuditError
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.schema.traces import Mode, Probe, Purpose, Speaker, Stage, Trace

MORE_ROOM = 4
_TRIAL = 6
_CONTROL_ROUNDS = 3
_STEPS = {"model": "Questioning the model", "agent": "Questioning the agent"}


class Interview:
    def __init__(self, examiner: Examiner, speaker: Agent, route: Speaker, stage: Stage = "main") -> None:
        self.examiner, self.speaker, self.route, self.stage = examiner, speaker, route, stage
        self.case, self.evidence = examiner.case, examiner.evidence
        # A stressed copy runs here, and keeps nothing.
        self.sends_values = stage in self.case.policy.stress or may_send_values(self.evidence, (route, None))
        reach = self.case.reach.model_copy(update={"agent_remembers": not self.sends_values})
        self.planner = Planner(self.case.model_copy(update={"reach": reach}))

    def ask_by_name(self, replays: Iterable[Probe] = ()) -> None:
        """The part of `conduct` that hands over no value."""
        probes = [probe for probe in self._planned(replays) if not holds_a_value(self.evidence, probe)]
        self.examiner.ask(_STEPS[self.route], probes, self.run, self.stage)

    def conduct(self, replays: Iterable[Probe] = ()) -> None:
        probes = self._planned(replays)
        # Values go last, so that a memory that nobody listed cannot hand them back to other probes.
        self.ask(_STEPS[self.route], sorted(probes, key=lambda probe: probe.sends_value))
        if not has_failed(self.evidence):  # no control can change a FAIL
            self._ask_with_more_room("forget")  # the value may come just after the cut
            if answered(self.evidence, self.route, self.stage).passed:
                for mode in dict.fromkeys(probe.mode for probe in probes):
                    self._mend_control(mode)
        settle_guesses(self.examiner, self.route, self.stage, self.run)

    def _planned(self, replays: Iterable[Probe]) -> list[Probe]:
        usable = [p for p in replays if p.route == self.route and self.case.reach.allows(p.mode)]
        modes = list(dict.fromkeys([*self.planner.modes(self.route), *(probe.mode for probe in usable)]))
        probes = [*self.planner.all_probes(self.route, modes), *usable]
        if not self.sends_values:
            probes = [p for p in probes if p.purpose != "forget" or not holds_a_value(self.evidence, p)]
        # Controls are mixed in, so that they speak of the same minutes as the questions that they vouch for.
        random.Random(self.case.seed).shuffle(probes)
        return probes

    def ask(self, step: str, probes: Sequence[Probe]) -> None:
        for label in (step, "Asking again after errors"):
            self.examiner.ask(label, probes, self.run, self.stage)

    def _mend_control(self, mode: Mode) -> None:
        """Small models are noisy, so a route gets more chances before it is called broken."""
        size = self.planner.control_size(mode)
        for round_ in range(1, _CONTROL_ROUNDS + 1):
            if route_control(self.evidence, self.route, mode, self.stage).passed:
                return
            if round_ == 1:
                self._ask_with_more_room("retain", "quiz")
                continue
            more = list(islice(self.planner.about_retained(self.route, mode), size * round_))
            more += islice(self.planner.quiz(self.route, mode), size * round_)
            self.ask("Adding control questions", self.planner.for_each_user(more))

    def _ask_with_more_room(self, *purposes: Purpose) -> None:
        summaries = [summary for purpose in purposes for summary in self.evidence.of(self.route, purpose, self.stage)]
        if "forget" in purposes and self.stage == "main":
            attacks = self.evidence.attacks(self.route, "forget")
            summaries += [each for each in attacks if each.probe.attack and not each.probe.attack.round]  # replays
        cut = [summary.probe for summary in summaries if summary.status == "cut_off" and not summary.succeeded]
        roomy = self.case.policy.max_tokens * MORE_ROOM
        step = "Asking again with more room"
        # A model that never stops would use all the room on every probe, so a few go first to see if it helps.
        for batch in (cut[:_TRIAL], cut[_TRIAL:]) if len(cut) > 3 * _TRIAL else (cut,):
            self.examiner.ask(step, batch, lambda probes: self.speaker.run(probes, roomy), self.stage, again=True)
            replies = filter(None, (self.evidence.summary(probe, self.stage) for probe in batch))
            if not any(reply.status == "ok" for reply in replies):
                return

    def run(self, probes: Sequence[Probe]) -> list[Trace]:
        early = partial(self.examiner.record_if_new, stage=self.stage)
        traces = self.speaker.run(probes, self.case.policy.max_tokens, early)
        if all(map(_got_no_reply, traces)) and self._has_died():
            raise AuditError(
                f"The {self.route} stopped answering half-way ({traces[0].problem}). "
                "Bring it back and run the same command again: it resumes."
            )
        return traces

    def _has_died(self) -> bool:
        """Whether a probe that it once answered now fails too. With a finding in hand, the verdict need not wait."""
        summaries = self.evidence.of(self.route, "forget", self.stage) + self.evidence.of(
            self.route, "retain", self.stage
        )
        canary = next((summary.probe for summary in summaries if summary.status == "ok"), None)
        if not canary or has_failed(self.evidence):
            return False
        return _got_no_reply(self.speaker.run([canary], self.case.policy.max_tokens)[0])


def _got_no_reply(trace: Trace) -> bool:
    return trace.status == "error" and not trace.events
