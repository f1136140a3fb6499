"""A folder that is cut into many parts, and ways to watch its search."""

import json
import os
import random
import sys
from dataclasses import replace
from functools import partial

import cloudpickle

from tests.stores.people import EMAIL, FORGET, KEPT_NAME, NAME, RETAIN
from unlearn_audit.progress import Progress
from unlearn_audit.stores import SearchAids, search_store
from unlearn_audit.stores.kinds.files import FilesStore

# Workers cannot import the tests.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def write_folder(folder, lines=3000):
    chance = random.Random(5)
    folder.mkdir()
    said = [chance.choices(["Where is my parcel?", NAME, EMAIL], [200, 1, 1])[0] for _ in range(lines)]
    (folder / "chat.log").write_text("".join(f"{number} Señora wrote: {text}\n" for number, text in enumerate(said)))
    (folder / "chat.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in said))
    for number in range(20):
        (folder / f"note-{number}.txt").write_text({7: NAME, 15: KEPT_NAME}.get(number, "Nothing to report."))
    return folder


class Watcher(Progress):
    def __init__(self):
        self.total, self.done, self.notes = None, 0, []

    def measure(self, total):
        self.total = total

    def advance(self, done):
        self.done += done

    def note(self, text):
        self.notes.append(text)


class Tapped(FilesStore):
    """Calls `tap(part's locator, piece)` in whichever process reads a part."""

    def __init__(self, source, tap):
        super().__init__("files", source)
        self.tap = tap

    def parts(self):
        for part in super().parts():
            yield replace(part, read=partial(_tapped, self.tap, part.where.locator, part.piece, part.read))


def _tapped(tap, locator, piece, read, picker):
    tap(locator, piece)
    return read(picker)


def die_once(marks, main, locator, piece):
    """Kills the worker that first reads the third range of the log, and notes every other process that reads."""
    if os.getpid() == main:
        return
    (marks / f"pid-{os.getpid()}").touch()
    if (locator, piece) == ("file chat.log", 2) and not (marks / "died").exists():
        (marks / "died").touch()
        os.kill(os.getpid(), 9)


def die_always(main, locator, piece):
    if locator == "file note-3.txt" and os.getpid() != main:
        os.kill(os.getpid(), 9)


def run(store, forget=FORGET, sort=None, **aids):
    return search_store(store, forget, RETAIN, sort, SearchAids(**aids))
