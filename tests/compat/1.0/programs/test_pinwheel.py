"""The flags, JSON keys and CSV columns of `pinwheel idle` and `pinwheel topology`."""

import json
import tempfile
import unittest
from pathlib import Path

from user import NULL, NUMBER, RUNTIME_FLAGS, TWO_SHARDS, WINDOW, check_shape, run

REPORT = {**WINDOW, "workload": str, "spinSeconds": NUMBER, "kernelCpu": NUMBER}
REQUESTS = {
    **REPORT,
    "offeredPerSecond": (*NUMBER, NULL),
    "requestsPerSecond": NUMBER,
    "p50Seconds": NUMBER,
    "p99Seconds": NUMBER,
}
PLAN = {"shards": [{"shard": int, "cpu": int, "core": int, "node": int}], "reason": str, "helperCpus": [int]}


def idle(*arguments):
    return run("pinwheel", "idle", "--duration", "20ms", *arguments)


def report(*arguments):
    return json.loads(idle("--shards", "1", "--json", *arguments))


def plan(*arguments, **environment):
    machine = ["--synthetic", "pack:2 numa:1 core:2 pu:2"]
    return json.loads(run("pinwheel", "topology", *machine, "--json", *arguments, **environment))


def placed(key, *arguments, **environment):
    return [shard[key] for shard in plan(*arguments, **environment)["shards"]]


class Idle(unittest.TestCase):
    def test_workloads(self):
        for name, shape in {"echo": REQUESTS, "messages": REQUESTS, "duty": REPORT, "none": REPORT}.items():
            with self.subTest(name):
                result = report("--workload", name)
                check_shape(result, shape)
                self.assertEqual(result["workload"], name)

    def test_request_flags(self):
        self.assertEqual(report("--clients", "2", "--rate", "1000")["offeredPerSecond"], 1000)

    def test_duty_flags(self):
        result = json.loads(idle(*TWO_SHARDS, "--workload", "duty", "--duty", "25,75%", "--period", "2ms", "--json"))
        check_shape(result, {"shards": [{"computed": NUMBER, "cpu": NULL, "node": NULL}]})

    def test_runtime_flags(self):
        for flags in RUNTIME_FLAGS:
            self.assertTrue(idle("--workload", "none", *flags))

    def test_units_of_time(self):
        units = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
        for unit, seconds in units.items():
            self.assertAlmostEqual(report("--workload", "none", "--spin", f"2{unit}")["spinSeconds"] / seconds, 2)

    def test_sweep(self):
        check_shape(report("--sweep", "--spin", "0"), {**REQUESTS, "steps": [REQUESTS]})

    def test_csv(self):
        self.assertRegex(idle("--shards", "1", "--csv"), r"^shard,cpu,busy,idle,spin,sleep,steal,seconds.*\n0,.*\ntotal,")
        columns = "spinSeconds,offeredPerSecond,requestsPerSecond,p50Seconds,p99Seconds,kernelCpu,busy,idle,spin,sleep,steal"
        self.assertRegex(idle("--shards", "1", "--csv", "--sweep", "--spin", "0"), f"^{columns}")

    def test_html(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "run.html")
            report("--html", page)
            self.assertIn("<script", page.read_text())


class Topology(unittest.TestCase):
    def test_this_machine(self):
        for flags in RUNTIME_FLAGS:
            self.assertTrue(run("pinwheel", "topology", *flags))

    def test_json(self):
        check_shape(plan(), PLAN)

    def test_placement_flags(self):
        self.assertEqual(placed("cpu", "--cpus", "4-5,1"), [4, 5, 1])
        self.assertEqual(placed("cpu", "--keep-free", "0-6"), [7])
        self.assertEqual(placed("cpu", *TWO_SHARDS), [None, None])
        self.assertEqual(placed("core", "--physical-cores"), [0, 1, 2, 3])
        self.assertEqual(placed("node", "--shards", "2", "--numa", "compact"), [0, 0])
        self.assertEqual(placed("node", "--shards", "2", "--numa", "spread"), [0, 1])

    def test_environment(self):
        self.assertEqual(placed("cpu", PINWHEEL_CPUS="3,2"), [3, 2])
        self.assertEqual(placed("shard", PINWHEEL_SHARDS="3"), [0, 1, 2])
