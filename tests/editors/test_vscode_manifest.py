"""Keeps the extension's manifest in step with the server's settings and the manual."""

import json
import re

from pydantic.alias_generators import to_camel

from ponder_lsp.settings.schema import HARMLESS, Settings
from tests.editors.vscode import CLIENT

CONTRIBUTES = json.loads((CLIENT / "package.json").read_bytes())["contributes"]
OFFERED = CONTRIBUTES["configuration"]["properties"]
MANUAL = (CLIENT.parent / "docs" / "vscode.md").read_text(encoding="utf-8")
SETTINGS = {
    f"ponder.{to_camel(name)}": name
    for name in Settings.model_fields
    if name not in ("api_key", "tavily_api_key", "keys")
}


def test_every_setting_but_the_keys_is_offered():
    assert OFFERED.keys() == {*SETTINGS, "ponder.serverPath"}


def test_a_workspace_can_set_only_what_is_harmless():
    shared = {SETTINGS.get(name) for name, item in OFFERED.items() if item["scope"] != "machine"}
    assert shared == HARMLESS


def test_the_defaults_shown_are_the_servers():
    defaults = Settings().model_dump(mode="json")
    shown = {name: OFFERED[offered]["default"] or None for offered, name in SETTINGS.items()}
    assert shown == {name: defaults[name] or None for name in shown}


def test_the_manual_lists_every_command():
    listed = re.findall(r"^\| (.+) \| `(ponder\.ui\.\w+)` \|$", MANUAL, re.MULTILINE)
    assert listed == [(item["title"], item["command"]) for item in CONTRIBUTES["commands"]]


def test_the_lock_file_names_no_registry():
    packages = json.loads((CLIENT / "package-lock.json").read_bytes())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
