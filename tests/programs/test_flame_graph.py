"""The manual's recipe for a flame graph. It is skipped if its tools are missing, or the kernel refuses perf."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import SKIPPED, ProgramTest, tool

MANUAL = Path(__file__).resolve().parents[2] / "docs/traces.md"
(RECIPE,) = re.findall(r"(?s)```sh\n(perf record.*?)```", MANUAL.read_text())


class FlameGraph(ProgramTest):
    def test_stacks_run_from_a_fibers_start_to_its_handler(self):
        server = self.start("pinwheel-http", shards=1)
        command = ["wrk", "-t1", "-c1", "-d100s", f"http://{server.address}/burn?us=5000"]
        with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, stdout=subprocess.DEVNULL) as load:
            try:
                # HOME is where perf keeps copies of the programs.
                tool("bash", "-ec", RECIPE, cwd=folder, env=os.environ | {"PID": str(server.process.pid), "HOME": folder})
            finally:
                load.terminate()
            self.assertRegex(Path(folder, "stacks.txt").read_text(), r"(?m)^pinwheel-0;.*fiberMain;.*HttpConnection::run;.*::burn\b")
            self.assertIn("fiberMain", Path(folder, "flame.svg").read_text())


def why_skipped():
    if os.environ.get("PINWHEEL_SANITIZE"):
        return "A sanitizer's frames are larger than what the recipe copies of a stack."
    if not shutil.which("perf") or not os.path.exists(re.search(r"\S*flamegraph\.pl", RECIPE)[0]):
        return "No perf, or no flamegraph.pl: run `cmake/install-dependencies profile`."
    if subprocess.run(["perf", "stat", "--event", "cpu-clock", "true"], capture_output=True).returncode != 0:
        return "The kernel refuses perf."
    return None


if __name__ == "__main__":
    if reason := why_skipped():
        print(reason)
        sys.exit(SKIPPED)
    unittest.main()
