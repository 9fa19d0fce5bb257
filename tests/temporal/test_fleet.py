"""1,000 runs with approvals on three workers, while those are killed and drained and PostgreSQL is restarted."""

import asyncio
import collections
import functools

from harness import PRIVATE, Case, temporal, until

import praxo
from durable import databases

RUNS, AT_ONCE = 1000, 100
FAULTS = ["kill", "drain", "restart", "kill", "drain", "restart"]


class FleetTest(Case):
    def setUp(self):
        self.finished, self.killed, self.unknown = {}, set(), []

    @functools.cached_property
    def cluster(self):
        cluster = databases.Cluster()
        self.addCleanup(cluster.remove)
        return cluster

    def store_url(self):
        return self.cluster.url("postgres")

    async def order(self, run_id, hold=None):
        handle = await self.submit(run_id, "reserve", "pay", hold=hold)
        self.finished[run_id] = await handle.result()

    async def customers(self):
        orders = (f"order-{number}" for number in range(RUNS - len(FAULTS)))

        async def customer():
            for run_id in orders:
                await self.order(run_id)

        await asyncio.gather(*(customer() for _ in range(AT_ONCE)))

    async def settle(self, call):
        """Approve a payment, or look up what became of a call. One order in ten gets no signal."""
        decision = True
        if call.kind == "outcome_unknown":
            workers = {pid for order, tool, pid in self.all_effects() if (order, tool) == (call.run_id, call.name)}
            self.assertLessEqual(workers, self.killed, "only a kill may leave an outcome unknown")
            self.unknown.append(call.run_id)
            decision = {"decision": "respond", "result": "it went through"} if workers else "retry"
        if call.run_id.endswith("7"):
            try:
                await asyncio.to_thread(self.store.decide, call.run_id, {call.id: decision}, tenant_id=self.tenant)
            except praxo.Error as error:  # a killed worker's successor may hold the run; the call is listed again
                self.assertEqual(error.code, "RUN_BUSY")
        else:
            await temporal.decide(self.client, self.agent, call.run_id, {call.id: decision}, tenant_id=self.tenant)

    async def person(self):
        while len(self.finished) < RUNS:
            calls = await asyncio.to_thread(self.store.pending, tenant_id=self.tenant)
            await asyncio.gather(asyncio.sleep(0.2), *map(self.settle, calls))

    async def inflict(self, fault, run_id):
        """Strike while a payment of this run is under way, and whatever else the fleet is doing."""
        order = asyncio.create_task(self.order(run_id, hold=run_id))
        (pid,) = await until(lambda: [pid for *call, pid in self.all_effects() if call == [run_id, "pay"]])
        if fault == "restart":
            await asyncio.to_thread(self.cluster.stop)
            self.release(run_id)
            await asyncio.to_thread(self.cluster.start)
            await order
            return order
        worker, language = self.workers.pop(pid)
        if fault == "kill":
            self.killed.add(pid)
            worker.kill()
        else:
            asyncio.get_running_loop().call_later(1, self.release, run_id)
            await self.drain(worker)
        self.add_worker(language)
        return order

    async def progress(self, due):
        """Wait for so many runs to finish. A slow machine is no failure, but a standstill is."""
        while (count := len(self.finished)) < due:
            await until(lambda count=count: len(self.finished) > count)

    async def faults(self):
        orders = []
        for number, fault in enumerate(FAULTS):
            due = RUNS * (number + 1) // (len(FAULTS) + 4)  # early enough for the last to meet a busy fleet
            await self.progress(due)
            orders.append(await self.inflict(fault, f"{fault}-{number}"))
        await self.progress(RUNS)
        await asyncio.gather(*orders)

    def add_worker(self, language):
        worker = self.start(language)
        self.workers[worker.pid] = worker, language

    async def test_every_run_finishes_and_no_effect_is_doubled(self):
        self.workers = {}
        for language in ("go", "python", "go"):
            self.add_worker(language)
        await asyncio.gather(self.customers(), self.person(), self.faults())

        self.assertEqual(collections.Counter(self.finished.values()), {"completed": RUNS})
        effects = collections.defaultdict(list)
        for order, tool, _ in self.all_effects():
            effects[order].append(tool)
        self.assertEqual(effects.keys(), self.finished.keys())
        self.assertEqual({order: tools for order, tools in effects.items() if tools != ["reserve", "pay"]}, {})
        self.assertLessEqual({run for run in self.finished if run.startswith("kill")}, set(self.unknown))
        self.assertEqual({self.outcome(run) for run in self.finished}, {PRIVATE})  # which verifies each journal
