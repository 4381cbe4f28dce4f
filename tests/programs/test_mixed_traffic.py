"""The proxy, WebSocket, HTTP/2, files, groups and adaptive balancing at once. tests/soak runs this for 20 minutes.

After each round, the servers must have counted exactly the responses that the clients have checked.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import http.client
import os
import random
import re
import tempfile
import time
import unittest
from pathlib import Path

import websockets
from support import ProgramTest, fetch, resident_bytes, tool, until

SECONDS = float(os.environ.get("PINWHEEL_SOAK_SECONDS", "1"))
IS_LONG = SECONDS >= 60  # a short run is all warm-up
ROUNDS = 10 if IS_LONG else 2
FILE_ROUTE = "GET /files/{path...}"
ROOM_ROUTE = "GET /ws/rooms/{name}"


def samples(server, name):
    """The labels and the value of each series of a metric."""
    found = re.findall(rf"^pinwheel_shard_{name}\{{(.*)\}} (\S+)$", fetch(server.admin, "/metrics")[1], re.MULTILINE)
    return [(dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value)) for labels, value in found]


def total(server, name):
    series = samples(server, name)
    assert series, name
    return int(sum(value for _, value in series))


def responses(server):
    counts = collections.Counter()
    for labels, value in samples(server, "http_responses_total"):
        counts[labels["route"], int(labels["status"])] += int(value)
    return counts


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


class Visits:
    """Each visit is one or more whole connections, and gives the routes and statuses of the responses that it checked."""

    def __init__(self, server, files, seed):
        self.server, self.files, self.chance = server, files, random.Random(seed)

    def any_request(self):
        """The route, the arguments of the request, and the status and the body that it must get."""
        name, content = self.chance.choice(list(self.files.items()))
        start = self.chance.randrange(len(content))
        part = {"Range": f"bytes={start}-"}
        return self.chance.choice(
            [
                ("GET /", ("GET", "/", None, {}), 200, b"Hello, World!"),
                ("POST /echo", ("POST", "/echo", content[:100_000], {}), 200, content[:100_000]),
                ("PUT /count", ("PUT", "/count", content, {}), 200, b"%d" % len(content)),
                (FILE_ROUTE, ("GET", f"/files/{name}", None, {}), 200, content),
                (FILE_ROUTE, ("GET", f"/files/{name}", None, part), 206, content[start:]),
                (FILE_ROUTE, ("GET", "/files/missing", None, {}), 404, b"no such file\n"),
            ]
        )

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection(self.server.address, timeout=60))

    def converse(self, requests, pause=0):
        with self.connect() as client:
            for _, arguments, status, body in requests:
                client.request(*arguments)
                response = client.getresponse()
                assert (response.status, response.read() == body) == (status, True), (arguments[:2], response.status)
                time.sleep(pause)
        return [(route, status) for route, _, status, _ in requests]

    def browse(self):
        return self.converse([self.any_request() for _ in range(self.chance.randint(1, 20))])

    def linger(self):
        """Its pauses are long enough for the connection to park."""
        return self.converse([self.any_request() for _ in range(3)], pause=0.15)

    def ask_once(self):
        return self.converse([("GET /", ("GET", "/", None, {"Connection": "close"}), 200, b"Hello, World!")])

    def crowd(self):
        """Loads those of some connections that share one shard, so that the server moves them apart."""
        turns = 60 if IS_LONG else 2
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(self.connect()) for _ in range(9)]
            by_shard = collections.defaultdict(list)
            for client in clients:
                client.request("GET", "/shard")
                by_shard[int(client.getresponse().read())].append(client)
            crowded = max(by_shard.values(), key=len)
            for _ in range(turns):
                for client in crowded:
                    client.request("GET", "/burn?us=5000")
                for client in crowded:
                    assert client.getresponse().read() == b"burnt 5000 us\n"
        return [("GET /shard", 200)] * len(clients) + [("GET /burn", 200)] * (turns * len(crowded))

    def multiplex(self):
        count = 200
        report = tool("h2load", "-c4", "-m16", f"-n{count}", f"http://{self.server.address}/files/small")
        assert f"status codes: {count} 2xx" in report and f"({count * len(self.files['small'])}) data" in report, report
        return [(FILE_ROUTE, 200)] * count

    def chat(self):
        room = f"ws://{self.server.address}/ws/rooms/{self.chance.getrandbits(64)}"
        said = [self.chance.randbytes(self.chance.randrange(20_000)) for _ in range(10)]

        async def meet():
            speaker, *listeners = members = [await websockets.connect(room) for _ in range(4)]
            for message in said:
                await speaker.send(message)
            for listener in listeners:
                assert [await listener.recv() for _ in said] == said
            for member in members:
                await member.close()
                assert member.close_code == 1000, member.close_code
            return len(members)

        return [(ROOM_ROUTE, 101)] * asyncio.run(asyncio.wait_for(meet(), 60))


def repeat(visit, end):
    checked = collections.Counter(visit())
    while time.monotonic() < end:
        checked.update(visit())
    return checked


class MixedTraffic(ProgramTest):
    def test_every_request_is_accounted_for_and_a_long_run_stays_level(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        files = {name: random.Random(size).randbytes(size) for name, size in (("small", 3000), ("large", 700_000))}
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        common = ["--admin", "localhost:0", "--balance", "adaptive"]
        origin = self.start("pinwheel-http", *common, "--http2", "--files", folder, "--background", "2", shards=3)
        proxy = self.start("pinwheel-proxy", *common, "--upstream", origin.address)

        plan = [(proxy, kind) for kind in ("browse", "browse", "linger", "ask_once", "chat")]
        plan += [(origin, kind) for kind in ("browse", "linger", "ask_once", "chat", "multiplex", "crowd")]
        visits = [getattr(Visits(server, files, seed), kind) for seed, (server, kind) in enumerate(plan)]
        at_origin, at_proxy, levels = collections.Counter(), collections.Counter(), []
        for _ in range(ROUNDS):
            end = time.monotonic() + SECONDS / ROUNDS
            with concurrent.futures.ThreadPoolExecutor(len(visits)) as pool:
                for (server, _), checked in zip(plan, pool.map(repeat, visits, [end] * len(visits))):
                    at_origin += checked
                    if server is proxy:
                        at_proxy.update(("* /{path...}", status) for _, status in checked.elements())

            until(lambda: total(proxy, "connections") == 0, "the proxy's clients have gone")
            for server, expected in (origin, at_origin), (proxy, at_proxy):
                until(lambda: responses(server).total() >= expected.total(), "all responses are counted")
                self.assertEqual(responses(server), expected)
            if IS_LONG:
                levels.append(self.levels_at_rest(origin, proxy))
                moves = total(origin, "connections_moved_total")
                print(f"{at_origin.total()} requests, {at_proxy.total()} proxied, {moves} moves; {levels[-1]}", flush=True)

        if IS_LONG:
            self.assertGreater(moves, 0)
            warm, last = levels[2], levels[-1]
            self.assertEqual(last["descriptors"], warm["descriptors"])
            for before, after in zip(warm["KiB"], last["KiB"]):
                self.assertLess(after, before * 5 / 4)

    def levels_at_rest(self, *servers):
        """The connections that the first server still has are the proxy's pool, and do not count."""
        time.sleep(3)  # until spare stacks have gone back
        counts = [descriptors(server) for server in servers]
        pooled = total(servers[0], "connections")
        return {
            "descriptors": [count - pooled for count in counts],
            "KiB": [resident_bytes(server) // 1024 for server in servers],
        }


if __name__ == "__main__":
    unittest.main()
