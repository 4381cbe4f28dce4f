"""Kills the manual's write-ahead log, and checks what it recovers. tests/manual/log_writer.cpp drives it."""

import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support import command_of, tool

KEYS = 1000


class WriteAheadLog(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/var/tmp")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.acknowledged = {}  # the last number under each key

    def write_until_killed(self, backend, first, records, delay):
        command = [*command_of("log-writer"), self.folder, backend, str(first)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            lines = [writer.stdout.readline() for _ in range(records)]
            time.sleep(delay)
            writer.kill()
            lines += writer.stdout.readlines()
        self.assertEqual(writer.returncode, -9)
        for number in sorted(map(int, lines)):
            self.acknowledged[number % KEYS] = number

    def assert_recovers_all(self, backend):
        recovered = {}
        for line in tool(*command_of("log-writer"), self.folder, backend).splitlines():
            key, number, padding = line.split(" ")
            self.assertEqual((int(key), padding), (int(number) % KEYS, "x" * (int(number) % 97)))
            recovered[int(key)] = int(number)
        lost = {key: number for key, number in self.acknowledged.items() if recovered.get(key, -1) < number}
        self.assertEqual(lost, {})

    def segments(self):
        return sorted(self.folder.glob("*.log"), key=lambda path: int(path.stem))

    def test_killed_at_100_random_moments_it_recovers_all_that_it_acknowledged(self):
        chance = random.Random(1)
        self.write_until_killed("automatic", 0, 1, 0)
        first_log = self.segments()[0]
        for turn in range(1, 101):
            backend = chance.choice(["automatic", "helpers"])
            records = chance.choice([0, 1, chance.randrange(50), chance.randrange(900)])
            self.write_until_killed(backend, turn * 1_000_000 + chance.randrange(KEYS), records, chance.random() / 100)
            self.assert_recovers_all(backend)
        self.assertEqual(len(self.acknowledged), KEYS)
        self.assertFalse(first_log.exists(), "no compaction ever ended")

    def test_it_goes_on_after_compactions_that_fail(self):
        self.write_until_killed("automatic", 0, 5000, 0)
        self.assert_recovers_all("automatic")

    def test_starts_with_no_records_leave_nothing_behind(self):
        (self.folder / "draft").write_text("from a crash")
        for _ in range(3):
            self.assert_recovers_all("automatic")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["3.log", "lock"])

    def test_a_torn_end_loses_neither_earlier_records_nor_later_ones(self):
        header = (7).to_bytes(4, "little") * 3
        for turn, tail in enumerate([b"\0" * 512, b"\xff" * 100, header[:5], header + b"cut", header + b"7 bytes" * 2]):
            self.write_until_killed("automatic", turn * 1_000_000 + turn * 200, 100, 0)
            with self.segments()[-1].open("ab") as log:
                log.write(tail)
            self.assert_recovers_all("automatic")


if __name__ == "__main__":
    unittest.main()
