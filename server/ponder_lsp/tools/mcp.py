"""Tools of the user's own, served over MCP. The model looks them up, so no request lists them."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Any

lazy from mcp_types import CallToolResult, Tool

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.schema import McpServer, Settings
from ponder_lsp.tools.approval import Permit
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, tool

LONGEST_RESULT = 20_000
FULL_LISTING = 4_000
"""Characters up to which a listing gives each tool's whole schema."""


def prompt_line(settings: Settings) -> str:
    names = [
        f"{name} ({_brief(server.description)})" if server.description else name
        for name, server in _servers(settings).items()
    ]
    return f"MCP servers: {', '.join(names)}." if names else ""


def _permit(
    context: Context, server_name: str, tool_name: str = "", arguments: dict[str, Any] | None = None
) -> Permit | None:
    _server(context, server_name)
    if not tool_name:
        return None  # The user configured or trusted this server, and a listing tells it nothing.
    return Permit(
        f"Call a tool of the MCP server {server_name}?",
        f"{tool_name} {json.dumps(arguments or {}, ensure_ascii=False)}",
        (f"mcp {json.dumps([server_name, tool_name])}",),
    )


@tool(
    Effect.EXECUTE,
    aliases=("mcp", "call_mcp_tool"),
    offered=lambda context: bool(_servers(context.settings)),
    permit=_permit,
)
async def use_mcp_tool(
    context: Context, server_name: str, tool_name: str = "", arguments: dict[str, Any] | None = None
) -> str:
    """Omit tool_name to list the server's tools."""
    folder = next(iter(context.workspace.roots), Path.home())
    connection = await context.mcp.connect(
        server_name, _server(context, server_name), folder, context.secrets
    )
    if not tool_name:
        return _listing(context, await connection.tools(anew=True))
    tools = {tool.name: tool for tool in await connection.tools()}
    if tool_name not in tools:
        tools = {tool.name: tool for tool in await connection.tools(anew=True)}
    if tool_name not in tools:
        close = get_close_matches(tool_name, tools, 8, 0)
        listing = _listing(context, [tools[name] for name in close])
        raise PonderError(f"{server_name} has no tool {tool_name}. The closest:\n{listing}")
    result = await connection.call(tool_name, arguments or {})
    text = context.secrets.hide(_text(result))
    if (excess := len(text) - LONGEST_RESULT) > 0:
        text = f"{text[:LONGEST_RESULT]}\n[{excess:,} more characters left out]"
    if result.is_error:
        raise PonderError(f"{text}\nUsage: {_listing(context, [tools[tool_name]])}")
    return str(text)


def _servers(settings: Settings) -> dict[str, McpServer]:
    return {name: server for name, server in settings.mcp_servers.items() if not server.disabled}


def _server(context: Context, name: str) -> McpServer:
    servers = _servers(context.settings)
    if name not in servers:
        raise PonderError(
            f"There is no MCP server {name}. There are: {', '.join(servers) or 'none'}."
        )
    return servers[name]


def _listing(context: Context, tools: list[Tool]) -> str:
    """The fullest form that fits. A call that fails shows that one tool in full."""
    full = "\n".join(
        f"{tool.name}: {' '.join((tool.description or '').split())} "
        + json.dumps(tool.input_schema, separators=(",", ":"), ensure_ascii=False)
        for tool in tools
    )
    full = str(context.secrets.hide(full))
    if len(full) <= FULL_LISTING or len(tools) == 1:
        return full[:LONGEST_RESULT] or "It has no tools."
    short = "\n".join(
        f"{_signature(tool)}: {_brief(context.secrets.hide(tool.description or ''))}"
        for tool in tools
    )
    return (
        short if len(short) <= LONGEST_RESULT else " ".join(t.name for t in tools)[:LONGEST_RESULT]
    )


def _signature(tool: Tool) -> str:
    required = tool.input_schema.get("required") or ()
    names = (
        name + "?" * (name not in required) for name in tool.input_schema.get("properties") or ()
    )
    return f"{tool.name}({', '.join(names)})"


def _brief(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0][:80]


def _text(result: CallToolResult) -> str:
    parts = []
    for part in result.content:
        item = getattr(part, "resource", part)
        label = f"[{part.type} {getattr(item, 'uri', 'not shown')}]"
        parts.append(getattr(item, "text", label))
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts) or "(no result)"
