import contextlib
import http.client
import os
import random
import resource
import subprocess
import tempfile
import threading
import time
import unittest

from support import ProgramTest, certificate_flags, fetch, receive, run, tool, until

GET = b"GET / HTTP/1.1\r\nHost: h\r\n\r\n"


def curl(*arguments, **options):
    return tool("curl", "--silent", "--show-error", "--noproxy", "*", *arguments, **options)


class Http(ProgramTest):
    def check_with_curl(self, url, *flags):
        self.assertEqual(curl(*flags, url, url + "/burn?us=10"), "Hello, World!burnt 10 us\n")
        self.assertRegex(curl(*flags, "--head", url), r"Date: \w{3}, \d\d \w{3} 20\d\d \d\d:\d\d:\d\d GMT\r\n")
        self.assertEqual({curl(*flags, url + "/shard") for _ in range(4)} - {"0", "1"}, set())
        self.assertIn("0 to 100000", curl(*flags, url + "/burn?us=100001"))
        data = random.Random(1).randbytes(3_000_000)
        upload = [*flags, "--data-binary", "@-", "--expect100-timeout", "200", url + "/echo"]
        for header in "Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked":
            self.assertTrue(curl("-H", header, *upload, input=data) == data.decode("latin-1"), header)
            self.assertEqual(curl("-H", header, *upload, "-w", "%{http_code}", input=data * 3)[-3:], "413")

    def test_curl(self):
        self.check_with_curl("http://" + self.start("pinwheel-http").address)

    @unittest.skipIf(os.environ.get("PINWHEEL_TLS") == "0", "built without TLS")
    def test_curl_over_tls(self):
        with tempfile.TemporaryDirectory() as folder:
            flags, cert = certificate_flags(folder)
            key = flags[-1]
            url = "https://" + self.start("pinwheel-http", *flags).address
            self.check_with_curl(url, "--cacert", cert)
            self.assertEqual(curl("--cacert", cert, "--tls-max", "1.2", url), "Hello, World!")
            self.assert_refused(run("pinwheel-http", "--tls-cert", cert), 2, "--tls-key")
            self.assert_refused(run("pinwheel-http", "--tls-cert", key, "--tls-key", key), 1, key)

    def test_ab_with_keep_alive(self):
        url = f"http://{self.start('pinwheel-http').address}/"
        report = tool("ab", "-k", "-c", "1000", "-n", "20000", url)
        self.assertRegex(report, r"Failed requests: +0\n(.*\n)*Keep-Alive requests: +20000")
        self.assertNotIn("Non-2xx", report)

    def test_wrk_with_1000_connections(self):
        for policy in "fewest-connections", "REUSEPORT":
            url = "http://" + self.start("pinwheel-http", "--balance", policy, shards=4).address
            report = tool("wrk", "-t1", "-c1000", "-d1s", "--timeout", "60s", url)
            self.assertRegex(report, r" [1-9]\d* requests in")
            self.assertNotRegex(report, "Socket errors|Non-2xx")

    def test_sigterm_under_load_finishes_what_is_in_progress(self):
        server = self.start("pinwheel-http", "--drain", "5min")
        going = threading.Barrier(9)
        endings = []

        def load():
            client = http.client.HTTPConnection(server.address, timeout=60)
            for turn in range(100_000):
                try:
                    client.request("GET", "/burn?us=200")
                    response = client.getresponse()
                except ConnectionError:  # it was idle when the signal came
                    return endings.append("closed between requests")
                self.assertEqual(response.read(), b"burnt 200 us\n")
                if turn == 5:
                    going.wait()
                if response.will_close:
                    return endings.append("told to close")

        threads = [threading.Thread(target=load) for _ in range(8)]
        with server.connect() as slow:
            slow.sendall(b"POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\n\r\nab")
            for thread in threads:
                thread.start()
            going.wait()
            server.process.terminate()
            for thread in threads:
                thread.join()
            slow.sendall(b"cd")
            self.assertRegex(receive(slow), b"(?s)^HTTP/1.1 200.*Connection: close\r\n\r\nabcd$")
        self.assertEqual((server.process.wait(60), len(endings)), (0, 8))

    def test_it_holds_256_mib_of_bodies_on_a_shard(self):
        server = self.start("pinwheel-http", shards=1)
        size = 8 << 20
        head = b"POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n" % size

        def answer_to_one_more():
            with server.connect() as client:
                client.sendall(head + b"Expect: 100-continue\r\n\r\n")
                return receive(client, 12)

        with contextlib.ExitStack() as uploads:
            for _ in range(32):
                self.assertEqual(answer_to_one_more(), b"HTTP/1.1 100")
                uploads.enter_context(server.connect()).sendall(head + b"\r\n" + bytes(size - 1))
            until(lambda: answer_to_one_more() == b"HTTP/1.1 503")
            self.assertEqual(fetch(server.address, "/")[1], "Hello, World!")
        until(lambda: answer_to_one_more() == b"HTTP/1.1 100")

    def test_at_the_descriptor_limit_it_neither_spins_nor_stays_deaf(self):
        server = self.start("pinwheel-http", stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        clients = [server.connect() for _ in range(200)]
        self.assertIn("RLIMIT_NOFILE", server.process.stderr.readline())
        before = server.cpu_seconds()
        time.sleep(1)
        self.assertLess(server.cpu_seconds() - before, 0.25)
        for client in clients:
            with client:
                client.sendall(GET)
                self.assertIn(b"Hello, World!", client.recv(1000))


if __name__ == "__main__":
    unittest.main()
