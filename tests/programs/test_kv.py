import random
import socket
import subprocess
import tempfile
import time
import unittest

import redis
from support import ProgramTest, receive, tool


def encode(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


def converse(connection, data):
    with connection:
        connection.sendall(data)
        return receive(connection)


def random_command(rng):
    def key():
        return rng.choice([b"a", b"b", b"c", b"", b"d\r\n", b"\xff\0e", b"counter"])

    def number():
        edges = b"9223372036854775807 -9223372036854775808 9223372036854775808 01 +1 -0 1.5 x".split()
        return rng.choice([b"0", b"1", b"-7", b"41", b" 1", b""] + edges)

    def lifetime():  # long, so that nothing expires meanwhile
        return rng.choice([b"100000000", b"200000000", b"0", b"-5", b"x", b"9223372036854775807"])

    def some(make, most):
        return [word for _ in range(rng.randint(0, most)) for word in make()]

    options = lambda: rng.choice([[b"NX"], [b"xx"], [b"Ex", lifetime()], [b"PX", lifetime()], [b"bogus"]])
    name, arguments = rng.choice(
        [("set", [key(), number(), *some(options, 3)])] * 4
        + [(name, [key()]) for name in ("get", "get", "incr", "decr", "echo", "nonsense")]
        + [(name, [key(), number()]) for name in ("incrby", "decrby")]
        + [(name, some(lambda: [key()], 4)) for name in ("del", "exists", "mget", "ping")]
        + [("mset", some(lambda: [key(), number()], 3)), ("dbsize", []), ("select", [b"0"])]
        + [("expire", [key(), lifetime(), *some(lambda: [rng.choice([b"nx", b"XX", b"no"])], 2)])]
        + [("flushall", [rng.choice([b"async", b"now", b"never"])])]
    )
    if rng.random() < 0.05:
        arguments = rng.choice([arguments[:-1], arguments + [b"extra"]])
    return encode(rng.choice([name, name.upper(), name.title()]).encode(), *arguments)


class Kv(ProgramTest):
    def start_redis(self):
        """Gives a function that connects to a real Redis."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = folder.name + "/socket"
        command = ["redis-server", "--port", "0", "--unixsocket", path, "--save", "", "--dir", folder.name]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.addCleanup(lambda: (process.terminate(), process.communicate()))
        next(line for line in process.stdout if b"ready to accept" in line.lower())

        def connect():
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
            return connection

        return connect

    def test_random_commands_get_the_replies_of_redis(self):
        ours, theirs = self.start("pinwheel-kv", shards=5).connect, self.start_redis()
        for seed in range(20):
            rng = random.Random(seed)
            script = b"HELLO %d\r\nECHO mark\r\n" % (2 + seed % 2)
            script += b"".join(random_command(rng) for _ in range(1000)) + b"QUIT\r\n"
            got, wanted = (converse(each(), script).partition(b"mark")[2].split(b"\r\n") for each in (ours, theirs))
            self.assertGreater(len(wanted), 1000)
            self.assertEqual(got, wanted, f"seed {seed}")

    def test_many_keys_come_and_go_as_in_redis(self):
        rng = random.Random(1)
        patterns = b"SET %d v\n", b"DEL %d\n", b"EXISTS %d\n"
        script = b"".join(rng.choice(patterns) % rng.randrange(3000) for _ in range(30_000)) + b"DBSIZE\nQUIT\n"
        self.assertTrue(converse(self.start("pinwheel-kv").connect(), script) == converse(self.start_redis()(), script))

    def test_inline_commands_and_framing_errors_match_redis(self):
        ours, theirs = self.start("pinwheel-kv").connect, self.start_redis()
        for script in [
            b"  set  k 'it\\'s'\n\r\nGET k\r\necho \"a\\x41\\n\\\" b\"\r\n*0\r\n*-1\r\necho ''\nTTL k\nTTL no\nQUIT\r\n",
            b"SET k v EX 100\nEXPIRE k 200 LT\nEXPIRE k 200 GT\nEXPIRE k 1 GT LT\nHELLO 4\nHELLO x\nquit\n",
            encode(b"bad\r\nname", b"x" * 200, b"y") + b"CONFIG GET save\r\nconfig no\r\nQUIT\r\n",
            b'PING\r\necho "open\r\n',
            b"PING\r\n*1\r\n$-1\r\n",
            b"*1\r\n*1\r\n$4\r\nPING\r\n",
            b"*99999999999\r\n",
            b"*1\r\n$99999999999\r\n",
            b"*x\r\n",
            b"x" * 65537,
        ]:
            self.assertEqual(converse(ours(), script), converse(theirs(), script), script[:80])

    def test_input_split_at_every_byte_gives_the_same_replies(self):
        server = self.start("pinwheel-kv")
        script = encode(b"SET", b"k", b"a\r\nb") + b"mget k 'no such'\r\n*0\r\n" + encode(b"DEL", b"k") + b"QUIT\n"
        for split in range(len(script)):
            connection = server.connect()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.sendall(script[:split])
            time.sleep(0.002)
            self.assertEqual(converse(connection, script[split:]), b"+OK\r\n*2\r\n$4\r\na\r\nb\r\n$-1\r\n:1\r\n+OK\r\n")

    def test_limits_are_refused_at_once(self):
        server = self.start("pinwheel-kv")
        for script in b"*1048577\r\n", b"*1\r\n$67108865\r\n", b"*" + b"1" * 30, b"*1\r\n$1\r\nabc":
            self.assertRegex(converse(server.connect(), script), b"^-ERR Protocol error: [^\n]*\n$")

    def test_a_client_may_write_everything_before_it_reads(self):
        server = self.start("pinwheel-kv", stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        value = b"v" * 1000
        replies = converse(server.connect(), encode(b"ECHO", value) * 40_000 + b"QUIT\r\n")
        self.assertTrue(replies == b"$1000\r\n%s\r\n" % value * 40_000 + b"+OK\r\n")
        with server.connect() as greedy:
            greedy.sendall(encode(b"SET", b"big", value * 10_000) + b"GET big\r\n" * 1000)
            self.assertIn("replies are unsent", server.process.stderr.readline())
        self.assertEqual(converse(server.connect(), b"PING\r\nQUIT\r\n"), b"+PONG\r\n+OK\r\n")

    def test_redis_cli_and_redis_benchmark(self):
        where = "-h", "127.0.0.1", "-p", str(self.start("pinwheel-kv").port)
        commands = b"".join(encode(b"SET", b"%d" % number, b"v") for number in range(10_000))
        self.assertIn("errors: 0, replies: 10000", tool("redis-cli", *where, "--pipe", input=commands))
        self.assertEqual(tool("redis-cli", *where, "-3", input=b"dbsize\nget 7\nget none\n"), "10000\nv\n\n")
        report = tool("redis-benchmark", *where, "-q", "-n", "2000", "-t", "ping,set,get,incr,mset")
        self.assertEqual(report.count("requests per second"), 6, report)
        self.assertNotRegex(report, "WARN|ERR")

    def test_redis_py(self):
        client = redis.Redis("127.0.0.1", self.start("pinwheel-kv").port, client_name="test")
        self.addCleanup(client.connection_pool.disconnect)
        batch = client.pipeline(transaction=False).set("n", 5, ex=1000).incr("n").decr("n", 2).get("none")
        self.assertEqual(batch.execute(), [True, 6, 4, None])
        self.assertIn(client.ttl("n"), range(900, 1001))
        self.assertEqual(client.info()["shards"], 2)
        client.set("brief", 1, px=5)
        while client.dbsize() != 1:  # it goes without being asked for
            time.sleep(0.005)


if __name__ == "__main__":
    unittest.main()
