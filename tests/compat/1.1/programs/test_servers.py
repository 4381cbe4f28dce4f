"""The new flags and routes of the servers, and pinwheel-proxy."""

import ssl
import tempfile
import unittest
from pathlib import Path

from launch import PEM, ProgramTest, ask, connect


def start_of_reply(address, request, count):
    with connect(address) as connection, connection.makefile("rb") as reply:
        connection.sendall(request)
        return reply.read(count)


class Servers(ProgramTest):
    def test_the_flags_of_every_server(self):
        for command in ["pinwheel-echo"], ["pinwheel-http", "--shed"], ["pinwheel-kv", "--shed"]:
            server = self.serve(*command, "--balance", "adaptive", "--drain-grace", "1s", "--admin-traces")
            self.assertEqual(ask(server.admin, "/ready")[0], 200)
            self.assertEqual(start_of_reply(server.agent, b"", 6), b"ready ")

    def test_http_routes(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.txt").write_text("a file")
            address = self.serve("pinwheel-http", "--files", folder, "--background", "1").listening
            self.assertEqual(ask(address, "/files/a.txt"), (200, "a file"))
        self.assertEqual(ask(address, "/count", "PUT", "four"), (200, "4"))
        self.assertEqual(len(ask(address, "/bytes?n=5")[1]), 5)

    def test_web_sockets(self):
        address = self.serve("pinwheel-http").listening
        headers = "Host: here\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        for path in "/ws", "/ws/rooms/lobby":
            request = f"GET {path} HTTP/1.1\r\n{headers}Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n"
            self.assertEqual(start_of_reply(address, request.encode(), 12), b"HTTP/1.1 101")

    def test_http2(self):
        address = self.serve("pinwheel-http", "--http2").listening
        settings = 4
        preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, settings, 0, 0, 0, 0, 0])
        self.assertEqual(start_of_reply(address, preface, 4)[3], settings)

    def test_proxy(self):
        upstreams = [self.serve("pinwheel-http").listening for _ in range(2)]
        flags = ["--timeout", "1min", "--connect-timeout", "1min", "--pool", "2", "--upstream", *upstreams]
        self.assertEqual(ask(self.serve("pinwheel-proxy", *flags).listening, "/"), (200, "Hello, World!"))

    @unittest.skipUnless(PEM, "built without TLS")
    def test_tls_flags(self):
        flags = ["--tls-cert", PEM, "--tls-key", PEM, "--tls-sni", f"{PEM}:{PEM}", "--tls-client-ca", PEM, "--tls-client-optional"]
        upstream = self.serve("pinwheel-http", *flags).listening
        proxy = self.serve("pinwheel-proxy", *flags, "--upstream-ca", PEM, "--upstream", f"https://{upstream}")
        self.assertEqual(ask(proxy.listening, "/", tls=ssl.create_default_context(cafile=PEM)), (200, "Hello, World!"))

    def test_key_value_commands(self):
        address = self.serve("pinwheel-kv").listening
        commands = {
            "SET a 1 EXAT 99999999999": "+OK",
            "SET a 2 PXAT 99999999999000": "+OK",
            "SET a 3 KEEPTTL GET": "$1\r\n2",
            "AUTH default any": "+OK",
            "HELLO 2 AUTH default any": "*",
            "CLIENT ID": ":",
            "CLIENT GETNAME": "$-1",
            "COMMAND COUNT": ":",
            "COMMAND GETKEYS GET a": "*1\r\n$1\r\na",
            "COMMAND GETKEYSANDFLAGS GET a": "*1",
            "COMMAND INFO GET": "*1",
            "COMMAND LIST": "*",
        }
        for command, reply in commands.items():
            self.assertEqual(start_of_reply(address, f"{command}\r\n".encode(), len(reply)).decode(), reply, command)
