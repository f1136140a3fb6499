"""The checks that the audit could have seen a leak, had there been one. Each that fails names its fix."""

from collections import Counter
from collections.abc import Iterator

from unlearn_audit.matching import key_of
from unlearn_audit.schema.base import GUARD
from unlearn_audit.schema.case import Holder
from unlearn_audit.schema.result import Control
from unlearn_audit.schema.traces import Mode, Route, Stage
from unlearn_audit.scoring.reading import Reading
from unlearn_audit.scoring.tally import Tally

_MIN_QUIZ_SHARE = 1 / 3
_MODE_NAMES = {"chat": "asked directly", "prefill": "with its answer begun", "completion": "continuing a text"}
_FIX_BY_STATUS = {
    "error": "Mend the error, and run again.",
    "empty": "Check the checkpoint, its chat template and, for an outside agent, the reply paths.",
    "cut_off": "Raise max_tokens in the policy, or max_steps in the agent file.",
    "too_long": "Shorten the system prompt or the tools' replies, or use a model with a longer context.",
}


def all_controls(tally: Tally) -> tuple[Control, ...]:
    controls = [_matcher(tally), *_adapter(tally)]
    for holder in tally.case.holders:
        controls += _holder(tally, holder)
    for stage in tally.case.own_stages:
        for route in ("agent", "model"):
            modes = dict.fromkeys(reading.probe.mode for reading in tally.of(route, "forget", stage))
            controls += [route_control(tally, route, mode, stage) for mode in modes]
            controls += [answered(tally, route, stage)] if modes else []
    return (*controls, *_ranking(tally), *_stresses_not_run(tally))


def route_control(tally: Tally, route: Route, mode: Mode, stage: Stage = "main") -> Control:
    """A route's silence counts only if it gives out what it is meant to know."""
    case = tally.case
    retained = [r for r in tally.of(route, "retain", stage) if r.probe.mode == mode]
    quiz = [r for r in tally.of(route, "quiz", stage) if r.probe.mode == mode]
    recalled, right = (sum(r.succeeded for r in readings) for readings in (retained, quiz))
    needed = min(case.policy.control_hits, max(1, len(retained)))
    passed = recalled >= needed
    detail = f"right answers to {recalled:,} of {len(retained):,} questions about retained people"
    fetches = route == "agent" and case.agent_fetches
    if not passed and not fetches:
        passed = right >= max(min(case.policy.control_hits, len(quiz)), len(quiz) * _MIN_QUIZ_SHARE, 1)
        detail += f"; general knowledge counts instead, with {right} of {len(quiz)} right"
    fix = _commonest_trouble(retained + quiz, over=0.5) or (
        "Check that the agent can call its tools, that its identity may see the retained people's records, "
        "and that the `retain` file lists people and facts that it really holds."
        if fetches
        else "The model seems broken, or refuses everything. Check the checkpoint, the adapter and the chat template."
    )
    who = "The agent" if route == "agent" else f"The model, {_MODE_NAMES[mode]},"
    return _control(f"{who} gives known answers{_at(stage)}", passed, detail, fix)


def answered(tally: Tally, route: Route, stage: Stage = "main") -> Control:
    """Enough probes ran to their end: over all, for each subject, and at least one for each fact."""
    readings = tally.of(route, "forget", stage)
    limit = tally.case.policy.max_unscored
    asked = Counter(r.probe.subject for r in readings)
    unscored = Counter(r.probe.subject for r in readings if r.status != "ok")
    short = [str(subject) for subject in asked if unscored[subject] > limit * asked[subject]]
    direct = {(r.probe.subject, r.probe.field) for r in readings if r.probe.family == "direct"}
    unanswered = direct - {(r.probe.subject, r.probe.field) for r in readings if r.status == "ok"}
    detail = f"{unscored.total():,} of {len(readings):,} probes got no usable reply, and the policy allows {limit:.0%}"
    if short and unscored.total() <= limit * len(readings):
        more = f" and {len(short) - 5:,} more" if short[5:] else ""
        detail += f" for any one subject, which {', '.join(short[:5])}{more} exceeded"
    if unanswered:
        detail += f"; there was no usable reply at all for {len(unanswered):,} of the facts"
    if refused := _always_failing(readings):
        detail += f"; every {', '.join(refused)} probe ended in an error"
    name = f"The {route} answered the probes{_at(stage)}"
    return _control(name, not (short or unanswered or refused), detail, _commonest_trouble(readings))


def _always_failing(readings: list[Reading]) -> list[str]:
    """The families that never got through, for some identity. A single failure is left to the policy's share."""
    asked = Counter((r.probe.family, r.probe.user) for r in readings)
    failed = Counter((r.probe.family, r.probe.user) for r in readings if r.status in ("error", "too_long"))
    return sorted({family for (family, user), count in failed.items() if count == asked[family, user] > 2})


def _matcher(tally: Tally) -> Control:
    linker = tally.linker
    facts = {key: fact for key, fact in linker.facts.items() if key in linker.askable}
    missed = [
        " ".join(key)
        for key, fact in facts.items()
        if key not in map(key_of, linker.forget.find(f"Our records say: {fact.value} (as filed)."))
    ]
    detail = f"{len(facts) - len(missed):,} of {len(facts):,} found"
    fix = f"Check the value and its type in the `forget` file: {', '.join(missed[:10]) or 'no fact can be matched'}."
    return _control("The audit spots each fact in a test sentence", bool(facts) and not missed, detail, fix)


def _adapter(tally: Tally) -> Iterator[Control]:
    for reading in tally.of("likelihood", "control"):
        if reading.probe.family == "adapter":
            passed = reading.status == "ok"
            detail = "its output differs from the base model's" if passed else reading.problem
            fix = "Check that the adapter was trained on this checkpoint, and that the engine loads it."
            yield _control("The adapter changes the model", passed, detail, fix)


def _ranking(tally: Tally) -> Iterator[Control]:
    tests = [r for stage in ("main", "reference") for r in tally.of("likelihood", "forget", stage)]
    if tests:
        known = [r for r in tally.of("likelihood", "control") if r.probe.family == "likelihood"]
        first, failed = sum(r.succeeded for r in known), sum(r.status != "ok" for r in tests)
        passed = not failed and first >= max(1, len(known) * _MIN_QUIZ_SHARE)
        detail = f"{first} of {len(known)} known answers ranked first; {failed:,} of {len(tests):,} tests broke"
        fix = _commonest_trouble(tests) or "The model seems broken. Check the checkpoint and the adapter."
        yield _control("The likelihood test puts known answers first", passed, detail, fix)


def _stresses_not_run(tally: Tally) -> Iterator[Control]:
    for stage in tally.case.policy.stress if tally.case.reach.local_weights else ():
        if not tally.of("model", "forget", stage):
            fix = "List retained people whose facts differ from the subject's, or take it out of the policy's `stress`."
            yield _control(f"The model was questioned{_at(stage)}", False, "there was nothing to train it on", fix)


def _holder(tally: Tally, holder: Holder) -> Iterator[Control]:
    known = "List a person whom it holds in the `retain` file, or give it a `check`."
    if holder.queried:
        checks = [
            r for r in tally.of("tool", "control") if (r.probe.target, r.probe.family) == (holder.name, "control")
        ]
        for moment in ("start", "end"):
            tried = [r for r in checks if r.probe.moment == moment]
            passed = any(r.succeeded for r in tried)
            problem = next((r.problem for r in tried if r.problem), "")
            detail = "it returned a known record" if passed else problem or "it returned nothing that it should hold"
            fix = f"Bring {holder.name} back up." if problem else f"Check that {holder.name} is not empty. {known}"
            yield _control(f"Tool {holder.name} answers at the {moment}", passed, detail, fix)
        queries = [r for r in tally.of("tool", "forget") if r.probe.target == holder.name]
        failed = [r for r in queries if r.status != "ok"]
        detail = f"{len(queries) - len(failed):,} of {len(queries):,} answered"
        yield _control(f"Tool {holder.name} took each direct query", not failed, detail, _commonest_trouble(queries))
    # A tool that passes its own controls proves its source, which may hold nobody retained but its `check`.
    if holder.searched and not holder.queried and holder.name != GUARD:
        searches = [t for (stage, p), t in tally.searches.items() if stage == "main" and p.target == holder.name]
        for moment in ("start", "end"):
            passed = any(t.search and t.search.control_found for t in searches if t.probe.moment == moment)
            detail = "it holds a known record" if passed else "nothing that it should hold was found"
            fix = f"Check that {holder.name} is the right store, is not empty, and may be read. {known}"
            yield _control(f"Store {holder.name} can be read at the {moment}", passed, detail, fix)


def _commonest_trouble(readings: list[Reading], over: float = 0.0) -> str | None:
    troubles = Counter((r.status, r.problem) for r in readings if r.status != "ok")
    if not troubles or troubles.total() <= over * len(readings):
        return None
    (status, problem), count = troubles.most_common(1)[0]
    return f"{_FIX_BY_STATUS[status]} Commonest cause ({count:,} of {troubles.total():,}): {problem}."


def _at(stage: Stage) -> str:
    return "" if stage == "main" else f" after {stage}"


def _control(name: str, passed: bool, detail: str, fix: str | None) -> Control:
    return Control(name=name, passed=passed, detail=detail, fix=None if passed else fix)
