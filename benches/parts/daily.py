"""Each daily command at each size, and after a long history."""

import os

from .. import plot
from ..aged import aged
from ..commands import YARDSTICK, daily, everyday, graph_wide, through_git
from ..lab import Lab
from ..report import Report
from ..timing import interleave

AT_BASE = {"pick --peek": 2.5, "item show": 2.5, "search": 2.5, "map lane": 4.5, "pick": 7, "done": 7, "item create": 7}
AT_LARGE: dict[str, float] = {"pick --peek": 5, "search": 8, "pick": 12, "done": 12, "item create": 12}
AT_LARGE |= {"map lane": 40, "map pressure": 40, "map status": 40, "recover sweep": 40}
PLOTTED = ["pick --peek", "search", "map lane", "pick", "done"]
# The medians that Planr 1.7 is stated to have. It was not run here.
PLANR = {
    "pick, Planr 1.7 as stated": {100: 5.2, 1_000: 24, 10_000: 4_980},
    "lane, Planr 1.7 as stated": {100: 4.2, 1_000: 8.1, 10_000: 145},
}


def run(lab: Lab, report: Report) -> None:
    scale, old = lab.scale, f"after {lab.scale.writes:,} writes"
    repos = {f"{size:,}": lab.usual(size) for size in scale.sizes} | {old: aged(lab)}
    commands = {
        where: daily(repo) | everyday(repo) | graph_wide(repo) | through_git(repo) for where, repo in repos.items()
    }
    base, large, largest = f"{scale.base:,}", f"{scale.large:,}", f"{scale.sizes[-1]:,}"
    names = list(commands[base])
    cases = {
        (name, where): (commands[where] | {YARDSTICK: lab.yardstick})[name]
        for name in [*names, YARDSTICK]
        for where in repos
    }
    os.sync()
    found = interleave(cases, scale.rounds)

    def times(name: str, where: str) -> float:
        return found[name, where].median / found[YARDSTICK, where].median

    def row(name: str) -> list[str | int | float]:
        cells = [f"{found[name, where].median:.1f} ({found[name, where].p99:.1f})" for where in repos]
        return [f"`{name}`", *cells, times(name, base), max(found[name, where].megabytes for where in repos)]

    report.add(
        "Daily commands",
        f"Median milliseconds of {scale.rounds} runs by number of items, with the 99th percentile in brackets. The last"
        f" two columns are the median at {base} items in multiples of `{YARDSTICK}`, and the peak memory on any map.",
        ["Command", *repos, "x git", "MB"],
        map(row, [YARDSTICK, *names]),
    )
    for where, limits in [(base, AT_BASE), (large, AT_LARGE)]:
        for name, limit in limits.items():
            report.at_most(f"`{name}` at {where} items, against git", times(name, where), limit)
    for where, label in [(largest, f"at {largest} items"), (old, old)]:
        growth = {name: found[name, where].median / found[name, base].median for name in names}
        worst = max(growth, key=growth.__getitem__)
        for name in [name for name in names if name == worst or growth[name] > 1.5]:
            note = ", the worst," if name == worst else ""
            report.at_most(f"`{name}`{note} {label}, against {base} items", growth[name], 1.5)
    report.at_most("Peak memory of a daily command", max(it.megabytes for it in found.values()), 30, " MB")

    lines = {name: {size: found[name, f"{size:,}"].median for size in scale.sizes} for name in [*PLOTTED, YARDSTICK]}
    (report.folder / "performance.svg").write_text(plot.svg(lines, PLANR))
