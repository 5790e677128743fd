"""History, made by real writes."""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from .lab import Lab, Repo
from .maps import prose
from .mcp import Client

WRITES_PER_ITEM = 5
IN_MEMORY = Path("/dev/shm")


def work_one_item(client: Client, dice: random.Random) -> None:
    made = client.call("item", "create", title=prose(dice, 5), description=prose(dice, 16))
    client.call("work", "pick", item=made["item"]["id"])
    client.call("memory", "log", summary=prose(dice, 12), cmd=["make test"])
    client.call("memory", "context", text=prose(dice, 16), item=made["item"]["id"])
    client.call("work", "done", summary=prose(dice, 12))


def aged(lab: Lab) -> Repo:
    """A copy of the usual small map after a long history. That takes minutes to make, so it is kept for later runs."""
    kept = lab.kept / f"after-{lab.scale.writes}-writes"
    if not kept.exists():
        print(f"Making {kept}", file=sys.stderr)
        # Making it is not measured, so it need not wait for a disk.
        with tempfile.TemporaryDirectory(dir=IN_MEMORY if IN_MEMORY.is_dir() else lab.root) as folder:
            repo = lab.usual(lab.scale.base).copy(Path(folder))
            client, dice = Client(repo), random.Random(0)
            for _ in range(lab.scale.writes // WRITES_PER_ITEM):
                work_one_item(client, dice)
            client.close()
            # One more write packs what is loose, which would otherwise happen while commands are timed.
            repo.settle()
            (repo.path / ".git/planr/packed").unlink(missing_ok=True)
            repo.planr("note", "add", "Packed")
            shutil.move(repo.copy(lab.kept).path, kept)
    return Repo(lab, kept, lab.env).copy()
