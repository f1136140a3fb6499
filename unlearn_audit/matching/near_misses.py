"""Near misses: a value that is in a text but for a typing slip, perhaps in the request."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from unlearn_audit.matching.dates import mentions
from unlearn_audit.matching.folding import WORD, skeleton
from unlearn_audit.matching.phones import Phone
from unlearn_audit.matching.targets import Target
from unlearn_audit.matching.views import View

_LONGEST_VALUE = 80


def _near_date(target: Target, view: View) -> bool:
    year, month, day = target.days[0]
    own = f"{year}{month:02}{day:02}"
    seen = {mention.day for mention in mentions(view.lower) if len(mention.day[0]) == 4}
    # Two slips would reach too many other dates.
    return (year, day, month) in seen or any(OSA.distance(own, f"{y}{m:02}{d:02}") == 1 for y, m, d in seen)


def _runs(parts: list[str], shortest: int, longest: int) -> set[str]:
    """The skeletons, within these lengths, of all runs of whole words."""
    runs = set()
    for first in range(len(parts)):
        run = ""
        for part in parts[first : first + longest]:
            run += part
            if len(run) > longest:
                break
            if len(run) >= shortest:
                runs.add(run)
    return runs


def nearly_shows(target: Target, view: View) -> bool:
    if target.days:
        return _near_date(target, view)
    keys = {skeleton(target.value)}
    if target.kind in ("address", "number"):
        keys.update(target.needles[0].keys)
    if target.kind == "phone":
        keys.update(trunk + national for trunk in ("", "0") for national in Phone(target.value).nationals)
    parts = WORD.findall(view.lower)
    for key in keys:
        if 5 <= len(key) <= _LONGEST_VALUE:
            slips = 1 if len(key) < 9 else 2
            # A run that holds the whole key is no slip: the matcher saw it, and had a reason to turn it down.
            runs = [run for run in _runs(parts, len(key) - slips, len(key) + slips) if run != key]
            if process.extractOne(key, runs, scorer=OSA.distance, score_cutoff=slips):
                return True
    return False
