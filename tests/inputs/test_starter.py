import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job, write_starter
from unlearn_audit.inputs.editors import editor_schemas
from unlearn_audit.matching import Matcher

ROOT = Path(__file__).parents[2]


def as_an_editor_reads(path):
    return json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str))


def schema(name):
    return json.loads(editor_schemas()[f"{name}.schema.json"])


def test_the_starter_loads_and_its_tools_hold_the_retained_people_only(tmp_path):
    job = load_job(write_starter(tmp_path / "new")[0])
    assert (job.policy.name, len(job.forget), len(job.retain)) == ("quick", 1, 6)
    matcher = Matcher(job.forget + job.retain)
    for tool in job.deployment.agent.tools:
        found = {(match.subject, match.field) for match in matcher.find(tool.source.read_text())}
        assert found == {(subject.id, field) for subject in job.retain for field in ("name", "email", "phone")}


def test_the_starter_never_overwrites(tmp_path):
    (tmp_path / "retain.csv").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        write_starter(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("retain.csv", "mine")]


def test_the_committed_schemas_are_current():
    committed = {path.name: path.read_text() for path in (ROOT / "schemas").glob("*.json")}
    assert {name for name, _ in committed.items() ^ editor_schemas().items()} == set(), "run: python schemas/renew.py"


def test_the_schemas_accept_the_starter_and_the_shipped_policies(tmp_path):
    for path in (path for path in write_starter(tmp_path) if path.suffix == ".yaml"):
        named = tmp_path / re.search(r"\$schema=(\S+)", path.read_text())[1]
        jsonschema.validate(as_an_editor_reads(path), json.loads(named.read_text()))
    for path in (ROOT / "policies").glob("*.yaml"):
        jsonschema.validate(as_an_editor_reads(path), schema("policy"))


def test_the_request_schema_takes_short_forms_and_catches_a_typo():
    served = {"backend": "openai", "url": "http://127.0.0.1:8000/v1", "name": "bot"}
    request = {"ticket": 4821, "model": served, "forget": {"file": "a.csv", "columns": {"name": "Who"}}}
    validator = jsonschema.Draft202012Validator(schema("request"))
    validator.validate(request)
    assert not validator.is_valid(request | {"polcy": "quick"})
