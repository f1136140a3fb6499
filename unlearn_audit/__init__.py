"""Try to recover erased personal data from a model and its agent, and sign what was found.

The names in `__all__` are the whole public Python API. Everything else in this package may change.
"""

from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unlearn_audit.errors import AuditError, InputError

if TYPE_CHECKING:
    from unlearn_audit.certificate.verification import Verification
    from unlearn_audit.schema.result import Result

__all__ = ["AuditError", "InputError", "Result", "Verification", "certify", "verify"]

# Loaded on first use, so that importing the package, and so `--help`, takes no time.
_TYPES = {"Result": "unlearn_audit.schema.result", "Verification": "unlearn_audit.certificate.verification"}


def certify(request: str | PathLike[str], out: str | PathLike[str] | None = None) -> "Result":
    """Run the audit that a request file describes, and write its certificate to `out` (by default runs/TICKET).

    A FAIL is a result like any other. Raises InputError for bad input, and AuditError if the audit broke off.
    """
    from unlearn_audit.audit.certify import certify_all
    from unlearn_audit.progress import Progress

    (outcome,) = certify_all([Path(request)], Path(out) if out else None, Progress())
    return outcome.result


def verify(file: str | PathLike[str], trust: Sequence[str | PathLike[str]] = ()) -> "Verification":
    """Check a certificate's PDF, HTML or envelope, offline. With no `trust`, only the home folder's signers count."""
    from unlearn_audit import certificate

    return certificate.verify(Path(file), [Path(each) for each in trust])


def __getattr__(name: str) -> Any:
    if name not in _TYPES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_TYPES[name]), name)
