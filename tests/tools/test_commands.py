"""Approval, secrets, and commands in the real workspace."""

import asyncio

import pytest

from ponder_lsp.events import Output
from ponder_lsp.tools.approval import ALWAYS, DENY, ONCE
from ponder_lsp.tools.commands import run_in_shadow
from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401
from tests.workspace.shadow.rig import until

KEY = "sk-made-up-0123456789"


@pytest.fixture
def rig(mirror):  # noqa: F811
    return mirror


async def test_the_approval_shows_the_whole_command_and_a_denial_runs_nothing(rig, tmp_path):
    command = f"echo {'x' * 3_000}\ntouch {tmp_path}/ran"
    rig.answers = [DENY]
    assert "Denied" in await rig.fails(command)
    (question,) = rig.questions
    assert question.detail == command
    assert "not a sandbox" in question.title
    assert not (tmp_path / "ran").exists()


async def test_always_holds_for_that_program_alone(rig):
    rig.answers = [ALWAYS]
    await rig.run("echo one")
    await rig.run("echo two 2>&1")
    assert len(rig.questions) == 1
    assert "`echo …`" in rig.questions[0].title
    await rig.run("echo three && true")
    await rig.run("echo $(true)")
    assert [question.choices for question in rig.questions[1:]] == [
        (ONCE, ALWAYS, DENY),
        (ONCE, DENY),
    ]


async def test_an_allowed_prefix_asks_only_in_place(rig):
    rig.settings["allow"] = ("touch",)
    await rig.run("touch a")
    assert not rig.questions
    await rig.reject()
    await rig.run("touch b", in_place=True)
    assert rig.questions[0].choices == (ONCE, DENY)
    assert [path.name for path in rig.root.iterdir()] == ["b"]


async def test_a_check_needs_no_approval_and_reports_its_failure(rig):
    rig.stage("a", "new\n")
    result = await run_in_shadow(rig.context, "cat a; false")
    assert (result.ok, result.text, rig.questions) == (False, "new\n[Exit code 1.]", [])


async def test_the_check_command_itself_needs_no_approval(rig):
    rig.settings["check"] = "A=1 true"
    await rig.run("A=1 true")
    assert not rig.questions
    await rig.run("A=1 true; true")
    await rig.run("A=1 true", in_place=True)
    assert len(rig.questions) == 2


async def test_keys_reach_neither_the_child_nor_any_output(rig, monkeypatch):
    rig.keys["OPENAI_API_KEY"] = KEY
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANOTHER_NAME", f"Bearer {KEY}")
    assert await rig.run("env | grep -c made-up || true") == "0"
    text = await rig.run(f"printf {KEY[:9]}; sleep 0.3; echo {KEY[9:]}")
    assert text == "[hidden OPENAI_API_KEY]"
    assert "".join(e.text for e in rig.events if isinstance(e, Output)) == f"0\n{text}\n"


async def test_an_allowed_search_does_not_show_the_projects_secrets(rig):
    rig.settings["allow"] = ("grep", "cat")
    rig.write(
        {".env": "APP_TOKEN='t0ken-12345'\nDB=pg://me:pa55w0rd!@db/x\nDB_PASSWORD=postgres\n"}
    )
    text = await rig.run("grep -rh = .")
    assert (
        text == "APP_TOKEN='[hidden APP_TOKEN]'\nDB=pg://me:[hidden DB]@db/x\nDB_PASSWORD=postgres"
    )
    assert not rig.questions
    assert "t0ken-12345" in await rig.run("cat .env")
    assert len(rig.questions) == 1


async def test_in_place_offers_to_accept_and_then_sees_the_edits(rig):
    rig.write({"a": "old\n"})
    rig.commit()
    rig.stage("a", "new\n")
    rig.answers = [ONCE, DENY]
    assert "Not run" in await rig.fails("git commit -qam second", in_place=True)
    assert rig.staged == {"a": "new\n"}

    await rig.run("git commit -qam second", in_place=True)

    assert rig.real("git show HEAD:a") == "new"
    assert await rig.run("git log --format=%s") == "second\nfirst"


async def test_in_place_waits_for_a_save(rig):
    path = rig.root / "a"
    rig.write({"a": "old\n"})
    rig.workspace.opened(path, ("old\n",))
    rig.workspace.edited(path, ("typed\n",), None)
    rig.settings["command_timeout"] = 0.1
    assert await rig.fails("cat a", in_place=True) == "Not run: the user has not saved a."

    rig.settings["command_timeout"] = 60
    running = asyncio.create_task(rig.run("cat a", in_place=True))
    await until(lambda: rig.warnings)
    path.write_text("typed\n")
    rig.workspace.saved(path)
    assert await running == "typed"


async def test_bad_calls_are_refused_before_anyone_is_asked(rig):
    assert "empty" in await rig.fails(" ")
    assert "NUL" in await rig.fails("echo \0")
    rig.workspace.roots = ()
    assert "need a folder" in await rig.fails("ls")
    assert not rig.questions


async def test_a_command_that_cannot_start_says_so_and_harms_nothing(rig):
    assert "could not start" in await rig.fails("echo " + "x" * 3_000_000)
    assert await rig.run("echo fine") == "fine"
