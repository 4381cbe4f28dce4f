import json
import os
import tempfile
import unittest

from support import CPUS, ProgramTest, run

RATIOS = ["busy", "idle", "spin", "sleep", "steal"]


class Idle(ProgramTest):
    def report(self, *arguments):
        result = run("pinwheel", "idle", "--json", "--duration", "200ms", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_every_workload_gives_the_documented_shape(self):
        for workload in "echo", "messages", "duty", "none":
            report = self.report("--workload", workload, "--shards", "3", "--no-pin")
            self.assertGreater(report["seconds"], 0.19)
            self.assertEqual([(row["shard"], row["cpu"]) for row in report["shards"]], [(0, None), (1, None), (2, None)])
            for row in *report["shards"], report["total"]:
                self.assertTrue(all(0 <= row[key] <= 1 for key in RATIOS))
                self.assertAlmostEqual(row["busy"] + row["idle"], 1)
                self.assertAlmostEqual(row["spin"] + row["sleep"], row["idle"])
            self.assertEqual(report.get("requestsPerSecond", 0) > 0, workload in ("echo", "messages"))

    def test_files_are_read_in_each_way_and_leave_nothing_behind(self):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            files = ["--workload", "files", "--file-mib", "1", "--directory", folder, "--shards", "3", "--no-pin"]
            for way in [], ["--file-backend", " Helpers"], ["--cached"]:
                report = self.report(*files, *way)
                self.assertIn(report["fileBackend"], ["helpers"] if " Helpers" in way else ["uring", "helpers"])
                self.assertGreater(report["requestsPerSecond"], 0)
                self.assertLessEqual(report["p50Seconds"], report["p99Seconds"])
                total = report["total"]
                self.assertGreater(total["fileOperations"], 0)
                self.assertGreater(total["fileBytesRead"], 0)
                if total["cachedFileReads"] == 0:
                    self.assertGreater(total["fileLatencyP99Seconds"], 0)
            self.assertIn("reads of 4 KiB a second", run("pinwheel", "idle", "--duration", "50ms", *files).stdout)
            self.assertEqual(os.listdir(folder), [])
        self.assert_refused(run("pinwheel", "idle", *files), 1, folder, "No such file")

    def test_the_table_has_a_row_for_each_core(self):
        table = run("pinwheel", "idle", "--duration", "100ms", "--cpus", str(CPUS[-1])).stdout
        self.assertRegex(table, rf"\n +0 +{CPUS[-1]}  [█▒·]{{30}} .*%\ntotal ")
        self.assertIn("requests a second", table)

    def test_reads_values_as_people_type_them(self):
        report = self.report("--workload", " Duty", "--duty", "0 %, 100%", "--period", "1.5 MS", "--spin", "0",
                             "--shards", " 2\r", "--no-pin")
        self.assertLess(report["shards"][0]["busy"], report["shards"][1]["busy"])

    def test_bad_flags_give_one_line_that_names_the_cause(self):
        for arguments, words in [
            (["--bogus"], ["--bogus"]),
            (["--duration", "5"], ["--duration", '"5"', "unit"]),
            (["--duration", "0s"], ["--duration", "zero"]),
            (["--duration", "9" * 30 + "h"], ["one year"]),
            (["--workload", "a\nb"], ["echo, messages"]),
            (["--workload", "duty", "--duty", "101"], ['"101"']),
            (["--workload", "duty", "--duty", "1,2,3", "--shards", "1"], ["3 values"]),
            (["--duty", "5"], ["--workload duty"]),
            (["--cached"], ["--workload files"]),
            (["--workload", "files", "--file-mib", "0"], ['"0"', "from 1"]),
            (["--workload", "files", "--file-backend", "aio"], ['"aio"', "uring"]),
            (["--cpus", "8000"], ["CPU 8000", "may use"]),
        ]:
            self.assert_refused(run("pinwheel", "idle", *arguments), 2, *words)
        self.assert_refused(run("pinwheel"), 2, "subcommand")

    def test_help_and_version(self):
        for program in ["pinwheel"], ["pinwheel", "idle"], ["pinwheel-echo"]:
            self.assertIn("--version", run(*program, "--help").stdout)
            self.assertRegex(run(*program, "--version").stdout, r"^pinwheel\S* \d+\.\d+\.\d+\n$")


if __name__ == "__main__":
    unittest.main()
