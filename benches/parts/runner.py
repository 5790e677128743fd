"""The runner with scripted agents: its overhead, its cost when idle, and its pushes."""

import contextlib
import os
import shlex
import signal
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ..distance import far
from ..lab import Lab, Repo
from ..report import Cell, Report
from ..timing import Samples, wait_until

AGENT = Path(__file__).resolve().parent.parent / "agent.sh"
RULES = 'auto_merge = true\nstart_after = "landed"\n\n[[check]]\nname = "test"\nrun = "test -f README.md"\n'
LEVELS, WIDTH, AGENTS = 3, 4, 6


def staffed(repo: Repo, seconds: float) -> tuple[Repo, Path]:
    """Also tells the folder in which each maker leaves a file as it starts."""
    starts = repo.lab.fresh("starts")
    starts.mkdir()
    repo.commit(".planr/config.toml", RULES)
    repo.git("config", "planr.agent", shlex.quote(str(AGENT)))
    return repo.with_env(BENCH_STARTS=str(starts), BENCH_SECONDS=str(seconds)), starts


def assigned(repo: Repo, title: str, *after: str) -> str:
    item: str = repo.planr("item", "create", title, *(f"--after={other}" for other in after))["item"]["id"]
    repo.planr("assign", item)
    return item


@contextlib.contextmanager
def running(repo: Repo) -> Iterator[int]:
    runner = repo.start("run")
    try:
        yield runner.pid
        if runner.poll() is not None:
            raise RuntimeError(f"the runner ended by itself in {repo.path}")
    finally:
        runner.send_signal(signal.SIGINT)
        runner.communicate()


def twelve_changes(lab: Lab) -> tuple[float, Samples]:
    """Seconds until all have landed, and the milliseconds from each landing to the start of the change that waited."""
    repo, starts = staffed(lab.empty(), lab.scale.agent_seconds)
    levels = [[assigned(repo, f"Change {n}") for n in range(WIDTH)]]
    while len(levels) < LEVELS:
        levels.append([assigned(repo, f"After {before[:30]}", before) for before in levels[-1]])
    seconds = repo.planr_call("run", "--until-idle", "--check").timed() / 1000
    events = repo.planr("event", "list", "--limit", "1000")["events"]
    landed = {it["item_id"]: datetime.fromisoformat(it["at"]).timestamp() for it in events if it["kind"] == "land"}
    if len(landed) != LEVELS * WIDTH:
        raise RuntimeError(f"only {len(landed)} changes landed in {repo.path}")
    pairs = [pair for level in range(1, LEVELS) for pair in zip(levels[level - 1], levels[level], strict=True)]
    return seconds, Samples([((starts / after).stat().st_mtime - landed[before]) * 1000 for before, after in pairs])


def idle(lab: Lab) -> tuple[float, float]:
    """The percentage of a core, and peak megabytes."""

    def busy_seconds(process: Path) -> float:
        # User and system time, of the process and of the children that it has waited for.
        ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    with running(staffed(lab.usual(lab.scale.large), 0)[0]) as pid:
        process = Path(f"/proc/{pid}")
        time.sleep(1)
        before = busy_seconds(process)
        time.sleep(lab.scale.seconds)
        peak = (process / "status").read_text().partition("VmHWM:")[2].split()[0]
        return (busy_seconds(process) - before) / lab.scale.seconds * 100, int(peak) / 1024


def pushes_a_minute(lab: Lab) -> float:
    repo, starts = staffed(lab.empty(), 3600)
    for number in range(AGENTS):
        assigned(repo, f"Long change {number}")
    with far(lab, repo.publish()) as remote:
        repo.git("remote", "set-url", "origin", remote.url)
        repo.planr("sync")
        with running(repo):
            wait_until(lambda: len(list(starts.iterdir())) == AGENTS, "the agents to start")
            before = len(remote.pushes)
            time.sleep(lab.scale.watch_seconds)
            return (len(remote.pushes) - before) * 60 / lab.scale.watch_seconds


def run(lab: Lab, report: Report) -> None:
    (seconds, handovers), needed = twelve_changes(lab), LEVELS * lab.scale.agent_seconds
    rows: list[list[Cell]] = [
        [f"Seconds for {LEVELS * WIDTH} changes in {LEVELS} levels, of which the agents need {needed:g}", seconds],
        ["Median milliseconds from a landing to its dependent's agent", handovers.median],
        ["The longest of those", max(handovers.times)],
    ]
    report.at_most(f"{LEVELS * WIDTH} changes, against what their agents need", seconds / needed, 1.3)
    report.at_most("From a landing to its dependent's agent, at the longest", max(handovers.times), 200, " ms")
    if Path("/proc/self/stat").exists():
        percent, megabytes = idle(lab)
        rows += [
            [f"Percent of a core when idle on {lab.scale.large:,} items", percent],
            ["Its peak megabytes", megabytes],
        ]
        report.at_most("An idle runner's share of a core", percent, 1, "%")
        report.at_most("An idle runner's memory", megabytes, 50, " MB")
    pushes = pushes_a_minute(lab)
    rows.append([f"Pushes a minute with {AGENTS} agents at work, watched for {lab.scale.watch_seconds:g} s", pushes])
    report.at_most(f"Pushes a minute with {AGENTS} agents at work", pushes, 6, "")
    report.add(
        "The runner",
        'With a scripted agent, one check, review on, and `start_after = "landed"`.',
        ["", "Measured"],
        rows,
    )
