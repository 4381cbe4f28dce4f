"""Measures the working tree beside another commit, and says whether it has become slower."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Subject, client_shares_cores, exists, interleave, measure, medians, shown, summarize
from rows import Row
from verdict import Verdict, is_decided, judge

LINE = "{:37} {:>9} {:>9} {:>6} {:13} {:>6} {:>6} {}"
LEAST_ROUNDS = 6  # for a median worth showing, even if the verdict is known sooner


@dataclass(frozen=True)
class CommitComparison:
    """Its results have the keys of a PeerComparison's, with the commit as the peer and the noise as the target."""

    programs: Path
    commit: str
    commit_programs: Path

    def heading(self) -> str:
        return LINE.format("work", "ours", self.commit[:7], "ratio", "(spread)", "rounds", "noise", "verdict")

    def compare(self, row: Row, rounds: int, seconds: int) -> dict[str, Any]:
        result: dict[str, Any] = {
            "work": row.work,
            "against": self.commit,
            "figure": row.figure,
            "ours": None,
            "peer": None,
            "ratio": None,
            "target": {"atMost": None, "atLeast": None, "met": None},
            "clientSharesCores": client_shares_cores(row.ours),
            "rounds": None,
            "noise": None,
            "verdict": Verdict.NEW.value,
        }
        new = Subject(row.ours, self.programs)
        old = Subject(row.ours, self.commit_programs)
        if row.stand_in is not None and not exists(old):
            old = Subject(row.stand_in, self.commit_programs)
        if not exists(old):
            runs = [measure(new, seconds) for _ in range(min(rounds, LEAST_ROUNDS))]
            return result | {"ours": medians(runs), "rounds": len(runs)}

        ours, theirs, ratios = [], [], []
        for our, their in interleave(new, old, rounds, seconds):
            ours.append(our)
            theirs.append(their)
            ratios.append(our[row.figure] / their[row.figure])
            if len(ratios) >= LEAST_ROUNDS and is_decided(ratios, rounds):
                break

        higher_is_better = row.figure == "rate"
        judgement = judge(ratios, rounds, higher_is_better)
        limit = {"atLeast": 1 / (1 + judgement.noise)} if higher_is_better else {"atMost": 1 + judgement.noise}
        return result | {
            "ours": medians(ours),
            "peer": medians(theirs),
            "ratio": summarize(ratios, row.ratio),
            "target": result["target"] | limit | {"met": judgement.verdict is not Verdict.WORSE},
            "rounds": len(ratios),
            "noise": judgement.noise,
            "verdict": judgement.verdict.value,
        }

    def lines(self, result: dict[str, Any]) -> str:
        figure, ratio, verdict = result["figure"], result["ratio"], Verdict(result["verdict"])
        ours = shown(figure, result["ours"][figure])
        if verdict is Verdict.NEW:
            return LINE.format(result["work"], ours, "", "", "", result["rounds"], "", verdict.value)
        theirs = shown(figure, result["peer"][figure])
        middle = f"{ratio['median']:.2f}"
        spread = f"({ratio['least']:.2f}-{ratio['most']:.2f})"
        word = verdict.name if verdict is Verdict.WORSE else verdict.value
        noise = f"{result['noise']:.1%}"
        return LINE.format(result["work"], ours, theirs, middle, spread, result["rounds"], noise, word)
