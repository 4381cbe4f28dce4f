"""HTTP/2 with clients that keep the rules: curl, nghttp, h2load and gRPC."""

import os
import random
import sys
import tempfile
import unittest
from pathlib import Path

import grpc
from support import ProgramTest, certificate_flags, tool

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "manual"))
from pages import all_programs

CURL = ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*"]
DATA = random.Random(1).randbytes(2_000_000)


def letters(count):
    return ("abcdefghijklmnopqrstuvwxyz" * (count // 26 + 1))[:count]


class Http2(ProgramTest):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        self.file = Path(self.folder, "data.bin")
        self.file.write_bytes(DATA)

    def serve(self, *flags):
        return self.start("pinwheel-http", "--http2", "--files", self.folder, *flags).address

    def check_with_curl(self, url, *flags):
        def curl(*arguments):
            return tool(*CURL, *flags, "--write-out", " %{http_version} %{http_code}", *arguments)

        self.assertEqual(curl(url), "Hello, World! 2 200")
        self.assertIn("content-length: 13\r\n", curl("--head", url))
        self.assertEqual(curl("--upload-file", self.file, url + "/count"), "2000000 2 200")
        self.assertTrue(curl("--data-binary", f"@{self.file}", url + "/echo") == DATA.decode("latin-1") + " 2 200")
        self.assertTrue(curl(url + "/files/data.bin") == DATA.decode("latin-1") + " 2 200")
        self.assertEqual(curl("--range", "5-9", url + "/files/data.bin"), DATA[5:10].decode("latin-1") + " 2 206")
        self.assertTrue(curl(url + "/ws").endswith(" 2 426"))

    def test_curl_by_prior_knowledge(self):
        url = "http://" + self.serve()
        self.check_with_curl(url, "--http2-prior-knowledge")
        self.assertEqual(tool(*CURL, "--http2", "--write-out", " %{http_version}", url), "Hello, World! 1.1")

    @unittest.skipIf(os.environ.get("PINWHEEL_TLS") == "0", "built without TLS")
    def test_curl_and_h2load_by_alpn(self):
        flags, certificate = certificate_flags(self.folder)
        url = "https://" + self.serve(*flags)
        self.check_with_curl(url, "--cacert", certificate)
        version = ["--cacert", certificate, "--write-out", " %{http_version}"]
        self.assertEqual(tool(*CURL, *version, "--http1.1", url), "Hello, World! 1.1")
        self.assertEqual(tool(*CURL, *version, "--tls-max", "1.2", url), "Hello, World! 2")
        self.assertEqual(tool(*CURL, *version, "https://" + self.start("pinwheel-http", *flags).address), "Hello, World! 1.1")
        self.assertIn("status codes: 400 2xx", tool("h2load", "-n400", "-c4", "-m20", url + "/bytes?n=50000"))

    def test_nghttp_with_small_windows_padding_and_trailers(self):
        url = "http://" + self.serve()
        self.assertEqual(tool("nghttp", "--window-bits=1", url + "/bytes?n=300"), letters(300))
        self.assertTrue(tool("nghttp", "--window-bits=10", "--connection-window-bits=10", url + "/bytes?n=500000") == letters(500_000))
        upload = ["--data", self.file, "--padding=200", "--trailer", "sum: 1", "--expect-continue", "--continuation"]
        self.assertTrue(tool("nghttp", "--window-bits=12", *upload, url + "/echo") == DATA.decode("latin-1"))

    def test_h2load(self):
        url = "http://" + self.serve("--balance", "adaptive")
        self.assertIn("status codes: 10000 2xx", tool("h2load", "-n10000", "-c16", "-m32", url))
        report = tool("h2load", "-n300", "-c3", "-m200", "--window-bits=10", "--connection-window-bits=12", url + "/bytes?n=20000")
        self.assertIn("status codes: 300 2xx", report)
        self.assertIn("(6000000) data", report)
        self.assertIn("status codes: 20 2xx", tool("h2load", "-n20", "-c2", "-m10", "--data", self.file, url + "/echo"))

    def test_a_unary_grpc_call_to_the_manuals_server(self):
        (greeter,) = [program for program in all_programs() if "demo.Greeter" in program.code.text]
        server = self.start(f"manual-programs {greeter.name}")
        with grpc.insecure_channel(server.address, options=[("grpc.enable_http_proxy", 0)]) as channel:
            greet = channel.unary_unary("/demo.Greeter/Greet")
            self.assertEqual(greet(b"you", timeout=60), b"Hello, you")
            self.assertTrue(greet(DATA, timeout=60) == b"Hello, " + DATA)
            with self.assertRaises(grpc.RpcError) as raised:
                greet(b"you" * 1000, timeout=60, compression=grpc.Compression.Gzip)
            self.assertEqual(raised.exception.code(), grpc.StatusCode.UNIMPLEMENTED)


if __name__ == "__main__":
    unittest.main()
