"""Is a parent with the MCP project's own package, and prints its tools and the report of one task."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(given):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {given['token']}"}, timeout=60) as http,
        Client(streamable_http_client(given["url"], http_client=http), mode=given["mode"]) as client,
    ):
        tools = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        result = await client.call_tool("Task", given["arguments"])
    print(json.dumps({"tools": tools, "report": json.loads(result.content[0].text)}))


asyncio.run(main(json.loads(sys.argv[1])))
