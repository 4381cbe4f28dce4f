"""`pinwheel sweep`, against `pinwheel-http` and against mocks. tests/sweep has the search and the verdicts.

The machine may be slow or busy, so a test that needs a step to meet the limit gives a very long one.
"""

import contextlib
import csv
import http.server
import json
import os
import pty
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support import CPUS, ProgramTest, Server, command_of, fetch, run, tool

MANUAL = Path(__file__).resolve().parents[2] / "docs/sweep.md"
ONE_STEP = ["--duration", "100ms", "--max-rate", "10", "--p99", "10s", "--connections", "2"]
RATIOS = ["busy", "idle", "spin", "sleep", "steal"]


class Mock(http.server.ThreadingHTTPServer):
    """`answer` takes a request's number, and gives a status and a body. It may sleep."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.requests.append((self.command, self.path, self.headers, sent))
            status, body = self.server.answer(len(self.server.requests))
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.answer = answer
        self.requests = []
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def handle_error(self, *_):
        """A sweep hangs up on a request that has timed out."""


class SweepTest(ProgramTest):
    def server(self, *arguments, **options):
        return self.start("pinwheel-http", "--admin", ":0", *arguments, **options)

    def mock(self, answer):
        mock = Mock(answer)
        self.addCleanup(mock.server_close)
        self.addCleanup(mock.shutdown)
        return mock

    def mock_admin(self, busy=0.01, **more):
        """The admin endpoint of a server with one shard, whose figures never change."""
        figures = {"busy": busy, "idle": 1 - busy, "spin": 0, "sleep": 1 - busy, "steal": 0, "switches": 9}
        figures |= {"connections": 99, **more}
        stats = {"uptimeSeconds": 1, "shards": [{"shard": 0, "cpu": None, **figures}], "total": figures}
        return self.mock(lambda _: (200, json.dumps(stats).encode())).address

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def sweep(self, url, admin, *arguments):
        return run("pinwheel", "sweep", url, "--admin", admin, *arguments)

    def output(self, url, admin, *arguments):
        result = self.sweep(url, admin, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def report(self, url, admin, *arguments):
        return json.loads(self.output(url, admin, "--json", *arguments))


class Measuring(SweepTest):
    def test_raises_the_load_until_the_server_falls_behind(self):
        server = self.server(shards=1)
        url = f"http://{server.address}/burn?us=10000"
        report = self.report(url, server.admin, "--duration", "250ms", "--p99", "100 MS", "--connections", "8")
        self.assertEqual((report["url"], report["method"], report["p99LimitSeconds"]), (url, "GET", 0.1))

        steps = report["steps"]
        offered = [step["offeredPerSecond"] for step in steps]
        self.assertEqual(offered, sorted(set(offered)))
        met = [step["meetsLimit"] for step in steps]
        self.assertEqual(met, sorted(met, reverse=True))
        self.assertFalse(met[-1])
        served = [min(step["requestsPerSecond"], step["offeredPerSecond"]) for step in steps if step["meetsLimit"]]
        self.assertEqual(report["capacityPerSecond"], max(served, default=0))
        for step in steps:
            self.assertGreaterEqual(step["seconds"], 0.24)
            self.assertLessEqual(set(RATIOS), set(step["shards"][0]))
            self.assertLessEqual(step["p50Seconds"], step["p99Seconds"])
            self.assertGreater(step["p50Seconds"], 0.009)
            self.assertEqual(step["errors"], 0)
            self.assertEqual(step["result"] == "met", step["meetsLimit"])
            self.assertAlmostEqual(step["shards"][0]["load"], step["shards"][0]["busy"])

    def test_a_limit_that_no_request_meets_gives_no_capacity_and_blames_no_background_work(self):
        server = self.server("--background", "1", shards=1)
        report = self.report(server.address, server.admin, "--duration", "250ms", "--p99", "1us", "--connections", "2")
        self.assertEqual(report["capacityPerSecond"], 0)
        self.assertNotIn(report["limitedBy"], ["allShards", "hotShard"])

    def test_requests_that_were_never_sent_count_from_when_they_were_due(self):
        def stall_after_the_first(number):
            time.sleep(0 if number == 1 else 0.5)
            return 200, b""

        site = self.mock(stall_after_the_first)
        arguments = ["--duration", "200ms", "--max-rate", "10", "--connections", "1", "--p99", "50ms"]
        report = self.report(site.address, self.mock_admin(busy=1), *arguments)
        self.assertEqual(report["capacityPerSecond"], 0)
        for step in report["steps"]:
            due = int(0.2 * step["offeredPerSecond"])
            self.assertGreaterEqual(step["unsent"], due - 1)
            self.assertGreater(step["p50Seconds"], 0.045)

    def test_requests_that_are_never_answered_are_errors(self):
        released = threading.Event()

        def hang_after_the_first(number):
            released.wait(0 if number == 1 else 60)
            return 200, b""

        site = self.mock(hang_after_the_first)
        self.addCleanup(released.set)
        arguments = ["--duration", "100ms", "--max-rate", "10", "--connections", "1", "--timeout", "1s"]
        (step,) = self.report(site.address, self.mock_admin(), *arguments)["steps"]
        self.assertEqual((step["errors"] + step["unsent"], step["meetsLimit"]), (1, False))

    def test_a_bad_status_is_an_error_and_is_not_served(self):
        site = self.mock(lambda number: (200 if number == 1 else 429, b""))
        report = self.report(site.address, self.mock_admin(), *ONE_STEP)
        self.assertEqual([(step["errors"], step["requestsPerSecond"]) for step in report["steps"]], [(1, 0)])
        self.assertEqual(report["capacityPerSecond"], 0)

    def test_sweeps_a_server_of_the_first_release(self):
        server = self.server()

        def old_stats(_):
            stats = json.loads(fetch(server.admin, "/stats")[1])
            del stats["uptimeSeconds"]
            for figures in *stats["shards"], stats["total"]:
                for key in "groups", "activities", "routes":
                    figures.pop(key, None)
            return 200, json.dumps(stats).encode()

        self.assertIn("offered/s", self.output(server.address, self.mock(old_stats).address, *ONE_STEP))

    @unittest.skipIf(len(CPUS) < 2, "needs a free CPU")
    def test_keeps_off_the_cpu_of_a_local_server(self):
        site = self.mock(lambda _: (200, b""))
        admin = self.mock_admin(cpu=CPUS[0])
        command = [*command_of("pinwheel sweep"), site.address, "--admin", admin, "--shards", "1", "--connections", "1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as sweep:
            sweep.stderr.readline()
            masks = [os.sched_getaffinity(int(thread)) for thread in os.listdir(f"/proc/{sweep.pid}/task")]
            sweep.kill()
        (pinned,) = [mask for mask in masks if len(mask) == 1]
        self.assertNotEqual(pinned, {CPUS[0]})


class Requests(SweepTest):
    def test_a_header_may_come_before_the_url(self):
        server = self.start("pinwheel-http", "--admin", ":0")
        result = run("pinwheel", "sweep", "--header", "a: b", server.address, "--admin", server.admin, *ONE_STEP)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_sends_the_method_the_headers_and_the_body_as_people_type_them(self):
        site = self.mock(lambda _: (200, b"fine"))
        headers = ["--header", " X-One :a: b\r\n", "--header", "x-two:"]
        self.output(f" HTTP://{site.address}/a?b=c\r\n", self.mock_admin(), *ONE_STEP, *headers, "--method", " put\r",
                    "--body", "text")
        for method, path, sent, body in site.requests:
            self.assertEqual((method, path, sent["X-One"], sent["X-Two"], body), ("PUT", "/a?b=c", "a: b", "", b"text"))

    def test_posts_a_file_unchanged(self):
        site = self.mock(lambda _: (200, b""))
        file = self.folder() / "body"
        file.write_bytes(b"\0\xff\r\n" * 10_000)
        self.output(site.address.removeprefix("127.0.0.1"), self.mock_admin(), *ONE_STEP, "--body-file", str(file))
        self.assertEqual({(method, body) for method, _, _, body in site.requests}, {("POST", file.read_bytes())})

    def test_may_ask_for_a_new_connection_each_time(self):
        server = self.server()
        report = self.report(server.address, server.admin, *ONE_STEP, "--header", "Connection: close")
        self.assertEqual(report["steps"][0]["errors"], 0)

    @unittest.skipUnless(os.environ.get("PINWHEEL_TLS") == "1", "needs TLS")
    def test_trusts_a_test_certificate_only_when_told_to(self):
        folder = self.folder()
        tool(*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test".split(),
             *"-addext subjectAltName=IP:127.0.0.1 -out a.pem -keyout a.key".split(), cwd=folder)
        server = self.server("--tls-cert", folder / "a.pem", "--tls-key", folder / "a.key")
        url = "https://" + server.address
        self.assert_refused(self.sweep(url, server.admin), 1, "--tls-ca")
        self.assert_refused(self.sweep(server.address, server.admin), 1, "https://")
        for trust in ["--tls-ca", str(folder / "a.pem")], ["--insecure"]:
            self.assertEqual(self.report(url, server.admin, *ONE_STEP, *trust)["steps"][0]["errors"], 0)


class Reports(SweepTest):
    def test_csv_has_each_shard_and_the_page_holds_the_report(self):
        server = self.server()
        page = self.folder() / "sweep.html"
        text = self.output(server.address + "/?</script>", server.admin, *ONE_STEP, "--csv", "--html", str(page))
        (row,) = csv.DictReader(text.splitlines())
        self.assertEqual((row["offeredPerSecond"], row["errors"]), ("10", "0"))
        self.assertAlmostEqual(float(row["shard1Busy"]) + float(row["shard1Idle"]), 1)

        html = page.read_text(encoding="utf-8")
        recording, _ = json.JSONDecoder().raw_decode(html, html.index('{"title":"Sweep'))
        self.assertEqual(recording["summary"]["url"], f"http://{server.address}/?</script>")
        self.assertEqual(recording["summary"]["steps"][0]["p99Seconds"], float(row["p99Seconds"]))
        self.assertNotIn("?</script>", html)

    def test_the_servers_names_stay_text(self):
        site = self.mock(lambda _: (200, b""))
        figures = {"busy": 1, "idle": 0, "spin": 0, "sleep": 0, "steal": 0, "switches": 9, "connections": 99}

        def busy_after_rest(number):
            activities = [{"name": "=a\033[2J\n", "busy": 1}] if number > 2 else []
            shard = {"shard": 0, "cpu": None, "activities": activities, **figures}
            return 200, json.dumps({"uptimeSeconds": 1, "shards": [shard], "total": figures}).encode()

        arguments = ["--duration", "100ms", "--max-rate", "10", "--p99", "1ns", "--connections", "1"]
        table = self.output(site.address, self.mock(busy_after_rest).address, *arguments)
        self.assertIn('mostly with "=a\\x1b[2J', table)
        self.assertNotIn("\033", table)

    def test_progress_is_lines_in_a_pipe_and_one_live_line_on_a_terminal(self):
        server = self.server()
        self.assertRegex(self.sweep(server.address, server.admin, *ONE_STEP).stderr, r"^(step \d: offered 10 .*\n)+$")

        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [*command_of("pinwheel sweep"), server.address, "--admin", server.admin, *ONE_STEP]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, timeout=90, check=True)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while piece := os.read(screen, 4096):
                shown += piece
        self.assertIn(b"step 1: offering 10 a second", shown)
        self.assertNotIn(b"\n", shown)
        self.assertTrue(shown.endswith(b"\r\033[K"))

    def test_the_manuals_recipe(self):
        session = re.search(r"```console\n\$ (.*) &\n(?:[^$].*\n)*\$ (.*)\n([^`]*)```", MANUAL.read_text("utf-8"))
        start, sweep, shown = session.groups()
        self.assertEqual(start, "pinwheel-http --shards 1 --admin :9180")
        server = self.server(shards=1)
        command = sweep.replace("localhost:8080", server.address).replace(":9180", server.admin)
        result = run(*shlex.split(command), "--duration", "100ms", "--max-rate", "100")
        self.assertEqual(result.returncode, 0, result.stderr)
        for heading in re.findall(r"^(?:offered/s|shard  cpu|Sweep of GET).*?(?=$|http)", shown, re.MULTILINE):
            self.assertIn(heading, result.stdout)


class CutShort(SweepTest):
    def assert_reports_its_steps_after(self, server, cut, words):
        page = self.folder() / "sweep.html"
        command = [*command_of("pinwheel sweep"), server.address, "--admin", server.admin, "--p99", "10s"]
        command += ["--json", "--html", str(page)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as sweep:
            sweep.stderr.readline()
            cut(sweep)
            output, errors = sweep.communicate(timeout=90)
        report = json.loads(output)
        self.assertEqual((sweep.returncode, report["limitedBy"], report["serverMayDoMore"]), (1, "cutShort", True))
        self.assertGreaterEqual(len(report["steps"]), 1)
        for text in errors, report["verdict"], page.read_text(encoding="utf-8"):
            self.assertIn(words, text)

    def test_by_a_server_that_ends(self):
        server = Server("pinwheel-http", "--admin", ":0")
        self.addCleanup(server.stop)
        self.assert_reports_its_steps_after(server, lambda _: server.process.kill(), "stopped answering")

    def test_by_ctrl_c(self):
        self.assert_reports_its_steps_after(self.server(), lambda sweep: sweep.send_signal(signal.SIGINT), "interrupted")


class Refusals(SweepTest):
    def test_a_wrong_address_gives_one_line(self):
        server, other = self.server(), self.server("--background", "1", shards=1)
        stranger = self.mock(lambda _: (200, b'{"shards": [{"name": "no Pinwheel"}]}'))
        page = self.folder() / "sweep.html"
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            closed = f"127.0.0.1:{deaf.getsockname()[1]}"
            for url, admin, words in [
                (closed, server.admin, ["cannot connect", closed]),
                (server.address, closed, ["cannot connect", closed]),
                (server.address, server.address, ["admin endpoint"]),
                (server.address, stranger.address, ["admin endpoint"]),
                (server.address + "/nothing", server.admin, ["/nothing", "404"]),
                (server.address, other.admin, [other.admin, "does not get the requests"]),
                (stranger.address, other.admin, ["does not get the requests"]),
                (other.admin, other.admin, ["does not get the requests"]),
            ]:
                with self.subTest(url=url, admin=admin):
                    self.assert_refused(self.sweep(url, admin, "--html", str(page)), 1, *words)
        self.assertFalse(page.exists())

    def test_the_admin_of_another_server_is_refused_even_if_that_has_clients(self):
        server, other = self.server(), self.server()
        for _ in range(4):
            self.enterContext(socket.create_connection(("127.0.0.1", other.port)))
        fetch(other.address, "/")
        result = self.sweep(server.address, other.admin, "--connections", "2", "--p99", "10s", "--max-rate", "400")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("does not get the requests", result.stderr)

    def test_bad_flags_give_one_line_that_names_the_cause(self):
        server = self.server()
        missing = str(self.folder() / "no" / "file")
        for arguments, status, words in [
            (["--p99", "50"], 2, ["--p99", "unit"]),
            (["--duration", "2h"], 2, ["--duration", "1h"]),
            (["--duration", "100ms", "--max-rate", "1"], 2, ["--max-rate"]),
            (["--method", "a b"], 2, ["--method"]),
            (["--method", "connect"], 2, ["--method"]),
            (["--header", "no colon"], 2, ["--header", "Name: value"]),
            (["--header", "a: b\r\nc: d"], 2, ["--header", "line break"]),
            (["--header", "content-length: 5"], 2, ["--header", "Content-Length"]),
            (["--body", "a", "--body-file", missing], 2, ["not both"]),
            (["--json", "--csv"], 2, ["not both"]),
            (["--insecure"], 2, ["https://"]),
            (["--shards", "2", "--connections", "1"], 2, ["--connections"]),
            (["--body-file", missing], 1, [missing, "No such file"]),
            (["--html", missing], 1, [missing]),
        ]:
            with self.subTest(arguments):
                self.assert_refused(self.sweep(server.address, server.admin, *arguments), status, *words)
        self.assert_refused(self.sweep("ftp://" + server.address, server.admin), 2, "http://")
        self.assert_refused(self.sweep(server.address + "/a b", server.admin), 2, "a%20b")
        self.assert_refused(run("pinwheel", "sweep", server.address), 2, "--admin")
        self.assert_refused(run("pinwheel", "sweep", "8080"), 2, '"8080"', "host")


if __name__ == "__main__":
    unittest.main()
