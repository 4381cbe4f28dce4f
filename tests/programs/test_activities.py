"""Activities and routes, as the admin endpoint and `pinwheel top` show them."""

import json
import re
import subprocess
import unittest

import redis
from support import ProgramTest, fetch, receive, run, tool, until


def seconds_by_activity(admin, shard=r"\d+"):
    pattern = rf'^pinwheel_shard_activity_busy_seconds_total{{shard="{shard}",cpu="",activity="(.*)"}} (.*)$'
    return {name: float(seconds) for name, seconds in re.findall(pattern, fetch(admin, "/metrics")[1], re.MULTILINE)}


class Activities(ProgramTest):
    def test_routes_reach_prometheus(self):
        server = self.start("pinwheel-http", "--admin", ":0", shards=1)
        for target in ["/burn?us=20000", "/burn?us=20000", "/burn?us=x", "/none"]:
            tool("curl", "-s", f"http://{server.address}{target}")

        page = fetch(server.admin, "/metrics")[1]
        self.assertEqual(tool("promtool", "check", "metrics", input=page.encode()), "")
        for line in [
            'http_responses_total{shard="0",cpu="",route="GET /burn",status="200"} 2',
            'http_responses_total{shard="0",cpu="",route="GET /burn",status="400"} 1',
            'http_responses_total{shard="0",cpu="",route="no route",status="404"} 1',
            'http_latency_seconds_count{shard="0",cpu="",route="GET /burn"} 3',
        ]:
            self.assertIn(f"\npinwheel_shard_{line}\n", page)
        seconds = seconds_by_activity(server.admin)
        self.assertGreater(seconds["GET /burn"], 0.039)
        self.assertLessEqual({"acceptor", "connection", "main"}, set(seconds))

    def test_a_busy_route_shows_in_stats_top_fibers_and_stall_reports(self):
        server = self.start("pinwheel-http", "--admin", ":0", "--stall", "20ms", shards=1, stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        with subprocess.Popen(["wrk", "-t1", "-c1", "-d100s", f"http://{server.address}/burn?us=100000"], stdout=subprocess.DEVNULL) as load:
            try:
                until(lambda: 'in activity "GET /burn"' in server.process.stderr.readline())
                stats = lambda: json.loads(fetch(server.admin, "/stats")[1])
                window = until(lambda: (each := stats())["total"]["routes"] and each["shards"][0]["runningActivity"] == "GET /burn" and each)
                for figures in window["total"], window["shards"][0]:
                    self.assertAlmostEqual(sum(each["busy"] for each in figures["activities"]), figures["busy"], places=5)
                    self.assertEqual([(each["name"], list(each["responses"])) for each in figures["routes"]], [("GET /burn", ["200"])])

                top = lambda *flags: run("pinwheel", "top", server.admin, "--once", *flags).stdout
                until(lambda: re.search(r"(?s)activity\n[^\n]*% +0  GET /burn\n.*route\n[ .\d]+  GET /burn\n", top()))
                fibers = until(lambda: json.loads(fetch(server.admin, "/fibers")[1])["shards"][0]["fibers"])
                self.assertIn(("acceptor", "acceptor"), [(each["name"], each["activity"]) for each in fibers])
            finally:
                load.terminate()

    def test_a_waiting_request_is_listed_with_its_route(self):
        server = self.start("pinwheel-http", "--admin", ":0")
        with server.connect() as client:
            client.sendall(b"PUT /count HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nx")
            until(lambda: "connection (PUT /count)\n" in run("pinwheel", "top", server.admin, "--once", "--fibers").stdout)

    def test_names_stay_text(self):
        server = self.start("awkward", "--admin", ":0", shards=1)
        until(lambda: r"<img src=x>\\x1b[2J\\xff" in seconds_by_activity(server.admin))
        with server.connect() as holder:
            receive(holder, 1)
            until(lambda: '0  </script>"\\\n' in run("pinwheel", "top", server.admin, "--once").stdout)

    def test_the_key_value_server_names_its_commands_on_every_shard(self):
        server = self.start("pinwheel-kv", "--admin", ":0")
        with redis.Redis(port=server.port) as client:
            for number in range(50):
                client.pipeline(transaction=False).set(number, "x").get(number).execute()
            client.config_get("save")
        for shard in "01":
            until(lambda: {"GET", "SET"} <= set(seconds_by_activity(server.admin, shard)))
        self.assertIn("CONFIG GET", seconds_by_activity(server.admin))


if __name__ == "__main__":
    unittest.main()
