"""The public suites of JSON Schema and of JSON, through the package."""

import json
import unittest
from decimal import Decimal

import praxo
import support


class SuitesTest(unittest.TestCase):
    def run_draft(self, draft, **declared):
        """Give how many tests ran, and how many need a remote document."""
        ran = remote = 0
        for path in sorted(support.shared(f"suites/json-schema/{draft}").glob("*.json")):
            for group in json.loads(path.read_bytes(), parse_float=Decimal):
                schema = declared | group["schema"] if isinstance(group["schema"], dict) else group["schema"]
                for test in group["tests"]:
                    with self.subTest(path.name, group=group["description"], test=test["description"]):
                        try:
                            errors = praxo.validate(schema, test["data"])
                        except praxo.Error as error:
                            self.assertEqual(error.code, "SCHEMA_INVALID")
                            self.assertIn("http://localhost:1234/", error.message)
                            remote += 1
                        else:
                            self.assertEqual(not errors, test["valid"], errors)
                            ran += 1
        return ran, remote

    def test_draft_2020_12(self):
        self.assertEqual(self.run_draft("draft2020-12"), (1250, 13))

    def test_draft_7(self):
        self.assertEqual(self.run_draft("draft7", **{"$schema": "http://json-schema.org/draft-07/schema#"}), (904, 0))

    def test_json_that_every_parser_must_accept(self):
        paths = sorted(support.shared("suites/json").glob("y_*.json"))
        self.assertEqual(len(paths), 95)
        anything = praxo.Schema(True)
        for path in paths:
            with self.subTest(path.name):
                text = path.read_bytes()
                self.assertEqual(praxo.parse_json(text), json.loads(text))
                self.assertTrue(praxo.json_equal(text, praxo.compact_json(text)))
                self.assertEqual(anything.validate_json(text), [])
