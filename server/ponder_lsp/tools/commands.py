"""Running commands, and the wording of their approval."""

import asyncio
import os
import time
from dataclasses import replace
from functools import partial

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Notice
from ponder_lsp.host import Question
from ponder_lsp.settings.secrets import ApprovedText
from ponder_lsp.tools.approval import DENY, Permit
from ponder_lsp.tools.command_rules import CommandRules, describe
from ponder_lsp.tools.command_secrets import exempt_named_files, scan_for_command
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, tool
from ponder_lsp.workspace.shadow.environment import shell_program
from ponder_lsp.workspace.shadow.shell import Order, Result

LONGEST_TIMEOUT = 3_600
MAX_SCAN_AGE_SECONDS = 0.5
"""The scan before the approval is repeated if the user took longer than this."""
ACCEPT = "Accept all and run"
NO_SANDBOX = "This is not a sandbox: the network, databases and the rest of the disk are real."


async def run_in_shadow(context: Context, command: str) -> Result:
    """With no approval: for a command that the user has configured."""
    await scan_for_command(context, command)
    return await context.shell.run(_order(context, command), context.settings.command_timeout)


async def _permit(
    context: Context,
    command: str,
    timeout: float | None = None,
    in_place: bool = False,
    background: bool = False,
) -> Permit | None:
    if not command.strip() or "\0" in command:
        raise PonderError("The command is empty, or holds a NUL character.")
    if not context.workspace.roots:
        raise PonderError("Commands need a folder, and only a file is open. Open its folder.")
    await context.workspace.secret_scanner.scan(context.secrets, is_full=True)
    return _create_permit(context, command, in_place, background)


def _create_permit(
    context: Context, command: str, in_place: bool, background: bool
) -> Permit | None:
    roots, scanner = context.workspace.roots, context.workspace.secret_scanner
    where = " in the background" * background
    if in_place:
        return Permit(f"Run{where} in the real workspace? Its changes are not reviewed.", command)
    if command.strip() == (context.settings.check or "").strip():
        return None  # The user has trusted this very command.
    context.shell.warm(_order(context, command))
    rules = CommandRules(command, roots, shell_program(roots)[1] == "-c", scanner)
    always = rules.to_store()
    covers = f' "Always" covers {describe(always)}.' if always else ""
    title = f"Run{where} on the proposed edits? {NO_SANDBOX}{covers}"
    return Permit(title, command, always, partial(rules.allowed, context.settings.allow))


@tool(
    Effect.EXECUTE,
    aliases=("run_command", "execute_command", "run_shell_command", "bash", "shell", "terminal"),
    permit=_permit,
)
async def run_terminal_command(
    context: Context,
    command: str,
    timeout: float | None = None,
    in_place: bool = False,
    background: bool = False,
) -> str:
    """Runs on a copy of the project with your edits. in_place: on the real one (commits,
    installs). background: for servers. timeout: seconds."""
    if in_place:
        await _bring_to_disk(context)
    await scan_for_command(context, command, MAX_SCAN_AGE_SECONDS)
    order = _order(context, command, in_place)
    permit = _create_permit(context, command, in_place, background)
    is_listed = command.strip() in context.settings.allow
    if permit and (is_listed or not context.approvals.is_covered(permit)):
        order = replace(order, secrets=await exempt_named_files(context, command))
    if background:
        return _text(context, order, await context.shell.start(order))
    seconds = context.settings.command_timeout
    if timeout and timeout > 0:
        seconds = min(timeout, max(seconds, LONGEST_TIMEOUT))
    result = await context.shell.run(order, seconds)
    if in_place:  # It may have created a secrets file, and printed its values.
        await context.workspace.secret_scanner.scan(context.secrets)
    return _text(context, order, result)


@tool(
    Effect.EXECUTE,
    offered=lambda context: bool(context.shell.background),
    permit=lambda context, **arguments: None,
)
async def background_command(context: Context, id: int, stop: bool = False) -> str:
    """Read its new output, or stop it."""
    running = context.shell.background.get(id)
    result = await context.shell.read(id, stop)
    return _text(context, running.order if running else None, result)


def _order(context: Context, command: str, in_place: bool = False) -> Order:
    environment = context.secrets.scrub(os.environ)
    return Order(command, context.settings, environment, context.secrets, context.emit, in_place)


def _text(context: Context, order: Order | None, result: Result) -> str:
    context.workspace.secret_scanner.scan_documents(context.secrets)
    text = result.text
    if order and order.secrets is not context.secrets:
        text = ApprovedText(order.secrets.hide(text))
    if not result.ok:
        raise PonderError(text)
    return text


async def _bring_to_disk(context: Context) -> None:
    """A command in place sees only the disk, so a commit would silently lack the edits."""
    workspace = context.workspace
    if pending := workspace.pending():
        names = ", ".join(map(workspace.name, pending))
        question = Question(
            "Accept the pending edits first? The command sees only what is saved.",
            names,
            (ACCEPT, DENY),
            "approval",
        )
        answer = await context.host.ask(question)
        if answer.choice != ACCEPT:
            raise PonderError(
                f"Not run: the edits to {names} are not accepted. {answer.reason}".strip()
            )
        outcome = await context.accept_all()
        if workspace.pending():
            raise PonderError(f"Not run: some edits could not be accepted. {outcome}")
    start, told = time.monotonic(), False
    while unsaved := [
        path for path in workspace.unsaved() if any(map(path.is_relative_to, workspace.roots))
    ]:
        names = ", ".join(map(workspace.name, unsaved))
        waited = time.monotonic() - start
        if waited > context.settings.command_timeout:
            raise PonderError(f"Not run: the user has not saved {names}.")
        if waited > 0.5 and not told:  # A plugin saves by itself within that time.
            told = True
            context.emit(Notice(f"Waiting for you to save {names}"))
            context.host.tell(f"Save {names}, and the command will run.")
        await asyncio.sleep(0.05)
