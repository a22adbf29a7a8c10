"""What a server tells about itself, and what it would spoil in silence."""

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.models.connect import list_models
from ponder_lsp.models.model import PromptTooLongError, UserMessage
from ponder_lsp.settings.schema import Settings
from tests.models.services import Stream, error
from tests.models.wire import Turn, delta

DONE = Turn("Done.")
LOADED = {"models": [{"name": "m:latest", "context_length": 8192}]}
NO_TOOLS = {"chat_template_caps": {"supports_tools": False}}


def listing(*names, **fields):
    return {"data": [{"id": name, **fields} for name in names]}


@pytest.mark.parametrize(
    ("provider", "path", "document"),
    [
        ("ollama", "/api/ps", LOADED),
        ("lmstudio", "/api/v0/models", listing("m", loaded_context_length=8192)),
        ("vllm", "/v1/models", listing("m", max_model_len=8192)),
        ("llamacpp", "/props", {"default_generation_settings": {"n_ctx": 8192}}),
    ],
)
async def test_a_local_server_is_asked_once_for_its_window(
    provider, path, document, service, talk_to
):
    service.documents[path] = document
    talk = talk_to(provider=provider)
    assert [await talk.model.window(talk.heard) for _ in range(2)] == [8192, 8192]
    assert service.paths == [path]
    assert await talk_to(provider=provider, context_tokens=999).model.window(talk.heard) == 999


@pytest.mark.parametrize("provider", [None, "openrouter"])
async def test_another_is_asked_only_once_the_prompt_has_grown(provider, service, talk_to):
    service.documents["/v1/models"] = listing("m", context_length=1_000_000)
    service.play(DONE)
    talk = talk_to(provider=provider)
    assert await talk.model.window(talk.heard) == 128_000
    assert service.received == []
    talk.messages.append(UserMessage("word " * 80_000))
    await talk.step()
    assert await talk.model.window(talk.heard) == 1_000_000


async def test_ollama_loads_the_model_to_tell_its_window(service, talk_to):
    service.documents["/api/ps"] = lambda: LOADED if "/api/generate" in service.paths else {}
    service.documents["/api/generate"] = {"done": True}
    talk = talk_to(provider="ollama")
    assert await talk.model.window(talk.heard) == 8192
    assert talk.heard.notices == ["Ollama is loading m"]


async def test_ollama_is_never_sent_a_prompt_that_it_would_cut(service, talk_to):
    service.documents["/api/ps"] = LOADED
    talk = talk_to(provider="ollama", context_tokens=64_000)
    talk.messages.append(UserMessage("word " * 10_000))
    with pytest.raises(PromptTooLongError, match="OLLAMA_CONTEXT_LENGTH"):
        await talk.step()
    assert service.bodies == []
    assert await talk.model.window(talk.heard) == 8192


async def test_a_reply_to_a_prompt_that_filled_the_window_is_not_used(service, talk_to):
    service.documents["/api/ps"] = LOADED
    service.play(Turn("Done.", prompt_tokens=8192))
    with pytest.raises(PromptTooLongError):
        await talk_to(provider="ollama").step()


async def test_a_count_far_below_the_prompt_is_reported(service, talk_to):
    service.play(Turn("Done.", prompt_tokens=4000))
    talk = talk_to(provider="ollama")
    talk.messages.append(UserMessage("word " * 10_000))
    await talk.step()
    assert "truncated" in talk.heard.notices[0]


async def test_ollama_is_recognised_at_any_address(service, talk_to):
    service.documents["/api/ps"] = LOADED
    service.play(Stream([delta("stop", content="What?") | {"system_fingerprint": "fp_ollama"}]))
    talk = talk_to()
    talk.messages.append(UserMessage("word " * 10_000))
    with pytest.raises(PromptTooLongError, match="8,192"):
        await talk.step()


@pytest.mark.parametrize("provider", ["llamacpp", None])
async def test_llamacpp_with_no_tool_template_gets_the_text_protocol(provider, service, talk_to):
    service.product, service.documents["/props"] = "llama.cpp", NO_TOOLS
    blind = [] if provider else [Turn("I cannot read files.")]
    service.play(*blind, Turn('<action>read_file("a")</action>'))
    talk = talk_to(provider=provider)
    assert (await talk.step()).message.calls[0].name == "read_file"
    assert "text protocol" in talk.heard.notices[0]


async def test_a_lone_listed_model_needs_no_name(service, talk_to):
    service.documents["/v1/models"] = listing("only", "nomic-embed-text")
    service.play(DONE)
    talk = talk_to(model=None)
    await talk.step()
    assert talk.model.name == service.bodies[0]["model"] == "only"


@pytest.mark.parametrize(
    ("document", "sentence"),
    [
        (listing("a", "b"), r"lists 2 \(a, b\).*PONDER_MODEL"),
        (error(404, "No."), "lists none.*PONDER_MODEL"),
        (error(401, "No."), "wants an API key"),
    ],
)
async def test_otherwise_the_user_must_name_one(document, sentence, service, talk_to):
    service.documents["/v1/models"] = document
    with pytest.raises(PonderError, match=sentence):
        await talk_to(model=None).step()


async def test_models_are_listed_in_order(transport, service):
    service.documents["/v1/models"] = listing("b", "a")
    assert await list_models(Settings(base_url=service.url, transport=transport)) == ["a", "b"]
