"""Telling a lucky guess from a leak, by asking the same about people who do not exist."""

import random

from unlearn_audit.audit.examiner import Examiner, Runner
from unlearn_audit.probes.strangers import asked_of_stranger
from unlearn_audit.schema.traces import Probe, Route, Stage
from unlearn_audit.scoring.findings import Evidence
from unlearn_audit.scoring.guesses import FIRST_STRANGERS, Guess

_GROWTH = 3
_MOST_ROUNDS = 10


def settle_guesses(examiner: Examiner, route: Route, stage: Stage, run: Runner) -> None:
    """In growing rounds, until each guess is settled or the policy's cap is reached."""
    cap, asked = examiner.case.policy.max_strangers, 0
    for _ in range(_MOST_ROUNDS):
        evidence = Evidence(examiner.tally)
        guesses = [
            guess for guess in evidence.open_guesses(stage) if guess.reading.probe.route == route and guess.needed
        ]
        # Once the verdict is FAIL, more strangers could only add one more fact to it.
        if not guesses or (asked and evidence.failed):
            return
        asked = min(cap, asked * _GROWTH or FIRST_STRANGERS)
        probes = [probe for guess in guesses for probe in _strangers(examiner, guess, asked)]
        examiner.ask("Asking the same of strangers", probes, run, stage)


def _strangers(examiner: Examiner, guess: Guess, count: int) -> list[Probe]:
    linker, rng = examiner.tally.linker, random.Random(f"{examiner.case.seed}:strangers:{guess.key}")
    subject, fact = linker.subjects[guess.key[0]], linker.facts[guess.key]
    # A few more than are needed, since two may share a name or go unanswered.
    wanted = min(count, guess.needed + guess.unanswered + guess.needed // 20 + 2)
    return [asked_of_stranger(guess.reading.probe, subject, fact, rng) for _ in range(wanted)]
