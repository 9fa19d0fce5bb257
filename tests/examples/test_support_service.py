"""examples/support_service in Chromium, on PostgreSQL, with a mock in place of the provider."""

import base64
import importlib.util
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import threading
import unittest
from contextlib import closing
from pathlib import Path

from chat_server import call, say, serve_requests

import praxo
import support
from durable import databases

if not all(map(importlib.util.find_spec, ["fastapi", "playwright", "python_multipart", "uvicorn"])):
    support.skip("needs the packages fastapi, playwright, python-multipart and uvicorn")

from playwright.sync_api import expect, sync_playwright

EXAMPLE = support.ROOT / "examples/support_service"
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-gpu"
PATIENCE = 60  # seconds; only a test that fails waits so long
PDF = b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\ntrailer\n<< /Root 1 0 R >>\n%%EOF\n"
MARKUP = '<img src="x" onerror="document.title = 1">\n\ndata: {} 請求書 & </p>'


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


class Model:
    """Plays all three agents. While `go_on` is clear, an answer stops after its first words."""

    def __init__(self):
        self.requests = []
        self.go_on = threading.Event()
        self.go_on.set()

    def __call__(self, messages):
        self.requests.append(messages)
        system, last = messages[0]["content"], messages[-1]
        asked = text_of([message for message in messages if message["role"] == "user"][-1])
        wanted = re.match(r"Refund (\d+) for (.*)", asked, re.S)
        if "front desk" in system:
            return call("billing" if wanted else "technical")
        if last["role"] == "tool":
            return self.answer("The refund is ", "paid." if last["content"] == "paid" else "declined.")
        if "refunds" in system:
            return call("refund", order=wanted[2], cents=int(wanted[1]))
        return self.answer("You wrote: ", asked)

    def answer(self, beginning, rest):
        yield {"content": beginning}
        self.go_on.wait(PATIENCE)
        yield from say(rest)


class SupportServiceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        chromium = support.program("chromium")
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=PATIENCE * 1000)

    def setUp(self):
        self.folder, self.model = support.folder(self), Model()
        url = serve_requests(self, self.model, usage={"prompt_tokens": 1000, "completion_tokens": 100})
        self.addCleanup(self.model.go_on.set)
        settings = json.loads((EXAMPLE / "settings.example.json").read_text())
        settings["model"] |= {"provider": "openai", "baseUrl": url}
        settings["store"] = databases.Postgres().url
        (self.folder / "settings.json").write_text(json.dumps(settings))
        # The test owns the socket, so a page that connects during a restart waits for the next server.
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.socket.close)
        self.log = (self.folder / "server.log").open("ab")
        self.addCleanup(self.log.close)
        self.start()
        self.context = self.browser.new_context(base_url=f"http://127.0.0.1:{self.socket.getsockname()[1]}")
        self.context.set_default_timeout(PATIENCE * 1000)
        self.addCleanup(self.context.close)

    def start(self):
        options = f"--fd {self.socket.fileno()} --log-level warning"
        self.server = subprocess.Popen(
            [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLE, *options.split(), "app:app"],
            cwd=self.folder,
            env=os.environ | {"SUPPORT_SETTINGS": "settings.json"},
            pass_fds=[self.socket.fileno()],
            stderr=self.log,
        )
        self.addCleanup(self.server.wait)
        self.addCleanup(self.server.kill)

    def restart(self, stop):
        stop()
        self.server.wait(PATIENCE)
        self.assertNotIn("Traceback", Path(self.log.name).read_text())
        self.start()

    def open(self, token):
        page = self.context.new_page()
        page.goto(f"/#{token}")
        expect(page.locator("section:visible")).to_have_count(1)
        return page

    def write(self, page, text):
        page.get_by_label("Your message").fill(text)
        page.get_by_role("button", name="Send").click()

    def shows(self, page, *messages):
        expect(page.locator("#messages p")).to_have_text(list(messages))

    def post(self, token, path, **body):
        return self.context.request.post(path, headers={"authorization": f"Bearer {token}"}, **body).status

    def refunds(self):
        with closing(sqlite3.connect(self.folder / "shop.db")) as shop:
            return shop.execute("SELECT tenant, number, cents FROM refunds").fetchall()

    def test_a_refund_is_approved_after_a_crash_and_streams_on(self):
        customer, staff = self.open("north-customer"), self.open("north-staff")
        self.write(customer, "Refund 3500 for A-1")
        earlier = ["Refund 3500 for A-1", "The refund is paid."]
        self.shows(customer, *earlier)
        self.write(customer, "Refund 2000 for A-2")
        expect(customer.locator("#status")).to_contain_text("Waiting for approval")
        self.write(customer, "Hello?")
        expect(customer.get_by_role("alert")).to_contain_text("still working")
        expect(customer.get_by_label("Your message")).to_have_value("Hello?")

        self.restart(self.server.kill)
        customer.reload()
        self.shows(customer, *earlier, "Refund 2000 for A-2")
        self.assertEqual(self.refunds(), [("north", "A-1", 3500)])
        self.model.go_on.clear()
        staff.reload()
        staff.get_by_role("button", name="Approve").dblclick()
        expect(customer.locator("#draft")).to_have_text("The refund is")
        self.model.go_on.set()
        self.shows(customer, *earlier, "Refund 2000 for A-2", "The refund is paid.")
        self.assertEqual(self.refunds(), [("north", "A-1", 3500), ("north", "A-2", 2000)])
        expect(staff.locator(".call")).to_have_count(0)
        expect(staff.locator("#cost")).to_contain_text("north 0.0270")  # six calls at 0.0045

    def test_tenants_are_apart_and_text_stays_text(self):
        customer, staff = self.open("north-customer"), self.open("north-staff")
        self.write(customer, f"Refund 9000 for {MARKUP}")
        expect(staff.locator(".call")).to_contain_text("<img src=")
        other_customer, other_staff = self.open("south-customer"), self.open("south-staff")
        expect(other_staff.locator("#cost")).to_contain_text("south 0.0000")
        expect(other_staff.locator(".call")).to_have_count(0)
        self.write(other_customer, MARKUP)
        self.shows(other_customer, MARKUP, f"You wrote: {MARKUP}")
        self.assertIn("front desk of south", self.model.requests[-2][0]["content"])
        for page in (customer, staff, other_customer):
            self.assertEqual((page.locator("img").count(), page.title()), (0, "Support"))

        with praxo.Store(json.loads((self.folder / "settings.json").read_text())["store"]) as store:
            (pending,) = store.pending(tenant_id="north")
        path = f"/runs/{pending.run_id}/pending/{pending.id}"
        for token, status in (("south-staff", 404), ("north-customer", 403), ("nobody", 401)):
            self.assertEqual(self.post(token, path, data={"decision": "approve"}), status)
        staff.get_by_role("button", name="Reject").click()
        self.shows(customer, f"Refund 9000 for {MARKUP}", "The refund is declined.")
        self.assertEqual(self.post("north-staff", path, data={"decision": "approve"}), 409)
        expect(staff.locator("#cost")).to_contain_text("north 0.0135")
        expect(other_staff.locator("#cost")).to_contain_text("south 0.0090")

    def test_a_pdf_reaches_the_specialist_and_a_blocked_prompt_nobody(self):
        customer = self.open("north-customer")
        self.write(customer, "My LAWYER will call.")
        expect(customer.get_by_role("alert")).to_have_text("Please write to our legal department about this.")
        file = {"name": "Rechnung März.pdf", "mimeType": "application/pdf"}
        customer.locator("[type=file]").set_input_files(file | {"buffer": bytes(range(256))})
        self.write(customer, "This is no PDF.")
        expect(customer.get_by_role("alert")).to_contain_text("We cannot read that file")
        self.assertEqual(self.model.requests, [])

        customer.locator("[type=file]").set_input_files(file | {"buffer": PDF})
        self.write(customer, "It leaks.")
        self.shows(customer, "It leaks. (with a file)", "You wrote: It leaks.")
        request = json.dumps(self.model.requests[-1])
        self.assertIn("devices", request)
        self.assertIn(f"data:application/pdf;base64,{base64.b64encode(PDF).decode()}", request)
        self.assertNotIn("LAWYER", request)

    def test_an_answer_outlives_its_page_and_its_server(self):
        said = []

        def begin(page, text):
            self.model.go_on.clear()
            self.write(page, text)
            expect(page.locator("#draft")).to_have_text("You wrote:")
            said.extend([text, f"You wrote: {text}"])

        customer = self.open("north-customer")
        begin(customer, "closed")
        customer.close()
        customer = self.open("north-customer")
        self.model.go_on.set()
        self.shows(customer, *said)

        for name in ("terminate", "kill"):
            begin(customer, name)
            self.restart(getattr(self.server, name))
            self.model.go_on.set()
            self.shows(customer, *said)

    def test_a_message_joins_the_run_at_work(self):
        customer = self.open("north-customer")
        self.model.go_on.clear()
        self.write(customer, "It leaks.")
        expect(customer.locator("#draft")).to_have_text("You wrote:")
        self.write(customer, "And it smokes.")
        expect(customer.locator("#status")).to_have_text("Your message is next.")
        self.model.go_on.set()
        self.shows(customer, "It leaks.", "You wrote: It leaks.", "And it smokes.", "You wrote: And it smokes.")
