"""Finds the manual's pages, and the whole programs on them.

A whole program is a `cpp` block that ends with its `int main`. What it does is shown by a later block, which must come
before the next program:

- A `text` block is all that the program prints.
- A `console` block is a session with a server. tests/programs/test_manual.py says which commands a session can have.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOPBACK_ADDRESS = re.compile(r"\b(?:127\.0\.0\.1|localhost):(\d+)")


@dataclass
class Block:
    language: str
    text: str
    line: int  # the line of the page on which the text begins


@dataclass
class Program:
    name: str  # an identifier, such as tutorial_2
    page: Path
    code: Block
    shown: Block | None = None  # its output, or its session


def all_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [Block(found[1], found[2], text.count("\n", 0, found.start(2)) + 1) for found in FENCED.finditer(text)]


def programs_of(page: Path) -> list[Program]:
    stem = re.sub(r"\W", "_", page.stem.lower())
    programs: list[Program] = []
    for block in blocks_of(page):
        if block.language == "cpp" and "int main(" in block.text:
            programs.append(Program(f"{stem}_{len(programs) + 1}", page, block))
        elif block.language in ("text", "console") and programs and programs[-1].shown is None:
            programs[-1].shown = block
    return programs


def all_programs() -> list[Program]:
    return [program for page in all_pages() for program in programs_of(page)]


def with_free_ports(text: str) -> str:
    """Leaves each loopback port for the kernel to choose."""
    return LOOPBACK_ADDRESS.sub("127.0.0.1:0", text)
