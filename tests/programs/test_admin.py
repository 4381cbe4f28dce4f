import json
import os
import re
import socket
import subprocess
import tempfile
import unittest
import urllib.parse

from support import ProgramTest, fetch, receive, run, tool, until

NAME = '</script>"\\'


def queries_in(page):
    with open(os.path.join(os.path.dirname(__file__), "../../docs", page), encoding="utf-8") as manual:
        return re.findall(r"(?s)```promql\n(.*?)```", manual.read())


class Admin(ProgramTest):
    def test_metrics_are_clean_whatever_the_labels(self):
        admin = self.start("awkward", "--admin", ":0").admin
        self.assertTrue(admin.startswith("127.0.0.1:"))
        kind, page = fetch(admin, "/metrics")
        self.assertTrue(kind.startswith("text/plain; version=0.0.4"))
        self.assertEqual(tool("promtool", "check", "metrics", input=page.encode()), "")
        for line in [
            'visits_total{shard="1",name="</script>\\"\\\\\\n\ufffd"} 2',
            'level{shard="0"} -1.5',
            'size_bytes_bucket{shard="1",le="0.5"} 1\nsize_bytes_bucket{shard="1",le="10"} 2',
            'size_bytes_sum{shard="1"} 18.5\nsize_bytes_count{shard="1"} 3',
        ]:
            self.assertIn(f"\n{line}\n", page)
        self.assertRegex(page, r'\npinwheel_shard_seconds_total{shard="1",cpu="",state="sleep"} \d')

    def test_metrics_cover_files(self):
        _, page = fetch(self.start("awkward", "--admin", ":0").admin, "/metrics")
        for name, kind in [
            ("file_operations_total", "counter"),
            ("cached_file_reads_total", "counter"),
            ("file_read_bytes_total", "counter"),
            ("file_written_bytes_total", "counter"),
            ("file_operations_in_flight", "gauge"),
            ("file_operations_queued", "gauge"),
            ("file_latency_seconds", "histogram"),
        ]:
            self.assertIn(f"\n# TYPE pinwheel_shard_{name} {kind}\n", page)
            series = f"{name}_count" if kind == "histogram" else name
            self.assertRegex(page, rf'\npinwheel_shard_{series}{{shard="1"[^}}]*}} 0\n')

    def test_stats_over_a_window_of_the_length_asked_for(self):
        admin = self.start("awkward", "--admin", ":0").admin
        age = json.loads(fetch(admin, "/stats")[1])["uptimeSeconds"]
        window = json.loads(fetch(admin, "/stats?seconds=0.3")[1])
        self.assertGreater(window["seconds"], 0.29)
        self.assertLess(window["seconds"], window["uptimeSeconds"] - age)
        for bad in ["", "0", "-1", "nan", "3601", "1s"]:
            answer = tool("curl", "-sw", "%{http_code}", f"http://{admin}/stats?seconds={bad}")
            self.assertEqual(answer, "give ?seconds=N, with N above 0 and at most 3600\n400")

    def test_abandoned_windows_keep_no_connection(self):
        admin = self.start("pinwheel-http", "--admin", ":0").admin
        for _ in range(300):
            with socket.create_connection(admin.split(":")) as client:
                client.sendall(b"GET /stats?seconds=3600 HTTP/1.1\r\nHost: h\r\n\r\n")
        self.assertEqual(fetch(admin, "/ready")[1], "ready\n")

    def test_answers_while_every_shard_is_stuck(self):
        server = self.start("awkward", "--admin", ":0", "--stall", "50ms", shards=1, stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        fibers = lambda: json.loads(fetch(server.admin, "/fibers")[1])["shards"][0]
        stats = lambda: json.loads(fetch(server.admin, "/stats")[1])
        listed = until(lambda: fibers()["fibers"])
        self.assertIn((NAME, "waiting", "sleep"), [(each["name"], each["state"], each["waitingFor"]) for each in listed])

        with server.connect() as holder:
            receive(holder, 1)
            report = f'shard 0 is stalled: fiber "{NAME}" has been blocked in a system call'
            until(lambda: report in server.process.stderr.readline())
            for _ in range(2):
                self.assertEqual([fibers()[key] for key in ("stuck", "running")], [True, f'fiber "{NAME}"'])
            until(lambda: stats()["total"]["busy"] == 1)
            self.assertEqual(stats()["shards"][0]["connections"], 1)
            self.assertIn(f'STUCK{" " * 31}fiber "{NAME}"', run("pinwheel", "top", server.admin, "--once", "--fibers").stdout)
        until(lambda: not fibers()["stuck"])
        until(lambda: stats()["total"]["sleep"] == 1)

    def test_a_port_in_use_is_named(self):
        admin = self.start("pinwheel-echo", "--admin", "localhost:0").admin
        self.assert_refused(run("pinwheel-kv", "--listen", "localhost:0", "--admin", admin), 1, admin, "in use")

    def test_prometheus_adds_up_two_servers_with_the_query_in_the_manual(self):
        servers = [self.start("awkward", "--admin", ":0", shards=count) for count in (2, 3)]
        (query,), fleet_queries = queries_in("utilization.md"), queries_in("deployment.md")
        with tempfile.TemporaryDirectory() as folder, servers[0].connect() as one, servers[1].connect() as other:
            receive(one, 1), receive(other, 1)  # each now holds a shard
            targets = [server.admin for server in servers]
            job = {"job_name": "test", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
            with open(folder + "/prometheus.yml", "w") as config:
                json.dump({"scrape_configs": [job]}, config)
            flags = [f"--config.file={config.name}", f"--storage.tsdb.path={folder}/data", "--web.listen-address=127.0.0.1:0"]
            with subprocess.Popen(["prometheus", *flags], stderr=subprocess.PIPE, text=True) as prometheus:
                try:
                    log = until_ready(prometheus.stderr)
                    address = re.search(r'"Listening on" address=(\S+)', log)[1]

                    def ask(question):
                        answer = fetch(address, "/api/v1/query?" + urllib.parse.urlencode({"query": question}))[1]
                        return [float(each["value"][1]) for each in json.loads(answer)["data"]["result"]]

                    until(lambda: ask("count(sum_over_time(up[1m]) >= 3)") == [2])
                    self.assertAlmostEqual(ask(query)[0], 2 / 5, delta=0.015)
                    self.assertAlmostEqual(sum(ask(*queries_in("activities.md"))), 2, delta=0.08)
                    busy, free_cores, *of_each_server = map(ask, fleet_queries)
                    self.assertTrue(0 < busy[0] < 0.5 and 0 < free_cores[0] < 3.5, (busy, free_cores))
                    self.assertEqual([len(values) for values in of_each_server], [2] * 4)
                finally:
                    prometheus.kill()


def until_ready(stream):
    log = ""
    for line in stream:
        log += line
        if "ready to receive" in log and "Listening on" in log:
            return log
    raise AssertionError(log)


if __name__ == "__main__":
    unittest.main()
