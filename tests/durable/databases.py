"""Empty databases of both kinds, and a PostgreSQL server that a test may stop."""

import atexit
import contextlib
import functools
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import support


def postgres_program(name):
    """Give one of PostgreSQL's programs, which Debian keeps off the PATH, or skip."""
    versions = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return versions[-1] if versions else support.program(name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def psql(url, script):
    """Run a script, and give its rows as lines."""
    options = "--no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1"
    return support.run(postgres_program("psql"), *options.split(), url, input=script).strip()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("waited in vain")
        time.sleep(0.01)


class Cluster:
    """A PostgreSQL server on a free loopback port."""

    def __init__(self, primary=None):
        """With a primary, it is that one's standby."""
        initdb = postgres_program("initdb")
        self.folder = Path(tempfile.mkdtemp(prefix="praxo-"))
        self.owner = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.owner["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        self.password = primary.password if primary else secrets.token_hex()
        (self.folder / "password").write_text(self.password)
        options = "-D data -U praxo --pwfile password -A password -E UTF8 --no-locale --no-sync"
        if primary:
            options = "-D data --write-recovery-conf --no-sync --checkpoint fast -d"
            support.run(postgres_program("pg_basebackup"), *options.split(), primary.url("postgres"), **self.owner)
        else:
            support.run(initdb, *options.split(), **self.owner)
        self.port = free_port()
        self.start()

    def url(self, database):
        return f"postgres://praxo:{self.password}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    def start(self):
        # The machine stays up when the server is stopped, so no test needs it to wait for the disk (-F).
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        command = [postgres_program("postgres"), "-D", "data", "-k", "", "-F", *address]
        log = self.folder / "log"
        with log.open("w") as output:
            self.server = subprocess.Popen(command, stdout=output, stderr=output, **self.owner)
        while subprocess.run([postgres_program("pg_isready"), "--quiet", *address]).returncode:
            if self.server.poll() is not None:
                raise AssertionError(f"PostgreSQL did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def stop(self):
        """Stop at once, with no checkpoint, so that the next start is a recovery."""
        self.server.send_signal(signal.SIGQUIT)
        self.server.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


@functools.cache
def shared_cluster():
    cluster = Cluster()
    atexit.register(cluster.remove)
    return cluster


class SQLite:
    kind = "sqlite"

    def __init__(self, folder):
        self.path = folder / "runs.db"
        self.url = f"sqlite:{self.path}"

    def execute(self, script):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def value(self, query):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            return str(connection.execute(query).fetchone()[0])

    def restore(self, fixture):
        shutil.copyfile(fixture / "store.sqlite", self.path)


class Postgres:
    kind = "postgres"

    def __init__(self, cluster=None):
        self.cluster = cluster or shared_cluster()
        self.name = f"test_{secrets.token_hex(8)}"
        self.url = self.cluster.url("postgres")
        self.execute(f"CREATE DATABASE {self.name}")
        self.url = self.cluster.url(self.name)

    def execute(self, script):
        psql(self.url, script)

    def value(self, query):
        return psql(self.url, query)

    def restore(self, fixture):
        self.execute((fixture / "store.sql").read_text())
