"""`pinwheel-http --files` and nginx serve one folder, and must agree except where docs/static-files.md says otherwise."""

import os
import random
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from nginx import Nginx
from support import ProgramTest, receive, run

SERVER = """
server {{
    listen ADDRESS;
    sendfile on;
    absolute_redirect off;
    default_type application/octet-stream;
    types {{ "text/html; charset=utf-8" html; }}
    location /files/ {{ alias {folder}/; }}
}}
"""

SIZES = {"empty.bin": 0, "one.bin": 1, "small.bin": 1000, "large.bin": 1 << 20}
MODIFIED = 1_000_000_000
SAME = "Sun, 09 Sep 2001 01:46:40 GMT"
EARLIER = "Sun, 09 Sep 2001 01:46:39 GMT"
LATER = "Sun, 09 Sep 2001 01:46:41 GMT"
OBSOLETE_FORMS = ["Sunday, 09-Sep-01 01:46:40 GMT", "Sun Sep  9 01:46:40 2001"]

RANGES = [
    *("bytes=" + each for each in ["0-0", "0-", "1-", "0-499", "500-999", "999-", "1000-", "990-5000", "007-010"]),
    *("bytes=" + each for each in ["-1", "-500", "-1000", "-2000000", "-0", "4095-700000", "1048575-", "1048576-"]),
    # Several.
    *("bytes=" + each for each in ["0-0,-1", "0-9, 20-29 ,40-", "500-599,0-99", "0-99,50-149", "0-,0-", "0-9,2000000-"]),
    *("bytes=" + each for each in ["2000000-,3000000-", "5-2,0-1", "0-99999,200000-299999,-40000"]),
    "bytes=" + ",".join(f"{i}-{i}" for i in range(64)),
    # At the edge of 63 and 64 bits.
    *(form % (2**bits + step) for form in ["bytes=0-%d", "bytes=%d-", "bytes=-%d"] for bits in [63, 64] for step in [-1, 0]),
    # Malformed.
    *("bytes=" + each for each in ["", "-", "5", "5-2", "a-b", "1-2-3", "--1", "+1-2", "0x1-2", "1-2;", "1-2,x", ","]),
    *("bytes=" + each for each in [" 1-2", "1 - 2", "- 2", "1 1-20"]),
    *["BYTES=1-2", "bytes 1-2", "bytes", "bytes =1-2", "lines=1-2", "1-2", ""],
]

# TAG stands for the ETag that the server has given the file.
TAGS = ["TAG", "W/TAG", '"other"', "*", '"other", TAG', 'TAG,"other"', '"a,b", TAG', "junk", "junk, TAG", "TAGx", '"']
DATES = [SAME, EARLIER, LATER, *OBSOLETE_FORMS]
NO_DATES = ["junk", "Sun, 31 Sep 2001 01:46:40 GMT", "1000000000"]
PART = "Range: bytes=0-9"
CONDITIONS = [
    *([f"{name}: {tag}"] for name in ["If-Match", "If-None-Match"] for tag in TAGS),
    *([f"If-Modified-Since: {date}"] for date in DATES + NO_DATES),
    *([f"If-Unmodified-Since: {date}"] for date in DATES),
    *([f"If-Range: {value}", PART] for value in TAGS + DATES + NO_DATES),
    ["If-Range: TAG"],
    ['If-Range: "other"', "Range: bytes=junk"],
    ["If-Range: TAG", "Range: bytes=2000000-"],
    ["If-Match: TAG", PART],
    ['If-Match: "other"', "Range: bytes=2000000-"],
    ["If-None-Match: TAG", PART],
    ['If-None-Match: "other"', PART],
    ["If-None-Match: TAG", f"If-Modified-Since: {SAME}"],
    ['If-None-Match: "other"', f"If-Modified-Since: {SAME}"],
    ["If-None-Match: TAG", 'If-Match: "other"'],
    ["If-None-Match: TAG", f"If-Unmodified-Since: {EARLIER}"],
    ['If-Match: "other"', f"If-Unmodified-Since: {SAME}"],
]

# The method, the path, the headers, and Pinwheel's status. nginx 1.22 gives another; a later one need not.
DIFFERENCES = [
    ("GET", "small.bin", ["If-None-Match: TAG", f"If-Modified-Since: {EARLIER}"], 304),
    ("GET", "small.bin", ["If-Match: TAG", f"If-Unmodified-Since: {EARLIER}"], 200),
    ("GET", "small.bin", ["If-Unmodified-Since: junk"], 200),
    ("GET", "small.bin", [f"If-Modified-Since: {SAME}; length=1000"], 200),
    ("GET", "small.bin", ['If-None-Match: "other"', "If-None-Match: TAG"], 304),
    ("HEAD", "small.bin", [PART], 200),
    ("GET", "small.bin", ["Range: bytes=0-1,,3-4,"], 206),
    ("GET", "small.bin", ["Range: bytes=" + ",".join(f"{i}-{i}" for i in range(65))], 200),
    ("GET", "bare/", [], 404),
    ("GET", "bare/../small.bin", [], 404),
    ("GET", "site//index.html", [], 404),
    ("GET", "site%2Findex.html", [], 404),
    ("GET", ".hidden", [], 404),
    ("GET", "leaves", [], 404),
]


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    def essence(self):
        """What the two servers must agree on. Each has its own error pages and multipart boundaries."""
        if self.status >= 300 and self.status != 304:
            return self.status, self.headers.get("content-range"), self.headers.get("location")
        content_type, _, boundary = self.headers.get("content-type", "").partition("; boundary=")
        body = self.body.replace(boundary.encode(), b"BOUNDARY") if boundary else self.body
        described = [self.headers.get(name) for name in ["content-length", "content-range", "last-modified"]]
        return self.status, content_type, *described, len(body), hash(body)


def ask(server, method, path, headers=()):
    lines = [f"{method} /files/{path} HTTP/1.1", "Host: h", "Connection: close", *headers]
    request = "\r\n".join(lines) + "\r\n\r\n"
    if "TAG" in request:
        request = request.replace("TAG", ask(server, "HEAD", path).headers["etag"])
    with server.connect() as connection:
        connection.sendall(request.encode())
        head, _, body = receive(connection).partition(b"\r\n\r\n")
    status_line, *fields = head.decode().split("\r\n")
    named = {name.lower(): value for name, _, value in (field.partition(": ") for field in fields)}
    return Reply(int(status_line.split()[1]), named, body)


def fill(folder):
    (folder / "site").mkdir(parents=True)
    (folder / "bare").mkdir()
    (folder / "site/index.html").write_text("<h1>Hello</h1>")
    (folder / ".hidden").write_text("hidden")
    (folder / "../secret").write_text("secret")
    (folder / "leaves").symlink_to("../secret")
    (folder / "stays").symlink_to("small.bin")
    os.mkfifo(folder / "pipe")
    for name, size in SIZES.items():
        (folder / name).write_bytes(random.Random(size).randbytes(size))
        os.utime(folder / name, (MODIFIED, MODIFIED))


class BesideNginx(ProgramTest):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name, "www")
        fill(self.folder)
        self.ours = self.start("pinwheel-http", "--files", str(self.folder))
        self.nginx = Nginx(SERVER.format(folder=self.folder))
        self.addCleanup(self.nginx.stop)

    def compare(self, method, path, headers=()):
        """Gives the status."""
        ours = ask(self.ours, method, path, headers)
        with self.subTest(method=method, path=path, headers=headers):
            self.assertEqual(ours.essence(), ask(self.nginx, method, path, headers).essence())
        return ours.status

    def test_ranges(self):
        statuses = {self.compare("GET", name, [f"Range: {value}"]) for name in SIZES for value in RANGES}
        self.assertEqual(statuses, {200, 206, 416})

    def test_conditions(self):
        statuses = {self.compare("GET", "small.bin", headers) for headers in CONDITIONS}
        self.assertEqual(statuses, {200, 206, 304, 412, 416})
        for headers in CONDITIONS:
            if not any(header.startswith("Range") for header in headers):
                self.compare("HEAD", "small.bin", headers)

    def test_paths(self):
        for path in [*SIZES, "site/", "site", "site?a=b", "stays", "missing", "missing/", "small.bin/", "pipe", "a%00"]:
            self.compare("GET", path)
            self.compare("HEAD", path)
        self.assertEqual(ask(self.ours, "GET", "large.bin").body, (self.folder / "large.bin").read_bytes())

    def test_the_differences_that_the_manual_lists(self):
        for method, path, headers, status in DIFFERENCES:
            with self.subTest(method=method, path=path, headers=headers):
                self.assertEqual(ask(self.ours, method, path, headers).status, status)


class Flag(ProgramTest):
    def test_a_missing_folder_gives_one_line(self):
        result = run("pinwheel-http", "--listen", "127.0.0.1:0", "--no-pin", "--files", "/no/such/folder")
        self.assert_refused(result, 1, "/no/such/folder", "No such file or directory")


if __name__ == "__main__":
    unittest.main()
