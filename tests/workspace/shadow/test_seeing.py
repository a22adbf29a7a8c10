"""A command sees disk, buffers and proposal together, and never older text."""

import os

from tests.workspace.shadow.rig import PYTHON, contents, write


async def test_it_sees_edits_new_files_deletions_moves_and_unsaved_text(rig):
    rig.write({"a": "old\n", "gone": "x\n", "from": "moved\n", "open": "saved\n", "same": "same\n"})
    before = contents(rig.root)
    rig.stage("a", "new\n")
    rig.stage("deep/er/b", "created\n")
    rig.workspace.delete(rig.root / "gone")
    rig.workspace.move(rig.root / "from", rig.root / "to")
    rig.workspace.opened(rig.root / "open", ("saved\n",))
    rig.workspace.edited(rig.root / "open", ("typed\n",), None)

    seen = await rig.run("echo *; cat a deep/er/b to open same")

    assert seen == "a deep open same to\nnew\ncreated\nmoved\ntyped\nsame"
    assert contents(rig.root) == before


async def test_it_follows_the_disk(rig):
    rig.write({"a": "1", "b": "1", "folder/c": "1", "file": "1"})
    await rig.run("true")
    rig.real("rm -r b folder file; echo 2 > d; echo 3 > folder; mkdir file; echo 4 > file/e")
    rig.write({"a": "2"})  # The same size and the same time as before.
    assert await rig.run("echo *; cat a d folder file/e") == "a d file folder\n22\n3\n4"


async def test_a_reject_brings_back_the_disk(rig):
    rig.write({"a": "old\n", "pkg/gone": "kept\n"})
    rig.stage("a", "new\n")
    rig.stage("fresh/b", "x\n")
    rig.workspace.delete(rig.root / "pkg/gone")
    assert await rig.run("echo *") == "a fresh"
    await rig.reject()
    assert await rig.run("echo *; cat a pkg/gone") == "a pkg\nold\nkept"


async def test_edits_of_the_same_size_within_a_second_each_run(rig):
    rig.write({"m.py": "n = 0\n"})
    command = f"{PYTHON} -S -c 'import m; print(m.n)'"
    for number in "123":
        rig.stage("m.py", f"n = {number}\n")
        assert await rig.run(command) == number
    await rig.reject()
    assert await rig.run(command) == "0"


async def test_a_pyc_that_the_user_has_just_made_is_not_trusted(rig):
    command = f"{PYTHON} -S -c 'import m; print(m.n)'"
    (rig.root / "m.py").write_text("n = 0\n")
    rig.real(command)
    rig.stage("m.py", "n = 1\n")
    assert await rig.run(command) == "1"


async def test_text_that_a_command_changed_after_importing_it_runs_next_time(rig):
    rig.write({"m.py": "n = 0\n"})
    command = f"{PYTHON} -S -c 'import m; print(m.n)'"
    rig.stage("m.py", "n = 1\n")
    await rig.run(f"{command}; echo 'n = 2' > m.py")
    assert await rig.run(command) == "2"


async def test_a_deleted_package_cannot_be_imported(rig):
    rig.write({"pkg/sub/m.py": ""})
    command = f"{PYTHON} -S -c 'import pkg.sub.m'"
    rig.real(command)
    await rig.run(command)
    rig.workspace.delete(rig.root / "pkg/sub/m.py")
    assert "No module named 'pkg'" in await rig.fails(f"{PYTHON} -S -c 'import pkg'")


async def test_a_staged_script_stays_executable(rig):
    rig.write({"run.sh": "#!/bin/sh\necho old\n"})
    (rig.root / "run.sh").chmod(0o755)
    rig.stage("run.sh", "#!/bin/sh\necho new\n")
    assert await rig.run("./run.sh") == "new"


async def test_an_edit_through_a_linked_folder_shows_under_both_names(rig):
    rig.write({"real/a": "old\n"})
    (rig.root / "link").symlink_to("real")
    rig.stage("link/a", "new\n")
    assert await rig.run("cat link/a real/a; readlink link") == "new\nnew\nreal"


async def test_absolute_paths_lead_into_the_shadow(rig, tmp_path, monkeypatch):
    rig.write({"a": "old\n", "script": f"cat {rig.root}/a\n"})
    (rig.root / "link").symlink_to(rig.root / "a")
    (tmp_path / "alias").symlink_to(rig.root)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WHERE", str(rig.root))
    rig.stage("a", "new\n")
    before = contents(rig.root)

    seen = await rig.run(
        f'cat link "{rig.root}/a" {tmp_path}/alias/a ~/project/a $HOME/project/a $WHERE/a;sh script'
    )
    await rig.run(f"echo more >> link; cd {rig.root} && echo x > b")

    assert seen.split() == ["new"] * 7
    assert contents(rig.root) == before
    assert rig.staged == {"a": "new\nmore\n", "b": "x\n"}


async def test_output_and_generated_text_name_the_real_folder(rig):
    assert await rig.prints("pwd | tee where") == str(rig.root)
    assert rig.staged == {"where": f"{rig.root}\n"}


async def test_a_relative_link_to_the_outside_still_leads_there(rig, tmp_path):
    write(tmp_path, {"common/data": "outside"})
    (rig.root / "common").symlink_to("../common")
    assert await rig.run("cat common/data") == "outside"


async def test_edits_in_every_folder_of_the_window_are_seen(rig, tmp_path):
    library = tmp_path / "library"
    write(library, {"a": "old\n"})
    await rig.run("true")
    rig.workspace.roots += (library,)
    rig.stage("library/a", "new\n")

    assert await rig.prints(f"cat ../library/a {library}/a; echo x > ../library/b") == "new\nnew"
    assert rig.staged == {"library/a": "new\n", "library/b": "x\n"}
    assert os.listdir(library) == ["a"]


async def test_a_staged_file_in_an_ignored_folder_is_seen_until_it_is_rejected(rig):
    rig.write({"node_modules/p/index.js": "old\n"})
    rig.stage("node_modules/p/index.js", "new\n")
    assert await rig.run("cat node_modules/p/index.js") == "new"
    await rig.reject()
    assert await rig.run("cat node_modules/p/index.js") == "old"


async def test_odd_names_and_special_files_do_no_harm(rigs, backend):
    rig = rigs(backend, "my project, é: v2")
    rig.write({"a b/ü\n.txt": "odd", os.fsdecode(b"\xff"): "bytes", "a": "old\n"})
    os.mkfifo(rig.root / "pipe")
    (rig.root / "loop").symlink_to("loop")
    rig.stage("a", "new\n")
    assert await rig.run(f"cat a\\ b/* $'\\xff' '{rig.root}/a'") == "oddbytesnew"
