"""Measures a figure that has no peer, and holds it against its target."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import Subject, client_shares_cores, measure, medians, shown
from rows import Bound, Case, Figures

LINE = "{:37} {:>9} {:24} {}"


@dataclass(frozen=True)
class BoundCheck:
    """Its results have the keys of a PeerComparison's, with no peer and no ratio."""

    programs: Path
    runs: dict[Case, list[Figures]] = field(default_factory=dict)  # several rows may read the same runs

    def heading(self) -> str:
        return LINE.format("work", "ours", "(spread)", "target")

    def compare(self, row: Bound, rounds: int, seconds: int) -> dict[str, Any]:
        if row.ours not in self.runs:
            self.runs[row.ours] = [measure(Subject(row.ours, self.programs), seconds) for _ in range(rounds)]
        runs = self.runs[row.ours]
        ours = {key: max(run[key] for run in runs) for key in runs[0]} if row.every_round else medians(runs)
        value = ours[row.figure]
        met = (row.at_least is None or value >= row.at_least) and (row.at_most is None or value <= row.at_most)
        return {
            "work": row.work,
            "against": None,
            "figure": row.figure,
            "ours": ours,
            "peer": None,
            "ratio": None,
            "spread": {"least": min(run[row.figure] for run in runs), "most": max(run[row.figure] for run in runs)},
            "target": {"atMost": row.at_most, "atLeast": row.at_least, "met": met},
            "clientSharesCores": client_shares_cores(row.ours),
        }

    def lines(self, result: dict[str, Any]) -> str:
        figure, target = result["figure"], result["target"]
        signs = {">=": target["atLeast"], "<=": target["atMost"]}
        limits = ", ".join(f"{sign} {shown(figure, limit)}" for sign, limit in signs.items() if limit is not None)
        spread = "({} to {})".format(*(shown(figure, result["spread"][end]) for end in ("least", "most")))
        verdict = "met" if target["met"] else "MISSED"
        text = LINE.format(result["work"], shown(figure, result["ours"][figure]), spread, f"{limits} {verdict}")
        if figure == "late":
            text += f"; {shown(figure, result['ours']['lateWithoutPauses'])} without the machine's pauses"
        return text
