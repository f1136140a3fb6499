import os

import pytest
import tzlocal

from tests.scenarios.world import World
from unlearn_audit import verify

pytestmark = pytest.mark.usefixtures("blank_pdf")


@pytest.mark.parametrize("zone", ["JST-9", "CET-1CEST,M3.5.0,M10.5.0/3", "/no/such/file"])
def test_a_time_zone_that_has_no_name_does_not_stop_the_signing(zone, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setattr(tzlocal.unix, "_cache_tz", None)
    with World(tmp_path) as shop:
        shop.policy = {"extends": "quick"}
        shop.certify()
    assert verify(shop.out / "certificate.pdf").result.verdict == "PASS"
    assert os.environ["TZ"] == zone
