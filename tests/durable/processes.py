"""Other processes that work on a store."""

import multiprocessing
import os
import signal

from story import Story

TIMEOUT = 120

# A process that has loaded the library cannot fork, so children come from a server that has only imported it.
# So do the workers of `gunicorn --preload`, and like them these share the seed that the kernel gave their parent.
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["asyncio", "inspect", "praxo", "praxo._drive.blocking", "praxo._schema", "unittest"])


def start(function, *arguments, **keywords):
    process = context.Process(target=function, args=arguments, kwargs=keywords, daemon=True)
    process.start()
    return process


def wait(process):
    """Give the exit code, which is negative for a signal."""
    process.join(TIMEOUT)
    process.kill()
    process.join()
    return process.exitcode


def crash(store, ledger, fatal, run_id, *, after=0, config=None, **tenant):
    """Run the story in a process that gets SIGKILL at the point `fatal`, once it has passed it `after` times."""
    code = wait(start(_run_until, store, ledger, fatal, after, run_id, config or {}, tenant))
    if code != -signal.SIGKILL:
        raise AssertionError(f"the process ended with {code}")


def _run_until(store, ledger, fatal, after, run_id, config, tenant):
    points = []

    def reach(point):
        points.append(point)
        if points.count(fatal) > after:
            os.kill(os.getpid(), signal.SIGKILL)

    with Story(store, ledger, reach, **config) as story:
        story.start(run_id, session=run_id, **tenant)
