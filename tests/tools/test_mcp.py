"""Against the example server and a troublesome one, each started by the test."""

import asyncio
import socket
import sys
from pathlib import Path

import psutil
import pytest

from ponder_lsp.settings.schema import Settings
from ponder_lsp.tools.approval import ALWAYS, DENY
from ponder_lsp.tools.mcp import prompt_line, use_mcp_tool
from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401
from tests.workspace.shadow.rig import processes_with, until

OFFICE = str(Path(__file__).parents[2] / "examples/mcp/office.py")
TROUBLE = """
import os, subprocess, sys, anyio
from mcp.server.mcpserver import Context, MCPServer
server = MCPServer("trouble", log_level="ERROR")
for number in range(100):
    server.tool(f"tool_{number}", description="Does a thing. " + "Words. " * 100)(lambda x: x)
@server.tool()
async def hang(): await anyio.sleep(300)
@server.tool()
def crash(): print("it broke", file=sys.stderr, flush=True); os._exit(1)
@server.tool()
def variable(name: str): return os.environ.get(name, "unset")
@server.tool()
def header(name: str, context: Context): return context.request_context.request.headers[name]
@server.tool()
def flood(): return "x" * 1_000_000
@server.tool()
def spawn(nap: str): subprocess.Popen(["sleep", nap], start_new_session=True)
if sys.argv[1:]:
    server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
"""


@pytest.fixture
def rig(mirror):  # noqa: F811
    mirror.write({"trouble.py": TROUBLE})
    mirror.settings["mcp_servers"] = {
        "office": {"command": sys.executable, "args": [OFFICE], "description": "calendar"},
        "trouble": {"command": sys.executable, "args": ["${workspaceFolder}/trouble.py"]},
        "off": {"command": "nothing", "disabled": True},
    }
    return mirror


def call(server, tool="", **arguments):
    return {"server_name": server, "tool_name": tool, "arguments": arguments}


async def test_tools_are_listed_unasked_and_called_once_approved(rig):
    listing = await rig.call("use_mcp_tool", server_name="office")
    assert "check_calendar: The appointments" in listing
    assert not rig.questions

    rig.answers = [ALWAYS, DENY]
    assert "Tomas" in await rig.call(
        "use_mcp_tool", **call("office", "check_calendar", day="Tuesday")
    )
    assert rig.questions[0].detail == 'check_calendar {"day": "Tuesday"}'
    wrong = await rig.refused("use_mcp_tool", **call("office", "check_calendar", date="x"))
    assert "Usage: check_calendar" in wrong
    assert "Denied" in await rig.refused(
        "use_mcp_tool", **call("office", "search_contacts", name="T")
    )
    assert "closest:\ncheck_calendar" in await rig.refused(
        "use_mcp_tool", **call("office", "calendar")
    )


async def test_a_server_starts_on_first_need_and_takes_its_children_with_it(rig):
    script, nap = str(rig.root / "trouble.py"), f"300.{abs(hash(rig.root))}"
    rig.answers = [DENY]
    await rig.refused("use_mcp_tool", **call("trouble", "spawn", nap=nap))
    assert not processes_with(script)
    await rig.call("use_mcp_tool", **call("trouble", "spawn", nap=nap))
    assert processes_with(nap)
    await rig.mcp.close()
    assert not processes_with(script) + processes_with(nap)


async def test_a_hundred_tools_cost_one_line_and_results_are_capped(rig):
    assert prompt_line(rig.context.settings) == "MCP servers: office (calendar), trouble."
    listing = await rig.call("use_mcp_tool", server_name="trouble")
    assert "tool_99(x): Does a thing\n" in listing
    assert len(listing) < 4_000
    assert len(await rig.call("use_mcp_tool", **call("trouble", "flood"))) < 21_000


async def test_a_server_that_crashes_or_hangs_is_reported_and_started_again(rig):
    assert "it broke" in await rig.refused("use_mcp_tool", **call("trouble", "crash"))
    hanging = asyncio.create_task(rig.call("use_mcp_tool", **call("trouble", "hang")))
    assert await rig.call("use_mcp_tool", **call("trouble", "tool_1", x="up")) == "up"
    hanging.cancel()
    assert await rig.call("use_mcp_tool", **call("trouble", "tool_1", x="still")) == "still"


async def test_a_server_that_never_answers_times_out(rig):
    nap = f"300.{abs(hash(rig.root))}"
    rig.settings["mcp_servers"] = {"mute": {"command": "sleep", "args": [nap], "timeout": 0.3}}
    assert "no answer in 0.3 s" in await rig.refused("use_mcp_tool", server_name="mute")
    assert not processes_with(nap)


async def test_a_server_gets_its_own_variables_and_no_key(rig, monkeypatch):
    rig.keys["OPENAI_API_KEY"] = "sk-made-up-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-0123456789")
    monkeypatch.setenv("TEAM", "blue")
    rig.settings["mcp_servers"]["trouble"]["env"] = {
        "OWN": "${TEAM}-${UNSET_NAME:-x}",
        "A_TOKEN": "t0ken-12345",
    }
    expected = {"OWN": "blue-x", "OPENAI_API_KEY": "unset", "A_TOKEN": "[hidden A_TOKEN]"}
    for name, value in expected.items():
        assert await rig.call("use_mcp_tool", **call("trouble", "variable", name=name)) == value
    rig.settings["mcp_servers"]["trouble"]["env"] = {"OWN": "${OPENAI_API_KEY}"}
    assert "model's key" in await rig.refused("use_mcp_tool", server_name="trouble")


@pytest.mark.parametrize(("kind", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_over_http_with_headers(rig, kind, path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = psutil.Popen([sys.executable, rig.root / "trouble.py", kind, str(port)])
    entry = {"type": kind, "url": f"http://127.0.0.1:{port}/{path}", "headers": {"X-Team": "blue"}}
    rig.settings["mcp_servers"] = {"web": entry}
    try:
        await until(lambda: any(c.status == "LISTEN" for c in server.net_connections()))
        assert await rig.call("use_mcp_tool", **call("web", "header", name="x-team")) == "blue"
    finally:
        server.kill()
        server.wait()
    assert "web failed" in await rig.refused("use_mcp_tool", server_name="web")


async def test_mistakes_in_the_settings_are_named(rig):
    assert "There are: office, trouble." in await rig.refused("use_mcp_tool", server_name="off")
    rig.settings["mcp_servers"] = {"lost": {"command": "no-such-program"}, "empty": {}}
    assert "no-such-program was not found" in await rig.refused("use_mcp_tool", server_name="lost")
    assert "a command or a url" in await rig.refused("use_mcp_tool", server_name="empty")
    rig.settings["mcp_servers"] = {}
    assert not use_mcp_tool.offered(rig.context)
    assert prompt_line(Settings()) == ""
