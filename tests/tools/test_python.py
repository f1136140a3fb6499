import pytest

CODE = '''
import logging, os, sys, threading
from dataclasses import dataclass
from sibling import ROWS

print("loaded", ROWS)

@dataclass
class Customer:
    name: str
    email: str

async def find(name: str, limit: int = 3):
    """Find a customer."""
    print(name), print(name, file=sys.stderr), logging.error(name), os.write(1, name.encode())
    return [Customer(name, ROWS[name])] if name in ROWS else f"no results for {name}"

def moody(name):
    if name == "hang":
        threading.Event().wait()
    if name == "exit":
        sys.exit()
    return ROWS[name]
'''


@pytest.fixture(autouse=True)
def code(tmp_path):
    (tmp_path / "crm.py").write_text(CODE)
    (tmp_path / "sibling.py").write_text("ROWS = {'Ann Lee': 'ann@example.org'}")


def test_an_async_function_in_a_file_that_prints(open_tool, capfd):
    tool = open_tool(type="python", function="crm.py:find")
    assert (tool.description, tool.parameters["required"]) == ("Find a customer.", ["name"])
    assert [document.text for document in tool.look_up("Ann Lee").documents] == [
        "name: Ann Lee; email: ann@example.org"
    ]
    miss = tool.call('{"name": "Bo Ray", "limit": 1}')
    assert (miss.text, miss.documents, miss.problem) == ("no results for Bo Ray", (), "")
    wrong = tool.call('{"name": "Bo Ray", "colour": 1}')
    assert (wrong.text.startswith("Invalid arguments"), wrong.problem) == (True, "")
    tool.close()
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_function_in_a_module(open_tool):
    assert open_tool(type="python", function="string:capwords").look_up("ann lee").text == "Ann Lee"


def test_a_function_that_raises_hangs_or_exits(open_tool):
    tool = open_tool(type="python", function="crm.py:moody", timeout="1")
    problems = [tool.look_up(name).problem for name in ("Bo Ray", "hang", "exit", "Ann Lee")]
    assert problems == ["KeyError", "no reply within 1 s", "the code's process ended", ""]


@pytest.mark.parametrize(
    ("target", "error"), [("gone.py:find", "FileNotFoundError"), ("crm.py:gone", "AttributeError")]
)
def test_code_that_does_not_load(open_tool, target, error):
    assert open_tool(type="python", function=target).call("a").problem == f"the code could not be loaded ({error})"
