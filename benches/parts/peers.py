"""The same graph in beads_rust (`br`) and Backlog.md (`backlog`), where they are on PATH."""

import json
import math
import shutil
from collections.abc import Callable
from itertools import count

from .. import maps
from ..commands import Cases, daily, graph_wide
from ..lab import Lab, Repo
from ..report import Cell, Report
from ..timing import interleave

COLUMNS = {"next": "pick --peek", "pick": "pick", "done": "done", "create": "item create", "search": "search"}
COLUMNS |= {"lane": "map lane", "import": "import"}
# The medians that Planr 1.7 is stated to have. It was not run here.
PLANR: dict[int, list[Cell]] = {
    100: [4.6, 5.2, 6.7, 5.3, 4.0, 4.2, 8.7],
    1_000: [23, 24, 26, 25, 4.2, 8.1, 32],
    10_000: [4_807, 4_980, 4_861, 4_821, 5.7, 145, 2_504],
}
# A peer's commands, and the milliseconds of its import.
Tracker = tuple[Cases, float]


def ready() -> "count[int]":
    """A peer is told which item to take, which spares it the search."""
    return count(0, 3)


def ours(lab: Lab, size: int) -> Tracker:
    repo = lab.empty()
    took = repo.planr_call("import", str(lab.usual_list(size)), "--confirm").timed()
    cases = daily(repo) | graph_wide(repo)
    return {column: cases[name] for column, name in COLUMNS.items() if name in cases}, took


def beads_rust(lab: Lab, size: int, program: str) -> Tracker:
    repo, picked, done = lab.code(), ready(), ready()
    repo.run(program, "init", "--prefix", "bench")
    shutil.copy(lab.usual_list(size), repo.path / ".beads/issues.jsonl")
    took = repo.call(program, "sync", "--import-only").timed()
    return {
        "next": lambda: repo.call(program, "ready", "--limit", "1", "--json"),
        "pick": lambda: repo.call(program, "update", maps.name(next(picked)), "--claim", "--json"),
        "done": lambda: repo.call(program, "close", maps.name(next(done)), "--reason", "Wrote it", "--json"),
        "create": lambda: repo.call(program, "create", "Follow up on a finding", "--json"),
        "search": lambda: repo.call(program, "search", maps.RARE_WORD, "--json"),
    }, took


def backlog_md(lab: Lab, size: int, program: str) -> Tracker:
    repo, picked, done = lab.code(), ready(), ready()
    repo.run(program, "init", "bench", "--defaults", "--integration-mode", "none")
    repo.run(program, "config", "set", "remoteOperations", "false")
    write_backlog(repo, maps.usual(size))
    return {
        "next": lambda: repo.call(program, "task", "list", "--ready", "--limit", "1", "--plain"),
        "pick": lambda: repo.call(program, "task", "edit", str(next(picked) + 1), "-s", "In Progress", "-a", "bench"),
        "done": lambda: repo.call(program, "task", "edit", str(next(done) + 1), "-s", "Done"),
        "create": lambda: repo.call(program, "task", "create", "Follow up on a finding"),
        "search": lambda: repo.call(program, "search", maps.RARE_WORD, "--plain"),
    }, math.nan


def write_backlog(repo: Repo, tasks: list[maps.Task]) -> None:
    for task in tasks:
        after = json.dumps([f"TASK-{other + 1}" for other in task.after])
        head = f"id: TASK-{task.number + 1}\ntitle: {task.title}\nstatus: To Do\ncreated_date: '2026-01-01 00:00'"
        text = f"---\n{head}\ndependencies: {after}\n---\n\n## Description\n\n{task.description}\n"
        (repo.path / f"backlog/tasks/task-{task.number + 1} - {task.title.replace(' ', '-')}.md").write_text(text)


PEERS: dict[str, tuple[str, Callable[[Lab, int, str], Tracker]]] = {
    "beads_rust": ("br", beads_rust),
    "Backlog.md": ("backlog", backlog_md),
}


def run(lab: Lab, report: Report) -> None:
    installed = {name: (program, make) for name, (command, make) in PEERS.items() if (program := shutil.which(command))}
    rows: list[list[Cell]] = []
    # A peer takes seconds for a command.
    rounds = min(3, lab.scale.slow_rounds)
    for size in (size for size in lab.scale.sizes if size <= lab.scale.large):
        trackers = {"git-planr": ours(lab, size)}
        for name, (program, make) in installed.items():
            trackers[f"{name} {lab.code().run(program, '--version').split()[-1]}"] = make(lab, size, program)
        # By tracker, so that none always runs in the wake of another.
        cases = {(name, column): case for name, (own, _) in trackers.items() for column, case in own.items()}
        medians = {key: it.median for key, it in interleave(cases, rounds).items()}
        medians |= {(name, "import"): took for name, (_, took) in trackers.items() if not math.isnan(took)}
        rows += [[size, name, *(medians.get((name, column), "") for column in COLUMNS)] for name in trackers]
        if size in PLANR:
            rows.append([size, "Planr 1.7, as stated", *map(str, PLANR[size])])
        leads = [(time / medians["git-planr", it], it) for (name, it), time in medians.items() if name != "git-planr"]
        if leads:
            report.at_least(
                f"Least lead over an installed peer at {size:,} items (`{min(leads)[1]}`)", min(leads)[0], 2
            )
    caption = f"Median milliseconds of {rounds} runs; one run for import. Planr's rows were not measured here."
    report.add("Other trackers", caption, ["Items", "Tool", *COLUMNS], rows)
