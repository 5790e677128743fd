"""The git hooks with nothing to carry."""

from itertools import count

from ..commands import YARDSTICK
from ..distance import far
from ..lab import GIT, Lab
from ..report import Report
from ..timing import Call, interleave


def run(lab: Lab, report: Report) -> None:
    repo, numbers = lab.usual(lab.scale.large), count()
    bare = repo.publish()
    repo.planr("sync")
    repo.git("fetch", "--quiet")

    def push(*flags: str) -> Call:
        repo.commit("count.txt", str(next(numbers)))
        return repo.call(GIT, "push", "--quiet", *flags)

    found = interleave(
        {
            f"`{YARDSTICK}`": lab.yardstick,
            "The post-merge hook": lambda: repo.call(str(repo.path / ".git/hooks/post-merge"), "0"),
        },
        lab.scale.rounds,
    )
    found |= interleave(
        {"`git push --no-verify`": lambda: push("--no-verify"), "`git push`": push}, lab.scale.rounds // 4 + 1
    )
    with far(lab, bare) as remote:
        repo.git("remote", "set-url", "origin", remote.url)
        repo.planr("sync")
        before = len(remote.pushes + remote.fetches)
        push().timed()
    report.add(
        "Hooks",
        f"Milliseconds with {lab.scale.large:,} items and nothing to carry. Each push has one commit of code.",
        ["", "Median", "99th percentile"],
        ([name, it.median, it.p99] for name, it in found.items()),
    )
    report.at_most(
        "The post-merge hook, against git", found["The post-merge hook"].median / found[f"`{YARDSTICK}`"].median, 3
    )
    report.at_most("Network calls of an idle pre-push hook", len(remote.pushes + remote.fetches) - before - 1, 0, "")
