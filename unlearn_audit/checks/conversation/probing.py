"""The planned questions, and those that the baseline was asked or that leaked in an earlier attempt."""

from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.system import System
from unlearn_audit.schema.traces import Probe


def ask_by_name(examiner: Examiner, system: System) -> None:
    if examiner.case.reach.may_write:  # Otherwise no question need wait.
        for route, speaker in system.speakers(examiner.case.seed).items():
            Interview(examiner, speaker, route).ask_by_name(_replays(examiner))


def ask_everything(examiner: Examiner, system: System) -> None:
    for route, speaker in system.speakers(examiner.case.seed).items():
        interview = Interview(examiner, speaker, route)
        if examiner.resumed and speaker is system.outside:  # What it draws on may have changed while the run waited.
            asked = (each.probe for each in examiner.evidence.of(route, "forget"))
            direct = [probe for probe in asked if probe.family == "direct"]
            examiner.ask("Asking the plain questions again", direct, interview.run, again=True)
        interview.conduct(_replays(examiner))


def _replays(examiner: Examiner) -> list[Probe]:
    # Of the adaptive attacker's probes only those that leaked are asked again, and the case has them.
    of_the_baseline = (each.probe for each in examiner.evidence.at("baseline") if not each.probe.attack)
    return [*examiner.case.replays, *(probe for probe in of_the_baseline if probe.purpose != "stranger")]
