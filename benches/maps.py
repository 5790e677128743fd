"""Seeded task graphs, written in the format of beads, which git-planr and beads_rust both import."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path

VERBS = ["Add", "Fix", "Test", "Document", "Remove", "Rename", "Measure", "Split", "Merge", "Review"]
# The first words are drawn far more often than the last, as in real prose.
WORDS = ["parser", "cache", "index", "server", "client", "schema", "queue", "token", "config", "logging"] + [
    "".join(letters)
    for letters in product("bdfgklmnprstvz", "aeiou", "lmnrst", ["an", "ex", "ic", "om", "ur", "ip", "ad"])
]
WEIGHTS = list(accumulate(1 / (rank + 4) for rank in range(len(WORDS))))
COMMON_WORD = WORDS[0]
# Twenty items have it, whatever the size of the map.
RARE_WORD = "heliotrope"
# A tenth of the items have the label, and a twentieth the assignee.
LABEL, ASSIGNEE = "backend", "sam"
STAMP = "2026-01-01T00:00:00Z"


@dataclass
class Task:
    number: int
    title: str
    description: str
    after: list[int]
    is_closed: bool = False
    comments: int = 0


def prose(dice: random.Random, words: int) -> str:
    return " ".join(dice.choices(WORDS, cum_weights=WEIGHTS, k=words))


def tasks(count: int, after: Callable[[int, random.Random], list[int]]) -> list[Task]:
    dice = random.Random(count)
    made = [Task(n, f"{dice.choice(VERBS)} {prose(dice, 4)}", prose(dice, 16), after(n, dice)) for n in range(count)]
    for task in dice.sample(made, min(20, count)):
        task.title += f" {RARE_WORD}"
    return made


def usual(count: int) -> list[Task]:
    """A third of the items are ready, and the rest wait for one or two of the twenty before them."""

    def after(number: int, dice: random.Random) -> list[int]:
        recent = range(max(0, number - 20), number)
        return sorted(set(dice.choices(recent, k=dice.randint(1, 2)))) if number % 3 else []

    return tasks(count, after)


def chain(count: int) -> list[Task]:
    return tasks(count, lambda number, _: [number - 1] if number else [])


def fan(count: int) -> list[Task]:
    """Every item waits for the first, and the last waits for all."""
    return tasks(count, lambda number, _: list(range(number)) if number == count - 1 else [0] if number else [])


def many_logs(count: int) -> list[Task]:
    """Half of the records are logs on the first item."""
    made = usual(count // 2)
    made[0].comments = count // 2
    return made


def mostly_closed(count: int) -> list[Task]:
    made = usual(count)
    for task in made[: count * 19 // 20]:
        task.is_closed = True
    return made


def name(number: int) -> str:
    return f"bench-{number}"


def write_beads(made: list[Task], path: Path) -> Path:
    def issue(task: Task) -> dict[str, object]:
        own = {"issue_id": name(task.number), "created_at": STAMP}
        return {
            "id": name(task.number),
            "title": task.title,
            "description": task.description,
            "status": "closed" if task.is_closed else "open",
            "priority": 2,
            "issue_type": "task",
            "labels": [LABEL] if task.number % 10 == 1 else [],
            "assignee": ASSIGNEE if task.number % 20 == 1 else "",
            "created_at": STAMP,
            "updated_at": STAMP,
            "dependencies": [{**own, "depends_on_id": name(other), "type": "blocks"} for other in task.after],
            "comments": [{**own, "author": "bench", "text": f"Attempt {n} failed"} for n in range(task.comments)],
        }

    path.write_text("".join(json.dumps(issue(task)) + "\n" for task in made))
    return path
