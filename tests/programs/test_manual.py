"""Runs the whole programs of the README and the manual, holds them to what their pages show, and checks the links.

tests/manual/pages.py says how a page shows a program. A session with a server can have these commands:

    $ ./NAME ARGUMENTS &                        starts the program; it must come first
    $ curl ARGUMENTS                            with URLs on an address that the program has printed
    $ printf 'TEXT' | nc -N 127.0.0.1 PORT      likewise
    $ kill %1                                   sends SIGTERM; a session that does not end with it is given it

Under each command comes what a terminal would show: first the lines that the server prints, then the command's own
output. Free ports stand in for those on the page.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import threading
import unittest
import urllib.parse
from pathlib import Path

from support import BIN, receive

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "manual"))
from pages import FENCED, LOOPBACK_ADDRESS, ROOT, all_pages, all_programs, blocks_of, with_free_ports

# A slow or confined machine causes these, whatever the program does.
MACHINE_WARNING = re.compile(r"pinwheel: warning: (shard \d+ is stalled|carrying on without binding memory)")


class Process:
    """One of the manual's programs, with its two outputs merged. It is killed if it hangs."""

    def __init__(self, name, arguments=()):
        command = [os.path.join(BIN, "manual-programs"), name, *arguments]
        self.child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.lines = (line for line in self.child.stdout if not MACHINE_WARNING.match(line))
        self.killer = threading.Timer(120, self.child.kill)
        self.killer.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.killer.cancel()
        self.child.kill()
        self.child.wait()
        self.child.stdout.close()

    def read_lines(self, count):
        return "".join(next(self.lines, "") for _ in range(count))

    def finish(self):
        """The rest of the output, and the exit status."""
        return "".join(self.lines), self.child.wait()


def steps_of(session):
    """Each command, with the text under it."""
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    return steps if steps[-1][0] == "kill %1" else [*steps, ("kill %1", "")]


def arguments_of(start, program):
    """The arguments in a session's first command, with every address a free port on loopback."""
    words = shlex.split(with_free_ports(start))[1:-1]
    arguments = [re.sub(r"^:\d+$", "127.0.0.1:0", word) for word in words]
    if "runServer" in program.code.text and "--listen" not in arguments:
        arguments += ["--listen", "127.0.0.1:0"]  # its default port need not be in the program's text
    return arguments


def run_client(command, addresses):
    """Gives the command's output. `addresses` has the server's real address for each port on the page."""
    if typed := re.fullmatch(r"printf '(.*)' \| nc -N 127\.0\.0\.1 (\d+)", command):
        host, port = addresses[typed[2]].split(":")
        with socket.create_connection((host, port), timeout=60) as client:
            client.sendall(typed[1].encode().decode("unicode_escape").encode())
            client.shutdown(socket.SHUT_WR)
            return receive(client).decode()

    assert re.match(r"curl .*" + LOOPBACK_ADDRESS.pattern, command), f"a session cannot have this command: {command}"
    _, *arguments = shlex.split(LOOPBACK_ADDRESS.sub(lambda shown: addresses[shown[1]], command))
    hosts = {urllib.parse.urlsplit(argument).netloc for argument in arguments if "://" in argument}
    assert hosts <= set(addresses.values()), f"its URLs must be the server's: {command}"
    curl = ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*", *arguments]
    return subprocess.run(curl, stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout


class Programs(unittest.TestCase):
    maxDiff = None

    def test_each_does_what_its_page_shows(self):
        programs = all_programs()
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(f"{program.page.name}:{program.code.line}"):
                self.assertIsNotNone(program.shown, "a `text` or `console` block must follow a whole program")
                if program.shown.language == "console":
                    self.check_session(program)
                else:
                    self.check_output(program)

    def check_output(self, program):
        with Process(program.name) as process:
            self.assertEqual(process.finish(), (program.shown.text, 0))

    def check_session(self, program):
        (start, greeting), *requests, (_, farewell) = steps_of(program.shown.text)
        self.assertRegex(start, r"^\./.* &$")
        self.assertTrue(requests, "a session must send the server a request")

        with Process(program.name, arguments_of(start, program)) as server:
            printed = server.read_lines(greeting.count("\n"))
            self.assertEqual(with_free_ports(printed), with_free_ports(greeting))
            ports = zip(LOOPBACK_ADDRESS.findall(greeting), LOOPBACK_ADDRESS.findall(printed))
            addresses = {shown: f"127.0.0.1:{real}" for shown, real in ports}

            for command, shown in requests:
                answer = run_client(command, addresses)
                self.assertTrue(shown.endswith(answer), f"{command} gave {answer!r}")
                logged = server.read_lines(shown.removesuffix(answer).count("\n"))
                self.assertEqual(logged + answer, shown, command)

            server.child.terminate()
            self.assertEqual(server.finish(), (farewell, 0))


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """The relative ones, each as a path and an anchor."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    links = [urllib.parse.urlsplit(target) for target in targets]
    return [((page.parent / (link.path or page.name)).resolve(), link.fragment) for link in links if not link.scheme]


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Pages(unittest.TestCase):
    def test_relative_links_and_anchors_resolve(self):
        for page in all_pages():
            for path, anchor in links_of(page):
                with self.subTest(f"{page.name} to {path.name}#{anchor}"):
                    self.assertTrue(path.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(path))

    def test_the_readme_links_to_every_page(self):
        linked = {path for path, _ in links_of(ROOT / "README.md")}
        self.assertEqual(set(all_pages()) - linked - {ROOT / "README.md"}, set())

    def test_no_example_casts_a_result_away(self):
        for page in all_pages():
            for block in blocks_of(page):
                with self.subTest(f"{page.name}:{block.line}"):
                    self.assertNotIn("(void)", block.text)


if __name__ == "__main__":
    unittest.main()
