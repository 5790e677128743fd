"""Running git and git-planr, and failing with a reason."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


def require(holds: object, failure: str) -> None:
    if not holds:
        raise AssertionError(failure)


def git(folder: Path, *words: str, worker: str = "setup") -> str:
    variables = {**os.environ, "PLANR_WORKER_ID": worker}
    ran = subprocess.run(
        ["git", *words],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )
    require(ran.returncode == 0, f"git {' '.join(words)}: {ran.stdout}{ran.stderr}")
    return ran.stdout


def planr(folder: Path, *words: str, worker: str = "setup") -> Any:
    return json.loads(git(folder, "planr", "--json", *words, worker=worker))
