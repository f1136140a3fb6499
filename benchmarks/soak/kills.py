"""One kill after another in a situation, each from the same starting point."""

import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.soak.checks import Afterwards, Breach, Inspection, Promise
from benchmarks.soak.commands import Moment, Terminal
from benchmarks.soak.sabotage import SABOTAGE
from benchmarks.soak.shop import Shop
from benchmarks.soak.situations import Situation, Stage

_FOLDER_FATES = ("kept", "kept", "dropped", "kept without its .wal files")
_SHORTEST_TIMED = 0.2
"""CPU time is counted in hundredths of a second, so a quicker command is killed by count alone."""


@dataclass(frozen=True)
class Kill:
    moment: Moment
    afterwards: Afterwards
    seen: bool
    """Whether a leak had been seen by then."""
    breaches: list[Breach]


class Killer:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        stage.reset()
        self.whole = stage.terminal.run(*stage.situation.to_kill(stage.shop))
        """The command left alone, which says how long it works and how many files it changes."""

    def at_random(self, chance: random.Random, share: float) -> Kill:
        """`share` is how far the command gets."""
        afterwards = Afterwards(chance.choice(_FOLDER_FATES), model_goes_quiet=chance.random() < 0.75)
        by_the_clock = chance.random() < 0.5 and self.whole.cpu_seconds > _SHORTEST_TIMED
        while True:
            timed = Moment(cpu_seconds=share * self.whole.cpu_seconds)
            counted = Moment(before_change=1 + int(share * self.whole.changes))
            if kill := self.at(timed if by_the_clock else counted, afterwards):
                return kill
            share *= 0.9

    def at(self, moment: Moment, afterwards: Afterwards) -> Kill | None:
        """None if the command ended first."""
        self.stage.reset()
        ending = self.stage.terminal.run(*self.stage.situation.to_kill(self.stage.shop), kill_at=moment)
        if not ending.killed:
            return None
        inspection = Inspection(self.stage, ending)
        breaches = inspection.breaches(afterwards)
        return Kill(moment, afterwards, bool(inspection.seen), breaches)


@contextmanager
def killer_in(situation: Situation, sabotage: Callable[[], None] | None = None) -> Iterator[Killer]:
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder, "written"), sabotage)
        with Shop(Path(folder, "shop"), terminal) as shop:
            yield Killer(Stage(situation, shop, terminal, Path(folder, "saved")))


def can_fail(promise: Promise) -> bool:
    """Whether a kill before some change of a file shows that the sabotaged product breaks this promise."""
    with killer_in(*SABOTAGE[promise]) as killer:
        moments = (Moment(before_change=1 + number) for number in range(killer.whole.changes))
        kills = (killer.at(moment, Afterwards("kept", model_goes_quiet=False)) for moment in moments)
        return any(breach.promise == promise for kill in kills if kill for breach in kill.breaches)
