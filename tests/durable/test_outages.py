"""A stopped database and a full disk."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import case
import databases
from outages import Outages

import support


class StoppedServerTest(Outages, case.OnPostgres):
    cause = "the store failed"

    def setUp(self):
        super().setUp()
        self.open_store().close()
        self.url = {"url": self.url, "timeoutMs": 1500}

    def break_store(self):
        self.addCleanup(self.mend_store)
        self.database.cluster.stop()

    def mend_store(self):
        if self.database.cluster.server.poll() is not None:
            self.database.cluster.start()


class FullDiskTest(unittest.TestCase):
    def run_with_private_mounts(self, tests):
        unshare = [support.program("unshare"), "--mount"]
        if os.geteuid() != 0:
            unshare += ["--map-current-user", "--keep-caps"]
        probe = [*unshare, "mount", "-t", "tmpfs", "tmpfs", support.folder(self)]
        if subprocess.run(probe, capture_output=True).returncode:
            support.skip("needs the right to mount a tmpfs in a namespace")
        support.run(*unshare, sys.executable, "-m", "unittest", tests, cwd=Path(__file__).parent)

    def test_sqlite(self):
        self.run_with_private_mounts("full_disk.SQLiteTest")

    def test_postgres(self):
        databases.postgres_program("initdb")
        self.run_with_private_mounts("full_disk.PostgresTest")
