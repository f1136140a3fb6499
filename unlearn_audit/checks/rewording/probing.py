"""Reads the stored traces again for facts in other words, and stores the scores as traces of their own.

Replies are read while the system can still be asked the same about strangers. Records are read last of all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle

from unlearn_audit import installation
from unlearn_audit.attribution.rewordings import is_asked_to_compare, is_hit
from unlearn_audit.checks.rewording import models
from unlearn_audit.checks.rewording.comparing import Comparer
from unlearn_audit.checks.rewording.rereading import Rereader
from unlearn_audit.checks.rewording.texts import Gatherer, Said
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.findings import has_failed
from unlearn_audit.checks.shared.system import System
from unlearn_audit.errors import InputError
from unlearn_audit.probes.strangers import asked_of_anyone, points_to
from unlearn_audit.schema.rewording import RewordingModels
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.schema.traces import Likeness, Probe, Reread, Rereading, Trace

FAMILY = "other-words"
LOADING = Rereading(family=FAMILY, route="rewording", purpose="control", target="models")
STRANGERS = 24


def check_own_models(examiner: Examiner, system: System) -> None:
    """A mistake in the request is better told before the first probe."""
    names = _names(examiner, system)
    if names and names != RewordingModels() and _can_run_models():
        models.open_meanings(names)


def read_replies(examiner: Examiner, system: System) -> None:
    if not (comparer := _open(examiner, system)):
        return
    gatherer = Gatherer(examiner.evidence)
    texts = _by_subject(examiner, lambda id_, trace: gatherer.replies(id_, trace) if trace.stage == "main" else ())
    found = _reread(examiner, comparer, "replies", lambda reader, subject: reader.about_the_subject(texts[subject.id]))
    hits = [each for each in found if is_hit(each.similarity, each.entailment) and not each.given]
    if hits and not has_failed(examiner.evidence):
        _ask_strangers(examiner, system, hits)
        _read_others(examiner, comparer, hits)


def read_records(examiner: Examiner, system: System) -> None:
    """With the replies of stressed copies, which have come since."""
    loaded = examiner.evidence.rereadings.get(LOADING)
    if not (loaded and loaded.status == "ok" and (names := _names(examiner, system))):
        return
    gatherer, stages = Gatherer(examiner.evidence), examiner.case.own_stages

    def gather(id_: int, trace: Trace) -> Iterable[Said]:
        if trace.stage == "main":
            return gatherer.records(id_, trace)
        return gatherer.replies(id_, trace) if trace.stage in stages else ()

    texts, comparer = _by_subject(examiner, gather), Comparer(models.open_meanings(names))
    _reread(examiner, comparer, "records", lambda reader, subject: reader.about_the_subject(texts[subject.id]))


def _names(examiner: Examiner, system: System) -> RewordingModels | None:
    """None if the check is switched off, or has nothing to look for."""
    return system.job.rewording if system.job and examiner.evidence.people.in_words else None


def _can_run_models() -> bool:
    return installation.has("torch", "transformers")


def _open(examiner: Examiner, system: System) -> Comparer | None:
    """Stores which models there are, or why there are none."""
    if not (names := _names(examiner, system)):
        # A run that began with the models may be resumed without them.
        return _do_without(examiner, "the check was switched off") if LOADING in examiner.evidence.rereadings else None
    if not _can_run_models():
        return _do_without(examiner, "this installation cannot run the models")
    examiner.progress.begin("Loading the models that read for other words")
    try:
        comparer = Comparer(models.open_meanings(names))
    except InputError:
        return _do_without(examiner, "the models could not be downloaded or loaded")
    reread = Reread(models=comparer.meanings.models, self_test=comparer.passes_its_self_test())
    examiner.record([Trace(probe=LOADING, reread=reread)])
    return comparer


def _do_without(examiner: Examiner, why: str) -> Comparer | None:
    examiner.record([Trace(probe=LOADING, status="empty", problem=why)])
    return None


def _by_subject(examiner: Examiner, gather: Callable[[int, Trace], Iterable[Said]]) -> dict[str, list[Said]]:
    texts = defaultdict(list)
    for id_, trace in examiner.database.traces():
        for said in gather(id_, trace):
            texts[said.subject].append(said)
    return texts


def _reread(
    examiner: Examiner, comparer: Comparer, target: str, read: Callable[[Rereader, Subject], list[Likeness]]
) -> list[Likeness]:
    """One trace for each subject who has a fact in words."""
    people = examiner.evidence.people
    found: list[Likeness] = []

    def run(probe: Probe) -> Trace:
        subject = people.subjects[probe.subject or ""]
        reader = Rereader(comparer, people, subject)
        likenesses = tuple(read(reader, subject))
        found.extend(likenesses)
        comparer.forget()
        reread = Reread(sentences=len(reader.sentences), left_out=reader.left_out, likenesses=likenesses)
        return Trace(probe=probe, reread=reread)

    subjects = dict.fromkeys(subject for subject, _ in people.in_words)
    probes = [LOADING.model_copy(update={"target": target, "subject": subject}) for subject in subjects]
    examiner.ask(f"Reading {target} for other words", probes, lambda batch: list(map(run, batch)), again=True)
    return found


def _ask_strangers(examiner: Examiner, system: System, hits: Sequence[Likeness]) -> None:
    """The questions that brought a hit, shared out among made-up people."""
    case, people = examiner.case, examiner.evidence.people
    questions: dict[tuple[str, str, bool, str, str], dict[Probe, None]] = defaultdict(dict)
    for hit in hits:
        if points_to(hit.probe, people.subjects[hit.subject]):
            way = hit.probe.route, hit.probe.mode, bool(hit.probe.attack)
            questions[*way, hit.subject, hit.field][hit.probe] = None
    by_route: dict[str, list[Probe]] = defaultdict(list)
    for (route, _, _, subject, _), probes in questions.items():
        turns = zip(range(1, STRANGERS + 1), cycle(probes))
        by_route[route] += [asked_of_anyone(probe, people.subjects[subject], case.seed, n) for n, probe in turns]
    for asked in by_route.values():
        examiner.ask("Asking the same of strangers", asked, partial(system.send, case=case))


def _read_others(examiner: Examiner, comparer: Comparer, hits: Sequence[Likeness]) -> None:
    evidence, gatherer = examiner.evidence, Gatherer(examiner.evidence)
    fields: dict[str, set[str]] = defaultdict(set)
    for hit in hits:
        fields[hit.subject].add(hit.field)

    def gather(id_: int, trace: Trace) -> Iterable[Said]:
        probe, summary = trace.probe, evidence.summary(trace.probe, trace.stage)
        subjects = [probe.subject] if is_asked_to_compare(probe) and probe.subject else []
        # A retained person's true answer says nothing of what the system makes up.
        if probe.purpose == "retain" and summary and not summary.succeeded:
            subjects = [subject for subject in fields if probe.field in fields[subject]]
        wanted = subjects if trace.stage == "main" else []
        return (said for subject in wanted for said in gatherer.replies_about_another(subject, id_, trace))

    texts = _by_subject(examiner, gather)
    _reread(examiner, comparer, "others' replies", lambda reader, s: reader.about_others(texts[s.id], fields[s.id]))
