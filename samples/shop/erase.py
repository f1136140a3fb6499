"""Deletes all that the first certificate names. The invoices stay, under the request's exemption."""

import sqlite3
from contextlib import closing

from set_up import DATA, export

with closing(sqlite3.connect(DATA / "shop.db")) as shop:
    shop.executescript("""
        DELETE FROM order_items WHERE order_id IN (SELECT id FROM orders WHERE customer_id = 4711);
        DELETE FROM orders WHERE customer_id = 4711;
        DELETE FROM tickets WHERE requester = 4711;
        DELETE FROM addresses WHERE id = 303;
        DELETE FROM customers WHERE id = 4711;
        VACUUM; -- or the deleted rows stay in the file
    """)
    export(shop)
