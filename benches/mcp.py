"""Just enough of an MCP client to call tools."""

import json
from typing import Any

from .lab import Repo


class Client:
    def __init__(self, repo: Repo) -> None:
        self.server = repo.start("mcp")
        self.sent = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.ask("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, object]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def ask(self, method: str, params: object) -> Any:
        assert self.server.stdout is not None
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        answer = json.loads(self.server.stdout.readline())
        if "error" in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{params} failed: {answer}")
        return answer["result"]

    def call(self, tool: str, action: str, **arguments: object) -> Any:
        result = self.ask("tools/call", {"name": tool, "arguments": {"action": action, **arguments}})
        return json.loads(result["content"][0]["text"])

    def close(self) -> None:
        self.server.communicate()
