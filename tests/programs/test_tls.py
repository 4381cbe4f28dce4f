"""The examples' TLS flags, and their reload on SIGHUP."""

import contextlib
import http.client
import os
import shutil
import signal
import ssl
import subprocess
import tempfile
import unittest

from support import ProgramTest, Server, run, tool

HAS_TLS = os.environ.get("PINWHEEL_TLS") != "0"
RELOADED = "SIGHUP: reloaded the TLS files"


class Flags(ProgramTest):
    def test_flags_that_do_not_go_together(self):
        for arguments, words in [
            (["--tls-key", "k"], "--tls-cert and --tls-key go together"),
            (["--tls-sni", "a:b"], "--tls-sni needs --tls-cert"),
            (["--tls-client-ca", "ca"], "--tls-client-ca needs --tls-cert"),
            (["--tls-client-optional"], "--tls-client-optional needs --tls-client-ca"),
            (["--tls-client-ca", ""], "--tls-client-ca: the file's name is empty"),
            (["--tls-sni", "a:b,c:"], '--tls-sni: "c:" is not CERT:KEY'),
        ]:
            with self.subTest(arguments):
                self.assert_refused(run("pinwheel-http", *arguments), 2, words)

    def test_sighup_ends_a_server_without_tls(self):
        # The tests themselves may run under nohup.
        server = Server("pinwheel-http", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
        self.assertEqual(server.stop(signal.SIGHUP), -signal.SIGHUP)

    @unittest.skipIf(HAS_TLS, "built with TLS")
    def test_a_build_without_tls_says_so(self):
        self.assert_refused(run("pinwheel-http", "--tls-cert", "c", "--tls-key", "k"), 2, "needs a build with")


@unittest.skipUnless(HAS_TLS, "built without TLS")
class Https(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = folder.name
        cls.issue("ca")
        cls.issue("stranger")
        cls.issue("alice", "DNS:alice.test")
        cls.issue("first", "IP:127.0.0.1")
        cls.issue("second", "IP:127.0.0.1")
        cls.issue("shop", "DNS:*.shop.test")
        cls.issue("blog", "DNS:blog.test")

    @classmethod
    def issue(cls, name, alternative_name=None):
        """With an alternative name, the certificate is from "ca". Without, it is an authority."""
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        command += f" -out {name}.pem -keyout {name}.key"
        if alternative_name:
            command += f" -CA ca.pem -CAkey ca.key -addext subjectAltName={alternative_name}"
        tool(*command.split(), cwd=cls.folder)

    def path(self, name):
        return os.path.join(self.folder, name)

    def install(self, name):
        """Makes that certificate the one in the server's files."""
        for ending in ".pem", ".key":
            shutil.copy(self.path(name + ending), self.path("served" + ending))

    def serve(self, *arguments, program="pinwheel-http"):
        self.install("first")
        files = ["--tls-cert", "served.pem", "--tls-key", "served.key"]
        server = self.start(program, *files, *arguments, cwd=self.folder, stderr=subprocess.PIPE)
        self.addCleanup(server.process.stderr.close)
        return server

    def reload(self, server):
        """Gives the line that the server logs."""
        server.process.send_signal(signal.SIGHUP)
        return server.process.stderr.readline()

    def curl_is_served(self, server, host="127.0.0.1", client=None):
        command = ["curl", "-sS", "--noproxy", "*", "--cacert", "ca.pem", "--connect-to", f"::{server.address}"]
        if client:
            command += ["--cert", f"{client}.pem", "--key", f"{client}.key"]
        command += ["-H", "Connection: close", *[f"https://{host}/"] * 2]  # the second resumes the first's session
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)
        return result.stdout == "Hello, World!" * 2

    def connect(self, server):
        trust = ssl.create_default_context(cafile=self.path("ca.pem"))
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        client = http.client.HTTPSConnection(server.address, timeout=60, context=trust)
        self.addCleanup(client.close)
        client.connect()
        return client

    def presented(self, server):
        """The common name of the certificate that a new connection gets."""
        with contextlib.closing(self.connect(server)) as client:
            return client.sock.getpeercert()["subject"][0][0][1]

    def test_certificates_by_name(self):
        with open(self.path("blog.both"), "w") as both:
            both.write(tool("cat", "blog.key", "blog.pem", cwd=self.folder))
        server = self.serve("--tls-sni", "shop.pem:shop.key,blog.both")
        for host in "127.0.0.1", "www.shop.test", "BLOG.test":
            self.assertTrue(self.curl_is_served(server, host), host)
        self.assertFalse(self.curl_is_served(server, "unknown.test"))

    def test_required_client_certificates(self):
        server = self.serve("--tls-sni", "blog.pem:blog.key", "--tls-client-ca", "ca.pem")
        for host in "127.0.0.1", "blog.test":
            self.assertTrue(self.curl_is_served(server, host, "alice"))
            self.assertFalse(self.curl_is_served(server, host, "stranger"))
            self.assertFalse(self.curl_is_served(server, host))

    def test_optional_client_certificates(self):
        server = self.serve("--tls-client-ca", "ca.pem", "--tls-client-optional")
        self.assertTrue(self.curl_is_served(server))
        self.assertTrue(self.curl_is_served(server, client="alice"))
        self.assertFalse(self.curl_is_served(server, client="stranger"))

    def test_unusable_files(self):
        files = ["--tls-cert", "first.pem", "--tls-key", "first.key"]
        for arguments, words in [
            (["--tls-client-ca", "absent.pem"], "absent.pem: No such file"),
            (["--tls-sni", "blog.pem:shop.key"], "mismatch for the first certificate in blog.pem"),
        ]:
            self.assert_refused(run("pinwheel-http", *files, *arguments, cwd=self.folder), 1, words)

    def test_sighup_at_once_after_the_announcement(self):
        self.assertIn(RELOADED, self.reload(self.serve()))

    def test_sighup_with_changed_and_with_broken_files(self):
        server = self.serve()
        early = self.connect(server)
        self.install("second")
        self.assertEqual(self.presented(server), "first")
        self.assertIn(RELOADED, self.reload(server))
        self.assertEqual(self.presented(server), "second")

        shutil.copy(self.path("first.pem"), self.path("served.pem"))
        self.assertRegex(self.reload(server), "the old TLS files stay in use: .*served.key: it is a mismatch")
        self.assertEqual(self.presented(server), "second")

        self.install("first")
        self.assertIn(RELOADED, self.reload(server))
        self.assertEqual(self.presented(server), "first")
        early.request("GET", "/")
        self.assertEqual(early.getresponse().read(), b"Hello, World!")

    def test_sighup_reloads_the_proxy_too(self):
        proxy = self.serve("--upstream", self.start("pinwheel-http").address, program="pinwheel-proxy")
        self.install("second")
        self.assertIn(RELOADED, self.reload(proxy))
        self.assertEqual(self.presented(proxy), "second")
        self.assertTrue(self.curl_is_served(proxy))

    def test_sighup_with_another_authority(self):
        shutil.copy(self.path("ca.pem"), self.path("clients.pem"))
        server = self.serve("--tls-client-ca", "clients.pem")
        shutil.copy(self.path("stranger.pem"), self.path("clients.pem"))
        self.assertIn(RELOADED, self.reload(server))
        self.assertFalse(self.curl_is_served(server, client="alice"))
        self.assertTrue(self.curl_is_served(server, client="stranger"))

    def check_reloads_under_wrk(self, *options):
        server = self.serve()
        command = ["wrk", "-t1", "-c8", "-d1s", "--timeout", "60s", *options, f"https://{server.address}/"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            while wrk.poll() is None:
                for name in "second", "first":
                    self.install(name)
                    self.assertIn(RELOADED, self.reload(server))
                    self.assertEqual(self.presented(server), name)
            report = wrk.stdout.read()
        self.assertRegex(report, r" [1-9]\d* requests in")
        self.assertNotRegex(report, "Socket errors|Non-2xx")

    def test_reloads_under_wrk_with_keep_alive(self):
        self.check_reloads_under_wrk()

    def test_reloads_under_wrk_with_a_connection_for_each_request(self):
        self.check_reloads_under_wrk("-H", "Connection: close")


if __name__ == "__main__":
    unittest.main()
