"""Each transport against a mock that refuses what the real service refuses."""

import itertools
import json
from dataclasses import replace

import pytest

from ponder_lsp.events import Usage
from ponder_lsp.models.model import AssistantMessage, Call, ToolResult, UserMessage
from tests.models.services import Status, error
from tests.models.wire import Turn

READ = ("read_file", {"file_path": "a.py"})
WRITE = ("write_to_file", {"file_path": "b.py", "content": 'print("é🚢")\n'})
WORK = Turn("Looking.", (READ, READ, WRITE), reasoning="First the files.")
SPEAKERS = {
    "openrouter": {"provider": "openrouter", "model": "anthropic/claude"},
    "gemini": {"provider": "gemini", "model": "gemini-3"},
    "deepseek": {"provider": "deepseek", "model": "deepseek-v4"},
    "openai": {"provider": "openai", "model": "gpt"},
    "anthropic": {"provider": "anthropic", "model": "claude"},
    "text": {"protocol": "text"},
}
NATIVE = [name for name in SPEAKERS if name != "text"]


def made(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


@pytest.mark.parametrize("speaker", NATIVE)
async def test_a_run_with_reasoning_and_parallel_calls_completes(speaker, service, talk_to):
    service.play(WORK, WORK, Turn("Done.", reasoning="So."), Turn("Welcome."))
    talk = talk_to(**SPEAKERS[speaker])
    reply = await talk.step()
    assert made(reply) == [READ, READ, WRITE]
    assert (reply.message.text, reply.reasoning) == ("Looking.", "First the files.")
    assert talk.heard.text == "First the files.Looking."
    assert replace(reply.usage, cost=None) == Usage(100, 7, 60, requests=1)
    # A stored conversation has been through JSON.
    talk.messages[1] = replace(reply.message, replay=json.loads(json.dumps(reply.message.replay)))
    talk.messages += [UserMessage("", "A hunk was accepted."), UserMessage("Also this.")]
    await talk.step()
    assert (await talk.step()).message.text == "Done."
    talk.messages.append(UserMessage("Thanks."))
    assert (await talk.step()).message.text == "Welcome."
    assert json.dumps(service.bodies[-1]).count("First the files.") == 2
    assert talk.heard.notices == []
    assert len(service.received) == 4
    assert len({request.port for request in service.received}) == 1


@pytest.mark.parametrize("speaker", ["openrouter", "gemini", "openai", "anthropic"])
async def test_the_mock_refuses_a_lost_signature(speaker, service, talk_to):
    service.play(WORK)
    talk = talk_to(**SPEAKERS[speaker] | ({"provider": None} if speaker == "gemini" else {}))
    talk.messages[1] = replace((await talk.step()).message, replay={})
    with pytest.raises(Exception, match="refused the request"):
        await talk.step()
    assert service.refused.pop()


async def test_the_mock_refuses_a_call_with_no_result(transport, service, talk_to):
    service.play(WORK)
    talk = talk_to(transport=transport)
    await talk.step()
    talk.messages.pop()
    with pytest.raises(Exception, match="refused the request"):
        await talk.step()
    assert service.refused.pop()


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(SPEAKERS, 2)))
async def test_the_model_can_change_in_the_middle_of_a_run(first, second, service, talk_to):
    acting = Turn('<action>read_file("a.py")</action>', reasoning=WORK.reasoning)
    service.play(acting if first == "text" else WORK, Turn("Done."))
    before, after = talk_to(**SPEAKERS[first]), talk_to(**SPEAKERS[second])
    await before.step()
    after.messages = before.messages
    assert (await after.step()).message.text == "Done."
    sent = json.dumps(service.bodies[-1])
    assert "result of read_file" in sent
    assert "sealed" not in sent
    assert WORK.reasoning not in sent


async def test_a_history_with_odd_ids_names_and_blanks_is_made_valid(transport, service, talk_to):
    service.play(Turn("Done."))
    talk = talk_to(transport=transport)
    for _ in range(2):
        talk.messages += [
            AssistantMessage(" ", (Call("same|id", "no such tool!", {}),)),
            ToolResult("same|id", "no such tool!", "", False),
            AssistantMessage(""),
            UserMessage("caf\udce9.txt"),
        ]
    assert (await talk.step()).message.text == "Done."


async def test_each_request_starts_with_the_whole_of_the_last(transport, service, talk_to):
    service.play(WORK, WORK, WORK)
    talk = talk_to(transport=transport)
    for _ in range(3):
        await talk.step()
    mark = ', "cache_control": {"type": "ephemeral"}'
    sent = [json.dumps(body).replace(mark, "") for body in service.bodies]
    assert all(later.startswith(earlier[:-2]) for earlier, later in itertools.pairwise(sent))


async def test_claude_is_asked_to_cache_and_no_other_model_is(service, talk_to):
    service.play(WORK, WORK, WORK, WORK)
    talk = talk_to(provider="anthropic")
    await talk.step()
    await talk.step()
    cost = (await talk_to(provider="openrouter", model="anthropic/claude").step()).usage.cost
    await talk_to(provider="openrouter", model="openai/gpt").step()
    _, direct, routed, other = service.bodies
    assert "cache_control" in direct["system"][0]
    assert ["cache_control" in t["content"][-1] for t in direct["messages"]] == [True, False, True]
    assert (routed["cache_control"], cost) == ({"type": "ephemeral"}, 0.25)
    assert set(other) == {"model", "stream", "stream_options", "tools", "messages"}


@pytest.mark.parametrize(
    "arguments",
    ['{"file_path": "a', "[1]", '{"a": NaN}', '{"a": "\\ud83d"}', '{"a":' * 80 + "1" + "}" * 80],
    ids=["broken", "list", "nan", "surrogate", "deep"],
)
async def test_unreadable_arguments_are_a_problem_and_go_back_as_json(
    arguments, transport, service, talk_to
):
    service.play(Turn(calls=(("read_file", arguments),)), Turn("Done."))
    talk = talk_to(transport=transport)
    [call] = (await talk.step()).message.calls
    assert call.arguments == {}
    assert call.problem.startswith("Bad arguments")
    assert (await talk.step()).message.text == "Done."


@pytest.mark.parametrize(
    ("turn", "problem"), [(replace(WORK, cut=True), "cut off"), (Turn(reasoning="Hm."), "empty")]
)
async def test_a_cut_or_empty_reply_runs_nothing(turn, problem, transport, service, talk_to):
    service.play(turn, Turn("Done."))
    talk = talk_to(transport=transport)
    reply = await talk.step()
    assert problem in reply.problem
    assert reply.message.calls == ()
    assert (await talk.step()).message.text == "Done."


async def test_the_sdk_takes_nothing_from_the_environment(transport, service, talk_to, monkeypatch):
    for sdk in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{sdk}_{name}", "ambient")
        monkeypatch.setenv(f"{sdk}_BASE_URL", f"{service.url}/ambient")
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Extra: ambient\nAuthorization: ambient")
    service.play(WORK, WORK)
    await talk_to(transport=transport).step()
    await talk_to(transport=transport, api_key="the-key").step()
    assert [r.headers.get("authorization") for r in service.received] == [None, "Bearer the-key"]
    assert "ambient" not in repr(service.received)


async def test_a_redirect_is_not_followed(transport, service, talk_to):
    service.play(Status(307, "", {"Location": f"{service.url}/elsewhere"}))
    with pytest.raises(Exception, match="base_url"):
        await talk_to(transport=transport, api_key="the-key").step()
    assert len(service.received) == 1


async def test_chat_moves_to_responses_when_told_to(service, talk_to):
    told = "Function tools with reasoning_effort are not supported. Please use /v1/responses."
    service.play(error(400, told, param="reasoning_effort"), WORK, Turn("Done."))
    talk = talk_to()
    assert made(await talk.step()) == [READ, READ, WRITE]
    await talk.step()
    assert service.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert "Responses" in talk.heard.notices[0]


async def test_options_and_a_prefill_reach_the_body(service, talk_to):
    service.play(Turn("x"))
    talk = talk_to()
    talk.messages.append(AssistantMessage("Here:"))
    await talk.step(tools=(), options={"stop": ["```"]})
    assert service.bodies[0]["stop"] == ["```"]
    assert service.bodies[0]["messages"][-1] == {"role": "assistant", "content": "Here:"}
