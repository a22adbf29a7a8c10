"""`ponder-lsp setup`: asks which model to use, and stores that in the user's own settings."""

import asyncio
import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

import click
import tomlkit
from dotenv import set_key, unset_key
from tomlkit.exceptions import TOMLKitError

from ponder_lsp.agent.wording import one_line
from ponder_lsp.cli.keyboard import open_keyboard, read_line, read_secret
from ponder_lsp.errors import PonderError
from ponder_lsp.folders import config_folder, write_private
from ponder_lsp.models.connect import list_models
from ponder_lsp.models.endpoint import resolve
from ponder_lsp.models.presets import CUSTOM, PRESETS, Preset
from ponder_lsp.settings.loading import load
from ponder_lsp.settings.project import Decisions
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.sources import from_file
from ponder_lsp.workspace.disk import explained
lazy from ponder_lsp.models.local.embedded import RECOMMENDED

OWN_KEY = "PONDER_API_KEY"
"""Goes only to the provider or address stored beside it, where `OPENAI_API_KEY` would follow any
`OPENAI_BASE_URL`."""


def run() -> None:
    presets = [*PRESETS.values(), CUSTOM]
    labels = [*(preset.label for preset in PRESETS.values()), "Another OpenAI-compatible endpoint"]
    preset = presets[_pick("Which provider?", labels)]
    values: dict[str, str] = {} if preset is CUSTOM else {"provider": preset.name}
    if preset.needs_url:
        values["base_url"] = _ask("Its address, such as https://example.com/v1")
    key = ""
    if preset.needs_key or preset is CUSTOM:
        label = "Paste the key" + ("" if preset.needs_key else ", if it needs one")
        default = None if preset.needs_key else ""
        key = _ask(label, default, is_secret=True)
    addresses = load(None, Decisions(config_folder()), {}).settings.addresses
    settings = Settings.model_validate(values | {"api_key": key or None, "keys": addresses})
    resolve(settings)
    values["model"] = _embedded() if preset.name == "local" else _model(preset, settings)
    _store(preset, values, key)
    click.echo(f"Saved in {config_folder()}. Try it with `ponder-lsp doctor`.")


def _pick(question: str, labels: Sequence[str]) -> int:
    """The list is part of the prompt: input that arrives before the prompt is discarded."""
    rows = (f"{number:3} {one_line(label)}" for number, label in enumerate(labels, 1))
    prompt = "\n".join([question, *rows, "Number"])
    return int(_ask(prompt, "1", click.IntRange(1, len(labels)))) - 1


def _ask(
    label: str,
    default: str | None = None,
    value_type: click.ParamType[Any] = click.STRING,
    is_secret: bool = False,
) -> str:
    """Piped input has one answer per line. On a terminal, a paste answers one question at most."""
    keyboard = open_keyboard() if sys.stdin and sys.stdin.isatty() else None
    if keyboard is None:
        value = click.prompt(
            label, default, hide_input=is_secret, type=value_type, show_default=bool(default)
        )
        return str(value).strip()
    prompt = f"{label} [{default}]:" if default else f"{label}:"
    while True:
        answer = asyncio.run(
            read_secret(keyboard, prompt) if is_secret else read_line(keyboard, prompt, fresh=True)
        )
        if answer is None:
            raise click.Abort
        try:
            if "\n" in answer:
                raise click.BadParameter("The answer has several lines. Enter only one.")
            if answer or default is not None:
                return str(value_type(answer or default))
        except click.BadParameter as error:
            click.echo(f"Error: {error.message}", err=True)


def _model(preset: Preset, settings: Settings) -> str:
    if not preset.default_model:
        try:
            if names := asyncio.run(list_models(settings)):
                return names[_pick("Which model?", names)]
        except PonderError as error:
            click.secho(str(error), fg="yellow")
    return _ask("Model", preset.default_model)


def _embedded() -> str:
    if importlib.util.find_spec("xllamacpp") is None:
        click.secho('It needs an extra. In the checkout, run: pip install ".[local]"', fg="yellow")
    labels = [f"{RECOMMENDED}: for real work", "SmolLM2 1.7B: small, and only a demonstration"]
    return [RECOMMENDED, "local"][_pick("Which model? It is downloaded on first use.", labels)]


def _store(preset: Preset, values: dict[str, str], key: str) -> None:
    config, keys = config_folder() / "config.toml", config_folder() / ".env"
    with explained("write", config):
        try:
            table = tomlkit.parse(config.read_text("utf-8-sig") if config.exists() else "")
        except (TOMLKitError, UnicodeDecodeError) as error:
            raise PonderError(f"Mend {config} first: {error}.") from None
        for name in ("provider", "base_url", "model", "api_key", "transport"):
            table.pop(name, None)
        table.update(values)
        if not keys.exists():
            write_private(keys, "")
        keys.chmod(0o600)
        if "api_key" in from_file(keys).values:
            unset_key(keys, OWN_KEY)
        write_private(config, tomlkit.dumps(table))
        if key:
            shared = preset.key_variable in (None, "OPENAI_API_KEY") or preset.needs_url
            set_key(keys, OWN_KEY if shared else str(preset.key_variable), key)
