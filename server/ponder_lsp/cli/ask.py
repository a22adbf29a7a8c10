"""`ponder-lsp ask`: one run in a terminal, then its diff, then the choice of what to apply."""

import asyncio
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ponder_lsp.agent.agent import Agent
from ponder_lsp.agent.briefing import Ask
from ponder_lsp.agent.configuration import FLAGS
from ponder_lsp.cli.host import TerminalHost
from ponder_lsp.cli.keyboard import read_line
from ponder_lsp.cli.review import review
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Finished, Usage

LARGEST_INPUT = 20_000_000
INTERRUPTED = 130


@dataclass(frozen=True)
class Options:
    prompt: str
    folder: Path
    flags: dict[str, Any]
    apply: bool
    as_json: bool
    plan: bool
    resume: bool


def run(options: Options) -> int:
    piped = _piped()
    try:
        return asyncio.run(_session(options, piped))
    except KeyboardInterrupt, asyncio.CancelledError:
        return INTERRUPTED


async def _session(options: Options, piped: str) -> int:
    host, apply = TerminalHost(options.as_json), options.apply and not options.plan
    agent = Agent([options.folder], host)
    agent.configuration.override(FLAGS, options.flags)
    host.secrets = agent.configuration.secrets
    agent.check.reruns_if_stale = options.apply
    if (task := asyncio.current_task()) and sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        try:
            if options.resume:
                await agent.resume()
            prompt = options.prompt
            if not prompt and host.keyboard:
                prompt = await read_line(host.keyboard, "What shall I do?") or ""
            if not prompt:
                prompt, piped = piped, ""
            if options.resume and not (prompt or options.apply or agent.review.ids()):
                await _resume_pending(agent)
            if prompt or not (options.resume and agent.review.ids()):
                agent.ask(Ask(prompt, plan=options.plan, piped=piped))
            elif apply and agent.configuration.settings().check:
                agent.run_check()
        except PonderError as error:
            host.emit(Finished("failed", str(error), Usage()))
            return 1
        await agent.idle()
        is_done = host.finished is None or host.finished.status == "done"
        is_done &= agent.check.view() is None or agent.check.has_passed
        is_applied = await review(agent, host, apply and is_done, not options.as_json)
        return 0 if is_done and is_applied else 1
    finally:
        await agent.close()


async def _resume_pending(agent: Agent) -> None:
    """Switch to the newest conversation that has pending edits and is open in no other window."""
    for id in await agent.conversations.find_pending_ids():
        with suppress(PonderError):
            return await agent.resume(id)
    return None


def _piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    content = sys.stdin.buffer.read(LARGEST_INPUT + 1)
    if len(content) > LARGEST_INPUT:
        raise PonderError("The piped input is over 20 MB. Pipe it through `tail` first.")
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
