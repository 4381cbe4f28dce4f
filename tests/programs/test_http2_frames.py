"""HTTP/2 with clients that break the rules, made of python3-h2's frames. Each costs only its stream or its connection."""

import contextlib
import ctypes
import re
import signal
import unittest
from pathlib import Path

from h2.errors import ErrorCodes
from hpack import Decoder, Encoder
from hyperframe import frame as frames
from support import ProgramTest, Server, fetch, receive

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"


def raw_frame(kind, stream, payload=b"", flags=0):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def fields_of(path="/", method="GET"):
    return [(":method", method), (":scheme", "http"), (":authority", "h"), (":path", path)]


def nghttp2_version(server):
    """That of the library which the server has loaded, as 0xMMmmpp."""
    library = re.search(r"/\S*libnghttp2\.so\S*", Path(f"/proc/{server.process.pid}/maps").read_text())[0]
    describe = ctypes.CDLL(library).nghttp2_version
    describe.restype = ctypes.POINTER(ctypes.c_int)  # to a struct that begins with its age and the version
    return describe(0)[1]


class Client:
    def __init__(self, server, start=PREFACE + frames.SettingsFrame().serialize()):
        self.socket = server.connect()
        self.encoder, self.decoder = Encoder(), Decoder()
        self.socket.sendall(start)

    def close(self):
        self.socket.close()

    def head(self, stream, fields, ends=True):
        flags = ["END_HEADERS", *["END_STREAM"] * ends]
        return frames.HeadersFrame(stream, self.encoder.encode(fields, huffman=False), flags=flags).serialize()

    def send(self, *parts):
        self.socket.sendall(b"".join(parts))

    def frames(self):
        """Until the server closes."""
        while len(header := receive(self.socket, 9)) == 9:
            frame, length = frames.Frame.parse_frame_header(memoryview(header))
            frame.parse_body(memoryview(receive(self.socket, length)))
            if isinstance(frame, frames.HeadersFrame):
                frame.fields = dict(self.decoder.decode(frame.data))
            yield frame

    def outcome(self, stream):
        """The status of the stream's response, or how it or the connection has failed."""
        for frame in self.frames():
            if isinstance(frame, frames.GoAwayFrame):
                return "GOAWAY", frame.error_code
            if frame.stream_id == stream and isinstance(frame, frames.RstStreamFrame):
                return "RST_STREAM", frame.error_code
            if frame.stream_id == stream and isinstance(frame, frames.HeadersFrame):
                return frame.fields[":status"]
        return "closed"


class Frames(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.server = Server("pinwheel-http", "--http2")

    @classmethod
    def tearDownClass(cls):
        assert fetch(cls.server.address, "/")[1] == "Hello, World!"
        assert cls.server.stop() == 0

    def client(self, **options):
        return contextlib.closing(Client(self.server, **options))

    def check_first_stream_is_malformed(self, client):
        outcome = client.outcome(1)
        if nghttp2_version(self.server) >= 0x01_43_00 and outcome == ("GOAWAY", ErrorCodes.PROTOCOL_ERROR):
            return  # nghttp2 1.67 began to end the connection, as RFC 9113 allows
        self.assertEqual(outcome, ("RST_STREAM", ErrorCodes.PROTOCOL_ERROR))
        client.send(client.head(3, fields_of()))
        self.assertEqual(client.outcome(3), "200")

    def test_a_malformed_request_costs_its_stream(self):
        good = fields_of()
        cases = {
            "no path": good[:3],
            "two paths": [*good, good[3]],
            "an empty path": fields_of(""),
            "a blank in the path": fields_of("/a b"),
            "a late pseudo-header": [*good[:3], ("a", "b"), good[3]],
            "an unknown pseudo-header": [*good, (":status", "200")],
            "a capital letter": [*good, ("Name", "b")],
            "a line break": [*good, ("a", "b\r\nforged: 1")],
            "a zero byte": [*good, ("a", "b\0")],
            "a colon in a name": [*good, ("a:b", "c")],
            "connection": [*good, ("connection", "upgrade")],
            "transfer-encoding": [*good, ("transfer-encoding", "chunked")],
            "te": [*good, ("te", "gzip")],
            "a length with no body": [*good, ("content-length", "1")],
        }
        for name, fields in cases.items():
            with self.subTest(name), self.client() as client:
                client.send(client.head(1, fields))
                self.check_first_stream_is_malformed(client)

    def test_a_body_must_have_its_length(self):
        for body in b"a", b"abc":
            with self.client() as client:
                head = client.head(1, [*fields_of("/echo", "POST"), ("content-length", "2")], ends=False)
                client.send(head, frames.DataFrame(1, body, flags=["END_STREAM"]).serialize())
                self.check_first_stream_is_malformed(client)

    def test_what_is_well_formed_and_cannot_be_served_gets_a_status(self):
        other_scheme = [(":method", "GET"), (":scheme", "other"), (":authority", "h"), (":path", "http://other/")]
        with self.client() as client:
            client.send(client.head(1, other_scheme), client.head(3, [(":method", "CONNECT"), (":authority", "h:1")]))
            self.assertEqual((client.outcome(1), client.outcome(3)), ("400", "501"))

    def test_a_head_that_expands_is_refused(self):
        with self.client() as client:
            client.send(client.head(1, [*fields_of(), *[("a", "x" * 3000)] * 30]))
            self.assertEqual(client.outcome(1), "431")
            client.send(client.head(3, [*fields_of(), *[("a", "x" * 3000)] * 10_000]))
            self.assertEqual(client.outcome(3), ("RST_STREAM", ErrorCodes.ENHANCE_YOUR_CALM))
            client.send(client.head(5, fields_of()))
            self.assertEqual(client.outcome(5), "200")

    def test_a_bad_frame_gets_the_error_that_the_rfc_names(self):
        cases = {
            "data on stream 0": (raw_frame(0, 0, b"a"), ErrorCodes.PROTOCOL_ERROR),
            "an even stream": (raw_frame(1, 2, b"\x82", 5), ErrorCodes.PROTOCOL_ERROR),
            "a lone continuation": (raw_frame(9, 1, b"\x82", 4), ErrorCodes.PROTOCOL_ERROR),
            "a ping inside a head": (raw_frame(1, 1, b"\x82") + raw_frame(6, 0, bytes(8)), ErrorCodes.PROTOCOL_ERROR),
            "a push from the client": (raw_frame(5, 1, bytes(4), 4), ErrorCodes.PROTOCOL_ERROR),
            "a window update of nothing": (raw_frame(8, 0, bytes(4)), ErrorCodes.PROTOCOL_ERROR),
            "a window that overflows": (raw_frame(8, 0, b"\x7f\xff\xff\xff"), ErrorCodes.FLOW_CONTROL_ERROR),
            "a short ping": (raw_frame(6, 0, bytes(7)), ErrorCodes.FRAME_SIZE_ERROR),
            "ragged settings": (raw_frame(4, 0, bytes(5)), ErrorCodes.FRAME_SIZE_ERROR),
            "a frame that is too long": (raw_frame(1, 1, bytes(16385), 5), ErrorCodes.FRAME_SIZE_ERROR),
            "bad HPACK": (raw_frame(1, 1, b"\xff\x7f", 5), ErrorCodes.COMPRESSION_ERROR),
        }
        for name, (sent, code) in cases.items():
            with self.subTest(name), self.client() as client:
                client.send(sent)
                self.assertEqual(client.outcome(None), ("GOAWAY", code))
                self.assertEqual(client.outcome(None), "closed")
        with self.client(start=PREFACE.replace(b"SM", b"XX")) as client:
            self.assertEqual(client.outcome(None), ("GOAWAY", ErrorCodes.PROTOCOL_ERROR))
        with self.client() as client:
            client.send(raw_frame(0xEE, 0, b"of an unknown type"), client.head(1, fields_of()))
            self.assertEqual(client.outcome(1), "200")

    def test_streams_past_the_limit_are_refused(self):
        with self.client() as client:
            client.send(*(client.head(stream, fields_of("/count", "PUT"), ends=False) for stream in range(1, 203, 2)))
            self.assertEqual(client.outcome(201), ("RST_STREAM", ErrorCodes.REFUSED_STREAM))
            client.send(frames.DataFrame(1, b"", flags=["END_STREAM"]).serialize())
            self.assertEqual(client.outcome(1), "200")

    def test_each_flood_ends_its_connection(self):
        count = 20_000

        def upload(client):
            return client.head(1, fields_of("/count", "PUT"), ends=False)

        def each_stream(client, after):
            return b"".join(client.head(stream, fields_of("/burn?us=100000"), ends=False) + after(stream) for stream in range(1, count, 2))

        floods = {
            "pings": lambda client: raw_frame(6, 0, bytes(8)) * count,
            "settings": lambda client: raw_frame(4, 0) * count,
            "priorities": lambda client: raw_frame(2, 1, bytes(5)) * count,
            "window updates": lambda client: raw_frame(8, 0, b"\0\0\0\1") * count,
            "unknown frames": lambda client: raw_frame(0xEE, 0) * count,
            "continuations": lambda client: raw_frame(1, 1, b"\x82") + raw_frame(9, 1) * count,
            "empty data": lambda client: upload(client) + raw_frame(0, 1) * count,
            "resets": lambda client: each_stream(client, lambda stream: raw_frame(3, stream, b"\0\0\0\x08")),
            "provoked resets": lambda client: each_stream(client, lambda stream: raw_frame(8, stream, b"\x7f\xff\xff\xff")),
        }
        for name, flood in floods.items():
            with self.subTest(name), self.client() as client:
                with contextlib.suppress(ConnectionError):
                    client.send(flood(client))
                self.assertEqual(client.outcome(None)[0], "GOAWAY")

    def test_many_tiny_frames_of_a_body_are_no_flood(self):
        with self.client() as client:
            client.send(client.head(1, fields_of("/count", "PUT"), ends=False), raw_frame(0, 1, b"x") * 20_000, raw_frame(0, 1, flags=1))
            self.assertEqual(client.outcome(1), "200")

    def test_a_client_that_half_closes_gets_its_answer(self):
        with self.client() as client:
            client.send(client.head(1, fields_of("/bytes?n=30000")), client.head(3, fields_of("/bytes?n=1000000")))
            client.socket.shutdown(1)
            ended = [frame.stream_id for frame in client.frames() if "END_STREAM" in frame.flags]
        self.assertEqual(ended, [1])  # the other would have needed a larger window

    def test_sigterm_sends_goaway_and_finishes_the_stream(self):
        server = self.start("pinwheel-http", "--http2")
        with contextlib.closing(Client(server)) as client:
            client.send(client.head(1, fields_of("/count", "PUT"), ends=False), client.head(3, fields_of()))
            self.assertEqual(client.outcome(3), "200")
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(client.outcome(1), ("GOAWAY", ErrorCodes.NO_ERROR))
            client.send(client.head(5, fields_of()), frames.DataFrame(1, b"abc", flags=["END_STREAM"]).serialize())
            self.assertEqual([(frame.stream_id, frame.data) for frame in client.frames() if frame.type == 0], [(1, b"3")])
        self.assertEqual(server.process.wait(timeout=60), 0)


if __name__ == "__main__":
    unittest.main()
