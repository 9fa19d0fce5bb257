"""Write a store of today's format to a new folder, for later releases to open: make_fixture.py FOLDER.

A released format's folder is never made again. The story must go on matching the runs in it.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import databases
from processes import crash
from story import PROMPT, Ledger, Story

import praxo
import support

KEY = "the fixture's key"
TENANT = {"tenant_id": "acme"}
OPTIONS = {"remembers": True, "name": "desk"}


def fill(database, folder):
    """Store the runs, and give the length and the head of each one's journal."""
    config = {"url": database.url, "key": KEY}
    with Story(config, Ledger(folder / "ledger"), memory=True, **OPTIONS) as story:
        story.start("completed", "chat", **TENANT)
        with contextlib.suppress(praxo.Paused):
            story.agent.run(PROMPT, "chat", run_id="paused", **TENANT)
    crash(config, Ledger(folder / "ledger"), "after label", "crashed", config=OPTIONS, **TENANT)
    crash(config, Ledger(folder / "ledger"), "after sign", "subagent", config=OPTIONS, **TENANT)
    # The dead owners' leases must have lapsed on any machine, whatever its clock says.
    database.execute("UPDATE praxo_runs SET lease_until = 0")
    with praxo.Store(config) as store:
        return {run["runId"]: store.verify(run["runId"], **TENANT) for run in store.runs(**TENANT)}


def main(target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as name:
        sqlite, postgres = databases.SQLite(Path(name)), databases.Postgres()
        journals = {"sqlite": fill(sqlite, Path(name)), "postgres": fill(postgres, Path(name))}
        shutil.copyfile(sqlite.path, target / "store.sqlite")
    dump = support.run(databases.postgres_program("pg_dump"), "--no-owner", postgres.url)
    # Without the comments, and the lines that only some versions of psql or the server know.
    skipped = ("--", "\\restrict", "\\unrestrict", "SET ")
    lines = [line for line in dump.splitlines(keepends=True) if line.strip() and not line.startswith(skipped)]
    (target / "store.sql").write_text("".join(lines))
    (target / "journals.json").write_text(json.dumps(journals, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
