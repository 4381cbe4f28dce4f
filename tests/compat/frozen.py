#!/usr/bin/env python3
"""Checks that the files in each release's folder have only been added to.

Each line of frozen.txt says how a file begins: the SHA-256 of its first bytes, their number, and its path. So the check
needs no history, and works in a shallow clone or an archive.
"""

import argparse
import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

RECORD = "frozen.txt"


@dataclass(frozen=True)
class Entry:
    digest: str
    size: int
    path: str

    def line(self) -> str:
        return f"{self.digest} {self.size} {self.path}\n"


def entry_of(path: str, content: bytes) -> Entry:
    return Entry(hashlib.sha256(content).hexdigest(), len(content), path)


def read_record(folder: Path) -> list[Entry]:
    entries = []
    for number, line in enumerate((folder / RECORD).read_text().splitlines(), start=1):
        fields = line.split(maxsplit=2)
        if len(fields) != 3 or not fields[1].isdecimal():
            raise ValueError(f"line {number} of {RECORD} is not a digest, a size and a path")
        entries.append(Entry(fields[0], int(fields[1]), fields[2]))
    return entries


def still_holds(folder: Path, entry: Entry) -> bool:
    file = folder / entry.path
    return file.is_file() and entry_of(entry.path, file.read_bytes()[: entry.size]) == entry


def present_entries(folder: Path) -> list[Entry]:
    """Of the files in the folders that are named by a version."""
    files = [file for file in sorted(folder.glob("[0-9]*/**/*")) if file.is_file() and file.suffix != ".pyc"]
    return [entry_of(str(file.relative_to(folder)), file.read_bytes()) for file in files]


def check(folder: Path, add: bool) -> list[str]:
    """Gives the faults. With `add`, what is new is recorded, unless something else has changed."""
    recorded = read_record(folder)
    changed = sorted({entry.path for entry in recorded if not still_holds(folder, entry)})
    if changed:
        return [f"{path} was changed or removed; restore it, and make Pinwheel fit it" for path in changed]

    new = [entry for entry in present_entries(folder) if entry not in recorded]
    if not add:
        return [f"{entry.path} has an addition to record; run tests/compat/frozen.py --add" for entry in new]
    with (folder / RECORD).open("a") as record:
        record.writelines(entry.line() for entry in new)
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add", action="store_true", help="record new files, and what was added at the end of others")
    options = parser.parse_args()
    try:
        faults = check(Path(__file__).parent, options.add)
    except (OSError, ValueError) as error:
        faults = [str(error)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
