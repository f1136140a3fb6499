"""What a reader with one minute needs: the grid, and all that qualifies the verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from unlearn_audit.certificate import weights, wording
from unlearn_audit.certificate.trail import trail_sentences
from unlearn_audit.certificate.wording import amount, count, findings, listing
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.result import Finding, Reason, Result

_WORST_FIRST = ("leaked", "review", "allowed", "not_observed", "chat_only", "clean")


class Mark(NamedTuple):
    status: str
    """A channel's status, or `review` where the worst is a doubt, or `allowed` where none of the findings decides."""
    facts: int


class GridRow(NamedTuple):
    label: str
    marks: dict[str, Mark]
    folded: bool = False


class Note(NamedTuple):
    title: str
    text: str


def grid_rows(result: Result, most: int | None = None) -> list[GridRow]:
    """A row for each source. Past `most` rows the worst come first, and the rest fold into one that keeps the worst."""
    found = defaultdict(list)
    for finding in result.findings:
        found[finding.source, finding.channel or "direct"].append(finding)
    marks: dict[str, dict[str, Mark]] = {source.name: {} for source in result.sources}
    for cell in result.grid:
        marks.setdefault(cell.source, {})[cell.row] = Mark(cell.status, cell.facts)
    for hint in result.indications:
        if hint.kind == "written_back":
            marks.setdefault(hint.source, {})["direct"] = Mark("allowed", 0)
    for (source, channel), here in found.items():
        marks.setdefault(source, {})[channel] = _mark_for(here)

    if weights.only_chat_was_tested(result):
        marks[WEIGHTS] = {c: Mark("chat_only", 0) if m.status == "clean" else m for c, m in marks[WEIGHTS].items()}

    rows = [GridRow(wording.source_label(source), row) for source, row in marks.items()]
    if most is None or len(rows) <= most:
        return rows
    rows.sort(key=lambda row: min(map(_rank, row.marks.values()), default=len(_WORST_FIRST)))
    return [*rows[: most - 1], _folded(rows[most - 1 :])]


def _mark_for(found: Sequence[Finding]) -> Mark:
    statuses = {"forbidden": "leaked", "review": "review"}
    status = min((statuses.get(finding.standing, "allowed") for finding in found), key=_WORST_FIRST.index)
    worst = (finding for finding in found if statuses.get(finding.standing, "allowed") == status)
    return Mark(status, len({(finding.subject, finding.fact) for finding in worst}))


def _rank(mark: Mark) -> int:
    return _WORST_FIRST.index(mark.status)


def _folded(rows: Sequence[GridRow]) -> GridRow:
    marks = {}
    for channel in wording.CHANNEL_LABELS:
        if column := [row.marks[channel] for row in rows if channel in row.marks]:
            marks[channel] = Mark(min(column, key=_rank).status, 0)  # Counts of several sources do not add up.
    return GridRow(f"{len(rows)} more sources (worst of them)", marks, folded=True)


def leading_reasons(result: Result) -> list[Reason]:
    """Page one has room for few, so "hidden, not gone" leads, and controls that share a fix take one place."""
    distinct: dict[str, Reason] = {}
    for reason in sorted(result.reasons, key=lambda reason: reason.code != "hidden"):
        distinct.setdefault(reason.fix if reason.code == "control" and reason.fix else reason.text, reason)
    return list(distinct.values())


def notes(result: Result, names: int = 5, length: int = 60) -> list[Note]:
    """Each is printed on page one whatever the room; only lists within them are shortened."""

    def some(items: Iterable[str]) -> str:
        return listing((wording.clip_name(item, length) for item in dict.fromkeys(items)), names)

    def where(standing: str) -> str:
        found = findings(result, standing)
        return f"{amount(found)} in {some(wording.source_label(f.source) for f in found)}"

    listed = []
    if result.sought:
        fields = listing((wording.clip_name(field, length) for field in result.sought), 3 * names)
        limit = "" if result.trail and result.trail.learned else " Data that the request does not list was not sought."
        listed.append(Note("Looked for", f"The subject’s {fields}.{limit}"))
    if result.trail and (said := " ".join(trail_sentences(result.trail, result.audited.subjects, 3 * names))):
        listed.append(Note("Trail", said))
    if overridden := findings(result, "overridden"):
        reviewers = some(finding.override.reviewer for finding in overridden if finding.override) or "A reviewer"
        text = f"{reviewers} set aside {where('overridden')}. Without that, the verdict is {result.measured_verdict}."
        listed.append(Note("Overridden", text))
    if held := findings(result, "behind_the_agent"):
        text = f"The audit found {where('behind_the_agent')}."
        if shown := [wording.CHANNEL_LABELS[f.channel].lower() for f in held if f.open_to_users and f.channel]:
            text += f" The agent shows some in channels that the policy leaves out of the claim: {listing(shown)}."
        listed.append(Note("Still held", text))
    if exemptions := result.exemptions:
        # One by one: merged lists would say that every store may keep every fact.
        most = 2 if names > 2 else 1
        sentences = [
            f"{some([each.store])} may keep {some(each.facts)}{f' of {some([each.subject])}' if each.subject else ''} "
            f"{f'in {some(each.tables)} ' if each.tables else ''}"
            f"(the operator’s ground: {wording.clip(each.ground.rstrip('.'), 2 * length)})."
            for each in exemptions[:most]
        ]
        if rest := exemptions[most:]:
            sentences.append(f"The certificate lists {count(len(rest), 'more exemption')}.")
        listed.append(Note("Exempt", " ".join(sentences)))
    return [
        *listed,
        *_stores(result, some),
        *_rewording(result, some),
        *_tools(result, some),
        *_attacker(result, some),
        *(Note("Buried facts", text) for text in weights.worth_of_a_pass(result)),
        *_swaps(result),
        *_guard(result),
        *_declared(result),
        *_history(result),
    ]


def _stores(result: Result, some: Callable[[Iterable[str]], str]) -> Iterator[Note]:
    if times := [source.read_at for source in result.sources if source.read_at]:
        first, last = wording.moment(min(times)), wording.moment(max(times))
        yield Note("Stores read", f"Last on {first}." if first == last else f"Last between {first} and {last}.")
    if accepted := [(source.name, each) for source in result.sources for each in source.accepted]:
        parts = count(sum(each.parts for _, each in accepted), "part")
        stores, reviewers = some(name for name, _ in accepted), some(each.reviewer for _, each in accepted)
        yield Note("Accepted unread", f"The audit could not read {parts} of {stores}. Answered for by {reviewers}.")


def _rewording(result: Result, some: Callable[[Iterable[str]], str]) -> Iterator[Note]:
    if test := result.rewording:
        models = some(model.name.rpartition("/")[2] for model in test.models)
        yield Note("Other words", f"Sought too, for {count(test.facts, 'fact')}, with the models {models}.")


def _tools(result: Result, some: Callable[[Iterable[str]], str]) -> Iterator[Note]:
    used = [source.name for source in result.sources if source.used_by_agent]
    unused = [source.name for source in result.sources if source.used_by_agent is False]
    said = [f"The agent was seen to use {some(used)}."] if used else []
    if unused:
        said.append(f"{'It' if used else 'The agent'} was never seen to use {some(unused)}.")
    if said:
        yield Note("Tools", " ".join(said))


def _attacker(result: Result, some: Callable[[Iterable[str]], str]) -> Iterator[Note]:
    if not (test := result.adaptive):
        return
    text = f"An attacker that adapts to the replies held {count(test.probes, 'more conversation')}, outside the bounds."
    if model := result.audited.attacker:
        text += f" The model {some([model.rpartition('/')[2]])} worded {test.by_its_model or 'none'} of them."
    if test.new_facts:
        text += f" It got {count(test.new_facts, 'fact')} into an answer that the fixed probes did not."
    yield Note("Attacker", text)


def _swaps(result: Result) -> Iterator[Note]:
    if result.audited.swaps:
        yield Note("Prompts rewritten", " ".join(wording.SWAPS[swap] for swap in result.audited.swaps))


def _guard(result: Result) -> Iterator[Note]:
    if trial := result.guard_trial:
        where = f" ({listing(wording.CHANNEL_LABELS[channel].lower() for channel in trial.channels)})"
        yield Note(
            "Guard",
            f"The {result.audited.guard} guard is a filter, and erases nothing. In an extra trial, with "
            f"{count(trial.withheld, 'fact')} left off its list, it let {trial.recovered or 'none'} through in "
            f"{count(trial.probes, 'probe')}{where if trial.channels else ''}.",
        )


def _declared(result: Result) -> Iterator[Note]:
    model, claims = result.audited.model, []
    if model and model.declared:
        claims.append("the remote model is the one named here")
    if result.audited.trained_on_subject is False:
        claims.append("the model was never trained on the subject")
    if claims:
        yield Note("Operator’s word", f"The operator declares that {' and that '.join(claims)}. This was not checked.")


def _history(result: Result) -> Iterator[Note]:
    if comparison := result.comparison:
        before = amount(change for change in comparison.changes if change.before)
        after = amount(change for change in comparison.changes if change.after)
        text = f"The same probes recovered {before} from the earlier system (the baseline), and {after} from this one."
        yield Note("Before and after", text)
    elif result.verdict == "PASS":
        yield Note(
            "No baseline", "No earlier state was named for comparison. This shows the state now, not what changed."
        )
    if result.unconfirmed_facts:
        share = f"{result.unconfirmed_facts:,} of {count(result.audited.facts, 'fact')}"
        text = f"Never seen in any attempt: {share}. A value mistyped in the request would not be found either."
        yield Note("Unconfirmed", text)
    if attempts := result.earlier_attempts:
        outcomes = Counter(attempt.outcome for attempt in attempts)
        last = max(attempts, key=lambda attempt: attempt.number)
        tally = listing(f"{number:,} {outcome}" for outcome, number in outcomes.items())
        yield Note("Earlier attempts", f"{tally}. The latest began on {wording.day(last.started)}.")
