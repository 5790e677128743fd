"""Drives an outcome from its brief to landed with the official MCP SDK's client.

Usage: sdk_client.py MODE, in a repository that has a map and an agent.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp.client import Client
from mcp.client.stdio import StdioServerParameters
from mcp.types import TextContent


async def call(
    client: Client, tool: str, action: str, *, fails: bool = False, **fields: Any
) -> Any:
    result = await client.call_tool(tool, {"action": action, **fields})
    (content,) = result.content
    assert isinstance(content, TextContent)
    assert result.is_error == fails, content.text
    return json.loads(content.text)


async def run_until_idle() -> None:
    runner = await asyncio.create_subprocess_exec("git", "planr", "run", "--until-idle")
    assert await runner.wait() == 0


async def drive(client: Client) -> None:
    tools = (await client.list_tools()).tools
    assert {"plan", "message"} <= {tool.name for tool in tools}

    plan_id = (await call(client, "plan", "create", brief="Greet in three languages."))[
        "plan_id"
    ]
    while (plan := (await call(client, "plan", "get", plan=plan_id))["plan"])[
        "status"
    ] == "planning":
        await asyncio.sleep(0.05)
    assert plan["status"] == "ready", plan
    assert [issue["depends_on"] for issue in plan["issues"]] == [[], [], [1]]

    plan = (
        await call(client, "plan", "apply", plan=plan_id, assign=True, keep=[1, 3])
    )["plan"]
    assert [change["state"] for change in plan["progress"]] == ["waiting", "blocked"]
    again = await call(client, "plan", "apply", plan=plan_id, fails=True)
    assert again["error"]["code"] == "invalid_transition", again

    await run_until_idle()
    plan = (await call(client, "plan", "get", plan=plan_id))["plan"]
    assert [change["state"] for change in plan["progress"]] == ["landed", "landed"], (
        plan
    )
    assert plan["totals"]["cost_usd"] == 0.5
    assert "+A greeting" in json.dumps(
        await call(client, "change", "diff", item=plan["progress"][0]["number"])
    )


async def main() -> None:
    server = StdioServerParameters(
        command="git", args=["planr", "mcp"], env=dict(os.environ)
    )
    async with Client(server, mode=sys.argv[1]) as client:
        await asyncio.wait_for(drive(client), timeout=240)


asyncio.run(main())
