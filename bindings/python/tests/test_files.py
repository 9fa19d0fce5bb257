"""Files in a prompt and from a tool."""

import asyncio
import base64
import ctypes
import dataclasses
import io
import json
import pickle

from fixtures import ChatServer, TestCase, call, calls

import praxo
import support

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.4\n" + bytes(range(256))
TABLE = "name;city;mail\r\nRenée;Köln € 5;renee@example.com\r\n"


def encoded(data):
    return base64.b64encode(data).decode()


def blocks(message):
    return [(b.get("name"), b.mime_type, base64.b64decode(b.data)) for b in message.content_blocks]


class PromptTest(TestCase):
    def sent(self, files, **config):
        """Give the content of the prompt, as a server gets it."""
        server = ChatServer(self)
        praxo.Agent(server.model, **config).run("Read.", files=files)
        return server.requests[0][1]["messages"][0]["content"]

    def test_every_way_to_give_one(self):
        path = support.folder(self) / "bill.pdf"
        path.write_bytes(PDF)
        agent = praxo.Agent(lambda request: "ok")
        agent.check()
        count = ctypes.CDLL(praxo._ffi.library_path()).praxo_handle_count
        handles = count()
        with path.open("rb") as opened:
            files = [path, str(path), opened, pickle.loads(pickle.dumps(praxo.File(path)))]
            files += [PDF, io.BytesIO(PDF), praxo.File(bytearray(PDF), "image/png"), f"data:;base64,{encoded(PDF)}"]
            found = blocks(agent.run("Read.", files=files).session.messages[0])
        self.assertEqual(found, [("bill.pdf", "application/pdf", PDF)] * 4 + [(None, "application/pdf", PDF)] * 4)
        self.assertEqual(blocks(agent.run(files=praxo.File(PNG)).session.messages[0]), [(None, "image/png", PNG)])
        self.assertLessEqual(count(), handles)

    def test_a_server_gets_them_in_order(self):
        content = self.sent([praxo.File(PDF, name="C:\\scans\\bill"), "https://example.com/a.png", PNG])
        self.assertEqual(
            content[1:],
            [
                {
                    "type": "file",
                    "file": {"filename": "bill.pdf", "file_data": f"data:application/pdf;base64,{encoded(PDF)}"},
                },
                {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded(PNG)}"}},
            ],
        )

    def test_text_as_people_save_it_is_read_and_redacted(self):
        want = 'Read.\n<file name="a.csv">\n' + TABLE.replace("renee@example.com", "[REDACTED:email]") + "</file>"
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            with self.subTest(encoding):
                file = praxo.File(TABLE.encode(encoding), "application/vnd.ms-excel", name="a.csv")
                self.assertEqual(self.sent([file], pii=True), want)

    def test_text_in_a_code_page_is_refused_not_guessed(self):
        agent = praxo.Agent(lambda request: "ok")
        for text, encoding in (("Łódź", "cp1250"), ("Grüße", "cp1252"), ("東京", "shift_jis"), ("Привет", "cp1251")):
            file = praxo.File(f"city\n{text}\n".encode(encoding), "application/vnd.ms-excel", name="a.csv")
            with self.subTest(encoding), self.assertRaisesRegex(praxo.Error, "a.csv: line 2 is not UTF-8"):
                agent.run("Read.", files=[file])

    def test_a_name_is_redacted(self):
        files = [praxo.File(data, name="from renee@example.com today") for data in (PDF, b"text")]
        self.assertNotIn("renee", json.dumps(self.sent(files, pii=True)))

    def test_what_a_model_cannot_take_is_refused_before_the_call(self):
        server = ChatServer(self)
        agent = praxo.Agent(server.model)
        for name, data in {
            "a.docx": b"PK\3\4\0\0",
            "a.ogg": b"OggS\0\2",
            "empty.pdf": b"",
            "russian": "Привет, мир".encode("cp1251"),
            "unmarked.txt": TABLE.encode("utf-16-le"),
        }.items():
            with self.subTest(name), self.fails("INVALID_ARGUMENT") as caught:
                agent.run("Read.", files=[praxo.File(data, name=name)])
            self.assertIn(name, caught.exception.message)
        self.assertEqual(server.requests, [])

    def test_in_the_history_it_is_a_note(self):
        session = praxo.Agent(lambda request: "ok").run("Hear.", files=praxo.File(b"OggS\0\2", name="a.ogg")).session
        server = ChatServer(self)
        praxo.Agent(server.model).run("And?", session)
        self.assertIn("(a.ogg, audio/ogg, 6 bytes) was left out", server.requests[0][1]["messages"][0]["content"])

    def test_mistakes(self):
        agent, path = praxo.Agent(lambda request: "ok"), support.folder(self) / "large.pdf"
        with path.open("wb") as file:
            file.truncate(1 << 30)
        for bad, words in ((path, "large.pdf has more than"), (path.parent, "cannot read"), ("a\0", "cannot read")):
            with self.fails("INVALID_ARGUMENT") as caught:
                agent.run("Read.", files=[bad])
            self.assertIn(words, caught.exception.message)
        with self.fails("AGENT_INVALID_OPTIONS"):
            agent.run("Read.", files=["data:image/png;base64,!"])
        for bad in (7, None, io.StringIO("text")):
            with self.assertRaises(TypeError):
                agent.run("Read.", files=[bad])

    def test_a_hook_reads_a_text_file(self):
        files = [praxo.File(b"the secret", name="a.txt"), PNG]
        agent = praxo.Agent(lambda request: "ok", on_prompt=lambda text, _: text.replace("secret", "word"))
        prompt = agent.run("Read.", files=files).session.messages[0]
        self.assertEqual(prompt.content, 'Read.\n<file name="a.txt">\nthe word\n</file>')
        self.assertEqual(blocks(prompt), [(None, "image/png", PNG)])

    def test_a_summary_covers_files(self):
        asked = []
        agent = praxo.Agent(
            lambda request: asked.append(request.messages[-1].content) or "ok",
            context={"max_tokens": 2400, "keep_recent": 1, "summarize": True},
        )
        session = agent.run(
            "Read.", files=[praxo.File(b"order 7", name="a.txt"), praxo.File(PDF, name="b.pdf")]
        ).session
        agent.run("word " * 400, session)
        self.assertIn("order 7", asked[1])
        self.assertIn("b.pdf", asked[1])


@dataclasses.dataclass
class Report:
    total: int
    chart: praxo.File


class ToolTest(TestCase):
    def result(self, value, **config):
        """Give a tool's result, as the model is shown it."""
        seen = []

        def model(request):
            seen.append(request.new_messages[-1])
            return "ok" if request.step > 1 else {"toolCalls": [call("get")]}

        praxo.Agent(model, [praxo.tool(lambda: value, name="get")], **config).run("Go.")
        return seen[-1]

    def test_a_file_alone(self):
        result = self.result(praxo.File(PDF, name="bill.pdf"))
        self.assertEqual(json.loads(result.content), "[attached: bill.pdf, application/pdf]")
        self.assertEqual(blocks(result), [("bill.pdf", "application/pdf", PDF)])

    def test_files_within_a_value(self):
        result = self.result([Report(7, praxo.File(PNG, name="a.png")), {"bill": praxo.File(PDF)}])
        want = [{"total": 7, "chart": "[attached: a.png]"}, {"bill": "[attached: file 2]"}]
        self.assertEqual(json.loads(result.content), want)
        self.assertEqual(blocks(result), [("a.png", "image/png", PNG), (None, "application/pdf", PDF)])

    def test_a_text_file_is_hooked_redacted_and_cut_like_any_result(self):
        hooked, file = [], praxo.File((TABLE * 100).encode("utf-16"))
        config = {"pii": True, "max_tool_result_bytes": 200, "on_result": lambda r, _: hooked.append(r.result)}
        content = self.result(file, **config).content
        self.assertEqual(hooked, [TABLE * 100])
        self.assertRegex(content, r"Renée.*REDACTED.*result truncated")
        self.assertNotIn("renee@", content)
        beside = self.result({"rows": praxo.File(b"1,2", name="a.csv")}).content
        want = {"result": {"rows": "[attached: a.csv]"}, "files": ['<file name="a.csv">\n1,2\n</file>']}
        self.assertEqual(json.loads(beside), want)

    def test_a_file_that_is_refused_fails_the_call(self):
        with self.fails("TOOL_ERROR") as caught:
            self.result(praxo.File(bytes((64 << 20) + 1)))
        self.assertIn("the limit for a file", caught.exception.message)

    def test_parallel_tools_keep_their_own(self):
        async def draw(n: int) -> praxo.File:
            await asyncio.sleep(0)
            return praxo.File(PNG + bytes([n]))

        def scan(n: int) -> praxo.File:
            return praxo.File(PNG + bytes([n]))

        agent = praxo.Agent(calls(call("draw", n=0), call("draw", n=1), call("scan", n=2)), [draw, scan])
        for result in (agent.run("Go."), asyncio.run(agent.arun("Go."))):
            found = [blocks(message) for message in result.session.messages if message.role == "tool"]
            self.assertEqual(found, [[(None, "image/png", PNG + bytes([n]))] for n in range(3)])
