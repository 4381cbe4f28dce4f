"""Runs the built programs as a user would. PINWHEEL_BIN is the directory that has them."""

import contextlib
import http.client
import os
import re
import resource
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

BIN = os.environ["PINWHEEL_BIN"]
SKIPPED = 77  # the status that ctest reports as a skip
CPUS = sorted(os.sched_getaffinity(0))
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def command_of(program):
    """`program` is the name of a built program, perhaps followed by its first arguments."""
    name, *first_arguments = program.split()
    return [os.path.join(BIN, name), *first_arguments]


def run(program, *arguments, prefix=(), **options):
    command = [*prefix, *command_of(program), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=90, **options)


def tool(*command, **options):
    """What another program prints. It must succeed."""
    result = subprocess.run(command, capture_output=True, timeout=120, **options)
    assert result.returncode == 0, result
    return result.stdout.decode("latin-1") + result.stderr.decode("latin-1")


def certificate_flags(folder):
    """Makes a certificate for 127.0.0.1. Gives a server's flags for it, and its file."""
    certificate, key = f"{folder}/cert.pem", f"{folder}/key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    tool(*request.split(), "-out", certificate, "-keyout", key)
    return ["--tls-cert", certificate, "--tls-key", key], certificate


def fetch(address, path):
    """Gives the content type and the body."""
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as client:
        client.request("GET", path)
        response = client.getresponse()
        assert response.status == 200, response.status
        return response.getheader("Content-Type"), response.read().decode()


def until(look, what="it holds", seconds=60):
    """The first true thing that `look` gives."""
    end = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < end, f"gave up waiting until {what}"
        time.sleep(0.05)
    return found


def receive(connection, count=None):
    """`count` bytes, or all until the peer closes."""
    data = bytearray()
    while count is None or len(data) < count:
        chunk = connection.recv(1 << 20 if count is None else count - len(data))
        if not chunk:
            break
        data += chunk
    return bytes(data)


class Server:
    """An example server on a free loopback port."""

    def __init__(self, program, *arguments, shards=2, **options):
        command = [*command_of(program), "--listen", "localhost:0", "--shards", str(shards), "--no-pin"]
        command += [] if "--stall" in arguments else ["--stall", "0"]  # so that a slow machine logs nothing
        self.process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True, **options)
        self.address = self.announced("listening on ")
        self.port = int(self.address.rpartition(":")[2])
        self.admin = self.announced("admin on ") if "--admin" in arguments else None

    def announced(self, prefix):
        line = self.process.stdout.readline()
        assert line.startswith(prefix), line
        return line[len(prefix) :].strip()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def cpu_seconds(self):
        with open(f"/proc/{self.process.pid}/stat") as stat:
            return sum(map(int, stat.read().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(timeout=60)
        finally:
            self.process.kill()
            self.process.stdout.close()


def resident_bytes(server):
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])


class ProgramTest(unittest.TestCase):
    def start(self, program, *arguments, **options):
        """The server must also end cleanly, which is when a sanitizer has its say."""
        server = Server(program, *arguments, **options)
        self.addCleanup(lambda: self.assertEqual(server.stop(), 0))
        return server

    def assert_refused(self, result, status, *words):
        self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (status, "", 1), result.stderr)
        for word in words:
            self.assertIn(word, result.stderr)
