"""Writes the JSON Schemas in this folder again. Run it after changing a key of any input file."""

from pathlib import Path

from unlearn_audit.inputs.editors import editor_schemas

for name, text in editor_schemas().items():
    Path(__file__).with_name(name).write_text(text, encoding="utf-8")
