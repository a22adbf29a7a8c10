"""Refusals, worded as the providers word them."""

import socket
import time
from email.utils import formatdate

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.models import faults
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.model import PromptTooLongError, UserMessage
from tests.models.services import Status, Stream, error
from tests.models.wire import Turn

KEY = "made-up-key-123"
DONE = Turn("Done.")
READING = Turn(calls=(("read_file", {"file_path": "a"}),), reasoning="Hm.")


@pytest.mark.parametrize(
    ("refusal", "sentence"),
    [
        (error(401, f"Incorrect API key provided: {KEY}."), "rejected the API key.*setup"),
        (Status(400, [{"error": {"message": "Please pass a valid API key"}}]), "rejected the API"),
        (error(402, "Insufficient credits"), "no credit.*Add credit"),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "no credit"),
        (error(400, "Your credit balance is too low to access the API."), "no credit"),
        (error(404, "The model `m` does not exist", code="model_not_found"), "no model 'm'.*setup"),
        (error(400, "m is not a valid model ID"), "no model 'm'"),
        (
            Status(404, {"error": {"type": "not_found_error", "message": "model: m"}}),
            "no model 'm'",
        ),
        (error(403, "Region\x1b[31m not\nsupported"), "denied the request"),
        (Status(404, "<html><body>Not here</body></html>"), "no model API.*base_url"),
        (Status(200, "<html><body>Sign in</body></html>"), "no model API.*a web page"),
        (Status(429, "Later.", {"Retry-After": "3600"}), "wait of 60 minutes"),
        (error(400, "Something new. " * 500), "refused the request.*doctor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_lasting_fault_is_explained_at_once(refusal, sentence, transport, service, talk_to):
    service.play(refusal)
    with pytest.raises(PonderError, match=sentence) as raised:
        await talk_to(transport=transport, api_key=KEY).step()
    said = str(raised.value)
    assert said.isprintable()
    assert len(said) < 500
    assert KEY not in said
    assert len(service.received) == 1


async def test_a_dead_endpoint_says_how_to_start_it(transport, talk_to):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        talk = talk_to(provider="ollama", base_url=f"http://{address}", transport=transport)
        with pytest.raises(PonderError, match=f"cannot be reached at {address}.*ollama serve"):
            await talk.step()
    assert len(talk.heard.notices) == 2


async def test_rate_limits_and_server_errors_are_retried_in_sight(transport, service, talk_to):
    service.play(Status(429, "Slow down", {"Retry-After": "0.2"}), Status(529, "Busy"), DONE)
    talk = talk_to(transport=transport)
    started = time.monotonic()
    assert (await talk.step()).message.text == "Done."
    assert time.monotonic() - started >= 0.2
    limited, failed = talk.heard.notices
    assert "Retry 1 of 6 in 0.2 s" in limited
    assert "HTTP 529: Busy" in failed


async def test_retries_run_out(service, talk_to):
    service.play(*[error(500, "Oops")] * 9)
    with pytest.raises(PonderError, match="HTTP 500: Oops"):
        await talk_to().step()
    assert len(service.received) == 5


def test_a_wait_is_read_in_each_of_its_forms():
    def wait(headers, body=""):
        refusal = faults.RefusalError(429, body, headers)
        return faults.explain(refusal, Endpoint("custom", "http://box", None, "m")).wait

    assert wait({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert 0 < wait({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert wait({}, [{"error": {"details": [{"retryDelay": "7s"}]}}]) == 7
    assert wait({"retry-after": "soon"}) is None


@pytest.mark.parametrize(
    ("transport", "refusal", "name"),
    [
        ("chat", error(400, "Unsupported value.", param="temperature"), "temperature"),
        ("chat", error(400, "Unrecognized request argument: stream_options"), "stream_options"),
        ("chat", Status(422, {"detail": [{"loc": ["body", "stream_options"]}]}), "stream_options"),
        (
            "responses",
            error(400, "Verify your organization.", param="reasoning.summary"),
            "reasoning",
        ),
        ("responses", error(400, "Unknown parameter: 'include'."), "include"),
        ("messages", error(400, "`temperature` is deprecated for this model."), "temperature"),
        ("messages", error(400, "adaptive thinking is not supported on this model"), "thinking"),
    ],
)
async def test_a_refused_parameter_is_dropped_for_good(transport, refusal, name, service, talk_to):
    service.play(refusal, READING, DONE)
    talk = talk_to(transport=transport)
    for _ in range(2):
        await talk.step(options={"temperature": 0})
    first, *later = service.bodies
    assert [set(first) - set(body) for body in later] == [{name}, {name}]
    assert name in talk.heard.notices[0]


async def test_the_output_limit_comes_down_to_the_model(service, talk_to):
    service.play(error(400, "max_tokens: 32000 > 8192, which is the maximum allowed"), DONE)
    await talk_to(transport="messages").step()
    assert service.bodies[1]["max_tokens"] == 8192


async def test_a_server_that_wants_strict_turns_gets_them(service, talk_to):
    service.play(READING, error(400, "Unexpected role 'user' after role 'tool'"), DONE)
    talk = talk_to()
    await talk.step()
    talk.messages.append(UserMessage("And this."))
    await talk.step()
    roles = [message["role"] for message in service.bodies[-1]["messages"]]
    assert roles[-3:] == ["tool", "assistant", "user"]


async def test_a_template_with_no_system_role_gets_the_prompt_from_the_user(service, talk_to):
    service.play(error(400, "System role not supported"), DONE)
    await talk_to().step()
    assert service.bodies[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nFix it."}]


async def test_a_password_in_the_address_is_sent_and_never_shown(service, talk_to):
    service.play(Status(404, "No."))
    with pytest.raises(PonderError) as raised:
        await talk_to(base_url=service.url.replace("//", "//me:p%40ss@")).step()
    assert "me:" not in str(raised.value)
    assert service.received[0].headers["authorization"] == "Basic bWU6cEBzcw=="


@pytest.mark.parametrize(
    ("transport", "complaint"),
    [
        ("messages", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        ("responses", "The encrypted content for item rs_1 could not be verified."),
        ("chat", "'messages.2' : property 'reasoning_content' is unsupported"),
    ],
)
async def test_refused_reasoning_is_left_out(transport, complaint, service, talk_to):
    service.play(READING, error(400, complaint), DONE)
    talk = talk_to(transport=transport)
    await talk.step()
    service.reasoned.clear()
    assert (await talk.step()).message.text == "Done."
    assert ["Hm." in repr(body) for body in service.bodies] == [False, True, False]


@pytest.mark.parametrize(
    ("refusal", "window"),
    [
        (error(400, "This model's maximum context length is 8192 tokens. You sent 9000."), 8192),
        (error(400, "This endpoint's maximum context length is 16,384 tokens."), 16384),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), 200000),
        (error(400, "input length and `max_tokens` exceed context limit: 9 + 32000 > 9000"), 9000),
        (error(400, "The input token count (9) exceeds the maximum tokens allowed (4096)."), 4096),
        (error(400, "No room", type="exceed_context_size_error", n_ctx=4096), 4096),
        (
            Stream([{"error": "The input (9000 tokens) does not fit in context length (4096)"}]),
            4096,
        ),
        (Stream([{"type": "error", "error": {"code": "context_length_exceeded"}}]), None),
        (Status(413, "<html>Too large</html>"), None),
    ],
)
async def test_an_overflow_is_told_apart_and_teaches_the_window(
    refusal, window, transport, service, talk_to
):
    service.play(refusal)
    talk = talk_to(transport=transport)
    with pytest.raises(PromptTooLongError) as raised:
        await talk.step()
    assert raised.value.window == window
    assert await talk.model.window(talk.heard) == (window or 128_000)


async def test_a_rate_limit_on_tokens_is_no_overflow(service, talk_to):
    service.play(error(429, "Too many tokens: the prompt is too long for this minute"), DONE)
    assert (await talk_to().step()).message.text == "Done."
