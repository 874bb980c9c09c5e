"""Tests like those of a small application. The benchmark runs many copies of this file."""

import json
import pathlib
import sqlite3
import tempfile
import unittest


class Orders(unittest.TestCase):
    orders = [{"id": n, "price": n % 17} for n in range(2000)]

    def test_a_file_keeps_them(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(folder, "orders.json")
            file.write_text(json.dumps(self.orders))
            self.assertEqual(json.loads(file.read_text()), self.orders)

    def test_a_database_keeps_them(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            db = sqlite3.connect(pathlib.Path(folder, "orders.db"))
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE orders (id, price)")
            with db:
                db.executemany("INSERT INTO orders VALUES (:id, :price)", self.orders)
            self.assertEqual(db.execute("SELECT count(*) FROM orders").fetchone(), (2000,))
            db.close()

    def test_they_sort_by_price(self) -> None:
        self.assertEqual(sorted(self.orders, key=lambda order: order["price"])[-1]["price"], 16)
