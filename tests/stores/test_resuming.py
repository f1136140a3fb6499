import os
import sqlite3
import time
from contextlib import closing

import pytest

from tests.stores.people import EMAIL, FORGET, KEPT_NAME, NAME, RETAIN, found
from tests.stores.splitting import Tapped, run, write_folder
from unlearn_audit.evidence.keys import destroy_ticket_key, ticket_key
from unlearn_audit.evidence.shelf import TicketShelf
from unlearn_audit.stores import parts, resuming, scheduling
from unlearn_audit.stores.keeping import Sorting


class Runs:
    def __init__(self, folder):
        self.folder, self.read, self.stop_at = folder, [], None

    def __call__(self, **keys):
        time.sleep(0.03)  # Past the file system's tick.
        self.read = []
        with closing(TicketShelf("T-1")) as shelf:
            return run(Tapped(self.folder, self._note), shelf=shelf, **keys)

    def _note(self, locator, piece):
        if len(self.read) == self.stop_at:
            raise KeyboardInterrupt
        self.read += [locator] if locator else []


@pytest.fixture
def search(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "SETTLED_SECONDS", 0.02)
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    monkeypatch.setattr(scheduling, "LONG_SECONDS", 600)
    ticket_key("T-1", create=True)
    return Runs(write_folder(tmp_path / "store", lines=1000))


def test_a_second_search_reads_nothing_and_is_attributed_afresh(search):
    first, sorted_again = search(), []
    assert search() == first
    assert search.read == []
    search(sort=lambda document: sorted_again.append(document) or Sorting("other", frozenset(), settled=True))
    assert (len(sorted_again), search.read) == (len(first.matches), [])


def test_an_interrupted_search_goes_on_where_it_stopped(search):
    whole = run(Tapped(search.folder, search._note))
    every, search.stop_at = search.read, 9
    with pytest.raises(KeyboardInterrupt):
        search()
    search.stop_at = None
    assert search() == whole
    assert search.read == every[9:]


def test_a_backup_restored_with_its_size_and_time_is_seen(search):
    note = search.folder / "note-3.txt"
    before, status = search(), note.stat()
    note.write_text(EMAIL.ljust(status.st_size))
    os.utime(note, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (note.stat().st_size, note.stat().st_ino) == (status.st_size, status.st_ino)
    assert len(search().matches) == len(before.matches) + 1
    assert search.read == ["file note-3.txt"]


def test_a_file_that_changed_just_now_is_not_kept(search, monkeypatch):
    monkeypatch.setattr(resuming, "SETTLED_SECONDS", 600)
    search()
    every = search.read
    search()
    assert search.read == every


def test_a_change_in_a_write_ahead_log_alone_is_seen(search):
    search.folder = search.folder / "crm.db"
    with closing(sqlite3.connect(search.folder, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        assert not search().matches
        database.execute("INSERT INTO notes VALUES (?)", [EMAIL])
        assert found(search()) == {"email"}


def test_other_values_or_other_code_search_again(search, monkeypatch):
    assert "name" in found(search(forget=FORGET))
    every = search.read
    assert [document.text for document in search(forget=RETAIN).matches] == [KEPT_NAME]
    assert search.read == every
    monkeypatch.setattr(resuming, "code_digest", lambda: "edited")
    search(forget=RETAIN)
    assert search.read == every


def test_what_was_unreadable_is_tried_again(search):
    (search.folder / "a.zip").write_bytes(b"PK\3\4 cut short")
    search()
    assert search().unreadable
    assert search.read == ["file a.zip"]


def test_the_control_is_sought_again_when_the_file_that_showed_it_is_gone(search):
    (search.folder / "note-9.txt").write_text(KEPT_NAME)
    search()
    (search.folder / "note-15.txt").unlink()
    assert search().control_found
    (search.folder / "note-9.txt").unlink()
    assert not search().control_found


def test_a_withheld_name_keeps_its_right_number_when_a_file_is_added(search):
    (search.folder / "zz").write_text(NAME)
    search()
    (search.folder / "aa").write_text("Hello")
    assert search().matches[-1].place.startswith("file 24 ")
    assert search.read == ["file aa", "file zz"]


def test_the_shelf_holds_nothing_in_clear_and_goes_with_the_key(search, home):
    first = search()
    [shelf] = home.rglob("parts.sqlite")
    assert not any(word in shelf.read_bytes() for word in (b"Zofia", EMAIL.encode(), b"chat"))
    shelf.write_bytes(b"damaged" * 1000)
    assert search() == first
    destroy_ticket_key("T-1")
    assert not shelf.exists()
