"""A command that hangs, forks, floods or waits for input ends cleanly, and nothing outlives us."""

import asyncio
import os
import random
import signal
import sys
from pathlib import Path

import pytest

from ponder_lsp.events import Output
from ponder_lsp.workspace.shadow import output, process
from tests.workspace.shadow.rig import PYTHON, processes_with, until


@pytest.fixture
def nap():
    """A length of sleep by which this test's processes can be told from all others."""
    return f"300.{random.SystemRandom().randrange(10**12)}"


def forks(nap):
    """Four sleepers: plain, orphaned, in a new session with no variables, and deaf to SIGTERM."""
    detached = (
        f"import os; os.fork() or (os.setsid(), os.execvpe('sleep', ['sleep', '{nap}'], {{}}))"
    )
    return (
        f'sleep {nap} & (sleep {nap} &); {PYTHON} -Sc "{detached}"; (trap "" TERM; sleep {nap}) &\n'
    )


async def test_a_command_that_hangs_is_stopped_with_its_output(rig, nap):
    text = await rig.fails(f"trap 'echo cleaning up' TERM; echo begun; sleep {nap}", timeout=1.5)
    assert "begun" in text
    assert "cleaning up" in text
    assert "timed out after 1.5 s" in text
    assert not processes_with(nap)


async def test_what_a_command_leaves_running_ends_with_it(rig, nap, tmp_path):
    go = tmp_path / "go"
    running = asyncio.create_task(rig.run(f"{forks(nap)}until [ -e {go} ]; do sleep 0.02; done"))
    await until(lambda: len(processes_with(nap)) == 4)
    go.touch()
    assert "background=true keeps it" in await running
    assert not processes_with(nap)


@pytest.mark.parametrize("cancels", [1, 2])
async def test_a_cancel_ends_every_process_and_the_shadow_goes_on(rig, nap, cancels):
    running = asyncio.create_task(rig.run(f"echo x > half; {forks(nap)}wait"))
    await until(lambda: len(processes_with(nap)) == 4)
    for _ in range(cancels):
        running.cancel()
        await asyncio.sleep(0.01)
    assert await rig.prints("ls") == "(no output)"
    assert running.cancelled()
    assert not processes_with(nap)


async def test_a_cancel_at_any_moment_leaves_nothing_behind(rig, nap):
    rig.write({"a": "old\n"})
    rig.stage("a", "new\n")
    for delay in (0, 0.001, 0.002, 0.004, 0.008, 0.016, 0.032):
        running = asyncio.create_task(rig.run(f"sleep {nap}"))
        await asyncio.sleep(delay)
        running.cancel()
        await asyncio.wait([running])
        assert not processes_with(nap)
    await rig.reject()
    assert await rig.run("cat a") == "old"


SERVER = """
import asyncio, pathlib, sys
from tests.workspace.shadow.rig import Rig
async def main():
    rig = Rig(pathlib.Path(sys.argv[1]), shadow=sys.argv[2])
    await rig.run(sys.argv[3], background=True)
    await rig.run(sys.argv[3])
asyncio.run(main())
"""


async def test_nothing_outlives_a_server_that_is_killed(rig, backend, nap, pytestconfig):
    command = f"echo up; {forks(nap)}wait"
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVER, rig.root, backend, command, cwd=pytestconfig.rootpath
    )
    try:
        await until(lambda: len(processes_with(nap)) == 8)
    finally:
        os.kill(server.pid, signal.SIGKILL)
        await server.wait()
    await until(lambda: not processes_with(nap) and not processes_with(command))


async def test_where_orphans_cannot_be_adopted_they_are_found_by_session_or_mark(
    mirror, nap, tmp_path, monkeypatch
):
    """As on macOS."""
    words = list(process.keeper())
    source = Path(words[3]).read_text()
    assert source.count('sys.platform == "linux"') == 1
    words[3] = tmp_path / "keeper.py"
    words[3].write_text(source.replace('sys.platform == "linux"', "False"))
    monkeypatch.setattr(process, "keeper", lambda: words)
    detached = f"import os; os.fork() or (os.setsid(), os.execlp('sleep', 'sleep', '{nap}'))"
    command = f'(env -i sleep {nap} &); {PYTHON} -Sc "{detached}"; sleep {nap}'
    running = asyncio.create_task(mirror.run(command))
    await until(lambda: len(processes_with(nap)) == 3)
    running.cancel()
    await asyncio.wait([running])
    assert not processes_with(nap)


async def test_a_flood_is_stopped_and_cut(rig, monkeypatch):
    monkeypatch.setattr(process, "FLOOD", 8_000_000)
    text = await rig.fails("echo first; yes")
    assert text.startswith("first\ny\n")
    assert "printed more than 8 MB" in text
    assert len(text) < output.HEAD + output.TAIL + 200
    shown = [event.text for event in rig.events if isinstance(event, Output)]
    assert 0 < sum(map(len, shown)) < output.LIVE + 2 * output.BATCH


async def test_there_is_no_input_and_no_terminal(rig):
    assert await rig.run("cat; read x || echo ended; test -t 1 || echo piped") == "ended\npiped"
    assert "/dev/tty" in await rig.fails("read x < /dev/tty")


async def test_output_is_shown_while_the_command_runs(rig, tmp_path):
    go = tmp_path / "go"
    running = asyncio.create_task(rig.run(f"echo early; until [ -e {go} ]; do sleep 0.02; done"))
    await until(lambda: Output("early\n") in rig.events)
    go.touch()
    assert await running == "early"


async def test_exit_codes_and_signals_are_as_in_a_terminal(rig):
    assert await rig.fails("echo out; echo err >&2; exit 3") == "out\nerr\n[Exit code 3.]"
    assert "Exit code 137" in await rig.fails("kill -9 $$")
    assert await rig.run("yes | head -1") == "y"
