import subprocess
import sys

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.models.endpoint import resolve
from ponder_lsp.models.presets import PRESETS
from ponder_lsp.settings.schema import KEY_VARIABLES, Settings

KEYS = {name: f"key-of-{name}" for name in KEY_VARIABLES}
ELSEWHERE = "https://llm.example/v1"


def resolved(**settings):
    return resolve(Settings(**settings))


def test_the_first_key_found_picks_the_provider_and_its_model():
    for place, provider in enumerate(["openrouter", "anthropic", "openai"]):
        endpoint = resolved(keys={name: KEYS[name] for name in KEY_VARIABLES[place:]})
        preset = PRESETS[provider]
        assert (endpoint.base_url, endpoint.model) == (preset.base_url, preset.default_model)
        assert (endpoint.key, endpoint.transport) == (KEYS[preset.key_variable], preset.transport)
        assert "key-of" not in repr(endpoint)


@pytest.mark.parametrize(
    ("provider", "base_url", "variable"),
    [
        (None, ELSEWHERE, "OPENAI_API_KEY"),
        ("openai", ELSEWHERE, "OPENAI_API_KEY"),
        (None, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        ("azure", "https://mine.openai.azure.com", "AZURE_OPENAI_API_KEY"),
        ("azure", "https://mine.openai.azure.com.example", None),
        ("anthropic", ELSEWHERE, None),
        ("openrouter", "https://openrouter.ai.example/api/v1", None),
        ("openrouter", "https://openrouter.ai@llm.example/v1", None),
        ("openrouter", "http://openrouter.ai/api/v1", None),
        ("ollama", None, None),
        ("vllm", ELSEWHERE, None),
    ],
)
def test_a_key_goes_only_where_it_was_meant_to(provider, base_url, variable):
    assert resolved(provider=provider, base_url=base_url, keys=KEYS).key == KEYS.get(variable)
    assert resolved(provider=provider, base_url=base_url, keys=KEYS, api_key=" k\n").key == "k"


@pytest.mark.parametrize(
    ("provider", "written", "base_url", "recognised"),
    [
        (None, " https://llm.example/v1/chat/completions/ ", ELSEWHERE, "custom"),
        (None, "http://localhost:11434", "http://localhost:11434/v1", "ollama"),
        (None, "https://api.openai.com", "https://api.openai.com/v1", "openai"),
        ("llama.cpp", "http://box:9000/", "http://box:9000/v1", "llamacpp"),
        ("LM Studio", None, "http://127.0.0.1:1234/v1", "lmstudio"),
    ],
)
def test_an_address_is_taken_as_people_write_it(provider, written, base_url, recognised):
    endpoint = resolved(provider=provider, base_url=written, keys=KEYS)
    assert (endpoint.base_url, endpoint.provider) == (base_url, recognised)
    assert endpoint.transport == "chat"


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({"provider": "local"}, "local"),
        ({"model": "local"}, "local"),
        ({"model": "local:a/b.gguf", "base_url": ELSEWHERE}, "local:a/b.gguf"),
        ({"provider": "local", "model": "C:/b.gguf"}, "local:C:/b.gguf"),
    ],
)
def test_the_embedded_model_gets_no_key(settings, model):
    endpoint = resolved(**settings, keys=KEYS)
    assert (endpoint.provider, endpoint.model, endpoint.key) == ("local", model, None)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "ponder-lsp setup"),
        ({"provider": "gemini"}, "GEMINI_API_KEY"),
        ({"provider": "azure", "keys": KEYS}, "base_url"),
        ({"provider": "opnai"}, "openrouter, anthropic"),
        ({"api_key": "whose", "keys": KEYS}, "`provider` or `base_url`"),
        ({"base_url": "localhost:11434"}, "not a web address"),
        ({"base_url": "http://box:port/v1"}, "not a web address"),
        ({"base_url": ELSEWHERE, "api_key": "a\nHeader: b"}, "line break"),
    ],
)
def test_a_bad_setup_says_what_to_fix(settings, advice):
    with pytest.raises(PonderError, match=advice):
        resolved(**settings)


def test_an_sdk_is_imported_only_by_warming_and_only_the_one_in_use():
    script = """
import asyncio, sys
from ponder_lsp.models.connect import connect
from ponder_lsp.settings.schema import Settings
heavy = {"openai", "anthropic", "httpx2", "openai.resources", "openai.types.batch"}
model = connect(Settings(base_url="http://127.0.0.1:9/v1", model="m"))
print(heavy & set(sys.modules))
asyncio.run(model.warm())
print(sorted(heavy & set(sys.modules)))
from openai.types import Batch
from openai.types.responses import Response
print(Batch.__name__, Response.__name__)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["set()", "['httpx2', 'openai']", "Batch Response"]


@pytest.mark.parametrize("client", ["anthropic._client", "anthropic._moved"])
def test_a_deferred_sdk_stays_whole_and_loads_in_any_layout(client):
    script = f"""
import sys
from ponder_lsp.models.deferred import LEAN_IMPORTS, import_sdk
LEAN_IMPORTS["anthropic"] = ("anthropic", {client!r}, "anthropic._exceptions")
client, errors = import_sdk("anthropic")
print("anthropic.resources" in sys.modules)
from anthropic import APIStatusError, AsyncAnthropic
print(client.AsyncAnthropic is AsyncAnthropic and errors.APIStatusError is APIStatusError)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [str("moved" in client), "True"]
