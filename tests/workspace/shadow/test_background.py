"""Commands that keep running."""

from ponder_lsp.tools.commands import background_command
from tests.workspace.shadow.rig import contents, processes_with, until


async def read(rig, **options):
    return await rig.call("background_command", id=1, **options)


async def test_it_runs_the_proposal_gives_new_output_and_stops(rig, tmp_path):
    rig.stage("a", "proposed\n")
    command = f"cat a; until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo later; sleep 300; :"
    assert not background_command.offered(rig.context)

    assert await rig.run(command, background=True) == (
        "proposed\n[It runs on, as background command 1.]"
    )
    assert await rig.run("cat a") == "proposed"
    (tmp_path / "go").touch()
    assert (await read(rig)).startswith("later\n")
    assert "no background command 7. There are: 1" in await rig.refused("background_command", id=7)
    assert "Stopped" in await read(rig, stop=True)
    assert not processes_with(command)
    assert not background_command.offered(rig.context)


async def test_one_that_fails_at_once_is_a_failure(rig):
    assert await rig.fails("echo no; exit 2", background=True) == "no\n[Exit code 2.]"
    assert not rig.shell.background


async def test_the_model_hears_when_it_runs_older_text(rig):
    await rig.run("echo up; sleep 300", background=True)
    assert "restart" not in await rig.run("true")
    rig.stage("a", "new\n")
    assert "command 1 started before the latest edits; restart" in await rig.run("true")


async def test_it_shares_what_commands_install_and_its_edits_are_proposed(rig, tmp_path):
    rig.write({"a": "a\n"})
    before = contents(rig.root)
    await rig.run("mkdir node_modules; echo installed > node_modules/p")
    wait = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done"
    command = f"cat node_modules/p; {wait}; echo built > node_modules/q; echo b >> a"

    assert (await rig.run(command, background=True)).startswith("installed\n")
    await rig.run("echo meanwhile > node_modules/r")
    (tmp_path / "go").touch()
    await until(rig.shell.background[1].process.ended.is_set)

    assert await rig.prints("cat node_modules/* a") == "installed\nbuilt\nmeanwhile\na\nb"
    assert rig.staged == {"a": "a\nb\n"}
    assert contents(rig.root) == before


async def test_it_ends_with_the_conversation_and_with_the_shell(rig):
    command = f"echo {abs(hash(rig.root))}; sleep 300; :"
    for end in (rig.shell.reset, rig.shell.close):
        await rig.run(command, background=True)
        assert processes_with(command)
        await end()
        assert not processes_with(command)
