import pytest

from tests.tools.specs import tools_from


@pytest.fixture
def open_all(tmp_path):
    opened = []

    def open_all(**settings):
        tools = tools_from(tmp_path, **settings)
        opened.extend(tools)
        return tools

    yield open_all
    for tool in opened:
        tool.close()


@pytest.fixture
def open_tool(open_all):
    return lambda **settings: open_all(**settings)[0]
