"""pinwheel::program in users' programs: the one in docs/program.md, and fixtures/own_flags.cpp."""

import json
import unittest

from support import ProgramTest, fetch, receive, run

GREETER = "manual-programs program_1"


class Greeter(ProgramTest):
    def test_it_serves_with_its_defaults(self):
        self.assertEqual(fetch(self.start(GREETER).address, "/hello/Ada")[1], "Hello, Ada.\n")

    def test_its_own_flags_work_beside_the_common_ones(self):
        server = self.start(GREETER, "--greeting", "Welcome", "--shout", "--admin", ":0", shards=3)
        self.assertEqual(fetch(server.address, "/hello/Ada")[1], "Welcome, Ada!\n")
        self.assertTrue(server.admin.startswith("127.0.0.1:"))
        self.assertEqual(len(json.loads(fetch(server.admin, "/stats")[1])["shards"]), 3)

    def test_a_parsed_value_reaches_the_server(self):
        with self.start(GREETER, "--timeout", "10ms").connect() as silent:
            silent.settimeout(30)  # half of the default
            self.assertEqual(receive(silent), b"")

    def test_the_version_is_its_own(self):
        self.assertEqual(run(GREETER, "--version").stdout, "greeter 2.4.1\n")

    def test_help_has_both_kinds_of_flag(self):
        text = run(GREETER, "--help").stdout
        for expected in "Greets whoever asks.", "--greeting WORD", "--shout", "--listen ADDRESS", "--cpus LIST":
            self.assertIn(expected, text)

    def test_a_refused_value_names_its_flag(self):
        self.assert_refused(run(GREETER, "--timeout", "soon"), 2, 'greeter: --timeout: "soon" is not a number')

    def test_an_address_that_is_taken(self):
        self.assert_refused(run(GREETER, "--listen", self.start(GREETER).address), 1, "greeter: ", "in use")


class OwnFlags(ProgramTest):
    def test_the_runtime_is_configured_after_the_flags_are_read(self):
        result = run("own_flags", "hi", "--extra-shards", "3", "--shards", "2")
        self.assertEqual((result.returncode, result.stdout), (0, "hi 5 127.0.0.1:8080\n"))

    def test_a_flag_replaces_a_built_in_one_of_its_name(self):
        self.assertEqual(run("own_flags", "own-spin", "--spin").stdout, "own-spin 3 127.0.0.1:8080\n")

    def test_a_positional_argument_is_required(self):
        self.assert_refused(run("own_flags"), 2, "own: WORD is required")

    def test_with_no_version_of_its_own_it_gives_pinwheels(self):
        self.assertEqual(run("own_flags", "--version").stdout.split(), ["own", run("pinwheel", "--version").stdout.split()[1]])

    def test_each_fault_is_one_line_and_a_status(self):
        for fault, status, words in [
            ("taken-name", 1, "help"),
            ("name-twice", 1, "extra-shards"),
            ("odd-name", 1, "cannot be the name of a flag"),
            ("bad-default", 2, '"nowhere" is not an address'),
            ("invalid-argument", 2, "colour"),
            ("runtime-error", 1, "own: out of paper"),
            ("returned-error", 1, "own: the promise was dropped"),
            ("number", 1, "no std::exception"),
        ]:
            with self.subTest(fault):
                self.assert_refused(run("own_flags", fault), status, words)


if __name__ == "__main__":
    unittest.main()
