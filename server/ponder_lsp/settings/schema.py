"""Every setting, with its type and default. docs/settings.md says what each one means."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

KEY_VARIABLES = (
    "OPENROUTER_API_KEY",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "DEEPSEEK_API_KEY",
)
"""Providers' keys, in the order in which the first one found picks the provider."""


class AddressVariable(NamedTuple):
    provider: str
    key_variable: str | None
    aliases: tuple[str, ...] = ()


ADDRESS_VARIABLES = {
    "OPENROUTER_BASE_URL": AddressVariable(
        "openrouter", "OPENROUTER_API_KEY", ("OPENROUTER_API_BASE",)
    ),
    "ANTHROPIC_BASE_URL": AddressVariable(
        "anthropic", "ANTHROPIC_API_KEY", ("ANTHROPIC_API_BASE",)
    ),
    "OPENAI_API_BASE": AddressVariable("openai", "OPENAI_API_KEY"),
    "AZURE_OPENAI_ENDPOINT": AddressVariable("azure", "AZURE_OPENAI_API_KEY", ("AZURE_API_BASE",)),
    "GOOGLE_GEMINI_BASE_URL": AddressVariable(
        "gemini", "GEMINI_API_KEY", ("GEMINI_API_BASE", "GEMINI_BASE_URL")
    ),
    "DEEPSEEK_BASE_URL": AddressVariable("deepseek", "DEEPSEEK_API_KEY", ("DEEPSEEK_API_BASE",)),
    "OLLAMA_HOST": AddressVariable("ollama", None, ("OLLAMA_API_BASE",)),
    "LM_STUDIO_API_BASE": AddressVariable("lmstudio", None),
}
"""Variables that replace one provider's default address, and the key that goes there."""

HARMLESS = frozenset(
    {"max_steps", "context_tokens", "check_retries", "command_timeout", "language", "dialect"}
    | {"protocol", "shadow"}
)
"""What a workspace's own files may set without being trusted."""


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class McpServer(Strict):
    """One entry of the usual `mcpServers` table: a command, or a URL."""

    type: str | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default={}, repr=False)
    description: str = ""
    timeout: PositiveFloat = 60
    disabled: bool = False


class Settings(Strict):
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = Field(default=None, repr=False)
    transport: Literal["chat", "responses", "messages"] | None = None
    protocol: Literal["native", "text", "constrained"] | None = None
    dialect: Literal["tags", "tool_code", "call", "input", "bracket"] = "tags"
    max_steps: PositiveInt = 100
    context_tokens: PositiveInt | None = None
    token_budget: PositiveInt | None = None
    stall_timeout: PositiveFloat | None = None
    language: str | None = Field(default=None, max_length=40)
    auto_accept: bool = False
    allow: tuple[str, ...] = ()
    check: str | None = None
    check_retries: int = Field(default=3, ge=0)
    command_timeout: PositiveFloat = 120
    shadow: Literal["auto", "overlay", "mirror"] = "auto"
    mirror_limit_mb: PositiveInt = 4000
    mcp_servers: dict[str, McpServer] = {}
    searxng_url: str | None = None
    tavily_url: str = "https://api.tavily.com"
    tavily_api_key: str | None = Field(default=None, repr=False)
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    keys: dict[str, str] = Field(default={}, repr=False)
    """The `KEY_VARIABLES`, and their `ADDRESS_VARIABLES`, that are set and may be used."""

    @property
    def addresses(self) -> dict[str, str]:
        return {name: value for name, value in self.keys.items() if name in ADDRESS_VARIABLES}


def normalize_provider(provider: str) -> str:
    """`LM Studio` and `llama.cpp` are spellings of `lmstudio` and `llamacpp`."""
    return "".join(filter(str.isalnum, provider.lower()))
