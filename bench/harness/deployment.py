"""Runs servers as docs/deployment.md says: on a socket of their parent's, or behind HAProxy."""

import contextlib
import csv
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clients import PATIENCE, Connection

PAGE = Path(__file__).resolve().parents[2] / "docs/deployment.md"


def blocks(language: str) -> list[str]:
    return re.findall(f"^```{language}\n(.*?)^```$", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def start_on(listener: socket.socket, command: Sequence[str | Path], **options: Any) -> subprocess.Popen[str]:
    """Passes the socket as systemd does. Only a shell knows the process id in time."""
    script = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
    return subprocess.Popen(["sh", "-c", script, "-", *command], stdin=listener, stdout=subprocess.PIPE, text=True, **options)


def announced_port(server: subprocess.Popen[str]) -> int:
    """From the server's next line."""
    assert server.stdout is not None
    line = server.stdout.readline()
    if " on " not in line:
        raise RuntimeError("a server did not start")
    return int(line.rpartition(":")[2])


def stop(server: subprocess.Popen[str]) -> None:
    with server:
        server.terminate()
    if server.returncode != 0:
        raise RuntimeError(f"a server ended with {server.returncode}")


class ConnectingClient(threading.Thread):
    """Makes a connection for each request, until it is told to end, and counts those that fail."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self.port = port
        self.served = 0
        self.failed = 0
        self.must_end = threading.Event()

    def run(self) -> None:
        while not self.must_end.wait(0.001):
            try:
                with contextlib.closing(Connection(self.port)) as connection:
                    connection.get("/")
                self.served += 1
            except OSError:
                self.failed += 1

    def __enter__(self) -> "ConnectingClient":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.must_end.set()
        self.join()


def restart_under_load(command: Sequence[str | Path], restarts: int) -> tuple[int, int]:
    """Gives the requests that were served, and those that failed. Every other server starts before the last has stopped."""
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener, contextlib.ExitStack() as stack:
        port = listener.getsockname()[1]

        def start() -> subprocess.Popen[str]:
            started = start_on(listener, command)
            stack.callback(started.terminate)
            announced_port(started)
            return started

        server = start()
        load = ["wrk", "-t1", "-c32", "-d240s", "--timeout", "60s", "-s", Path(__file__).parent / "load.lua"]
        wrk = stack.enter_context(subprocess.Popen([*load, f"http://127.0.0.1:{port}/", "--", "1"], stdout=subprocess.PIPE))
        stack.callback(wrk.kill)
        with ConnectingClient(port) as client:
            for restart in range(restarts):
                time.sleep(0.2)
                successor = start() if restart % 2 else None
                stop(server)
                server = successor or start()
        wrk.send_signal(signal.SIGINT)  # at which it reports
        requests, _, _, errors = map(float, wrk.communicate()[0].split()[-4:])
        stop(server)
        return int(requests) + client.served, int(errors) + client.failed


@dataclass(frozen=True)
class Haproxy:
    port: int
    control: Path

    def servers(self) -> dict[str, dict[str, str]]:
        """HAProxy's statistics, by the name of the server."""
        with socket.socket(socket.AF_UNIX) as control, control.makefile() as answer:
            control.connect(str(self.control))
            control.sendall(b"show stat\n")
            return {row["svname"]: row for row in csv.DictReader(answer)}

    def await_agent_check(self, name: str) -> None:
        """Until then, that server cannot know that HAProxy is there."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):  # while HAProxy starts
                if "CHECKED" in self.servers()[name]["agent_status"]:
                    return
            time.sleep(0.01)
        raise TimeoutError(f"HAProxy has not asked the agent of server {name}")


@contextlib.contextmanager
def haproxy(servers: Sequence[tuple[int, int]], with_agents: bool = True) -> Iterator[Haproxy]:
    """Runs the manual's configuration for two servers, each with its port and its agent's."""
    (config,) = blocks("haproxy")
    ports = dict(zip(("8081", "9281", "8082", "9282"), (port for server in servers for port in server), strict=True))
    config = re.sub("|".join(ports), lambda shown: str(ports[shown[0]]), config)
    if not with_agents:
        config = re.sub(r" agent-check| agent-\w+ \S+", "", config)

    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener, tempfile.TemporaryDirectory() as folder:
        file, control = Path(folder, "haproxy.cfg"), Path(folder, "control")
        config += f"global\n    stats socket {control}\n"
        file.write_text(config.replace("127.0.0.1:8000", f"fd@{listener.fileno()}"))
        with subprocess.Popen(["haproxy", "-q", "-db", "-f", file], pass_fds=[listener.fileno()]) as process:
            try:
                yield Haproxy(listener.getsockname()[1], control)
            finally:
                process.terminate()
