"""`make eval`: runs the README's agent and 30 tool tasks on a trained model. See docs/evaluation.md."""

import argparse
import contextlib
import functools
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import server
from libraries import LIBRARIES
from recorder import Recorder
from tasks import TASKS, Call, Task, Tool

README = Path(__file__).resolve().parents[2] / "README.md"
SCRIPTED_MODEL = '{"provider": "script", "responses": turns}'
# Both were trained to call tools, and the first is a fifth of the size.
MODELS = "ibm-granite/granite-4.0-350m HuggingFaceTB/SmolLM2-1.7B-Instruct"


def save(path: Path, transcript: dict[str, Any]) -> None:
    path.write_text(json.dumps(transcript, indent=1, default=repr) + "\n")


def readme_program(url: str) -> str:
    """The README's Python program, with a real model in place of its script."""
    block = re.search(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)
    if not block or SCRIPTED_MODEL not in block[1]:
        sys.exit(f"README.md has no Python program with the model {SCRIPTED_MODEL}")
    return block[1].replace(SCRIPTED_MODEL, json.dumps({"provider": "openai", "baseUrl": url}))


def run_example(language: str, command: list[str], recorder: Recorder, transcripts: Path) -> bool:
    """Runs an agent that is asked for 2 + 3. It must get the sum from its tool, and print it."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PRAXO_BASE_URL": recorder.url}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    exchanges = recorder.take()
    save(transcripts / f"readme.{language}.json", {"stdout": done.stdout, "stderr": done.stderr, "wire": exchanges})
    if exchanges and all(exchange["status"] != 200 for exchange in exchanges):
        sys.exit(f"the server does not answer: {exchanges[-1]['reply']}")
    results = [m["content"] for e in exchanges for m in e["request"]["messages"] if m["role"] == "tool"]
    works = done.returncode == 0 and "5" in results and "5" in done.stdout
    said = (done.stderr if done.returncode else done.stdout).strip().rpartition("\n")[2]
    print(f"README agent from {language}: {'ok' if works else 'FAILED'}: {said}", flush=True)
    return works


def watched(tool: Tool, calls: list[Call]) -> Tool:
    @functools.wraps(tool)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = tool(*args, **kwargs)
        bound = inspect.signature(tool).bind(*args, **kwargs)
        bound.apply_defaults()
        calls.append((tool.__name__, bound.arguments))
        return result

    return wrapper


def run_task(library: str, task: Task, recorder: Recorder, transcripts: Path) -> bool:
    calls: list[Call] = []
    output = None
    try:
        output = LIBRARIES[library](recorder.url, recorder.model, task, [watched(tool, calls) for tool in task.tools])
    except Exception as error:
        fault: str | None = f"{type(error).__name__}: {error}"
    else:
        fault = task.fault(calls, output)
    transcript = {"fault": fault, "calls": calls, "output": output, "wire": recorder.take()}
    save(transcripts / f"{task.name}.{library}.json", transcript)
    verdict = f"failed: {' '.join(fault.split())[:100]}" if fault else "ok"
    print(f"{library:9}{task.name:20}{verdict}", flush=True)
    return not fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for models and transcripts; it holds examples/add.c, built as add")
    parser.add_argument("tasks", nargs="*", help="run only the tasks whose names start so")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    tasks = [task for task in TASKS if task.name.startswith(tuple(arguments.tasks or [""]))]
    if not tasks:
        parser.error(f"no such task; they are {', '.join(task.name for task in TASKS)}")

    with contextlib.ExitStack() as stack:
        model, url = os.getenv("EVAL_MODEL"), os.getenv("EVAL_BASE_URL")
        if url:
            model = model or "default"
        else:
            program = server.find_program(os.getenv("LLAMA_SERVER") or "llama-server")
            model, file = server.first_available((model or MODELS).split(), folder)
            threads = int(os.getenv("EVAL_THREADS") or 1)
            url = stack.enter_context(server.serve(program, file, threads, folder / "llama-server.log"))
        transcripts = folder / "transcripts"
        shutil.rmtree(transcripts, ignore_errors=True)
        transcripts.mkdir()
        print(f"model: {model}\ntranscripts: {transcripts}", flush=True)

        recorder = Recorder(url, model, os.getenv("EVAL_API_KEY"))
        examples = {"C": [str(folder / "add")], "Python": [sys.executable, "-c", readme_program(recorder.url)]}
        working = [run_example(language, command, recorder, transcripts) for language, command in examples.items()]
        solved = {name: sum(run_task(name, task, recorder, transcripts) for task in tasks) for name in LIBRARIES}

    print(", ".join(f"{name} {count} of {len(tasks)}" for name, count in solved.items()))
    return 0 if all(working) else 1


if __name__ == "__main__":
    sys.exit(main())
