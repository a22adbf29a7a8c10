"""Real editors, started on the shared harness's project, home and model."""

import shutil

import pytest

from tests.editors.neovim import Neovim
from tests.harness import machine
from tests.harness.network import unavailable


@pytest.fixture
def neovim(project, environment):
    """`neovim(files, **options)` writes the files, sets the plugin up and edits the first file."""
    if not shutil.which("nvim"):
        unavailable("This test needs Neovim 0.11 or later on PATH.")
    editors = []

    def start(files, plugin=True, env=None, **options):
        machine.make_files(project, files)
        variables = {k: v for k, v in (environment | (env or {})).items() if v is not None}
        editors.append(nvim := Neovim(project, variables))
        if plugin:
            nvim.use_plugin(**options)
        elif plugin is False:
            machine.git(project, "init")
            nvim.use_plain_lsp()
        if files:
            nvim.lua("vim.cmd.edit(vim.fn.fnameescape(...))", next(iter(files)))
        return nvim

    yield start
    errors = [nvim.close() for nvim in editors]
    assert not any("stack traceback" in text or "Traceback" in text for text in errors), errors
