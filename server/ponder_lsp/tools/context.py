"""What a tool is given to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ponder_lsp.events import Event
from ponder_lsp.host import Host
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.tools.approval import Approvals
from ponder_lsp.tools.mcp_servers import McpServers
from ponder_lsp.workspace.shadow.shell import Shell
from ponder_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    settings: Settings
    secrets: Secrets
    host: Host
    approvals: Approvals
    shell: Shell
    mcp: McpServers
    emit: Callable[[Event], None]
    accept_all: Callable[[], Awaitable[str]]
    """Accept the whole proposal, as the user would. Returns what came of it."""
    room: Callable[[], int] = lambda: 100_000
    """The most characters that one observation may have, in this model's window."""
