"""Starts a server on a free loopback port, makes one real request, and stops the server with SIGTERM.

    serves.py KIND PROGRAM
"""

import socket
import subprocess
import sys

FLAGS = ["--listen", "localhost:0", "--shards", "2", "--no-pin"]


def http_get(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode()


# For each kind of server: its arguments, a request, and how the reply must end.
KINDS = {
    "hello": ([], http_get("/hello/you"), b"\r\n\r\nHello, you!\n"),
    "echo": (FLAGS, b"there and back", b"there and back"),
    "http": (FLAGS, http_get("/"), b"\r\n\r\nHello, World!"),
    # The proxy answers this one itself, so its upstream is never called.
    "proxy": ([*FLAGS, "--upstream", "127.0.0.1:1"], b"GET / HTTP/1.1\r\n\r\n", b"\r\n\r\nHost is missing\n"),
    "kv": (FLAGS, b"SET colour teal\r\nGET colour\r\n", b"+OK\r\n$4\r\nteal\r\n"),
}


def main(kind, program):
    arguments, request, ending = KINDS[kind]
    with subprocess.Popen([program, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            announcement = server.stdout.readline()
            assert announcement.startswith("listening on 127.0.0.1:"), announcement
            with socket.create_connection(("127.0.0.1", int(announcement.rpartition(":")[2])), timeout=60) as client:
                client.sendall(request)
                client.shutdown(socket.SHUT_WR)
                reply = client.makefile("rb").read()
            assert reply.endswith(ending), reply
        finally:
            server.terminate()
    assert server.returncode == 0, server.returncode


if __name__ == "__main__":
    main(*sys.argv[1:])
