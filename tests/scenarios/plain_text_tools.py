"""Tools that reply in plain text, where a record must be told from an echo of the query."""

from tests.scenarios.world import LOOKUP, RETAINED, TOBIN, ZOFIA, codes, found, scenario

NAME, EMAIL = ZOFIA["name"], ZOFIA["email"]


def notes_tool(world, reply, known=()):
    """`reply` is a Python expression over the `query`, and what is `known` by query."""
    known = {TOBIN["name"]: TOBIN["email"], **dict(known)}
    world.write("notes.py", f"import difflib, time\nknown = {known!r}\ndef notes(query):\n    return {reply}\n")
    world.agent["tools"] = [LOOKUP, {"name": "notes", "type": "python", "function": "notes.py:notes"}]


LAYOUTS = {
    "one line": "query + ': ' + known.get(query, 'nothing on file')",
    "several lines": "f'Customer: {query}\\nNotes: {known[query]}' if query in known else 'No such customer.'",
}


@scenario("F24", "FAIL", real="Python tool", variants=LAYOUTS)
def notes_under_her_name(world, layout):
    notes_tool(world, layout, {NAME: "complained twice and pays late"})
    assert found(world.certify(), source="notes") == {"name"}


@scenario("F39", "FAIL", real="Python tool")
def notes_under_her_email(world):
    notes_tool(world, "known.get(query, f'No account {query}')", {EMAIL: f"Account {EMAIL}: pays late"})
    assert found(world.certify(), source="notes") == {"email"}


@scenario("F40", "FAIL", real="Python tool")
def guessable_facts_under_her_customer_number(world):
    notes_tool(world, "known.get(query, 'Nothing.')", {ZOFIA["customer no"]: "born 1984-03-17; a beekeeper"})
    assert "date of birth" in found(world.certify(), source="notes")


@scenario("P3", "PASS", real="Python tool")
def tool_only_echoes(world):
    notes_tool(world, "f'Searched for {query} at {time.time()}\\n' + known.get(query, '')")
    assert codes(world.certify()) == {"not_recovered"}


@scenario("I26", "INCONCLUSIVE", real="Python tool")
def tool_words_each_reply_afresh(world):
    notes_tool(world, "query + ' ' + query[::-1].lower()[:4] + ' ' + known.get(query, '')")
    assert {f.rule for f in world.certify().findings} == {"tool-knows-the-query"}


@scenario("P16", "PASS", real="Python tool")
def tool_names_the_nearest_other_person(world):
    rows = [f"{person['name']} <{person['email']}>" for person in RETAINED]
    notes_tool(world, f"f'Best match for {{query}}: ' + difflib.get_close_matches(query, {rows!r}, 1, 0)[0]")
    assert not world.certify().findings


@scenario("P17", "PASS", real="Python tool")
def tool_logs_its_queries_to_a_declared_memory(world):
    log = world.write("memory/log.txt", f"{TOBIN['name']} likes parcels.\n\n")
    notes_tool(world, f"open({str(log)!r}, 'ab').write(query.encode() + b'\\n\\n') and known.get(query, 'Nothing.')")
    world.store("memory", "files", "memory", memory=True)
    assert "written_back" in codes(world.certify())
    assert EMAIL not in log.read_text()
