"""How an MCP server's program is found, and how its exit is reported."""

import pytest

from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401
from tests.workspace.shadow.rig import PYTHON


@pytest.fixture
def rig(mirror):  # noqa: F811
    return mirror


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("exit 0", "exited with code 0"),
        ("read line; sleep 300 & exit 3", "exited with code 3"),
        ("read line; kill -9 $$", "terminated by signal 9"),
    ],
)
async def test_mcp_server_exits_silently_reports_status(rig, script, expected):
    rig.settings["mcp_servers"] = {"silent": {"command": "sh", "args": ["-c", script]}}

    assert expected in await rig.refused("use_mcp_tool", server_name="silent")


@pytest.mark.parametrize("entry", [".", "", "tools", "{root}/tools"])
@pytest.mark.parametrize(
    "server", [{"command": "false"}, {"command": "/usr/bin/env", "args": ["false"]}]
)
async def test_mcp_server_workspace_on_path_runs_system_program(rig, monkeypatch, entry, server):
    for name in ("false", "tools/false"):
        rig.write({name: "#!/bin/sh\nexit 77\n"})
        (rig.root / name).chmod(0o755)
    monkeypatch.chdir(rig.root)
    monkeypatch.setenv("PATH", entry.format(root=rig.root), prepend=":")
    rig.settings["mcp_servers"] = {"server": server}

    assert "exited with code 1." in await rig.refused("use_mcp_tool", server_name="server")


async def test_mcp_server_user_venv_active_runs_its_python(rig, monkeypatch):
    rig.real(f"{PYTHON} -m venv --without-pip .venv")
    monkeypatch.setenv("PATH", str(rig.root / ".venv/bin"), prepend=":")
    arguments = ["-c", "import sys; sys.exit(sys.prefix)"]
    rig.settings["mcp_servers"] = {"server": {"command": "python", "args": arguments}}

    assert f"\n{rig.root}/.venv\n" in await rig.refused("use_mcp_tool", server_name="server")
