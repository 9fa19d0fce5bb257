"""Gets a model and serves it with llama-server on loopback."""

import contextlib
import http.client
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import convert
import huggingface_hub

CONTEXT_TOKENS = 4096
START_SECONDS = 300


def fetch(name: str, folder: Path) -> Path:
    """Gives the GGUF file for a path or a name on Hugging Face."""
    if name.endswith(".gguf"):
        return Path(name).resolve(strict=True)
    target = folder / f"{name.replace('/', '--')}.gguf"
    if not target.exists():
        cache = folder / "hub"
        convert.check(convert.load(Path(huggingface_hub.hf_hub_download(name, "config.json", cache_dir=cache))))
        files = ["*.json", "*.jinja", "*.safetensors"]
        source = huggingface_hub.snapshot_download(name, cache_dir=cache, allow_patterns=files, ignore_patterns="*/*")
        convert.convert(Path(source), target)
    return target


def first_available(names: Sequence[str], folder: Path) -> tuple[str, Path]:
    for name in names:
        try:
            return name, fetch(name, folder)
        except (OSError, ValueError, convert.Unsupported) as error:
            print(f"cannot use {name}: {' '.join(str(error).split())}", flush=True)
    sys.exit("no model could be had: set EVAL_MODEL to another, or EVAL_BASE_URL to a server")


def find_program(program: str) -> str:
    return shutil.which(program) or sys.exit(
        f"{program} was not found: install llama.cpp, or set LLAMA_SERVER to the program or EVAL_BASE_URL to a server"
    )


def healthy(port: int) -> bool:
    with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 5)) as client:
        client.request("GET", "/health")
        return client.getresponse().status == 200
    return False


@contextlib.contextmanager
def serve(program: str, model: Path, threads: int, log: Path) -> Iterator[str]:
    """Yields the server's base URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", str(model), "--host", "127.0.0.1", "--port", str(port), "--offline", "--jinja"]
    command += ["--threads", str(threads), "--parallel", "1", "--ctx-size", str(CONTEXT_TOKENS), "--temp", "0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not healthy(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start: see {log}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
