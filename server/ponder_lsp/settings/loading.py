"""Joins the sources, later over earlier, keeping back what a workspace may not set unasked."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ponder_lsp.folders import config_folder
from ponder_lsp.settings.project import Decisions
from ponder_lsp.settings.schema import (
    ADDRESS_VARIABLES,
    HARMLESS,
    KEY_VARIABLES,
    Settings,
    normalize_provider,
)
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.settings.sources import (
    PROVIDER_VARIABLES,
    Source,
    from_file,
    from_table,
    from_variables,
)

ENVIRONMENT = "the environment"
MODEL_KEYS = frozenset({"api_key", *KEY_VARIABLES})
KEYS = MODEL_KEYS | {"tavily_api_key"}
KEYS_FOR = {"base_url": MODEL_KEYS, "tavily_url": frozenset({"tavily_api_key"})} | {
    name: frozenset({key}) for name, (_, key, _) in ADDRESS_VARIABLES.items() if key
}
"""The keys that would be sent to an address."""


@dataclass(frozen=True)
class Untrusted:
    """Values in a workspace's file that wait for the user's word."""

    label: str
    description: str
    digest: str


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    origins: dict[str, str]
    problems: tuple[str, ...]
    untrusted: tuple[Untrusted, ...]
    secrets: Secrets


def files(root: Path | None) -> list[Path]:
    own = [config_folder() / "config.toml", config_folder() / ".env"]
    return own + ([root / ".ponder.toml", root / ".env"] if root else [])


def load(
    root: Path | None, decisions: Decisions, overrides: Mapping[str, Mapping[str, Any]]
) -> Loaded:
    """`overrides` are the editor's settings and the flags, each under its label."""
    on_disk = [from_file(path) for path in files(root)]
    user, project = on_disk[:2], on_disk[2:]
    later = [from_variables(ENVIRONMENT, os.environ)]
    later += [from_table(label, table) for label, table in overrides.items()]
    everything = [*user, *project, *later]
    secrets = _secrets(everything)

    own = {name for source in (*user, *later) for name in source.values}
    overridden = {name for source in later for name in source.values}
    untrusted = []
    for source in project:
        # Beside its own endpoint a key is meant for that. Otherwise the user's own key wins.
        has_endpoint = "base_url" in source.values and "base_url" not in overridden
        outranked = MODEL_KEYS if own & (MODEL_KEYS | {"base_url"}) and not has_endpoint else set()
        outranked = _pair_overridden_keys(outranked, source.values.keys() - overridden, own)
        outranked = {*outranked, *overridden - MODEL_KEYS, *own & {"tavily_api_key"}} - {"allow"}
        source.values = {k: v for k, v in source.values.items() if k not in outranked}
        if (waiting := _untrusted(source, secrets)) and waiting.digest not in decisions.get(
            "trusted"
        ):
            source.values = {k: v for k, v in source.values.items() if k in HARMLESS}
            if waiting.digest not in decisions.get("distrusted"):
                untrusted.append(waiting)

    values, origins = _joined(everything)
    for address in [name for name in ADDRESS_VARIABLES if name in values]:
        if superseded := _find_superseded(address, values, origins, everything, project):
            del values[superseded], origins[superseded]
    for address, keys in KEYS_FOR.items():
        if origins.get(address) in [source.label for source in project]:
            # The user's keys were not meant for an address that a workspace names.
            theirs, their_origins = _joined(project)
            for key in keys:
                values.pop(key, None)
                origins.pop(key, None)
            values |= {key: theirs[key] for key in keys & theirs.keys()}
            origins |= {key: their_origins[key] for key in keys & theirs.keys()}
    if _is_borrowed(
        values, origins, [source.label for source in user], [source.label for source in project]
    ):
        del values["OPENAI_API_KEY"], origins["OPENAI_API_KEY"]
    provided = {name: values.pop(name) for name in PROVIDER_VARIABLES if name in values}
    settings = Settings.model_validate(values | {"keys": provided})
    problems = tuple(secrets.hide(problem) for s in everything for problem in s.problems)
    return Loaded(settings, origins, problems, tuple(untrusted), secrets)


def _pair_overridden_keys(outranked: Set[str], in_workspace: Set[str], own: Set[str]) -> set[str]:
    """A workspace's key counts beside its own address variable, and never with the user's."""
    result = set(outranked)
    for address, (_, key, _) in ADDRESS_VARIABLES.items():
        if "base_url" in own:
            result.add(address)
        elif key and address in in_workspace:
            result.discard(key)
        elif key and address in own and "base_url" not in in_workspace:
            result.add(key)
    return result


def _find_superseded(
    address: str,
    values: Mapping[str, Any],
    origins: Mapping[str, str],
    sources: Sequence[Source],
    project: Sequence[Source],
) -> str | None:
    """The name to remove if an address variable conflicts with `base_url` or `api_key`."""
    if "base_url" in values:
        return address if values["base_url"].rstrip("/") != values[address].rstrip("/") else None
    provider = normalize_provider(values.get("provider", ""))
    if "api_key" not in values or provider != ADDRESS_VARIABLES[address].provider:
        return None
    labels = [source.label for source in sources]
    key_index, address_index = (labels.index(origins[name]) for name in ("api_key", address))
    if key_index > address_index and origins["provider"] == origins["api_key"]:
        return address
    if sources[address_index] in project:
        return None if sources[key_index] in project else "api_key"
    return "api_key" if key_index < address_index else None


def _is_borrowed(
    values: Mapping[str, Any], origins: Mapping[str, str], *neighbours: Sequence[str]
) -> bool:
    """`OPENAI_API_KEY` follows `OPENAI_BASE_URL`, but no address that is set far from it."""
    if not {"OPENAI_API_KEY", "base_url"} <= values.keys() or values.get("provider") == "openai":
        return False
    key, address = origins["OPENAI_API_KEY"], origins["base_url"]
    is_variable = address == ENVIRONMENT or address.endswith(".env")
    is_beside = any(key in labels and address in labels for labels in neighbours)
    return not (
        is_variable or is_beside or values["base_url"].startswith("https://api.openai.com/")
    )


def _joined(sources: Sequence[Source]) -> tuple[dict[str, Any], dict[str, str]]:
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source in sources:
        for name in _outdated(values, source.values):
            values.pop(name, None)
            origins.pop(name, None)
        for name, value in source.values.items():
            if name == "allow":
                value = [*values.get(name, ()), *value]
            elif name == "mcp_servers":
                value = values.get(name, {}) | value
            values[name], origins[name] = value, source.label
    return values, origins


def _outdated(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> tuple[str, ...]:
    """A key or address that was set for one provider is not carried over to another."""
    new = {
        name
        for name in ("provider", "base_url")
        if later.get(name) not in (None, earlier.get(name))
    }
    if "provider" in new and "provider" in earlier:
        return ("api_key", "base_url", "model", "transport")
    if "base_url" in new and earlier.keys() & {"provider", "base_url"}:
        return ("api_key", "transport", *(() if "provider" in later else ("provider",)))
    brings_key = {"provider", "api_key"} <= later.keys()
    if brings_key or ("provider" in new and {"base_url", "api_key"} <= earlier.keys()):
        return ("api_key", "base_url")
    return ()


def _untrusted(source: Source, secrets: Secrets) -> Untrusted | None:
    values = {name: value for name, value in source.values.items() if name not in HARMLESS}
    if not values:
        return None
    lines = [
        f"{name} = {'(a key)' if name in KEYS else json.dumps(value, default=str)}"
        for name, value in values.items()
    ]
    digest = hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()
    return Untrusted(source.label, secrets.hide("\n".join(lines)), digest)


def _secrets(sources: Sequence[Source]) -> Secrets:
    """Every key that was found, used or not."""
    found: dict[str, str] = {}
    for source in reversed(sources):
        for name in sorted(KEYS & source.values.keys()):
            label = name if name in KEY_VARIABLES else name.upper().replace("API_KEY", "KEY")
            while found.setdefault(label, source.values[name]) != source.values[name]:
                label += "+"
    return Secrets(found)
