"""SIGKILL at every point of a run.

The story has a policy function and a sink for all events, so the library calls it after every commit.
"""

import json
from collections import Counter

import case
from processes import crash
from story import ANSWER, MODEL_CALLS, Story

# No lease lapses while a test runs, so each resume shows that a dead owner's run is free at once.
LEASE_MS = 3_600_000


def conversation(result):
    """Give a result's messages without their random call ids."""
    return [(each.role, each.content, [call.name for call in each.tool_calls]) for each in result.session.messages]


def names(records, kind):
    return Counter(record["name"] for record in records if record["kind"] == kind)


class Crashes:
    def setUp(self):
        super().setUp()
        self.config = {"url": self.url, "leaseMs": LEASE_MS}
        self.store = self.open_store()

    def records(self, run_id):
        return [json.loads(line)["record"] for line in self.store.export_journal(run_id).splitlines()]

    def test_a_kill_at_every_point(self):
        points, positions = [], set()
        with Story(self.config, self.new_ledger(), points.append, memory=True) as story:
            self.expected = conversation(story.start("undisturbed"))
        for number, point in enumerate(points):
            run_id, ledger, after = f"killed-{number}", self.new_ledger(), points[:number].count(point)
            with self.subTest(point=point, after=after):
                crash(self.config, ledger, point, run_id, after=after, config={"memory": True})
                positions.add(len(self.records(run_id)))
                self.check_recovery(run_id, ledger)

        # A crash has left the journal at every record, but for those that share a commit with the next.
        numbered = enumerate(self.records("undisturbed"), 1)
        missed = {(record["kind"], record.get("name")) for seq, record in numbered if seq not in positions}
        always_shared = {("resume", None), ("intent", "auditor")}
        sometimes_shared = {(kind, name) for kind in ("intent", "result") for name in ("mail", "text")}
        self.assertLessEqual(missed, always_shared | sometimes_shared)

    def check_recovery(self, run_id, ledger):
        records, called = self.records(run_id), len(ledger.entries("model"))
        answered = {
            f"{'auditor' if 'path' in record else 'desk'} {record['step']}"
            for record in records
            if record["kind"] == "answer"
        }
        cut_off = names(records, "intent") - names(records, "result")
        self.assertLessEqual(set(ledger.names("effect")), set(names(records, "intent")), "an effect without an intent")

        with Story(self.config, ledger, memory=True) as story:
            result = story.finish(run_id)
            self.assertTrue(story.agent.replay(run_id).same)
        self.assertWhole(result, ledger)
        self.assertEqual(conversation(result), self.expected)
        self.assertCountEqual([name for name, _ in ledger.entries("model")[called:]], set(MODEL_CALLS) - answered)
        self.assertCountEqual(ledger.names("outcome_unknown"), set(cut_off) - {"close", "auditor"})

        after = self.records(run_id)
        self.assertEqual(after[: len(records)], records)
        approved = [record["name"] for record in after if record.get("decision") == "approve"]
        self.assertEqual(approved, ["refund", "sign"])
        self.assertEqual(self.store.verify(run_id, result.head)["records"], len(after))
        self.assertEqual([memory["content"] for memory in self.store.memory.search(run_id)], [ANSWER])

    def test_one_run_killed_in_every_tool(self):
        # Starting a run id that exists goes on with it, so each process takes up where the last was killed.
        ledger = self.new_ledger()
        for name in ("reserve", "label", "mail", "refund", "close", "sign"):
            for side in ("before", "after"):
                crash(self.config, ledger, f"{side} {name}", "run")
        with Story(self.config, ledger) as story:
            self.assertWhole(story.finish("run"), ledger)
        self.assertEqual(ledger.names("model"), sorted(MODEL_CALLS))


class SQLiteTest(Crashes, case.OnSQLite):
    pass


class PostgresTest(Crashes, case.OnPostgres):
    pass
