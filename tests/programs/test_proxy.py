"""pinwheel-proxy, and so the client, in front of nginx, Python's http.server, pinwheel-http and scripted upstreams."""

import contextlib
import functools
import http.client
import http.server
import os
import random
import select
import socket
import socketserver
import string
import subprocess
import tempfile
import threading
import time
import unittest
import zlib
from pathlib import Path

from nginx import Nginx
from support import ProgramTest, fetch, receive, run, tool, until

CURL = ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*"]
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
MIB = 1 << 20
SANITIZED = bool(os.environ.get("PINWHEEL_SANITIZE"))


def read_head(stream):
    """Empty if the peer has closed."""
    head = b""
    while not head.endswith(b"\r\n\r\n") and (line := stream.readline()):
        head += line
    return head


class ProxyTest(ProgramTest):
    def serve(self, server):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def scripted(self, script):
        """The address of an upstream that calls `script(connection, stream)` for each connection."""

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                with contextlib.suppress(ConnectionError):
                    script(self.connection, self.rfile)

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads = True
            request_queue_size = 1024

        return self.serve(Server(("127.0.0.1", 0), Handler))

    def answering(self, reply):
        return self.scripted(lambda connection, stream: read_head(stream) and connection.sendall(reply))

    def dead_address(self):
        holder = self.enterContext(socket.socket())
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def unanswering_address(self):
        """Its backlog is full, so a connect is neither accepted nor refused."""
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=0))
        self.enterContext(socket.create_connection(listener.getsockname(), timeout=60))
        select.select([listener], [], [], 60)
        return f"127.0.0.1:{listener.getsockname()[1]}"

    def proxy(self, *arguments, connect_timeout="1min", **options):
        return self.start("pinwheel-proxy", "--connect-timeout", connect_timeout, "--upstream", *arguments, **options)

    def ask(self, proxy, method="GET", path="/", body=None, headers={}):
        """Gives the response, with its body read into `text`."""
        with contextlib.closing(http.client.HTTPConnection(proxy.address, timeout=60)) as client:
            client.request(method, path, body, headers)
            response = client.getresponse()
            response.text = response.read()
            return response


class RealUpstreams(ProxyTest):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = random.Random(1).randbytes(3_000_000)
        (self.folder / "a b.bin").write_bytes(self.data)

    def check_files(self, proxy):
        self.assertTrue(self.ask(proxy, path="/a%20b.bin").text == self.data)
        head = self.ask(proxy, "HEAD", "/a%20b.bin")
        self.assertEqual((head.getheader("Content-Length"), head.text), ("3000000", b""))
        unchanged = {"If-Modified-Since": head.getheader("Last-Modified")}
        self.assertEqual(self.ask(proxy, path="/a%20b.bin", headers=unchanged).status, 304)
        self.assertEqual(self.ask(proxy, path="/missing").status, 404)

    def test_nginx(self):
        rules = f"root {self.folder}; dav_methods PUT; client_max_body_size 4m; keepalive_requests 3;"
        proxy = self.proxy(self.enterContext(Nginx(f"server {{ listen ADDRESS; {rules} }}")).address)
        self.check_files(proxy)
        self.assertEqual(self.ask(proxy, path="/a%20b.bin", headers={"Range": "bytes=5-9"}).text, self.data[5:10])
        for name, body in ("length", self.data), ("chunks", iter([self.data[:1000], self.data[1000:]])):
            self.assertEqual(self.ask(proxy, "PUT", "/" + name, body).status, 201)
            self.assertTrue((self.folder / name).read_bytes() == self.data)
        upload = ["-H", "Expect:", "-T", "-", "-H", "Content-Length: 30000000", "-H", "Transfer-Encoding:"]
        self.assertIn("413 Request Entity Too Large", tool(*CURL, *upload, f"http://{proxy.address}/big", input=self.data * 10))

    def test_no_get_fails_while_nginx_closes_idle_connections(self):
        rules = "keepalive_timeout 2ms; return 200 ok;"
        proxy = self.proxy(self.enterContext(Nginx(f"server {{ listen ADDRESS; {rules} }}")).address, shards=1)
        with contextlib.closing(http.client.HTTPConnection(proxy.address, timeout=60)) as client:
            for step in range(400):
                client.request("GET", "/")
                self.assertEqual(client.getresponse().read(), b"ok")
                time.sleep(step * 1e-5)

    def test_pythons_server(self):
        for version in "HTTP/1.0", "HTTP/1.1":

            class Handler(http.server.SimpleHTTPRequestHandler):
                protocol_version = version

                def log_message(self, *_):
                    pass

            handler = functools.partial(Handler, directory=self.folder)
            proxy = self.proxy(self.serve(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)))
            self.check_files(proxy)
            self.assertEqual(self.ask(proxy, "POST", body=b"unwanted").status, 501)

    @unittest.skipIf(os.environ.get("PINWHEEL_TLS") == "0", "built without TLS")
    def test_https_on_both_sides(self):
        cert, key = str(self.folder / "cert.pem"), str(self.folder / "key.pem")
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        tool(*request.split(), "-out", cert, "-keyout", key)
        rules = f"ssl_certificate {cert}; ssl_certificate_key {key}; root {self.folder};"
        rules += " location = /scheme { return 200 $http_x_forwarded_proto; }"
        upstream = "https://" + self.enterContext(Nginx(f"server {{ listen ADDRESS ssl; {rules} }}")).address
        self.check_files(self.proxy(upstream, "--upstream-ca", cert))
        secure = self.proxy(upstream, "--upstream-ca", cert, "--tls-cert", cert, "--tls-key", key)
        self.assertEqual(tool(*CURL, "--cacert", cert, f"https://{secure.address}/scheme"), "https")
        self.assertEqual(self.ask(self.proxy(upstream, stderr=subprocess.DEVNULL)).status, 502)


class ScriptedUpstreams(ProxyTest):
    def test_forwards_the_target_as_sent_and_no_header_that_is_for_one_hop(self):
        heads = []

        def script(connection, stream):
            heads.append(read_head(stream).decode())
            reply = b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\nConnection: Secret\r\nsecret: 1\r\n"
            reply += b"Proxy-Authenticate: Basic\r\nProxy-Connection: close\r\nTrailer: x\r\nUpgrade: x\r\n"
            connection.sendall(reply + b"Keep-Alive: 5\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\nuntil the close")

        proxy = self.proxy(f" HTTP://{self.scripted(script)}/base/ ")
        hops = {"Connection": "keep-alive , Private, host", "private": "1", "TE": "trailers", "Upgrade": "x"}
        hops |= {"Keep-Alive": "5", "Proxy-Authorization": "Basic x", "Proxy-Connection": "close", "Trailer": "x"}
        response = self.ask(proxy, "PURGE", "//a%2fb/../{c}?d=%", headers={**hops, "Host": "h", "X-Forwarded-For": "10.0.0.1"})
        self.assertEqual(response.text, b"until the close")
        passed = [header for header in response.getheaders() if header[0] not in ("Date", "Transfer-Encoding")]
        self.assertEqual(passed, [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])
        expected = ["PURGE /base//a%2fb/../{c}?d=% HTTP/1.1", "Accept-Encoding: identity", "Host: h"]
        expected += ["X-Forwarded-For: 10.0.0.1, 127.0.0.1", "X-Forwarded-Proto: http", "Via: 1.1 pinwheel", ""]
        self.assertEqual(heads[0].splitlines(), expected)

        self.ask(proxy, path="http://elsewhere.invalid/x?y")
        self.assertIn("GET /base/x?y HTTP/1.1\r\nHost: elsewhere.invalid\r\n", heads[1])

    def test_a_cut_reply_never_looks_whole(self):
        for framing in b"Content-Length: 9\r\n\r\npart", b"Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n":
            proxy = self.proxy(self.answering(b"HTTP/1.1 200 OK\r\n" + framing))
            for version in "--http1.1", "--http1.0":
                result = subprocess.run([*CURL, version, proxy.address], capture_output=True, timeout=60)
                self.assertIn(result.returncode, (18, 56), (framing, version))  # a partial body, or a reset

    def test_a_cut_request_never_looks_whole(self):
        received = []
        proxy = self.proxy(self.scripted(lambda _, stream: received.append(stream.read())))
        with proxy.connect() as client:
            client.sendall(b"PUT / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\nzz\r\n")
            self.assertTrue(receive(client).startswith(b"HTTP/1.1 400"))
        self.assertTrue(until(lambda: received)[0].endswith(b"4\r\npart\r\n"))

    def test_a_get_survives_a_pooled_connection_that_closes_and_a_post_is_not_repeated(self):
        def script(connection, stream):
            read_head(stream)
            connection.sendall(OK)
            read_head(stream)

        proxy = self.proxy(self.scripted(script), shards=1)
        self.assertEqual([self.ask(proxy, method).status for method in ("GET", "GET", "GET", "POST")], [200, 200, 200, 502])

    def test_gives_502_and_504(self):
        self.assertEqual(self.ask(self.proxy(self.answering(b"SSH-2.0\r\n"))).status, 502)
        self.assertEqual(self.ask(self.proxy(self.dead_address(), stderr=subprocess.DEVNULL)).status, 502)
        silent = self.scripted(lambda _, stream: stream.read())
        self.assertEqual(self.ask(self.proxy(silent, "--timeout", "50 ms")).status, 504)

    def test_waits_no_longer_for_a_connection_than_for_an_upstream(self):
        def drip(connection, stream):
            if read_head(stream).startswith(b"HEAD"):  # on a machine so slow that the holder has timed out
                return stream.read()
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                connection.sendall(b".")
                time.sleep(0.01)

        proxy = self.proxy(self.scripted(drip), "--pool", "1", "--timeout", "1s", shards=1)
        with proxy.connect() as holder:
            holder.sendall(b"GET / HTTP/1.1\r\nHost: h\r\n\r\n")
            receive(holder, 1)
            self.assertEqual(self.ask(proxy, "HEAD").status, 504)

    def test_takes_upstreams_in_turn_and_passes_over_a_dead_one(self):
        def naming(name):
            def script(connection, stream):
                while read_head(stream):
                    connection.sendall(OK[:-2] + name + stream.read(1))

            return self.scripted(script)

        log = self.enterContext(tempfile.TemporaryFile())
        proxy = self.proxy(self.dead_address(), naming(b"a"), "--upstream", naming(b"b"), shards=1, stderr=log)
        answers = [self.ask(proxy, "POST", body=b"!").text for _ in range(8)]
        self.assertEqual(set(answers), {b"a!", b"b!"})
        log.seek(0)
        self.assertEqual(log.read().count(b"cannot be reached"), 1)

    def test_gives_up_on_an_upstream_that_does_not_answer_the_connect(self):
        unanswering = self.unanswering_address()
        alone = self.proxy(unanswering, connect_timeout="50 ms", stderr=subprocess.DEVNULL)
        self.assertEqual(self.ask(alone).status, 504)

        log = self.enterContext(tempfile.TemporaryFile())
        proxy = self.proxy(unanswering, self.answering(OK), connect_timeout="1s", shards=1, stderr=log)
        self.assertEqual(self.ask(proxy, "POST").text, b"ok")
        log.seek(0)
        self.assertIn(f"{unanswering} cannot be reached: Connection timed out", log.read().decode())

    def test_passes_each_piece_on_as_it_comes(self):
        def script(connection, stream):
            read_head(stream)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nfirst")
            stream.read()

        with self.proxy(self.scripted(script)).connect() as client, client.makefile("rb") as stream:
            client.sendall(b"GET / HTTP/1.1\r\nHost: h\r\n\r\n")
            read_head(stream)
            self.assertEqual(stream.read(5), b"first")

    def test_cancels_the_upstream_requests_of_clients_that_leave(self):
        begun, ended = [], []

        def script(_, stream):
            begun.append(read_head(stream))
            ended.append(stream.read())

        proxy = self.proxy(self.scripted(script), "--timeout", "1h")
        with contextlib.ExitStack() as clients:
            for _ in range(100):
                clients.enter_context(proxy.connect()).sendall(b"GET / HTTP/1.1\r\nHost: h\r\n\r\n")
            until(lambda: len(begun) == 100)
            self.assertEqual(ended, [])
        until(lambda: len(ended) == 100)

    def test_names_a_bad_flag(self):
        self.assert_refused(run("pinwheel-proxy", "--listen", "127.0.0.1:0"), 2, "--upstream")
        for url, words in ("ftp://a", "http://"), ("http://a:99999", "not a URL"), ("a/?b", "query"), ("me:x@a", "password"):
            self.assert_refused(run("pinwheel-proxy", "--upstream", url), 2, "--upstream", url, words)
        self.assert_refused(run("pinwheel-proxy", "--upstream", "a", "--timeout", "0"), 2, "--timeout")


class LargeBodies(ProxyTest):
    SIZE = 50_000_000 if SANITIZED else 1_000_000_000
    BLOCK = random.Random(1).randbytes(MIB + 1)

    def blocks(self, block=BLOCK):
        """SIZE bytes, which repeat `block`."""
        for start in range(0, self.SIZE, len(block)):
            yield block[: self.SIZE - start]

    def checksum_of_blocks(self, block=BLOCK):
        return functools.reduce(lambda checksum, piece: zlib.crc32(piece, checksum), self.blocks(block), 0)

    def checksum_of(self, stream):
        """Of SIZE bytes. It is slow at first, so that all the buffers on the way fill up."""
        time.sleep(0.3)
        checksum, left = 0, self.SIZE
        while left and (piece := stream.read(min(left, MIB))):
            checksum, left = zlib.crc32(piece, checksum), left - len(piece)
        return checksum

    def assert_small(self, *servers):
        for server in servers:
            process = Path(f"/proc/{server.process.pid}")
            peak = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
            print(f"{Path(server.process.args[0]).name}: {self.SIZE} bytes, at most {peak / MIB:.1f} MiB resident")
            if not SANITIZED:
                self.assertLess(peak, 32 * MIB)

    def upload(self, url, *flags):
        with subprocess.Popen([*CURL, *flags, "-T", "-", url], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as curl:
            curl.stdin.writelines(self.blocks())
            return int(curl.communicate(timeout=120)[0])

    def download(self, url):
        """Gives the checksum."""
        with subprocess.Popen([*CURL, url], stdout=subprocess.PIPE) as curl:
            checksum = self.checksum_of(curl.stdout)
            self.assertEqual(curl.stdout.read(1), b"")
        self.assertEqual(curl.returncode, 0)
        return checksum

    def test_go_up_and_come_down_unchanged_beside_a_slow_reader(self):
        def script(connection, stream):
            while head := read_head(stream):
                if head.startswith(b"PUT"):
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n%010d" % self.checksum_of(stream))
                else:
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % self.SIZE)
                    for block in self.blocks():
                        connection.sendall(block)

        expected = self.checksum_of_blocks()
        proxy = self.proxy(self.scripted(script))
        with_length = ["-H", f"Content-Length: {self.SIZE}", "-H", "Transfer-Encoding:"]
        self.assertEqual(self.upload(f"http://{proxy.address}/a", *with_length), expected)
        self.assertEqual(self.download(proxy.address), expected)
        self.assert_small(proxy)

    def test_pinwheel_http_counts_and_makes_them(self):
        server = self.start("pinwheel-http")
        proxy = self.proxy(server.address)
        self.assertEqual(self.upload(f"http://{proxy.address}/count"), self.SIZE)
        url = f"http://{proxy.address}/bytes?n={self.SIZE}"
        alphabets = string.ascii_lowercase.encode() * 40_000
        self.assertEqual(self.download(url), self.checksum_of_blocks(alphabets))
        self.assertIn(f"Content-Length: {self.SIZE}\r\n", tool(*CURL, "--head", url))
        self.assertEqual(fetch(proxy.address, "/bytes?n=28")[1], "abcdefghijklmnopqrstuvwxyzab")
        self.assertEqual([self.ask(proxy, path="/bytes?n=" + n).status for n in ("0", "-1", "x", "")], [200, 400, 400, 400])
        self.assert_small(proxy, server)


if __name__ == "__main__":
    unittest.main()
