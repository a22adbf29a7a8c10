import pytest

from tests.workspace.shadow.rig import Rig, isolate, need_backend


@pytest.fixture
async def rigs(tmp_path, monkeypatch):
    """Makes rigs, and closes them."""
    isolate(tmp_path / "own", monkeypatch)
    made = []

    def make(shadow, name="project", **settings):
        if shadow == "overlay":
            need_backend(shadow, tmp_path / name)
        made.append(Rig(tmp_path / name, shadow=shadow, **settings))
        return made[-1]

    yield make
    for rig in made:
        await rig.close()


@pytest.fixture(params=["mirror", "overlay"])
def backend(request):
    return request.param


@pytest.fixture
def rig(rigs, backend):
    return rigs(backend)


@pytest.fixture
def mirror(rigs):
    return rigs("mirror")


@pytest.fixture
def overlay(rigs):
    return rigs("overlay")
