"""A sample, and the rule that its reader must keep however the sample is damaged."""

import random
import shutil
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.fuzz.mutations import Damaged, damage
from tests.stores.builders import write_files
from unlearn_audit.errors import UnlearnAuditError

Files = Mapping[str, bytes | str]


@dataclass(frozen=True)
class Input:
    folder: Path
    """Holds all of the sample's files."""
    name: str
    """Of the one that is damaged."""
    before: bytes
    damaged: Damaged


@dataclass(frozen=True)
class Target:
    name: str
    sample: Callable[[], Files]
    judge: Callable[[Input], str | None]
    """Reads the input, and says what went wrong. It may raise one of the product's own errors, and no other."""
    to_damage: tuple[str, ...] = ()
    """By default, any of the files."""
    quick: bool = True
    """Whether the tests' slice has it. That takes a sample that is made at once, with the same bytes each time."""

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {name: each.encode() if isinstance(each, str) else each for name, each in self.sample().items()}

    def whole(self, folder: Path) -> Input:
        name = (self.to_damage or sorted(self.files))[0]
        return self._written(folder, name, Damaged(self.files[name], "not damaged", self.files[name]))

    def draw(self, folder: Path, seed: int, number: int) -> Input:
        chance = random.Random(f"{seed} {self.name} {number}")
        name = chance.choice(self.to_damage or sorted(self.files))
        return self._written(folder, name, damage(self.files[name], chance))

    def fault(self, given: Input) -> str | None:
        try:
            return self.judge(given)
        except UnlearnAuditError:
            return None if given.damaged.data != given.before else "the whole sample is refused"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "/unlearn_audit/" in frame.filename][-1:] or frames[-1:]
            return f"{type(error).__name__} at {Path(last[0].filename).name}:{last[0].lineno}"

    def _written(self, folder: Path, name: str, damaged: Damaged) -> Input:
        shutil.rmtree(folder, ignore_errors=True)
        write_files(folder, self.files | {name: damaged.data})
        return Input(folder, name, self.files[name], damaged)


def files_in(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
