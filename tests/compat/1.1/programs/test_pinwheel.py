"""The new commands, flags, JSON keys and CSV columns of `pinwheel`."""

import json
import tempfile
import unittest
from pathlib import Path

from launch import PEM, ProgramTest, pinwheel, pinwheel_json

IDLE = ["idle", "--shards", "1", "--duration", "20ms"]


class Pinwheel(ProgramTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def sweep(self, url, server):
        limits = ["--duration", "100ms", "--max-rate", "25", "--p99", "1min", "--timeout", "1min", "--connections", "2"]
        return ["sweep", url, "--admin", server.admin, "--shards", "1", "--no-pin", *limits]

    def test_idle_with_files(self):
        flags = ["--workload", "files", "--directory", self.folder, "--file-mib", "1", "--cached", "--file-backend"]
        self.assertEqual(pinwheel_json(*IDLE, *flags, "helpers")["fileBackend"], "helpers")
        self.assertIn(pinwheel_json(*IDLE, *flags, "automatic")["fileBackend"], ["uring", "helpers"])
        if pinwheel_json("topology")["files"]["backend"] == "uring":
            self.assertEqual(pinwheel_json(*IDLE, *flags, "uring")["fileBackend"], "uring")

    def test_idle_beside_background_work(self):
        groups = pinwheel_json(*IDLE, "--workload", "none", "--background", "1")["total"]["groups"]
        self.has([group["name"] for group in groups], "main background")

    def test_topology(self):
        self.has(pinwheel_json("topology")["files"], "backend reason")

    def test_top_of_a_fleet(self):
        server = self.serve("pinwheel-http")
        fleet = pinwheel_json("top", "--once", server.admin, server.listening)  # the second is no admin endpoint
        self.has(fleet["servers"][0], "address seconds shards total")
        self.has(fleet["servers"][1], "address error")
        self.has(fleet["total"], "shardCount busy idle connections")

    def test_trace(self):
        file = self.folder / "trace.json"
        pinwheel("trace", self.serve("pinwheel-echo", "--admin-traces").admin, "--duration", "10ms", "--output", file)
        self.has(json.loads(file.read_text()), "traceEvents otherData")

    def test_sweep_as_json_and_a_page(self):
        server = self.serve("pinwheel-http")
        page = self.folder / "sweep.html"
        request = ["--method", "post", "--header", "X-Mine: yes", "--body", "text"]
        report = pinwheel_json(*self.sweep(f"{server.listening}/echo", server), *request, "--html", page)
        self.has(report, "url method connections p99LimitSeconds capacityPerSecond capacityStep serverMayDoMore limitedBy verdict")
        step = report["steps"][0]
        self.has(step, "seconds total offeredPerSecond requestsPerSecond p50Seconds p99Seconds errors unsent meetsLimit result")
        self.assertIn(step["result"], ["met", "behind", "slow", "errors"])
        self.has(step["shards"][0], "load")
        self.has(step["generator"], "load latenessP99Seconds connectionUse")
        self.assertIn("<script", page.read_text())

    def test_sweep_as_csv(self):
        server = self.serve("pinwheel-http")
        body = self.folder / "body"
        body.write_text("text")
        header = pinwheel(*self.sweep(f"{server.listening}/echo", server), "--body-file", body, "--csv").splitlines()[0]
        self.has(header.split(","), "offeredPerSecond requestsPerSecond p50Seconds p99Seconds errors unsent meetsLimit busy shard0Busy")

    @unittest.skipUnless(PEM, "built without TLS")
    def test_sweep_over_tls(self):
        server = self.serve("pinwheel-http", "--tls-cert", PEM, "--tls-key", PEM)
        for trust in ["--tls-ca", PEM], ["--insecure"]:
            self.assertEqual(pinwheel_json(*self.sweep(f"https://{server.listening}/", server), *trust)["steps"][0]["errors"], 0)
