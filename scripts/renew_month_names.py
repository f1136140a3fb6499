"""Writes matching/month_names.json from the Unicode CLDR, by way of Babel, which is too large to ship for this."""

import json
from pathlib import Path

from babel.dates import get_month_names

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "uk", "cs", "sv", "da", "tr", "ro", "el", "ar", "hi")

months: dict[str, int] = {}
for language in LANGUAGES:
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in get_month_names(width, context, language).items():
                months.setdefault(name, number)

path = Path(__file__).parents[1] / "unlearn_audit/matching/month_names.json"
path.write_text(json.dumps(months, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
