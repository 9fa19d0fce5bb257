"""An MCP server on stdio. It writes its process id to `pid` and each call to `calls`, in its working directory."""

import json
import os
import sys
import time
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOLS = [{"name": name, "description": f"Does {name}.", "inputSchema": SCHEMA} for name in ("echo", "pay", "hang")]


def answer(method, params):
    if method == "initialize":
        about = {"name": "tools", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    text = params["arguments"]["text"]
    with open("calls", "a", encoding="utf-8") as calls:
        print(json.dumps([params["name"], text]), file=calls)
    while params["name"] == "hang" and not Path("release").exists():
        time.sleep(0.02)
    return {"result": {"content": [{"type": "text", "text": text}]}}


if __name__ == "__main__":
    Path("pid").write_text(str(os.getpid()))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
