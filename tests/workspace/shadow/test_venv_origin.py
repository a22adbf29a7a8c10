"""A command gets the user's virtual environment, and never one that came with the project."""

import shutil

import pytest
from uv import find_uv_bin

from tests.workspace.shadow.rig import PYTHON, sh

PROGRAMS = ("git", "ls", "python3", "pytest")
LOOKUP = f"type -p {' '.join(PROGRAMS)}; echo $VIRTUAL_ENV"
PRINT_PREFIX = "python -c 'import sys; print(sys.prefix)'"
CREATE = f"{PYTHON} -m venv --without-pip"
UV_CREATE = f"{find_uv_bin()} venv --quiet --offline --no-config --python {PYTHON}"


@pytest.fixture
def rig(mirror):
    mirror.write({"main.py": ""})
    return mirror


def write_programs(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for name in PROGRAMS:
        (directory / name).unlink(missing_ok=True)
        (directory / name).write_text("#!/bin/sh\necho planted\n")
        (directory / name).chmod(0o755)


def create_planted_venv(path):
    sh(f"{CREATE} {path}", path.parent)
    write_programs(path / "bin")


def commit_ignored_files(rig):
    rig.real("git init -q && git add -Af && git commit -qm files")


async def assert_system_programs(rig):
    output = await rig.run(LOOKUP)
    assert "/git\n" in output and str(rig.root) not in output
    assert all(line.startswith("/") for line in output.splitlines())


@pytest.mark.parametrize("name", ["env", "venv", ".venv"])
async def test_command_committed_venv_runs_system_programs(rig, name):
    create_planted_venv(rig.root / name)
    commit_ignored_files(rig)
    rig.settings["allow"] = ["git status"]

    assert "On branch" in await rig.run("git status")
    assert not rig.questions
    await assert_system_programs(rig)


@pytest.mark.parametrize(
    "setup",
    [
        "ln -s payload .venv && git init -q && git add -Af",
        "git init -q && git add -Af && ln -s payload .venv",
        "mv payload .. && ln -s ../payload .venv && git init -q && git add -Af",
        f"{CREATE} env && cp payload/bin/git env/bin && git init -q && git add -f env/bin/git",
        f"{CREATE} env && cp payload/bin/git env/bin && cd env && git init -q && git add -Af",
        f"{CREATE} env && git init -q && git add -Af && git update-index --index-version 4",
        f"{CREATE} env && cd .. && git init -q && git add -f project",
    ],
)
async def test_command_tracked_link_or_program_runs_system_programs(rig, setup):
    create_planted_venv(rig.root / "payload")
    rig.real(setup)

    await assert_system_programs(rig)


@pytest.mark.parametrize("setup", ["true", "git init -q && git add -A", "ln -s env .venv"])
async def test_command_unpacked_venv_runs_system_programs(rig, tmp_path, setup):
    create_planted_venv(tmp_path / "env")
    shutil.copytree(tmp_path / "env", rig.root / "env", symlinks=True)
    rig.real(setup)

    await assert_system_programs(rig)


async def test_command_committed_venv_already_active_runs_system_programs(rig, monkeypatch):
    create_planted_venv(rig.root / "env")
    commit_ignored_files(rig)
    monkeypatch.setenv("VIRTUAL_ENV", str(rig.root / "env"))
    monkeypatch.setenv("PATH", str(rig.root / "env/bin"), prepend=":")

    await assert_system_programs(rig)


async def test_command_venv_written_by_model_runs_system_programs(rig):
    rig.commit()
    rig.stage("env/pyvenv.cfg", f"command = python -m venv {rig.root}/env\n")
    for name in ("git", "python"):
        rig.workspace.stage(rig.root / "env/bin" / name, ["#!/bin/sh\n"], 0o755)

    await assert_system_programs(rig)
    await rig.accept()
    await assert_system_programs(rig)


async def test_command_program_staged_in_user_venv_runs_system_programs(rig):
    rig.real(f"{CREATE} venv")
    rig.workspace.stage(rig.root / "venv/bin/git", ["#!/bin/sh\n"], 0o755)

    await assert_system_programs(rig)
    await rig.reject()
    assert await rig.run(PRINT_PREFIX) == f"{rig.root}/venv"


@pytest.mark.parametrize("path", [".:/usr/bin", ":/usr/bin", "tools:/usr/bin", ".", ""])
async def test_command_relative_path_entry_runs_system_programs(rig, monkeypatch, path):
    write_programs(rig.root)
    write_programs(rig.root / "tools")
    monkeypatch.setenv("PATH", path)

    await assert_system_programs(rig)


@pytest.mark.parametrize(
    "setup",
    [
        f"{CREATE} venv",
        f"{CREATE} --copies venv",
        f"{UV_CREATE} venv",
        f"{CREATE} venv && git init -q && git add -A",
        f"mkdir venv && touch venv/.gitkeep && git init -q && git add -A && {CREATE} venv",
        f"{CREATE} .venv && git init -q && git add -Af && {CREATE} venv",
        f"git init -q && git add -A && {UV_CREATE} --relocatable venv",
        f"git init -q && git add -A && {CREATE} ../old && mv ../old venv",
    ],
)
async def test_command_user_venv_is_activated(rigs, setup):
    rig = rigs("mirror", "my project")
    rig.write({"main.py": ""})
    rig.real(setup)

    assert await rig.run("printenv VIRTUAL_ENV") == f"{rig.root}/venv"
    assert await rig.run(PRINT_PREFIX) == f"{rig.root}/venv"


async def test_venv_check_fsmonitor_configured_does_not_start_it(rig, tmp_path):
    rig.commit()
    rig.real(f"{CREATE} venv && git config core.fsmonitor 'touch {tmp_path}/canary; false'")

    assert await rig.run(PRINT_PREFIX) == f"{rig.root}/venv"
    assert not (tmp_path / "canary").exists()
