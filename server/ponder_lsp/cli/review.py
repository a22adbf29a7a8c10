"""The diff in a terminal, and the choice of which hunks to apply."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ponder_lsp.agent.agent import Agent
from ponder_lsp.cli.host import TerminalHost
from ponder_lsp.cli.keyboard import read_line
from ponder_lsp.errors import PonderError
from ponder_lsp.events import HunkView
from ponder_lsp.workspace.views import diff_header, diff_sections

KEPT = "Nothing was written. `ponder-lsp ask --continue` offers these edits again."


async def review(agent: Agent, host: TerminalHost, apply: bool, show: bool) -> bool:
    """False if something that was to be applied could not be."""
    agent.workspace.refresh()
    ids = agent.review.ids()
    if not ids:
        return True
    if show:
        host.display.line()
        list(_shown(agent, host))
    rejected: set[str] = set()
    if not apply:
        for document in agent.workspace.documents.values():
            document.is_rebased = False  # The diff that the user is judging is on today's text.
        ids, rejected = (
            await _choose(agent, host, host.keyboard) if host.keyboard else (set(), set())
        )
    if rejected:
        host.display.line(await agent.reject(rejected), err=True)
    if not ids:
        if not rejected:
            host.tell(KEPT)
        return True
    try:
        await agent.branches.confirm_branch()
        host.display.line(await agent.accept(ids), err=True)
    except PonderError as error:
        host.tell(str(error))
    return not ids & agent.review.ids()


async def _choose(agent: Agent, host: TerminalHost, keyboard: TextIO) -> tuple[set[str], set[str]]:
    """What to accept and what to reject. The rest stays pending."""
    ids = agent.review.ids()
    match await _key(keyboard, "Apply? [y]es, [n]o, [p]ick hunk by hunk, [l]ater:"):
        case "y":
            return ids, set()
        case "n":
            return set(), ids
        case "p":
            chosen: dict[str, set[str]] = {"y": set(), "n": set()}
            for number, hunk in enumerate(_shown(agent, host), 1):
                prompt = f"({number}/{len(ids)}) Apply this one? [y]es, [n]o, [q]uit:"
                key = await _key(keyboard, prompt)
                if key not in chosen:
                    break
                chosen[key].add(hunk.id)
            return chosen["y"], chosen["n"]
    return set(), set()


async def _key(keyboard: TextIO, prompt: str) -> str | None:
    """The letter of one of the prompt's words, such as `[y]es`, typed whole or in part."""
    words = [key + rest for key, rest in re.findall(r"\[(\w)\](\w+)", prompt)]
    while (line := await read_line(keyboard, prompt, fresh=True)) is not None:
        if line and any(word.startswith(line.lower()) for word in words):
            return line[0].lower()
    return None


def _shown(agent: Agent, host: TerminalHost) -> Iterator[HunkView]:
    """Each hunk, once it is on the screen."""
    workspace = agent.workspace
    for file in agent.feed.current_proposal().files:
        host.display.diff(diff_header(file, workspace.name), header=True)
        for hunk, rows in diff_sections(file, workspace.documents[Path(file.path)].lines):
            host.display.diff(host.secrets().hide_keys(rows))
            yield hunk
