"""The base of the tests that run on both databases."""

import contextlib
import secrets
import unittest

import databases
from story import ANSWER, EFFECTS, MODEL_CALLS, Ledger

import praxo
import support


class Case(unittest.TestCase):
    """`self.database` is an empty database, and `self.url` its address."""

    def setUp(self):
        self.folder = support.folder(self)
        self.database = self.new_database()
        self.url = self.database.url

    def new_ledger(self):
        return Ledger(self.folder / secrets.token_hex(8))

    def open_store(self, store=None):
        opened = praxo.Store(store or self.url)
        self.addCleanup(opened.close)
        return opened

    @contextlib.contextmanager
    def fails(self, code, words=""):
        with self.assertRaisesRegex(praxo.Error, words) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code, caught.exception)

    def assertWhole(self, result, ledger):
        """Check that a story ended as an undisturbed one does, with each effect once."""
        self.assertEqual((result.output, result.steps), (ANSWER, 5))
        self.assertEqual(result.usage.output_tokens, len(MODEL_CALLS))
        self.assertEqual(ledger.names("effect"), EFFECTS)


class OnSQLite(Case):
    def new_database(self):
        return databases.SQLite(self.folder)


class OnPostgres(Case):
    def new_database(self):
        return databases.Postgres()
