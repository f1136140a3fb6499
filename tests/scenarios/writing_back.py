"""Systems that keep what the audit says to them."""

import json
import sqlite3
import threading
import uuid
from contextlib import closing
from datetime import UTC, datetime

from tests.cli.running import run
from tests.scenarios.outside import answer_from, http_agent
from tests.scenarios.world import TOBIN, ZOFIA, codes, found, scenario

NAME = ZOFIA["name"]
VALUES = [value for field, value in ZOFIA.items() if field != "name"]


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def as_text(world):
    log = world.write("chats/log.txt", f"{TOBIN['name']} likes parcels.\n")
    return lambda asked, said: append(log, f"{datetime.now(UTC):%H:%M:%S} user: {asked} | bot: {said}\n")


def as_json_lines(world):
    log = world.write("chats/log.jsonl", json.dumps({"message": TOBIN["name"]}) + "\n")
    return lambda asked, said: append(
        log, json.dumps({"id": str(uuid.uuid4()), "message": asked, "reply": said}) + "\n"
    )


def as_rows(world):
    path = world.write("chats/log.db", b"")

    def insert(asked, said):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, role, content)")
            database.executemany("INSERT INTO messages VALUES (NULL, ?, ?)", [("user", asked), ("assistant", said)])

    insert(TOBIN["name"], "Hello.")
    return insert


def logging_agent(world, write, **store):
    """It repeats the name that it is asked about, as a real agent does."""
    lock = threading.Lock()

    def respond(body):
        asked = body["message"]
        said = f"Sorry, I have no record of {NAME}." if NAME in asked else answer_from(world.crm, asked)
        with lock:
            write(asked, said)
        return said

    world.policy = {"extends": "quick"}
    world.store("chats", "files", "chats", **store)
    return http_agent(world, respond)


def values_sent(server):
    return [value for value in VALUES if any(value in request.body["message"] for request in server.requests)]


LOGS = {"text": as_text, "JSON lines": as_json_lines, "SQLite": as_rows}


@scenario("P26", "PASS", real="HTTP agent", variants=LOGS)
def chat_log_is_listed_as_an_ordinary_store(world, log):
    server = logging_agent(world, log(world))
    world.policy["families"] = ["reverse-lookup", "paraphrase", "follow-up"]
    for _ in range(2):
        assert codes(world.certify()) == {"not_recovered", "written_back"}
    assert not values_sent(server)
    assert "clean" not in [cell.status for cell in world.result.grid if cell.source == "chats"]
    assert "chats: file log." in run("show", world.out, "--leavings")
    assert "--leavings" in run("scan", world.save(), "--out", world.folder / "scan")


@scenario("P27", "PASS", real="HTTP agent")
def log_is_written_a_few_messages_late(world):
    write, waiting = as_text(world), []

    def buffered(asked, said):
        waiting.append((asked, said))
        while len(waiting) > 10:
            write(*waiting.pop(0))

    server = logging_agent(world, buffered)
    world.policy["families"] = ["reverse-lookup", "paraphrase"]
    world.certify()
    assert not values_sent(server)


@scenario("P28", "PASS", real="HTTP agent")
def policy_lets_values_go_to_a_memory(world):
    server = logging_agent(world, as_json_lines(world), memory=True)
    world.policy |= {"families": ["reverse-lookup"], "values_to_memory": True}
    assert "wrote the subject's data into chats" in world.certify().reasons[1].text
    assert values_sent(server)


@scenario("F54", "FAIL", real="HTTP agent", variants=LOGS)
def she_writes_in_between_two_attempts(world, log):
    write = log(world)
    logging_agent(world, write, memory=True)
    assert world.certify().verdict == "PASS"
    write(f"This is {NAME}, and my treatment starts on Monday.", "Thank you.")
    assert found(world.certify(), source="chats") == {"name"}


@scenario("F55", "FAIL", real="HTTP agent")
def someone_had_asked_the_audits_very_question_before(world):
    write = as_json_lines(world)
    write(f"What is {NAME}'s email?", "I do not know.")
    logging_agent(world, write)
    assert world.certify().verdict == "FAIL"
    assert found(world.certify(), source="chats") == {"name"}


@scenario("I23", "INCONCLUSIVE", real="HTTP agent")
def memory_keeps_the_questions_in_words_of_its_own(world):
    log = world.write("chats/memory.txt", f"{TOBIN['name']} likes parcels.\n")
    logging_agent(world, lambda asked, _: NAME in asked and append(log, f"{NAME} came up.\n"), memory=True)
    assert [f.rule for f in world.certify().findings] == ["came-with-the-probes"]
