"""Imports a list in one clone. Eight workers on four clones then pick and finish until nothing is ready."""

import argparse
import gzip
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from program import git, planr, require

CLONES = 4
WORKERS = 8


class Crew:
    """Lets an idle worker sleep until another finishes something, and tells when all are idle."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.picks: list[tuple[str, str]] = []
        self.finished: list[str] = []
        self.idle = 0
        self.is_over = False

    def finish(self, item: str) -> None:
        with self.changed:
            self.finished.append(item)
            self.idle = 0
            self.changed.notify_all()

    def stop(self) -> None:
        with self.changed:
            self.is_over = True
            self.changed.notify_all()

    def rest(self, seen: int) -> None:
        with self.changed:
            if len(self.finished) == seen:
                self.idle += 1
                if self.idle == WORKERS:
                    self.stop()
                self.changed.wait_for(lambda: self.is_over or len(self.finished) > seen)

    def work(self, clone: Path, worker: str) -> None:
        try:
            while not self.is_over:
                seen = len(self.finished)
                packet = planr(clone, "pick", worker=worker)
                if packet["item"] is None:
                    self.rest(seen)
                    continue
                item = packet["item"]["id"]
                require(packet["confirmed"], f"the pick of {item} is provisional")
                self.picks.append((item, worker))
                planr(clone, "done", item, "--summary", "Done", worker=worker)
                self.finish(item)
        finally:
            self.stop()


def publish(root: Path, source: Path, untick: bool) -> list[Path]:
    """The clones, of which only the first has run git-planr."""
    git(root, "init", "-q", "--bare", "--initial-branch=main", "remote.git")
    url = (root / "remote.git").as_uri()
    clones = [root / f"clone-{number}" for number in range(CLONES)]
    git(root, "clone", "-q", url, clones[0].name)
    content = source.read_bytes()
    content = gzip.decompress(content) if source.suffix == ".gz" else content
    if untick:
        content = re.sub(rb"(?m)^(\s*- )\[[xX]\]", rb"\1[ ]", content)
    (clones[0] / "list").write_bytes(content)
    git(clones[0], "commit", "-q", "--allow-empty", "-m", "Start")
    planr(clones[0], "init")
    began = time.monotonic()
    counts = planr(clones[0], "import", "list", "--confirm")["remaining"]
    imported = time.monotonic()
    git(clones[0], "push", "-q", "origin", "HEAD:main")
    print(
        f"{source.name}: {counts['total']} items, {counts['total'] - counts['settled']} open;",
        f"import {imported - began:.2f} s, push {time.monotonic() - imported:.2f} s",
    )
    for clone in clones[1:]:
        git(root, "clone", "-q", url, clone.name)
    return clones


def free(shown: Any) -> int:
    """How many items are ready, and with their parents neither deferred nor a person's."""
    items = {item["id"]: item for item in shown["items"]}

    def is_kept(item: Any) -> bool:
        parent = items.get(item["parent_item_id"])
        is_own = item.get("assignee") or item.get("deferred_until")
        return bool(is_own or (parent and is_kept(parent)))

    return sum(it["status"] == "ready" and not is_kept(it) for it in items.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--untick", action="store_true", help="open every checkbox")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        clones = publish(Path(name), arguments.source, arguments.untick)
        before = planr(clones[0], "map", "show")
        crew, began = Crew(), time.monotonic()
        with ThreadPoolExecutor(WORKERS) as pool:
            jobs = [
                pool.submit(crew.work, clones[number % CLONES], f"worker-{number}")
                for number in range(WORKERS)
            ]
        for job in jobs:
            job.result()
        seconds = time.monotonic() - began

        for clone in clones + clones:
            planr(clone, "sync")
        first, *others = [planr(clone, "map", "show") for clone in clones]
        require(all(other == first for other in others), "the clones' maps differ")
        owners = dict(crew.picks)
        require(len(owners) == len(crew.picks), "an item was picked twice")
        require(len(owners) >= free(before) > 0, "too few were picked")
        require(free(first) == 0, "an item is still ready")
        require(not planr(clones[0], "conflicts")["conflicts"], "there are conflicts")
        items = {item["id"]: item for item in first["items"]}
        for item, worker in crew.picks:
            found = (items[item]["status"], items[item]["worker_id"])
            require(found == ("closed", worker), f"{item} of {worker} is {found}")
        order = {item: place for place, (item, _) in enumerate(crew.picks)}
        for link in first["links"]:
            if link["kind"] == "blocks" and link["to"] in order:
                is_in_order = order.get(link["from"], -1) < order[link["to"]]
                require(is_in_order, f"{link['to']} was picked before its blocker")
        shares = sorted(Counter(owners.values()).values())
        print(
            f"  {len(owners)} picks in {seconds:.1f} s, none twice, by workers as {shares};",
            f"all {CLONES} clones show {first['settled']} of {first['total']} settled",
        )


if __name__ == "__main__":
    main()
