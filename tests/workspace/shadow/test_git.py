"""git works in the shadow, and the real repository never hears of it."""

from tests.workspace.shadow.rig import Rig, contents, sh, write


async def test_status_and_diff_show_the_proposal(rig):
    rig.write({"a": "old\n", ".gitignore": ".venv/\n", ".venv/x": ""})
    rig.commit()
    rig.stage("a", "new\n")
    assert await rig.run("git status --short; git diff | tail -1") == " M a\n+new"


async def test_a_commit_is_dropped_and_the_model_is_told(rig):
    rig.write({"a": "old\n"})
    rig.commit()
    rig.stage("a", "new\n")
    before = contents(rig.root)

    text = await rig.run(
        "git checkout -qb side; git commit -qam second; git gc -q; git log --format=%s"
    )

    assert text.startswith("second\nfirst\n")
    assert ".git were dropped" in text
    assert await rig.run("git log --format=%s; git branch; git status -s") == "first\n* main\n M a"
    assert contents(rig.root) == before


async def test_the_users_later_commit_shows(rig):
    rig.write({"a": "a\n"})
    rig.commit()
    await rig.run("git add -A; git status")
    rig.write({"b": "b\n"})
    rig.real("git add b; git commit -qm second")
    assert await rig.run("git status -s; git log --format=%s") == "second\nfirst"


async def test_a_worktree_keeps_its_commits_out_of_the_real_repository(rig, tmp_path):
    main = tmp_path / "main"
    write(main, {"check.sh": "exit 1\n"})
    sh(f"git init -q; git add -A; git commit -qm first; git worktree add -q {rig.root}", main)
    before = contents(main, rig.root)

    await rig.fails("sh check.sh")
    rig.stage("check.sh", "exit 0\n")
    text = await rig.prints("sh check.sh && git commit -qam second && git log --format=%s")

    assert text == "second\nfirst"
    assert await rig.run("git log --format=%s; git status -s") == "first\n M check.sh"
    assert contents(main, rig.root) == before


async def test_a_subfolder_of_a_repository_has_its_history_and_neighbours(rigs, backend, tmp_path):
    write(tmp_path / "mono", {"app/a": "old\n", "common": "common\n"})
    sh("git init -q; git add -A; git commit -qm first", tmp_path / "mono")
    rig: Rig = rigs(backend, "mono/app")
    rig.stage("a", "new\n")
    before = contents(tmp_path / "mono")

    text = await rig.run("git status -s; cat ../common; echo x >> ../common; git commit -qam x")

    assert text.startswith(" M a\ncommon\n")
    assert "outside the workspace" in text
    assert contents(tmp_path / "mono") == before


async def test_a_submodule_keeps_its_commits_out_too(rig, tmp_path):
    write(tmp_path / "lib", {"a": "old\n"})
    sh("git init -q; git add -A; git commit -qm first", tmp_path / "lib")
    rig.real("git init -q; git -c protocol.file.allow=always submodule -q add ../lib lib")
    rig.stage("lib/a", "new\n")
    before = contents(rig.root)
    assert (
        await rig.prints("cd lib; git commit -qam second; git log --format=%s") == "second\nfirst"
    )
    assert contents(rig.root) == before


async def test_a_long_log_waits_for_no_pager_and_a_commit_for_no_editor(rig):
    rig.write({"a": "".join(f"{n}\n" for n in range(500))})
    rig.commit()
    rig.real("git config core.pager 'sleep 600'; git config core.editor 'sleep 600'")
    assert (await rig.run("git --paginate log -p")).endswith("+499")
    assert "-m" in await rig.fails("git commit --allow-empty")


async def test_nothing_that_a_repository_configures_is_run_for_the_shadow(
    rig, tmp_path, monkeypatch
):
    trap = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    programs = ["bin/bwrap", "bin/bash", "bin/git", "hook"]
    rig.write(dict.fromkeys(programs, trap) | {".gitattributes": "* filter=x\n", "a": "old\n"})
    rig.commit()
    rig.real(f"chmod +x {' '.join(programs)}")
    for name in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.external"):
        rig.real(f"git config {name} {rig.root}/hook")
    monkeypatch.chdir(rig.root)
    monkeypatch.setenv("PATH", f"bin:{rig.root}/bin", prepend=":")
    rig.stage("a", "new\n")

    await rig.run("echo x > b")

    assert not (tmp_path / "ran").exists()
