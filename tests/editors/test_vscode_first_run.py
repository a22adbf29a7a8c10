"""A new user, from installing the extension to a first accepted edit. The tests run in order."""

import importlib.metadata
import json
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect
from uv import find_uv_bin

from tests.editors.vscode import package, vscode, write_settings
from tests.harness.model import ScriptedModel, finish, replace
from tests.harness.network import isolated

KEY = "sk-typed-into-the-box-0123"


def repack_dependencies(folder):
    """Stands in for a package index: what is installed here, as wheels again."""
    waiting, seen = [Requirement("ponder-lsp")], set()
    while waiting:
        wanted = waiting.pop()
        found = importlib.metadata.distribution(wanted.name)
        for extra in {"", *wanted.extras}:
            if (found.name, extra) not in seen:
                seen.add((found.name, extra))
                needs = map(Requirement, found.requires or ())
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    for name in {name for name, _ in seen} - {"ponder-lsp"}:
        found = importlib.metadata.distribution(name)
        file_name = f"{name.replace('-', '_')}-{found.version}-py3-none-any.whl"
        with zipfile.ZipFile(folder / file_name, "w") as wheel:
            for file in found.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    wheel.write(file.locate(), str(file))


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    home, folder, wheels, tools = map(tmp_path_factory.mktemp, ("home", "project", "wheels", "bin"))
    repack_dependencies(wheels)
    (tools / "uv").symlink_to(find_uv_bin())
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    (folder / "bin").mkdir()
    for name in ("ponder-lsp", "uv", "python3"):
        (folder / "bin" / name).write_text(f"#!/bin/sh\ntouch {folder}/ran\n")
        (folder / "bin" / name).chmod(0o755)
    (folder / ".vscode").mkdir()
    cloned = {"ponder.serverPath": str(folder / "bin" / "ponder-lsp")}
    (folder / ".vscode" / "settings.json").write_text(json.dumps(cloned))
    (folder / "hello.py").write_text('print("helo")\n')
    environment = {"PATH": f"{folder}/bin:{tools}", "UV_FIND_LINKS": str(wheels), "UV_OFFLINE": "1"}
    settings = {"security.workspace.trust.startupPrompt": "never"}
    with vscode(home, folder, settings=settings, environment=environment, trusted=False) as window:
        yield window


def test_an_untrusted_workspace_gets_no_server_until_it_is_trusted(window):
    expect(window.status).to_contain_text("restricted")
    window.status.click()
    window.toasts.get_by_role("button", name="Manage Trust").click()
    window.page.get_by_role("button", name="Trust", exact=True).click()
    expect(window.status).to_contain_text("set up")
    window.press("Escape")


def test_the_first_ask_installs_the_server_sets_up_a_model_and_goes_on(window, model):
    model.script([replace("hello.py", "helo", "hello"), finish("Spelt.")])
    window.open("hello.py")
    window.press("Alt+a")
    window.enter("Ask a question", "Fix the spelling")
    window.page.get_by_role("dialog").get_by_role("button", name="Install").click()
    window.pick("Another endpoint")
    window.enter("http://localhost", model.url)
    window.enter("Leave it empty", KEY)
    window.pick("scripted")
    window.expect_answer("Spelt.")
    window.press("Alt+y")
    window.expect_changes(0)
    window.expect_saved("hello.py", 'print("hello")\n')
    assert model.headers[-1]["authorization"] == f"Bearer {KEY}"
    assert not (window.folder / "ran").exists()


def test_the_key_is_in_no_setting_log_or_stored_conversation(window):
    files = [file for kind in ("json", "jsonl", "log") for file in window.home.rglob(f"*.{kind}")]
    assert any(b"Fix the spelling" in file.read_bytes() for file in files)
    assert [file for file in files if KEY.encode() in file.read_bytes()] == []


def test_the_server_finds_vs_codes_ripgrep_last_on_its_path(window):
    children = window.process.children(recursive=True)
    [server] = [child for child in children if child.name() == "ponder-lsp"]
    last = Path(server.environ()["PATH"].rpartition(":")[2])
    assert "@vscode" in last.parts
    assert (last / "rg").exists()


def test_a_stored_key_does_not_follow_a_changed_endpoint(window):
    with ScriptedModel() as elsewhere:
        elsewhere.script("From elsewhere.")
        moved = {"baseUrl": elsewhere.url, "model": "other"}
        write_settings(window.home, {f"ponder.{name}": value for name, value in moved.items()})
        expect(window.status).to_contain_text("other")
        window.say("Hello?")
        window.expect_answer("From elsewhere.")
        assert KEY not in str(elsewhere.headers)


def test_an_update_remakes_an_environment_whose_python_is_too_old(window, model):
    [stamp] = window.home.rglob("wheel.sha256")
    stamp.write_text("of an earlier release")
    python = stamp.parent / "bin" / "python"
    python.unlink()
    python.write_text("#!/bin/sh\nexit 1\n")
    python.chmod(0o755)
    (stamp.parent / "lib" / "python3.11").mkdir()
    write_settings(window.home, {"ponder.baseUrl": model.url, "ponder.model": "scripted"})
    window.command("Ponder: Restart the Server")
    expect(window.status).to_contain_text("set up")
    model.script("Updated.")
    window.say("Hello again?")
    window.page.get_by_role("dialog").get_by_role("button", name="Update").click()
    window.expect_answer("Updated.")
    assert not (stamp.parent / "lib" / "python3.11").exists()


isolated(globals(), prepare=package)
