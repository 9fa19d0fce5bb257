"""A host may read and copy a SQLite store's files, also with a SQLite of its own."""

import contextlib
import fcntl
import os
import signal
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import case
import processes

import praxo
import support

WORKERS, USERS, RUNS = 3, 4, 120


def agent_on(store):
    return praxo.Agent({"provider": "script", "responses": [{"content": "ok " * 500}]}, store=store)


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path, timeout=processes.TIMEOUT)) as db:
        return [row[0] for row in db.execute(statement)]


def copy(path):
    for file in path.parent.glob(path.name + "*"):
        with contextlib.suppress(FileNotFoundError):
            file.read_bytes()


def work(path, ledger):
    """Write through two stores from several threads, while another thread reads and copies."""
    done = threading.Event()

    def use(agent):
        for _ in range(RUNS):
            ledger.add("run", agent.run("Hi.").run_id)

    def watch():
        while not done.wait(0.002):
            query(path, "SELECT count(*) FROM praxo_runs")
            copy(path)

    with agent_on(path) as one, agent_on(path) as other, ThreadPoolExecutor(USERS + 1) as pool:
        one.check()
        watcher = pool.submit(watch)
        try:
            list(pool.map(use, [one, other] * (USERS // 2)))
        finally:
            done.set()
        watcher.result()


def locked(path):
    """Tell which of the files another process finds locked."""
    pipe, theirs = processes.context.Pipe()
    processes.wait(processes.start(send_locked, path, theirs))
    return pipe.recv()


def send_locked(path, pipe):
    found = []
    for suffix in ("", "-shm"):
        with open(f"{path}{suffix}", "r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                found.append(suffix)
    pipe.send(found)


def fork_and_die(path, pipe):
    with agent_on(path) as agent:
        agent.run("Hi.")
        if os.fork() == 0:
            pipe.send("forked")
            pipe.poll(processes.TIMEOUT)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)


class HostFilesTest(case.OnSQLite):
    def setUp(self):
        if sys.platform != "linux":
            support.skip("needs Linux")
        super().setUp()
        self.path = self.folder.resolve() / "shared.db"

    def descriptors(self):
        return [link for link in Path("/proc/self/fd").iterdir() if str(link.resolve()).startswith(str(self.path))]

    def test_writers_that_read_and_copy_lose_nothing(self):
        ledger = self.new_ledger()
        workers = [processes.start(work, self.path, ledger) for _ in range(WORKERS)]
        self.assertEqual([processes.wait(worker) for worker in workers], [0] * WORKERS)
        self.assertEqual(query(self.path, "PRAGMA integrity_check"), ["ok"])
        stored = query(self.path, "SELECT CAST(id AS TEXT) FROM praxo_runs WHERE status = 'completed'")
        self.assertEqual(len(stored), WORKERS * USERS * RUNS)
        self.assertEqual(sorted(stored), ledger.names("run"))

    def test_locks_outlast_a_read_and_a_copy(self):
        with agent_on(self.path) as agent:
            agent.run("Hi.")
            query(self.path, "SELECT count(*) FROM praxo_runs")
            copy(self.path)
            self.assertEqual(locked(self.path), ["", "-shm"])

    def test_the_hosts_transaction_keeps_our_writer_out(self):
        with agent_on({"url": f"sqlite:{self.path}", "timeoutMs": 1000}) as agent:
            agent.run("Hi.")
            with contextlib.closing(sqlite3.connect(self.path)) as db:
                db.execute("BEGIN IMMEDIATE")
                with self.fails("STORE_ERROR"):
                    agent.run("Hi.")
            self.assertEqual(agent.run("Hi.").status, "completed")

    def test_the_hosts_connection_outlasts_our_stores(self):
        with agent_on(self.path) as agent:
            agent.run("Hi.")
        with contextlib.closing(sqlite3.connect(self.path)) as db:
            for runs in range(1, 30):
                self.assertEqual(db.execute("SELECT count(*) FROM praxo_runs").fetchall(), [(runs,)])
                with agent_on(self.path) as agent:
                    agent.run("Hi.")
            self.assertEqual(locked(self.path), ["", "-shm"])
            self.assertLess(len(self.descriptors()), 12)
        praxo.Store(self.path).close()
        self.assertEqual(self.descriptors(), [])

    def test_a_forked_child_holds_no_lock_of_its_dead_parent(self):
        pipe, theirs = processes.context.Pipe()
        parent = processes.start(fork_and_die, self.path, theirs)
        self.addCleanup(pipe.send, "end")
        self.assertTrue(pipe.poll(processes.TIMEOUT))
        self.assertEqual(processes.wait(parent), -signal.SIGKILL)
        self.assertEqual(locked(self.path), [])
