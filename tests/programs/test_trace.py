"""`pinwheel trace`, and the file that it writes."""

import concurrent.futures
import contextlib
import http.client
import json
import os
import socket
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

import redis
from support import ProgramTest, run, until


def span_at(events, flow):
    """The span that a viewer ties one end of an arrow to."""
    (span,) = [each for each in events if each["ph"] == "X" and each["tid"] == flow["tid"] and 0 <= flow["ts"] - each["ts"] <= each["dur"]]
    return span


class Trace(ProgramTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.output = Path(folder.name, "trace.json")

    def trace(self, address, duration="200 ms"):
        return run("pinwheel", "trace", address, "--duration", duration, "--output", self.output)

    def events(self):
        return json.loads(self.output.read_text(), parse_float=Decimal)["traceEvents"]

    def test_shows_a_command_that_crosses_shards(self):
        server = self.start("pinwheel-kv", "--admin", ":0", "--admin-traces")
        with redis.Redis(port=server.port) as client, concurrent.futures.ThreadPoolExecutor() as pool:

            def record_with_a_hop():
                recording = pool.submit(self.trace, server.admin)
                until(lambda: client.mget(range(20)) and recording.done())
                self.assertRegex(recording.result().stderr, r"^Wrote \d+ events to .*trace\.json; open it at .*\n$")
                return any(each["name"] == "reply" for each in self.events())

            until(record_with_a_hop)

        events = self.events()
        self.assertEqual([each["args"]["name"] for each in events if each["name"] == "thread_name"], ["shard 0", "shard 1"])
        for track in 1, 2:
            spans = [each for each in events if each["ph"] == "X" and each["tid"] == track]
            self.assertLessEqual({"MGET", "sleep"}, {each["name"] for each in spans})
            for span, following in zip(spans, spans[1:]):
                self.assertTrue(0 <= span["ts"] <= span["ts"] + span["dur"] < following["ts"] <= 200_000, (span, following))

        starts, ends = ({each["id"]: each for each in events if each["ph"] == kind} for kind in "sf")
        self.assertEqual(starts.keys(), ends.keys())
        self.assertTrue(any(start["tid"] != ends[number]["tid"] for number, start in starts.items()))
        for number, start in starts.items():
            self.assertLessEqual(start["ts"], ends[number]["ts"])
            self.assertEqual([span_at(events, each)["name"] for each in (start, ends[number])], ["connection"] * 2)

    def test_names_the_option_if_traces_are_off_and_leaves_the_file(self):
        admin = self.start("pinwheel-http", "--admin", ":0").admin
        self.assert_refused(self.trace(admin), 1, "--admin-traces", "allowTraces")
        self.assertFalse(self.output.exists())
        self.output.write_text("an earlier trace")
        self.assertEqual(self.trace(admin).returncode, 1)
        self.assertEqual(self.output.read_text(), "an earlier trace")

    def test_is_one_at_a_time_and_ends_when_its_client_goes(self):
        admin = self.start("pinwheel-http", "--admin", ":0", "--admin-traces").admin
        with contextlib.closing(http.client.HTTPConnection(admin)) as first:
            first.request("GET", "/trace?seconds=60")
            self.assert_refused(self.trace(admin, "1ms"), 1, "another trace")
        until(lambda: self.trace(admin, "1ms").returncode == 0, seconds=50)

    def test_writes_to_stdout_and_to_a_named_pipe(self):
        admin = self.start("pinwheel-http", "--admin", ":0", "--admin-traces").admin
        self.assertIn("traceEvents", json.loads(run("pinwheel", "trace", admin + "/", "--duration", "1ms", "--output", "-").stdout))
        os.mkfifo(self.output)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            events = pool.submit(self.events)
            self.assertEqual(self.trace(admin).returncode, 0)
            self.assertTrue(events.result())

    def test_says_so_if_the_server_ends(self):
        with socket.create_server(("127.0.0.1", 0)) as listener, concurrent.futures.ThreadPoolExecutor() as pool:
            listener.settimeout(60)
            recording = pool.submit(self.trace, f"127.0.0.1:{listener.getsockname()[1]}")
            for answer in b'HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\n{"shards":[]}', b"":
                with listener.accept()[0] as connection:
                    connection.recv(4096)
                    connection.sendall(answer)
            self.assert_refused(recording.result(), 1, "stopped answering")

    def test_names_what_is_wrong(self):
        server = self.start("pinwheel-http", "--admin", ":0", "--admin-traces")
        self.assert_refused(self.trace(server.address), 1, "--admin")
        self.assert_refused(self.trace(server.admin, "61s"), 2, "60s")
        self.assert_refused(run("pinwheel", "trace", server.admin), 2, "--output")
        self.output = self.output / "no" / "trace.json"
        self.assert_refused(self.trace(server.admin, "60s"), 1, "/no/trace.json")
        self.assert_refused(run("pinwheel-http", "--listen", "localhost:0", "--admin-traces"), 2, "needs --admin")


if __name__ == "__main__":
    unittest.main()
