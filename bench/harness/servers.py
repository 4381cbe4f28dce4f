"""Starts a server on loopback, loads it for a bounded time, and reads what CPU it took."""

import contextlib
import csv
import enum
import glob
import http.client
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from builds import WORKING_BUILD

HERE = Path(__file__).parent
CPUS = sorted(os.sched_getaffinity(0))
LARGE_FILE = "/files/large.bin"


class Server(enum.Enum):
    HTTP = "pinwheel-http"
    HTTP_NO_SPIN = "pinwheel-http --spin 0"
    HTTP_BACKGROUND = "pinwheel-http --background 100"
    HTTP_IDLE_GROUPS = "pinwheel-idle-groups --spin 0"
    HTTP_FILES = "pinwheel-http --spin 0 --files files"
    HTTPS = "pinwheel-http --spin 0 --tls-cert chain.pem --tls-key key.pem"
    SITE = "pinwheel-site --spin 0"
    HTTP2 = "pinwheel-http --spin 0 --http2"
    ECHO = "pinwheel-echo --spin 0"
    PROXY = "pinwheel-proxy --spin 0"
    KV = "pinwheel-kv --spin 0"
    BARE = "bare epoll"
    BARE_HTTP2 = "bare nghttp2"
    H2O = "H2O"
    NGINX = "nginx"
    NGINX_PROXY = "nginx proxy"
    NGINX_TLS = "nginx with TLS"
    HAPROXY = "HAProxy"
    REDIS = "Redis"


BUILT_PEERS = {Server.BARE: "bare-http", Server.BARE_HTTP2: "bare-http2", Server.H2O: "h2o-http"}
NGINX_SERVERS = {Server.NGINX: "nginx-server.conf", Server.NGINX_PROXY: "nginx-proxy.conf", Server.NGINX_TLS: "nginx-tls.conf"}


@dataclass(frozen=True)
class Load:
    kind: str  # http, https, http2, get, set, or an echo over tcp or ws
    connections: int
    depth: int
    path: str = "/"
    headers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ports:
    main: int
    admin: int
    upstream: int  # of the server behind a proxy


def on(cpus: list[int], command: list[str]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cpus)), *command]


def can_serve(server: Server, programs: Path) -> bool:
    """Whether a build has this server of Pinwheel's, with its flags."""
    program, *arguments = server.value.split()
    if not (programs / program).exists():
        return False
    usage = subprocess.check_output([programs / program, "--help"], text=True)
    return all(argument in usage for argument in arguments if argument.startswith("--"))


def filled_in(config: str, ports: Ports, workers: int) -> str:
    for name, value in ("UPSTREAM", ports.upstream), ("PORT", ports.main), ("WORKERS", workers):
        config = config.replace(name, str(value))
    return config


def nginx_command(template: str, ports: Ports, workers: int, folder: str) -> list[str]:
    config = (HERE / "nginx.conf").read_text().replace("SERVER", (HERE / template).read_text())
    Path(folder, "nginx.conf").write_text(filled_in(config, ports, workers))
    return ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]


def haproxy_command(ports: Ports, workers: int, folder: str) -> list[str]:
    Path(folder, "haproxy.cfg").write_text(filled_in((HERE / "haproxy.cfg").read_text(), ports, workers))
    return ["haproxy", "-q", "-db", "-f", "haproxy.cfg"]


def command_of(server: Server, programs: Path, ports: Ports, shards: int, folder: str) -> list[str]:
    if server in BUILT_PEERS:
        return [str(programs / BUILT_PEERS[server]), str(ports.main), str(shards)]
    if server is Server.REDIS:
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(ports.main), "--save", "", "--dir", folder]
    if server in NGINX_SERVERS:
        return nginx_command(NGINX_SERVERS[server], ports, shards, folder)
    if server is Server.HAPROXY:
        return haproxy_command(ports, shards, folder)
    program, *flags = server.value.split()
    if server is Server.HTTP_BACKGROUND:
        flags += ["--admin", f"127.0.0.1:{ports.admin}"]
    if server is Server.PROXY:
        flags += ["--upstream", f"127.0.0.1:{ports.upstream}"]
    return [str(programs / program), *flags, "--listen", f"127.0.0.1:{ports.main}", "--shards", str(shards)]


def free_ports() -> Ports:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        return Ports(*(probe.getsockname()[1] for probe in probes))


@contextlib.contextmanager
def listening(command: list[str], port: int, folder: str) -> Iterator[int]:
    """Gives the process id, once the process listens."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as process:
        try:
            while f"0100007F:{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(command)} did not start")
                time.sleep(0.01)
            yield process.pid
        finally:
            process.terminate()


def write_large_file(folder: str) -> None:
    """Every user can read it, since nginx's workers give up root."""
    file = Path(folder + LARGE_FILE)
    file.parent.mkdir()
    file.write_bytes(os.urandom(1 << 20))
    for path in Path(folder), file.parent, file:
        path.chmod(0o755)


def write_certificate(folder: str) -> tuple[Path, Path]:
    """Gives the chain and the key, for localhost."""
    chain, key = Path(folder, "chain.pem"), Path(folder, "key.pem")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split()
    subprocess.run([*command, "-keyout", key, "-out", chain], check=True, capture_output=True)
    return chain, key


@contextlib.contextmanager
def running(server: Server, programs: Path, shards: int) -> Iterator[tuple[Ports, int]]:
    """Gives the ports and the process id. The upstream of a proxy runs on the client's CPUs."""
    ports = free_ports()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        write_large_file(folder)
        if server in (Server.HTTPS, Server.NGINX_TLS):
            write_certificate(folder)
        if server in (Server.PROXY, Server.NGINX_PROXY, Server.HAPROXY):
            upstream = [str(programs / "pinwheel-http"), "--spin", "0", "--listen", f"127.0.0.1:{ports.upstream}"]
            stack.enter_context(listening(on(CPUS[shards:] or CPUS, upstream), ports.upstream, folder))
        command = on(CPUS[:shards], command_of(server, programs, ports, shards, folder))
        yield ports, stack.enter_context(listening(command, ports.main, folder))


def has_route(server: Server, programs: Path, path: str) -> bool:
    """Whether a build's server, which must speak plain HTTP, knows this path."""
    with running(server, programs, 1) as (ports, _):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", ports.main, timeout=10)) as client:
            client.request("HEAD", path)
            return client.getresponse().status != http.HTTPStatus.NOT_FOUND


def cpu_nanoseconds(pid: int) -> int:
    """Of a process's threads, and of its children's."""
    total = 0
    for task in map(Path, glob.glob(f"/proc/{pid}/task/*")):
        total += int((task / "schedstat").read_text().split()[0])
        total += sum(cpu_nanoseconds(int(child)) for child in (task / "children").read_text().split())
    return total


def resident_bytes(pid: int) -> int:
    """Page tables included."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * sum(map(int, re.findall(r"^(?:VmRSS|VmPTE):\s*(\d+)", status, re.MULTILINE)))


def background_seconds(admin_port: int) -> tuple[float, float]:
    """How long the background has computed, by its own clock, and how much time the requests have left it."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", admin_port, timeout=10)) as client:
        client.request("GET", "/metrics")
        page = client.getresponse().read().decode()

    def total(series: str) -> float:
        return sum(map(float, re.findall(f"^{series} (.*)$", page, re.MULTILINE)))

    requests = total(r'pinwheel_shard_group_busy_seconds_total\{.*group="main"\}')
    return total(r"background_computed_seconds_total\{.*\}"), total(r"pinwheel_shard_seconds_total\{.*\}") - requests


# Each of these gives the number of "requests", their "rate", and if it can the "p99" of latency in nanoseconds.


def drive_http(load: Load, port: int, cpus: list[int], seconds: int) -> dict[str, float]:
    command = ["wrk", f"-t{min(len(cpus), load.connections)}", f"-c{load.connections}", f"-d{seconds}s"]
    command += [f"--header={header}" for header in load.headers]
    command += ["-s", str(HERE / "load.lua"), f"{load.kind}://127.0.0.1:{port}{load.path}", "--", str(load.depth)]
    requests, microseconds, p99, errors = map(float, subprocess.check_output(on(cpus, command)).split()[-4:])
    if errors:
        raise RuntimeError(f"wrk counted {errors:.0f} errors")
    return {"requests": requests, "rate": 1e6 * requests / microseconds, "p99": 1e3 * p99}


def drive_http2(load: Load, port: int, cpus: list[int], seconds: int) -> dict[str, float]:
    count = 400_000 * seconds
    command = ["h2load", f"-c{load.connections}", f"-m{load.depth}", f"-n{count}", f"http://127.0.0.1:{port}{load.path}"]
    report = subprocess.check_output(on(cpus, command), text=True, timeout=300)
    rate = re.search(r"([\d.]+) req/s", report)
    if rate is None or f"status codes: {count} 2xx" not in report:
        raise RuntimeError(f"h2load counted errors:\n{report}")
    return {"requests": count, "rate": float(rate[1])}


def drive_echo(load: Load, port: int, cpus: list[int], seconds: int) -> dict[str, float]:
    command = [str(WORKING_BUILD / "bin/echo-load"), str(port), str(load.connections), str(seconds), load.kind]
    echoes = float(subprocess.check_output(on(cpus, command)))
    return {"requests": echoes, "rate": echoes / seconds}


def drive_redis(load: Load, port: int, cpus: list[int], seconds: int) -> dict[str, float]:
    count = 800_000 * seconds
    command = ["redis-benchmark", "-p", str(port), "-t", load.kind, "-n", str(count), "-r", "10000", "--csv"]
    command += ["-c", str(load.connections), "-P", str(load.depth), *["--threads", str(len(cpus))] * (len(cpus) > 1)]
    result = next(csv.DictReader(subprocess.check_output(on(cpus, command), text=True).splitlines()))
    return {"requests": count, "rate": float(result["rps"]), "p99": 1e6 * float(result["p99_latency_ms"])}


DRIVERS = {
    "http": drive_http,
    "https": drive_http,
    "http2": drive_http2,
    "tcp": drive_echo,
    "ws": drive_echo,
    "get": drive_redis,
    "set": drive_redis,
}


def measure_server(server: Server, programs: Path, load: Load, shards: int, seconds: int) -> dict[str, float]:
    """The client gets the CPUs that the server leaves, or shares them all if it leaves none."""
    client_cpus = CPUS[shards:] or CPUS
    with running(server, programs, shards) as (ports, pid):
        port, admin_port = ports.main, ports.admin
        if load.kind == "get":  # so that every key is found
            fill = ["redis-benchmark", "-p", str(port), "-t", "set", "-n", "200000", "-r", "10000", "-P", "32"]
            subprocess.run(fill, check=True, stdout=subprocess.DEVNULL)
        background_before = background_seconds(admin_port) if server is Server.HTTP_BACKGROUND else None
        memory_before = resident_bytes(pid)
        before = cpu_nanoseconds(pid)
        figures = DRIVERS[load.kind](load, port, client_cpus, seconds)
        figures["cpu"] = (cpu_nanoseconds(pid) - before) / figures.pop("requests")
        figures["bytes"] = (resident_bytes(pid) - memory_before) / load.connections
        if background_before is not None:
            computed, left = (after - before for after, before in zip(background_seconds(admin_port), background_before))
            figures["kept"] = computed / left
        return figures
