"""What the library really writes, against spec/wire.schema.json."""

import json
import unittest

import praxo
import support

WIRE = json.loads((support.ROOT / "spec/wire.schema.json").read_bytes())


def errors(shape, value):
    return praxo.validate(WIRE | {"$ref": f"#/$defs/{shape}"}, value)


@praxo.tool(requires_approval=True, risk="high")
def refund(cents: int) -> dict:
    """Pay money back."""
    return {"paid": cents}


class WireTest(unittest.TestCase):
    def setUp(self):
        self.written = {shape: [] for shape in ("request", "response", "session", "result", "event")}

    def model(self, request):
        self.written["request"].append(request.to_dict())
        if request.step > 1:
            return {"content": "{}", "reasoning": "done", "finishReason": "stop"}
        calls = [{"name": "refund", "arguments": arguments} for arguments in ({"cents": 5}, "[")]
        return {"toolCalls": calls, "inputTokens": 3, "outputTokens": 2, "cachedTokens": 1}

    def keep(self, result):
        self.written["result"].append(result.to_dict())
        self.written["session"].append(json.loads(result.session.to_json()))

    def run_everything(self):
        """Pause, resume, complete and fail, with as many of the optional fields as can be had."""
        store, sink = support.folder(self) / "runs.db", praxo.Sink(self.written["event"], ["*"])
        structured = {"name": "anything", "schema": {"type": "object"}}
        with praxo.Agent(
            self.model, [refund], sink=sink, store=store, memory=True, structured_output=structured
        ) as agent:
            blocks = [{"type": "text", "text": "see"}, {"type": "image", "data": "AAAA", "mimeType": "image/png"}]
            with self.assertRaises(praxo.Paused) as paused:
                agent.run("refund", "s", content_blocks=blocks)
            self.keep(paused.exception.result)
            self.keep(agent.resume(paused.exception.run_id, {call.id: True for call in paused.exception.pending}))
            with self.assertRaises(praxo.Error) as failed:
                agent.run("again", max_tokens=1)
            self.keep(failed.exception.result)
            hint = {"stablePrefix": 1, "ttl": "5m"}
            response = agent.generate("hi", [refund], temperature=0, tool_choice="auto", cache_hint=hint)
            self.written["response"].append(response)
            with praxo.Memory.of(agent) as memory:
                memory.put("s", "", frame="decision", metadata={"by": "jo"})
                self.written["memoryRecord"] = memory.search("s")
        self.written["checkpoint"] = [json.loads(praxo.Allowlist("t").marshal("t", None))]

    def test_real_output_fits_and_damaged_output_does_not(self):
        self.run_everything()
        self.assertEqual([result["status"] for result in self.written["result"]], ["paused", "completed", "failed"])
        self.assertGreaterEqual(len({event.type for event in self.written["event"]}), 10)
        for shape, values in self.written.items():
            self.assertTrue(values, shape)
            for value in values:
                with self.subTest(shape, value=value):
                    self.assertEqual(errors(shape, value), [])
                    self.assertEqual([error.path for error in errors(shape, {**value, "odd": 1})], ["$.odd"])
                    needed = WIRE["$defs"][shape]["required"][0]
                    self.assertTrue(errors(shape, {key: value[key] for key in value if key != needed}))
