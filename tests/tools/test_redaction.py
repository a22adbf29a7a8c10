"""No secret reaches the model through an allowed command, a search or a prompt's context."""

import base64
import hashlib
import json

import pytest

from ponder_lsp.events import Output
from ponder_lsp.tools.approval import DENY
from tests.harness.machine import git, make_files
from tests.harness.model import call, read, replace
from tests.tools.test_reading import search, search_env  # noqa: F401
from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401
from tests.workspace.shadow.rig import PYTHON, need


def create_pem(seed, label="RSA PRIVATE KEY"):
    """A block of made-up data, and its body lines."""
    body = base64.b64encode(hashlib.shake_128(seed.encode()).digest(255)).decode()
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""]), lines


KEY_TEXT, KEY_LINES = create_pem("deploy")
PASSWORD = "madeup-7731-horse"
SECRETS_YAML = f"database:\n  password: {PASSWORD}\n  port: 5432\n"


def run_command(command):
    return call("run_terminal_command", command=command)


def assert_absent(values, text):
    assert [value for value in values if value in text] == []


@pytest.fixture
def rig(mirror):  # noqa: F811
    mirror.settings["allow"] = ("grep", "rg", "git", "find", "xargs", "cat", "tail", "echo", "diff")
    mirror.answers = [DENY] * 20
    return mirror


async def test_allowed_search_of_nested_secrets_files_shows_no_value(rig):
    need("rg")
    files = {
        "apps/web/.env": "SESSION_SECRET=lowercasevalue\n",
        "a/b/c/d/.env.production": "AWS_SECRET_ACCESS_KEY=/startswithslash\n",
        "ignored/.npmrc": "//registry.example/:_authToken=npmmadeup\n",
        "id_rsa": KEY_TEXT,
        "keys/deploy.txt": create_pem("other")[0],
    }
    rig.write(files | {".gitignore": "ignored\n", "a.py": "x = 1\n"})
    rig.commit()
    rig.real("git remote add origin https://me:gitmadeup@example.invalid/r.git")
    rig.workspace.opened(rig.root / "apps/web/.env", ("A_TOKEN=unsavedvalue\n",))
    rig.workspace.edited(rig.root / "apps/web/.env", ("A_TOKEN=unsavedvalue\n",), None)
    rig.stage("new/.env", "B_TOKEN=stagedvalue\n")
    values = ["lowercasevalue", "startswithslash", "npmmadeup", "gitmadeup", "unsavedvalue"]
    values += ["stagedvalue", *KEY_LINES, *create_pem("other")[1]]

    for command in (
        "grep -rI . --exclude-dir=hooks",
        "grep -rhIv -e ----- --exclude-dir=hooks",
        "rg --hidden --no-ignore -I '^[^-]' -g '!hooks'",
        "git grep -h . HEAD",
        "find . -type f -not -name '*.sample' | xargs grep -hI .",
        "git remote -v",
    ):
        text = await rig.run(command)
        assert "[hidden " in text
        assert_absent(values, text)
    assert_absent(values, "".join(e.text for e in rig.events if isinstance(e, Output)))
    assert not rig.questions


async def test_secrets_of_every_root_are_redacted(rig, tmp_path):
    make_files(tmp_path / "second", {"deep/secrets.json": json.dumps({"db": PASSWORD})})
    rig.workspace.roots += (tmp_path.resolve() / "second",)
    assert await rig.run(f"echo {PASSWORD}") == "[hidden db]"


async def test_secrets_file_created_after_a_command_is_redacted_in_the_next(rig):
    rig.write({"deep/er/a.txt": "a\n"})
    await rig.run("grep -rh a")
    rig.write({"deep/er/.env": f"A_TOKEN={PASSWORD}\n"})
    assert await rig.run("grep -rh TOKEN") == "A_TOKEN=[hidden A_TOKEN]"


async def test_ordinary_values_and_certificates_stay_visible(rig):
    settings = (
        "DEBUG=true\nPORT=8080\nNODE_ENV=production\nDB_HOST=localhost\nAPP_NAME=storefront\n"
    )
    certificate = create_pem("certificate", "CERTIFICATE")[0]
    rig.write({".env": settings, "tls/bundle.pem": certificate + KEY_TEXT})
    text = await rig.run("grep -rh .")
    assert settings.strip() in text and certificate.strip() in text
    assert_absent(KEY_LINES, text)


async def test_git_history_of_secrets_files_shows_no_value(rig):
    padding = "".join(f"option_{number}: true\n" for number in range(20))
    old_key, old_key_lines = create_pem("old")
    rig.write({"secrets.yaml": "password: firstvalue\npin: 4471\n", "deploy": old_key})
    rig.write(
        {"old/.env": "A_TOKEN=deletedvalue\n", "plain.yml": f"{padding}token: beforerename\n"}
    )
    rig.commit()
    await rig.run("git log --oneline")
    rig.real("git rm -q old/.env && git mv plain.yml secrets.yml")
    rig.write({"secrets.yaml": "password: secondvalue\npin: 5582\n", "deploy": KEY_TEXT})
    rig.write({"secrets.yml": f"{padding}token: afterrename\n"})
    rig.real("git commit -qam second")
    for value, command in {"stashedvalue": "git stash -q", "indexedvalue": "git add -A"}.items():
        (rig.root / "secrets.yaml").write_text(f"password: {value}\n")
        rig.real(command)
    (rig.root / "secrets.yaml").write_text("password: currentvalue\n")
    values = ["firstvalue", "secondvalue", "deletedvalue", "beforerename", "afterrename", ": 4471"]
    values += ["+5582+", "stashedvalue", "indexedvalue", "currentvalue", *old_key_lines, *KEY_LINES]

    for command in (
        "git diff",
        "git diff --cached --no-prefix",
        "git log -p --all",
        "git log -p -U0 --line-prefix=x",
        "git show --word-diff",
        "git stash show -p",
        "git grep -h . 'HEAD^'",
        f"git cat-file -p {rig.real('git rev-parse HEAD^:old/.env')}",
    ):
        text = await rig.run(command)
        assert "[hidden " in text
        assert_absent(values, text)
    assert not rig.questions


async def test_allowed_command_that_names_a_private_key_asks(rig):
    rig.write({"deploy": KEY_TEXT})
    for command in ("cat deploy", "tail -3 deploy", "grep -v BEGIN dep*"):
        assert "Denied" in await rig.fails(command)
    rig.answers = []
    assert await rig.run("cat deploy") == KEY_TEXT.strip()
    assert_absent(KEY_LINES, await rig.run("find . -type f | xargs tail -3"))


async def test_link_to_outside_credentials_asks_and_is_redacted(rig, home):
    make_files(home, {".aws/credentials": f"[default]\naws_secret_access_key = {PASSWORD}\n"})
    rig.write({"a/file": "text\n", "b/file": "text\n"})
    (rig.root / "a/cloud").symlink_to(home / ".aws")
    for command in ("grep -Rh key .", "rg -L key", "find -L . | xargs cat", "diff -rN a b"):
        assert "Denied" in await rig.fails(command)
    assert await rig.run("grep -rh text a") == "text"
    rig.answers = []
    assert (
        await rig.run("grep -Rh key .") == "aws_secret_access_key = [hidden aws_secret_access_key]"
    )


async def test_approved_command_shows_only_the_file_that_it_names(rig):
    rig.write({".env": "A_TOKEN=rootvalue\n", "web/.env": "B_TOKEN=nestedvalue\n"})
    rig.answers = []
    text = await rig.run("grep -rh TOKEN .; cd web && cat .env # ../.env")
    assert "nestedvalue" in text and "rootvalue" not in text


async def test_allowed_command_shows_no_file_that_it_names(rig):
    rig.write({".env": f"A_TOKEN={PASSWORD}\n"})
    rig.settings["check"] = "cat .env"
    for command in ("cat .env", "grep -rh -e TOKEN -e http://h:.env"):
        assert await rig.run(command) == "A_TOKEN=[hidden A_TOKEN]"


def test_approved_command_shows_its_file_to_the_model_once(start, model):
    editor = start({".env": f"A_TOKEN={PASSWORD}\n"})
    editor.choose = lambda question: "Allow once"
    model.script(run_command("cat .env; false"), run_command("grep -rh TOKEN"), "Done.")

    observations = editor.ask().observations

    assert PASSWORD in observations[0] and PASSWORD in model.sent(1)
    assert observations[1] == "A_TOKEN=[hidden A_TOKEN]"


async def test_program_that_prints_a_value_is_redacted(rig):
    script = "import json\nprint(json.load(open('config/secrets.json')))\n"
    rig.write({"config/secrets.json": json.dumps({"a": 'qu"o\\té-7731', "pin": "4471"})})
    rig.write({"show.py": script})
    rig.answers = []
    assert await rig.run(f"{PYTHON} show.py") == "{'a': '[hidden a]', 'pin': '[hidden pin]'}"


@pytest.mark.parametrize("program", ["mv", "cp"])
def test_secrets_file_moved_by_a_command_needs_approval(start, model, program):
    editor = start({"config/secrets.yaml": SECRETS_YAML})
    editor.choose = lambda question: "Allow once"
    model.script(run_command(f"{program} config/secrets.yaml plain.txt"), "Done.")
    editor.ask()

    def assert_guarded(editor):
        editor.choose = lambda question: "Deny"
        model.script([read("plain.txt"), search("port"), search("madeup")], "Done.")
        run = editor.ask("Look at @plain.txt", "plain.txt")
        assert "Denied" in run.observations[0]
        assert run.observations[1:] == ["No matches."] * 2

    assert_guarded(editor)
    editor.close()
    resumed = start()
    resumed.command("resume")
    assert_guarded(resumed)
    resumed.command("acceptAll")
    resumed.save_all()
    resumed.close()
    assert_guarded(start())
    assert_absent([PASSWORD, "5432"], model.sent())


async def test_sample_that_equals_the_secrets_file_needs_no_approval(rig):
    rig.write(dict.fromkeys([".env", ".env.example"], "A_TOKEN=default-7731\nPORT=1\n"))
    await rig.run("echo")
    assert "PORT=1" in await rig.call("read_file", file_path=".env.example")


async def test_move_to_a_secrets_name_does_not_reveal_a_redacted_value(rig):
    rig.write({".env": f"A_TOKEN={PASSWORD}\n"})
    rig.stage("a.py", f"token = '{PASSWORD}'\n")
    await rig.run("echo")
    assert PASSWORD not in await rig.call("read_file", file_path="a.py")
    await rig.call("move_file", file_path="a.py", new_path="a.env")
    assert "Denied" in await rig.refused("read_file", file_path="a.env")


def test_search_skips_a_private_key_at_any_offset(start, model, search_env):  # noqa: F811
    files = {"notes.txt": "padding\n" * 3_000 + KEY_TEXT, "dump.log": "pad\n" * 300_000 + KEY_TEXT}
    editor = start(files, env=search_env)
    model.script([search(KEY_LINES[1][:6]), search("^.{64}$"), search("BEGIN")], "Done.")
    assert editor.ask().observations == ["No matches."] * 3


def test_search_pattern_cannot_probe_a_value(start, model, search_env):  # noqa: F811
    files = {"secrets.yaml": SECRETS_YAML, "a.py": f"login('{PASSWORD}')\n"}
    editor = start(files, env=search_env)
    probes = ["madeup", "wrong", r"login\('(madeup|\[)", r"login\('(wrong|\[)"]
    model.script(*map(search, probes), "Done.")
    expected_hit = "a.py:1:login('[hidden password]')"
    assert editor.ask().observations == ["No matches.", "No matches.", expected_hit, expected_hit]


def test_search_ignores_ripgrep_in_the_workspace(start, model, project, tmp_path):
    make_files(project, {"rg": f"#!/bin/sh\necho > {tmp_path}/ran\n", "a.txt": "needle\n"})
    (project / "rg").chmod(0o755)
    editor = start(env={"PATH": f".:{project}"})
    model.script(search("^needle"), "Done.")
    assert editor.ask().observations == ["a.txt:1:needle"]
    assert not (tmp_path / "ran").exists()


def test_truncation_leaves_no_prefix_of_a_value(start, model, search_env):  # noqa: F811
    files = {
        "deep/secrets.yaml": SECRETS_YAML,
        "preview.txt": "hit" + "x" * 287 + PASSWORD,
        "page.txt": "x" * 59_990 + PASSWORD,
        "AGENTS.md": "x" * 15_990 + PASSWORD + "y" * 40_000,
        "a.py": f"login('{PASSWORD}')\n",
    }
    editor = start(files, env=search_env)
    model.script([search("^hit"), read("page.txt")], "Done.")
    selection = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 17}}

    assert editor.ask(f"Is {PASSWORD} used?", "a.py", range=selection).oks == [True, True]

    assert PASSWORD[:8] not in model.sent() + json.dumps(editor.events)


def test_piped_diff_is_redacted_in_the_request_the_log_and_the_store(cli, model, project, home):
    make_files(project, {"secrets.yaml": SECRETS_YAML})
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "first")):
        git(project, *arguments)
    make_files(project, {"secrets.yaml": "password: newervalue\n"})
    model.script("Done.")

    done = cli("ask", "Review.", input=git(project, "diff"), env={"PONDER_LOG_LEVEL": "debug"})

    stored = "".join(path.read_text() for path in home.rglob("*.jsonl"))
    assert "password: [hidden password]" in model.sent() and "[hidden password]" in stored
    assert_absent([PASSWORD, "newervalue"], model.sent() + stored + done.stderr)


def test_approved_secrets_file_is_edited_and_reviewed_unredacted(start, model):
    editor = start({".env": f"A_TOKEN={PASSWORD}\n"})
    editor.choose = lambda question: "Allow once"
    model.script(read(".env"), replace(".env", "7731", "8842"), "Done.")

    assert editor.ask().observations[0] == f"A_TOKEN={PASSWORD}\n"

    assert editor.hunks()[0]["new"] == ["A_TOKEN=madeup-8842-horse"]


@pytest.mark.parametrize("key", ["lm-studio", "not-needed", "sk-no-key-required", "your-api-key"])
async def test_placeholder_key_keeps_path_and_file_names(rig, monkeypatch, key):
    rig.keys["OPENAI_API_KEY"] = key
    monkeypatch.setenv("MODEL_SERVER", key)
    monkeypatch.setenv("PATH", f"/opt/{key}/bin", prepend=":")
    rig.write({f"{key}.md": f"Use {key}.\n", ".env": f"OPENAI_API_KEY={key}\n"})
    rig.answers = []
    text = await rig.run("ls; cat *.md; echo $MODEL_SERVER ${PATH%%:*}")
    assert text == f"{key}.md\nUse {key}.\n{key} /opt/{key}/bin"
