"""Settles where requests go and which key goes with them. Pure, and cheap to import."""

import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

from ponder_lsp.errors import PonderError
from ponder_lsp.models.addresses import append_api_path, expand_ollama_host
from ponder_lsp.models.presets import CUSTOM, PRESETS, Preset, TransportName
from ponder_lsp.settings.schema import (
    ADDRESS_VARIABLES,
    KEY_VARIABLES,
    Settings,
    normalize_provider,
)

LOOPBACK = re.compile(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}")
ROUTE = re.compile(r"/(chat/completions|responses|messages)$")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    """A preset's name, or `custom`."""
    base_url: str
    key: str | None = field(repr=False)
    model: str | None
    """None leaves the choice to the endpoint's own list. The embedded one is `local[:NAME]`."""
    transport: TransportName = "chat"

    @property
    def preset(self) -> Preset:
        return PRESETS.get(self.provider, CUSTOM)

    @property
    def address(self) -> str:
        """The host and port, which are safe to show: a URL may hold a password."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def loopback(self) -> bool:
        return bool(LOOPBACK.fullmatch(urlsplit(self.base_url).hostname or ""))


def resolve(settings: Settings) -> Endpoint:
    model = (settings.model or "").strip() or None
    preset = _named(settings.provider) if settings.provider else None
    embedded = model is not None and model.partition(":")[0].lower() == "local"
    if embedded or preset is PRESETS["local"]:
        name = model.partition(":")[2] if model and embedded else model
        return Endpoint("local", "", None, f"local:{name}" if name else "local")

    if preset is None and settings.base_url:
        url = _url(settings.base_url)
        preset = next((p for p in PRESETS.values() if _is_home(p, url)), CUSTOM)
        variables = [preset.key_variable, "OPENAI_API_KEY"]
        transport = settings.transport or "chat"
    else:
        preset = preset or _first_with_key(settings)
        paired_url = _get_paired_url(preset, settings)
        if not (written := settings.base_url or preset.base_url) and not paired_url:
            raise PonderError(
                f"{preset.label} needs its address. Set `base_url`, or run `ponder-lsp setup`."
            )
        url = paired_url if paired_url and not settings.base_url else _url(written or "")
        is_home = _is_home(preset, url)
        paired = is_home or preset.name == "openai" or url == paired_url
        variables = [preset.key_variable] if paired else []
        # Like OPENAI_BASE_URL, its older name mostly points at a compatible server.
        is_compatible = preset.name == "openai" and not (settings.base_url or is_home)
        transport = settings.transport or ("chat" if is_compatible else preset.transport)

    keys = [settings.api_key, *(settings.keys.get(name) for name in variables if name)]
    key = next((key.strip() for key in keys if key and key.strip()), None)
    if key is None and preset.needs_key and _is_home(preset, url):
        raise PonderError(
            f"{preset.label} needs a key. Run `ponder-lsp setup`, or set {preset.key_variable}."
        )
    if key and not re.fullmatch(r"[ -~]+", key):
        raise PonderError(
            "The API key holds a line break or a character that is not ASCII. "
            "Paste it again with `ponder-lsp setup`."
        )
    return Endpoint(preset.name, _base(url, preset), key, model or preset.default_model, transport)


def _named(provider: str) -> Preset:
    name = normalize_provider(provider)
    if name not in PRESETS:
        raise PonderError(
            f"There is no provider {provider!r}. Set `provider` to one of {', '.join(PRESETS)}, "
            "or set `base_url` alone for any other."
        )
    return PRESETS[name]


def _first_with_key(settings: Settings) -> Preset:
    if settings.api_key:
        raise PonderError(
            "`api_key` is set, but not whose it is. "
            "Set `provider` or `base_url` beside it, or run `ponder-lsp setup`."
        )
    for variable in KEY_VARIABLES:
        if settings.keys.get(variable):
            return next(p for p in PRESETS.values() if p.key_variable == variable)
    for name, address in ADDRESS_VARIABLES.items():
        if name in settings.addresses:
            return PRESETS[address.provider]
    raise PonderError("No model is set up. Run `ponder-lsp setup` to choose one.")


def _get_paired_url(preset: Preset, settings: Settings) -> SplitResult | None:
    """The URL in the provider's own address variable, if that is set."""
    for name, value in settings.addresses.items():
        provider, _, aliases = ADDRESS_VARIABLES[name]
        if provider == preset.name:
            written = expand_ollama_host(value) if provider == "ollama" else value
            url = _url(written, " or ".join((name, *aliases)))
            path = ROUTE.sub("", url.path.rstrip("/"))
            return url._replace(path=append_api_path(path, preset.quirks.api_path))
    return None


def _url(written: str, setting: str = "`base_url` (OPENAI_BASE_URL)") -> SplitResult:
    try:
        url = urlsplit(written.strip())
        plain = url.geturl().isprintable() and " " not in url.netloc
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    raise PonderError(
        f"{setting} is not a web address. "
        "Write it like https://example.com/v1 or http://localhost:11434/v1."
    )


def _is_home(preset: Preset, url: SplitResult) -> bool:
    """Whether the address is the provider's own."""
    host = url.hostname or ""
    if preset.quirks.own_machine:
        port = urlsplit(preset.base_url or "").port
        return preset.quirks.telling_port and url.port == port
    own = host == urlsplit(preset.base_url or "").hostname or host.endswith(preset.quirks.domains)
    return own and url.scheme == "https" and url.port in (None, 443)


def _base(url: SplitResult, preset: Preset) -> str:
    """People paste the whole route, or the host alone."""
    path = ROUTE.sub("", url.path.rstrip("/"))
    usual = preset.quirks.api_path or urlsplit(preset.base_url or "").path
    completes = preset.quirks.own_machine or _is_home(preset, url)
    return url._replace(path=path or (usual if completes else ""), fragment="").geturl()
