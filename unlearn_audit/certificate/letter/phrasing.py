"""Sentences, dates and lists in the letter's language."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime

from unlearn_audit.inputs.columns import header_key
from unlearn_audit.inputs.letter_languages import BLANK, field_names_of, sentences_of
from unlearn_audit.schema.letter import Letter


class Phrasing:
    def __init__(self, letter: Letter) -> None:
        self._sentences = sentences_of(letter)
        self._fields = {header_key(field): name for field, name in field_names_of(letter).items()}

    def __call__(self, key: str, /, **blanks: str) -> str:
        return BLANK.sub(lambda blank: blanks[blank[1]], self._sentences[key])

    def day(self, when: date | None) -> str:
        if when is None:
            return ""
        when = when.astimezone(UTC).date() if isinstance(when, datetime) else when
        month = self("months").split(",")[when.month - 1].strip()
        return self("date", day=str(when.day), month=month, year=str(when.year), iso=when.isoformat())

    def fields(self, fields: Iterable[str]) -> list[str]:
        """As the subject would call them. `email (2)` is an email address too."""
        plain = (re.sub(r" \(\d+\)$", "", field) for field in fields)
        return list(dict.fromkeys(self._fields.get(header_key(field), field.replace("_", " ")) for field in plain))

    def listing(self, names: list[str], most: int | None = None) -> str:
        if most and names[most:]:
            names = [*names[:most], self("others")]
        return self("and", first=", ".join(names[:-1]), last=names[-1]) if names[1:] else "".join(names)
