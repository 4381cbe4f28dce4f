"""Drives Chromium as a reader would: by what is visible, with the mouse and the keyboard.

It speaks the DevTools protocol over a pair of pipes, so the browser listens on no port.
"""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support import SKIPPED, until

# Not `chromium`, which on Ubuntu is a snap that cannot read our files, or only a stub for one.
DEFAULT_BROWSER = "chromium-headless-shell"
NAMED_BROWSER = os.environ.get("PINWHEEL_BROWSER")
BROWSER = NAMED_BROWSER or DEFAULT_BROWSER
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update".split()
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowRight": 39, "ArrowDown": 40}


def exit_if_no_browser():
    """One that PINWHEEL_BROWSER names must be there; the default may be missing."""
    if not NAMED_BROWSER and not shutil.which(DEFAULT_BROWSER):
        print("No browser: run `cmake/install-dependencies browser`, or name a Chromium in PINWHEEL_BROWSER.")
        sys.exit(SKIPPED)


class Browser:
    def __init__(self, program):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags = ["--headless", *QUIET, *OFFLINE, *as_root, f"--user-data-dir={self.profile.name}"]
        its_input, commands = os.pipe()
        self.answers, its_output = os.pipe()
        # Chromium wants the pipes as descriptors 3 and 4. They wait above those, so that neither overwrites the other.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
        shell = ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "bash"]
        command = [*shell, program, *flags, "--remote-debugging-pipe"]
        self.log = Path(self.profile.name, "stderr")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, pass_fds=ends, stdin=subprocess.DEVNULL, stderr=log)
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.commands = open(commands, "wb")
        self.unread = b""
        self.last_id = 0
        self.errors = []  # what scripts have thrown

    def call(self, method, session=None, **parameters):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters}
        if session:
            command["sessionId"] = session
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.last_id:
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"]["exceptionDetails"])
        assert "error" not in message, (method, message)
        return message["result"]

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], 120)[0], "the browser does not answer"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, f"the browser has ended: {self.log.read_text()}"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def close(self):
        self.commands.close()  # which tells it to end
        try:
            self.process.wait(timeout=60)
        finally:
            self.process.kill()
            os.close(self.answers)
            self.profile.cleanup()


class Tab:
    """Elements are named by CSS selectors."""

    def __init__(self, browser, url, width=1280, height=900, scheme="light"):
        self.browser = browser
        self.target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = browser.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        self.call("Runtime.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setScrollbarsHidden", hidden=True)
        self.set_scheme(scheme)
        self.call("Page.navigate", url=url)
        has_loaded = "() => location.href !== 'about:blank' && document.readyState === 'complete'"
        until(lambda: self.run(has_loaded), "the page has loaded")

    def call(self, method, **parameters):
        return self.browser.call(method, self.session, **parameters)

    def close(self):
        self.browser.call("Target.closeTarget", targetId=self.target)

    def run(self, function, *arguments):
        """What a JavaScript function gives."""
        expression = f"({function})(...{json.dumps(arguments)})"
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def set_scheme(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def texts(self, selector):
        """The text of each visible element, with single spaces between its words."""
        script = """selector => [...document.querySelectorAll(selector)]
            .filter(element => element.checkVisibility())
            .map(element => element.innerText ?? element.textContent)"""
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def wait_for(self, words, selector="body"):
        try:
            until(lambda: words in self.text(selector) or self.browser.errors)
        except AssertionError:
            raise AssertionError(f"{words!r} never appeared in {self.text(selector)!r}") from None
        assert not self.browser.errors, self.browser.errors

    def styles(self, selector, name):
        script = """(selector, name) =>
            [...document.querySelectorAll(selector)].map(element => getComputedStyle(element)[name])"""
        return self.run(script, selector, name)

    def boxes(self, selector):
        """Where each visible element is in the window."""
        script = """selector => [...document.querySelectorAll(selector)]
            .filter(element => element.checkVisibility())
            .map(element => element.getBoundingClientRect().toJSON())"""
        return self.run(script, selector)

    def click(self, selector, words=""):
        """Clicks the middle of the first such element that has those words."""
        script = """(selector, words) => {
            const element = [...document.querySelectorAll(selector)].find(each => each.innerText.includes(words));
            element.scrollIntoView({block: "center"});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }"""
        x, y = self.run(script, selector, words)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        event = {"key": key, "code": key, "windowsVirtualKeyCode": KEY_CODES[key]}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def focused(self):
        """The text of what has the focus, or nothing."""
        script = "() => document.activeElement === document.body ? '' : document.activeElement.innerText"
        return " ".join(self.run(script).split())

    def tab_to(self, words, most_presses=20):
        for _ in range(most_presses):
            self.press("Tab")
            if words in self.focused():
                return
        raise AssertionError(f"the Tab key does not reach {words!r}")

    def screenshot(self):
        """The whole page, as a PNG."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        answer = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1})
        return base64.b64decode(answer["data"])
