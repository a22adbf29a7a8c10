"""`setup`, and `doctor` on what it stores."""

from ponder_lsp.models.presets import PRESETS
from tests.harness.machine import make_files
from tests.harness.model import KEY, Status

CUSTOM = len(PRESETS) + 1


def test_setup_stores_a_model_that_doctor_and_ask_then_use(cli, model, home):
    nothing, folder = dict.fromkeys(model.environment), home / ".config/ponder-lsp"
    make_files(
        folder, {"config.toml": "# Mine.\nprovider = 'gemini'\n[mcpServers.x]\ncommand = 'x'\n"}
    )
    model.otherwise = "Ready."

    assert cli("setup", env=nothing, input=f"{CUSTOM}\n{model.url}\n{KEY}\n2\n").returncode == 0
    doctor = cli("doctor", env=nothing)

    assert "# Mine." in (folder / "config.toml").read_text()
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    assert doctor.returncode == 0 and KEY not in doctor.stdout
    for part in (str(folder / ".env"), "scripted answered", "shadow", "commands"):
        assert part in doctor.stdout
    assert cli("ask", "Hi.", env=nothing).returncode == 0
    assert model.headers[-1]["authorization"] == f"Bearer {KEY}"


def test_setup_recommends_a_stronger_model_than_the_demonstration(cli, model, home):
    done = cli("setup", input=f"{list(PRESETS).index('local') + 1}\n\n")

    assert "only a demonstration" in done.stdout
    assert 'model = "local:' in (home / ".config/ponder-lsp/config.toml").read_text()


def test_doctor_fails_and_says_what_to_fix(cli, model):
    model.otherwise = Status(401, "Incorrect API key")

    done = cli("doctor", files={".ponder.toml": "max_steps = 0"})

    assert done.returncode == 1
    assert "FAIL model" in done.stdout and ".ponder.toml: max_steps" in done.stderr


def test_doctor_ripgrep_in_workspace_is_not_reported(cli, model, project):
    make_files(project, {"tools/rg": "#!/bin/sh\n"})
    (project / "tools/rg").chmod(0o755)

    done = cli("doctor", env={"PATH": f"tools:{project}/tools:/usr/bin"})

    assert "ok   search" in done.stdout and "tools/rg" not in done.stdout


def test_setup_ollama_host_set_lists_its_models(cli, model):
    env = dict.fromkeys(model.environment) | {"OLLAMA_HOST": model.url.split("/")[2]}

    done = cli("setup", env=env, input=f"{list(PRESETS).index('ollama') + 1}\n1\n")

    assert done.returncode == 0 and "2 scripted" in done.stdout
