"""What history weighs, and what it does to the user's own git."""

import random

from ..aged import WRITES_PER_ITEM, aged, work_one_item
from ..lab import GIT, Lab, Repo
from ..mcp import Client
from ..report import Report
from ..timing import Call, interleave

FILES = 1_000


def kilobytes_a_write(lab: Lab, size: int) -> float:
    """As the program's own packing leaves them, indexes included."""
    repo, dice, writes = lab.usual(size), random.Random(0), 0
    packs, stamp = repo.path / ".git/objects/pack", repo.path / ".git/planr/packed"
    before, client = sum(file.stat().st_size for file in packs.iterdir()), Client(repo)
    while writes < lab.scale.packed_writes or not stamp.exists():
        if stamp.exists():
            # It packs once a minute at most, which would give a writer this quick larger packs than any team has.
            repo.settle()
            stamp.unlink()
        work_one_item(client, dice)
        writes += WRITES_PER_ITEM
    client.close()
    repo.settle()
    return (sum(file.stat().st_size for file in packs.iterdir()) - before) / writes / 1024


def with_code(repo: Repo) -> Repo:
    """Gives it files, and a remote that has all of its refs."""
    for number in range(FILES):
        (repo.path / f"file-{number}.txt").write_text(f"Line {number}\n" * 50)
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message", "Add the code")
    remote = repo.lab.fresh("remote")
    repo.git("clone", "--quiet", "--mirror", ".", str(remote))
    repo.git("remote", "add", "origin", remote.as_uri())
    # Or git would pack in the background while it is timed.
    repo.git("config", "maintenance.auto", "false")
    return repo


def run(lab: Lab, report: Report) -> None:
    scale, old, young = lab.scale, aged(lab), lab.usual(lab.scale.base)
    for size in [scale.base, scale.sizes[-1]]:
        report.at_most(
            f"History for each write at {size:,} items, once packed", kilobytes_a_write(lab, size), 1.5, " KB"
        )

    repos = {"No map": with_code(lab.code())}
    for name, repo in {f"{scale.base:,} items": young, f"After {scale.writes:,} writes": old}.items():
        repos[name] = with_code(repo)
        repo.planr("init")

    def case(command: str, repo: Repo) -> Call:
        return repo.call(GIT, command, "--quiet" if command != "status" else "--short")

    cases = {
        (it, name): lambda it=it, repo=repo: case(it, repo)
        for it in ["status", "fetch"]
        for name, repo in repos.items()
    }
    times = {key: found.median for key, found in interleave(cases, scale.rounds // 2).items()}
    times |= {("gc", name): case("gc", repo).timed() for name, repo in repos.items()}
    report.add(
        "The user's own git",
        f"Median milliseconds in a repository of {FILES:,} files, with nothing to report or fetch; one run for `gc`.",
        ["Command", *repos],
        ([f"`git {command}`", *(times[command, name] for name in repos)] for command in ["status", "fetch", "gc"]),
    )
    for command in ["status", "fetch", "gc"]:
        slowdown = times[command, list(repos)[-1]] / times[command, "No map"]
        report.at_most(f"`git {command}` after {scale.writes:,} writes, against no map", slowdown, 1.5)
