"""Scratch repositories, sealed off from the user's own git configuration."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from . import maps
from .timing import Call, wait_until

GIT = shutil.which("git") or "git"
GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n"


@dataclass(frozen=True)
class Scale:
    """How much of everything a run does."""

    sizes: tuple[int, ...] = (100, 1_000, 10_000, 100_000)
    base: int = 1_000
    large: int = 10_000
    rounds: int = 100
    slow_rounds: int = 5
    writes: int = 100_000
    packed_writes: int = 2_000
    clones: tuple[int, ...] = (2, 8, 32)
    seconds: float = 12
    agent_seconds: float = 2
    files: int = 20_000
    watch_seconds: float = 60


SMOKE = Scale(
    sizes=(30, 60),
    base=30,
    large=60,
    rounds=2,
    slow_rounds=1,
    writes=50,
    packed_writes=50,
    clones=(2,),
    seconds=1,
    agent_seconds=0.1,
    files=50,
    watch_seconds=1,
)


@dataclass(frozen=True)
class Repo:
    lab: "Lab"
    path: Path
    env: dict[str, str]

    def call(self, *argv: str) -> Call:
        return Call(argv, self.path, self.env)

    def planr_call(self, *arguments: str) -> Call:
        return self.call(str(self.lab.program), *arguments)

    def run(self, *argv: str) -> str:
        done = subprocess.run(argv, cwd=self.path, env=self.env, input=b"", capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(argv)} failed in {self.path}: {(done.stdout + done.stderr).decode()}")
        return done.stdout.decode().strip()

    def git(self, *arguments: str) -> str:
        return self.run(GIT, *arguments)

    def planr(self, *arguments: str) -> Any:
        return json.loads(self.run(str(self.lab.program), "--json", *arguments))

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        argv, pipe = [str(self.lab.program), *arguments], subprocess.PIPE
        return subprocess.Popen(argv, cwd=self.path, env=self.env, stdin=pipe, stdout=pipe, text=True)

    def with_env(self, **variables: str) -> "Repo":
        return replace(self, env=self.env | variables)

    def worker(self, name: str) -> "Repo":
        return self.with_env(PLANR_WORKER_ID=name)

    def copy(self, parent: Path | None = None) -> "Repo":
        self.settle()
        return replace(self, path=shutil.copytree(self.path, self.lab.fresh("copy", parent), symlinks=True))

    def commit(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(text)
        self.git("add", "--force", name)
        self.git("commit", "--quiet", "--message", f"Write {name}")

    def publish(self) -> Path:
        """Gives it a remote with its code, and tells where that is. The map goes there with the next sync."""
        remote = self.lab.fresh("remote")
        self.git("init", "--quiet", "--bare", str(remote))
        # A host packs on its own time and its own processors.
        self.git("-C", str(remote), "config", "receive.autoGc", "false")
        self.git("remote", "add", "origin", remote.as_uri())
        self.git("push", "--quiet", "--no-verify", "--set-upstream", "origin", "main")
        self.planr("init")
        return remote

    def settle(self) -> None:
        """Waits for packing that a write left running in the background."""

        def is_quiet() -> bool:
            running = self.run("ps", "-A", "-ww", "-o", "args")
            return f"--git-dir {self.path}/.git " not in running

        wait_until(is_quiet, "packing to end", seconds=300)


@dataclass(eq=False)
class Lab:
    program: Path
    root: Path
    # For what outlasts the run.
    kept: Path
    scale: Scale
    lists: list[Path]
    numbers: "count[int]" = field(default_factory=count)
    originals: dict[int, Repo] = field(default_factory=dict)

    @cached_property
    def env(self) -> dict[str, str]:
        home = self.root / "home"
        home.mkdir()
        (home / ".gitconfig").write_text(GIT_CONFIG)
        path = f"{self.program.parent}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "HOME": str(home), "USER": "bench", "GIT_CONFIG_NOSYSTEM": "1"}

    def fresh(self, name: str, parent: Path | None = None) -> Path:
        return (parent or self.root) / f"{name}-{next(self.numbers)}"

    def yardstick(self) -> Call:
        return Call([GIT, "--version"], self.root, self.env)

    def code(self) -> Repo:
        """A repository with one commit and no map."""
        repo = Repo(self, self.fresh("repo"), self.env)
        repo.path.mkdir()
        repo.git("init", "--quiet")
        repo.commit("README.md", "A project to measure.\n")
        return repo

    def empty(self) -> Repo:
        repo = self.code()
        repo.planr("init")
        return repo

    def clone(self, remote: Path) -> Repo:
        path = self.fresh("clone")
        Repo(self, self.root, self.env).git("clone", "--quiet", remote.as_uri(), str(path))
        return Repo(self, path, self.env)

    def importing(self, source: Path) -> Repo:
        repo = self.empty()
        repo.planr("import", str(source), "--confirm")
        return repo

    def usual_list(self, size: int) -> Path:
        path = self.root / f"usual-{size}.jsonl"
        return path if path.exists() else maps.write_beads(maps.usual(size), path)

    def usual(self, size: int) -> Repo:
        """A repository of its own with the usual graph."""
        if size not in self.originals:
            self.originals[size] = self.importing(self.usual_list(size))
        return self.originals[size].copy()
