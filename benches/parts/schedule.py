"""Whole plans from assigned to landed, against running their stages one after another."""

import contextlib
import json
import random
import shlex
import time
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ..distance import far
from ..lab import Lab, Repo
from ..report import Cell, Report

AGENT = Path(__file__).resolve().parent.parent / "staged-agent.sh"
# In units of half of `Scale.agent_seconds`.
CHECK = 2


@dataclass(frozen=True)
class Issue:
    after: tuple[int, ...] = ()
    making: float = 4
    reviewing: float = 2
    rejections: int = 0

    def in_turn(self) -> float:
        return (1 + self.rejections) * (self.making + CHECK + self.reviewing) + CHECK


@dataclass(frozen=True)
class Shape:
    name: str
    issues: list[Issue]
    runners: int = 1
    files: int = 0
    setup: float = 0

    def in_turn(self) -> float:
        ends: list[float] = []
        for issue in self.issues:
            ends.append(max((ends[before] for before in issue.after), default=0) + self.setup + issue.in_turn())
        return max(ends)


def shapes(lab: Lab) -> list[Shape]:
    levels = [Issue(tuple(range(max(0, at // 3 * 3 - 3), at // 3 * 3))) for at in range(12)]
    chains = [Issue((at - 3,) if at >= 3 else ()) for at in range(12)]
    dice = random.Random(1)
    uneven = [replace(issue, making=dice.randint(1, 7), reviewing=dice.randint(1, 3)) for issue in chains]
    return [
        Shape("Twelve in four levels", levels),
        Shape("One chain of four", [Issue(), Issue((0,)), Issue((1,)), Issue((2,))]),
        Shape("A fan of five behind one", [Issue(), *[Issue((0,))] * 5]),
        Shape("A diamond", [Issue(), Issue((0,)), Issue((0,)), Issue((1, 2))]),
        Shape("Three chains, uneven times", uneven),
        Shape(
            "Three chains, one in five sent back", [replace(it, rejections=at % 5 == 1) for at, it in enumerate(chains)]
        ),
        Shape("Three chains, three runners, a far remote", chains, runners=3),
        Shape(f"Three chains, {lab.scale.files:,} files, a slow setup", chains, files=lab.scale.files, setup=2),
    ]


def prepared(lab: Lab, shape: Shape, start_after: str) -> Repo:
    repo, unit = lab.empty(), lab.scale.agent_seconds / 2
    for number in range(shape.files):
        folder = repo.path / f"src/{number % 200}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n")
    repo.git("add", "--all")
    rules = ["auto_merge = true", f'start_after = "{start_after}"' * (start_after != "ready")]
    if shape.setup:
        # As with a package manager, it is slow only where it has not run before.
        rules.append(
            f'setup = "test -d node_modules || {{ sleep {shape.setup * unit}; mkdir node_modules; }}; touch node_modules/x"'
        )
    repo.commit(".gitignore", "node_modules\n")
    repo.commit(
        ".planr/config.toml", "\n".join([*rules, "[[check]]", 'name = "test"', f'run = "sleep {CHECK * unit}"'])
    )
    items: list[str] = []
    for number, issue in enumerate(shape.issues):
        stages = f"Stages: {issue.making * unit} {issue.reviewing * unit} {issue.rejections:d}"
        after = (f"--after={items[before]}" for before in issue.after)
        items.append(repo.planr("item", "create", f"Change {number}", "--description", stages, *after)["item"]["id"])
    repo.planr("assign", *items)
    return repo


def measured(lab: Lab, shape: Shape, start_after: str) -> tuple[float, int]:
    """The seconds until the last landing, and the agents' turns."""
    repo = prepared(lab, shape, start_after)
    turns: Counter[str] = Counter()
    with contextlib.ExitStack() as stack:
        clones = [repo]
        if shape.runners > 1:
            remote = repo.publish()
            repo.planr("sync")
            clones += [lab.clone(remote) for _ in range(shape.runners - 1)]
            url = stack.enter_context(far(lab, remote)).url
            for clone in clones:
                clone.git("remote", "set-url", "origin", url)
                clone.planr("init")
                clone.planr("sync")
        for clone in clones:
            clone.git("config", "planr.agent", shlex.quote(str(AGENT)))
        jobs, began = ["--jobs=2"] * (shape.runners > 1), time.time()
        for runner in [clone.start("--json", "run", "--until-idle", *jobs) for clone in clones]:
            for change in json.loads(runner.communicate()[0])["progress"]:
                turns[change["number"]] = max(change["tokens"] or 0, turns[change["number"]])
        if shape.runners > 1:
            repo.planr("sync")
    landings = [it for it in repo.planr("event", "list", "--limit", "5000")["events"] if it["kind"] == "land"]
    if len(landings) != len(shape.issues):
        raise RuntimeError(f"only {len(landings)} changes landed in {repo.path}")
    return max(datetime.fromisoformat(it["at"]).timestamp() for it in landings) - began, turns.total()


def run(lab: Lab, report: Report) -> None:
    rows: list[list[Cell]] = []
    for at, shape in enumerate(shapes(lab)):
        in_turn = shape.in_turn() * lab.scale.agent_seconds / 2
        row: list[Cell] = [shape.name, in_turn, sum(2 + 2 * issue.rejections for issue in shape.issues)]
        for start_after, goal in [("ready", 1.5), ("made", 2)]:
            seconds, turns = measured(lab, shape, start_after)
            row += [seconds, in_turn / seconds, turns]
            if at == 0:
                report.at_least(f"{shape.name} with start_after {start_after}, lead", in_turn / seconds, goal)
        rows.append(row)
    head = ["Plan", "In turn, s", "Turns", "`ready`, s", "Lead", "Turns", "`made`, s", "Lead", "Turns"]
    caption = (
        f"With `auto_merge` and scripted agents. A maker takes {2 * lab.scale.agent_seconds:g} s, and a check and a review"
        f' {lab.scale.agent_seconds:g} s each. "In turn" is not measured: it is the longest path through the plan if each'
        " change is made, checked, reviewed and checked by the queue before its dependents start, with no overhead."
    )
    report.add("From assigned to landed", caption, head, rows)
