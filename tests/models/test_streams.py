"""Streams that are cut, stalled, garbled or merely unusual."""

import asyncio
import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_lsp.errors import PonderError
from ponder_lsp.models.faults import PassingError, RefusalError
from ponder_lsp.models.transports.exchange import TRANSPORTS, take
from tests.models.services import Status, Stream
from tests.models.wire import APIS, Turn, delta

EDIT = ("replace_in_file", {"file_path": "a.py", "old_string": "x" * 60, "new_string": "y"})
EDITING = Turn(calls=(EDIT,))


@pytest.mark.parametrize("then", ["end", "drop", "hang"])
async def test_a_stream_that_stops_in_a_call_is_retried(then, transport, service, talk_to):
    service.play(Stream(EDITING, then, keep=9), EDITING)
    talk = talk_to(transport=transport, stall_timeout=1 if then == "hang" else None)
    [call] = (await talk.step()).message.calls
    assert (call.name, call.arguments) == EDIT
    assert "Retry 1 of" in talk.heard.notices[0]


async def test_a_stream_that_always_stops_ends_in_a_visible_error(transport, service, talk_to):
    service.play(*[Stream(EDITING, keep=9)] * 9)
    with pytest.raises(PonderError, match=r"ended before .* Ask again"):
        await talk_to(transport=transport).step()
    assert len(service.received) == 4


@pytest.mark.parametrize("then", ["drop", "hang"])
async def test_a_finished_reply_survives_a_bad_end_of_stream(then, service, talk_to):
    service.play(Stream([delta("stop", content="Done.")], then))
    assert (await talk_to().step()).message.text == "Done."


async def test_cancelling_closes_the_connection_and_the_next_ask_works(transport, service, talk_to):
    service.play(Stream(EDITING, "hang", keep=9), Turn("Done."))
    talk = talk_to(transport=transport)
    task = asyncio.create_task(talk.step())
    assert await asyncio.to_thread(service.hanging.wait, 60)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(service.left.wait, 60)
    assert (await talk.step()).message.text == "Done."


async def test_cancelling_while_the_sdk_loads_leaves_the_model_usable(service, talk_to):
    service.play(Turn("Done."))
    talk = talk_to()
    task = asyncio.create_task(talk.step())
    await asyncio.sleep(0)
    task.cancel()
    assert (await talk.step()).message.text == "Done."


async def test_any_framing_gives_the_same_text(service, talk_to):
    events = [delta(content="é\u2028\ud83d"), delta(content="\udea2\udc00"), delta("stop")]
    first = json.dumps(delta(content="🚢"), ensure_ascii=False)
    wire = f"\ufeff: hi\r\n\r\nevent: ping\r\n\r\ndata:\r\n\r\ndata:{first}\r\n\r\n"
    wire += "".join(f"id: 1\ndata: {json.dumps(event)}\n\n" for event in events).rstrip()
    service.play(Stream([bytes([byte]) for byte in wire.encode()]))
    talk = talk_to()
    assert (await talk.step()).message.text == talk.heard.text == "🚢é\u2028🚢\ufffd"


@pytest.mark.parametrize(
    "fault",
    [
        b'data: {"choices": [\n\n',
        {"error": {"code": 502, "message": "Provider disconnected"}},
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    ],
)
async def test_an_error_inside_a_stream_is_retried(fault, transport, service, talk_to):
    service.play(Stream([fault]), Turn("Done."))
    assert (await talk_to(transport=transport).step()).message.text == "Done."


async def test_a_server_that_does_not_stream_is_understood(service, talk_to):
    function = {"name": "read_file", "arguments": {"file_path": "a"}}
    message = {"content": None, "tool_calls": [{"id": "1", "function": function}] * 2}
    service.play(Status(200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
    calls = (await talk_to().step()).message.calls
    assert [call.arguments for call in calls] == [{"file_path": "a"}] * 2
    assert calls[0].id != calls[1].id


def piece(index, call_id, name, arguments):
    function = {"name": name, "arguments": arguments}
    return delta(tool_calls=[{"index": index, "id": call_id, "function": function}])


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "a", "f", "{"), (1, "b", "f", "{"), (0, None, None, '"n":1}'), (1, "", "", '"n":2}')],
        [(0, "a", "f", '{"n":1}'), (0, "b", "f", '{"n"'), (0, None, None, ":2}")],
        [(None, "a", "f", '{"n"'), (None, None, None, ":1}"), (None, "b", "f", '{"n":2}')],
        [(0, "a", "f", '{"n"'), (0, "a", "f", ":1}"), (1, "a", "f", '{"n":2}')],
    ],
    ids=["interleaved", "one index", "no index", "repeated name and id"],
)
async def test_parallel_calls_are_told_apart(pieces, service, talk_to):
    service.play(Stream([*(piece(*fields) for fields in pieces), delta("stop")]))
    calls = (await talk_to().step()).message.calls
    assert [(call.name, call.arguments) for call in calls] == [("f", {"n": 1}), ("f", {"n": 2})]
    assert calls[0].id != calls[1].id


@pytest.mark.parametrize("event", [delta(content="x" * 100_000), b"x" * 1_000_000])
async def test_an_endless_reply_is_refused_at_the_limit(event, service, talk_to):
    service.play(Stream([event] * 50, "hang"))
    with pytest.raises(PonderError, match="4,000,000 characters"):
        await talk_to().step()


async def test_a_filtered_reply_is_explained(service, talk_to):
    service.play(Stream([delta("content_filter", content="Par")]))
    with pytest.raises(PonderError, match="content filter"):
        await talk_to().step()


def _places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*path, key))


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.sampled_from(list(TRANSPORTS.values())), st.data())
def test_no_event_of_the_wrong_shape_crashes_a_transport(transport, data):
    write = APIS[f"/v1/{transport.path}"][1]
    turn = Turn("Hi.", (("f", {}),), "Hm.")
    model = data.draw(st.sampled_from(["a/b", "gemini"]))
    events = [event for event in write(turn, model, 1) if event != "[DONE]"]
    *path, last = data.draw(st.sampled_from(list(_places(events))[1:]))
    holder = events
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from([None, 1, -1.5, "", "\ud800", [], [1], {}, {"a": 1}]))
    draft = transport.draft()
    with contextlib.suppress(PassingError, RefusalError):
        take(draft, events)
        message = draft.reply("origin").message
        assert all(isinstance(call.id, str) and call.id for call in message.calls)
        assert message.text.encode().decode() == message.text
