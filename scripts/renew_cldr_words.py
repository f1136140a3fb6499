"""Writes the two word lists that come from the Unicode CLDR. Babel, which has it, is too large to ship for these."""

import json
from pathlib import Path

from babel.core import Locale, get_global
from babel.dates import get_month_names

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "uk", "cs", "sv", "da", "tr", "ro", "el", "ar", "hi")

months: dict[str, int] = {}
for language in LANGUAGES:
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in get_month_names(width, context, language).items():
                months.setdefault(name, number)

english = Locale("en")
cities = [zone.rpartition("/")[2] for zone in get_global("zone_territories")]
everyday = sorted({*english.months["format"]["wide"].values(), *english.territories.values(), *cities})

package = Path(__file__).parents[1] / "unlearn_audit"
for file, words in {"matching/month_names.json": months, "inputs/months_and_places.json": everyday}.items():
    (package / file).write_text(json.dumps(words, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
