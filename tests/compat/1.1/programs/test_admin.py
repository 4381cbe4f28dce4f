"""The admin endpoint's new routes, JSON keys and metric names."""

import json
import re
import time

from launch import ProgramTest, ask

COUNTS = "connectionsMoved requestsShed serversAccepting serversDraining"
FILES = """fileOperations cachedFileReads fileBytesRead fileBytesWritten fileOperationsInFlight fileOperationsQueued
           fileLatencyP50Seconds fileLatencyP99Seconds"""

# Each metric's type, and its labels beside `shard` and `cpu`.
METRICS = {
    "connections_moved_total": ("counter", ""),
    "requests_shed_total": ("counter", ""),
    "servers_accepting": ("gauge", ""),
    "servers_draining": ("gauge", ""),
    "file_operations_total": ("counter", ""),
    "cached_file_reads_total": ("counter", ""),
    "file_read_bytes_total": ("counter", ""),
    "file_written_bytes_total": ("counter", ""),
    "file_operations_in_flight": ("gauge", ""),
    "file_operations_queued": ("gauge", ""),
    "file_latency_seconds": ("histogram", ""),
    "group_busy_seconds_total": ("counter", "group"),
    "group_shares": ("gauge", "group"),
    "group_delay_seconds": ("histogram", "group"),
    "activity_busy_seconds_total": ("counter", "activity"),
    "http_responses_total": ("counter", "route status"),
    "http_latency_seconds": ("histogram", "route"),
}


class Admin(ProgramTest):
    def setUp(self):
        self.server = self.serve("pinwheel-http", "--admin-traces")

    def page_after_a_request(self, path, is_complete):
        """A shard counts a response after it has sent it, and may be late to list its fibers."""
        end = time.monotonic() + 60
        while time.monotonic() < end:
            ask(self.server.listening, "/")
            page = ask(self.server.admin, path)[1]
            if is_complete(page):
                return page
        self.fail(page)

    def test_stats(self):
        stats = json.loads(self.page_after_a_request("/stats", lambda page: '"responses"' in page))
        self.has(stats, "uptimeSeconds")
        self.has(stats["shards"][0], "runningActivity")
        for figures in stats["shards"][0], stats["total"]:
            self.has(figures, f"{COUNTS} {FILES}")
            self.has(figures["groups"][0], "name shares busy delayP99Seconds")
            self.has(figures["activities"][0], "name busy")
            self.has(figures["routes"][0], "name responses p50Seconds p99Seconds")
            self.assertEqual((figures["routes"][0]["name"], list(figures["routes"][0]["responses"])), ("GET /", ["200"]))

    def test_stats_of_a_window(self):
        self.has(json.loads(ask(self.server.admin, "/stats?seconds=0.01")[1]), "seconds shards total")

    def test_fibers(self):
        shard = json.loads(self.page_after_a_request("/fibers", lambda page: '"waitingFor"' in page))["shards"][0]
        self.has(shard, "runningGroup runningActivity")
        self.has(shard["fibers"][0], "group activity")

    def test_trace(self):
        trace = json.loads(ask(self.server.admin, "/trace?seconds=0.01")[1])
        self.has(trace, "traceEvents")
        self.has(trace["otherData"], "events dropped")

    def test_metrics(self):
        page = self.page_after_a_request("/metrics", lambda page: "http_responses_total{" in page)
        for name, (kind, labels) in METRICS.items():
            self.assertIn(f"# TYPE pinwheel_shard_{name} {kind}\n", page)
            series = re.search(rf"^pinwheel_shard_{name}(_count)?\{{(.*)\}} ", page, re.MULTILINE)
            self.has(re.findall(r'(\w+)="', series[2]), f"shard cpu {labels}")
