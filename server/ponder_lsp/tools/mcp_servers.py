"""Connections to the configured MCP servers, each started when it is first needed."""

import asyncio
from importlib import import_module
from pathlib import Path

from ponder_lsp.settings.schema import McpServer
from ponder_lsp.settings.secrets import Secrets
lazy from ponder_lsp.tools.mcp_connection import Connection


class McpServers:
    def __init__(self) -> None:
        self._connections: dict[str, Connection] = {}

    async def connect(
        self, name: str, server: McpServer, folder: Path, secrets: Secrets
    ) -> Connection:
        """The open connection; a new one if the last has died or its settings have changed."""
        # The SDK takes a third of a second to import.
        module = await asyncio.to_thread(import_module, "ponder_lsp.tools.mcp_connection")
        connection = self._connections.get(name)
        if connection and connection.is_open and connection.server == server:
            return connection
        if connection:
            await connection.close()
        opened: Connection = module.Connection(name, server, folder, secrets)
        self._connections[name] = opened
        return opened

    async def close(self) -> None:
        connections, self._connections = self._connections, {}
        await asyncio.gather(*(connection.close() for connection in connections.values()))
