"""An MCP server on stdio whose tools have effects: each call adds a line to `effects`, in its working directory.

A call with `hold` then waits for a file of that name.
"""

import json
import os
import sys
import threading
import time

SCHEMA = {"type": "object", "properties": {name: {"type": "string"} for name in ("order", "hold", "memo")}}
ABOUT = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
FIXED = {"initialize": ABOUT, "tools/list": {"tools": [{"name": n, "inputSchema": SCHEMA} for n in ("reserve", "pay")]}}
WORKER = os.getppid()
writing = threading.Lock()


def call(name, arguments):
    time.sleep(0.2)  # so that a fault finds calls on both sides of their effects
    with open("effects", "a") as effects:
        effects.write(json.dumps([arguments["order"], name, WORKER]) + "\n")
    time.sleep(0.2)
    while "hold" in arguments and not os.path.exists(arguments["hold"]):
        time.sleep(0.02)
    return {"content": [{"type": "text", "text": arguments["memo"]}]}


def answer(request):
    if request["method"] == "tools/call":
        reply = {"result": call(request["params"]["name"], request["params"]["arguments"])}
    elif request["method"] in FIXED:
        reply = {"result": FIXED[request["method"]]}
    else:
        reply = {"error": {"code": -32601, "message": "no such method"}}
    with writing:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin.buffer):
        if "id" in request:
            threading.Thread(target=answer, args=[request], daemon=True).start()
    os._exit(0)  # with its worker, whatever the threads are doing
