"""What a store's usage counts once runs are retried and deleted."""

import datetime

import case

import praxo


def pay() -> str:
    """Pay."""
    return "paid"


class Retries:
    def test_a_copied_call_counts_once_while_any_attempt_is_there(self):
        turn = {"toolCalls": [{"id": "c", "name": "pay", "arguments": {}}], "inputTokens": 7, "outputTokens": 2}
        # With one step allowed, each attempt fails after the call that it has copied.
        with praxo.Agent({"provider": "script", "responses": [turn]}, [pay], store=self.url) as agent:
            self.assertRaises(praxo.Error, agent.run, "go", run_id="r", max_steps=1)
            between = datetime.datetime.now(datetime.timezone.utc)
            for _ in range(2):
                self.assertRaises(praxo.Error, agent.retry, "r")
        store = self.open_store()
        [row] = store.usage()
        self.assertEqual((row["calls"], row["usage"]["inputTokens"]), (1, 7))
        self.assertEqual(store.prune(between)["runs"], 1)
        for run in ("r-retry-1", "r-retry-2"):
            self.assertEqual(store.usage(), [row])
            self.assertEqual(store.usage(since=between), [])
            store.delete_run(run)
        self.assertEqual(store.usage(), [])


class SQLiteTest(Retries, case.OnSQLite):
    pass


class PostgresTest(Retries, case.OnPostgres):
    pass
