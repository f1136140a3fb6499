"""A shop's normalised database of 20 tables, which declares no foreign key. All its people are made up.

Every table numbers its rows from 1, so a customer's id is also that of some order, product and quantity.
"""

import random
import sqlite3
from contextlib import closing

from faker import Faker

COLUMNS = {
    "customers": "id, first_name, last_name, email, phone, address_id, store_id, created_at",
    "addresses": "id, street, postcode, city",
    "stores": "id, name, phone",
    "staff": "id, full_name, email",
    "suppliers": "id, title",
    "categories": "id, title",
    "products": "id, name, category_id, supplier_id, price_cents",
    "stock": "id, product_id, store_id, quantity",
    "orders": "id, customer_id, store_id, total_cents",
    "order_items": "id, order_id, product_id, quantity",
    "shipments": "id, order_id, carrier, weight_grams",
    "invoices": "id, cust_no, amount_cents",
    "invoice_lines": "id, invoice_id, amount_cents",
    "support_tickets": "id, requester, assignee, subject",
    "ticket_messages": "id, ticket_id, body",
    "devices": "id, owner_id, device_id",
    "reviews": "id, author, product_id, stars",
    "wishlists": "id, c_ref, product_id",
    "newsletter": "id, email, lst_src",
    "page_views": "id, device_id, path",
}
WORDS = {"first_name", "last_name", "email", "phone", "created_at", "street", "postcode", "city", "name", "full_name"}
WORDS |= {"title", "carrier", "subject", "body", "device_id", "path"}
SHOP_PHONE = "+44 20 7946 0555"


class Shop:
    def __init__(self, customers, seed=0):
        self.rows = {table: [] for table in COLUMNS}
        self.of = {}
        """For each customer's id: each table and row id that is theirs."""
        self._random, self._fake, self._size = random.Random(seed), Faker("en_GB"), customers
        self._fake.seed_instance(seed)
        self._catalogue()
        for number in range(1, customers + 1):
            self._customer(number)

    def person(self, number):
        _, first, last, email, *_ = self.rows["customers"][number - 1]
        return {"name": f"{first} {last}", "email": email}

    def _add(self, table, owner, *values):
        number = len(self.rows[table]) + 1
        self.rows[table].append((number, *values))
        self.of.setdefault(owner, []).append((table, number))
        return number

    def _catalogue(self):
        pick = self._random.randint
        for number in range(1, 9):
            self._add("stores", None, f"Branch {number}", SHOP_PHONE)
            self._add("staff", None, self._fake.name(), f"clerk{number}@shop.example")
            self._add("suppliers", None, f"Supplier {number}")
            self._add("categories", None, f"Category {number}")
        for number in range(1, self._size + 1):
            self._add("products", None, f"Teapot {number}", pick(1, 8), pick(1, 8), pick(1, 9) * 100 - 1)
            self._add("stock", None, number, pick(1, 8), self._size + 1 - number)

    def _customer(self, me):
        fake, pick = self._fake, self._random.randint
        first, last = fake.first_name(), f"{fake.last_name()}{fake.lexify('????').lower()}"
        email, phone = (
            f"{fake.lexify('??????').lower()}{me}@example.org",
            f"+44 7{pick(100, 699)} {pick(10**5, 10**6 - 1)}",
        )
        street = f"{pick(1, 199)} {fake.lexify('??????').title()} Road"
        address = self._add("addresses", me, street, fake.postcode(), fake.city())
        self._add(
            "customers", me, first, last, email, SHOP_PHONE if me % 10 == 0 else phone, address, pick(1, 8), "2024"
        )
        for _ in range(2):
            order = self._add("orders", me, me, pick(1, 8), pick(1, self._size))
            self._add("order_items", me, order, pick(1, self._size), pick(1, self._size))
            self._add("shipments", me, order, "Post", pick(1, self._size))
        for _ in range(pick(1, 2)):
            invoice = self._add("invoices", me, me, pick(1, self._size))
            self._add("invoice_lines", me, invoice, pick(1, self._size))
        for _ in range(1 + me % 3):
            ticket = self._add("support_tickets", me, me, pick(1, 8), "A late parcel")
            self._add("ticket_messages", me, ticket, "I was in hospital for chemotherapy and missed the van.")
        device = fake.uuid4()
        self._add("devices", me, me, device)
        self._add("page_views", me, device, "/teapots")
        self._add("reviews", me, me, pick(1, self._size), pick(1, 5))
        self._add("wishlists", me, me, pick(1, self._size))
        if me % 2:
            self._add("newsletter", me, email, me)

    def create(self, connection, mark):
        """Through any DB-API connection, whose parameters are written `mark`."""
        cursor = connection.cursor()
        for table, columns in COLUMNS.items():
            names = columns.split(", ")
            typed = [f"{name} {'text' if name in WORDS else 'integer'}" for name in names]
            cursor.execute(f"CREATE TABLE {table} ({', '.join(typed)}, PRIMARY KEY (id))")
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join([mark] * len(names))})", self.rows[table])
        connection.commit()

    def erasure(self, customer, but=()):
        return "".join(f"DELETE FROM {table} WHERE id = {row};" for table, row in self.of[customer] if table not in but)

    def to_sqlite(self, path):
        with closing(sqlite3.connect(path)) as connection:
            self.create(connection, "?")
        return path


def run_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"{script}; VACUUM")
