"""Turns the value of a provider's address variable into a base URL."""

import re

OLLAMA_PORT = 11434
LOOPBACK_FOR_WILDCARD = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def expand_ollama_host(value: str) -> str:
    """OLLAMA_HOST is also the server's bind address, so its scheme, host and port are optional."""
    value = value.strip("\"' ")
    if value.lower() == "ollama.com":
        return "https://ollama.com"
    scheme, _, rest = value.rpartition("://")
    authority, slash, path = rest.partition("/")
    if re.fullmatch(r"[\da-fA-F]*(:[\da-fA-F.]*){2,}", authority):
        authority = f"[{authority}]"
    host = re.sub(r":\d*$", "", authority)
    # With a scheme, Ollama defaults to that scheme's port.
    port = authority[len(host) :].rstrip(":") or ("" if scheme else f":{OLLAMA_PORT}")
    return f"{scheme or 'http'}://{LOOPBACK_FOR_WILDCARD.get(host, host)}{port}{slash}{path}"


def append_api_path(path: str, api_path: str) -> str:
    """Appends the segments of `api_path` that `path` does not end with yet."""
    segments = api_path.split("/")
    for segment_count in range(len(segments), 1, -1):
        if path.endswith(prefix := "/".join(segments[:segment_count])):
            return path.removesuffix(prefix) + api_path
    return path + api_path
