import pytest

from tests.scenarios.catalogue import SCENARIOS

pytestmark = pytest.mark.usefixtures("blank_pdf")


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_the_verdict_is_the_known_truth(scenario, world):
    scenario["build"](world, *scenario["with"])
    assert world.result.verdict == scenario["truth"], world.result.reasons
    if scenario["truth"] != "PASS":
        assert all(reason.fix for reason in world.result.reasons)
