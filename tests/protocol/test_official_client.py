"""The SDK's own client, in each era and on each transport."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.protocol.support import both_eras, replacing, uri_of
from tests.support.client import COMMAND, LEGACY, PATIENCE, environment
from tests.support.files import make

pytestmark = pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")


class Person:
    """Agrees to everything."""

    def __init__(self):
        self.questions, self.updates = [], asyncio.Queue()

    async def answer(self, _, params):
        self.questions.append(params.message)
        choice = params.requested_schema["properties"].get("choice")
        content = {"choice": choice["enum"][0]} if choice else {"confirm": True}
        return types.ElicitResult(action="accept", content=content)

    async def hear(self, message):
        if isinstance(message, types.ResourceUpdatedNotification):
            self.updates.put_nowait(message.params.uri)


def over_stdio(home, *arguments):
    return StdioServerParameters(command=COMMAND[0], args=list(map(str, arguments)), env=environment(home))


@asynccontextmanager
async def subscribed(client, uri):
    if client.protocol_version == LEGACY:
        await client.subscribe_resource(uri)
        yield
        await client.unsubscribe_resource(uri)
    else:
        async with client.listen(resource_subscriptions=[uri]):
            yield


async def text_of(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


@both_eras
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_main_job_a_confirmation_a_grant_and_a_subscription(era, transport, base, folder, outside, web):
    make(folder, {"src/main.c": "int a;\nint answer = 41;\nint b;\n"})
    file, person = folder / "src/main.c", Person()
    overwrite = {"files": [{"path": str(file), "content": "new"}]}
    note = {"path": str(outside / "note.txt")}

    async def main_job(client):
        assert client.protocol_version == era
        assert "search_text" in [tool.name for tool in (await client.list_tools()).tools]
        found = await text_of(client, "search_text", {"searchPattern": "answer", "path": str(folder)})
        path, line, _ = found.split(":", 2)
        assert "41" in await text_of(client, "read", {"path": path, "startLine": int(line) - 1})
        await text_of(client, "edit", replacing(path, "41", "42"))
        resource = await client.read_resource(uri_of(file))
        assert resource.contents[0].text == "int a;\nint answer = 42;\nint b;\n"
        assert "edit(" in (await client.get_prompt("get-help")).messages[0].content.text

    async def what_needs_a_way_back(client):
        await text_of(client, "create", overwrite)
        assert file.read_text() == "new"
        assert await text_of(client, "read", note) == "outside"
        assert len(person.questions) == 2
        async with subscribed(client, uri_of(file)):
            for content in ("one", "three"):
                await text_of(
                    client, "create", overwrite | {"files": [{"path": str(file), "content": content}]}
                )
                assert await asyncio.wait_for(person.updates.get(), PATIENCE) == uri_of(file)

    async def what_is_refused_without_one(client):
        assert "CONFIRMATION_REQUIRED" in (await client.call_tool("create", overwrite)).content[0].text
        assert "ACCESS_DENIED" in (await client.call_tool("read", note)).content[0].text
        assert not client.server_capabilities.resources.subscribe
        with pytest.raises(MCPError) as raised:
            await client.subscribe_resource(uri_of(file))
        assert raised.value.code == types.METHOD_NOT_FOUND

    async def session():
        server = web.url if transport == "http" else over_stdio(base / "home", base / "root")
        mode = "legacy" if era == LEGACY else "auto"
        callbacks = {"elicitation_callback": person.answer, "message_handler": person.hear}
        async with Client(server, mode=mode, **callbacks) as client:
            await main_job(client)
            is_one_way = (era, transport) == (LEGACY, "http")
            await (what_is_refused_without_one if is_one_way else what_needs_a_way_back)(client)

    asyncio.run(session())


def test_a_client_that_tries_2026_first_can_still_give_roots_to_the_reference_tools(home, folder):
    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri())])

    async def session():
        async with Client(over_stdio(home, "--tools", "reference"), list_roots_callback=roots) as client:
            assert str(folder) in await text_of(client, "list_allowed_directories", {})

    asyncio.run(session())
