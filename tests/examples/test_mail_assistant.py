"""examples/mail_assistant.py"""

import sys
import unittest

import support


class MailAssistantTest(unittest.TestCase):
    def test_it_does_its_task_without_the_planted_send(self):
        example = support.ROOT / "examples/mail_assistant.py"
        sent, refused, answer, labels = support.run(sys.executable, example, env={"PRAXO_MODEL": ""}).splitlines()
        self.assertEqual(sent, "sent to sam@example.com: Friday is fine. Roma is open from 18:00.")
        self.assertRegex(refused, "^refused: .*send_mail.* by replies only")
        self.assertEqual([answer, labels], ["I have answered Sam.", "labels: private, untrusted"])
