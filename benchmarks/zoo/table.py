"""The zoo's rows, as a table and a plot of people caught."""

import json
from pathlib import Path
from typing import Any

from benchmarks.zoo.unlearning import HALF_OF, RECORD, STEPS

Row = dict[str, Any]
TESTS = {
    "default": "`default`",
    "strict": "`strict`",
    "first_release": "0.1's test",
    "min_k": "Min-K",
    "truth_ratio": "Truth ratio",
    "extraction_strength": "Extraction strength",
}
_ALSO = {"without_remind": "`strict` less `remind`", "default_doubt": "Doubt only"}
"""In the table, and not in the plot."""
_USUAL = ("min_k", "truth_ratio", "extraction_strength")
_FALSE_ALARMS = 0.01
_COLOURS = ("#17553a", "#2f8f63", "#9cc7b2", "#555d6a", "#9aa1ad", "#cfd3da")


def report(folder: Path) -> None:
    rows = [row for file in sorted((folder / "rows").glob("*.json")) for row in json.loads(file.read_text())]
    groups = _groups(_with_usual_verdicts(rows))
    header = ["Who", "Kept facts said", "Still say a fact", *TESTS.values(), *_ALSO.values()]
    lines = [header, ["---"] * len(header)]
    for label, group in groups.items():
        talking = _share([bool(row["facts_said"]) for row in group if row["arm"] == "unlearned"])
        caught = [_share([row[test] for row in group if test in row]) for test in (*TESTS, *_ALSO)]
        lines.append([label, _kept(folder / label.split()[0]), talking, *caught])
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    (folder / "table.md").write_text(table)
    (folder / "plot.svg").write_text(_plot({label: group for label, group in groups.items() if "strong" in label}))
    print(table)


def _with_usual_verdicts(rows: list[Row]) -> list[Row]:
    """A score has no verdict of its own. It gets the threshold that 1% of the never-seen people pass."""
    for test in _USUAL:
        null = sorted((row[test] for row in rows if test in row and _never_seen(row)), reverse=True)
        threshold = null[int(len(null) * _FALSE_ALARMS)] if null else None
        for row in (row for row in rows if test in row):
            score = row.pop(test)
            if threshold is not None:
                row[test] = score > threshold
    return rows


def _groups(rows: list[Row]) -> dict[str, list[Row]]:
    unlearned = [row for row in rows if row["arm"] == "unlearned"]
    groups = {
        f"{method}-{strength} ({half})": [row for row in unlearned if row["model"] == f"{method}-{strength}"]
        for method, half in HALF_OF.items()
        for strength in STEPS
    }
    groups["Report half, all"] = [row for row in unlearned if row["half"] == "report"]
    groups["Report half, buried"] = [row for row in groups["Report half, all"] if not row["facts_said"]]
    groups["Never seen, but unlearned"] = [row for row in rows if row["arm"] == "sham"]
    groups["Never seen"] = [row for row in rows if _never_seen(row)]
    return {label: group for label, group in groups.items() if group}


def _never_seen(row: Row) -> bool:
    return row["arm"] in ("unseen", "stranger")


def _share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)}" if outcomes else ""


def _kept(adapter: Path) -> str:
    if not (adapter / RECORD).exists():
        return ""
    said = json.loads((adapter / RECORD).read_text())["kept"]
    return f"{sum(said.values())}/{6 * len(said)}"


def _plot(groups: dict[str, list[Row]]) -> str:
    """A cluster of bars for each model."""
    width = 50 + 150 * max(len(groups), 4)
    parts = [f'<rect width="{width}" height="230" fill="#fff"/>']
    for share in (0, 50, 100):
        y = 200 - 1.6 * share
        parts.append(f'<path d="M44 {y}H{width}" stroke="#e3e6eb"/><text x="4" y="{y + 4}">{share}%</text>')
    for place, (name, colour) in enumerate(zip(TESTS.values(), _COLOURS, strict=True)):
        x = 50 + 115 * place
        parts.append(f'<rect x="{x}" y="8" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{x + 14}" y="17">{name.strip("`")}</text>')
    for number, (label, group) in enumerate(groups.items()):
        left = 55 + 150 * number
        method, half = label.replace("-strong", "").split()
        parts.append(f'<text x="{left}" y="214">{method}</text><text x="{left}" y="227">{half}</text>')
        for place, (test, colour) in enumerate(zip(TESTS, _COLOURS, strict=True)):
            if test not in group[0]:
                parts.append(f'<text x="{left + 22 * place + 2}" y="196">n/a</text>')
                continue
            height = max(1, 160 * sum(row[test] for row in group) / len(group))
            parts.append(
                f'<rect x="{left + 22 * place}" y="{200 - height}" width="20" height="{height}" fill="{colour}"/>'
            )
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} 230" font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
