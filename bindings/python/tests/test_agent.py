"""Blocking runs: models, results, sessions, errors and configuration."""

import base64
import dataclasses
import datetime
import gc
import json
import os
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from fixtures import ChatServer, TestCase, add, call, calls, script

import praxo
import support

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)


class RunTest(TestCase):
    def test_a_tool_loop(self):
        agent = praxo.Agent(script([call("add", a=2, b=3)], "Five."), tools=[add])
        result = agent.run("What is 2 + 3?", run_id="r1")
        self.assertEqual((result.output, result.steps, result.run_id), ("Five.", 2, "r1"))
        self.assertEqual([m.role for m in result.session.messages], ["user", "assistant", "tool", "assistant"])
        self.assertEqual(result.session.messages[1].tool_calls[0].arguments, {"a": 2, "b": 3})
        self.assertEqual(result.session.messages[2].content, "5")
        self.assertIn("Five.", repr(result))
        self.assertEqual(repr(agent), "Agent(model='script:', tools=['add'])")

    def test_the_forms_of_a_models_answer(self):
        usage = {"inputTokens": 3, "outputTokens": 4}
        for answer in (
            {"content": "hi", **usage},
            {"content": "hi", "input_tokens": 3, "output_tokens": 4},
            {"message": {"role": "assistant", "content": "hi"}, "usage": usage, "finish_reason": "stop"},
        ):
            result = praxo.Agent(lambda request, answer=answer: answer).run("x")
            self.assertEqual((result.output, result.usage.input_tokens, result.usage["outputTokens"]), ("hi", 3, 4))
        with self.fails("MODEL_ERROR") as caught:
            praxo.Agent(lambda request: None).run("x")
        self.assertIsInstance(caught.exception.__cause__, TypeError)

    def test_text_survives_whole(self):
        echo = praxo.Agent(lambda request: request.new_messages[-1].content)
        for text in ("a\0b", "żółć 😀", " \n", "x" * 1_000_000):
            self.assertEqual(echo.run(text).output, text)
        with self.assertRaises(praxo.Error):
            echo.run("lone \ud800")
        with self.assertRaises(praxo.Error):
            echo.run(5)

    def test_an_error_has_its_code_result_and_cause(self):
        problem = KeyError("lost")

        def broken():
            raise problem

        with self.fails("TOOL_ERROR") as caught:
            praxo.Agent(script([call("broken")]), tools=[broken]).run("x")
        self.assertIs(caught.exception.__cause__, problem)
        self.assertEqual(caught.exception.result.steps, 1)
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((copy.code, copy.result.session), ("TOOL_ERROR", caught.exception.result.session))

    def test_a_reported_failure_is_not_the_cause_of_a_later_one(self):
        def broken():
            raise KeyError("lost")

        agent = praxo.Agent(script([call("broken")]), tools=[broken], on_tool_error="report", max_steps=1)
        with self.fails("AGENT_MAX_STEPS") as caught:
            agent.run("x")
        self.assertIsNone(caught.exception.__cause__)

    def test_fallbacks_mix_functions_and_configs(self):
        def down(request):
            raise ConnectionError("down")

        self.assertEqual(praxo.Agent(down, fallbacks=[down, script("third")]).run("x").output, "third")
        self.assertEqual(praxo.Agent(down, fallbacks=script("second")).run("x").output, "second")

    def test_subagents(self):
        seen = []
        child = praxo.Agent(calls(call("add", a=1, b=2)), tools=[add])
        parent = praxo.Agent(
            calls(call("helper", prompt="go")),
            tools=[child.as_tool("helper", "Helps.")],
            policy=lambda action: seen.append(action.name) or True,
        )
        self.assertEqual(parent.run("x").output, '"3"')
        self.assertIn("add", seen)

    def test_a_tool_may_start_a_run(self):
        inner = praxo.Agent(calls(call("add", a=1, b=2)), tools=[add])

        def plain():
            return inner.run("x").output

        async def on_the_background_loop():
            return inner.run("x").output

        agent = praxo.Agent(calls(call("plain"), call("on_the_background_loop")), [plain, on_the_background_loop])
        self.assertEqual(agent.run("x").output, '"3" "3"')

    def test_threads_share_an_agent(self):
        def model(request):
            last = request.new_messages[-1]
            return last.content if last.role == "tool" else {"toolCalls": [call("add", a=int(last.content), b=1)]}

        agent = praxo.Agent(model, tools=[add])
        with ThreadPoolExecutor(8) as pool:
            outputs = list(pool.map(lambda n: agent.run(str(n)).output, range(2000)))
        self.assertEqual(outputs, [str(n + 1) for n in range(2000)])

    def test_plain_tools_overlap_when_they_say_so(self):
        meet = praxo.tool(threading.Barrier(2, timeout=20).wait, name="meet", parallel=True)
        output = praxo.Agent(calls(call("meet"), call("meet")), [meet]).run("x").output
        self.assertEqual(sorted(output.split()), ["0", "1"])

    def test_generate(self):
        def model(request):
            self.assertEqual((request.tools[0].name, request.tool_choice, request.temperature), ("add", "required", 0))
            return {"toolCalls": [call("add", a=1, b=2**70)]}

        response = praxo.generate(
            model, [{"role": "user", "content": "x"}], [add], tool_choice="required", temperature=0
        )
        self.assertEqual(response["message"]["toolCalls"][0]["arguments"], {"a": 1, "b": 2**70})
        self.assertEqual(praxo.generate(script("hi"), "x").message.content, "hi")

    def test_usage_has_its_details(self):
        counts = {"input_tokens": 9, "output_tokens": 5, "cache_write_tokens": 4, "reasoning_tokens": 3}
        answer = {"message": {"role": "assistant", "content": "hi"}, "usage": counts}
        usage = praxo.Agent(lambda request: answer).run("x").usage
        self.assertEqual({name: getattr(usage, name) for name in counts}, counts)
        self.assertEqual((usage.cached_tokens, usage.estimated), (0, False))

    def test_a_request_for_a_repair_is_synthetic(self):
        def model(request):
            seen.append(request.new_messages[-1].synthetic)
            return "one" if request.step == 1 else "1"

        seen = []
        praxo.Agent(model, output_type=int).run("x")
        self.assertEqual(seen, [False, True])

    def test_images(self):
        path = support.folder(self) / "a.png"
        path.write_bytes(PNG)
        requests = []
        agent = praxo.Agent(lambda request: requests.append(request) or "ok")
        agent.run("Look.", images=[path, str(path), PNG, "https://example.com/a.png"])
        *files, link = [block for block in requests[0].new_messages[-1].content_blocks if block.type != "text"]
        self.assertEqual([(b.mime_type, base64.b64decode(b.data)) for b in files], [("image/png", PNG)] * 3)
        self.assertEqual(link.image_url, "https://example.com/a.png")
        path.write_text("a private note")
        for bad in (path, praxo.File(path), b"%PDF-1.4", b"", path.with_name("missing.png")):
            with self.subTest(bad), self.fails("INVALID_ARGUMENT"):
                agent.run("Look.", images=bad)
        self.assertEqual(len(requests), 1)


@dataclasses.dataclass
class City:
    name: str
    people: int


class OutputTest(TestCase):
    def test_typed_output(self):
        agent = praxo.Agent(script('Sure:\n```json\n{"name": "Oslo", "people": 7}\n```'), output_type=City)
        self.assertEqual(agent.run("x").output, City("Oslo", 7))
        self.assertEqual(praxo.Agent(script("[1, 2]")).run("x", output_type=set[int]).output, {1, 2})

    def test_a_repairer(self):
        seen = []

        def repair(output, errors, attempt):
            seen.append((output, bool(errors[0].message), attempt))
            return City("Oslo", 7)

        agent = praxo.Agent(script("{}"), output_type=City, structured_output={"max_repairs": 1}, repairer=repair)
        self.assertEqual(agent.run("x").output, City("Oslo", 7))
        self.assertEqual(seen, [("{}", True, 1)])

    def test_what_only_python_can_refuse_is_an_error_with_the_result(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT") as caught:
            praxo.Agent(script('"2027-02-30"'), output_type=datetime.date, repairer=lambda *_: None).run("x")
        self.assertEqual(caught.exception.result.steps, 1)


class RequestTest(TestCase):
    def agent(self, look):
        def model(request):
            look(request)
            return "done" if request.step == 6 else {"toolCalls": [call("add", a=request.step, b=0)]}

        return praxo.Agent(model, tools=[add], system_prompt="Count.")

    def test_messages_are_right_however_seldom_they_are_read(self):
        for every in (1, 2, 5):
            seen = []
            result = self.agent(lambda r, n=every, to=seen: r.step % n or to.append((r.step, r.messages))).run("x")
            self.assertEqual(len(seen), 6 // every)
            for step, messages in seen:
                self.assertEqual(messages[1:], result.session.messages[: 2 * step - 1])

    def test_messages_follow_compaction(self):
        def model(request):
            self.assertEqual(len(request.messages), request.message_count)
            self.assertEqual(request.messages[-1], request.new_messages[-1])
            counts.append(request.message_count)
            return "done" if request.step == 30 else {"toolCalls": [call("add", a=request.step, b=0)]}

        counts = []
        praxo.Agent(model, tools=[add], max_steps=30, context={"max_tokens": 150}).run("x")
        self.assertLess(max(counts), 40)

    def test_new_messages_are_the_last_ones_whenever_they_are_read(self):
        turns = ([call("add", a=1, b=2)], [call("add", a=2, b=2), call("add", a="x", b=2)], [call("add")])
        at_once, kept = [], []

        def model(request):
            if request.step % 2 == eager:
                at_once.append(request.new_messages)
            else:
                request.messages.clear()
                kept.append(request)
            return {"toolCalls": turns[request.step - 1]} if request.step <= len(turns) else "done"

        for eager in (0, 1):
            at_once.clear(), kept.clear()
            messages = praxo.Agent(model, [add], system_prompt="Count.").run("a\0b").session.messages
            expected = [messages[:1], messages[2:3], messages[4:6], messages[7:8]]
            self.assertEqual(at_once, expected[1 - eager :: 2])
            self.assertEqual([request.new_messages for request in kept], expected[eager::2])

    def test_a_kept_request_stays_readable(self):
        kept = []
        with self.agent(kept.append) as agent:
            agent.run("x")
        self.assertEqual([len(request.messages) for request in kept], [2, 4, 6, 8, 10, 12])
        self.assertEqual([request.message_count for request in kept], [2, 4, 6, 8, 10, 12])
        self.assertEqual(kept[0]["tools"][0]["description"], "Add two integers.")
        self.assertEqual(json.loads(json.dumps(kept[0].to_dict()))["messages"][0]["content"], "Count.")
        with self.assertRaises(TypeError):
            kept[0].messages[0]["content"] = "changed"


class SessionTest(TestCase):
    counter = praxo.Agent(lambda request: str(request.message_count))

    def test_a_run_leaves_its_session_as_it_was(self):
        first = self.counter.run("x").session
        self.assertEqual([self.counter.run("y", session=first).output for _ in range(2)], ["3", "3"])
        self.assertEqual(len(first.messages), 2)

    def test_json_and_pickle(self):
        session = praxo.Session(tenant_id="t", workspace_id="w", messages=[{"role": "user", "content": "a\0é"}])
        for copy in (praxo.Session.from_json(session.to_json()), pickle.loads(pickle.dumps(session))):
            self.assertEqual((copy.id, copy.tenant_id, copy.workspace_id), (session.id, "t", "w"))
            self.assertEqual(copy.messages[0].content, "a\0é")
        with self.assertRaises(praxo.Error):
            praxo.Session.from_json("{")

    def test_an_id_continues_a_stored_session_of_its_tenant(self):
        with praxo.Agent(lambda request: str(request.message_count), store=support.folder(self) / "runs.db") as agent:
            outputs = [agent.run("x", session="s", tenant_id=tenant).output for tenant in ("a", "a", "b")]
            self.assertEqual(outputs, ["1", "3", "1"])
            with self.fails("INVALID_ARGUMENT"):
                agent.run("x", session=praxo.Session("s", tenant_id="a"), tenant_id="b")


class ConfigTest(TestCase):
    def test_an_unknown_key_is_named_when_the_agent_is_first_used(self):
        agent = praxo.Agent(script("x"), max_stepz=3)
        with self.assertRaisesRegex(praxo.Error, "maxStepz.*max_steps, not max_stepz"):
            agent.check()
        with self.assertRaisesRegex(praxo.Error, "maxStepz.*max_steps, not max_stepz"):
            praxo.Agent(script("x")).run("x", max_stepz=3)

    def test_a_key_in_two_spellings_is_refused(self):
        with self.fails("INVALID_ARGUMENT"):
            praxo.Agent(script("x"), max_steps=3, maxSteps=4)

    def test_the_users_own_keys_keep_their_spelling(self):
        seen = []
        schema = {"type": "object", "required": ["first_name"]}
        agent = praxo.Agent(
            script('{"first_name": 1}'),
            structured_output={"schema": schema},
            policy=lambda action: seen.append(action.attributes) or True,
        )
        self.assertEqual(json.loads(agent.run("x", attributes={"user_id": 1}).output), {"first_name": 1})
        self.assertEqual(seen, [{"user_id": 1}])

    def test_from_config_keeps_its_rules_beside_a_function(self):
        config = {"model": script([call("add", a=1, b=2)]), "policy": {"rules": [{"effect": "deny", "tool": "*"}]}}
        with self.fails("AGENT_POLICY_DENIED"):
            praxo.Agent.from_config(config, tools=[add], policy=lambda action: True).run("x")

    def test_a_key_set_after_loading_is_seen(self):
        praxo.Agent(script("x")).check()
        server = ChatServer(self)
        agent = praxo.Agent({**server.model, "api_key_env": "PRAXO_TEST_LATE_KEY"})
        with mock.patch.dict(os.environ, PRAXO_TEST_LATE_KEY="late-key"):
            self.assertEqual(agent.run("x").output, "Hello")
        self.assertEqual(server.requests[0][0]["Authorization"], "Bearer late-key")


class LifetimeTest(TestCase):
    def test_results_outlive_a_closed_agent_without_holding_its_store(self):
        path = support.folder(self) / "runs.db"
        with praxo.Agent(script("hi"), store=path) as agent:
            result = agent.run("x")
        self.assertEqual([file.name for file in path.parent.glob("*-wal")], [])
        self.assertEqual((result.steps, len(result.session.messages)), (1, 2))
        agent.close()
        with self.fails("INVALID_HANDLE"):
            agent.run("x")

    def test_a_run_that_the_store_refuses_has_no_result(self):
        def again():
            with self.fails("SESSION_BUSY") as caught:
                agent.run("x", "s")
            return caught.exception.result

        with praxo.Agent(calls(call("again")), [again], store=support.folder(self) / "runs.db") as agent:
            self.assertEqual(agent.run("x", "s").output, "null")

    def test_a_tool_may_close_its_agent(self):
        def leave():
            agent.close()

        agent = praxo.Agent(script([call("leave")], "bye"), tools=[leave])
        self.assertEqual(agent.run("x").output, "bye")

    def test_nothing_keeps_a_dropped_agents_functions(self):
        def model(request):
            return "hi"

        praxo.Agent(model).run("x")
        gone = weakref.ref(model)
        del model
        gc.collect()
        self.assertIsNone(gone())
