"""`ponder-lsp undo`: reverts the project's last accept, on disk."""

import asyncio
from pathlib import Path

from ponder_lsp.agent.agent import Agent
from ponder_lsp.cli.host import TerminalHost


def run_undo(root: Path) -> None:
    asyncio.run(_undo_last_accept(root))


async def _undo_last_accept(root: Path) -> None:
    host = TerminalHost(as_json=False)
    agent = Agent([root], host)
    try:
        host.display.line(await agent.undo_last_accept())
        if names := sorted(map(agent.workspace.name, agent.workspace.pending())):
            host.display.line(
                f"`ponder-lsp ask --continue` offers the edits to {', '.join(names)}."
            )
    finally:
        await agent.close()
