"""What becomes of the files that a command writes."""

import asyncio

import pytest

from ponder_lsp.workspace.shadow import adopting
from tests.workspace.shadow.rig import contents, until, write

LINES = "".join(f"line {n}\n" for n in range(20))


async def test_edits_new_files_and_deletions_join_the_proposal(rig):
    rig.write({"a": "x=1\n", "b": "b\n", "folder/c": "c\n"})
    before = contents(rig.root)
    rig.stage("a", "x=1\ny=2\n")

    text = await rig.run("sed -i 's/=/ = /' a; rm -r b folder; mkdir gen; echo g > gen/d; touch e")

    assert rig.staged == {
        "a": "x = 1\ny = 2\n",
        "b": None,
        "folder/c": None,
        "gen/d": "g\n",
        "e": "",
    }
    assert "a, b, e, folder/c, gen/d joined the proposal" in text
    assert contents(rig.root) == before
    assert await rig.run("echo *; cat a") == "a e gen\nx = 1\ny = 2"
    await rig.reject()
    assert await rig.run("echo *; cat a folder/c") == "a b folder\nx=1\nc"


async def test_a_folder_that_is_removed_and_made_again_loses_its_files(rig):
    rig.write({"d/a": "a\n", "d/same": "s\n", "d/sub/b": "b\n"})
    await rig.run("rm -r d; mkdir -p d/sub; echo s > d/same; echo c > d/c")
    assert rig.staged == {"d/a": None, "d/sub/b": None, "d/c": "c\n"}
    await rig.reject()
    assert await rig.run("echo d/* d/sub/*") == "d/a d/same d/sub d/sub/b"


async def test_a_file_that_was_only_touched_does_not_hide_a_later_save(rig):
    rig.write({"a": "old\n"})
    assert await rig.run("touch a") == "(no output)"
    rig.write({"a": "saved\n"})
    assert await rig.run("cat a") == "saved"
    assert rig.staged == {}


async def test_a_generated_script_is_proposed_as_executable(rig):
    await rig.run("echo 'echo hi' > new.sh; chmod +x new.sh")
    assert await rig.run("./new.sh") == "hi"


async def test_a_change_that_the_proposal_cannot_hold_is_named(rig):
    rig.write({"run.sh": "echo\n", "latin": b"caf\xe9\n"})
    text = await rig.run("chmod +x run.sh; echo x >> latin")
    assert "run.sh were dropped: permissions" in text
    assert "latin were dropped" in text
    assert "joined" not in text
    assert await rig.run("test ! -x run.sh && wc -l < latin") == "1"


async def test_ignored_and_binary_files_last_for_the_conversation_in_the_shadow_only(rig):
    rig.write({".gitignore": "out/\n", "out/old": "real\n", "out/gone": "x"})
    before = contents(rig.root)

    text = await rig.run("echo new > out/old; rm out/gone; echo n > out/n; printf 'a\\0' > a.bin")

    assert "a.bin, out (ignored or not text) stay in the shadow only" in text
    assert rig.staged == {}
    assert await rig.run("echo * out/*; cat out/old") == "a.bin out out/n out/old\nnew"
    assert contents(rig.root) == before
    await rig.shell.reset()
    assert await rig.run("echo * out/*; cat out/old") == "out out/gone out/old\nreal"


async def test_a_change_to_a_real_ignored_file_wins_over_the_shadows(rig):
    rig.write({".gitignore": "out/\n", "out/a": "1\n"})
    await rig.run("echo shadow > out/a")
    rig.write({"out/a": "user\n"})
    assert await rig.run("cat out/a") == "user"


async def test_a_change_inside_a_package_is_forgotten_with_the_conversation(rig):
    rig.write({"node_modules/p/index.js": "real\n"})
    await rig.run("true")
    await rig.run("echo patched >> node_modules/p/index.js")
    await rig.shell.reset()
    assert await rig.run("cat node_modules/p/index.js") == "real"


async def test_caches_are_not_proposed_though_nothing_ignores_them(rig):
    rig.stage(".gitignore", "staged-rule/\n")
    folders = "__pycache__ .pytest_cache x.egg-info staged-rule tagged"
    await rig.run(
        f"for d in {folders}; do mkdir $d; echo x > $d/f; done; touch tagged/CACHEDIR.TAG"
    )
    assert list(rig.staged) == [".gitignore"]


@pytest.mark.parametrize(
    "command",
    ["git stash", "git checkout .", "git -C . reset --hard", "git show HEAD:a > a", "rm a"],
)
async def test_a_command_never_erases_staged_text(rig, command):
    rig.write({"a": LINES})
    rig.commit()
    rig.write({"a": f"the user's\n{LINES}"})
    rig.stage("a", staged := f"the user's\n{LINES}the agent's\n")

    assert "Its changes to a were dropped" in await rig.run(command)
    assert rig.staged == {"a": staged}
    assert await rig.run("tail -1 a") == "the agent's"


async def test_a_stash_does_not_propose_to_discard_the_users_work(rig):
    rig.write({"a": "committed\n"})
    rig.commit()
    rig.write({"a": "work\n"})
    assert await rig.prints("git stash -q; cat a") == "committed"
    assert rig.staged == {}


async def test_a_command_may_change_a_staged_line(rig):
    rig.write({"a": "n = 1\n"})
    rig.stage("a", "n = 2\n")
    await rig.run("sed -i s/2/3/ a")
    assert rig.staged == {"a": "n = 3\n"}


async def test_typing_rejects_and_saves_during_a_command_survive(rig, tmp_path):
    rig.write({"typed": LINES, "rejected": LINES, "saved": LINES})
    rig.stage("rejected", LINES + "unwanted\n")
    running = asyncio.create_task(
        rig.run(
            "sed -i 's/line 3$/formatted/' typed rejected saved; "
            f"touch {tmp_path}/begun; until [ -e {tmp_path}/go ]; do sleep 0.02; done"
        )
    )
    await until((tmp_path / "begun").exists)
    lines = tuple(LINES.splitlines(True))
    rig.workspace.opened(rig.root / "typed", lines)
    rig.workspace.edited(rig.root / "typed", (*lines, "typing\n"), None)
    rig.write({"saved": LINES + "saved\n"})
    await rig.reject("rejected")
    (tmp_path / "go").touch()

    assert "saved were dropped: the user saved it meanwhile" in await running
    formatted = LINES.replace("line 3\n", "formatted\n")
    assert rig.staged == {"typed": formatted + "typing\n", "rejected": formatted}


async def test_what_an_unfinished_command_wrote_is_dropped(rig):
    rig.write({"a": "whole\n"})
    assert "did not finish" in await rig.fails("echo half > a; sleep 60", timeout=2)
    assert await rig.run("cat a") == "whole"
    assert rig.staged == {}


async def test_too_many_files_are_refused_as_a_whole(rig, monkeypatch):
    monkeypatch.setattr(adopting, "MOST_FILES", 3)
    assert "too many to review" in await rig.run("touch a b c d")
    assert await rig.run("ls") == "(no output)"


async def test_a_link_that_a_command_leaves_is_never_written_through(rig, tmp_path):
    write(tmp_path, {"victim/a": "precious\n", "victim/sub/b": "precious\n"})
    rig.write({"src/a": "old\n", "src/sub/b": "old\n"})
    rig.stage("src/a", "new\n")
    rig.stage("src/sub/b", "new\n")
    before = contents(tmp_path / "victim", rig.root)

    await rig.run(f"rm -r src; ln -s {tmp_path}/victim src")

    assert await rig.run("cat src/a src/sub/b") == "new\nnew"
    assert contents(tmp_path / "victim", rig.root) == before


async def test_folders_that_a_command_locks_can_still_be_cleaned(rig):
    rig.write({".gitignore": "out/\n", "src/a": "old\n"})
    await rig.run("mkdir -p out/x; touch out/x/f; chmod 0 out/x; chmod 500 out src")
    rig.stage("src/a", "new\n")
    assert await rig.run("cat src/a") == "new"
    await rig.shell.reset()
    assert await rig.run("echo *") == "src"
