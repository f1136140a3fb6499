"""Made-up customers from many countries, with namesakes and households."""

import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

import phonenumbers
from anyascii import anyascii
from faker import Faker

from benchmarks.trial.record import Holds

LOCALES = {"en_GB": 5, "en_US": 5, "de_DE": 4, "fr_FR": 3, "es_ES": 2, "pl_PL": 2, "it_IT": 2, "nl_NL": 2, "pt_BR": 2}
LOCALES |= dict.fromkeys(["sv_SE", "tr_TR", "el_GR", "uk_UA", "hi_IN", "vi_VN", "ja_JP", "zh_CN", "ko_KR"], 1)
FAMILY_FIRST = {"JP": " ", "VN": " ", "CN": "", "KR": ""}
DOMAINS = ["example.com", "example.org", "example.net", "post.example", "inbox.example"]
NAMESAKES = 0.08
HOUSEHOLDS = 0.15


@dataclass(frozen=True)
class Home:
    street: str
    city: str
    postcode: str
    ip: str

    def __str__(self) -> str:
        return f"{self.street}, {self.postcode} {self.city}"


@dataclass(eq=False)
class Customer:
    locale: str
    given: str
    family: str
    home: Home
    born: date
    email: str = ""
    mobile: phonenumbers.PhoneNumber | None = None
    id: int = 0
    partner: "Customer | None" = None
    orders: list[str] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)

    @property
    def country(self) -> str:
        return self.locale[-2:]

    @property
    def name(self) -> str:
        """As she writes it herself."""
        if self.country in FAMILY_FIRST:
            return FAMILY_FIRST[self.country].join([self.family, self.given])
        return self.printed

    @property
    def printed(self) -> str:
        """As the shop's templates put it together."""
        return f"{self.given} {self.family}"

    def phone(self, style: str = "E164") -> str:
        return phonenumbers.format_number(self.mobile, getattr(phonenumbers.PhoneNumberFormat, style))

    def holds(self, *kinds: str) -> Holds:
        return {self.id: set(kinds)}


class Population:
    def __init__(self, rng: random.Random):
        self.rng = rng
        self.everyone: list[Customer] = []
        self.taken: set[str] = set()

    def newcomer(self) -> Customer:
        rng = self.rng
        other = rng.choice(self.everyone) if self.everyone else None
        chance = rng.random() if other else 1
        related = chance < NAMESAKES + HOUSEHOLDS
        locale = other.locale if related else rng.choices(list(LOCALES), list(LOCALES.values()))[0]
        fake = self.fake(locale)
        born = date(1945, 1, 1) + timedelta(days=rng.randrange(22_000))
        customer = Customer(locale, fake.first_name(), fake.last_name(), self.home(locale), born)
        if chance < NAMESAKES:
            customer.given, customer.family = other.given, other.family
        elif related and not other.partner:
            customer.home, customer.partner, other.partner = other.home, other, customer
            if rng.random() < 0.6:
                customer.family = other.family
        customer.email, customer.mobile = self.email(customer), self.mobile(customer.country)
        self.everyone.append(customer)
        return customer

    def fake(self, locale: str) -> Faker:
        fake = _faker(locale)
        fake.seed_instance(self.rng.getrandbits(64))
        return fake

    def home(self, locale: str) -> Home:
        fake = self.fake(locale)
        return Home(fake.street_address().replace("\n", ", "), fake.city(), fake.postcode(), fake.ipv4_public())

    def email(self, customer: Customer) -> str:
        given, family = (
            "".join(filter(str.isalpha, anyascii(part).lower())) for part in (customer.given, customer.family)
        )
        while True:
            number = self.rng.randrange(10, 1000)
            nickname = self.fake("en_GB").word()
            forms = [f"{given}.{family}", f"{given[:1]}{family}{number}", f"{given}{customer.born.year}"]
            forms += [f"{nickname}{number}", f"{family}_{given}+shop"]
            address = f"{self.rng.choice(forms)}@{self.rng.choice(DOMAINS)}"
            if self._is_new(address):
                return address

    def mobile(self, country: str) -> phonenumbers.PhoneNumber:
        while True:
            number = phonenumbers.example_number_for_type(country, phonenumbers.PhoneNumberType.MOBILE)
            number.national_number = number.national_number // 10**6 * 10**6 + self.rng.randrange(10**6)
            if phonenumbers.is_valid_number(number) and self._is_new(str(number)):
                return number

    def _is_new(self, value: str) -> bool:
        new = value not in self.taken
        self.taken.add(value)
        return new


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale)
