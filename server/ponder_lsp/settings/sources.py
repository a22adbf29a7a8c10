"""Reads each place that settings can come from. A bad value is named, and the rest still count."""

import difflib
import io
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError

from ponder_lsp.settings.schema import (
    ADDRESS_VARIABLES,
    KEY_VARIABLES,
    Settings,
    normalize_provider,
)

NAMES = tuple(name for name in Settings.model_fields if name != "keys")
VARIABLES = {"OPENAI_BASE_URL": "base_url", "TAVILY_API_KEY": "tavily_api_key"} | {
    f"PONDER_{name.upper()}": name for name in NAMES if name != "mcp_servers"
}
PROVIDER_VARIABLES = {name: name for name in (*KEY_VARIABLES, *ADDRESS_VARIABLES)} | {
    alias: name for name, variable in ADDRESS_VARIABLES.items() for alias in variable.aliases
}
"""Each spelling of a provider's key or address. Sorted, an alias precedes its variable."""
CASELESS = frozenset({"provider", "transport", "protocol", "dialect", "shadow", "log_level"})
LARGEST_FILE = 1_000_000


@dataclass
class Source:
    label: str
    values: dict[str, Any] = field(default_factory=dict)
    """By setting, and providers' keys and addresses by their variable."""
    problems: list[str] = field(default_factory=list)

    def put(self, spelled: str, name: str, value: Any) -> None:
        if isinstance(value, str):
            value = value.strip().lower() if name in CASELESS else value.strip()
        if value in (None, "", [], {}):
            return
        if name in PROVIDER_VARIABLES:
            self.values[name] = str(value)
            return
        if name == "allow" and isinstance(value, str):
            value = [prefix.strip() for prefix in value.split(",") if prefix.strip()]
        try:
            Settings.model_validate({name: value})
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (spelled, *first["loc"][1:])))
            self.problems.append(f"{self.label}: {place} is ignored. {first['msg']}.")
        else:
            self.values[name] = value

    def unknown(self, spelled: str, known: Any) -> None:
        close = difflib.get_close_matches(spelled, list(known), n=1)
        advice = f"Did you mean {close[0]}?" if close else "Remove it."
        self.problems.append(f"{self.label}: there is no setting {spelled[:60]}. {advice}")


def from_table(label: str, table: Mapping[str, Any]) -> Source:
    source = Source(label)
    for spelled, value in table.items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", spelled).lower()
        if name in NAMES:
            source.put(spelled, name, value)
        else:
            source.unknown(spelled, NAMES)
    return source


def from_variables(label: str, variables: Mapping[str, str | None]) -> Source:
    source = Source(label)
    for spelled in sorted(variables, key=str.upper):
        variable = spelled.upper()
        if name := VARIABLES.get(variable) or PROVIDER_VARIABLES.get(variable):
            source.put(spelled, name, variables[spelled])
        elif variable.startswith("PONDER_") and difflib.get_close_matches(
            variable, VARIABLES, cutoff=0.85
        ):
            source.unknown(variable, VARIABLES)
    # A named provider's own address variable takes precedence over OPENAI_BASE_URL.
    provider = normalize_provider(source.values.get("provider", ""))
    addressed = {v.provider for name, v in ADDRESS_VARIABLES.items() if name in source.values}
    if provider in addressed - {"openai"} and "PONDER_BASE_URL" not in map(str.upper, variables):
        source.values.pop("base_url", None)
    return source


def from_file(path: Path) -> Source:
    label = str(path)
    try:
        # A project's `.env` can be a virtual environment, or a password manager's pipe.
        if not path.is_file():
            return Source(label)
        if path.stat().st_size > LARGEST_FILE:
            return Source(label, problems=[f"{label} is ignored: it is over 1 MB."])
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".toml":
            return from_table(label, tomllib.loads(text))
        return from_variables(label, dotenv_values(stream=io.StringIO(text), interpolate=False))
    except UnicodeDecodeError:
        return Source(label, problems=[f"{label} is ignored: save it as UTF-8."])
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        return Source(label, problems=[f"{label} is ignored: {error}."])
