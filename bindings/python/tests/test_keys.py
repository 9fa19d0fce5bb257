"""Keys that expire: a function as `api_key`, and `api_key_command`."""

import asyncio
import gc
import json
import sys
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fixtures import call, script

import praxo
import support


class Server(ThreadingHTTPServer):
    """Takes only the key `valid`, and quotes any other in its refusal."""

    request_queue_size = 128

    def __init__(self, test):
        super().__init__(("127.0.0.1", 0), Handler)
        self.valid, self.seen, self.fetches = "secret-1", [], 0
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def key(self):
        self.fetches += 1
        return self.valid

    def model(self, **settings):
        return {"provider": "openai", "base_url": f"http://127.0.0.1:{self.server_port}", **settings}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(key := self.headers["Authorization"].removeprefix("Bearer "))
        self.send_response(200 if key == self.server.valid else 401)
        self.end_headers()
        answer = {"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}
        self.wfile.write(json.dumps(answer if key == self.server.valid else {"error": f"{key} has expired"}).encode())

    def log_message(self, *_):
        pass


class KeysTest(unittest.TestCase):
    def setUp(self):
        self.server = Server(self)

    def agent(self, *arguments, **config):
        agent = praxo.Agent(*arguments, **config)
        self.addCleanup(agent.close)
        return agent

    def test_a_key_is_kept_until_it_is_refused(self):
        server = self.server

        async def later():
            await asyncio.sleep(0)
            return server.key()

        for function in (server.key, later):
            server.valid, server.seen, server.fetches = "secret-1", [], 0
            agent = self.agent(server.model(api_key=function))
            agent.run("hi")
            asyncio.run(agent.arun("hi"))
            server.valid = "secret-2"
            self.assertEqual(asyncio.run(agent.arun("hi")).output, "ok")
            self.assertEqual((server.seen, server.fetches), (["secret-1"] * 3 + ["secret-2"], 2))

    def test_runs_that_race_share_one_fetch(self):
        agent = self.agent(self.server.model(api_key=self.server.key))

        async def race():
            await asyncio.gather(*(agent.arun("hi") for _ in range(30)))

        asyncio.run(race())
        self.server.valid = "secret-2"
        asyncio.run(race())
        self.assertEqual(self.server.fetches, 2)

    def test_a_cancelled_run_leaves_the_fetch_to_another(self):
        async def main():
            asked = asyncio.Event()

            async def key():
                if not asked.is_set():
                    asked.set()
                    await asyncio.Event().wait()
                return self.server.key()

            agent = self.agent(self.server.model(api_key=key))
            first = asyncio.create_task(agent.arun("hi"))
            await asked.wait()
            second = asyncio.create_task(agent.arun("hi"))
            await asyncio.sleep(0.02)
            first.cancel()
            return await second

        self.assertEqual(asyncio.run(main()).output, "ok")

    def test_a_failure_is_the_cause_and_the_next_run_asks_again(self):
        answers = [OSError("not logged in"), None, "secret-1"]

        def key():
            if isinstance(answer := answers.pop(0), Exception):
                raise answer
            return answer

        agent = self.agent(self.server.model(api_key=key))
        for cause, words in ((OSError, "not logged in"), (TypeError, "must return a str")):
            with self.assertRaisesRegex(praxo.Error, words) as caught:
                agent.run("hi")
            self.assertEqual((caught.exception.code, type(caught.exception.__cause__)), ("MODEL_AUTH", cause))
        self.assertEqual(agent.run("hi").output, "ok")

    def test_a_function_goes_wherever_a_model_does(self):
        def model():
            return self.server.model(api_key=lambda: self.server.key())  # which nothing else holds

        def broken(request):
            raise OSError

        def collect(request, context):
            gc.collect()

        helps = script([call("helper", prompt="hi")], "ok")
        agents = {
            "a fallback": self.agent(broken, fallbacks=[broken, model()]),
            "a hook's": self.agent(broken, on_step=[lambda *_: {"model": model()}, collect]),
            "a configured subagent": self.agent(helps, subagents={"helper": {"model": model()}}),
            "a subagent": self.agent(helps, [self.agent(model()).as_tool("helper")]),
            "from a config": praxo.Agent.from_config({"model": model()}),
        }
        plain = self.agent(broken, on_step=collect)
        runs = {name: lambda agent=agent: agent.run("hi") for name, agent in agents.items()}
        runs["an option"] = lambda: plain.run("hi", model=model())
        runs["a stream's option"] = lambda: list(plain.stream("hi", model=model()))
        runs["one call"] = lambda: praxo.generate(model(), "hi")
        gc.collect()
        for count, (name, run) in enumerate(runs.items(), 1):
            with self.subTest(name):
                run()
                self.assertEqual(self.server.seen, ["secret-1"] * count)

    def test_each_function_in_the_options_has_a_key_of_its_own(self):
        agent, server = self.agent(), self.server
        for _ in range(2):
            agent.run("hi", model=server.model(api_key=server.key))
        self.assertEqual(server.fetches, 1)
        for tenant in ("tenant-a", "tenant-b"):  # the second function may well have the address of the first
            with self.assertRaises(praxo.Error):
                agent.run("hi", model=server.model(api_key=lambda tenant=tenant: tenant))
        self.assertEqual(server.seen[2:], ["tenant-a", "tenant-b"])

    def test_no_key_or_argument_is_stored_or_shown(self):
        folder, events = support.folder(self), []
        command = [sys.executable, "-c", "import sys; print(sys.argv[1]); print('secret-4', file=sys.stderr)"]
        failing = [sys.executable, "-c", "print('secret-5'); exit('secret-6')"]
        agent = self.agent(store=folder / "runs.db", sink=praxo.Sink(events, ["*"]))
        for settings, words in (
            ({"api_key": lambda: "secret-2"}, r"\*\*\* has expired"),
            ({"api_key_command": [*command, "secret-3"]}, r"\*\*\* has expired"),
            ({"api_key_command": failing}, "exit status 1"),
        ):
            with self.assertRaisesRegex(praxo.Error, words) as caught:
                agent.run("hi", model=self.server.model(**settings))
            self.assertNotIn("secret", str(caught.exception))
        self.assertEqual(agent.run("hi", model=self.server.model(api_key_command=[*command, "secret-1"])).output, "ok")
        agent.close()
        stored = b"".join(file.read_bytes() for file in folder.iterdir())
        self.assertIn(b"has expired", stored)
        self.assertNotIn(b"secret-", stored + repr(events).encode())
