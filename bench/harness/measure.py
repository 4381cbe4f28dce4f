"""Takes the figures of a case from one build's programs."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from disk import MEBIBYTE, Fio, measure_fio
from levels import Scenario
from rows import Case, Figures, Micro, OnDisk, Served
from servers import CPUS, can_serve, has_route, measure_server


COUNTERS = ("p50", "p99", "share", "kept", "rate", "cpu", "memory", "bytes", "late", "lateWithoutPauses")


@dataclass(frozen=True)
class Subject:
    case: Case
    programs: Path  # a build's bin folder


def benchmark_command(case: Micro, programs: Path) -> list[str]:
    return [str(programs / "pinwheel-bench"), f"--benchmark_filter=^{case.name}(/iterations:[0-9]+)?(/real_time)?$"]


def exists(subject: Subject) -> bool:
    """Whether the build has this case."""
    if isinstance(subject.case, Served):
        server, load = subject.case.server, subject.case.load
        if not can_serve(server, subject.programs):
            return False
        return load.kind != "http" or has_route(server, subject.programs, load.path)
    command = [*benchmark_command(subject.case, subject.programs), "--benchmark_list_tests"]
    listed = subprocess.run(command, capture_output=True, check=True, text=True, timeout=300).stdout
    return subject.case.name in listed


def measure(subject: Subject, seconds: int) -> Figures:
    case = subject.case
    if isinstance(case, Served):
        return measure_server(case.server, subject.programs, case.load, case.shards, seconds)
    if isinstance(case, Scenario):
        return case.run(subject.programs, *case.arguments)
    if isinstance(case, Fio):
        return measure_fio(case)
    sleeper = {"PINWHEEL_BENCH_SLEEPER": "1"} if isinstance(case, OnDisk) and case.beside_sleeper else {}
    command = [*benchmark_command(case, subject.programs), "--benchmark_min_time=0.15", "--benchmark_format=json"]
    output = subprocess.run(command, capture_output=True, check=True, timeout=300, env=os.environ | sleeper).stdout
    result = json.loads(output)["benchmarks"][0]
    if result.get("error_occurred"):
        raise RuntimeError(f"{case.name}: {result['error_message']}")
    counters = {key: result[key] for key in COUNTERS if key in result}
    return {"time": result.get("p50", result["real_time"]), **counters}


def interleave(first: Subject, second: Subject, rounds: int, seconds: int) -> Iterator[tuple[Figures, Figures]]:
    """Gives the figures of both, round by round. They take turns to go first, so that a drift favours neither."""
    for turn in range(rounds):
        if turn % 2 == 0:
            of_second = measure(second, seconds)
            of_first = measure(first, seconds)
        else:
            of_first = measure(first, seconds)
            of_second = measure(second, seconds)
        yield of_first, of_second


def medians(runs: Sequence[Figures]) -> Figures:
    return {key: median(run[key] for run in runs) for key in runs[0]}


def summarize(ratios: Sequence[float], of: str) -> dict[str, str | float]:
    return {"of": of, "median": median(ratios), "least": min(ratios), "most": max(ratios)}


def client_shares_cores(case: Case) -> bool:
    return isinstance(case, Served) and case.shards == len(CPUS)


def shown(figure: str, value: float) -> str:
    if figure == "rate":
        return f"{value / 1000:.0f}k/s" if value >= 10_000 else f"{value:.0f}/s"
    if figure == "memory":
        return f"{value / MEBIBYTE:.1f} MiB"
    if figure == "bytes":
        return f"{value:.0f} B"
    if figure in ("moves", "refused", "failed"):
        return f"{value:g}"
    if figure in ("share", "kept"):
        return f"{value:.1%}"
    scale, unit = (1e6, "ms") if value >= 1e6 else (1e3, "us") if value >= 1e3 else (1, "ns")
    return f"{value / scale:.3g} {unit}"
