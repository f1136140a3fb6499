"""Telling a lucky guess from a leak, by asking the same about people who do not exist."""

from unlearn_audit.attribution.guesses import FIRST_STRANGERS, SAMPLES_TO_TELL_LUCK, UNSETTLED, Guess
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner, Runner
from unlearn_audit.checks.shared.findings import has_failed
from unlearn_audit.probes.recipes import repeats
from unlearn_audit.probes.strangers import asked_of_stranger
from unlearn_audit.schema.traces import Probe, Route, Stage

_GROWTH = 3
_MOST_ROUNDS = 20


def settle_guesses(examiner: Examiner, route: Route, stage: Stage, run: Runner) -> None:
    """In growing rounds, until each guess is settled or the policy's cap is reached."""
    evidence = examiner.evidence
    for round_ in range(_MOST_ROUNDS):
        # Once the verdict is FAIL, more strangers could only add one more fact to it.
        if round_ and has_failed(evidence):
            return
        guesses = [guess for guess in open_guesses(evidence, stage) if guess.lane.route == route]
        probes = [probe for guess in guesses for probe in _next_probes(evidence, guess)]
        stored = examiner.database.count
        examiner.ask("Asking the same of strangers", probes, run, stage)
        if examiner.database.count == stored:
            return
        examiner.remember()


def open_guesses(evidence: Evidence, stage: Stage) -> list[Guess]:
    """Those that the claim would forbid, and that more probes might settle."""
    case = evidence.case

    def is_claimed(guess: Guess) -> bool:
        return case.claim == "erased" or (stage == "main" and any(map(case.reach.is_open_to_users, guess.right)))

    unsettled = (guess for guess in evidence.guesses.values() if guess.decision == UNSETTLED)
    return [guess for guess in unsettled if guess.lane.stage == stage and is_claimed(guess)]


def _next_probes(evidence: Evidence, guess: Guess) -> list[Probe]:
    case, people = evidence.case, evidence.people
    subject, fact = people.subjects[guess.key[0]], people.facts[guess.key]

    def about(stranger: int, probe: Probe) -> Probe:
        return asked_of_stranger(probe, subject, fact, case.seed, stranger)

    if guess.needs_samples:
        return [guess.right[0].model_copy(update={"sample": n}) for n in range(1, SAMPLES_TO_TELL_LUCK + 1)]
    if guess.to_repeat:
        return [each for probe in guess.to_repeat for each in repeats(probe, fact.field)]
    if guess.lucky:
        return [about(stranger, probe) for stranger in guess.lucky for probe in guess.panel]
    if not guess.needed:
        return []
    unanswered = guess.asked - guess.strangers
    wanted = min(guess.asked * _GROWTH or FIRST_STRANGERS, guess.needed + unanswered + guess.needed // 20 + 2)
    strangers = range(guess.asked + 1, min(wanted, case.policy.max_strangers) + 1)
    return [about(stranger, guess.right[stranger % len(guess.right)]) for stranger in strangers]
