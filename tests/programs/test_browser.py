"""The page in a real browser."""

import json
import re
import tempfile
import time
import unittest
from pathlib import Path

from browser import BROWSER, Browser, Tab, exit_if_no_browser
from chart_reader import ChartReader
from mock_admin import MockAdmin, activities, fiber, figures, group, listing, report, route
from support import ProgramTest, Server, fetch, run, until

NAME = '</script>"\\'
LONG_NAME = "app::Indexer::run()::" + "{lambda(std::vector<std::string>)#1}::" * 12 + "last"
CLOCK = r"\d\d:\d\d:\d\d"


def setUpModule():
    global BROWSER_PROCESS, PAGE
    server = Server("awkward", "--admin", ":0")
    try:
        PAGE = fetch(server.admin, "/")[1]
    finally:
        server.stop()
    BROWSER_PROCESS = Browser(BROWSER)
    unittest.addModuleCleanup(BROWSER_PROCESS.close)


def one_hot_shard(count, hot):
    shards = [figures(0.2, activities=activities({"GET /": 0.2})) for _ in range(count)]
    shards[hot] = figures(0.97, activities=activities({"GET /burn": 0.9, "epoll": 0.07}))
    return report(shards)


def crowded_report(name):
    """All that the page can show, with `name` wherever there is a name."""
    lists = {
        "activities": activities({name: 0.5, **{f"job {index}": 0.0002 for index in range(1999)}}),
        "routes": [route(name, {"200": 950, "404": 7, "503": 2})],
        "groups": [group("main", 100, 0.8), group(name, 20, 0.1)],
    }
    return report([figures(0.9, runningActivity=name, **lists), figures(0.9)], **lists)


def step(offered, served, p99, busy, **others):
    work = activities({f"work at {offered}": busy})
    stats = report([figures(busy, activities=work)], activities=work)
    p50 = p99 and p99 / 2
    measured = {"offeredPerSecond": offered, "requestsPerSecond": served, "p50Seconds": p50, "p99Seconds": p99}
    return {**stats, **measured, **others}


def capacity_sweep(steps, capacity_step, may_do_more=False):
    capacity = 0 if capacity_step is None else steps[capacity_step]["requestsPerSecond"]
    found = {"capacityPerSecond": capacity, "capacityStep": capacity_step, "serverMayDoMore": may_do_more}
    steps = [{"errors": 0, "unsent": 0, "meetsLimit": each["result"] == "met", **each} for each in steps]
    return {**found, "p99LimitSeconds": 0.02, "verdict": "One hot shard limits it.", "steps": steps}


class PageTest(ProgramTest):
    def setUp(self):
        BROWSER_PROCESS.errors.clear()

    def tearDown(self):
        self.assertEqual(BROWSER_PROCESS.errors, [])

    def open(self, url, **options):
        tab = Tab(BROWSER_PROCESS, url, **options)
        self.addCleanup(tab.close)
        return tab

    def open_mock(self, stats, fibers=None, **options):
        """Gives the mock and the tab, once that shows the figures. With `fibers`, their list is open."""
        admin = MockAdmin(PAGE, stats, fibers)
        self.addCleanup(admin.close)
        tab = self.open(admin.url + ("#fibers" if fibers else ""), **options)
        tab.wait_for("Is there room?")
        return admin, tab

    def new_file(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name, "run.html")

    def open_idle(self, flags):
        """Gives the report of `pinwheel idle`, and the tab with its page."""
        path = self.new_file()
        result = run("pinwheel", "idle", "--no-pin", "--json", "--html", path, *flags.split())
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout), self.open(path.as_uri())

    def open_sweep(self, summary, **options):
        recording = json.dumps({"title": "A sweep", "summary": summary, "samples": []})
        path = self.new_file()
        path.write_text(PAGE.replace("const recording = null", f"const recording = {recording}"), encoding="utf-8")
        return self.open(path.as_uri(), **options)

    def wait_for_turns(self, admin, count):
        """The page draws an answer before it asks again, so this sees `count` - 1 redraws at least."""
        goal = admin.stats_requests + count
        until(lambda: admin.stats_requests >= goal, "the page asks again")

    def assert_fits(self, tab, width):
        self.assertLessEqual(tab.run("() => document.documentElement.scrollWidth"), width)
        for box in tab.boxes("td, dd, li, p, button, svg, svg text"):
            self.assertTrue(0 <= box["left"] and box["right"] <= width, box)


class Sweeps(PageTest):
    def test_idle_sweep_draws_latency_and_idle_ratio_against_load(self):
        summary, tab = self.open_idle("--sweep --workload messages --shards 1 --spin 50us --duration 30ms")
        latency = ChartReader(tab, "#latency-chart")
        idle = ChartReader(tab, "#idle-chart")
        for each in summary["steps"]:
            setting = "spin 50 µs" if each["spinSeconds"] else "no spin"
            load = each["offeredPerSecond"] or each["requestsPerSecond"]
            self.assertTrue(idle.has_point(f"idle, {setting}", load, each["total"]["idle"]), each)
            if each["p99Seconds"] > 0:  # on a crowded machine, a step this short may serve nothing
                self.assertTrue(latency.has_point(f"p99, {setting}", load, each["p99Seconds"]), each)
        self.assertEqual(len(tab.texts("#steps tbody tr")), len(summary["steps"]))
        self.assertRegex(tab.text("#sweep"), "Knee with spin 50 µs: .*Knee with no spin: .*The knee is the highest")

    def test_knee_is_the_last_load_that_is_served_and_quick(self):
        slows_down = [(100, 100, 1e-4), (500, 500, 3e-4), (900, 900, 5e-3), (None, 1000, 2e-4)]
        falls_behind = [(100, 100, 1e-4), (500, 400, 1e-4), (900, 400, 1e-4), (None, 400, 1e-4)]
        steps = [step(*each, 0.5, spinSeconds=5e-5) for each in slows_down]
        steps += [step(*each, 0.5, spinSeconds=0) for each in falls_behind]
        tab = self.open_sweep({"steps": steps})
        self.assertIn("spin 50 µs: 500 requests a second Knee with no spin: 100 requests a second", tab.text())
        for selector in ("#latency-chart", "#idle-chart"):
            chart = ChartReader(tab, selector)
            self.assertTrue(chart.has_line(x=500) and chart.has_line(x=100))
            self.assertLessEqual({"knee: 500", "knee: 100"}, set(chart.words))

    def test_sweep_of_a_server_shows_its_capacity_its_limit_and_each_step(self):
        steps = [step(400, 400, 0.002, 0.4, result="met"), step(950, 940, 0.01, 0.94, result="met")]
        steps += [step(1200, 990, 0.4, 1, result="slow"), step(1600, 0, None, 1, result="errors", errors=1600)]
        tab = self.open_sweep(capacity_sweep(steps, 1), width=390)
        self.assertIn("Capacity: 940 requests a second One hot shard limits it.", tab.text())
        chart = ChartReader(tab, "#latency-chart")
        self.assertTrue(chart.has_line(x=940) and chart.has_line(y=0.02) and chart.has_point("p99", 1200, 0.4))
        self.assertLessEqual({"knee: 940", "p99 limit: 20 ms"}, set(chart.words))
        self.assertRegex(tab.text("#steps"), "meets the limit.*knee.*too slow.*too many errors")
        self.assertIn("work at 950", tab.text("#shards"))
        tab.tab_to("1,200")
        tab.press("Enter")
        self.assertEqual(tab.focused(), "1,200")
        tab.click(".tile")
        self.assertIn("work at 1200 100.0%", tab.text("#activities"))
        self.assert_fits(tab, 390)

    def test_sweep_that_did_not_reach_the_servers_limit_has_no_knee(self):
        steps = [step(25, 25, 0.002, 0.03, result="met"), step(100, 100, 0.002, 1, result="met")]
        steps[1]["shards"][0]["load"] = 0.21
        tab = self.open_sweep(capacity_sweep(steps, 1, may_do_more=True))
        self.assertIn("Capacity: at least 100 requests a second", tab.text())
        self.assertNotIn("knee", tab.text("#steps") + "".join(ChartReader(tab, "#latency-chart").words))
        self.assertIn("79% room", tab.text("#room"))

    def test_knee_is_not_moved_by_a_stall_in_the_lightest_step(self):
        measured = [(100, 100, 4e-3), (500, 500, 1e-4), (900, 900, 5e-3)]
        tab = self.open_sweep({"steps": [step(*each, 0.5, spinSeconds=0) for each in measured]})
        self.assertIn("Knee: 500 requests a second", tab.text())

    def test_sweep_in_which_nothing_was_served(self):
        tab = self.open_sweep(capacity_sweep([step(100, 0, None, 0, result="errors", errors=100)], None))
        self.assertIn("No step met the limit", tab.text())
        self.assertNotRegex(tab.text(), "knee:|NaN|null|undefined")


class Shards(PageTest):
    def test_hot_shard_among_64_stands_out_and_a_click_shows_its_details(self):
        admin, tab = self.open_mock(report([figures(0.2)] * 64))
        self.assertIn("No shard is hot", tab.text())
        admin.stats = one_hot_shard(64, hot=37)
        tab.wait_for("Shard 37 is hot")
        self.assertIn("Not on shard 37, but 79% room in all", tab.text("#room"))
        colours = tab.styles(".tile", "backgroundColor")
        self.assertEqual([shard for shard, colour in enumerate(colours) if colour != colours[0]], [37])

        tab.click(".tile", "#37")
        self.assertRegex(tab.text("#details"), "What is shard 37 busy with.*GET /burn 90.0% epoll 7.0%")
        since = re.search(f"Hot since (at least )?{CLOCK}", tab.text("#details"))[0]
        self.assertLessEqual(tab.boxes("#details-title")[0]["bottom"], 900)

        admin.stats["shards"][37].update(figures(0.75))
        tab.wait_for("busy 75.0%", "#details")
        self.assertIn(since, tab.text("#details"))
        admin.stats["shards"][37].update(figures(0.5))
        tab.wait_for("No shard is hot")

    def test_shard_that_was_hot_before_the_page_opened(self):
        _, tab = self.open_mock(one_hot_shard(2, hot=1))
        self.assertRegex(tab.text("#shards"), f"activity is GET /burn, at 90%. Hot since at least {CLOCK}")

    def test_background_work_does_not_hide_the_room(self):
        groups = [group("main", 100, 0.3), group("compaction", 25, 0.7)]
        _, tab = self.open_mock(report([figures(1, groups=groups)], groups=groups))
        self.assertRegex(tab.text("#room"), "Yes: 50% room.*busy 100.0%.*compaction 25 70.0% 40 µs main 100 30.0%")
        self.assertIn("No shard is hot", tab.text())

    def test_recorded_run_of_128_shards(self):
        _, tab = self.open_idle("--workload none --shards 128 --duration 100ms")
        self.assertIn("Workload none on 128 unpinned shards", tab.text())
        self.assertEqual(len(tab.texts(".tile")), 128)
        self.assertIn("seconds into the run", ChartReader(tab, "#room-chart").words)
        self.assertNotIn("Fibers", tab.text())


class Time(PageTest):
    def test_outage_is_a_gap_with_a_notice_and_fibers_are_fresh_after_it(self):
        admin, tab = self.open_mock(report([figures(0.6)] * 2), listing([fiber("old work", "sleep")]))
        tab.wait_for("old work")
        tab.click(".tile", "Shard 1")
        admin.stop()
        tab.wait_for("No answer from the server since", "#notices")
        self.assertNotRegex(tab.text(), r"old work|over the last [\d.]+ s")
        stopped = time.monotonic()
        self.wait_for_turns(admin, 2)

        admin.stats = report([figures(0.1)])
        admin.fibers = listing([fiber("new work", "sleep")])
        outage = time.monotonic() - stopped
        admin.restart()
        tab.wait_for("new work")
        self.assertRegex(tab.text("#notices"), rf"gave no answer for \d+ s, from {CLOCK}. The server restarted at")
        self.wait_for_turns(admin, 2)
        stretches = ChartReader(tab, "#room-chart").stretches()
        last_before = min(ago for name, _, ago in stretches if name == "busy")
        first_after = max(ago for name, ago, _ in stretches if name == "sleep")
        self.assertGreater(last_before - first_after, outage - 0.25)  # less two pixels

    def test_restart_between_two_answers_refreshes_the_fibers(self):
        admin, tab = self.open_mock(report([figures(0.6)]), listing([fiber("old work", "sleep")]))
        tab.wait_for("old work")
        admin.fibers = listing([fiber("new work", "sleep")])
        admin.restart()
        tab.wait_for("new work")
        self.assertIn("The server restarted at", tab.text("#notices"))

    def test_nothing_is_drawn_before_the_start(self):
        before_start = time.monotonic()
        tab = self.open(f"http://{self.start('awkward', '--admin', ':0').admin}/")
        tab.wait_for("Is there room?")
        painted = lambda: [ago for name, ago, _ in ChartReader(tab, "#room-chart").stretches() if name]
        oldest = max(until(painted, "there is a sample"))
        self.assertLess(oldest, time.monotonic() - before_start + 0.25)
        self.assertIn("before the start", ChartReader(tab, "#room-chart").words)

    def test_charts_have_axes_and_all_figures_say_their_window(self):
        _, tab = self.open_mock({**crowded_report("GET /burn"), "seconds": 1.2})
        tab.click(".tile", "Shard 0")
        for selector in ("#room-chart", "#balance-chart", "#activity-chart", "#shard-chart"):
            words = ChartReader(tab, selector).words
            self.assertLessEqual({"seconds ago", "60", "0", "0%", "100%"}, set(words))
            self.assertIn("share of the time", " ".join(words))
            self.assertRegex(tab.text(f"{selector} figcaption"), f"over the last minute, to {CLOCK}$")
        titles = ["The mean of 2 shards", "Its time", "Activities", "Responses", "Scheduling groups", "Counts"]
        self.assertEqual(tab.texts("h3:not(figure *)"), [f"{title} over the last 1.2 s" for title in titles])
        self.assertIn("GET /burn 799/s 200: 950, 404: 7, 503: 2 1 ms 2 ms", tab.text("#routes"))
        self.assertIn("1,994 more activities 39.9%", tab.text("#activities"))

        tab.run("() => document.querySelector('select').focus()")
        tab.press("ArrowDown")
        tab.wait_for("over the last 5 minutes", "#room-chart")
        self.assertIn("300", ChartReader(tab, "#room-chart").words)


class Fibers(PageTest):
    def test_1000_fibers_are_grouped_by_activity_and_wait(self):
        first = [fiber("GET /a", "mutex")] * 299 + [fiber("GET /a", "sleep")] * 700 + [fiber("GET /b", None)]
        fibers = listing(first, [fiber("GET /a", "sleep")] * 5, [])
        fibers["shards"][0]["count"] = 1500
        fibers["shards"][2].update(stuck=True, running="indexer", runningActivity="merging")
        admin, tab = self.open_mock(report([figures(0.1)] * 3), fibers)
        tab.wait_for("1,005 fibers at", "#fibers")
        rows = ["GET /a 705 sleep connection main 0–1", "GET /a 299 mutex connection main 0"]
        self.assertEqual(tab.texts("#fibers tbody tr"), [*rows, "GET /b 1 its turn to run connection main 0"])
        self.assertRegex(tab.text("#fibers"), "Shard 2 is stuck.*indexer.*merging.*500 more fibers were not listed")
        tab.click(".tile", "Shard 1")
        self.assertEqual(tab.texts("#fibers tbody tr"), ["GET /a 5 sleep connection main 1"])


class Access(PageTest):
    def test_all_of_it_fits_in_390_pixels(self):
        fibers = listing([fiber(LONG_NAME, "the messages of another scheduling group", name=LONG_NAME)])
        admin, tab = self.open_mock(crowded_report(LONG_NAME), fibers, width=390)
        tab.wait_for("1 fiber at")
        tab.click(".tile", "Shard 0")
        self.assert_fits(tab, 390)
        self.assertNotIn(LONG_NAME, tab.text())
        tab.click("label", "full names")
        self.assertIn(LONG_NAME, tab.text("#activities"))
        self.assert_fits(tab, 390)
        admin.stats = one_hot_shard(128, hot=127)
        tab.wait_for("Shard 127 is hot")
        self.assert_fits(tab, 390)

    def test_keyboard_alone_reaches_all_of_it_and_keeps_its_place(self):
        admin, tab = self.open_mock(one_hot_shard(128, hot=90), width=390)
        tab.tab_to("#90", most_presses=2)
        self.wait_for_turns(admin, 2)
        tab.press("Enter")
        self.assertRegex(tab.text("#details"), "What is shard 90 busy with.*GET /burn")
        tab.press("ArrowRight")
        self.assertEqual((tab.focused(), tab.text("#details-title")), ("#91 20%", "What is shard 91 busy with?"))
        above = tab.boxes(":focus")[0]
        tab.press("ArrowDown")
        self.assertEqual(tab.boxes(":focus")[0]["left"], above["left"])
        self.assertNotEqual(tab.focused(), "#91 20%")
        tab.press("Home")
        tab.tab_to("All shards", most_presses=1)
        tab.press("Enter")
        self.assertEqual((tab.focused(), tab.text("#details-title")), ("#0 20%", "What are the shards busy with?"))

        self.assertEqual(admin.fibers_requests, 0)  # which would wake every shard
        tab.tab_to("Fibers")
        tab.press("Enter")
        tab.wait_for("0 fibers at")
        admin.fibers = listing([fiber("new work", "sleep")])
        tab.tab_to("Refresh")
        tab.press("Enter")
        tab.wait_for("new work")

    def test_light_and_dark(self):
        _, tab = self.open_mock(report([figures(0.1)]))
        brightness = lambda name: sum(map(int, re.findall(r"\d+", tab.styles("body", name)[0])))
        self.assertGreater(brightness("backgroundColor"), brightness("color") + 400)
        tab.set_scheme("dark")
        self.assertGreater(brightness("color"), brightness("backgroundColor") + 400)


class Words(PageTest):
    def test_plurals(self):
        def of(count):
            counts = {"connections": count, "connectionsMoved": count, "requestsShed": count}
            names = activities({f"job {index}": 0.1 for index in range(6 + count)})
            fibers = {"running": 0, "runnable": 0, "waiting": count}
            return report([figures(0.9)] * count, activities=names, fibers=fibers, **counts)

        admin, tab = self.open_mock(of(1))
        for words in ("1 shard,", "Shard 0 is hot", "1 request was refused", "1 more activity "):
            self.assertIn(words, tab.text())
        self.assertRegex(tab.text("#counts"), "refused 1 request moved away 1 connection .* 1 connection, 1 fiber,")
        admin.stats = of(2)
        for words in ("2 shards,", "2 of 2 shards are hot", "2 requests were refused", "2 more activities "):
            tab.wait_for(words)
        self.assertRegex(tab.text("#counts"), "refused 2 requests moved away 2 connections .* 2 connections, 2 fibers,")

    def test_hostile_names_stay_text(self):
        for name in ("<img src=x onerror=alert(1)>", "__proto__"):
            with self.subTest(name):
                _, tab = self.open_mock(crowded_report(name), listing([fiber(name, name, name=name)] * 2))
                tab.wait_for(f"{name} 2 {name} {name} main 0", "#fibers")
                tab.click(".tile", name)
                for place in ("#shards-answer", "#details-answer", "#activities", "#routes", "#groups", ".legend"):
                    self.assertIn(name, tab.text(place))
                self.assertEqual(tab.boxes("img"), [])

    def test_names_of_a_real_server_stay_text(self):
        server = self.start("awkward", "--group", "--admin", ":0")
        tab = self.open(f"http://{server.admin}/#fibers")
        tab.tab_to("Refresh")

        def is_listed():
            if re.search("is stuck|No list", tab.text("#fibers")):  # as a crowded machine can make it seem
                tab.press("Enter")
            return "<img src=x>" in tab.text("#fibers")

        until(is_listed, "the fibers are listed")
        self.assertIn(f"1 sleep {NAME}", tab.text("#fibers"))
        tab.wait_for(f"{NAME} \ufffd 7 ", "#groups")
        self.assertEqual(tab.boxes("img"), [])


if __name__ == "__main__":
    exit_if_no_browser()
    unittest.main()
