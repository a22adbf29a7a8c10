"""The providers, as data. A provider's quirk is a field here, not a branch in a transport."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

TransportName = Literal["chat", "responses", "messages"]


@dataclass(frozen=True)
class Quirks:
    window: int = 128_000
    """The context window in tokens, until the server tells the real one."""
    own_machine: bool = False
    """A server that the user runs: slow to answer, and cheap to ask about itself."""
    domains: tuple[str, ...] = ()
    """Where the provider's key may go, for a provider with one host for each customer."""
    api_path: str = ""
    """What follows the root URL that the provider's address variable holds."""
    telling_port: bool = False
    """The default address is enough to recognise the server."""
    signature: str | None = None
    """The `Server` header or `system_fingerprint` by which it is recognised at any address."""
    truncates: bool = False
    """It cuts a prompt that is too long, and answers as if nothing had happened."""
    cached_models: tuple[str, ...] = ()
    """Prefixes of the models that are cached only on request."""
    message_stand_in: Mapping[str, Any] = field(default_factory=dict)
    call_stand_in: Mapping[str, Any] = field(default_factory=dict)
    """What it demands on a message with calls, and on its first call, if another model wrote it."""
    start: str = "Check the network and `base_url`"
    enlarge: str = "choose a model with a larger window"
    """The next steps when it cannot be reached, and when its window is too small."""


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    base_url: str | None = None
    key_variable: str | None = None
    default_model: str | None = None
    transport: TransportName = "chat"
    needs_url: bool = False
    quirks: Quirks = field(default_factory=Quirks)

    @property
    def needs_key(self) -> bool:
        return self.key_variable is not None


CUSTOM = Preset(
    "custom",
    "The endpoint",
    needs_url=True,
    quirks=Quirks(start="Check that it is running and that `base_url` (OPENAI_BASE_URL) is right"),
)
"""Any other server that speaks Chat Completions."""

_ALL = (
    Preset(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "anthropic/claude-sonnet-5.6",
        quirks=Quirks(cached_models=("anthropic/", "~anthropic/")),
    ),
    Preset(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
        "messages",
        quirks=Quirks(window=200_000),
    ),
    Preset(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
        "responses",
    ),
    Preset(
        "azure",
        "Azure OpenAI",
        key_variable="AZURE_OPENAI_API_KEY",
        transport="responses",
        needs_url=True,
        quirks=Quirks(
            domains=(".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"),
            api_path="/openai/v1",
        ),
    ),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-3.6-flash",
        quirks=Quirks(
            api_path="/v1beta/openai",
            call_stand_in={
                "extra_content": {
                    "google": {"thought_signature": "skip_thought_signature_validator"}
                }
            },
        ),
    ),
    Preset(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        "deepseek-v4-flash",
        quirks=Quirks(message_stand_in={"reasoning_content": ""}),
    ),
    Preset(
        "ollama",
        "Ollama",
        "http://127.0.0.1:11434/v1",
        quirks=Quirks(
            window=4096,
            own_machine=True,
            telling_port=True,
            api_path="/v1",
            signature="fp_ollama",
            truncates=True,
            start="Start it with `ollama serve`",
            enlarge="restart Ollama with OLLAMA_CONTEXT_LENGTH=64000",
        ),
    ),
    Preset(
        "lmstudio",
        "LM Studio",
        "http://127.0.0.1:1234/v1",
        quirks=Quirks(
            own_machine=True,
            telling_port=True,
            start="Start its server with `lms server start`",
            enlarge="load the model with a larger context length",
        ),
    ),
    Preset(
        "vllm",
        "vLLM",
        "http://127.0.0.1:8000/v1",
        quirks=Quirks(
            own_machine=True,
            start="Start it with `vllm serve MODEL`, or set `base_url`",
            enlarge="restart vLLM with a larger --max-model-len",
        ),
    ),
    Preset(
        "llamacpp",
        "llama.cpp",
        "http://127.0.0.1:8080/v1",
        quirks=Quirks(
            own_machine=True,
            signature="llama.cpp",
            start="Start it with `llama-server -m MODEL`, or set `base_url`",
            enlarge="restart llama-server with a larger --ctx-size",
        ),
    ),
    Preset(
        "local",
        "The embedded model",
        default_model="local",
        quirks=Quirks(
            own_machine=True,
            start="Ask again to restart it",
            enlarge="raise `context_tokens`",
        ),
    ),
)

PRESETS: dict[str, Preset] = {preset.name: preset for preset in _ALL}
