import asyncio

from ponder_lsp.workspace.text import split_lines
from ponder_lsp.workspace.workspace import Workspace


async def test_a_wait_for_one_file_sleeps_through_changes_to_others(tmp_path):
    workspace, path, seen = Workspace([tmp_path]), tmp_path / "awaited.txt", []

    def is_open():
        seen.append(bool(workspace.document(path).buffer))
        return seen[-1]

    waiting = asyncio.create_task(workspace.until(path, is_open, 60))
    for name in ("a.txt", "b.txt", "awaited.txt"):
        await asyncio.sleep(0)
        workspace.opened(tmp_path / name, split_lines("text\n"))
    await waiting

    assert seen == [False, True]
