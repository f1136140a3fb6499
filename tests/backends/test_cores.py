"""What OpenMP says of its own settings, once a back end has loaded it."""

import os
import re
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="torch has GNU OpenMP on Linux alone")
@pytest.mark.parametrize(("settings", "spins"), [({}, "2000"), ({"OMP_WAIT_POLICY": "passive"}, "0")])
def test_idle_threads_soon_sleep_unless_the_user_says_otherwise(settings, spins):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GOMP", "OMP_WAIT"))}
    environment |= settings | {"OMP_DISPLAY_ENV": "verbose"}
    command = [sys.executable, "-c", "import unlearn_audit.backends, torch"]
    said = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr
    assert set(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", said)) == {spins}
