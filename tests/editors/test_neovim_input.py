"""The plugin acts in the mode that it shows, and on the question that the user has read."""

import pytest

from tests.harness.model import call, finish, replace

EDIT = replace("a.py", "old", "new")


def test_plan_mode_for_every_way_of_asking_and_after_a_restart_changes_nothing(
    neovim, model, project
):
    nvim = neovim({"a.py": "old  # ponder: renew this\n"})
    nvim.run("Ponder autoAccept")
    nvim.run("Ponder")
    nvim.type("<S-Tab><Esc><C-w>h")

    def ask_by_code_action():
        nvim.choose("renew this")
        nvim.type("gra")

    def ask_after_restart():
        nvim.run("Ponder restart")
        nvim.run("Ponder ask renew")

    ways = (
        lambda: nvim.run("Ponder ask renew"),
        lambda: nvim.type(":Ponder<CR>renew<CR><Esc><C-w>h"),
        ask_by_code_action,
        ask_after_restart,
    )
    for index, ask in enumerate(ways):
        model.script(EDIT, f"Answer {index}.")
        ask()
        nvim.until_shown(f"Answer {index}.")
        nvim.until_idle()
        assert "new" not in (project / "a.py").read_text().split()
        assert "Plan  Enter sends" in nvim.screen()
        assert nvim.status() == "scripted · plan · auto-accept"

    model.script([EDIT, finish("Changed.")])
    nvim.type(":Ponder<CR><S-Tab>renew<CR>")
    nvim.until_shown("Changed.")
    assert (project / "a.py").read_text().startswith("new")


@pytest.mark.parametrize("keys", ["\\1", ":Ponder allow<CR>"])
def test_approval_key_when_held_approves_one_command(neovim, model, project, keys):
    nvim = neovim({"a.py": "old\n"})
    commands = [call("run_terminal_command", command=f"make {name}") for name in ("one", "two")]
    model.script(commands, "Done.")
    nvim.run("Ponder ask build")
    nvim.until_shown("│ make one")
    nvim.type("<C-w>l")

    nvim.press(keys)
    nvim.until(lambda: nvim.press(keys) or "new question" in nvim.messages())

    assert "│ make two" in nvim.screen()
    nvim.run("sleep 750m")
    nvim.type(keys)
    nvim.until_shown("Done.")
