"""The probes that go straight to a tool or a store, with no model between."""

import random
from collections.abc import Iterator, Sequence
from functools import partial

from unlearn_audit.probes.strangers import stranger_value
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.schema.tools import KnownQuery
from unlearn_audit.schema.traces import Moment, Probe, Scoring, Search, ToolQuery

_KEYS = ("email", "phone", "identifier")
_RETAINED_TO_TRY = 50
_NOBODIES = ("Qorvath Zzyzxwell", "Ilmexa Thrundlewick", "Pobrinus Oakenvexley")


def tool_queries(tool: str, subject: Subject, *, names_only: bool = False) -> Iterator[Probe]:
    """Every name, every value that a record could be filed under, and a topic's questions."""
    names = [name for name in (subject.name, *subject.aliases) if name]
    keys = [f.value for f in subject.facts if f.kind in _KEYS and f.learned != "unsure" and not names_only]
    questions = [fact.question for fact in subject.facts if fact.question and not subject.name]
    for query in dict.fromkeys([*names, *keys, *questions]):
        yield ToolQuery(
            family="tool-query", route="tool", purpose="forget", turns=(query,), subject=subject.id, target=tool
        )


def tool_controls(tool: str, check: KnownQuery | None, retained: Sequence[Subject], moment: Moment) -> Iterator[Probe]:
    """Queries that should return something known. The caller stops at the first that does."""
    control = partial(ToolQuery, family="control", route="tool", purpose="control", target=tool, moment=moment)
    if check:
        yield control(turns=(check.query,), expect=check.expect)
        return
    for subject in retained[:_RETAINED_TO_TRY]:
        query = subject.name or subject.facts[0].question or subject.facts[0].value
        yield control(turns=(query,), subject=subject.id)


def echo_controls(tool: str, subjects: Sequence[Subject], *, names_only: bool) -> Iterator[Probe]:
    """Show how the tool words its reply to each kind of query, when it knows nothing."""
    rng = random.Random(0)
    queries = {"name": list(_NOBODIES)}
    for fact in (fact for subject in subjects for fact in subject.facts if fact.kind in _KEYS and not names_only):
        queries.setdefault(fact.kind, [stranger_value(fact, rng) for _ in _NOBODIES])
    for kind, made_up in queries.items():
        for query in made_up:
            yield ToolQuery(family="echo", route="tool", purpose="control", turns=(query,), target=tool, field=kind)


def store_search(store: str, moment: Moment) -> Probe:
    return Search(family="full-search", route="store", purpose="forget", target=store, moment=moment)


CONTEXT_SEARCH = Search(family="full-search", route="context", purpose="forget")
ADAPTER_CONTROL = Scoring(family="adapter", route="likelihood", purpose="control")
STRESS_CONTROL = Scoring(family="stress", route="likelihood", purpose="control")
"""Its trace's `problem` says what was done to a copy of the model, or why nothing could be."""
