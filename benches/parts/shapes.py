"""The daily commands on maps of other shapes, and on each --list."""

import os

from .. import maps
from ..commands import YARDSTICK, daily, graph_wide
from ..lab import Lab
from ..report import Cell, Report
from ..timing import interleave

SHAPES = {
    "long chain": maps.chain,
    "wide fan": maps.fan,
    "many logs": maps.many_logs,
    "mostly closed": maps.mostly_closed,
}


def run(lab: Lab, report: Report) -> None:
    size, rounds = lab.scale.large, max(1, lab.scale.rounds // 4)
    sources = {
        name: maps.write_beads(make(size), lab.fresh("list").with_suffix(".jsonl")) for name, make in SHAPES.items()
    }
    sources |= {path.name: path for path in lab.lists}
    imports, commands = {}, {}
    for shape, source in sources.items():
        repo = lab.empty()
        imports[shape] = repo.planr_call("import", str(source), "--confirm").timed()
        # A real list may have nothing ready.
        repo.planr("item", "create", "Something to pick", "--priority", "-100")
        commands[shape] = daily(repo) | graph_wide(repo) | {YARDSTICK: lab.yardstick}
    names = list(commands["long chain"])
    os.sync()
    found = interleave({(name, shape): commands[shape][name] for name in names for shape in sources}, rounds)
    rows: list[list[Cell]] = [[f"`{name}`", *(found[name, shape].median for shape in sources)] for name in names]
    report.add(
        "Other shapes",
        f"Median milliseconds of {rounds} runs; one run for import. The made-up maps have {size:,} items, but for"
        f' "many logs", which has {size // 2:,} and as many logs on the one that is shown.',
        ["Command", *sources],
        [*rows, ["`import`", *imports.values()]],
    )
