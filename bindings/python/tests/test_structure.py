"""The package's own rules: its imports form no circle, and what a caller keeps does not keep a run."""

import ast
import gc
import graphlib
import importlib.util
import weakref
from pathlib import Path
from unittest import mock

from fixtures import TestCase, call

import praxo
from praxo._drive.run import Run

PACKAGE = Path(praxo.__file__).parent


def imports():
    """Give the modules that each one imports, anywhere in it: in functions and for type checkers too."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                graph[name] |= {full if (full := f"{base}.{each.name}") in paths else base for each in node.names}
    return {name: imported & paths.keys() for name, imported in graph.items()}


class StructureTest(TestCase):
    def test_there_is_no_import_circle(self):
        graph = imports()
        self.assertIn("praxo._drive.scheduler", graph["praxo._drive"])  # imported inside a function
        graphlib.TopologicalSorter(graph).prepare()  # raises, and names the circle

    def test_only_agents_and_streams_import_the_drivers(self):
        users = {name for name, imported in imports().items() if any("._drive" in each for each in imported)}
        outside = {name for name in users if "._drive" not in name}
        self.assertEqual(outside, {"praxo.agent", "praxo._setup", "praxo.streams"})

    def test_values_outlive_their_run(self):
        kept, runs, start = [], [], Run.start

        def watched(run, *arguments):
            runs.append(weakref.ref(run))
            start(run, *arguments)

        def model(request):
            kept.append(request)
            return {"toolCalls": [call("look")]} if request.step == 1 else "done"

        def look(context: praxo.Context):
            kept.append(context)

        agent = praxo.Agent(model, [look])
        with mock.patch.object(Run, "start", watched):
            result = agent.run("x")
        gc.collect()
        self.assertEqual([run() for run in runs], [None])
        agent.close()
        request, context, _ = kept
        self.assertEqual((request.messages[0].content, context.cancelled, result.steps), ("x", False, 2))
