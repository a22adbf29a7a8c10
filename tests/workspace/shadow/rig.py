"""A real workspace, shell and toolbox, with a user who answers as the test says."""

import asyncio
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ponder_lsp.errors import PonderError
from ponder_lsp.host import Choice
from ponder_lsp.settings.project import Decisions
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.tools.approval import Approvals
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.mcp_servers import McpServers
from ponder_lsp.tools.toolbox import Toolbox
from ponder_lsp.workspace.editor import DiskEditor
from ponder_lsp.workspace.review import Review
from ponder_lsp.workspace.shadow.shell import Shell, describe
from ponder_lsp.workspace.text import split_lines
from ponder_lsp.workspace.workspace import Workspace
from tests.harness.network import unavailable

PYTHON = shlex.quote(sys.executable)
LONG_AGO = time.time() - 3_600


class Rig:
    def __init__(self, root, **settings):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.workspace = Workspace([root])
        self.review = Review(self.workspace, DiskEditor())
        self.shell = Shell(self.workspace)
        self.mcp = McpServers()
        self.settings = settings
        self.keys = {}
        self.secrets = Secrets()
        self.answers = []
        """What the user picks next. After these, the first choice."""
        self.questions, self.events, self.warnings = [], [], []

    async def ask(self, question):
        self.questions.append(question)
        return Choice(self.answers.pop(0) if self.answers else question.choices[0])

    def tell(self, text):
        self.warnings.append(text)

    @property
    def context(self):
        self.secrets.set_keys(self.keys)
        approvals = Approvals(self, Decisions(self.root))
        return Context(
            *(self.workspace, Settings(**self.settings), self.secrets, self, approvals),
            *(self.shell, self.mcp, self.events.append, self.accept),
        )

    async def call(self, tool, **arguments):
        toolbox = Toolbox(self.context, plan=False)
        return await toolbox.run(*toolbox.prepare(tool, arguments))

    async def refused(self, tool, **arguments):
        try:
            result = await self.call(tool, **arguments)
        except PonderError as error:
            return str(error)
        raise AssertionError(f"It succeeded: {result}")

    async def run(self, command, **options):
        return await self.call("run_terminal_command", command=command, **options)

    async def fails(self, command, **options):
        return await self.refused("run_terminal_command", command=command, **options)

    async def prints(self, command):
        """The output, without the notes."""
        return (await self.run(command)).partition("\n[")[0]

    async def accept(self):
        return await self.review.accept(self.review.ids())

    async def reject(self, name=None):
        await self.review.reject(self.review.ids(name and self.root / name))

    def stage(self, name, text):
        self.workspace.stage(self.workspace.resolve(name), split_lines(text))

    @property
    def staged(self):
        return {
            self.workspace.name(path): file and file.content.decode()
            for path, file in self.workspace.overlay().items()
        }

    def write(self, files):
        write(self.root, files)

    def real(self, command):
        return sh(command, self.root)

    def commit(self):
        self.real("git init -q -b main && git add -A && git commit -qm first")

    async def close(self):
        await self.shell.close()
        await self.mcp.close()


def write(folder, files):
    """As files that were saved long ago, so that no test waits for a fresh second."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        os.utime(path, (LONG_AGO, LONG_AGO))


def sh(command, folder):
    result = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def contents(*folders):
    """Every name, mode, link and byte under these folders."""
    walks = (step for folder in folders for step in os.walk(folder))
    paths = [Path(top, name) for top, inner, files in walks for name in inner + files]
    return {
        path: (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in paths
    }


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            unavailable(f"This test needs {program}.")


def need_backend(name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    found = describe(folder, Settings(shadow=name))[0]
    if not found.startswith(name):
        unavailable(found)


def isolate(folder, monkeypatch):
    """Our own folders and git's settings, apart from those of whoever runs the tests."""
    for name in ("CACHE", "STATE", "CONFIG"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(folder / name.lower()))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    for name in (
        "PYTHONDONTWRITEBYTECODE",
        "PYTHONPYCACHEPREFIX",
        "CARGO_TARGET_DIR",
        "VIRTUAL_ENV",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)


def processes_with(word):
    """The live processes that have this word among their arguments."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if word in (process.info["cmdline"] or ())]


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)
