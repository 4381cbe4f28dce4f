"""The page in a real browser. One that PINWHEEL_BROWSER names must be there; the default may be missing."""

import html
import os
import re
import shutil
import sys
import tempfile
import unittest

from support import ProgramTest, receive, run, tool

NAME = '</script>"\\'
# Not `chromium`, which on Ubuntu is a snap that cannot read our files, or only a stub for one.
DEFAULT_BROWSER = "chromium-headless-shell"
NAMED_BROWSER = os.environ.get("PINWHEEL_BROWSER")
BROWSER = NAMED_BROWSER or DEFAULT_BROWSER
SKIPPED = 77  # the status that ctest reports as a skip


def rendered(url):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags = ["--headless", *quiet.split(), *offline, *as_root, f"--user-data-dir={profile}"]
        page = tool(BROWSER, *flags, "--virtual-time-budget=2500", "--dump-dom", url)
    return page[: page.index("<template>")]


class Page(ProgramTest):
    def test_live_page_draws_each_shard_and_keeps_names_as_text(self):
        page = rendered(f"http://{self.start('awkward', '--admin', ':0').admin}/#fibers")
        self.assertIn("live, over the last minute", page)
        self.assertEqual(len(re.findall(r'<path class="busy" d="M', page)), 3)
        self.assertIn(f"<td>{html.escape(NAME, quote=False)}</td><td>waiting</td>", page)
        self.assertIn("&lt;img src=x&gt;", page)

    def test_live_page_shows_each_group_and_keeps_its_name_as_text(self):
        server = self.start("awkward", "--group", "--admin", ":0")
        with server.connect() as holder:
            receive(holder, 1)
            page = rendered(f"http://{server.admin}/")
        self.assertRegex(page, f"group {re.escape(html.escape(NAME, quote=False))}\\s.*% busy, p99 delay")

    def test_recorded_page_of_128_shards(self):
        with tempfile.TemporaryDirectory() as folder:
            flags = "--workload none --shards 128 --no-pin --duration 100ms --html".split()
            self.assertEqual(run("pinwheel", "idle", *flags, folder + "/run.html").returncode, 0)
            page = rendered(f"file://{folder}/run.html")
        self.assertIn("Workload none on 128 unpinned shards", page)
        self.assertEqual(len(re.findall(r'<path class="busy" d="M', page)), 129)


if __name__ == "__main__":
    if not NAMED_BROWSER and not shutil.which(DEFAULT_BROWSER):
        print("No browser: run `cmake/install-dependencies browser`, or name a Chromium in PINWHEEL_BROWSER.")
        sys.exit(SKIPPED)
    unittest.main()
