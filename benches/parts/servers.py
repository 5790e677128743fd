"""Picks over MCP and HTTP, pages, and how soon an open page hears of a change."""

import json
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPResponse
from typing import Any

from ..commands import YARDSTICK
from ..lab import Lab, Repo
from ..mcp import Client
from ..report import Report
from ..timing import Samples, stopwatch, wait_until

AT_ONCE = 50


class Web:
    def __init__(self, repo: Repo) -> None:
        self.token = repo.planr("token", "new", "--role", "write")["token"]
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.server = repo.start("serve", "--port", str(self.port), "--no-open")
        wait_until(self.is_up, "the server")

    def is_up(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def open(self, path: str, body: object = None, worker: str = "http") -> HTTPResponse:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", "Planr-Worker": worker}
        connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {response.read()!r}")
        return response

    def pick(self, worker: str = "http") -> Any:
        return json.load(self.open("/v1/pick", {}, worker))


def news(repo: Repo, web: Web) -> float:
    """Milliseconds from the start of a command until a page that was told of it has fetched itself again."""
    stream = web.open("/live")

    def hear() -> None:
        while not stream.readline().startswith(b"data:"):
            assert not stream.isclosed()

    def change_and_hear() -> None:
        repo.planr("item", "create", "News", "--priority", "-1")
        hear()
        web.open("/").read()

    hear()
    # A new listener may be told once of the state that it already has.
    time.sleep(0.2)
    took = stopwatch(change_and_hear)
    stream.close()
    return took


def measure(lab: Lab, report: Report, repo: Repo, client: Client, web: Web) -> None:
    item = repo.planr("pick", "--peek")["item"]["id"]
    pages = {"/": "/", "/plans": "/plans", "/items/{item}": f"/items/{item}", "/review": "/review"}

    def page(path: str) -> Callable[[], float]:
        return lambda: stopwatch(lambda: web.open(path).read())

    cases = {
        f"`{YARDSTICK}`": lab.yardstick().timed,
        "A pick by the command line": repo.planr_call("pick", "--json").timed,
        "A pick over MCP": lambda: stopwatch(lambda: client.call("work", "pick")),
        "A pick over HTTP": lambda: stopwatch(web.pick),
        **{f"The page `{name}`": page(path) for name, path in pages.items()},
    }
    found = {name: Samples() for name in cases}
    for name in list(cases) * (lab.scale.rounds // 2):
        found[name].times.append(cases[name]())
    told = "From a command to an open page"
    found[told] = Samples([news(repo, web) for _ in range(lab.scale.slow_rounds)])
    caption = f"Milliseconds as the client sees them, with {lab.scale.large:,} items. Pages are fetched, not drawn."
    report.add(
        "Servers", caption, ["", "Median", "99th percentile"], ([name, it.median, it.p99] for name, it in found.items())
    )

    for name in ["A pick over MCP", "A pick over HTTP"]:
        report.at_most(
            f"{name}, against the command line", found[name].median / found["A pick by the command line"].median, 1
        )
    slowest = max(found[f"The page `{name}`"].median for name in pages)
    report.at_most("The slowest page, against git", slowest / found[f"`{YARDSTICK}`"].median, 50)
    report.at_most(told, found[told].p99, 500, " ms")
    at_once = min(AT_ONCE, lab.scale.large // 6)
    with ThreadPoolExecutor(at_once) as pool:
        items = {packet["item"]["id"] for packet in pool.map(web.pick, map(str, range(at_once)))}
    report.at_least(f"Different items from {at_once} picks at once", len(items), at_once, "")


def run(lab: Lab, report: Report) -> None:
    repo = lab.usual(lab.scale.large)
    client, web = Client(repo), Web(repo)
    try:
        measure(lab, report, repo, client, web)
    finally:
        client.close()
        web.server.terminate()
        web.server.communicate()
