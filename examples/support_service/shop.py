"""Stands for the tenants' order system. Every customer has the same two orders, and refunds go into a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

TABLE = "CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, tenant, customer, number, cents)"
ORDERS = {"A-1": ("kettle", 3_500), "A-2": ("espresso machine", 42_000)}


@dataclass(frozen=True)
class Order:
    number: str
    item: str
    refundable_cents: int


@dataclass(frozen=True)
class Customer:
    """One customer's part of the shop. The tools get it as their deps, so no model can name another customer."""

    database: str
    tenant: str
    name: str

    def orders(self) -> list[Order]:
        with self._transaction() as db:
            return [self._order(db, number) for number in ORDERS]

    def refund(self, number: str, cents: int, key: str) -> bool:
        """Pay once for each key, and say whether that much of the order was left to refund."""
        with self._transaction() as db:
            if db.execute("SELECT 1 FROM refunds WHERE key = ?", [key]).fetchone():
                return True
            if number not in ORDERS or cents > self._order(db, number).refundable_cents:
                return False
            db.execute("INSERT INTO refunds VALUES (?, ?, ?, ?, ?)", [key, self.tenant, self.name, number, cents])
            return True

    def _order(self, db: sqlite3.Connection, number: str) -> Order:
        item, price = ORDERS[number]
        query = "SELECT cents FROM refunds WHERE tenant = ? AND customer = ? AND number = ?"
        return Order(number, item, price - sum(row[0] for row in db.execute(query, [self.tenant, self.name, number])))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            db.execute(TABLE)
            yield db
