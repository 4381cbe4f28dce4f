"""HTTP clients on loopback, for loads that wrk cannot make: on chosen connections, or at a rate whatever the server does."""

import collections
import random
import re
import selectors
import socket
import ssl
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

PATIENCE = 60  # seconds that a server may stay silent


@dataclass(frozen=True)
class Answer:
    """The times are in seconds since the load began."""

    due: float
    received: float
    status: int


class Connection:
    """One request at a time. It raises an error if the server closes, or answers out of turn."""

    def __init__(self, port: int, tls: ssl.SSLContext | None = None) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.due = 0.0
        self.input = b""

    def close(self) -> None:
        self.socket.close()

    def send(self, path: str, due: float = 0) -> None:
        self.due = due
        self.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def receive(self) -> tuple[int, bytes] | None:
        """Reads once. Gives the status and the body, if they are whole by then."""
        piece = self.socket.recv(65536)
        if not piece:
            raise ConnectionError("the server closed a connection")
        self.input += piece
        head, separator, body = self.input.partition(b"\r\n\r\n")
        if not separator:
            return None
        length = re.search(rb"\r\ncontent-length: (\d+)", head, re.IGNORECASE)
        if length is None or len(body) > int(length[1]):
            raise ConnectionError(f"the server sent {self.input[:200]!r}")
        if len(body) < int(length[1]):
            return None
        self.input = b""
        return int(head.split()[1]), body

    def get(self, path: str) -> bytes:
        self.send(path)
        while (response := self.receive()) is None:
            pass
        if response[0] != 200:
            raise ConnectionError(f"{path} gave {response[0]}")
        return response[1]

    def echo_over_web_socket(self) -> None:
        """Upgrades at /ws, and has one message echoed."""
        upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: "
        head = b"GET /ws HTTP/1.1\r\nHost: localhost\r\n" + upgrade + b"A" * 22 + b"==\r\n\r\n"
        self.socket.sendall(head + b"\x81\x82\0\0\0\0hi")
        while not self.input.endswith(b"\r\n\r\n\x81\x02hi"):
            piece = self.socket.recv(65536)
            if not piece:
                raise ConnectionError(f"the server sent {self.input[:200]!r}, and closed")
            self.input += piece


class Requests:
    """The requests that are under way on some connections, and the answers so far."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.answers: list[Answer] = []
        self.selector = selectors.DefaultSelector()
        self.start = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self.start

    def send(self, connection: Connection, due: float) -> None:
        connection.send(self.path, due)
        self.selector.register(connection.socket, selectors.EVENT_READ, connection)

    def collect(self, timeout: float = PATIENCE) -> list[Connection]:
        """Gives the connections that have become free."""
        events = self.selector.select(timeout)
        if not events and timeout == PATIENCE:
            raise TimeoutError("the server has stopped answering")
        freed = []
        for key, _ in events:
            if response := key.data.receive():
                self.answers.append(Answer(key.data.due, self.now(), response[0]))
                self.selector.unregister(key.fileobj)
                freed.append(key.data)
        return freed

    def finish(self) -> list[Answer]:
        while self.selector.get_map():
            self.collect()
        self.selector.close()
        return self.answers


def closed_loop(connections: Iterable[Connection], path: str, seconds: float) -> list[Answer]:
    """Each connection sends its next request as soon as it has an answer."""
    requests = Requests(path)
    free = connections
    while requests.now() < seconds:
        for connection in free:
            requests.send(connection, requests.now())
        free = requests.collect()
    return requests.finish()


def open_loop(connections: Iterable[Connection], path: str, rate: float, seconds: float) -> list[Answer]:
    """Requests come due at random, as from many independent users. Each takes the connection that has been free longest."""
    requests = Requests(path)
    free = collections.deque(connections)
    due = 0.0
    while due < seconds:
        while free and due <= requests.now():
            requests.send(free.popleft(), due)
            due += random.expovariate(rate)
        free.extend(requests.collect(max(due - requests.now(), 0) if free else PATIENCE))
    return requests.finish()


def rate_between(answers: Sequence[Answer], start: float, end: float) -> float:
    """Of the answers that were received in that time. All must be 200."""
    if any(answer.status != 200 for answer in answers):
        raise RuntimeError("a request failed")
    return sum(start <= answer.received < end for answer in answers) / (end - start)


def timely_rate(answers: Sequence[Answer], start: float, end: float) -> float:
    """Of the requests that came due in that time, and got 200 within 100 ms."""
    timely = [answer for answer in answers if answer.status == 200 and answer.received - answer.due <= 0.1]
    return sum(start <= answer.due < end for answer in timely) / (end - start)
