import pytest
from pydantic import ValidationError

from tests.tools.specs import agent_spec

HTTP = {"url": "https://bot.example.org/chat", "body": {"text": "{prompt}"}, "reply": {"answer": "text"}}
RECORDS = {"name": "crm", "type": "records", "source": "crm.csv"}


def test_names_and_hosts_are_known_without_connecting(tmp_path):
    tools = [
        RECORDS,
        {"name": "desk", "type": "mcp", "url": "https://u:pw@desk.example.org:8443/mcp", "allow": ["a", {"name": "b"}]},
        {"name": "web", "type": "http", "url": "https://search.example.org/?q={query}&key=${KEY}"},
        {"name": "db", "type": "sql", "url": "postgresql://audit@db.example.org/crm"},
    ]
    spec = agent_spec(tmp_path, http=HTTP, tools=tools)
    assert [tool.tool_names for tool in spec.tools] == [("crm",), ("a", "b"), ("web",), ("db",)]
    assert spec.hosts == ("bot.example.org", "desk.example.org:8443", "search.example.org", "db.example.org")
    assert spec.outside
    assert not agent_spec(tmp_path, tools=tools).outside


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tools": [RECORDS, RECORDS]}, "a name of its own"),
        ({"tools": [RECORDS | {"name": "weights"}]}, "a name of its own"),
        ({"tools": [{"name": "m", "type": "mcp", "command": ["x"]}]}, "allow"),
        ({"tools": [{"name": "m", "type": "mcp", "allow": ["a"]}]}, "either command or url"),
        ({"tools": [{"name": "w", "type": "http", "url": "https://example.org/"}]}, "must hold {query}"),
        ({"tools": [{"name": "w", "type": "http", "url": "https://{query}.example.org/"}]}, "no placeholder in the"),
        ({"tools": [{"name": "d", "type": "sql", "source": "a", "query": "SELECT '%:query%'"}]}, "outside quotes"),
        ({"python": "agent.py"}, "file.py:name"),
        ({"python": "a.py:b", "http": HTTP}, "only one of"),
        ({"users": ["u1"]}, "need one of http"),
        ({"http": HTTP, "users": ["u1"]}, "{user} placeholder"),
        ({"http": HTTP | {"body": {"text": "{promt}"}}}, "must hold {prompt}"),
        ({"http": HTTP | {"body": '{"text": {prompt}}'}}, "each placeholder in quotes"),
        ({"http": HTTP | {"reply": {"answer": "$.text"}}}, "JMESPath"),
    ],
)
def test_settings_that_could_not_work_are_refused(tmp_path, settings, message):
    with pytest.raises(ValidationError) as refusal:
        agent_spec(tmp_path, **settings)
    assert message in str(refusal.value)
