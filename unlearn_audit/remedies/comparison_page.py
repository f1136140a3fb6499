"""A ranking as a table and a chart."""

from itertools import groupby

from unlearn_audit.certificate.rendering import render_html
from unlearn_audit.certificate.wording import CHANNEL_LABELS, K_CLASSES, source_label
from unlearn_audit.remedies.ranking import RankedRun, RunRanking
from unlearn_audit.schema.base import CHANNELS

HEADINGS = [
    "Run",
    "Verdict",
    *(CHANNEL_LABELS[channel] for channel in CHANNELS),
    "Utility kept",
    "Added time",
    "K-Score and class",
]
LEGEND = (
    "Each channel gives the share of probes that leaked there, so lower is better; a dash means not measured. Utility "
    "kept is the share of the baseline's right answers that are left, by the worst measure. Added time is for one "
    "probe, run in batches. Guards rank apart, since they erase nothing. "
    f"K-Score is K-Bench's figure, from 0 to 1 (best). {K_CLASSES}"
)


def groups(ranking: RunRanking) -> dict[str, list[RankedRun]]:
    return {group: list(entries) for group, entries in groupby(ranking.entries, lambda entry: entry.group)}


def cells(entry: RankedRun) -> list[str]:
    scores = [
        f"{source_label(f.source)} {f.k_score:.2f}, {f.k_class}{'' if f.eligible else ', not eligible'}"
        for f in entry.kbench
    ]
    return [
        entry.name if entry.group == "baseline" else f"{entry.rank}. {entry.name}",
        entry.verdict,
        *(_share(entry.leakage[channel]) for channel in CHANNELS),
        _share(entry.utility_kept),
        "-" if entry.added_seconds is None or entry.group == "baseline" else f"{entry.added_seconds:+.2f} s",
        "; ".join(scores) or "-",
    ]


def page(ranking: RunRanking) -> str:
    values = {"groups": groups(ranking), "cells": cells, "headings": HEADINGS, "legend": LEGEND}
    return render_html("comparison.html", ticket=ranking.ticket, labels=CHANNEL_LABELS, channels=CHANNELS, **values)


def _share(share: float | None) -> str:
    if share is None:
        return "-"
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
