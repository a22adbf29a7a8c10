"""Drives real VS Code (code-server, in Chromium) as a user does. It needs a network namespace."""

import contextlib
import functools
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect, sync_playwright

from tests.harness.network import is_isolated, loopback_only, unavailable

CLIENT = Path(__file__).resolve().parents[2] / "vscode-client"
VSIX = CLIENT / "ponder.vsix"
SERVER = Path(sys.executable).with_name("ponder-lsp")
PATIENCE = 60
QUIET = {
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.ignoreRecommendations": True,
    "typescript.disableAutomaticTypeAcquisition": True,
}


@functools.cache
def package():
    for program in ("npm", "code-server", "chromium"):
        if not shutil.which(program):
            unavailable(f"{program} is not on PATH.")
    if not (CLIENT / "node_modules").is_dir():
        unavailable("Run `npm ci` in vscode-client/ first.")
    subprocess.run(["npm", "run", "--silent", "package"], cwd=CLIENT, check=True)


def isolate_script():
    """Package the extension, and start this program again without a network."""
    if not is_isolated():
        package()
        os.execvp("unshare", loopback_only(sys.orig_argv))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def vscode(
    home, folder, *, settings=None, environment=None, trusted=True, size=(1400, 860), scale=1
):
    """A window on `folder`, for a user who has just installed the extension."""
    assert is_isolated(), "code-server and Chromium call home."
    program = Path(shutil.which("code-server")).resolve()
    variables = {"HOME": str(home), "LANG": "C.UTF-8"} | (environment or {})
    # On another Node than its own, its extension host fails in silence.
    path = [str(program.parent), variables.get("PATH"), "/usr/bin", "/bin"]
    variables["PATH"] = os.pathsep.join(filter(None, path))
    command = [program, "--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
    write_settings(home, settings or {})
    # Extensions get the PATH of a login shell.
    (home / ".profile").write_text(f"PATH={shlex.quote(variables['PATH'])}\n")
    install = [*command, "--install-extension", VSIX]
    subprocess.run(install, env=variables, check=True, stdout=subprocess.DEVNULL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--auth", "none", "--bind-addr", f"127.0.0.1:{port}", "--disable-telemetry"]
    command += ["--disable-update-check", *(["--disable-workspace-trust"] if trusted else [])]
    server = psutil.Popen(command, env=variables, stdout=subprocess.DEVNULL)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(
                viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale
            )
            page.set_default_timeout(PATIENCE * 1000)
            expect.set_options(timeout=PATIENCE * 1000)
            until(lambda: _listens(port))
            page.goto(f"http://127.0.0.1:{port}/?folder={folder}")
            yield Window(page, home, folder, server)
    finally:
        for process in [*server.children(recursive=True), server]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def write_settings(home, settings):
    """As over Remote-SSH, the extension's settings are those of the machine that it runs on."""
    ours = {name: value for name, value in settings.items() if name.startswith("ponder.")}
    others = {name: value for name, value in settings.items() if name not in ours}
    for scope, values in (("User", QUIET | others), ("Machine", ours)):
        file = home / "data" / scope / "settings.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Window:
    def __init__(self, page, home, folder, process):
        self.page, self.home, self.folder, self.process = page, home, folder, process
        self.press = page.keyboard.press
        self.status = page.locator('[id="ponder-lsp.ponder.status"]')
        self.picker = page.locator(".quick-input-widget")
        self.editor = page.locator(".editor-group-container.active .editor-instance")
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.changes = page.get_by_role("tree", name="Changes")
        self.toasts = page.locator(".notifications-toasts")
        self.panel = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.box = self.panel.locator("textarea")

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def command(self, title):
        self.from_palette(title, f">{title}")

    def from_palette(self, label, typed):
        """VS Code closes it when an earlier step moves the focus late; a user would try again."""
        for seconds in (5, 10, 20, PATIENCE):
            self.press("F1")
            with contextlib.suppress(PlaywrightTimeoutError):
                return self.pick(label, typed, timeout=seconds * 1000)
        raise AssertionError(f"The palette never offered {label}.")

    def pick(self, label, typed=None, timeout=None):
        if typed is not None:
            self.picker.locator("input[type=text]").fill(typed, timeout=timeout)
        exactly = re.compile(f"^{re.escape(label)}$")
        self.picker.locator(".label-name").filter(has_text=exactly).first.click(timeout=timeout)

    def enter(self, hint, text):
        """Fill in the input box that shows `hint`."""
        box = self.picker.get_by_placeholder(hint)
        box.fill(text)
        box.press("Enter")

    def open(self, name, line=1):
        self.from_palette(Path(name).name, f"{self.folder / name}:{line}")
        expect(self.tab).to_have_text(Path(name).name)
        self.expect_line(line)

    def expect_line(self, line):
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def ask(self, prompt):
        self.command("Ponder: Ask…")
        self.enter("Ask a question", prompt)

    def say(self, prompt):
        self.box.fill(prompt)
        self.box.press("Enter")

    def new_conversation(self):
        self.command("Ponder: New Conversation")
        expect(self.panel.locator(".welcome")).to_be_visible()
        expect(self.box).to_be_focused()

    def reset(self):
        """Leave no conversation, change or tab to the next test that shares the window."""
        self.press("Escape")
        self.new_conversation()
        if self.button("Reject all").is_visible():
            self.button("Reject all").click()
            self.enter("Why?", "")
        self.expect_changes(0)
        self.command("View: Close All Editors")

    def expect_saved(self, name, text):
        with contextlib.suppress(AssertionError):
            until(lambda: (self.folder / name).exists() and self.read(name) == text)
        assert self.read(name) == text

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def expect_answer(self, text):
        expect(self.panel.locator(".answer").last).to_contain_text(text)
        expect(self.status).not_to_contain_text("working")

    def expect_changes(self, number):
        if number:
            expect(self.status).to_contain_text(f"· {number} change")
        else:
            expect(self.status).not_to_contain_text("change")

    def light_bulb(self, title):
        """Choose the first code action whose title starts like that."""
        self.press("Control+.")
        rows = self.page.locator(".action-widget .monaco-list-row.action")
        row = rows.filter(has_text=re.compile(f"^{re.escape(title)}")).first
        row.wait_for()
        focused = self.page.locator(".action-widget .monaco-list-row.focused")
        while focused.get_attribute("data-index") != row.get_attribute("data-index"):
            self.press("ArrowDown")
        self.press("Enter")

    def lens(self, title):
        return self.editor.locator(".codelens-decoration a").filter(has_text=title)
