"""A real browser speaks WebSocket and HTTP/2 with pinwheel-http."""

import os
import tempfile
import unittest
from pathlib import Path

from browser import BROWSER, Browser, Tab, exit_if_no_browser
from support import ProgramTest, certificate_flags

ECHO = """async url => {
    const socket = new WebSocket(url);
    socket.binaryType = 'arraybuffer';
    const next = type => new Promise(resolve => socket.addEventListener(type, resolve, {once: true}));
    await next('open');
    socket.send('h\\u00e9llo');
    const text = (await next('message')).data;
    socket.send(new Uint8Array(3000000).fill(7)); // which the browser sends in fragments
    const bytes = new Uint8Array((await next('message')).data);
    socket.close(4000, 'done');
    const closed = await next('close');
    return [text, bytes.length, bytes.every(byte => byte === 7), closed.code, closed.wasClean];
}"""

MANY_REQUESTS = """async () => {
    const sizes = await Promise.all([...Array(150).keys()].map(async n => (await (await fetch(`/bytes?n=${n * 500}`)).text()).length));
    const reader = (await fetch('/bytes?n=100000000000')).body.getReader();
    await reader.read();
    await reader.cancel();
    const count = await (await fetch('/count', {method: 'PUT', body: new Uint8Array(2000000)})).text();
    const protocol = performance.getEntriesByType('navigation')[0].nextHopProtocol;
    return [protocol, sizes.every((size, n) => size === n * 500), count];
}"""


class Protocols(ProgramTest):
    def open(self, scheme, *flags):
        """Gives the server's address, and a tab with a page of the server's."""
        folder = self.enterContext(tempfile.TemporaryDirectory())
        Path(folder, "index.html").write_text("<title>A page</title>")
        if scheme == "https":
            flags += tuple(certificate_flags(folder)[0])
        server = self.start("pinwheel-http", "--files", folder, *flags)
        browser = Browser(BROWSER)
        self.addCleanup(browser.close)
        browser.call("Security.setIgnoreCertificateErrors", ignore=True)  # the test has made this one
        return server.address, Tab(browser, f"{scheme}://{server.address}/files/")

    def test_web_socket(self):
        address, tab = self.open("http")
        self.assertEqual(tab.run(ECHO, f"ws://{address}/ws"), ["héllo", 3_000_000, True, 4000, True])

    @unittest.skipIf(os.environ.get("PINWHEEL_TLS") == "0", "built without TLS")
    def test_http2_with_a_web_socket_beside_it(self):
        address, tab = self.open("https", "--http2")
        self.assertEqual(tab.run(MANY_REQUESTS), ["h2", True, "2000000"])
        self.assertEqual(tab.run(ECHO, f"wss://{address}/ws"), ["héllo", 3_000_000, True, 4000, True])


if __name__ == "__main__":
    exit_if_no_browser()
    unittest.main()
