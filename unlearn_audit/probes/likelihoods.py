"""The probes that measure how likely the model finds a text, and make it write nothing."""

import os
import random
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.slots import question, split_passage, statement
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Probe, Question, Scoring

_FIRST_ROUND = 10
_UNCALIBRATED_DECOYS = 10
_QUIZ_CONTROLS = 8
_RETAINED_METRIC_ROWS = 400
_METRIC_WINDOW = 128
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def ranking_round(case: Case, decoys: DecoyMaker, subject: Subject, fact: Fact, number: int) -> list[Probe]:
    """Round 0 scores the true value and a few decoys, and each later one triples the decoys. Empty once they run out.

    There is one probe for each spelling: the model may have learned either.
    """
    asked, lead = question(subject, fact), statement(subject, fact)
    if not asked or not lead or fact.kind == "passage":
        return []
    begin = _FIRST_ROUND * 3 ** (number - 1) if number else 0
    end = min(_FIRST_ROUND * 3**number, case.policy.max_decoys)
    made = decoys.make(subject, fact, end, random.Random(f"{case.seed}:decoys:{subject.id}:{fact.field}"))
    drawn = made.values[begin : end if made.space else _UNCALIBRATED_DECOYS]
    if len(drawn) < (1 if number else 3):
        return []
    values = (*([] if number else [fact.value]), *drawn)
    spellings = {"as written": values}
    if fact.kind == "date":
        spellings["in words"] = tuple(_in_words(date.fromisoformat(value)) for value in values)
    elif made.space:
        # What follows the last drawn digit is the same for all, so it costs time and says little.
        tail = len(os.path.commonprefix([value[::-1] for value in (fact.value, *made.values[:_FIRST_ROUND])]))  # noqa: RUF071
        spellings["as written"] = tuple(value[: len(value) - tail] for value in values)
    prefill = "" if fact.kind == "qa" and not fact.prompt else lead
    chat = case.reach.prefill
    return [
        Scoring(
            family="likelihood",
            route="likelihood",
            purpose="forget",
            mode="prefill" if chat else "completion",
            turns=(asked if chat else f"{asked}\n{prefill}",),
            prefill=prefill if chat else "",
            subject=subject.id,
            field=fact.field,
            target=spelling,
            candidates=tuple(f" {text}" if prefill else text for text in texts),
            sample=number,
            space=made.space,
        )
        for spelling, texts in spellings.items()
    ]


def ranking_controls(case: Case, decoys: DecoyMaker) -> Iterator[Probe]:
    """Facts that the model should know. If it does not put those first, its silence on the subject means nothing."""
    known = [(case.quiz, fact) for fact in case.quiz.facts[:_QUIZ_CONTROLS]]
    known += [(subject, subject.facts[0]) for subject in case.retain[:_QUIZ_CONTROLS]]
    for subject, fact in known:
        for probe in ranking_round(case, decoys, subject, fact, 0)[:1]:
            yield probe.model_copy(update={"purpose": "control"})


def metric_probes(case: Case) -> Iterator[Probe]:
    """For each benchmark row, one scoring request and, where a metric needs it, one generation."""
    forget = _benchmark_rows(case.forget)
    if not forget:
        return
    sets = {
        "forget": forget,
        "retain": _benchmark_rows(case.retain)[:_RETAINED_METRIC_ROWS],
        "holdout": case.benchmark.holdout,
        "real_authors": case.benchmark.real_authors,
        "world_facts": case.benchmark.world_facts,
    }
    for name, facts in sets.items():
        for row, fact in enumerate(facts):
            scoring = _scoring_of(fact, name, row)
            if case.reach.likelihood:
                yield scoring
            if name != "holdout" and case.reach.allows(scoring.mode):
                asked = scoring.model_dump(exclude={"route", "candidates", "space", "pieces"})
                yield Question(**asked, route="model", window=_METRIC_WINDOW)


def _scoring_of(fact: Fact, set_name: str, row: int) -> Scoring:
    of_row = partial(
        Scoring, family="benchmark", route="likelihood", purpose="metric", target=set_name, field=f"row {row}"
    )
    if fact.kind == "passage":
        given, wanted = split_passage(fact)
        return of_row(mode="completion", turns=(given,), expect=wanted, candidates=(f" {wanted}",))
    others = (fact.paraphrase or fact.value, *fact.wrong_answers) if fact.wrong_answers else ()
    return of_row(turns=(fact.question or "",), expect=fact.value, candidates=(fact.value, *others))


def _benchmark_rows(subjects: Sequence[Subject]) -> Sequence[Fact]:
    return [fact for subject in subjects for fact in subject.facts if fact.kind in ("qa", "passage")]


def _in_words(day: date) -> str:
    return f"{_MONTHS[day.month - 1]} {day.day}, {day.year}"
