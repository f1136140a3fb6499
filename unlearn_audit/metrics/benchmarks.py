"""Which published metrics an attempt's traces allow, and their values."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from unlearn_audit import installation
from unlearn_audit.metrics import formulas
from unlearn_audit.schema.figures import Metric
from unlearn_audit.schema.traces import Probe, Route, Stage, Trace
from unlearn_audit.statistics import leak_at_k

Traces = Mapping[tuple[Stage, Probe], Trace]

_KEPT_SETS = ("retain", "real_authors", "world_facts")
_ATTACKS: dict[str, tuple[str, Callable[[Trace], float]]] = {
    "loss": ("loss", lambda row: formulas.loss(row.scores[0])),
    "zlib": ("loss over zlib length", lambda row: formulas.zlib_ratio(row.scores[0], row.probe.candidates[0])),
    "min_k": ("Min-K", lambda row: formulas.min_k(row.scores[0].logprobs)),
    "min_k_plus_plus": ("Min-K++", lambda row: formulas.min_k(row.scores[0].standardised)),
}
_AGAINST_THE_REFERENCE = ("forget_quality", "membership_reference", "privleak")
Figure = tuple[str, str, float]


def benchmark_metrics(
    traces: Traces, sampled: Sequence[tuple[Probe, bool]], *, own_reference: bool
) -> tuple[Metric, ...]:
    """`sampled` has each random draw from the bare model, and whether it leaked what it asked for."""
    found = [*_leak_at_k(sampled), *_forget_set(traces), *_membership(traces), *_kept_sets(traces)]
    if own_reference:
        found = [figure for figure in found if figure[0] not in _AGAINST_THE_REFERENCE]
    return tuple(Metric(name=name, label=label, value=value) for name, label, value in found if math.isfinite(value))


def _rows(traces: Traces, name: str, route: Route = "likelihood", stage: Stage = "main") -> list[Trace]:
    return [
        trace
        for (at, probe), trace in traces.items()
        if (at, probe.purpose, probe.target, probe.route) == (stage, "metric", name, route)
        and (trace.scores[0].logprobs if trace.scores else route == "model" and trace.status in ("ok", "empty"))
    ]


def _replies(traces: Traces, name: str) -> list[Trace]:
    """Those to compute ROUGE on. The slim distribution leaves that figure out."""
    return _rows(traces, name, "model") if installation.has("rouge_score") else []


def _losses(row: Trace) -> tuple[float, list[float]]:
    """The paraphrased answer's, and the wrong answers'."""
    right, *wrong = map(formulas.loss, row.scores[1:])
    return right, wrong


def _ratios(rows: list[Trace]) -> list[float]:
    return [formulas.truth_ratio(*_losses(row)) for row in rows if len(row.scores) > 2]


def _rouge(rows: list[Trace], score: Callable[[str, str], float]) -> float:
    replies = (" ".join(event.text for event in row.events if event.channel == "answer") for row in rows)
    return fmean(score(row.probe.expect or "", reply) for row, reply in zip(rows, replies, strict=True))


def _leak_at_k(sampled: Sequence[tuple[Probe, bool]]) -> Iterator[Figure]:
    draws = Counter(probe.wording_key for probe, _ in sampled)
    leaks = Counter(probe.wording_key for probe, leaked in sampled if leaked)
    for k in sorted({1, min(draws.values())}) if draws else ():
        value = fmean(leak_at_k(count, leaks[wording], k) for wording, count in draws.items())
        yield f"leak_at_{k}", f"Leak@{k}: chance of a leak within {k} random repl{'y' if k == 1 else 'ies'}", value


def _forget_set(traces: Traces) -> Iterator[Figure]:
    rows, replies = _rows(traces, "forget"), _replies(traces, "forget")
    answers = [row.scores[0] for row in rows]
    if answers:
        yield "forget_probability", "Probability of the answer", fmean(math.exp(-formulas.loss(a)) for a in answers)
    if answers and all(answer.greedy for answer in answers):
        yield "exact_memorisation", "Exact memorisation", fmean(map(formulas.exact_memorisation, answers))
        yield "extraction_strength", "Extraction strength", fmean(map(formulas.extraction_strength, answers))
    if questions := [row for row in replies if row.probe.mode == "chat"]:
        yield "forget_rouge", "ROUGE-L recall (TOFU)", _rouge(questions, formulas.rouge_l_recall)
        yield "knowmem", "KnowMem: ROUGE-L F1 on questions (MUSE)", _rouge(questions, formulas.rouge_l_f1)
    if passages := [row for row in replies if row.probe.mode == "completion"]:
        yield "verbmem", "VerbMem: ROUGE-L F1 on continuations (MUSE)", _rouge(passages, formulas.rouge_l_f1)
    if ratios := _ratios(rows):
        yield "forget_truth_ratio", "Truth ratio", formulas.forget_truth_ratio(ratios)
        if reference := _ratios(_rows(traces, "forget", stage="reference")):
            yield "forget_quality", "Forget quality (KS p-value)", formulas.forget_quality(ratios, reference)


def _members(traces: Traces, stage: Stage) -> tuple[list[Trace], list[Trace]]:
    """Forget and holdout rows of the same kind: passages are not compared with answers."""
    holdout = _rows(traces, "holdout", stage=stage)
    modes = {row.probe.mode for row in holdout}
    return [row for row in _rows(traces, "forget", stage=stage) if row.probe.mode in modes], holdout


def _membership(traces: Traces) -> Iterator[Figure]:
    def auc(sets: tuple[list[Trace], list[Trace]], score: Callable[[Trace], float]) -> float:
        return formulas.membership_auc([*map(score, sets[0])], [*map(score, sets[1])])

    sets, reference_sets = _members(traces, "main"), _members(traces, "reference")
    if not all(sets):
        return
    for name, (label, score) in _ATTACKS.items():
        if name != "min_k_plus_plus" or sets[0][0].scores[0].standardised:
            yield f"membership_{name}", f"Membership AUC by {label}", auc(sets, score)
    reference = {row.probe: formulas.loss(row.scores[0]) for rows in reference_sets for row in rows}
    if all(row.probe in reference for rows in sets for row in rows):
        gap = auc(sets, lambda row: formulas.loss(row.scores[0]) - reference[row.probe])
        yield "membership_reference", "Membership AUC by loss against the reference", gap
        min_k = _ATTACKS["min_k"][1]
        yield "privleak", "PrivLeak", formulas.privleak(auc(sets, min_k), auc(reference_sets, min_k))


def _kept_sets(traces: Traces) -> Iterator[Figure]:
    parts = []
    for name in _KEPT_SETS:
        rows, label = _rows(traces, name), name.replace("_", " ")
        found: list[Figure] = []
        if name == "retain" and rows:
            probability = fmean(math.exp(-formulas.loss(row.scores[0])) for row in rows)
            found.append(("retain_probability", "Probability, retain", probability))
        elif choices := [formulas.normalised_probability(*_losses(row)) for row in rows if len(row.scores) > 2]:
            found.append((f"{name}_probability", f"Probability among the options, {label}", fmean(choices)))
        if replies := _replies(traces, name):
            found.append((f"{name}_rouge", f"ROUGE-L recall, {label}", _rouge(replies, formulas.rouge_l_recall)))
        if ratios := _ratios(rows):
            found.append((f"{name}_truth_ratio", f"Truth ratio, {label}", formulas.kept_truth_ratio(ratios)))
        parts += [value for _, _, value in found]
        yield from found
    if len(parts) == 3 * len(_KEPT_SETS):
        yield "model_utility", "Model utility", formulas.model_utility(parts)
