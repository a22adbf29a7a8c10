"""An apply and an undo that are killed, or run out of disk space, at each of their writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ponder_lsp.workspace import in_place
from tests.harness.connection import RpcError
from tests.harness.machine import tree
from tests.harness.model import call, finish, replace, write
from tests.harness.network import unavailable

PADDING = "padding\n" * 700
"""Over one page, so that each write needs new blocks. Its lines repeat, so context is no help."""
FILES = {
    "edited.txt": f"{PADDING}one\n{PADDING}",
    "moved.txt": f"moved\n{PADDING}",
    "old/moved.bin": "\0\xfe" * 3000,
    "deleted.txt": f"deleted\r\n{PADDING}",
    "deleted.bin": "\0\xff" * 3000,
    "grows.txt": "short\n",
    "shrinks.txt": f"head\n{'x' * 5000}\n",
}
HARD_LINKS = {"grows.link": "grows.txt", "shrinks.link": "shrinks.txt"}
CALLS = [
    call("delete_file", file_path="deleted.txt"),
    call("delete_file", file_path="deleted.bin"),
    replace("edited.txt", "one\n", "padding\n"),
    write("new/deep/created.txt", f"created\n{PADDING}"),
    call("move_file", file_path="moved.txt", new_path="sub/target.txt"),
    replace("sub/target.txt", "moved", "MOVED"),
    call("move_file", file_path="old/moved.bin", new_path="target.bin"),
    replace("grows.txt", "short", "y" * 9000),
    replace("shrinks.txt", f"head\n{'x' * 5000}", "HEAD"),
    finish(),
]
DELETED = ("deleted.txt", "deleted.bin")


def run_with_faults(fault, command, tmp_path, environment):
    (volume := tmp_path.resolve() / "volume").mkdir()
    spec = {"volume": str(volume), "fault": fault, "command": command}
    spec |= {"files": FILES, "hard_links": HARD_LINKS}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    prefix = ["unshare", "-m" if os.geteuid() == 0 else "-rm"] if fault == "disk_full" else []
    if prefix and (sys.platform != "linux" or subprocess.run([*prefix, "true"]).returncode):
        unavailable("This test needs a mount namespace: Linux and unshare.")
    result = subprocess.run(
        [*prefix, sys.executable, "-m", "tests.harness.fault_injection", tmp_path / "spec.json"],
        cwd=Path(__file__).parents[2],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(report["exit_code"] in (0, 1, -9) for report in reports), result.stderr
    return reports


def get_files(tree):
    """Without directories, and without the temporary file that a kill can leave."""
    return {n: file for n, file in tree.items() if file and not Path(n).name.startswith(".ponder-")}


@pytest.mark.skipif(sys.platform == "win32", reason="The driver forks.")
@pytest.mark.timeout(600)
@pytest.mark.parametrize("command", ["apply", "undo"])
@pytest.mark.parametrize("fault", ["kill", "disk_full"])
def test_fault_at_each_write_leaves_whole_files_and_undo_restores_the_start(
    fault, command, model, environment, tmp_path
):
    model.otherwise = CALLS

    *faulted, complete = run_with_faults(fault, command, tmp_path, environment)

    start = complete["start"]
    applied = (complete if command == "apply" else faulted[0])["after_fault"]
    assert complete["exit_code"] == 0 and applied["grows.link"][1] == "y" * 9000 + "\n"
    assert "new/deep/created.txt" in applied and not applied.keys() & {*DELETED, "moved.txt"}
    assert len({json.dumps(report["after_fault"], sort_keys=True) for report in faulted}) > 4
    for index, report in enumerate([*faulted, complete]):
        files = get_files(report["after_fault"])
        for name, file in files.items():
            versions = [start.get(name), applied.get(name)]
            versions += [start["moved.txt"]] if name == "sub/target.txt" else []
            versions += [applied["sub/target.txt"]] if name == "moved.txt" else []
            # A kill can interrupt the write to a hard-linked file. Its backup repairs that.
            is_in_place = fault == "kill" and Path(name).stem in ("grows", "shrinks")
            assert file in versions or is_in_place, (index, name)
        assert files.keys() & {"moved.txt", "sub/target.txt"}, index
        if not all(name in files for name in DELETED):
            others = {name: file for name, file in files.items() if name not in DELETED}
            assert others == get_files(applied), f"{index}: a deletion did not come last"
        assert fault == "kill" or get_files(report["after_fault"]).keys() == {
            name for name, file in report["after_fault"].items() if file
        }
        assert report["after_undo"] == start, index


@pytest.mark.parametrize(
    ("current", "expected"),
    [(b"NEWginal", b"original"), (b"NEW", b"NEW"), (b"the user's text", b"the user's text")],
    ids=["partial", "complete", "edited since"],
)
def test_backup_of_in_place_write_repairs_only_a_partial_write(
    tmp_path, monkeypatch, current, expected
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (path := tmp_path / "a.txt").write_bytes(b"original")
    with monkeypatch.context() as patch:
        patch.setattr(in_place, "_repair_file", lambda backup_path: None)  # As after a kill.
        in_place.overwrite_in_place(path, b"NEW", lambda: None)
    path.write_bytes(current)

    in_place.repair_partial_writes(lambda path: True)

    assert path.read_bytes() == expected and not list(tmp_path.rglob("*.backup"))


EDITOR_FILES = {"a.txt": "a\n", "b.txt": "b\n", "c.bin": b"\0\xff"}
EDITOR_CALLS = [
    call("delete_file", file_path="c.bin"),
    replace("a.txt", "a", "A"),
    call("move_file", file_path="b.txt", new_path="z.txt"),
    write("new.txt", "new\n"),
    finish(),
]


@pytest.mark.parametrize("edit_count", range(1, 6))
def test_server_killed_during_an_editors_accept_can_be_undone(
    start, cli, model, project, edit_count
):
    editor, edits = start(EDITOR_FILES, flags=["Files"]), []
    before = tree(project)
    model.script(EDITOR_CALLS)
    editor.ask()

    def apply_then_kill(params):
        edits.append(params)
        result = editor.apply_edit(params) if len(edits) <= edit_count else None
        if len(edits) == edit_count:
            editor.save_all()
            editor.process.kill()
        return result

    editor.handlers["workspace/applyEdit"] = apply_then_kill
    editor.begin_command("acceptAll")
    editor.process.wait(60)

    assert tree(project) != before
    assert cli("undo").returncode == 0 and tree(project) == before
    assert cli("ask", "--continue", "--apply").returncode == 0
    assert tree(project) == {"a.txt": b"A\n", "z.txt": b"b\n", "new.txt": b"new\n"}


def test_accept_in_an_editor_that_cannot_save_deletes_nothing(start, model, project):
    def fail_to_save(params):
        raise RpcError("No space left on device")

    editor = start(EDITOR_FILES, flags=["Files"])
    editor.handlers["ponder/save"] = fail_to_save
    model.script(EDITOR_CALLS)
    editor.ask()

    assert "Not deleted" in editor.command("acceptAll")["message"]
    assert (project / "c.bin").exists() and len(editor.hunks("c.bin")) == 1
