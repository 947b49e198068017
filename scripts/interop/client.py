"""Does the main job with the official Python client. run.py passes one JSON argument.

Its confirmations, grants and subscriptions are in tests/protocol/test_official_client.py.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main(job):
    command, *arguments = job["command"]
    server = job["url"] or StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    async with Client(server, mode="auto" if job["era"] >= "2026" else "legacy") as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.content[0].text

        assert client.protocol_version == job["era"]
        found = await call("search_text", searchPattern=job["symbol"], caseSensitive=True)
        path, line, _ = found.split(":", 2)
        around = await call("read", path=path, startLine=max(int(line) - 3, 1), endLine=int(line) + 3)
        assert job["symbol"] in around
        await call("edit", path=path, edits=[{"oldText": job["symbol"], "newText": job["replacement"]}])


asyncio.run(main(json.loads(sys.argv[1])))
