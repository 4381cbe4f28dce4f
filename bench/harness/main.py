"""Runs each pair back to back, several times and in alternating order, and reports the median ratio and its spread."""

import argparse
import contextlib
import json
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from against import CommitComparison
from bounds import BoundCheck
from builds import WORKING_BUILD, build_commit, build_working_tree, resolve_commit
from disk import shared_file
from peers import PeerComparison
from rows import ACTIVITY_ROWS, GROUP_ROWS, MICRO_ROWS, SIMULATION_ROW, TENFOLD_ROWS, Bound, Row
from rows import file_rows, lacks_peer, level_rows, own_rows, server_rows, uses_disk
from servers import CPUS
from verdict import FALSE_ALARM_CHANCE, Verdict, chance_of_losing

Comparison = PeerComparison | CommitComparison | BoundCheck


def positive(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= 4096:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 4096")
    return int(text)


def shard_counts(text: str) -> list[int]:
    counts = [positive(each) for each in text.split(",")]
    if max(counts) > len(CPUS):
        raise argparse.ArgumentTypeError(f"{max(counts)} shards need as many CPUs, and there are {len(CPUS)}")
    return counts


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bench/compare", description=__doc__)
    add = parser.add_argument
    add("--against", metavar="COMMIT", help="measure beside this commit, not the peers; fail if a row is worse")
    add("--rounds", type=positive, help="runs of each pair (default: 7, or up to 15 with --against)")
    add("--seconds", type=positive, help="about how long a server is loaded (default: 2, or 1 with --against)")
    add("--shards", type=shard_counts, default=[1, 2][: len(CPUS)], help="for the servers (default: 1,2)")
    add("--only", action="append", metavar="TEXT", help="only the rows whose work has this text; may be repeated")
    add("--disk", type=Path, default=WORKING_BUILD, metavar="FOLDER", help="for 2 GiB of files (default: the build's)")
    add("--json", action="store_true", help="print JSON instead of a table")
    return parser


def chosen_rows(options: argparse.Namespace) -> list[Row | Bound]:
    """Raises LookupError if a text of --only is in no row."""
    paired = MICRO_ROWS + [row for shards in options.shards for row in server_rows(shards)]
    every_row: list[Row | Bound] = [*paired, *TENFOLD_ROWS, *GROUP_ROWS, *ACTIVITY_ROWS, SIMULATION_ROW, *file_rows(), *level_rows()]
    rows: list[Row | Bound] = every_row if options.against is None else [*own_rows(paired)]
    if options.only is None:
        return rows

    chosen: list[Row | Bound] = []
    for text in options.only:
        found = [row for row in rows if text.strip().lower() in row.work.lower()]
        if not found:
            raise LookupError(f"no row's work has the text {text!r}")
        chosen += found
    return [row for row in rows if row in chosen]


def run(comparison: Comparison, rows: Sequence[Any], rounds: int, seconds: int, as_json: bool) -> list[dict[str, Any]]:
    """Prints each row as it is done, and gives the results. The rows are of the kind that the comparison takes."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    table = sys.stderr if as_json else sys.stdout
    if rows:
        print(comparison.heading(), file=table, flush=True)
    results = []
    for row in rows:
        results.append(comparison.compare(row, rounds, seconds))
        print(comparison.lines(results[-1]), file=table, flush=True)
    return results


def print_json(results: list[dict[str, Any]], rounds: int) -> None:
    print(json.dumps({"cpus": len(CPUS), "rounds": rounds, "rows": results}))


def run_beside_peers(rows: list[Row | Bound], options: argparse.Namespace) -> None:
    programs = build_working_tree()
    rounds, seconds = options.rounds or 7, options.seconds or 2
    paired = [row for row in rows if isinstance(row, Row) and not lacks_peer(row, programs)]
    bounded = [row for row in rows if isinstance(row, Bound)]
    with shared_file(options.disk) if any(map(uses_disk, rows)) else contextlib.nullcontext():
        results = run(PeerComparison(programs), paired, rounds, seconds, options.json)
        results += run(BoundCheck(programs), bounded, rounds, seconds, options.json)
    if options.json:
        print_json(results, rounds)


def run_against_commit(rows: list[Row | Bound], options: argparse.Namespace) -> None:
    commit = resolve_commit(options.against)
    programs = build_working_tree()
    comparison = CommitComparison(programs, commit, build_commit(commit))

    rounds = options.rounds or 15
    if chance_of_losing(rounds) > FALSE_ALARM_CHANCE:
        print(f"With so few rounds, chance alone can make 1 row in {2**rounds} worse.", file=sys.stderr)
    results = run(comparison, rows, rounds, options.seconds or 1, options.json)
    if options.json:
        print_json(results, rounds)

    worse = [result["work"] for result in results if result["verdict"] == Verdict.WORSE.value]
    if worse:
        raise RuntimeError(f"worse than {commit[:7]} by more than the noise: {'; '.join(worse)}")


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    try:
        rows = chosen_rows(options)
    except LookupError as error:
        parser.error(str(error))

    if options.against is not None:
        run_against_commit(rows, options)
    else:
        run_beside_peers(rows, options)


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"bench/compare: {error}")
