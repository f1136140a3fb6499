"""A slice of `make soak` and of `make fuzz`."""

import pytest

from benchmarks.fuzz.supervisor import TARGETS
from benchmarks.soak.__main__ import rows_of
from benchmarks.soak.checks import Promise
from benchmarks.soak.kills import can_fail
from unlearn_audit.stores.otlp import spans_in_file
from unlearn_audit.stores.places import CannotRead


@pytest.mark.parametrize("name", [name for name, target in TARGETS.items() if target.quick])
def test_a_damaged_sample_is_read_or_refused(name, tmp_path):
    target, folder = TARGETS[name], tmp_path / "case"
    assert target.fault(target.whole(folder)) is None
    faults = {number: target.fault(target.draw(folder, 0, number)) for number in range(10)}
    assert not any(faults.values()), faults


@pytest.mark.stores
def test_a_kill_breaks_no_promise():
    assert [row["breaches"] for row in rows_of(kills=4, seed=0)] == [[]] * 4


@pytest.mark.stores
def test_the_soak_notices_a_draft_in_clear():
    assert can_fail(Promise.NO_MARKER)


@pytest.mark.parametrize("export", ["[" * 30_000, "6" * 60_000], ids=["deep", "a long number"])
def test_telemetry_past_the_limits_is_refused(tmp_path, export):
    (tmp_path / "traces.json").write_text(f'{{"resourceSpans": {export}}}')
    with pytest.raises(CannotRead):
        list(spans_in_file(tmp_path / "traces.json"))
