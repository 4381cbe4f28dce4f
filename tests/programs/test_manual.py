"""Runs the programs that the README and the tutorial show, and holds them to what the text says."""

import json
import os
import re
import unittest

from support import ProgramTest, fetch, receive, run

with open(os.path.join(os.path.dirname(__file__), "../../docs/tutorial.md")) as page:
    OUTPUTS = re.findall(r"```text\n([^`]*)```", page.read())


class Manual(ProgramTest):
    def test_the_programs_that_end_print_what_is_shown(self):
        for number in 1, 2, 3:
            result = run(f"tutorial-{number}")
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, OUTPUTS[number - 1], ""))

    def test_the_readmes_server(self):
        self.assertEqual(fetch(self.start("README-1").address, "/hello/you")[1], "Hello, you!\n")

    def test_the_line_server(self):
        with self.start("tutorial-4").connect() as client:
            client.sendall(b"hello\nworld\r\n")
            self.assertEqual(receive(client, 12), b"olleh\ndlrow\n")

    def test_the_sharded_server(self):
        server = self.start("tutorial-5")
        admin = server.announced("admin on ")
        self.assertEqual([fetch(server.address, "/count/" + word)[1] for word in "aab"], ["1\n", "2\n", "1\n"])
        self.assertEqual(fetch(server.address, "/words")[1], "2\n")
        self.assertIn("busy", json.loads(fetch(admin, "/stats")[1])["total"])


if __name__ == "__main__":
    unittest.main()
