"""A `tools/call` from arrival to result: arguments, grants, its turn, its thread and its questions."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.server.client_roots import ClientRoots
from filesystem_mcp.server.grants import apply_grants
from filesystem_mcp.server.progress import Progress
from filesystem_mcp.server.questions import Interview
from filesystem_mcp.server.results import result_of
from filesystem_mcp.server.turns import MAX_OPEN_TURNS, Turns
from filesystem_mcp.tools.catalog import rejection
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.consent import Consent, NeedsAnswers
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.services import Services
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped

log = logging.getLogger(__name__)

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]

_MAX_ROUNDS = 5


class Calls:
    def __init__(self, services: Services, tools: Mapping[str, Tool[Any]], roots: ClientRoots) -> None:
        self._services, self._tools, self._roots = services, tools, roots
        self._turns = Turns(services.access, shared=bool(services.settings.port))
        self._threads = ThreadPoolExecutor(MAX_OPEN_TURNS, "call")
        self.on_reply: Callable[[str, Reply], None] = lambda _tool, _reply: None

    def close(self) -> None:
        """Wait for the running calls, so that each has committed or rolled back."""
        self._threads.shutdown(cancel_futures=True)

    async def on_call_tool(self, context: Context, params: CallToolRequestParams) -> Any:
        tool = self._tools.get(params.name)
        if tool is None:
            problem = f"Unknown tool {params.name[:80]!r}. There are: {', '.join(self._tools)}"
            if refusal := rejection(self._services.settings, problem):
                return result_of(refusal, context.protocol_version)
            raise MCPError(INVALID_PARAMS, problem)
        try:
            arguments = tool.arguments.parse(params.arguments or {})
        except Failure as failure:
            refusal = rejection(self._services.settings, failure.message)
            return result_of(refusal or Reply(str(failure), is_error=True), context.protocol_version)
        interview, progress = Interview(context, params), Progress.of(context)
        for _ in range(_MAX_ROUNDS):
            try:
                reply = await self._run(tool, arguments, interview, progress)
                break
            except NeedsAnswers as need:
                if request := await interview.ask(need.questions):
                    return request
        else:
            reply = Reply(
                str(Failure(Code.CONFLICT, "The files kept changing while the user was asked.")),
                is_error=True,
            )
        self.on_reply(tool.name, reply)
        return result_of(reply, context.protocol_version)

    async def in_thread(self, name: str, paths: Sequence[str | None], work: Callable[[Call], T]) -> T:
        """Run work that reads `paths` and isn't a tool, such as reading a resource. Raises `Failure`."""

        def run(job: Job) -> T:
            with Call(name, self._services, job) as call:
                try:
                    return work(call)
                except (OSError, Failure) as error:
                    raise call.failure(error) from None

        return await self._in_turn(paths, run, writes=False)

    async def _run(
        self, tool: Tool[Any], arguments: Arguments, interview: Interview, progress: Progress | None
    ) -> Reply:
        def run(job: Job) -> Reply:
            with Call(tool.name, self._services, job, Consent(interview.can_ask, interview.answers)) as call:
                return _reply_of(tool, call, arguments)

        def prepare() -> None:
            if interview.can_ask:
                apply_grants(self._services, tool, arguments, interview.answers)

        paths = [*arguments.paths_used(), *arguments.paths_only_read()]
        async with progress or nullcontext() as report:
            return await self._in_turn(paths, run, writes=tool.writes, prepare=prepare, report=report)

    async def _in_turn(
        self,
        paths: Sequence[str | None],
        run: Callable[[Job], T],
        *,
        writes: bool,
        prepare: Callable[[], None] = lambda: None,
        report: Callable[[int], None] | None = None,
    ) -> T:
        turn = await self._turns.take(paths, writes=writes)
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()

        def finish(settle: Callable[[Any], None], value: object) -> None:
            # The turn lasts until the thread is done, which for a cancelled write includes its rollback.
            self._turns.end(turn)
            if not outcome.cancelled():
                settle(value)

        def work() -> None:
            try:
                job.check()
                job.restart_clock()
                loop.call_soon_threadsafe(finish, outcome.set_result, run(job))
            except BaseException as error:
                loop.call_soon_threadsafe(finish, outcome.set_exception, error)

        try:
            await self._roots.settled()
            prepare()
            job = Job(self._services.settings.timeout, report)
            self._threads.submit(work)
        except BaseException:
            self._turns.end(turn)
            raise
        try:
            return await outcome
        finally:
            job.cancel()


def _reply_of(tool: Tool[Any], call: Call, arguments: Arguments) -> Reply:
    try:
        return tool.run(call, arguments)
    except (OSError, Failure) as error:
        failure = call.failure(error)
    except NeedsAnswers:
        raise
    except MemoryError:
        failure = Failure(Code.TOO_LARGE, "The server ran out of memory.", "Ask for less at once.")
    except Exception:
        log.exception("%s failed", tool.name)
        failure = Failure(Code.UNKNOWN, "The server met a bug. Its log has the details.")
    return Reply(clipped(str(failure), call.max_output), is_error=True)
