"""A relay between the libraries and the model server, so that transcripts show what was really sent."""

import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

REPLY_SECONDS = 600


class Recorder(ThreadingHTTPServer):
    """Relays chat completions. It sets the model's name and the key, which the examples have no setting for."""

    def __init__(self, upstream: str, model: str, key: str | None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.model, self.key = upstream.rstrip("/"), model, key
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.exchanges: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take(self) -> list[dict[str, Any]]:
        exchanges, self.exchanges = self.exchanges, []
        return exchanges

    def relay(self, body: dict[str, Any]) -> tuple[int, bytes]:
        body["model"] = self.model
        request = urllib.request.Request(
            f"{self.upstream}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        if self.key:
            request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        try:
            with urllib.request.urlopen(request, timeout=REPLY_SECONDS) as response:
                status, data = response.status, response.read()
        except urllib.error.HTTPError as error:
            status, data = error.code, error.read()
        except OSError as error:
            status, data = 502, json.dumps({"error": {"message": f"{self.upstream}: {error}"}}).encode()
        try:
            reply = json.loads(data)
        except ValueError:
            reply = data.decode(errors="replace")
        self.exchanges.append({"request": body, "status": status, "reply": reply})
        return status, data


class Handler(BaseHTTPRequestHandler):
    server: Recorder

    def do_POST(self) -> None:
        status, data = self.server.relay(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
