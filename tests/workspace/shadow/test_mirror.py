"""The copy: when it is made, what it leaves out, and how long it is kept."""

import asyncio
import itertools
import os
import time
from pathlib import Path

import pytest

from ponder_lsp.events import Notice
from ponder_lsp.folders import cache_folder
from ponder_lsp.workspace.shadow import files, replica, slots
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.paths import Paths
from tests.workspace.shadow.rig import until

MEGABYTE = "x" * 1_000_000


async def place(rig):
    """Where the mirror is, spelled so that the output does not turn it into the real path."""
    return Path((await rig.prints("pwd | tr / '|'")).replace("|", "/"))


async def test_it_is_kept_across_restarts_without_what_the_last_one_left(rigs):
    first = rigs("mirror")
    first.write({"a": "old\n", "node_modules/p": "p\n", "node_modules/q": "q\n"})
    first.stage("a", "new\n")
    first.stage("b", "new\n")
    await first.run("echo x > node_modules/q")
    kept = os.stat(await place(first) / "node_modules/p")
    await first.close()

    second = rigs("mirror")
    assert await second.run("echo *; cat a node_modules/q") == "a node_modules\nold\nq"
    assert os.stat(await place(second) / "node_modules/p").st_ctime_ns == kept.st_ctime_ns


@pytest.mark.parametrize("damage", ["ledger", "tree", "file"])
async def test_a_damaged_mirror_is_mended(rigs, damage):
    first = rigs("mirror")
    first.write({"src/a": "a\n"})
    folder = await place(first)
    await first.close()
    (slot,) = (path for path in (cache_folder() / "shadows").iterdir() if path.is_dir())
    if damage == "tree":
        files.remove(folder)
    else:
        (slot / "ledger" if damage == "ledger" else folder / "src/a").write_text("?\n")
    assert await rigs("mirror").run("cat src/a") == "a"


async def test_a_cache_that_is_cleared_in_use_is_filled_again(rig):
    rig.write({"src/a": "a\n"})
    rig.stage("b", "b\n")
    await rig.run("true")
    files.remove(cache_folder())
    assert await rig.run("cat src/a b") == "a\nb"
    assert rig.staged == {"b": "b\n"}


async def test_two_windows_on_one_project_do_not_see_each_other(rigs, backend):
    one, two = rigs(backend), rigs(backend)
    one.stage("a", "one\n")
    two.stage("a", "two\n")
    assert await asyncio.gather(one.run("cat a"), two.run("cat a")) == ["one", "two"]


async def test_two_commands_in_one_window_take_turns(rig):
    command = "mkdir node_modules && sleep 0.1 && rmdir node_modules && echo alone"
    assert await asyncio.gather(rig.prints(command), rig.prints(command)) == ["alone", "alone"]


async def test_an_ignored_folder_past_the_limit_is_left_out_and_both_are_told(rigs):
    rig = rigs("mirror", mirror_limit_mb=1)
    rig.write({".gitignore": "big/\nsmall/\n", "small/a": "", "source/a": MEGABYTE * 2})
    rig.write({"big/one/a": MEGABYTE, "big/two/b": MEGABYTE})

    text = await rig.run("echo *")

    assert text.startswith(
        f"small source\n[{rig.root}/big is left out of the shadow: it is over 1 MB"
    )
    assert any("big is left out" in event.text for event in rig.events if isinstance(event, Notice))
    assert await rig.run("true") == "(no output)"
    assert "big is left out" in await rig.fails("cat big/one/a")
    assert rig.staged == {}


async def test_a_project_too_large_to_copy_is_refused(rigs):
    rig = rigs("mirror", mirror_limit_mb=1)
    rig.write({"data/a": MEGABYTE * 5})
    assert "holds more than 4 MB" in await rig.fails("true")


async def test_copying_starts_while_the_approval_is_on_screen(mirror):
    mirror.write({"a": "a\n"})
    ask = mirror.ask

    async def slowly(question):
        await until(lambda: any((cache_folder() / "shadows").glob("*/ledger")))
        mirror.write({"a": "saved meanwhile\n"})
        return await ask(question)

    mirror.ask = slowly
    assert await mirror.run("cat a") == "saved meanwhile"


async def test_a_slow_copy_shows_progress_and_resumes_after_a_cancel(mirror, monkeypatch):
    mirror.write({f"node_modules/p/{n}": "x" for n in range(200)})
    copy = files.Cloner.copy
    with monkeypatch.context() as patch:
        patch.setattr(replica, "PROGRESS_SECONDS", 0)
        patch.setattr(files.Cloner, "copy", lambda *args: (time.sleep(0.05), copy(*args)))
        running = asyncio.create_task(mirror.run("true"))
        await until(lambda: any(isinstance(e, Notice) and e.percent for e in mirror.events))
        running.cancel()
        await asyncio.wait([running])
    assert await mirror.run("cat node_modules/p/* | wc -c") == "200"


async def test_shadows_long_unused_are_removed_unless_held(rigs):
    old, held, recent = (rigs("mirror", name) for name in ("old", "held", "recent"))
    places = [await place(rig) for rig in (old, held, recent)]
    await old.close()
    await recent.close()
    home = cache_folder() / "shadows"
    for folder in places[:2]:
        os.utime(home / folder.relative_to(home).parts[0], (0, 0))

    await rigs("mirror", "new").run("true")
    await until(lambda: not places[0].exists())
    slots.prune(home)

    assert [folder.exists() for folder in places] == [False, True, True]


async def test_the_copy_is_readable_by_the_user_alone(mirror):
    await mirror.run("true")
    assert (cache_folder() / "shadows").stat().st_mode & 0o077 == 0


async def test_a_repository_above_the_cache_is_not_found(mirror, tmp_path):
    mirror.real(f"git init -q {tmp_path}/own; echo '*' > {tmp_path}/own/.gitignore")
    assert "not a git repository" in await mirror.fails("echo x > a; git status")
    assert mirror.staged == {"a": "x\n"}


def test_only_whole_paths_are_rewritten():
    paths = Paths(Path("/m"), [Path("/w/app")])
    for before, after in itertools.product(
        ["", " ", "=", "'", " -I", "file://", "#!"], ["", "/x", '"']
    ):
        assert paths.text(f"{before}/w/app{after}") == f"{before}/m/w/app{after}"
    for other in ("/w/app2", "/w/app.old", "/x/w/app", "http://host/w/app", "/m/w/app", "./w/app"):
        assert paths.text(other) == other


def test_a_folder_as_short_as_app_is_rewritten_in_scripts_but_not_in_source():
    area = Area(Path("/app"), "project")
    copy = replica.Replica(area, Path("/m"), Paths(Path("/m"), [area.path]), [{}, {}])
    assert all(map(copy.rewrites, ["/test.sh", "/Makefile", "/.venv/bin/pytest"]))
    assert not copy.rewrites("/routes.py")
