"""Checks every interleaving of the models with Spin."""

import os
import shutil
import subprocess
import tempfile
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))


def verdict(*defines):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE, folder, dirs_exist_ok=True)
        for command in ["spin", *defines, "-a", "mailbox.pml"], ["cc", "-w", "-DSAFETY", "-o", "pan", "pan.c"]:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return subprocess.run(["./pan", "-m100000"], cwd=folder, capture_output=True, text=True).stdout


class Mailbox(unittest.TestCase):
    def test_no_wake_up_is_lost_and_every_stop_ends(self):
        for defines in [], ["-DSTOP"]:
            report = verdict(*defines)
            self.assertIn("errors: 0", report)
            self.assertNotRegex(report, "too small|not completed")

    def test_each_fence_is_needed(self):
        for defines in [], ["-DSTOP"]:
            for fence in 1, 2, 3:
                self.assertIn("assertion violated", verdict(f"-DWITHOUT={fence}", *defines), (fence, defines))


if __name__ == "__main__":
    unittest.main()
