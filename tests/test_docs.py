"""The manual's references stay in step with the code."""

import re
import tomllib
import typing
from pathlib import Path

import pytest

from ponder_lsp import events
from ponder_lsp.cli.commands import command_line
from ponder_lsp.lsp.names import COMMANDS
from ponder_lsp.settings.schema import HARMLESS, KEY_VARIABLES, Settings
from ponder_lsp.settings.sources import NAMES, from_table
from ponder_lsp.tools.toolbox import TOOLS

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def rows(text):
    """Each table row that starts with a name, as its cells."""
    found = re.findall(r"(?m)^\| `([\w.]+)` \|(.*)\|$", text)
    return {name: [cell.strip() for cell in rest.split("|")] for name, rest in found}


def test_each_setting_is_listed_with_its_default_and_whether_a_workspace_may_set_it():
    listed = rows(page("settings.md").partition("## Reference")[2].partition("\n## ")[0])

    assert list(listed) == list(NAMES)
    for name, (default, _, harmless) in listed.items():
        value = Settings.model_fields[name].default
        assert default == ("" if value in (None, (), {}) else f"`{str(value).lower()}`"), name
        assert (harmless == "yes") == (name in HARMLESS), name
    assert all(variable in page("settings.md") for variable in KEY_VARIABLES)


def test_each_lsp_command_and_event_is_listed():
    listed = rows(page("protocol.md"))

    assert {name for name in listed if name.startswith("ponder.")} == set(COMMANDS)
    assert {kind.__name__.lower() for kind in typing.get_args(events.Event)} <= set(listed)


def test_each_command_line_option_is_listed():
    options = {f"ponder-lsp {name}" for name in command_line.commands}
    options |= {
        o for c in command_line.commands.values() for p in c.params for o in p.opts if o[0] == "-"
    }

    assert set(re.findall(r"(?m)^\| `(ponder-lsp [a-z]+|-[\w-]+)", page("terminal.md"))) == options


def test_each_tool_is_listed():
    assert [tool.name for tool in TOOLS if f"`{tool.name}" not in page("tools.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_example_settings_are_valid(path):
    text = path.read_text(encoding="utf-8")

    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`\n]*`", "", text)):
        assert (path.parent / target).exists(), target
    for block in re.findall(r"(?s)```toml\n(.*?)```", text):
        table = tomllib.loads(block)
        if not table.keys() & {"language-server", "editor", "keys"}:  # Those are Helix's.
            assert from_table(path.name, table).problems == []
