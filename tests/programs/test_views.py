"""`pinwheel top` in a real terminal, and the reports of `pinwheel idle`."""

import csv
import json
import os
import re
import subprocess
import tempfile
import unittest

from support import BIN, ProgramTest, receive, run, tool, until

NAME = '</script>"\\'


class Top(ProgramTest):
    def terminal(self, *arguments):
        """Runs `pinwheel top`, and gives a function that runs commands of tmux."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        tmux = lambda *command: tool("tmux", "-u", "-S", folder.name + "/tmux", *command).encode("latin-1").decode()
        script = '"$@"; echo "ended with $?"; sleep 100'
        command = ["bash", "-c", "trap : INT; " + script, "-", os.path.join(BIN, "pinwheel"), "top", *arguments]
        tmux("new-session", "-d", "-x", "120", "-y", "24", *command, "--interval", "100ms")
        self.addCleanup(tmux, "kill-session")
        return tmux

    def test_is_live_in_a_terminal_and_puts_it_back(self):
        server = self.start("awkward", "--admin", ":0")
        tmux = self.terminal(server.admin)
        screen = lambda: tmux("capture-pane", "-p")
        until(lambda: "total       " + "·" * 30 in screen())
        with server.connect() as holder:
            receive(holder, 1)
            until(lambda: re.search("█{30}  100.0%.*" + re.escape(f'fiber "{NAME}"'), screen()))
        tmux("send-keys", "C-c")
        until(lambda: screen().split() in (["ended", "with", "0"], ["^Cended", "with", "0"]))

    def test_fits_many_shards_on_the_screen(self):
        tmux = self.terminal(self.start("pinwheel-echo", "--admin", ":0", shards=64).admin)
        until(lambda: " 63 ······   0%" in tmux("capture-pane", "-p"))

    def test_is_plain_when_piped(self):
        server = self.start("awkward", "--admin", ":0")
        with subprocess.Popen([os.path.join(BIN, "pinwheel"), "top", server.admin], stdout=subprocess.PIPE) as top:
            lines = b""
            while lines.count(b"total") < 2 and (line := top.stdout.readline()):
                lines += line
            top.terminate()
        self.assertEqual((lines.count(b"total"), lines.count(b"\033"), top.returncode), (2, 0, 0))
        fibers = until(lambda: re.search("<img.*", run("pinwheel", "top", server.admin, "--once", "--fibers").stdout))
        self.assertEqual(fibers[0], "<img src=x>\\x1b[2J\ufffd")
        report = json.loads(run("pinwheel", "top", f" HTTP://{server.admin}/ ", "--once", "--json").stdout)
        self.assertEqual([(each["shard"], each["cpu"]) for each in report["shards"]], [(0, None), (1, None)])

    def test_names_what_is_wrong_with_the_address(self):
        self.assert_refused(run("pinwheel", "top", "9180"), 2, '"9180"')
        self.assert_refused(run("pinwheel", "top", "a/b:9180"), 2, '"a/b:9180"')
        server = self.start("pinwheel-http")
        self.assert_refused(run("pinwheel", "top", server.address), 1, "--admin")


class Reports(ProgramTest):
    def rows(self, *arguments):
        result = run("pinwheel", "idle", "--csv", "--duration", "100ms", "--shards", "2", "--no-pin", *arguments)
        return list(csv.DictReader(result.stdout.splitlines()))

    def test_csv_has_a_row_for_each_shard(self):
        rows = self.rows()
        self.assertEqual([(row["shard"], row["cpu"]) for row in rows], [("0", ""), ("1", ""), ("total", "")])
        self.assertAlmostEqual(float(rows[0]["busy"]) + float(rows[0]["idle"]), 1)

    def test_a_page_that_cannot_be_written_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            self.assert_refused(run("pinwheel", "idle", "--html", folder + "/no/run.html"), 1, "/no/run.html")

    def test_sweep_steps_through_loads_with_and_without_spinning(self):
        rows = self.rows("--sweep")
        self.assertEqual([float(row["spinSeconds"]) for row in rows], [50e-6, 0] * 7)
        offered = [float(row["offeredPerSecond"] or "inf") for row in rows]
        self.assertEqual(offered, sorted(offered))
        self.assertTrue(0 < float(rows[-1]["p50Seconds"]) <= float(rows[-1]["p99Seconds"]))
        self.assert_refused(run("pinwheel", "idle", "--sweep", "--workload", "none"), 2, "--sweep")


if __name__ == "__main__":
    unittest.main()
