"""The results as Markdown: a table for each measurement, and one that holds them against the targets."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Cell = str | int | float


def figure(value: Cell) -> str:
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return ""
    digits = 0 if isinstance(value, int) or value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{digits}f}"


def table(head: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(figure, line))} |" for line in lines)


@dataclass
class Report:
    folder: Path
    sections: list[str] = field(default_factory=list)
    targets: list[list[Cell]] = field(default_factory=list)

    def add(self, title: str, caption: str, head: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> None:
        self.sections.append(f"### {title}\n\n{caption}\n\n{table(head, rows)}")
        print(self.sections[-1], end="\n\n", flush=True)

    def at_most(self, what: str, value: float, limit: float, unit: str = "x") -> None:
        self.target(what, value, f"at most {limit:,g}{unit}", unit, value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str = "x") -> None:
        self.target(what, value, f"at least {limit:,g}{unit}", unit, value >= limit)

    def target(self, what: str, value: float, goal: str, unit: str, is_met: bool) -> None:
        if not math.isnan(value):
            self.targets.append([what, goal, figure(value) + unit, "met" if is_met else "**missed**"])

    def verdicts(self) -> str:
        return f"### Targets\n\n{table(['What', 'Target', 'Measured', ''], self.targets)}"

    def save(self, machine: str) -> None:
        (self.folder / "performance.md").write_text("\n\n".join([machine, self.verdicts(), *self.sections]) + "\n")
