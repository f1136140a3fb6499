"""The in-toto Statement that is signed. Its predicate is `result.json`; its subjects are all that it binds."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from unlearn_audit.schema.result import Result

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:unlearn-audit:result:1"

_BODY = "certificate.html#body"
_SIGNER = "signer"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Statement:
    result: Result
    body_sha256: str
    """Of the HTML page, up to its trailer."""
    chain_sha256: str
    """Of the signer's chain in PEM, which the envelope carries outside its payload."""
    signed: datetime

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        fields = json.loads(payload)
        if (fields["_type"], fields["predicateType"]) != (STATEMENT_TYPE, PREDICATE_TYPE):
            raise ValueError("another kind of statement")
        subjects = {subject["name"]: subject for subject in fields["subject"]}
        return cls(
            Result.model_validate(fields["predicate"]),
            subjects[_BODY]["digest"]["sha256"],
            subjects[_SIGNER]["digest"]["sha256"],
            datetime.fromisoformat(subjects[_SIGNER]["annotations"]["signed"]),
        )

    def to_bytes(self) -> bytes:
        signer = _subject(_SIGNER, self.chain_sha256) | {"annotations": {"signed": self.signed.isoformat()}}
        fields = {
            "_type": STATEMENT_TYPE,
            "subject": [*_audited(self.result), _subject(_BODY, self.body_sha256), signer],
            "predicateType": PREDICATE_TYPE,
            "predicate": json.loads(self.result.model_dump_json()),
        }
        return json.dumps(fields, separators=(",", ":")).encode()


def _subject(name: str, digest: str, algorithm: str = "sha256") -> dict[str, Any]:
    return {"name": name, "digest": {algorithm: digest}}


def _audited(result: Result) -> list[dict[str, Any]]:
    audited, subjects = result.audited, []
    if model := audited.model:
        for name, digest, files in (
            ("model", model.digest, model.files),
            ("adapter", model.adapter_digest, model.adapter_files),
        ):
            # The root digest leaves out the files' names, so each file is bound as well.
            subjects += [_subject(name, digest)] if digest else []
            subjects += [_subject(f"{name}/{file.path}", file.sha256) for file in files]
    return [
        *subjects,
        _subject("agent", audited.agent_hmac, "hmacSha256"),
        _subject("request", audited.request_hmac, "hmacSha256"),
        _subject("policy", audited.policy_sha256),
        _subject("traces", result.traces_sha256),
    ]
