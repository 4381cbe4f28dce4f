"""The file that the rows on files share, and fio's runs on it."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from servers import CPUS, on

MEBIBYTE = 1 << 20
FILE_SIZE = 1024 * MEBIBYTE
FILE_VARIABLE = "PINWHEEL_BENCH_FILE"  # bench/suites/files.cpp reads it


@dataclass(frozen=True)
class Fio:
    """A job on io_uring. Its "rate" is in blocks a second, and its "cpu" in nanoseconds for each."""

    pattern: str  # as for fio's --rw
    block_size: int
    depth: int
    direct: bool = True
    span: int = FILE_SIZE  # how much of the file it uses

    label = "fio"


@contextlib.contextmanager
def shared_file(folder: Path) -> Iterator[None]:
    """Makes the file in the folder, and names it to the cases. It has real blocks, since a hole is read with no disk."""
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", folder], text=True).strip()
    if kind in ("tmpfs", "ramfs"):
        raise RuntimeError(f"{folder} is on {kind}; name a folder on a real disk with --disk")
    with tempfile.TemporaryDirectory(prefix="pinwheel-compare-", dir=folder) as own:
        path = Path(own, "data")
        with path.open("wb") as file:
            for _ in range(FILE_SIZE // MEBIBYTE):
                file.write(os.urandom(MEBIBYTE))
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.environ[FILE_VARIABLE] = str(path)
        try:
            yield
        finally:
            del os.environ[FILE_VARIABLE]


def measure_fio(job: Fio) -> dict[str, float]:
    """Runs on the first CPU, as shard 0 does. A random job lasts a second, and any other goes through the file once."""
    options = {
        "name": "peer",
        "filename": os.environ[FILE_VARIABLE].replace(":", r"\:"),
        "size": job.span,
        "ioengine": "io_uring",
        "rw": job.pattern,
        "bs": job.block_size,
        "iodepth": job.depth,
        "direct": int(job.direct),
        "output-format": "json",
    }
    if job.pattern.startswith("rand"):
        options |= {"time_based": 1, "runtime": 1, "norandommap": 1, "randrepeat": 0}
    if job.pattern == "write":
        options["end_fsync"] = 1
    command = on(CPUS[:1], ["fio", *(f"--{name}={value}" for name, value in options.items())])
    result = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout)["jobs"][0]

    rate = result["read"]["iops"] + result["write"]["iops"]
    share_of_cpu = (result["usr_cpu"] + result["sys_cpu"]) / 100
    return {"rate": rate, "cpu": 1e9 * share_of_cpu / rate}
