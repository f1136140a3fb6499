"""Redis: sessions, carts, cached profiles and text-message codes."""

import json
import os
import pickle
import random

import redis

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Place, Record


class Cache:
    def __init__(self, record: Record, rng: random.Random):
        self.record, self.rng = record, rng
        self.client = redis.from_url(os.environ["SHOP_REDIS"])
        self.client.set("config:shop", "Fernway Outdoor")
        names = ("sessions", "carts", "profile cache", "phone codes")
        self.places = [Place(name, "cache", lambda keys: self.client.delete(*keys)) for name in names]

    def sign_in(self, customer: Customer) -> None:
        key = f"session:{self.rng.randbytes(16).hex()}"
        self.client.set(key, json.dumps({"uid": customer.id, "ip": customer.home.ip, "locale": customer.locale}))
        self.record.note("sessions", key, customer.holds("id", "ip"))
        key = f":1:profile:{customer.id}"
        self.client.set(key, pickle.dumps({"display_name": customer.printed, "email": customer.email}))
        self.record.note("profile cache", key, customer.holds("id", "name", "email"))

    def add_to_cart(self, customer: Customer, sku: str) -> None:
        self.client.hincrby(key := f"cart:{customer.id}", sku)
        self.client.zincrby("popular", 1, sku)
        self.record.note("carts", key, customer.holds("id"))

    def send_code(self, customer: Customer) -> None:
        self.client.set(key := f"otp:{customer.phone()}", self.rng.randrange(10**5, 10**6))
        self.record.note("phone codes", key, customer.holds("phone"))

    def tidy(self) -> None:
        """It keeps nothing on disk."""
