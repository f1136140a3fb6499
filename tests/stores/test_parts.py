import os
import random
import sys
import time
from functools import partial

import pytest

from tests.stores.people import EMAIL, NAME, found
from tests.stores.splitting import Tapped, Watcher, die_always, die_once, run, write_folder
from unlearn_audit.errors import InputError
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.stores import Store, parts, scheduling, seeking
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.places import Where


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "store")


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)


@pytest.fixture
def with_workers(monkeypatch, small_parts):
    monkeypatch.setenv("UNLEARN_AUDIT_WORKERS", "2")
    return partial(monkeypatch.setattr, scheduling, "MANY_BYTES", 0)


def test_ranges_of_json_lines_give_what_the_whole_file_does(folder, monkeypatch):
    store = FilesStore("files", folder / "chat.jsonl")
    whole = run(store)
    monkeypatch.setattr(parts, "PART_BYTES", 9_000)
    assert len(list(store.parts())) > 5
    assert run(store) == whole
    assert len(whole.matches) > 10


def test_a_range_of_text_is_numbered_by_the_lines_of_the_whole_file(folder, small_parts):
    lines = (folder / "chat.log").read_text().splitlines()
    matches = run(FilesStore("files", folder / "chat.log")).matches
    assert int(matches[-1].place.split()[-1]) > 2500
    for document in matches:
        assert document.text.startswith(lines[int(document.place.split()[-1]) - 1])


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_value_across_the_edge_of_a_range_is_found(tmp_path, monkeypatch, gap):
    monkeypatch.setattr(parts, "PART_BYTES", 70_000)
    for shift in range(0, 16, 3):
        text = ("é " * 23_333)[: 46_660 - shift] + f" {NAME.replace(' ', gap)} " + "é " * 30_000
        (tmp_path / "a.txt").write_text(text)
        result = run(FilesStore("files", tmp_path))
        assert (found(result), result.unreadable) == ({"name"}, ())


def test_binary_data_in_one_range_is_unreadable_and_still_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 100_000)
    noise = random.Random(1).randbytes(50_000)
    (tmp_path / "a.log").write_bytes(b"Hello\n" * 35_000 + noise + f" {EMAIL} ".encode() + noise)
    result = run(FilesStore("files", tmp_path))
    assert result.unreadable
    assert any(EMAIL in document.text for document in result.matches)


def test_a_file_that_is_replaced_between_its_ranges_is_unreadable(folder, small_parts):
    def rotate(locator, piece):
        if (locator, piece) == ("file chat.log", 2):
            (folder / "new").write_text((folder / "chat.log").read_text()[30_000:])
            (folder / "new").replace(folder / "chat.log")

    assert "rewritten" in run(Tapped(folder, rotate)).unreadable[0].reason


def test_a_small_store_starts_no_worker_and_counts_its_bytes(folder, small_parts, monkeypatch):
    monkeypatch.setattr(scheduling, "hire", lambda *_: pytest.fail("workers were started"))
    monkeypatch.setattr(scheduling, "LONG_SECONDS", 600)
    watcher = Watcher()
    assert run(FilesStore("files", folder), progress=watcher).control_found
    assert watcher.done == watcher.total == sum(path.stat().st_size for path in folder.iterdir())


def test_a_listing_that_breaks_off_is_unreadable(folder):
    class Broken(Store):
        name = "broken"
        read = FilesStore("files", folder).read

        def parts(self):
            yield from FilesStore("files", folder).parts()
            raise OSError(NAME)

    assert [part.reason for part in run(Broken()).unreadable] == ["it could not be listed to its end (OSError)"]


def test_a_wrong_number_of_workers_is_refused(folder, with_workers, monkeypatch):
    with_workers()
    monkeypatch.setenv("UNLEARN_AUDIT_WORKERS", "many")
    with pytest.raises(InputError, match="UNLEARN_AUDIT_WORKERS"):
        run(FilesStore("files", folder))


@pytest.mark.stores
def test_workers_find_what_one_process_finds_though_one_is_killed(folder, tmp_path, with_workers):
    alone = run(FilesStore("files", folder))
    with_workers()
    assert run(Tapped(folder, partial(die_once, tmp_path, os.getpid()))) == alone
    assert (tmp_path / "died").exists()
    assert len(list(tmp_path.glob("pid-*"))) >= 2


@pytest.mark.stores
def test_a_part_that_kills_every_worker_is_unreadable_and_spoils_no_other(folder, with_workers):
    alone = run(FilesStore("files", folder))
    with_workers()
    result = run(Tapped(folder, partial(die_always, os.getpid())))
    assert [(part.locator, "died" in part.reason) for part in result.unreadable] == [("file note-3.txt", True)]
    assert result.matches == alone.matches


@pytest.mark.stores
def test_nothing_is_dropped_of_a_part_that_gives_too_much_to_send(with_workers):
    count = seeking.HEAVIEST // 400 + 1000
    items = [*[Unreadable(place="a row", reason="damaged")] * count, Document(text=EMAIL)]

    class Flood(Store):
        name = "flood"
        read = partial(iter, items)

        def parts(self):
            yield parts.Part(Where(), lambda _: iter(items))

    with_workers()
    result = run(Flood())
    assert (len(result.unreadable) + result.more_unreadable, found(result)) == (count, {"email"})


@pytest.mark.stores
def test_a_worker_that_grows_is_not_replaced(folder, with_workers):
    def grow(locator, piece):
        if piece == 1:
            sys.__dict__.setdefault("ballast", b"x" * 400 * 10**6)
            time.sleep(1.5)  # The pool looks at a worker's memory once a second.

    with_workers()
    watcher = Watcher()
    run(Tapped(folder, grow), progress=watcher)
    assert watcher.notes == []
