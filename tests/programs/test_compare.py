"""bench/compare --against, on made-up figures. Nothing here is built or timed."""

import contextlib
import io
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

HARNESS = Path(__file__).resolve().parents[2] / "bench/harness"
sys.path.insert(0, str(HARNESS))

import bounds
import builds
import main
import measure
import rows
import servers
from verdict import LEAST_NOISE, Verdict, exceptions_allowed, is_decided, judge


def judged(ratios, **options):
    return judge(ratios, len(ratios), **options)


def around(centre, width, rounds=15):
    """Ratios spread evenly from centre - width to centre + width."""
    return [centre + width * (2 * turn / (rounds - 1) - 1) for turn in range(rounds)]


class VerdictTest(unittest.TestCase):
    def test_a_steady_loss_on_a_quiet_row_is_worse(self):
        self.assertEqual(judged(around(1.10, 0.02)).verdict, Verdict.WORSE)

    def test_the_same_loss_on_a_noisy_row_is_within_its_noise(self):
        judgement = judged(around(1.10, 0.35))
        self.assertEqual(judgement.verdict, Verdict.SAME)
        self.assertAlmostEqual(judgement.noise, 1.10 / 0.80 - 1)

    def test_a_large_loss_shows_on_a_noisy_row(self):
        self.assertEqual(judged(around(2, 0.7)).verdict, Verdict.WORSE)

    def test_a_wild_round_neither_hides_a_loss_nor_makes_one(self):
        self.assertEqual(judged([0.3, 4, *around(1.10, 0.02, 13)]).verdict, Verdict.WORSE)
        self.assertEqual(judged([4, 4, 4, *around(1, 0.02, 12)]).verdict, Verdict.SAME)

    def test_a_tiny_steady_loss_is_noise(self):
        judgement = judged([1.02] * 15)
        self.assertEqual((judgement.verdict, judgement.noise), (Verdict.SAME, LEAST_NOISE))

    def test_a_rate_is_worse_when_it_falls(self):
        self.assertEqual(judged(around(0.9, 0.02), higher_is_better=True).verdict, Verdict.WORSE)
        self.assertEqual(judged(around(1.1, 0.02), higher_is_better=True).verdict, Verdict.BETTER)
        self.assertEqual(judged(around(0.9, 0.02)).verdict, Verdict.BETTER)

    def test_more_rounds_allow_more_exceptions(self):
        self.assertEqual([exceptions_allowed(rounds) for rounds in (1, 10, 15, 30, 60)], [0, 0, 1, 6, 17])

    def test_of_all_ways_that_equal_builds_can_fall_one_in_2048_is_worse(self):
        verdicts = [judged(ratios).verdict for ratios in itertools.product((0.5, 2), repeat=15)]
        self.assertEqual(verdicts.count(Verdict.WORSE) * 2048, len(verdicts))

    def test_stopping_once_it_is_decided_changes_no_verdict(self):
        stopped = 0
        for ratios in itertools.product((0.5, 2), repeat=14):
            count = next((count for count in range(1, 14) if is_decided(ratios[:count], 14)), 14)
            self.assertEqual(judge(ratios[:count], 14).verdict, judged(ratios).verdict, ratios)
            stopped += count <= 7
        self.assertGreater(stopped, 0.8 * 2**14)

    def test_a_tenth_shows_through_three_percent_of_jitter(self):
        chance = random.Random(1)
        for _ in range(200):
            ratios = [1.1 * chance.lognormvariate(0, 0.03) for _ in range(15)]
            self.assertEqual(judged(ratios).verdict, Verdict.WORSE, ratios)


class RowsTest(unittest.TestCase):
    def test_each_of_our_cases_has_one_row_and_no_peer_has_any(self):
        every = rows.MICRO_ROWS + rows.server_rows(1) + rows.server_rows(2)
        cases = {case for row in every for case in (row.ours, row.peer)}
        own = rows.own_rows(every)
        self.assertCountEqual([row.ours for row in own], [case for case in cases if "pinwheel" in case.label])
        self.assertEqual(len({row.work for row in own}), len(own))


class CommandTest(unittest.TestCase):
    def compare(self, ours, theirs, *arguments, lacks="no case has this"):
        """Gives what is printed. `ours` may be a list, to go round; `theirs` is None if the commit lacks the case."""
        self.order, self.cases = [], {}
        ours = itertools.cycle(ours if isinstance(ours, list) else [ours])

        def measure(subject, seconds):
            self.order.append(subject.programs.name)
            self.cases[subject.programs.name] = getattr(subject.case, "name", None)
            figure = next(ours) if subject.programs.name == "new" else theirs
            return {"time": figure, "rate": figure}

        output = io.StringIO()
        with (
            mock.patch("main.resolve_commit", return_value="1234567" + "0" * 33),
            mock.patch("main.build_working_tree", return_value=Path("new")),
            mock.patch("main.build_commit", return_value=Path("old")),
            mock.patch("against.exists", lambda subject: theirs is not None and lacks not in str(subject.case)),
            mock.patch("measure.measure", measure),
            mock.patch("against.measure", measure),
            mock.patch("sys.argv", ["compare", "--against", "HEAD", "--shards", "1", *arguments]),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            main.main()
        return output.getvalue()

    def test_the_builds_take_turns_to_go_first(self):
        self.compare(100, 100, "--only", "spawn", "--rounds", "3")
        self.assertEqual(self.order, ["old", "new", "new", "old", "old", "new"])

    def test_a_row_has_both_figures_the_ratio_the_noise_and_the_verdict(self):
        row = self.compare(80, 100, "--only", "spawn").splitlines()[1]
        self.assertEqual(row.split()[3:], ["80", "ns", "100", "ns", "0.80", "(0.80-0.80)", "15", "3.0%", "better"])

    def test_a_row_ends_early_once_each_build_has_won_twice(self):
        (row,) = json.loads(self.compare([90, 110], 100, "--only", "spawn", "--json"))["rows"]
        self.assertEqual((row["rounds"], row["verdict"], len(self.order)), (6, "same", 12))

    def test_several_texts_choose_each_of_their_rows_once(self):
        texts = ["--only", "Channel ", "--only", "spawn", "--only", "join"]
        results = json.loads(self.compare(100, 100, *texts, "--json"))["rows"]
        self.assertEqual([row["work"] for row in results], ["spawn and join", "channel round trip"])

    def test_a_text_that_is_in_no_row_is_refused_before_any_run(self):
        with self.assertRaises(SystemExit) as refusal:
            self.compare(100, 100, "--only", "spawn", "--only", "nginx")
        self.assertEqual((refusal.exception.code, self.order), (2, []))

    def test_a_worse_row_fails_the_run_by_name(self):
        with self.assertRaisesRegex(RuntimeError, "1234567.*spawn and join"):
            self.compare(110, 100, "--only", "spawn")
        with self.assertRaisesRegex(RuntimeError, "HTTP rate"):
            self.compare(90, 100, "--only", "HTTP rate")

    def test_a_row_that_the_commit_lacks_is_new(self):
        self.assertEqual(self.compare(80, None, "--only", "spawn").split()[-4:], ["80", "ns", "6", "new"])
        self.assertNotIn("old", self.order)

    def test_a_row_with_a_stand_in_is_measured_beside_that_if_the_commit_lacks_it(self):
        (row,) = json.loads(self.compare(80, 100, "--only", "idle groups: yield", "--json", lacks="IdleGroups"))["rows"]
        self.assertEqual((row["peer"]["time"], row["verdict"]), (100, "better"))
        self.assertEqual(self.cases, {"new": "yieldBesideIdleGroups/pinwheel/2", "old": "yield/pinwheel/2"})

    def test_json_has_the_commit_as_the_peer(self):
        (row,) = json.loads(self.compare(101, 100, "--only", "spawn", "--json"))["rows"]
        self.assertEqual((row["ours"]["time"], row["peer"]["time"], row["ratio"]["median"]), (101, 100, 1.01))
        self.assertEqual((row["noise"], row["verdict"]), (0.03, "same"))
        self.assertEqual(row["target"], {"atMost": 1.03, "atLeast": None, "met": True})

    def test_a_bad_commit_gets_one_line(self):
        for name in ("no-such-commit", "", "--all"):
            command = [sys.executable, "-B", HARNESS / "main.py", f"--against={name}"]
            result = subprocess.run(command, capture_output=True, text=True, timeout=60)
            self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (1, "", 1), result.stderr)
            self.assertIn(f"{name!r} is not a commit", result.stderr)


class ExistsTest(unittest.TestCase):
    def test_a_build_lacks_a_case_whose_route_its_server_does_not_have(self):
        def exists(path):
            case = rows.Served(servers.Server.HTTP, servers.Load("http", 1, 1, path), 1)
            return measure.exists(measure.Subject(case, Path(os.environ["PINWHEEL_BIN"]).resolve()))

        self.assertTrue(exists("/bytes?n=1"))
        self.assertFalse(exists("/of-a-later-release"))


class BoundTest(unittest.TestCase):
    def test_a_figure_is_held_against_both_ends_and_rows_share_their_runs(self):
        figures = [{"share": 0.20, "p99": 9e3}, {"share": 0.27, "p99": 11e3}, {"share": 0.28, "p99": 90e3}]
        case, check = rows.Micro("shares/pinwheel"), bounds.BoundCheck(Path("new"))
        with mock.patch("bounds.measure", side_effect=figures):
            share = check.compare(rows.Bound("share", case, "share", at_least=0.24, at_most=0.26), 3, 1)
            delay = check.compare(rows.Bound("delay", case, "p99", at_most=50e3), 3, 1)
        self.assertEqual(" ".join(check.lines(share).split()), "share 27.0% (20.0% to 28.0%) >= 24.0%, <= 26.0% MISSED")
        self.assertEqual(" ".join(check.lines(delay).split()), "delay 11 us (9 us to 90 us) <= 50 us met")


class BuildTest(unittest.TestCase):
    """In a repository whose build script only notes its arguments."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for name in ("cmake", "bench/suites", "working"):
            (self.root / name).mkdir(parents=True)
        (self.root / "bench/suites/one.cpp").touch()
        (self.root / "cmake/build").write_text(f'#!/bin/sh\necho "$@" >>"{self.root}/log"\n')
        (self.root / "cmake/build").chmod(0o755)
        git = ["git", "-C", self.root, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "First"]):
            subprocess.run([*git, *command], check=True, capture_output=True)
        paths = {"ROOT": self.root, "WORKING_BUILD": self.root / "working", "COMMIT_BUILDS": self.root / "commits"}
        patch = mock.patch.multiple(builds, **paths)
        patch.start()
        self.addCleanup(patch.stop)

    def build(self, flags):
        """Gives the arguments of every build so far."""
        cache = f"CMAKE_CXX_COMPILER:FILEPATH={sys.executable}\nCMAKE_CXX_FLAGS:STRING={flags}\n"
        (self.root / "working/CMakeCache.txt").write_text(cache)
        builds.build_commit(builds.resolve_commit(" HEAD "))
        return (self.root / "log").read_text().splitlines()

    def test_a_commit_is_built_as_the_working_tree_is_and_again_only_if_that_changes(self):
        (first,) = self.build("-DA=1")
        self.assertIn(f"-DCMAKE_CXX_COMPILER={sys.executable} -DCMAKE_CXX_FLAGS=-DA=1", first)
        self.assertEqual(self.build("-DA=1"), [first])
        self.assertEqual(len(self.build("-DA=2")), 2)


if __name__ == "__main__":
    unittest.main()
