"""Installed away from the checkout, in an empty environment, it does the main job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.machine import git
from tests.harness.model import finish, replace

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "-q", *map(str, arguments)], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_fixes_a_file(start, model, tmp_path, source):
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "server", copy / "server", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        uv("build", "--wheel", "-o", tmp_path / "dist", copy)
        (target,) = (tmp_path / "dist").glob("*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
            git(copy, *arguments)
        target = f"git+{copy.as_uri()}"
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", target)
    program = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "ponder-lsp"
    model.script([replace("a.js", "1", "2"), finish()])

    editor = start({"a.js": "let n = 1;\n"}, command=[program, "--stdio"])

    assert editor.ask().status == "done" and editor.act("a.js", "Accept")["ok"]
    assert editor.text("a.js") == "let n = 2;\n"


@pytest.mark.parametrize("edge", ["lsp.window", "cli.ask"])
def test_starting_loads_no_library_that_a_run_may_never_need(edge):
    script = f"import sys, ponder_lsp.{edge}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"anthropic", "bs4", "filelock", "httpx2", "mcp", "openai", "regex", "tree_sitter"}
    assert heavy.intersection(loaded) == set()
