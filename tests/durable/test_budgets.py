"""Processes that race for a tenant's budget, and are killed at random, never pass it."""

import contextlib
import random
import signal
import time
from decimal import Decimal

import case
import databases
import processes

import praxo

WORKERS, KILLS, MOST = 16, 32, 120
POLICY = {
    "budgets": {"payments": {"tool": "pay", "add": "args.amount", "per": "tenant", "max": MOST}},
    "rules": [{"effect": "allow"}],
}


def spend(url, ledger):
    """Finish what the dead have left, and then pay until not even the smallest amount is allowed."""

    def pay(amount: Decimal):
        ledger.add("effect", str(amount))
        time.sleep(random.random() / 50)  # so that some die with an unknown outcome

    def model(request):
        if request.step > 1:
            return "paid"
        return {"toolCalls": [{"name": "pay", "arguments": {"amount": float(request.messages[-1].content)}}] * 2}

    with praxo.Agent(model, [pay], store=url, policy=POLICY) as agent, praxo.Store.of(agent) as store:
        for run in store.runs(status="running"):
            with unless("RUN_BUSY", "RUN_FINISHED", "AGENT_PAUSED", "AGENT_POLICY_DENIED"):
                try:
                    agent.resume(run.run_id)
                except praxo.Paused as paused:
                    agent.resume(run.run_id, {each.id: {"decision": "retry"} for each in paused.pending})
        for amounts in (["0.1", "0.2", "0.3"], ["0.1"]):
            with unless("AGENT_POLICY_DENIED"):
                while True:
                    agent.run(random.choice(amounts))


@contextlib.contextmanager
def unless(*codes):
    try:
        yield
    except praxo.Error as error:
        if error.code not in codes:
            raise


class Race:
    def test_killed_workers_use_the_budget_and_never_pass_it(self):
        ledger = self.new_ledger()

        def paid():
            return sum(map(Decimal, ledger.names("effect")))

        workers = [processes.start(spend, self.url, ledger) for _ in range(WORKERS)]
        killed = 0
        for kill in range(1, KILLS + 1):
            databases.until(lambda due=MOST * 0.7 * kill / KILLS: paid() >= due)
            victim = workers.pop(random.randrange(WORKERS))
            victim.kill()
            code = processes.wait(victim)
            self.assertIn(code, (0, -signal.SIGKILL))
            killed += code != 0
            workers.append(processes.start(spend, self.url, ledger))
        self.assertEqual([processes.wait(worker) for worker in workers], [0] * WORKERS)
        self.assertGreater(killed, 0)
        self.assertLessEqual(paid(), MOST)
        # Only a worker that died between an intent and its tool has spent without paying.
        self.assertGreaterEqual(paid(), MOST - killed * Decimal("0.6"))


class SQLiteTest(Race, case.OnSQLite):
    pass


class PostgresTest(Race, case.OnPostgres):
    pass
