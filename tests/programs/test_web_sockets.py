"""pinwheel-http's WebSocket routes with Python's `websockets`, straight and through pinwheel-proxy, and a full room."""

import asyncio
import contextlib
import os
import random
import signal
import socket
import ssl
import tempfile
import unittest

import websockets
from support import ProgramTest, certificate_flags, receive, resident_bytes, until

SANITIZED = bool(os.environ.get("PINWHEEL_SANITIZE"))
MIB = 1 << 20


class Echo(ProgramTest):
    async def converse(self, url, **options):
        async with websockets.connect(url + "/ws", max_size=None, **options) as peer:
            for message in "", "héllo", b"\xff\0", random.Random(1).randbytes(16 * MIB):
                await peer.send(message)
                self.assertTrue(await peer.recv() == message)
            await peer.send(["in ", "three ", "fragments"])
            self.assertEqual(await peer.recv(), "in three fragments")
            await (await peer.ping(b"there?"))
            await peer.close(4001, "done")
            self.assertEqual(peer.close_code, 4001)

        async with websockets.connect(url + "/ws", **options) as peer:
            with contextlib.suppress(websockets.ConnectionClosed):
                await peer.send(bytes(16 * MIB + 1))
            await peer.wait_closed()
            self.assertEqual(peer.close_code, 1009)

    def test_plain(self):
        asyncio.run(self.converse("ws://" + self.start("pinwheel-http").address))

    @unittest.skipIf(os.environ.get("PINWHEEL_TLS") == "0", "built without TLS")
    def test_through_the_proxy_with_tls_on_both_sides(self):
        flags, certificate = certificate_flags(self.enterContext(tempfile.TemporaryDirectory()))
        upstream = self.start("pinwheel-http", "--http2", *flags)
        proxy = self.start("pinwheel-proxy", "--upstream", "https://" + upstream.address, "--upstream-ca", certificate, *flags)
        asyncio.run(self.converse("wss://" + proxy.address, ssl=ssl.create_default_context(cafile=certificate)))

    def test_a_room_passes_messages_to_its_other_members_and_sigterm_closes_with_1001(self):
        server = self.start("pinwheel-http", shards=3)

        async def visit():
            first, second, elsewhere = [await websockets.connect(f"ws://{server.address}/ws/rooms/{name}") for name in "aab"]
            await first.send("text")
            await first.send(b"bytes")
            self.assertEqual([await second.recv(), await second.recv()], ["text", b"bytes"])
            await second.send("reply")
            self.assertEqual(await first.recv(), "reply")
            server.process.send_signal(signal.SIGTERM)
            for member in first, second, elsewhere:
                self.assertEqual([message async for message in member], [])
                self.assertEqual(member.close_code, 1001)

        asyncio.run(visit())
        self.assertEqual(server.process.wait(timeout=60), 0)


def join(server, room, receive_buffer=None):
    member = socket.socket()
    member.settimeout(60)
    if receive_buffer:
        member.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    member.connect(("127.0.0.1", server.port))
    upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + "A" * 22 + "=="
    member.sendall(f"GET /ws/rooms/{room} HTTP/1.1\r\nHost: h\r\n{upgrade}\r\n\r\n".encode())
    assert member.recv(1000).startswith(b"HTTP/1.1 101")
    return member


def frame_of(payload, masked=False):
    """The payload has from 126 to 65,535 bytes. A mask of zeros changes nothing."""
    return bytes([0x82, 126 + 128 * masked]) + len(payload).to_bytes(2, "big") + bytes(4 * masked) + payload


class FullRoom(ProgramTest):
    def test_a_burst_leaves_no_prompt_member_behind(self):
        for shards in 1, 3:
            with self.subTest(shards), contextlib.ExitStack() as stack:
                server = self.start("pinwheel-http", shards=shards)
                speaker, *members = [stack.enter_context(join(server, "hall")) for _ in range(11)]
                count = 2000 if SANITIZED else 10_000  # few enough for the kernel to hold, for each member
                speaker.sendall(b"\x82\x81\0\0\0\0x" * count)
                for member in members:
                    self.assertTrue(receive(member, 3 * count) == b"\x82\x01x" * count)

    def test_all_get_every_message_in_order_while_one_that_never_reads_is_dropped(self):
        server = self.start("pinwheel-http", shards=4)
        with contextlib.ExitStack() as stack:
            stuck = stack.enter_context(join(server, "hall", receive_buffer=4096))
            speaker = stack.enter_context(join(server, "hall"))
            # The kernel takes some megabytes for a member that never reads, so those are said before the others come.
            for _ in range(150):
                speaker.sendall(frame_of(bytes(60_000), masked=True))
            witness = stack.enter_context(join(server, "hall"))
            speaker.sendall(frame_of(b"!" * 126, masked=True))
            while not receive(witness, int.from_bytes(receive(witness, 4)[2:], "big")).startswith(b"!"):
                pass

            members = [witness, *(stack.enter_context(join(server, "hall")) for _ in range(250 if SANITIZED else 5000))]
            sizes = []
            for turn in range(10):
                payloads = [b"%200d" % (8 * turn + index) for index in range(8)]
                speaker.sendall(b"".join(frame_of(payload, masked=True) for payload in payloads))
                expected = b"".join(map(frame_of, payloads))
                for member in members:
                    self.assertEqual(receive(member, len(expected)), expected)
                sizes.append(resident_bytes(server))
            print(f"{len(members)} members; resident MiB after each turn:", *(f"{size / MIB:.1f}" for size in sizes))
            if not SANITIZED:
                self.assertLess(max(sizes), sizes[0] + MIB)

            # The server's close lies behind all that was never read, but it answers further input with a reset.
            def is_dropped():
                with contextlib.suppress(ConnectionError):
                    stuck.sendall(b"\x8a\x80\0\0\0\0")
                    return False
                return True

            until(is_dropped, "the member that never reads is dropped")


if __name__ == "__main__":
    unittest.main()
