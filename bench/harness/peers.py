"""Measures Pinwheel beside a peer or a floor, and holds the ratio against its target."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from measure import Subject, client_shares_cores, interleave, medians, shown, summarize
from rows import Row

LINE = "{:37} {:>9} {:>9} {:13.13} {:>6} {:13} {:17} {}"


@dataclass(frozen=True)
class PeerComparison:
    programs: Path

    def heading(self) -> str:
        return LINE.format("work", "ours", "peer", "", "ratio", "(spread)", "of", "target")

    def compare(self, row: Row, rounds: int, seconds: int) -> dict[str, Any]:
        pairs = interleave(Subject(row.ours, self.programs), Subject(row.peer, self.programs), rounds, seconds)
        ours, peer = zip(*pairs)
        ratios = [row.divide(our[row.figure], their[row.figure]) for our, their in zip(ours, peer)]
        ratio = median(ratios)
        met = ratio <= row.at_most if row.at_most else ratio >= row.at_least if row.at_least else None
        return {
            "work": row.work,
            "against": row.peer.label,
            "figure": row.figure,
            "ours": medians(ours),
            "peer": medians(peer),
            "ratio": summarize(ratios, row.ratio),
            "target": {"atMost": row.at_most, "atLeast": row.at_least, "met": met},
            "clientSharesCores": client_shares_cores(row.ours),
        }

    def lines(self, result: dict[str, Any]) -> str:
        ratio, target, figure = result["ratio"], result["target"], result["figure"]

        def pair(key: str) -> tuple[str, str]:
            return shown(key, result["ours"][key]), shown(key, result["peer"][key])

        limit = f"<= {target['atMost']}" if target["atMost"] else f">= {target['atLeast']}"
        verdict = {True: f"{limit} met", False: f"{limit} MISSED", None: ""}[target["met"]]
        middle = f"{ratio['median']:.2f}"
        spread = f"({ratio['least']:.2f}-{ratio['most']:.2f})"
        text = LINE.format(result["work"], *pair(figure), result["against"], middle, spread, ratio["of"], verdict)
        keys = [key for key in ("cpu", "rate", "p99") if key != figure and key in result["ours"] and key in result["peer"]]
        if keys:
            others = ["{} {} against {}".format(key, *pair(key)) for key in keys]
            text += "\n    " + ", ".join(others)
        if result["clientSharesCores"]:
            text += "; the client shares these cores"
        return text
