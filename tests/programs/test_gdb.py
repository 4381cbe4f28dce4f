import os
import platform
import unittest

from support import BIN, tool

SCRIPT = os.path.join(os.path.dirname(__file__), "../../core/gdb/pinwheel.py")


@unittest.skipIf(platform.machine() != "x86_64", "backtraces are for x86-64")
class Gdb(unittest.TestCase):
    def test_lists_fibers_and_prints_a_parked_ones_backtrace(self):
        commands = [f"source {SCRIPT}", "run", "pinwheel fibers", "pinwheel backtrace 2", "echo afterwards:\\n", "bt"]
        flags = [word for command in commands for word in ("-ex", command)]
        output = tool("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", *flags, os.path.join(BIN, "parked"))
        self.assertRegex(output, r"\(pinwheel-1\):\n +1  .*: running\n +2  'sleeper': waiting for Event.*\n +3  'main.*: runnable\n")
        self.assertRegex(output, r" +4  'compactor': runnable, in group 'compaction'\n")
        parked, _, afterwards = output.partition("afterwards:")
        self.assertRegex(parked, r"(?s)waitDeepDown \(.*parked.cpp:\d+.*fiberMain")
        self.assertRegex(afterwards, "raise")


if __name__ == "__main__":
    unittest.main()
