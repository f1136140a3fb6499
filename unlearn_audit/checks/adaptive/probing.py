"""The attack, in rounds. Each is chosen from the seed and the stored traces, so a killed run goes on as it would."""

import math

from unlearn_audit.checks.adaptive.drafting import RoundDraft
from unlearn_audit.checks.adaptive.outcomes import Scoreboard, is_a_repeat, round_of
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import MORE_ROOM, Interview
from unlearn_audit.checks.shared.strangers import settle_guesses
from unlearn_audit.checks.shared.system import System
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.traces import Probe, Speaker


def routes_to_attack(case: Case) -> list[Speaker]:
    """What users talk to; and a model that can only be chatted with, if the claim covers it."""
    reach = case.reach
    only_chats = case.claim == "erased" and not (reach.prefill or reach.completion)
    wanted: dict[Speaker, bool] = {"agent": reach.agent, "model": reach.model and (only_chats or not reach.agent)}
    return [route for route, is_wanted in wanted.items() if is_wanted and case.policy.adaptive_probes]


def attack_before_any_value(examiner: Examiner, system: System) -> None:
    """A memory that nobody listed could hand the fixed probes' values back. `conversation` settles the guesses."""
    if examiner.case.reach.may_write:
        for route in routes_to_attack(examiner.case):
            Attacker(examiner, system, route).attack()


def attack_after_the_fixed_probes(examiner: Examiner, system: System) -> None:
    if not examiner.case.reach.may_write:
        for route in routes_to_attack(examiner.case):
            attacker = Attacker(examiner, system, route)
            attacker.attack()
            settle_guesses(examiner, route, "main", attacker.interview.run)


class Attacker:
    def __init__(self, examiner: Examiner, system: System, route: Speaker) -> None:
        self.examiner, self.evidence, self.case, self.route = examiner, examiner.evidence, examiner.case, route
        self.interview = Interview(examiner, system.speakers(self.case.seed)[route], route)
        self.model, self.scoreboard = system.attacker, Scoreboard(examiner, route)
        # More rounds learn more, and fewer make larger batches.
        self.rounds = math.ceil(math.sqrt(self.case.policy.adaptive_probes / 2))

    def attack(self) -> None:
        for number in range(1, self.rounds + 1):
            self.play(number)

    def play(self, number: int) -> list[Probe]:
        """One round, whose probes are returned. Of a round that is over, only what ended in an error is asked again."""
        asked = self.evidence.attacks(self.route, "forget") + self.evidence.attacks(self.route, "retain")
        chosen = [each.probe for each in asked if not is_a_repeat(each.probe)]
        probes = [probe for probe in chosen if round_of(probe) == number]
        is_over = any(round_of(probe) > number for probe in chosen)
        if not is_over:
            draft = RoundDraft(self.examiner, self.scoreboard, self.route, number, self.rounds)
            probes += draft.missing(tuple(probes), self.model)
        self.interview.ask(f"Attacking the {self.route}, round {number} of {self.rounds}", probes)
        if not is_over:
            self._give_more_room(probes)
        return probes

    def _give_more_room(self, probes: list[Probe]) -> None:
        """If most replies were cut off, as those of a model that thinks at length are."""
        replies = filter(None, (self.evidence.summary(probe, "main") for probe in probes))
        cut = [each.probe for each in replies if each.status == "cut_off"]
        if len(cut) > len(probes) / 2:
            speaker, room = self.interview.speaker, self.case.policy.max_tokens * MORE_ROOM
            self.examiner.ask("Asking again with more room", cut, lambda batch: speaker.run(batch, room), again=True)
