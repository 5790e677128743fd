"""The commands of an agent's day, in an order that can be repeated."""

from collections.abc import Callable
from functools import partial
from itertools import count, cycle

from .lab import GIT, Repo
from .maps import ASSIGNEE, COMMON_WORD, LABEL, RARE_WORD
from .timing import Call

Cases = dict[str, Callable[[], Call]]
YARDSTICK = "git --version"


def daily(repo: Repo) -> Cases:
    """A round finishes one item and makes one, so the map never runs out."""
    shown, numbers = repo.planr("pick", "--peek")["item"]["id"], count()

    def fixed(*arguments: str) -> Callable[[], Call]:
        return lambda: repo.planr_call(*arguments, "--json")

    return {
        "pick --peek": fixed("pick", "--peek"),
        "item show": fixed("item", "show", shown),
        "search": fixed("search", RARE_WORD),
        "search, a common word": fixed("search", COMMON_WORD),
        "item list": fixed("item", "list", "--limit", "20"),
        "trace item": fixed("trace", "item", shown, "--limit", "20"),
        "map status": fixed("map", "status"),
        "inbox": fixed("inbox"),
        "recover sweep": fixed("recover", "sweep"),
        "pick": fixed("pick"),
        "pick heartbeat": fixed("pick", "heartbeat"),
        "log add": fixed("log", "add", "--summary", "The tests pass", "--cmd", "make test"),
        "done": fixed("done", "--summary", "Wrote it, with tests"),
        "item create": lambda: repo.planr_call("item", "create", f"Follow up on finding {next(numbers)}", "--json"),
    }


def everyday(repo: Repo) -> Cases:
    """A person's commands. Each round edits another item, so that no history grows long, and takes that back."""
    edited = cycle(item["id"] for item in repo.planr("list", "--limit", "100")["items"])
    lines = {
        "list, by label": ["list", "--limit", "20", "--label", LABEL],
        "list, by assignee and age": ["list", "--limit", "20", "--assignee", ASSIGNEE, "--sort", "age"],
        "list, by last change": ["list", "--limit", "20", "--sort", "updated"],
        "list, by a word": ["list", "--limit", "20", RARE_WORD],
        "search, a part of a word": ["search", RARE_WORD[3:]],
        "status": ["status", "--since", "1s"],
    }
    reads: Cases = {name: partial(repo.planr_call, *words, "--json") for name, words in lines.items()}
    return reads | {
        "edit": lambda: repo.planr_call("edit", next(edited), "--add-label", "urgent", "--due", "friday", "--json"),
        "undo": lambda: repo.planr_call("undo", "--json"),
    }


def graph_wide(repo: Repo) -> Cases:
    # The first one reads the whole map, and is timed with such work.
    repo.planr("map", "lane")
    return {
        "map lane": lambda: repo.planr_call("map", "lane", "--critical", "--json"),
        "map pressure": lambda: repo.planr_call("map", "pressure", "--json"),
    }


def through_git(repo: Repo) -> Cases:
    return {"git planr pick --peek": lambda: repo.call(GIT, "planr", "pick", "--peek", "--json")}
