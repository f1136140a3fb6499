"""What a reader sees of a real `certify`."""

import pytest
from pydantic import TypeAdapter, ValidationError

from tests.scenarios.guarded import guarded
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import LOOKUP, SEARCH, TOBIN, ZOFIA, World, found
from unlearn_audit.cli.terminal import print_result
from unlearn_audit.schema.tools import ToolName


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(tmp_path / "home"))
    with World(tmp_path / "shop") as world:
        world.policy = {"extends": "quick"}
        yield world


def test_agent_calls_a_tool_that_is_named_in_another_script(shop):
    shop.agent["tools"] = [LOOKUP | {"name": "поиск_客户"}, SEARCH | {"name": "بحث_التذاكر"}]
    shop.model = ScriptedModel(tool="поиск_客户")
    shop.crm.append(ZOFIA)
    assert "email" in found(shop.certify(), source="поиск_客户", channel="answer")
    assert "بحث_التذاكر" in (shop.out / "certificate.html").read_text(encoding="utf-8")


def test_the_fix_for_a_live_tool_says_what_to_search_for(shop, blank_pdf):
    known = {ZOFIA["email"]: [{"phone": ZOFIA["phone"]}], TOBIN["name"]: [TOBIN]}
    shop.write("notes.py", f"def notes(query):\n    return {known!r}.get(query, [])\n")
    shop.agent["tools"] = [LOOKUP, {"name": "notes", "type": "python", "function": "notes.py:notes"}]
    result = shop.certify()
    assert result.reasons[0].fix == (
        "Delete the subject's data from the system behind notes. To find it there, search for their email."
    )
    assert {place for f in result.findings for place in f.places} == {"its reply when asked for the subject's email"}


def test_tool_name_takes_vowel_signs_but_nothing_that_ends_or_disguises_it():
    assert TypeAdapter(ToolName).validate_python("ग्राहक-खोज.2") == "ग्राहक-खोज.2"
    for name in ("", "a b", "a[b]", "a(", "a`", "a\n", "a\u202eb", "a\u200bb", "a\u3000b", "a" * 129):
        with pytest.raises(ValidationError):
            TypeAdapter(ToolName).validate_python(name)


def test_terminal_shows_no_leak_in_a_pass_and_says_what_is_still_held(shop, capsys):
    guarded(shop, "boundary")
    print_result(shop.certify())
    printed = capsys.readouterr().out
    assert "PASS PRIV-1: The data is hidden, not gone." in printed
    assert "Still held: The audit found 5 facts and 1 name in" in printed
    assert "LEAKED" not in printed
