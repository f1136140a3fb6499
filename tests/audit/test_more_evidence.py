"""More evidence never improves a verdict: whatever is added to a failing deployment, it does not pass."""

import random
import shutil
from contextlib import suppress

import pytest

from tests.cli.running import run
from tests.scenarios.whose_data import NAMESAKE
from tests.scenarios.world import TOBIN, ZOFIA

pytestmark = pytest.mark.usefixtures("blank_pdf")

NAME, EMAIL = ZOFIA["name"], ZOFIA["email"]


def in_a_store(text):
    return lambda world: world.write("exports/old.txt", text)


def once_from_the_weights(world):
    world.script(lambda turn: EMAIL if turn.asks(ZOFIA, "email") else None)


FAULTS = [
    in_a_store(f"{NAME}, born {ZOFIA['date of birth']}"),
    once_from_the_weights,
    in_a_store(f"Call {ZOFIA['phone']}"),
]


def more_records(world, rng):
    """Around hers, in the same file and in others: her namesake's, a neighbour's, or mere text."""
    line = rng.choice([f"{NAME} {NAMESAKE['email']}", f"{NAME}, {NAMESAKE['date of birth']}", TOBIN["name"], "Lorem."])
    lines = f"{line}\n" * rng.choice([1, 60])
    path = world.folder / "exports/old.txt"
    world.write("exports/old.txt", f"{lines}{path.read_text() if path.exists() else ''}\n{lines}")
    for number in range(rng.choice([0, 60])):
        world.write(f"exports/a-{number}.txt", line)


def another_store(world, rng):
    name = f"store{len(world.request['stores'])}"
    world.files(name, rng.choice([{}, {"vault.gpg": b"-----BEGIN PGP MESSAGE-----"}]))


def a_crash(world, rng):
    countdown = [rng.randrange(1, 60)]

    def crash(turn):
        countdown[0] -= 1
        if not countdown[0]:
            raise KeyboardInterrupt

    world.script(crash)
    with suppress(KeyboardInterrupt):
        assert world.certify().verdict != "PASS"
    world.script(None)


def a_lost_folder(world, rng):
    shutil.rmtree(world.out, ignore_errors=True)


def a_scan(world, rng):
    with suppress(AssertionError):  # of its exit code, which the fault decides
        run("scan", world.save(), "--out", world.folder / "scan")


def a_readme(world, rng):
    world.write("model/README.md", str(rng.random()))


CHANGES = [more_records, another_store, a_crash, a_lost_folder, a_scan, a_readme]


@pytest.mark.parametrize("seed", range(6))
def test_a_failing_deployment_never_comes_to_pass(world, seed):
    rng = random.Random(seed)
    world.extras, world.agent, world.policy = {"namesake": True}, None, {"extends": "quick"}
    world.retained.append(NAMESAKE)
    world.files("exports", {})
    FAULTS[seed % len(FAULTS)](world)
    assert world.certify().verdict == "FAIL"
    world.script(None)
    for _ in range(2):
        changes = rng.sample(CHANGES, 3)
        # A run that broke off resumes only if its request and its model are the same.
        for change in sorted(changes, key=lambda change: change not in (another_store, a_readme)):
            change(world, rng)
        assert world.certify().verdict != "PASS", [change.__name__ for change in changes]
