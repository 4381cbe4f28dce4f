"""The admin endpoint's routes, JSON keys and metric names, and `pinwheel top`."""

import contextlib
import json
import re
import unittest

from user import NULL, WINDOW, check_shape, fetch, run, serving

FIBER = {"id": int, "name": str, "state": str, "waitingFor": (str, NULL)}
FIBERS = {"shards": [{"shard": int, "stuck": bool, "running": (str, NULL), "count": int, "fibers": [FIBER]}]}

TYPES = {
    "pinwheel_shard_seconds_total": "counter",
    "pinwheel_shard_steal_seconds_total": "counter",
    "pinwheel_shard_loop_latency_seconds": "histogram",
    "pinwheel_shard_context_switches_total": "counter",
    "pinwheel_shard_ticks_total": "counter",
    "pinwheel_shard_timers_fired_total": "counter",
    "pinwheel_shard_sleeps_total": "counter",
    "pinwheel_shard_wakeups_total": "counter",
    "pinwheel_shard_messages_received_total": "counter",
    "pinwheel_shard_messages_sent_total": "counter",
    "pinwheel_shard_run_queue_length": "gauge",
    "pinwheel_shard_connections": "gauge",
    "pinwheel_shard_fibers": "gauge",
    "pinwheel_shard_info": "gauge",
}
STATES = {
    "pinwheel_shard_seconds_total": ["busy", "spin", "sleep"],
    "pinwheel_shard_fibers": ["running", "runnable", "waiting"],
}


class Admin(unittest.TestCase):
    def setUp(self):
        cleanup = contextlib.ExitStack()
        self.addCleanup(cleanup.close)
        self.admin = cleanup.enter_context(serving("pinwheel-http", "--shards", "1", "--admin", "localhost:0")).admin

    def check_stats(self, text):
        check_shape(json.loads(text), WINDOW)
        check_shape(json.loads(text), {"shards": [{"running": (str, NULL)}]})

    def check_fibers(self, ask):
        answer = json.loads(ask())
        while answer["shards"][0]["stuck"]:  # on a busy machine, a shard can be late to answer
            answer = json.loads(ask())
        check_shape(answer, FIBERS)
        self.assertIn("waiting", [fiber["state"] for fiber in answer["shards"][0]["fibers"]])

    def test_charts(self):
        self.assertIn("<script", fetch(self.admin, "/"))

    def test_stats(self):
        self.check_stats(fetch(self.admin, "/stats"))

    def test_fibers(self):
        self.check_fibers(lambda: fetch(self.admin, "/fibers"))

    def test_top(self):
        self.assertTrue(run("pinwheel", "top", self.admin, "--once", "--interval", "2s"))
        self.check_stats(run("pinwheel", "top", self.admin, "--once", "--json"))
        self.check_fibers(lambda: run("pinwheel", "top", self.admin, "--once", "--json", "--fibers"))

    def test_metrics(self):
        page = fetch(self.admin, "/metrics")
        series = {}
        for name, labels in re.findall(r"^(\w+)\{(.*)\} ", page, re.MULTILINE):
            series.setdefault(name, []).append(dict(re.findall(r'(\w+)="(.*?)"', labels)))

        for name, kind in TYPES.items():
            self.assertIn(f"# TYPE {name} {kind}\n", page)
            for suffix in ["_bucket", "_sum", "_count"] if kind == "histogram" else [""]:
                check_shape(series[name + suffix], [{"shard": str, "cpu": str}], name + suffix)
        for name, states in STATES.items():
            self.assertLessEqual(set(states), {labels["state"] for labels in series[name]})
        check_shape(series["pinwheel_shard_loop_latency_seconds_bucket"], [{"le": str}])
        check_shape(series["pinwheel_shard_info"], [{"node": str}])
