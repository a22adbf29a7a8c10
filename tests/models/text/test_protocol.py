"""The text protocol, and leaked calls under the native one, over HTTP."""

import asyncio
import itertools

import pytest

from ponder_lsp.models.model import UserMessage
from ponder_lsp.models.text.dialects import DIALECTS
from ponder_lsp.models.transports import exchange
from tests.models.services import Stream, error
from tests.models.text.forms import FORMS, LEAKS, outcome
from tests.models.wire import Turn, delta, pieces

ARGS = {"file_path": "a.txt"}
READ = Turn(FORMS["call"]("read_file", ARGS))
MARKS = {
    "tags": "<action>read_file(",
    "tool_code": "<tool_code>\nread_file\n",
    "call": "Action: read_file(",
    "input": "Action: read_file\nAction Input: ",
    "bracket": "Action: read_file[",
}


def made(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_the_chosen_dialect_is_taught_and_kept_up(dialect, service, talk_to):
    broken = Turn('Thought: Hm.\nAction: read_file("a\nObservation: invented')
    service.play(READ, broken, Turn("Thought: So.\nFinal Answer: Fine."), READ)
    talk = talk_to(protocol="text", dialect=dialect)
    first = await talk.step()
    assert (first.message.text, made(first)) == ("Go.", [("read_file", ARGS)])
    assert MARKS[dialect] in (await talk.step()).problem
    answer = await talk.step()
    assert (answer.reasoning, answer.message.text, made(answer)) == ("So.", "Fine.", [])
    talk.messages.append(UserMessage("More."))
    await talk.step()

    histories = [body["messages"] for body in service.bodies]
    assert all(later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(histories))
    system, _, action, result, _, _, final, _ = (m["content"] for m in histories[-1])
    assert MARKS[dialect] in system
    assert "read_file(file_path, start_line?: integer, end_line?: integer)" in system
    assert MARKS[dialect] in action
    assert outcome(action) == {"tool": "read_file", "args": ARGS}
    assert "result of read_file" in result
    assert outcome(final) == {"final": "Fine."}
    assert "invented" not in repr(histories)
    assert not any({"tools", "stop"} & set(body) for body in service.bodies)


async def test_the_stream_closes_at_an_invented_observation(transport, service, talk_to):
    turn = Turn(READ.text + "\nObservation: " + "invented " * 20)
    service.play(Stream(turn, "hang", keep=40))
    reply = await talk_to(protocol="text", transport=transport).step()
    assert made(reply) == [("read_file", ARGS)]
    assert reply.usage.input_tokens > 0
    assert await asyncio.to_thread(service.left.wait, 60)


@pytest.mark.parametrize("form", FORMS)
async def test_the_stream_closes_when_it_hangs_after_the_action(form, service, talk_to):
    text = FORMS[form]("read_file", ARGS) + "\nObservation:"
    service.play(Stream([delta(content=piece) for piece in pieces(text)], "hang"))
    assert made(await talk_to(protocol="text").step()) == [("read_file", ARGS)]


async def test_a_model_that_stops_by_itself_keeps_its_usage_and_connection(
    service, talk_to, monkeypatch
):
    monkeypatch.setattr(exchange, "GRACE", 60)
    service.play(*[Turn(READ.text + "\n")] * 2)
    talk = talk_to(protocol="text")
    assert [(await talk.step()).usage.input_tokens for _ in range(2)] == [100, 100]
    assert len({request.port for request in service.received}) == 1


async def test_a_reply_cut_at_the_limit_is_not_run_however_whole_it_looks(service, talk_to):
    service.play(Turn("Action: run_command\nAction Input: rm -r build", cut=True))
    reply = await talk_to(protocol="text").step()
    assert "cut off" in reply.problem
    assert made(reply) == []


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/gemma does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error(404, "No endpoints found that support tool use."),
        error(500, "tools param requires --jinja flag"),
        error(400, "Unrecognized request argument supplied: tools"),
        error(400, "Unsupported parameter: 'tools'", param="tools"),
        error(400, "This model does not support function calling"),
        error(400, "`tools` is not supported by this model"),
    ],
)
async def test_refused_tools_move_the_run_to_text(refusal, service, talk_to):
    service.play(refusal, READ, READ)
    talk = talk_to()
    for _ in range(2):
        assert made(await talk.step()) == [("read_file", ARGS)]
    assert ["tools" in body for body in service.bodies] == [True, False, False]
    assert "text protocol" in talk.heard.notices[0]


@pytest.mark.parametrize("form", LEAKS)
async def test_a_leaked_call_goes_back_as_a_real_one(form, transport, service, talk_to):
    service.play(Turn("<think>Hm.</think>" + LEAKS[form]("read_file", ARGS)), Turn("Done."))
    talk = talk_to(transport=transport)
    reply = await talk.step()
    assert (reply.reasoning, made(reply)) == ("Hm.", [("read_file", ARGS)])
    assert "read_file" not in reply.message.text
    assert (await talk.step()).message.text == "Done."


async def test_a_leaked_call_without_its_closing_tags_gets_a_retry(service, talk_to):
    service.play(Turn(LEAKS["qwen"]("read_file", ARGS).partition("</function>")[0]))
    reply = await talk_to().step()
    assert "nothing was run" in reply.problem


@pytest.mark.parametrize("protocol", ["native", "text"])
async def test_a_summary_is_never_read_for_actions(protocol, service, talk_to):
    text = LEAKS["hermes"]("read_file", ARGS)
    service.play(Turn(f"<think>Hm.</think>{text}"))
    reply = await talk_to(protocol=protocol).step(tools=())
    assert (reply.message.text, made(reply)) == (text, [])
