"""What the company says in its letter to the subject. None of it is signed, and `gate` does not compare it."""

from datetime import date
from typing import Annotated

from pydantic import Field, StringConstraints

from unlearn_audit.schema.base import Record, Text

LanguageTag = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")]


class KeptData(Record):
    what: Text
    why: Text
    until: date | None = None


class Letterhead(Record):
    """The keys that mean the same in the file and in the job."""

    sender: Text | None = None
    address: Text | None = None
    """Line breaks are kept."""
    contact: Text | None = None
    """Where the subject can reach you."""
    signed_by: Text | None = None
    authority: Text | None = None
    """Your supervisory authority."""
    erased: tuple[Text, ...] = ()
    kept: tuple[KeptData, ...] = ()
    """What you keep, besides the request's `exemptions`."""
    language: LanguageTag = "en"
    fields: dict[str, Text] = Field(default={})
    """A field's name: what the letter calls it."""
    wording: dict[str, Text] = Field(default={})
    """Sentences of your own, by the keys of the shipped languages."""


class Letter(Letterhead):
    logo: str | None = None
    """As a `data:` URL."""
    template: str | None = None
    """The template's text, so that `report` needs no file."""
    template_file: str | None = None
    """For errors."""
