"""Runs the programs that the README and the manual show, and holds them to what the text says."""

import json
import os
import re
import unittest

from support import ProgramTest, fetch, receive, run


def outputs_in(page):
    with open(os.path.join(os.path.dirname(__file__), f"../../docs/{page}.md")) as text:
        return re.findall(r"```text\n([^`]*)```", text.read())


class Manual(ProgramTest):
    def test_the_programs_that_end_print_what_is_shown(self):
        for page, programs in ("tutorial", 3), ("idlers", 1), ("traps", 3):
            for number in range(1, programs + 1):
                with self.subTest(page=page, number=number):
                    result = run(f"{page}-{number}")
                    expected = 0, outputs_in(page)[number - 1], ""
                    self.assertEqual((result.returncode, result.stdout, result.stderr), expected)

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
