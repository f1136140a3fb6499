"""Pydantic's complaints, reworded to give a line and a fix and to quote nothing that the user typed."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.documents import Node

Model = TypeVar("Model", bound=BaseModel)
Schema = dict[str, Any]

_NEEDS = {
    "model_type": "keys and values",
    "model_attributes_type": "keys and values",
    "dict_type": "keys and values",
    "tuple_type": "a list",
    "list_type": "a list",
    "string_type": "text (in quotes, if it holds `: ` or starts with a bracket)",
    "path_type": "a path",
    "string_too_short": "a value",
    "date_from_datetime_parsing": "a date, written as YYYY-MM-DD",
    "date_from_datetime_inexact": "a date, written as YYYY-MM-DD",
}


def validate(model: type[Model], node: Node) -> Model:
    try:
        return model.model_validate(node.value, context={"folder": node.file.parent})
    except ValidationError as error:
        problems = error.errors(include_input=False, include_url=False)
    except (OSError, RuntimeError):  # From a path that is too long, or starts with an unknown ~user.
        raise node.error("A path here cannot be used.", "Check each path, and write ~ only as ~/.") from None
    # A mistyped key also shows up as a missing one, and the typo is the better clue.
    first = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
    raise _reworded(first, model.model_json_schema(), node)


def choices(typed: str, known: Iterable[str]) -> str:
    """A fix that names what is allowed, and never what was typed."""
    known = list(dict.fromkeys(known))
    close = get_close_matches(typed[:100].lower(), known, n=1)
    return (f"Did you mean `{close[0]}`? " if close else "") + f"Use one of: {', '.join(known) or '(there are none)'}."


def _reworded(problem: ErrorDetails, root: Schema, node: Node) -> InputError:
    kind, steps = problem["type"], problem["loc"]
    if kind in ("extra_forbidden", "missing"):
        node, keys, schemas = _follow(steps[:-1], root, node)
        under = f" under `{'.'.join(keys)}`" if keys else ""
        if kind == "missing":
            return node.error(f"The key `{steps[-1]}` is missing{under}.", "Add it.")
        known = [key for schema in schemas for key in schema.get("properties", ())]
        where = node[steps[-1]] if isinstance(node.value, dict) else node
        return where.error(f"There is an unknown key{under}.", choices(str(steps[-1]), known))
    node, keys, schemas = _follow(steps, root, node)
    what = f"`{'.'.join(keys)}`" if keys else "This"
    if kind == "plugin":
        return node.error(problem["ctx"]["problem"], problem["ctx"]["fix"])
    if kind == "union_tag_invalid":
        tags = [tag for schema in schemas for tag in schema.get("discriminator", {}).get("mapping", ())]
        return node.error(f"{what} needs a known `type`.", choices(problem.get("ctx", {}).get("tag", ""), tags))
    if kind == "literal_error":
        allowed = [str(one) for schema in schemas for one in schema.get("enum", [schema.get("const")]) if one]
        return node.error(f"{what} has a value that is not allowed.", choices(str(node.value), allowed))
    if kind in _NEEDS:
        return node.error(f"{what} is empty or has the wrong form.", f"It needs {_NEEDS[kind]}.")
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    return node.error(f"{what} is not valid.", f"Change it: {message.rstrip('.')}.")


def _follow(steps: tuple[int | str, ...], root: Schema, node: Node) -> tuple[Node, list[str], list[Schema]]:
    """Walks the file and its schema together. Only keys that the schema knows are kept, as the rest may be names."""
    keys, schemas = [], _alternatives([root], root)
    for step in steps:
        if isinstance(step, int):
            inner = [one["items"] for one in schemas if "items" in one]
        elif inner := [one["properties"][step] for one in schemas if step in one.get("properties", ())]:
            keys.append(step)
        else:
            inner = [one["additionalProperties"] for one in schemas if one.get("additionalProperties")]
        if isinstance(node.value, list if isinstance(step, int) else dict):
            node = node[step]
        schemas = _narrowed(_alternatives(inner, root), node, root) or schemas
    return node, keys, schemas


def _narrowed(schemas: list[Schema], node: Node, root: Schema) -> list[Schema]:
    """Of all the stores' or tools' schemas, the one that the node names, if it names a known one."""
    for tags in (schema["discriminator"] for schema in schemas if "discriminator" in schema):
        name = node.value.get(tags["propertyName"]) if isinstance(node.value, dict) else None
        if isinstance(name, str) and name in tags["mapping"]:
            return _alternatives([{"$ref": tags["mapping"][name]}], root)
    return schemas


def _alternatives(schemas: list[Any], root: Schema) -> list[Schema]:
    found = []
    for schema in (schema for schema in schemas if isinstance(schema, dict)):
        referred = [root["$defs"][schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
        found += [schema, *_alternatives(referred + schema.get("anyOf", []) + schema.get("oneOf", []), root)]
    return found
