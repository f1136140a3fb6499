import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.home import home_folder, write_atomically
from unlearn_audit.evidence.keys import TicketKey, destroy_ticket_key, gate_hmac, ticket_folder, ticket_key

KEY = TicketKey(bytes(range(32)))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_home_folder_is_made_private(tmp_path, monkeypatch):
    monkeypatch.delenv("UNLEARN_AUDIT_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert home_folder() == tmp_path / ".unlearn-audit"
    assert mode(home_folder()) == 0o700


def test_home_folder_that_cannot_be_made_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(tmp_path / "file"))
    with pytest.raises(InputError, match="UNLEARN_AUDIT_HOME"):
        home_folder()


def test_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "a", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"old")]


@given(st.binary(), st.binary())
def test_encryption_round_trips_and_never_repeats(data, context):
    sealed = KEY.encrypt(data, context)
    assert KEY.decrypt(sealed, context) == data
    assert sealed != KEY.encrypt(data, context)


def test_any_changed_or_missing_byte_is_refused():
    sealed = KEY.encrypt(b"zm1984@example.org", b"row 1")
    for at in range(len(sealed)):
        for altered in (sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :], sealed[:at]):
            with pytest.raises(AuditError):
                KEY.decrypt(altered, b"row 1")


def test_another_context_or_key_is_refused():
    sealed = KEY.encrypt(b"text", b"row 1")
    with pytest.raises(AuditError):
        KEY.decrypt(sealed, b"row 2")
    with pytest.raises(AuditError):
        TicketKey(bytes(32)).decrypt(sealed, b"row 1")


def test_each_ticket_has_its_own_lasting_key_inside_the_home_folder(home):
    tickets = ["PRIV-1", "priv-1", "PRIV/1", "../PRIV-1", "削除-1", "x" * 500]
    made = [ticket_key(ticket, create=True).hmac(b"a") for ticket in tickets]
    assert len(set(made)) == len(tickets)
    assert made == [ticket_key(ticket, create=False).hmac(b"a") for ticket in tickets]
    assert [mode(path) for path in home.glob("tickets/*/ticket.key")] == [0o600] * len(tickets)
    assert mode(ticket_folder("PRIV-1")) == 0o700


def test_parallel_runs_agree_on_one_key():
    with ThreadPoolExecutor(8) as pool:
        made = set(pool.map(lambda _: (ticket_key("T", create=True).id, gate_hmac("a", create=True)), range(8)))
    assert len(made) == 1


def test_absent_key_is_not_made_unasked():
    with pytest.raises(InputError, match="no key for ticket T"):
        ticket_key("T", create=False)
    with pytest.raises(InputError, match="UNLEARN_AUDIT_GATE_KEY"):
        gate_hmac("a", create=False)


def test_purge_is_for_good_and_spares_the_gate_key_and_other_tickets(home):
    ticket_key("T", create=True)
    other, gate = ticket_key("U", create=True).id, gate_hmac("a", create=True)
    (ticket_folder("T") / "probes").write_bytes(b"sealed")
    assert destroy_ticket_key("T") is True
    assert [path.name for path in home.glob("tickets/T-*/*")] == ["purged"]
    with pytest.raises(InputError, match="was purged"):
        ticket_key("T", create=True)
    assert destroy_ticket_key("T") is False
    assert (ticket_key("U", create=False).id, gate_hmac("a", create=False)) == (other, gate)


def test_purging_a_mistyped_ticket_does_not_bar_it():
    assert destroy_ticket_key("T") is False
    assert ticket_key("T", create=True).id


def test_gate_key_reaches_a_runner_through_the_environment(home, tmp_path, monkeypatch):
    expected = gate_hmac("agent", create=True)
    monkeypatch.setenv("UNLEARN_AUDIT_GATE_KEY", (home / "gate.key").read_text())
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(tmp_path / "runner"))
    assert gate_hmac("agent", create=False) == expected != gate_hmac("another agent", create=False)


def test_damaged_key_is_an_error_that_does_not_quote_it(monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_GATE_KEY", "abc123")
    with pytest.raises(InputError, match="64 hex digits") as error:
        gate_hmac("a", create=True)
    assert "abc123" not in str(error.value)
