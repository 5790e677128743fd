"""Times git-planr as whole processes, against `git --version` in the same run, and checks its targets."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from .lab import GIT, SMOKE, Lab, Scale
from .parts import contention, daily, history, hooks, peers, runner, schedule, servers, shapes, sync, whole, writers
from .report import Report

TOP = Path(__file__).resolve().parent.parent
FIGURES = "\n## Figures\n\n"
PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (daily, peers, shapes, whole, writers, history, sync, hooks, contention, servers, runner, schedule)
}


def options() -> argparse.Namespace:
    listing = "".join(f"\n  {name:12}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "python3 -m benches",
        description=__doc__,
        epilog=f"parts:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="run only these [default: all]")
    parser.add_argument("--program", type=Path, help="the git-planr to time [default: a release build of this source]")
    parser.add_argument("--list", type=Path, action="append", default=[], help="a real task list to time too")
    parser.add_argument(
        "--out", type=Path, default=TOP / "target/bench", help="for the results, and the map with a long history"
    )
    parser.add_argument("--scratch", type=Path, help="where to work, on a real disk [default: the --out folder]")
    parser.add_argument("--smoke", action="store_true", help="tiny maps and few rounds: shows only that it runs")
    parser.add_argument("--update-docs", action="store_true", help="put the tables and the plot in docs/")
    given = parser.parse_args()
    if given.update_docs and (given.parts or given.smoke):
        parser.error("--update-docs needs a full run")
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; there are {', '.join(PARTS)}")
    return given


def built() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=TOP, check=True)
    return TOP / os.environ.get("CARGO_TARGET_DIR", "target") / "release/git-planr"


def machine() -> str:
    git = subprocess.run([GIT, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    return f"{platform.system()} {platform.release()}, {platform.machine()}, {os.cpu_count()} cores, {git}."


def update_docs(out: Path) -> None:
    page = TOP / "docs/performance.md"
    page.write_text(page.read_text().partition(FIGURES)[0] + FIGURES + (out / "performance.md").read_text())
    shutil.copy(out / "performance.svg", TOP / "docs")


def main() -> None:
    given = options()
    program, out = (given.program or built()).resolve(), given.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    report, failed = Report(out), []
    with tempfile.TemporaryDirectory(dir=(given.scratch or out).resolve(), ignore_cleanup_errors=True) as scratch:
        lab = Lab(
            program, Path(scratch), out, SMOKE if given.smoke else Scale(), [path.resolve() for path in given.list]
        )
        for name in given.parts or PARTS:
            began = time.monotonic()
            try:
                PARTS[name].run(lab, report)
            except (RuntimeError, OSError):
                # The other parts take minutes, and are still worth having.
                traceback.print_exc()
                failed.append(name)
            report.save(machine())
            print(f"({name} took {time.monotonic() - began:.0f} s)\n", file=sys.stderr)
    print(f"{report.verdicts()}\n\nThe tables are in {out / 'performance.md'}")
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}")
    if given.update_docs:
        update_docs(out)


main()
