"""What the peers talk to. Each gives its address, and is new for each measurement."""

import contextlib
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit


@contextlib.contextmanager
def delayed(proxy: Path, address: str, milliseconds: int) -> Iterator[str]:
    if not milliseconds:
        yield address
        return
    command = [str(proxy), address, f"{milliseconds}ms"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        yield process.stdout.readline().strip()


@contextlib.contextmanager
def sqlite() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:{folder}/bench.db"


@contextlib.contextmanager
def postgres(server: str, proxy: Path, milliseconds: int) -> Iterator[str]:
    def execute(statement: str) -> None:
        subprocess.run(["psql", "--no-psqlrc", "--quiet", server, "--command", statement], check=True)

    name, url = f"bench_{secrets.token_hex(8)}", urlsplit(server)
    execute(f"CREATE DATABASE {name}")
    try:
        with delayed(proxy, f"{url.hostname}:{url.port or 5432}", milliseconds) as address:
            user, at, _ = url.netloc.rpartition("@")
            yield url._replace(netloc=user + at + address, path=f"/{name}").geturl()
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextlib.contextmanager
def temporal(program: Path, proxy: Path, milliseconds: int) -> Iterator[str]:
    """Start Temporal on a file that it syncs at each commit. By default it would keep its state in memory."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        options = (
            f"--headless --log-level never --ip 127.0.0.1 --port {port} --db-filename temporal.db"
            " --sqlite-pragma journal_mode=wal --sqlite-pragma synchronous=full"
            " --dynamic-config-value frontend.enableServerVersionCheck=false"
        )
        command = [str(program), "server", "start-dev", *options.split()]
        ready = [str(program), "operator", "namespace", "describe", "--namespace", "default", "--address", address]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                while subprocess.run(ready, capture_output=True).returncode:
                    if server.poll() is not None:
                        raise subprocess.CalledProcessError(server.returncode, command)
                    time.sleep(0.1)
                with delayed(proxy, address, milliseconds) as near:
                    yield near
            finally:
                server.kill()
