"""A sync by the size of the change and of the map."""

import statistics

from ..lab import Lab, Repo
from ..report import Report

CHANGES = [0, 1, 100]


def exchange(sender: Repo, receiver: Repo, changes: int) -> tuple[float, float]:
    """Milliseconds to send, and to receive and show."""
    if changes:
        source = sender.lab.fresh("new").with_suffix(".md")
        source.write_text("".join(f"- [ ] Task {number} of {source.stem}\n" for number in range(changes)))
        sender.planr("import", str(source), "--confirm", "--parallel", "--as", source.stem)
    sent = sender.planr_call("sync").timed()
    return sent, receiver.planr_call("sync").timed() + receiver.planr_call("map", "status").timed()


def run(lab: Lab, report: Report) -> None:
    scale, found = lab.scale, {}
    sizes = [size for size in scale.sizes if size >= scale.base]
    for size in sizes:
        sender = lab.usual(size)
        receiver = lab.clone(sender.publish())
        exchange(sender, receiver, 0)
        for changes in CHANGES:
            runs = [exchange(sender, receiver, changes) for _ in range(scale.slow_rounds)]
            for side, times in zip(["Send", "Receive"], zip(*runs, strict=True), strict=True):
                found[side, changes, size] = statistics.median(times)
    rows = [(side, changes) for side in ["Send", "Receive"] for changes in CHANGES]
    report.add(
        "Sync",
        f"Median milliseconds of {scale.slow_rounds} runs by number of items, with a remote on the same disk, whose"
        " own work counts. Receiving includes the next `map status`.",
        ["", "New items", *sizes],
        ([side, changes, *(found[side, changes, size] for size in sizes)] for side, changes in rows),
    )
    for side, changes in [("Send", 0), ("Send", 1), ("Receive", 1)]:
        growth = found[side, changes, sizes[-1]] / found[side, changes, sizes[0]]
        report.at_most(f"{side} {changes} at {sizes[-1]:,} items, against {sizes[0]:,}", growth, 1.5)
