"""PostgreSQL: the shop's tables, the helpdesk's and marketing's."""

import os
from functools import partial
from pathlib import Path

import psycopg

from benchmarks.trial.record import Place, Shortcut

TABLES = {
    "addresses": "addresses",
    "payments": "payments",
    "shipments": "shipments",
    "reviews": "reviews",
    "helpdesk": "helpdesk.tickets",
    "newsletter": "marketing.subscribers",
}
STYLES = {
    "rows deleted": [
        "DELETE FROM orders WHERE customer_id = %(id)s",
        "DELETE FROM customers WHERE id = %(id)s",
    ],
    "orders kept, unlinked": ["DELETE FROM customers WHERE id = %(id)s"],
    "account blanked": [
        "UPDATE orders SET customer_id = NULL WHERE customer_id = %(id)s",
        """UPDATE customers SET first_name = 'Deleted', last_name = 'User', phone = NULL, date_of_birth = NULL,
           email = gen_random_uuid() || '@erased.invalid', deleted_at = now() WHERE id = %(id)s""",
    ],
}
"""How teams close an account. The last two keep the orders, with nothing in them about a person, for the books."""


class Database:
    def __init__(self) -> None:
        self.connection = psycopg.connect(os.environ["SHOP_DATABASE"], autocommit=True)
        self.connection.execute(Path(__file__).with_name("schema.sql").read_text())
        self.styles: dict[int, str] = {}
        flag = Shortcut("soft delete", self._flag, survives_tidying=True)
        self.places = [
            *(Place(name, "shop", partial(self._delete, table, "id")) for name, table in TABLES.items()),
            Place("account", "shop", self._close, (flag,)),
            # After the account, whose closing the trigger logs.
            Place("audit log", "shop", partial(self._delete, "audit_log", "row_id")),
        ]

    def insert(self, table: str, **row: object) -> int:
        marks = ", ".join(["%s"] * len(row))
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks}) RETURNING {_key(table)}"
        return self.connection.execute(query, list(row.values())).fetchone()[0]

    def update(self, customer: int, **row: object) -> None:
        changes = ", ".join(f"{column} = %s" for column in row)
        self.connection.execute(f"UPDATE customers SET {changes} WHERE id = %s", [*row.values(), customer])

    def tidy(self) -> None:
        self.connection.execute("VACUUM FULL")

    def _delete(self, table: str, column: str, ids: list[int]) -> None:
        self.connection.execute(f"DELETE FROM {table} WHERE {column} = ANY(%s)", [ids])

    def _close(self, customers: list[int]) -> None:
        for customer in customers:
            for statement in STYLES[self.styles[customer]]:
                self.connection.execute(statement, {"id": customer})

    def _flag(self, customers: list[int]) -> None:
        self.connection.execute("UPDATE customers SET deleted_at = now() WHERE id = ANY(%s)", [customers])


def _key(table: str) -> str:
    return "order_id" if table == "order_items" else "id"
