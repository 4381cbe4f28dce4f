import glob
import json
import os
import subprocess
import unittest

from support import BIN, CPUS, ProgramTest, run

MACHINE = "pack:2 numa:1 core:16 pu:2"


def plan(*arguments, **options):
    return json.loads(run("pinwheel", "topology", "--json", *arguments, **options).stdout)["shards"]


class Topology(ProgramTest):
    def test_plans_an_imagined_machine_whatever_the_mask(self):
        shards = plan("--synthetic", MACHINE, prefix=["taskset", "-c", str(CPUS[-1])])
        self.assertEqual(len(shards), 64)
        self.assertEqual(shards[16], {"shard": 16, "cpu": 32, "core": 16, "node": 1})

    def test_draws_the_plan_and_gives_its_reason(self):
        drawing = run("pinwheel", "topology", "--synthetic", "core:2 pu:2", "--shards", "3").stdout
        self.assertRegex(drawing, r"core 1 +cpu 2: shard 1 +cpu 3: free\n")
        self.assertIn("3 shards: as asked", drawing)

    def test_says_which_back_end_files_get_and_why(self):
        files = json.loads(run("pinwheel", "topology", "--json").stdout)["files"]
        name = {"uring": "io_uring", "helpers": "helper threads"}[files["backend"]]
        self.assertIn("io_uring", files["reason"])
        self.assertIn(f"\nfiles: {name}, because {files['reason']}\n", run("pinwheel", "topology").stdout)
        self.assertNotIn("files", run("pinwheel", "topology", "--synthetic", MACHINE).stdout)

    def test_flags_win_over_the_environment(self):
        env = {**os.environ, "PINWHEEL_CPUS": " 5, 3-4 ", "PINWHEEL_SHARDS": "2"}
        self.assertEqual([each["cpu"] for each in plan("--synthetic", MACHINE, env=env)], [5, 3])
        self.assertEqual([each["cpu"] for each in plan("--synthetic", MACHINE, "--cpus", "8-9", env=env)], [8, 9])
        self.assert_refused(run("pinwheel", "topology", env={**env, "PINWHEEL_SHARDS": "x"}), 2, "PINWHEEL_SHARDS")

    def test_under_taskset_the_kernel_shows_one_shard_on_that_cpu(self):
        command = ["taskset", "-c", str(CPUS[-1]), os.path.join(BIN, "pinwheel-echo"), "--listen", "localhost:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            server.stdout.readline()
            shards = {}
            for task in glob.glob(f"/proc/{server.pid}/task/*"):
                with open(task + "/comm") as name:
                    shards[name.read().strip()] = os.sched_getaffinity(int(os.path.basename(task)))
            server.terminate()
        shards = {name: cpus for name, cpus in shards.items() if name[-1].isdigit()}
        self.assertEqual(shards, {"pinwheel-0": {CPUS[-1]}})

    def test_refuses_bad_values(self):
        for cpus in "3-1", "0,0", "abc", "", "8000":
            self.assert_refused(run("pinwheel", "topology", "--cpus", cpus), 2, f'"{cpus}"')
        self.assert_refused(run("pinwheel", "topology", "--shards", "0"), 2, '"0"', "from 1")
        for machine in "bogus:2", "pack:1000 core:1000 pu:1000", "":
            self.assert_refused(run("pinwheel", "topology", "--synthetic", machine), 2, f'"{machine}"')


if __name__ == "__main__":
    unittest.main()
