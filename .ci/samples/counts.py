"""Imports each sample, and holds the report and the map against the counts in SOURCES.md."""

import gzip
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from program import git, planr, require

COLUMNS = {
    "Tasks": "tasks",
    "Done": "done",
    "Open": "open",
    "Other": "other",
    "Blocking": "blocking",
    "Parent": "parent",
    "Missing": "missing",
    "Cycles": "cycles",
    "Dup ids": "duplicate_ids",
}
SETTLED = ("closed", "closed_partial", "cancelled")


@contextmanager
def new_map() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        git(Path(name), "init", "-q")
        planr(Path(name), "init")
        yield Path(name)


def table(data: Path) -> list[dict[str, str]]:
    lines = (data / "SOURCES.md").read_text().splitlines()
    head, _, *rows = [
        [cell.strip(" `") for cell in line.strip("|").split("|")]
        for line in lines
        if line.startswith("|")
    ]
    return [dict(zip(head, row, strict=True)) for row in rows]


def check_accounts(report: Any, shown: Any) -> None:
    """Every task and link of the source is in the map or in the report."""
    source, items = report["source"], shown["items"]
    skipped = Counter(skip["type"] for skip in report["skipped"])
    warned = Counter(warning["code"] for warning in report["warnings"])
    require(
        len(items) + skipped["item"]
        == source["tasks"] + source["groups"] + source["placeholders"],
        f"{len(items)} items and {skipped['item']} skipped, of {source}",
    )
    settled = sum(item["status"] in SETTLED for item in items)
    require(settled >= source["done"] - skipped["item"], "finished tasks are open")
    blocks = sum(link["kind"] == "blocks" for link in shown["links"])
    require(
        blocks + skipped["dependency"] >= source["blocking"] + source["implied"],
        f"{blocks} links and {skipped['dependency']} skipped, of {source}",
    )
    children = sum(item["parent_item_id"] is not None for item in items)
    related = sum(link["kind"] == "related" for link in shown["links"])
    demoted = related if warned["several_parents"] else 0
    require(
        children + skipped["parent"] + demoted >= source["parent"],
        f"{children} children and {skipped['parent']} skipped, of {source}",
    )


def check_beads(path: Path, expected: int, report: Any, shown: Any) -> str:
    """Reads the file anew: closed issues are closed, and unblocked ones ready unless a rule says why not."""
    content = path.read_bytes()
    lines = (gzip.decompress(content) if path.suffix == ".gz" else content).splitlines()
    issues = {issue["id"]: issue for issue in map(json.loads, lines)}
    items = {item["imported_id"]: item for item in shown["items"]}
    skipped = {skip["id"] for skip in report["skipped"] if skip["type"] == "item"}
    warned = {(warning.get("id"), warning["code"]) for warning in report["warnings"]}
    waiting = {link["to"] for link in shown["links"] if link["kind"] == "blocks"}
    parents = {item["id"]: item["parent_item_id"] for item in shown["items"]}

    def inherits(item: str | None) -> bool:
        return item is not None and (item in waiting or inherits(parents[item]))

    def is_met(edge: Any) -> bool:
        status = issues.get(edge["depends_on_id"], {"status": "closed"})["status"]
        return edge["type"] != "blocks" or status in ("closed", "tombstone")

    reasons: Counter[str] = Counter()
    for name, issue in issues.items():
        require((name in items) != (name in skipped), f"{name} is not accounted for")
        item = items.get(name, {"status": "skipped"})
        if issue["status"] == "closed":
            require(item["status"] in ("closed", "skipped"), f"{name} is not closed")
        elif issue["status"] == "open" and all(
            map(is_met, issue.get("dependencies") or [])
        ):
            if item.get("deferred_until"):
                reasons["deferred"] += 1
            elif item["status"] in ("ready", "skipped"):
                reasons[item["status"]] += 1
            elif item["status"] == "blocked" or (name, "parent_closes") in warned:
                reasons["gates"] += 1
            else:
                is_explained = (name, "read_as_blocking") in warned or inherits(
                    item["parent_item_id"]
                )
                require(is_explained, f"{name} is {item['status']} for no reason")
                reasons["waiting with a parent or by another kind of link"] += 1
    require(reasons.total() == expected, f"{reasons.total()} unblocked, not {expected}")
    return f"; {expected} unblocked: " + ", ".join(
        f"{count} {why}" for why, count in reasons.most_common()
    )


def check_again(folder: Path, path: Path, shown: Any) -> None:
    """A second import adds nothing, and a package of the map gives the same map."""
    require(
        not planr(folder, "import", str(path), "--confirm")["changed"],
        "a second import changes the map",
    )
    package = str(folder / "package.json")
    planr(folder, "export", "--include-plans", "--include-logs", "--out", package)
    with new_map() as copy:
        planr(copy, "import", package, "--confirm")
        require(planr(copy, "map", "show") == shown, "a round trip changes the map")


def check_list(path: Path, row: dict[str, str]) -> str:
    with new_map() as folder:
        began = time.monotonic()
        report = planr(folder, "import", str(path), "--confirm")["report"]
        seconds = time.monotonic() - began
        shown = planr(folder, "map", "show")
        for column, field in COLUMNS.items():
            found = report["source"][field]
            if field == "blocking":
                found -= sum(
                    warning["code"] == "read_as_blocking"
                    for warning in report["warnings"]
                )
            require(
                found == int(row[column]), f"{column} is {found}, not {row[column]}"
            )
        check_accounts(report, shown)
        told = f"{row['Tasks']} tasks, {shown['total']} items, {len(report['skipped'])} skips, {seconds:.2f} s"
        if row["Unblocked"] != "-":
            told += check_beads(path, int(row["Unblocked"]), report, shown)
        check_again(folder, path, shown)
        return told


def check_planr(path: Path) -> str:
    package = json.loads(path.read_text())
    with new_map() as folder:
        report = planr(folder, "import", str(path), "--confirm")["report"]
        shown = planr(folder, "map", "show")
        for part in ("logs", "contexts", "plans", "review_artifacts"):
            require(report["created"][part] == len(package[part]), f"{part} differ")
        require(len(shown["links"]) == len(package["map"]["links"]), "links differ")
        ours = {item["imported_id"]: item["status"] for item in shown["items"]}
        for item in package["map"]["items"]:
            status = ours[item["id"]]
            is_open = status not in SETTLED and item["status"] not in SETTLED
            require(is_open or status == item["status"], f"{item['id']} is {status}")
        plans = planr(folder, "plan", "list")["plans"]
        files = sum(
            len(planr(folder, "plan", "show", plan["id"])["files"]) for plan in plans
        )
        skips = sum(skip["type"] == "file" for skip in report["skipped"])
        require(files + skips == len(package["plan_files"]), "plan files differ")
        check_again(folder, path, shown)
        return f"{report['created']}, {files} plan files, {skips} skipped"


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    rows = table(data)
    require(rows, "SOURCES.md has no table")
    for row in rows:
        print(row["File"], end=": ", flush=True)
        print(check_list(data / row["File"], row))
    print("planr/package.json:", check_planr(data / "planr/package.json"))


if __name__ == "__main__":
    main()
