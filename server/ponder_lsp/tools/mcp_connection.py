"""One MCP server, through the official client."""

import asyncio
import os
import re
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, Tool

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.schema import McpServer
from ponder_lsp.settings.secret_values import find_variable_secrets
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.shadow.environment import get_mcp_search_path
from ponder_lsp.workspace.shadow.keeper import REPORT_EXIT_FLAG
from ponder_lsp.workspace.shadow.process import keeper
from ponder_lsp.workspace.shadow.programs import find_program, get_search_path, join_search_path

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
MOST_PAGES = 100


class Connection:
    def __init__(self, name: str, server: McpServer, folder: Path, secrets: Secrets) -> None:
        self.server = server
        self._name = name
        self._folder = folder
        self._variables = secrets.scrub(os.environ)
        self._secrets = secrets
        self._tools: list[Tool] | None = None
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._log = cast(TextIO, tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self._failure = "it closed the connection"
        # The SDK's contexts must be left by the task that entered them.
        self._owner = asyncio.create_task(self._own())

    @property
    def is_open(self) -> bool:
        return not self._owner.done() and not self._closing.is_set()

    async def tools(self, anew: bool = False) -> list[Tool]:
        async def fetch(client: Client) -> list[Tool]:
            tools, cursor = [], None
            for _ in range(MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    break
            return tools

        if anew or self._tools is None:
            self._tools = await self._use(fetch)
        return self._tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        return await self._use(lambda client: client.call_tool(tool, arguments))

    async def close(self) -> None:
        if not self._closing.is_set() and not self._client.done():
            self._owner.cancel()
        self._closing.set()
        await asyncio.wait([self._owner])
        self._log.close()

    async def _use[T](self, request: Callable[[Client], Awaitable[T]]) -> T:
        async def send() -> T:
            return await request(await asyncio.shield(self._client))

        sending = asyncio.create_task(send())
        try:
            await asyncio.wait(
                [sending, self._owner],
                timeout=self.server.timeout,
                return_when=asyncio.FIRST_COMPLETED,
            )
        finally:
            answered = not sending.cancel()
        if answered and not sending.exception():
            return sending.result()
        if answered:
            error = sending.exception()
            reason = _reason(error)
            if _is_refusal(error):
                raise PonderError(
                    self._secrets.hide(f"The MCP server {self._name} refused: {reason}")
                )
        elif self._owner.done():
            reason = self._failure
        else:
            reason = f"no answer in {self.server.timeout:g} s (its timeout setting)"
        log = _tail(self._log)
        await self.close()
        raise PonderError(self._secrets.hide(f"The MCP server {self._name} failed: {reason}.{log}"))

    async def _own(self) -> None:
        try:
            async with AsyncExitStack() as stack:
                client = await stack.enter_async_context(Client(await self._transport(stack)))
                self._client.set_result(client)
                await self._closing.wait()
        except Exception as error:
            self._failure = _reason(error)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self.server
        if server.command:
            folder = self._folder / self._expand(server.cwd or ".")
            environment = self._given(server.env)
            command = self._expand(server.command)
            if os.path.dirname(command):
                command = str(folder / command)
            # A PATH in the server's own settings is the user's choice, like a command's path.
            if "PATH" in environment:
                directories = get_search_path(environment)
            else:
                directories = get_mcp_search_path(self._folder)
            environment |= join_search_path(directories)
            if not (program := find_program(command, get_search_path(environment))):
                raise PonderError(f"its command {server.command} was not found")
            python, *arguments = keeper()
            arguments += [REPORT_EXIT_FLAG, program, *map(self._expand, server.args)]
            parameters = StdioServerParameters(
                command=python, args=arguments, env=environment, cwd=folder
            )
            return stdio_client(parameters, self._log)
        if not server.url:
            raise PonderError("its settings need a command or a url")
        url = self._expand(server.url)
        headers = self._given(server.headers)
        if server.type == "sse":
            return sse_client(url, headers)
        http = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=None)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))

    def _given(self, table: Mapping[str, str]) -> dict[str, str]:
        values = {name: self._expand(value) for name, value in table.items()}
        self._secrets.add(find_variable_secrets(values))
        return values

    def _expand(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            known = {**self._variables, "workspaceFolder": str(self._folder)}
            found = known.get(match[1], match[2])
            if found is None:
                raise PonderError(
                    f"its settings use {match[0]}, which is not set, or is a model's key"
                )
            return found

        return os.path.expanduser(VARIABLE.sub(value, text))


def _is_refusal(error: BaseException | None) -> bool:
    """An answer that says no, as opposed to a connection that is broken."""
    return isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND)


def _reason(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).rstrip(".") or type(error).__name__


def _tail(log: TextIO) -> str:
    if log.closed:
        return ""
    size = log.buffer.seek(0, os.SEEK_END)
    log.buffer.seek(max(0, size - 1_500))
    lines = log.buffer.read().decode(errors="replace").splitlines()
    # A line that was cut could hold half a key, which would not be hidden.
    text = "\n".join(lines[size > 1_500 :]).strip()
    return text and f" It printed:\n{text}"
