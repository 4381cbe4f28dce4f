"""Starts the programs in PINWHEEL_BIN, on free ports of loopback, and talks to them."""

import http.client
import json
import os
import socket
import subprocess
import unittest
from types import SimpleNamespace

PEM = os.environ["PEM_FILE"]


def path_of(program):
    return os.path.join(os.environ["PINWHEEL_BIN"], program)


def pinwheel(*arguments):
    return subprocess.run([path_of("pinwheel"), *arguments], stdout=subprocess.PIPE, text=True, timeout=200, check=True).stdout


def pinwheel_json(*arguments):
    return json.loads(pinwheel(*arguments, "--json"))


def connect(address):
    host, _, port = address.rpartition(":")
    return socket.create_connection((host, int(port)), timeout=60)


def ask(address, path, method="GET", body=None, tls=None):
    """The status and the body."""
    if tls:
        client = http.client.HTTPSConnection(address, timeout=60, context=tls)
    else:
        client = http.client.HTTPConnection(address, timeout=60)
    try:
        client.request(method, path, body)
        response = client.getresponse()
        return response.status, response.read().decode()
    finally:
        client.close()


class ProgramTest(unittest.TestCase):
    def serve(self, program, *flags):
        """Gives the addresses that it announces: `listening`, `admin` and `agent`."""
        command = [path_of(program), "--listen=localhost:0", "--shards=1", "--no-pin", "--admin=:0", "--agent=:0", *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        announcements = [process.stdout.readline().strip().split(" on ") for _ in range(3)]
        return SimpleNamespace(**dict(announcements))

    def has(self, value, keys):
        self.assertEqual(set(keys.split()) - set(value), set())
