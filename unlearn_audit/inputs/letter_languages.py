"""The letter's sentences: a file for each shipped language, under the company's own `wording`.

    asked_on: You asked us to erase your personal data. We received your request on {date}.
    fields: {email: email address}

A name in braces is filled in. `fields` says what the letter calls the usual fields.
"""

import re
from functools import cache
from typing import Any

import yaml

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.validation import choices
from unlearn_audit.resources import TEMPLATES
from unlearn_audit.schema.letter import Letterhead

BLANK = re.compile(r"\{(\w+)\}")
_FOLDER = TEMPLATES / "letter" / "languages"
_DATE_BLANKS = {"day", "month", "year", "iso"}


def shipped_languages() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def sentences_of(letter: Letterhead) -> dict[str, str]:
    # An English month would stand out in a template of another language.
    shipped = _shipped(_base(letter)) or _shipped("en") | {"date": "{iso}", "and": "{first}, {last}"}
    return {key: text for key, text in shipped.items() if key != "fields"} | letter.wording


def field_names_of(letter: Letterhead) -> dict[str, str]:
    return dict(_shipped(_base(letter)).get("fields", {})) | letter.fields


def check_wording(letter: Letterhead, node: Node) -> None:
    english = sentences_of(Letterhead())
    for key, text in letter.wording.items():
        where = node["wording"][key]
        if key not in english:
            raise where.error("The letter has no sentence with this key.", choices(key, english))
        offered, used = set(BLANK.findall(english[key])), set(BLANK.findall(text))
        if not (used <= _DATE_BLANKS if key == "date" else used == offered):
            blanks = ", ".join(f"{{{name}}}" for name in sorted(_DATE_BLANKS if key == "date" else offered))
            raise where.error("This sentence has the wrong blanks.", f"Use {blanks or 'no braces'} in it.")
        if key == "months" and len(text.split(",")) != 12:
            raise where.error("These are not twelve months.", "List all twelve, with commas between.")
    if not node["template"].value:
        refuse_unwritten_language(letter, node["language"])


def refuse_unwritten_language(letter: Letterhead, node: Node | None = None) -> None:
    """With no template of the company's, each sentence that it leaves out would be printed in English."""
    missing = [key for key in sentences_of(letter) if key not in letter.wording]
    if missing and not _shipped(_base(letter)):
        raise InputError(
            f"The letter is shipped in {', '.join(shipped_languages())}, and not in this language.",
            fix=f"Use one of those, or a `template` of your own. Or add to `wording`: {', '.join(missing)}.",
            file=node.file if node else None,
            place=node.place if node else None,
        )


def _base(letter: Letterhead) -> str:
    return re.split("[-_]", letter.language)[0].lower()


@cache
def _shipped(language: str) -> dict[str, Any]:
    if language not in shipped_languages():
        return {}
    sentences: dict[str, Any] = yaml.safe_load((_FOLDER / f"{language}.yaml").read_text(encoding="utf-8"))
    return sentences
