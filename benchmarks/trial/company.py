"""Fernway Outdoor, and half a year of its customers' doings."""

import random
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from anyascii import anyascii

from benchmarks.trial import words
from benchmarks.trial.people import Customer, Population
from benchmarks.trial.record import Record
from benchmarks.trial.systems.assistant import Assistant
from benchmarks.trial.systems.bucket import Bucket
from benchmarks.trial.systems.cache import Cache
from benchmarks.trial.systems.database import Database
from benchmarks.trial.systems.logs import Logs
from benchmarks.trial.systems.post import Post
from benchmarks.trial.systems.repository import Repository
from benchmarks.trial.systems.training import TrainingSet

MONTHS = 6
VISITS_A_MONTH = 0.4
GOODS = ["tent", "rucksack", "rain jacket", "stove", "head torch", "sleeping bag", "boots", "flask"]


class Company:
    def __init__(self, data: Path, seed: int):
        self.rng = rng = random.Random(seed)
        self.record = record = Record()
        self.people = Population(rng)
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.database, self.cache, self.bucket = Database(), Cache(record, rng), Bucket(record)
        self.assistant, self.training = Assistant(data, record), TrainingSet(data, record)
        self.post, self.logs = Post(data, record, rng), Logs(data, record, rng)
        self.repository = Repository(data, record)
        self.systems = [self.database, self.cache, self.bucket, self.assistant]
        self.systems += [self.training, self.post, self.logs, self.repository]
        self.places = {place.name: place for system in self.systems for place in system.places}
        self.subscribers: list[Customer] = []
        self.addresses: dict[tuple, int] = {}
        self.orders = 0
        self.staff = [self.people.fake("en_GB").name() for _ in range(6)]
        self.prices = {number: rng.randrange(9, 300) + 0.95 for number in range(1, len(GOODS) + 1)}
        for number, goods in enumerate(GOODS, 1):
            title = f"Fernway Outdoor {goods}"
            self.database.insert("products", sku=_sku(number), title=title, price=self.prices[number])

    def live(self, customers: int) -> None:
        doings = {self.order: 30, self.browse: 15, self.write_in: 18, self.chat: 18, self.review: 6}
        doings |= {self.send_back: 3, self.marry: 4, self.move: 3, self.change_phone: 3}
        for month in range(1, MONTHS + 1):
            joining = customers * month // MONTHS - len(self.people.everyone)
            visits = round((len(self.people.everyone) + joining) * VISITS_A_MONTH)
            step = timedelta(days=30) / (joining + visits + 1)
            for _ in range(joining):
                self.now += step
                self.sign_up(self.people.newcomer())
            for doing in self.rng.choices(list(doings), list(doings.values()), k=visits):
                self.now += step
                customer = self.rng.choice(self.people.everyone)
                self.cache.sign_in(customer)
                doing(customer)
            self.bucket.export(self.people.everyone, self.subscribers)
            self.training.export()
            if month < MONTHS:
                self.logs.rotate(self.now)

    def sign_up(self, customer: Customer) -> None:
        customer.id = self.database.insert(
            "customers",
            first_name=customer.given,
            last_name=customer.family,
            email=customer.email,
            phone=customer.phone(self.rng.choice(["NATIONAL", "INTERNATIONAL", "E164"])),
            date_of_birth=customer.born,
            locale=customer.locale,
            created_at=self.now,
        )
        self.record.note("account", customer.id, customer.holds("id", "name", "email", "phone", "birth date"))
        # At the latest, the trigger writes this when the account is closed.
        self.record.note("audit log", customer.id, customer.holds("id", "name", "email", "phone", "birth date"))
        self.logs.request(customer, self.now, f"/confirm?email={quote(customer.email)}", "email")
        if self.rng.random() < 0.4:
            self.cache.send_code(customer)
        if self.rng.random() < 0.5:
            row = {"address": customer.email, "greeting": f"Hi {customer.given}", "consented_at": self.now}
            self._insert("newsletter", "marketing.subscribers", row, customer.holds("email", "first name"))
            self.subscribers.append(customer)
        self.order(customer)

    def browse(self, customer: Customer) -> None:
        self.cache.add_to_cart(customer, _sku(self.rng.choice(list(self.prices))))
        self.logs.request(customer, self.now, f"/api/customers/{customer.id}/cart", "id")

    def order(self, customer: Customer) -> None:
        rng = self.rng
        recipient = rng.choice(self.people.everyone) if rng.random() < 0.06 else customer
        self.orders += 1
        number = f"FW-{260_000 + self.orders}"
        customer.orders.append(number)
        products = rng.sample(list(self.prices), rng.randint(1, 3))
        total = round(sum(self.prices[product] for product in products), 2)
        address = self._address(customer, recipient)
        order = self.database.insert(
            "orders", number=number, customer_id=customer.id, address_id=address, placed_at=self.now, total=total
        )
        for product in products:
            self.database.insert("order_items", order_id=order, product_id=product, quantity=1)
        card = {"cardholder": anyascii(customer.printed).upper(), "last4": f"{rng.randrange(10_000):04}"}
        payment = {"order_id": order, "provider_ref": f"pi_{rng.randbytes(10).hex()}", "amount": total}
        self._insert("payments", "payments", payment | card, customer.holds("name", "card"))
        label = f"{recipient.printed}\n{recipient.home}" + f"\nA gift from {customer.printed}" * (recipient != customer)
        shipment = {"order_id": order, "tracking_no": f"JD{rng.randrange(10**15, 10**16)}", "label": label}
        self._insert("shipments", "shipments", shipment, recipient.holds("name", "address"), customer.holds("name"))
        self.logs.event(customer, self.now, "order placed", order=number, total=total)
        if rng.random() < 0.25:
            self.bucket.invoice(customer, number, total)
        if rng.random() < 0.4:
            text = f"Dear {customer.given},\n\nYour order {number} is on its way.\n"
            self.post.mail(customer, self.now, f"Order {number}", text, {}, sent=True)

    def write_in(self, customer: Customer) -> None:
        text, holds = words.message(customer, self.rng)
        subject, assignee = " ".join(text.split()[:4]), self.rng.choice(self.staff)
        self.post.mail(customer, self.now, subject, text, holds, sent=False)
        row = {"requester_id": customer.id, "subject": subject, "assignee": assignee, "opened_at": self.now}
        ticket = self._insert("helpdesk", "helpdesk.tickets", row, holds, customer.holds("id", "first name"))
        reply = f"Hello {customer.given}, sorry about that. We are on it. {assignee}"
        for from_staff, body in ((False, text), (True, reply)):
            self.database.insert("helpdesk.comments", ticket_id=ticket, from_staff=from_staff, body=body)
        self.assistant.index(ticket, customer, text, holds)
        if self.rng.random() < 0.2:
            self.repository.add_case(ticket, customer, text, holds)

    def chat(self, customer: Customer) -> None:
        text, holds = words.message(customer, self.rng)
        thread = str(uuid.UUID(int=self.rng.getrandbits(128), version=4))
        answer = self.assistant.chat(thread, customer, text, holds)
        self.assistant.remember(customer, *words.memory(customer, self.rng))
        self.training.add(thread, customer, text, answer.splitlines()[0], holds)
        self.logs.event(customer, self.now, "chat ended", thread=thread)

    def review(self, customer: Customer) -> None:
        row = {"product_id": self.rng.choice(list(self.prices)), "author_id": customer.id}
        row |= {"shown_as": f"{customer.given} {customer.family[0]}.", "stars": self.rng.randint(1, 5)}
        row |= {"body": f"Held up well on a wet week near {customer.home.city}."}
        self._insert("reviews", "reviews", row, customer.holds("id", "first name"))

    def send_back(self, customer: Customer) -> None:
        self.post.scan_return(customer, self.rng.choice(customer.orders))

    def marry(self, customer: Customer) -> None:
        customer.family = self.people.fake(customer.locale).last_name()
        customer.email = self.people.email(customer)
        customer.changed |= {"name", "email"}
        self.database.update(customer.id, last_name=customer.family, email=customer.email)
        self.logs.event(customer, self.now, "email changed", "email", to=customer.email)

    def move(self, customer: Customer) -> None:
        customer.home = self.people.home(customer.locale)
        customer.changed.add("address")
        self._address(customer, customer)

    def change_phone(self, customer: Customer) -> None:
        customer.mobile = self.people.mobile(customer.country)
        customer.changed.add("phone")
        self.database.update(customer.id, phone=customer.phone("INTERNATIONAL"))
        self.cache.send_code(customer)

    def _address(self, customer: Customer, recipient: Customer) -> int:
        home = recipient.home
        key = (customer.id, recipient.id, recipient.printed, home)
        if key not in self.addresses:
            row = {"customer_id": customer.id, "recipient": recipient.printed, "street": home.street}
            row |= {"city": home.city, "postcode": home.postcode, "country": recipient.country}
            holds = (customer.holds("id"), recipient.holds("name", "address"))
            self.addresses[key] = self._insert("addresses", "addresses", row, *holds)
        return self.addresses[key]

    def _insert(self, place: str, table: str, row: dict, *holds: dict) -> int:
        key = self.database.insert(table, **row)
        self.record.note(place, key, *holds)
        return key


def _sku(product: int) -> str:
    return f"SKU-{4400 + product}"
