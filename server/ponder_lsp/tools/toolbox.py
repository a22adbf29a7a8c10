"""All the tools, and the one way in which a call is checked, approved and run."""

import json
from collections.abc import Mapping
from inspect import isawaitable
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.tools.approval import Permit
from ponder_lsp.tools.calculator import calculator
from ponder_lsp.tools.code import diagnostics, lookup
from ponder_lsp.tools.commands import background_command, run_terminal_command
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.dialogue import ask_user, finish
from ponder_lsp.tools.editing import delete_file, move_file, replace_in_file, write_to_file
from ponder_lsp.tools.markers import refuse_markers
from ponder_lsp.tools.mcp import use_mcp_tool
from ponder_lsp.tools.reading import list_files, read_file, search_files
from ponder_lsp.tools.tool import Effect, MalformedCallError, Result, Tool
from ponder_lsp.tools.web import fetch_url, search_web

TOOLS = (
    *(read_file, list_files, search_files),
    *(write_to_file, replace_in_file, move_file, delete_file),
    *(run_terminal_command, lookup, diagnostics, search_web, fetch_url, calculator),
    *(use_mcp_tool, ask_user, finish, background_command),
)
BY_NAME = {name: tool for tool in TOOLS for name in (*tool.aliases, tool.name)}
ALIASES = {name: tool.name for name, tool in BY_NAME.items() if name != tool.name}
PLAN_EFFECTS = (Effect.READ, Effect.NETWORK)


class Toolbox:
    def __init__(self, context: Context, plan: bool) -> None:
        self.context = context
        self.plan = plan

    def offered(self) -> list[Tool]:
        return [tool for tool in TOOLS if self._fits_mode(tool) and tool.offered(self.context)]

    def find(self, name: str) -> Tool | None:
        return BY_NAME.get(name.strip().lower().removeprefix("functions."))

    def prepare(self, name: str, arguments: Mapping[str, Any]) -> tuple[Tool, dict[str, Any]]:
        tool = self.find(name)
        if tool and not self._fits_mode(tool):
            raise PonderError("Plan mode changes nothing and runs nothing. Describe it instead.")
        if tool is None or not tool.offered(self.context):
            names = ", ".join(tool.name for tool in self.offered())
            raise MalformedCallError(f"There is no tool {name[:60]!r}. Use one of: {names}.")
        return tool, tool.bind(arguments)

    async def run(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        secrets = self.context.secrets
        self.context.workspace.secret_scanner.scan_documents(secrets)
        if tool.effect is Effect.EXECUTE:
            refuse_markers(secrets, json.dumps(arguments), f"{tool.name} was not run")
        if tool.effect in (Effect.EXECUTE, Effect.NETWORK):
            permit = (
                tool.permit(self.context, **arguments)
                if tool.permit
                else Permit(f"Run {tool.name}?", json.dumps(arguments))
            )
            if permit := await permit if isawaitable(permit) else permit:
                await self.context.approvals.require(permit)
        return await tool.function(self.context, **arguments)

    def _fits_mode(self, tool: Tool) -> bool:
        return not self.plan or tool.effect in PLAN_EFFECTS
