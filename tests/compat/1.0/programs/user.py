"""Runs the programs in PINWHEEL_BIN as a user's script would, and knows the shape of their JSON."""

import contextlib
import http.client
import os
import socket
import subprocess

BIN = os.environ["PINWHEEL_BIN"]
CPUS = sorted(os.sched_getaffinity(0))
TWO_SHARDS = ["--shards", "2", "--no-pin"]

# The flags of every program that starts shards. Keeping a CPU free needs a second one.
RUNTIME_FLAGS = [
    TWO_SHARDS + ["--spin", "10us"],
    ["--cpus", str(CPUS[0])],
    ["--shards", "1", "--numa", "compact", "--physical-cores"],
    ["--shards", "1", "--numa", "spread"] + (["--keep-free", str(CPUS[0])] if len(CPUS) > 1 else []),
]

NUMBER = (int, float)
NULL = type(None)
FIGURES = {
    **dict.fromkeys(["busy", "idle", "spin", "sleep", "steal"], NUMBER),
    **dict.fromkeys(["runQueue", "connections", "switches", "ticks", "wakeups", "messagesIn", "messagesOut"], int),
    "fibers": {"running": int, "runnable": int, "waiting": int},
    "loopLatency": [int],
}
WINDOW = {
    "seconds": NUMBER,
    "shards": [{"shard": int, "cpu": int, "node": int, **FIGURES}],
    "total": FIGURES,
    "nodes": [{"node": int, **FIGURES}],
    "busiestShard": int,
    "imbalance": NUMBER,
}


def check_shape(value, shape, path="$"):
    """An object may have more keys than its shape. An array may not be empty."""
    if isinstance(shape, dict):
        for key, inner in shape.items():
            assert key in value, f"{path} has no {key}"
            check_shape(value[key], inner, f"{path}.{key}")
    elif isinstance(shape, list):
        assert isinstance(value, list) and value, f"{path} is {value!r}"
        for item in value:
            check_shape(item, shape[0], f"{path}[]")
    else:
        assert isinstance(value, shape), f"{path} is {value!r}"


def run(program, *arguments, status=0, **environment):
    """Gives what it prints."""
    command = [os.path.join(BIN, program), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environment)
    assert result.returncode == status, result
    return result.stdout


class Server:
    def __init__(self, process, has_admin):
        self.process = process
        self.address = self.announced("listening on ")
        self.admin = self.announced("admin on ") if has_admin else None

    def announced(self, prefix):
        line = self.process.stdout.readline()
        assert line.startswith(prefix), line
        return line.removeprefix(prefix).strip()

    def connect(self):
        host, _, port = self.address.rpartition(":")
        return socket.create_connection((host, int(port)), timeout=60)


@contextlib.contextmanager
def serving(program, *arguments):
    """On a free port of loopback. It must end with success on SIGTERM."""
    command = [os.path.join(BIN, program), "--listen", "localhost:0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, "--admin" in arguments)
            process.terminate()
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()


def fetch(address, path, body=None, tls=None):
    """A GET, or a POST if there is a body."""
    if tls:
        client = http.client.HTTPSConnection(address, timeout=60, context=tls)
    else:
        client = http.client.HTTPConnection(address, timeout=60)
    with contextlib.closing(client):
        client.request("POST" if body else "GET", path, body)
        response = client.getresponse()
        assert response.status == 200, response.status
        return response.read().decode()
