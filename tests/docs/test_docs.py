"""Runs every snippet of the README and the docs, and checks what they refer to."""

import re
import shutil
import sys
import unittest

import support

PAGES = [*support.ROOT.glob("*.md"), *support.ROOT.glob("docs/*.md"), *support.ROOT.glob("bindings/*/README.md")]
# What the manuals of earlier releases showed must go on working.
RELEASED = [*support.ROOT.glob("api/*/programs.md")]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)


def snippets(language):
    blocks = [(page, *block) for page in PAGES + RELEASED for block in BLOCK.findall(page.read_text())]
    found = [(str(page.relative_to(support.ROOT)), code) for page, name, code in blocks if name == language]
    assert found, f"no {language} in the docs"
    return found


class DocsTest(unittest.TestCase):
    def check_output(self, code, output):
        """A comment such as `# prints: The sum is 5.` promises that text."""
        for promised in re.findall(r"(?:#|//|/\*) prints: (.*?)(?: \*/)?$", code, re.M):
            self.assertIn(promised, output)

    def test_python(self):
        for page, code in snippets("python"):
            with self.subTest(page=page, code=code):
                folder = support.folder(self)
                (folder / "snippet.py").write_text(code)
                env = {"TEMPORAL_ADDRESS": support.var("PRAXO_TEST_TEMPORAL")} if "temporalio" in code else {}
                self.check_output(code, support.run(sys.executable, "-W", "error", "snippet.py", cwd=folder, env=env))

    def check_programs(self, language):
        for page, code in snippets(language):
            with self.subTest(page=page, code=code):
                folder = support.folder(self)
                source = folder / f"snippet.{language}"
                source.write_text(code)
                self.check_output(code, support.run(support.build(source, folder), cwd=folder))

    def test_c(self):
        self.check_programs("c")

    def test_cpp(self):
        self.check_programs("cpp")

    def test_go_from_another_module(self):
        folder, go, env = support.folder(self), support.program("go"), {"GOFLAGS": "-mod=mod -trimpath"}
        module = "github.com/libpraxo/libpraxo"
        support.run(go, "mod", "init", "example.com/app", cwd=folder)
        support.run(go, "mod", "edit", f"-replace={module}={support.ROOT}", f"-require={module}@v1.0.0", cwd=folder)
        shutil.copy(support.ROOT / "go.sum", folder)
        for page, code in snippets("go"):
            with self.subTest(page=page, code=code):
                (folder / "main.go").write_text(code)
                self.check_output(code, support.run(go, "run", ".", cwd=folder, env=env))

    def test_configurations(self):
        for page, code in snippets("json"):
            with self.subTest(page=page, code=code):
                folder = support.folder(self)
                (folder / "agent.json").write_text(code)
                variables = dict.fromkeys(re.findall(r'(?:\$\{(?:env:)?|Env": *")(\w+)', code), "set-for-the-test")
                script = "import json, praxo; praxo.Agent.from_config(json.load(open('agent.json'))).check()"
                support.run(sys.executable, "-c", script, cwd=folder, env=variables)

    def test_links(self):
        for page in PAGES:
            prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_every_error_code_is_listed(self):
        listed = (support.ROOT / "docs/errors.md").read_text()
        for code in re.findall(r'= "([A-Z_]+)"', (support.ROOT / "core/fault/codes.go").read_text()):
            self.assertIn(f"`{code}`", listed)
