"""Work on the whole map: import, export, `map show`, a cold cache and a first sync."""

import statistics
from itertools import pairwise

from ..lab import Lab
from ..report import Report, figure

Cost = tuple[float, float]


def once(lab: Lab, size: int) -> dict[str, Cost]:
    repo, costs = lab.empty(), {}
    costs["`import`"] = repo.planr_call("import", str(lab.usual_list(size)), "--confirm").measured()
    costs["`export`"] = repo.planr_call("export", "--out", str(lab.fresh("export")), "--include-logs").measured()
    costs["`map show --json`"] = repo.planr_call("map", "show", "--json").measured()
    costs["The first `map lane`"] = repo.planr_call("map", "lane").measured()
    for cache in (repo.path / ".git/planr").glob("cache-*"):
        cache.unlink()
    costs["A cold cache"] = repo.planr_call("map", "status").measured()
    clone = lab.clone(repo.publish())
    costs["First `sync`, sending"] = repo.planr_call("sync").measured()
    costs["First `sync`, receiving"] = clone.planr_call("sync").measured()
    return costs


def run(lab: Lab, report: Report) -> None:
    scale = lab.scale
    sizes, found = [size for size in scale.sizes if size >= scale.base], {}
    for size in sizes:
        runs = [once(lab, size) for _ in range(scale.slow_rounds if size <= scale.large else 1)]
        for work in runs[0]:
            found[work, size] = statistics.median(it[work][0] for it in runs), max(it[work][1] for it in runs)
    works = list(dict.fromkeys(work for work, _ in found))
    report.add(
        "The whole map",
        f"Milliseconds and peak memory by number of items: the median of {scale.slow_rounds} runs up to"
        f" {scale.large:,}, and one run above. The memory is that of the largest process, which may be git.",
        ["Work", *sizes],
        ([work, *("{} ms, {} MB".format(*map(figure, found[work, size])) for size in sizes)] for work in works),
    )
    for work in works:
        steps = [(found[work, less], found[work, more]) for less, more in pairwise(sizes)]
        growth = max(after / before for less, more in steps for before, after in zip(less, more, strict=True))
        report.at_most(f"{work}: most growth in time or memory for ten times the items", growth, 12)
    git = statistics.median(lab.yardstick().timed() for _ in range(scale.rounds))
    report.at_most(f"`import` of {scale.large:,} items, against git", found["`import`", scale.large][0] / git, 1000)
