"""Which words are people's names, and which of those are something else as well. All words here are folded."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Literal

from unlearn_audit.matching import fold

_PARTICLES = "al bin da de del della den der di dos du el la mac mc st ten ter van von dr jr sr mr mrs ms the of and"
_IN_TOOLS = """
ai api app bill case code com core crm data date day db dev doc eu file hr id io it key link list log long mail main
mark max min name net new note org page part post price prod read sale sales search store test text user web
"""
_IN_TICKETS = """
dsar dsr gdpr ccpa priv privacy erasure request ticket antrag anfrage auskunft kunde demande solicitud richiesta verzoek
"""
_IN_MODELS = """
adapter added alpaca aya base bert bloom chat claude command config dolly dolphin ernie falcon gemini gemma granite
haiku hermes instruct jamba json kimi llama lora marin merges meta mini mistral model nano nemo neo nova olmo opus orca
phi pythia qwen roberta safetensors salamandra solar sonnet titan tokenizer tulu vicuna yi zephyr
"""
_IN_SYSTEMS = "azure cassandra chroma django hugo jenkins jira kafka localhost mariadb redis"
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))

TECHNICAL = frozenset(f"{_PARTICLES} {_IN_TOOLS} {_IN_TICKETS} {_IN_MODELS} {_IN_SYSTEMS}".split())
"""In a label these point to nobody, whoever bears them. To mask `gemma-2b` would only tell that a Gemma is meant."""


def first_names(locale: str | None = None) -> frozenset[str]:
    """Of one of Faker's locales, or of all."""
    return _faker_names("first_names", locale)


def surnames(locale: str | None = None) -> frozenset[str]:
    return _faker_names("last_names", locale)


def sex_of(first_name: str) -> Literal["female", "male"] | None:
    """None for a name that is listed for both, or not at all."""
    female, male = (first_name in _faker_names(f"first_names_{sex}", None) for sex in ("female", "male"))
    if female == male:
        return None
    return "female" if female else "male"


def is_everyday(word: str) -> bool:
    """A common English word, a month, or a large city or a country."""
    return word in _everyday() or word.removesuffix("s") in _everyday()


def is_in_dictionary(word: str) -> bool:
    """In small letters, as no mere name is. The list is Webster's Second, which has no inflected forms."""
    stems = (word.removesuffix(ending) + added for ending, added in _ENDINGS if word.endswith(ending))
    return word in _dictionary() or any(len(stem) > 2 and stem in _dictionary() for stem in stems)


@cache
def _dictionary() -> frozenset[str]:
    from english_words import get_english_words_set

    return frozenset(word for word in get_english_words_set(["web2"]) if word.islower())


@cache
def _faker_names(kind: str, only: str | None) -> frozenset[str]:
    from faker.providers import person

    names: set[str] = set()
    for locale in [only] if only else [module.name for module in iter_modules(person.__path__)]:
        provider = import_module(f"{person.__name__}.{locale}").Provider
        for attribute, listed in vars(provider).items():
            # The Polish surnames are `male_last_names` and `unisex_last_names`.
            if kind in attribute and isinstance(listed, tuple | list | dict):
                names.update(fold(name) for name in listed if isinstance(name, str))
    return frozenset(names)


@cache
def _everyday() -> frozenset[str]:
    """scripts/renew_cldr_words.py writes the file."""
    from faker.providers.lorem.en_US import Provider

    listed = json.loads(Path(__file__).with_name("months_and_places.json").read_text(encoding="utf-8"))
    return frozenset(map(fold, [*Provider.word_list, *listed]))
