"""Scheduling groups in the example servers, the admin pages and the `pinwheel` program."""

import csv
import json
import re
import subprocess
import unittest

import redis

from support import ProgramTest, fetch, receive, run, tool, until

NAME = '</script>"\\'


def groups_of(figures):
    return {group["name"]: group for group in figures["groups"]}


class Background(ProgramTest):
    def test_a_full_core_still_serves_and_shows_what_fills_it(self):
        server = self.start("pinwheel-http", "--background", "100", "--admin", ":0")
        self.assertEqual(fetch(server.address, "/")[1], "Hello, World!")

        def full_shards():
            shards = json.loads(fetch(server.admin, "/stats")[1])["shards"]
            return all(groups_of(shard)["background"]["busy"] > 0.5 for shard in shards) and shards

        for shard in until(full_shards):
            groups = groups_of(shard)
            self.assertEqual([(name, group["shares"]) for name, group in groups.items()], [("main", 100), ("background", 20)])
            self.assertLessEqual(sum(group["busy"] for group in groups.values()), shard["busy"] + 1e-6)

        page = fetch(server.admin, "/metrics")[1]
        self.assertEqual(tool("promtool", "check", "metrics", input=page.encode()), "")
        labels = '{shard="1",cpu="",group="background"}'
        self.assertIn(f"\npinwheel_shard_group_shares{labels} 20\n", page)
        for name in ("group_busy_seconds_total", "group_delay_seconds_count"):
            self.assertGreater(float(re.search(f"\npinwheel_shard_{name}{re.escape(labels)} (.*)", page)[1]), 0)

        fibers = json.loads(fetch(server.admin, "/fibers")[1])["shards"][1]["fibers"]
        self.assertEqual([fiber["group"] for fiber in fibers].count("background"), 100)
        top = run("pinwheel", "top", server.admin, "--once").stdout
        self.assertRegex(top, r"\n +1 +20 +[\d.]+% +[\d.]+  background\n")
        self.assertRegex(run("pinwheel", "top", server.admin, "--once", "--fibers").stdout, r"runnable +background +Back")

    def test_without_the_flag_there_is_only_main(self):
        admin = self.start("pinwheel-http", "--background", " 0", "--admin", ":0").admin
        self.assertEqual(list(groups_of(json.loads(fetch(admin, "/stats")[1])["total"])), ["main"])
        self.assertNotIn("group", run("pinwheel", "top", admin, "--once").stdout)

    def test_a_bad_count_is_named(self):
        for count in ("-1", "10001", "many"):
            self.assert_refused(run("pinwheel-http", "--background", count), 2, "--background", count)

    def test_idle_reports_each_group(self):
        command = ["pinwheel", "idle", "--background", "10", "--duration", "200ms", "--shards", "2", "--no-pin"]
        for shard in json.loads(run(*command, "--json").stdout)["shards"]:
            self.assertEqual([name for name, group in groups_of(shard).items() if group["busy"] > 0], ["main", "background"])
        self.assertRegex(run(*command).stdout, r"\ntotal +100 .* main\ntotal +20 .* background\n")

    def test_idle_has_a_column_for_each_group_in_csv_and_in_a_sweep(self):
        command = ["pinwheel", "idle", "--background", "10", "--duration", "50ms", "--shards", "2", "--no-pin"]
        for form in (["--csv"], ["--csv", "--sweep"]):
            rows = list(csv.DictReader(run(*command, *form).stdout.splitlines()))
            self.assertGreater(sum(float(row["backgroundBusy"]) for row in rows), 0)
            for row in rows:
                self.assertLessEqual(float(row["mainBusy"]) + float(row["backgroundBusy"]), float(row["busy"]) + 1e-6)
        self.assertRegex(run(*command, "--sweep").stdout, r"kernel CPU +main +background\n.*\d( +[\d.]+%){4}\n")


class Housekeeping(ProgramTest):
    def test_the_key_value_server_sweeps_and_frees_in_a_group_of_its_own(self):
        server = self.start("pinwheel-kv", "--admin", ":0", shards=1)
        client = redis.Redis(port=server.port)
        self.addCleanup(client.close)

        def seconds():
            return float(re.search(r'group_busy_seconds_total{.*"housekeeping"} (.*)', fetch(server.admin, "/metrics")[1])[1])

        client.mset({str(key): "value" for key in range(1000)})
        self.assertEqual(seconds(), 0)
        client.set("brief", "value", px=1)
        until(lambda: client.dbsize() == 1000)
        swept = until(seconds)
        client.flushall()
        until(lambda: seconds() > swept)


class AwkwardName(ProgramTest):
    def test_stays_text_everywhere_and_is_in_the_stall_report(self):
        server = self.start("awkward", "--group", "--admin", ":0", "--stall", "50ms", shards=1, stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        with server.connect() as holder:
            receive(holder, 1)
            report = next(line for line in server.process.stderr if f'fiber "{NAME}"' in line)
            self.assertIn(f'fiber "{NAME}" of group "{NAME}\\n\\xff" has been', report)
            self.assertEqual(json.loads(fetch(server.admin, "/fibers")[1])["shards"][0]["runningGroup"], NAME + "\n\ufffd")
            page = fetch(server.admin, "/metrics")[1]
            self.assertEqual(tool("promtool", "check", "metrics", input=page.encode()), "")
            self.assertIn(r'group="</script>\"\\\\n\\xff"} 7' + "\n", page)
            until(lambda: f"  {NAME}\\n\ufffd\n" in run("pinwheel", "top", server.admin, "--once").stdout)


if __name__ == "__main__":
    unittest.main()
