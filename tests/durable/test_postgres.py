"""PostgreSQL as it is run: restarts, failovers, a pooler, and a search path that changes."""

import asyncio
import os
import shutil
import subprocess
import threading
from unittest import mock

import case
import databases
from story import Story

import praxo
import support

MODEL = {"provider": "script", "responses": [{"content": "ok"}]}


class OutageTest(case.OnPostgres):
    def ride_out(self, outages, url=None):
        """Run the story, with an outage at each of the given points."""
        ledger = self.new_ledger()
        with Story(url or self.url, ledger, lambda point: outages.pop(point, lambda: None)()) as story:
            result = story.start("run")
        self.assertEqual(outages, {})
        self.assertWhole(result, ledger)
        self.assertEqual(ledger.names("outcome_unknown"), [])
        self.open_store(url).verify("run", result.head)

    def soon(self, function):
        timer = threading.Timer(0.5, function)
        timer.start()
        self.addCleanup(timer.join)

    def reset(self):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        self.database.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")

    def test_resets(self):
        self.ride_out(dict.fromkeys(("after reserve", "model desk 2", "paused", "after sign"), self.reset))

    def test_a_restart(self):
        def restart():
            self.database.cluster.stop()
            self.soon(self.database.cluster.start)

        self.ride_out({"after label": restart})

    def test_an_address_that_leads_to_a_standby_for_a_while(self):
        admin, alter = self.database.cluster.url("postgres"), f"ALTER DATABASE {self.database.name}"

        def demote():
            databases.psql(admin, f"{alter} SET default_transaction_read_only = on")
            self.reset()
            self.soon(lambda: databases.psql(admin, f"{alter} RESET default_transaction_read_only"))

        self.ride_out({"after label": demote})

    def test_a_failover_to_the_second_of_two_hosts(self):
        primary = databases.Cluster()
        self.addCleanup(primary.remove)
        standby, bystander = databases.Cluster(primary), databases.Cluster(primary)
        self.addCleanup(standby.remove)
        self.addCleanup(bystander.remove)
        synchronous = "ALTER SYSTEM SET synchronous_standby_names = '2 (*)'; SELECT pg_reload_conf()"
        databases.psql(primary.url("postgres"), synchronous)
        count = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"
        databases.until(lambda: databases.psql(primary.url("postgres"), count) == "2")

        def fail_over():
            primary.stop()
            self.soon(lambda: databases.psql(standby.url("postgres"), "SELECT pg_promote()"))

        hosts = ",".join(f"127.0.0.1:{cluster.port}" for cluster in (primary, bystander, standby))
        url = primary.url("postgres").replace(f"127.0.0.1:{primary.port}", hosts)
        self.ride_out({"after label": fail_over}, url)


class PoolerTest(case.OnPostgres):
    def start_pooler(self):
        """Start PgBouncer in transaction mode, with one connection for all its clients. Give its URL."""
        program = shutil.which("pgbouncer", path="/usr/sbin") or support.program("pgbouncer")
        cluster, port = self.database.cluster, databases.free_port()
        folder = self.folder
        folder.chmod(0o755)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=praxo password={cluster.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        pooler = subprocess.Popen([program, "--quiet", folder / "pgbouncer.ini"], user=user)
        self.addCleanup(pooler.wait)
        self.addCleanup(pooler.kill)
        ready = [databases.postgres_program("pg_isready"), "--quiet", "-h", "127.0.0.1", "-p", str(port)]
        databases.until(lambda: subprocess.run([*ready, "-d", self.database.name]).returncode == 0)
        return self.url.replace(f":{cluster.port}/", f":{port}/")

    def test_it_needs_no_setting_and_leaks_none(self):
        alter = f"ALTER DATABASE {self.database.name} SET"
        self.database.execute(f"CREATE SCHEMA agents; {alter} synchronous_commit = off")
        self.database.execute(f"{alter} default_transaction_isolation = serializable")
        pooled = self.start_pooler()
        state = """SELECT name, setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%';
            SELECT name FROM pg_prepared_statements; SELECT objid FROM pg_locks WHERE locktype = 'advisory'"""
        before, url, ledger = databases.psql(pooled, state), pooled + "&search_path=agents", self.new_ledger()

        async def many(agent):
            return await asyncio.gather(*(agent.arun("hi", f"chat {i}") for i in range(50)))

        with Story(url, ledger, memory=True) as story, praxo.Agent(MODEL, store=url) as agent:
            self.assertWhole(story.start("run", "chat"), ledger)
            self.assertEqual([result.output for result in asyncio.run(many(agent))], ["ok"] * 50)
            self.open_store(url).delete_session("chat")
            self.assertEqual(databases.psql(pooled, state), before)
        self.assertEqual(self.database.value("SELECT count(*) FROM agents.praxo_runs"), "50")


class SearchPathTest(case.OnPostgres):
    def run_once(self, url):
        """Give the number of runs that the store then has."""
        with praxo.Agent(MODEL, store=url) as agent, praxo.Store.of(agent) as store:
            agent.run("hi")
            return len(store.runs())

    def test_a_new_first_schema_gets_no_second_store(self):
        self.run_once(self.url)
        self.database.execute("CREATE SCHEMA praxo")  # the user's name, which comes first by default
        self.assertEqual(self.run_once(self.url), 2)
        self.assertEqual(self.run_once(self.url + "&search_path=praxo,public"), 3)

    def test_a_store_that_has_left_the_path_is_named(self):
        with praxo.Agent(MODEL, store=self.url) as agent:
            agent.run("hi")
            self.database.execute(
                f"""CREATE SCHEMA "it's"; ALTER DATABASE {self.database.name} SET search_path = "it's" """
            )
            self.database.cluster.stop()
            self.database.cluster.start()
            agent.run("hi")
        with self.fails("STORE_ERROR", "one in the schema public.*search_path="):
            self.run_once(self.url)
        self.assertEqual(self.run_once(self.url + "&search_path=public"), 3)
        self.assertEqual(self.run_once(self.url + "&search_path=%22it's%22"), 1)

    def test_a_path_in_the_connections_options_starts_no_second_store(self):
        self.run_once(self.url)
        self.database.execute("CREATE SCHEMA app")
        options = self.url + "&options=-csearch_path%3Dapp"
        with self.fails("STORE_ERROR", "one in the schema public"):
            self.run_once(options)
        with mock.patch.dict(os.environ, PGOPTIONS="-c search_path=app"):
            with self.fails("STORE_ERROR", "one in the schema public"):
                self.run_once(self.url)
        self.assertEqual(self.run_once(options + ",public"), 2)
        self.assertEqual(self.run_once(self.url + "&search_path=app"), 1)
        self.assertEqual(self.run_once(options), 2)
