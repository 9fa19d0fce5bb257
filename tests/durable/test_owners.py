"""A run has one owner at a time, whoever else wants it."""

import os
import signal
import time

import case
import processes
from story import Story

import praxo

RACERS, RUNS = 8, 200


def payer(url, ledger):
    @praxo.tool(requires_approval=True)
    def pay(context: praxo.Context):
        ledger.add("effect", context.run_id)

    responses = [{"toolCalls": [{"name": "pay", "arguments": {}}]}, {"content": "paid"}]
    return praxo.Agent({"provider": "script", "responses": responses}, [pay], store=url)


def race(url, ledger, pending_ids, barrier):
    with payer(url, ledger) as agent:
        agent.check()
        for run_id, pending_id in pending_ids.items():
            barrier.wait(processes.TIMEOUT)  # or the racers would spread out, and seldom meet
            try:
                outcome = agent.resume(run_id, {pending_id: True}).output
            except praxo.Error as error:
                outcome = error.code
            ledger.add("outcome", outcome, run_id)


def own(store, ledger, where, pipe, freeze):
    """Run the story up to a point, and wait there: asleep, or with all threads stopped. Send how it ended."""

    def reach(point):
        if point == where:
            pipe.send("there")
            if freeze:
                os.kill(os.getpid(), signal.SIGSTOP)
            pipe.recv()

    with Story(store, ledger, reach) as story:
        try:
            pipe.send(story.start("run").status)
        except praxo.Error as error:
            pipe.send(error.code)


class Owners:
    def test_racers_invoke_each_approved_tool_once(self):
        ledger, pending_ids = self.new_ledger(), {}
        with payer(self.url, ledger) as agent:
            for _ in range(RUNS):
                with self.assertRaises(praxo.Paused) as paused:
                    agent.run("Pay.")
                pending_ids[paused.exception.run_id] = paused.exception.pending[0].id

        barrier = processes.context.Barrier(RACERS)
        racers = [processes.start(race, self.url, ledger, pending_ids, barrier) for _ in range(RACERS)]
        self.assertEqual([processes.wait(racer) for racer in racers], [0] * RACERS)

        self.assertEqual(ledger.names("effect"), sorted(pending_ids))
        self.assertCountEqual([run for outcome, run in ledger.entries("outcome") if outcome == "paid"], pending_ids)
        self.assertEqual(set(ledger.names("outcome")) - {"RUN_FINISHED"}, {"paid", "RUN_BUSY"})
        self.assertEqual([run["status"] for run in self.open_store().runs()], ["completed"] * RUNS)

    def receive(self, pipe):
        self.assertTrue(pipe.poll(processes.TIMEOUT))
        return pipe.recv()

    def start_owner(self, ledger, where, lease_ms, freeze):
        pipe, theirs = processes.context.Pipe()
        owner = processes.start(own, {"url": self.url, "leaseMs": lease_ms}, ledger, where, theirs, freeze)
        self.addCleanup(owner.kill)
        self.assertEqual(self.receive(pipe), "there")
        return owner, pipe

    def test_a_slow_tool_keeps_its_run_beyond_the_lease(self):
        ledger = self.new_ledger()
        _, pipe = self.start_owner(ledger, "before reserve", 2000, freeze=False)
        time.sleep(2.5)
        with Story(self.url, ledger) as story, self.fails("RUN_BUSY"):
            story.finish("run")
        pipe.send("go on")
        self.assertEqual(self.receive(pipe), "completed")

    def check_frozen_owner(self, where):
        ledger, store = self.new_ledger(), self.open_store()
        owner, pipe = self.start_owner(ledger, where, 1500, freeze=True)
        deadline = time.monotonic() + processes.TIMEOUT
        while store.runs()[0]["owned"] and time.monotonic() < deadline:
            time.sleep(0.1)

        # The old owner wakes while the new one is at work, when only the fence can tell their writes apart.
        def reach(point):
            if point == "before label":
                journal = store.export_journal("run")
                os.kill(owner.pid, signal.SIGCONT)
                pipe.send("go on")
                fenced.append((self.receive(pipe), processes.wait(owner), store.export_journal("run") == journal))

        fenced = []
        with Story(self.url, ledger, reach) as story:
            result = story.finish("run")
        self.assertEqual(fenced, [("LEASE_LOST", 0, True)])
        self.assertWhole(result, ledger)
        store.verify("run", result.head)

    def test_an_owner_frozen_in_a_model_call_starts_no_tool(self):
        self.check_frozen_owner("model desk 1")

    def test_an_owner_frozen_in_a_tool_records_no_result(self):
        self.check_frozen_owner("after reserve")


class SQLiteTest(Owners, case.OnSQLite):
    pass


class PostgresTest(Owners, case.OnPostgres):
    pass
