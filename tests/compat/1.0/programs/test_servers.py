"""The flags, routes and commands of pinwheel-echo, pinwheel-http and pinwheel-kv."""

import os
import ssl
import unittest

from user import RUNTIME_FLAGS, TWO_SHARDS, fetch, run, serving

# For each server, what to send, and how the reply starts.
EXCHANGES = {
    "pinwheel-echo": (b"hello", b"hello"),
    "pinwheel-http": (b"GET / HTTP/1.1\r\nHost: here\r\n\r\n", b"HTTP/1.1 200"),
    "pinwheel-kv": (b"PING\r\n", b"+PONG\r\n"),
}
SERVER_FLAGS = [
    ["--balance", "fewest-connections", "--admin", ":0"],
    ["--balance", "round-robin", "--stall", "1min", "--stall-backtrace"],
    ["--balance", "reuseport", "--stall", "0", "--drain", "1s"],
    ["--balance", "least-busy", "--max-connections", "10"],
]

# Each command, and how its reply starts.
COMMANDS = [
    ("PING", "+PONG"),
    ("ECHO hi", "$2\r\nhi"),
    ("SET a 1", "+OK"),
    ("SET a 2 NX", "$-1"),
    ("SET a 3 XX EX 1000", "+OK"),
    ("SET a 4 PX 1000000", "+OK"),
    ("GET a", "$1\r\n4"),
    ("INCR a", ":5"),
    ("INCRBY a 3", ":8"),
    ("DECR a", ":7"),
    ("DECRBY a 2", ":5"),
    ("EXPIRE a 1000", ":1"),
    ("EXPIRE a 1000 NX", ":0"),
    ("EXPIRE a 2000 XX", ":1"),
    ("EXPIRE a 3000 GT", ":1"),
    ("EXPIRE a 4000 LT", ":0"),
    ("MSET b 1 c 2", "+OK"),
    ("TTL b", ":-1"),
    ("MGET b c", "*2\r\n$1\r\n1\r\n$1\r\n2"),
    ("EXISTS a b z", ":2"),
    ("DEL a z", ":1"),
    ("DBSIZE", ":2"),
    ("FLUSHALL", "+OK"),
    ("FLUSHALL SYNC", "+OK"),
    ("FLUSHALL ASYNC", "+OK"),
    ("SELECT 0", "+OK"),
    ("CLIENT SETNAME me", "+OK"),
    ("CLIENT SETINFO lib-name mine", "+OK"),
    ("CONFIG GET appendonly", "*2\r\n$10\r\nappendonly\r\n$2\r\nno"),
    ("CONFIG GET databases", "*2\r\n$9\r\ndatabases\r\n$1\r\n1"),
    ("CONFIG GET save", "*2\r\n$4\r\nsave"),
    ("COMMAND", "*"),
    ("COMMAND DOCS", "*"),
    ("INFO", "$"),
    ("HELLO 2", "*"),
    ("HELLO 3 SETNAME me", "%"),
    ("QUIT", "+OK"),
]


def reply_start(server, request, count):
    with server.connect() as connection, connection.makefile("rb") as replies:
        connection.sendall(request)
        return replies.read(count)


class Servers(unittest.TestCase):
    def test_each_serves_with_each_flag(self):
        for program, (request, reply) in EXCHANGES.items():
            for runtime_flags, server_flags in zip(RUNTIME_FLAGS, SERVER_FLAGS, strict=True):
                flags = runtime_flags + server_flags
                with self.subTest(program=program, flags=flags), serving(program, *flags) as server:
                    self.assertEqual(reply_start(server, request, len(reply)), reply)

    def test_help_version_and_a_bad_flag(self):
        for program in [*EXCHANGES, "pinwheel"]:
            self.assertIn("--version", run(program, "--help"))
            self.assertIn("--version", run(program, "-h"))
            self.assertRegex(run(program, "--version"), rf"^{program} \d+\.\d+\.\d+")
            run(program, "--no-such-flag", status=2)

    def test_http_routes(self):
        with serving("pinwheel-http", *TWO_SHARDS) as server:
            self.assertEqual(fetch(server.address, "/"), "Hello, World!")
            self.assertEqual(fetch(server.address, "/echo", "again"), "again")
            self.assertIn(fetch(server.address, "/shard"), ["0", "1"])
            self.assertEqual(fetch(server.address, "/burn?us=5"), "burnt 5 us\n")

    @unittest.skipUnless(os.environ["CERTIFICATE_FILE"], "built without TLS")
    def test_https(self):
        certificate, key = os.environ["CERTIFICATE_FILE"], os.environ["KEY_FILE"]
        trust = ssl.create_default_context(cafile=certificate)
        with serving("pinwheel-http", *TWO_SHARDS, "--tls-cert", certificate, "--tls-key", key) as server:
            self.assertEqual(fetch(server.address, "/", tls=trust), "Hello, World!")

    def test_key_value_commands(self):
        with serving("pinwheel-kv", *TWO_SHARDS) as server:
            for command, reply in COMMANDS:
                with self.subTest(command):
                    self.assertEqual(reply_start(server, f"{command}\r\n".encode(), len(reply)).decode(), reply)
