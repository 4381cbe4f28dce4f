import itertools
import random
import resource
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

    def options():
        moment = rng.choice([b"99999999999999", b"0", b"x", b"9223372036854775807"])
        expiries = [[b"Ex", lifetime()], [b"PX", lifetime()], [b"exat", moment], [b"PXAT", moment], [b"KeepTTL"]]
        return rng.choice([[b"NX"], [b"xx"], [b"get"], [b"bogus"], *expiries])

    name, arguments = rng.choice(
        [("set", [key(), number(), *some(options, 3)])] * 4
        + [(name, [key()]) for name in ("get", "get", "incr", "decr", "echo")]
        + [("nonsense", [key(), key()])]  # with no argument, Redis 8 words its error differently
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
        command += ["--databases", "1"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.addCleanup(lambda: (process.terminate(), process.communicate()))
        next(line for line in process.stdout if b"ready to accept" in line.lower())

        def connect():
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
            return connection

        return connect

    def assert_replies_as_redis(self, lines):
        """Each line runs on a connection of its own, in both protocols. A semicolon parts its commands."""
        ours, theirs = self.start("pinwheel-kv").connect, self.start_redis()
        for line, protocol in itertools.product(lines, (2, 3)):
            script = b"HELLO %d\nECHO mark\n%s\nQUIT\n" % (protocol, line.replace(b";", b"\n"))
            got, wanted = (converse(each(), script).partition(b"mark")[2] for each in (ours, theirs))
            self.assertTrue(wanted.endswith(b"+OK\r\n"), line)
            self.assertEqual(got, wanted, line)

    def client(self, server, **options):
        """It gives replies as they come."""
        client = redis.Redis("127.0.0.1", server.port, **options)
        self.addCleanup(client.connection_pool.disconnect)
        client.response_callbacks.clear()
        return client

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

    def test_options_of_set_and_expire_match_redis(self):
        self.assert_replies_as_redis(
            [
                b"SET k 1 EX 1000;SET k 2 KEEPTTL GET;EXPIRE k 5 NX;SET k 3;TTL k;SET k 4 PXAT 1;EXISTS k",
                b"SET k 1 PXAT 9223372036854775807;EXPIRE k 1000 LT;EXPIRE k 2000 XX GT;EXPIRE k 9000 LT",
                b'SET k 1;EXPIRE k 9 GT;EXPIRE k 9 XX LT;EXPIRE k 1 "no\\n";EXPIRE k -9223372036854775807',
                b"SELECT 1;SELECT -1;SELECT 00;INFO nosuch;ECHO a\vb;ECHO \vb",
            ]
        )

    def test_handshake_errors_match_redis(self):
        self.assert_replies_as_redis(
            [
                b"HELLO 3 AUTH default;HELLO 3 SETNAME;GET none",
                b"HELLO 3 SETNAME 'a b';HELLO 3 bogus;HELLO 1 AUTH default x;HELLO AUTH default x;GET none",
                b"AUTH x;AUTH default x;AUTH a b c;AUTH",
                b"CLIENT GETNAME;CLIENT SETNAME a;CLIENT SETNAME 'a b';CLIENT GETNAME;CLIENT SETNAME '';CLIENT GETNAME",
                b"CLIENT;CLIENT no;CLIENT SETNAME;CLIENT SETNAME a b;CLIENT ID x;CONFIG;CONFIG GET;CONFIG HELP x",
            ]
        )

    def test_hello_takes_auth_and_setname_in_either_order(self):
        server = self.start("pinwheel-kv")
        ids = set()
        for options in b"AUTH default secret SETNAME me", b"setname other setname me auth default ''":
            replies = converse(server.connect(), b"HELLO 3 %s\nCLIENT ID\nCLIENT GETNAME\nGET k\nQUIT\n" % options)
            self.assertRegex(b" ".join(replies.split()), rb"^%7 .* proto :3 \$2 id (:\d+) .* \*0 \1 \$2 me _ \+OK$")
            ids.add(replies.partition(b"\nid\r\n")[2].split()[0])
        self.assertEqual(len(ids), 2)

    def test_only_the_default_user_exists(self):
        script = b"HELLO 3 AUTH bob x\nAUTH DEFAULT x\nGET none\nQUIT\n"
        refusal = b"-WRONGPASS invalid username-password pair or user is disabled.\r\n"
        self.assertEqual(converse(self.start("pinwheel-kv").connect(), script), refusal * 2 + b"$-1\r\n+OK\r\n")

    def test_client_setinfo_checks_its_arguments(self):
        client = self.client(self.start("pinwheel-kv"))
        self.assertEqual(client.execute_command("CLIENT", "SETINFO", "LIB-NAME", "x"), b"OK")
        for arguments, message in [
            (["SETINFO", "lib-ver", "a b"], "lib-ver cannot contain spaces"),
            (["SETINFO", "colour", "x"], "Unrecognized option 'colour'"),
            (["SETINFO", "lib-ver"], "wrong number of arguments"),
            (["SETNAME", "n" * 65537], "longer than 64 KiB"),
        ]:
            self.assertRaisesRegex(redis.ResponseError, message, client.execute_command, "CLIENT", *arguments)

    def test_config_get_takes_the_patterns_of_redis(self):
        patterns = rb"SAVE sav? SAV* save*** sa\ve sa\v? sav?\ s[a-b]ve [^x]ave [^s]ave sav[e sav[f-d] sav[D-F] sav[\e]"
        patterns += rb" sav[\E] sav[]e sav[^ sav[e-] sav[a-] *ppendonl? d*t*b*s?s save? nosuch"
        lines = [b"CONFIG GET " + pattern for pattern in patterns.split()]
        lines += [b"CONFIG GET ''", b"CONFIG GET no save SAVE sav*", b"CONFIG GET sav* SAVE"]
        self.assert_replies_as_redis(lines)
        found = self.client(self.start("pinwheel-kv")).execute_command("CONFIG", "GET", "*", "save")
        self.assertEqual(found, [b"appendonly", b"no", b"databases", b"1", b"save", b""])

    def test_command_takes_the_arguments_of_redis(self):
        lines = [
            b"INFO get nosuch MGET config|get",
            b"DOCS nosuch",
            b"COUNT x",
            b"nosuch",
            b"LIST x",
            b"LIST FILTERBY colour x",
            b"LIST FILTERBY MODULE x",
            b"LIST FILTERBY ACLCAT nosuch",
            b"LIST filterby pattern GE?",
            b"LIST FILTERBY PATTERN config|g*",
            b"GETKEYS",
            b"GETKEYS get a b",
            b"GETKEYS ping a",
            b"GETKEYS nosuch a",
            b"GETKEYS mset a 1 b 2",
            b"GETKEYS del a b c",
            b"GETKEYSANDFLAGS set a b",
            b"GETKEYSANDFLAGS set a b GET",
            b"GETKEYSANDFLAGS mset a 1 b 2",
        ]
        self.assert_replies_as_redis([b"COMMAND " + line for line in lines])

    def test_command_describes_each_command_as_redis_does(self):
        server = self.start("pinwheel-kv")
        client = self.client(server)
        call = lambda *words: client.execute_command("COMMAND", *words)
        everything = call()
        names = [entry[0] for entry in everything]
        self.assertEqual((call("COUNT"), call("INFO"), call("DOCS")[::2]), (len(names), everything, names))
        self.assertEqual([name for name in call("LIST") if b"|" not in name], names)
        self.assertEqual(call("LIST", "FILTERBY", "ACLCAT", "Dangerous"), [b"flushall", b"info", b"config|get"])
        docs = [b"summary", b"Gives a key's value.", b"group", b"string"]
        self.assertEqual(call("DOCS", "nosuch", "GET"), [b"get", docs])
        self.assertIn(b"GETKEYS", call("HELP"))

        with self.start_redis()() as connection:
            theirs = redis.Redis(unix_socket_path=connection.getpeername())
        self.addCleanup(theirs.connection_pool.disconnect)
        theirs.response_callbacks.clear()
        arity_and_keys = lambda entry: (entry[:2], entry[3:6])
        wanted = theirs.execute_command("COMMAND", "INFO", *names)
        self.assertEqual(list(map(arity_and_keys, everything)), list(map(arity_and_keys, wanted)))

    def test_many_keys_and_large_values_match_redis(self):
        rng = random.Random(2)
        keys = [b"%d" % number for number in range(10_000)]
        script = encode(b"MSET", *(word for key in keys[::2] for word in (key, key * rng.randrange(9))))
        for size in 32 << 10, (32 << 10) + 1, 3_000_000, 5:
            value = rng.randbytes(size)
            script += encode(b"SET", b"4", value, b"GET") + encode(b"SET", value, b"v") + encode(b"ECHO", value)
            script += encode(b"MGET", value, *keys)
        script += encode(b"EXISTS", *keys) + encode(b"DEL", *keys[:7000])
        script += b"DBSIZE\nFLUSHALL\nDBSIZE\nGET 8000\nQUIT\n"
        wanted = converse(self.start_redis()(), script)
        for shards in 1, 3:
            self.assertTrue(converse(self.start("pinwheel-kv", shards=shards).connect(), script) == wanted)

    def test_running_out_of_memory_costs_one_connection(self):
        server = self.start("pinwheel-kv", shards=1, stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        with open(f"/proc/{server.process.pid}/statm") as statm:
            mapped = int(statm.read().split()[0]) * resource.getpagesize()
        if mapped > 1 << 40:
            self.skipTest("a sanitizer's allocator ends the program when it runs out")
        bystander = self.client(server, single_connection_client=True)
        bystander.set("kept", "safe")
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (mapped + (200 << 20), resource.RLIM_INFINITY))
        with server.connect() as greedy, self.assertRaises(ConnectionError):
            for number in range(1000):
                greedy.sendall(encode(b"SET", b"%d" % number, b"v" * 1_000_000))
        self.assertIn("out of memory", server.process.stderr.readline())
        self.assertEqual(bystander.get("kept"), b"safe")
        self.assertEqual((bystander.flushall(), bystander.set("k", "v")), (b"OK", b"OK"))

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
