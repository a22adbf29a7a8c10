"""Choosing the overlay, and what it cannot do."""

import os
import sys

import pytest

from ponder_lsp.settings.schema import Settings
from ponder_lsp.workspace.shadow.shell import describe
from tests.workspace.shadow.rig import PYTHON, contents, write


@pytest.fixture
def refusing_bwrap(rigs, tmp_path, monkeypatch):
    write(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'setting up uid map: denied' >&2; exit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tries the overlay.")
async def test_where_the_mount_fails_the_mirror_is_used(rigs, refusing_bwrap):
    rig = rigs("auto")
    rig.stage("a", "new\n")
    assert await rig.run("cat a") == "new"
    assert describe(rig.root, Settings())[0].endswith("setting up uid map: denied)")
    rig.settings["shadow"] = "overlay"
    assert "Set it to auto or mirror" in await rig.fails("cat a")


async def test_a_mount_inside_the_workspace_rules_the_overlay_out(overlay, tmp_path, monkeypatch):
    assert describe(overlay.root, Settings())[0].startswith("overlay")
    write(tmp_path, {"mounts": f"tmpfs {overlay.root}/my\\040data tmpfs rw 0 0\n"})
    monkeypatch.setattr("ponder_lsp.workspace.shadow.overlay.MOUNTS", tmp_path / "mounts")
    assert describe(overlay.root, Settings())[0].endswith(f"mounted at {overlay.root}/my data)")


async def test_renaming_a_folder_moves_the_shadow_to_a_mirror(overlay):
    overlay.write({"old/a": "a\n"})
    before = contents(overlay.root)
    command = f"{PYTHON} -Sc \"import os; os.rename('old', 'new')\""
    assert "use mv" in await overlay.fails(command)
    overlay.settings["shadow"] = "auto"
    assert "Run it again" in await overlay.fails(command)
    await overlay.run(command)
    assert overlay.staged == {"old/a": None, "new/a": "a\n"}
    assert contents(overlay.root) == before


async def test_a_file_of_another_group_can_be_staged(rig):
    groups = [12345] if os.geteuid() == 0 else list(set(os.getgroups()) - {os.getegid()})
    if not groups:
        pytest.skip("This user has one group only.")
    rig.write({"shared/a": "old\n"})
    for name in ("shared", "shared/a"):
        os.chown(rig.root / name, -1, groups[0])
    rig.stage("shared/a", "new\n")
    assert await rig.prints("echo more >> shared/a; cat shared/a") == "new\nmore"
