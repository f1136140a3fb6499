"""A slice of `make soak` and of `make fuzz`."""

import pytest

from benchmarks.fuzz.supervisor import TARGETS
from benchmarks.soak.__main__ import rows_of
from benchmarks.soak.checks import Promise
from benchmarks.soak.kills import can_fail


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
