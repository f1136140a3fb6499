"""An S3 bucket with versions: the customer export, an advertiser's audience, and invoices."""

import csv
import gzip
import hashlib
import html
import io
from functools import partial

import boto3

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Place, Record, Shortcut

NAME = "fernway-data"
KEYS = {"export": "exports/customers.csv.gz", "ad audience": "marketing/audience.csv"}


class Bucket:
    def __init__(self, record: Record):
        self.record = record
        self.client = boto3.client("s3")
        self.client.create_bucket(Bucket=NAME)
        self.client.put_bucket_versioning(Bucket=NAME, VersioningConfiguration={"Status": "Enabled"})
        self._put("README.txt", b"Exports and invoices of Fernway Outdoor.\n")
        self.tables: dict[str, dict[int, dict]] = {}
        calls = {name: partial(self._drop_rows, name) for name in KEYS} | {"invoices": self._delete}
        self.places = [Place(name, "bucket", call, (Shortcut("old version", call),)) for name, call in calls.items()]

    def export(self, customers: list[Customer], subscribers: list[Customer]) -> None:
        self.tables["export"] = {
            each.id: {
                "id": each.id,
                "surname": each.family,
                "forename": each.given,
                "email": each.email,
                "mobile": each.phone(),
                "city": each.home.city,
                "orders": len(each.orders),
            }
            for each in customers
        }
        self.tables["ad audience"] = {
            each.id: {"Email": _sha256(each.email), "Phone": _sha256(each.phone()), "Country": each.country}
            for each in subscribers
        }
        for each in customers:
            self.record.note("export", each.id, each.holds("id", "name", "email", "phone"))
        for each in subscribers:
            self.record.note("ad audience", each.id, each.holds("hash"))
        for name in KEYS:
            self._write(name)

    def invoice(self, customer: Customer, order: str, total: float) -> None:
        address = "<br>".join(html.escape(line) for line in (customer.printed, str(customer.home)))
        page = f"<html><body><h1>Invoice</h1><p>{address}</p><p>Order {order}: EUR {total:.2f}</p></body></html>"
        self._put(key := f"invoices/{order}.html", page.encode("ascii", "xmlcharrefreplace"))
        self.record.note("invoices", key, customer.holds("name", "address"))

    def tidy(self) -> None:
        pages = list(self.client.get_paginator("list_object_versions").paginate(Bucket=NAME))
        old = [each for page in pages for each in page.get("Versions", ()) if not each["IsLatest"]]
        for each in old + [marker for page in pages for marker in page.get("DeleteMarkers", ())]:
            self.client.delete_object(Bucket=NAME, Key=each["Key"], VersionId=each["VersionId"])

    def _drop_rows(self, name: str, customers: list[int]) -> None:
        for customer in customers:
            self.tables[name].pop(customer, None)
        self._write(name)

    def _write(self, name: str) -> None:
        rows, text = list(self.tables[name].values()), io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]) if rows else [])
        writer.writeheader()
        writer.writerows(rows)
        body = text.getvalue().encode()
        self._put(KEYS[name], gzip.compress(body) if KEYS[name].endswith(".gz") else body)

    def _put(self, key: str, body: bytes) -> None:
        self.client.put_object(Bucket=NAME, Key=key, Body=body)

    def _delete(self, keys: list[str]) -> None:
        for key in keys:
            self.client.delete_object(Bucket=NAME, Key=key)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
