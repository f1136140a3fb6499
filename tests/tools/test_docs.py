import re
from pathlib import Path

import pytest
import yaml

from tests.tools.specs import agent_spec

PAGE = Path(__file__).resolve().parents[2] / "docs" / "agents.md"
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_is_a_valid_agent_file(tmp_path, example):
    spec = agent_spec(tmp_path, **yaml.load(example, yaml.BaseLoader))
    assert spec.tools or spec.outside
