"""Decides whether a named value is a secret, a placeholder or ordinary configuration."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

MIN_SECRET_LENGTH = 8
"""A shorter value would match unrelated text, so it is redacted only after its name."""

SECRET_NAME = re.compile(
    r"(?:key|token|secret|password|passwd|passphrase|pass|pwd|(?<![a-z])(?:pw|pin)|auth"
    r"|authorization|credential|dsn|salt|pepper|cookie|extraheader|webhook(?:_url)?)s?(?:[_-]?(?:base|data))?$",
    re.IGNORECASE,
)
URL_CREDENTIALS = re.compile(
    r"://([^/:@\s\"']{0,256})"
    r"(?::(?!\d+/)((?:(?!://)[^\s\"']){1,512}))?@(?=[\w\[])"
)
URL_PARAMETER = re.compile(r"[?&;]([\w-]{1,40})=([^&;#\s\"']+)")
PATH_VARIABLES = frozenset({"PWD", "OLDPWD", "GIT_ASKPASS", "SSH_ASKPASS", "SUDO_ASKPASS"})
TEMPLATE = re.compile(r"\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<[\w -]*>|\W{0,3}|(\W)\1+")
REPEATED_CHARACTER = re.compile(r"x{3,}|0{3,}|1{8,}")

# fmt: off
PLACEHOLDER_WORDS = frozenset({
    "no", "not", "non", "none", "null", "nil", "empty", "unused", "unset", "needed", "required",
    "your", "here", "dummy", "fake", "placeholder", "example", "sample", "change", "changeme",
    "changeit", "replace", "insert", "todo", "any", "anything", "whatever", "ignored", "nokey",
    "notneeded", "lm", "lmstudio", "ollama", "llama", "llamacpp", "llamafile", "vllm", "localai",
    "litellm", "koboldcpp", "local", "localhost",
})
"""One of these makes a placeholder of a value that otherwise has only `COMMON_WORDS`."""
COMMON_WORDS = frozenset({
    "sk", "api", "apikey", "key", "token", "secret", "password", "pass", "value", "string", "my",
    "me", "this", "is", "a", "it", "in", "with", "goes", "set", "used", "real", "need", "studio",
    "cpp", "ai", "llm", "model", "server", "openai", "anthropic", "ant", "openrouter", "or",
    "gemini", "azure", "true", "false", "yes", "on", "off", "enabled", "disabled", "default",
    "auto", "always", "never", "production", "prod", "development", "dev", "staging", "test",
    "testing", "debug", "info", "warn", "warning", "error", "postgres", "postgresql", "mysql",
    "mariadb", "sqlite", "redis", "mongodb", "rabbitmq", "minioadmin", "database", "root", "admin",
    "guest", "user", "username", "git", "oauth", "basic", "bearer",
})
# fmt: on


class Secret(NamedTuple):
    value: str
    name: str
    label: str = ""
    """If set, the word that must precede `value` for it to be redacted."""


def is_placeholder(value: str) -> bool:
    """Whether `value` is a common word, a template or a dummy such as `sk-no-key-required`."""
    if TEMPLATE.fullmatch(value):
        return True
    words = re.split(r"[-_./ ]+", value.lower().strip("-_. "))
    specific_words = [word for word in words if word not in COMMON_WORDS]
    if not specific_words:
        return len(words) == 1
    return all(
        word in PLACEHOLDER_WORDS or REPEATED_CHARACTER.fullmatch(word) for word in specific_words
    )


def create_secrets(name: str, value: str, label: str = "") -> Iterator[Secret]:
    """The secrets for a confidential `value`. `label` is the text that precedes it, or `name`."""
    if is_placeholder(value):
        return
    if len(value) >= MIN_SECRET_LENGTH:
        yield Secret(value, name)
    else:
        yield from create_labelled_secrets(name, value, label)


def create_labelled_secrets(name: str, value: str, label: str = "") -> Iterator[Secret]:
    if words := re.findall(r"\w+", label or name):
        yield Secret(value, name, words[-1])


def find_url_secrets(name: str, text: str) -> Iterator[Secret]:
    """Passwords and tokens in the URLs and connection strings of `text`."""
    for user, password in URL_CREDENTIALS.findall(text):
        for variant in {password, unquote(password)} - {"x-oauth-basic"}:
            yield from create_secrets(name, variant, user)
        if len(user) >= 2 * MIN_SECRET_LENGTH or (not password and re.search(r"\d|_", user)):
            yield from create_secrets(name, user)
    for parameter, value in URL_PARAMETER.findall(text):
        if SECRET_NAME.search(parameter) or parameter == "sig":
            yield from create_secrets(name, value, parameter)


def remove_auth_scheme(value: str) -> str:
    return re.sub(r"(?i)^(?:authorization: *)?(?:bearer|basic|token) +", "", value)


def find_variable_secrets(variables: Mapping[str, str]) -> Iterator[Secret]:
    """The secrets among environment variables or HTTP headers."""
    for name, value in variables.items():
        if not SECRET_NAME.search(name):
            yield from find_url_secrets(name, value)
        elif name not in PATH_VARIABLES and not _is_existing_path(value):
            for line in remove_auth_scheme(value).splitlines():
                if len(line) >= MIN_SECRET_LENGTH and not line.startswith("-----"):
                    yield from create_secrets(name, line)


def _is_existing_path(value: str) -> bool:
    path = os.path.expanduser(value) if value.startswith("~/") else value
    return os.path.isabs(path) and os.path.exists(path)
