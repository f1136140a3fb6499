"""The errors that reach users. Their messages are printed, so they never quote a name or a value."""

from unlearn_audit.installation import how_to_add


class UnlearnAuditError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(UnlearnAuditError):
    """Something that the user gave is wrong. Exit code 2."""

    def __init__(self, problem: str, *, fix: str, file: object = None, place: str | None = None) -> None:
        self.problem, self.fix, self.file, self.place = problem, fix, file, place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where}: {problem}\nFix: {fix}" if where else f"{problem}\nFix: {fix}")


class MissingExtraError(InputError):
    """The request needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the `{extra}` extra, which is not installed.",
            fix=how_to_add(extra),
        )


class AuditError(UnlearnAuditError):
    """The audit itself broke, and no verdict was reached. Exit code 4."""
