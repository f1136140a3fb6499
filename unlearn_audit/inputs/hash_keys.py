"""The keys under which a company hashes emails and phones. The request names only the variables that hold them."""

import os
from collections.abc import Sequence

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.documents import Node
from unlearn_audit.matching.hashes import keyed_hashes, may_be_hashed
from unlearn_audit.schema.subjects import Fact, Subject

_UNSET = "The environment variable for this hash key is not set, or is empty."
_FIX = "Set it to the key or salt. `hash_keys` takes the variable's name, and never the key itself."


def refuse_unset_keys(variables: Sequence[str], node: Node) -> None:
    """The message leaves the name out, since someone may have typed the key in its place."""
    for variable, where in zip(variables, node.each(), strict=False):
        if not os.environ.get(variable):
            raise where.error(_UNSET, _FIX)


def with_keyed_hashes(subjects: Sequence[Subject], variables: Sequence[str]) -> tuple[Subject, ...]:
    if not variables:
        return tuple(subjects)
    secrets = {variable: os.fsencode(os.environ.get(variable, "")) for variable in variables}
    if not all(secrets.values()):
        raise InputError(_UNSET, fix=_FIX, place="hash_keys")
    return tuple(
        subject.model_copy(update={"facts": tuple(_keyed(fact, secrets) for fact in subject.facts)})
        for subject in subjects
    )


def _keyed(fact: Fact, secrets: dict[str, bytes]) -> Fact:
    if not may_be_hashed(fact):
        return fact
    hashes = (each for variable, secret in secrets.items() for each in keyed_hashes(fact, variable, secret))
    return fact.model_copy(update={"keyed": tuple(hashes)})
