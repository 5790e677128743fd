"""Confirmed picks over 100 ms of round trip: alone, and with many clones or workers at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from .. import maps
from ..distance import FarRemote, far
from ..lab import GIT, Lab, Repo
from ..report import Cell, Report
from ..timing import Call, Samples, interleave, since

# All are ready, and they outlast the run.
ITEMS = 1_000


def shared_map(lab: Lab) -> Path:
    repo = lab.importing(maps.write_beads(maps.tasks(ITEMS, lambda *_: []), lab.root / "ready.jsonl"))
    bare = repo.publish()
    repo.planr("sync")
    return bare


def joined(lab: Lab, bare: Path, remote: FarRemote, clones: int) -> list[Repo]:
    repo = lab.clone(bare)
    repo.git("remote", "set-url", "origin", remote.url)
    repo.planr("sync")
    repo.planr("map", "status")
    return [repo.copy() for _ in range(clones)]


def alone(repo: Repo, report: Report) -> None:
    numbers = count()

    def push() -> Call:
        repo.commit("count.txt", str(next(numbers)))
        return repo.call(GIT, "push", "--quiet", "--no-verify")

    found = interleave({"push": push, "pick": lambda: repo.planr_call("pick")}, repo.lab.scale.slow_rounds)
    push_time, pick_time = found["push"].median, found["pick"].median
    what = f"A confirmed pick ({pick_time:.0f} ms), against a bare `git push` ({push_time:.0f} ms)"
    report.at_most(what, pick_time / push_time, 1.5)


def race(workers: list[Repo], remote: FarRemote, seconds: float) -> tuple[list[Cell], int]:
    """A row of the table, and how many picks went wrong: refused, provisional, or of an item that another has."""
    began, pushes = time.monotonic(), len(remote.pushes)

    def work(repo: Repo) -> list[tuple[float, float, str | None]]:
        picks = []
        while time.monotonic() < began + seconds:
            asked = time.perf_counter()
            try:
                packet = repo.planr("pick")
            except RuntimeError:
                packet = {}
            picks.append((since(asked), time.monotonic(), packet["item"]["id"] if packet.get("confirmed") else None))
        return picks

    with ThreadPoolExecutor(len(workers)) as pool:
        by_worker = list(pool.map(work, [repo.worker(f"worker-{n}") for n, repo in enumerate(workers)]))
    picks = [pick for own in by_worker for pick in own]
    waits, shares = Samples([wait / 1000 for wait, _, _ in picks]), [len(own) for own in by_worker]
    rate = sum(ended <= began + seconds for _, ended, _ in picks) / seconds
    tries = (len(remote.pushes) - pushes) / len(picks)
    row: list[Cell] = [rate, tries, waits.median, max(waits.times), f"{min(shares)} to {max(shares)}"]
    return row, len(picks) - len({item for _, _, item in picks if item})


def run(lab: Lab, report: Report) -> None:
    scale, bare, went_wrong = lab.scale, shared_map(lab), 0
    rows: list[list[Cell]] = []
    with far(lab, bare) as remote:
        alone(joined(lab, bare, remote, 1)[0], report)
        for clones, each in [(1, 8), *((clones, 1) for clones in scale.clones)]:
            row, wrong = race(joined(lab, bare, remote, clones) * each, remote, scale.seconds)
            rows.append([clones, clones * each, *row])
            went_wrong += wrong
    report.at_most("Picks in a race that gave up, or took an item twice", went_wrong, 0, "")
    report.add(
        "Picks on one remote",
        f"Every worker picks without a pause for {scale.seconds:g} s, and then waits for its last pick. Pushes beyond"
        " one for each pick are retries.",
        ["Clones", "Workers", "Picks a second", "Pushes a pick", "Median wait, s", "Longest, s", "Picks of one worker"],
        rows,
    )
