"""Runs each pair back to back, several times and in alternating order, and reports the median ratio and its spread."""

import argparse
import json
import resource
import subprocess
import sys
from statistics import median
from typing import Any

from rows import MICRO_ROWS, Case, Figures, Row, Served, server_rows
from servers import BIN, CPUS, measure_server


def measure(case: Case, seconds: int) -> Figures:
    if isinstance(case, Served):
        return measure_server(case.server, case.load, case.shards, seconds)
    flags = [f"--benchmark_filter=^{case.name}(/real_time)?$", "--benchmark_min_time=0.15", "--benchmark_format=json"]
    output = subprocess.run([BIN / "pinwheel-bench", *flags], capture_output=True, check=True, timeout=300).stdout
    result = json.loads(output)["benchmarks"][0]
    if result.get("error_occurred"):
        raise RuntimeError(f"{case.name}: {result['error_message']}")
    return {"time": result.get("p50", result["real_time"])}


def compare(row: Row, rounds: int, seconds: int) -> dict[str, Any]:
    runs: dict[Case, list[Figures]] = {row.ours: [], row.peer: []}
    for turn in range(rounds):
        for case in (row.ours, row.peer)[:: 1 if turn % 2 else -1]:
            runs[case].append(measure(case, seconds))
    ratios = [row.divide(ours[row.figure], peer[row.figure]) for ours, peer in zip(*runs.values())]
    ours, peer = ({key: median(run[key] for run in each) for key in each[0]} for each in runs.values())
    ratio = median(ratios)
    met = ratio <= row.at_most if row.at_most else ratio >= row.at_least if row.at_least else None
    return {
        "work": row.work,
        "against": row.peer.label,
        "figure": row.figure,
        "ours": ours,
        "peer": peer,
        "ratio": {"of": row.ratio, "median": ratio, "least": min(ratios), "most": max(ratios)},
        "target": {"atMost": row.at_most, "atLeast": row.at_least, "met": met},
        "clientSharesCores": isinstance(row.ours, Served) and row.ours.shards == len(CPUS),
    }


def shown(figure: str, value: float) -> str:
    if figure == "rate":
        return f"{value / 1000:.0f}k/s"
    scale, unit = (1e6, "ms") if value >= 1e6 else (1e3, "us") if value >= 1e3 else (1, "ns")
    return f"{value / scale:.3g} {unit}"


LINE = "{:37} {:>9} {:>9} {:13.13} {:>6} {:13} {:17} {}"


def table_lines(result: dict[str, Any]) -> str:
    ratio, target, figure = result["ratio"], result["target"], result["figure"]
    limit = f"<= {target['atMost']}" if target["atMost"] else f">= {target['atLeast']}"
    verdict = {True: f"{limit} met", False: f"{limit} MISSED", None: ""}[target["met"]]
    pair = lambda key: (shown(key, result["ours"][key]), shown(key, result["peer"][key]))
    spread = f"({ratio['least']:.2f}-{ratio['most']:.2f})"
    text = LINE.format(result["work"], *pair(figure), result["against"], f"{ratio['median']:.2f}", spread, ratio["of"], verdict)
    if figure != "time":
        others = ", ".join("{} {} against {}".format(key, *pair(key)) for key in ("cpu", "rate", "p99") if key != figure)
        text += f"\n    {others}" + "; the client shares these cores" * result["clientSharesCores"]
    return text


def positive(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= 4096:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 4096")
    return int(text)


def shard_counts(text: str) -> list[int]:
    counts = [positive(each) for each in text.split(",")]
    if max(counts) > len(CPUS):
        raise argparse.ArgumentTypeError(f"{max(counts)} shards need as many CPUs, and there are {len(CPUS)}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser("bench/compare", description=__doc__)
    parser.add_argument("--rounds", type=positive, default=7, help="runs of each pair (default: 7)")
    parser.add_argument("--seconds", type=positive, default=2, help="about how long a server is loaded (default: 2)")
    parser.add_argument("--shards", type=shard_counts, default=[1, 2][: len(CPUS)], help="for the servers (default: 1,2)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose work has this text")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options = parser.parse_args()

    rows = MICRO_ROWS + [row for shards in options.shards for row in server_rows(shards)]
    rows = [row for row in rows if options.only.strip().lower() in row.work.lower()]
    if not rows:
        parser.error(f"no row's work has the text {options.only!r}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    table = sys.stderr if options.json else sys.stdout
    print(LINE.format("work", "ours", "peer", "", "ratio", "(spread)", "of", "target"), file=table)
    results = []
    for row in rows:
        results.append(compare(row, options.rounds, options.seconds))
        print(table_lines(results[-1]), file=table, flush=True)
    if options.json:
        print(json.dumps({"cpus": len(CPUS), "rounds": options.rounds, "rows": results}))


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, subprocess.SubprocessError) as error:
        sys.exit(f"bench/compare: {error}")
