"""Socket activation, restarts, HAProxy and a fleet, with the units, the configuration and the queries of the manual."""

import configparser
import contextlib
import http.client
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support import ProgramTest, command_of, fetch, receive, run, tool, until

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench/harness"))
import deployment
from clients import Connection
from deployment import announced_port, start_on

SMALL = ["--shards", "2", "--no-pin", "--stall", "0"]


def status_of(address, path):
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as client:
        client.request("GET", path)
        return client.getresponse().status


def ask_agent(port):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as check:
        return receive(check).decode()


class Activation(ProgramTest):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def test_the_unit_of_the_manual_runs_under_systemds_activator_and_notifies(self):
        unit = configparser.ConfigParser()
        unit.read_string("".join(deployment.blocks("systemd")))
        self.assertEqual(unit["Service"]["Type"], "notify")
        program, *flags = shlex.split(unit["Service"]["ExecStart"].replace(":9180", ":0"))
        path, manager_path = self.folder + "/http", self.folder + "/notify"
        manager = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(manager_path)
        manager.settimeout(60)

        activator = ["systemd-socket-activate", "--listen", path, "--setenv", f"NOTIFY_SOCKET={manager_path}"]
        command = [*activator, *command_of(Path(program).name), *flags, *SMALL]
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        self.assertIn("Listening on", server.stderr.readline())
        self.assertEqual(tool("curl", "-sS", "--noproxy", "*", "--unix-socket", path, "http://localhost/"), "Hello, World!")
        self.assertEqual(manager.recv(100), b"READY=1")
        server.terminate()
        self.assertEqual((manager.recv(100), server.wait(60)), (b"STOPPING=1", 0))
        self.assertEqual(server.stdout.readline(), f"listening on unix:{path}\n")
        self.assertTrue(os.path.exists(path))

    def test_a_descriptor_that_is_no_listener_is_named(self):
        def attempt(count, redirection):
            script = f'LISTEN_FDS={count} LISTEN_PID=$$ exec "$@" {redirection}'
            return run("pinwheel-http", *SMALL, prefix=["sh", "-c", script, "-"], stdin=unbound)

        with socket.socket() as unbound:
            self.assert_refused(attempt(1, "3</dev/null"), 1, "LISTEN_FDS", "descriptor 3 is not a socket")
            self.assert_refused(attempt(1, "3<&0"), 1, "descriptor 3 is not a listening")
            self.assert_refused(attempt(1, "3<&-"), 1, "descriptor 3 is not open")
            self.assert_refused(attempt("many", ""), 1, "LISTEN_FDS is not a number")

    def test_the_sockets_of_another_process_are_left_alone(self):
        server = self.start("pinwheel-http", env=os.environ | {"LISTEN_FDS": "1", "LISTEN_PID": "1"})
        self.assertEqual(status_of(server.address, "/"), 200)

    def test_an_inherited_socket_wins_over_listen_and_a_drain_is_not_ready(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            flags = [*SMALL, "--listen", "localhost:0", "--admin", ":0", "--drain-grace", "1h", "--drain", "1h"]
            server = self.enterContext(start_on(listener, command_of("pinwheel-http") + flags, stderr=subprocess.PIPE))
            self.addCleanup(server.kill)
            self.assertEqual(announced_port(server), listener.getsockname()[1])
            admin = f"127.0.0.1:{announced_port(server)}"
            self.assertIn("and not --listen", server.stderr.readline())
            client = self.enterContext(contextlib.closing(Connection(listener.getsockname()[1])))

        self.assertEqual((client.get("/"), status_of(admin, "/ready")), (b"Hello, World!", 200))
        server.terminate()
        until(lambda: status_of(admin, "/ready") == 503)
        self.assertEqual(client.get("/"), b"Hello, World!")
        client.close()
        self.assertEqual(server.wait(60), 0)

    def test_restarts_under_load_lose_nothing(self):
        served, failed = deployment.restart_under_load([*command_of("pinwheel-http"), *SMALL, "--drain-grace", "1min"], 4)
        self.assertEqual(failed, 0)
        self.assertGreater(served, 0)

    def test_a_bad_option_is_named(self):
        self.assert_refused(run("pinwheel-http", "--drain-grace", "soon"), 2, "--drain-grace", '"soon"')
        self.assert_refused(run("pinwheel-http", "--agent", "9281"), 2, "--agent", '"9281"')
        self.assert_refused(run("pinwheel-http", "--balance", "adaptiv"), 2, "--balance", "adaptive")
        self.assert_refused(run("pinwheel-echo", "--listen", "localhost:0", *SMALL, "--shed"), 2, "--shed")
        taken = self.start("pinwheel-echo").address
        self.assert_refused(run("pinwheel-http", "--listen", "localhost:0", *SMALL, "--agent", taken), 1, taken, "in use")


class Fleet(ProgramTest):
    def start_member(self, *arguments, **options):
        server = self.start("pinwheel-http", "--admin", ":0", "--agent", ":0", *arguments, **options)
        server.agent = int(server.announced("agent on 127.0.0.1:"))
        return server

    def test_haproxy_takes_the_weights_and_stopping_a_server_loses_nothing(self):
        # The two differ in their shards, by which a client can tell that both are in use.
        staying, leaving = self.start_member(shards=1), self.start_member("--balance", "round-robin", shards=2)
        self.assertRegex(ask_agent(staying.agent), r"^ready \d+%\n$")
        with deployment.haproxy([(staying.port, staying.agent), (leaving.port, leaving.agent)]) as front:
            with deployment.ConnectingClient(front.port) as client:
                until(lambda: fetch(f"127.0.0.1:{front.port}", "/shard")[1] == "1")
                with self.kept_busy(staying):
                    until(lambda: front.servers()["one"]["weight"] in map(str, range(1, 50)), "the weight has fallen")
                front.await_agent_check("two")
                leaving.process.send_signal(signal.SIGTERM)
                self.assertEqual(leaving.process.wait(60), 0)
                served = client.served
                until(lambda: client.served > served + 20)
        self.assertEqual(client.failed, 0)

    def test_an_agent_that_was_never_asked_gives_connections_a_second_of_grace(self):
        server = self.start_member()
        with contextlib.closing(Connection(server.port)) as client:
            start = time.monotonic()
            client.get("/")
            server.process.terminate()
            self.assertEqual(receive(client.socket), b"")
            self.assertGreaterEqual(time.monotonic() - start, 0.9)
        self.assertEqual(server.process.wait(60), 0)

    @contextlib.contextmanager
    def kept_busy(self, server):
        must_end = threading.Event()

        def burn():
            with contextlib.closing(Connection(server.port)) as connection:
                while not must_end.is_set():
                    connection.get("/burn?us=20000")

        burner = threading.Thread(target=burn)
        burner.start()
        try:
            yield
        finally:
            must_end.set()
            burner.join()

    def test_top_shows_each_server_and_the_total(self):
        held, idle = self.start("awkward", "--admin", ":0", shards=1), self.start("pinwheel-http", "--admin", ":0", shards=3)
        with socket.socket() as closed, held.connect() as holder:
            closed.bind(("127.0.0.1", 0))
            down = f"127.0.0.1:{closed.getsockname()[1]}"
            receive(holder, 1)
            top = lambda *flags: run("pinwheel", "top", held.admin, down, idle.admin, "--once", *flags)
            report = until(lambda: (each := json.loads(top("--json").stdout))["servers"][0]["total"]["busy"] == 1 and each)
            lines = top().stdout.splitlines()
            self.assertIn(f"{down}:\ncannot connect", top("--fibers").stdout)
            self.assert_refused(run("pinwheel", "top", down, down.replace("127.0.0.1", "localhost"), "--once"), 1, down)

        first, second, third = report["servers"]
        self.assertEqual([first["address"], second["address"], third["address"]], [held.admin, down, idle.admin])
        self.assertIn("cannot connect", second["error"])
        self.assertEqual((report["total"]["shardCount"], report["total"]["connections"]), (4, 1))
        self.assertAlmostEqual(report["total"]["busy"], (1 + 3 * third["total"]["busy"]) / 4)
        self.assertEqual([line.split()[:2] for line in lines[1:]], [[held.admin, "1"], [down, "cannot"], [idle.admin, "3"], ["total", "4"]])
        self.assert_refused(run("pinwheel", "top", idle.admin, f" {idle.admin}"), 2, idle.admin, "twice")


if __name__ == "__main__":
    unittest.main()
