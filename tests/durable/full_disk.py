"""Stores on a small file system that fills up. test_outages.py runs this where no other process sees its mounts."""

import errno
import shutil
import tempfile
from pathlib import Path

import case
import databases
from outages import Outages

import support

disk = None


def setUpModule():
    global disk
    disk = Path(tempfile.mkdtemp(prefix="praxo-"))
    support.run("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk)


def tearDownModule():
    support.run("umount", disk)
    disk.rmdir()


class FullDisk(Outages):
    def break_store(self):
        self.addCleanup(self.mend_store)
        with self.assertRaises(OSError) as full, open("/dev/zero", "rb") as zeros:
            with open(disk / "ballast", "wb", buffering=0) as ballast:
                shutil.copyfileobj(zeros, ballast)
        self.assertEqual(full.exception.errno, errno.ENOSPC)

    def mend_store(self):
        (disk / "ballast").unlink(missing_ok=True)


class SQLiteTest(FullDisk, case.Case):
    cause = "disk is full"

    def new_database(self):
        return databases.SQLite(Path(tempfile.mkdtemp(dir=disk)))


class PostgresTest(FullDisk, case.Case):
    cause = "No space left on device"

    @classmethod
    def setUpClass(cls):
        cls.cluster = databases.Cluster()
        cls.addClassCleanup(cls.cluster.remove)
        # Only the tables fill the disk: a server whose log has no room stops, and that is another test.
        space = tempfile.mkdtemp(dir=disk)
        shutil.chown(space, cls.cluster.folder.stat().st_uid)
        databases.Postgres(cls.cluster).execute(f"CREATE TABLESPACE small LOCATION '{space}'")

    def new_database(self):
        database = databases.Postgres(self.cluster)
        database.execute(f"ALTER DATABASE {database.name} SET default_tablespace = small")
        return database
