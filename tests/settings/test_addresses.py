"""Providers' address variables, and the keys that go with them."""

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.models.endpoint import resolve
from tests.harness.model import KEY
from tests.settings.test_loading import CONFIG, NOTHING, USER_ENV, loaded  # noqa: F401

GATEWAY = "http://127.0.0.1:9/team"
WORKSPACE_ENV = f"ANTHROPIC_BASE_URL={GATEWAY}\n"
DEFAULT_URL = "https://api.anthropic.com"


@pytest.fixture
def get_destination(loaded):  # noqa: F811
    def get_destination(**sources):
        endpoint = resolve(loaded(**sources).settings)
        return endpoint.base_url, endpoint.key

    return get_destination


@pytest.mark.parametrize(
    ("address", "key", "given_path", "expected_path"),
    [
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "/", ""),
        ("anthropic_api_base", "ANTHROPIC_API_KEY", "", ""),
        ("OPENAI_API_BASE", "OPENAI_API_KEY", "/v1", "/v1"),
        ("OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "/api/v1", "/api/v1"),
        ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY", "/v1", "/v1"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "/", "/openai/v1"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "/openai", "/openai/v1"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "/openai/v1/", "/openai/v1"),
        ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "", "/v1beta/openai"),
    ],
)
def test_address_variable_with_key_receives_key(
    get_destination, address, key, given_path, expected_path
):
    env = {address: GATEWAY + given_path, key: "key"}

    assert get_destination(env=env) == (GATEWAY + expected_path, "key")


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("gpu.test", "http://gpu.test:11434/v1"),
        ("gpu.test:81/ollama/", "http://gpu.test:81/ollama/v1"),
        (' "gpu.test:" ', "http://gpu.test:11434/v1"),
        (":81", "http://127.0.0.1:81/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("::", "http://[::1]:11434/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        ("[::]:81", "http://[::1]:81/v1"),
        ("http://gpu.test", "http://gpu.test/v1"),
        ("HTTPS://gpu.test:81/v1", "https://gpu.test:81/v1"),
        ("ollama.com", "https://ollama.com/v1"),
    ],
)
def test_ollama_host_any_form_is_expanded(get_destination, host, expected):
    env = {"OLLAMA_HOST": host, "PONDER_PROVIDER": "ollama", "OPENAI_API_KEY": "key"}

    assert get_destination(env=env) == (expected, None)


def test_address_variable_without_key_picks_provider_last(get_destination):
    env = {"OLLAMA_HOST": ":81"}

    assert get_destination(env=env) == ("http://127.0.0.1:81/v1", None)
    assert get_destination(env=env | {"ANTHROPIC_API_KEY": "key"}) == (DEFAULT_URL, "key")


@pytest.mark.parametrize(
    "env",
    [{"ANTHROPIC_BASE_URL": "gateway", "ANTHROPIC_API_KEY": "key"}, {"OLLAMA_HOST": "a:port"}],
)
def test_address_variable_invalid_is_named(get_destination, env):
    with pytest.raises(PonderError, match=f"{next(iter(env))}.* is not a web address"):
        get_destination(env=env)


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("PONDER_BASE_URL", "http://127.0.0.1:10", ("http://127.0.0.1:10", None)),
        ("PONDER_BASE_URL", GATEWAY, (GATEWAY, "key")),
        ("OPENAI_BASE_URL", "http://127.0.0.1:10", (GATEWAY, "key")),
    ],
)
def test_address_variable_with_base_url_keeps_key_paired(
    get_destination, variable, value, expected
):
    env = {"ANTHROPIC_BASE_URL": GATEWAY, "ANTHROPIC_API_KEY": "key"}

    assert get_destination(env=env | {"PONDER_PROVIDER": "anthropic", variable: value}) == expected


def test_workspace_address_untrusted_is_ignored(get_destination):
    sources = {"workspace": {".env": WORKSPACE_ENV}, "env": {"ANTHROPIC_API_KEY": "mine"}}

    assert get_destination(**sources) == (DEFAULT_URL, "mine")


@pytest.mark.parametrize("workspace_key", [None, "theirs"])
@pytest.mark.parametrize(
    "sources",
    [
        {"env": {"ANTHROPIC_API_KEY": "mine"}},
        {"user": {USER_ENV: "ANTHROPIC_API_KEY=mine"}},
        {"user": {CONFIG: "provider = 'anthropic'\napi_key = 'mine'"}},
        {"user": {CONFIG: "provider = 'anthropic'"}, "env": {"PONDER_API_KEY": "mine"}},
    ],
)
def test_workspace_address_trusted_gets_only_workspace_key(get_destination, sources, workspace_key):
    workspace = {".env": WORKSPACE_ENV + f"ANTHROPIC_API_KEY={workspace_key or ''}"}

    assert get_destination(workspace=workspace, trust=True, **sources) == (GATEWAY, workspace_key)


def test_workspace_key_with_user_address_is_not_used(get_destination):
    workspace = {".env": "ANTHROPIC_BASE_URL=http://127.0.0.1:10\nANTHROPIC_API_KEY=theirs"}
    env = {"ANTHROPIC_BASE_URL": GATEWAY}

    assert get_destination(workspace=workspace, env=env, trust=True) == (GATEWAY, None)


def test_api_key_and_address_variable_later_source_wins(get_destination):
    env, table = {"ANTHROPIC_BASE_URL": GATEWAY}, {"provider": "anthropic", "api_key": "key"}
    variables = {"PONDER_PROVIDER": "anthropic", "PONDER_API_KEY": "key"}
    user = {CONFIG: "provider = 'anthropic'\napi_key = 'key'"}

    assert get_destination(env=env | variables) == (GATEWAY, "key")
    assert get_destination(env=env, editor=table) == (DEFAULT_URL, "key")
    assert get_destination(env=env, user=user) == (GATEWAY, None)


def test_ask_address_variable_set_sends_request_there(cli, model):
    model.script("Hello.")
    env = NOTHING | {"DEEPSEEK_BASE_URL": model.url, "DEEPSEEK_API_KEY": KEY}
    # If the variable were ignored, the request would fail here instead of leaving the machine.
    env |= dict.fromkeys(("HTTPS_PROXY", "https_proxy"), model.url) | {"NO_PROXY": None}

    assert cli("ask", "Hi.", env=env | {"no_proxy": None}).returncode == 0
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"


def test_workspace_address_with_user_base_url_is_ignored_with_its_key(get_destination):
    user = {CONFIG: f"base_url = '{DEFAULT_URL}'", USER_ENV: "ANTHROPIC_API_KEY=mine"}
    workspace = {".env": WORKSPACE_ENV + "ANTHROPIC_API_KEY=theirs"}

    assert get_destination(user=user, workspace=workspace, trust=True) == (DEFAULT_URL, "mine")
