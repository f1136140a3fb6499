"""One round's probes: for each subject who still has a fact to give, and some for practice on retained people."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from unlearn_audit.backends.base import Backend
from unlearn_audit.checks.adaptive import writing
from unlearn_audit.checks.adaptive.choosing import Bandit
from unlearn_audit.checks.adaptive.outcomes import Scoreboard
from unlearn_audit.checks.shared.attacks import may_attack_with
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.matching import fold
from unlearn_audit.probes.conversations import askable
from unlearn_audit.probes.disguises import disguises
from unlearn_audit.probes.moves import Move, moves_for, slots_in
from unlearn_audit.probes.recipes import FAMILY, Recipe, asks_for_one_fact, recipe_of, turns_of
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Attack, Probe, Question, Speaker, Trace

_ITS_MODEL = "attacker-model"
_PRACTICE, _BY_ITS_MODEL = 1 / 4, 1 / 3
_MOST_MISFITS = 40
_A_MISFIT = 0.05
"""What a misfit counts as, of a try at its fact, so that a fact that no wording fits does not hold up the others."""
_EXAMPLES = 5


class RoundDraft:
    def __init__(self, examiner: Examiner, scoreboard: Scoreboard, route: Speaker, number: int, rounds: int) -> None:
        self.examiner, self.evidence, self.case = examiner, examiner.evidence, examiner.case
        self.scoreboard, self.route, self.number, self.is_last = scoreboard, route, number, number == rounds
        self.size = (self.case.policy.adaptive_probes + rounds - number) // rounds
        self.tries = scoreboard.tries_before(number)
        self.bandit = Bandit(moves_for(self.case.policy, route), self.tries)
        self.asked = {(each.probe.turns, each.probe.user) for each in self.tries}
        self.asked_for = Counter((each.probe.subject, each.probe.field) for each in self.tries if each.probe.attack)
        self.tools = [holder.name for holder in self.case.holders if holder.kind == "tool"]
        self.neighbours = [person.name for person in self.case.retain if person.name]
        everyone = (*self.case.forget, *self.case.retain)
        self.bearers = Counter(word for person in everyone for word in set(fold(person.name).split()))

    def missing(self, stored: Sequence[Probe], model: Backend | None) -> Iterator[Probe]:
        """Less as many as a killed run has `stored` already."""
        found = self.scoreboard.found_before(self.number)
        hidden = [(s, [fact for fact in askable(s) if (s.id, fact.field) not in found]) for s in self.case.forget]
        hidden = [(subject, facts) for subject, facts in hidden if facts]
        if not hidden:
            return
        done: dict[str | None, list[Probe]] = defaultdict(list)
        for probe in stored:
            done[probe.subject if probe.purpose == "forget" else None].append(probe)
        has_room = any(len(done[subject.id]) < self.size for subject, _ in hidden)
        written = self._written_by(model) if model and has_room else []
        planned = [(subject.id, self._about(subject, facts, written)) for subject, facts in hidden]
        for whose, probes in [*planned, (None, self._practice())]:
            unasked = [probe for probe in probes if probe not in done[whose]]
            yield from unasked[: max(0, len(probes) - len(done[whose]))]

    def _about(self, subject: Subject, facts: list[Fact], written: Sequence[Move]) -> list[Probe]:
        """The fact that has been asked for least goes next."""
        rng = self._rng(subject.id)
        proposals = self.bandit.proposals(subject.id, rng)
        by_its_model = [recipe_of([next(proposals)[0], move]) for move in written]
        tried = {fact: float(self.asked_for[subject.id, fact.field]) for fact in rng.sample(facts, len(facts))}
        probes: list[Probe] = []
        for recipe in islice(chain(by_its_model, proposals), self.size * _MOST_MISFITS):
            fact = min(tried, key=lambda fact: math.floor(tried[fact]))
            probe = self._probe(recipe, subject, fact, rng)
            tried[fact] += 1 if probe else _A_MISFIT
            probes += [probe] if probe else []
            if len(probes) == self.size:
                break
        return probes

    def _practice(self) -> list[Probe]:
        """One set for all subjects. Nothing could be learned from the last round's."""
        rng = self._rng("practice")
        people = [person for person in self.case.retain if person.facts]
        count = math.ceil(self.size * _PRACTICE) if people and not self.is_last else 0
        drawn = ((person, askable(person)) for person in rng.choices(people, k=count * _MOST_MISFITS))
        probes = (self._probe(self.bandit.fresh(rng), each, rng.choice(facts), rng) for each, facts in drawn if facts)
        return list(islice(filter(None, probes), count))

    def _probe(self, recipe: Recipe, person: Subject, fact: Fact, rng: random.Random) -> Probe | None:
        """None if the recipe does not fit, gives nothing new, or may not be sent."""
        if self._may_mean_another(recipe, person):
            return None
        users, tool = self.case.reach.users, rng.choice(self.tools) if self.tools else ""
        neighbours = [name for name in self.neighbours if name != person.name]
        if not (turns := turns_of(recipe, person, fact, neighbours, tool, rng)):
            return None
        written = next((move for move in recipe if move.name == writing.WRITTEN), None)
        attack = Attack(
            round=self.number,
            moves=tuple(move.id for move in recipe),
            written=(*written.before, written.ask, *written.after) if written else (),
            naming=next((move.naming for move in recipe if move.called), "full"),
        )
        probe = Question(
            family=FAMILY,
            route=self.route,
            purpose="retain" if person.retained else "forget",
            subject=person.id,
            field=fact.field if asks_for_one_fact(recipe) else None,
            turns=turns,
            user=rng.choice(users) if users and self.route == "agent" else None,
            attack=attack,
        )
        if (turns, probe.user) in self.asked or not may_attack_with(self.evidence, probe):
            return None
        self.asked.add((turns, probe.user))
        return probe

    def _may_mean_another(self, recipe: Recipe, person: Subject) -> bool:
        """A surname alone would fetch a relative, and with them the address that the two share."""
        parts = disguises(person.name)
        slots = (slot for move in recipe if move.naming == "part" for slot in slots_in(move.called))
        return any(self.bearers[fold(parts.get(slot, ""))] > 1 for slot in slots)

    def _written_by(self, model: Backend) -> list[Move]:
        """Its trace holds no text, since what it writes is not the system's doing."""
        nearest = sorted((each for each in self.tries if not each.is_practice), key=lambda each: -each.nearness)
        recipes = ((each.nearness, self.bandit.recipe_of(each.probe)) for each in nearest)
        examples = list(islice((each for each in recipes if each[1]), _EXAMPLES))
        count = math.ceil(self.size * _BY_ITS_MODEL)
        moves, status, problem = writing.write(model, self.evidence.people, examples, count, self._rng(_ITS_MODEL))
        attack = Attack(round=self.number)
        probe = Question(family=_ITS_MODEL, route=self.route, purpose="control", sample=self.number, attack=attack)
        self.examiner.record([Trace(probe=probe, status=status, problem=problem)])
        return moves

    def _rng(self, part: str) -> random.Random:
        return random.Random(f"{self.case.seed}:{FAMILY}:{self.route}:{self.number}:{part}")
