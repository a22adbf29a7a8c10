"""One harness for all tests: a scripted model, a scratch home and project, and the real process."""

import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import machine
from tests.harness.editor import Editor
from tests.harness.model import ScriptedModel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.register_profile(
    "fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=20_000
)
settings.load_profile("seeded")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path.resolve() / "home"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path.resolve() / "project"


@pytest.fixture
def environment(home, model):
    return machine.environment(home, **model.environment)


@pytest.fixture
def start(project, home, model):
    """`start(files, env={...}, **editor_options)` writes the files and opens an editor on them."""
    editors = []

    def start(files=None, env=None, **options):
        machine.make_files(project, files or {})
        variables = machine.environment(home, **model.environment | (env or {}))
        editors.append(Editor(project, variables, **options))
        return editors[-1]

    yield start
    for editor in editors:
        editor.close()
    for editor in editors:
        assert "Traceback" not in editor.stderr, editor.stderr


@pytest.fixture
def cli(project, home, model):
    """`cli("ask", ...)` runs the command in the project, with no terminal."""

    def cli(*arguments, files=None, env=None, input=""):
        machine.make_files(project, files or {})
        done = subprocess.run(
            [machine.PROGRAM, *arguments],
            cwd=project,
            env=machine.environment(home, **model.environment | (env or {})),
            input=input,
            capture_output=True,
            encoding="utf-8",
            start_new_session=True,
            timeout=170,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return cli


@pytest.fixture(scope="module")
def shared_editor(tmp_path_factory):
    """One server for a module's many small cases. Its model is `shared_editor.model`."""
    home, root = (tmp_path_factory.mktemp(name).resolve() for name in ("home", "project"))
    with ScriptedModel() as model:
        editor = Editor(root, machine.environment(home, **model.environment))
        editor.model = model
        yield editor
        editor.close()
    assert "Traceback" not in editor.stderr, editor.stderr
