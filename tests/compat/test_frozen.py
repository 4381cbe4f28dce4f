"""frozen.py, on a copy of itself beside one made-up release."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class Frozen(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.script = shutil.copy(Path(__file__).with_name("frozen.py"), folder.name)
        self.record = Path(folder.name, "frozen.txt")
        self.record.touch()
        self.file = Path(folder.name, "2.0/core/a.cpp")
        self.file.parent.mkdir(parents=True)
        self.file.write_text("one\ntwo\n")
        self.assertEqual(self.faults("--add"), "")

    def faults(self, *arguments):
        result = subprocess.run([sys.executable, self.script, *arguments], capture_output=True, text=True, timeout=60)
        self.assertEqual(result.returncode, 1 if result.stderr else 0)
        return result.stderr

    def test_an_addition_passes_once_it_is_recorded_and_must_then_stay(self):
        before = self.record.read_text()
        self.file.write_text("one\ntwo\nthree\n")
        self.file.with_name("b.cpp").write_text("new\n")
        self.assertRegex(self.faults(), "a.cpp has an addition.*\n.*b.cpp has an addition")
        self.assertEqual(self.faults("--add"), "")
        self.assertEqual(self.faults(), "")
        self.assertTrue(self.record.read_text().startswith(before))

        self.file.write_text("one\ntwo\n")
        self.assertIn("2.0/core/a.cpp was changed", self.faults())

    def test_a_change_fails_and_cannot_be_recorded(self):
        before = self.record.read_text()
        for text in ("one\n", "one\ntoo\n", "one\n#if 0\ntwo\n#endif\n"):
            self.file.write_text(text)
            self.assertIn("2.0/core/a.cpp was changed", self.faults())
            self.assertIn("2.0/core/a.cpp was changed", self.faults("--add"))
        self.assertEqual(self.record.read_text(), before)

    def test_removing_a_whole_release_fails(self):
        shutil.rmtree(self.file.parents[1])
        self.assertIn("2.0/core/a.cpp was changed or removed", self.faults())

    def test_a_spoilt_record_is_named_by_its_line(self):
        self.record.write_text(self.record.read_text() + "=======\n")
        self.assertIn("line 2 of frozen.txt", self.faults())


if __name__ == "__main__":
    unittest.main()
