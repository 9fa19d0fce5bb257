"""A SQLite store that its reader may not write."""

import os
import stat

import case
import processes
from story import Story

import praxo


def read(url, head):
    praxo.Agent({"provider": "script", "responses": []}).close()  # loads the library while it is within reach
    if os.geteuid() == 0:  # root may write anything
        os.setuid(65534)
    with praxo.Store(url) as store:
        assert [run["runId"] for run in store.runs()] == ["run"]
        store.verify("run", head)
        try:
            store.delete_run("run")
        except praxo.Error as error:
            assert error.code == "STORE_ERROR" and "readonly" in error.message, error
        else:
            raise AssertionError("the run was deleted")


def be_refused(url):
    praxo.Agent({"provider": "script", "responses": []}).close()  # as above
    if os.geteuid() == 0:
        os.setuid(65534)
    try:
        praxo.Store(url).runs()
    except praxo.Error as error:
        assert "permission denied" in error.message, error
    else:
        raise AssertionError("the store was read")


class ReadOnlyTest(case.OnSQLite):
    def assertReadable(self, head, file_mode, folder_mode):
        files = sorted(self.folder.glob("runs.db*"))
        self.addCleanup(self.folder.chmod, stat.S_IRWXU)
        for path in files:
            path.chmod(file_mode)
        self.folder.chmod(folder_mode)
        self.assertEqual(processes.wait(processes.start(read, self.url, head)), 0)
        self.assertEqual(sorted(self.folder.glob("runs.db*")), files)

    def test_a_closed_store(self):
        with Story(self.url, self.new_ledger()) as story:
            head = story.start("run").head
        for modes in ((0o444, 0o555), (0o444, 0o777), (0o666, 0o555)):
            with self.subTest(modes=modes):
                self.assertReadable(head, *modes)

    def test_a_store_that_may_not_be_read(self):
        praxo.Store(self.url).close()
        self.folder.chmod(0o755)
        (self.folder / "runs.db").chmod(0)
        self.assertEqual(processes.wait(processes.start(be_refused, self.url)), 0)

    def test_a_store_that_another_has_open(self):
        with Story(self.url, self.new_ledger()) as story:
            self.assertReadable(story.start("run").head, 0o444, 0o555)

    def test_a_log_without_its_index(self):
        files = [self.folder / "runs.db", self.folder / "runs.db-wal"]
        with Story(self.url, self.new_ledger()) as story:
            head = story.start("run").head
            contents = [path.read_bytes() for path in files]  # the run is only in the log
        for path, content in zip(files, contents, strict=True):
            path.write_bytes(content)
        self.assertEqual(sorted(self.folder.glob("runs.db*")), files)
        for mode in (0o444, 0o666):
            with self.subTest(mode=mode):
                self.assertReadable(head, mode, 0o555)
                self.assertEqual([path.read_bytes() for path in files], contents)
