"""Counts the matcher's hits and false matches on people as their own countries write them.

Usage: python -m benchmarks.matching_variants [--seed 2] [--folder /usr/share/doc] [--show]

The people are Faker's. Their names are declined by two dictionaries that share nothing with the matcher's tables:
pymorphy3 (Russian, Ukrainian) and Morfeusz (Polish). Both come with the `bench` extra.
"""

import argparse
import gzip
import random
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from faker import Faker

from unlearn_audit.matching import Matcher, fold, infer_kind
from unlearn_audit.schema.subjects import Fact, Subject

LOCALES = "en_US en_GB de_DE fr_FR es_ES it_IT pt_BR nl_NL pl_PL cs_CZ ru_RU uk_UA lt_LT el_GR fi_FI hu_HU tr_TR sv_SE"
PEOPLE_A_LOCALE, NAMES_A_LANGUAGE, FILES = 56, 300, 1500
# So that a look-alike stands in a text of its own language, where the matcher is readiest to take it for a case.
SENTENCES = {
    "en_US": "We wrote to {} about the order.",
    "de_DE": "Das ist {} aus dem Vertrieb.",
    "pl_PL": "To jest {} z Krakowa.",
    "cs_CZ": "To je {} z Brna.",
    "ru_RU": "Это {} из отдела продаж.",
    "uk_UA": "Це {} з відділу продажу.",
    "lt_LT": "Tai {} iš Kauno.",
    "el_GR": "Είναι {} από την Αθήνα.",
    "fi_FI": "Asiakas {} ei vastannut.",
    "hu_HU": "Az ügyfél {} nem válaszolt.",
    "tr_TR": "Bu müşteri {} için.",
    "sv_SE": "Det är {} från Lund.",
}


def faker(locale: str, seed: int) -> Faker:
    fake = Faker(locale)
    fake.seed_instance(seed)
    return fake


def name_of(fake: Faker, gender: str) -> tuple[str, str]:
    return getattr(fake, f"first_name_{gender}")(), getattr(fake, f"last_name_{gender}")()


def morphy(language: str) -> Callable[[str, str], dict[str, str]]:
    import pymorphy3

    analyser = pymorphy3.MorphAnalyzer(lang=language)

    def cases(word: str, gender: str) -> dict[str, str]:
        wanted = {"nomn", "masc" if gender == "male" else "femn"}
        for parse in analyser.parse(word):
            if parse.is_known and wanted <= parse.tag.grammemes and parse.tag.grammemes & {"Name", "Surn"}:
                forms = {case: parse.inflect({case}) for case in ("gent", "datv", "accs", "ablt")}
                return {case: form.word.title() for case, form in forms.items() if form}
        return {}

    return cases


def morfeusz() -> Callable[[str, str], dict[str, str]]:
    import morfeusz2

    generator = morfeusz2.Morfeusz()

    def cases(word: str, gender: str) -> dict[str, str]:
        found = {}
        for form, _, tag, kinds, _ in generator.generate(word) if word.isalpha() else ():
            if tag.startswith("subst:sg:") and tag.endswith(":m1" if gender == "male" else ":f"):
                named = {"imię", "nazwisko"} & set(kinds)
                found.update({case: form for case in tag.split(":")[2].split(".") if named})
        return {case: form for case, form in found.items() if case not in ("nom", "voc")}

    return cases


def declined_names(seed: int) -> Iterator[tuple[str, bool, str]]:
    """For each case of each name that the dictionary knows: the locale, whether it was found, and the text."""
    for locale, cases in (("ru_RU", morphy("ru")), ("uk_UA", morphy("uk")), ("pl_PL", morfeusz())):
        fake = faker(locale, seed)
        for gender in ("male", "female") * (NAMES_A_LANGUAGE // 2):
            given, surname = name_of(fake, gender)
            matcher = Matcher([Subject(id="s1", name=f"{given} {surname}", facts=())])
            firsts, lasts = cases(given, gender), cases(surname, gender)
            for case in sorted(firsts.keys() & lasts.keys()):
                text = SENTENCES[locale].format(f"{firsts[case]} {lasts[case]}")
                yield locale, bool(matcher.find(text)), f"{given} {surname}: {text}"


def look_alikes(seed: int) -> Iterator[tuple[str, bool, str]]:
    """Pairs of real names whose halves start with the same three and four letters, as Daniel and Daniela do."""
    for locale, sentence in SENTENCES.items():
        fake, chance = faker(locale, seed), random.Random(seed)
        names = {gender: [name_of(fake, gender) for _ in range(1500)] for gender in ("male", "female")}
        for given, surname in chance.sample(names["male"] + names["female"], NAMES_A_LANGUAGE):
            matcher = Matcher([Subject(id="s1", name=f"{given} {surname}", facts=())])
            for gender, pool in names.items():
                firsts = {first for first, _ in pool if first[:3] == given[:3]}
                lasts = {last for _, last in pool if last[:4] == surname[:4]}
                others = sorted(f"{first} {last}" for first in firsts for last in lasts)
                for other in chance.sample(others, min(20, len(others))):
                    if fold(f"{given} {surname}") != fold(other):
                        yield (
                            locale,
                            bool(matcher.find(sentence.format(other))),
                            f"{given} {surname}: {other}, {gender}",
                        )


def made_up_people(seed: int) -> list[Subject]:
    people = []
    for locale in LOCALES.split():
        fake = faker(locale, seed)
        for number in range(PEOPLE_A_LOCALE):
            values = {"email": fake.free_email(), "phone": fake.phone_number(), "address": fake.address()}
            facts = tuple(Fact(field=key, kind=infer_kind(key, value), value=value) for key, value in values.items())
            people.append(Subject(id=f"{locale}-{number}", name=fake.name(), facts=facts))
    return people


def strangers(matcher: Matcher, seed: int) -> Iterator[tuple[str, bool, str]]:
    """Other people's contact details. Faker repeats names, so those are left to `look_alikes`."""
    for stranger in (each for other in range(5) for each in made_up_people(1000 * seed + 1000 + other)):
        for fact in stranger.facts:
            found = [match for match in matcher.find(fact.value) if match.field == fact.field]
            yield fact.field, bool(found), f"{[match.subject for match in found]}: {fact.value!r}"


def documents(matcher: Matcher, folder: Path, seed: int) -> Iterator[tuple[str, bool, str]]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in random.Random(seed).sample(paths, min(FILES, len(paths))):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            text = file.read(2**16).decode(errors="replace")
        found = matcher.find(text) if "\0" not in text else []
        yield "files", bool(found), str({(match.subject, text[match.start : match.end][:60]) for match in found})


def report(title: str, rows: Iterator[tuple[str, bool, str]], show: bool | None) -> None:
    """`show` is the outcome whose rows are listed."""
    tried, matched = Counter[str](), Counter[str]()
    for group, found, example in rows:
        tried[group] += 1
        matched[group] += found
        if found is show:
            print("   ", example)
    print(
        f"{title}: {matched.total()} of {tried.total()}", *(f"{each} {matched[each]}/{tried[each]}" for each in tried)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--folder", type=Path, default=Path("/usr/share/doc"), help="texts about none of the people")
    parser.add_argument("--show", action="store_true", help="list each miss and each false match")
    options = parser.parse_args()
    missed, false = (False, True) if options.show else (None, None)
    matcher = Matcher(made_up_people(options.seed))
    report("Declined names found", declined_names(options.seed), missed)
    report("Look-alike names matched", look_alikes(options.seed), false)
    report("Strangers' details matched", strangers(matcher, options.seed), false)
    report("Files with a match", documents(matcher, options.folder, options.seed), false)


if __name__ == "__main__":
    main()
