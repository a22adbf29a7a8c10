import sys
from base64 import urlsafe_b64encode
from hashlib import sha256

from ponder_lsp.settings.schema import Settings
from ponder_lsp.workspace.shadow.environment import project_environment
from ponder_lsp.workspace.shadow.shell import describe
from tests.workspace.shadow.rig import PYTHON, write


def test_our_own_environment_is_not_passed_on(tmp_path, monkeypatch):
    write(tmp_path, {"ours/pyvenv.cfg": ""})
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "ours"))
    inherited = {"PATH": f"{sys.prefix}/bin:/usr/bin", "VIRTUAL_ENV": sys.prefix, "GIT_DIR": "/x"}
    environment = project_environment(tmp_path / "project", inherited)
    assert environment["PATH"] == "/usr/bin"
    assert not {"VIRTUAL_ENV", "GIT_DIR"} & set(environment)


async def test_commands_get_the_projects_python(rig):
    rig.real(f"{PYTHON} -m venv --without-pip .venv")
    assert await rig.run("python -c 'import sys; print(sys.prefix)'") == f"{rig.root}/.venv"
    assert describe(rig.root, Settings())[1].endswith(f"with {rig.root}/.venv/bin/python")


def test_the_environments_of_poetry_and_pipenv_are_found(tmp_path):
    root, home = tmp_path / "project", tmp_path / "envs"
    variables = {"POETRY_VIRTUALENVS_PATH": str(home), "WORKON_HOME": str(home)}
    name = "p-" + urlsafe_b64encode(sha256(bytes(root)).digest()).decode()[:8]
    folders = (f"{name}-py3.11", f"{name}-py3.12", "p-another0-py3.11", "pipenv")
    write(home, {f"{folder}/pyvenv.cfg": "" for folder in folders})
    write(home, {"envs.toml": f'[{name}]\nminor = "3.11"\n', "pipenv/.project": str(root)})

    assert "VIRTUAL_ENV" not in project_environment(root, variables)
    write(root, {"Pipfile": ""})
    assert project_environment(root, variables)["VIRTUAL_ENV"] == str(home / "pipenv")
    write(root, {"poetry.lock": ""})
    assert project_environment(root, variables)["VIRTUAL_ENV"] == str(home / folders[0])
