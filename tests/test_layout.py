"""What import-linter cannot hold."""

import re
from collections import Counter
from pathlib import Path

import unlearn_audit


def test_no_two_classes_have_one_name():
    sources = (path.read_text() for path in Path(unlearn_audit.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.M))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
