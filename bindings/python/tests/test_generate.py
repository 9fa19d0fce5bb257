"""One model call, and what is made of a model function's text."""

import unittest

import praxo


class GenerateTest(unittest.TestCase):
    def test_a_policy_sees_its_tenant_and_attributes(self):
        seen = []
        agent = praxo.Agent(lambda request: "ok", policy=lambda action: not seen.append(action))
        agent.generate("Hello.", tenant_id="acme", attributes={"plan": "pro"}, temperature=0)
        self.assertEqual((seen[0].session.tenant_id, seen[0].attributes), ("acme", {"plan": "pro"}))

    def test_think_blocks_are_reasoning_however_the_text_is_given(self):
        text = "<think>draft</think>answer"

        def streaming(request):
            yield from (text[:4], text[4:])

        script = {"provider": "script", "responses": [{"content": text}]}
        for model in (lambda request: text, lambda request: {"content": text}, streaming, script):
            turn = praxo.Agent(model).run("Go.").session.messages[-1]
            self.assertEqual((turn["reasoning"], turn["content"]), ("draft", "answer"))
        stream = praxo.Agent(streaming).stream("Go.")
        self.assertEqual(("".join(stream.text()), stream.result.output), (text, "answer"))
        whole = {"message": {"role": "assistant", "content": text}}
        self.assertEqual(praxo.Agent(lambda request: whole).run("Go.").output, text)
