"""Editable installs run the proposal, and the real environment stays as it was."""

import os
import shutil
import sys

import pytest
from uv import find_uv_bin

from tests.workspace.shadow.rig import PYTHON, contents, sh, write

# A build back end of the project's own, so that installing needs no index.
BACKEND = '''
import os, zipfile

FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "calc":
            return importlib.util.spec_from_file_location(name, %r)
sys.meta_path.append(Finder)
"""

def build_editable(folder, config_settings=None, metadata_directory=None):
    source = os.path.abspath("lib")
    info = "calc-1.dist-info/"
    files = {
        info + "METADATA": "Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\n",
        info + "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        info + "entry_points.txt": "[console_scripts]\\ncheck-calc = calc:check\\n",
        "calc.pth": source,
    }
    if os.path.exists("use-finder"):
        files["calc.pth"] = "import __editable___calc_finder"
        files["__editable___calc_finder.py"] = FINDER % (source + "/calc/__init__.py")
    files[info + "RECORD"] = "".join(name + ",,\\n" for name in [*files, info + "RECORD"])
    with zipfile.ZipFile(folder + "/calc-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "calc-1-py3-none-any.whl"
'''
PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "calc"
version = "1"
requires-python = ">=3.11"
"""
CALC = "def check():\n    assert 2 {} 1 == 3, 'wrong sum'\n"
FILE = "lib/calc/__init__.py"
UV = find_uv_bin()


@pytest.fixture
def calc(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    rig.write({"backend.py": BACKEND, "pyproject.toml": PROJECT, FILE: CALC.format("-")})
    return rig


@pytest.fixture(scope="session")
def pip(tmp_path_factory):
    """pip itself, run from the wheel that Python brings."""
    folder = tmp_path_factory.mktemp("pip")
    bundled = sh(f"{PYTHON} -c 'import ensurepip as e; print(e.__path__[0])'", folder)
    found = sh(f"ls {bundled}/_bundled/pip*.whl /usr/share/python-wheels/pip*.whl || true", folder)
    shutil.unpack_archive(found.split()[0], folder, "zip")
    return folder / "pip"


async def fails_then_passes(rig, commands, *also):
    before = contents(rig.root, *also)
    assert "wrong sum" in await rig.fails(commands[0])
    rig.stage(FILE, CALC.format("+"))
    for command in commands:
        await rig.run(command)
    assert contents(rig.root, *also) == before
    assert list(rig.staged) == [FILE]


@pytest.mark.parametrize("style", ["use-pth", "use-finder"])
async def test_an_editable_install_by_pip(calc, pip, style):
    calc.write({style: ""})
    calc.real(f"{PYTHON} -m venv --without-pip .venv")
    flags = "--isolated --disable-pip-version-check install --no-index --no-build-isolation"
    calc.real(f".venv/bin/python {pip} {flags} -e .")
    calc.real("! .venv/bin/check-calc")
    isolated = "python -I -c 'import calc; calc.check()'"
    await fails_then_passes(calc, ["check-calc", isolated, f". .venv/bin/activate; {isolated}"])


async def test_an_editable_install_by_uv(calc):
    calc.real(f"{UV} sync --python {PYTHON}")
    await fails_then_passes(calc, [f"{UV} run check-calc", "check-calc"])


@pytest.mark.parametrize("style", ["use-pth", "use-finder"])
async def test_an_environment_that_we_know_nothing_of(calc, tmp_path, style):
    calc.write({style: ""})
    calc.real(f"{UV} venv --python {PYTHON} ../env && {UV} pip install --python ../env -e .")
    await fails_then_passes(calc, [f"{tmp_path}/env/bin/check-calc"])


@pytest.mark.parametrize("known_by", ["link", "variable"])
async def test_an_environment_outside_is_not_repointed(calc, tmp_path, monkeypatch, known_by):
    calc.real(f"{UV} venv --python {PYTHON} ../env && {UV} pip install --python ../env -e .")
    if known_by == "link":
        (calc.root / ".venv").symlink_to(tmp_path / "env")
    else:
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
        monkeypatch.setenv("PATH", str(tmp_path / "env/bin"), prepend=":")
    commands = ["check-calc", f"{UV} pip install --reinstall -e . && check-calc"]
    await fails_then_passes(calc, commands, tmp_path / "env")


async def test_uninstalling_by_absolute_paths_as_poetry_records_them_spares_the_real_files(rig):
    packages = rig.root / ".venv/lib/site-packages"
    write(packages, {"calc.pth": "", "calc-1.dist-info/RECORD": f"{packages}/calc.pth,,\n"})
    await rig.run("rm $(cut -d, -f1 .venv/lib/site-packages/*/RECORD)")
    assert (packages / "calc.pth").exists()


async def test_a_global_environment_is_not_pointed_at_the_mirror(mirror, pip, tmp_path):
    mirror.write({"backend.py": BACKEND, "pyproject.toml": PROJECT})
    python = os.path.realpath(sys.executable)
    flags = (
        f"--disable-pip-version-check --no-index --no-build-isolation --prefix {tmp_path}/global"
    )
    assert "in_place=true" in await mirror.fails(f"{python} {pip} install {flags} -e .")
    assert not (tmp_path / "global").exists()


async def test_the_projects_own_sitecustomize_still_runs(rig, monkeypatch):
    rig.write({"hooks/sitecustomize.py": "print('hooked')\n"})
    monkeypatch.setenv("PYTHONPATH", str(rig.root / "hooks"))
    assert await rig.run(f"{PYTHON} -c pass") == "hooked"
