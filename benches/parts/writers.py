"""Sixteen writers in one repository, against one."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..lab import Lab
from ..report import Report
from ..timing import Samples, stopwatch

MANY = 16


def run(lab: Lab, report: Report) -> None:
    repo, writes = lab.usual(lab.scale.base), MANY * max(1, lab.scale.rounds // 10)
    rates: dict[int, list[float]] = {1: [], MANY: []}
    waits = {writers: Samples() for writers in rates}

    def write(number: int) -> float:
        return repo.planr_call("item", "create", f"Finding {number}").timed()

    def burst(writers: int) -> None:
        with ThreadPoolExecutor(writers) as pool:
            waits[writers].times += pool.map(write, range(writes))

    for writers in list(rates) * lab.scale.slow_rounds:
        rates[writers].append(writes / stopwatch(partial(burst, writers)) * 1000)
        repo.settle()
    lost = lab.scale.base + sum(len(it.times) for it in waits.values()) - repo.planr("map", "status")["total"]
    rate = {writers: statistics.median(found) for writers, found in rates.items()}
    report.add(
        "Writers in one repository",
        f"`item create` without a pause, in {lab.scale.slow_rounds} bursts of {writes}.",
        ["Writers", "Writes a second", "Median ms", "99th percentile"],
        ([writers, rate[writers], waits[writers].median, waits[writers].p99] for writers in rates),
    )
    report.at_least(f"Throughput of {MANY} writers, against one", rate[MANY] / rate[1], 0.8)
    report.at_most("Writes that failed or were lost", lost, 0, "")
