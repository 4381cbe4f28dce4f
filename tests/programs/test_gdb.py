import os
import platform
import unittest

from support import BIN, tool

SCRIPT = os.path.join(os.path.dirname(__file__), "../../core/gdb/pinwheel.py")


def debug(*commands):
    flags = [word for command in (f"source {SCRIPT}", *commands) for word in ("-ex", command)]
    return tool("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", *flags, os.path.join(BIN, "parked"))


@unittest.skipIf(platform.machine() != "x86_64", "backtraces are for x86-64")
class Gdb(unittest.TestCase):
    def test_stops_at_a_simulated_deadlock_before_it_is_unwound(self):
        output = debug("set environment PINWHEEL_SEED=3", "break pinwheelSimulationFailed", "run simulated", "pinwheel fibers")
        self.assertRegex(output, r"(?s)\(sim:pinwheel-1\):.* 2  'stuck': waiting for Event.*, in group 'simulated'\n")

    def test_lists_fibers_and_prints_a_parked_ones_backtrace(self):
        output = debug("run", "pinwheel fibers", "pinwheel backtrace 2", "echo afterwards:\\n", "bt")
        self.assertRegex(output, r"\(pinwheel-1\):\n +1  .*: running\n +2  'sleeper': waiting for Event.*\n +3  'main.*: runnable\n")
        self.assertRegex(output, r" +4  'compactor': runnable, in group 'compaction'\n")
        parked, _, afterwards = output.partition("afterwards:")
        self.assertRegex(parked, r"(?s)waitDeepDown \(.*parked.cpp:\d+.*fiberMain")
        self.assertRegex(afterwards, "raise")


if __name__ == "__main__":
    unittest.main()
