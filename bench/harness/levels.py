"""What pinwheel-http makes of silent connections, uneven load, overload and restarts."""

import contextlib
import http.client
import re
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clients import Connection, closed_loop, open_loop, rate_between, timely_rate
from deployment import announced_port, haproxy, restart_under_load, stop
from servers import CPUS, Load, drive_http, on, resident_bytes, write_certificate

ADAPTIVE = ("--balance", "adaptive")


@dataclass(frozen=True)
class Scenario:
    """`run` takes the folder of the programs, and then `arguments`, and gives the figures."""

    label: str
    run: Callable[..., dict[str, float]]
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[str]
    port: int
    admin: int
    agent: int

    def moves(self) -> float:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.admin, timeout=10)) as client:
            client.request("GET", "/metrics")
            page = client.getresponse().read().decode()
        return sum(map(float, re.findall(r"^pinwheel_shard_connections_moved_total\{.*\} (.*)$", page, re.MULTILINE)))

    def resident_bytes(self) -> int:
        return resident_bytes(self.process.pid)


@contextlib.contextmanager
def serving(programs: Path, cpus: Sequence[int], flags: Sequence[str | Path] = ()) -> Iterator[Running]:
    command = [programs / "pinwheel-http", "--listen", "127.0.0.1:0", "--admin", ":0", "--agent", ":0", "--stall", "0"]
    process = subprocess.Popen([*command, "--cpus", ",".join(map(str, cpus)), *flags], stdout=subprocess.PIPE, text=True)
    try:
        yield Running(process, *(announced_port(process) for _ in range(3)))
    finally:
        stop(process)


@contextlib.contextmanager
def connected(port: int, count: int, tls: ssl.SSLContext | None = None) -> Iterator[list[Connection]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Connection(port, tls))) for _ in range(count)]


@contextlib.contextmanager
def certificate() -> Iterator[tuple[list[str | Path], ssl.SSLContext]]:
    """Gives a server's flags, and a client's context."""
    with tempfile.TemporaryDirectory() as folder:
        chain, key = write_certificate(folder)
        yield ["--tls-cert", chain, "--tls-key", key], ssl.create_default_context(cafile=chain)


def silent_connections(programs: Path, all_at_once: bool) -> dict[str, float]:
    count = 10_000
    with serving(programs, CPUS[:2], ["--drain-grace", "0"]) as server:  # as by default; `--agent` would give one
        before = server.resident_bytes()
        with connected(server.port, count) as connections:
            if all_at_once:
                closed_loop(connections, "/", seconds=0.001)
            else:
                for connection in connections:
                    connection.get("/")
            time.sleep(3)
            each = (server.resident_bytes() - before) / count
            for connection in connections:
                connection.get("/")
            return {"bytes": each}


def silent_web_sockets(programs: Path) -> dict[str, float]:
    """Each has had one message echoed."""
    count = 10_000
    with serving(programs, CPUS[:1]) as server, contextlib.ExitStack() as stack:
        for connection in stack.enter_context(connected(server.port, 10)):
            connection.echo_over_web_socket()
        before = server.resident_bytes()
        for connection in stack.enter_context(connected(server.port, count)):
            connection.echo_over_web_socket()
        time.sleep(3)  # until spare stacks have gone back
        return {"bytes": (server.resident_bytes() - before) / count}


def busy_among_silent(programs: Path, is_skewed: bool, with_tls: bool) -> dict[str, float]:
    """24 of 96 connections are busy. If they start on one shard, the server may move them."""
    with contextlib.ExitStack() as stack:
        flags, tls = stack.enter_context(certificate()) if with_tls else ([], None)
        server = stack.enter_context(serving(programs, CPUS[:2], [*flags, *(ADAPTIVE if is_skewed else ())]))
        connections = stack.enter_context(connected(server.port, 96, tls))
        by_shard = sorted(connections, key=lambda connection: connection.get("/shard"))
        busy = by_shard[:24] if is_skewed else by_shard[:12] + by_shard[-12:]
        return {"rate": rate_between(closed_loop(busy, "/burn?us=1000", 1.5), 1, 1.5)}


def steady_load(programs: Path, connections: int, path: str, is_adaptive: bool) -> dict[str, float]:
    """Under wrk for 4 s. The moves are those of the last two."""
    with serving(programs, CPUS[:2], ADAPTIVE if is_adaptive else ()) as server:
        earlier_moves: list[float] = []
        halfway = threading.Timer(2, lambda: earlier_moves.append(server.moves()))
        halfway.start()
        rate = drive_http(Load("http", connections, 1, path), server.port, CPUS, 4)["rate"]
        halfway.join()
        return {"rate": rate, "moves": server.moves() - earlier_moves[0]}


def capacity_of(ports: Sequence[int], path: str) -> float:
    """Two connections to each server keep it busy, and make no queue that it would shed."""
    with contextlib.ExitStack() as stack:
        connections = [each for port in ports for each in stack.enter_context(connected(port, 2))]
        return rate_between(closed_loop(connections, path, 2), 0.5, 2)


def offered_load(programs: Path, share_of_capacity: float) -> dict[str, float]:
    """One shard has one CPU, and the client the others."""
    path, seconds = "/burn?us=2000", 5
    with serving(programs, CPUS[:1], ["--shed"]) as server, connected(server.port, 4000) as connections:
        capacity = capacity_of([server.port], path)
        answers = open_loop(connections, path, share_of_capacity * capacity, seconds)
    return {
        "share": timely_rate(answers, 0, seconds) / capacity,
        "refused": sum(answer.status == 503 for answer in answers),
        "failed": sum(answer.status not in (200, 503) for answer in answers),
    }


def restarts(programs: Path) -> dict[str, float]:
    _, failed = restart_under_load([programs / "pinwheel-http", "--shards", "2"], 20)
    return {"failed": failed}


@contextlib.contextmanager
def cpu_hog(cpu: int) -> Iterator[None]:
    with subprocess.Popen(on([cpu], ["timeout", "120", sys.executable, "-c", "while True: pass"])) as process:
        try:
            yield
        finally:
            process.terminate()


def behind_haproxy(programs: Path, with_agents: bool) -> dict[str, float]:
    """At 85% of what the two can serve together. The second server shares its CPU with a process that never sleeps."""
    path = "/burn?us=2000"
    with serving(programs, CPUS[:1]) as free, serving(programs, CPUS[1:2]) as hindered, cpu_hog(CPUS[1]):
        capacity = capacity_of([free.port, hindered.port], path)
        with haproxy([(free.port, free.agent), (hindered.port, hindered.agent)], with_agents) as front:
            with connected(front.port, 2000) as connections:
                return {"rate": timely_rate(open_loop(connections, path, 0.85 * capacity, 10), 4, 10)}


def stopping_behind_haproxy(programs: Path, seconds_after_first_check: float) -> dict[str, float]:
    with serving(programs, CPUS[:1]) as staying, serving(programs, CPUS[1:2]) as leaving:
        with haproxy([(staying.port, staying.agent), (leaving.port, leaving.agent)]) as front, connected(front.port, 32) as connections:
            front.await_agent_check("two")
            threading.Timer(seconds_after_first_check, leaving.process.terminate).start()
            answers = closed_loop(connections, "/burn?us=1000", 8)
        if leaving.process.poll() is None:
            raise RuntimeError("the server did not stop under load")
    return {"failed": sum(answer.status != 200 for answer in answers)}
