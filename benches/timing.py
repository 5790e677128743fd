"""Timing whole processes, in turns, so that a change in the machine's load hits all of them alike."""

import math
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
GNU_TIME = shutil.which("gtime") or shutil.which("time")


@dataclass(frozen=True)
class Call:
    """A process to start. It must succeed, or the benchmark stops."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: str = os.devnull

    def timed(self, wrapper: Sequence[str] = ()) -> float:
        """Milliseconds from spawn to exit. `subprocess` would add its own cost to both sides of every ratio."""
        argv = [*wrapper, *self.argv]
        source, sink = os.pipe()
        streams: list[tuple[object, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, self.stdin, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, sink, 1),
            (os.POSIX_SPAWN_DUP2, sink, 2),
        ]
        os.chdir(self.cwd)
        began, said = time.perf_counter(), b""
        process = os.posix_spawn(argv[0], argv, self.env, file_actions=streams)
        os.close(sink)
        while chunk := os.read(source, 1 << 16):
            said = chunk
        status = os.waitpid(process, 0)[1]
        elapsed = since(began)
        os.close(source)
        if status != 0:
            raise RuntimeError(f"{' '.join(self.argv)} failed in {self.cwd}: {said.decode(errors='replace')}")
        return elapsed

    def measured(self) -> tuple[float, float]:
        """Milliseconds and peak megabytes. A child of this process would inherit its peak, so GNU time starts it."""
        if GNU_TIME is None:
            return self.timed(), math.nan
        with tempfile.NamedTemporaryFile("r") as peak:
            return self.timed([GNU_TIME, "-f", "%M", "-o", peak.name]), int(peak.read()) / 1024


@dataclass
class Samples:
    """Milliseconds of several runs, and the most memory that a run took."""

    times: list[float] = field(default_factory=list)
    megabytes: float = math.nan

    @property
    def median(self) -> float:
        return statistics.median(self.times)

    @property
    def p99(self) -> float:
        return sorted(self.times)[math.ceil(0.99 * len(self.times)) - 1]


def since(began: float) -> float:
    return (time.perf_counter() - began) * 1000


def stopwatch(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return since(began)


def interleave(cases: Mapping[Name, Callable[[], Call]], rounds: int) -> dict[Name, Samples]:
    """Runs each case once a round, in order. What a case does to prepare its call is not timed.

    One round before these warms the caches and measures memory.
    """
    samples = {name: Samples(megabytes=prepare().measured()[1]) for name, prepare in cases.items()}
    for _ in range(rounds):
        for name, prepare in cases.items():
            samples[name].times.append(prepare().timed())
    return samples


def wait_until(is_so: Callable[[], object], what: str, seconds: float = 60, step: float = 0.02) -> None:
    deadline = time.monotonic() + seconds
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(step)
