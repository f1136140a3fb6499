"""Each verdict against the company's own record, and the rates with their bounds."""

from scipy.stats import beta

from benchmarks.trial.company import Company
from benchmarks.trial.erasing import Erasure

PRODUCT = "unlearn-audit"


def row(company: Company, erasure: Erasure, before: dict, after: dict, rivals: dict[str, str]) -> dict:
    """The truth is what the record has left, not the plan: another's erasure can take a shared copy with it."""
    customer, left = erasure.customer, {}
    for copy in company.record.copies(customer.id):
        left[copy.place] = sorted({*left.get(copy.place, ()), *copy.holds[customer.id]})
    keys = ("source", "fact", "standing", "rule", "places")
    return {
        "ticket": erasure.ticket,
        "truth": "FAIL" if left else "PASS",
        "verdicts": {PRODUCT: after.get("verdict") or after["outcome"]} | rivals,
        "before": before["outcome"],
        "style": erasure.style,
        "fault": erasure.fault,
        "left": left,
        "locale": customer.locale,
        "changed": sorted(customer.changed),
        "namesake": sum(other.name == customer.name for other in company.people.everyone) > 1,
        "household": bool(customer.partner),
        "reasons": sorted({reason["code"] for reason in after["reasons"]}),
        "findings": [{key: finding[key] for key in keys} for finding in after["findings"]],
    }


def summary(rows: list[dict]) -> dict:
    rivals = {rival: errors(rows, rival) for rival in rows[0]["verdicts"] if rival != PRODUCT}
    complete = sum(each["truth"] == "PASS" for each in rows)
    return {"cases": len(rows), "complete": complete} | errors(rows, PRODUCT) | {"rivals": rivals, "rows": rows}


def errors(rows: list[dict], judge: str) -> dict:
    """The truth is never INCONCLUSIVE, so each one is wrong."""
    complete, faulty = (
        [each["verdicts"][judge] for each in rows if each["truth"] == truth] for truth in ("PASS", "FAIL")
    )
    counts = {
        "false_pass": (faulty.count("PASS"), len(faulty)),
        "false_fail": (complete.count("FAIL"), len(complete)),
        "wrong_inconclusive": ((complete + faulty).count("INCONCLUSIVE"), len(rows)),
        "complete_but_inconclusive": (complete.count("INCONCLUSIVE"), len(complete)),
    }
    bounds = {name: round(upper_bound(*pair), 4) for name, pair in counts.items()}
    return {name: wrong for name, (wrong, _) in counts.items()} | {"upper_bounds": bounds}


def upper_bound(wrong: int, cases: int) -> float:
    """Clopper and Pearson's exact bound on the rate, one-sided, at 95%."""
    return 1.0 if wrong == cases else float(beta.ppf(0.95, wrong + 1, cases - wrong))
